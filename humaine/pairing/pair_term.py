"""The pair term in the selector: η = θ[i] − θ[j] + r[i, j], where r ~ Normal(0, σ).

A mix of camps does not follow Bradley-Terry, even if each rater does. Then votes between neighbours
cannot tell how distant items would fare against each other, though that is part of their scores.

Each r meets the other parameters through one gap only, so it is eliminated pair by pair. If a
pair's votes carry the information I about η, they tell the gap θ[i] − θ[j] as much as a share

    k = 1 / (1 + σ² I)

of them would tell it without the term. This is the weight of a random-effects meta-analysis in
which each pair is a study. Given the skills, r keeps the variance σ² k.

The ranking is by round-robin score, which includes r. An item's *effective skill* is the one that
would give it the same score without r. To first order it is

    θ*[i] = θ[i] + Σ_j a[i, j] r[i, j],    a[i, j] = w[i, j] / Σ_l w[i, l],

where w is the slope of a vote's mean lead in η. The last sum includes l = i, because an item that
rises also gains on where it stood. At σ = 0 all of this is Davidson's model.
"""

from typing import NamedTuple

import numpy as np

from humaine.compiling import compiled
from humaine.pairing.likelihood import row_moments, vote_moments


class PairTerm(NamedTuple):
    """The pair term after some votes. Its arrays are (item, item).

    Attributes
    ----------
    variance
        σ².
    kept
        Each pair's k. It is 1 for a pair without votes.
    loading
        a[i, j], the share of r[i, j] that enters the effective skill of i.
    """

    variance: float
    kept: np.ndarray
    loading: np.ndarray

    def propagate(self, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the covariance C of θ, that of θ* with θ and that of θ* with itself.

        The slope of θ* in θ is I + D. So the first is H = C + D C, and the second is H + H Dᵀ plus
        what is left once θ is known. Only the two products are in single precision.
        """
        shift, of_effective = _effective_given_skills(self.variance, self.kept, self.loading)
        centred = without_level(covariance)  # D's rows sum to 0, so the level would only cancel.
        shifted = shift.dot(centred)
        with_skills = covariance + shifted
        shifted += centred
        of_effective += with_skills
        of_effective += shifted.dot(shift.T)
        return with_skills, of_effective


def without_level(covariance: np.ndarray) -> np.ndarray:
    """A covariance of skills in single precision, which halves the time of a product.

    The skills' common level is no part of any gap, and its large variance would swamp theirs. So
    it is taken out first.
    """
    level = covariance.sum() / covariance.size
    return np.subtract(covariance, level, out=np.empty(covariance.shape, np.float32))


@compiled
def row_residuals(
    variance: float, point: np.ndarray, pairs: np.ndarray, votes: np.ndarray, net_wins: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row: its net wins less those expected at `point`, its I, and its k."""
    lead, slope = row_moments(point, pairs)
    information = votes * slope
    return net_wins - votes * lead, information, 1 / (1 + variance * information)


@compiled
def kept_votes(
    variance: float, point: np.ndarray, pairs: np.ndarray, votes: np.ndarray, waiting: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """k as (item, item) once the `waiting` votes are in, and k times the votes now and then."""
    _, slope = row_moments(point, pairs)
    kept = np.ones((len(point) - 1, len(point) - 1))
    now = np.empty(len(pairs))
    then = np.empty(len(pairs))
    for row in range(len(pairs)):
        planned = votes[row] + waiting[row]
        share = 1 / (1 + variance * planned * slope[row])
        kept[pairs[row, 0], pairs[row, 1]] = share
        kept[pairs[row, 1], pairs[row, 0]] = share
        now[row] = votes[row] / (1 + variance * votes[row] * slope[row])
        then[row] = planned * share if waiting[row] else now[row]
    return kept, now, then


@compiled
def step_with_pairs(
    variance: float,
    covariance: np.ndarray,
    pairs: np.ndarray,
    residual: np.ndarray,
    information: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """One step of Newton's method from the mode without the term: the move in θ, and r.

    One step is enough, and for scores it is better than more. It is linear in the residuals, as
    scores are, so a pair with many votes enters them with its own tally.

    Parameters
    ----------
    variance
        σ².
    covariance
        That of θ, with the term eliminated.
    pairs, residual, information
        Each row's items, and its `row_residuals`.
    """
    n_items = len(covariance)
    # The gradient was zero while the residuals counted in full. Now each counts k times.
    gradient = np.zeros(n_items)
    for row in range(len(pairs)):
        kept = 1 / (1 + variance * information[row])
        gradient[pairs[row, 0]] += (kept - 1) * residual[row]
        gradient[pairs[row, 1]] -= (kept - 1) * residual[row]

    move = np.zeros(n_items)
    for i in range(n_items):
        for j in range(n_items):
            move[i] += covariance[i, j] * gradient[j]

    effects = np.zeros((n_items, n_items))
    for row in range(len(pairs)):
        i = pairs[row, 0]
        j = pairs[row, 1]
        unexplained = residual[row] - information[row] * (move[i] - move[j])
        effects[i, j] = variance * unexplained / (1 + variance * information[row])
        effects[j, i] = -effects[i, j]
    return move, effects


@compiled
def effective_skills(
    point: np.ndarray, move: np.ndarray, effects: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The loadings a at `point`, and θ* after `step_with_pairs`, followed by log ν."""
    worth = np.exp(point)
    n_items = len(move)
    loading = np.empty((n_items, n_items))
    effective = point.copy()
    for i in range(n_items):
        total_slope = 0.0
        for j in range(n_items):
            loading[i, j] = vote_moments(worth[i], worth[j], worth[-1])[2]
            total_slope += loading[i, j]
        from_pairs = 0.0
        for j in range(n_items):
            loading[i, j] /= total_slope
            from_pairs += loading[i, j] * effects[i, j]
        effective[i] += move[i] + from_pairs
    return loading, effective


@compiled
def wins_explained(
    point: np.ndarray, move: np.ndarray, effects: np.ndarray, pairs: np.ndarray, votes: np.ndarray
) -> np.ndarray:
    """What `step_with_pairs` adds to the expected net wins in some votes, and 0 for their ties."""
    _, slope = row_moments(point, pairs)
    explained = np.zeros(len(point))
    for row in range(len(pairs)):
        i = pairs[row, 0]
        j = pairs[row, 1]
        wins = votes[row] * slope[row] * (move[i] - move[j] + effects[i, j])
        explained[i] += wins
        explained[j] -= wins
    return explained


@compiled
def _effective_given_skills(
    variance: float, kept: np.ndarray, loading: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The slope of θ* − θ in θ, and the covariance that θ* has once θ is known.

    The votes hold η in place. So if a gap in θ grows, its r falls by 1 − k times as much.
    """
    n_items = len(kept)
    slope = np.empty((n_items, n_items), np.float32)
    covariance = np.empty((n_items, n_items))
    for i in range(n_items):
        for j in range(n_items):
            slope[i, j] = loading[i, j] * (1 - kept[i, j])
            covariance[i, j] = -variance * kept[i, j] * loading[i, j] * loading[j, i]
        own_slope = 0.0
        own_variance = covariance[i, i]  # Cancels the term j = i of the sum below.
        for j in range(n_items):
            own_slope -= slope[i, j]
            own_variance += variance * kept[i, j] * loading[i, j] ** 2
        slope[i, i] = own_slope
        covariance[i, i] = own_variance
    return slope, covariance
