"""Newton's method to the posterior mode, for a concave log-likelihood and a normal prior."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import linalg

_MOST_STEPS = 100
# Any closer to the mode, a full step is safe and its gain is lost in rounding.
_SAFE_DISTANCE = 0.01


@dataclass(frozen=True, eq=False)
class Expansion:
    """The log-likelihood at `point` + d is about gradient · d − d · information · d / 2."""

    point: np.ndarray
    gradient: np.ndarray
    information: np.ndarray


class Concave(Protocol):
    """A log-likelihood that Newton's method can climb."""

    def log_likelihood(self, point: np.ndarray) -> float: ...

    def expansion(self, point: np.ndarray) -> Expansion: ...


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A normal distribution, by its mean and the lower Cholesky factor of its precision."""

    mean: np.ndarray
    factor: np.ndarray

    def solve(self, right: np.ndarray) -> np.ndarray:
        """The covariance times `right`."""
        return linalg.cho_solve((self.factor, True), right, check_finite=False)

    def covariance(self) -> np.ndarray:
        lower, _ = linalg.lapack.dpotri(self.factor, lower=True)
        return lower + np.tril(lower, -1).T

    def draws(self, noise: np.ndarray) -> np.ndarray:
        """From standard normal noise of shape (draw, value)."""
        deviations = linalg.solve_triangular(
            self.factor, noise.T, trans="T", lower=True, check_finite=False
        )
        return self.mean + deviations.T


@dataclass(frozen=True, eq=False)
class Prior:
    """A normal prior. Its `precision` is a matrix, or a vector for a diagonal one."""

    mean: np.ndarray
    precision: np.ndarray

    @property
    def sd(self) -> np.ndarray:
        return self.precision**-0.5

    def pull(self, point: np.ndarray) -> np.ndarray:
        """The gradient of its log density."""
        away = self.mean - point
        return self.precision @ away if self.precision.ndim == 2 else self.precision * away

    def log_density(self, point: np.ndarray) -> float:
        """Up to a constant."""
        return float(self.pull(point) @ (point - self.mean) / 2)

    def added_to(self, information: np.ndarray) -> np.ndarray:
        """The posterior precision."""
        if self.precision.ndim == 2:
            return information + self.precision
        total = information.copy()
        total[np.diag_indices_from(total)] += self.precision
        return total

    def posterior(self, expansion: Expansion) -> Gaussian:
        """If the log-likelihood were its expansion. The mean is one step of Newton's method."""
        precision = self.added_to(expansion.information)
        # The transpose is the same matrix, in the order that LAPACK can overwrite.
        factor = linalg.cholesky(precision.T, lower=True, overwrite_a=True, check_finite=False)
        slope = expansion.gradient + self.pull(expansion.point)
        step = linalg.cho_solve((factor, True), slope, check_finite=False)
        return Gaussian(expansion.point + step, factor)


def find_mode(
    likelihood: Concave, prior: Prior, start: Expansion, tolerance: float = 1e-8
) -> tuple[Expansion, Gaussian]:
    """The expansion at the mode, and Laplace's approximation from it.

    A step that would lower the posterior is halved until it does not. The search stops when the
    squared distance to the mode, in posterior sds, is under `tolerance` (Boyd and Vandenberghe
    2004, section 9.5).
    """

    def log_posterior(point: np.ndarray) -> float:
        return likelihood.log_likelihood(point) + prior.log_density(point)

    expansion = start
    reached = None
    for _ in range(_MOST_STEPS):
        here = expansion.point
        posterior = prior.posterior(expansion)
        step = posterior.mean - here
        distance = step @ (expansion.gradient + prior.pull(here))
        if distance < tolerance:
            return expansion, posterior
        if not np.isfinite(distance):
            break
        if distance > _SAFE_DISTANCE:
            before = log_posterior(here) if reached is None else reached
            reached = log_posterior(here + step)
            while not reached >= before and step.any():  # Written so that NaN halves it too.
                step = step / 2
                reached = log_posterior(here + step)
        expansion = likelihood.expansion(here + step)
    raise np.linalg.LinAlgError("Newton's method did not reach the mode")
