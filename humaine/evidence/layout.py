"""Where the effects of groups enter a model's likelihood, for the tests of axes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from humaine.model import Model
from humaine.model.predictor import block_diagonal, joint_design, slot_rows
from humaine.model.terms import Rows

NO_GROUP = -1


class Evaluated(NamedTuple):
    """The likelihood at some values of the slots."""

    log_likelihood: float
    expected: np.ndarray  # The mean of one vote's statistics: (predictor, row).
    covariance: np.ndarray  # And their covariance: (predictor, predictor, row).
    score: np.ndarray  # The derivative of the log-likelihood by the slots.


class Information(NamedTuple):
    """Fisher's information."""

    of_a_vote: np.ndarray  # (predictor, predictor, row)
    of_slots: sparse.csr_array


@dataclass(frozen=True, eq=False)
class Layout:
    """A model's *slots*: each item's skill in a cell, the sums of terms on η, and each cell's ν.

    Every design here has a row for each slot.

    Attributes
    ----------
    point
        The latent values of a fit of the model.
    skills, ties
        What the slots of those two kinds stand for.
    design
        From the model's own coefficients to the slots.
    link
        From the slots to the predictors of the rows of votes, flattened from (predictor, row).
    fitted
        The values of the slots at the `point`.
    """

    model: Model
    point: np.ndarray
    skills: Rows
    ties: Rows
    design: sparse.csr_array
    link: sparse.csr_array
    fitted: np.ndarray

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
        return cls(
            model,
            point,
            skills=rows.skill,
            ties=rows.ties,
            design=predictor.design,
            link=predictor.link,
            fitted=predictor.design @ (model.latent.basis @ point),
        )

    def on_skills(self, group: np.ndarray) -> sparse.csr_array:
        """The design of an offset for each (group, item). `group` numbers each cell's group."""
        return self._effects(group, self.skills, self.model.n_items, first_slot=0)

    def on_ties(self, group: np.ndarray) -> sparse.csr_array:
        """The design of an offset to log ν for each (group, cut)."""
        first_slot = len(self.fitted) - len(self.ties)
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
        of_slot = group[rows.cell]
        has_effect = of_slot != NO_GROUP
        columns = (of_slot * levels + rows.level)[has_effect].astype(np.int32)
        entries = (values * has_effect)[has_effect]
        n_entries = np.zeros(len(self.fitted) + 1, dtype=np.int32)
        n_entries[1 + first_slot :][: len(rows)] = has_effect
        shape = (len(self.fitted), (group.max() + 1) * levels)
        return sparse.csr_array((entries, columns, n_entries.cumsum(dtype=np.int32)), shape)

    def predictors(self, slots: np.ndarray) -> np.ndarray:
        """(predictor, row), with the model's estimate of each pair's own effect added to η."""
        predictors = (self.link @ slots).reshape(self.model.observed.shape)
        if self.model.pair_means is not None:
            a, b = self.model.counts.shown
            predictors[0] += self.model.pair_means[a, b]
        return predictors

    def to_slots(self, derivatives: np.ndarray) -> np.ndarray:
        """Derivatives by the slots, from those by (predictor, row)."""
        return self._link_transposed @ derivatives.ravel()

    @cached_property
    def _link_transposed(self) -> sparse.csr_array:
        return self.link.T.tocsr()

    def evaluated(self, slots: np.ndarray) -> Evaluated:
        """The model's likelihood, at other values of the slots than its terms could give."""
        model = self.model
        predictors = self.predictors(slots)
        normalisers = model.totals @ model.family.log_normaliser(predictors)
        expected, covariance = model.family.moments(predictors)
        score = self.to_slots(model.observed - model.totals * expected)
        log_likelihood = float(np.vdot(model.observed, predictors) - normalisers)
        return Evaluated(log_likelihood, expected, covariance, score)

    @cached_property
    def information(self) -> Information:
        """In the model's own fit. Where a null hypothesis holds, that is close to the null fit."""
        return self.information_from(self.model.moments(self.point)[1])

    def information_from(self, covariance: np.ndarray) -> Information:
        """For this covariance of one vote's statistics in each row."""
        by_row = block_diagonal(self.model.totals * covariance)
        return Information(covariance, self._link_transposed @ (by_row @ self.link))
