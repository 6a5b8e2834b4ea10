"""What the report needs of a fit beyond its tables. Only leading items meet one another."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from humaine.api import Fit
from humaine.ranking import Scope
from humaine.ranking.tables import order
from humaine.report.boards import boards
from humaine.report.groups import MOST_DRAWN
from humaine.report.memo import once_per_fit, view

SURE = 0.975  # The central 95% interval of a difference then excludes zero.


def is_level(ahead: np.ndarray) -> np.ndarray:
    """Whether two items cannot be told apart, given the chance that one is the better."""
    return (ahead < SURE) & (ahead > 1 - SURE)


def rank_draws(fit: Fit, dimension: str, scope: Scope, items: Sequence[str]) -> np.ndarray:
    """The ranks of these items among all, as (item, draw)."""
    standings = view(fit).standings[dimension]
    fitted = pd.Index(standings.items).get_indexer(items)
    return standings.rank[standings.strata.scopes.index(scope), fitted]


def level_in_turn(ranks: np.ndarray) -> np.ndarray:
    """For each row of (item, draw) but the last: is its item level with the next row's?"""
    return is_level((ranks[:-1] < ranks[1:]).mean(axis=-1))


@once_per_fit
def level_with_next(fit: Fit, dimension: str, scope: Scope) -> np.ndarray:
    """For each place in a scope's leaderboard but the last: is its item level with the next?"""
    standings = view(fit).standings[dimension]
    at = standings.strata.scopes.index(scope)
    return level_in_turn(standings.rank[at, order(standings, at)])


@once_per_fit
def win_chances(fit: Fit, dimension: str, scope: Scope, top: int) -> np.ndarray:
    """`Fit.win_probabilities` among a scope's leading items."""
    named = {str(fit.spec.within): scope.within, scope.axis: scope.group}
    group = {axis: name for axis, name in named.items() if name != Scope().group}
    return fit.win_probabilities(group=group, dimension=dimension, top=max(top, 2)).to_numpy()


def rank_chances(fit: Fit, dimension: str, scopes: Sequence[Scope], top: int) -> np.ndarray:
    """`Fit.rank_probabilities` of the leading items and ranks, for many scopes at once."""
    standings, board = view(fit).standings[dimension], boards(fit, dimension)
    fitted, size = pd.Index(standings.items).get_indexer(board.items), min(top, len(board.items))
    chances = np.empty((len(scopes), size, size))
    for i, scope in enumerate(scopes):
        ranks = standings.rank[standings.strata.scopes.index(scope)]
        for row, drawn in enumerate(ranks[fitted[board.order(scope)[:size]]].astype(np.intp)):
            chances[i, row] = np.bincount(drawn, minlength=size + 1)[1 : size + 1]
    return chances / standings.rank.shape[-1]


@once_per_fit
def level_items(fit: Fit, dimension: str) -> dict[str, list[str]]:
    """For each leading item, the others among them whose difference in score may be zero.

    The leader alone is compared with every item.
    """
    standings, names = view(fit).standings[dimension], boards(fit, dimension).items
    fitted, ranks = pd.Index(standings.items).get_indexer(names), standings.rank[0]
    leading, level = ranks[fitted[:MOST_DRAWN]], {}
    for i, own in enumerate(leading):
        ahead = (own < leading).mean(axis=-1) if i else (own < ranks).mean(axis=-1)[fitted]
        level[names[i]] = names[np.flatnonzero(is_level(ahead))].tolist()
    return level
