"""Messages and settings to the body of a request."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from pydantic import BaseModel

from humaine.llm.endpoint import Endpoint

Messages = Sequence[Mapping[str, str]]

# Servers tokenise <|im_end|>, <end_of_turn>, </s> and [INST] as structure, even inside a message.
_TEMPLATE_TOKEN = re.compile(r"<(?=[|｜/<\w])|\[(?=/?[A-Z_]{4,}\])")


def quoted(data: object) -> str:
    """People's text as JSON, which no content can close or pass off as another turn."""
    text = json.dumps(data, ensure_ascii=False)
    return _TEMPLATE_TOKEN.sub(lambda found: f"\\u{ord(found.group()):04x}", text)


def request_body(
    endpoint: Endpoint,
    messages: Messages,
    schema: type[BaseModel] | None = None,
    seed: int | None = None,
) -> dict[str, Any]:
    """The arguments of a chat completion: all that can change the answer."""
    system = [{"role": "system", "content": endpoint.system}] if endpoint.system else []
    turns = [{"role": turn["role"], "content": _sendable(turn["content"])} for turn in messages]
    body = {
        "model": endpoint.model,
        "messages": system + turns,
        endpoint.token_parameter: endpoint.max_tokens,
        "temperature": endpoint.temperature,
        "seed": seed,
        "response_format": _response_format(endpoint.json_mode, schema) if schema else None,
        "extra_body": endpoint.extra or None,
    }
    return {name: value for name, value in body.items() if value is not None}


def _sendable(text: str) -> str:
    """Text cut in the middle of an emoji holds half a surrogate pair, which UTF-8 cannot carry."""
    return text.encode(errors="replace").decode()


@cache
def _response_format(mode: str, schema: type[BaseModel]) -> dict[str, Any] | None:
    if mode == "schema":
        strict = schema.model_json_schema() | {"additionalProperties": False}
        return {
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": True, "schema": strict},
        }
    return {"type": "json_object"} if mode == "object" else None
