"""Validated votes, and the ledger of what was left out."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from humaine.spec import Spec

OUTCOMES = ("a", "tie", "b")
LEFT_OUT = "left out"


@dataclass(frozen=True)
class LedgerEntry:
    """Rows that were left out or changed, for one reason.

    Attributes
    ----------
    action
        ``"left out"``, or what happened to rows that were kept, such as ``"set to unknown"``.
    reason
        Why, in a few words. It never holds a rater id.
    rows
        How many votes. A row of a table of counts stands for many, and a ranking is one.
    examples
        Where the first few are, such as ``"votes.csv row 7"``; or every item that was left out.
    """

    action: str
    reason: str
    rows: int
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Input:
    """A file that was read: its name without folders, and the SHA-256 of its bytes."""

    name: str
    sha256: str


@dataclass(frozen=True, eq=False, repr=False)
class Votes:
    """Votes in canonical form.

    Attributes
    ----------
    frame
        ``item_a`` and ``item_b`` (categorical, with the same sorted categories), ``outcome``
        (categorical: a, tie, b), ``dimension`` (categorical) and ``count`` (how many votes the
        row stands for, at least 1). Where the source has them: ``rater_id``, ``prompt_id``,
        ``conversation_id`` and ``ranking_id`` (categorical, and missing where a vote has none),
        ``judged_by`` (categorical, missing for people), ``weight`` (positive), ``time`` (as
        written), and other columns. See also `grades` and `ranked`.
    spec
        The spec that they were read under, with whatever their source implies.
    source
        The format that was recognised.
    ledger
        Rows left out or changed, by reason.
    inputs
        The files that were read.
    warnings
        Sentences about anything that deserves a look.
    sided
        Whether ``item_a`` was shown first. False for winners and losers, for rankings, and for
        votes that all come from ``both_orders``.
    simulated
        Whether the source says that it is simulated.
    columns
        For each part of a vote, the column of the source that it came from.
    unread
        Columns of the source that were not read.
    private_notes
        Sentences that name raters. They are for the terminal, and are never saved.
    grouped
        The columns that `prepare` has turned into groups.
    grades
        The scale, such as ``(-2, -1, 1, 2)``, if the votes are graded. The frame then has ``grade``
        (int8), whose sign is the outcome. On an ungraded dimension it stays within -1 and 1.
    ranked
        Whether there are rankings. Each has a row for every two of its items, the better as
        ``item_a``, under one ``ranking_id``. ``rank_a`` and ``rank_b`` count from 1, and are 0 for
        an item that was shown but not ranked. Both are 0 in a plain pair.
    origins
        What `split_judges` needs to know of each judge's files and ledger.
    both_bad
        For each ``dimension`` and ``item``, how many of people's votes said that both items were
        bad (``both_bad``), and how many there were in all (``votes``). It is empty if none did, or
        if `prepare` removed votes under a filter that they were not read with.
    """

    frame: pd.DataFrame
    spec: Spec
    source: str = "canonical"
    ledger: tuple[LedgerEntry, ...] = ()
    inputs: tuple[Input, ...] = ()
    warnings: tuple[str, ...] = ()
    sided: bool = True
    simulated: bool = False
    columns: dict[str, str] = field(default_factory=dict)
    unread: tuple[str, ...] = ()
    private_notes: tuple[str, ...] = ()
    grouped: tuple[str, ...] = ()
    grades: tuple[int, ...] = ()
    ranked: bool = False
    origins: dict[str, dict[str, Any]] = field(default_factory=dict)
    both_bad: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["dimension", "item", "both_bad", "votes"])
    )

    def __len__(self) -> int:
        """The number of votes. A ranking is one."""
        return int(tallies(self.frame, self.ranked).sum())

    @property
    def noun(self) -> str:
        """What `len` counts."""
        plain = not (self.ranked and self.frame["rank_a"].all())
        noun = "rankings and votes" if self.ranked and plain else "votes" if plain else "rankings"
        return f"simulated {noun}" if self.simulated else noun

    def __repr__(self) -> str:
        items, dimensions = (len(self.frame[n].cat.categories) for n in ("item_a", "dimension"))
        head = (
            f"{len(self):,} {self.noun} ({self.source}); items: {items:,}; dimensions: {dimensions}"
        )
        return "\n".join([head, *(f"  {e.rows:,} {e.action}: {e.reason}" for e in self.ledger)])

    def ledger_table(self) -> pd.DataFrame:
        """The ledger, with the columns ``action``, ``reason``, ``votes`` and ``examples``."""
        rows = [(e.action, e.reason, e.rows, ", ".join(e.examples)) for e in self.ledger]
        return pd.DataFrame(rows, columns=["action", "reason", "votes", "examples"])


def tallies(frame: pd.DataFrame, ranked: bool) -> np.ndarray:
    """How many votes each row stands for. A ranking is counted on the first of its pairs."""
    counts = frame["count"].to_numpy()
    if not ranked:
        return counts
    return counts * ((frame["rank_a"] == 0) | ~frame["ranking_id"].duplicated()).to_numpy()
