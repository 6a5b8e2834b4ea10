"""The posterior of each learnt scale under the quadratic expansion, where it has a closed form.

A *block* is the latent values that share one scale s, such as an axis's offsets and their τ. Given
the expansion, the block can be integrated out exactly, as in INLA (Rue, Martino and Chopin 2009).
"""

from dataclasses import dataclass

import numpy as np

from humaine.compiling import compiled
from humaine.model import Model
from humaine.model.newton import Expansion, Gaussian, find_mode
from humaine.model.priors import Hyperprior

_BINS = 64
_COARSE_LOG_SCALES = np.linspace(np.log(1e-5), np.log(200), 100)
_MOST_ROUNDS = 12


@dataclass(frozen=True, eq=False)
class Profile:
    """What the votes say about one block, with all other values integrated out.

    Along each of the orthonormal `directions`, the log-likelihood of the block's value u is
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
        """Recover it from the block's posterior, by taking out the prior of sd `scale`."""
        variances, directions = np.linalg.eigh(covariance)
        information = np.maximum(1 / variances - scale**-2.0, 0)
        return cls(directions, information, mean @ directions / variances, hyperprior)

    def log_posterior(self, log_scale: np.ndarray) -> np.ndarray:
        """The log density of log s, up to a constant, along a new last axis.

        With v = 1 / (information + 1 / s²), integrating u out leaves, in each direction, the
        log-likelihood (score² · v + log(v / s²)) / 2.
        """
        scale = np.exp(log_scale)
        variance = 1 / (self.information[:, None] + scale**-2.0)
        log_prior = self.hyperprior.log_density(scale) + log_scale
        without_scores = log_prior + np.log(variance / scale**2).sum(axis=0) / 2
        # Scores may be in single precision. Taking out a constant leaves less for it to round.
        dtype = self.score.dtype
        per_square = (variance - variance[:, -1:]) / 2
        return self.score**2 @ per_square.astype(dtype) + without_scores.astype(dtype)

    def edges(self, depth: float = 12) -> np.ndarray:
        """Even bins of log s, over all of it whose log density is within `depth` of the top."""
        edges = _COARSE_LOG_SCALES
        for _ in range(2):  # The second pass narrows the range that the coarse grid found.
            log_density = np.atleast_2d(self.log_posterior(edges))
            is_high = log_density > log_density.max(axis=1, keepdims=True) - depth
            inside = np.flatnonzero(is_high.any(axis=0))
            low = edges[max(inside[0] - 1, 0)]
            high = edges[min(inside[-1] + 1, len(edges) - 1)]
            edges = np.linspace(low, high, _BINS + 1)
        return edges

    def quantile(
        self, share: np.ndarray, edges: np.ndarray, power: float = 1.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Quantiles of s, under a histogram of its posterior raised to a `power`.

        Returns
        -------
        scale
            The quantile for each `share`.
        log_density
            The histogram's log density of s there.
        """
        width = edges[1] - edges[0]
        log_mass = np.atleast_2d(power * self.log_posterior(edges[:-1] + width / 2))
        mass = np.exp(np.maximum(log_mass - log_mass.max(axis=1, keepdims=True), -50))
        position, bin_share = _histogram_quantiles(mass.astype(np.float32, copy=False), share)
        log_scale = edges[0] + width * position
        return np.exp(log_scale), np.log(bin_share / width) - log_scale

    def quartiles(self) -> np.ndarray:
        """The lower quartile, the median and the upper quartile of s."""
        return self.quantile(np.array([0.25, 0.5, 0.75]), self.edges())[0]


@compiled
def _histogram_quantiles(masses: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each share of the mass is reached, in bins from the left, and that bin's own share.

    `masses` has a histogram for each of the `shares`, or one for all of them.
    """
    position = np.empty(len(shares))
    bin_share = np.empty(len(shares))
    for i in range(len(shares)):
        mass = masses[min(i, len(masses) - 1)]
        total = 0.0
        for k in range(len(mass)):
            total += mass[k]
        left = shares[i] * total
        k = 0
        while k < len(mass) - 1 and left > mass[k]:
            left -= mass[k]
            k += 1
        position[i] = k + min(left / mass[k], 1.0)
        bin_share[i] = mass[k] / total
    return position, bin_share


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
    """Alternate between the mode given the scales and their medians, until those settle.

    `near` is a fit to start from. The model may have gained a last term with a fixed prior since.
    """
    latent = model.latent
    start = np.pad(near.mean, (0, latent.size - len(near.mean))) if near else model.first_guess()
    expansion = model.expansion(model.adjustment.centre if model.adjustment else start)
    scales = near.scales if near else latent.typical_scales
    # Importance weights correct an expansion that is slightly off the mode.
    tolerance = latent.size / 200
    for round_ in range(_MOST_ROUNDS):
        expansion, posterior = find_mode(model, latent.prior(scales), expansion, tolerance)
        profiles = _profiles(model, posterior, scales)
        low, median, high = np.reshape([profile.quartiles() for profile in profiles], (-1, 3)).T
        if round_ + 1 == _MOST_ROUNDS or np.all((low < scales) & (scales < high)):
            break
        # Two axes that explain the same differences would overshoot in turn without damping.
        scales = median if round_ < 2 else (median + scales) / 2
    return Centre(expansion, posterior, scales, profiles)


def _profiles(model: Model, posterior: Gaussian, scales: np.ndarray) -> tuple[Profile, ...]:
    if not model.latent.blocks:
        return ()
    covariance = posterior.covariance()
    profiles = []
    for block, scale in zip(model.latent.blocks, scales, strict=True):
        span = block.span
        profile = Profile.of(posterior.mean[span], covariance[span, span], scale, block.hyperprior)
        profiles.append(profile)
    return tuple(profiles)
