"""How groups of raters differ."""

from typing import Any

import pandas as pd

from humaine import evidence
from humaine.api.methods.base import FitBase
from humaine.api.view import (
    EVERY,
    PopulationLike,
    pick,
    rows_for,
)
from humaine.evidence import Evidence, contrasts
from humaine.ranking import Standings, tables


class Groups(FitBase):
    """Part of `Fit`."""

    def rank_shift(
        self,
        *,
        by: str = EVERY,
        population: PopulationLike = None,
        dimension: str | None = None,
    ) -> pd.DataFrame:
        """How many places higher each group ranks each item: rows of ``rank_shift.csv``.

        Claim only the shifts marked ``supported``. That column is empty if the spec turns
        ``heterogeneity`` off. ``parent_rank`` is its rank in what the group is compared with.
        """

        def rows(name: str, standings: Standings) -> pd.DataFrame:
            table = tables.rank_shift(standings)
            supported: Any = pd.Series(dtype="boolean")
            if self.spec.heterogeneity:
                supported = contrasts.supported_shifts(standings, self._evidence[name])[1:].ravel()
            table.insert(len(table.columns) - 1, "supported", supported)
            return table

        table = self._table("rank_shift", rows, population, dimension)
        return rows_for(table, by, self.spec)

    def tie_rates(
        self,
        *,
        by: str | None = EVERY,
        population: PopulationLike = None,
        dimension: str | None = None,
    ) -> pd.DataFrame:
        """The model's rate of ties in a round robin, and the observed one, for each group."""
        return rows_for(self._table_of(tables.tie_rates, population, dimension), by, self.spec)

    def heterogeneity(
        self, *, population: PopulationLike = None, dimension: str | None = None
    ) -> pd.DataFrame:
        """Per axis, τ, the rank shift, its noise floor and the p-values: ``heterogeneity.csv``.

        - ``tau``: the spread of the groups' offsets. Its interval never holds 0, so it is no test
        - ``rank_shift``: the mean number of places between a group's ranking and its parent's
        - ``noise_floor``, ``noise_floor_high``: the mean and the 95th percentile of that shift if
          the axis made no difference
        - ``p_value``: of the test that flips the signs of whole clusters
        - ``p_adjusted``: Holm's, over all axes and dimensions. The axis passes at 0.05 or less
        """

        def rows(name: str, standings: Standings) -> pd.DataFrame:
            return evidence.heterogeneity(standings, self._evidence[name])

        return self._table("heterogeneity", rows, population, dimension)

    def contrasts(
        self, by: str, *, population: PopulationLike = None, dimension: str | None = None
    ) -> pd.DataFrame:
        """For each item and two groups of the axis `by`: the difference in score.

        It has a 95% interval of its own, and one that is simultaneous over the axis. It is
        ``supported`` when the axis passes and the simultaneous interval excludes zero.
        """
        axis = pick(by, self.spec.cell_columns, "axis")

        def rows(name: str, standings: Standings) -> pd.DataFrame:
            passes = self._evidence[name].get(axis, Evidence()).passes
            return contrasts.contrasts(standings, axis, passes)

        return self._table(("contrasts", axis), rows, population, dimension)

    @property
    def _evidence(self) -> dict[str, dict[str, Evidence]]:
        """The test of each axis on each dimension."""
        return self._cache.get("evidence", lambda: evidence.axis_evidence(self.posteriors))
