"""What the verdicts of models are worth."""

import pandas as pd

from humaine.api.methods.base import FitBase
from humaine.api.view import PopulationLike
from humaine.evidence.judges import judge_bias, judge_table
from humaine.ranking.intervals import LEVEL


class Judges(FitBase):
    """Part of `Fit`."""

    def judges(
        self,
        *,
        population: PopulationLike = None,
        dimension: str | None = None,
        level: float = LEVEL,
    ) -> pd.DataFrame:
        """What each judge is worth: the rows of ``judges.csv``, with intervals at `level`.

        - ``worth``: how many more of people's votes would do as much as this judge alone. It is
          ``worthless`` under one vote an item
        - ``slope``: of people's skills on the judge's, as in `parameters`. With several judges, it
          is what each adds to the others
        - ``residual_sd``: the spread of people's skills that this judge alone leaves unexplained
        - ``position``: its bias towards the first side, in skill
        """
        return self._table(
            "judge_table",
            lambda _, standings: judge_table(standings, level),
            population,
            dimension,
            level,
        )

    def judge_bias(
        self,
        *,
        population: PopulationLike = None,
        dimension: str | None = None,
        level: float = LEVEL,
    ) -> pd.DataFrame:
        """How far each judge overrates each item against people, in skill: ``judge_bias.csv``.

        An item is ``named`` as overrated or underrated where its interval, at `level`, excludes
        zero.
        """
        return self._table(
            "judge_bias",
            lambda _, standings: judge_bias(standings, level),
            population,
            dimension,
            level,
        )
