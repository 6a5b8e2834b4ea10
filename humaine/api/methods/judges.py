"""What the verdicts of models are worth."""

import pandas as pd

from humaine.api.methods.base import FitBase
from humaine.api.view import (
    PopulationLike,
)
from humaine.evidence.judges import judge_bias, judge_table


class Judges(FitBase):
    """Part of `Fit`."""

    def judges(
        self, *, population: PopulationLike = None, dimension: str | None = None
    ) -> pd.DataFrame:
        """What each judge is ``worth``, in people's votes: ``judges.csv``.

        ``slope`` and ``residual_sd`` are of people's skills on that judge's alone. ``position`` is
        its bias towards the first side, in skill. It is ``worthless`` under one vote an item.
        """
        return self._table_of(judge_table, population, dimension)

    def judge_bias(
        self, *, population: PopulationLike = None, dimension: str | None = None
    ) -> pd.DataFrame:
        """How far each judge overrates each item against people, in skill: ``judge_bias.csv``.

        An item is ``named`` as overrated or underrated where the 95% interval excludes zero.
        """
        return self._table_of(judge_bias, population, dimension)
