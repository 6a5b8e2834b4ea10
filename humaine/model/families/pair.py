"""Davidson's (1970) model: P(a) : P(tie) : P(b) = exp(η) : ν : exp(−η)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from humaine.model.counts import distinct
from humaine.model.families import kernels
from humaine.model.families.family import Family
from humaine.model.families.grade import Grade, Points, RoundRobin
from humaine.model.predictor import Predictor, Slots

_RUN = 32  # Normalisers are multiplied this many at a time, so that few logs are needed.
_WIDEST = 20.0  # A skill past this wins every vote to rounding, and its worth² is still a float32.


class Pair(Grade):
    """Grades of K = 1, in faster loops. The predictors are η and log ν."""

    most_met = 250
    mean_moments = Family.mean_moments  # With two predictors, the plain way holds less.
    name = "Bradley-Terry-Davidson"
    formula = (
        "The odds that one item wins, ties or loses are exp(η) : ν : exp(−η), where η is the "
        "difference in skill."
    )

    @property
    def outcomes(self) -> tuple[str, ...]:
        return ("a", "tie", "b")

    def symbolic_sum(self, predictor: Predictor, times: np.ndarray, slots: Slots, math: Any) -> Any:
        worth, advantage, nu = map(math.exp, slots)
        a = worth[predictor.skill[0]]
        b = worth[predictor.skill[1]]
        if predictor.adds_to_eta:
            a = a * _pick(advantage, predictor.eta)
        logs = math.log(a * (a + _pick(nu, predictor.ties[0]) * b) + b * b)
        on_skill, on_eta = _meetings(predictor, times)
        return (times * logs).sum() - (on_skill * slots.skill).sum() - (on_eta * slots.eta).sum()

    def sum_log_normalisers(
        self, predictor: Predictor, times: np.ndarray
    ) -> Callable[[Slots], np.ndarray]:
        plainly = Family.sum_log_normalisers(self, predictor, times)
        # Logs are slow. Rows that count equally often are multiplied in runs, with one log each.
        order = times.argsort(kind="stable")
        run, first = distinct(len(order), np.arange(len(order)) // _RUN, times[order])
        run_times = times[order[first]]
        slots_of_rows = (*predictor.skill, predictor.eta, predictor.ties[0])
        rows = np.column_stack([*(slot[order] for slot in slots_of_rows), run]).astype(np.int32)
        on_skill, on_eta = _meetings(predictor, times)

        def quickly(slots: Slots) -> np.ndarray:
            products = np.ones((len(first), slots.skill.shape[1]))
            with np.errstate(all="ignore"):
                kernels.multiply_normalisers(rows, *map(np.exp, slots), products)
                total = run_times @ np.log(products)
            total -= on_skill @ slots.skill + on_eta @ slots.eta
            # The products overflow if the skills are very far apart.
            return total if np.isfinite(total).all() else plainly(slots)

        return quickly

    def points(self, skills: np.ndarray, ties: np.ndarray) -> Points:
        worth = np.exp(skills.clip(-_WIDEST, _WIDEST))
        nu = np.exp(ties).sum(axis=1)  # 0 for a family without ties.

        def between(a: np.ndarray, b: np.ndarray, pair_effects: np.ndarray | None) -> np.ndarray:
            points = np.empty((len(worth), len(a), worth.shape[2]), np.float32)
            advantage = np.ones_like(points[0]) if pair_effects is None else np.exp(pair_effects)
            kernels.points(worth, nu, advantage, a.astype(np.uint32), b.astype(np.uint32), points)
            return points

        return between

    def round_robin(
        self,
        skills: np.ndarray,
        ties: np.ndarray,
        faced: np.ndarray,
        pair_effects: np.ndarray | None = None,
    ) -> RoundRobin:
        cells, items, draws = skills.shape
        worth = np.exp(skills.clip(-_WIDEST, _WIDEST))
        nu = np.exp(ties).sum(axis=1)  # 0 for a family without ties.
        advantage = (
            np.ones((1, draws), worth.dtype) if pair_effects is None else np.exp(pair_effects)
        )
        lead = np.zeros_like(worth)
        tied = np.zeros_like(nu)
        wins = np.zeros((cells, items, items), dtype=np.float32)
        kernels.round_robin(worth, nu, advantage, faced, lead, tied, wins)
        games = (faced.sum() - faced)[:, None]
        return RoundRobin((games + lead) / 2, tied / (items * (items - 1) / 2), wins)


def _meetings(predictor: Predictor, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How often each slot of skill, and each of η, is in a vote.

    a² + ν·a·b + b² is the normaliser times a·b, so log a + log b must come off for every vote.
    """
    on_skill = np.bincount(predictor.skill.ravel(), np.tile(times, 2), predictor.sizes[0])
    return on_skill, np.bincount(predictor.eta, times)


def _pick(values: Any, slot: np.ndarray) -> Any:
    """Where all rows share the first slot, a scalar keeps PyTensor's graph small."""
    return values[slot] if slot.any() else values[0]


PAIR = Pair((1, 0, -1))
