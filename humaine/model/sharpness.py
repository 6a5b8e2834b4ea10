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
from humaine.model.terms import Rows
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
    return replace(model, latent=Latent((*model.terms, term)))


def _sizes(counts: Counts, offsets: Offsets) -> np.ndarray:
    """Roughly how much each group's votes tell. A rater's n votes count as √n."""
    ballots = counts.ballots
    votes = ballots.count * ballots.weight
    of_rater = np.bincount(ballots.rater - ANONYMOUS, ballots.count)[ballots.rater - ANONYMOUS]
    by_cell = counts.by_cell(np.where(ballots.named, votes / np.sqrt(of_rater), votes))
    return np.concatenate([np.bincount(a.positions(counts.cells), by_cell) for a in offsets.axes])


def skills_in_cells(model: Model, point: np.ndarray) -> np.ndarray:
    """The skills at a latent `point`, in the latest period: (cell, item)."""
    counts = model.counts
    latest = max(len(counts.periods) - 1, 0)
    rows = Rows.crossing(counts.cells, model.n_items, latest)
    skills = joint_design(model.terms, "skill", rows) @ (model.latent.basis @ point)
    return skills.reshape(len(counts.cells), model.n_items)
