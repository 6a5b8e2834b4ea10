"""Block-diagonal matrices with one small block for each cluster.

A cluster has one *slot* for each item that its votes show. A vector over all clusters has one value
for each slot. A matrix is stored flat: each cluster's square block, row by row, and then the next.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from humaine.compiling import compiled
from humaine.model.counts import distinct


@dataclass(frozen=True, eq=False)
class Blocks:
    """The layout of one kind of cluster.

    Attributes
    ----------
    cluster, item
        Of each slot. Slots are sorted by cluster.
    shown
        The slots of each vote's two items: (side, vote).
    """

    cluster: np.ndarray
    item: np.ndarray
    shown: np.ndarray

    @classmethod
    def of(cls, cluster: np.ndarray, shown: np.ndarray) -> "Blocks":
        """From each vote's cluster, numbered from 0 without gaps, and its items (side, vote)."""
        both = np.tile(cluster, 2)
        slot, first = distinct(len(both), both, shown.ravel())
        return cls(both[first], shown.ravel()[first], slot.reshape(2, -1))

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of slots of each cluster."""
        return np.bincount(self.cluster)

    @cached_property
    def starts(self) -> np.ndarray:
        """Each cluster's first slot."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def n_entries(self) -> int:
        return int(self.sizes @ self.sizes)

    @cached_property
    def vote_cluster(self) -> np.ndarray:
        return self.cluster[self.shown[0]]

    @cached_property
    def _row_starts(self) -> np.ndarray:
        lengths = self.sizes[self.cluster]
        return np.cumsum(lengths) - lengths

    def entry(self, row: np.ndarray, column: np.ndarray) -> np.ndarray:
        """Where a matrix stores the entries of pairs of slots, each pair within one cluster."""
        return self._row_starts[row] + column - self.starts[self.cluster[row]]

    def entry_slots(self) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `entry`: the row and the column of everything that a matrix stores."""
        row = np.repeat(np.arange(len(self.cluster)), self.sizes[self.cluster])
        place = np.arange(self.n_entries) - self._row_starts[row]
        return row, self.starts[self.cluster[row]] + place

    @cached_property
    def diagonal(self) -> np.ndarray:
        slots = np.arange(len(self.cluster))
        return self.entry(slots, slots)

    @cached_property
    def vote_entries(self) -> np.ndarray:
        """The entries aa, bb, ab and ba of each vote on the items a and b: (4, vote)."""
        a, b = self.shown
        return np.array([self.entry(a, a), self.entry(b, b), self.entry(a, b), self.entry(b, a)])

    def by_slot(self, values: np.ndarray) -> np.ndarray:
        """From a value for each side of each vote, where those of one slot agree."""
        own = np.empty(len(self.item), dtype=values.dtype)
        own[self.shown] = values
        return own

    def total(self, values: np.ndarray) -> np.ndarray:
        """Sum values over the slots of each cluster."""
        return np.add.reduceat(values, self.starts, axis=0)

    def times(self, matrix: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """A matrix times a vector (slot), or times each of several (vector, slot)."""
        rows = np.ascontiguousarray(np.atleast_2d(vectors))
        product = np.zeros(rows.shape)
        _multiply_vectors(self.sizes, matrix, rows, product)
        return product.reshape(vectors.shape)

    def sandwich(self, bread: np.ndarray, filling: np.ndarray) -> np.ndarray:
        """B F B, for symmetric B and F."""
        half = np.zeros(self.n_entries)
        whole = np.zeros(self.n_entries)
        _multiply_transposed(self.sizes, bread, filling, half)
        _multiply_transposed(self.sizes, half, bread, whole)
        return whole

    def add_outer(self, matrix: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
        """Add Σ left[k] right[k]ᵀ to a matrix, for vectors (k, slot)."""
        _add_outer(self.sizes, np.ascontiguousarray(left), np.ascontiguousarray(right), matrix)


def invert(sizes: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of positive definite blocks of these sizes, and the log determinant of each."""
    inverse = matrix.copy()
    log_determinant = np.zeros(len(sizes))
    _invert(sizes, inverse, log_determinant)
    return inverse, log_determinant


# The loops take views of rows, since numba vectorises a loop only if no index can be negative.


@compiled
def _invert(sizes: np.ndarray, matrix: np.ndarray, log_determinant: np.ndarray) -> None:
    """Gauss-Jordan elimination in place. A positive definite block needs no pivoting."""
    corner = 0
    spare = np.empty(sizes.max())
    for cluster, size in enumerate(sizes):
        block = matrix[corner : corner + size * size].reshape(size, size)
        for k in range(size):
            pivot = block[k, k]
            log_determinant[cluster] += np.log(pivot)
            block[k, k] = 1.0
            for j in range(size):
                spare[j] = block[k, j] / pivot
            for i in range(size):
                multiple = block[i, k]
                block[i, k] = 0.0
                for j in range(size):
                    block[i, j] -= multiple * spare[j]
            for j in range(size):
                block[k, j] = spare[j]
        corner += size * size


@compiled
def _multiply_vectors(
    sizes: np.ndarray, matrix: np.ndarray, vectors: np.ndarray, product: np.ndarray
) -> None:
    for k in range(len(vectors)):
        corner = 0
        start = 0
        for size in sizes:
            block = matrix[corner : corner + size * size].reshape(size, size)
            vector = vectors[k, start : start + size]
            for i in range(size):
                total = 0.0
                for j in range(size):
                    total += block[i, j] * vector[j]
                product[k, start + i] = total
            corner += size * size
            start += size


@compiled
def _multiply_transposed(
    sizes: np.ndarray, left: np.ndarray, right: np.ndarray, product: np.ndarray
) -> None:
    corner = 0
    for size in sizes:
        end = corner + size * size
        first = left[corner:end].reshape(size, size)
        second = right[corner:end].reshape(size, size)
        for i in range(size):
            for j in range(size):
                total = 0.0
                for k in range(size):
                    total += first[i, k] * second[j, k]
                product[corner + i * size + j] = total
        corner = end


@compiled
def _add_outer(sizes: np.ndarray, left: np.ndarray, right: np.ndarray, matrix: np.ndarray) -> None:
    corner = 0
    start = 0
    for size in sizes:
        block = matrix[corner : corner + size * size].reshape(size, size)
        for k in range(len(left)):
            vector = right[k, start : start + size]
            for i in range(size):
                multiple = left[k, start + i]
                for j in range(size):
                    block[i, j] += multiple * vector[j]
        corner += size * size
        start += size
