"""A table of items and their attributes, such as size, maker or date of release."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from humaine.errors import HumaineWarning, InputError, listing
from humaine.spec import Spec
from humaine.tables import find_column, label_key, to_times
from humaine.tables.coded import TEXT, as_labels, relabel, without_unused
from humaine.tables.labels import (
    MAYBE_MISSING,
    TRUTH,
    UNKNOWN,
    first_column,
    first_spellings,
    with_names,
)
from humaine.tables.numbers import parse_numbers
from humaine.tables.read import Source, load_table
from humaine.tables.table import Wanted, refuse_rows
from humaine.tables.times import first_days, look_like_dates
from humaine.votes import missing
from humaine.votes.clean import under_aliases
from humaine.votes.covariates import numbers_or_truths
from humaine.votes.layout import PARTS, require_column
from humaine.votes.ledger import Ledger
from humaine.votes.read import hashed

_KEYS = ("item", "model", "name")
_QUANTITY = re.compile(
    r"[$€£]? ?[0-9][0-9.,]* ?(%|€|[a-zA-Z]{0,3})"  # 7B, $3
    r"|[a-zA-Z]{1,9}[0-9.]?[ /-][12][0-9]{3}|[12][0-9]{3}[ /-]?[a-zA-Z]{0,9}[0-9]{0,2}"  # Q3 2021
)
_YEAR = pd.Timedelta(days=365.2425)


def read_items(source: Source, columns: Sequence[str] | None, spec: Spec) -> pd.DataFrame:
    """Read a table with one row for each item, named in a column ``item``, ``model`` or ``name``.

    Parameters
    ----------
    source
        A path or a DataFrame.
    columns
        The attributes to read. If none is named, every other column is.
    spec
        Its encoding, names of columns, aliases, codes for missing values and time format apply.

    Returns
    -------
    DataFrame
        Indexed by item. Numbers, true and false (1 and 0) and dates (in years) are floats, and
        anything else is categorical. Gaps stay. ``attrs["inputs"]`` holds the file's `Input`,
        in a tuple that is empty for a DataFrame.
    """
    names = [*_KEYS, *(columns or ())]
    names += [column for key, column in spec.sources.items() if column and find_column(names, key)]
    table = load_table(source, Wanted(names, names, short=not columns), spec.encoding)
    frame = with_names(table.frame, {k: c for k, c in spec.sources.items() if k not in PARTS})
    header = [*frame, *(name for name in table.header if name not in table.frame)]
    if not (key := first_column(frame, _KEYS)):
        raise InputError(
            f"{table.name} has no column 'item'. Its columns are {listing(table.header, 20)}. "
            'Rename the right one, or name it in the spec as [columns] item = "...".'
        )
    if frame.empty:
        raise InputError(f"{table.name} has a header but no items. Save it again, with its rows.")
    items = as_labels(frame[key])
    refuse_rows(
        frame[key].mask(items.isna()), items.isna(), "item", "is empty. Name it, or remove the row"
    )
    items = under_aliases(items, spec)
    sources = {
        name: require_column(header, name, table.name, "item_covariates") for name in columns or ()
    }
    sources = sources or {name: name for name in frame if name != key}
    values = pd.DataFrame(
        {
            name: _typed(missing.blank_attributes(frame[c], spec), spec)
            for name, c in sources.items()
        },
        range(len(frame)),
    )
    ledger = Ledger()
    for name, column in values.select_dtypes(float).items():
        missing.check_measurements(frame[sources[name]], column.to_numpy(), name, spec, ledger)
    ledger.issue_warnings()
    by_item = values.groupby(pd.Index(items, name="item").astype(TEXT), sort=False)
    for name, column in values.items():
        differs = column.notna() & (column != by_item[name].transform("first"))
        refuse_rows(
            frame[key],
            differs.to_numpy(),
            "item",
            f"has another {name} than in an earlier row. Keep only the row that is right",
        )
    found = by_item.first()
    found.attrs = {"inputs": hashed([source])}
    return found


def _typed(column: pd.Series, spec: Spec) -> np.ndarray | pd.Categorical:
    name = str(column.name)
    if column.dtype.kind in "iufb":
        return numbers_or_truths(column, name, np.nan)
    labels = without_unused(as_labels(column))
    if column.dtype == "category" and column.cat.categories.dtype.kind in "iuf":
        return labels  # Only a user makes categories of numbers.
    texts = [t for t in labels.categories.tolist() if label_key(t) not in (*MAYBE_MISSING, UNKNOWN)]
    filled = column.where(labels.isin(texts))  # Among numbers or dates, NA can only be a gap.
    if column.dtype.kind == "M" or look_like_dates(texts, months=True):
        if column.dtype.kind != "M":
            filled = pd.Series(as_labels(filled), column.index).astype(TEXT)
            filled = first_days(filled)
        times = to_times(filled, spec.time_format)
        return (1970 + (times - pd.Timestamp(0, tz="UTC")) / _YEAR).to_numpy(dtype=float)
    # One 7B among numbers is a slip, to be named, and does not make the numbers labels.
    numeric = 2 * np.isfinite(parse_numbers(texts)[0]).sum() > len(texts)
    if numeric or all(label_key(text) in TRUTH for text in texts):
        return numbers_or_truths(filled, name, np.nan)
    if len(texts) > 2 and all(map(_QUANTITY.fullmatch, texts)):
        warnings.warn(
            f"The items' {name} ({listing(texts, 3)}) is read as labels, which have no order. If "
            "it is a quantity, write plain numbers, or dates such as 2025-03.",
            HumaineWarning,
            stacklevel=2,
        )
    return relabel(labels, first_spellings(labels.categories).get)
