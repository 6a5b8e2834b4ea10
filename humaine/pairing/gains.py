"""What one more vote on each pair is worth, under the `ranking` and `best` policies.

Take the gap between two effective skills, with posterior mean d and standard deviation s. If the
votes still to come remove a share ρ of its variance, the chance that the two items end up
misordered is 2·T(d/s, √((1 − ρ)/ρ)), with Owen's T. A small further cut in the variance lowers that
chance in proportion to the gap's *stake*, exp(−d² / (2·ρ·s²)) / s². A vote on one pair cuts the
variance of every gap, and its gain is the sum of these cuts, each times its stake.

We take ρ = 1/2, which supposes that the study goes on about as long again. Looking only one vote
ahead would not do: one vote hardly ever changes an order, so nearly every gain would be zero.

Pairs in progress make s smaller, and their votes will move d in a direction not yet known. Stakes
are averaged over that move. Otherwise a large batch would be chosen as if it were sure to confirm
the present ranking.

An answer is published with all scores. Where the pair term matters, an item whose place is clear
still needs votes of its own, since the others' votes no longer tell its score. So all gaps share a
further stake, in proportion to the mean of the term's 1 − k over the gaps of concern.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.linalg import blas

from humaine.compiling import compiled, compiled_in_order
from humaine.pairing.laplace import cholesky
from humaine.pairing.likelihood import vote_moments
from humaine.pairing.lottery import Worth, all_pairs, opponents
from humaine.pairing.pair_term import without_level
from humaine.pairing.posterior import Belief
from humaine.pairing.tally import ITEM, PairCounts

_STILL_TO_LEARN = 0.5  # ρ.
_NEGLIGIBLE = 40  # A gap of so many squared standard deviations has no stake.
_ROUNDING = 1e-18
_FEW = 20  # A sketch can afford every gap of so many items.


def gains(belief: Belief, active: np.ndarray, concern: np.ndarray, all_scores: bool) -> Worth:
    """What a vote on each of `all_pairs` is worth.

    A vote measures its pair's η. Let c be the covariance of the effective skills with that η, and
    L the Laplacian of the graph whose edges are the gaps, each weighted by its stake. Then the sum
    of the cuts is in proportion to cᵀ L c, which is the vote's *benefit*.

    Parameters
    ----------
    belief
        The posterior.
    active
        Whether each item may be shown.
    concern
        How much each item's place matters. A gap's stake is scaled by the larger of its two.
    all_scores
        Whether every item's score matters too. It does, unless some items are in focus.
    """
    pairs = all_pairs(len(active))
    stakes = _stakes(belief.point, pairs, belief.covariance, belief.eventual, active, concern)
    if all_scores and belief.pair_term is not None:
        _add_stake_in_scores(stakes, pairs, belief.eventual, active, concern, belief.pair_term.kept)
    laplacian = _laplacian(len(active), pairs, stakes)
    if belief.pair_term is None:
        benefit = _across(_sandwiched(laplacian, belief.eventual), pairs)
    else:
        with_skills = without_level(belief.with_skills)
        half = laplacian.astype(np.float32).dot(with_skills)
        whole = with_skills.T.dot(half)
        benefit = _benefit_with_pair_term(pairs, laplacian, half, whole, *belief.pair_term)
    return _worth(belief.point, pairs, belief.eventual, benefit)


def sketched_gains(
    belief: Belief, active: np.ndarray, concern: np.ndarray, counts: PairCounts
) -> tuple[np.ndarray, Callable[[int], Worth]]:
    """Each item's need of a vote, and the worth of its opponents, taking skills as independent."""
    gaps, stands_for = _some_gaps(belief.skills, active, concern)
    stakes = _stakes(belief.point, gaps, belief.covariance, belief.eventual, active, concern)
    stake_of_item = np.bincount(gaps.ravel(), (stands_for * stakes).repeat(2), len(active))
    need = belief.eventual**2 * stake_of_item

    def worth(item: int) -> Worth:
        pairs = opponents(item, len(active))
        gain, anchor = _worth(belief.point, pairs, belief.eventual, need[item] + need)
        # Two new items would otherwise meet for ever, and never learn where both of them stand.
        return gain / (1 + counts.meetings(item)), anchor

    return need, worth


@compiled_in_order
def leading(point: np.ndarray, now: np.ndarray, then: np.ndarray, active: np.ndarray) -> np.ndarray:
    """Each item's claim to lead once the pairs in progress are in. It is 1 for all who lead now."""
    leader = -1
    for i in range(len(active)):
        if active[i] and (leader < 0 or point[i] > point[leader]):
            leader = i
    claim = np.zeros(len(active))
    for i in range(len(active)):
        variance_of_move = _of_gap(now, leader, i) - _of_gap(then, leader, i)
        distance = (point[leader] - point[i]) ** 2 / max(variance_of_move, _ROUNDING)
        if active[i] and distance < _NEGLIGIBLE:
            claim[i] = math.exp(-distance / 2)
    return claim


def _sandwiched(laplacian: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The upper half of covariance · laplacian · covariance, in half the time of two products."""
    # A Laplacian is singular, so it needs a little more on its diagonal to have a factor.
    np.fill_diagonal(laplacian, laplacian.diagonal() * (1 + 1e-10) + _ROUNDING)
    half = blas.dtrmm(1.0, cholesky(laplacian), covariance.T, side=True, lower=True)
    # What cancels has now cancelled, so single precision will do for the rest.
    return blas.ssyrk(1.0, half, lower=True).T


def _some_gaps(
    skills: np.ndarray, active: np.ndarray, concern: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Gaps whose stakes add up to about those of all gaps, and how many each stands for."""
    if np.count_nonzero(concern == 1) <= _FEW:
        # Every gap of the few items of most concern. A gap between two of them comes twice.
        few = [item for item in np.argsort(-concern, kind="stable")[:_FEW] if concern[item]]
        gaps = np.vstack([opponents(item, len(skills)) for item in few])
        times = 1 + np.isin(gaps[:, 1], few)
        return gaps, (gaps[:, 0] != gaps[:, 1]) / times
    # Along the ranking, each item with the next, and with others ever further on.
    order = np.argsort(np.where(active, skills, np.inf), kind="stable")[: active.sum()].astype(ITEM)
    edges = np.unique(np.geomspace(1, len(order), _FEW).round().astype(int))
    steps = (edges[:-1] + edges[1:]) // 2
    gaps = np.vstack([np.column_stack([order[:-step], order[step:]]) for step in steps])
    return gaps, np.diff(edges).repeat(len(order) - steps)


@compiled_in_order
def _of_gap(covariance: np.ndarray, i: int, j: int) -> float:
    """The variance of a gap, from a matrix's upper half or from variances alone."""
    if covariance.ndim == 1:
        return covariance[i] + covariance[j]
    return covariance[i, i] + covariance[j, j] - 2 * covariance[i, j]


@compiled_in_order
def _across(matrix: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    values = np.empty(len(pairs))
    for k in range(len(pairs)):
        values[k] = _of_gap(matrix, pairs[k, 0], pairs[k, 1])
    return values


@compiled_in_order
def _stakes(
    point: np.ndarray,
    gaps: np.ndarray,
    now: np.ndarray,
    then: np.ndarray,
    active: np.ndarray,
    concern: np.ndarray,
) -> np.ndarray:
    """Under the covariance `now`, which will be `then` once the pairs in progress are in."""
    stakes = np.zeros(len(gaps))
    distance = np.full(len(gaps), np.inf)
    nearest = np.inf
    for k in range(len(gaps)):
        i = gaps[k, 0]
        j = gaps[k, 1]
        weight = max(concern[i], concern[j])
        if active[i] and active[j] and i != j and weight > 0:
            variance = _of_gap(then, i, j)
            in_progress = max(_of_gap(now, i, j) - variance, 0.0)
            variance_of_move = in_progress + _STILL_TO_LEARN * variance
            stakes[k] = weight / math.sqrt(variance * variance_of_move)
            distance[k] = (point[i] - point[j]) ** 2 / variance_of_move
            nearest = min(nearest, distance[k])
    for k in range(len(gaps)):
        # Relative to the nearest gap, so that a settled ranking does not underflow to zero.
        excess = distance[k] - nearest
        stakes[k] *= math.exp(-excess / 2) if excess < _NEGLIGIBLE else 0.0
    return stakes


@compiled
def _add_stake_in_scores(
    stakes: np.ndarray,
    gaps: np.ndarray,
    covariance: np.ndarray,
    active: np.ndarray,
    concern: np.ndarray,
    kept: np.ndarray,
) -> None:
    """Raise all stakes alike, so that Σ stake · variance grows by the mean of 1 − k."""
    at_stake = 0.0
    total_variance = 0.0
    total_kept = 0.0
    total_weight = 0.0
    for k in range(len(gaps)):
        i = gaps[k, 0]
        j = gaps[k, 1]
        if active[i] and active[j]:
            variance = _of_gap(covariance, i, j)
            at_stake += stakes[k] * variance
            total_variance += variance
            weight = max(concern[i], concern[j])
            total_kept += weight * kept[i, j]
            total_weight += weight
    further = (1 - total_kept / total_weight) * at_stake / total_variance
    for k in range(len(gaps)):
        if active[gaps[k, 0]] and active[gaps[k, 1]]:
            stakes[k] += further


@compiled_in_order
def _laplacian(n_items: int, gaps: np.ndarray, stakes: np.ndarray) -> np.ndarray:
    laplacian = np.zeros((n_items, n_items))
    degree = np.zeros(n_items)
    for k in range(len(gaps)):
        if stakes[k] > 0:
            i = gaps[k, 0]
            j = gaps[k, 1]
            degree[i] += stakes[k]
            degree[j] += stakes[k]
            laplacian[i, j] = -stakes[k]
            laplacian[j, i] = -stakes[k]
    for i in range(n_items):
        laplacian[i, i] = degree[i]
    return laplacian


@compiled
def _benefit_with_pair_term(
    pairs: np.ndarray,
    laplacian: np.ndarray,
    half: np.ndarray,
    whole: np.ndarray,
    variance: float,
    kept: np.ndarray,
    loading: np.ndarray,
) -> np.ndarray:
    """cᵀ L c for each pair, where c = k · (H x + σ² u).

    H is the covariance of the effective skills with θ, and x is the pair's contrast. The vector u
    holds the loadings of the pair's r on its two items. `half` is L H, and `whole` is Hᵀ L H.
    """
    benefit = np.empty(len(pairs))
    for k in range(len(pairs)):
        i = pairs[k, 0]
        j = pairs[k, 1]
        on_i = variance * loading[i, j]
        on_j = -variance * loading[j, i]
        through_skills = _of_gap(whole, i, j)
        through_both = on_i * (half[i, i] - half[i, j]) + on_j * (half[j, i] - half[j, j])
        through_pair = on_i**2 * laplacian[i, i] + on_j**2 * laplacian[j, j]
        through_pair += 2 * on_i * on_j * laplacian[i, j]
        benefit[k] = kept[i, j] ** 2 * (through_skills + 2 * through_both + through_pair)
    return benefit


@compiled
def _worth(
    point: np.ndarray, pairs: np.ndarray, covariance: np.ndarray, benefit: np.ndarray
) -> Worth:
    worth = np.exp(point)
    gain = np.empty(len(pairs))
    anchor = np.empty(len(pairs))
    for k in range(len(pairs)):
        i = pairs[k, 0]
        j = pairs[k, 1]
        information = vote_moments(worth[i], worth[j], worth[-1])[2]
        # A vote cuts a variance by the square of its covariance with η, times this.
        cut = information / (1 + information * _of_gap(covariance, i, j))
        gain[k] = max(cut * benefit[k], 0.0)
        anchor[k] = information * (point[i] - point[j]) ** 2
    return gain, anchor
