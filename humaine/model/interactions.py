"""Which two axes do not simply add up? A quick test, on the residuals of a fit in which they do."""

from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from humaine.model.group_scores import group_scores
from humaine.model.model import Model
from humaine.model.terms import Axis

_LEVEL = 0.02


def called_for(model: Model, point: np.ndarray) -> tuple[tuple[str, str], ...]:
    """The pairs of axes whose interaction is clear, after Bonferroni's adjustment."""
    cells = model.counts.cells
    pairs = list(combinations(model.spec.by, 2))
    chosen = []
    for pair in pairs:
        axis = Axis.crossing(cells, pair, model.spec.within)
        score, information = group_scores(model, point, axis.positions(cells))
        if _p_value(axis, score, information) < _LEVEL / len(pairs) and axis.contrasts.size:
            chosen.append(pair)
    return tuple(chosen)


def _p_value(axis: Axis, score: np.ndarray, information: np.ndarray) -> float:
    """A χ² test of what is left of each item's table of scores, without its main effects."""
    root = np.sqrt(information.T)  # (item, crossed group)
    standardised = score.T / np.where(root > 0, root, np.inf)

    main_effects, sizes, _ = np.linalg.svd(root[..., None] * axis.sums(), full_matrices=False)
    estimable = sizes > 1e-8
    explained = np.einsum("ig,igk->ik", standardised, main_effects)[estimable]
    statistic = np.square(standardised).sum() - np.square(explained).sum()
    freedom = (root > 0).sum() - estimable.sum()

    share = 1 - 1 / len(root)  # A group's scores sum to zero over the items.
    return float(chdtrc(freedom * share, statistic * share)) if freedom else 1.0
