"""A population, laid over the cells of a fit.

A wrong match gives a plausible, wrong leaderboard. So each case has one rule, and a note says
which applied.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from humaine.errors import InputError, listing, option
from humaine.population.aligning import pair_columns
from humaine.population.cells import Cell, as_frame, percent, shared_cells, with_raters_mix
from humaine.population.population import Population
from humaine.population.raters import Raters
from humaine.population.reading import SHIPPED, read_population
from humaine.population.remedies import lacking_groups
from humaine.population.steps import with_steps
from humaine.population.unsampled import UnsampledGroup, admit_unsampled, find_unsampled
from humaine.spec import Spec
from humaine.tables import UNKNOWN, column_key, find_column
from humaine.tables.coded import TEXT


@dataclass(frozen=True, eq=False)
class Match:
    """A population in the terms of one fit.

    Attributes
    ----------
    cells
        The spec's cell columns in the votes' spelling, and ``weight``, which is above 0 and sums
        to 1. Cells and groups without raters are there too.
    notes
        A sentence for each rule that applied.
    unsampled_share
        The share of the population that is in one or more of the `unsampled` groups.
    """

    cells: pd.DataFrame
    notes: tuple[str, ...]
    unsampled_share: float = 0.0
    unsampled: tuple[UnsampledGroup, ...] = ()


def match(population: Population | None, sample: pd.DataFrame, spec: Spec) -> Match:
    """Give each cell of a fit its weight in a population.

    Parameters
    ----------
    population
        None stands for ``sample``: the raters as they came.
    sample
        One row per fitted cell: the spec's cell columns, and ``share``, of the raters.
    spec
        The fit's, whose recodes and bands apply to the population too.

    Raises
    ------
    InputError
        If the two cannot be matched, with what would mend it.
    """
    sample = sample[sample["share"] > 0]
    if population is None:
        return _as_they_came(sample, spec)

    raters, notes = Raters.tally(sample, spec), list[str]()
    pairs = pair_columns(population, raters, spec)
    listed = shared_cells(population, pairs, raters, spec, notes)
    if spec.within is not None and spec.within not in pairs:
        listed = with_raters_mix(listed, spec.within, raters, spec, notes)
    cells = [cell for cell in listed if cell.weight > 0]
    if spec.within is not None:
        _refuse_if_all_outside(population.name, cells, raters, spec.within)
    _refuse_lacking_groups(population.name, listed, pairs, raters, spec)
    _refuse_idle(population, pairs, spec)
    for axis in spec.by:
        if axis not in pairs:
            cells = with_raters_mix(cells, axis, raters, spec, notes)
    notes += _fuller(population, spec)
    notes += [*_weightless(cells, raters, spec), *_unlisted(listed, sample, spec)]
    notes += [f"Inside each band, {axis} keeps the raters' mix." for axis in spec.number_columns]
    share, unsampled = find_unsampled(cells, raters, spec)
    if unsampled:
        notes.append(admit_unsampled(population.name, share, unsampled, spec))
    return Match(with_steps(as_frame(cells, raters), sample, spec), tuple(notes), share, unsampled)


def _as_they_came(sample: pd.DataFrame, spec: Spec) -> Match:
    cells = sample[list(spec.fitted_columns)].astype(TEXT)
    cells = cells.assign(weight=sample["share"] / sample["share"].sum())
    note = "The population is the sample: each rater counts once, however many votes they cast."
    return Match(cells.reset_index(drop=True), (note,))


def _refuse_lacking_groups(
    name: str, cells: list[Cell], pairs: dict[str, str], raters: Raters, spec: Spec
) -> None:
    for place in dict.fromkeys(cell.place(spec) for cell in cells if cell.weight > 0):
        inside = [cell for cell in cells if cell.place(spec) == place]
        for axis in (axis for axis in spec.by if axis in pairs):
            ours = dict.fromkeys(cell.labels[axis] for cell in inside)
            theirs = raters.groups.get((place, axis), {})
            lacking = [group for group in theirs if group not in ours and group != UNKNOWN]
            if lacking and column_key(pairs[axis]) == "country" and spec.within is None:
                raise InputError(
                    f"The votes have {listing(lacking)} on {axis!r}, which the population {name!r} "
                    f"lacks. To give those raters no weight, fit with {option('within', axis)} in "
                    f"place of {option('by', axis)}. Or use a population that has them."
                )
            if lacking:
                raise InputError(lacking_groups(name, axis, place, lacking, ours))


def _refuse_idle(population: Population, pairs: dict[str, str], spec: Spec) -> None:
    """Refuse a match that would put the population's name on the sample's leaderboard."""
    if (
        population.name.startswith("us+uk")
        and population.name in SHIPPED
        and spec.by
        and "country" not in pairs.values()
    ):
        raise InputError(
            f"The population {population.name!r} weights two countries, and this fit does not tell "
            f"them apart. Fit with {option('within', 'country')}, or use the population "
            "'us' or 'uk'."
        )
    varying = [axis for axis in population.axes if population.table[axis].nunique() > 1]
    shared = [column for column, axis in pairs.items() if axis in varying]
    # A table of `within` values alone can have no other purpose.
    if any(axis in spec.by for axis in shared) or (shared and len(varying) == 1):
        return
    has = f"the fit has {listing(spec.by)}" if spec.by else "the fit has none"
    raise InputError(
        f"Nothing would be post-stratified: the population {population.name!r} has the axes "
        f"{listing(varying or population.axes)}, and {has}. Fit with {option('by')} and "
        "an axis of the "
        "population, spelled as it is there, or use the population 'sample'."
        + "".join(f" {hint}" for hint in _fuller(population, spec))
    )


def _fuller(population: Population, spec: Spec) -> list[str]:
    """Point to the shipped table that has an axis of the fit which this one lacks."""
    lacking = [axis for axis in spec.by if not find_column(population.axes, axis)]
    if not lacking or (name := f"{population.name}-full") not in SHIPPED:
        return []
    axes = read_population(name).axes
    gained = [axis for axis in lacking if find_column(axes, axis)]
    return [f"The population {name!r} has {listing(gained)} too."] if gained else []


def _refuse_if_all_outside(name: str, cells: list[Cell], raters: Raters, within: str) -> None:
    ours = dict.fromkeys(cell.labels[within] for cell in cells)
    if not ours.keys() & raters.labels[within].keys():
        raise InputError(
            f"No rater is in the population {name!r}: on {within!r} it has {listing(ours)}, and "
            f"the votes have {listing(raters.labels[within])}. Choose another population, or "
            f"make the names agree under [recodes.{within}] in the spec."
        )


def _weightless(cells: list[Cell], raters: Raters, spec: Spec) -> Iterator[str]:
    """Say which raters inform the fit, and stand for nobody."""
    places = {cell.place(spec) for cell in cells}
    for column, shares in raters.labels.items():
        ours = {cell.labels[column] for cell in cells}
        outside = [label for label in shares if label not in ours]
        if column != spec.within:  # Labour needs no mention where the UK has had one.
            inside = [raters.groups.get((place, column), {}) for place in places]
            outside = [label for label in outside if any(label in groups for groups in inside)]
        if UNKNOWN in outside:
            outside.remove(UNKNOWN)
            whose = f"whose {column!r} is unknown ({percent(shares[UNKNOWN])})"
            yield f"Raters {whose} inform the fit, and their group has weight 0."
        if outside:
            share = percent(sum(shares[label] for label in outside))
            yield (
                f"On {column!r}, the population has nobody in {listing(outside)}: those raters "
                f"({share}) inform the fit, and have weight 0."
            )


def _unlisted(listed: list[Cell], sample: pd.DataFrame, spec: Spec) -> Iterator[str]:
    """Name cells that have raters and no row, in case the row was forgotten."""
    columns = list(listed[0].labels)
    rows = {tuple(cell.labels.values()) for cell in listed}
    places = {cell.place(spec) for cell in listed}
    sampled = dict.fromkeys(zip(*(sample[column].tolist() for column in columns), strict=True))
    unlisted = [
        " × ".join(cell)
        for cell in sampled
        if cell not in rows
        and UNKNOWN not in cell
        and Cell(dict(zip(columns, cell, strict=True)), 0.0).place(spec) in places
    ]
    if unlisted:
        yield f"The population has no row for {listing(unlisted)}, so those cells have weight 0."
