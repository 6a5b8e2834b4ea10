"""The running account of what reading leaves out, changes or finds odd."""

import warnings
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from humaine.errors import HumaineWarning, InputError
from humaine.tables.coded import TEXT
from humaine.tables.table import place
from humaine.votes.votes import LEFT_OUT, LedgerEntry, Votes, tallies

SHORTENED = "shortened"
_EXAMPLES = 3


class Ledger:
    """Collects entries, warnings and private notes, and then writes them into `Votes`."""

    def __init__(self, entries: Iterable[LedgerEntry] = (), ranked: bool = False) -> None:
        self.ranked = ranked
        self.headers: list[str] = []  # The columns of every table that was read.
        self.of_judge: defaultdict[str, Ledger] = defaultdict(Ledger)  # People are under "".
        self._entries = {(entry.action, entry.reason): entry for entry in entries}
        self._warnings: list[str] = []
        self._private_notes: list[str] = []

    @property
    def entries(self) -> tuple[LedgerEntry, ...]:
        return tuple(self._entries.values())

    def add(self, action: str, reason: str, votes: int, examples: Iterable[str] = ()) -> None:
        old = self._entries.get((action, reason), LedgerEntry(action, reason, 0))
        shown = tuple(dict.fromkeys([*old.examples, *examples]))[:_EXAMPLES]
        self._entries[action, reason] = replace(old, rows=old.rows + votes, examples=shown)

    def name(self, reason: str, names: Iterable[str]) -> None:
        """Give an entry of votes left out all these names as its examples."""
        key = LEFT_OUT, reason
        self._entries[key] = replace(self._entries[key], examples=tuple(names))

    def record(self, frame: pd.DataFrame, rows: np.ndarray, action: str, reason: str) -> None:
        """Enter the votes in the rows where `rows` is true."""
        if not rows.any():
            return
        needed = ["count", "judged_by", *(["rank_a", "ranking_id"] if self.ranked else [])]
        chosen = frame.filter(needed)[rows]
        parts = [("", chosen)]
        if "judged_by" in chosen:
            parts = [*chosen.groupby(chosen["judged_by"].astype(TEXT).fillna("").to_numpy())]
        for ledger, part in [(self, chosen), *((self.of_judge[by], part) for by, part in parts)]:
            # Finished votes are numbered afresh, and no longer say where they came from.
            shown = min(len(part), _EXAMPLES) if part.index.names[-1] else 0
            votes = int(tallies(part, self.ranked).sum())
            ledger.add(action, reason, votes, [place(part.index, i) for i in range(shown)])

    def leave_out(self, frame: pd.DataFrame, reasons: dict[str, np.ndarray]) -> pd.DataFrame:
        """`frame` without the rows that have a reason. Each is entered under its first."""
        gone = np.zeros(len(frame), dtype=bool)
        for reason, rows in reasons.items():
            new = rows & ~gone
            gone |= rows
            if self.ranked and new.any():  # A ranking that loses some of its pairs is still there.
                ranking = frame["ranking_id"].where(frame["rank_a"] > 0)
                stays = ranking.isin(ranking[~gone].dropna().unique()).to_numpy()
                self.record(frame, new & stays, SHORTENED, reason)
                new &= ~stays
            self.record(frame, new, LEFT_OUT, reason)
        return frame[~gone] if gone.any() else frame

    def require_votes(self, frame: pd.DataFrame) -> None:
        """Refuse a frame without votes, saying where they went."""
        if len(frame):
            return
        gone = [f"{e.reason}: {e.rows:,}" for e in self._entries.values() if e.action == LEFT_OUT]
        raise InputError(
            f"No votes are left ({'; '.join(gone) or 'every count is 0'}). At least one vote "
            "between two different items is needed, so check the file and the spec's filters."
        )

    def warn(self, text: str, private_note: str | None = None) -> None:
        """Keep a warning. Rater ids belong in `private_note`, which is never saved."""
        self._warnings.append(text)
        if private_note:
            self.note(private_note)

    def note(self, private_note: str) -> None:
        self._private_notes.append(private_note)

    def issue_warnings(self, but: Iterable[str] = ()) -> list[str]:
        """Issue each warning once, `but` those that were issued before, and return them."""
        new = [text for text in dict.fromkeys(self._warnings) if text not in but]
        for text in new:
            warnings.warn(text, HumaineWarning, stacklevel=4)
        return new

    def close(self, votes: Votes) -> Votes:
        """`votes` with this account, after issuing the warnings that are new."""
        new = self.issue_warnings(but=votes.warnings)
        return replace(
            votes,
            ledger=self.entries,
            warnings=(*votes.warnings, *new),
            private_notes=(*votes.private_notes, *self._private_notes),
        )
