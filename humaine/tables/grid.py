"""Rows of cells, as text files and workbooks have them, with the header somewhere near the top."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import pandas as pd
import pyarrow as pa

from humaine.errors import InputError
from humaine.tables.coded import tidy
from humaine.tables.labels import column_key
from humaine.tables.table import SAMPLE_ROWS, Table, Wanted, check_rows, numbered

Row = Sequence[str]
HEADER_WITHIN = 50
_BATCH_CELLS = 200_000


def filled(row: Row) -> int:
    """How many cells of a row are not blank."""
    return sum(1 for cell in row if cell.strip())


def expected_names(row: Row, expect: frozenset[str]) -> int:
    """How many of the column keys `expect` a row has."""
    return len(expect.intersection(column_key(cell) for cell in row if len(cell) < 200))


def find_header(rows: Sequence[Row], expect: frozenset[str]) -> int | None:
    """The position of the header among a table's first rows. None if they are all blank.

    It is the row with the most expected names, else the first that is wider than a title.
    """
    if rows and expected_names(rows[0], expect) > 2:
        return 0
    widths = [filled(row) for row in rows[:HEADER_WITHIN]]
    if not any(widths):
        return None
    names = [expected_names(row, expect) for row in rows[:HEADER_WITHIN]]
    best = names.index(max(names))
    first_wide = next(i for i, width in enumerate(widths) if 2 * width > max(widths))
    # A single expected name may be a value that is spelled like one, but values recur.
    only_once = sum(names) == 1 and any(widths[best + 1 :])
    convincing = names[best] > 1 or only_once or (names[best] and widths[best] > widths[first_wide])
    return best if convincing else first_wide


def first_data_row(rows: Sequence[Row], header: int) -> int:
    """Where the data starts. Qualtrics puts a row of labels and a row of ids below the names."""
    for at in islice((i for i in range(header + 1, len(rows)) if filled(rows[i])), 2):
        if any(cell.lstrip().startswith('{"ImportId"') for cell in rows[at]):
            return at + 1
    return header + 1


def columns_of(rows: Sequence[Row], width: int) -> list[list[str]]:
    """The cells of `rows`, by column."""
    return [[row[i] for row in rows if i < len(row)] for i in range(width)]


def from_rows(
    rows: Iterable[Row], name: str, wanted: Wanted, expect: frozenset[str], ragged: bool = False
) -> Table:
    """Build a table row by row. Unless `ragged`, each row must be as wide as the header."""
    rows = iter(rows)
    top = list(islice(rows, SAMPLE_ROWS))
    at = find_header(top, expect)
    if at is None:
        raise InputError(f"{name} is empty. Save it again, with a header and its rows.")
    header, start = [tidy(cell) for cell in top[at]], first_data_row(top, at)
    chosen = wanted.choose(header, columns_of(top[start:], len(header)), name)
    body = _squared(chain(top[start:], rows), header, name, start + 1, ragged)
    kept = ([row[i] for i in chosen] for row in body)
    chunks: list[list[pa.Array]] = [[] for _ in chosen]
    while batch := list(islice(kept, _BATCH_CELLS // len(header) + 1)):
        for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(pa.array(cells, pa.large_string()))
    columns = {
        header[i]: pd.array(pa.chunked_array(column, pa.large_string()), dtype="str")
        for i, column in zip(chosen, chunks, strict=True)
    }
    return Table(name, numbered(pd.DataFrame(columns), name, start + 1), tuple(header))


def _squared(
    rows: Iterable[Row], header: Row, name: str, first: int, ragged: bool
) -> Iterator[Row]:
    width = len(header)
    named = max((i + 1 for i, cell in enumerate(header) if cell), default=0)
    for number, row in enumerate(rows, first):
        check_rows(number - first + 1, name)
        if len(row) == width:
            yield row
            continue
        if not ragged and (filled(row[width:]) or (len(row) < named and filled(row))):
            raise InputError(
                f"{name} row {number} does not line up with the header: it has {len(row)} of "
                f"{named} values, starting with {row[0][:40]!r}. Give each row one value per "
                "column, and put quotes around values that hold the separator."
            )
        yield [*row[:width], *[""] * (width - len(row))]
