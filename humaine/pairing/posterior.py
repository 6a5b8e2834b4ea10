"""What the selector believes: a fast approximation to the model that `humaine.fit` fits.

It has the skills, ties, the pair term and groups' offsets. It takes votes as independent, and
grades by their sign.
"""

import operator
from typing import NamedTuple

import numpy as np

from humaine.model.newton import Prior
from humaine.pairing import laplace
from humaine.pairing.guide import JudgePrior
from humaine.pairing.mode import mode
from humaine.pairing.pair_term import (
    PairTerm,
    effective_skills,
    kept_votes,
    row_residuals,
    step_with_pairs,
    wins_explained,
)
from humaine.pairing.settings import PairSettings
from humaine.pairing.tally import PairCounts

_LEAST_VARIANCE = 1e-12


class Belief(NamedTuple):
    """The posterior of the effective skills, which `pair_term` defines.

    Attributes
    ----------
    point
        Their means, followed by log ν.
    covariance
        Their covariance, given the votes. In a sketch, only their variances. With both a pair term
        and pairs in progress, it is approximate.
    eventual
        The same, once the pairs in progress have their votes too.
    with_skills
        Their eventual covariance with the skills θ, as (effective skill, θ).
    pair_term
        The pair term at that time, if the model has one.
    """

    point: np.ndarray
    covariance: np.ndarray
    eventual: np.ndarray
    with_skills: np.ndarray
    pair_term: PairTerm | None = None

    @property
    def skills(self) -> np.ndarray:
        return self.point[:-1]


class _PairFit(NamedTuple):
    """What the pair term makes of the votes.

    Attributes
    ----------
    move, effects
        How far it moves θ from the mode, and its r as (item, item).
    loading
        The a of `pair_term`.
    """

    move: np.ndarray
    effects: np.ndarray
    loading: np.ndarray


class _PooledFit(NamedTuple):
    """All raters' votes, without the pairs in progress.

    Attributes
    ----------
    prior, mode
        The prior, and the mode without the pair term. Information is always taken there.
    covariance
        That of θ.
    point
        The effective skills, followed by log ν.
    """

    prior: Prior
    mode: np.ndarray
    covariance: np.ndarray
    point: np.ndarray
    pairs: _PairFit | None = None


class _Offsets(NamedTuple):
    """How a group's skills differ from everyone's."""

    mean: np.ndarray
    prior: Prior
    mode: np.ndarray
    covariance: np.ndarray


def plain_prior(settings: PairSettings, n_items: int) -> Prior:
    """The prior of the skills and log ν, if no judge guides them."""
    priors = settings.priors
    mean = np.zeros(n_items + 1)
    mean[-1] = priors.log_nu_mean
    precision = np.full(n_items + 1, (priors.skill_sd or 1.0) ** -2.0)
    precision[-1] = priors.log_nu_sd**-2.0
    return Prior(mean, precision)


class Posterior:
    """Beliefs from one set of votes. It keeps its fits, so only the pairs in progress may change.

    Parameters
    ----------
    settings
        They hold the priors.
    pair_variance
        The σ² of the pair term, or 0 for none.
    judges
        What judges say of the items, if anything.
    """

    def __init__(
        self, settings: PairSettings, pair_variance: float = 0.0, judges: JudgePrior | None = None
    ) -> None:
        self._settings = settings
        self._pair_variance = pair_variance
        self._judges = judges
        self._pooled: _PooledFit | None = None
        self._offsets: dict[str, _Offsets] = {}
        self._sketched: tuple[Prior, np.ndarray, np.ndarray] | None = None

    def belief(self, everyone: PairCounts) -> Belief:
        """The belief about all raters together."""
        fit = self._pooled_fit(everyone)
        pairs = everyone.pairs
        if fit.pairs is None:
            eventual = laplace.covariance_after(
                fit.covariance, fit.prior, fit.mode, pairs, everyone.votes, everyone.planned
            )
            return Belief(fit.point, fit.covariance, eventual, eventual)

        kept, votes, planned = kept_votes(
            self._pair_variance, fit.mode, pairs, everyone.votes, everyone.waiting
        )
        of_skills = laplace.covariance_after(
            fit.covariance, fit.prior, fit.mode, pairs, votes, planned
        )
        term = PairTerm(self._pair_variance, kept, fit.pairs.loading)
        with_skills, eventual = term.propagate(of_skills)
        # The pairs in progress tell as much of θ* as of θ: exactly so if all pairs meet alike.
        covariance = fit.covariance - of_skills
        covariance += eventual
        return Belief(fit.point, covariance, eventual, with_skills, term)

    def group_belief(self, everyone: PairCounts, group: str, own: PairCounts) -> Belief:
        """The belief about `group`, whose votes are `own`.

        Its skills are everyone's plus offsets of sd `group_sd`, and the two are taken as
        independent. That takes two fits, however many groups there are.
        """
        if group not in self._offsets:
            self._offsets[group] = self._fit_offsets(self._pooled_fit(everyone), own)
        offsets = self._offsets[group]
        eventual = laplace.covariance_after(
            offsets.covariance, offsets.prior, offsets.mode, own.pairs, own.votes, own.planned
        )
        pooled = self.belief(everyone)
        # Fresh memory is much of the cost at 250 items. With a pair term, the pooled matrices were
        # made for this call alone, so they can be overwritten. Without, they may be the kept fit's.
        add = operator.add if pooled.pair_term is None else operator.iadd
        return Belief(
            point=pooled.point + offsets.mean,
            covariance=add(pooled.covariance, offsets.covariance),
            eventual=add(pooled.eventual, eventual),
            with_skills=add(pooled.with_skills, eventual),
            pair_term=pooled.pair_term,
        )

    def sketch(self, everyone: PairCounts) -> Belief:
        """`belief` without a matrix or a pair term. Its time grows only with the pairs shown."""
        if self._sketched is None:
            prior = self._prior(everyone, dense=False)
            point = mode(prior, everyone)
            now = laplace.variances(prior, point, everyone.pairs, everyone.votes)
            self._sketched = (prior, point, now)
        prior, point, now = self._sketched
        eventual = laplace.variances(prior, point, everyone.pairs, everyone.planned)
        return Belief(point, now, eventual, eventual)

    def _prior(self, everyone: PairCounts, dense: bool) -> Prior:
        plain = plain_prior(self._settings, everyone.n_items)
        return self._judges.prior(plain, everyone, dense) if self._judges else plain

    def _pooled_fit(self, everyone: PairCounts) -> _PooledFit:
        if self._pooled is None:
            prior = self._prior(everyone, dense=True)
            fit = self._with_pair_term if self._pair_variance else _without_pair_term
            self._pooled = fit(prior, mode(prior, everyone), everyone)
        return self._pooled

    def _with_pair_term(self, prior: Prior, point: np.ndarray, counts: PairCounts) -> _PooledFit:
        variance = self._pair_variance
        residual, information, kept = row_residuals(
            variance, point, counts.pairs, counts.votes, counts.net_wins
        )
        covariance = laplace.covariance(prior, point, counts.pairs, kept * counts.votes)
        move, effects = step_with_pairs(variance, covariance, counts.pairs, residual, information)
        loading, effective = effective_skills(point, move, effects)
        return _PooledFit(prior, point, covariance, effective, _PairFit(move, effects, loading))

    def _fit_offsets(self, pooled: _PooledFit, own: PairCounts) -> _Offsets:
        """Fit the group's own votes, under a prior that is centred on the pooled mode."""
        if pooled.pairs is not None:
            # Wins that the pair term explains are no sign that this group differs.
            move, effects, _ = pooled.pairs
            observed = own.observed - wins_explained(
                pooled.mode, move, effects, own.pairs, own.votes
            )
            own = own._replace(observed=observed)
        variance = max(self._settings.group_sd**2, _LEAST_VARIANCE)
        precision = np.full(len(pooled.mode), 1 / variance)
        prior = Prior(pooled.mode, precision)
        point = mode(prior, own)
        covariance = laplace.covariance(prior, point, own.pairs, own.votes)
        return _Offsets(point - pooled.mode, prior, point, covariance)


def _without_pair_term(prior: Prior, point: np.ndarray, counts: PairCounts) -> _PooledFit:
    covariance = laplace.covariance(prior, point, counts.pairs, counts.votes)
    return _PooledFit(prior, point, covariance, point)
