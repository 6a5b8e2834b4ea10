"""The rank shift of an axis with the other axes held alike, by direct standardisation.

If the old are more often Republicans, then age groups as they are differ by their politics too.
Here every age group gets the same mix of parties, so that only age sets them apart. That is the
difference that the test of the axis asks about.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from scipy.linalg import block_diag

from humaine.model import Axis
from humaine.model.grouping import alike_columns
from humaine.model.terms import indicators
from humaine.model.terms.axes import cell_numbers
from humaine.ranking import Standings
from humaine.ranking.ranks import ranks
from humaine.ranking.skills import CellSkills

_DRAWS = 240
_MOST_CELLS = 600
_FEWEST_HELD = 12


@dataclass(frozen=True, eq=False)
class HeldAlike:
    """The groups of an axis that have raters, each with its parent's mix on the other axes.

    Attributes
    ----------
    cells
        The cells of that made-up population.
    weights
        Each cell's share of each group: (group, cell).
    parents
        Each group's parent, as a mix of the groups: (group, group).
    """

    standings: Standings
    axis: Axis
    cells: pd.DataFrame
    weights: np.ndarray
    parents: np.ndarray

    @classmethod
    def of(cls, standings: Standings, axis: Axis) -> "HeldAlike":
        """For the population of these standings."""
        model = standings.posterior.model
        strata = standings.strata
        labels = {name: column.to_numpy() for name, column in strata.cells.items()}
        alike = alike_columns(model.counts.cells, model.spec, axis.name)
        numbers = [
            other.columns[-1] for other in model.axes if other.name in alike and other.smooth
        ]
        held = [*alike, *numbers]
        own = [name for name in strata.cells if name not in (*held, "weight")]

        groups = standings.sampled_groups(axis.name)
        parents, parent = np.unique(strata.parents[groups], return_inverse=True)
        own_shares, own_cells = _margin(strata.weights[groups], strata.cells, own)
        held_shares, held_cells = _margin(strata.weights[parents], strata.cells, held)
        held_shares = _thinned(held_shares, _MOST_CELLS // own_shares.shape[1])

        # A made-up cell joins a group's own labels with labels that its parent has on the others.
        has_both = (own_shares > 0).T.astype(float) @ (held_shares > 0)[parent]
        first, second = np.nonzero(has_both)
        cells = pd.DataFrame(
            {name: labels[name][own_cells[first]] for name in own}
            | {name: labels[name][held_cells[second]] for name in held},
            dtype=object,
        )
        weights = own_shares[:, first] * held_shares[:, second][parent]
        sizes = (parent[:, None] == parent) * strata.shares[groups].sum(axis=1)
        return cls(standings, axis, cells, weights, sizes / sizes.sum(axis=1, keepdims=True))

    def shift(self, draws: xr.Dataset) -> np.ndarray:
        """The mean absolute rank shift over groups and items, in each draw."""
        return self._shift_of(_scores(self.standings, draws, self.cells, self.weights))

    def _shift_of(self, score: np.ndarray) -> np.ndarray:
        """From the groups' scores: (group, item, draw)."""
        mixes, parent = np.unique(self.parents.astype(np.float32), axis=0, return_inverse=True)
        parent_rank = ranks(np.tensordot(mixes, score, 1))
        return np.abs(parent_rank[parent] - ranks(score)).mean(axis=(0, 1))


def held_shifts(standings: Standings, axes: Sequence[HeldAlike]) -> list[np.ndarray]:
    """The `shift` of each axis in the posterior.

    Their made-up populations have mostly the same cells, so one round robin serves them all.
    """
    if not axes:
        return []
    only_axis = len(standings.posterior.model.axes) == 1
    if only_axis and len(axes[0].cells) == len(standings.match.cells):
        return [standings.axis_shift(axes[0].axis.name)]  # There is nothing to hold alike.

    cells = pd.concat([held.cells for held in axes], ignore_index=True)
    number = cell_numbers(cells, list(cells))
    _, first = np.unique(number, return_index=True)
    weights = block_diag(*(held.weights for held in axes)) @ indicators(number, len(first))
    draws = standings.posterior.draws.isel(draw=evenly_spaced(_DRAWS, standings.posterior.size))
    scores = _scores(standings, draws, cells.iloc[first].reset_index(drop=True), weights)
    by_axis = np.split(scores, np.cumsum([len(held.weights) for held in axes])[:-1])
    return [held._shift_of(score) for held, score in zip(axes, by_axis, strict=True)]


def evenly_spaced(count: int, n_draws: int) -> np.ndarray:
    """The positions of so many of the draws."""
    return np.arange(count) * n_draws // count


def _scores(
    standings: Standings, draws: xr.Dataset, cells: pd.DataFrame, weights: np.ndarray
) -> np.ndarray:
    skills = CellSkills.of(standings.posterior.model, draws, cells, standings.period)
    return skills.among(standings.present).scored(weights).score


def _margin(
    weights: np.ndarray, cells: pd.DataFrame, columns: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Each scope's share of each combination of these columns, and one cell that has each."""
    number = cell_numbers(cells, columns)
    shares = np.array([np.bincount(number, scope) for scope in weights])
    return shares, np.unique(number, return_index=True)[1]


def _thinned(shares: np.ndarray, most: int) -> np.ndarray:
    """With about `most` shares in each row, by systematic sampling in proportion to their size.

    Every group of a parent gets the same mix, so they are still alike, and the cost is bounded.
    """
    most = max(most, _FEWEST_HELD)
    picks = np.diff(np.round(most * shares.cumsum(axis=1)), prepend=0)
    is_few = np.count_nonzero(shares, axis=1) <= most
    return np.where(is_few[:, None], shares, picks / most)
