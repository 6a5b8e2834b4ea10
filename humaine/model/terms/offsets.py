"""skill[i, cell] += Σ over the A axes of u[the cell's group, i] / √A, and the like for log ν."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from humaine.model.priors import Normal, Pooled
from humaine.model.terms.axes import Axis, numbered_groups
from humaine.model.terms.term import Draws, Rows, Term, indicators
from humaine.seeds import stream


@dataclass(frozen=True, eq=False)
class Offsets(Term):
    """A partially pooled offset for each group of each axis, times `weight`.

    The coefficients are (group, level), with the groups of one axis after another. A level is an
    item for a term on skill, and one of the family's cuts for a term on ties.
    """

    prior: Pooled
    axes: tuple[Axis, ...]
    weight: float

    @property
    def levels(self) -> int:
        """The number of coefficients that each group has."""
        return prod(self.shape[1:])

    def groups_split_by(self, name: str, alone: bool = False) -> np.ndarray:
        """Which groups are those of the axis `name` or, unless `alone`, of its interactions."""
        split = [
            axis.name == name or (not alone and name in axis.name.split(" × "))
            for axis in self.axes
        ]
        return np.repeat(split, [len(axis.groups) for axis in self.axes])

    def design(self, rows: Rows) -> sparse.csr_array:
        numbers, groups = numbered_groups(self.axes, rows.cells)
        return self._design(numbers[rows.cell], rows, len(groups))

    def _design(self, numbers: np.ndarray, rows: Rows, n_groups: int) -> sparse.csr_array:
        """From each row's level, and the number of its group on each axis."""
        columns = numbers * self.levels + rows.level[:, None]
        return indicators(columns, n_groups * self.levels, self.weight)

    @cached_property
    def basis(self) -> sparse.csr_array:
        contrasts = sparse.block_diag([sparse.csr_array(axis.contrasts) for axis in self.axes])
        return sparse.kron(contrasts, sparse.eye_array(self.levels), format="csr")

    def predictive(
        self, rows: Rows, draws: Draws, seed: int
    ) -> tuple[sparse.csr_array, np.ndarray]:
        """A group that no rater belongs to gets new offsets in every draw, from the hierarchy."""
        offsets = [self.coefficients(draws)]
        numbers, groups = numbered_groups(self.axes, rows.cells)
        for i, group in groups[self.shape[0] :]:
            axis = self.axes[i]
            tau = self._sd(draws, i)
            rng = stream(seed, "unsampled", self.name, axis.name, *group)
            z = rng.standard_normal((len(tau), self.levels), dtype=np.float32)
            if self.centred:
                z -= z.mean(axis=1, keepdims=True)
            offsets.append(axis.spread(group) * tau[:, None] * z)
        design = self._design(numbers[rows.cell], rows, len(groups))
        return design, np.hstack(offsets) if len(offsets) > 1 else offsets[0]

    def _sd(self, draws: Draws, axis: int) -> np.ndarray:
        """The prior sd of one axis's offsets, in each draw."""
        return np.asarray(draws[self.prior.name])[:, axis]


@dataclass(frozen=True, eq=False)
class Sharpness(Offsets):
    """skill[i, cell] += Σ over the A axes of κ[the cell's group] · `skills`[i] / √A.

    `skills` are those of a first fit, so the term is linear. A group with κ < 0 has the common
    order on a smaller scale, as one that guesses more often does.

    On each axis, κ averages zero when the groups are weighted by their `sizes`. With equal weights,
    a group that holds nearly all votes could take its skills from κ · `skills` in place of θ. The
    learnt sd of θ would collapse, and a tiny group beside it would get the reverse order.

    With several `periods`, `skills` are given at `knots`, which are item × `periods` + period in
    order. Every item has a knot in the first period and in the last, and is linear between knots.
    """

    prior: Normal  # type: ignore[assignment]
    skills: np.ndarray
    sizes: np.ndarray
    periods: int = 1
    knots: np.ndarray | None = None

    @cached_property
    def basis(self) -> sparse.csr_array:
        """The offsets' contrasts, each less its weighted mean over the groups that it involves."""
        contrasts = linalg.block_diag(*(axis.contrasts for axis in self.axes))
        involved = contrasts != 0
        means = (self.sizes @ contrasts) / (self.sizes @ involved)
        return sparse.csr_array(contrasts - involved * means)

    def free(self, coefficients: np.ndarray) -> np.ndarray:
        return coefficients @ np.linalg.pinv(self.basis.toarray()).T

    def skills_at(self, item: np.ndarray, period: np.ndarray | int) -> np.ndarray:
        """What κ multiplies. Past the last period, it stays as it last was."""
        if self.knots is None:
            return self.skills[item]
        keys = item.astype(np.int64) * self.periods + np.clip(period, 0, self.periods - 1)
        return np.interp(keys, self.knots, self.skills)

    def in_cells(self, cells: pd.DataFrame, draws: Draws, seed: int) -> np.ndarray:
        """The share by which each cell's skills are stretched: (cell, draw)."""
        of_one = replace(self, skills=np.ones(1), knots=None)
        design, coefficients = of_one.predictive(Rows.crossing(cells, 1), draws, seed)
        return design @ coefficients.T

    def _design(self, numbers: np.ndarray, rows: Rows, n_groups: int) -> sparse.csr_array:
        members = indicators(numbers, n_groups, self.weight)
        return sparse.diags_array(self.skills_at(rows.level, rows.period)) @ members

    def parameters(self, draws: Draws) -> dict[str, np.ndarray]:
        """None, as for offsets: a group's own values would show a group that is withheld."""
        return {}

    def _sd(self, draws: Draws, axis: int) -> np.ndarray:
        return np.full(len(draws[self.name]), self.prior.sd, dtype=np.float32)
