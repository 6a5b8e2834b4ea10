"""Summaries of the draws, as tables with one row for each scope and item."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from humaine.ranking.intervals import LEVEL, simultaneous_ranks, summary, summary_columns, tiers
from humaine.ranking.ranks import places
from humaine.ranking.sample import item_support, known_raters, votes_in
from humaine.ranking.scopes import Scope
from humaine.ranking.standings import Anchor, Standings


def leaderboard(standings: Standings, level: float = LEVEL) -> pd.DataFrame:
    """Every scope's leaderboard, best first. `Fit.leaderboard` describes the columns."""
    counts = standings.counts
    score, score_low, score_high = summary(standings.score, level)
    expected_rank, rank_low, rank_high = summary(standings.rank, level)
    skill = standings.skill()
    votes, raters = item_support(counts, standings.fitted_cells)
    columns = {
        "score": score,
        "score_low": score_low,
        "score_high": score_high,
        "skill": skill.mean(axis=-1, dtype=float),
        "skill_sd": skill.std(axis=-1).astype(float),
        "expected_rank": expected_rank,
        "rank_low": rank_low,
        "rank_high": rank_high,
        "p_best": (standings.rank == 1).mean(axis=-1),
        "votes": votes[:, standings.present],
        "raters": raters[:, standings.present],
        "win_rate": score / standings.games,
        "win_rate_low": score_low / standings.games,
        "win_rate_high": score_high / standings.games,
    }
    columns["p_above_next"] = np.array([_above_next(standings, s) for s in range(len(score))])
    if counts.periods:
        last = np.array(counts.periods, dtype=object)[counts.spans[1]]
        last = np.where(counts.item_votes, last, "")[standings.present]
        columns["last_period"] = np.tile(last, len(score))
    table = by_scope_and_item(standings.strata.scopes, standings.items, columns)
    table["raters"] = known_raters(counts, table["raters"])
    table.insert(3, "rank", places(score).ravel())
    return best_first(table, standings)


def simultaneous_columns(
    standings: Standings, scopes: Sequence[int], level: float = LEVEL
) -> pd.DataFrame:
    """Rank intervals that hold together, and tiers, in the order of these scopes' leaderboards."""
    parts = []
    for scope in scopes:
        low, high = simultaneous_ranks(standings.rank[scope, order(standings, scope)], level)
        parts.append(pd.DataFrame({"rank_low": low, "rank_high": high, "tier": tiers(high)}))
    return pd.concat(parts, ignore_index=True)


def _above_next(standings: Standings, scope: int) -> np.ndarray:
    """For each item, the chance that its score is above the next's in the scope's leaderboard."""
    best_first = order(standings, scope)
    rank = standings.rank[scope, best_first]
    chance = np.zeros(len(best_first))  # The last item has no next one to be above.
    chance[best_first[:-1]] = np.count_nonzero(rank[:-1] < rank[1:], axis=-1) / rank.shape[-1]
    return chance


def ratings(standings: Standings, anchor: Anchor | None, level: float = LEVEL) -> pd.DataFrame:
    """The three columns of ratings on LMArena's scale, in the leaderboard's order."""
    columns = summary_columns("rating", standings.rating(anchor), level)
    table = by_scope_and_item(standings.strata.scopes, standings.items, columns)
    return best_first(table, standings)[list(columns)]


def rank_shift(standings: Standings, level: float = LEVEL) -> pd.DataFrame:
    """The rank shift of each item in every scope but the whole."""
    scopes = standings.strata.scopes
    shifts = np.array([standings.shift(scope) for scope in range(len(scopes))])
    parent_scores = standings.strata.mixes @ standings.score.mean(axis=-1)
    columns = summary_columns("shift", shifts[1:], level)
    columns["parent_rank"] = places(parent_scores[1:])
    return by_scope_and_item(scopes[1:], standings.items, columns)


def top_k(standings: Standings, k: int) -> pd.DataFrame:
    """The probability that each item is among the best `k`, in every scope."""
    chance = (standings.rank <= min(k, len(standings.items))).mean(axis=-1)
    columns = {"k": np.full(chance.shape, k), "p_top": chance}
    table = by_scope_and_item(standings.strata.scopes, standings.items, columns)
    return best_first(table, standings)


def tie_rates(standings: Standings, level: float = LEVEL) -> pd.DataFrame:
    """In every scope: the model's chance of a tie in a round robin, and the votes' own rate."""
    counts = standings.counts
    inside = standings.fitted_cells
    pairs = inside @ counts.by_cell(counts.ballots.count)
    tied = inside @ counts.by_cell(counts.ballots.count * (counts.ballot_grades == 0))
    return pd.DataFrame(standings.strata.scopes).assign(
        **summary_columns("tie_rate", standings.tie_rate, level),
        observed=tied / np.where(pairs > 0, pairs, np.nan),
        votes=votes_in(counts, inside),
        raters=known_raters(counts, standings.raters),
    )


def by_scope_and_item(
    scopes: Sequence[Scope], items: Sequence[str], columns: dict[str, np.ndarray]
) -> pd.DataFrame:
    """A table from arrays of (scope, item)."""
    labels = pd.DataFrame(scopes, columns=Scope._fields, dtype=str)
    table = labels.loc[labels.index.repeat(len(items))].reset_index(drop=True)
    table["item"] = pd.array(list(items) * len(scopes), dtype=str)
    return table.assign(**{name: np.ravel(values) for name, values in columns.items()})


def order(standings: Standings, scope: int) -> np.ndarray:
    """The positions of the items in one scope's leaderboard, best first."""
    return np.argsort(-standings.score[scope].mean(axis=-1, dtype=float), kind="stable")


def best_first(table: pd.DataFrame, standings: Standings) -> pd.DataFrame:
    """Sort a table of all scopes and items into the order of each scope's leaderboard."""
    n_scopes, n_items, _ = standings.score.shape
    rows = [scope * n_items + order(standings, scope) for scope in range(n_scopes)]
    return table.iloc[np.concatenate(rows)].reset_index(drop=True)
