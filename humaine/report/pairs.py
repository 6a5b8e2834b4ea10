"""What the page's picker shows of any two leading items. All of it is the fit's own answer.

Pairs are listed as (0, 1), (0, 2), (1, 2), (0, 3) and so on, by their places in the whole
population's ranking. So a list for fewer items is the start of a list for more.
"""

from collections.abc import Mapping
from math import isqrt
from typing import Any

import numpy as np
import pandas as pd

from humaine.api import Fit
from humaine.ranking import Scope
from humaine.ranking.matrices import win_probabilities
from humaine.report.boards import Boards
from humaine.report.draws import chance_ahead, is_level
from humaine.report.groups import MOST_DRAWN, scopes_of
from humaine.report.text import percents

_MOST_IN_GROUPS = 60_000  # Pairs in all groups together. Each takes about 7 bytes of the page.
# An interval needs every draw of its pair, in every cell, and a sort. So fewer pairs get one.
_MOST_INTERVALS = 5_000  # In all groups and on all dimensions together.
_MOST_WITH_INTERVALS = 60  # Items.


def pair_data(
    fit: Fit, dimension: str, board: Boards, ranks: Mapping[Scope, np.ndarray]
) -> dict[Scope, dict[str, Any]]:
    """For each scope: ``win`` and ``better`` in percent, ``level``, and the ``intervals``.

    `ranks` has each scope's drawn ranks of the leading items, as (item, draw).
    """
    groups = max(len(board.scopes) - 1, 1)
    in_groups = min(_items_for(_MOST_IN_GROUPS // groups), MOST_DRAWN)
    intervals = _intervals(fit, dimension, board)
    standings = fit.standings(dimension)
    positions = pd.Index(standings.items).get_indexer(board.items)
    data = {}
    for scope in board.scopes:
        items = positions[: MOST_DRAWN if scope == Scope() else in_groups]
        second, first = np.tril_indices(len(items), -1)
        beats = win_probabilities(standings, standings.strata.scopes.index(scope), items).to_numpy()
        # P(win) + P(tie) / 2, where P(tie) is what the two chances of winning lack of 1.
        win = (1 + beats[first, second] - beats[second, first]) / 2
        own = ranks[scope]
        better = np.concatenate([chance_ahead(own[:b], own[b]) for b in range(1, len(items))])
        data[scope] = {
            "win": percents(win).tolist(),
            "better": percents(better).tolist(),
            "level": "".join(np.where(is_level(better), "1", "0")),
            "intervals": intervals[scope],
        }
    return data


def _items_for(pairs: int) -> int:
    """About how many items make so many pairs."""
    return max(isqrt(2 * pairs), 2)


def _intervals(fit: Fit, dimension: str, board: Boards) -> dict[Scope, list[list[int]]]:
    """From `Fit.difference`: the ends of ``win`` in percent, and ``skill`` in hundredths."""
    tables = len(board.scopes) * len(fit.dimensions)
    items = board.items[: min(_items_for(_MOST_INTERVALS // tables), _MOST_WITH_INTERVALS)]
    table = fit.difference(among=items.tolist(), by="*", dimension=dimension)
    first = items.get_indexer(table["item_a"])
    second = items.get_indexer(table["item_b"])
    table = table.iloc[np.lexsort([first, second])]
    wins = percents(table[["win_low", "win_high"]].to_numpy())
    skills = np.round(100 * table[["skill", "skill_low", "skill_high"]].to_numpy()).astype(int)
    found: dict[Scope, list[list[int]]] = {}
    for scope, row in zip(scopes_of(table), np.hstack([wins, skills]).tolist(), strict=True):
        found.setdefault(scope, []).append(row)
    return found
