"""A population's columns and labels, put in the words of the votes."""

import warnings
from collections.abc import Callable
from functools import lru_cache

import pandas as pd

from humaine.errors import HumaineWarning, InputError, listing
from humaine.population.population import Population
from humaine.population.raters import Raters
from humaine.population.remedies import banded_differently, holds, overlaps, recode
from humaine.spec import Spec
from humaine.tables import UNKNOWN, column_key, find_column, label_key, to_groups
from humaine.tables.coded import TEXT
from humaine.tables.groups import for_axis, group_labels

_COUNTRIES = {
    "us": ("US", "USA", "United States", "United States of America"),
    "uk": ("UK", "GB", "GBR", "United Kingdom"),
}
_COUNTRY_OF = {label_key(name): code for code, names in _COUNTRIES.items() for name in names}


def pair_columns(population: Population, raters: Raters, spec: Spec) -> dict[str, str]:
    """For each cell column of the fit that the population has, the population's name for it."""
    pairs = {
        column: found
        for column in spec.cell_columns
        if (found := find_column(population.axes, column)) is not None
    }
    within, country = spec.within, find_column(population.axes, "country")
    # Whatever `within` is called, `us` must not be laid over British raters.
    unpaired = within not in pairs and country not in pairs.values()
    if within and country and unpaired and any(map(_country, raters.known(within))):
        pairs[within] = country
    _warn_of_lookalikes(population, raters, pairs)
    return {column: pairs[column] for column in spec.cell_columns if column in pairs}


def respell(
    labels: list[str], column: str, name: str, raters: Raters, spec: Spec
) -> tuple[dict[str, str], list[str]]:
    """The votes' group for each of the population's labels in `column`, and notes on them."""
    if "" in labels:
        raise InputError(
            f"The population {name!r} leaves {column!r} empty in some rows. Fill it in on each row."
        )
    recodes, bands = for_axis(spec.recodes, column, {}), for_axis(spec.bands, column, ())
    grouped = _recoded_and_banded(tuple(labels), column, name, tuple(recodes.items()), bands)
    key = place_key if column == spec.within or column_key(column) == "country" else label_key
    theirs = _by_key(raters.known(column), key, column)
    groups = [theirs.get(key(group), group) for group in grouped]
    nested = _nested_ranges(list(dict.fromkeys(groups)), raters.known(column), column, name)
    spelling = {old: nested.get(new, new) for old, new in zip(labels, groups, strict=True)}
    changed: dict[str, list[str]] = {}
    for old, new in spelling.items():
        if new != UNKNOWN and label_key(old) != label_key(new):
            changed.setdefault(new, []).append(old)
    moves = "; ".join(f"{listing(old, most=3)} as {new!r}" for new, old in changed.items())
    return spelling, [f"On {column!r}, the population counts {moves}."] if moves else []


def _country(label: str) -> str | None:
    return _COUNTRY_OF.get(label_key(label).replace(".", ""))


def place_key(label: str) -> str:
    """What all spellings of a place have in common."""
    return _country(label) or label_key(label)


def _by_key(labels: list[str], key: Callable[[str], str], column: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for label in labels:
        if (first := found.setdefault(key(label), label)) != label:
            raise InputError(
                f"On {column!r}, the votes have both {first!r} and {label!r}, which are one "
                f"place. Fit again with this in the spec:{recode(column, {label: first})}"
            )
    return found


# Most of a match's time is spent here, and each dimension of a fit asks the same.
@lru_cache(maxsize=64)
def _recoded_and_banded(
    labels: tuple[str, ...],
    column: str,
    name: str,
    recodes: tuple[tuple[str, str], ...],
    bands: tuple[float, ...],
) -> tuple[str, ...]:
    spec = Spec.parse({"recodes": {column: dict(recodes)}, "bands": {column: bands}})
    try:
        groups = tuple(to_groups(pd.Series(labels, dtype=TEXT), column, spec))
    except InputError as error:
        raise InputError(f"The population {name!r} is banded differently. {error}") from None
    # A rater whose age cannot be read is unknown. A population would lose those people.
    for label in (label for label, group in zip(labels, groups, strict=True) if group == UNKNOWN):
        (cause,) = group_labels(pd.Categorical([label]), column, spec).unknown
        if cause.startswith("is not a number"):
            raise InputError(
                f"In the population {name!r}, the {column} {label!r} fits no band. Write it as a "
                f"number or a range, such as 18-24 or 85+, or recode it to the range that it "
                f"means. This in the spec would leave those people out:"
                f"{recode(column, {label: UNKNOWN})}"
            )
    return groups


def _nested_ranges(ours: list[str], theirs: list[str], column: str, name: str) -> dict[str, str]:
    """For each finer range of the population, such as 25 or 25-34, the votes' range around it."""
    nested = {}
    for label in (label for label in ours if label not in theirs):
        for group in (group for group in theirs if overlaps(group, label)):
            if label in nested or group in ours or not holds(group, label):
                raise InputError(banded_differently(name, column, ours, theirs))
            nested[label] = group
    return nested


def _warn_of_lookalikes(population: Population, raters: Raters, pairs: dict[str, str]) -> None:
    for column in (column for column in raters.labels if column not in pairs):
        theirs = set(map(place_key, raters.known(column)))
        for axis in (axis for axis in population.axes if axis not in pairs.values()):
            ours = set(map(place_key, population.table[axis].unique()))
            if len(ours & theirs) >= min(2, len(ours)):
                warnings.warn(
                    f"The votes' {column!r} has groups like those of {axis!r} in the population "
                    f"{population.name!r}, but is not post-stratified, as their names differ. "
                    "If they are one axis, rename the column.",
                    HumaineWarning,
                    stacklevel=4,
                )
