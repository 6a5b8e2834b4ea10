"""The votes near a fit, where they are linear: and so the variance of any score under clusters.

A small effect b on a vote's responses moves the mean of its statistics by C b, where C is their
covariance. So two units that share an effect of variance σ² have the covariance σ² C z zᵀ C.
A unit's own variance is C whatever the effects, as the model is population-averaged.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from humaine.model.clusters.effects import responses
from humaine.model.clusters.units import Units
from humaine.model.likelihood import Likelihood
from humaine.model.predictor import block_diagonal
from humaine.model.products import add_outer_products
from humaine.model.terms import indicators

_MOST_EFFECTS_HELD = 100_000


@dataclass(frozen=True, eq=False)
class Linearised:
    """A weighted likelihood at a `point`, with its ballots in `units`."""

    model: Likelihood
    units: Units
    repeat_correlation: float
    point: np.ndarray

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        return self.model.moments(self.point)

    @cached_property
    def amounts(self) -> np.ndarray:
        """The total weight of each unit's votes."""
        ballots = self.model.counts.ballots
        return self.units.totals(ballots.count * ballots.weight)

    @cached_property
    def own_variance(self) -> np.ndarray:
        """For each row, the variance of its weighted statistics over C, if units share nothing."""
        ballots = self.model.counts.ballots
        squares = self.units.totals(ballots.count * ballots.weight**2)
        products = (self.amounts**2 - squares) * (self.units.repeats > 0)
        by_unit = squares + self.repeat_correlation * products
        return np.bincount(self.units.row, by_unit, len(self.model.totals))

    @cached_property
    def residuals(self) -> np.ndarray:
        """Each unit's weighted statistics, less their mean: (predictor, unit)."""
        ballots = self.model.counts.ballots
        amount = ballots.count * ballots.weight
        statistics = self.model.family.statistics.T
        observed = [self.units.totals(amount * values[ballots.outcome]) for values in statistics]
        mean, _ = self.moments
        return np.array(observed) - self.amounts * mean[:, self.units.row]

    @cached_property
    def response_residuals(self) -> np.ndarray:
        """The same along each response, in the order of a design's rows."""
        return (responses(self.model) @ self.residuals).ravel()

    @cached_property
    def cross_covariance(self) -> np.ndarray:
        """Of one vote's responses with its statistics: (response, predictor, row)."""
        _, covariance = self.moments
        return np.tensordot(responses(self.model), covariance, 1)

    @cached_property
    def response_covariance(self) -> np.ndarray:
        """Of one vote's responses: (response, response, row)."""
        return np.einsum("ipr,jp->ijr", self.cross_covariance, responses(self.model))

    @cached_property
    def sensitivity(self) -> sparse.csr_array:
        """How a vote's score for each coefficient moves with each response, row by row."""
        return block_diagonal(self.cross_covariance) @ self.model.predictor.whole_design

    @cached_property
    def item_sensitivity(self) -> sparse.csr_array:
        """The same for the score of each item's skill."""
        contrast = self.model.family.contrast
        by_side = np.einsum("ijr,js->isr", self.response_covariance[:, : len(contrast)], contrast)
        items = indicators(self.model.counts.shown.clip(0).ravel(), self.model.n_items)
        return block_diagonal(by_side) @ items

    @cached_property
    def row_of(self) -> np.ndarray:
        """For each row of a design of effects, its row of `sensitivity`."""
        starts = len(self.model.totals) * np.arange(len(self.response_covariance), dtype=np.int32)
        return (starts[:, None] + self.units.row).ravel()

    def loads(self, design: sparse.coo_array) -> tuple[sparse.csr_array, np.ndarray]:
        """How much weight of votes each effect moves in each row of `sensitivity`.

        Returns
        -------
        loads
            (effect, row).
        own_squares
            For each row, the part of the squared loads that is of a unit with itself.
        """
        moved = design.data * self.amounts[design.row % len(self.units)]
        row = self.row_of[design.row]
        rows = len(self.response_covariance) * len(self.model.totals)
        loads = sparse.csr_array((moved, (design.col, row)), (design.shape[1], rows))
        return loads, np.bincount(row, moved**2, rows)

    def shared_variance(
        self, design: sparse.coo_array, sensitivity: sparse.csr_array
    ) -> np.ndarray:
        """What effects of variance 1 add to the covariance matrix of some scores.

        The scores are the columns of `sensitivity`.
        """
        loads, own_squares = self.loads(design)
        total = np.zeros((sensitivity.shape[1],) * 2)
        for start in range(0, loads.shape[0], _MOST_EFFECTS_HELD):
            scores = loads[start : start + _MOST_EFFECTS_HELD] @ sensitivity
            add_outer_products(total, scores, np.ones(scores.shape[0]))
        add_outer_products(total, sensitivity, -own_squares)
        return total

    def shared_variance_diagonal(
        self, design: sparse.coo_array, sensitivity: sparse.csr_array
    ) -> np.ndarray:
        """The diagonal of `shared_variance`, for scores that are too many for a matrix."""
        loads, own_squares = self.loads(design)
        scores = loads @ sensitivity
        squares = np.bincount(scores.indices, scores.data**2, scores.shape[1])
        return squares - own_squares @ sensitivity.power(2)

    def item_diagonal(self, by_row: np.ndarray) -> np.ndarray:
        """Σ over rows of `by_row` times the variance of one vote's score for each item's skill."""
        by_side = self.model.family.skill_information(self.response_covariance)
        return self.model.counts.by_item(by_side * by_row)
