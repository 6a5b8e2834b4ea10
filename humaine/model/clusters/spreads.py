"""The variance of each component of the clusters' effects, by the method of moments.

A component's statistic is the sum of the products of the residuals of units that share one of its
effects. Its expectation is linear in the variances (Rao's MINQUE, 1971). A fit bends towards the
clusters and so shrinks the residuals, which matters when clusters are few. So the expectation is
found by simulation: make residuals from one component alone, fit them, and take the statistics.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy  # Its optimisers are slow to import, and so load when first used.
from scipy import sparse
from scipy.special import ndtri

from humaine.model.clusters.effects import Component, On
from humaine.model.clusters.linearised import Linearised
from humaine.model.counts import FEWEST_CLUSTERS, RANKING
from humaine.model.predictor import block_diagonal
from humaine.model.terms import indicators

Solver = Callable[[np.ndarray], np.ndarray]

_SIMULATED_UNITS = 60_000  # Over all simulations of a component. Few votes need many of them.


class Spread(NamedTuple):
    """The variance of a kind of cluster's effects `on` a predictor, and its standard error."""

    kind: str
    on: On
    variance: float
    error: float

    def summary(self, level: float = 0.95) -> tuple[float, float, float, float]:
        """The sd, its error, and the ends of its interval."""
        low, high = self._interval(0.95)
        return float(np.sqrt(self.variance)), (high - low) / 3.92, *self._interval(level)

    def _interval(self, level: float) -> tuple[float, float]:
        reach = round(ndtri((1 + level) / 2), 2) * self.error  # The usual 1.96, at 95%.
        return float(np.sqrt(max(self.variance - reach, 0))), float(np.sqrt(self.variance + reach))


def learn_spreads(
    fit: Linearised, components: Sequence[Component], solve: Solver, scales: np.ndarray
) -> tuple[Spread, ...]:
    """Solve the moment equations, for variances that are not negative.

    Parameters
    ----------
    fit
        The weighted likelihood at its posterior mode for these `scales`.
    solve
        Multiplies columns by the posterior covariance of the latent values there.
    """
    moments = _Moments(fit, components, solve, np.random.default_rng(0))
    observed = moments.statistics(fit.response_residuals[:, None])
    excess = observed - moments.expected_without_effects(scales)
    expected = np.column_stack([moments.expected_from(component) for component in components])

    # The true equations are symmetric. But simulated effects also add to each unit's own variance,
    # and fitting that noise lowers a statistic, most of all one whose clusters are few and large.
    # So the greater of two mirrored entries is the nearer to the truth.
    expected = np.maximum(expected, expected.T)

    # Kinds that nearly coincide make the equations nearly singular, and are given equal parts.
    unfitted = np.array([moments.effect_variances(c)[1].sum() for c in components])
    size = np.sqrt(np.maximum(np.diag(expected), unfitted / 50))
    correlation = (expected / np.outer(size, size)).clip(-1, 1)
    np.fill_diagonal(correlation, 1)
    values, vectors = np.linalg.eigh(correlation)
    values = values.clip(0.02)
    root = np.sqrt(values)[:, None] * vectors.T
    variances = scipy.optimize.nnls(root, np.linalg.solve(root.T, excess / size))[0] / size
    collinearity = np.square(vectors) @ (1 / values)

    estimates = zip(components, variances, np.sqrt(collinearity) / size**2, strict=True)
    return tuple(_with_error(moments, *estimate) for estimate in estimates)


def _with_error(
    moments: "_Moments", component: Component, variance: float, per_statistic: float
) -> Spread:
    """With its standard error, and raised by an allowance for that error.

    With f degrees of freedom, a variance's posterior mean is f / (f − 2) times its estimate. The
    degrees of freedom are Satterthwaite's (1946).
    """
    own, shared = moments.effect_variances(component)
    totals = own + variance * shared
    freedom = totals.sum() ** 2 / np.square(totals).sum()
    allowance = totals.sum() / shared.sum() * 2 / max(freedom - 2, 2)
    error = np.sqrt(2 * np.square(totals).sum()) * per_statistic
    largest = moments.largest_variance(component)
    if component[:2] == (RANKING, "skill") and moments.clusters(RANKING) < FEWEST_CLUSTERS:
        # Two pairs of a random order that share an item have the correlation 1/3 (Kendall 1938),
        # and the largest variance gives 1/2.
        variance = 2 / 3 * largest
        allowance = 0.0
    return Spread(*component[:2], float(min(variance + allowance, largest)), float(error))


@dataclass(frozen=True, eq=False)
class _Moments:
    """The components' statistics, and their expectations."""

    fit: Linearised
    components: Sequence[Component]
    solve: Solver
    rng: np.random.Generator

    def statistics(self, residuals: np.ndarray) -> np.ndarray:
        """Of each component, on average over the columns of (response × unit, simulation)."""
        squares = np.square(residuals).mean(axis=1)
        found = []
        for _, _, design in self.components:
            totals = design.T @ residuals
            all_products = np.square(totals).sum(dtype=float) / residuals.shape[1]
            found.append(all_products - np.square(design.data, dtype=float) @ squares[design.row])
        return np.array(found)

    def expected_from(self, component: Component) -> np.ndarray:
        """The statistics, if this component had a variance of 1 and there were no other noise."""
        moved = component.design @ self._signs(component.design.shape[1])
        moved *= self._amounts
        scores = self.fit.sensitivity.T @ (self._to_rows @ moved)
        residuals = self._covariance @ moved
        return self.statistics(residuals - self._fitted(self.fit.model.latent.basis.T @ scores))

    def expected_without_effects(self, scales: np.ndarray) -> np.ndarray:
        """The statistics of independent units: the real residuals, each with a random sign.

        Before the fit these average 0, so subtracting them then removes most of the noise.
        """
        model = self.fit.model
        signs = self._signs(len(self.fit.units))
        gather = indicators(self.fit.units.row, len(model.totals)).T
        by_row = np.vstack([gather @ (values[:, None] * signs) for values in self.fit.residuals])
        scores = model.latent.basis.T @ (
            model.predictor.design.T @ (model.predictor.link.T @ by_row)
        )
        # The prior leaves some of the true values in the residuals.
        prior_noise = self._signs(model.latent.size) / model.latent.prior(scales).sd[:, None]
        scores += model.latent.innovations.T @ prior_noise

        repeated = np.tile(signs, (len(self.fit.response_covariance), 1))
        residuals = self.fit.response_residuals[:, None].astype(np.float32) * repeated
        return self.statistics(residuals - self._fitted(scores)) - self.statistics(residuals)

    def effect_variances(self, component: Component) -> tuple[np.ndarray, np.ndarray]:
        """The variance of each effect's total residual: the units' own, and per unit of σ²."""
        design = component.design
        amounts = self._amounts[design.row, 0].astype(float)
        information = np.square(design.data) * self._variances[design.row] * amounts
        own = np.bincount(
            design.col, information * self._dispersion[design.row % len(self.fit.units)]
        )
        shared = np.bincount(design.col, information) ** 2 - np.bincount(design.col, information**2)
        return own, shared.clip(1e-300)

    def clusters(self, kind: str) -> int:
        return int(self.fit.units.clusters[kind].max()) + 1

    def largest_variance(self, component: Component) -> float:
        """At this variance, two like votes of one cluster would be perfectly correlated."""
        design = component.design
        correlations = np.bincount(design.row, np.square(design.data) * self._variances[design.row])
        # Lopsided votes have little variance to share, and count for as little.
        return float(correlations.sum() / max(np.square(correlations).sum(), 1e-300))

    def _fitted(self, scores: np.ndarray) -> np.ndarray:
        """What a step of Newton's method from these latent scores takes out of the residuals."""
        step = self.fit.model.latent.basis @ self.solve(scores)
        by_row = (self.fit.sensitivity @ step).astype(np.float32)
        return by_row[self.fit.row_of] * self._amounts

    def _signs(self, size: int) -> np.ndarray:
        simulations = int(np.clip(_SIMULATED_UNITS // len(self.fit.units), 2, 24))
        return 2 * self.rng.integers(2, size=(size, simulations), dtype=np.int8) - np.float32(1)

    @cached_property
    def _amounts(self) -> np.ndarray:
        amounts = self.fit.amounts.astype(np.float32)
        return np.tile(amounts, len(self.fit.response_covariance))[:, None]

    @cached_property
    def _dispersion(self) -> np.ndarray:
        """For each unit, the variance of its row's weighted votes over their information."""
        return (self.fit.own_variance / self.fit.model.totals.clip(1e-300))[self.fit.units.row]

    @cached_property
    def _covariance(self) -> sparse.csr_array:
        by_unit = self.fit.response_covariance.astype(np.float32)[..., self.fit.units.row]
        return block_diagonal(by_unit)

    @cached_property
    def _variances(self) -> np.ndarray:
        return np.einsum("iir->ir", self.fit.response_covariance).ravel()[self.fit.row_of]

    @cached_property
    def _to_rows(self) -> sparse.csc_array:
        return indicators(self.fit.row_of, self.fit.sensitivity.shape[0]).astype(np.float32).T
