"""CSV and TSV. Arrow reads a regular file quickly; `csv` reads, or finds the fault in, the rest."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from humaine.errors import InputError
from humaine.tables import grid
from humaine.tables.coded import tidy
from humaine.tables.numbers import DECIMAL_COMMA
from humaine.tables.table import SAMPLE_ROWS, Table, Wanted, check_rows, has_few_values, numbered
from humaine.tables.write import unguard

_SEPARATORS = ",;\t|"
_HEAD = 1 << 16
_END = "\x00end"
_CODED = pa.dictionary(pa.int32(), pa.string())


def open_text(path: Path, encoding: str) -> io.TextIOWrapper:
    """Open a text file, past its byte-order mark."""
    return path.open(encoding="utf-8-sig" if _is_utf8(encoding) else encoding, newline="")


def read_delimited(
    path: Path, name: str, encoding: str, wanted: Wanted, expect: frozenset[str]
) -> Table:
    """Read the wanted columns as text."""
    csv.field_size_limit(2**31 - 1)  # A cell may hold a whole conversation.
    with open_text(path, encoding) as file:
        head = file.read(_HEAD)
    separator = _separator(head, expect)
    table = None
    if not re.search(rf'(^|[{separator}]) +"', head, re.MULTILINE):  # Arrow would keep the quotes.
        table = _read_regular(path, name, encoding, separator, wanted, expect)
    if table is None:
        table = grid.from_rows(_rows(path, name, encoding, separator), name, wanted, expect)
    if _lines(path) >= table.frame.index.stop:  # More lines than rows: some cell has several.
        _refuse_stray_quotes(path, name, encoding, separator)
    frame = unguard(table.frame)
    if separator == ";":
        frame.attrs[DECIMAL_COMMA] = True
    return replace(table, frame=frame)


def _is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def _separator(head: str, expect: frozenset[str]) -> str:
    """The separator under which the header has the most expected names, then the most columns."""

    def merit(separator: str) -> tuple[int, int, int]:
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
        rows = list(islice(reader, grid.HEADER_WITHIN))
        at = grid.find_header(rows, expect)
        if at is None:
            return 0, 0, 0
        width = len(rows[at])
        alike = sum(len(row) == width for row in rows) if width > 1 else 0
        return grid.expected_names(rows[at], expect), alike, width

    return max([separator for separator in _SEPARATORS if separator in head] or ",", key=merit)


def _rows(path: Path, name: str, encoding: str, separator: str) -> Iterator[list[str]]:
    """Each row. An unclosed quote would swallow the rest of the file, and with it the end mark."""
    with open_text(path, encoding) as file:
        reader = csv.reader(chain(file, [_END]), delimiter=separator, skipinitialspace=True)
        for number, row in enumerate(reader, 1):
            if row == [_END]:
                return
            if row and row[-1].endswith(_END):
                raise InputError(f'{name} row {number} opens a quote (") and never closes it.')
            yield row


def _lines(path: Path) -> int:
    ends, unended = 0, False
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            ends, unended = ends + block.count(b"\n"), not block.endswith(b"\n")
    return ends + unended


def _refuse_stray_quotes(path: Path, name: str, encoding: str, separator: str) -> None:
    """A stray quote swallows the rows down to the next, which then stands inside a value."""
    with open_text(path, encoding) as file:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True)
        for number in count(1):
            first_line = reader.line_num + 1
            try:
                if next(reader, None) is None:
                    return
            except csv.Error:
                if reader.line_num > first_line:  # Within one line, no row is lost.
                    raise InputError(
                        f'{name} row {number} opens a quote (") that takes in lines {first_line} '
                        f"to {reader.line_num}, and ends in the middle of a value. Remove it, or "
                        'put the value in quotes and double those inside it ("").'
                    ) from None


def _read_regular(
    path: Path, name: str, encoding: str, separator: str, wanted: Wanted, expect: frozenset[str]
) -> Table | None:
    """The table, or None if it needs reading row by row."""
    top = list(islice(_rows(path, name, encoding, separator), SAMPLE_ROWS))
    at = grid.find_header(top, expect)
    if at is None:
        return None
    header, start = [tidy(cell) for cell in top[at]], grid.first_data_row(top, at)
    samples = grid.columns_of(top[start:], len(header))
    chosen = wanted.choose(header, samples, name)
    types = {str(i): _CODED if has_few_values(samples[i]) else pa.large_string() for i in chosen}
    lines_above = start + sum(_line_breaks(row) for row in top[:start])
    reading = arrow_csv.ReadOptions(
        column_names=[str(i) for i in range(len(header))],
        skip_rows=lines_above,
        block_size=1 << 22,
        encoding="utf8" if _is_utf8(encoding) else encoding,
    )
    batches = _batches(path, name, reading, separator, types)
    if not batches:
        return None
    frame = pa.Table.from_batches(batches).to_pandas(use_threads=False)
    frame.columns = pd.Index([header[i] for i in chosen], dtype="str")
    return Table(name, numbered(frame, name, start + 1), tuple(header))


def _line_breaks(row: Sequence[str]) -> int:
    return len(re.findall(r"\r\n|\r|\n", " ".join(row)))


def _batches(
    path: Path, name: str, reading: arrow_csv.ReadOptions, separator: str, types: dict
) -> list[pa.RecordBatch]:
    last = reading.column_names[-1]  # Read even if unwanted: an unclosed quote ends up in it.
    with_last = types | {last: types.get(last, pa.large_string())}
    converting = arrow_csv.ConvertOptions(column_types=with_last, include_columns=[*with_last])
    parsing = arrow_csv.ParseOptions(
        delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
    )
    batches, rows, last_cell = [], 0, ""
    try:
        with (
            pa.OSFile(str(path)) as file,
            arrow_csv.open_csv(file, reading, parsing, converting) as reader,
        ):
            for batch in filter(len, reader):
                check_rows(rows := rows + len(batch), name)
                last_cell = batch[last][-1].as_py()
                batches.append(batch.select([*types]))
    except pa.ArrowInvalid:
        return []
    return [] if _line_breaks([last_cell]) else batches
