"""Block-diagonal matrices with one small block for each cluster.

A cluster has one *slot* for each item that its votes show. A vector over all clusters has one value
for each slot. A matrix is stored flat: each cluster's square block, row by row, and then the next.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from humaine.model.counts import distinct
from humaine.tastes import kernels


@dataclass(frozen=True, eq=False)
class Blocks:
    """The layout of one kind of cluster.

    Attributes
    ----------
    cluster, item
        Of each slot. Slots are sorted by cluster, and then by item.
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
        # With one type of integer, each kernel is compiled only once.
        arrays = (both[first], shown.ravel()[first], slot.reshape(2, -1))
        return cls(*(array.astype(np.int64) for array in arrays))

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of slots of each cluster."""
        return np.bincount(self.cluster)

    @cached_property
    def bounds(self) -> np.ndarray:
        """Each cluster's first slot, and at the end the number of slots."""
        return np.r_[0, np.cumsum(self.sizes)]

    @property
    def n_clusters(self) -> int:
        return len(self.sizes)

    @cached_property
    def n_entries(self) -> int:
        return int(self.sizes @ self.sizes)

    @cached_property
    def vote_cluster(self) -> np.ndarray:
        return self.cluster[self.shown[0]]

    @cached_property
    def rows(self) -> np.ndarray:
        """A matrix stores the entry of two slots i and j of one cluster at ``rows[i] + j``."""
        lengths = self.sizes[self.cluster]
        return np.cumsum(lengths) - lengths - self.bounds[self.cluster]

    @cached_property
    def diagonal(self) -> np.ndarray:
        return self.rows + np.arange(len(self.rows))

    def entry_slots(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of everything that a matrix stores."""
        row = np.repeat(np.arange(len(self.cluster)), self.sizes[self.cluster])
        return row, np.arange(self.n_entries) - self.rows[row]

    def by_slot(self, values: np.ndarray) -> np.ndarray:
        """From a value for each side of each vote, where those of one slot agree."""
        by_slot = np.empty(len(self.item), dtype=values.dtype)
        by_slot[self.shown] = values
        return by_slot

    def total(self, values: np.ndarray) -> np.ndarray:
        """Sum a value over the slots of each cluster."""
        return np.bincount(self.cluster, values)

    def add_outer(self, matrix: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
        """Add Σ left[k] right[k]ᵀ to a matrix, for vectors (k, slot)."""
        left = np.ascontiguousarray(left)
        right = np.ascontiguousarray(right)
        kernels.add_outer(self.rows, self.bounds, left, right, matrix)
