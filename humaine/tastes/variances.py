"""The variance of each kind of cluster's effects, with its sampling distribution.

The errors are the sandwich H⁻¹JH⁻¹. J is the variance of the clusters' scores, and H is found by
moving each share a little. Real prompts differ so much that H alone would be far too hopeful.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from humaine.model.counts import RANKING, RATER
from humaine.tastes.parameters import NOISE, Parameters
from humaine.tastes.priors import BARRIER
from humaine.tastes.propagation import Propagation

DRAWS = 2000


class Variances(NamedTuple):
    """The variance of a cluster's effect on one item's utility, for each kind, raters first.

    If each rater gave one ranking, its noise counts as taste, and `apart_from_noise` is False.
    """

    estimates: dict[str, float]
    draws: dict[str, np.ndarray]
    apart_from_noise: bool


def variances(fitted: Propagation, rng: np.random.Generator) -> Variances:
    """Shares sum to 1, so each is varied at the expense of the `rest`, which is noise."""
    votes = fitted.votes
    rest = NOISE if not votes.ranked else RANKING if RANKING in votes.clusters else RATER
    kinds = [kind for kind in votes.clusters if kind != rest]
    shares = {kind: fitted.parameters.whole_share(kind) for kind in votes.clusters}
    errors = dict(zip(kinds, _errors(fitted, kinds, rest, rng), strict=True)) if kinds else {}
    errors[rest] = -sum(errors.values(), np.zeros(DRAWS))
    estimates = {}
    draws = {}
    for kind, cluster in votes.clusters.items():
        # The fit's skills have taken up the clusters' mean effect: Bessel's correction.
        scale = (cluster.max() + 1) / cluster.max() / 2
        estimates[kind] = scale * shares[kind]
        draws[kind] = scale * (shares[kind] + errors[kind]).clip(0)
    return Variances(estimates, draws, rest != RATER)


def _errors(
    fitted: Propagation, kinds: list[str], rest: str, rng: np.random.Generator
) -> np.ndarray:
    """Draws of the errors of the shares: (kind, draw)."""
    state = fitted.copy()
    state.sweep()
    scores = _scores(state, rest)
    step = min(0.02, state.parameters.whole_share(rest) / 2)
    information = np.empty((len(kinds), len(kinds)))
    # Both sides of the difference get the same sweeps, so what the sites still lack cancels.
    unmoved = _gradient(state, state.parameters, kinds, rest)
    for row, kind in enumerate(kinds):
        moved = _with_more(_with_more(state.parameters, kind, step), rest, -step)
        information[row] = (unmoved - _gradient(state, moved, kinds, rest)) / step
    values, vectors = np.linalg.eigh((information + information.T) / 2)
    # A share lies between 0 and 1, so even without information its sd is under 1.
    bread = vectors / np.maximum(values, 1) @ vectors.T

    gradients: dict[str, np.ndarray] = {}
    for nest in state.nests:
        if own := [kind for kind in nest.kinds if kind != rest]:
            freedom = nest.roots.n_clusters - 1
            covariance = np.atleast_2d(np.cov([scores[kind] for kind in own])) * (freedom + 1)
            # Clusters that are all alike have scores without spread. J is then raised to H.
            least = np.array([information[kinds.index(kind), kinds.index(kind)] for kind in own])
            covariance += np.diag((np.maximum(least, 1) - np.diag(covariance)).clip(0))
            normal = rng.multivariate_normal(np.zeros(len(own)), covariance, DRAWS, method="eigh")
            student = normal.T / np.sqrt(rng.chisquare(freedom, DRAWS) / freedom)
            gradients |= dict(zip(own, student, strict=True))
    # The prior's push away from 0 is taken back, or a share of nothing would crowd out the others.
    push = np.array([BARRIER / state.parameters.whole_share(kind) for kind in kinds])
    return bread @ (np.array([gradients[kind] for kind in kinds]) - push[:, None])


def _with_more(parameters: Parameters, source: str, more: float) -> Parameters:
    factor = 1 + more / parameters.whole_share(source)
    shares = parameters.shares | {source: parameters.shares[source] * factor}
    loadings = parameters.loadings * (np.sqrt(factor) if source == RATER else 1)
    return replace(parameters, shares=shares, loadings=loadings)


def _gradient(state: Propagation, at: Parameters, kinds: list[str], rest: str) -> np.ndarray:
    other = state.copy()
    other.move_to(at)
    other.sweep()
    other.sweep()
    scores = _scores(other, rest)
    return np.array([scores[kind].sum() for kind in kinds])


def _scores(state: Propagation, rest: str) -> dict[str, np.ndarray]:
    """For each kind and root, the derivative as variance moves to that kind from the `rest`."""
    votes = state.votes
    parameters = state.parameters
    raters = state.raters
    scores = state.share_scores(votes.rater_weight)

    # Stretching L is stretching z, whose score is (E zᵀz − the number of factors) / 2.
    moment = (raters.factors**2).sum(axis=1) + np.einsum("rkk->r", raters.factor_covariance)
    by_stretch = votes.rater_weight * (moment - len(parameters.loadings)) / 2
    by_stretch += parameters.shares[RATER] * scores[RATER]
    scores[RATER] = by_stretch / parameters.whole_share(RATER)

    by_vote = scores[NOISE]
    if rest != NOISE:  # A ranking's score is shared among its pairs.
        ranking = votes.clusters[rest]
        own = scores[RATER] if rest == RATER else state.solutions[0].own[-1].variance_scores / 2
        by_vote = (own / np.bincount(ranking))[ranking]
        by_vote *= 1 if rest == RATER else votes.rater_weight[votes.rater]
    return {
        kind: scores[kind] - np.bincount(nest.roots.vote_cluster, by_vote)
        for nest in state.nests
        for kind in nest.kinds
    }
