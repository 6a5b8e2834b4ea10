"""How much the cells of a population differ in skill, and which axis that is due to."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from humaine.ranking import Standings
from humaine.ranking.skills import CellSkills

_DRAWS = 400
_MOST_VALUES_IN_A_BATCH = 1 << 21


class BetweenCells(NamedTuple):
    """Variances over a population's cells, in squared skill.

    Attributes
    ----------
    by_item
        The posterior mean of each item's variance.
    by_axis
        Draws of each axis's part in the mean of that over items.
    """

    by_item: np.ndarray
    by_axis: dict[str, np.ndarray]


def thinned_skills(standings: Standings, cells: pd.DataFrame) -> CellSkills:
    """A few hundred draws of the skills in some cells, which is enough for a variance."""
    posterior = standings.posterior
    draws = posterior.draws.isel(draw=slice(None, None, max(posterior.size // _DRAWS, 1)))
    return CellSkills.of(posterior.model, draws, cells, standings.period)


def mean_skills(standings: Standings, cells: pd.DataFrame) -> np.ndarray:
    """The posterior mean of the skills, centred on zero: (cell, item)."""
    skills = thinned_skills(standings, cells).skills
    means = np.concatenate([term.mean(axis=0, dtype=float) for term in skills.coefficients])
    table = (skills.design @ means).reshape(len(cells), -1)
    return table - table.mean(axis=1, keepdims=True)


def between_cells(standings: Standings) -> BetweenCells:
    """By regressing each draw's skills on the groups of all axes, whatever terms made them.

    An axis gets the variance of its own fitted values. What is left of the total, which is due to
    interactions and to the correlation of axes, is shared in proportion.
    """
    cells = standings.match.cells
    weight = standings.strata.weights[0]
    n_items = standings.posterior.model.n_items
    designs = _centred_indicators(standings)
    if not designs:
        return BetweenCells(np.zeros(n_items), {})
    root = np.sqrt(weight)[:, None]
    solver = np.linalg.pinv(root * np.hstack(list(designs.values())), rcond=1e-8)
    ends = np.cumsum([design.shape[1] for design in designs.values()])[:-1]
    grams = [design.T @ (weight[:, None] * design) for design in designs.values()]

    skills = thinned_skills(standings, cells).skills
    n_draws = skills.shape[-1]
    step = max(_MOST_VALUES_IN_A_BATCH // (len(cells) * n_items), 1)
    by_item = np.zeros(n_items)
    parts = []
    for start in range(0, n_draws, step):
        batch = skills(slice(start, start + step))
        batch -= batch.mean(axis=1, keepdims=True)
        deviations = root[..., None] * (batch - np.tensordot(weight, batch, 1))
        total = np.einsum("cid,cid->id", deviations, deviations)
        by_item += total.sum(axis=1) / n_draws
        coefficients = np.split(np.tensordot(solver, deviations, 1), ends)
        own = [
            np.einsum("gid,gid->d", np.tensordot(gram, each, 1), each)
            for gram, each in zip(grams, coefficients, strict=True)
        ]
        parts.append(own / (np.sum(own, axis=0) + 1e-300) * total.sum(axis=0) / (n_items - 1))
    return BetweenCells(by_item, dict(zip(designs, np.hstack(parts), strict=True)))


def _centred_indicators(standings: Standings) -> dict[str, np.ndarray]:
    """For each axis, (cell, group). Groups are formed, and centred, inside each `within` value."""
    cells = standings.match.cells
    weight = standings.strata.weights[0]
    spec = standings.strata.spec

    def indicators(columns: list[str]) -> np.ndarray:
        group = (
            cells.groupby(columns, observed=True).ngroup().to_numpy()
            if columns
            else np.zeros(len(cells), int)
        )
        return np.eye(group.max() + 1)[group]

    def centred(columns: list[str], outer: list[str]) -> np.ndarray:
        own = indicators(columns)
        around = indicators(outer)
        means = (around.T * weight) @ own / (weight @ around).clip(1e-300)[:, None]
        return own - around @ means

    within = [spec.within] if spec.within else []
    designs = {name: centred([name], []) for name in within}
    return designs | {axis: centred([*within, axis], within) for axis in spec.by}
