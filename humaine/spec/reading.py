"""Settings that say how to read votes."""

import codecs
import os
from datetime import date, datetime
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from humaine.spec.base import Settings, beside_settings

MAX_GRADE = 100


def _as_text(value: Any) -> Any:
    """TOML and Python have types for things that files hold as text."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, date):
        return value.isoformat()
    return str(value) if isinstance(value, int | float) else value


def as_many(value: Any) -> Any:
    return (value,) if isinstance(value, str | int | float | dict | os.PathLike) else value


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(as_many)]
File = Annotated[Text, AfterValidator(beside_settings)]


class Question(Settings):
    """``[questions.COLUMN]``: a survey question that always shows the same pair.

    Attributes
    ----------
    a, b
        The item shown first, and the other.
    dimension
        What the question asks.
    """

    a: Text
    b: Text
    dimension: Text = "overall"


class Labels(Settings):
    """``[[labels]]``: a table whose columns are joined to the votes.

    Attributes
    ----------
    file
        The table, such as ``labels.csv`` from ``humaine judge annotate``.
    on
        The column that it shares with the votes, such as ``conversation_id``.
    """

    file: File
    on: str


class Exclude(Settings):
    """``[exclude]``: votes to leave out.

    Attributes
    ----------
    items
        Votes on these items.
    raters
        The raters in this file, one id to a line. A spec is published with its fit, so it holds
        no ids.
    repeats
        Rows that equal an earlier one in every column but long text. It needs a rater, a time or
        an id.
    one_sided, always_tie
        Raters who never pick one of the sides, or who only tie.
    careless
        Raters who more likely than not guessed, on the dimensions where they did. These are the
        ones that ``humaine check`` lists. They are left out when the votes are fitted.
    faster_than
        Raters who take fewer seconds than this over a comparison. Their pace is the median of the
        column ``seconds``. Without that column it comes from Prolific's ``Time taken``, or else
        from the median gap in ``time``.
    min_comparisons
        For `one_sided` and `always_tie`: the fewest such votes on a dimension that get a rater left
        out. By chance alone, ten fair choices all fall on one side once in 512 times.
    """

    items: Texts = ()
    raters: File | None = None
    repeats: bool = False
    one_sided: bool = False
    always_tie: bool = False
    careless: bool = False
    faster_than: float | None = Field(default=None, gt=0)
    min_comparisons: int = Field(default=10, ge=2)


class Reading(Settings):
    """How files of votes are read. `Spec` has all of these fields.

    A setting that fits none of the files is refused.

    Attributes
    ----------
    encoding
        The encoding of every text file.
    sheet
        The sheet of a workbook, or the data frame of an R file, if several could hold the votes.
    columns
        What your tables call a column, as in ``weight = "wt"``. It applies to every table that has
        that column: votes, raters, items, judges and the population. A list joins several columns,
        and ``""`` says that there is none. A ``*`` stands for the number of a task, where a row
        holds several.
    ignore
        Columns to leave unused, where the reader would otherwise act on them or ask about them.
    missing
        Codes for an empty value, such as ``[99, "No answer"]``. Until this is set, a value that
        looks like such a code is refused. ``[]`` says that there are none.
    outcomes
        What each label means: ``"a"``, ``"b"``, ``"tie"``, ``"both_bad"`` or ``"skip"``.
    winner_is
        Whether a winner such as ``A`` or ``1`` is a ``"side"`` or an item's ``"name"``, in a file
        where it could be either.
    both_bad
        Whether "both are bad" is a ``"tie"``, or a vote to ``"drop"``.
    wide
        Outcome columns: a list, or a table that gives each its dimension.
    questions
        For each column of a survey, its pair: see `Question`.
    grades
        All the numbers of a graded scale, from the one that most favours ``item_b`` to the one
        that most favours ``item_a``; or a table that gives each label its grade. If there is no
        column ``grade``, the column of outcomes then holds the grades.
    places
        The columns that hold a ranking's items, best first; or one column that lists them.
    ranks, scores
        What to rank by: one column beside ``item``, or a column for each item. The best has the
        lowest rank, or the highest score. An item without a score is left out.
    unlisted
        What it means that an item is absent from a list of places, or has an empty column of
        ranks: it came ``"last"``, or was ``"unseen"``. Such rankings are refused without it.
    shown
        The columns that say which items a row showed, in the order of `ranks` or `scores`, or
        beside the columns ``best`` and ``worst``.
    sets
        In place of `shown`, the items of each task, if every rater saw the same sets.
    separator
        What stands between the items where one cell lists them, such as ``";"``.
    style_control
        Add LMArena's length, headers, lists and bold as covariates: (a − b) / (a + b + 1),
        standardised, as in FastChat.
    aliases
        New names for items. Items that are given the same name become one.
    raters, raters_on
        Tables of raters to join, and their column of ids.
    labels
        Other tables to join: see `Labels`.
    keep, drop
        For a column, the values whose rows are kept or dropped. A value matches as it is written,
        or as the group that it falls in.
    since, until
        The first and last date or time to keep, in UTC unless it has an offset.
    time_format
        How times are written, in the notation of ``strftime``, such as ``"%d/%m/%Y"``.
    exclude
        The table ``[exclude]``: see `Exclude`.
    recodes
        For an axis or ``dimension``, new names for its labels, which apply to the population too.
        For ``rank`` or ``score``, the number that each word stands for.
    bands
        For a numeric axis, the lower edge of each band. ``[]`` takes the numbers as groups.
    groups
        For an axis, the groups of each `within` value. Any other becomes ``unknown``.
    """

    encoding: str = "utf-8"
    sheet: str | None = None
    columns: dict[str, str | tuple[str, ...]] = Field(default_factory=dict)
    ignore: Texts = ()
    missing: Texts | None = None
    outcomes: dict[Text, Literal["a", "b", "tie", "both_bad", "skip"]] = Field(default_factory=dict)
    winner_is: Literal["side", "name"] | None = None
    both_bad: Literal["tie", "drop"] = "tie"
    wide: dict[str, str] = Field(default_factory=dict)
    questions: dict[str, Question] = Field(default_factory=dict)
    grades: dict[Text, int] = Field(default_factory=dict)
    places: Texts = ()
    ranks: Texts = ()
    scores: Texts = ()
    unlisted: Literal["last", "unseen"] | None = None
    shown: Texts = ()
    sets: dict[Text, Texts] = Field(default_factory=dict)
    separator: str | None = Field(default=None, min_length=1)
    style_control: bool = False
    aliases: dict[Text, Text] = Field(default_factory=dict)
    raters: Annotated[tuple[File, ...], BeforeValidator(as_many)] = ()
    raters_on: str | None = None
    labels: Annotated[tuple[Labels, ...], BeforeValidator(as_many)] = ()
    keep: dict[str, Texts] = Field(default_factory=dict)
    drop: dict[str, Texts] = Field(default_factory=dict)
    since: Text | None = None
    until: Text | None = None
    time_format: str | None = None
    exclude: Exclude = Exclude()
    recodes: dict[str, dict[Text, Text]] = Field(default_factory=dict)
    bands: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    groups: dict[str, dict[Text, Texts]] = Field(default_factory=dict)

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, encoding: str) -> str:
        try:
            "".encode(codecs.lookup(encoding).name)
        except LookupError:
            raise ValueError(f"{encoding!r} is not an encoding, such as utf-8 or cp1252") from None
        return encoding

    @field_validator("wide", mode="before")
    @classmethod
    def _columns_name_their_dimensions(cls, wide: Any) -> Any:
        return {name: name for name in wide} if isinstance(wide, list | tuple) else wide

    @field_validator("columns")
    @classmethod
    def _several_are_more_than_one(cls, columns: dict[str, Any]) -> dict[str, Any]:
        return {key: names if len(names) > 1 else "".join(names) for key, names in columns.items()}

    @field_validator("grades", mode="before")
    @classmethod
    def _numbers_in_order_are_centred(cls, scale: Any) -> Any:
        if not isinstance(scale, list | tuple | range):
            return scale
        # People list labels from either end, so each must say which item it favours.
        if not all(isinstance(n, int | float) for n in scale) or len({*scale}) < len(scale):
            raise ValueError(
                "a list must hold the numbers of the scale, each once. For a scale in words, give "
                'each label its grade instead, as in "A is much better" = 2'
            )
        top = len(scale) // 2
        steps = [step for step in range(-top, top + 1) if step or len(scale) % 2]
        return dict(zip(scale, steps, strict=True))

    @field_validator("grades")
    @classmethod
    def _scale_is_symmetric(cls, grades: dict[str, int]) -> dict[str, int]:
        top = max(map(abs, grades.values()), default=0)
        is_whole = {*grades.values(), 0} == {*range(-top, top + 1)}
        if grades and not (is_whole and 0 < top <= MAX_GRADE):
            raise ValueError(
                "the scale must use each grade from -K to K, such as -2, -1, 0, 1 and 2. It may "
                f"lack 0, and K may be up to {MAX_GRADE}"
            )
        return grades

    @field_validator("since", "until")
    @classmethod
    def _is_a_time(cls, time: str | None) -> str | None:
        try:
            if time is not None:
                datetime.fromisoformat(time)
        except ValueError:
            raise ValueError(
                f"{time!r} is not in a form that is certain. Write the year first, as in "
                "2025-03-31 or 2025-03-31T14:00"
            ) from None
        return time

    @field_validator("bands")
    @classmethod
    def _edges_rise(cls, bands: dict[str, tuple[float, ...]]) -> dict[str, tuple[float, ...]]:
        for name, edges in bands.items():
            if any(low >= high for low, high in pairwise(edges)):
                raise ValueError(f"the lower edges of the bands of {name!r} must rise")
        return bands

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if sum(map(bool, (self.wide, self.questions, self.places, self.ranks, self.scores))) > 1:
            raise ValueError("give only one of wide, questions, places, ranks and scores")
        if self.shown and self.sets:
            raise ValueError("give only one of shown and sets")
        return self

    @property
    def sources(self) -> dict[str, str]:
        """`columns`, with several columns under the name of the one that they make together."""
        return {k: c if isinstance(c, str) else " + ".join(c) for k, c in self.columns.items()}

    @property
    def named_columns(self) -> list[str]:
        """The columns of the files that these settings give a part or a name."""
        names = [n for c in self.columns.values() for n in ([c] if isinstance(c, str) else c) if n]
        series = (self.wide, self.questions, self.places, self.ranks, self.scores, self.shown)
        return [*names, *(name for columns in series for name in columns)]
