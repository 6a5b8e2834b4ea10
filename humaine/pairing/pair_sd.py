"""Learning σ, the sd of the pair term."""

import numpy as np
from scipy import linalg, special

from humaine.model.families import PAIR
from humaine.model.newton import Prior
from humaine.model.terms.pairs import PAIR_SD
from humaine.pairing import laplace
from humaine.pairing.likelihood import row_moments
from humaine.pairing.mode import mode
from humaine.pairing.posterior import plain_prior
from humaine.pairing.settings import PairSettings
from humaine.pairing.tally import PairCounts, Tally

MOST_ITEMS = PAIR.most_met

_SDS = np.append(0, np.geomspace(0.01, 1.0, 20))
_GROWTH = 1.1


class PairVariance:
    """A selector's σ². It costs twenty fits and changes slowly, so it is not learnt at every vote.

    While assigned pairs are answered, it is learnt anew whenever the votes have grown by a tenth.
    Other votes may come from a sorted file, of which a part would mislead, so they all count at
    once. Either way the value follows from the log alone, and not from when it was asked for.
    """

    def __init__(self, settings: PairSettings) -> None:
        self._settings = settings
        self._counts: PairCounts | None = None  # None stands for all the votes so far.
        self._learnt_from = (-1, -1)
        self._value = 0.0

    def before_vote(self, everyone: Tally, was_assigned: bool) -> None:
        """Set the counts aside, if it is time to learn from them."""
        if not was_assigned or everyone.n_items > MOST_ITEMS:
            self._counts = None
        elif self._counts is None or everyone.total >= _GROWTH * self._counts.total + 10:
            self._counts = everyone.counts().of_voted_pairs()

    def value(self, everyone: Tally) -> float:
        """σ², or 0 if the model has no pair term for so many items."""
        if everyone.n_items > MOST_ITEMS:
            return 0.0
        source = everyone if self._counts is None else self._counts
        if self._learnt_from != (source.total, source.n_items):
            counts = self._counts or everyone.counts().of_voted_pairs()
            self._value = learn_variance(plain_prior(self._settings, counts.n_items), counts)
            self._learnt_from = (counts.total, counts.n_items)
        return self._value


def learn_variance(prior: Prior, counts: PairCounts) -> float:
    """The posterior mean of σ², from its restricted likelihood on a grid.

    The prior is that of `humaine.fit`: σ is 0 with a chance of a half, and else follows `PAIR_SD`.
    The skills must be integrated out. A policy that asks only about neighbours leaves a chain of
    pairs which the skills fit exactly, and their residuals of zero would pass for proof that σ = 0.
    """
    point = mode(prior, counts)
    lead, variance = row_moments(point, counts.pairs)
    residual = counts.net_wins - counts.votes * lead
    information = counts.votes * variance

    def log_likelihood(sd: float) -> float:
        kept = 1 / (1 + sd**2 * information)
        given_skills = np.log(kept).sum() / 2 + sd**2 * kept.dot(residual**2) / 2
        precision = laplace.precision(prior, point, counts.pairs, kept * counts.votes)
        factor = laplace.cholesky(precision[:-1, :-1].copy())
        gradient = counts.net_per_item((kept - 1) * residual)
        step = linalg.solve_triangular(factor, gradient, lower=True, check_finite=False)
        return given_skills + step.dot(step) / 2 - np.log(factor.diagonal()).sum()

    # The grid is even in log σ, so each point stands for a width in proportion to σ.
    if_positive = special.log_softmax(PAIR_SD.log_density(_SDS[1:]) + np.log(_SDS[1:]))
    log_prior = np.append(0, if_positive)
    chances = special.softmax(log_prior + [log_likelihood(sd) for sd in _SDS])
    return float(chances @ _SDS**2)
