"""Axes with an order: the steps of one that is fitted as a curve, and the spec's [order]."""

from itertools import compress

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing, option
from humaine.spec import Spec
from humaine.tables import UNKNOWN, find_column, label_key
from humaine.tables.coded import from_names
from humaine.tables.groups import for_axis, recodes_of
from humaine.tables.numbers import parse_numbers

_STEPS = 16


def with_smooth_axes(spec: Spec) -> Spec:
    """The spec, in which each column of `smooth` is an axis, and is spelled as that is."""
    if set(spec.smooth) <= set(spec.by):
        return spec
    smooth = [find_column(spec.by, name) or name for name in spec.smooth]
    return spec.updated(by=list(dict.fromkeys([*spec.by, *smooth])), smooth=smooth)


def to_steps(
    labels: pd.Categorical, groups: pd.Categorical, axis: str, spec: Spec, counts: np.ndarray
) -> pd.Categorical:
    """Each vote's step along the axis, named by the mean of the numbers in it.

    Like votes are pooled, so a fit's cost grows with the number of distinct values. About 16 steps
    of equally many votes follow any smooth curve closely. No step lies across the edge of a band.

    Parameters
    ----------
    labels, groups
        Each vote's label as it was read, and the band that it went into.
    counts
        The number of votes in each row.
    """
    recodes = recodes_of(axis, spec)
    texts = [recodes.get(label_key(text), text) for text in labels.categories]
    large = max(for_axis(spec.bands, axis, ()), default=0) >= 1000
    numbers = parse_numbers(texts, decimal_comma=large)[0]

    known = np.asarray(groups != UNKNOWN)
    votes = np.bincount(labels.codes[known], counts[known], len(texts))
    if others := [*compress(texts, (votes > 0) & np.isnan(numbers))]:
        raise InputError(
            f"A curve needs numbers, and the {axis} has {listing(others)}. Leave out "
            f"{option('smooth', axis)}. Ranges such as 18-34 are fitted in their order without it."
        )
    band = np.zeros(len(texts), dtype=int)
    band[labels.codes[known]] = groups.codes[known]

    table = pd.DataFrame({"number": numbers, "votes": votes, "band": band}).query("votes > 0")
    of_number = table.groupby("number")["votes"].sum()
    below = (of_number.cumsum() - of_number / 2) / of_number.sum()
    step = below.index if len(below) <= _STEPS else np.floor(below * _STEPS)
    table["step"] = table["number"].map(pd.Series(step, below.index))
    table["total"] = table["number"] * table["votes"]
    sums = table.groupby(["band", "step"], observed=True)[["total", "votes"]].transform("sum")
    means = sums["total"] / sums["votes"]

    # Enough digits to tell the steps apart, whatever the size of the numbers.
    digits = 3 - int(np.floor(np.log10(np.diff(np.unique(means)).min(initial=1e9) + 1e-12)))
    names = means.sort_values().map(lambda mean: f"{round(mean, max(digits - 1, 0)):.12g}")
    by_code = [*names.reindex(range(len(texts)), fill_value=UNKNOWN), UNKNOWN]
    order = [*names.unique(), *([] if known.all() else [UNKNOWN])]
    return from_names(np.where(known, labels.codes, len(texts)), by_code, order)


def check_order(axis: str, labels: list[str], spec: Spec) -> None:
    """Refuse an ``[order]`` that leaves out a group of the votes, as a misspelt one would."""
    given = {label_key(label) for label in for_axis(spec.order, axis, ())}
    lacking = [label for label in labels if label != UNKNOWN and label_key(label) not in given]
    if given and lacking:
        raise InputError(
            f"The spec's [order] for {axis} lacks {listing(lacking)}. List every group there, "
            "from the first to the last."
        )
