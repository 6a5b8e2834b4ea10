"""The normal equations of a large model: kept sparse, and solved by conjugate gradients."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from humaine.compiling import compiled_in_order
from humaine.model.clusters.dependence import ScoreNoise
from humaine.model.conjugate import conjugate_gradients
from humaine.model.likelihood import Likelihood
from humaine.model.predictor import block_diagonal


@dataclass(frozen=True, eq=False)
class NormalEquations:
    """The posterior precision of the latent values: XᵀX + rootᵀroot, for X = rows · design · basis.

    X is never multiplied out. Many rows share a slot, so its factors are far smaller than it is.

    Attributes
    ----------
    rows
        From the slots to the predictors, with each row scaled by the root of its information.
    design
        From the coefficients to the slots.
    basis
        From the latent values to the coefficients.
    root
        The root of the prior's precision.
    """

    rows: sparse.csr_array
    design: sparse.csr_array
    basis: sparse.csr_array
    root: sparse.csr_array

    @classmethod
    def of(cls, model: Likelihood, covariance: np.ndarray, scales: np.ndarray) -> "NormalEquations":
        """From the covariance of a vote's statistics in each row, and the scales of the prior."""
        factors = _cholesky(covariance) * np.sqrt(model.totals)
        rows = block_diagonal(factors.swapaxes(0, 1)) @ model.predictor.link
        root = sparse.diags_array(1 / model.latent.prior(scales).sd) @ model.latent.innovations
        matrices = (rows, model.predictor.design, model.latent.basis, root)
        return cls(*(matrix.astype(np.float32).tocsr() for matrix in matrices))

    @cached_property
    def prior_precision(self) -> sparse.csr_array:
        return (self.root.T @ self.root).tocsr()

    def solve(
        self, right: np.ndarray, tolerance: float = 4e-3, start: np.ndarray | None = None
    ) -> np.ndarray:
        """The posterior covariance times each column of `right`."""

        def times_precision(columns: np.ndarray) -> np.ndarray:
            slots = self.design @ (self.basis @ columns)
            scores = self._to_coefficients @ (self._slot_information @ slots)
            return self._to_latent @ scores + self.prior_precision @ columns

        right = right.astype(np.float32, copy=False)
        return conjugate_gradients(times_precision, self._precondition, right, tolerance, start)

    def perturbations(
        self, count: int, rng: np.random.Generator, clustered: ScoreNoise | None = None
    ) -> np.ndarray:
        """Columns of noise in the score and in the prior. Solving for them gives posterior draws.

        This is the method of Papandreou and Yuille (2010). With `clustered` noise, the draws have
        the sandwich's covariance. The votes' noise is summed over many rows, so random signs serve
        as well as normals there, and are quicker to draw.
        """
        prior = rng.standard_normal((self.root.shape[0], count), dtype=np.float32)
        votes = random_signs((self.rows.shape[0], count), rng)
        if clustered is None:
            scores = self._to_coefficients @ (self.rows.T @ votes)
        else:
            effects = random_signs((clustered.loads.shape[0], count), rng)
            scores = self._to_coefficients @ (self.rows.T @ (clustered.own_sd[:, None] * votes))
            scores += clustered.sensitivity.T @ (clustered.loads.T @ effects)
        return self._to_latent @ scores + self.root.T @ prior

    @cached_property
    def _to_latent(self) -> sparse.csr_array:
        return self.basis.T.tocsr()

    @cached_property
    def _to_coefficients(self) -> sparse.csr_array:
        return self.design.T.tocsr()

    @cached_property
    def _slot_information(self) -> sparse.csr_array:
        return (self.rows.T @ self.rows).tocsr()

    @cached_property
    def _bands(self) -> tuple[np.ndarray, np.ndarray]:
        """L D Lᵀ of the votes' diagonal plus the prior, which a random walk makes tridiagonal."""
        squares = (self._slot_information @ self.design).multiply(self.design).sum(axis=0)
        diagonal = self._to_latent.power(2) @ squares + self.prior_precision.diagonal()
        return lapack.spttrf(diagonal.astype(np.float32), self.prior_precision.diagonal(1))[:2]

    def _precondition(self, columns: np.ndarray) -> np.ndarray:
        diagonal, beside = self._bands
        if not beside.any():
            return columns / diagonal[:, None]
        return _substitute(diagonal, beside, columns.copy())


def random_signs(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """±1 in single precision, from one random bit each."""
    size = shape[0] * shape[1]
    bits = np.unpackbits(np.frombuffer(rng.bytes(size // 8 + 1), np.uint8), count=size)
    return (2 * bits.view(np.int8) - 1).astype(np.float32).reshape(shape)


def _cholesky(matrices: np.ndarray) -> np.ndarray:
    """The lower factor of each (i, j, row) matrix. Where one is singular, a column is zero."""
    factor = np.zeros_like(matrices)
    for j in range(len(factor)):
        column = matrices[j:, j] - np.einsum("ikr,kr->ir", factor[j:, :j], factor[j, :j])
        pivot = np.where(column[0] > 1e-10, column[0], np.inf)
        factor[j:, j] = column / np.sqrt(pivot)
    return factor


@compiled_in_order
def _substitute(diagonal: np.ndarray, beside: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Solve by L D Lᵀ in place. LAPACK's own takes one column at a time, and ten times as long."""
    for i in range(1, len(x)):
        for j in range(x.shape[1]):
            x[i, j] -= beside[i - 1] * x[i - 1, j]
    x[-1] /= diagonal[-1]
    for i in range(len(x) - 2, -1, -1):
        for j in range(x.shape[1]):
            x[i, j] = x[i, j] / diagonal[i] - beside[i] * x[i + 1, j]
    return x
