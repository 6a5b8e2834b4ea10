"""A fitted model's votes, as statements about differences in utility.

The model of tastes is Thurstone's. A vote says in which interval the difference between two
utilities fell, and a ranking says that each item's utility is above the next one's. The unit of
utility is the sd of that difference over raters, clusters and noise, within one cell.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy  # Its optimisers are slow to import, and so load when first used.
from scipy.special import ndtr

from humaine.model.counts import RANKING, RATER, renumbered


class Ranks(NamedTuple):
    """More about each pair of a ranking.

    Attributes
    ----------
    tier, utility
        For each of its items, a number that rises with its place, and what the fit expects of it:
        (side, comparison).
    log_guess
        Its part in the log chance that shuffling would give its ranking.
    """

    tier: np.ndarray
    utility: np.ndarray
    log_guess: np.ndarray


@dataclass(frozen=True, eq=False)
class Comparisons:
    """The votes that bear on tastes. All arrays have one value for each.

    Attributes
    ----------
    shown
        The two items: (side, comparison).
    step
        The outcome, in steps from the middle of the scale. A positive one favours the first item.
    count, weight, cell
        How many such votes there are, their sampling weight, and the rater's cell.
    expected
        The difference in utility that the fit expects of the rater's cell.
    clusters
        For each kind of cluster, raters first, numbers from 0 without gaps.
    raters
        For each rater here, their number in the model's ballots.
    named
        The ``votes`` and the ``agreement`` of every rater with an id, by that number.
    per_skill
        The utility of one unit of skill.
    ranks
        What else there is to know, if the votes are rankings.
    """

    n_items: int
    shown: np.ndarray
    step: np.ndarray
    count: np.ndarray
    weight: np.ndarray
    cell: np.ndarray
    expected: np.ndarray
    clusters: dict[str, np.ndarray]
    raters: np.ndarray
    named: pd.DataFrame
    per_skill: float
    ranks: Ranks | None = None

    @property
    def ranked(self) -> bool:
        return self.ranks is not None

    @property
    def one_ranking_each(self) -> bool:
        return self.ranked and RANKING not in self.clusters

    @property
    def has_ties(self) -> bool:
        """Whether any cut lies above 0, as it does with ties or with grades."""
        return bool(self.cuts[-2])

    @property
    def rater(self) -> np.ndarray:
        return self.clusters[RATER]

    def of_raters(self, chosen: np.ndarray) -> "Comparisons":
        """The votes of the raters in a mask."""
        kept = chosen[self.rater]
        by_vote = ("shown", "step", "count", "weight", "cell", "expected")
        return replace(
            self,
            **{name: getattr(self, name)[..., kept] for name in by_vote},
            clusters={kind: renumbered(own[kept]) for kind, own in self.clusters.items()},
            raters=self.raters[chosen],
            ranks=self.ranks and Ranks(*(own[..., kept] for own in self.ranks)),
        )

    def by_rater(self, values: np.ndarray | float) -> np.ndarray:
        """Sum a value over the votes of each rater."""
        return np.bincount(self.rater, self.count * values)

    @cached_property
    def rater_weight(self) -> np.ndarray:
        """Each rater's sampling weight. They average 1."""
        weight = np.bincount(self.rater, self.weight) / np.bincount(self.rater)
        return weight / weight.mean()

    @cached_property
    def cuts(self) -> np.ndarray:
        """Where each size of step begins, from 0 to infinity, so that each is as common as seen."""
        sizes = np.bincount(np.abs(self.step), self.count)
        expected = np.quantile(self.expected, np.linspace(0.005, 0.995, 100))

        def excess(cut: float, share: float) -> float:
            return float(np.mean(ndtr(cut - expected) - ndtr(-cut - expected))) - share

        below = np.cumsum(sizes)[:-1] / sizes.sum()
        inner = [
            scipy.optimize.brentq(excess, 0, 100, args=(share,)) if share else 0.0
            for share in below
        ]
        return np.array([0.0, *inner, np.inf])

    @cached_property
    def intervals(self) -> np.ndarray:
        """Between which differences in utility each outcome is given: (end, comparison)."""
        size = np.abs(self.step)
        far = self.cuts[size + 1]
        near = np.where(size > 0, self.cuts[size], -far)
        return np.where(self.step < 0, [-far, -near], [near, far])


def lies_within(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether each cluster of one kind is inside a single cluster of another."""
    parent = np.zeros(inner.max() + 1, dtype=outer.dtype)
    parent[inner] = outer
    return bool((parent[inner] == outer).all())
