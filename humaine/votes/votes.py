"""Validated votes, and the ledger of what was left out."""

from dataclasses import dataclass

import pandas as pd

from humaine.spec import Spec

OUTCOMES = ("a", "tie", "b")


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
        How many.
    examples
        Where the first few are, such as ``"votes.csv line 7"``.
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


@dataclass(frozen=True, eq=False)
class Votes:
    """Votes in canonical form.

    Attributes
    ----------
    frame
        ``item_a`` and ``item_b`` (categorical, with the same sorted categories), ``outcome``
        (categorical: a, tie, b), ``dimension`` (categorical) and ``count`` (how many votes the
        row stands for, at least 1). Where the source has them: ``rater_id`` (categorical, missing
        for an anonymous vote), ``weight`` (positive), ``time``, and columns that can be axes.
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
        Whether ``item_a`` was shown first. False for sources of winners and losers.
    simulated
        Whether the source says that it is simulated.
    """

    frame: pd.DataFrame
    spec: Spec
    source: str = "canonical"
    ledger: tuple[LedgerEntry, ...] = ()
    inputs: tuple[Input, ...] = ()
    warnings: tuple[str, ...] = ()
    sided: bool = True
    simulated: bool = False
