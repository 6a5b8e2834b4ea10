"""Compiled loops over a population's cells, for a batch of draws.

`worths` is exp of θ and of each group's scaled offsets, as (1 + groups, item × draw); `ties` is
the same for ν, as (1 + groups, draw).
"""

import numpy as np
from numba import njit

from humaine.inference.kernels import compiled, multiply_factors


@compiled
def round_robin(
    worths: np.ndarray,
    ties: np.ndarray,
    cell_groups: np.ndarray,
    weights: np.ndarray,
    opponents: np.ndarray,
) -> np.ndarray:
    """Expected points against `opponents` (1 or 0 for each item), as (scope, item, draw)."""
    items, draws = len(opponents), ties.shape[1]
    worth, nu, points = np.empty(items * draws), np.empty(draws), np.empty(items * draws)
    share, scores = np.empty(draws), np.zeros((len(weights), items * draws))
    for cell in range(len(cell_groups)):
        multiply_factors(worths, cell_groups[cell], worth)
        multiply_factors(ties, cell_groups[cell], nu)
        points[:] = 0.0
        for i in range(items):
            worth_i = worth[i * draws : (i + 1) * draws]
            points_i = points[i * draws : (i + 1) * draws]
            for j in range(i):
                worth_j = worth[j * draws : (j + 1) * draws]
                points_j = points[j * draws : (j + 1) * draws]
                for d in range(draws):
                    half_tie = 0.5 * nu[d] * worth_i[d] * worth_j[d]
                    ahead = worth_i[d] * worth_i[d] + half_tie
                    share[d] = ahead / (ahead + worth_j[d] * worth_j[d] + half_tie)
                _add(points_i, 0.0, opponents[j], share)
                _add(points_j, opponents[i], -opponents[i], share)
        for scope in range(len(weights)):
            if weights[scope, cell] > 0:
                _add(scores[scope], 0.0, weights[scope, cell], points)
    return scores.reshape(len(weights), items, draws)


@compiled
def _add(total: np.ndarray, constant: float, factor: float, values: np.ndarray) -> None:
    for i in range(len(total)):
        total[i] += constant + factor * values[i]


@compiled
def ranks(scores: np.ndarray) -> np.ndarray:
    """Positions by score along the middle axis, 1 being best. An exact tie goes to the first."""
    scopes, items, draws = scores.shape
    rank = np.ones(scores.shape, dtype=np.int16)
    for scope in range(scopes):
        for i in range(items):
            mine, own = scores[scope, i], rank[scope, i]
            for j in range(i):
                other, theirs = scores[scope, j], rank[scope, j]
                for d in range(draws):
                    behind = other[d] >= mine[d]
                    own[d] += behind
                    theirs[d] += not behind
    return rank


# Sums over draws vectorise only if they may be added up in another order.
@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
def summed_wins(
    worths: np.ndarray, ties: np.ndarray, cell_groups: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """P(row beats column), averaged over cells by `weights` and summed over the draws."""
    draws = ties.shape[1]
    items = worths.shape[1] // draws
    worth, nu, wins = np.empty(items * draws), np.empty(draws), np.zeros((items, items))
    for cell in np.flatnonzero(weights):
        multiply_factors(worths, cell_groups[cell], worth)
        multiply_factors(ties, cell_groups[cell], nu)
        for i in range(items):
            worth_i = worth[i * draws : (i + 1) * draws]
            for j in range(i):
                worth_j = worth[j * draws : (j + 1) * draws]
                won, lost = 0.0, 0.0
                for d in range(draws):
                    ahead, behind = worth_i[d] * worth_i[d], worth_j[d] * worth_j[d]
                    scale = 1.0 / (ahead + behind + nu[d] * worth_i[d] * worth_j[d])
                    won += ahead * scale
                    lost += behind * scale
                wins[i, j] += weights[cell] * won
                wins[j, i] += weights[cell] * lost
    return wins


@compiled
def tie_chances(worths: np.ndarray, ties: np.ndarray, cell_groups: np.ndarray) -> np.ndarray:
    """P(tie), averaged over pairs, as (cell, draw)."""
    draws = ties.shape[1]
    items = worths.shape[1] // draws
    worth, nu, total = np.empty(items * draws), np.empty(draws), np.zeros((len(cell_groups), draws))
    for cell in range(len(cell_groups)):
        multiply_factors(worths, cell_groups[cell], worth)
        multiply_factors(ties, cell_groups[cell], nu)
        chance = total[cell]
        for i in range(items):
            worth_i = worth[i * draws : (i + 1) * draws]
            for j in range(i):
                worth_j = worth[j * draws : (j + 1) * draws]
                for d in range(draws):
                    tie = nu[d] * worth_i[d] * worth_j[d]
                    chance[d] += tie / (worth_i[d] * worth_i[d] + worth_j[d] * worth_j[d] + tie)
    return total / (items * (items - 1) / 2)
