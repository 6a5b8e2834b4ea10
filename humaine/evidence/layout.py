"""Where the effects of groups enter a model's likelihood, for the tests of axes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from humaine.model import Model
from humaine.model.predictor import joint_design, slot_rows
from humaine.model.terms import Rows

NO_GROUP = -1


class Information(NamedTuple):
    """Fisher's information."""

    of_a_vote: np.ndarray  # (predictor, predictor, row)
    of_slots: sparse.csr_array


@dataclass(frozen=True, eq=False)
class Layout:
    """A model's *slots*: each item's skill in a cell, the sums of terms on η, and each cell's ν.

    A design has a row for each slot. `link` takes the slots to the predictors of every row of
    votes, one row after the other.
    """

    model: Model
    point: np.ndarray  # The latent values of a fit of the model.
    skills: Rows
    ties: Rows
    link: sparse.csr_array
    design: sparse.csr_array  # Of the model's own coefficients.

    @classmethod
    def of(cls, model: Model, point: np.ndarray) -> "Layout":
        """The slots of a model, with a ν for each cell whether or not the model has one."""
        cuts = len(model.family.cuts)
        rows, _ = slot_rows(model.counts, cuts)
        designs = model.predictor.designs._replace(
            ties=joint_design(model.terms, "ties", rows.ties)
        )
        tie_slots = model.counts.cell * cuts + np.arange(cuts)[:, None]
        predictor = replace(model.predictor, designs=designs, ties=tie_slots)
        by_row = np.arange(predictor.link.shape[0]).reshape(-1, len(model.counts.cell)).T.ravel()
        return cls(model, point, rows.skill, rows.ties, predictor.link[by_row], predictor.design)

    def on_skills(self, group: np.ndarray) -> sparse.csr_array:
        """The design of an offset for each (group, item). `group` numbers each cell's group."""
        return self._effects(group, self.skills, self.model.n_items, first_slot=0)

    def on_ties(self, group: np.ndarray) -> sparse.csr_array:
        """The design of an offset to log ν for each (group, cut)."""
        first_slot = self.link.shape[1] - len(self.ties)
        return self._effects(group, self.ties, len(self.model.family.cuts), first_slot)

    def slopes(self, group: np.ndarray, values: np.ndarray | float = 1.0) -> sparse.csr_array:
        """The design of each group's slope of skill on `values`, one for each slot of skill."""
        whole_cells = replace(self.skills, level=np.zeros_like(self.skills.level))
        return self._effects(group, whole_cells, 1, 0, values)

    def _effects(
        self,
        group: np.ndarray,
        rows: Rows,
        levels: int,
        first_slot: int,
        values: np.ndarray | float = 1.0,
    ) -> sparse.csr_array:
        slots = np.flatnonzero(group[rows.cell] != NO_GROUP)
        columns = group[rows.cell[slots]] * levels + rows.level[slots]
        entries = np.broadcast_to(values, len(rows))[slots]
        shape = (self.link.shape[1], (group.max() + 1) * levels)
        return sparse.csr_array((entries, (first_slot + slots, columns)), shape)

    def predictors(self, slots: np.ndarray) -> np.ndarray:
        """(predictor, row, ...), from the values of the slots."""
        by_row = (self.link @ slots).reshape(len(self.totals), -1, *slots.shape[1:])
        return by_row.swapaxes(0, 1)

    def with_pairs(self, slots: np.ndarray) -> np.ndarray:
        """`predictors`, with the model's estimate of each pair's own effect added to η."""
        predictors = self.predictors(slots).copy()
        if self.model.pair_means is not None:
            a, b = self.model.counts.shown
            predictors[0] += self.model.pair_means[a, b]
        return predictors

    def to_slots(self, derivatives: np.ndarray) -> np.ndarray:
        """Derivatives by the slots, from those by (predictor, row, ...)."""
        by_row = derivatives.swapaxes(0, 1).reshape(-1, *derivatives.shape[2:])
        return self.link_transposed @ by_row

    @cached_property
    def link_transposed(self) -> sparse.csr_array:
        return self.link.T.tocsr()

    @property
    def totals(self) -> np.ndarray:
        """The weighted number of votes in each row."""
        return self.model.totals

    @property
    def observed(self) -> np.ndarray:
        """The sum of their statistics: (predictor, row)."""
        return self.model.observed

    @cached_property
    def slots(self) -> np.ndarray:
        """The values of the slots in the model's own fit."""
        return self.design @ (self.model.latent.basis @ self.point)

    @cached_property
    def information(self) -> Information:
        """In the model's own fit. Where a null hypothesis holds, that is close to the null fit."""
        return self.information_at(self.slots)

    def information_at(self, slots: np.ndarray) -> Information:
        """Fisher's information at these values of the slots."""
        _, covariance = self.model.family.moments(self.with_pairs(slots))
        blocks = (self.totals * covariance).transpose(2, 0, 1)
        diagonal = np.arange(len(blocks) + 1)
        by_row = sparse.bsr_array((blocks, diagonal[:-1], diagonal)).tocsr()
        return Information(covariance, self.link_transposed @ (by_row @ self.link))
