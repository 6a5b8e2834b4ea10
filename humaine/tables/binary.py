"""Parquet files and Excel workbooks."""

import warnings
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd
import pyarrow as pa

from humaine.errors import InputError, listing
from humaine.tables.coded import spell, tidy, to_frame
from humaine.tables.grid import HEADER_WITHIN, Grid, find_header
from humaine.tables.labels import find_column
from humaine.tables.table import HEAD_ROWS, SAMPLE_ROWS, Table, Wanted, check_rows, has_few_values


def read_parquet(path: Path, name: str, wanted: Wanted) -> Table:
    """Read the wanted columns. Numbers and times keep their types."""
    from pyarrow import parquet

    with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
        check_rows(file.metadata.num_rows, name)
        fields = list(file.schema_arrow)
        texts = [f.name for f in fields if "string" in str(f.type) and not f.type.num_fields]
        header = tuple(tidy(field.name) for field in fields)
        texts = [t for t in texts if wanted.takes(t, (), header) or t == fields[0].name]
        top = next(file.iter_batches(SAMPLE_ROWS, columns=texts, use_threads=False), None)
        samples: dict[str, list] = {f.name: [[]] for f in fields if _is_opaque(f.type)}
        samples |= {} if top is None else top.to_pydict()
        chosen = wanted.choose(header, [samples.get(field.name, []) for field in fields], name)
        for i in [i for i in chosen if fields[i].name in texts and wanted.is_id(header[i], header)]:
            head: Any = next(file.iter_batches(HEAD_ROWS, columns=[fields[i].name]), [[]])[0]
            chosen = [j for j in chosen if j != i or not wanted.spares(header[i], header, head)]
    coded = [text for text in texts if has_few_values(samples.get(text, []))]
    with parquet.ParquetFile(path, read_dictionary=coded, buffer_size=1 << 20) as file:
        table = file.read([fields[i].name for i in chosen], use_threads=False)
    table = table.rename_columns([header[i] for i in chosen])
    frame = to_frame(table, ignore_metadata=True, integer_object_nulls=True)
    return Table(name, frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name=f"{name} row")), header)


def _is_opaque(kind: pa.DataType) -> bool:
    return pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_large_binary(kind)


def read_workbook(path: Path, name: str, wanted: Wanted, sheet: str | None) -> Table:
    """Read the wanted columns of one sheet as text. `read_excel` would hold all cells at once."""
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # They are about styles.
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = {page.title: page for page in book.worksheets}
        except KeyError:
            raise BadZipFile("it is an archive, but not a workbook") from None
        except (TypeError, ValueError):  # Other programs write markup that openpyxl refuses.
            sheets = {}
        if not sheets:  # It finds none in a "Strict Open XML" workbook.
            raise InputError(
                f"{name} is a kind of workbook that cannot be read. "
                'Save it again as an ordinary "Excel Workbook", or as CSV.'
            )
        title = _best_sheet(sheets, name, wanted) if sheet is None else find_column(sheets, sheet)
        if title is None:
            raise InputError(f"{name} has no sheet {sheet!r}. Its sheets are {listing(sheets)}.")
        return Grid(_rows(sheets[title]), name, wanted).read(ragged=True)


def _best_sheet(sheets: dict[str, Any], name: str, wanted: Wanted) -> str:
    """The only sheet with the expected columns, or the only one that is not blank."""
    merits = {}
    for title, page in sheets.items():
        top = list(islice(_rows(page), HEADER_WITHIN))
        if (at := find_header(top, wanted)) is not None:
            merits[title] = min(wanted.expected(top[at]), 3)
    best = [title for title, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1:
        raise InputError(
            f"{name} has several sheets that could be meant: {listing(best)}. If it holds votes, "
            'name the right one in the spec, as sheet = "...". Otherwise, save that sheet as a '
            "file of its own."
        )
    return best[0] if best else next(iter(sheets))


def _rows(page: Any) -> Iterator[list[str]]:
    page.reset_dimensions()  # Some programs state a size that leaves rows out.
    return ([_text(value) for value in row] for row in page.iter_rows(values_only=True))


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return (value.date() if value.time() == time() else value).isoformat()
    return "" if value is None else spell(value)
