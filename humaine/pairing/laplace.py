"""Laplace's approximation on counts by pair: the covariance of the skills at a point."""

import numpy as np
from scipy.linalg import blas, lapack

from humaine.compiling import compiled
from humaine.model.newton import Prior
from humaine.pairing.likelihood import information_matrix, row_moments


def precision(prior: Prior, point: np.ndarray, pairs: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """The posterior precision of the skills and log ν, given `votes` on `pairs`."""
    matrix = information_matrix(point, pairs, votes)
    if prior.precision.ndim == 2:
        matrix += prior.precision
    else:
        matrix.ravel()[:: len(matrix) + 1] += prior.precision
    return matrix


def covariance(prior: Prior, point: np.ndarray, pairs: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """The posterior covariance of the skills, given `votes` on `pairs`."""
    factor = cholesky(precision(prior, point, pairs, votes))
    inverse, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    return _block_of_skills(inverse.T)


def covariance_after(
    now: np.ndarray,
    prior: Prior,
    point: np.ndarray,
    pairs: np.ndarray,
    votes: np.ndarray,
    planned: np.ndarray,
) -> np.ndarray:
    """What the `covariance` that is `now` becomes, once `votes` have grown to `planned`."""
    rows = (planned > votes).nonzero()[0]
    if not len(rows):
        return now
    if not _are_few(len(rows), len(now)):
        return covariance(prior, point, pairs, planned)

    # Woodbury's identity. Each row's new votes measure its gap, scaled here to a noise of 1.
    _, variance = row_moments(point, pairs[rows])
    scale = np.sqrt(variance * (planned[rows] - votes[rows]))
    first, second = pairs[rows].T
    with_skills = scale[:, None] * (now[first] - now[second])
    among_rows = scale * (with_skills[:, first] - with_skills[:, second]) + np.eye(len(rows))
    root = blas.dtrsm(1.0, cholesky(among_rows), with_skills, lower=True)
    return blas.dgemm(-1.0, root, root, 1.0, now.T, trans_a=True).T


def variances(prior: Prior, point: np.ndarray, pairs: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """Roughly the diagonal of `covariance`, with no matrix.

    Each item's opponents are taken as independent, and each as unsure as its own votes allow.
    """
    of_prior = prior.precision[:-1]
    information = votes * row_moments(point, pairs)[1]
    of_votes = np.bincount(pairs.ravel(), information.repeat(2), len(of_prior))
    of_opponent = (of_prior + of_votes)[pairs[:, ::-1]]
    passed_on = information[:, None] * (1 - information[:, None] / of_opponent)
    return 1 / (of_prior + np.bincount(pairs.ravel(), passed_on.ravel(), len(of_prior)))


def cholesky(matrix: np.ndarray) -> np.ndarray:
    """The lower factor of a symmetric matrix, which it overwrites.

    LAPACK is called directly, because at 28 items SciPy's checks cost more than the arithmetic.
    """
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the selector's matrix is not positive definite")
    return factor


@compiled
def _block_of_skills(upper: np.ndarray) -> np.ndarray:
    """A symmetric matrix from its upper half, without the row and column of log ν."""
    n_items = len(upper) - 1
    block = np.empty((n_items, n_items))
    for i in range(n_items):
        for j in range(i):
            block[i, j] = upper[j, i]
        for j in range(i, n_items):
            block[i, j] = upper[i, j]
    return block


def _are_few(rows: int, n_items: int) -> bool:
    """Whether to update a covariance for so many rows is quicker than to invert anew."""
    return 60 + 3 * rows < n_items
