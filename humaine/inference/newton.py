"""Newton's method to the posterior mode, keeping the quadratic expansion of the likelihood."""

from dataclasses import dataclass

import numpy as np

from humaine.inference import cholesky
from humaine.inference.likelihood import (
    curvatures,
    gradient,
    latent_matrix,
    log_likelihood,
    log_normal,
    log_probabilities,
)
from humaine.inference.model import Model

_MOST_STEPS = 100


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A normal distribution, by its mean and the lower Cholesky factor of its precision."""

    mean: np.ndarray
    factor: np.ndarray

    @classmethod
    def of(cls, information: np.ndarray, prior_sd: np.ndarray, shift: np.ndarray) -> "Gaussian":
        """With the precision `information` + 1 / `prior_sd`², which takes its mean to `shift`."""
        precision = information.copy().T  # Symmetric, and now in LAPACK's order.
        precision[np.diag_indices_from(precision)] += prior_sd**-2.0
        factor = cholesky.factorise(precision)
        return cls(cholesky.solve(factor, shift), factor)

    def covariance(self) -> np.ndarray:
        return cholesky.inverse(self.factor)

    def transform(self, noise: np.ndarray) -> np.ndarray:
        """Draws, from standard noise of shape (draw, latent)."""
        return self.mean + cholesky.solve_lower(self.factor, noise.T, transposed=True).T


@dataclass(frozen=True, eq=False)
class Expansion:
    """Near `point`, the log-likelihood is linear · x − x · information · x / 2, and a constant."""

    point: np.ndarray
    probabilities: np.ndarray
    linear: np.ndarray
    information: np.ndarray

    @classmethod
    def at(cls, model: Model, point: np.ndarray) -> "Expansion":
        probabilities = np.exp(log_probabilities(model, point))
        return cls._of(model, point, probabilities, curvatures(model, probabilities))

    @classmethod
    def over(cls, model: Model, points: np.ndarray) -> "Expansion":
        """With the gradient and the curvature averaged over `points`, and not taken at one."""
        probabilities, second = np.zeros(model.outcomes.shape), np.zeros(model.outcomes.T.shape)
        for point in points:
            chances = np.exp(log_probabilities(model, point))
            probabilities += chances / len(points)
            second += curvatures(model, chances) / len(points)
        return cls._of(model, points.mean(axis=0), probabilities, second)

    @classmethod
    def _of(
        cls, model: Model, point: np.ndarray, probabilities: np.ndarray, second: np.ndarray
    ) -> "Expansion":
        information = latent_matrix(model, second)
        linear = gradient(model, probabilities) + information @ point
        return cls(point, probabilities, linear, information)

    def posterior(self, prior_mean: np.ndarray, prior_sd: np.ndarray) -> Gaussian:
        """The posterior under this expansion and independent normal priors."""
        return Gaussian.of(self.information, prior_sd, self.linear + prior_mean / prior_sd**2)


def find_mode(
    model: Model, prior_sd: np.ndarray, start: Expansion | None = None, tolerance: float = 1e-8
) -> tuple[Expansion, Gaussian]:
    """Expand the likelihood at the mode, under normal priors of these sds.

    Stops when the squared distance to the mode, in posterior sds, is under `tolerance`.
    """
    expansion = start or Expansion.at(model, first_guess(model))
    for _ in range(_MOST_STEPS):
        posterior = expansion.posterior(model.prior_mean, prior_sd)
        step = posterior.mean - expansion.point
        distance = step @ expansion.information @ step + np.square(step / prior_sd).sum()
        if distance < tolerance:
            return expansion, posterior
        if distance > 0.01:  # Any closer, the full step is safe and the gain is lost in rounding.
            step = _backtrack(model, prior_sd, expansion.point, step)
        expansion = Expansion.at(model, expansion.point + step)
    raise np.linalg.LinAlgError("Newton's method did not reach the mode")


def first_guess(model: Model) -> np.ndarray:
    """Equal skills, and the ν that then gives the observed share of ties."""
    a, ties, b = model.outcomes.sum(axis=0) + 0.5
    return np.append(np.zeros(model.size - 1), np.log(2 * ties / (a + b)))


def _backtrack(model: Model, sd: np.ndarray, point: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Halve the step until it goes uphill. The posterior is log-concave, so it will."""

    def height(x: np.ndarray) -> float:
        return log_likelihood(model, x) + float(log_normal(x - model.prior_mean, sd))

    here = height(point)
    while height(point + step) < here:
        step = step / 2
    return step
