"""CSV and TSV.

Arrow reads them, but knows no space before a quote and no row with empty cells to spare, and
takes a stray quote in silence. Python's parser, which is several times slower, covers those.
Pandas' would fill up a row that is cut short.
"""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from importlib.util import find_spec, module_from_spec
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow

from humaine.errors import InputError
from humaine.tables.grid import HEADER_WITHIN, Grid, find_header
from humaine.tables.numbers import DECIMAL_COMMA
from humaine.tables.table import HEAD_ROWS, Table, Wanted, check_rows, has_few_values
from humaine.tables.write import unguard

# A cell may hold a whole conversation. The limit belongs to the module, so we load our own copy.
_module: Any = find_spec("_csv")
_module.loader.exec_module(_csv := module_from_spec(_module))
_csv.field_size_limit(2**31 - 1)

_CODED = pa.dictionary(pa.int32(), pa.string())


def open_text(path: Path, encoding: str) -> io.TextIOWrapper:
    """Open a text file, past its byte-order mark."""
    return path.open(encoding="utf-8-sig" if _is_utf8(encoding) else encoding, newline="")


def _is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def read_delimited(path: Path, name: str, encoding: str, wanted: Wanted) -> Table:
    """Read the wanted columns as text."""
    with open_text(path, encoding) as file:
        head = file.read(1 << 16)
        separator = max(
            [s for s in ",;\t|" if s in head] or ",", key=lambda s: _merit(head, s, wanted)
        )
        file.seek(0)
        try:
            grid = Grid(_rows(file, separator), name, wanted)
            spaced = re.search(rf'(^|[{separator}]) +"', head, re.MULTILINE)
            quickly = None if spaced else _by_arrow(path, encoding, separator, grid, wanted)
            table = quickly or grid.read()
        except InputError:
            _refuse_stray_quotes(file, name, separator)
            raise
        if _lines(path) >= table.frame.index.stop:  # More lines than rows: some cell has several.
            _refuse_stray_quotes(file, name, separator)
    unguard(table.frame)
    if separator == ";":
        table.frame.attrs[DECIMAL_COMMA] = True
    return table


def _rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return _csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _merit(head: str, separator: str, wanted: Wanted) -> tuple[int, ...]:
    """The right separator gives the most expected names, then the most rows of one width."""
    rows = list(islice(_rows(io.StringIO(head, newline=""), separator), HEADER_WITHIN))
    if (at := find_header(rows, wanted)) is None:
        return ()
    width = len(rows[at])
    return wanted.expected(rows[at]), sum(len(row) == width > 1 for row in rows), width


def _by_arrow(
    path: Path, encoding: str, separator: str, grid: Grid, wanted: Wanted
) -> Table | None:
    types = {
        str(i): _CODED if has_few_values(grid.samples[i]) else pa.string() for i in grid.chosen
    }
    reading = arrow.ReadOptions(
        column_names=[str(i) for i in range(len(grid.header))],
        skip_rows=sum(len(re.split(r"\r\n|\r|\n", " ".join(row))) for row in grid.above),
        block_size=1 << 22,
        encoding="utf8" if _is_utf8(encoding) else encoding,
    )
    parsing = arrow.ParseOptions(
        delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
    )
    converting = arrow.ConvertOptions(column_types=types, include_columns=[*types])
    batches = []
    rows = 0
    try:
        with (
            pa.OSFile(str(path)) as file,
            arrow.open_csv(file, reading, parsing, converting) as csv,
        ):
            for batch in csv:
                rows += len(batch)
                check_rows(rows, grid.name)
                batches.append(batch.select([*types]))
                if rows - len(batch) < HEAD_ROWS <= rows:
                    head = pa.Table.from_batches(batches)
                    names = grid.header
                    types = {
                        i: kind
                        for i, kind in types.items()
                        if not wanted.spares(names[int(i)], names, head[i])
                    }
                    batches = head.select([*types]).to_batches()
    except pa.ArrowInvalid:
        return None
    return grid.table(pa.Table.from_batches(batches)) if rows else None


def _lines(path: Path) -> int:
    """How many lines a file has, whether they end in a line feed or a carriage return."""
    ends = 0
    unended = False
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            feeds = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            ends += feeds or block.count(b"\r")
            unended = block[-1] not in b"\r\n"
    return ends + unended


def _refuse_stray_quotes(file: io.TextIOWrapper, name: str, separator: str) -> None:
    """A stray quote swallows the rows down to the next one, or to the end."""
    file.seek(0)
    reader = _csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True)
    for number in count(1):
        first_line = reader.line_num + 1
        try:
            if next(reader, None) is None:
                return
        except _csv.Error:
            if reader.line_num > first_line:  # Within one line, no row is lost.
                raise InputError(
                    f'{name} row {number} opens a quote (") that takes in lines {first_line} to '
                    f"{reader.line_num}, and does not close at the end of a value. Remove that "
                    "quote. If it belongs to the value, put the whole value in quotes, and write "
                    'each quote inside it twice ("").'
                ) from None
