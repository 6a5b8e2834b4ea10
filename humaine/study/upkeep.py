"""What a service does unasked: expire assignments, resume models, and keep the report fitted."""

import asyncio
import hashlib
import logging
import os
import secrets
import subprocess
import sys
from collections.abc import Awaitable, Callable
from typing import Any

from sqlalchemy import Connection, func, select, update

from humaine.study import items
from humaine.study.assignments import VOTED, expire
from humaine.study.chat import Chat
from humaine.study.raters import COUNTED
from humaine.study.refusals import Unavailable
from humaine.study.settings import Study
from humaine.study.storage import Store, Work
from humaine.study.storage.schema import assignments, raters, report

TICK_SECONDS = 2
LEASE_SECONDS = 60
LONGEST_FIT_SECONDS = 3600
FIT_NICENESS = 19
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")

logger = logging.getLogger("humaine.study")


def start(store: Store, chat: Chat | None) -> list[asyncio.Task[None]]:
    """The service's background tasks, which run until cancelled."""
    chores: list[Callable[[], Awaitable[None]]] = [lambda: store.run(expire)]
    if chat:
        chores.append(chat.resume_recovered)
    if store.study.report.refit_seconds:
        chores.append(lambda: _refit_if_due(store))
    return [asyncio.create_task(_for_ever(chore)) for chore in chores]


async def _for_ever(chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await chore()
        except Unavailable:
            pass  # The store has logged the outage.
        except Exception:
            logger.exception("Upkeep failed, and will be tried again.")
        await asyncio.sleep(TICK_SECONDS)


def _claim(work: Work, lease: str) -> bool:
    """Take the right to refit, which one worker has at a time."""
    free = update(report).where(report.c.leased_until <= work.now)
    taken = free.values(lease=lease, leased_until=work.now + LEASE_SECONDS)
    return bool(work.db.execute(taken).rowcount)


def _hold(work: Work, lease: str, seconds: float, **values: Any) -> None:
    mine = update(report).filter_by(lease=lease)
    work.db.execute(mine.values(leased_until=work.now + seconds, **values))


def _news(db: Connection, study: Study) -> str | None:
    """A digest of what would be fitted, or None if the stored fit has it already."""
    # The sum of ids moves when one participant is removed and another let back in.
    sums = select(func.count(), func.max(assignments.c.voted_at), func.sum(raters.c.id))
    count, *rest = db.execute(sums.join_from(assignments, raters).where(VOTED, COUNTED)).one()
    in_play = [row.name for row in items.listed(db) if not row.paused]
    described = repr((count, rest, in_play, study.spec.given(), study.known_groups))
    basis = hashlib.sha256(described.encode()).hexdigest()
    return basis if count and basis != db.scalar(select(report.c.basis)) else None


async def _refit_if_due(store: Store) -> None:
    lease = secrets.token_hex(8)
    pause = store.study.report.refit_seconds
    if not await store.run(_claim, lease):
        return
    basis = await store.read(_news, store.study)
    if basis is None:
        await store.run(_hold, lease, min(pause, 10))
    elif await _run_refit(store, lease, basis):
        await store.run(_hold, lease, pause)
    else:
        problem = "The fit stopped before it was done. The service's log says why."
        await store.run(_hold, lease, pause, problem=problem)


async def _run_refit(store: Store, lease: str, basis: str) -> bool:
    """Fit in another process, which shares neither this one's memory nor its interpreter lock."""
    # Not the event loop's subprocess, which forks the whole service while raters wait.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "humaine.study.refit", store.study.path, lease, basis],
        stdin=subprocess.PIPE,  # It ends when this closes, as it does if the service is killed.
        cwd=store.study.folder,
        env=os.environ | _ONE_THREAD,
        process_group=0,  # Ctrl+C is for the service, which ends the fit itself.
    )
    try:
        if hasattr(os, "setpriority"):  # From here, so that its imports give way to raters too.
            os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + FIT_NICENESS)
        for second in range(1, LONGEST_FIT_SECONDS):
            await asyncio.sleep(1)
            if process.poll() is not None:
                return process.returncode == 0
            if second % (LEASE_SECONDS // 3) == 0:
                await store.run(_hold, lease, LEASE_SECONDS)
        logger.error("The fit was stopped after %d seconds.", LONGEST_FIT_SECONDS)
        return False
    finally:
        process.kill()
        process.communicate()
