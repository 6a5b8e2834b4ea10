"""The compiled loops over clusters and votes. `Blocks` describes the layout of their arrays.

They write their results into the arrays that they are given. They stand in one file because they
call each other, and numba renews a kernel only when the kernel's own file changes.
"""

import math

import numpy as np
from numpy import ndarray as Array

from humaine.compiling import compiled


@compiled
def _invert(matrix: Array, size: int, spare: Array) -> float:
    """Invert the first `size` rows and columns in place, and return their log determinant.

    Only the lower triangle is read. The inverse grows by one row and column at a time, by the
    formula for a partitioned matrix. A positive definite matrix needs no pivoting.
    """
    log_determinant = 0.0
    for new in range(size):
        complement = matrix[new, new]
        for i in range(new):
            total = 0.0
            for j in range(new):
                total += matrix[i, j] * matrix[new, j]
            spare[i] = total
            complement -= total * matrix[new, i]
        log_determinant += math.log(complement)
        corner = 1 / complement
        for i in range(new):
            multiple = spare[i] * corner
            for j in range(new):
                matrix[i, j] += multiple * spare[j]
            matrix[i, new] = -multiple
            matrix[new, i] = -multiple
        matrix[new, new] = corner
    return log_determinant


@compiled
def _multiply(block: Array, height: int, width: int, vector: Array, first: int, out: Array) -> None:
    """Part of a matrix, times the `width` values of a vector that begin at `first`."""
    for i in range(height):
        total = 0.0
        for j in range(width):
            total += block[i, j] * vector[first + j]
        out[i] = total


@compiled
def add_votes(
    shown: Array, rows: Array, precision: Array, shift: Array, matrix: Array, vector: Array
) -> None:
    """Sum the votes' evidence, exp(h t − p t² / 2) for t = u[a] − u[b], to exp(bᵀu − uᵀAu / 2)."""
    for vote in range(len(shift)):
        a = shown[0, vote]
        b = shown[1, vote]
        vector[a] += shift[vote]
        vector[b] -= shift[vote]
        matrix[rows[a] + a] += precision[vote]
        matrix[rows[b] + b] += precision[vote]
        matrix[rows[a] + b] -= precision[vote]
        matrix[rows[b] + a] -= precision[vote]


@compiled
def add_outer(rows: Array, bounds: Array, left: Array, right: Array, matrix: Array) -> None:
    """Add Σ left[k] right[k]ᵀ to a matrix, for vectors (k, slot)."""
    for cluster in range(len(bounds) - 1):
        start = bounds[cluster]
        end = bounds[cluster + 1]
        for k in range(len(left)):
            for i in range(start, end):
                for j in range(start, end):
                    matrix[rows[i] + j] += left[k, i] * right[k, j]


@compiled
def differences(shown: Array, rows: Array, mean: Array, covariance: Array, out: Array) -> None:
    """The mean and the variance of u[a] − u[b] for each vote, in the two rows of `out`."""
    for vote in range(out.shape[1]):
        a = shown[0, vote]
        b = shown[1, vote]
        variances = covariance[rows[a] + a] + covariance[rows[b] + b]
        out[0, vote] = mean[a] - mean[b]
        out[1, vote] = variances - 2 * covariance[rows[a] + b]


@compiled
def pass_up(
    rows: Array, bounds: Array, variance: float, matrix: Array, vector: Array, log_integral: Array
) -> None:
    """Replace each cluster's A by G = (I + ψA)⁻¹, and its b by Gb. ψ is the `variance`."""
    largest = _largest(bounds)
    gain = np.empty((largest, largest))
    spare = np.empty(largest)
    for cluster in range(len(bounds) - 1):
        start = bounds[cluster]
        size = bounds[cluster + 1] - start
        for i in range(size):
            for j in range(i + 1):
                gain[i, j] = variance * matrix[rows[start + i] + start + j]
            gain[i, i] += 1
        exponent = -_invert(gain, size, spare)

        _multiply(gain, size, size, vector, start, spare)
        for i in range(size):
            exponent += variance * vector[start + i] * spare[i]
            vector[start + i] = spare[i]
            for j in range(size):
                matrix[rows[start + i] + start + j] = gain[i, j]
        log_integral[cluster] = exponent / 2


@compiled
def pass_down(
    rows: Array,
    bounds: Array,
    variance: float,
    gain: Array,
    shift: Array,
    mean: Array,
    covariance: Array,
    own: Array,
) -> None:
    """Replace the parent's posterior N(m, V) by each cluster's, N(Gm + ψb', GVG + ψG).

    The two rows of `own` get the mean and the variance of what the cluster adds to its parent.
    """
    largest = _largest(bounds)
    with_parent = np.empty((largest, largest))  # GV, the covariance of the two.
    for cluster in range(len(bounds) - 1):
        start = bounds[cluster]
        end = bounds[cluster + 1]
        for i in range(start, end):
            own[0, i] = variance * shift[i] - mean[i]
            for j in range(start, end):
                own[0, i] += gain[rows[i] + j] * mean[j]
                total = 0.0
                for k in range(start, end):
                    total += gain[rows[i] + k] * covariance[rows[j] + k]
                with_parent[i - start, j - start] = total
        for i in range(start, end):
            mean[i] += own[0, i]
            parents = covariance[rows[i] + i]
            for j in range(start, end):
                total = variance * gain[rows[i] + j]
                for k in range(start, end):
                    total += with_parent[i - start, k - start] * gain[rows[j] + k]
                covariance[rows[i] + j] = total
            own[1, i] = covariance[rows[i] + i] + parents - 2 * with_parent[i - start, i - start]


@compiled
def solve_roots(
    rows: Array,
    bounds: Array,
    variance: float,
    loadings: Array,
    matrix: Array,
    vector: Array,
    factors: Array,
    factor_covariance: Array,
    own: Array,
    log_integral: Array,
) -> None:
    """The posterior of u = Lz + e, where z ~ N(0, I) and e ~ N(0, ψI), given exp(bᵀu − uᵀAu / 2).

    The `loadings` are (factor, slot). A and b are replaced by the covariance and the mean of u. The
    rows of `own` get the mean of e, its variance, and its covariance with each factor.
    """
    n_factors = len(loadings)
    largest = _largest(bounds) + n_factors
    joint = np.empty((largest, largest))  # The precision of u and z, and then their covariance.
    mean = np.empty(largest)
    log_variance = math.log(variance)
    for root in range(len(bounds) - 1):
        start = bounds[root]
        size = bounds[root + 1] - start
        _joint_precision(rows, start, size, variance, loadings, matrix, joint)
        exponent = -_invert(joint, size + n_factors, mean) - size * log_variance
        _multiply(joint, size + n_factors, size, vector, start, mean)

        for i in range(size):
            exponent += vector[start + i] * mean[i]
            vector[start + i] = mean[i]
            first = rows[start + i] + start
            for j in range(size):
                matrix[first + j] = joint[i, j]
        for k in range(n_factors):
            factors[root, k] = mean[size + k]
            for other in range(n_factors):
                factor_covariance[root, k, other] = joint[size + k, size + other]
        _own_moments(start, size, loadings, mean, joint, own)
        log_integral[root] = exponent / 2


@compiled
def _joint_precision(
    rows: Array, start: int, size: int, variance: float, loadings: Array, matrix: Array, out: Array
) -> None:
    """The lower triangle of [[A + I / ψ, −L / ψ], [−Lᵀ / ψ, I + LᵀL / ψ]], for one root."""
    precision = 1 / variance
    for i in range(size):
        first = rows[start + i] + start
        for j in range(i + 1):
            out[i, j] = matrix[first + j]
        out[i, i] += precision
    for k in range(len(loadings)):
        for i in range(size):
            out[size + k, i] = -precision * loadings[k, start + i]
        for other in range(k + 1):
            total = 0.0
            for i in range(size):
                total += out[size + k, i] * out[size + other, i]
            out[size + k, size + other] = variance * total
        out[size + k, size + k] += 1


@compiled
def _own_moments(
    start: int, size: int, loadings: Array, mean: Array, joint: Array, own: Array
) -> None:
    """The moments of e = u − Lz, from the `mean` and the `joint` covariance of u and z."""
    for i in range(size):
        slot = start + i
        own_mean = mean[i]
        own_variance = joint[i, i]
        for k in range(len(loadings)):
            with_factor = joint[i, size + k]
            for other in range(len(loadings)):
                with_factor -= loadings[other, slot] * joint[size + k, size + other]
            own[2 + k, slot] = with_factor
            own_mean -= loadings[k, slot] * mean[size + k]
            own_variance -= loadings[k, slot] * (joint[i, size + k] + with_factor)
        own[0, slot] = own_mean
        own[1, slot] = own_variance


@compiled
def _largest(bounds: Array) -> int:
    """The most slots that a cluster has."""
    largest = 0
    for cluster in range(len(bounds) - 1):
        largest = max(largest, bounds[cluster + 1] - bounds[cluster])
    return largest
