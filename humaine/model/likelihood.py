"""The log-likelihood of votes that are taken as independent, and its derivatives.

Every family has log P(outcome) = statistics[outcome] · predictors − log normaliser(predictors).
So the gradient is the observed statistics less their mean, and the information is their
covariance. A *point* is a latent vector: the free values of all terms, end to end.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from humaine.model.counts import Counts
from humaine.model.families import Family
from humaine.model.latent import Latent
from humaine.model.newton import Expansion, Gaussian, find_mode
from humaine.model.predictor import Predictor
from humaine.model.products import times_transposed
from humaine.model.terms import Term
from humaine.spec import Spec


@dataclass(frozen=True, eq=False)
class Likelihood:
    """A family and its terms, on one dimension's counts. Each vote counts for its weight.

    Attributes
    ----------
    pair_means
        An antisymmetric (item, opponent) matrix that is added to η: the estimate of the pair
        term, where that is not among the latent values.
    """

    counts: Counts
    spec: Spec
    family: Family
    latent: Latent
    pair_means: np.ndarray | None = field(default=None, kw_only=True)

    @property
    def terms(self) -> tuple[Term, ...]:
        """The terms that the latent vector holds."""
        return self.latent.terms

    @property
    def n_items(self) -> int:
        return len(self.counts.items)

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor.of(self.terms, self.counts, self.family.contrast, len(self.family.cuts))

    @cached_property
    def folded(self) -> Self:
        """The same likelihood in fewer rows, if it does not matter which item was shown first."""
        if self.counts.placed is not None or any(term.adds_to == "eta" for term in self.terms):
            return self
        return replace(self, counts=self.counts.folded)

    def reweighted(self, factor: np.ndarray | float) -> Self:
        """The same likelihood, with each ballot's weight multiplied by `factor`."""
        counts = self.counts.with_ballots(weight=self.counts.ballots.weight * factor)
        return self._on_same_rows(counts=counts)

    def with_pair_means(self, means: np.ndarray | None) -> Self:
        """The same likelihood, with other `pair_means`."""
        return self._on_same_rows(pair_means=means)

    def _on_same_rows(self, **changes: object) -> Self:
        changed = replace(self, **changes)  # type: ignore[arg-type]
        # The predictor is costly to make, and depends only on the rows and the terms.
        vars(changed)["predictor"] = self.predictor
        return changed

    @property
    def outcomes(self) -> np.ndarray:
        """What the votes of each outcome count for in each row: (outcome, row)."""
        return self.counts.outcomes

    @cached_property
    def totals(self) -> np.ndarray:
        """What the votes of each row count for."""
        return self.outcomes.sum(axis=0)

    @cached_property
    def observed(self) -> np.ndarray:
        """The sum of their statistics: (predictor, row)."""
        return self.family.statistics.T @ self.outcomes

    def predictors(self, point: np.ndarray) -> np.ndarray:
        """η and each log ν in every row: (predictor, row), and then any axis of draws."""
        predictors = self.predictor(self.latent.basis @ point)
        if self.pair_means is not None:
            a, b = self.counts.shown
            predictors[0].T[...] += self.pair_means[a, b]
        return predictors

    def log_likelihood(self, point: np.ndarray) -> float:
        predictors = self.predictors(point)
        normalisers = self.family.log_normaliser(predictors)
        return float(np.vdot(self.observed, predictors) - self.totals @ normalisers)

    @cached_property
    def log_likelihoods(self) -> Callable[[np.ndarray], np.ndarray]:
        """`log_likelihood`, as a quick function of many points: (draw, latent)."""
        if self.pair_means is not None:
            return lambda points: np.array([self.log_likelihood(point) for point in points])
        linear_part = self.predictor.transposed(self.observed)
        normalisers = self.family.sum_log_normalisers(self.predictor, self.totals)

        def at(points: np.ndarray) -> np.ndarray:
            coefficients = self.latent.basis @ points.T
            return linear_part @ coefficients - normalisers(self.predictor.slots(coefficients))

        return at

    def moments(self, point: np.ndarray, *others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of a vote's statistics in each row, averaged over the points."""
        if not others:
            return self.family.moments(self.predictors(point))
        return self.family.mean_moments(self.predictors(at) for at in (point, *others))

    def gradient(self, mean: np.ndarray) -> np.ndarray:
        """Xᵀ(observed − expected), given the `mean` from `moments`."""
        return self.predictor.transposed(self.observed - self.totals * mean) @ self.latent.basis

    def information(self, covariance: np.ndarray) -> np.ndarray:
        """XᵀWX, given the `covariance` from `moments`."""
        return self.in_latent(self.predictor.gram(self.totals * covariance))

    def expansion(self, point: np.ndarray, *others: np.ndarray) -> Expansion:
        """The gradient and the information at a point, or their means over several."""
        mean, covariance = self.moments(point, *others)
        middle = np.mean([point, *others], axis=0)
        return Expansion(middle, self.gradient(mean), self.information(covariance))

    def residuals(self, point: np.ndarray) -> np.ndarray:
        """The statistics of one vote of each ballot, less their mean: (predictor, ballot)."""
        ballots = self.counts.ballots
        mean, _ = self.moments(point)
        return self.family.statistics.T[:, ballots.outcome] - mean[:, ballots.row]

    def first_guess(self) -> np.ndarray:
        """Equal skills, and the ν that then gives the observed share of each outcome."""
        seen = self.outcomes.sum(axis=1) + 0.5
        with_intercept = np.c_[self.family.statistics, np.ones(len(seen))]
        fitted = np.linalg.lstsq(with_intercept, np.log(seen))[0]
        point = np.zeros(self.latent.size)
        if self.family.cuts:
            point[self.latent.span("nu")] = fitted[1:-1]
        return point

    def information_diagonal(self) -> np.ndarray:
        """Roughly how much the votes say of each latent value."""
        _, covariance = self.moments(self.first_guess())
        by_coefficient = self.predictor.gram_diagonal(self.totals * covariance)
        return by_coefficient @ self.latent.basis.power(2)

    def mode(
        self, scales: np.ndarray | None = None, tolerance: float = 1e-8
    ) -> tuple[Expansion, Gaussian]:
        """The expansion at the posterior mode for these scales, and Laplace's approximation."""
        prior = self.latent.prior(self.latent.typical_scales if scales is None else scales)
        return find_mode(self, prior, self.expansion(self.first_guess()), tolerance)

    def in_latent(self, matrix: np.ndarray) -> np.ndarray:
        """A symmetric matrix over the coefficients, as one over the latent values."""
        columns = self.latent.basis.T.tocsr()
        return times_transposed(columns @ matrix, columns)
