"""How skills change over time."""

import pandas as pd

from humaine.api.methods.base import FitBase
from humaine.api.view import (
    PopulationLike,
    stack,
)
from humaine.errors import InputError
from humaine.evidence.drift import drift_table
from humaine.ranking.history import history

_NO_PERIODS = "This fit has no periods. Fit with --period."


class Periods(FitBase):
    """Part of `Fit`."""

    def history(
        self, *, population: PopulationLike = None, dimension: str | None = None
    ) -> pd.DataFrame:
        """Each item's skill in each period from its first vote to its last: ``history.csv``.

        ``expected_rank`` is among the items present in that period.
        """
        if not self.spec.period:
            raise InputError(_NO_PERIODS)
        return self._table_of(history, population, dimension)

    def drift(self) -> pd.DataFrame:
        """The sd of a skill's step from one period to the next, and whether anything ``drifts``."""
        if not self.spec.period:
            raise InputError(_NO_PERIODS)
        return stack({name: drift_table(posterior) for name, posterior in self.posteriors.items()})
