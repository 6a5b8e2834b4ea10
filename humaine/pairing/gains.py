"""What one more vote on each pair is worth, under the `ranking` and `best` policies.

Take a gap between two items with posterior mean d and standard deviation s. If the votes still
to come remove a share r of its variance, the chance that the two end up misordered is
2·T(d/s, √((1 − r)/r)), with Owen's T. A small further cut in the variance lowers that chance in
proportion to the gap's *stake*, exp(−d² / (2·r·s²)) / s². A vote on one pair cuts the variance of
every gap, and its gain is the sum of these cuts, each times its stake.

We take r = 1/2: the study goes on about as long again. Looking only one vote ahead would not do,
for one vote hardly ever changes an order and nearly every gain would be zero.
"""

import math

import numpy as np
from numba import njit

from humaine.pairing.lottery import Worth
from humaine.pairing.posterior import Belief, lead_and_tie

_STILL_TO_LEARN = 0.5


def gains(belief: Belief, active: np.ndarray, best_only: bool) -> Worth:
    """What a vote on each pair is worth.

    With `best_only`, only the gaps between the leader and the other items have a stake.
    """
    mean, covariance = belief.mean, belief.covariance
    leader = int(np.where(active, mean[:-1], -np.inf).argmax()) if best_only else -1
    stakes = _stakes(mean, covariance, active, leader)
    return _gains(mean, covariance, covariance @ stakes @ covariance)


@njit(cache=True, nogil=True, error_model="numpy")
def _across(matrix: np.ndarray, i: int, j: int) -> float:
    """The quadratic form of a symmetric matrix in the contrast of i and j."""
    return matrix[i, i] + matrix[j, j] - 2 * matrix[i, j]


@njit(cache=True, nogil=True, error_model="numpy")
def _stakes(
    mean: np.ndarray, covariance: np.ndarray, active: np.ndarray, leader: int
) -> np.ndarray:
    """The Laplacian of the graph whose edges are the gaps that matter, weighted by stake."""
    size = len(active)
    distance = np.full((size, size), np.inf)
    nearest = np.inf
    for i in range(size):
        for j in range(i + 1, size):
            if active[i] and active[j] and (leader < 0 or i == leader or j == leader):
                distance[i, j] = (mean[i] - mean[j]) ** 2 / _across(covariance, i, j)
                nearest = min(nearest, distance[i, j])
    laplacian = np.zeros((size + 1, size + 1))
    for i in range(size):
        for j in range(i + 1, size):
            # Relative to the nearest gap, so that a settled ranking does not underflow to zero.
            excess = (distance[i, j] - nearest) / _STILL_TO_LEARN
            if excess < 40:
                stake = math.exp(-excess / 2) / _across(covariance, i, j)
                laplacian[i, i] += stake
                laplacian[j, j] += stake
                laplacian[i, j] = laplacian[j, i] = -stake
    return laplacian


@njit(cache=True, nogil=True, error_model="numpy")
def _gains(mean: np.ndarray, covariance: np.ndarray, reach: np.ndarray) -> Worth:
    size = len(mean) - 1
    worth = np.exp(mean)
    gain, anchor = np.zeros((size, size)), np.zeros((size, size))
    for i in range(size):
        for j in range(i + 1, size):
            lead, tie = lead_and_tie(worth[i], worth[j], worth[size])
            information = 1 - tie - lead * lead
            cut = information / (1 + information * _across(covariance, i, j))
            gain[i, j] = max(cut * _across(reach, i, j), 0.0)
            anchor[i, j] = max(information, 0.0) * (mean[i] - mean[j]) ** 2
    return gain, anchor
