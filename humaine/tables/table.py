"""A table as its source has it, and the choice of which columns to read."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from humaine.errors import InputError
from humaine.tables.coded import TEXT, spell
from humaine.tables.labels import column_key, label_key

MAX_ROWS = 50_000_000
SAMPLE_ROWS = 200
# If 50,000,000 shuffled rows came in twos that share an id, this many would hold 400 such twos.
HEAD_ROWS = 200_000
_LONG_TEXT = 120  # Mean length of a column's cells: no group has such a name.


@dataclass(frozen=True, eq=False)
class Table:
    """A table as it was read.

    Attributes
    ----------
    name
        What messages call the source.
    frame
        The columns that were wanted.
    header
        The names of all its columns.
    platform
        The program that the file's own form shows it to come from, if any.
    codes
        The numbers behind those columns of `frame` that hold value labels, as SPSS has them.
    """

    name: str
    frame: pd.DataFrame
    header: tuple[str, ...]
    platform: str = ""
    codes: pd.DataFrame | None = None


class Wanted:
    """Which columns to read: those with these `names` (None for all) and, if `short`, any other
    that holds neither long text nor nested values. The names to `expect` mark the header.
    """

    # A table of votes may also be a matrix or Label Studio's export, and a name such as
    # meta.tokens then reaches into a nested column.
    of_votes = False

    def __init__(self, names: Sequence[str] | None, expect: Iterable[str], short: bool) -> None:
        self.keys = None if names is None else {*map(column_key, names)}
        self.paths = [name for name in names or () if "." in name and self.of_votes]
        self.expect = {*map(column_key, expect)}
        self.short = short

    def looks_at(self, name: str, sample: Sequence[Any], header: Iterable[str]) -> bool:
        """Whether a column is read though nothing asks for it."""
        return False

    def is_id(self, name: str, header: Iterable[str]) -> bool:
        """Whether a column is of use only if rows share its values."""
        return False

    def spares(self, name: str, header: Iterable[str], cells: Any) -> bool:
        """Whether a column need be read no further, as an id that no two of many rows share."""
        if len(cells) < HEAD_ROWS or not self.is_id(name, header):
            return False
        return pd.Index(pd.array(cells[:HEAD_ROWS], dtype=TEXT)).is_unique

    def asks_for(self, name: str) -> bool:
        return bool(name) and (self.keys is None or column_key(name) in self.keys)

    def keeps(self, name: str, cells: Sequence[Any]) -> bool:
        return self.asks_for(name) or (self.short and is_short([*cells[:SAMPLE_ROWS]]))

    def takes(self, name: str, sample: Sequence[Any], header: Iterable[str]) -> bool:
        return bool(name and (self.keeps(name, sample) or self.looks_at(name, sample, header)))

    def reaches_into(self, name: str) -> bool:
        return any(path.startswith(f"{name}.") for path in self.paths)

    def expected(self, row: Sequence[str]) -> int:
        """How many of the expected names a row has."""
        return len(self.expect.intersection(column_key(cell) for cell in row if len(cell) < 200))

    def may_be_matrix(self, header: Sequence[str]) -> bool:
        return self.of_votes and self.expected(header) < 2

    def choose(self, header: Sequence[str], samples: Sequence[Sequence], source: str) -> list[int]:
        """The positions of the columns to read, given the first few values of each."""
        for at in range(min(len(header), 3) if self.may_be_matrix(header) else 0):
            if is_matrix(header[at + 1 :], samples[at]):  # Row numbers may come first.
                items = Counter(filter(None, header[at + 1 :]))
                if max(items.values()) == 1 and header[at] not in items:
                    return [i for i, name in enumerate(header) if i == at or (i > at and name)]
        times = Counter(map(column_key, header))
        twice = [name for name in header if times[column_key(name)] > 1]
        if needed := [name for name in twice if self.asks_for(name)]:
            raise InputError(
                f"{source} has two columns named {needed[0]!r}, if case and spacing are set aside. "
                "Rename the one that is not meant."
            )
        return [
            i
            for i, name in enumerate(header)
            if name not in twice
            if self.takes(name, samples[i], header) or self.reaches_into(name)
        ]


def is_matrix(names: Iterable[str], cells: Iterable[Any]) -> bool:
    """Whether the cells of a column are mostly the `names` of the later columns."""
    rows = [row for cell in cells if cell is not None and (row := label_key(spell(cell)))]
    shared = len({*rows} & {*map(label_key, names)})
    return shared > 1 and 2 * shared > len(rows)


def heads_losers(corner: object) -> bool:
    """Whether the corner of a matrix, such as ``loser \\ winner``, says that its rows lost."""
    return label_key(corner).startswith(("loser", "losing"))


def is_short(sample: Sequence[Any]) -> bool:
    """Whether a column holds neither long text nor nested values."""
    if any(isinstance(value, bytes) or pd.api.types.is_list_like(value) for value in sample):
        return False
    lengths = [len(value) for value in sample if isinstance(value, str) and value]
    return sum(lengths) <= _LONG_TEXT * len(lengths)


def has_few_values(sample: Sequence[Any]) -> bool:
    """Whether a column is smaller as codes. Ids and times are not."""
    return len(set(sample)) <= 0.9 * len(sample)


def place(index: pd.Index, position: int) -> str:
    """Where a row is, such as ``votes.csv row 7``. Frames are indexed as their source is."""
    label = index[position]
    if isinstance(index, pd.MultiIndex):
        return " ".join(map(str, label))
    return f"{index.name or 'row'} {label}"


def refuse_rows(column: pd.Series, bad: np.ndarray, what: str, fault: str) -> None:
    """Refuse the first `bad` row of a column, if there is one, by its place and its value."""
    if bad.any():
        at = int(bad.argmax())
        value = column.iloc[at]
        shown = "" if pd.isna(value) is True else f" {str(value).strip()[:60]!r}"
        raise InputError(f"In {place(column.index, at)}, the {what}{shown} {fault}.")


def check_rows(rows: int, source: str) -> None:
    """Refuse a source that is too long to hold."""
    if rows > MAX_ROWS:
        raise InputError(
            f"{source} has more than {MAX_ROWS:,} rows, which is the limit. "
            "Merge the rows that are alike in every column, the rater's id included, into one row "
            "with a column 'count'."
        )
