"""Each item's win rate along an axis that is fitted as a curve."""

import numpy as np
import pandas as pd

from humaine.model import ALL
from humaine.ranking.intervals import summary_columns
from humaine.ranking.skills import CellSkills
from humaine.ranking.standings import Standings
from humaine.tables import UNKNOWN


def curve(standings: Standings, axis: str, level: float) -> pd.DataFrame:
    """At each step of the axis, inside each `within` value, with the other axes held alike."""
    model = standings.posterior.model
    within = model.spec.within
    column = model.spec.number_columns[axis]
    population = standings.match.cells
    others = [name for name in population if name not in (axis, column, "weight")]
    outer = [within] if within else []

    steps = model.counts.cells[[*outer, axis, column]].drop_duplicates()
    steps = steps[steps[column] != UNKNOWN]
    if within:
        steps = steps[steps[within].isin(population[within])]
    steps = steps.assign(_value=steps[column].astype(float))
    steps = steps.sort_values([*outer, "_value"], ignore_index=True)

    mix = population.assign(_all=0).groupby(["_all", *others], as_index=False)["weight"].sum()
    cells = steps.assign(_step=steps.index, _all=0).merge(mix, on=["_all", *outer])
    weights = np.zeros((len(steps), len(cells)))
    weights[cells["_step"], cells.index] = cells["weight"]
    weights /= weights.sum(axis=1, keepdims=True)

    skills = CellSkills.of(model, standings.posterior.draws, cells, standings.period)
    win_rate = skills.among(standings.present).scored(weights).score / standings.games
    items = standings.items
    labels = {
        "within": np.repeat(steps[within] if within else [ALL] * len(steps), len(items)),
        "axis": axis,
        "group": np.repeat(steps[axis], len(items)),
        "value": np.repeat(steps["_value"], len(items)),
        "item": np.tile(items, len(steps)),
    }
    columns = summary_columns("win_rate", win_rate.reshape(-1, win_rate.shape[-1]), level)
    return pd.DataFrame(labels | columns).reset_index(drop=True)
