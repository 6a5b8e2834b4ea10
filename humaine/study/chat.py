"""Answers a turn: the judge first, then both models at once, streamed."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from typing import Any

from humaine.llm import NoAnswer, Runner
from humaine.study import monitor, turns
from humaine.study.fields import storable
from humaine.study.masking import Mask
from humaine.study.refusals import Unavailable
from humaine.study.storage import Store
from humaine.study.turns import Pending, as_messages

Piece = tuple[str, str]  # a side, and more of its reply
Show = Callable[[Piece], None]

MOST_REPLY_CHARACTERS = 100_000

logger = logging.getLogger("humaine.study")


class Chat:
    """Answers turns in tasks of their own, so that a dropped connection loses no reply."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._study = store.study
        self._runner = Runner(concurrency=store.study.conversation.concurrency)
        self._tasks: set[asyncio.Task[None]] = set()

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._runner.aclose()

    def answer(self, turn: Pending) -> AsyncIterator[Piece]:
        """Start on a turn. The pieces end once its outcome is stored."""
        queue: asyncio.Queue[Piece | None] = asyncio.Queue()
        task = asyncio.create_task(self._answer(turn, queue.put_nowait))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: queue.put_nowait(None))

        async def pieces() -> AsyncIterator[Piece]:
            while piece := await queue.get():
                yield piece

        return pieces()

    async def _answer(self, turn: Pending, show: Show) -> None:
        outcome: dict[str, Any] = {"status": "failed", "failure": "The service stopped."}
        try:
            outcome |= await self._judge(turn)
            if outcome.get("verdict") in monitor.WARNINGS:
                outcome |= {"status": "flagged", "failure": None}
            else:
                outcome |= await self._ask_both(turn, show)
        finally:
            await self._settle(turn, outcome)

    async def _judge(self, turn: Pending) -> dict[str, str]:
        if self._study.monitor.judge is None:
            return {}
        earlier = [before.text for before in turn.history]
        verdict = await monitor.by_judge(
            self._runner, self._study.monitor, turn.assignment.topic or "", earlier, turn.text
        )
        return {"verdict": verdict, "judged_by": "judge"}

    async def _ask_both(self, turn: Pending, show: Show) -> dict[str, Any]:
        mask = Mask(turn.catalogue.values())
        try:
            async with asyncio.TaskGroup() as group:
                a, b = (group.create_task(self._ask(turn, side, mask, show)) for side in "ab")
        except ExceptionGroup as faults:
            failure = storable("; ".join(map(str, faults.exceptions)))
            logger.warning("A turn failed: %r", failure)
            return {"failure": failure}
        return {"status": "answered", "reply_a": a.result(), "reply_b": b.result(), "failure": None}

    async def _ask(self, turn: Pending, side: str, mask: Mask, show: Show) -> str:
        item = turn.catalogue[getattr(turn.assignment, f"item_{side}")]
        if item.endpoint is None:
            raise RuntimeError(f"{item.name}: no endpoint")
        messages = [*as_messages(turn.history, side), {"role": "user", "content": turn.text}]
        reply = ""

        async def kept(pieces: AsyncIterator[str]) -> AsyncIterator[str]:
            nonlocal reply
            async for piece in pieces:
                piece = storable(piece)[: MOST_REPLY_CHARACTERS - len(reply)]
                reply += piece
                yield piece

        try:
            async with (
                asyncio.timeout(self._study.conversation.reply_seconds),
                aclosing(self._runner.stream(item.endpoint, messages)) as pieces,
            ):
                async for shown in mask.stream(kept(pieces)):
                    show((side, shown))
        except (NoAnswer, TimeoutError) as fault:
            raise RuntimeError(f"{item.name}: {str(fault) or 'too slow'}") from None
        return reply

    async def _settle(self, turn: Pending, outcome: dict[str, Any]) -> None:
        """Store the outcome, waiting out a short outage of the database."""
        for _ in range(15):
            try:
                return await self._store.run(turns.settle, turn.id, **outcome)
            except Unavailable:
                await asyncio.sleep(2)
        return None
