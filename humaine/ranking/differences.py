"""Is one item better than another?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from humaine.ranking.standings import Standings
from humaine.ranking.tables import order, summary_columns


def differences(
    standings: Standings, scopes: Sequence[int], pair: tuple[int, int] | None
) -> pd.DataFrame:
    """In each of these scopes: of one pair of items, or of all neighbours in its leaderboard."""
    cells, items, parts = standings.cell_skills(), np.array(standings.items, dtype=object), []
    for scope in scopes:
        best, weights = order(standings, scope), standings.strata.weights[scope]
        a, b = np.array(pair)[:, None] if pair else (best[:-1], best[1:])
        skill, rank = cells.mean_skills(weights[None])[0], standings.rank[scope]
        columns = {
            **standings.strata.scopes[scope]._asdict(),
            "item_a": items[a],
            "item_b": items[b],
            **summary_columns("win", cells.points(weights[None], np.column_stack([a, b]))[0]),
            **summary_columns("skill", skill[a] - skill[b]),
            "p_better": (rank[a] < rank[b]).mean(axis=-1),
        }
        if standings.predicted is not None:
            columns["predicted"] = standings.predicted[a] | standings.predicted[b]
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)
