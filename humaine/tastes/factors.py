"""How many factors the votes support."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from humaine.model.counts import RATER
from humaine.tastes.comparisons import Comparisons
from humaine.tastes.learning import learn, without_factors
from humaine.tastes.propagation import Parameters, Propagation

MOST_FACTORS = 3
MOST_ITEMS = 300
LEVEL = 0.02
_FLIPS = 299
_FLIPS_AT_ONCE = 50


def fit_tastes(votes: Comparisons, rng: np.random.Generator) -> Propagation:
    """Add factors for as long as a test finds covariance left over."""
    state = without_factors(votes)
    # I items have I − 1 contrasts, and ψ takes the variance of the last.
    most = min(MOST_FACTORS, votes.n_items - 2) if votes.n_items <= MOST_ITEMS else 0
    for _ in range(most):
        scores = _covariance_scores(state)
        total = votes.rater_weight @ scores
        if _p_value(scores, votes.rater_weight, rng) > LEVEL:
            break
        _add_factor(state, total.reshape(votes.n_items, votes.n_items))
        learn(state, votes.rater_weight)
    return state


def _covariance_scores(state: Propagation) -> sparse.csr_array:
    """The derivative of each rater's log-likelihood by the covariance of tastes: (rater, entry).

    It is (ggᵀ − W) / 2, where g and W are the gradient and the information for the rater's mean.
    """
    roots = state.nests[0].roots
    solution = state.solutions[0]
    n_items = state.votes.n_items
    scores = -solution.absorbed.precision
    roots.add_outer(scores, solution.loaded, solution.loaded_covariance)
    roots.add_outer(scores, solution.gradient[None], solution.gradient[None])
    row, column = roots.entry_slots()
    entry = roots.item[row] * n_items + roots.item[column]
    ends = np.r_[0, np.cumsum(roots.sizes**2)]
    return sparse.csr_array((scores / 2, entry, ends), shape=(len(roots.sizes), n_items**2))


def _p_value(scores: sparse.csr_array, weight: np.ndarray, rng: np.random.Generator) -> float:
    """Of the squared length of the summed scores, against sums in which raters have random signs.

    If the covariance is right, each rater's score has mean zero, whatever the shape of tastes.
    """
    observed = _squared_length((weight @ scores)[:, None])[0]
    larger = 0
    for start in range(0, _FLIPS, _FLIPS_AT_ONCE):
        shape = (len(weight), min(_FLIPS_AT_ONCE, _FLIPS - start))
        signs = 2.0 * rng.integers(2, size=shape, dtype=np.int8) - 1
        flipped = _squared_length(scores.T @ (signs * weight[:, None]))
        larger += int((flipped >= observed).sum())
        if larger >= LEVEL * (_FLIPS + 1):  # It can no longer pass.
            return 1.0
        if observed > 3 * flipped.max():  # No flip will come near.
            break
    return (larger + 1) / (_FLIPS + 1)


def _squared_length(sums: np.ndarray) -> np.ndarray:
    """Of matrices (entry, matrix), less the part that a change in ψ would explain."""
    n_items = round(len(sums) ** 0.5)
    trace = sums[:: n_items + 1].sum(axis=0)
    return (sums**2).sum(axis=0) - trace**2 / (n_items - 1)


def _add_factor(state: Propagation, score: np.ndarray) -> None:
    """Along the direction in which the likelihood rises most, with some of the raters' variance."""
    old = state.parameters
    n_items = len(score)
    centring = np.eye(n_items) - 1 / n_items
    # The constant vector, which no vote can see, is pushed to the bottom of the spectrum.
    _, vectors = np.linalg.eigh(centring @ score @ centring - np.abs(score).sum() / n_items)
    moved = old.shares[RATER] * min(0.3, 2 / n_items)
    direction = vectors[:, -1][None]
    loading = direction * np.sqrt(moved / Parameters.share_of(direction))
    shares = old.shares | {RATER: old.shares[RATER] - moved}
    state.move_to(replace(old, shares=shares, loadings=np.vstack([old.loadings, loading])))
