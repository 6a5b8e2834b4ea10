"""A table as its source has it, and the choice of which columns to read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from humaine.errors import InputError
from humaine.tables.labels import column_key

MAX_ROWS = 50_000_000
SAMPLE_ROWS = 200
_LONG_TEXT = 120  # Mean length of a column's cells: no group has such a name.


@dataclass(frozen=True, eq=False)
class Table:
    """What was read from one source.

    Attributes
    ----------
    name
        The source, as messages call it.
    frame
        The columns that were wanted. The index numbers the rows as the source does: see `place`.
    header
        The name of every column of the source, read or not.
    """

    name: str
    frame: pd.DataFrame
    header: tuple[str, ...]


@dataclass(frozen=True)
class Wanted:
    """Which columns to read: those with these `keys` (None for all), and if `short`, any other
    that holds neither long text nor nested values.
    """

    keys: frozenset[str] | None = None
    short: bool = False

    @classmethod
    def named(cls, names: Iterable[str] | None, short: bool = False) -> "Wanted":
        return cls(None if names is None else frozenset(map(column_key, names)), short)

    def asks_for(self, name: str) -> bool:
        return bool(name) and (self.keys is None or column_key(name) in self.keys)

    def choose(self, header: Sequence[str], samples: Sequence[Sequence], source: str) -> list[int]:
        """The positions of the columns to read, given the first few values of each."""
        keys = [column_key(name) for name in header]
        chosen = []
        for i, name in enumerate(header):
            if self.asks_for(name):
                if keys.count(keys[i]) > 1:
                    raise InputError(f"{source} has two columns named {name!r}. Rename one.")
                chosen.append(i)
            elif self.short and name and keys.count(keys[i]) == 1 and is_short(samples[i]):
                chosen.append(i)
        return chosen


def is_short(sample: Sequence[Any]) -> bool:
    """Whether values are flat and brief enough to be an axis, an id or a number."""
    if any(isinstance(value, bytes) or pd.api.types.is_list_like(value) for value in sample):
        return False
    lengths = [len(value) for value in sample if isinstance(value, str) and value]
    return sum(lengths) <= _LONG_TEXT * len(lengths)


def has_few_values(sample: Sequence[Any]) -> bool:
    """Whether a column is smaller as codes. Ids and times are not."""
    return len(set(sample)) <= 0.9 * len(sample)


def numbered(frame: pd.DataFrame, name: str, first: int, unit: str = "row") -> pd.DataFrame:
    """Give a frame the index that `place` reads."""
    return frame.set_axis(pd.RangeIndex(first, first + len(frame), name=f"{name} {unit}"))


def place(index: pd.Index, position: int) -> str:
    """Where a row is, such as ``votes.csv row 7``."""
    label = index[position]
    if isinstance(index, pd.MultiIndex):
        return " ".join(map(str, label))
    return f"{index.name or 'row'} {label}"


def check_rows(rows: int, source: str) -> None:
    """Refuse a source that is too long to hold."""
    if rows > MAX_ROWS:
        raise InputError(
            f"{source} has more than {MAX_ROWS:,} rows, which is the limit. "
            "Sum repeated rows into a table of counts."
        )
