"""How the sample differs from the population, and what correcting for that did."""

import pandas as pd

from humaine.api.methods.base import FitBase
from humaine.api.view import (
    EVERY,
    PopulationLike,
    rows_for,
)
from humaine.evidence import weighting


class Weighting(FitBase):
    """Part of `Fit`."""

    def representation(
        self,
        *,
        by: str | None = EVERY,
        population: PopulationLike = None,
        dimension: str | None = None,
    ) -> pd.DataFrame:
        """The sample against the population, for the whole and each group: ``representation.csv``.

        - ``sample_share``, ``population_share``: its share of the raters, and of the population
        - ``effective_raters``: how many raters of a representative sample its ``raters`` are worth
          under the population's weights (Kish)
        - ``unsampled_share``: the share of it in groups that have no raters
        - ``empty_cell_share``: the share of it in cells that have no raters, where the model has
          to add up the groups' offsets
        """
        table = self._table_of(weighting.representation, population, dimension)
        return rows_for(table, by, self.spec)

    def adjustment(
        self, *, population: PopulationLike = None, dimension: str | None = None
    ) -> pd.DataFrame:
        """How far post-stratification ``moved`` each ``sample_score``: ``adjustment.csv``.

        Beside it is ``weighted_score``, from a model without axes in which each cell's votes are
        weighted to its share, with an error clustered by rater. That estimate pools nothing, so it
        is noisier, but it does not assume that axes add up. If the two differ by several errors,
        look at the check "wins by group". It is empty with periods, or with very many items.
        """
        return self._table_of(weighting.adjustment, population, dimension)
