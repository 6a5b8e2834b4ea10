"""Draws of raters' tastes from their posteriors."""

import math

import numpy as np

from humaine.compiling import compiled
from humaine.tastes.propagation import Propagation


def drawn_tastes(
    state: Propagation, raters: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For each of some raters: the factors z (person, factor), and the rest e (person, item).

    The factors are drawn first, and then e given z. On an item that a rater never saw, e has its
    prior. Draws are quickest if those of one rater come together.
    """
    slots = state.rater_slots
    posterior = state.raters
    root = np.linalg.cholesky(posterior.factor_covariance)
    standard = rng.standard_normal((len(raters), root.shape[-1]))
    factors = posterior.factors[raters] + np.einsum("pkl,pl->pk", root[raters], standard)

    # The regression of e on the standardised factors, and the covariance of its residuals.
    unmixing = np.linalg.inv(root)[slots.cluster]
    slopes = np.ascontiguousarray(np.einsum("skl,ls->ks", unmixing, posterior.own_with_factors))
    residual = posterior.own_covariance()
    slots.add_outer(residual, -slopes, slopes)

    sd = np.sqrt(posterior.own.prior_variance)
    own = rng.normal(0, sd, (len(raters), state.votes.n_items))
    layout = (slots.rows, slots.bounds, slots.item)
    _condition(*layout, raters, posterior.own.mean, slopes, standard, residual / sd**2, own)
    return factors, own


@compiled
def _condition(
    rows: np.ndarray,
    bounds: np.ndarray,
    item: np.ndarray,
    raters: np.ndarray,
    mean: np.ndarray,
    slopes: np.ndarray,
    standard: np.ndarray,
    covariance: np.ndarray,
    own: np.ndarray,
) -> None:
    """Turn independent draws of the prior, in `own`, into draws of each rater's posterior."""
    root = np.empty((0, 0))
    independent = np.empty(own.shape[1])
    for person, rater in enumerate(raters):
        start = bounds[rater]
        size = bounds[rater + 1] - start
        if size > len(root):
            root = np.empty((size, size))
        if person == 0 or rater != raters[person - 1]:
            _cholesky(rows, start, size, covariance, root)
        for i in range(size):
            independent[i] = own[person, item[start + i]]
            drawn = mean[start + i]
            for k in range(len(slopes)):
                drawn += slopes[k, start + i] * standard[person, k]
            for j in range(i + 1):
                drawn += root[i, j] * independent[j]
            own[person, item[start + i]] = drawn


@compiled
def _cholesky(
    rows: np.ndarray, start: int, size: int, matrix: np.ndarray, root: np.ndarray
) -> None:
    """The lower Cholesky factor of one cluster's block."""
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[rows[start + i] + start + j]
            for k in range(j):
                rest -= root[i, k] * root[j, k]
            root[i, j] = math.sqrt(rest) if i == j else rest / root[j, j]


def as_ranked(state: Propagation, utility: np.ndarray, raters: np.ndarray) -> np.ndarray:
    """If each rater gave one ranking, their drawn utilities are rearranged to follow it.

    The exact posterior never contradicts that ranking, but its normal approximation can.
    """
    assert state.votes.ranks is not None
    roots = state.rater_slots
    tier = roots.by_slot(state.votes.ranks.tier)
    for size in np.unique(roots.sizes[raters]):
        person = np.flatnonzero(roots.sizes[raters] == size)[:, None]
        slots = roots.bounds[raters[person]] + np.arange(size)
        drawn = utility[person, roots.item[slots]]
        from_last = np.take_along_axis(slots, np.lexsort((drawn, tier[slots])), axis=1)
        utility[person, roots.item[from_last]] = np.sort(drawn)
    return utility
