"""The wire: the only module that uses the openai client, which also does the retrying."""

import asyncio
import os
import re
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import openai
from pydantic import BaseModel

from humaine.llm.endpoint import Endpoint
from humaine.llm.replies import Completion, NoAnswer

_LONGEST_WAIT = 60  # Seconds allowed between attempts, for a service's Retry-After.
_SHORTEST_SECRET = 8  # Local servers take placeholders, such as "none", which are also words.
_OVERFLOW = re.compile(
    r"context.(length|size|window)|prompt is too long|maximum number of tokens", re.IGNORECASE
)
_FILTERED = re.compile("content_filter|content_policy|invalid_prompt")


class Tokens(BaseModel):
    """A service's own count for one call."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    delta: _Message | None = None
    finish_reason: str | None = None


class _Body(BaseModel):
    choices: list[_Choice] | None = None
    usage: Tokens | None = None


@dataclass(frozen=True)
class Piece:
    """A completion, or one event of a streamed one."""

    completion: Completion
    tokens: Tokens | None


def _without_unasked() -> dict[str, Any]:
    """The client takes these headers from the environment, and would send them to any address."""
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    names = [line.partition(":")[0].strip() for line in custom]
    names = [name for name in names if name.lower() != "authorization"]
    return dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *names], openai.Omit())


class Service:
    """Connections to one endpoint. Every fault leaves here as `NoAnswer`, without the key."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._key = endpoint.api_key()
        self._timeout = endpoint.timeout
        # The client's timeout is per read, so a service that drips bytes would never meet it.
        self._deadline = endpoint.timeout + endpoint.retries * (endpoint.timeout + _LONGEST_WAIT)
        key = self._key or "none"  # With None the client would send OPENAI_API_KEY.
        self._client = openai.AsyncOpenAI(
            base_url=endpoint.base_url,
            api_key=key,
            default_headers=_without_unasked() | {"Authorization": f"Bearer {key}"},
            timeout=endpoint.timeout,
            max_retries=endpoint.retries,
        )

    async def complete(self, body: Mapping[str, Any]) -> Piece:
        """Make one call."""
        with self._translated():
            async with asyncio.timeout(self._deadline):
                response = await self._client.chat.completions.with_raw_response.create(**body)
            parsed = _Body.model_validate_json(response.content)
        if not parsed.choices or parsed.choices[0].finish_reason == "error":
            raise NoAnswer("failed", "the service sent no completion")
        return self._piece(parsed)

    async def stream(self, body: Mapping[str, Any]) -> AsyncGenerator[Piece, None]:
        """Make one call, and yield its events as they arrive."""
        with self._translated():
            async with asyncio.timeout(self._deadline):
                events = await self._client.chat.completions.create(
                    **body, stream=True, stream_options={"include_usage": True}
                )
            async with events:
                while True:
                    async with asyncio.timeout(self._timeout):
                        event = await anext(events, None)
                    if event is None:
                        return
                    yield self._piece(_Body.model_validate(event, from_attributes=True))

    async def aclose(self) -> None:
        """Close the connections."""
        await self._client.close()

    def _piece(self, body: _Body) -> Piece:
        choice = body.choices[0] if body.choices else _Choice()
        message = choice.message or choice.delta or _Message()
        text, refusal = self._redacted(message.content), self._redacted(message.refusal)
        return Piece(Completion(text, choice.finish_reason or "", refusal), body.usage)

    def _redacted(self, text: str | None) -> str:
        if text and self._key and len(self._key) >= _SHORTEST_SECRET:
            return text.replace(self._key, "[key]")
        return text or ""

    @contextmanager
    def _translated(self) -> Iterator[None]:
        # `from None`, because the client's errors carry the request and its headers.
        try:
            yield
        except (TimeoutError, openai.APITimeoutError):
            raise NoAnswer("failed", f"no answer within {self._timeout:g} s") from None
        except openai.APIConnectionError:
            raise NoAnswer("failed", "the connection failed") from None
        except openai.APIError as error:
            raise self._classified(error) from None
        except ValueError:
            raise NoAnswer("failed", "the service did not send a chat completion") from None

    def _classified(self, error: openai.APIError) -> NoAnswer:
        status = getattr(error, "status_code", None)
        if status in (401, 403):  # The service's own message may quote part of the key.
            return NoAnswer("failed", f"HTTP {status}: the key is missing or was not accepted")
        said = error.body.get("message") if isinstance(error.body, dict) else None
        message = " ".join(self._redacted(str(said or error.message)).split())[:300].rstrip(".")
        detail = f"HTTP {status}: {message}" if status else message
        if status == 413 or (status != 429 and _OVERFLOW.search(f"{error.code} {message}")):
            return NoAnswer("too_long", detail)
        return NoAnswer("refused" if _FILTERED.search(str(error.code)) else "failed", detail)
