"""Columns of text held as codes, so that work is done once per distinct label, not per row."""

import json
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# White space, and the invisible characters that copying and fixed-width exports leave behind.
_PADDING = " \t\r\n\v\f\x00\u00a0\u2007\u2009\u202f\u3000\u200b\ufeff"
_FEW = 300  # Up to this many labels, plain Python is quicker than calls to Arrow.
_BLOCK = 1 << 16


def tidy(text: str) -> str:
    """Text without padding, with plain spaces and composed accents."""
    return unicodedata.normalize("NFC", encodable(text).strip(_PADDING)).replace("\u00a0", " ")


def encodable(text: str) -> str:
    """A program that cuts text short may leave half of an emoji, which Arrow cannot hold."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def spell(value: object) -> str:
    """A value as text. A whole number that pandas holds as a float has no ``.0``."""
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 2**53:
        return str(int(value))
    return str(value)


def as_labels(column: pd.Series) -> pd.Categorical:
    """A column as tidy text, with sorted categories. An empty cell is missing."""
    codes, values = _factorize(column)
    if len(values) <= _FEW:
        written = values.tolist()
        names = [tidy(spell(value)) or None for value in written]
        if column.dtype == "category" and names == written == sorted(map(str, written)):
            return column.array.as_unordered() if column.array.ordered else column.array
        return from_names(codes, names)
    if values.dtype.kind in "iu":
        values = pd.Index(pa.array(values).cast(pa.large_string()), dtype="str")
    elif not isinstance(values.dtype, pd.StringDtype):
        values = pd.Index([encodable(spell(value)) for value in values], dtype="str")
    return _from_many(codes, pa.chunked_array(pa.array(values, pa.large_string())).combine_chunks())


def _from_many(codes: np.ndarray, written: pa.Array) -> pd.Categorical:
    texts = pc.utf8_trim(written, _PADDING)
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pa.array([tidy(text) for text in texts.to_pylist()], pa.large_string())
    if texts.equals(written) and not pc.any(pc.equal(texts, "")).as_py():  # Still distinct.
        order = pc.sort_indices(texts).to_numpy()
        distinct, new_codes = texts.take(order), np.argsort(order)
    else:
        distinct = pc.unique(texts.filter(pc.not_equal(texts, ""))).sort()
        new_codes = pc.index_in(texts, distinct).fill_null(-1).to_numpy()
    return _recoded(codes, new_codes, pd.CategoricalDtype(pd.Index(distinct, dtype="str")))


def relabel(
    labels: pd.Categorical, names: Sequence[str | None], order: Iterable[str] | None = None
) -> pd.Categorical:
    """Give each category a new name. Equal names merge; None, or one not in `order`, is missing."""
    order = None if order is None else [*order]
    if order == names == labels.categories.tolist():
        return labels
    return from_names(labels.codes, names, order)


def from_names(
    codes: np.ndarray, names: Sequence[str | None], order: Iterable[str] | None = None
) -> pd.Categorical:
    """The column whose rows are `names[codes]`, where a code of -1 is missing."""
    categories = sorted({name for name in names if name is not None}) if order is None else [*order]
    position: dict[str | None, int] = {name: i for i, name in enumerate(categories)}
    new_codes = np.array([position.get(name, -1) for name in names], dtype=np.int32)
    kind = _kind(categories) if len(categories) > _FEW else _recent_kind(tuple(categories))
    return _recoded(codes, new_codes, kind)


def _kind(categories: Sequence[str]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(categories, dtype="str"))


# Making one takes longer than recoding thousands of rows, and the same few keep coming back.
_recent_kind = lru_cache(maxsize=64)(_kind)


def per_row(labels: pd.Categorical, values: Sequence | np.ndarray, missing: Any) -> np.ndarray:
    """Spread one value per category over the rows."""
    table = np.append(np.asarray(values, dtype=np.asarray(missing).dtype), missing)
    return table.take(labels.codes)


def rows_where(labels: pd.Categorical, test: Callable[[str], bool]) -> np.ndarray:
    """Which rows have a label that passes `test`."""
    return per_row(labels, [test(label) for label in labels.categories.tolist()], False)


def in_use(*columns: pd.Categorical) -> np.ndarray:
    """Which categories some row has, in any of the columns that share them."""
    used = np.zeros(len(columns[0].categories) + 1, dtype=bool)
    for start in range(0, len(columns[0]), _BLOCK):
        for labels in columns:
            used[labels.codes[start : start + _BLOCK]] = True
        if used[:-1].all():
            break
    return used[:-1]


def without_unused(labels: pd.Categorical) -> pd.Categorical:
    """As ``remove_unused_categories``, which sorts the rows, in linear time."""
    used = in_use(labels)
    if used.all():
        return labels
    return _recoded(labels.codes, np.cumsum(used) - 1, pd.CategoricalDtype(labels.categories[used]))


def constant(label: str, rows: int) -> pd.Categorical:
    """A column with one label."""
    return from_names(np.zeros(rows, dtype=np.int8), [label])


def _factorize(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes, column.array.categories
    if isinstance(column.array, pd.arrays.ArrowStringArray):  # Pandas would widen the codes.
        coded = pa.chunked_array(pa.array(column.array)).dictionary_encode().combine_chunks()
        codes = coded.indices.fill_null(-1) if coded.null_count else coded.indices
        return codes.to_numpy(), pd.Index(coded.dictionary, dtype="str")
    if column.dtype.kind != "O":
        return pd.factorize(column)
    cells = column.to_numpy(dtype=object)
    try:
        codes, values = pd.factorize(cells)
    except (TypeError, UnicodeEncodeError):  # Lists have no hash, and half an emoji no UTF-8.
        codes, values = pd.factorize(np.fromiter(map(_flat, cells), object, len(cells)))
    return codes, pd.Index(values, dtype=object, tupleize_cols=False)


def _flat(cell: object) -> object:
    """A nested value as JSON, which is how it comes from a JSON file."""
    if pd.api.types.is_list_like(cell):
        cell = json.dumps(cell, ensure_ascii=False, default=_plain)
    return encodable(cell) if isinstance(cell, str) else cell


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray) else str(value)


def _recoded(codes: np.ndarray, new_codes: np.ndarray, kind: pd.CategoricalDtype) -> pd.Categorical:
    if not np.array_equal(new_codes, np.arange(len(new_codes))):
        narrow = np.min_scalar_type(-len(kind.categories) - 2)
        codes = np.append(new_codes, -1).astype(narrow).take(codes)
    return pd.Categorical.from_codes(codes, dtype=kind, validate=False)
