"""The gradient of the log-likelihood by the parameters, and a rough diagonal of its information."""

from typing import NamedTuple

import numpy as np

from humaine.tastes.parameters import NOISE
from humaine.tastes.propagation import Propagation


class ByParameter(NamedTuple):
    """A number for each of the `Parameters`. The `shares` are in the order of their sources."""

    shares: np.ndarray
    loadings: np.ndarray
    correction: np.ndarray
    tie_centre: np.ndarray
    tie_habits: np.ndarray

    def flat(self) -> np.ndarray:
        return np.concatenate([np.ravel(part) for part in self])

    def like(self, flat: np.ndarray) -> "ByParameter":
        """The inverse of `flat`."""
        parts = np.split(flat, np.cumsum([part.size for part in self])[:-1])
        return ByParameter(*(new.reshape(old.shape) for new, old in zip(parts, self, strict=True)))


def gradient(state: Propagation, weight: np.ndarray) -> ByParameter:
    """With a `weight` on each rater."""
    slot_weight = weight[state.rater_slots.cluster]
    scores = state.share_scores(weight)
    by_habit = state.by_habit(weight[state.votes.rater] * state.tilted.cut_slope)
    return ByParameter(
        shares=np.array([scores[source].sum() for source in state.parameters.shares]),
        loadings=_by_item(state, state.raters.loading_scores * slot_weight),
        correction=_by_item(state, [state.raters.own.gradient * slot_weight])[0],
        tie_centre=by_habit[state.habit_nest == 0].sum(keepdims=True),
        tie_habits=by_habit,
    )


def information(state: Propagation, weight: np.ndarray) -> ByParameter:
    """What Fisher's information would be if the sites were normal observations.

    If W is the information for a rater's mean utilities, then that for the loading of item i on
    factor k is W[i, i] (LᵀWL)[k, k] + (WL)[i, k]², where LᵀWL = I − Cov(z) and WL = −Cov(e, z) / ψ.
    """
    by_share = {NOISE: state.votes.count @ state.tilted.curvature**2 / 2}
    for nest, solution in zip(state.nests, state.solutions, strict=True):
        for kind, own in zip(nest.kinds, solution.own, strict=True):
            by_share[kind] = np.sum(own.curvature**2) / 8

    raters = state.raters
    rater = state.rater_slots.cluster
    curvature = raters.own.curvature
    explained = 1 - np.einsum("rkk->kr", raters.factor_covariance)[:, rater]
    by_slot = curvature * explained + (raters.own_with_factors / raters.own.prior_variance) ** 2

    by_habit = state.by_habit(np.average(state.tilted.cut_slope**2, weights=state.votes.count))
    by_habit += 1e-6  # Without ties, the votes say nothing about these.
    return ByParameter(
        shares=np.array([by_share[source] for source in state.parameters.shares]),
        loadings=_by_item(state, by_slot * weight[rater]).clip(1e-6),
        correction=_by_item(state, [curvature * weight[rater]])[0],
        tie_centre=by_habit[state.habit_nest == 0].sum(keepdims=True),
        tie_habits=by_habit,
    )


def _by_item(state: Propagation, values: np.ndarray | list[np.ndarray]) -> np.ndarray:
    """Sum (row, slot) over the raters, to (row, item)."""
    item = state.rater_slots.item
    n_items = state.votes.n_items
    return np.reshape([np.bincount(item, row, n_items) for row in values], (-1, n_items))
