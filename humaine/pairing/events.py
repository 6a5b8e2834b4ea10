"""The events that a selector's state follows from, and their stored form.

Format 2 added prompts, focus, guides and two settings. Format 3 added grades and "both bad". A line
of an earlier format is a valid line of the newest, so none needs a migration.
"""

import json
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, FiniteFloat, TypeAdapter
from pydantic_core import from_json

from humaine.errors import InputError
from humaine.spec.reading import MAX_GRADE
from humaine.tables.selector_log import FORMAT_VERSION

AssignmentId = int | str
Outcome = Literal["a", "tie", "b", "both_bad"]

# What each outcome adds to the lead of the item `a`.
SIGNS = {"a": 1, "tie": 0, "both_bad": 0, "b": -1}


@dataclass(frozen=True, slots=True)
class Assignment:
    """A pair to show.

    Attributes
    ----------
    id
        What to name in `PairSelector.record` or `PairSelector.cancel`.
    a, b
        The items, `a` to be shown first. The sides are a fair coin.
    probability
        The chance that this pair had of being chosen, in either order, given all earlier events.
    """

    id: AssignmentId
    a: str
    b: str
    probability: float


@dataclass(frozen=True, slots=True)
class Assigned:
    """A pair was handed to a rater. The first of `groups` is the one they were recruited in."""

    id: AssignmentId
    a: str
    b: str
    probability: float
    rater: str | None = None
    groups: tuple[str, ...] = ()

    @property
    def assignment(self) -> Assignment:
        """The pair, without who it is for."""
        return Assignment(self.id, self.a, self.b, self.probability)


@dataclass(frozen=True, slots=True)
class Voted:
    """A vote came in, or `count` equal ones.

    With `assignment`, `rater` and `groups` default to that assignment's. A `dimension` of None is
    the one that drives selection. `prompt` names what the two items were answering. A graded
    vote has a `grade` from −K to K, whose sign is its `outcome`.
    """

    a: str
    b: str
    outcome: Outcome
    rater: str | None = None
    groups: tuple[str, ...] = ()
    dimension: str | None = None
    assignment: AssignmentId | None = None
    count: Annotated[int, Field(ge=1)] = 1
    prompt: str | None = None
    grade: Annotated[int, Field(ge=-MAX_GRADE, le=MAX_GRADE)] | None = None

    @property
    def winner(self) -> str | None:
        """The item that won, or None for a tie."""
        return {"a": self.a, "b": self.b}.get(self.outcome)

    @property
    def verdict(self) -> tuple[str | None, int, bool]:
        """What the vote says, whichever item it names first: who won, by how much, and both bad."""
        return self.winner, abs(self.grade or 0), self.outcome == "both_bad"


@dataclass(frozen=True, slots=True)
class Cancelled:
    """An assignment is no longer in progress."""

    assignment: AssignmentId


@dataclass(frozen=True, slots=True)
class Added:
    """An item joined the study."""

    item: str


@dataclass(frozen=True, slots=True)
class Paused:
    """An item is not to be shown. Its votes still count."""

    item: str


@dataclass(frozen=True, slots=True)
class Resumed:
    """A paused item is to be shown again."""

    item: str


@dataclass(frozen=True, slots=True)
class Focused:
    """Pairs are to find the place of these items. With none, the policy has its own aim again."""

    items: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Guided:
    """A judge's skills for some items, with their sds. They replace its earlier ones."""

    judge: str
    skills: dict[str, tuple[FiniteFloat, FiniteFloat]]


@dataclass(frozen=True, slots=True)
class Erased:
    """A rater's assignments and votes so far are to be forgotten. Selectors do not log this."""

    rater: str


Event = Assigned | Voted | Cancelled | Added | Paused | Resumed | Focused | Guided | Erased

_ADAPTERS = {kind.__name__.lower(): TypeAdapter(kind) for kind in get_args(Event)}
_FIELDS = {kind: fields(kind) for kind in get_args(Event)}


def stored_form(event: Event) -> dict[str, Any]:
    """The event's kind, and those of its fields that differ from their defaults."""
    values = {"kind": type(event).__name__.lower()}
    for field in _FIELDS[type(event)]:
        value = getattr(event, field.name)
        if value != field.default:
            values[field.name] = value
    return values


def encode_event(event: Event) -> str:
    """One line of ASCII JSON that `decode_event` turns back into the same event."""
    return encode_line(stored_form(event))


def decode_event(line: str) -> Event:
    """The event that `encode_event` wrote, in this release or an earlier one."""
    values = decode_line(line)
    try:
        return _ADAPTERS[values["kind"]].validate_python(values)
    except (KeyError, ValueError):
        raise InputError(f"This is not an event of a pair selector: {line[:120]!r}.") from None


def encode_line(values: dict[str, Any]) -> str:
    """A line of a log, marked with the format version."""
    return json.dumps({"version": FORMAT_VERSION, **values}, separators=(",", ":"))


def decode_line(line: str) -> dict[str, Any]:
    """The values on a line of a log, refusing a format newer than this release's."""
    try:
        values = from_json(line)
        newer = values["version"] > FORMAT_VERSION
        values["kind"] = str(values["kind"])
    except (KeyError, TypeError, ValueError):
        raise InputError(f"This is not a line of a pair selector's log: {line[:120]!r}.") from None
    if newer:
        raise InputError(
            f"This selector log has format version {values['version']}, and this release reads up "
            f"to {FORMAT_VERSION}. Upgrade humaine."
        )
    return values
