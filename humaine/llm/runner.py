"""Calls to models: bounded, counted, within a budget, and never paid for twice."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakValueDictionary

from humaine.errors import InputError, needs_extra
from humaine.llm.cache import Cache, fingerprint
from humaine.llm.endpoint import Endpoint
from humaine.llm.prompts import Messages, request_body
from humaine.llm.replies import Completion, NoAnswer, Reply, T, Usage, checked

if TYPE_CHECKING:
    from humaine.llm.service import Service, Tokens

_CHARACTERS_PER_TOKEN = 4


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
        self._budget, self._patience = budget, patience
        self._connect = Service
        self._services: dict[tuple[object, ...], Service] = {}
        self._slots: dict[tuple[str, str], asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(concurrency)
        )
        self._failures: Counter[tuple[str, str]] = Counter()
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
                return checked(await self._complete(endpoint, body), schema)
            request = fingerprint(endpoint.base_url, body)
            # A twin request waits here, and then finds the first one's answer in the cache.
            async with self._asking.setdefault(request, asyncio.Lock()):
                if completion := self._cache.get(request):
                    self.usage = replace(self.usage, cached=self.usage.cached + 1)
                    # Else a rerun would meet the scattered failures of the first all in a row.
                    self._failures[endpoint.base_url, endpoint.model] = 0
                    return checked(completion, schema, cached=True)
                completion = await self._complete(endpoint, body)
                self._cache.put(request, completion)
                return checked(completion, schema)
        except NoAnswer as fault:
            return Reply(fault.status, detail=fault.detail)

    async def stream(self, endpoint: Endpoint, messages: Messages) -> AsyncGenerator[str, None]:
        """Yield a reply piece by piece. Reaching `max_tokens` is a normal end.

        Raises
        ------
        NoAnswer
            Before or after some pieces, if the reply is empty, is filtered or does not finish.
        """
        body = request_body(endpoint, messages)
        text, finish, tokens = "", "", None
        async with self._slots[endpoint.base_url, endpoint.model]:
            self._check_budget()
            try:
                async with aclosing(self._service(endpoint).stream(body)) as pieces:
                    async for piece in pieces:
                        finish, tokens = piece.completion.finish or finish, piece.tokens or tokens
                        if words := piece.completion.text or piece.completion.refusal:
                            text += words
                            yield words
            finally:
                if text or tokens:  # A stream that broke or was dropped is still paid for.
                    self._count(body, text, tokens)
        if finish == "content_filter":
            raise NoAnswer("refused", "a content filter stopped the reply")
        if finish in ("", "error"):
            raise NoAnswer("failed", "the stream ended before the reply did")
        if not text.strip():
            raise NoAnswer("invalid", "the reply is empty")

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

    async def _complete(self, endpoint: Endpoint, body: Mapping[str, Any]) -> Completion:
        model = endpoint.base_url, endpoint.model
        if not endpoint.send_seed:  # It stays in the fingerprint: another seed is another sample.
            body = {name: value for name, value in body.items() if name != "seed"}
        async with self._slots[model]:
            self._check_budget()
            try:
                piece = await self._service(endpoint).complete(body)
            except NoAnswer as fault:
                self._failures[model] = self._failures[model] + 1 if fault.status == "failed" else 0
                if self._patience is not None and self._failures[model] >= self._patience:
                    raise InputError(
                        f"{self._patience} calls in a row to {endpoint.model!r} at "
                        f"{endpoint.base_url} failed ({fault.detail}). Check the address, the "
                        "model's name and the key, and run again: cached answers are reused."
                    ) from None
                raise
            self._failures[model] = 0
            self._count(body, piece.completion.text, piece.tokens)
        return piece.completion

    def _service(self, endpoint: Endpoint) -> "Service":
        settings = endpoint.base_url, endpoint.api_key_env, endpoint.timeout, endpoint.retries
        if settings not in self._services:
            self._services[settings] = self._connect(endpoint)
        return self._services[settings]

    def _check_budget(self) -> None:
        if self._budget is not None and self.usage.tokens >= self._budget:
            raise NoAnswer("over_budget", f"the budget of {self._budget:,} tokens is spent")

    def _count(self, body: Mapping[str, Any], text: str, tokens: "Tokens | None") -> None:
        prompt, completion = (tokens.prompt_tokens, tokens.completion_tokens) if tokens else (0, 0)
        estimated = not prompt
        if not prompt:  # Without an estimate, a silent service would make the budget endless.
            asked = sum(len(message["content"]) for message in body["messages"])
            prompt = 1 + asked // _CHARACTERS_PER_TOKEN
            completion = 1 + len(text) // _CHARACTERS_PER_TOKEN
        self.usage = Usage(
            calls=self.usage.calls + 1,
            cached=self.usage.cached,
            prompt_tokens=self.usage.prompt_tokens + prompt,
            completion_tokens=self.usage.completion_tokens + (completion or 0),
            estimated=self.usage.estimated + estimated,
        )
