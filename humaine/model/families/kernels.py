"""Davidson's model in compiled loops, which the tests hold against `Family`'s formulas.

With worths exp(skill), P(a) : P(tie) : P(b) = a² : ν·a·b : b², so no pair needs an exp. The
innermost loops run across draws, as SIMD.
"""

import numpy as np

from humaine.compiling import compiled


@compiled
def multiply_normalisers(
    rows: np.ndarray, worth: np.ndarray, advantage: np.ndarray, nu: np.ndarray, products: np.ndarray
) -> None:
    """Multiply each row's a² + ν·a·b + b² into the product of its run of rows, in every draw.

    A row holds its slots in `worth` for a and for b, in `advantage` and in `nu`, and its run.
    """
    for r in range(len(rows)):
        slot_a = rows[r, 0]
        slot_b = rows[r, 1]
        slot_eta = rows[r, 2]
        slot_nu = rows[r, 3]
        run = rows[r, 4]
        for d in range(worth.shape[1]):
            a = worth[slot_a, d] * advantage[slot_eta, d]
            b = worth[slot_b, d]
            products[run, d] *= a * (a + nu[slot_nu, d] * b) + b * b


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
                    win = a * a * scale
                    loss = b * b * scale
                    lead[cell, i, d] += (win - loss) * faces_j
                    lead[cell, j, d] += (loss - win) * faces_i
                    tied[cell, d] += tie * scale
                    won += win
                    lost += loss
                wins[cell, i, j] = won
                wins[cell, j, i] = lost


@compiled
def points(
    worth: np.ndarray,
    nu: np.ndarray,
    advantage: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    expected: np.ndarray,
) -> None:
    """Fill `expected` (cell, pair, draw) with the first item's P(win) + ½ P(tie)."""
    for cell in range(len(worth)):
        for pair in range(len(first)):
            i = first[pair]
            j = second[pair]
            for d in range(worth.shape[2]):
                a = worth[cell, i, d] * advantage[pair, d]
                b = worth[cell, j, d]
                tie = nu[cell, d] * a * b
                expected[cell, pair, d] = (a * a + np.float32(0.5) * tie) / (a * a + tie + b * b)
