"""Attempts at a call: the only module that uses the openai client."""

import asyncio
import os
import random
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping
from contextlib import aclosing, contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

import openai

from humaine.llm.dialects import Body, Change, asked_for
from humaine.llm.endpoint import Endpoint
from humaine.llm.faults import Fault, classified
from humaine.llm.replies import Completion
from humaine.llm.secrets import Secrets
from humaine.llm.wire import Choice, Message, Response, Tokens


@dataclass(frozen=True)
class Piece:
    """A completion, or one event of a streamed one."""

    completion: Completion
    tokens: Tokens | None
    thinks_apart: bool
    by_ollama: bool


def _without_unasked() -> dict[str, Any]:
    """The client takes these headers from the environment, and would send them to any address."""
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    names = [line.partition(":")[0].strip() for line in custom]
    names = [name for name in names if name.lower() != "authorization"]
    return dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *names], openai.Omit())


class Service:
    """Connections to one address. Every fault leaves here as `NoAnswer`, without the key."""

    def __init__(self, endpoint: Endpoint) -> None:
        key = endpoint.api_key() or "none"  # With None the client would send OPENAI_API_KEY.
        self._changes: dict[str, list[Change]] = defaultdict(list)
        address, _, query = endpoint.base_url.partition("?")
        headers = _without_unasked() | {"Authorization": f"Bearer {key}"}
        if query:  # Only Azure's addresses have one, and it takes a key in a header of its own.
            headers["api-key"] = key
        self._client = openai.AsyncOpenAI(
            base_url=address,
            api_key=key,
            default_headers=headers,
            default_query=dict(parse_qsl(query)),
            # Attempts are timed below: the client times each read, which a drip never exceeds.
            timeout=openai.Timeout(None, connect=10),
            max_retries=0,  # It cannot see an error inside a 200, and retries a spent quota.
        )

    async def call(self, endpoint: Endpoint, body: Body) -> AsyncGenerator[Piece, None]:
        """Yield a completion, or a stream's events. Until text has come, a fault may be retried."""
        changes = self._changes[endpoint.model]
        secrets = Secrets(endpoint)
        retried = 0
        begun = False
        while True:
            sent = body
            applied = list(changes)
            for change in applied:
                sent = change(sent, endpoint)
            try:
                async with aclosing(self._attempt(sent, endpoint.timeout, secrets)) as pieces:
                    async for piece in pieces:
                        begun = begun or bool(piece.completion.text or piece.completion.refusal)
                        yield piece
                return
            except Fault as fault:
                if begun:
                    raise
                asked = asked_for(fault.said, sent, endpoint)
                if asked and asked not in applied:
                    if asked not in changes:  # Another call may have met the same complaint.
                        changes.append(asked)
                elif fault.passing and retried < endpoint.retries:
                    backoff = min(0.5 * 2**retried, 8) * random.uniform(0.75, 1)
                    await asyncio.sleep(fault.wait if fault.wait > 0 else backoff)
                    retried += 1
                else:
                    raise

    async def aclose(self) -> None:
        """Close the connections."""
        await self._client.close()

    async def _attempt(
        self, body: Mapping[str, Any], timeout: float, secrets: Secrets
    ) -> AsyncGenerator[Piece, None]:
        completions = self._client.chat.completions
        with _translated(timeout, secrets.hide):
            if not body.get("stream"):
                async with asyncio.timeout(timeout):
                    response = await completions.with_raw_response.create(**body)
                yield _whole(response.content, response.headers, secrets)
                return
            async with asyncio.timeout(timeout):
                events = await completions.create(**body)
            async with events:
                async with asyncio.timeout(timeout):
                    content = await _json_instead(events.response)
                if content:
                    yield _whole(content, events.response.headers, secrets)
                    return
                while True:
                    async with asyncio.timeout(timeout):
                        event = await anext(events, None)
                    if event is None:
                        return
                    yield _piece(Response.model_validate(event, from_attributes=True), {}, secrets)


async def _json_instead(response: Any) -> bytes:
    """The one JSON body that a service sent in place of a stream, as it may for an error."""
    if not response.headers.get("content-type", "").startswith("application/json"):
        return b""
    try:
        content = await response.aread()
    except Exception:  # Which HTTP library raises it depends on the client's version.
        raise Fault("failed", "the connection failed", "connection") from None
    return content if content.lstrip().startswith(b"{") else b""


def _whole(content: bytes, headers: Mapping[str, str], secrets: Secrets) -> Piece:
    response = Response.model_validate_json(content)
    if not (response.choices or response.error):
        raise Fault("failed", "the service sent no completion", "service")
    return _piece(response, headers, secrets)


def _piece(response: Response, headers: Mapping[str, str], secrets: Secrets) -> Piece:
    choice = response.choices[0] if response.choices else Choice()
    if response.error or choice.error or choice.finish_reason == "error":
        raise classified(response.error or choice.error, None, headers, secrets.hide)
    message = choice.message or choice.delta or Message()
    text = secrets.hide_key(message.text)
    refusal = secrets.hide_key(message.declined)
    return Piece(
        Completion(text, choice.finish_reason or "", refusal),
        response.usage,
        message.thinks_apart,
        response.system_fingerprint == "fp_ollama",
    )


@contextmanager
def _translated(timeout: float, hide: Callable[[str], str]) -> Iterator[None]:
    # `from None`, because the client's errors carry the request and its headers.
    try:
        yield
    except TimeoutError:
        raise Fault("failed", f"no answer within {timeout:g} s", "timeout") from None
    except openai.APIConnectionError:
        raise Fault("failed", "the connection failed", "connection") from None
    except openai.APIStatusError as error:
        raise classified(error.body, error.status_code, error.response.headers, hide) from None
    except openai.APIError as error:
        raise classified(error.body, None, {}, hide) from None
    except ValueError:
        raise Fault("failed", "the service did not send a chat completion", "request") from None
