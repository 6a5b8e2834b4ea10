"""A fit, seen from one population: its standings, and the rows of them that a caller asks for."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from humaine.errors import HumaineWarning, InputError, listing
from humaine.inference import Posterior
from humaine.model import ALL, Counts
from humaine.population import Match, Population, read_population
from humaine.ranking import Scope, Standings, match_population
from humaine.spec import Spec
from humaine.tables import label_key

PopulationLike: TypeAlias = str | PathLike[str] | pd.DataFrame | Population | None
By: TypeAlias = str | Sequence[str] | None
EVERY = "*"


def as_population(source: PopulationLike, spec: Spec) -> Population | None:
    """Read a population. None stands for the sample."""
    if source is None or (isinstance(source, str) and label_key(source) == "sample"):
        return None
    return read_population(source, encoding=spec.encoding)


def pick(name: object, choices: Iterable[str], kind: str) -> str:
    """The one of `choices` that `name` spells, whatever its case and spacing."""
    choices = list(choices)
    alike = [choice for choice in choices if label_key(choice) == label_key(name)]
    if name in alike or len(alike) == 1:
        return str(name) if name in alike else alike[0]
    raise InputError(f"The fit has no {kind} {str(name)!r}. It has {listing(choices) or 'none'}.")


def pair_of(items: Sequence[str], a: object, b: object) -> tuple[int, int] | None:
    """The positions of two named items, or None if neither is named."""
    found = [items.index(pick(name, items, "item")) for name in (a, b) if name is not None]
    if len(set(found)) == 1:
        raise InputError("Name two different items, or none for all neighbours.")
    return (found[0], found[1]) if found else None


def check_view(counts: Mapping[str, Counts], population: Population | None, spec: Spec) -> None:
    """Refuse a population, a period or an anchor that these votes cannot be seen from."""
    match_all(counts, population, spec)
    for counted in counts.values():
        period_of(counted, spec)
        anchor_of(counted.items, spec)


def period_of(counts: Counts, spec: Spec) -> int:
    """The position of the period that the estimands are for."""
    if spec.at_period is None:
        return -1
    return counts.periods.index(pick(spec.at_period, counts.periods, "period"))


def anchor_of(items: Sequence[str], spec: Spec) -> tuple[int, float] | None:
    return spec.anchor and (items.index(pick(spec.anchor[0], items, "item")), spec.anchor[1])


def match_all(
    counts: Mapping[str, Counts], population: Population | None, spec: Spec
) -> dict[str, Match]:
    """Match the population to each dimension's votes."""
    matches = {}
    for dimension, counted in counts.items():
        try:
            matches[dimension] = match_population(counted, population, spec)
        except InputError as error:
            if not matches:
                raise
            raise InputError(f"On the dimension {dimension!r}: {error}") from None
    return matches


@dataclass(frozen=True, eq=False)
class View:
    """Every dimension's standings for one population, with what to know and to beware of."""

    population: Population | None
    standings: Mapping[str, Standings]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    @classmethod
    def of(
        cls, posteriors: Mapping[str, Posterior], population: Population | None, spec: Spec
    ) -> "View":
        counts = {name: posterior.model.counts for name, posterior in posteriors.items()}
        matches = match_all(counts, population, spec)
        notes = dict.fromkeys(note for found in matches.values() for note in found.notes)
        cautions = []
        if population and any((c.ballots.weight != 1).any() for c in counts.values()):
            cautions.append(
                f"The votes have weights, and {population.name!r} weights their cells again. If "
                "the weights already match a population, use the population 'sample'."
            )
        for caution in cautions:
            warnings.warn(caution, HumaineWarning, stacklevel=2)
        standings = {
            name: Standings(posteriors[name], found, period_of(counts[name], spec))
            for name, found in matches.items()
        }
        return cls(population, standings, tuple(notes), tuple(cautions))

    @property
    def name(self) -> str:
        return "sample" if self.population is None else self.population.name


def stack(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One table from each dimension's, with a first column that names it."""
    table = pd.concat(tables, names=["dimension"]).reset_index(level=0).reset_index(drop=True)
    return table.assign(predicted=table["predicted"].eq(True)) if "predicted" in table else table


def rows_for(table: pd.DataFrame, by: By, spec: Spec) -> pd.DataFrame:
    """The rows of the whole population, of the groups that `by` names, or all of them."""
    if by == EVERY:
        return table
    axes = _named_axes(by, spec)
    if not axes:
        keep = (table["axis"] == ALL) & (table["within"] == ALL)
    elif axes == (spec.within,):
        keep = (table["axis"] == ALL) & (table["within"] != ALL)
    else:
        keep = table["axis"] == " × ".join(axes)
    return table[keep].reset_index(drop=True)


def scopes_for(standings: Standings, by: By) -> tuple[Standings, list[int]]:
    """Standings that have the groups that `by` names, and the positions of those groups."""
    spec = standings.strata.spec
    if crossed := crossed_axes(by, spec):
        standings = replace(standings, crossed=crossed)
    scopes = pd.DataFrame(standings.strata.scopes).reset_index(names="position")
    return standings, rows_for(scopes, by, spec)["position"].tolist()


def item_positions(standings: Standings, names: str | Iterable[str] | None) -> np.ndarray:
    """The positions of the named items, or of all."""
    if names is None:
        return np.arange(len(standings.items))
    position = {item: i for i, item in enumerate(standings.items)}
    names = [names] if isinstance(names, str) else names
    spelt = [name if name in position else pick(name, position, "item") for name in names]
    return np.array([position[name] for name in dict.fromkeys(spelt)], dtype=int)


def find_scope(standings: Standings, groups: Mapping[str, str] | None) -> int:
    """The position of the scope that, say, ``{"country": "US", "age": "55+"}`` names."""
    spec, scopes = standings.strata.spec, standings.strata.scopes
    named = {pick(k, spec.cell_columns, "axis"): v for k, v in (groups or {}).items()}
    within = pick(
        named.pop(spec.within or "", ALL), dict.fromkeys(s.within for s in scopes), "group"
    )
    if len(named) > 1:
        raise InputError(f"Name a group on one axis, not on {listing(named)}.")
    for axis, group in named.items():
        choices = [s.group for s in scopes if (s.within, s.axis) == (within, axis)]
        return scopes.index(Scope(within, axis, pick(group, choices, "group")))
    return scopes.index(Scope(within))


def crossed_axes(by: By, spec: Spec) -> tuple[str, ...]:
    """The axes that `by` crosses, if it names several."""
    axes = _named_axes(by, spec)
    return axes if len(axes) > 1 else ()


def _named_axes(by: By, spec: Spec) -> tuple[str, ...]:
    """The columns that `by` names: in a list, or in a string such as ``"age,gender"``."""
    if by is None or by == EVERY:
        return ()
    if isinstance(by, str):
        by = [by] if by in spec.cell_columns else re.split("[,×]", by)
    return tuple(dict.fromkeys(pick(name, spec.cell_columns, "axis") for name in by))


def saved_file(path: str | PathLike[str]) -> Path:
    """The file of a saved fit, given that file or the folder that ``humaine fit`` wrote."""
    path = Path(path)
    return path / "posterior.nc" if path.is_dir() else path
