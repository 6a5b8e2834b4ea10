"""Calls to the study's models: a busy provider is waited for, and an outage is found out."""

import asyncio
import random
import time
from collections import Counter, defaultdict
from collections.abc import AsyncGenerator
from contextlib import aclosing
from itertools import count

from humaine.llm import Endpoint, NoAnswer, Reply, Runner
from humaine.llm.prompts import Messages
from humaine.study.settings import Conversation, Item

# A model that passes its trials is paused all the same, once it fails so many people in a row.
MOST_LET_DOWN = 3
# The share of a model's time that may go on retries, or on its trial after a long wait.
BRIEFLY = 0.25
# The rest before a paused model is tried again. It doubles, until the model answers a participant.
FIRST_REST_SECONDS = 3
LONGEST_REST_SECONDS = 30

_GREETING = [{"role": "user", "content": "Reply with the one word OK."}]


class Models:
    """One worker's connections to the models, and what it knows of their health."""

    def __init__(self, rules: Conversation) -> None:
        self.runner = Runner(concurrency=rules.concurrency)
        self._trials = Runner(concurrency=rules.concurrency)  # They do not queue behind a hang.
        self._rules = rules
        self._let_down: defaultdict[str, set[int]] = defaultdict(set)
        self._rests: Counter[str] = Counter()
        self._resting_until: dict[str, float] = {}

    async def aclose(self) -> None:
        await self.runner.aclose()
        await self._trials.aclose()

    def relay(self, item: Item, messages: Messages) -> AsyncGenerator[str | Reply, None]:
        """A reply piece by piece, and last of all its `Reply`."""
        return _retried(self.runner, self._endpoint(item), messages, self._rules.wait_seconds)

    async def trial(self, item: Item) -> str | None:
        """Why a model does not answer the simplest message, or None if it does."""
        reply = await self._greet(item)
        return None if reply.text else reply.detail

    def answered(self, item: Item) -> None:
        """Note that a model has answered a participant."""
        self._let_down.pop(item.name, None)
        self._rests.pop(item.name, None)

    async def outage(self, item: Item, fault: NoAnswer, rater: int, waited: float) -> str | None:
        """Why a model that has just failed someone should be paused, if it should."""
        if fault.status in ("refused", "too_long"):  # It is the message, and not the model.
            return None
        self._let_down[item.name].add(rater)
        if len(self._let_down[item.name]) >= MOST_LET_DOWN:
            del self._let_down[item.name]
            self._rest(item, fault.wait)
            return f"it failed {MOST_LET_DOWN} participants in a row ({fault})"
        if fault.cause == "rate_limit":
            return None
        reply = await self._greet(item, waited)
        if reply.text or reply.cause == "rate_limit":  # A provider that is busy is not down.
            return None
        self._rest(item, reply.wait)
        return str(fault)

    async def has_recovered(self, item: Item) -> bool:
        """Try a paused model, if it has had its rest."""
        if time.monotonic() < self._resting_until.get(item.name, 0):
            return False
        reply = await self._greet(item)
        if not reply.text:
            self._rest(item, reply.wait)
        return bool(reply.text)

    def _rest(self, item: Item, asked: float) -> None:
        usual = min(FIRST_REST_SECONDS * 2 ** self._rests[item.name], LONGEST_REST_SECONDS)
        self._rests[item.name] += 1
        self._resting_until[item.name] = time.monotonic() + max(usual, asked)

    async def _greet(self, item: Item, waited: float = 0) -> Reply:
        """Send the simplest message, for someone who has already `waited` so many seconds."""
        endpoint = self._endpoint(item)
        allowed = min(endpoint.timeout, self._rules.reply_seconds)
        try:
            async with asyncio.timeout(max(BRIEFLY * allowed, allowed - waited)):
                pieces = _retried(self._trials, endpoint, _GREETING, patience=0)
                *_, reply = [piece async for piece in pieces]
        except TimeoutError:
            return Reply("failed", detail=f"no answer within {allowed:g} s", cause="timeout")
        assert isinstance(reply, Reply)
        return reply

    def _endpoint(self, item: Item) -> Endpoint:
        assert item.endpoint is not None
        if "timeout" in item.endpoint.given():
            return item.endpoint
        return item.endpoint.updated(timeout=self._rules.silence_seconds)


async def _retried(
    runner: Runner, endpoint: Endpoint, messages: Messages, patience: float
) -> AsyncGenerator[str | Reply, None]:
    """Wait up to `patience` seconds for a busy provider, and briefly retry what fails at once.

    The runner's own retries would wait out a hang again, and give up on a rate limit too soon.
    """
    once = endpoint.updated(retries=0)
    began = time.monotonic()
    for attempt in count():
        begun = False
        async with aclosing(runner.relay(once, messages)) as pieces:
            async for piece in pieces:
                if isinstance(piece, str):
                    begun = True
                    yield piece
                else:
                    reply = piece
        # The jitter keeps those who were turned away together from coming back together.
        backoff = min(0.5 * 2**attempt, 8) * random.uniform(0.75, 1)
        if reply.cause == "rate_limit" or reply.wait >= 1:  # It is busy, or has asked for time.
            allowed = patience
        elif reply.cause in ("service", "connection") and attempt < endpoint.retries:
            allowed = BRIEFLY * endpoint.timeout
        else:
            break
        pause = max(reply.wait, backoff)
        if begun or time.monotonic() - began + pause > allowed:
            break
        await asyncio.sleep(pause)
    yield reply
