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
from humaine.errors import InputError, option
from humaine.evidence import Evidence, contrasts
from humaine.ranking import Standings, tables
from humaine.ranking.curves import curve
from humaine.ranking.intervals import LEVEL


class Groups(FitBase):
    """Part of `Fit`."""

    def rank_shift(
        self,
        *,
        by: str = EVERY,
        population: PopulationLike = None,
        dimension: str | None = None,
        level: float = LEVEL,
    ) -> pd.DataFrame:
        """How many places higher each group ranks each item: rows of ``rank_shift.csv``.

        Claim only the shifts marked ``supported``. That column is empty if the spec turns
        ``heterogeneity`` off. ``parent_rank`` is its rank in what the group is compared with.
        """

        def rows(name: str, standings: Standings) -> pd.DataFrame:
            table = tables.rank_shift(standings, level)
            supported: Any = pd.Series(dtype="boolean")
            if self.spec.heterogeneity:
                supported = contrasts.supported_shifts(standings, self._evidence[name])[1:].ravel()
            table.insert(len(table.columns) - 1, "supported", supported)
            return table

        table = self._table("rank_shift", rows, population, dimension, level)
        return rows_for(table, by, self.spec)

    def curve(
        self,
        by: str | None = None,
        *,
        population: PopulationLike = None,
        dimension: str | None = None,
        level: float = LEVEL,
    ) -> pd.DataFrame:
        """Each item's ``win_rate`` at each ``value`` of the smooth axis `by`.

        The other axes are held at the population's mix. ``group`` is the band that holds the
        value. By default it is for the first axis in the spec's ``smooth``.
        """
        if not self.spec.smooth:
            raise InputError(
                f"This fit has no curve. Fit with {option('smooth', 'age')} or the like."
            )
        axis = pick(by or self.spec.smooth[0], self.spec.smooth, "smooth axis")

        def rows(_: str, standings: Standings) -> pd.DataFrame:
            return curve(standings, axis, level)

        return self._table(("curve", axis), rows, population, dimension, level)

    def tie_rates(
        self,
        *,
        by: str | None = EVERY,
        population: PopulationLike = None,
        dimension: str | None = None,
        level: float = LEVEL,
    ) -> pd.DataFrame:
        """The model's rate of ties in a round robin, and the observed one, for each group."""

        def rows(_: str, standings: Standings) -> pd.DataFrame:
            return tables.tie_rates(standings, level)

        table = self._table("tie_rates", rows, population, dimension, level)
        return rows_for(table, by, self.spec)

    def heterogeneity(
        self,
        *,
        population: PopulationLike = None,
        dimension: str | None = None,
        level: float = LEVEL,
    ) -> pd.DataFrame:
        """How the groups of each axis differ, and by how much: ``heterogeneity.csv``.

        - ``tau``: the spread of the groups' offsets. Its interval never holds 0, so it is no test
        - ``rank_shift``: the mean number of places between a group's ranking and its parent's,
          for the groups as they are
        - ``held_shift``: the same with the other axes held alike, which is what the tests are about
        - ``noise_floor``, ``noise_floor_high``: the mean and the 95th percentile of ``held_shift``
          if the axis made no difference
        - ``p_value``: of the test that the groups put the items in the same order
        - ``p_adjusted``: Holm's, over all axes and dimensions. The axis passes at 0.05 or less
        - ``p_sharpness``: of the test that the groups tell the items apart equally sharply
        - ``p_ties``: of the test that they are equally prone to tie
        - ``p_unknown``: of the test that those who gave no answer have the order of the rest

        The last three have an ``_adjusted`` column each, and are empty where they do not apply.
        """

        def rows(name: str, standings: Standings) -> pd.DataFrame:
            return evidence.heterogeneity(standings, self._evidence[name], level)

        return self._table("heterogeneity", rows, population, dimension, level)

    def contrasts(
        self,
        by: str,
        *,
        population: PopulationLike = None,
        dimension: str | None = None,
        level: float = LEVEL,
    ) -> pd.DataFrame:
        """For each item and two groups of the axis `by`: the difference in score.

        It has an interval of its own, and one that is simultaneous over the axis. It is
        ``supported`` when the groups differ in order and the simultaneous interval excludes zero.
        """
        axis = pick(by, self.spec.cell_columns, "axis")

        def rows(name: str, standings: Standings) -> pd.DataFrame:
            tested = self._evidence[name]
            passes = axis in tested and tested[axis].passes
            return contrasts.contrasts(standings, axis, passes, level)

        return self._table(("contrasts", axis), rows, population, dimension, level)

    @property
    def _evidence(self) -> dict[str, dict[str, Evidence]]:
        """The test of each axis on each dimension."""
        return self._cache.get("evidence", lambda: evidence.axis_evidence(self.posteriors))
