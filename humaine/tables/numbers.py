"""Numbers as people write them. A column shows its convention, which `to_numeric` must be told."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from humaine.tables.coded import TEXT, as_labels, per_row, without_unused
from humaine.tables.table import refuse_rows

# Set in `attrs` where the file has semicolons, and so may write a thousand as 1.000.
DECIMAL_COMMA = "decimal_comma"

UNAMBIGUOUS = (
    "If the numbers are thousands, write them without a separator, as in 1234. If they are "
    "decimals, add a 0 at the end, as in 1.2340"
)

_PLAIN = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_FROM_POINT = str.maketrans("", "", ", '’")
_FROM_COMMA = str.maketrans(",", ".", ". '’")


def _written_with(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+"
    whole = rf"(?:{grouped}|[0-9]+)(?:[{decimal}][0-9]*)?"
    return rf"[+-]?(?:{whole}|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"


_WITH_POINT = _written_with(decimal=".", thousands=",")
_WITH_COMMA = _written_with(decimal=",", thousands=".")


def to_numbers(
    column: pd.Series,
    what: str,
    *,
    whole: bool = False,
    halves: bool = False,
    missing: float | None = None,
) -> pd.Series:
    """Read a column as finite floats, with decimal points or commas and thousands separators.

    Parameters
    ----------
    column
        A column of `read_table`'s result.
    what
        What messages call a value, such as ``"weight"``.
    whole
        Whether the values are counts: whole, not negative, and so ``1,234`` is over a thousand.
    halves
        Whether such counts may end in a half.
    missing
        What an empty cell stands for, which may be NaN. By default it is refused.

    Raises
    ------
    InputError
        Naming the first row that is not a number, or whose separator could mean either thing.
    """
    if column.dtype.kind in "iufb":
        values = column.to_numpy(dtype=float, na_value=np.nan)
        empty = np.isnan(values)
    else:
        values, empty = _from_text(column, what, whole)
    fault = "is not a number. Correct it, or remove the row"
    refuse_rows(column, ~np.isfinite(values) & ~empty, what, fault)
    if whole:
        fault = "is not a count. Write a whole number of 0 or more, without separators"
        step = 0.5 if halves else 1
        refuse_rows(column, ((values < 0) | (values % step > 0)) & ~empty, what, fault)
    if missing is None:
        refuse_rows(column.mask(empty), empty, what, "is empty. Fill it in, or remove the row")
    elif empty.any():
        values = np.where(empty, missing, values)
    return pd.Series(values, column.index, name=column.name, copy=False)


def parse_numbers(
    texts: Sequence[str], whole: bool = False, decimal_comma: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Each text as a number or NaN, and whether nothing settles what its separator means."""
    texts = [
        t if t.isascii() else unicodedata.normalize("NFKC", t).replace("−", "-") for t in texts
    ]
    point = _matches(_WITH_POINT, texts)
    comma = _matches(_WITH_COMMA, texts)
    only_point = (point & ~comma).sum()
    only_comma = (comma & ~point).sum()
    unsure = np.zeros(len(texts), dtype=bool)
    if not only_point and not only_comma:
        # With commas between fields, 1.234 is a decimal, and a count of 1,234 is over a thousand.
        doubtful = ".," if decimal_comma else "." if whole else ","
        unsure = _matches(rf"[+-]?[1-9][0-9]{{0,2}}[{doubtful}][0-9]{{3}}", texts)
    valid, marks = (comma, _FROM_COMMA) if only_comma > only_point else (point, _FROM_POINT)
    values = [
        float(t.translate(marks)) if ok else np.nan for t, ok in zip(texts, valid, strict=True)
    ]
    return np.array(values, dtype=float), unsure


def _matches(pattern: str, texts: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(bool, map(re.compile(pattern).fullmatch, texts)), bool, len(texts))


def _from_text(column: pd.Series, what: str, whole: bool) -> tuple[np.ndarray, np.ndarray]:
    decimal_comma = column.attrs.get(DECIMAL_COMMA, False)
    # Millions of distinct weights need no coding, if they are written as programs write them.
    if (
        column.dtype == TEXT
        and not (whole or decimal_comma)
        and column.str.fullmatch(_PLAIN, na=False).all()
    ):
        return column.astype("float64[pyarrow]").to_numpy(dtype=float), column.isna().to_numpy()
    labels = without_unused(as_labels(column))
    values, unsure = parse_numbers(labels.categories.tolist(), whole, decimal_comma)
    fault = f"could have a decimal mark or a thousands separator. {UNAMBIGUOUS}"
    refuse_rows(column, per_row(labels, unsure, False), what, fault)
    return per_row(labels, values, np.nan), labels.isna()
