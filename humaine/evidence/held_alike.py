"""The rank shift of an axis with the other axes held alike, by direct standardisation.

If the old are more often Republicans, then age groups as they are differ by their politics too.
Here every age group gets the same mix of parties, so that only age sets them apart. That is the
difference that the test of the axis asks about.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from humaine.model import Axis
from humaine.model.grouping import alike_columns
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
            {name: strata.cells[name].to_numpy()[own_cells[first]] for name in own}
            | {name: strata.cells[name].to_numpy()[held_cells[second]] for name in held},
            dtype=object,
        )
        weights = own_shares[:, first] * held_shares[:, second][parent]
        sizes = (parent[:, None] == parent) * strata.shares[groups].sum(axis=1)
        return cls(standings, axis, cells, weights, sizes / sizes.sum(axis=1, keepdims=True))

    def shift(self, draws: xr.Dataset) -> np.ndarray:
        """The mean absolute rank shift over groups and items, in each draw."""
        standings = self.standings
        skills = CellSkills.of(standings.posterior.model, draws, self.cells, standings.period)
        scored = skills.among(standings.present).scored(self.weights)
        mixes, parent = np.unique(self.parents.astype(np.float32), axis=0, return_inverse=True)
        parent_rank = ranks(np.tensordot(mixes, scored.score, 1))
        return np.abs(parent_rank[parent] - scored.rank).mean(axis=(0, 1))

    def drawn_shift(self) -> np.ndarray:
        """`shift` in the posterior."""
        standings = self.standings
        only_axis = len(standings.posterior.model.axes) == 1
        if only_axis and len(self.cells) == len(standings.match.cells):
            return standings.axis_shift(self.axis.name)  # There is nothing to hold alike.
        return self.shift(self.some_draws(_DRAWS))

    def some_draws(self, count: int) -> xr.Dataset:
        """So many draws of the posterior, evenly spaced."""
        posterior = self.standings.posterior
        return posterior.draws.isel(draw=np.arange(count) * posterior.size // count)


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
