"""Columns of text held as codes, so that work is done once per distinct label, not per row."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# White space, and the invisible characters that copying and fixed-width exports leave behind.
_PADDING = " \t\r\n\v\f\x00\u00a0\u2007\u2009\u202f\u3000\u200b\ufeff"


def tidy(text: str) -> str:
    """Text without padding, with plain spaces and composed accents."""
    return unicodedata.normalize("NFC", text.strip(_PADDING)).replace("\u00a0", " ")


def spell(value: object) -> str:
    """A value as text. A whole number that pandas holds as a float has no ``.0``."""
    if isinstance(value, float | np.floating) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return str(value)


def as_labels(column: pd.Series) -> pd.Categorical:
    """A column as tidy text, with sorted categories. An empty cell is missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.array.codes, column.array.categories
    else:
        codes, values = _factorize(column)
    texts = values if isinstance(values.dtype, pd.StringDtype) else [spell(v) for v in values]
    texts = pc.utf8_trim(_flat(pa.array(texts, pa.large_string())), _PADDING)
    if pc.all(pc.string_is_ascii(texts)).as_py() is False:
        texts = pa.array([tidy(text) for text in texts.to_pylist()], pa.large_string())
    distinct = pc.unique(texts.filter(pc.not_equal(texts, ""))).sort()
    new_codes = pc.index_in(texts, distinct).fill_null(-1).to_numpy()
    return _recoded(codes, new_codes, pd.Index(distinct, dtype="str"))


def relabel(
    labels: pd.Categorical, names: Sequence[str | None], order: Iterable[str] | None = None
) -> pd.Categorical:
    """Give each category a new name. Equal names merge; None, or one not in `order`, is missing."""
    categories = sorted({name for name in names if name is not None}) if order is None else [*order]
    position: dict[str | None, int] = {name: i for i, name in enumerate(categories)}
    new_codes = np.array([position.get(name, -1) for name in names], dtype=np.int32)
    return _recoded(labels.codes, new_codes, pd.Index(categories, dtype="str"))


def per_row(labels: pd.Categorical, values: Sequence | np.ndarray, missing: object) -> np.ndarray:
    """Spread one value per category over the rows."""
    return np.append(np.asarray(values, dtype=np.asarray(missing).dtype), missing)[labels.codes]


def rows_where(labels: pd.Categorical, test: Callable[[str], bool]) -> np.ndarray:
    """Which rows have a label that passes `test`."""
    return per_row(labels, [test(label) for label in labels.categories.tolist()], False)


def in_use(labels: pd.Categorical) -> np.ndarray:
    """Which categories some row has."""
    used = np.zeros(len(labels.categories) + 1, dtype=bool)
    used[labels.codes] = True
    return used[:-1]


def without_unused(labels: pd.Categorical) -> pd.Categorical:
    """As ``remove_unused_categories``, which sorts the rows, in linear time."""
    used = in_use(labels)
    if used.all():
        return labels
    return _recoded(labels.codes, np.cumsum(used) - 1, labels.categories[used])


def constant(label: str, rows: int) -> pd.Categorical:
    """A column with one label."""
    return pd.Categorical.from_codes(np.zeros(rows, dtype=np.int8), [label], validate=False)


def _factorize(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    try:
        return pd.factorize(column)
    except TypeError:  # Lists and dicts have no hash.
        return pd.factorize(column.astype("str"))


def _flat(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _recoded(codes: np.ndarray, new_codes: np.ndarray, categories: pd.Index) -> pd.Categorical:
    if not np.array_equal(new_codes, np.arange(len(new_codes))):
        codes = np.append(new_codes, -1).astype(np.min_scalar_type(-len(categories) - 2))[codes]
    return pd.Categorical.from_codes(codes, categories, validate=False)
