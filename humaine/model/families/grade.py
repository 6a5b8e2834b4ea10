"""The adjacent-categories model for graded comparisons (Agresti 1992).

A grade g from −K to K has the utility g · η / K + c[|g|], with c[K] = 0. Each c is a log ν.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from humaine.model.families.family import Family
from humaine.model.predictor import Predictor, Slots

_MESH = 0.02  # The grid's error in a share of points is under 1e-4.
_MOST_NODES = 2000

# From pairs a and b, and any effects (pair, draw), to what a expects: (cell, pair, draw).
Points = Callable[[np.ndarray, np.ndarray, np.ndarray | None], np.ndarray]


class RoundRobin(NamedTuple):
    """Every item meets every other in each cell, for a batch of draws."""

    points: np.ndarray  # (cell, item, draw): 1 for a win and ½ for a tie
    ties: np.ndarray  # (cell, draw): the chance that a pair picked at random ties
    wins: np.ndarray | None  # (cell, item, opponent): P(win), summed over the draws


@dataclass(frozen=True)
class Grade(Family):
    """The predictors are η and each c. `grades` fall from K, and any over 0 is a win for a."""

    grades: tuple[int, ...]

    name = "adjacent-categories Bradley-Terry"
    formula = (
        "A grade g from −K to K has odds exp(g · η / K) · ν[|g|], where η is the difference in "
        "skill and ν[K] = 1. A grade over 0 counts as a win."
    )
    contrast = np.array([[1.0, -1.0]])
    most_met = 60  # Past so many items, a grid is quicker than meeting each pair.

    @cached_property
    def cuts(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(str(grade) for grade in self.grades[:0:-1] if grade >= 0)

    @cached_property
    def statistics(self) -> np.ndarray:  # type: ignore[override]
        grades = np.array(self.grades)[:, None]
        return np.hstack([grades / grades[0], abs(grades) == np.array(self.cuts, dtype=int)])

    @property
    def outcomes(self) -> tuple[str, ...]:
        return tuple(map(str, self.grades))

    @property
    def pairs(self) -> "Grade":
        return self

    def symbolic_sum(self, predictor: Predictor, times: np.ndarray, slots: Slots, math: Any) -> Any:
        utilities = self.statistics @ math.stack(predictor.picked(slots))
        return (times * math.logsumexp(utilities, axis=0)).sum()

    def results(self, gap: np.ndarray, *ties: np.ndarray) -> np.ndarray:
        """The chances that the first item wins, ties and loses, at the gap η and each log ν."""
        stronger, tie, weaker = self._odds(np.abs(gap), [np.exp(c, dtype=float) for c in ties])
        is_ahead = gap >= 0
        win = np.where(is_ahead, stronger, weaker)
        loss = np.where(is_ahead, weaker, stronger)
        chances = np.array([win, tie, loss]) / (stronger + tie + weaker)
        return chances.astype(np.result_type(gap, *ties, np.float32))

    def points(self, skills: np.ndarray, ties: np.ndarray) -> Points:
        """P(win) + ½ P(tie), given skills (cell, item, draw) and log ν (cell, cut, draw)."""

        def between(a: np.ndarray, b: np.ndarray, pair_effects: np.ndarray | None) -> np.ndarray:
            gap = skills[:, a] - skills[:, b] + (0 if pair_effects is None else pair_effects)
            win, tie, _ = self.results(gap, *ties.swapaxes(0, 1)[:, :, None])
            return win + tie / 2

        return between

    def mean_moments(self, several: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Averaging the chances first spares a covariance matrix for each row at every point."""
        statistics = self.statistics.T
        total_chances: Any = 0
        means = []
        for predictors in several:
            chances = self.chances(*predictors)
            total_chances += chances
            means.append((statistics @ chances).T)
        by_row = np.stack(means, axis=-1)  # (row, predictor, point)
        products_of_means = (by_row @ by_row.swapaxes(1, 2)).transpose(1, 2, 0)
        products = (statistics[:, None] * statistics) @ total_chances
        return by_row.mean(axis=-1).T, (products - products_of_means) / len(means)

    def sum_log_normalisers(
        self, predictor: Predictor, times: np.ndarray
    ) -> Callable[[Slots], np.ndarray]:
        def quickly(slots: Slots) -> np.ndarray:
            a, b = predictor.skill
            size = np.abs(slots.skill[a] - slots.skill[b] + slots.eta[predictor.eta])
            nu = np.exp(slots.ties)
            odds = self._odds(size, [nu[cut if np.ptp(cut) else cut[0]] for cut in predictor.ties])
            return times @ (size + np.log(sum(odds)))

        return quickly

    def _odds(self, size: np.ndarray, nus: list[np.ndarray]) -> tuple[np.ndarray, ...]:
        """The odds that the stronger item wins, ties and loses, over those of its greatest grade.

        With y = exp(−|η| / K), the grade g in its favour has the odds ν[|g|] · y^(K − g). Those are
        polynomials in y, so one exponential serves all grades, and nothing overflows.
        """
        greatest = self.grades[0]
        nu = dict(zip(map(int, self.cuts), nus, strict=True)) | {greatest: np.float64(1)}
        y = np.exp(size / -greatest, dtype=float)
        stronger = np.zeros(np.broadcast_shapes(y.shape, *(value.shape for value in nus)))
        weaker = np.zeros_like(stronger)
        for grade in range(1, greatest + 1):  # Horner's rule, from the highest power down.
            stronger *= y
            stronger += nu.get(grade, 0)
            weaker += nu.get(greatest + 1 - grade, 0)
            weaker *= y
        y_greatest = np.exp(-size, dtype=float)
        return (
            stronger,
            np.broadcast_to(nu.get(0, 0) * y_greatest, weaker.shape),
            weaker * y_greatest,
        )

    def round_robin(
        self,
        skills: np.ndarray,
        ties: np.ndarray,
        faced: np.ndarray,
        pair_effects: np.ndarray | None = None,
    ) -> RoundRobin:
        """Let every item meet every other.

        Parameters
        ----------
        skills
            (cell, item, draw).
        ties
            Each log ν: (cell, cut, draw).
        faced
            1 for each item against which points count, and 0 for the others.
        pair_effects
            What is added to η when item i meets j < i, as (pair, draw), with the pairs in the order
            of ``np.tril_indices``.
        """
        cells, items, _ = skills.shape
        points = np.zeros_like(skills)
        tied = np.zeros_like(skills[:, 0])
        wins = np.zeros((cells, items, items), dtype=np.float32)
        for i in range(1, items):
            gap = skills[:, i, None] - skills[:, :i]
            if pair_effects is not None:
                gap += pair_effects[i * (i - 1) // 2 : i * (i + 1) // 2]
            win, tie, loss = self.results(gap, *ties.swapaxes(0, 1)[:, :, None])
            points[:, i] += faced[:i] @ (win + tie / 2)
            points[:, :i] += faced[i] * (loss + tie / 2)
            tied += tie.sum(axis=1)
            wins[:, i, :i] = win.sum(axis=-1)
            wins[:, :i, i] = loss.sum(axis=-1)
        return RoundRobin(points, tied / (items * (items - 1) / 2), wins)

    def round_robin_on_grid(
        self, skills: np.ndarray, ties: np.ndarray, faced: np.ndarray
    ) -> RoundRobin:
        """The same without meeting each pair: a score is a smooth function of the item's skill.

        Each item is shared between the two nearest nodes of an even grid of skills. The points of
        every node against that crowd are then a convolution, and an item's are interpolated.
        """
        cells, items, draws = skills.shape
        above_least = skills - skills.min(axis=1, keepdims=True)
        mesh = max(_MESH * self.grades[0], float(above_least.max()) / _MOST_NODES)
        nodes = int(above_least.max() / mesh) + 3
        upper_share, node = np.modf(above_least / np.float32(mesh))
        lower_share = 1 - upper_share
        # Each cell and draw has a grid of its own, and the grids lie end to end.
        node = node.astype(int) + nodes * np.arange(cells * draws).reshape(cells, 1, draws)
        gaps = mesh * np.fft.fftfreq(2 * nodes, 1 / (2 * nodes))
        win, tie, _ = self.results(gaps, *ties.swapaxes(0, 1)[..., None])

        def on_grid(weight: np.ndarray) -> np.ndarray:
            size = cells * draws * nodes
            lower = np.bincount(node.ravel(), (weight * lower_share).ravel(), size)
            upper = np.bincount(node.ravel() + 1, (weight * upper_share).ravel(), size)
            return (lower + upper).reshape(cells, draws, nodes)

        def convolved(crowd: np.ndarray, result: np.ndarray) -> np.ndarray:
            return np.fft.irfft(np.fft.rfft(crowd, 2 * nodes) * np.fft.rfft(result))[..., :nodes]

        everyone = on_grid(np.ones((items, 1), np.float32))
        opponents = everyone if faced.all() else on_grid(faced[:, None])
        at_nodes = convolved(opponents, win + tie / 2).ravel()
        # An item is in the crowd too, and does not play itself.
        points = (
            at_nodes[node] * lower_share + at_nodes[node + 1] * upper_share - faced[:, None] / 2
        )
        tied = (everyone * convolved(everyone, tie)).sum(axis=-1) - items * tie[..., 0]
        return RoundRobin(points.astype(np.float32), tied.clip(0) / (items * (items - 1)), None)
