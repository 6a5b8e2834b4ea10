"""A fit, seen from one population in one period; and what a caller's names stand for."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.inference import Posterior
from humaine.model import ALL, Counts
from humaine.population import Match, Population, read_population
from humaine.ranking import Scope, Standings, match_population
from humaine.ranking.scopes import CROSS
from humaine.ranking.standings import Anchor
from humaine.spec import Spec
from humaine.tables import label_key

PopulationLike: TypeAlias = str | PathLike[str] | pd.DataFrame | Population | None
By: TypeAlias = str | Sequence[str] | None
EVERY = "*"


@dataclass(frozen=True, eq=False)
class View:
    """Every dimension's standings for one population, and a note on each rule that matched it."""

    population: Population | None
    standings: Mapping[str, Standings]
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls, posteriors: Mapping[str, Posterior], population: Population | None, spec: Spec
    ) -> "View":
        counts = {name: posterior.model.counts for name, posterior in posteriors.items()}
        matches = match_all(counts, population, spec)
        notes = dict.fromkeys(note for found in matches.values() for note in found.notes)
        standings = {
            name: Standings.of(posteriors[name], found, period_of(counts[name], spec), spec.lapse)
            for name, found in matches.items()
        }
        return cls(population, standings, tuple(notes))

    @property
    def name(self) -> str:
        """The population's name."""
        return "sample" if self.population is None else self.population.name


def check_view(counts: Mapping[str, Counts], population: Population | None, spec: Spec) -> None:
    """Refuse a population, a period or an anchor that these votes cannot be seen from."""
    match_all(counts, population, spec)
    for counted in counts.values():
        period_of(counted, spec)
        anchor_of(counted, spec)


def match_all(
    counts: Mapping[str, Counts], population: Population | None, spec: Spec
) -> dict[str, Match]:
    """Match the population to each dimension's votes."""
    matches = {}
    for dimension, counted in counts.items():
        try:
            matches[dimension] = match_population(counted, population, spec)
        except InputError as error:
            if not matches:  # It would most likely fail on every dimension.
                raise
            raise InputError(f"On the dimension {dimension!r}: {error}") from None
    return matches


def as_population(source: PopulationLike, spec: Spec) -> Population | None:
    """Read a population. None stands for the sample."""
    if source is None or (isinstance(source, str) and label_key(source) == "sample"):
        return None
    return read_population(source, spec.encoding, spec.sources)


def saved_file(path: str | PathLike[str]) -> Path:
    """The file of a saved fit, given that file or the folder that ``humaine fit`` wrote."""
    path = Path(path)
    return path / "posterior.nc" if path.is_dir() else path


def pick(name: object, choices: Iterable[str], kind: str) -> str:
    """The one of `choices` that `name` spells, whatever its case and spacing."""
    choices = list(choices)
    if name in choices:
        return str(name)
    alike = [choice for choice in choices if label_key(choice) == label_key(name)]
    if len(alike) == 1:
        return alike[0]
    raise InputError(f"The fit has no {kind} {str(name)!r}. It has {listing(choices) or 'none'}.")


def item_names(counts: Counts, names: Any) -> tuple[str, ...]:
    """The fit's spelling of one item's name, or of each in a list, without repeats."""
    names = names if pd.api.types.is_list_like(names) else [names]
    exact = set(counts.items)  # Matching a name loosely takes a pass over all items.
    spelled = (
        str(name) if str(name) in exact else pick(name, counts.items, "item") for name in names
    )
    return tuple(dict.fromkeys(spelled))


def item_positions(standings: Standings, names: Any) -> np.ndarray:
    """The positions, among the ranked items, of those named. None stands for all."""
    if names is None:
        return np.arange(len(standings.items))
    named = pd.Index(item_names(standings.counts, names), dtype=object)
    positions = pd.Index(standings.items).get_indexer(named)
    if (positions < 0).any():
        raise InputError(
            f"The period {standings.counts.periods[standings.period]} does not rank "
            f"{listing(named[positions < 0])}: see Fit.absent. Ask about another period."
        )
    return positions


def including(standings: Standings, names: Iterable[str]) -> Standings:
    """Standings in which these items are ranked, even if they are absent in the period."""
    named = pd.Index(standings.counts.items).get_indexer(pd.Index(list(names), dtype=object))
    return standings.among(np.union1d(standings.present, named))


def period_of(counts: Counts, spec: Spec) -> int:
    """The position of the period that the estimands are for."""
    if spec.at_period is None:
        return -1
    return counts.periods.index(pick(spec.at_period, counts.periods, "period"))


def anchor_of(counts: Counts, spec: Spec) -> Anchor | None:
    """The spec's anchor, with its item in the fit's spelling."""
    if spec.anchor is None:
        return None
    item, rating = spec.anchor
    return pick(item, counts.items, "item"), rating


def stack(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One table from each dimension's, with a first column that names it."""
    table = pd.concat(tables.values(), ignore_index=True)
    table.insert(0, "dimension", pd.Index(list(tables)).repeat(list(map(len, tables.values()))))
    if "predicted" in table:  # It is missing on a dimension that has no judge.
        table["predicted"] = table["predicted"].eq(True)
    return table


def rows_for(table: pd.DataFrame, by: By, spec: Spec) -> pd.DataFrame:
    """The rows of the whole population, of the groups that `by` names, or all of them."""
    if by == EVERY:
        return table
    axes = named_axes(by, spec)
    if not axes:
        keep = (table["axis"] == ALL) & (table["within"] == ALL)
    elif axes == (spec.within,):
        keep = (table["axis"] == ALL) & (table["within"] != ALL)
    else:
        keep = table["axis"] == CROSS.join(axes)
    return table[keep].reset_index(drop=True)


def scopes_for(standings: Standings, by: By) -> tuple[Standings, list[int]]:
    """Standings that have the groups that `by` names, and the positions of those groups."""
    spec = standings.strata.spec
    if crossed := crossed_axes(by, spec):
        standings = replace(standings, crossed=crossed)
    scopes = pd.DataFrame(standings.strata.scopes).reset_index(names="position")
    return standings, rows_for(scopes, by, spec)["position"].tolist()


def find_scope(standings: Standings, groups: Mapping[str, str] | None) -> int:
    """The position of the scope that, say, ``{"country": "US", "age": "55+"}`` names."""
    spec = standings.strata.spec
    scopes = standings.strata.scopes
    named = {pick(axis, spec.cell_columns, "axis"): name for axis, name in (groups or {}).items()}
    within_values = dict.fromkeys(scope.within for scope in scopes)
    within = pick(named.pop(spec.within or "", ALL), within_values, "group")
    if not named:
        return scopes.index(Scope(within))
    if len(named) > 1:
        raise InputError(f"Name a group on one axis, not on {listing(named)}.")
    axis, group = named.popitem()
    choices = [scope.group for scope in scopes if (scope.within, scope.axis) == (within, axis)]
    return scopes.index(Scope(within, axis, pick(group, choices, "group")))


def crossed_axes(by: By, spec: Spec) -> tuple[str, ...]:
    """The axes that `by` crosses, if it names several."""
    axes = named_axes(by, spec)
    return axes if len(axes) > 1 else ()


def named_axes(by: By, spec: Spec) -> tuple[str, ...]:
    """The columns that `by` names: in a list, or in a string such as ``"age,gender"``."""
    if by is None:
        return ()
    if by == EVERY:
        return (EVERY,)
    if isinstance(by, str):
        by = [by] if by in spec.cell_columns else re.split("[,×]", by)
    return tuple(dict.fromkeys(pick(name, spec.cell_columns, "axis") for name in by))
