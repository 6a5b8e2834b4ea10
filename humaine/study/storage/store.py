"""Runs steps in durable transactions, and keeps this worker's pair selector in step with the log.

Requests that arrive while one transaction commits share the next, and its one write to the disk.
Nobody is answered before that commit returns.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from sqlalchemy import Connection, bindparam, exc, insert, select

from humaine.errors import InputError
from humaine.pairing import Event, PairSelector, decode_event, encode_event
from humaine.study.refusals import Unavailable
from humaine.study.settings import Study
from humaine.study.storage import database
from humaine.study.storage.prepared import Prepared
from humaine.study.storage.schema import events, items

P = ParamSpec("P")
T = TypeVar("T")

MOST_IN_A_BATCH = 64
MOST_WAITING = 5000
OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)

logger = logging.getLogger("humaine.study")

_LOG = Prepared(insert(events))
_NEWS = Prepared(
    select(events.c.number, events.c.body)
    .where(events.c.number > bindparam("seen"))
    .order_by(events.c.number)
)


@dataclass
class Work:
    """A transaction that holds the study's lock.

    A step takes one as its first argument. If it raises `InputError`, whatever it wrote is kept,
    so it checks before it writes.
    """

    db: Connection
    study: Study
    pairs: PairSelector
    seen: int
    now: float
    logged: list[dict[str, Any]] = field(default_factory=list)

    def log(self, event: Event, rater: int | None = None) -> None:
        """Tell the pair selector of every worker."""
        self.seen += 1
        self.logged.append({"number": self.seen, "rater": rater, "body": encode_event(event)})
        self.pairs.apply(event)


Step = Callable[[Work], Any]


class _Waiting(NamedTuple):
    kind: str
    step: Step
    done: asyncio.Future[Any]


class Store:
    """A study's database, migrated and ready."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.engine = database.connect(database.locate(study))
        database.migrate(self.engine)
        self._replayed: tuple[PairSelector, int] | None = None
        self._waiting: list[_Waiting] = []
        self._draining: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "store")
        self._down = False

    def close(self) -> None:
        """Finish the transaction under way, and disconnect."""
        self._thread.shutdown()
        self.engine.dispose()

    def do(self, step: Callable[Concatenate[Work, P], T], *args: P.args, **kw: P.kwargs) -> T:
        """Run a step and commit, outside the event loop."""
        # On the store's own thread, the only one that may touch the selector.
        steps = [lambda work: step(work, *args, **kw)]
        (result,) = self._thread.submit(self._attempt, steps).result()
        if isinstance(result, Exception):
            raise result
        return result

    async def run(
        self, step: Callable[Concatenate[Work, P], T], *args: P.args, **kw: P.kwargs
    ) -> T:
        """Run a step, and return its result once it is committed."""
        if len(self._waiting) >= MOST_WAITING:
            raise Unavailable
        done = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(step.__name__, lambda work: step(work, *args, **kw), done))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await done

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kw: P.kwargs
    ) -> T:
        """Run queries that may be slow, beside the writer."""

        def run() -> T:
            with database.reading(self.engine) as db:
                return query(db, *args, **kw)

        try:
            return await asyncio.to_thread(run)
        except OUTAGES:
            raise Unavailable from None

    async def _drain(self) -> None:
        while self._waiting:
            # Like steps run together: pairs chosen with no vote between them share one posterior.
            batch = sorted(self._waiting[:MOST_IN_A_BATCH], key=lambda waiting: waiting.kind)
            del self._waiting[:MOST_IN_A_BATCH]
            steps = [waiting.step for waiting in batch]
            results = await asyncio.wrap_future(self._thread.submit(self._attempt, steps))
            for (_, _, done), result in zip(batch, results, strict=True):
                if not done.cancelled():
                    settle = (
                        done.set_exception if isinstance(result, Exception) else done.set_result
                    )
                    settle(result)

    def _attempt(self, steps: Sequence[Step]) -> list[Any]:
        """A result or an exception for each step."""
        try:
            results = self._commit(steps)
        except OUTAGES as error:
            if not self._down:
                logger.error("The database is unavailable: %s", database.cause(error))
            self._down = True
            return [Unavailable() for _ in steps]
        except Exception as error:
            # A fault in one step must not fail those that happened to arrive with it.
            return [error] if len(steps) == 1 else [self._attempt([step])[0] for step in steps]
        if self._down:
            logger.warning("The database is back.")
            self._down = False
        return results

    def _commit(self, steps: Sequence[Step]) -> list[Any]:
        if self._replayed is None:
            self._replayed = self._replay()
        with database.writing(self.engine) as db:
            # Until the commit returns the selector is ahead of the log: a failure discards it.
            pairs, seen = self._replayed
            self._replayed = None
            work = Work(db, self.study, pairs, _catch_up(db, pairs, seen), time.time())
            results = [_outcome(step, work) for step in steps]
            if work.logged:
                _LOG.write(db, *work.logged)
        self._replayed = (pairs, work.seen)
        return results

    def _replay(self) -> tuple[PairSelector, int]:
        """Read the whole log without holding the lock, which other workers need."""
        with database.reading(self.engine) as db:
            names = db.scalars(select(items.c.name).order_by(items.c.id)).all()
            first = names or [item.name for item in self.study.items]
            pairs = PairSelector(first, **self.study.selection.model_dump())
            seen = _catch_up(db, pairs, 0)
        return pairs, seen


def _catch_up(db: Connection, pairs: PairSelector, seen: int) -> int:
    for number, body in _NEWS.rows(db, seen=seen):
        pairs.apply(decode_event(body))
        seen = number
    return seen


def _outcome(step: Step, work: Work) -> Any:
    try:
        return step(work)
    except InputError as refusal:
        return refusal
