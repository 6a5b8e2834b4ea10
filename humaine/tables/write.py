"""CSV that a spreadsheet opens without running anything."""

import re
from os import PathLike
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# A spreadsheet takes these for formulas. An apostrophe in front keeps them text.
_FORMULA = r"'*\s*[=+\-@]"
_NUMBER = r"[+-]?[0-9]+\.?[0-9]*(?:[eE][+-]?[0-9]+)?"


def write_csv(
    frame: pd.DataFrame, path: str | PathLike[str] | TextIO, float_format: str | None = None
) -> None:
    """Write UTF-8 CSV without the index, to a path or an open text file.

    Text that a spreadsheet would run, such as ``=1+1``, gets an apostrophe in front, which
    `read_table` takes off again.
    """
    safe = frame.copy(deep=False)
    for i, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "O":
            safe.isetitem(i, _guarded(column))
        elif column.dtype.kind == "f" and float_format:
            safe.isetitem(i, _formatted(column, float_format))
    header = [_guard(str(name)) for name in frame.columns]
    safe.to_csv(path, index=False, header=header, lineterminator="\n")


def unguard(frame: pd.DataFrame) -> pd.DataFrame:
    """Undo what `write_csv` does to text."""
    frame.columns = pd.Index([_unguard(name) for name in frame])
    for name, column in frame.items():
        texts = column.array.categories if column.dtype == "category" else column
        if len(texts) and pc.any(pc.starts_with(pa.array(texts.array), "'")).as_py():
            frame[name] = column.map(_unguard)
    return frame


def _guarded(column: pd.Series) -> pd.Series:
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        return pd.Series([_guard(value) for value in column], column.index, dtype=object)
    codes, distinct = pd.factorize(column)
    texts = np.array([*map(_guard, distinct.tolist()), ""], dtype=object)
    return pd.Series(texts[codes], column.index, dtype=object)


def _formatted(column: pd.Series, form: str) -> pd.Series:
    """As pandas' own `float_format`, which takes several times as long."""
    values = column.to_numpy(dtype=float, na_value=np.nan).tolist()
    return pd.Series([form % x if x == x else "" for x in values], column.index, dtype=object)


def _guard(value: object) -> object:
    if not isinstance(value, str):
        return value
    # The csv module leaves a lone carriage return unquoted, where it would end the row.
    text = re.sub("\r(?!\n)", "\n", value)
    return f"'{text}" if re.match(_FORMULA, text) and not re.fullmatch(_NUMBER, text) else text


def _unguard(text: str) -> str:
    return text[1:] if re.match(f"'{_FORMULA}", text) else text
