"""Labels to groups: recodes, bands and `unknown`, for votes and populations alike."""

import math
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import numpy as np
import pandas as pd

from humaine.errors import InputError
from humaine.spec.reading import Reading
from humaine.tables.coded import as_labels, from_names, tidy, without_unused
from humaine.tables.labels import UNKNOWN, column_key, find_column, label_key, natural_key
from humaine.tables.numbers import UNAMBIGUOUS, parse_numbers

T = TypeVar("T")

AGE_BANDS = (18.0, 35.0, 55.0)
BELOW_BANDS = "is under"
_OLDEST = 120
_WITHHELD = {
    label_key(label): label
    for label in ("Prefer not to say", "DATA_EXPIRED", "CONSENT_REVOKED", UNKNOWN)
}
_NUMBER = r"(-?[0-9]+(?:\.[0-9]+)?)"
_YEARS = r"(?:(?:years?|yrs?)(?:old|ofage)?)?"
_OPEN_ENDED = r"\+|plus|(?:and|or|&)(?:over|older|more|above|up)"
_RANGE = re.compile(
    rf"(?:age[ds]?)?(?:(?:under|lessthan|<){_NUMBER}|{_NUMBER}{_YEARS}"
    rf"(?:(?:-|to|and|through)(under)?{_NUMBER}|({_OPEN_ENDED}))?){_YEARS}"
)


@dataclass(frozen=True, eq=False)
class Grouped:
    """Each row's group, and how many rows became `unknown` for each cause."""

    groups: pd.Categorical
    unknown: dict[str, int]


def to_groups(column: pd.Series, axis: str, spec: Reading) -> pd.Series:
    """Apply the spec's recodes, and then its bands, to the labels of one axis.

    Labels that differ only by case or spacing merge. One that is empty, withheld or in no band
    becomes `UNKNOWN`. A range such as ``25-34`` goes into the band that holds it.

    Returns
    -------
    Series
        Categorical without missing values or unused categories, in natural order, `UNKNOWN` last.
    """
    groups = group_labels(as_labels(column), axis, spec).groups
    return pd.Series(groups, column.index, name=column.name)


def group_labels(
    labels: pd.Categorical, axis: str, spec: Reading, counts: np.ndarray | None = None
) -> Grouped:
    """As `to_groups`, keeping count. Each row stands for `counts` votes."""
    labels = without_unused(labels)
    codes = labels.codes.astype(np.intp) + 1  # The empty label comes first.
    sizes = np.bincount(codes, counts, len(labels.categories) + 1)
    recodes = recodes_of(axis, spec)
    names = [recodes.get(label_key(name), name) for name in ("", *labels.categories.tolist())]
    causes = [_why_unknown(name) for name in names]
    order = None
    if edges := for_axis(spec.bands, axis, ()):
        order = band_names(edges)
        _put_in_bands(names, causes, axis, edges, set(recodes.values()))
    spelling = _spellings(names, sizes, [*(order or ()), *recodes.values()])
    groups = [
        UNKNOWN if why else spelling[label_key(n)] for n, why in zip(names, causes, strict=True)
    ]
    unknown: dict[str, int] = {}
    for cause, size in zip(causes, sizes, strict=True):
        if cause and size:
            unknown[cause] = unknown.get(cause, 0) + int(size)
    present = {group for group, size in zip(groups, sizes, strict=True) if size}
    bands = [band for band in order or () if band in present]
    rest = sorted(present - {*bands}, key=lambda group: (group == UNKNOWN, natural_key(group)))
    return Grouped(from_names(codes, groups, bands + rest), unknown)


def for_axis(settings: Mapping[str, T], axis: str, default: T) -> T:
    """An axis's entry in a table of settings. Of two spellings, the later one wins."""
    found = find_column(reversed(list(settings)), axis)
    return default if found is None else settings[found]


def recodes_of(column: str, spec: Reading) -> dict[str, str]:
    """The spec's new names for the labels of a column, under the `label_key` of each old one."""
    return {label_key(old): tidy(new) for old, new in for_axis(spec.recodes, column, {}).items()}


def is_withheld(label: str) -> bool:
    """Whether a label says that there is no answer."""
    return label_key(label) in _WITHHELD


def band_names(edges: Sequence[float]) -> list[str]:
    """Name bands by their lower edges: 18, 35 and 55 give ``18-34``, ``35-54`` and ``55+``."""
    whole = all(float(edge).is_integer() for edge in edges)
    names = []
    for low, high in pairwise(edges):
        if not whole or low < 0:
            names.append(f"{low:.12g} to under {high:.12g}")
        else:
            names.append(f"{low:.0f}" if high == low + 1 else f"{low:.0f}-{high - 1:.0f}")
    return [*names, f"{edges[-1]:.12g}+"]


def _why_unknown(name: str) -> str | None:
    if not name:
        return "is empty"
    return f"is {_WITHHELD[label_key(name)]!r}" if is_withheld(name) else None


def _spellings(names: list[str], sizes: np.ndarray, preferred: list[str]) -> dict[str, str]:
    """For each label, the spelling that the spec has, else the commonest."""
    ranked = sorted(range(len(names)), key=lambda i: (-sizes[i], names[i]))
    return {label_key(name): name for name in reversed([*preferred, *(names[i] for i in ranked)])}


def _put_in_bands(
    names: list[str], causes: list[str | None], axis: str, edges: Sequence[float], chosen: set[str]
) -> None:
    """Replace names by their bands. Names that a recode chose may stay outside the bands."""
    bands = band_names(edges)
    # Among bands of thousands, 25.000 may well be a German income.
    numbers, unsure = parse_numbers(names, decimal_comma=edges[-1] >= 1000)
    if unsure.any():
        raise InputError(
            f"The {axis} {names[unsure.argmax()]!r} could have a decimal mark or a thousands "
            f"separator. {UNAMBIGUOUS}."
        )
    is_age = column_key(axis) == "age"
    for i, (name, number) in enumerate(zip(names, numbers.tolist(), strict=True)):
        span = (number, number) if math.isfinite(number) else span_of(name)
        if causes[i] or (span is None and name in chosen):
            continue
        if span is None or (is_age and span[0] > _OLDEST):
            causes[i] = "is not a number of years" if is_age else "is not a number"
            continue
        low, high = (bisect_right(edges, end) for end in span)
        if low != high:
            raise InputError(
                f"The {axis} {name!r} lies across the edge of a band, so it fits in none of "
                f"{', '.join(bands)}. Under [bands] in the spec, choose edges that no range lies "
                f"across, or write [bands] {axis} = [] to take the ranges as they are."
            )
        names[i] = bands[low - 1]
        causes[i] = None if low else f"{BELOW_BANDS} {edges[0]:.12g}"


def span_of(label: str) -> tuple[float, float] | None:
    """The ends of a range such as ``25-34`` or ``65+``."""
    if not (found := _RANGE.fullmatch(label_key(label))):
        return None
    below, low, under, high, open_ended = found.groups()
    end = math.inf if open_ended else float(below or high or low)
    return float(low or -math.inf), math.nextafter(end, -math.inf) if under or below else end
