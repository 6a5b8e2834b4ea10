"""Is one item, or one family of items, better than another?"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from humaine.ranking.intervals import summary_columns
from humaine.ranking.standings import Standings
from humaine.ranking.tables import order

_MOST_VALUES_IN_A_BATCH = 1 << 21


def pair_differences(
    standings: Standings, scopes: Sequence[int], pairs: np.ndarray, level: float
) -> pd.DataFrame:
    """A row for each scope and each (a, b) in `pairs`, which are positions among the items."""
    skill = standings.skill(scopes)
    rank = standings.rank[scopes]
    names = np.array(standings.items, dtype=object)
    parts = []
    for batch in _batches(pairs, len(scopes) * standings.posterior.size):
        a, b = batch.T
        columns = {
            "item_a": names[a],
            "item_b": names[b],
            **summary_columns("win", standings.win(scopes, batch), level),
            **summary_columns("skill", skill[:, a] - skill[:, b], level),
            "p_better": np.count_nonzero(rank[:, a] < rank[:, b], axis=-1) / rank.shape[-1],
        }
        if standings.predicted is not None:
            columns["predicted"] = standings.predicted[a] | standings.predicted[b]
        shape = (len(scopes), len(batch))
        parts.append({name: np.broadcast_to(values, shape) for name, values in columns.items()})
    joined = {name: np.hstack([part[name] for part in parts]).ravel() for name in parts[0]}
    return _scope_labels(standings, np.repeat(scopes, len(pairs))).assign(**joined)


def neighbour_differences(
    standings: Standings, scopes: Sequence[int], level: float
) -> pd.DataFrame:
    """In each scope, a row for each item and the next in that scope's leaderboard."""
    parts = []
    for scope in scopes:
        best_first = order(standings, scope)
        neighbours = np.column_stack([best_first[:-1], best_first[1:]])
        parts.append(pair_differences(standings, [scope], neighbours, level))
    return pd.concat(parts, ignore_index=True)


def family_difference(
    standings: Standings, scopes: Sequence[int], a: np.ndarray, b: np.ndarray, level: float
) -> pd.DataFrame:
    """A row for each scope, on an item picked at random from `a` against one from `b`."""
    pairs = np.array(list(product(a, b)))
    batches = _batches(pairs, len(scopes) * standings.posterior.size)
    win = sum(standings.win(scopes, batch).sum(axis=1) for batch in batches) / len(pairs)

    def lead(draws: np.ndarray) -> np.ndarray:
        return draws[:, a].mean(axis=1) - draws[:, b].mean(axis=1)

    table = _scope_labels(standings, scopes).assign(
        item_a=", ".join(standings.items[item] for item in a),
        item_b=", ".join(standings.items[item] for item in b),
        **summary_columns("win", np.asarray(win), level),
        **summary_columns("skill", lead(standings.skill(scopes)), level),
        p_better=(lead(standings.score[scopes]) > 0).mean(axis=-1),
    )
    if standings.predicted is not None:
        table["predicted"] = standings.predicted[np.append(a, b)].any()
    return table


def _batches(pairs: np.ndarray, values_per_pair: int) -> list[np.ndarray]:
    size = max(_MOST_VALUES_IN_A_BATCH // values_per_pair, 1)
    return [pairs[start : start + size] for start in range(0, len(pairs), size)]


def _scope_labels(standings: Standings, scopes: Sequence[int] | np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(standings.strata.scopes).iloc[scopes].reset_index(drop=True)
