"""The parameters of the model of tastes."""

from dataclasses import dataclass

import numpy as np

from humaine.model.counts import RATER

NOISE = "noise"
_LEAST_NOISE = 0.02  # Votes made from scores never contradict each other, and would drive it to 0.


@dataclass(frozen=True, eq=False)
class Parameters:
    """All that is learnt, apart from the clusters' effects.

    Attributes
    ----------
    shares
        The part of each kind of cluster in the variance of a vote's difference in utility, and that
        of noise unless the votes are rankings. With the factors' part they sum to 1.
    loadings
        L, as (factor, item). Each factor's loadings sum to 0.
    correction
        What is added to each item's utility under the fit. The fit averages chances over raters,
        so its skills are not quite the mean of theirs.
    tie_centre, tie_habits
        The log of a factor that widens all cuts, and what each root of each nest adds to it. Some
        raters tie far more readily than others, and some prompts make everybody tie.
    """

    shares: dict[str, float]
    loadings: np.ndarray
    correction: np.ndarray
    tie_centre: float
    tie_habits: np.ndarray

    @property
    def floors(self) -> np.ndarray:
        """The least that each share can be."""
        return np.array([_LEAST_NOISE * (source == NOISE) for source in self.shares])

    @property
    def above_floors(self) -> np.ndarray:
        return np.array(list(self.shares.values())) - self.floors

    def variance(self, kind: str) -> float:
        """ψ: the variance of a cluster's effect on one item. A difference holds two of them."""
        return self.shares[kind] / 2

    def whole_share(self, source: str) -> float:
        """A source's share, where that of the raters includes the factors."""
        return self.shares[source] + (source == RATER) * factor_share(self.loadings)


def factor_share(loadings: np.ndarray) -> float:
    """The variance that factors give the difference of two items, on average over pairs."""
    return float(2 * loadings.var(axis=1, ddof=1).sum())
