"""What came of a call. Only a whole answer that fits its schema has a value."""

import re
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, ValidationError

Status = Literal["ok", "refused", "invalid", "cut_off", "too_long", "failed", "over_budget"]
T = TypeVar("T", bound=BaseModel)

_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)  # It may be cut off.
_FENCED = re.compile(r"\A```(?:json)?(.*)```\Z", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Reply(Generic[T]):
    """The result of one call.

    Attributes
    ----------
    status
        ``ok``; ``refused`` by the model or a content filter; ``invalid`` (empty, or not of the
        schema); ``cut_off`` at the token limit; ``too_long`` for the model's context; ``failed``
        after all retries; or ``over_budget``, and so never sent.
    text
        What the model wrote, if anything.
    value
        The answer as an instance of the schema. None unless the status is ``ok``.
    detail
        Why there is no answer. It can name the model and its host, but never the key.
    cached
        Whether an earlier call paid for this.
    """

    status: Status
    text: str = ""
    value: T | None = None
    detail: str = ""
    cached: bool = False

    @property
    def ok(self) -> bool:
        """Whether there is a usable answer."""
        return self.status == "ok"


class NoAnswer(Exception):
    """A call, or the rest of a stream, did not come about. `status` is as in `Reply`."""

    def __init__(self, status: Status, detail: str) -> None:
        super().__init__(detail)
        self.status = status
        self.detail = detail


@dataclass(frozen=True)
class Usage:
    """Calls paid for and their tokens, and the answers that came from the cache instead.

    `estimated` counts the calls whose service reported no tokens: those are taken to have one
    token per four characters.
    """

    calls: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    estimated: int = 0

    @property
    def tokens(self) -> int:
        """Prompt and completion tokens together."""
        return self.prompt_tokens + self.completion_tokens


@dataclass(frozen=True)
class Completion:
    """What a service sent, before any check: the unit that is paid for and cached."""

    text: str
    finish: str
    refusal: str = ""


def checked(completion: Completion, schema: type[T] | None, cached: bool = False) -> Reply[T]:
    """Classify a completion, and parse it if there is a schema."""
    text = _THINKING.sub("", completion.text).strip()
    if completion.refusal or completion.finish == "content_filter":
        return Reply("refused", completion.refusal or text, None, "the model declined", cached)
    if completion.finish == "length":
        return Reply("cut_off", text, None, "the reply reached max_tokens", cached)
    if not text:
        return Reply("invalid", text, None, "the reply is empty", cached)
    if schema is None:
        return Reply("ok", text, cached=cached)
    try:
        # The whole reply must be the answer: JSON picked out of prose may be a quotation.
        value = schema.model_validate_json(_FENCED.sub(r"\1", text))
    except ValidationError as error:
        problem = error.errors()[0]
        detail = ": ".join([*map(str, problem["loc"]), problem["msg"]])
        return Reply("invalid", text, None, detail, cached)
    return Reply("ok", text, value, cached=cached)
