"""Calls to models: bounded, counted, within a budget, and never paid for twice."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import TYPE_CHECKING, Self
from weakref import WeakValueDictionary

from humaine.errors import InputError, needs_extra
from humaine.llm.cache import Cache, fingerprint
from humaine.llm.context import was_cut
from humaine.llm.dialects import STREAMED_TOKENS, Body, with_room
from humaine.llm.endpoint import Endpoint
from humaine.llm.faults import REMEDIES
from humaine.llm.prompts import Messages, request_body
from humaine.llm.replies import Completion, NoAnswer, Reply, T, Usage, checked
from humaine.llm.secrets import Secrets
from humaine.llm.thinking import Speech
from humaine.llm.wire import Tokens

if TYPE_CHECKING:
    from humaine.llm.service import Piece, Service

_CHARACTERS_PER_TOKEN = 4


@dataclass
class _Call:
    """What one call has brought so far."""

    text: str = ""
    finish: str = ""
    refusal: str = ""
    tokens: Tokens = field(default_factory=Tokens)
    begun: bool = False
    thinks_apart: bool = False
    by_ollama: bool = False

    def add(self, piece: "Piece") -> None:
        self.text += piece.completion.text
        self.refusal += piece.completion.refusal
        self.finish = piece.completion.finish or self.finish
        self.tokens = piece.tokens or self.tokens
        self.thinks_apart |= piece.thinks_apart
        self.by_ollama |= piece.by_ollama
        self.begun = True

    def completion(self) -> Completion:
        return Completion(self.text, self.finish, self.refusal)


def _model(endpoint: Endpoint) -> tuple[str, str]:
    return endpoint.base_url, endpoint.model


class Runner:
    """Calls models at OpenAI-compatible endpoints. Use each runner on one event loop.

    Parameters
    ----------
    concurrency
        Most calls in flight to each model, so that a slow one holds up no other.
    budget
        No call starts once this many tokens are spent. Calls in flight finish.
    cache
        A file in which `ask` keeps completions, to answer the same request from it later.
    patience
        After this many failed calls in a row to one model, `ask` raises `InputError`. Meant for
        batches; a service leaves it at None and outlasts the outage.
    """

    def __init__(
        self,
        *,
        concurrency: int = 4,
        budget: int | None = None,
        cache: str | PathLike[str] | None = None,
        patience: int | None = None,
    ) -> None:
        with needs_extra("llm"):
            from humaine.llm.service import Service
        if concurrency < 1:
            raise InputError(f"The concurrency must be at least 1, not {concurrency}.")
        self.usage = Usage()
        self._budget = budget
        self._patience = patience
        self._connect = Service
        self._services: dict[tuple[object, ...], Service] = {}
        self._slots: dict[tuple[str, str], asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(concurrency)
        )
        self._failures: Counter[tuple[str, str]] = Counter()
        self._untagged: dict[tuple[str, str], bool] = {}
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._cache = None if cache is None else Cache(cache)

    async def ask(
        self,
        endpoint: Endpoint,
        messages: Messages,
        schema: type[T] | None = None,
        *,
        seed: int | None = None,
    ) -> Reply[T]:
        """Get one reply, checked against `schema` if given. A fault becomes its status."""
        body = request_body(endpoint, messages, schema, seed)
        try:
            if self._cache is None:
                return self._read(endpoint, await self._complete(endpoint, body), schema)
            request = fingerprint(endpoint.base_url, body)
            # A twin request waits here, and then finds the first one's answer in the cache.
            async with self._asking.setdefault(request, asyncio.Lock()):
                if completion := self._cache.get(request):
                    self.usage = replace(self.usage, cached=self.usage.cached + 1)
                    # Else a rerun would meet the scattered failures of the first all in a row.
                    self._failures[_model(endpoint)] = 0
                    return self._read(endpoint, completion, schema, cached=True)
                completion = await self._complete(endpoint, body)
                self._cache.put(request, completion)
                return self._read(endpoint, completion, schema)
        except NoAnswer as fault:
            return fault.reply()

    async def relay(
        self, endpoint: Endpoint, messages: Messages
    ) -> AsyncGenerator[str | Reply, None]:
        """Yield a reply piece by piece, for a person to read, and last of all its `Reply`.

        No fault is raised. Keep the `Reply`'s text, not the pieces: a reply can still fail, or be
        refused, after some have come. To notice a model that hangs, set the endpoint's `timeout`
        and `retries`, since one that is thinking yields nothing either.

        Thinking is held back. So is each reply until its end, while it is not known whether the
        model thinks without an opening tag: see `Endpoint.untagged_thinking`.
        """
        body = with_room(request_body(endpoint, messages), endpoint, STREAMED_TOKENS)
        body |= {"stream": True, "stream_options": {"include_usage": True}}
        may_open_with_thinking = self._thinks_untagged(endpoint) is not False
        speech = Speech()
        call = _Call()
        shown = ""
        try:
            async with aclosing(self._pieces(endpoint, body, call)) as pieces:
                async for piece in pieces:
                    speech.add(piece.text or piece.refusal)
                    if speech.marked or call.thinks_apart or not may_open_with_thinking:
                        # Pieces that turn out to have been thinking cannot be taken back.
                        if new := speech.text.removeprefix(shown):
                            yield new
                        shown = speech.text
            if not call.finish:
                raise NoAnswer("failed", "the stream ended before the reply did", "unfinished")
        except NoAnswer as fault:
            yield fault.reply()
            return
        reply: Reply = self._read(endpoint, call.completion(), None)
        if reply.text.startswith(shown) and reply.text != shown:
            yield reply.text[len(shown) :]
        yield reply

    async def aclose(self) -> None:
        """Close the connections and the cache."""
        while self._services:
            await self._services.popitem()[1].aclose()
        if self._cache is not None:
            self._cache.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _complete(self, endpoint: Endpoint, body: Body) -> Completion:
        if not endpoint.send_seed:  # It stays in the fingerprint: another seed is another sample.
            body = {name: value for name, value in body.items() if name != "seed"}
        model = _model(endpoint)
        call = _Call()
        try:
            async for _ in self._pieces(endpoint, body, call):
                pass
        except NoAnswer as fault:
            self._failures[model] = self._failures[model] + 1 if fault.status == "failed" else 0
            if self._patience is not None and self._failures[model] >= self._patience:
                raise InputError(
                    f"{self._patience} calls in a row to {endpoint.model!r} at "
                    f"{Secrets(endpoint).hide(endpoint.base_url)} failed ({fault.detail})."
                    f"{REMEDIES.get(fault.cause, '')} Run again: cached answers are reused."
                ) from None
            raise
        self._failures[model] = 0
        return call.completion()

    async def _pieces(
        self, endpoint: Endpoint, body: Body, call: _Call
    ) -> AsyncGenerator[Completion, None]:
        """Make a call in its turn, gather it in `call`, and count it."""
        async with self._slots[_model(endpoint)]:
            self._check_budget()
            try:
                async with aclosing(self._service(endpoint).call(endpoint, body)) as pieces:
                    async for piece in pieces:
                        call.add(piece)
                        yield piece.completion
            finally:
                if call.begun:  # A stream that broke or was dropped is still paid for.
                    self._count(body, call)
        if not call.completion().settled:
            detail = f"the service ended the reply with {call.finish[:40]!r}"
            raise NoAnswer("failed", detail, "unfinished")
        read = call.tokens.prompt_tokens or 0
        if was_cut(body["messages"], read, call.by_ollama):
            raise NoAnswer("too_long", f"the service cut the prompt to {read:,} tokens")

    def _read(
        self,
        endpoint: Endpoint,
        completion: Completion,
        schema: type[T] | None,
        cached: bool = False,
    ) -> Reply[T]:
        """Check a completion, and learn from it how the model marks its thinking."""
        if schema is None:
            speech = Speech()
            speech.add(completion.text)
            if speech.untagged:
                self._untagged[_model(endpoint)] = True
            elif completion.whole and speech.text:
                self._untagged.setdefault(_model(endpoint), False)
        return checked(completion, schema, cached, bool(self._thinks_untagged(endpoint)))

    def _thinks_untagged(self, endpoint: Endpoint) -> bool | None:
        given = endpoint.untagged_thinking
        return self._untagged.get(_model(endpoint)) if given is None else given

    def _service(self, endpoint: Endpoint) -> "Service":
        settings = endpoint.base_url, endpoint.api_key_env
        if settings not in self._services:
            self._services[settings] = self._connect(endpoint)
        return self._services[settings]

    def _check_budget(self) -> None:
        if self._budget is not None and self.usage.tokens >= self._budget:
            raise NoAnswer("over_budget", f"the budget of {self._budget:,} tokens is spent")

    def _count(self, body: Body, call: _Call) -> None:
        prompt = call.tokens.prompt_tokens
        completion = call.tokens.written
        estimated = not prompt
        if not prompt:  # Without an estimate, a silent service would make the budget endless.
            asked = sum(len(message["content"]) for message in body["messages"])
            prompt = 1 + asked // _CHARACTERS_PER_TOKEN
            completion = 1 + len(call.text) // _CHARACTERS_PER_TOKEN
        self.usage = Usage(
            calls=self.usage.calls + 1,
            cached=self.usage.cached,
            prompt_tokens=self.usage.prompt_tokens + prompt,
            completion_tokens=self.usage.completion_tokens + completion,
            estimated=self.usage.estimated + estimated,
        )
