"""Davidson's model in compiled loops, which the tests hold against `Family`'s formulas.

With worths exp(skill), P(a) : P(tie) : P(b) = a² : ν·a·b : b², so no pair needs an exp. The
innermost loops run across draws, as SIMD.
"""

import math

import numpy as np
from numba import njit

# Sums over draws vectorise only if they may be added up in another order.
compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})


@compiled
def multiply_normalisers(
    rows: np.ndarray, worth: np.ndarray, tilt: np.ndarray, nu: np.ndarray, products: np.ndarray
) -> None:
    """Multiply a run's a² + ν·a·b + b². A row is the slots of a, b, tilt and ν, and its run."""
    for r in range(len(rows)):
        i, j, k, cell, run = rows[r, 0], rows[r, 1], rows[r, 2], rows[r, 3], rows[r, 4]
        for d in range(worth.shape[1]):
            a, b = worth[i, d] * tilt[k, d], worth[j, d]
            products[run, d] *= a * (a + nu[cell, d] * b) + b * b


@compiled
def round_robin(
    worth: np.ndarray,
    nu: np.ndarray,
    advantage: np.ndarray,
    faced: np.ndarray,
    lead: np.ndarray,
    tied: np.ndarray,
    wins: np.ndarray,
) -> None:
    """Over all pairs, add up each item's P(win) − P(loss), P(tie), and each pair's P(win).

    `advantage` multiplies the worth of i when it meets j < i. It has a row for each pair, or one.
    """
    for cell in range(worth.shape[0]):
        for i in range(worth.shape[1]):
            for j in range(i):
                faces_i = faced[i]
                faces_j = faced[j]
                pair = min(i * (i - 1) // 2 + j, len(advantage) - 1)
                won = lost = np.float32(0)
                for d in range(worth.shape[2]):
                    a = worth[cell, i, d] * advantage[pair, d]
                    b = worth[cell, j, d]
                    tie = nu[cell, d] * a * b
                    scale = np.float32(1) / (a * a + tie + b * b)
                    win, loss = a * a * scale, b * b * scale
                    lead[cell, i, d] += (win - loss) * faces_j
                    lead[cell, j, d] += (loss - win) * faces_i
                    tied[cell, d] += tie * scale
                    won += win
                    lost += loss
                wins[cell, i, j], wins[cell, j, i] = won, lost


@njit(cache=True, nogil=True, error_model="numpy")
def lead_and_tie(a: float, b: float, nu: float) -> tuple[float, float]:
    """P(a) − P(b) and P(tie), from the two worths. Their squares could overflow."""
    odds = min(a, b) / max(a, b)
    scale = 1 / (1 + (nu + odds) * odds)
    return math.copysign((1 - odds * odds) * scale, a - b), nu * odds * scale


@njit(cache=True, nogil=True, error_model="numpy")
def table_normaliser(point: np.ndarray, pairs: np.ndarray, votes: np.ndarray) -> float:
    """Σ of the log normalisers of `votes[k]` on `pairs[k]`. `point` is skills, then log ν."""
    worth, total = np.exp(point), 0.0
    for k in range(len(pairs)):
        odds = worth[pairs[k, 0]] / worth[pairs[k, 1]]
        total += votes[k] * math.log(odds + worth[-1] + 1 / odds)
    return total


@njit(cache=True, nogil=True, error_model="numpy")
def table_moments(
    point: np.ndarray, pairs: np.ndarray, votes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Its gradient and Hessian: the expected net wins and ties, and the information.

    The information is packed: its diagonal, each skill's entry with log ν, and each pair's entry.
    """
    size, worth = len(point) - 1, np.exp(point)
    expected, packed = np.zeros(size + 1), np.zeros(2 * size + 1 + len(pairs))
    diagonal, border, across = _unpacked(packed, size)
    for k in range(len(pairs)):
        i, j, count = pairs[k, 0], pairs[k, 1], votes[k]
        lead, tie = lead_and_tie(worth[i], worth[j], worth[size])
        variance = count * (1 - tie - lead * lead)
        expected[i] += count * lead
        expected[j] -= count * lead
        expected[size] += count * tie
        diagonal[i] += variance
        diagonal[j] += variance
        diagonal[size] += count * tie * (1 - tie)
        border[i] -= count * lead * tie
        border[j] += count * lead * tie
        across[k] = -variance
    return expected, packed


@njit(cache=True, nogil=True)
def table_matrix(packed: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The packed information as a matrix."""
    size = (len(packed) - len(pairs)) // 2
    diagonal, border, across = _unpacked(packed, size)
    matrix = np.zeros((size + 1, size + 1))
    matrix[size, size] = diagonal[size]
    for i in range(size):
        matrix[i, i] = diagonal[i]
        matrix[size, i] = matrix[i, size] = border[i]
    for k in range(len(pairs)):
        matrix[pairs[k, 0], pairs[k, 1]] += across[k]
        matrix[pairs[k, 1], pairs[k, 0]] += across[k]
    return matrix


@njit(cache=True, nogil=True)
def table_product(packed: np.ndarray, pairs: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """The packed information times a vector."""
    size = len(vector) - 1
    diagonal, border, across = _unpacked(packed, size)
    product = diagonal * vector
    for i in range(size):
        product[i] += border[i] * vector[size]
        product[size] += border[i] * vector[i]
    for k in range(len(pairs)):
        product[pairs[k, 0]] += across[k] * vector[pairs[k, 1]]
        product[pairs[k, 1]] += across[k] * vector[pairs[k, 0]]
    return product


@njit(cache=True, nogil=True)
def _unpacked(packed: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return packed[: size + 1], packed[size + 1 : 2 * size + 1], packed[2 * size + 1 :]
