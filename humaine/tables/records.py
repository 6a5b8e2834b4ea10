"""JSON arrays and JSON Lines, one record at a time, so that conversations never pile up.

Arrow reads no arrays, pandas holds the whole file, and both would turn the item 3.10 into 3.1.
"""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import pandas as pd

from humaine.errors import InputError
from humaine.tables import table
from humaine.tables.coded import TEXT, encodable, tidy
from humaine.tables.delimited import open_text
from humaine.tables.label_studio import Record, flatten
from humaine.tables.nested import field
from humaine.tables.selector_log import votes_if_logged
from humaine.tables.table import SAMPLE_ROWS, Table, Wanted, check_rows

_CHUNK = 1 << 20
_BETWEEN = re.compile(r"[\s,\[\]]*")
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)


def read_records(path: Path, name: str, encoding: str, wanted: Wanted) -> Table:
    """Read the wanted keys as text."""
    columns: dict[str, list[str | None]] = {}
    seen: dict[str, None] = {}
    numbers: list[int] = []
    shared: dict[str, str] = {}  # One string per distinct value, not per cell.
    with open_text(path, encoding) as file:
        objects = enumerate(votes_if_logged(_objects(file, name), name), 1)
        unfold = flatten if wanted.of_votes else lambda record: [record]
        records = ((number, row) for number, record in objects for row in unfold(record))
        if wanted.paths:
            records = ((number, _opened(row, wanted)) for number, row in records)
        top = list(islice(records, SAMPLE_ROWS))
        if len(top) < 2 and all(isinstance(v, dict) for _, row in top for v in row.values()):
            raise InputError(
                f"{name} {'holds one object, and no rows' if top else 'is empty'}. Give an array "
                'with one object for each row, as pandas writes with to_json(orient="records").'
            )
        for number, record in chain(top, records):
            for key in () if record.keys() <= seen.keys() else [k for k in record if k not in seen]:
                seen[key] = None
                if wanted.takes(key, [record[key], *(row.get(key) for _, row in top)], record):
                    columns[key] = [None] * len(numbers)
            for key, cells in columns.items():
                if (value := record.get(key)) is not None:
                    text = value if type(value) is str else json.dumps(value, ensure_ascii=False)
                    value = shared.get(text) or shared.setdefault(text, encodable(text))
                cells.append(value)
            numbers.append(number)
            check_rows(len(numbers), name)
            if len(numbers) == table.HEAD_ROWS:
                columns = {k: v for k, v in columns.items() if not wanted.spares(k, seen, v)}
    header = tuple(map(tidy, seen))
    wanted.choose(header, [()] * len(header), name)  # Refuses two spellings of one wanted key.
    texts = {tidy(key): pd.array(cells, dtype=TEXT) for key, cells in columns.items()}
    return Table(name, pd.DataFrame(texts, pd.Index(numbers, name=f"{name} record")), header)


def _opened(row: Record, wanted: Wanted) -> Record:
    """A record with the wanted fields in place of the values that hold them."""
    fields = {path: found for path in wanted.paths if (found := field(row, path)) is not None}
    opened = {path.partition(".")[0] for path in fields if path not in row}
    return {k: v for k, v in row.items() if k not in opened or wanted.asks_for(k)} | fields


def _objects(file: TextIO, name: str) -> Iterator[Record]:
    """Each object of an array, or of a file with one to a line."""
    text = ""  # What has been read from the file, and not yet decoded.
    at = 0
    count = 0
    depth = 0  # How many arrays are open.
    while True:
        between = _BETWEEN.match(text, at).group()  # type: ignore[union-attr]
        at += len(between)
        depth += between.count("[") - between.count("]")
        try:
            record, at = _DECODER.raw_decode(text, at)
        except RecursionError:
            raise InputError(
                f"{name} record {count + 1} is nested too deeply to read. Export it again with "
                "only the fields that you need."
            ) from None
        except json.JSONDecodeError as error:
            cut_short = error.pos > len(text) - 16 or error.msg.startswith("Unterminated")
            if cut_short and (more := file.read(max(_CHUNK, len(text) - at))):
                text = text[at:] + more
                at = 0
                continue
            if at == len(text) and depth == 0:
                return
            cause = "the file ends too soon" if at == len(text) else error.msg.removesuffix(" at")
            raise InputError(
                f"{name} record {count + 1} is not valid JSON ({cause}). Correct that record, or "
                "export the file again."
            ) from None
        count += 1
        if not isinstance(record, dict):
            raise InputError(
                f"{name} record {count} is not a JSON object. Give one object for each row, "
                "in an array or one to a line."
            )
        yield record
