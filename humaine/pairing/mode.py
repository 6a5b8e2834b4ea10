"""The posterior mode of Davidson's model on counts by pair: the skills, followed by log ν.

The search starts from the counts alone, never from an earlier mode. So the result does not depend
on when it was last asked for, and every worker gets the same one.
"""

import math

import numpy as np

from humaine.compiling import compiled
from humaine.model.newton import Prior
from humaine.pairing.likelihood import information_times, log_normaliser, moments
from humaine.pairing.tally import PairCounts

_MOST_STEPS = 100


def mode(prior: Prior, counts: PairCounts) -> np.ndarray:
    """The point of highest posterior density."""
    start = prior.mean.copy()
    start[-1] = _first_log_nu(prior, counts)
    # Newton's method converges quadratically, and the faster the more votes there are. A last step
    # this short, in squared posterior sds, leaves an error far below what selection could notice.
    last_step = min(max(0.01, 0.001 * counts.total), 0.2)
    return _newton(
        start, last_step, counts.observed, counts.pairs, counts.votes, prior.mean, prior.precision
    )


def _first_log_nu(prior: Prior, counts: PairCounts) -> float:
    """What the share of ties would give if all items were equal, weighed against the prior."""
    ties = counts.observed.item(-1) + 1
    decided = counts.total + 2 - ties
    information = ties * decided / (ties + decided)
    precision = prior.precision.item(-1)
    weighted = information * math.log(2 * ties / decided) + precision * prior.mean.item(-1)
    return weighted / (information + precision)


@compiled
def _newton(
    point: np.ndarray,
    last_step: float,
    observed: np.ndarray,
    pairs: np.ndarray,
    votes: np.ndarray,
    prior_mean: np.ndarray,
    prior_precision: np.ndarray,
) -> np.ndarray:
    """Newton's method as in `humaine.model.newton`, but compiled, and with no matrix."""
    log_density = _log_posterior(point, observed, pairs, votes, prior_mean, prior_precision)
    for _ in range(_MOST_STEPS):
        expected, diagonal, with_ties, of_gaps = moments(point, pairs, votes)
        gradient = observed - expected + _times(prior_precision, prior_mean - point)
        step = _newton_step(gradient, diagonal, with_ties, of_gaps, pairs, prior_precision)
        if (step * gradient).sum() < last_step:
            return point + step
        # Far from the mode a step may overshoot, so it is halved until it gains.
        before = log_density
        for _ in range(_MOST_STEPS):
            trial = point + step
            log_density = _log_posterior(trial, observed, pairs, votes, prior_mean, prior_precision)
            if log_density >= before:
                break
            step = step / 2
        point = point + step
    return point


@compiled
def _log_posterior(
    point: np.ndarray,
    observed: np.ndarray,
    pairs: np.ndarray,
    votes: np.ndarray,
    prior_mean: np.ndarray,
    prior_precision: np.ndarray,
) -> float:
    away = point - prior_mean
    log_prior = -(away * _times(prior_precision, away)).sum() / 2
    return log_prior + (observed * point).sum() - log_normaliser(point, pairs, votes)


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
