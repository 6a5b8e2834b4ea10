"""What came of a call. Only a whole answer that fits its schema has a value."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from humaine.llm.thinking import ends_thinking, without_thinking

Status = Literal["ok", "refused", "invalid", "cut_off", "too_long", "failed", "over_budget"]
Cause = Literal[
    "", "model", "filter", "key", "quota", "rate_limit", "timeout", "connection", "service",
    "request", "unfinished",
]  # fmt: skip
T = TypeVar("T", bound=BaseModel)

# How services spell the end of a completion. Some leave it out of a whole one.
_WHOLE = {"", "stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete"}
_CUT = {"length", "max_tokens", "model_length"}
_FILTERED = ("content_filter", "safety", "prohibited_content", "recitation", "refusal")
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
        What the model wrote, without its thinking. Empty if the call ``failed`` or was
        ``too_long``.
    value
        The answer as an instance of the schema. None unless the status is ``ok``.
    detail
        Why there is no answer. It can name the model and its host, but never the key.
    cached
        Whether an earlier call paid for this.
    cause
        Who ``refused``: the ``model`` or a ``filter``. Or why the call ``failed``: the ``key``, no
        ``quota`` or credit, a ``rate_limit``, a ``timeout``, the ``connection``, a fault of the
        ``service``, a ``request`` that it does not take, or a reply left ``unfinished``.
    wait
        Seconds that the service asked us to wait before calling again, or 0.
    """

    status: Status
    text: str = ""
    value: T | None = None
    detail: str = ""
    cached: bool = False
    cause: Cause = ""
    wait: float = 0

    @property
    def ok(self) -> bool:
        """Whether there is a usable answer."""
        return self.status == "ok"


class NoAnswer(Exception):
    """A call, or the rest of a stream, did not come about. The attributes are as in `Reply`."""

    def __init__(self, status: Status, detail: str, cause: Cause = "", wait: float = 0) -> None:
        super().__init__(detail)
        self.status = status
        self.detail = detail
        self.cause = cause
        self.wait = wait

    def reply(self) -> Reply:
        """This fault as the result of its call."""
        return Reply(self.status, detail=self.detail, cause=self.cause, wait=self.wait)


@dataclass(frozen=True)
class Usage:
    """Calls paid for and their tokens, and the answers that came from the cache instead.

    `estimated` counts the calls whose service reported no tokens: those are taken to have one
    token per four characters. Thinking counts among the completion tokens.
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

    @property
    def whole(self) -> bool:
        """Whether the model came to its own end."""
        return self.finish.lower() in _WHOLE

    @property
    def cut(self) -> bool:
        """Whether it reached the limit on tokens."""
        return self.finish.lower() in _CUT

    @property
    def filtered(self) -> bool:
        """Whether a content filter stopped it."""
        return self.finish.lower().startswith(_FILTERED)

    @property
    def settled(self) -> bool:
        """Whether it ended in a way that we know. Any other, such as ``abort``, is no answer."""
        return self.whole or self.cut or self.filtered or bool(self.refusal)


def checked(
    completion: Completion,
    schema: type[T] | None,
    cached: bool = False,
    untagged_thinking: bool = False,
) -> Reply[T]:
    """Classify a settled completion, and parse it if there is a schema."""
    text = without_thinking(completion.text)
    if untagged_thinking and not completion.whole and not ends_thinking(completion.text):
        text = ""
    if completion.refusal:
        return Reply("refused", completion.refusal, None, "the model declined", cached, "model")
    if completion.filtered:
        detail = f"a filter stopped the reply: {completion.finish}"
        return Reply("refused", text, None, detail, cached, "filter")
    if completion.cut:
        detail = "the reply reached max_tokens" + ("" if text else " while the model was thinking")
        return Reply("cut_off", text, None, detail, cached)
    if schema is not None:
        with suppress(ValidationError):  # A tag inside an answer is a quotation, not thinking.
            value = _parsed(completion.text, schema)
            return Reply("ok", completion.text.strip(), value, cached=cached)
    if not text:
        return Reply("invalid", text, None, "the reply is empty", cached)
    try:
        return Reply("ok", text, _parsed(text, schema) if schema else None, cached=cached)
    except ValidationError as error:
        problem = error.errors()[0]
        detail = ": ".join([*map(str, problem["loc"]), problem["msg"]])
        return Reply("invalid", text, None, detail, cached)


def _parsed(text: str, schema: type[T]) -> T:
    """The whole reply must be the answer: JSON picked out of prose may be a quotation."""
    return schema.model_validate_json(_FENCED.sub(r"\1", text.strip()))
