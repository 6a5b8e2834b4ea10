"""Expectation propagation: the posterior of every cluster's effects, for given parameters.

Each vote's likelihood is replaced by a normal *site*. The *cavity* is what all other votes say
about a vote's difference in utility, and the site is chosen so that site × cavity has the mean and
the variance of likelihood × cavity (Minka 2001). Unlike Laplace's method, this stays accurate where
a rater has few votes, or votes that never contradict each other.

Nested kinds of cluster are solved together. Crossed kinds, such as raters and prompts, each have a
site of their own, and take the other's cavity as noise.
"""

from copy import copy
from dataclasses import replace

import numpy as np

from humaine.model.counts import RATER
from humaine.tastes import sites
from humaine.tastes.blocks import Blocks
from humaine.tastes.comparisons import Comparisons, lies_within
from humaine.tastes.limits import refuse_large_blocks
from humaine.tastes.nested import Nest, Roots, Solution
from humaine.tastes.parameters import NOISE, Parameters

_MOST_SWEEPS = 30
_SETTLED = 0.05  # Sweeps stop when they move the means by less than this, in posterior sds.
_RANKING_NOISE = 1e-4  # The pairs of a ranking have no noise of their own. This keeps sites finite.


def nests_of(votes: Comparisons) -> list[Nest]:
    """The raters with all that lies within them, and then each kind that crosses them."""
    clusters = votes.clusters
    nested = [RATER]
    crossed: list[str] = []
    for kind in sorted(clusters.keys() - {RATER}, key=lambda kind: (clusters[kind].max(), kind)):
        inside = lies_within(clusters[kind], clusters[nested[-1]])
        (nested if inside else crossed).append(kind)
    blocks = {kind: Blocks.of(cluster, votes.shown) for kind, cluster in clusters.items()}
    refuse_large_blocks(list(blocks.values()))
    groups = [tuple(nested), *((kind,) for kind in crossed)]
    return [Nest(kinds, tuple(blocks[kind] for kind in kinds)) for kinds in groups]


class Propagation:
    """The sites and the cavities of all votes. `sweep` improves them in place.

    Attributes
    ----------
    sites
        Their precision and shift: (nest, 2, vote).
    cavities
        Their mean and variance: (nest, 2, vote).
    habit_nest, vote_habits
        Habits of tying are numbered through the roots of all nests. These are the nest of each
        habit, and the habits behind each vote: (nest, vote).
    """

    def __init__(self, votes: Comparisons, nests: list[Nest], parameters: Parameters) -> None:
        self.votes = votes
        self.nests = nests
        self.solutions: list[Solution] = []
        self._n_swept = len(nests)
        roots = [nest.roots.n_clusters for nest in nests]
        self.habit_nest = np.repeat(np.arange(len(nests)), roots)
        first = np.cumsum(roots) - roots
        self.vote_habits = np.array([nest.roots.vote_cluster for nest in nests]) + first[:, None]
        self.sites = np.zeros((len(nests), 2, len(votes.step)))
        self.cavities = np.zeros(self.sites.shape)
        for (_, variance), nest in zip(self.cavities, nests, strict=True):
            variance[:] = sum(parameters.whole_share(kind) for kind in nest.kinds)
        self._take(parameters)
        self.tilted = self._tilted()

    @property
    def raters(self) -> Roots:
        """The posterior of the raters' tastes."""
        return self.solutions[0].roots

    @property
    def rater_slots(self) -> Blocks:
        return self.nests[0].roots

    def move_to(self, parameters: Parameters) -> None:
        """Take new parameters, with one sweep. The sites then lag a little behind them."""
        before = self.mean_difference
        self._take(parameters)
        self.sweep(self.mean_difference - before)

    def sweep(self, moved: np.ndarray | None = None) -> None:
        """Update every site once, and solve for the effects. The means may just have `moved`."""
        self.solutions = []
        for index in range(self._n_swept):
            site = self.sites[index]
            sites.refine(self.tilted.slope, self.tilted.curvature, self.cavities[index], site)
            if index == 0 and moved is not None:
                # A vote's evidence is about the sum of the mean and the effects.
                site[1] -= site[0] * moved
            self.solutions.append(self._solve(index))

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
        other.sites = self.sites.copy()
        other.cavities = self.cavities.copy()
        return other

    def backwards(self) -> "Propagation":
        """As if each rater had meant the opposite. Crossed clusters keep their effects."""
        other = self.copy()
        other.votes = replace(self.votes, step=-self.votes.step)
        other._take(self.parameters)
        # The first guess is that each total difference in utility changes its sign.
        rest = self.mean_difference + self.cavities[1:, 0].sum(axis=0)
        precision, shift = self.sites[0]
        other.sites[0, 1] = -shift - 2 * precision * rest
        other._n_swept = 1
        other.solutions = [other._solve(0)]
        other.settle()
        return other

    def log_evidence(self) -> np.ndarray:
        """The log chance of each rater's votes, with that rater's taste integrated out."""
        # Sites are scaled so that site × cavity integrates to the vote's true chance.
        log_scales = np.log(self.tilted.chance) - sites.log_integrals(
            self.sites[0], self.cavities[0]
        )
        return self.votes.by_rater(log_scales) + self.solutions[0].log_integral

    def log_likelihood(self, weight: np.ndarray) -> float:
        """The log chance of all votes, with a `weight` on each rater."""
        total = weight @ self.log_evidence()
        for index, solution in enumerate(self.solutions[1:], 1):
            total += solution.log_integral.sum()
            total -= self.votes.count @ sites.log_integrals(self.sites[index], self.cavities[index])
        return float(total)

    def share_scores(self, weight: np.ndarray) -> dict[str, np.ndarray]:
        """The derivative of the log-likelihood by each share, with a `weight` on each rater.

        That of a kind of cluster is given for each root of its nest, and that of noise by vote.
        """
        by_noise = (self.tilted.slope**2 - self.tilted.curvature) / 2
        scores = {NOISE: weight[self.votes.rater] * self.votes.count * by_noise}
        for index, (nest, solution) in enumerate(zip(self.nests, self.solutions, strict=True)):
            for depth, kind in enumerate(nest.kinds):
                by_variance = nest.by_root(depth, solution.own[depth].variance_scores)
                scores[kind] = by_variance / 2 * (weight if index == 0 else 1)
        return scores

    def by_habit(self, values: np.ndarray | float) -> np.ndarray:
        """Sum a value over the votes of each root of each nest."""
        counted = np.tile(self.votes.count * values, len(self.nests))
        return np.bincount(self.vote_habits.ravel(), counted)

    def _take(self, parameters: Parameters) -> None:
        """Work out what is expected of each vote, and the interval that its outcome stands for."""
        votes = self.votes
        a, b = votes.shown
        self.parameters = parameters
        self.mean_difference = votes.expected + parameters.correction[a] - parameters.correction[b]
        habits = parameters.tie_habits[self.vote_habits].sum(axis=0)
        self.intervals = votes.intervals * np.exp(parameters.tie_centre + habits)

    def _tilted(self) -> sites.Tilted:
        mean, variance = self.cavities.sum(axis=0)
        mean += self.mean_difference
        variance += self.parameters.shares.get(NOISE, _RANKING_NOISE)
        lower, upper = self.intervals
        return sites.tilted(lower, upper, mean, variance)

    def _solve(self, index: int) -> Solution:
        """Find the posterior of one nest's effects, and from that its cavities."""
        nest = self.nests[index]
        count = self.votes.count
        variances = np.array([self.parameters.variance(kind) for kind in nest.kinds])
        loadings = self.parameters.loadings if index == 0 else self.parameters.loadings[:0]
        precision, shift = count * self.sites[index]
        solution = nest.solve(precision, shift, variances, loadings)
        sites.leave_out(
            solution.mean, solution.variance, count, self.sites[index], self.cavities[index]
        )
        self.tilted = self._tilted()
        return solution
