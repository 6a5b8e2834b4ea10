"""Pareto-smoothed importance weights (Vehtari et al. 2024), and resampling by them.

ArviZ has the smoothing too, and the tests compare with it, but importing ArviZ takes longer
than a whole fit.
"""

import numpy as np
from scipy.special import exprel, softmax


def smoothed_weights(log_weights: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights that sum to 1, the largest replaced by their expected values, and Pareto's k."""
    if not np.isfinite(log_weights).any():
        return np.full(len(log_weights), 1 / len(log_weights)), np.inf
    weights = np.exp(log_weights - log_weights.max())
    tail_size = int(np.ceil(min(len(weights) / 5, 3 * np.sqrt(len(weights)))))
    order = np.argsort(weights, kind="stable")
    tail = order[-tail_size:]
    cutoff = weights[order[-tail_size - 1]]
    excess = weights[tail] - cutoff
    if excess[tail_size // 4] < 1e-100:  # A few draws hold all the weight.
        return weights / weights.sum(), np.inf

    k, scale = _fit_pareto(excess)
    # The generalised Pareto's quantile at p is scale · ((1 − p)^−k − 1) / k.
    exponential = -np.log1p(-(np.arange(tail_size) + 0.5) / tail_size)
    quantiles = scale * exponential * exprel(k * exponential)
    weights[tail] = np.minimum(cutoff + quantiles, 1)
    return weights / weights.sum(), k


def _fit_pareto(excess: np.ndarray) -> tuple[float, float]:
    """The shape k and the scale of a generalised Pareto, for sorted values.

    This is the estimate of Zhang and Stephens (2009): the posterior mean of −k / scale on a grid,
    under the likelihood with k profiled out.
    """
    n = len(excess)
    grid_size = 30 + int(np.sqrt(n))
    first_quartile = excess[int(n / 4 + 0.5) - 1]
    offsets = 1 - np.sqrt(grid_size / (np.arange(grid_size) + 0.5))
    ratios = 1 / excess[-1] + offsets / (3 * first_quartile)

    shapes = np.log1p(-np.outer(ratios, excess)).mean(axis=1)
    log_likelihood = n * (np.log(-ratios / shapes) - shapes - 1)
    ratio = ratios @ softmax(log_likelihood)
    k = np.log1p(-ratio * excess).mean()
    # Vehtari and others add a weak prior: ten observations at 0.5.
    return float((n * k + 5) / (n + 10)), float(-k / ratio)


def resample(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Indices by systematic resampling, shuffled so that any run of them is a fair sample."""
    points = (np.arange(size) + rng.random()) / size
    return rng.permutation(np.searchsorted(np.cumsum(weights)[:-1], points))


def effective_size(weights: np.ndarray) -> float:
    """Kish's effective sample size."""
    return float(weights.sum() ** 2 / np.square(weights).sum())
