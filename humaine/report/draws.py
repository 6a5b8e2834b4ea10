"""What the report works out from `Fit.draws`: which items can be told apart."""

from collections.abc import Iterable

import numpy as np

from humaine.api import Fit
from humaine.api.methods.base import remembered
from humaine.ranking import Scope
from humaine.report.groups import MOST_DRAWN

SURE = 0.975  # The central 95% interval of a difference then excludes zero.


def is_level(ahead: np.ndarray) -> np.ndarray:
    """Whether two items cannot be told apart, given the chance that one is the better."""
    return (ahead < SURE) & (ahead > 1 - SURE)


def chance_ahead(ranks: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The share of the draws, along the last axis, in which `ranks` are better than `others`."""
    is_ahead = ranks < others
    return is_ahead.sum(axis=-1, dtype=np.uint32) / is_ahead.shape[-1]  # Quicker than a mean.


def scope_ranks(fit: Fit, dimension: str, items: Iterable[str]) -> dict[Scope, np.ndarray]:
    """In every scope, the ranks of these items among all, as (item, draw)."""
    draws = fit.draws("rank", by="*", dimension=dimension, items=list(items))
    labels = (draws[name].to_numpy().tolist() for name in ("within", "axis", "group_name"))
    ranks = draws.transpose("group", "item", "draw").to_numpy()
    return dict(zip(map(Scope, *labels), ranks, strict=True))


def rank_chances(ranks: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each row of (item, draw), the share of its draws at each of these `places`."""
    counts = [np.bincount(own, minlength=places.max() + 1)[places] for own in ranks]
    return np.array(counts) / ranks.shape[-1]


def level_with_next(fit: Fit, dimension: str) -> np.ndarray:
    """For each place in the leaderboard but the last: is its item level with the next?"""
    return is_level(fit.leaderboard(dimension=dimension)["p_above_next"].to_numpy()[:-1])


@remembered
def level_items(fit: Fit, dimension: str) -> dict[str, list[str]]:
    """For each leading item, the others among them whose difference in score may be zero.

    The leader alone is compared with every item.
    """
    names = fit.leaderboard(dimension=dimension)["item"].to_numpy()

    def ranks(start: int) -> np.ndarray:
        items = names[start : start + MOST_DRAWN].tolist()
        return fit.draws("rank", dimension=dimension, items=items).transpose("item", ...).to_numpy()

    def level_with(own: np.ndarray, others: np.ndarray, start: int) -> list[str]:
        return names[start + np.flatnonzero(is_level(chance_ahead(own, others)))].tolist()

    leading = ranks(0)
    level = {name: level_with(own, leading, 0) for name, own in zip(names, leading, strict=False)}
    for start in range(MOST_DRAWN, len(names), MOST_DRAWN):  # A block at a time, to save memory.
        level[names[0]] += level_with(leading[0], ranks(start), start)
    return level
