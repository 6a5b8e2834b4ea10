"""The Laplace posterior of Davidson's model that guides selection.

It is computed from counts alone, always from the same starting point. So it does not depend on
the order of votes or on when it was last asked for, and every worker gets the same one.
The parameters are the skills, followed by log ν.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numba import njit
from scipy.linalg import lapack

from humaine.pairing.tally import Tally
from humaine.spec import Priors

_MOST_STEPS = 100
# Newton's method converges quadratically: a step this short, in squared posterior standard
# deviations, leaves an error far below anything that selection could notice.
_LAST_STEP = 0.01
_LONGEST_STEP = 2.0
_NO_VARIANCE = 1e-10
_LARGEST_BLOCK = 64


@dataclass(frozen=True, slots=True)
class Gaussian:
    mean: np.ndarray
    precision: np.ndarray


@dataclass(frozen=True, slots=True)
class Belief:
    """Skills and log ν: their mean and covariance given the votes.

    `eventual` is the covariance once the pairs in progress have their votes too.
    """

    mean: np.ndarray
    covariance: np.ndarray
    eventual: np.ndarray


class Posterior:
    """Beliefs about everyone's skills or a group's. Fits are kept until the next vote."""

    def __init__(self, group_sd: float) -> None:
        self._group_sd = group_sd
        self._fits: dict[str | None, tuple[np.ndarray, np.ndarray]] = {}
        self._other_modes: dict[str, np.ndarray] = {}
        self._fits_at = (0, 0)

    def belief(self, everyone: Tally, group: str | None, own: Tally) -> Belief:
        """The belief about `group`, whose votes are `own`, or else about everyone.

        The posterior from all other raters, widened by how much a group may differ from them,
        is the prior for the group's own votes. That takes two fits however many groups there are.
        """
        size = len(everyone.net_wins)
        if self._fits_at != (size, everyone.total):
            self._fits, self._other_modes, self._fits_at = {}, {}, (size, everyone.total)
        prior = _prior(size)
        if group is None:
            return self._belief(None, lambda _: prior, everyone, everyone)
        others = everyone.without(own)
        if group not in self._other_modes:
            self._other_modes[group] = _mode(prior, others)
        mean = self._other_modes[group]

        def borrowed(eventually: bool) -> Gaussian:
            votes = others.planned if eventually else others.votes
            return Gaussian(mean, self._widened(_expand(mean, votes, prior.precision)[1]))

        return self._belief(group, borrowed, own, everyone)

    def _belief(
        self, group: str | None, prior: Callable[[bool], Gaussian], own: Tally, everyone: Tally
    ) -> Belief:
        """`prior(eventually)` is the prior now, or once others' pairs in progress are in."""
        if group not in self._fits:
            mean = _mode(now := prior(False), own)
            self._fits[group] = mean, _covariance(mean, own.votes, now)
        mean, covariance = self._fits[group]
        if everyone.planned.sum() == everyone.total:
            return Belief(mean, covariance, covariance)
        return Belief(mean, covariance, _covariance(mean, own.planned, prior(True)))

    def _widened(self, precision: np.ndarray) -> np.ndarray:
        """(P⁻¹ + v·I)⁻¹ for a group's variance v, with one inverse in place of two."""
        variance, diagonal = self._group_sd**2, slice(None, None, len(precision) + 1)
        if variance < _NO_VARIANCE:
            return precision
        scaled = variance * precision
        scaled.flat[diagonal] += 1
        widened = _inverse(scaled)
        widened.flat[diagonal] -= 1
        widened /= -variance
        return widened


def _covariance(mean: np.ndarray, votes: np.ndarray, prior: Gaussian) -> np.ndarray:
    return _inverse(_expand(mean, votes, prior.precision)[1])


@lru_cache(maxsize=4)
def _prior(size: int) -> Gaussian:
    priors = Priors()
    mean = np.append(np.zeros(size), priors.log_nu_mean)
    sd = np.append(np.full(size, priors.skill_sd), priors.log_nu_sd)
    return Gaussian(mean, np.diag(sd**-2))


def _mode(prior: Gaussian, tally: Tally) -> np.ndarray:
    """The posterior mode, by Newton's method with step halving."""
    observed = np.append(tally.net_wins, tally.ties)
    model = (observed, tally.votes, prior.mean, prior.precision)
    point = prior.mean
    height = _log_density(point, *model)
    for _ in range(_MOST_STEPS):
        slope, precision = _slope(point, *model)
        step = lapack.dposv(precision.T, slope, lower=True, overwrite_a=True)[1]
        if step @ slope < _LAST_STEP:
            return point + step
        point, height = _climb(point, height, step, model)
    return point


def _inverse(matrix: np.ndarray) -> np.ndarray:
    """The inverse of a positive definite matrix, which is overwritten."""
    # LAPACK directly: at 28 items, SciPy's checks would cost more than the arithmetic.
    root = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)[0]
    _invert_lower(root)
    return root.T @ root


def _invert_lower(triangle: np.ndarray) -> None:
    """In place, and by halves: at 300 items, products of blocks are quicker than LAPACK's own."""
    if len(triangle) <= _LARGEST_BLOCK:
        triangle[:] = lapack.dtrtri(triangle, lower=True)[0]
        return
    half = len(triangle) // 2
    first, second = triangle[:half, :half], triangle[half:, half:]
    _invert_lower(first)
    _invert_lower(second)
    triangle[half:, :half] = -(second @ triangle[half:, :half] @ first)


@njit(cache=True, nogil=True, error_model="numpy")
def _expand(
    point: np.ndarray, votes: np.ndarray, prior_precision: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The expected net wins and ties at `point`, and the posterior precision there."""
    size = len(votes)
    worth = np.exp(point)
    expected = np.zeros(size + 1)
    precision = prior_precision.copy()
    for i in range(size):
        for j in range(i + 1, size):
            count = votes[i, j]
            if count == 0:
                continue
            lead, tie = lead_and_tie(worth[i], worth[j], worth[size])
            information = count * (1 - tie - lead * lead)
            expected[i] += count * lead
            expected[j] -= count * lead
            expected[size] += count * tie
            precision[i, i] += information
            precision[j, j] += information
            precision[i, j] -= information
            precision[j, i] -= information
            precision[size, i] -= count * lead * tie
            precision[size, j] += count * lead * tie
            precision[size, size] += count * tie * (1 - tie)
        precision[i, size] = precision[size, i]
    return expected, precision


@njit(cache=True, nogil=True, error_model="numpy")
def lead_and_tie(worth_a: float, worth_b: float, nu: float) -> tuple[float, float]:
    """P(a) − P(b) and P(tie), from exp(skill) of each item."""
    a, tie, b = worth_a * worth_a, nu * worth_a * worth_b, worth_b * worth_b
    scale = 1 / (a + tie + b)
    return (a - b) * scale, tie * scale


@njit(cache=True, nogil=True, error_model="numpy")
def _log_density(
    point: np.ndarray,
    observed: np.ndarray,
    votes: np.ndarray,
    prior_mean: np.ndarray,
    prior_precision: np.ndarray,
) -> float:
    size = len(votes)
    worth = np.exp(point)
    offset = point - prior_mean
    total = 0.0
    for i in range(size + 1):
        total += observed[i] * point[i]
        for j in range(size + 1):
            total -= offset[i] * prior_precision[i, j] * offset[j] / 2
        for j in range(i + 1, size):
            if votes[i, j]:
                odds = worth[i] / worth[j]
                total -= votes[i, j] * math.log(odds + worth[size] + 1 / odds)
    return total


@njit(cache=True, nogil=True, error_model="numpy")
def _slope(
    point: np.ndarray,
    observed: np.ndarray,
    votes: np.ndarray,
    prior_mean: np.ndarray,
    prior_precision: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient of `_log_density`, and the posterior precision."""
    slope, precision = _expand(point, votes, prior_precision)
    for i in range(len(point)):
        slope[i] = observed[i] - slope[i]
        for j in range(len(point)):
            slope[i] -= prior_precision[i, j] * (point[j] - prior_mean[j])
    return slope, precision


@njit(cache=True, nogil=True, error_model="numpy")
def _climb(
    point: np.ndarray, height: float, step: np.ndarray, model: tuple[np.ndarray, ...]
) -> tuple[np.ndarray, float]:
    """Take the step, halved until it leads uphill."""
    share = 1.0
    for length in step:
        share = min(share, _LONGEST_STEP / abs(length))
    while True:
        reached = point + share * step
        new_height = _log_density(reached, *model)
        if not new_height < height:
            return reached, new_height
        share /= 2
