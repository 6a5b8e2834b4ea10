"""Rows of cells, as text files and workbooks have them, with the header somewhere near the top."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import pandas as pd
import pyarrow as pa

from humaine.errors import InputError
from humaine.tables.coded import tidy, to_frame
from humaine.tables.table import SAMPLE_ROWS, Table, Wanted, check_rows

Row = Sequence[str]
HEADER_WITHIN = 50
_BATCH_CELLS = 200_000


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def find_header(rows: Sequence[Row], wanted: Wanted) -> int | None:
    """The row with the most expected names, else the first that is wider than a title."""
    widths = [_filled(row) for row in rows[:HEADER_WITHIN]]
    if not any(widths):
        return None
    if wanted.expected(rows[0]) > 2:
        return 0
    names = [wanted.expected(row) for row in rows[:HEADER_WITHIN]]
    best = names.index(max(names))
    first_wide = next(i for i, width in enumerate(widths) if 2 * width > max(widths))
    # A single expected name may be a value that is spelled like one, but values recur.
    only_once = sum(names) == 1 and any(widths[best + 1 :])
    convincing = names[best] > 1 or only_once or (names[best] and widths[best] > widths[first_wide])
    return best if convincing else first_wide


def _cells_needed(header: Row, first_rows: Sequence[Row], wanted: Wanted) -> int:
    """How many cells a row must have: one for each name, but for names left for later use.

    Some platforms end the header with columns that they write no cells for. Mechanical Turk's
    ``Approve`` and ``Reject`` are for the requester, who may then fill in some of them.
    """
    named = max((i + 1 for i, cell in enumerate(header) if cell), default=0)
    if list(header[named - 2 : named]) == ["Approve", "Reject"]:
        return named - 2
    widths = [len(row) for row in first_rows if _filled(row)]
    if len(widths) > 1 and len(set(widths)) == 1 and 1 < widths[0] < named:
        unwritten = header[widths[0] :]
        if wanted.expected(unwritten) == 0 and not any(map(wanted.asks_for, unwritten)):
            return widths[0]
    return named


class Grid:
    """The `header` of some rows, those `above` the data, and the `chosen` columns' `samples`."""

    def __init__(self, rows: Iterator[Row], name: str, wanted: Wanted) -> None:
        top = list(islice(rows, SAMPLE_ROWS))
        if (at := find_header(top, wanted)) is None:
            raise InputError(f"{name} is empty. Save it again, with a header and its rows.")
        # Qualtrics puts a row of labels and a row of ids below the names.
        below = [i for i in range(at + 1, len(top)) if _filled(top[i])][:2]
        ids = (i for i in below if any(c.lstrip().startswith('{"ImportId"') for c in top[i]))
        start = next(ids, at) + 1
        self.name = name
        self.header = tuple(map(tidy, top[at]))
        self.above = top[:start]
        self._rows = chain(top[start:], rows)
        self.samples = [[r[i] for r in top[start:] if i < len(r)] for i in range(len(self.header))]
        self.chosen = wanted.choose(self.header, self.samples, name)
        self._needed = _cells_needed(self.header, top[start:], wanted)

    def table(self, columns: pa.Table) -> Table:
        """The table with these columns, which are named by their positions."""
        names = [self.header[int(i)] for i in columns.column_names]
        frame = to_frame(columns.rename_columns(names))
        first = len(self.above) + 1
        frame.index = pd.RangeIndex(first, first + len(frame), name=f"{self.name} row")
        return Table(self.name, frame, self.header)

    def read(self, ragged: bool = False) -> Table:
        """Read row by row. Unless `ragged`, each row must be as wide as the header."""
        schema = pa.schema({str(i): pa.large_string() for i in self.chosen})
        rows = ([row[i] for i in self.chosen] for row in self._squared(ragged))
        batches = []
        while batch := list(islice(rows, _BATCH_CELLS // len(self.header) + 1)):
            batches.append(pa.record_batch(list(zip(*batch, strict=True)), schema))
        return self.table(pa.Table.from_batches(batches, schema))

    def _squared(self, ragged: bool) -> Iterator[Row]:
        width = len(self.header)
        named = self._needed
        for count, row in enumerate(self._rows, 1):
            check_rows(count, self.name)
            if len(row) == width:
                yield row
            elif ragged or not (_filled(row[width:]) or (len(row) < named and _filled(row))):
                yield [*row, *[""] * width]
            else:
                raise InputError(
                    f"{self.name} row {len(self.above) + count} does not line up with the header: "
                    f"it has {len(row)} of {named} values, starting with {row[0][:40]!r}. Give it "
                    "one value per column, and put quotes around values that hold the separator."
                )
