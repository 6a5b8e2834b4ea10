"""What was fitted: the data, the model and its parameters."""

from collections.abc import Callable, Hashable

import pandas as pd

from humaine.api.describe import priors
from humaine.api.facts import Facts
from humaine.api.methods.base import FitBase
from humaine.api.view import PopulationLike, stack
from humaine.evidence.clusters import cluster_table
from humaine.inference import Diagnostics, Posterior
from humaine.ranking.intervals import LEVEL
from humaine.ranking.parameters import parameters, reliability


class Description(FitBase):
    """Part of `Fit`."""

    def facts(self, dimension: str | None = None) -> Facts:
        """The facts of one dimension: its ``items``, ``votes``, ``raters`` and ``periods``."""
        name = self._one(dimension)
        key = ("facts", name, self.spec.at_period)
        return self._cache.get(key, lambda: Facts.of(self.posteriors[name], self.spec))

    def priors(self) -> list[str]:
        """The prior of each term, as in ``log nu ~ Normal(0, 2)``."""
        return priors(self.posteriors)

    def parameters(self, *, level: float = LEVEL) -> pd.DataFrame:
        """ν, each learnt sd, and the effects and slopes: ``parameters.csv``."""
        return self._by_dimension(("parameters", level), lambda found: parameters(found, level))

    def clusters(self, *, level: float = LEVEL) -> pd.DataFrame:
        """Each kind of cluster's spread, and what limits the precision: ``clusters.csv``.

        ``sd`` is that of a cluster's effect on an item's skill, and ``tie_sd`` on log ν. ``share``
        is its part in the variance of the skills. The last row, ``votes``, has the rest.
        """
        return self._by_dimension(
            ("clusters", level), lambda found: cluster_table(found.model, level)
        )

    def reliability(
        self, *, population: PopulationLike = None, dimension: str | None = None
    ) -> pd.DataFrame:
        """The scale separation reliability of comparative judgement, in its Bayesian form."""
        return self._table_of(reliability, population, dimension)

    @property
    def diagnostics(self) -> dict[str, Diagnostics]:
        """How the engine fared on each dimension."""
        return {name: posterior.diagnostics for name, posterior in self.posteriors.items()}

    def _by_dimension(
        self, key: Hashable, rows: Callable[[Posterior], pd.DataFrame]
    ) -> pd.DataFrame:
        """Stack the `rows` of each posterior, for a table that no population changes."""
        posteriors = self.posteriors.items()
        return stack(
            self._cache.get(key, lambda: {name: rows(found) for name, found in posteriors})
        )
