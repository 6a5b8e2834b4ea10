"""A table of new pairs, to the rows that the model can predict."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing, option
from humaine.model.counts import distinct
from humaine.ranking import Standings
from humaine.ranking.predictions import predicted
from humaine.spec import Spec
from humaine.tables import UNKNOWN, find_column, label_key, read_table, to_groups
from humaine.votes import Votes
from humaine.votes.covariates import numbers_or_truths, relative_difference
from humaine.votes.periods import periods_after

_SIDES = {"item_a": ("item_a", "model_a", "left"), "item_b": ("item_b", "model_b", "right")}
_MOST_ROWS = 2_000_000


class _Voters(NamedTuple):
    """Who may vote on each pair. A *profile* is a set of groups that some pairs give."""

    cells: pd.DataFrame
    profile: np.ndarray  # For each pair.
    shares: np.ndarray  # (profile, cell), summing to 1 in each profile.


def read_pairs(source: Any, spec: Spec) -> pd.DataFrame:
    """A list, a file, a table or `Votes`, as a table with the columns ``item_a`` and ``item_b``."""
    if isinstance(source, list | tuple):
        frame = _from_list(source)
    elif isinstance(source, Votes):
        frame = source.frame
    elif isinstance(source, pd.DataFrame):
        frame = source
    else:
        frame = read_table(source, encoding=spec.encoding)
    renamed_by_spec = {
        find_column(frame, column): part
        for part, column in spec.columns.items()
        if isinstance(column, str) and part not in frame
    }
    frame = frame.rename(columns=renamed_by_spec)
    sides = {}
    for side, spellings in _SIDES.items():
        found = [column for name in spellings if (column := find_column(frame, name))]
        if not found:
            raise InputError(
                f"The pairs need columns item_a and item_b. They have {listing(frame)}."
            )
        sides[found[0]] = side
    return frame.rename(columns=sides)


def _from_list(pairs: Sequence[Any]) -> pd.DataFrame:
    if pairs and all(isinstance(pair, Mapping) for pair in pairs):
        return pd.DataFrame(pairs)
    if any(np.shape(pair) != (2,) for pair in pairs):
        raise InputError('Give a list of pairs, as in [("A", "B")], or a table.')
    return pd.DataFrame(pairs, columns=list(_SIDES))


def predict(standings: Standings, pairs: pd.DataFrame) -> np.ndarray:
    """The chances of a win, a tie and a loss: (pair, 3).

    A group that a pair does not give is averaged over, as in the population.
    """
    if pairs.empty:
        return np.empty((0, 3))
    counts = standings.counts
    spec = standings.posterior.model.spec
    shown = np.array([_items(pairs[side], counts.items, spec) for side in _SIDES])
    covariates = np.zeros((len(pairs), len(spec.covariates)))
    for position, name in enumerate(spec.covariates):
        covariates[:, position] = _covariate(pairs, name)
    period = periods_after(pairs, counts.periods, spec) if spec.period else None
    if period is None:
        period = np.full(len(pairs), standings.period % max(len(counts.periods), 1))
    voters = _voters(standings, pairs)

    # Each distinct question is answered once in each cell that its voter may be in.
    question_of_pair, first_pair = distinct(
        len(pairs), voters.profile, *shown, period - period.min(), *covariates.T
    )
    question, cell = np.nonzero(voters.shares[voters.profile[first_pair]])
    if len(question) > _MOST_ROWS:
        raise InputError(
            "Each pair is predicted for every cell that its rater may be in, which makes over "
            f"{_MOST_ROWS:,} predictions. Give fewer pairs, or give their raters' groups."
        )
    pair = first_pair[question]
    rows = replace(
        counts,
        cells=voters.cells,
        cell=cell,
        shown=shown[:, pair],
        covariates=covariates[pair],
        period=period[pair],
    )
    in_cells = predicted(standings.posterior, rows) * voters.shares[voters.profile[pair], cell]
    chances = np.column_stack([np.bincount(question, outcome) for outcome in in_cells])
    return chances[question_of_pair]


def _covariate(pairs: pd.DataFrame, name: str) -> np.ndarray | float:
    """As in the votes, from one column or from one for each side. With none it is 0."""
    if column := find_column(pairs, name):
        return numbers_or_truths(pairs[column], name)
    sides = [find_column(pairs, f"{name}_{side}") for side in "ab"]
    if any(sides) and not all(sides):
        raise InputError(f"The pairs need both {name}_a and {name}_b, or neither.")
    return relative_difference(pairs, sides, name) if all(sides) else 0.0


def _items(column: pd.Series, items: tuple[str, ...], spec: Spec) -> np.ndarray:
    """The position of each named item: by its exact name, or else by its spelling or an alias."""
    codes, names = pd.factorize(column.astype(str), use_na_sentinel=False)
    by_key = {label_key(item): position for position, item in enumerate(items)}
    by_key |= {label_key(old): by_key.get(label_key(new), -1) for old, new in spec.aliases.items()}
    exact = pd.Index(items).get_indexer(names)
    positions = np.where(exact >= 0, exact, [by_key.get(label_key(name), -1) for name in names])
    if (positions < 0).any():
        raise InputError(
            f"The fit has no item {listing(names[positions < 0])}. To predict one that has no "
            f"votes, fit with {option('items')} or {option('judges')}."
        )
    return positions[codes]


def _voters(standings: Standings, pairs: pd.DataFrame) -> _Voters:
    spec = standings.posterior.model.spec
    given = pd.DataFrame(index=range(len(pairs)))
    for axis in spec.cell_columns:
        if column := find_column(pairs, axis):
            given[axis] = np.asarray(to_groups(pairs[column], axis, spec), object)
            if axis in spec.number_columns:
                steps = _nearest_steps(pairs[column], given[axis], standings)
                given[spec.number_columns[axis]] = steps
    profile, first_pair = distinct(len(pairs), *(given[axis].factorize()[0] for axis in given))

    parts = [
        _cells_with(_known_groups(given.iloc[pair], standings), standings.match.cells)
        for pair in first_pair
    ]
    every = pd.concat(parts, ignore_index=True)
    profile_of_row = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    cells = every.drop(columns="weight")
    cell, first_row = distinct(len(cells), *(cells[name].factorize()[0] for name in cells))
    shares = np.zeros((len(parts), len(first_row)))
    np.add.at(shares, (profile_of_row, cell), every["weight"])
    shares /= shares.sum(axis=1, keepdims=True)
    return _Voters(cells.loc[first_row].reset_index(drop=True), profile, shares)


def _nearest_steps(values: pd.Series, bands: pd.Series, standings: Standings) -> np.ndarray:
    """On a smooth axis, the step of the curve that is nearest to each number, inside its band.

    A pair that names only a band has an unknown step, and so is averaged over the band.
    """
    cells = standings.counts.cells
    axis = str(bands.name)
    column = standings.posterior.model.spec.number_columns[axis]
    numbers = pd.to_numeric(values.astype(object), errors="coerce").to_numpy(dtype=float)
    nearest = np.full(len(values), UNKNOWN, dtype=object)
    for band, labels in cells[cells[column] != UNKNOWN].groupby(axis)[column]:
        steps = np.asarray(labels.unique(), dtype=object)
        rows = np.flatnonzero((bands == band).to_numpy() & np.isfinite(numbers))
        distance = np.abs(numbers[rows, None] - steps.astype(float))
        nearest[rows] = steps[distance.argmin(axis=1)]
    return nearest


def _known_groups(given: pd.Series, standings: Standings) -> dict[str, str]:
    """The groups that a pair gives, in the fit's spelling, without those that are unknown."""
    known = {}
    for axis, name in given[given != UNKNOWN].items():
        groups = [*standings.match.cells[str(axis)], *standings.counts.cells[str(axis)]]
        spelling = {label_key(group): group for group in dict.fromkeys(groups)}
        if label_key(name) not in spelling:
            raise InputError(
                f"The fit has no {axis} {name!r}. It has {listing(spelling.values())}."
            )
        known[str(axis)] = spelling[label_key(name)]
    return known


def _cells_with(groups: dict[str, str], population: pd.DataFrame) -> pd.DataFrame:
    """The population's cells that have these groups. If none has, all cells are given them."""
    inside = (population[list(groups)] == list(groups.values())).all(axis=1)
    inside &= population["weight"] > 0
    return population[inside] if inside.any() else population.assign(**groups)
