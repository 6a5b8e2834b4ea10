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
from humaine.ranking import Standings
from humaine.ranking.ranks import ranks
from humaine.ranking.skills import CellSkills

_DRAWS = 400
_MOST_CELLS = 600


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
        parent_of = strata.parents[groups]

        def mix_in(scopes: np.ndarray | list[int], columns: list[str], key: str) -> pd.DataFrame:
            """Each scope's shares of the combinations of these columns."""
            scope, cell = np.nonzero(strata.weights[scopes])
            rows = strata.cells.iloc[cell][columns].assign(**{key: scope})
            rows["weight"] = strata.weights[scopes][scope, cell]
            return rows.groupby([key, *columns], sort=False, as_index=False)["weight"].sum()

        parents, parent = np.unique(parent_of, return_inverse=True)
        of_groups = mix_in(groups, own, "_group")
        of_groups["_parent"] = parent[of_groups["_group"]]
        of_parents = _thinned(mix_in(parents, held, "_parent"), _MOST_CELLS // len(of_groups))
        made_up = of_groups.merge(of_parents, on="_parent", suffixes=("", "_held"))

        weights = np.zeros((len(groups), len(made_up)))
        weights[made_up["_group"], made_up.index] = made_up["weight"] * made_up["weight_held"]
        sizes = (parent[:, None] == parent) * strata.shares[groups].sum(axis=1)
        mixes = sizes / sizes.sum(axis=1, keepdims=True)
        return cls(standings, axis, made_up[[*own, *held]], weights, mixes)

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


def _thinned(mixes: pd.DataFrame, most: int) -> pd.DataFrame:
    """With about `most` rows for each parent, by systematic sampling in proportion to weight.

    Every group gets the same rows, so they are still alike, and the cost stays bounded.
    """
    most = max(most, 12)
    by_parent = mixes.groupby("_parent")["weight"]
    up_to = by_parent.cumsum() * most
    picked = up_to.round() - (up_to - mixes["weight"] * most).round()
    weight = mixes["weight"].where(by_parent.transform("size") <= most, picked / most)
    return mixes.assign(weight=weight)[weight > 0]
