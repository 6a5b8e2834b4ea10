"""The linear predictor: η = skill[a] − skill[b] + the terms on η, and each log ν.

Many rows share a skill, so it goes in two steps. Designs take the coefficients to *slots*: the
skill of an item in a cell, a cell's log ν, one sum of the terms on η. Rows then pick their slots.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from humaine.model.counts import Counts, distinct
from humaine.model.products import dense_product, times
from humaine.model.terms import Rows, Term, indicators


class Slots(NamedTuple):
    """Something for each kind of slot, under the names that terms add to."""

    skill: Any
    eta: Any
    ties: Any


@dataclass(frozen=True, eq=False)
class Predictor:
    """From the coefficients to every row's predictors.

    Attributes
    ----------
    designs
        From the coefficients to the slots of each kind.
    skill, eta, ties
        Each row's slots: as (item shown, row), as (row,), and as (cut, row).
    contrast
        How the skills of the items shown make the first predictors: (predictor, item shown).
    adds_to_eta
        Whether any term does.
    """

    designs: Slots
    skill: np.ndarray
    eta: np.ndarray
    ties: np.ndarray
    contrast: np.ndarray
    adds_to_eta: bool

    @classmethod
    def of(
        cls, terms: Sequence[Term], counts: Counts, contrast: np.ndarray, cuts: int
    ) -> "Predictor":
        rows, skill = slot_rows(counts, cuts)
        skill_design = joint_design(terms, "skill", rows.skill)

        # Rows whose terms on η are the same share a slot. Two rows of a design that agree along a
        # random direction are equal.
        eta_design = joint_design(terms, "eta", rows.eta)
        direction = np.random.default_rng(0).random(eta_design.shape[1])
        eta, first = distinct(len(rows.eta), eta_design @ direction)

        # If ν is the only term on ties, all cells share the slots of the first.
        ties_design = joint_design(terms, "ties", rows.ties)
        cells_differ = any(term.adds_to == "ties" and term.name != "nu" for term in terms)
        ties = counts.cell * cuts * cells_differ + np.arange(cuts)[:, None]

        designs = Slots(
            skill_design, eta_design[first], ties_design if cells_differ else ties_design[:cuts]
        )
        return cls(designs, skill, eta, ties, contrast, bool(eta_design.nnz))

    @property
    def sizes(self) -> list[int]:
        """How many slots there are of each kind."""
        return [self.designs.skill.shape[0], int(self.eta.max()) + 1, self.designs.ties.shape[0]]

    def slots(self, coefficients: np.ndarray) -> Slots:
        """The value of every slot, for one vector of coefficients or for (coefficient, draw)."""
        if coefficients.ndim == 2:
            return Slots(*(times(design, coefficients) for design in self.designs))
        return Slots(*(design @ coefficients for design in self.designs))

    def picked(self, slots: Slots) -> list[Any]:
        """Each predictor of every row. Slots may be vectors or matrices."""
        predictors = [
            sum(signs[k] * slots.skill[self.skill[k]] for k in np.flatnonzero(signs))
            for signs in self.contrast
        ]
        if self.adds_to_eta:
            predictors[0] += slots.eta[self.eta]
        return [*predictors, *(slots.ties[cut] for cut in self.ties)]

    def from_slots(self, slots: Slots) -> np.ndarray:
        """(predictor, row, ...)."""
        return np.array(self.picked(slots))

    def __call__(self, coefficients: np.ndarray) -> np.ndarray:
        return self.from_slots(self.slots(coefficients))

    def transposed(self, values: np.ndarray) -> np.ndarray:
        """Xᵀ times (predictor, row) values: derivatives by predictors, as ones by coefficients."""
        return self.design.T @ (self.link.T @ values.ravel())

    def gram(self, weights: np.ndarray) -> np.ndarray:
        """XᵀWX, for a matrix of weights on each row's predictors: (predictor, predictor, row)."""
        return dense_product(self.design, self._weighted_design(weights))

    def gram_diagonal(self, weights: np.ndarray) -> np.ndarray:
        """The diagonal of `gram`, for coefficients that are too many for a matrix."""
        return (self.design * self._weighted_design(weights)).sum(axis=0)

    def _weighted_design(self, weights: np.ndarray) -> sparse.csr_array:
        """WX, added up over the rows of each slot."""
        by_slot = self._link_transposed @ (block_diagonal(weights) @ self.link)
        return by_slot @ self.design

    @cached_property
    def design(self) -> sparse.csr_array:
        """From the coefficients to all slots."""
        return sparse.vstack(self.designs, format="csr")

    @cached_property
    def link(self) -> sparse.csr_array:
        """`picked` as a matrix, from all slots to one predictor after the other."""
        slots = np.arange(sum(self.sizes))
        by_kind = np.split(slots, np.cumsum(self.sizes)[:-1])
        selectors = Slots(*(indicators(part, len(slots)) for part in by_kind))
        return sparse.vstack(self.picked(selectors), "csr")

    @cached_property
    def whole_design(self) -> sparse.csr_array:
        """X: from the coefficients to one predictor of every row after the other."""
        return self.link @ self.design

    @cached_property
    def _link_transposed(self) -> sparse.csr_array:
        return self.link.T.tocsr()


def block_diagonal(blocks: np.ndarray) -> sparse.csr_array:
    """Each row's small matrix, from (i, j, row), as one that acts on flattened (j, row) values."""
    height, width, rows = blocks.shape
    columns = np.tile(np.arange(width * rows, dtype=np.int32).reshape(width, rows).T, (height, 1))
    starts = width * np.arange(height * rows + 1)
    entries = (blocks.transpose(0, 2, 1).ravel(), columns.ravel(), starts)
    return sparse.csr_array(entries, (height * rows, width * rows))


def slot_rows(counts: Counts, cuts: int) -> tuple[Slots, np.ndarray]:
    """What each slot stands for, and the skill slot of each item shown."""
    shown = counts.shown.clip(0)  # What pads a short ranking has no part in its likelihood.
    if len(counts.cells) * len(counts.items) <= shown.size and not counts.periods:
        skills = Rows.crossing(counts.cells, len(counts.items))
        slot = counts.cell.astype(np.int64) * len(counts.items) + shown
    else:
        # Most combinations have no votes, so only those that do get a slot.
        cell = np.tile(counts.cell, len(shown))
        period = np.tile(counts.period, len(shown))
        slot, first = distinct(shown.size, cell, shown.ravel(), period)
        skills = Rows(counts.cells, cell[first], shown.ravel()[first], period[first])
    rows = Slots(
        skills,
        Rows(counts.cells, counts.cell, counts.shown.T, counts.period, counts.covariates),
        Rows.crossing(counts.cells, cuts),
    )
    return rows, slot.reshape(counts.shown.shape)


def joint_design(terms: Sequence[Term], kind: str, rows: Rows) -> sparse.csr_array:
    """From the coefficients of all terms, to the sum of those that add to `kind`."""
    parts = [
        sparse.csr_array(term.design(rows) if term.predictor == kind else (len(rows), term.size))
        for term in terms
    ]
    return sparse.hstack(parts, format="csr")
