"""Expectation propagation: the posterior of every cluster's effects, for given parameters.

Each vote's likelihood is replaced by a normal *site*. The *cavity* is what all other votes say
about a vote's difference in utility, and the site is chosen so that site × cavity has the mean and
the variance of likelihood × cavity (Minka 2001). Unlike Laplace's method, this stays accurate where
a rater has few votes, or votes that never contradict each other.

Nested kinds of cluster are solved together. Crossed kinds, such as raters and prompts, each have a
site of their own, and take the other's cavity as noise.
"""

import math
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from humaine.model.counts import RATER
from humaine.tastes.blocks import Blocks, compiled
from humaine.tastes.comparisons import CannotTell, Comparisons, lies_within
from humaine.tastes.nested import Nest, Solution

NOISE = "noise"
MOST_ITEMS_SEEN = 400
MOST_ENTRIES = 40_000_000
_DAMPING = 0.9  # All sites move at once, so whole steps would overshoot.
_MOST_SWEEPS = 30
_SETTLED = 0.05  # Sweeps stop when they move the means by less than this, in posterior sds.
_FOLLOWING = 0.2  # This is close enough while the parameters are still moving.
_RANKING_NOISE = 1e-4  # The pairs of a ranking have no noise of their own. This keeps sites finite.
_FAR = 30.0  # So many sds from the mean, the normal density is still a number.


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

    @staticmethod
    def share_of(loadings: np.ndarray) -> float:
        """The variance that factors give the difference of two items, on average over pairs."""
        return float(2 * loadings.var(axis=1, ddof=1).sum())

    def variance(self, kind: str) -> float:
        """ψ: the variance of a cluster's effect on one item. A difference holds two of them."""
        return self.shares[kind] / 2


class Tilted(NamedTuple):
    """The log chance of each vote under its cavity, with derivatives."""

    log_chance: np.ndarray
    slope: np.ndarray  # by the mean
    curvature: np.ndarray  # minus the second derivative by the mean
    cut_slope: np.ndarray  # by the log of a factor on the cuts


def tilted(lower: np.ndarray, upper: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> Tilted:
    """For the event that a normal variable lies between `lower` and `upper`."""
    results = np.empty((4, len(mean)))
    _tilt(lower, upper, mean, variance, results)
    return Tilted(np.log(results[0]), *results[1:])


@compiled
def _tilt(
    lower: np.ndarray, upper: np.ndarray, mean: np.ndarray, variance: np.ndarray, out: np.ndarray
) -> None:
    for vote in range(len(mean)):
        # An interval above the mean is mirrored, since Φ is accurate only in its lower tail.
        sign = -1.0 if lower[vote] + upper[vote] > 2 * mean[vote] else 1.0
        scale = sign / math.sqrt(variance[vote])
        first = (lower[vote] - mean[vote]) * scale
        second = (upper[vote] - mean[vote]) * scale
        high = max(first, second)
        low = min(first, second)
        if high < 1 - _FAR:
            high = 1 - _FAR
            low = -_FAR

        chance = math.erfc(-high / math.sqrt(2)) / 2
        density = math.exp(-high * high / 2) / math.sqrt(2 * math.pi)
        pull = -density
        stretch = high * density
        if low > -_FAR:
            chance -= math.erfc(-low / math.sqrt(2)) / 2
            density = math.exp(-low * low / 2) / math.sqrt(2 * math.pi)
            pull += density
            stretch -= low * density
        pull /= chance
        stretch /= chance
        out[0, vote] = chance
        out[1, vote] = pull * scale
        out[2, vote] = min(max(pull * pull + stretch, 0.0), 1.0) * scale * scale
        out[3, vote] = stretch - mean[vote] * pull * scale


def nests_of(votes: Comparisons) -> list[Nest]:
    """The raters with all that lies within them, and then each kind that crosses them."""
    clusters = votes.clusters
    nested = [RATER]
    crossed: list[str] = []
    for kind in sorted(clusters.keys() - {RATER}, key=lambda kind: (clusters[kind].max(), kind)):
        inside = lies_within(clusters[kind], clusters[nested[-1]])
        (nested if inside else crossed).append(kind)
    blocks = {kind: Blocks.of(cluster, votes.shown) for kind, cluster in clusters.items()}
    _refuse_large(list(blocks.values()))
    groups = [tuple(nested), *((kind,) for kind in crossed)]
    return [Nest(kinds, tuple(blocks[kind] for kind in kinds)) for kinds in groups]


def _refuse_large(levels: list[Blocks]) -> None:
    if (most := max(level.sizes.max() for level in levels)) > MOST_ITEMS_SEEN:
        raise CannotTell(
            f"One rater or cluster has votes on {most:,} items, and tastes are fitted only up to "
            f"{MOST_ITEMS_SEEN}."
        )
    if (entries := sum(level.n_entries for level in levels)) > MOST_ENTRIES:
        raise CannotTell(
            f"The squares of the numbers of items that each rater or cluster saw sum to {entries:,}"
            f", and tastes are fitted only up to {MOST_ENTRIES:,}. Fit a sample of the raters."
        )


class Propagation:
    """The sites and cavities of all votes, as (nest, vote). `sweep` improves them in place."""

    def __init__(self, votes: Comparisons, nests: list[Nest], parameters: Parameters) -> None:
        self.votes = votes
        self.nests = nests
        self.solutions: list[Solution] = []
        self._n_swept = len(nests)
        # Habits of tying are numbered through the roots of all nests.
        roots = [len(nest.roots.sizes) for nest in nests]
        self.habit_nest = np.repeat(np.arange(len(nests)), roots)
        first = np.cumsum(roots) - roots
        self.vote_habits = np.array([nest.roots.vote_cluster for nest in nests]) + first[:, None]
        shape = (len(nests), len(votes.step))
        self.precision = np.zeros(shape)
        self.shift = np.zeros(shape)
        self.cavity_mean = np.zeros(shape)
        self.cavity_variance = np.zeros(shape)
        for index, nest in enumerate(nests):
            self.cavity_variance[index] = sum(parameters.shares[kind] for kind in nest.kinds)
        self.cavity_variance[0] += parameters.share_of(parameters.loadings)
        self._take(parameters)
        self.tilted = self._tilted()

    def move_to(self, parameters: Parameters) -> None:
        """Take new parameters. One sweep carries them to the cavities, and more to the sites."""
        before = self.mean_difference
        self._take(parameters)
        self.sweep(self.mean_difference - before)
        self.settle(_FOLLOWING)

    def sweep(self, moved: np.ndarray | float = 0.0) -> None:
        """Update every site once, and solve for the effects. The means may just have `moved`."""
        self.solutions = [self._sweep_nest(0, moved)]
        self.solutions += [self._sweep_nest(index) for index in range(1, self._n_swept)]

    def settle(self, tolerance: float = _SETTLED) -> None:
        """Sweep until the raters' effects stay put."""
        if not self.solutions:
            self.sweep()
        for _ in range(_MOST_SWEEPS):
            before = self.solutions[0].mean
            self.sweep()
            after = self.solutions[0]
            if np.mean((after.mean - before) ** 2 / after.variance) < tolerance**2:
                return

    def copy(self) -> "Propagation":
        other = copy(self)
        other.precision = self.precision.copy()
        other.shift = self.shift.copy()
        other.cavity_mean = self.cavity_mean.copy()
        other.cavity_variance = self.cavity_variance.copy()
        return other

    def backwards(self) -> "Propagation":
        """As if each rater had meant the opposite. Crossed clusters keep their effects."""
        other = self.copy()
        other.votes = replace(self.votes, step=-self.votes.step)
        other._take(self.parameters)
        # The first guess is that each total difference in utility changes its sign.
        rest = 2 * (self.mean_difference + self.cavity_mean[1:].sum(axis=0))
        other.shift[0] = -self.shift[0] - self.precision[0] * rest
        other._n_swept = 1
        other.solutions = [other._solve(0)]
        other.tilted = other._tilted()
        other.settle()
        return other

    def log_evidence(self) -> np.ndarray:
        """The log chance of each rater's votes, with that rater's taste integrated out."""
        log_scales = self.tilted.log_chance - self._log_site_integrals(0)
        return self.votes.by_rater(log_scales) + self.solutions[0].log_integral

    def log_likelihood(self, weight: np.ndarray) -> float:
        """The log chance of all votes, with a `weight` on each rater."""
        total = weight @ self.log_evidence()
        for index, solution in enumerate(self.solutions[1:], 1):
            total += solution.log_integral.sum() - self.votes.count @ self._log_site_integrals(
                index
            )
        return float(total)

    def share_scores(self, weight: np.ndarray) -> dict[str, np.ndarray]:
        """The derivative of the log-likelihood by each share, with a `weight` on each rater.

        That of a kind of cluster is given for each root of its nest, and that of noise by vote.
        """
        by_noise = (self.tilted.slope**2 - self.tilted.curvature) / 2
        scores = {NOISE: weight[self.votes.rater] * self.votes.count * by_noise}
        for index, (nest, solution) in enumerate(zip(self.nests, self.solutions, strict=True)):
            own = solution.variance_scores / 2 * (weight if index == 0 else 1)
            scores |= zip(nest.kinds, own, strict=True)
        return scores

    def by_habit(self, values: np.ndarray | float) -> np.ndarray:
        """Sum a value over the votes of each root of each nest."""
        counted = np.tile(self.votes.count * values, len(self.nests))
        return np.bincount(self.vote_habits.ravel(), counted)

    def _log_site_integrals(self, index: int) -> np.ndarray:
        """log ∫ site × cavity. Sites are scaled so that this gives each vote its true chance."""
        precision = self.precision[index]
        shift = self.shift[index]
        mean = self.cavity_mean[index]
        variance = self.cavity_variance[index]
        widening = 1 + precision * variance
        exponent = (shift**2 * variance + 2 * shift * mean - precision * mean**2) / widening
        return (exponent - np.log(widening)) / 2

    def _take(self, parameters: Parameters) -> None:
        """Work out what is expected of each vote, and the interval that its outcome stands for."""
        votes = self.votes
        a, b = votes.shown
        self.parameters = parameters
        self.mean_difference = votes.expected + parameters.correction[a] - parameters.correction[b]
        habits = parameters.tie_habits[self.vote_habits].sum(axis=0)
        self.intervals = votes.intervals * np.exp(parameters.tie_centre + habits)

    def _tilted(self) -> Tilted:
        mean = self.mean_difference + self.cavity_mean.sum(axis=0)
        noise = self.parameters.shares.get(NOISE, _RANKING_NOISE)
        lower, upper = self.intervals
        return tilted(lower, upper, mean, noise + self.cavity_variance.sum(axis=0))

    def _sweep_nest(self, index: int, moved: np.ndarray | float = 0.0) -> Solution:
        remaining = 1 - self.tilted.curvature * self.cavity_variance[index]
        precision = self.tilted.curvature / remaining
        shift = self.tilted.slope / remaining + precision * self.cavity_mean[index]
        self.precision[index] += _DAMPING * (precision - self.precision[index])
        self.shift[index] += _DAMPING * (shift - self.shift[index])
        # A vote's evidence is about the sum of the mean and the effects.
        self.shift[index] -= self.precision[index] * moved
        solution = self._solve(index)
        self.tilted = self._tilted()
        return solution

    def _solve(self, index: int) -> Solution:
        nest = self.nests[index]
        count = self.votes.count
        precision = self.precision[index]
        shift = self.shift[index]
        variances = np.array([self.parameters.variance(kind) for kind in nest.kinds])
        loadings = self.parameters.loadings if index == 0 else self.parameters.loadings[:0]
        solution = nest.solve(count * precision, count * shift, variances, loadings)
        # The cavity leaves out one vote's site. A vote that is held out, with no count, has none.
        removed = solution.variance * (count > 0)
        remaining = 1 - precision * removed
        self.cavity_mean[index] = (solution.mean - shift * removed) / remaining
        self.cavity_variance[index] = solution.variance / remaining
        return solution
