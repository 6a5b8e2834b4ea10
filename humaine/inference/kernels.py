"""Compiled loops. They release the GIL, and their innermost loops run across draws, as SIMD."""

import numpy as np
from numba import njit

compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})


@compiled
def weighted_gram(
    pointer: np.ndarray,
    column: np.ndarray,
    value: np.ndarray,
    width: int,
    eta_eta: np.ndarray,
    eta_nu: np.ndarray,
    nu_nu: np.ndarray,
) -> np.ndarray:
    """XᵀWX for a CSR design X of η rows and then log ν rows, with a 2 × 2 weight for each pair."""
    gram = np.zeros((width, width))
    rows = len(eta_eta)
    for row in range(rows):
        eta = range(pointer[row], pointer[row + 1])
        nu = range(pointer[rows + row], pointer[rows + row + 1])
        for i in eta:
            for j in eta:
                gram[column[i], column[j]] += eta_eta[row] * value[i] * value[j]
        for i in nu:
            for j in eta:
                cross = eta_nu[row] * value[i] * value[j]
                gram[column[i], column[j]] += cross
                gram[column[j], column[i]] += cross
            for j in nu:
                gram[column[i], column[j]] += nu_nu[row] * value[i] * value[j]
    return gram


@compiled
def multiply_factors(factors: np.ndarray, groups: np.ndarray, out: np.ndarray) -> None:
    """A cell's value: the first of `factors`, times the factor of each of the cell's groups."""
    base = factors[0]
    for i in range(len(out)):
        out[i] = base[i]
    for group in groups:
        factor = factors[1 + group]
        for i in range(len(out)):
            out[i] *= factor[i]


@compiled
def _bank(product: np.ndarray, times: float, total: np.ndarray) -> None:
    for d in range(len(product)):
        total[d] += times * np.log(product[d])
        product[d] = 1.0


@compiled
def _tilt(values: np.ndarray, effects: np.ndarray, up: np.ndarray, down: np.ndarray) -> None:
    for d in range(len(up)):
        shift = 0.0
        for k in range(len(values)):
            shift += values[k] * effects[k, d]
        up[d] = np.exp(shift)
        down[d] = 1.0 / up[d]


@compiled
def sum_log_normalisers(
    rows: np.ndarray,
    times: np.ndarray,
    values: np.ndarray,
    cell_groups: np.ndarray,
    worths: np.ndarray,
    ties: np.ndarray,
    effects: np.ndarray,
    room: int,
) -> np.ndarray:
    """Σ over rows of times × log(exp(η) + ν + exp(−η)), for each draw.

    `rows` holds (cell, a, b, whether `values` differ from the row before), sorted by cell and
    `times`. `worths` is exp of θ and of each group's scaled offsets, as (1 + groups, item × draw),
    and `ties` the same for ν. A run of rows with equal `times` takes one log of the product of
    up to `room` normalisers, and exp is needed only where the covariates change.
    """
    draws = ties.shape[1]
    worth, inverse, nu = np.empty(worths.shape[1]), np.empty(worths.shape[1]), np.empty(draws)
    up, down, product, total = np.ones(draws), np.ones(draws), np.ones(draws), np.zeros(draws)
    held = 0
    for r in range(len(rows)):
        cell, a, b = rows[r, 0], rows[r, 1] * draws, rows[r, 2] * draws
        if r == 0 or cell != rows[r - 1, 0]:
            multiply_factors(worths, cell_groups[cell], worth)
            multiply_factors(ties, cell_groups[cell], nu)
            for i in range(len(worth)):
                inverse[i] = 1.0 / worth[i]
        if rows[r, 3]:
            _tilt(values[r], effects, up, down)
        worth_a, inverse_a = worth[a : a + draws], inverse[a : a + draws]
        worth_b, inverse_b = worth[b : b + draws], inverse[b : b + draws]
        for d in range(draws):
            ahead, behind = worth_a[d] * inverse_b[d], worth_b[d] * inverse_a[d]
            product[d] *= ahead * up[d] + behind * down[d] + nu[d]
        held += 1
        if held >= room or r + 1 == len(rows) or times[r + 1] != times[r]:
            _bank(product, times[r], total)
            held = 0
    return total
