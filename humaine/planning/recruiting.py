"""Who takes part: the population's cells, and the quotas through which raters come."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.planning.settings import PlanSettings
from humaine.tables import label_key


@dataclass(frozen=True, eq=False)
class Intake:
    """One way into the study: a `share` of the raters, from cells with these `chances`.

    `axis` is the column whose group they are recruited in, if any.
    """

    axis: str | None
    share: float
    chances: np.ndarray


def intakes(cells: pd.DataFrame, weights: np.ndarray, settings: PlanSettings) -> list[Intake]:
    """An intake for each group that has a quota, or one for the population as it comes."""
    if settings.quotas == "none":
        return [Intake(None, 1.0, weights)]
    if not len(cells.columns):
        raise InputError("Quotas need groups. Give a population, and a tau for each of its axes.")
    if isinstance(settings.quotas, str):
        quotas = {axis: dict.fromkeys(cells[axis], 1.0) for axis in settings.tau or cells}
    else:
        quotas = _respelled(settings.quotas, cells)
    found = []
    for axis, shares in quotas.items():
        columns = list(dict.fromkeys([settings.within or axis, axis]))
        for _, members in cells.groupby(columns):
            inside = weights * cells.index.isin(members.index)
            found.append((axis, shares[members[axis].iloc[0]], inside / inside.sum()))
    total = sum(share for _, share, _ in found)
    if not total:
        raise InputError("Every quota is 0. Give at least one group a share.")
    return [Intake(axis, share / total, chances) for axis, share, chances in found if share]


def recruit(
    ways: Sequence[Intake], raters: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each rater's intake and cell, in an order that meets the quotas at every size."""
    turns = [(np.arange(int(raters * way.share) + 2) + rng.random()) / way.share for way in ways]
    intake = np.repeat(np.arange(len(ways)), [len(times) for times in turns])
    intake = intake[np.argsort(np.concatenate(turns), kind="stable")[:raters]]
    cell = np.empty(raters, int)
    for number, way in enumerate(ways):
        mine = intake == number
        cell[mine] = rng.choice(len(way.chances), mine.sum(), p=way.chances)
    return intake, cell


def spelled(name: str, choices: Sequence[str], what: str) -> str:
    """The one of `choices` that `name` spells, whatever its case and spacing."""
    for choice in choices:
        if label_key(choice) == label_key(name):
            return choice
    raise InputError(f"{what} names {name!r}, which is not among: {listing(choices) or 'none'}.")


def _respelled(
    quotas: Mapping[str, Mapping[str, float]], cells: pd.DataFrame
) -> dict[str, dict[str, float]]:
    respelled = {}
    for name, shares in quotas.items():
        axis = spelled(name, list(cells), "A quota")
        groups = list(cells[axis].unique())
        respelled[axis] = {spelled(g, groups, f"A quota on {axis}"): n for g, n in shares.items()}
        if missing := [group for group in groups if group not in respelled[axis]]:
            raise InputError(
                f"The quotas on {axis} leave out {listing(missing)}. Give each a share, or 0."
            )
    return respelled
