"""Groups that see the same order of items more or less sharply."""

import numpy as np

from humaine.model.model import Model
from humaine.model.predictor import joint_design
from humaine.model.terms import Rows


def skills_in_cells(model: Model, point: np.ndarray) -> np.ndarray:
    """The skills at a latent `point`, in the latest period: (cell, item)."""
    counts = model.counts
    latest = max(len(counts.periods) - 1, 0)
    rows = Rows.crossing(counts.cells, model.n_items, latest)
    skills = joint_design(model.terms, "skill", rows) @ (model.latent.basis @ point)
    return skills.reshape(len(counts.cells), model.n_items)
