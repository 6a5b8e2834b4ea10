"""Fields inside nested values, named by a path such as ``conv_metadata.turns``."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from humaine.tables.table import Table, Wanted


def field(value: Any, path: str) -> Any:
    """What lies at the end of a path, or None. A key may itself hold a dot."""
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    inner = (
        field(value[path[:i]], path[i + 1 :])
        for i, mark in enumerate(path)
        if mark == "." and path[:i] in value
    )
    return next((found for found in inner if found is not None), None)


def with_fields(table: Table, wanted: Wanted) -> Table:
    """The table with the wanted fields in place of the columns that hold them."""
    frame = table.frame
    header = [*table.header]
    paths = [path for path in wanted.paths if path not in header]
    for name in [name for name in frame if paths and wanted.reaches_into(name)]:
        records = [{name: _parsed(cell)} for cell in frame[name].tolist()]
        cells = {path: [field(record, path) for record in records] for path in paths}
        fields = pd.DataFrame(cells, frame.index, dtype=object).dropna(axis="columns", how="all")
        frame = frame.assign(**fields)
        header.extend(fields.columns)
        if not (fields.empty or wanted.asks_for(name)):
            frame = frame.drop(columns=name)
            header = [other for other in header if other != name]
    return replace(table, frame=frame, header=tuple(header))


def _parsed(cell: Any) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(cell, parse_float=str) if isinstance(cell, str) else cell
