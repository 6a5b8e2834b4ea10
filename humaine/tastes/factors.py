"""How many factors the votes support."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from humaine.model.counts import RATER
from humaine.tastes.comparisons import Comparisons
from humaine.tastes.learning import first_fit, learn
from humaine.tastes.parameters import factor_share
from humaine.tastes.propagation import Propagation
from humaine.tastes.skew import with_gumbel_noise

MOST_FACTORS = 3
MOST_ITEMS = 300
LEVEL = 0.02
_STRICT_LEVEL = 0.004
_PILOT_VOTES = 6000
_FEWEST_PILOT_RATERS = 200
_LEAST_GAIN = 3.0  # In log-likelihood. Unanimous votes can pass the test, but gain nothing.
_FLIPS = 299
_FLIPS_AT_ONCE = 20


def fit_tastes(votes: Comparisons, rng: np.random.Generator) -> Propagation:
    """With as many factors as the votes support.

    With many raters, most of the climbing is done on a sample of them. A factor that is beyond
    doubt in the sample is kept.
    """
    n_raters = len(votes.raters)
    one_in = min(len(votes.step) // _PILOT_VOTES, n_raters // _FEWEST_PILOT_RATERS)
    near = None
    if one_in >= 3:
        pilot = first_fit(votes.of_raters(rng.permutation(n_raters) % one_in == 0))
        near = _with_factors(pilot, _STRICT_LEVEL, rng).parameters
    state = _with_factors(first_fit(votes, near), LEVEL, rng)
    if len(state.parameters.loadings):  # While a factor grew, the loadings' scale was a guess.
        state = learn(state, votes.rater_weight)
    return state


def _with_factors(state: Propagation, level: float, rng: np.random.Generator) -> Propagation:
    """One at a time, for as long as a test finds covariance that is not accounted for."""
    votes = state.votes
    weight = votes.rater_weight
    # I items have I − 1 contrasts, and ψ takes the variance of the last.
    most = min(MOST_FACTORS, votes.n_items - 2) if votes.n_items <= MOST_ITEMS else 0
    while len(state.parameters.loadings) < most:
        scores = _covariance_scores(state)
        if not _is_significant(scores, weight, level, rng):
            break
        if votes.one_ranking_each:
            scores = _without_skew(scores, state, rng)
            # The amount of skew is itself estimated, which the random signs do not allow for.
            if not _is_significant(scores, weight, _STRICT_LEVEL, rng):
                break
        larger = state.copy()
        _add_factor(larger, (weight @ scores).reshape(votes.n_items, votes.n_items))
        larger = learn(larger, weight)
        if larger.log_likelihood(weight) < state.log_likelihood(weight) + _LEAST_GAIN:
            break
        state = larger
    return state


def _without_skew(
    scores: sparse.csr_array, state: Propagation, rng: np.random.Generator
) -> sparse.csr_array:
    """Less those of simulated rankings with skewed noise, as far as that shortens their sum."""
    weight = state.votes.rater_weight
    skewed = _covariance_scores(first_fit(with_gumbel_noise(state, rng), state.parameters))
    direction = weight @ skewed
    amount = np.clip((weight @ scores) @ direction / (direction @ direction), 0, 1)
    return scores - amount * skewed


def _covariance_scores(state: Propagation) -> sparse.csr_array:
    """The derivative of each rater's log-likelihood by the covariance of tastes: (rater, entry).

    By Fisher's identity it is (E[eeᵀ] − ψI) / 2ψ², where e is the taste that no factor explains.
    """
    roots = state.rater_slots
    own = state.raters.own
    n_items = state.votes.n_items
    scores = state.raters.own_covariance()
    roots.add_outer(scores, own.mean[None], own.mean[None])
    scores[roots.diagonal] -= own.prior_variance
    scores /= 2 * own.prior_variance**2
    row, column = roots.entry_slots()
    entry = roots.item[row] * n_items + roots.item[column]
    ends = np.r_[0, np.cumsum(roots.sizes**2)]
    return sparse.csr_array((scores, entry, ends), shape=(roots.n_clusters, n_items**2))


def _is_significant(
    scores: sparse.csr_array, weight: np.ndarray, level: float, rng: np.random.Generator
) -> bool:
    """Whether the sum of the scores is longer than sums in which raters have random signs.

    If the covariance is right, each rater's score has mean zero, whatever the shape of tastes.
    """
    observed = _squared_length((weight @ scores)[:, None])[0]
    larger = 0
    for start in range(0, _FLIPS, _FLIPS_AT_ONCE):
        shape = (len(weight), min(_FLIPS_AT_ONCE, _FLIPS - start))
        signs = 2.0 * rng.integers(2, size=shape, dtype=np.int8) - 1
        flipped = _squared_length(scores.T @ (signs * weight[:, None]))
        larger += int((flipped >= observed).sum())
        if (larger + 1) / (_FLIPS + 1) > level:
            return False
        if observed > 3 * flipped.max():  # No flip will come near.
            break
    return True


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
    loading = direction * np.sqrt(moved / factor_share(direction))
    shares = old.shares | {RATER: old.shares[RATER] - moved}
    state.move_to(replace(old, shares=shares, loadings=np.vstack([old.loadings, loading])))
    state.sweep()
