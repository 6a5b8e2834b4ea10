"""Products with sparse matrices whose results are dense.

SciPy has them all, but takes several times as long: it builds a sparse result first, or transposes
the dense factor, and does not use the processor's widest instructions.
"""

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from humaine.compiling import compiled, compiled_in_order

_Entries = tuple[np.ndarray, np.ndarray, np.ndarray]  # Each row's start; the columns; the values.


def dense_product(left: sparse.csr_array, right: sparse.csr_array) -> np.ndarray:
    """leftᵀ · right."""
    total = np.zeros((left.shape[1], right.shape[1]))
    _add_products(total, _entries(left), _entries(right))
    return total


def times(matrix: sparse.csr_array, dense: np.ndarray) -> np.ndarray:
    """matrix · dense, in the precision of `dense`. It is quickest for a few hundred columns."""
    product = np.zeros((matrix.shape[0], dense.shape[1]), dense.dtype)
    _add_times(product, _entries(matrix, dense.dtype), np.ascontiguousarray(dense))
    return product


def times_transposed(dense: np.ndarray, matrix: sparse.csr_array) -> np.ndarray:
    """dense · matrixᵀ, in the precision of `dense`."""
    product = np.empty((len(dense), matrix.shape[0]), dense.dtype)
    _times_transposed(product, np.ascontiguousarray(dense), _entries(matrix))
    return product


def outer_sum(rows: sparse.csr_array, weights: np.ndarray | None = None) -> np.ndarray:
    """Σ weight · row rowᵀ. By default each weight is 1."""
    total = np.zeros((rows.shape[1],) * 2)
    add_outer_products(total, rows, np.ones(rows.shape[0]) if weights is None else weights)
    return total


def add_outer_products(total: np.ndarray, rows: sparse.csr_array, weights: np.ndarray) -> None:
    """Add Σ weight · row rowᵀ to the symmetric matrix `total`."""
    _add_outer_products(total, _entries(rows), weights)


def add_signed_rows(
    totals: np.ndarray,
    target: np.ndarray,
    signs: np.ndarray,
    first: sparse.csr_array,
    second: sparse.csr_array,
    third: sparse.csr_array,
) -> None:
    """Add each row of first · second · third, times its sign, to its `target` row of `totals`."""
    factors = (_entries(first, np.float32), _entries(second), _entries(third))
    _add_signed_rows(totals, target, signs, *factors)


def _entries(matrix: sparse.csr_array, dtype: DTypeLike = float) -> _Entries:
    """In fixed types, so that each loop is compiled once. Unsigned indices need no checks."""
    return (
        matrix.indptr.astype(np.uint64),
        matrix.indices.astype(np.uint32),
        matrix.data.astype(dtype, copy=False),
    )


@compiled_in_order
def _add_products(total: np.ndarray, left: _Entries, right: _Entries) -> None:
    left_starts, left_columns, left_values = left
    starts, columns, values = right
    for row in range(len(starts) - 1):
        for i in range(left_starts[row], left_starts[row + 1]):
            target = total[left_columns[i]]
            factor = left_values[i]
            for j in range(starts[row], starts[row + 1]):
                target[columns[j]] += factor * values[j]


@compiled
def _add_times(product: np.ndarray, matrix: _Entries, dense: np.ndarray) -> None:
    starts, columns, values = matrix
    for row in range(len(product)):
        for j in range(starts[row], starts[row + 1]):
            value = values[j]
            column = columns[j]
            for k in range(dense.shape[1]):
                product[row, k] += value * dense[column, k]


@compiled_in_order
def _times_transposed(product: np.ndarray, dense: np.ndarray, matrix: _Entries) -> None:
    starts, columns, values = matrix
    for i in range(len(dense)):
        for row in range(len(starts) - 1):
            total = 0.0
            for j in range(starts[row], starts[row + 1]):
                total += values[j] * dense[i, columns[j]]
            product[i, row] = total


@compiled_in_order
def _add_outer_products(total: np.ndarray, rows: _Entries, weights: np.ndarray) -> None:
    starts, columns, values = rows
    # Each product of two entries is added once, and mirrored at the end.
    half = np.zeros_like(total)
    for row in range(len(weights)):
        if weights[row] == 0:
            continue
        for i in range(starts[row], starts[row + 1]):
            target = half[columns[i]]
            value = weights[row] * values[i]
            target[columns[i]] += value * values[i] / 2
            for j in range(starts[row], i):
                target[columns[j]] += value * values[j]
    total += half + half.T


@compiled
def _add_signed_rows(
    totals: np.ndarray,
    target: np.ndarray,
    signs: np.ndarray,
    first: _Entries,
    second: _Entries,
    third: _Entries,
) -> None:
    first_starts, first_columns, first_values = first
    second_starts, second_columns, second_values = second
    third_starts, third_columns, third_values = third
    for row in range(len(target)):
        total = totals[target[row]]
        for i in range(first_starts[row], first_starts[row + 1]):
            middle = first_columns[i]
            for j in range(second_starts[middle], second_starts[middle + 1]):
                inner = second_columns[j]
                value = signs[row] * first_values[i] * second_values[j]
                for k in range(third_starts[inner], third_starts[inner + 1]):
                    total[third_columns[k]] += value * third_values[k]
