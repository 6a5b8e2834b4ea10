"""The running account of what reading leaves out, changes or finds odd."""

import warnings
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from humaine.errors import HumaineWarning, InputError
from humaine.tables.table import place
from humaine.votes.votes import LEFT_OUT, LedgerEntry, Votes

_EXAMPLES = 3


class Ledger:
    """Collects entries, warnings and private notes, and then writes them into `Votes`."""

    def __init__(self, entries: Iterable[LedgerEntry] = ()) -> None:
        self._entries = {(entry.action, entry.reason): entry for entry in entries}
        self._warnings: list[str] = []
        self._private_notes: list[str] = []

    def add(self, action: str, reason: str, votes: int, examples: Iterable[str] = ()) -> None:
        old = self._entries.get((action, reason), LedgerEntry(action, reason, 0))
        shown = tuple(dict.fromkeys([*old.examples, *examples]))[:_EXAMPLES]
        self._entries[action, reason] = replace(old, rows=old.rows + votes, examples=shown)

    def record(self, frame: pd.DataFrame, rows: np.ndarray, action: str, reason: str) -> None:
        """Enter the votes in the rows where `rows` is true."""
        if not rows.any():
            return
        at = np.flatnonzero(rows)
        # Finished votes are numbered afresh, and no longer say where they came from.
        examples = [place(frame.index, i) for i in at[:_EXAMPLES]] if frame.index.names[-1] else []
        self.add(action, reason, int(frame["count"].to_numpy()[at].sum()), examples)

    def leave_out(self, frame: pd.DataFrame, reasons: dict[str, np.ndarray]) -> pd.DataFrame:
        """`frame` without the rows that have a reason. Each is entered under its first."""
        gone = np.zeros(len(frame), dtype=bool)
        for reason, rows in reasons.items():
            self.record(frame, rows & ~gone, LEFT_OUT, reason)
            gone |= rows
        return frame[~gone] if gone.any() else frame

    def require_votes(self, frame: pd.DataFrame) -> None:
        """Refuse a frame without votes, saying where they went."""
        if len(frame):
            return
        gone = [f"{e.reason}: {e.rows:,}" for e in self._entries.values() if e.action == LEFT_OUT]
        raise InputError(
            f"No votes are left ({'; '.join(gone) or 'every count is 0'}), "
            "and a ranking needs at least one between two different items."
        )

    def warn(self, text: str, private_note: str | None = None) -> None:
        """Keep a warning. Rater ids belong in `private_note`, which is never saved."""
        self._warnings.append(text)
        if private_note:
            self.note(private_note)

    def note(self, private_note: str) -> None:
        self._private_notes.append(private_note)

    def close(self, votes: Votes) -> Votes:
        """`votes` with this account, after issuing the warnings that are new."""
        new = [text for text in dict.fromkeys(self._warnings) if text not in votes.warnings]
        for text in new:
            warnings.warn(text, HumaineWarning, stacklevel=3)
        return replace(
            votes,
            ledger=tuple(self._entries.values()),
            warnings=(*votes.warnings, *new),
            private_notes=(*votes.private_notes, *self._private_notes),
        )
