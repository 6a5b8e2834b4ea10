"""The posterior of each τ under the quadratic expansion, where it has a closed form."""

from dataclasses import dataclass

import numpy as np

from humaine.inference.model import Block, Model
from humaine.inference.newton import Expansion, Gaussian, find_mode

_GRID = 120
_MOST_ROUNDS = 12


@dataclass(frozen=True, eq=False)
class Histogram:
    """A distribution that is uniform between its `edges`."""

    edges: np.ndarray
    mass: np.ndarray

    @property
    def mean(self) -> float:
        return float(self.mass @ _midpoints(self.edges))

    @property
    def sd(self) -> float:
        return float(np.sqrt(self.mass @ (_midpoints(self.edges) - self.mean) ** 2))

    def quantile(self, share: np.ndarray) -> np.ndarray:
        return np.interp(share, np.append(0, np.cumsum(self.mass)), self.edges)

    def log_density(self, value: np.ndarray) -> np.ndarray:
        bins = np.searchsorted(self.edges[1:-1], value)
        return np.log(self.mass[bins] / np.diff(self.edges)[bins])


@dataclass(frozen=True, eq=False)
class Profile:
    """What the data say about one block, with all else integrated out at its own τ.

    Along each of the orthonormal `directions` the log-likelihood of the block's values is
    score · u − information · u² / 2.
    """

    directions: np.ndarray
    information: np.ndarray
    score: np.ndarray
    rate: float

    @classmethod
    def of(cls, block: Block, tau: float, mean: np.ndarray, covariance: np.ndarray) -> "Profile":
        """Recover it from a posterior in which the block had the prior sd `tau`."""
        variances, directions = np.linalg.eigh(covariance[block.span, block.span])
        information = np.maximum(1 / variances - tau**-2.0, 0)
        return cls(directions, information, mean[block.span] @ directions / variances, block.rate)

    def log_posterior(self, tau: np.ndarray) -> np.ndarray:
        inflation = 1 + np.outer(tau**2, self.information)
        fit = tau**2 * ((1 / inflation) @ self.score**2)
        return (fit - np.log(inflation).sum(axis=1)) / 2 - self.rate * tau

    def histogram(self, power: float = 1.0) -> Histogram:
        """The posterior of τ, raised to `power`, on a grid that closes in on its mass."""
        coarse = np.append(0, np.geomspace(1e-5, 50 + 50 / self.rate, _GRID))
        height = power * self.log_posterior(coarse)
        inside = np.flatnonzero(height > height.max() - 12)
        low, high = coarse[max(inside[0] - 1, 0)], coarse[min(inside[-1] + 1, _GRID)]
        edges = np.linspace(low, high, _GRID + 1)
        height = power * self.log_posterior(_midpoints(edges))
        mass = np.exp(np.maximum(height - height.max(), -50))
        return Histogram(edges, mass / mass.sum())


@dataclass(frozen=True, eq=False)
class Centre:
    """The expansion at the mode for a central τ, and each τ's profile from there.

    `inflation` is how much wider each τ's marginal variance is than its profile's, because it
    can trade off against the others.
    """

    expansion: Expansion
    posterior: Gaussian
    tau: np.ndarray
    profiles: tuple[Profile, ...]
    inflation: np.ndarray


def find_centre(model: Model, start: np.ndarray) -> Centre:
    """Alternate between the mode given τ and the mean of τ, until τ settles."""
    tau = np.array([1 / block.rate for block in model.blocks])
    expansion = Expansion.at(model, start)
    for round_ in range(_MOST_ROUNDS):
        # Importance weights correct an expansion that is slightly off the mode.
        expansion, posterior = find_mode(model, model.prior_sd(tau), expansion, model.size / 200)
        if not model.blocks:
            return Centre(expansion, posterior, tau, (), tau)
        covariance = posterior.covariance()
        profiles = tuple(
            Profile.of(block, value, posterior.mean, covariance)
            for block, value in zip(model.blocks, tau, strict=True)
        )
        means, sds = np.transpose([(h.mean, h.sd) for h in map(Profile.histogram, profiles)])
        if round_ + 1 == _MOST_ROUNDS or np.all(np.abs(means - tau) < sds / 2):
            break
        # Two axes that explain the same differences would overshoot in turn without damping.
        tau = means if round_ == 0 else (means + tau) / 2
    return Centre(expansion, posterior, tau, profiles, _inflation(model, tau, covariance))


def _inflation(model: Model, tau: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Variance inflation factors, from the expected information of log τ and 1 for its prior."""
    sd = model.prior_sd(tau)
    learnt = np.square(np.eye(model.size) - covariance / np.outer(sd, sd))
    spans = [block.span for block in model.blocks]
    fisher = np.eye(len(tau)) + [[2 * learnt[i, j].sum() for j in spans] for i in spans]
    return np.diag(np.linalg.inv(fisher)) * np.diag(fisher)


def _midpoints(edges: np.ndarray) -> np.ndarray:
    return (edges[1:] + edges[:-1]) / 2
