"""Who guessed, who answered backwards, and who only has a taste of their own.

Judged against the consensus, a minority looks careless. So each rater's votes are scored under
three accounts: some taste drawn from the fitted distribution of tastes, the reverse of such a
taste, and guessing. The share of each account is learnt from all raters, as in any mixture.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, softmax

from humaine.model.counts import RATER
from humaine.tastes.learning import learn
from humaine.tastes.propagation import Propagation

# The prior counts as so many raters who are careful, careless and backwards.
_PRIOR_RATERS = np.array([19.0, 1.0, 0.2])
_ROUNDS = 200
_NOTABLE = 0.01  # With a smaller share of guessers, tastes are not learnt again.


class Accounts(NamedTuple):
    """The posterior probability of each account, for each rater."""

    careful: np.ndarray
    careless: np.ndarray
    contrary: np.ndarray


def accounts(fitted: Propagation) -> Accounts:
    """Guessers distort the distribution of tastes, so it is learnt again without the suspects.

    They can even make a factor of their own, at whose end all items are alike, and which then
    explains their votes. So a rater is also a suspect if they look careless without the factors.
    """
    found = _classified(fitted)
    suspicion = found.careless
    if len(fitted.parameters.loadings):
        suspicion = np.maximum(suspicion, _classified(_without_factors(fitted)).careless)
    if suspicion.mean() < _NOTABLE:
        return found
    return _classified(learn(fitted, (1 - suspicion) * fitted.votes.rater_weight))


def _without_factors(fitted: Propagation) -> Propagation:
    """With the factors' variance given to independent tastes."""
    old = fitted.parameters
    shares = old.shares | {RATER: old.whole_share(RATER)}
    state = fitted.copy()
    state.move_to(replace(old, shares=shares, loadings=old.loadings[:0]))
    state.settle()
    return state


def _classified(state: Propagation) -> Accounts:
    """By EM over the shares of the three accounts."""
    evidence = [state.log_evidence(), _log_guess(state), state.backwards().log_evidence()]
    likelihood = softmax(evidence, axis=0)
    shares = _PRIOR_RATERS / _PRIOR_RATERS.sum()
    for _ in range(_ROUNDS):
        raters = shares * (likelihood @ (1 / (shares @ likelihood))) + _PRIOR_RATERS
        shares = raters / raters.sum()
    joint = shares[:, None] * likelihood
    return Accounts(*joint / joint.sum(axis=0))


def _log_guess(state: Propagation) -> np.ndarray:
    """The log chance of each rater's votes if they paid no heed to the items.

    A guesser ties as readily as that rater does, so a habit of tying is no sign of guessing.
    """
    votes = state.votes
    if votes.ranks is not None:
        return votes.by_rater(votes.ranks.log_guess)
    sd = np.sqrt(1 + np.average(state.mean_difference**2, weights=votes.count))
    lower, upper = state.intervals
    near = np.minimum(lower, -upper)  # The same interval, or its mirror image below zero.
    far = np.minimum(upper, -lower)
    return votes.by_rater(np.log((ndtr(far / sd) - ndtr(near / sd)).clip(1e-300)))
