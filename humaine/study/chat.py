"""Answers a turn: the judge first, then both models at once, streamed."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any

from humaine.llm import NoAnswer, Reply
from humaine.study import items, monitor, turns
from humaine.study.calls import Models
from humaine.study.fields import storable
from humaine.study.masking import Mask, Screen
from humaine.study.refusals import Unavailable
from humaine.study.settings import Item
from humaine.study.storage import Store
from humaine.study.turns import Pending, as_messages

Piece = tuple[str, str]  # a side, and more of its reply
Show = Callable[[Piece], None]

MOST_REPLY_CHARACTERS = 100_000
# The moment between two models' timeouts, when one provider hangs for both.
MOMENT_SECONDS = 0.5

logger = logging.getLogger("humaine.study")

_UNFINISHED = Reply[Any]("cut_off", detail="no reply within reply_seconds", cause="timeout")


@dataclass(frozen=True)
class _Said:
    text: str
    cut: bool


def _setback(faults: Collection[NoAnswer]) -> str:
    """Whether to send the message again, to write another, or to give this pair up."""
    if any(fault.status == "too_long" for fault in faults):
        return "final"
    if any(fault.cause == "timeout" for fault in faults):
        return "silence"
    return "declined" if any(fault.status == "refused" for fault in faults) else "fault"


class Chat:
    """Answers turns in tasks of their own, so that a dropped connection loses no reply."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._study = store.study
        self.models = Models(store.study.conversation)
        self._tasks: set[asyncio.Task[None]] = set()

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.models.aclose()

    def answer(self, turn: Pending) -> AsyncIterator[Piece]:
        """Start on a turn. The pieces end once its outcome is stored."""
        queue: asyncio.Queue[Piece | None] = asyncio.Queue()
        task = asyncio.create_task(self._answer(turn, queue.put_nowait))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: queue.put_nowait(None))

        async def pieces() -> AsyncIterator[Piece]:
            while piece := await queue.get():
                if piece[1]:
                    yield piece

        return pieces()

    async def resume_recovered(self) -> None:
        """Try the models that are paused for an outage, and resume those that answer."""

        async def resume(item: Item) -> None:
            if await self.models.has_recovered(item):
                await self._store.run(items.end_outage, item.name)
                logger.warning("%r answers again.", item.name)

        await asyncio.gather(*map(resume, await self._store.read(items.down)))

    async def _answer(self, turn: Pending, show: Show) -> None:
        outcome = dict(turns.STOPPED)
        working = asyncio.create_task(self._outcome(turn, show))
        try:
            while not (await asyncio.wait([working], timeout=turns.BEAT_SECONDS))[0]:
                with suppress(Unavailable):
                    if not await self._store.run(turns.beat, turn.id):
                        return
            outcome = working.result()
        finally:
            working.cancel()
            await asyncio.wait([working])
            await self._settle(turn, outcome)

    async def _outcome(self, turn: Pending, show: Show) -> dict[str, Any]:
        verdict = await self._judge(turn)
        if verdict.get("verdict") in monitor.WARNINGS and not turn.trusted:
            return verdict | {"status": "flagged"}
        return verdict | await self._ask_both(turn, show)

    async def _judge(self, turn: Pending) -> dict[str, str]:
        if self._study.monitor.judge is None:
            return {}
        earlier = [before.text for before in turn.history]
        verdict, cause = await monitor.by_judge(
            self.models.runner, self._study.monitor, turn.assignment.topic or "", earlier, turn.text
        )
        if turn.verdict != "ok" and verdict not in monitor.WARNINGS:
            return {}  # The rules' flag stays, for review.
        failure = {"failure": storable(cause)} if cause else {}
        return {"verdict": verdict, "judged_by": "judge", **failure}

    async def _ask_both(self, turn: Pending, show: Show) -> dict[str, Any]:
        began = time.monotonic()
        mask = Mask(turn.catalogue.values())
        said = [*(before.text for before in turn.history), turn.text]
        screens = {side: Screen(mask, said, turn.item(side)) for side in "ab"}
        asking = [asyncio.create_task(self._ask(turn, side, screens[side], show)) for side in "ab"]
        try:
            await asyncio.wait(asking, return_when=asyncio.FIRST_EXCEPTION)
            await asyncio.wait(asking, timeout=MOMENT_SECONDS)
        finally:
            for task in asking:
                task.cancel()
            results = await asyncio.gather(*asking, return_exceptions=True)
        # What was streamed has been seen, even if the turn then fails.
        seen = {f"name_shown_{side}": screen.name_shown for side, screen in screens.items()}
        seen["leak"] = any(screen.leak for screen in screens.values())
        sides = zip("ab", results, strict=True)
        if faults := {side: one for side, one in sides if isinstance(one, NoAnswer)}:
            return seen | await self._failed(turn, faults, time.monotonic() - began)
        a, b = (task.result() for task in asking)
        replies = {"reply_a": a.text, "reply_b": b.text, "cut_a": a.cut, "cut_b": b.cut}
        return {"status": "answered", **replies, **seen}

    async def _ask(self, turn: Pending, side: str, screen: Screen, show: Show) -> _Said:
        item = turn.item(side)
        text = ""
        reply = _UNFINISHED
        messages = [*as_messages(turn.history, side), {"role": "user", "content": turn.text}]
        with suppress(TimeoutError):
            async with (
                asyncio.timeout(self._study.conversation.reply_seconds),
                aclosing(self.models.relay(item, messages)) as pieces,
            ):
                async for piece in pieces:
                    if isinstance(piece, Reply):
                        reply = piece
                        text = piece.text
                        continue
                    piece = piece[: MOST_REPLY_CHARACTERS - len(text)]
                    show((side, screen.add(storable(piece))))
                    text += piece
                    if len(text) == MOST_REPLY_CHARACTERS:
                        break
        if not text.strip() or reply.cause == "filter":
            raise NoAnswer(reply.status, reply.detail, reply.cause, reply.wait)
        show((side, screen.close()))
        self.models.answered(item)
        return _Said(storable(text), reply.status == "cut_off")

    async def _failed(
        self, turn: Pending, faults: dict[str, NoAnswer], waited: float
    ) -> dict[str, Any]:
        names = [turn.item(side).name for side in faults]
        failure = storable("; ".join(map("{}: {}".format, names, faults.values())))
        logger.warning("A turn failed: %r", failure)
        reasons = await asyncio.gather(
            *(
                self.models.outage(turn.item(side), fault, turn.assignment.rater, waited)
                for side, fault in faults.items()
            )
        )
        outages = {name: storable(why) for name, why in zip(names, reasons, strict=True) if why}
        setback = _setback(faults.values())
        return {"status": "failed", "failure": failure, "setback": setback, "outages": outages}

    async def _settle(self, turn: Pending, outcome: dict[str, Any]) -> None:
        """Store the outcome, waiting out a short outage of the database."""
        for _ in range(15):
            try:
                return await self._store.run(turns.settle, turn.id, **outcome)
            except Unavailable:
                await asyncio.sleep(2)
        return None
