"""The posterior mode of Davidson's model on counts by pair: the skills, followed by log ν.

The search starts from the counts alone, never from an earlier mode. So the result does not depend
on when it was last asked for, and every worker gets the same one.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from humaine.model.newton import Expansion, Prior, find_mode
from humaine.pairing.likelihood import compiled, information_times, log_normaliser, moments
from humaine.pairing.tally import PairCounts


def mode(prior: Prior, counts: PairCounts) -> np.ndarray:
    """The point of highest posterior density, by Newton's method."""
    likelihood = _Likelihood(counts)
    sparse_prior = _SparsePrior(prior.mean, prior.precision, counts.pairs)
    start = prior.mean
    if prior.precision.ndim == 1 and not np.count_nonzero(start[:-1]):
        # The likelihood curves most at equal skills, so a step from there needs no line search.
        ties = counts.observed.item(-1)
        start = start.copy()
        start[-1] = math.log((2 * ties + 2) / (counts.total - ties + 2))
        start = sparse_prior.posterior(likelihood.expansion(start)).mean
    # Newton's method converges quadratically, and the faster the more votes there are. A last step
    # this short, in squared posterior sds, leaves an error far below what selection could notice.
    last_step = min(max(0.01, 0.001 * counts.total), 0.2)
    _, posterior = find_mode(likelihood, sparse_prior, likelihood.expansion(start), last_step)
    return posterior.mean


class _Likelihood(NamedTuple):
    """The counts, as `find_mode` takes them. The information stays sparse."""

    counts: PairCounts

    def log_likelihood(self, point: np.ndarray) -> float:
        counts = self.counts
        return counts.observed.dot(point) - log_normaliser(point, counts.pairs, counts.votes)

    def expansion(self, point: np.ndarray) -> Expansion:
        information: Any
        expected, information = moments(point, self.counts.pairs, self.counts.votes)
        return Expansion(point, self.counts.observed - expected, information)


class _Step(NamedTuple):
    mean: np.ndarray


@dataclass(frozen=True, eq=False)
class _SparsePrior(Prior):
    """A prior that takes Newton's step with no matrix to fill or factorise."""

    pairs: np.ndarray

    def log_density(self, point: np.ndarray) -> float:
        away = point - self.mean
        return _times(self.precision, away).dot(away) / -2

    def posterior(self, expansion: Expansion) -> Any:
        gradient = expansion.gradient + _times(self.precision, self.mean - expansion.point)
        step = _newton_step(gradient, *expansion.information, self.pairs, self.precision)
        return _Step(expansion.point + step)


@compiled
def _newton_step(
    gradient: np.ndarray,
    diagonal: np.ndarray,
    with_ties: np.ndarray,
    of_gaps: np.ndarray,
    pairs: np.ndarray,
    prior_precision: np.ndarray,
) -> np.ndarray:
    """Solve (information + prior precision) · step = gradient.

    The method is conjugate gradients, preconditioned by the diagonal. It is written out because
    at 28 items one iteration of SciPy's costs more than this whole solution.
    """
    size = len(gradient)
    preconditioner = np.empty(size)
    for i in range(size):
        prior = prior_precision[i] if prior_precision.ndim == 1 else prior_precision[i, i]
        preconditioner[i] = 1 / (diagonal[i] + prior)

    step = np.zeros(size)
    direction = np.zeros(size)
    residual = gradient.copy()
    first_norm = np.inf
    previous_norm = np.inf
    for iteration in range(10 * size):
        norm = 0.0
        plain_norm = 0.0
        for i in range(size):
            norm += residual[i] ** 2 * preconditioner[i]
            plain_norm += residual[i] ** 2
        if iteration == 0:
            first_norm = norm
        # Far from the mode a rough step will do. Near it, only the plain norm bounds the error.
        if plain_norm < 1e-8 or (first_norm > 1 and norm < 1e-4 * first_norm):
            break
        for i in range(size):
            direction[i] = residual[i] * preconditioner[i] + norm / previous_norm * direction[i]
        of_votes = information_times(diagonal, with_ties, of_gaps, pairs, direction)
        of_prior = _times(prior_precision, direction)
        curvature = 0.0
        for i in range(size):
            curvature += direction[i] * (of_votes[i] + of_prior[i])
        for i in range(size):
            step[i] += norm / curvature * direction[i]
            residual[i] -= norm / curvature * (of_votes[i] + of_prior[i])
        previous_norm = norm
    return step


@compiled
def _times(precision: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """A prior's precision, which is a matrix or its diagonal, times a vector."""
    product = np.zeros(len(vector))
    for i in range(len(vector)):
        if precision.ndim == 1:
            product[i] = precision[i] * vector[i]
        else:
            for j in range(len(vector)):
                product[i] += precision[i, j] * vector[j]
    return product
