"""JSON arrays and JSON Lines, one record at a time, so that conversations never pile up."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from humaine.errors import InputError
from humaine.tables.coded import encodable, tidy
from humaine.tables.delimited import open_text
from humaine.tables.table import SAMPLE_ROWS, Table, Wanted, check_rows, is_short

Record = dict[str, Any]
Unfold = Callable[[Record], Iterable[Record]]

_CHUNK = 1 << 20
_BETWEEN = re.compile(r"[\s,\[\]]*")
# Numbers stay text, because an item may be called 3.10.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)


def read_records(
    path: Path, name: str, encoding: str, wanted: Wanted, unfold: Unfold | None = None
) -> Table:
    """Read the wanted keys as text. `unfold` turns a nested record into flat ones."""
    with open_text(path, encoding) as file:
        records = (
            (number, flat)
            for number, record in enumerate(_objects(file, name), 1)
            for flat in (unfold(record) if unfold else (record,))
        )
        top = list(islice(records, SAMPLE_ROWS))
        if not top:
            raise InputError(f"{name} is empty. Save it again, with one object for each row.")
        if len(top) == 1 and all(isinstance(value, dict) for value in top[0][1].values()):
            raise InputError(
                f"{name} holds one object, and no rows. Give an array with one object for each "
                'row, as pandas writes with to_json(orient="records").'
            )
        columns, seen, numbers = _collect(chain(top, records), [r for _, r in top], wanted, name)
    header = [tidy(key) for key in seen]
    Wanted(wanted.keys).choose(header, (), name)  # Refuses two spellings of one wanted key.
    frame = pd.DataFrame(
        {tidy(key): pd.array(cells, dtype="str") for key, cells in columns.items()}
    )
    frame = frame.reindex(range(len(numbers))).set_axis(pd.Index(numbers, name=f"{name} record"))
    return Table(name, frame, tuple(header))


def _collect(
    records: Iterable[tuple[int, Record]], sample: list[Record], wanted: Wanted, name: str
) -> tuple[dict[str, list[str | None]], list[str], list[int]]:
    """The cells of each wanted key, every key that was seen, and each row's record number."""
    columns: dict[str, list[str | None]] = {}
    seen: dict[str, None] = {}
    numbers: list[int] = []
    shared: dict[str, str] = {}  # One string per distinct value, not per cell.
    for number, record in records:
        if not record.keys() <= seen.keys():
            for key in [key for key in record if key not in seen]:
                seen[key] = None
                values = [other.get(key) for other in (*sample, record)]
                if wanted.asks_for(key) or (wanted.short and is_short(values)):
                    columns[key] = [None] * len(numbers)
        for key, cells in columns.items():
            value = record.get(key)
            if value is not None:
                text = value if type(value) is str else json.dumps(value, ensure_ascii=False)
                value = shared.get(text) or shared.setdefault(text, encodable(text))
            cells.append(value)
        numbers.append(number)
        check_rows(len(numbers), name)
    return columns, list(seen), numbers


def _objects(file: TextIO, name: str) -> Iterator[Record]:
    """Each object of an array, or of a file with one to a line."""
    text, at, count, depth = "", 0, 0, 0
    while True:
        between = _BETWEEN.match(text, at).group()  # type: ignore[union-attr]
        at, depth = at + len(between), depth + between.count("[") - between.count("]")
        try:
            record, at = _DECODER.raw_decode(text, at)
        except RecursionError:
            raise InputError(f"{name} record {count + 1} is nested too deeply to read.") from None
        except json.JSONDecodeError as error:
            cut_short = error.pos > len(text) - 16 or error.msg.startswith("Unterminated")
            if cut_short and (more := file.read(max(_CHUNK, len(text) - at))):
                text, at = text[at:] + more, 0
                continue
            if at == len(text) and depth == 0:
                return
            cause = "the file ends too soon" if at == len(text) else error.msg.removesuffix(" at")
            raise InputError(
                f"{name} record {count + 1} is not valid JSON ({cause}). Mend it, or export again."
            ) from None
        count += 1
        if not isinstance(record, dict):
            raise InputError(
                f"{name} record {count} is not a JSON object. Give one object for each row, "
                "in an array or one to a line."
            )
        yield record
