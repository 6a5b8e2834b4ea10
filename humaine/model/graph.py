"""The slow modes of the graph of comparisons: the ways in which it is only loosely joined."""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh

_MOST_MODES = 30
_MOST_DENSE = 600


def slow_modes(meetings: sparse.csr_array) -> np.ndarray:
    """Patterns over the items that a random walk along the comparisons is slow to even out.

    They are the eigenvectors of the normalised Laplacian with a small eigenvalue λ (von Luxburg
    2007). Each has the length 1 / λ − 1, before all are scaled to a mean square of 1 for an item.
    Random pairs have none.

    Parameters
    ----------
    meetings
        The symmetric matrix of how often each two items met.

    Returns
    -------
    (item, mode), with columns that sum to zero.
    """
    degree = meetings.sum(axis=1)
    met = np.flatnonzero(degree)
    scale = sparse.diags_array(degree[met] ** -0.5)
    walk = scale @ meetings[met][:, met] @ scale
    # Random pairs with d votes an item have no λ under about 1 − 2 / √d (Friedman 2008).
    limit = max((1 - 2 / np.sqrt(degree[met].mean())) / 2, 0.1)
    # Each unconnected part has one λ of 0, about which the votes say nothing.
    parts = connected_components(walk, directed=False, return_labels=False)
    values, vectors = _smallest(walk, parts, limit)
    is_slow = (values > 1e-9) & (values < limit)

    modes = np.zeros((len(degree), is_slow.sum()))
    if not is_slow.any():
        return modes
    patterns = scale @ vectors[:, is_slow]
    patterns -= patterns.mean(axis=0)
    # Equal lengths keep a few votes from widening an item's prior. The sign is fixed too.
    patterns /= np.linalg.norm(patterns, axis=0) * np.sign(patterns[0] + 1e-300)
    lengths = 1 / values[is_slow] - 1
    modes[met] = patterns * lengths * np.sqrt(len(met)) / np.linalg.norm(lengths)
    return modes


def _smallest(walk: sparse.csr_array, parts: int, limit: float) -> tuple[np.ndarray, np.ndarray]:
    """The Laplacian I − `walk`: its smallest eigenvalues in order, and their eigenvectors."""
    size = walk.shape[0]
    wanted = min(parts + _MOST_MODES, size)
    if size <= max(_MOST_DENSE, 3 * wanted):
        return linalg.eigh(np.eye(size) - walk.toarray(), subset_by_index=(0, wanted - 1))
    start = np.random.default_rng(0).standard_normal(size)
    # A rough look is enough to rule out random pairs, whose eigenvalues are slow to separate.
    values, vectors = eigsh(walk, parts + 1, which="LA", v0=start, tol=0.02)
    if 1 - values.min() < limit + 0.05:
        values, vectors = eigsh(walk, wanted, which="LA", v0=start, ncv=3 * wanted, tol=1e-7)
    return 1 - values[::-1], vectors[:, ::-1]
