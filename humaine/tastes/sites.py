"""The steps of expectation propagation that concern one vote at a time.

A vote's *site* is the normal factor exp(h t − p t² / 2) that stands in for its likelihood, where t
is its difference in utility. Its *cavity* is the normal distribution that all other votes give t.
"""

import math
from typing import NamedTuple

import numpy as np

from humaine.compiling import compiled

_DAMPING = 0.9  # All sites move at once, so whole steps would overshoot.
_FAR = 30.0  # So many sds from the mean, the normal density is still a number.


class Tilted(NamedTuple):
    """The chance of each vote under its cavity, and the derivatives of its log."""

    chance: np.ndarray
    slope: np.ndarray  # by the mean
    curvature: np.ndarray  # minus the second derivative by the mean
    cut_slope: np.ndarray  # by the log of a factor on the cuts


def tilted(lower: np.ndarray, upper: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> Tilted:
    """For the event that a normal variable lies between `lower` and `upper`."""
    results = np.empty((4, len(mean)))
    _tilt(lower, upper, mean, variance, results)
    return Tilted(*results)


@compiled
def _tilt(
    lower: np.ndarray, upper: np.ndarray, mean: np.ndarray, variance: np.ndarray, out: np.ndarray
) -> None:
    for vote in range(len(mean)):
        # An interval above the mean is mirrored, since Φ is accurate only in its lower tail.
        sign = -1.0 if lower[vote] + upper[vote] > 2 * mean[vote] else 1.0
        scale = sign / math.sqrt(variance[vote])
        first = (lower[vote] - mean[vote]) * scale
        second = (upper[vote] - mean[vote]) * scale
        high = max(first, second)
        low = min(first, second)
        if high < 1 - _FAR:
            high = 1 - _FAR
            low = -_FAR

        chance = math.erfc(-high * math.sqrt(0.5)) / 2
        density = math.exp(-high * high / 2) * (2 * math.pi) ** -0.5
        pull = -density
        stretch = high * density
        if low > -_FAR:
            chance -= math.erfc(-low * math.sqrt(0.5)) / 2
            density = math.exp(-low * low / 2) * (2 * math.pi) ** -0.5
            pull += density
            stretch -= low * density
        pull /= chance
        stretch /= chance
        out[0, vote] = chance
        out[1, vote] = pull * scale
        out[2, vote] = min(max(pull * pull + stretch, 0.0), 1.0) * scale * scale
        out[3, vote] = stretch - mean[vote] * pull * scale


@compiled
def refine(slope: np.ndarray, curvature: np.ndarray, cavity: np.ndarray, site: np.ndarray) -> None:
    """Move each site so that site × cavity gets the mean and the variance of likelihood × cavity.

    The rows of `cavity` are its mean and variance, and those of `site` are p and h.
    """
    for vote in range(len(slope)):
        widening = 1 / (1 - curvature[vote] * cavity[1, vote])
        precision = curvature[vote] * widening
        shift = slope[vote] * widening + precision * cavity[0, vote]
        site[0, vote] += _DAMPING * (precision - site[0, vote])
        site[1, vote] += _DAMPING * (shift - site[1, vote])


@compiled
def leave_out(
    mean: np.ndarray, variance: np.ndarray, count: np.ndarray, site: np.ndarray, cavity: np.ndarray
) -> None:
    """Find each cavity, by dividing the posterior of t by the vote's site."""
    for vote in range(len(mean)):
        # A vote that is held out, with no count, has no site in the posterior.
        removed = variance[vote] if count[vote] > 0 else 0.0
        widening = 1 / (1 - site[0, vote] * removed)
        cavity[0, vote] = (mean[vote] - site[1, vote] * removed) * widening
        cavity[1, vote] = variance[vote] * widening


def log_integrals(site: np.ndarray, cavity: np.ndarray) -> np.ndarray:
    """log ∫ site × cavity, for each vote."""
    precision, shift = site
    mean, variance = cavity
    widening = 1 + precision * variance
    exponent = (shift**2 * variance + mean * (2 * shift - precision * mean)) / widening
    return (exponent - np.log(widening)) / 2
