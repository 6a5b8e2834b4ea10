"""Tables with a row and a column for each of some items, in one scope."""

import numpy as np
import pandas as pd

from humaine.ranking.standings import Standings


def rank_probabilities(
    standings: Standings, scope: int, items: np.ndarray, n_ranks: int
) -> pd.DataFrame:
    """P(item has rank), for the items at these positions and the first `n_ranks` ranks."""
    draws = standings.rank[scope, items]
    frequencies = [np.bincount(drawn, minlength=n_ranks + 1)[1 : n_ranks + 1] for drawn in draws]
    return pd.DataFrame(
        np.array(frequencies) / draws.shape[-1],
        index=pd.Index(standings.items, name="item")[items],
        columns=pd.RangeIndex(1, n_ranks + 1, name="rank"),
    )


def win_probabilities(standings: Standings, scope: int, items: np.ndarray) -> pd.DataFrame:
    """P(item beats opponent) among the items at these positions. What a pair lacks of 1 is ties."""
    if standings.scored.wins is None:  # The items were too many for each pair to have met.
        wins = standings.cell_skills().among(items).wins(standings.strata.weights[[scope]])[0]
    else:
        wins = standings.scored.wins[scope][np.ix_(items, items)]
    np.fill_diagonal(wins, np.nan)
    names = pd.Index(standings.items, name="item")[items]
    return pd.DataFrame(wins, index=names, columns=names.rename("opponent"))
