"""Changes to a request that a service asks for by refusing it, so that no setting is needed.

They are made on the wire. The cache names a request as it was before them.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from humaine.llm.endpoint import Endpoint

Body = dict[str, Any]
Change = Callable[[Body, Endpoint], Body]

STREAMED_TOKENS = 4096
_REASONING_TOKENS = 16_384
_FEWEST_TOKENS = 256  # A prompt that leaves less room than this is too long.
_LIMITS = ("max_tokens", "max_completion_tokens")


def with_room(body: Body, endpoint: Endpoint, tokens: int) -> Body:
    """The request with another limit on tokens, unless the user chose one."""
    if "max_tokens" in endpoint.model_fields_set:
        return body
    return body | {name: tokens for name in _LIMITS if name in body}


def _without(field: str) -> Change:
    return lambda body, _: {name: value for name, value in body.items() if name != field}


def _completion_tokens(body: Body, endpoint: Endpoint) -> Body:
    """OpenAI's reasoning models take the limit by another name, and think within it."""
    if "max_tokens" not in body:
        return body
    names = {"max_tokens": "max_completion_tokens"}
    renamed = {names.get(name, name): value for name, value in body.items()}
    return with_room(renamed, endpoint, _REASONING_TOKENS)


def _ranges_for_enums(part: Any, endpoint: Endpoint) -> Any:
    """Gemini takes only text in an enum. The answer is still checked against the whole schema."""
    if not isinstance(part, dict):
        return part
    if part.get("type") == "integer" and "enum" in part:
        limits = {"minimum": min(part["enum"]), "maximum": max(part["enum"])}
        return _without("enum")(part, endpoint) | limits
    return {name: _ranges_for_enums(value, endpoint) for name, value in part.items()}


def _schema_in_the_prompt(body: Body, _: Endpoint) -> Body:
    """DeepSeek, and most of Groq's models, can be held to JSON but not to a schema."""
    schema = body.get("response_format", {}).get("json_schema")
    if schema is None:
        return body
    first, *others = body["messages"]
    demand = f"Answer with one JSON object that fits this schema: {json.dumps(schema['schema'])}"
    first = first | {"content": f"{first['content']}\n\n{demand}"}
    return body | {"messages": [first, *others], "response_format": {"type": "json_object"}}


@dataclass(frozen=True)
class _Lowered:
    """A lower limit on the reply, for prompts of at least so many characters.

    A reply shares the context with its prompt, so one long prompt must not shorten all replies.
    """

    tokens: int
    characters: int

    def __call__(self, body: Body, _: Endpoint) -> Body:
        if _characters(body) < self.characters:
            return body
        return body | {name: min(body[name], self.tokens) for name in _LIMITS if name in body}


def _characters(body: Body) -> int:
    return sum(len(message["content"]) for message in body["messages"])


_ABOUT_JSON = "response.format|json.(schema|object|output|mode)|structured output"
# The first that fits is taken, so the more exact complaints come first.
_ASKED_BY: tuple[tuple[str, Change], ...] = (
    (r"\bseed\b", _without("seed")),
    ("stream_options", _without("stream_options")),
    ("max_tokens.*max_completion_tokens' instead", _completion_tokens),
    (r"\benum\b", _ranges_for_enums),
    (_ABOUT_JSON, _schema_in_the_prompt),
    (_ABOUT_JSON, _without("response_format")),
)
# vLLM fits the limit into the context, and Groq counts it against the tokens of a minute.
_ABOUT_THE_LIMIT = r"max_\w*tokens|output tokens|in the completion|tokens per min"


def asked_for(said: str, sent: Body, endpoint: Endpoint) -> Change | None:
    """The change that a service's complaint names, if `sent` has not had it yet."""
    limit = max(sent.get(name, 0) for name in _LIMITS)
    lowered: Change = _Lowered(max(limit // 4, _FEWEST_TOKENS), _characters(sent))
    for words, change in (*_ASKED_BY, (_ABOUT_THE_LIMIT, lowered)):
        if re.search(words, said, re.IGNORECASE) and change(sent, endpoint) != sent:
            return change
    return None
