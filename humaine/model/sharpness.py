"""Groups that see the same order of items more or less sharply.

A group that guesses more often, or is more divided, has skills of κ · θ with κ under 1. That is
linear once a first fit's skills stand in for θ. Without this term, the group's offsets would have
to undo θ item by item, and their shrinkage would blur its order.
"""

from dataclasses import replace

import numpy as np

from humaine.model.counts import ANONYMOUS, Counts
from humaine.model.latent import Latent
from humaine.model.model import Model
from humaine.model.predictor import joint_design
from humaine.model.priors import Normal
from humaine.model.terms import Drift, Rows
from humaine.model.terms.offsets import Offsets, Sharpness

# A few groups could not teach an sd, and a learnt one would trade off against each axis's τ.
_PRIOR = Normal(0, 0.2)


def with_sharpness(model: Model, point: np.ndarray) -> Model | None:
    """The model with a sharpness for each group, given the latent `point` of a first fit."""
    offsets = model.offsets
    # With two items, a sharpness is the same thing as an offset.
    if "sharpness" in model.spec.without or model.n_items < 3 or not offsets:
        return None
    if not offsets.basis.shape[1]:
        return None
    counts = model.counts
    votes = counts.by_cell(counts.ballots.count * counts.ballots.weight)
    skills = np.average(skills_in_cells(model, point), axis=0, weights=votes)
    term = Sharpness(
        name="sharpness",
        adds_to="skill",
        coords={"group": offsets.coords["group"]},
        prior=_PRIOR,
        sentence="Each group's skills have a scale of their own, shrunk towards the common one.",
        axes=offsets.axes,
        weight=offsets.weight,
        skills=skills - skills.mean(),
        sizes=_sizes(counts, offsets),
    )
    return replace(model, latent=Latent((*model.terms, _over_time(term, model, point))))


def _over_time(term: Sharpness, model: Model, point: np.ndarray) -> Sharpness:
    """With each period's own skills. A group that guesses sees less of an item's changes too."""
    drift = model.term("drift")
    if not isinstance(drift, Drift):
        return term
    first = np.arange(model.n_items, dtype=np.int64) * drift.periods
    knots = np.unique(np.concatenate([drift.visits, first, first + drift.periods - 1]))
    item, period = np.divmod(knots, drift.periods)
    in_one_cell = skills_in_periods(model, point, item, period)
    latest = in_one_cell[period == drift.periods - 1]
    skills = in_one_cell + (term.skills - latest)[item]
    return replace(term, skills=skills, periods=drift.periods, knots=knots)


def _sizes(counts: Counts, offsets: Offsets) -> np.ndarray:
    """Roughly how much each group's votes tell. A rater's n votes count as √n."""
    ballots = counts.ballots
    votes = ballots.count * ballots.weight
    of_rater = np.bincount(ballots.rater - ANONYMOUS, ballots.count)[ballots.rater - ANONYMOUS]
    # In cross-validation, a rater or a whole group may have no votes left.
    by_cell = counts.by_cell(np.where(ballots.named, votes / np.sqrt(of_rater.clip(1)), votes))
    by_cell = by_cell.clip(1e-6)
    return np.concatenate([np.bincount(a.positions(counts.cells), by_cell) for a in offsets.axes])


def skills_in_cells(model: Model, point: np.ndarray) -> np.ndarray:
    """The skills at a latent `point`, in the latest period: (cell, item)."""
    counts = model.counts
    latest = max(len(counts.periods) - 1, 0)
    rows = Rows.crossing(counts.cells, model.n_items, latest)
    skills = joint_design(model.terms, "skill", rows) @ (model.latent.basis @ point)
    return skills.reshape(len(counts.cells), model.n_items)


def skills_in_periods(
    model: Model, point: np.ndarray, item: np.ndarray, period: np.ndarray
) -> np.ndarray:
    """The skill of each `item` in its `period` at a latent `point`, in the first cell."""
    rows = Rows(model.counts.cells, np.zeros_like(item), item, period)
    return joint_design(model.terms, "skill", rows) @ (model.latent.basis @ point)
