"""The posterior of each learnt scale under the quadratic expansion, where it has a closed form."""

from dataclasses import dataclass

import numpy as np

from humaine.model import Model
from humaine.model.newton import Expansion, Gaussian, find_mode
from humaine.model.priors import Hyperprior

_BINS = 64
_COARSE = np.linspace(np.log(1e-5), np.log(200), 100)
_MOST_ROUNDS = 12


@dataclass(frozen=True, eq=False)
class Profile:
    """What the votes say about one block, with other values integrated out.

    Along each of the orthonormal `directions` the log-likelihood of the block's values u is
    score · u − information · u² / 2. Scores may come as several rows, one for each draw.
    """

    directions: np.ndarray
    information: np.ndarray
    score: np.ndarray
    hyperprior: Hyperprior

    @classmethod
    def of(
        cls, mean: np.ndarray, covariance: np.ndarray, scale: float, hyperprior: Hyperprior
    ) -> "Profile":
        """Recover it from the block's posterior under the prior sd `scale`."""
        variances, directions = np.linalg.eigh(covariance)
        information = np.maximum(1 / variances - scale**-2.0, 0)
        return cls(directions, information, mean @ directions / variances, hyperprior)

    def log_posterior(self, log_scale: np.ndarray) -> np.ndarray:
        """Of the log of the scale, along a new last axis."""
        scale = np.exp(log_scale)
        variance = 1 / (self.information[:, None] + scale**-2.0)
        occam = np.log(variance / scale**2).sum(axis=0) / 2
        return self.score**2 @ variance / 2 + occam + self.hyperprior.log_density(scale) + log_scale

    def edges(self, depth: float = 12) -> np.ndarray:
        """Even bins of log scale, wherever its log density is within `depth` of the top."""
        edges = _COARSE
        for _ in range(2):
            height = np.atleast_2d(self.log_posterior(edges))
            inside = np.flatnonzero(
                (height > height.max(axis=1, keepdims=True) - depth).any(axis=0)
            )
            ends = edges[max(inside[0] - 1, 0)], edges[min(inside[-1] + 1, len(edges) - 1)]
            edges = np.linspace(*ends, _BINS + 1)
        return edges

    def quantile(
        self, share: np.ndarray, edges: np.ndarray, power: float = 1.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Quantiles of a histogram of the posterior to a `power`, and its log density there."""
        width = edges[1] - edges[0]
        height = np.atleast_2d(power * self.log_posterior(edges[:-1] + width / 2))
        mass = np.exp(np.maximum(height - height.max(axis=1, keepdims=True), -50))
        below = np.broadcast_to(mass.cumsum(axis=1), (len(share), len(edges) - 1))
        target, rows = share * below[:, -1], np.arange(len(share))
        chosen = (below[:, :-1] < target[:, None]).sum(axis=1)
        own = mass[rows % len(mass), chosen]
        log_scale = edges[chosen + 1] - width * ((below[rows, chosen] - target) / own).clip(0, 1)
        return np.exp(log_scale), np.log(own / below[:, -1] / width) - log_scale


def evident_scale(information: np.ndarray, score: np.ndarray) -> float:
    """A lower bound on the spread of values, with next to no prior and less their noise."""
    weight = (information + 0.04) ** -2 / len(score)
    noise = weight * information
    return float(np.sqrt(max(weight @ score**2 - noise.sum() - 3 * np.linalg.norm(noise), 0)))


@dataclass(frozen=True, eq=False)
class Centre:
    """The expansion at the mode for central scales, and the posterior that it gives."""

    expansion: Expansion
    posterior: Gaussian
    scales: np.ndarray
    profiles: tuple[Profile, ...] = ()

    @property
    def mean(self) -> np.ndarray:
        return self.posterior.mean


def find_centre(model: Model, near: Centre | None = None) -> Centre:
    """Alternate between the mode given the scales and their medians, until those settle."""
    latent, start = model.latent, near.posterior.mean if near else model.first_guess()
    expansion = model.expansion(model.adjustment.centre if model.adjustment else start)
    scales = near.scales if near else latent.typical_scales
    for round_ in range(_MOST_ROUNDS):
        # Importance weights correct an expansion that is slightly off the mode.
        expansion, posterior = find_mode(model, latent.prior(scales), expansion, latent.size / 200)
        if not latent.blocks:
            return Centre(expansion, posterior, scales)
        mean, covariance = posterior.mean, posterior.covariance()
        profiles = tuple(
            Profile.of(
                mean[block.span], covariance[block.span, block.span], scale, block.hyperprior
            )
            for block, scale in zip(latent.blocks, scales, strict=True)
        )
        quartiles = [p.quantile(np.array([0.25, 0.5, 0.75]), p.edges())[0] for p in profiles]
        low, median, high = np.transpose(quartiles)
        if round_ + 1 == _MOST_ROUNDS or np.all((low < scales) & (scales < high)):
            break
        # Two axes that explain the same differences would overshoot in turn without damping.
        scales = median if round_ < 2 else (median + scales) / 2
    return Centre(expansion, posterior, scales, profiles)
