"""Columns of text held as categoricals, so that work is done once per label, not per row."""

import json
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from humaine.tables.labels import GAPS

# What pandas 3 calls "str": text in Arrow, with NaN for a gap. Pandas 2 would make a gap "nan".
TEXT = (
    pd.StringDtype("pyarrow_numpy")
    if pd.__version__.startswith("2.2.")
    else pd.StringDtype("pyarrow", na_value=np.nan)
)

# White space, and the invisible characters that copying and fixed-width exports leave behind.
_PADDING = " \t\r\n\v\f\x00\u00a0\u2007\u2009\u202f\u3000\u200b\ufeff"
_BLOCK = 1 << 16


def tidy(text: str) -> str:
    """Text without padding, with plain spaces and composed accents."""
    return unicodedata.normalize("NFC", encodable(text).strip(_PADDING)).replace("\u00a0", " ")


def encodable(text: str) -> str:
    """A program that cuts text short may leave half of an emoji, which Arrow cannot hold."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def spell(value: Any) -> str:
    """A value as text: a nested one as JSON, and a whole number without ``.0``."""
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 2**53:
        return str(int(value))
    if pd.api.types.is_list_like(value):
        return encodable(json.dumps(value, ensure_ascii=False, default=_plain))
    return str(value)


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray) else str(value)


def as_labels(column: pd.Series) -> pd.Categorical:
    """A column as tidy text, with sorted categories. An empty cell is missing."""
    codes, values = _factorize(column)
    if not (values.dtype.kind in "iu" or isinstance(values.array, pd.arrays.ArrowStringArray)):
        values = pd.Index(list(map(spell, values)), dtype=TEXT)
    texts = pc.utf8_trim(pa.array(values).cast(pa.large_string()), _PADDING)
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pa.array(map(tidy, texts.to_pylist()), pa.large_string())
    ranks = pc.rank(texts, tiebreaker="dense").to_numpy().astype(np.int32) - 1
    distinct = texts.take(np.unique(ranks, return_index=True)[1])
    empty = int(len(distinct) > 0 and distinct[0].as_py() == "")
    return _recoded(codes, ranks - empty, _text_index(distinct[empty:]))


def _factorize(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes, column.array.categories
    if isinstance(column.array, pd.arrays.ArrowStringArray):
        return _factorize_text(pa.array(column.array))
    if column.dtype.kind != "O":
        return pd.factorize(column)
    cells = column.to_numpy(dtype=object)
    try:
        return _factorize_text(pa.array(cells, pa.large_string(), from_pandas=True))
    except (pa.ArrowException, UnicodeEncodeError):  # It has numbers, lists or half an emoji.
        pass
    if pd.api.types.infer_dtype(cells) in ("integer", "floating", "boolean", "date"):
        codes, values = pd.factorize(cells)  # Each value is then spelled only once.
        return codes, pd.Index(values, dtype=object)
    texts = np.where(pd.isna(cells), None, np.frompyfunc(spell, 1, 1)(cells))
    return _factorize_text(pa.array(texts, pa.large_string()))


def _factorize_text(texts: pa.Array) -> tuple[np.ndarray, pd.Index]:
    """Pandas would widen the codes, and before 3.1 it merged texts that differ after a NUL."""
    if not len(texts):
        return np.array([], dtype=np.int32), pd.Index([], dtype=TEXT)
    coded = pa.chunked_array(texts).dictionary_encode().combine_chunks()
    codes = coded.indices.fill_null(-1) if coded.null_count else coded.indices
    return codes.to_numpy(), _text_index(coded.dictionary)


def to_frame(table: pa.Table, **options: Any) -> pd.DataFrame:
    """Arrow's table as a frame, with its text as `TEXT`."""
    types = {pa.string(): TEXT, pa.large_string(): TEXT}
    return table.to_pandas(types_mapper=types.get, use_threads=False, **options)


def _text_index(texts: pa.Array) -> pd.Index:
    """Arrow's text as an index, without a copy."""
    return pd.Index(TEXT.__from_arrow__(texts))


def from_names(
    codes: np.ndarray, names: Sequence[str | None], order: Iterable[str] | None = None
) -> pd.Categorical:
    """The column `names[codes]`. A code of -1, None, or a name not in `order` is missing."""
    categories = sorted({name for name in names if name is not None}) if order is None else [*order]
    position: dict[str | None, int] = {name: i for i, name in enumerate(categories)}
    new_codes = np.array([position.get(name, -1) for name in names], dtype=np.int32)
    return _recoded(codes, new_codes, pd.Index(categories, dtype=TEXT))


def relabel(
    labels: pd.Categorical, name: Callable[[str], str | None], order: Iterable[str] | None = None
) -> pd.Categorical:
    """Give each category a new name. Equal names merge."""
    return from_names(labels.codes, list(map(name, labels.categories.tolist())), order)


def constant(label: str, rows: int) -> pd.Categorical:
    """A column with one label."""
    return from_names(np.zeros(rows, dtype=np.int8), [tidy(label) or None])


def per_row(labels: pd.Categorical, values: Sequence | np.ndarray, missing: Any) -> np.ndarray:
    """Spread one value per category over the rows."""
    return np.append(np.asarray(values, dtype=np.asarray(missing).dtype), missing)[labels.codes]


def rows_where(labels: pd.Categorical, test: Callable[[str], object]) -> np.ndarray:
    """Which rows have a label that passes `test`."""
    passed = [bool(test(label)) for label in labels.categories.tolist()]
    return per_row(labels, passed, False) if any(passed) else np.zeros(len(labels), dtype=bool)


def in_use(*columns: pd.Categorical) -> np.ndarray:
    """Which categories some row has, in any of the columns that share them."""
    used = np.zeros(len(columns[0].categories) + 1, dtype=bool)
    for start in range(0, len(columns[0]), _BLOCK):
        for labels in columns:
            used[labels.codes[start : start + _BLOCK]] = True
        if used[:-1].all():
            break
    return used[:-1]


def without_unused(labels: pd.Categorical, used: np.ndarray | None = None) -> pd.Categorical:
    """As ``remove_unused_categories``, which sorts the rows, in linear time."""
    used = in_use(labels) if used is None else used
    if used.all():
        return labels
    return _recoded(labels.codes, np.cumsum(used) - 1, labels.categories[used])


def _recoded(codes: np.ndarray, new_codes: np.ndarray, categories: pd.Index) -> pd.Categorical:
    if not np.array_equal(new_codes, np.arange(len(new_codes))):
        codes = np.append(new_codes, -1).astype(np.min_scalar_type(-len(categories) - 2))[codes]
    return pd.Categorical.from_codes(codes, categories, validate=False)


def without_gaps(column: pd.Series) -> pd.Series:
    """A column of numbers or times, with ``NA`` and the like as empty cells."""
    if column.dtype.kind != "O":
        return column
    return column.mask(rows_where(as_labels(column), lambda t: len(t) < 5 and t.lower() in GAPS))
