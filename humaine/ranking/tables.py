"""Summaries of the draws, as tables with one row for each scope and item."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from humaine.errors import InputError
from humaine.ranking.ranks import places
from humaine.ranking.sample import item_support
from humaine.ranking.scopes import Scope
from humaine.ranking.standings import Standings

_MOST_IN_A_MATRIX = 5000


def summary(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean and central 95% interval along the last axis. The ends are values drawn."""
    kind, tail = float if draws.dtype.kind == "f" else int, int(0.025 * draws.shape[-1])
    ordered = np.sort(draws, kind="stable" if draws.itemsize <= 2 else None)  # That one is radix.
    low, high = ordered[..., tail].astype(kind), ordered[..., -1 - tail].astype(kind)
    return draws.mean(axis=-1, dtype=float), low, high


def summary_columns(name: str, draws: np.ndarray) -> dict[str, np.ndarray]:
    """`summary`, under the column names that the tables use."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), summary(draws), strict=True))


def by_scope_and_item(
    scopes: Sequence[Scope], items: Sequence[str], columns: dict[str, np.ndarray]
) -> pd.DataFrame:
    """A table from arrays of (scope, item)."""
    labels = pd.DataFrame(scopes, columns=Scope._fields, dtype=str)
    table = labels.loc[labels.index.repeat(len(items))].reset_index(drop=True)
    table["item"] = pd.array(list(items) * len(scopes), dtype=str)
    return table.assign(**{name: np.ravel(values) for name, values in columns.items()})


def leaderboard(standings: Standings) -> pd.DataFrame:
    """Every scope's leaderboard, best first."""
    skill = standings.skill()
    votes, raters = item_support(standings.posterior.model.counts, standings.fitted_cells)
    scores = summary_columns("score", standings.score)
    expected, low, high = summary(standings.rank)
    columns = scores | {
        "skill": skill.mean(axis=-1, dtype=float),
        "skill_sd": skill.std(axis=-1).astype(float),
        "expected_rank": expected,
        "rank_low": low,
        "rank_high": high,
        "p_best": (standings.rank == 1).mean(axis=-1),
        "votes": votes,
        "raters": raters,
    }
    model = standings.posterior.model
    columns |= {
        name.replace("score", "win_rate"): v / (model.n_items - 1) for name, v in scores.items()
    }
    if model.counts.periods:
        last = np.array(model.counts.periods, dtype=object)[model.counts.spans[1]]
        columns["last_period"] = np.tile(np.where(model.counts.item_votes, last, ""), len(skill))
    table = by_scope_and_item(standings.strata.scopes, standings.items, columns)
    table.insert(3, "rank", places(scores["score"]).ravel())
    return best_first(table, standings)


def ratings(standings: Standings, anchor: tuple[int, float] | None) -> pd.DataFrame:
    """On LMArena's scale, in the leaderboard's order. Without an anchor their mean is 1000."""
    columns = summary_columns("rating", standings.rating(anchor))
    return best_first(
        by_scope_and_item(standings.strata.scopes, standings.items, columns), standings
    )


def best_first(table: pd.DataFrame, standings: Standings) -> pd.DataFrame:
    """Sort a table of all scopes and items by mean score inside each scope."""
    best = np.argsort(-standings.score.mean(axis=-1, dtype=float), axis=-1, kind="stable")
    starts = np.arange(0, best.size, best.shape[1])
    return table.iloc[(best + starts[:, None]).ravel()].reset_index(drop=True)


def rank_shift(standings: Standings) -> pd.DataFrame:
    """The rank shift of each item in every scope but the whole."""
    parents = np.array([standings.parent_rank(i) for i in range(len(standings.rank))])
    columns = summary_columns("shift", (parents - standings.rank)[1:])
    columns["parent_rank"] = places(standings.strata.mixes @ standings.score.mean(axis=-1))[1:]
    return by_scope_and_item(standings.strata.scopes[1:], standings.items, columns)


def top_k(standings: Standings, k: int) -> pd.DataFrame:
    """The probability that each item is among the best `k`, in every scope."""
    share = (standings.rank <= min(k, len(standings.items))).mean(axis=-1)
    columns = {"k": np.full(share.shape, k), "p_top": share}
    table = by_scope_and_item(standings.strata.scopes, standings.items, columns)
    return best_first(table, standings)


def rank_probabilities(standings: Standings, scope: int, top: int | None) -> pd.DataFrame:
    """P(item has rank), with the best item first."""
    best = _leading(standings, scope, top)
    counted = [
        np.bincount(row, minlength=len(best) + 1)[1 : len(best) + 1]
        for row in standings.rank[scope, best]
    ]
    return pd.DataFrame(
        np.array(counted) / standings.rank.shape[-1],
        index=pd.Index(standings.items, name="item")[best],
        columns=pd.RangeIndex(1, len(best) + 1, name="rank"),
    )


def win_probabilities(standings: Standings, scope: int, top: int | None) -> pd.DataFrame:
    """P(item beats opponent), with the best item first. The rest of each pair's 1 is ties."""
    best, known = _leading(standings, scope, top), standings.scored.wins
    if known is None:
        wins = standings.cell_skills().among(best).wins(standings.strata.weights[[scope]])[0]
    else:
        wins = known[scope][np.ix_(best, best)]
    np.fill_diagonal(wins, np.nan)
    items = pd.Index(standings.items, name="item")[best]
    return pd.DataFrame(wins, index=items, columns=items.rename("opponent"))


def _leading(standings: Standings, scope: int, top: int | None) -> np.ndarray:
    if top is not None and (not isinstance(top, int | np.integer) or top < 2):
        raise InputError(f"top must be a whole number from 2, not {top!r}.")
    if len(best := order(standings, scope)[:top]) > _MOST_IN_A_MATRIX:
        raise InputError(
            f"A matrix has at most {_MOST_IN_A_MATRIX:,} items. Ask for the `top` ones."
        )
    return best


def order(standings: Standings, scope: int) -> np.ndarray:
    """The items, best first."""
    return np.argsort(-standings.score[scope].mean(axis=-1, dtype=float), kind="stable")


def tie_rates(standings: Standings) -> pd.DataFrame:
    """In every scope: the model's chance of a tie in a round robin, and the votes' own rate."""
    counts, inside = standings.posterior.model.counts, standings.fitted_cells
    votes = inside @ counts.by_cell(counts.ballots.count)
    tied = inside @ counts.by_cell(counts.ballots.count * (counts.ballot_grades == 0))
    return pd.DataFrame(standings.strata.scopes).assign(
        **summary_columns("tie_rate", standings.scored.ties),
        observed=tied / np.where(votes > 0, votes, np.nan),
        votes=votes.astype(int),
        raters=standings.raters,
    )
