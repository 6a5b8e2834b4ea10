"""Draws of the skills and of ν in each cell of a population, sampled or not."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from humaine.inference import Draws, Model
from humaine.inference.seeds import stream
from humaine.ranking.kernels import ranks, round_robin, summed_wins, tie_chances
from humaine.threads import in_threads

R = TypeVar("R")
_BATCH = 128
_WIDEST = 30.0  # A skill past this wins every vote to rounding, and exp of it stays finite.


@dataclass(frozen=True, eq=False)
class CellSkills:
    """A cell's skills are part 0 plus the part of each of its groups, and so is its log ν.

    `skills` is (part, item, draw), `ties` (part, draw) and `cell_groups` (cell, axis).
    """

    skills: np.ndarray
    ties: np.ndarray
    cell_groups: np.ndarray

    @classmethod
    def of(cls, model: Model, draws: Draws, cells: pd.DataFrame) -> "CellSkills":
        """A group that no rater belongs to gets its offsets from the hierarchy."""
        known = [(i, group) for i, axis in enumerate(model.axes) for group in axis.groups]
        number = {key: position for position, key in enumerate(known)}
        cell_groups = np.empty((len(cells), len(model.axes)), dtype=np.int32)
        for i, axis in enumerate(model.axes):
            keys = [(i, group) for group in axis.groups_of(cells)]
            cell_groups[:, i] = [number.setdefault(key, len(number)) for key in keys]
        skills = np.empty((1 + len(number), model.n_items, len(draws)), dtype=np.float32)
        ties = np.zeros((1 + len(number), len(draws)))
        skills[0], ties[0] = draws.theta.T, np.log(draws.nu)
        skills[1 : 1 + len(known)] = np.moveaxis(draws.offset, 0, -1)
        ties[1 : 1 + draws.tie_offset.shape[1]] = draws.tie_offset.T
        for (i, group), position in list(number.items())[len(known) :]:
            skills[1 + position], ties[1 + position] = _unsampled(model, draws, i, group)
        skills[1:] *= model.axis_scale
        ties[1:] *= model.axis_scale
        return cls(skills, ties, cell_groups)

    def mean_skills(self, weights: np.ndarray) -> np.ndarray:
        """Skills averaged over cells by `weights` (scope, cell), as (scope, item, draw)."""
        mix = np.zeros((len(self.cell_groups), len(self.skills)))
        np.put_along_axis(mix, np.pad(1 + self.cell_groups, ((0, 0), (1, 0))), 1, axis=1)
        return np.tensordot((weights @ mix).astype(np.float32), self.skills, axes=1)

    def scores(
        self, weights: np.ndarray, opponents: np.ndarray | None = None, label: str | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Scores against all items, or against `opponents`, and ranks: (scope, item, draw)."""
        shape = (len(weights), *self.skills.shape[1:])
        score, rank = np.empty(shape, dtype=np.float32), np.empty(shape, dtype=np.int16)
        faced = np.ones(shape[1]) if opponents is None else opponents.astype(float)
        used = weights.any(axis=0)
        groups, weights = self.cell_groups[used], np.ascontiguousarray(weights[:, used])

        def fill(batch: slice, worths: np.ndarray, ties: np.ndarray) -> None:
            score[..., batch] = points = round_robin(worths, ties, groups, weights, faced)
            rank[..., batch] = ranks(points)

        self._in_batches(fill, label)
        return score, rank

    def win_probabilities(self, weights: np.ndarray) -> np.ndarray:
        """The posterior mean of P(row beats column), averaged over cells by `weights`."""
        wins = self._in_batches(lambda _, *batch: summed_wins(*batch, self.cell_groups, weights))
        return np.sum(wins, axis=0) / self.ties.shape[1]

    def tie_chances(self) -> np.ndarray:
        """The chance that a pair picked at random ties, as (cell, draw)."""
        return np.hstack(self._in_batches(lambda _, *batch: tie_chances(*batch, self.cell_groups)))

    def _in_batches(
        self, work: Callable[[slice, np.ndarray, np.ndarray], R], label: str | None = None
    ) -> list[R]:
        def run(start: int) -> R:
            batch = slice(start, start + _BATCH)
            worths = np.exp(self.skills[..., batch].clip(-_WIDEST, _WIDEST), dtype=float)
            return work(batch, worths.reshape(len(worths), -1), np.exp(self.ties[:, batch]))

        return in_threads(run, range(0, self.ties.shape[1], _BATCH), label)


def _unsampled(
    model: Model, draws: Draws, index: int, group: tuple[str, str]
) -> tuple[np.ndarray, np.ndarray]:
    """τ · √(1 + 1/G) · z: a new group's distance from the mean of the G fitted ones."""
    axis = model.axes[index]
    fitted = len(axis.family(group))
    spread = np.sqrt(1 + 1 / fitted) if fitted else 1.0
    rng = stream(model.spec.seed, "unsampled", axis.name, *group)
    z = rng.standard_normal((model.n_items, len(draws)))
    tie_tau = draws.tie_tau[:, index] if model.tie_axes else 0.0
    return (
        spread * draws.tau[:, index] * (z - z.mean(axis=0)),
        spread * tie_tau * rng.standard_normal(len(draws)),
    )
