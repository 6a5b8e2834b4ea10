"""Compiled loops. They release the GIL, and their innermost loops run across draws, as SIMD."""

import numpy as np
from numba import njit

compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})


@compiled
def weighted_gram(
    pointer: np.ndarray, column: np.ndarray, value: np.ndarray, width: int, entries: np.ndarray
) -> np.ndarray:
    """XᵀWX for a CSR design X of η rows and then log ν rows, with a 2 × 2 W for each pair.

    `entries` is (ηη, ην, νν) by row.
    """
    half = np.zeros((width, width))
    rows = entries.shape[1]
    for row in range(rows):
        eta, nu = pointer[row : row + 2], pointer[rows + row : rows + row + 2]
        eta_columns, eta_values = column[eta[0] : eta[1]], value[eta[0] : eta[1]]
        nu_columns, nu_values = column[nu[0] : nu[1]], value[nu[0] : nu[1]]
        _add_half_square(half, eta_columns, eta_values, entries[0, row])
        _add_half_square(half, nu_columns, nu_values, entries[2, row])
        for i in range(len(nu_columns)):
            for j in range(len(eta_columns)):
                half[nu_columns[i], eta_columns[j]] += (
                    entries[1, row] * nu_values[i] * eta_values[j]
                )
    return half + half.T


@compiled
def _add_half_square(half: np.ndarray, columns: np.ndarray, values: np.ndarray, by: float) -> None:
    for i in range(len(columns)):
        scaled = by * values[i]
        half[columns[i], columns[i]] += 0.5 * scaled * values[i]
        for j in range(i):
            half[columns[i], columns[j]] += scaled * values[j]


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
