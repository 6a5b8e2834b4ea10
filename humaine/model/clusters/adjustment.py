"""One likelihood for all engines, with the slope and the curvature that the dependence leaves.

With the information H and the score's variance J, the estimate has the covariance H⁻¹ J H⁻¹. A
pair term adds to that, as some of what looks like skill may be the pairs' own. The adjusted
likelihood has the inverse of the sum as its curvature. It is the exact likelihood at an affine
transformation of the latent vector, which keeps its skew (after Ribatet, Cooley and Davison 2012):

    ℓ(centre + matrix · (x − centre)) + u − bend · u² / 2,  where u = slope · (x − centre)

Where the votes are unanimous, ℓ is flat on one side, and u alone would draw the skills on without
end. The slight bend stops that.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from humaine.model.clusters.pairs import ProfiledPairs
from humaine.model.likelihood import Likelihood
from humaine.model.newton import Expansion

_BEND = 1 / 16  # The share that the bend adds to the curvature along the slope.


class PairsGivenLatent(NamedTuple):
    """The normal posterior of the pair term, given the latent vector x and the votes.

    The pairs' tallies answer to the skills of the clusters that were sampled, which differ by
    chance from the population's. So those are drawn first, as coefficients less the centre's:

        sampled = start + follow · (x − centre) + scatter · noise
        r = mode − response · sampled + sd · noise
    """

    start: np.ndarray
    follow: np.ndarray
    scatter: np.ndarray
    mode: np.ndarray
    response: sparse.csr_array
    sd: np.ndarray


@dataclass(frozen=True, eq=False)
class Adjustment:
    """The likelihood `inner`, at an affine transformation of the latent vector."""

    inner: Likelihood
    centre: np.ndarray
    matrix: np.ndarray
    slope: np.ndarray
    bend: float
    pairs: PairsGivenLatent | None

    def transformed(self, points: np.ndarray) -> np.ndarray:
        """Where `inner` is taken, for a point or for (draw, latent)."""
        centre = self.centre.astype(points.dtype)
        return centre + (points - centre) @ self.matrix.T.astype(points.dtype, copy=False)

    def added(self, points: Any) -> Any:
        """The part that does not come from `inner`. It takes PyTensor's vectors too."""
        u = (points - self.centre) @ self.slope
        return u - self.bend * u**2 / 2

    def log_likelihood(self, point: np.ndarray) -> float:
        return self.inner.log_likelihood(self.transformed(point)) + self.added(point)

    @cached_property
    def log_likelihoods(self) -> Callable[[np.ndarray], np.ndarray]:
        exact = self.inner.log_likelihoods
        return lambda points: exact(self.transformed(points)) + self.added(points)

    def expansion(self, point: np.ndarray, *others: np.ndarray) -> Expansion:
        points = np.array([point, *others])
        middle = points.mean(axis=0)
        exact = self.inner.expansion(*self.transformed(points))
        u = (middle - self.centre) @ self.slope
        gradient = exact.gradient @ self.matrix + (1 - self.bend * u) * self.slope
        information = self.matrix.T @ exact.information @ self.matrix
        information += self.bend * np.outer(self.slope, self.slope)
        return Expansion(middle, gradient, information)


def adjust(
    weighted: Likelihood,
    centre: np.ndarray,
    score_variance: np.ndarray | None,
    profiled: ProfiledPairs | None,
    least_variance: float,
) -> Adjustment:
    """Make the adjusted likelihood.

    Parameters
    ----------
    weighted
        The likelihood of independent votes at their working weights.
    centre
        The latent vector at which the slope and the curvature are matched.
    score_variance
        J, or None if the votes are independent.
    profiled
        The same likelihood with its pair term, if it has one.
    least_variance
        A floor on the variance in any direction, against that under `weighted`.
    """
    inner = weighted.with_pair_means(None)
    exact = inner.expansion(centre)
    # In the coordinates z = rootᵀ (x − centre), the information of `inner` is the identity.
    # Directions that no vote sees, such as the sum of the skills, are not among them.
    seen, root = _pivoted_cholesky(exact.information)
    whiten = np.zeros_like(root)
    whiten[seen] = linalg.inv(root[seen].T)
    variance = None if score_variance is None else whiten.T @ score_variance @ whiten

    if profiled is None:
        estimate = exact.gradient @ whiten
        covariance = np.eye(len(seen)) if variance is None else variance
        paired = None
    else:
        paired = _WithPairs.of(profiled, centre, whiten, variance)
        estimate = paired.estimate
        covariance = paired.of_sample + paired.of_sampling

    variances, directions = np.linalg.eigh(covariance)
    precisions = 1 / variances.clip(least_variance)
    information = directions * precisions @ directions.T
    # `inner` is scaled up to the greatest precision, so the transformation stretches no direction.
    # A stretch would add skew, and could let the slope run away where the votes are unanimous.
    scale = precisions.max()
    matrix = whiten @ (directions * np.sqrt(precisions / scale) @ directions.T) @ root.T
    slope = root @ (information @ estimate) - scale * exact.gradient @ matrix
    slope_variance = np.square(slope @ whiten @ directions) @ (1 / precisions)
    bend = _BEND / max(slope_variance, 1e-6)
    pairs = paired.given_latent(information, whiten, root) if paired else None
    return Adjustment(inner.reweighted(scale), centre, matrix, slope, bend, pairs)


def _pivoted_cholesky(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of a singular matrix: as many independent rows as its rank, and R with R Rᵀ = `matrix`."""
    sd = np.sqrt(np.diag(matrix).clip(1e-12))
    correlation = matrix / np.outer(sd, sd)
    factor, order, rank, _ = linalg.lapack.dpstrf(correlation, tol=1e-9, lower=True)
    root = np.tril(factor)[np.argsort(order), :rank] * sd[:, None]
    return order[:rank] - 1, root  # LAPACK counts from 1.


class _WithPairs(NamedTuple):
    """The estimate with the pair term integrated out, and the two parts of its covariance.

    `of_sample` is how well the votes give the skills of the clusters that were sampled, and
    `of_sampling` is how far those may lie from the population's. All are in whitened coordinates.
    """

    profiled: ProfiledPairs
    mode: np.ndarray
    covariance: np.ndarray
    estimate: np.ndarray
    of_sample: np.ndarray
    of_sampling: np.ndarray

    @classmethod
    def of(
        cls,
        profiled: ProfiledPairs,
        centre: np.ndarray,
        whiten: np.ndarray,
        score_variance: np.ndarray | None,
    ) -> "_WithPairs":
        held, mode = profiled.at(centre)
        mean, covariance = held.moments(centre)
        information = whiten.T @ held.information(covariance) @ whiten
        absorbed = whiten.T @ profiled.absorbed(covariance) @ whiten
        inverse_left = linalg.inv(information - absorbed)
        estimate = inverse_left @ (held.gradient(mean) @ whiten)

        pair_information = (held.totals * covariance[0, 0]) @ abs(profiled.design)
        dispersion = np.average(profiled.pairs.dispersion, weights=pair_information)
        of_sampling = np.zeros_like(information)
        if score_variance is not None:
            bread = linalg.inv(information)
            of_sampling = bread @ score_variance @ bread - dispersion * bread
        return cls(profiled, mode, covariance, estimate, dispersion * inverse_left, of_sampling)

    def given_latent(
        self, information: np.ndarray, whiten: np.ndarray, root: np.ndarray
    ) -> PairsGivenLatent:
        """By the formula for a conditional normal. `information` is that of the latent values."""
        gain = self.of_sample @ information
        to_coefficients = self.profiled.model.latent.basis @ whiten
        scatter = np.empty((len(gain), 0))
        if self.of_sampling.any():
            variances, directions = np.linalg.eigh(self.of_sample - gain @ self.of_sample)
            scatter = directions * np.sqrt(variances.clip(0))
        coupling, precision = self.profiled.coupling(self.covariance)
        return PairsGivenLatent(
            start=to_coefficients @ (self.estimate - gain @ self.estimate),
            follow=to_coefficients @ gain @ root.T,
            scatter=to_coefficients @ scatter,
            mode=self.mode,
            response=sparse.diags_array(1 / precision) @ coupling,
            sd=np.sqrt(self.profiled.pairs.dispersion / precision),
        )
