"""95% intervals for shares and other statistics of observations that come in clusters."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

RESAMPLES = 2000
_Z = float(special.ndtri(0.975))


class Estimate(NamedTuple):
    """A value, its 95% interval, and the number of observations behind it."""

    value: float
    low: float
    high: float
    n: int


NOTHING = Estimate(np.nan, np.nan, np.nan, 0)


def share(hits: ArrayLike, clusters: ArrayLike) -> Estimate:
    """The share of hits, with Wilson's interval at the effective sample size.

    That size is p(1 − p) over the cluster-robust variance, reduced by (z / t)² for few clusters
    and at most n (Korn and Graubard's adjustment). At a share of 0 or 1 the data say nothing
    about clustering, so each cluster counts once. With one observation per cluster this is
    Wilson's own interval.
    """
    outcomes = np.asarray(hits, dtype=float)
    n = len(outcomes)
    if not n:
        return NOTHING
    p = float(outcomes.mean())
    residuals = _cluster_sums(outcomes - p, clusters)
    groups = len(residuals)
    size = float(groups)
    if 1 < groups < n and 0 < p < 1:
        variance = groups / (groups - 1) * (residuals @ residuals) / n**2
        few = (_Z / special.stdtrit(groups - 1, 0.975)) ** 2
        size = few * p * (1 - p) / max(variance, p * (1 - p) / n)
    centre = (p + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    half = _Z * np.sqrt(p * (1 - p) / size + (_Z / (2 * size)) ** 2) / (1 + _Z**2 / size)
    return Estimate(p, 0.0 if p == 0 else centre - half, 1.0 if p == 1 else centre + half, n)


def paired_difference(first: ArrayLike, second: ArrayLike, clusters: ArrayLike) -> Estimate:
    """The difference of two shares of paired observations.

    The two intervals are combined by Newcombe's square-and-add rule, with the correlation of the
    clusters' residuals. Unlike a bootstrap, it keeps a width when neither side has a hit.
    """
    a = share(first, clusters)
    b = share(second, clusters)
    if not a.n:
        return NOTHING
    u = _cluster_sums(np.asarray(first, dtype=float) - a.value, clusters)
    v = _cluster_sums(np.asarray(second, dtype=float) - b.value, clusters)
    scale = np.sqrt((u @ u) * (v @ v))
    r = (u @ v) / scale if scale > 1e-12 else 0.0
    if r > 0:  # A few clusters can agree perfectly by chance, which would leave no width.
        r *= max(len(u) - 2, 0) / len(u)

    def reach(x: float, y: float) -> float:
        return float(np.sqrt(x * x + y * y - 2 * r * x * y))

    gap = a.value - b.value
    low = gap - reach(a.value - a.low, b.high - b.value)
    return Estimate(gap, low, gap + reach(a.high - a.value, b.value - b.low), a.n)


Statistic = Callable[[NDArray, NDArray, NDArray], float]


def bootstrap(
    statistic: Statistic, x: ArrayLike, y: ArrayLike, clusters: ArrayLike, seed: int
) -> Estimate:
    """`statistic(x, y, weights)` with a percentile interval from resampling whole clusters.

    The statistic gets each distinct pair once, as codes in the sorted order of the values. There
    is no interval where resampling cannot show one: when every resample gives the same value,
    or over a tenth give none.
    """
    values = np.stack([np.asarray(x), np.asarray(y)])
    n = values.shape[1]
    if not n:
        return NOTHING
    codes = np.unique(values, return_inverse=True)[1].reshape(values.shape)
    (xs, ys), pair = np.unique(codes, axis=1, return_inverse=True)
    cluster, names = pd.factorize(np.asarray(clusters))
    rng = np.random.default_rng(seed)

    def resampled() -> float:
        times = np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))
        return statistic(xs, ys, np.bincount(pair.ravel(), times[cluster]))

    with np.errstate(invalid="ignore", divide="ignore"):
        value = float(statistic(xs, ys, np.bincount(pair.ravel()).astype(float)))
        draws = np.array([resampled() for _ in range(RESAMPLES)])
    draws = draws[np.isfinite(draws)]
    if len(draws) < 0.9 * RESAMPLES or np.ptp(draws) < 1e-12:
        return Estimate(value, np.nan, np.nan, n)
    low, high = np.quantile(draws, [0.025, 0.975])
    return Estimate(value, float(low), float(high), n)


def kappa(x: NDArray, y: NDArray, weights: NDArray) -> float:
    """Cohen's kappa of weighted pairs of codes."""
    p = weights / weights.sum()
    size = max(x.max(), y.max()) + 1
    chance = np.bincount(x, p, size) @ np.bincount(y, p, size)
    return (p[x == y].sum() - chance) / (1 - chance) if chance < 1 - 1e-12 else np.nan


def spearman(x: NDArray, y: NDArray, weights: NDArray) -> float:
    """Spearman's correlation of weighted pairs of codes, with ties at their mean rank."""
    u = _centred_ranks(x, weights)
    v = _centred_ranks(y, weights)
    return weights @ (u * v) / np.sqrt((weights @ u**2) * (weights @ v**2))


def _centred_ranks(codes: NDArray, weights: NDArray) -> NDArray:
    counts = np.bincount(codes, weights)
    return (np.cumsum(counts) - counts / 2 - weights.sum() / 2)[codes]


def _cluster_sums(values: NDArray, clusters: ArrayLike) -> NDArray:
    return np.bincount(pd.factorize(np.asarray(clusters))[0], values)
