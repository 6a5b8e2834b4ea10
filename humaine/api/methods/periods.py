"""How skills change over time."""

import pandas as pd

from humaine.api.methods.base import FitBase
from humaine.api.view import By, PopulationLike, anchor_of, named_axes, scopes_for, stack
from humaine.errors import InputError, option
from humaine.evidence.drift import drift_table
from humaine.ranking import Scope, Standings
from humaine.ranking.history import absent, history
from humaine.ranking.intervals import LEVEL


class Periods(FitBase):
    """Part of `Fit`."""

    def history(
        self,
        *,
        by: By = None,
        population: PopulationLike = None,
        dimension: str | None = None,
        level: float = LEVEL,
    ) -> pd.DataFrame:
        """Each item's skill in each period from its first vote to its last: ``history.csv``.

        ``expected_rank`` is among the items present in that period. With ``scale = "elo"`` in the
        spec, or after `on_scale`, there is a ``rating`` too, which passes through the
        leaderboard's. An item drifts in the same way in every group, except that a group with less
        sharpness sees each change on a smaller scale.
        """
        self._need_periods()
        axes = named_axes(by, self.spec)

        def rows(_: str, standings: Standings) -> pd.DataFrame:
            standings, scopes = scopes_for(standings, by)
            anchor = anchor_of(standings.counts, self.spec)
            table = history(standings, scopes, level, self._rated, anchor)
            return table if axes else table.drop(columns=list(Scope._fields))

        key = ("history", axes, self._rated, self.spec.anchor)
        return self._table(key, rows, population, dimension, level)

    def absent(
        self, *, dimension: str | None = None, period: str | int | None = None
    ) -> pd.DataFrame:
        """The items that a period's leaderboard leaves out: ``absent.csv``.

        An item is present from its ``first_period`` with a vote until ``lapse`` periods after its
        ``last_period``. The others are not ranked, but `history`, `difference` and `predict` still
        know them. Without periods, the table is empty.
        """
        return self.for_period(period)._table_of(absent, None, dimension).drop(columns="population")

    def drift(self, *, level: float = LEVEL) -> pd.DataFrame:
        """The sd of a skill's step from one period to the next, and whether anything ``drifts``."""
        self._need_periods()
        tables = {name: drift_table(found, level) for name, found in self.posteriors.items()}
        return stack(tables)

    def _need_periods(self) -> None:
        if not self.spec.period:
            raise InputError(f"This fit has no periods. Fit with {option('period')}.")
