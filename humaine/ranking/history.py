"""Items over time: each one's skill in each period, and those that are absent."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from humaine.model.terms import Drift, Jumps, Rows, Term
from humaine.model.terms.offsets import Sharpness
from humaine.ranking.intervals import summary_columns
from humaine.ranking.presence import present_in
from humaine.ranking.ranks import ranks
from humaine.ranking.sample import item_support
from humaine.ranking.skills import TermSum
from humaine.ranking.standings import Anchor, Standings
from humaine.ranking.tables import by_scope_and_item
from humaine.threads import in_threads


def history(
    standings: Standings,
    scopes: Sequence[int],
    level: float,
    rated: bool = False,
    anchor: Anchor | None = None,
) -> pd.DataFrame:
    """A row for each scope, period and item, from the item's first vote to its last.

    Skills are centred on all items, an absent one counting as it first or last was, so that
    nobody's line jumps when others come and go. If `rated`, a rating is the leaderboard's, moved
    by the change in skill since the leaderboard's period.
    """
    counts = standings.counts
    first, last = counts.spans
    labels = [standings.strata.scopes[scope] for scope in scopes]

    # The walk is drawn from the same stream as for the leaderboard, so this takes it out exactly.
    shown_period = standings.period % len(counts.periods)
    shown_walk = _walk(standings, shown_period, np.arange(len(counts.items)))
    steady_skill = standings.skill_of_all(scopes) - shown_walk
    steady_skill -= steady_skill.mean(axis=1, keepdims=True)
    stretched = _stretching(standings, scopes, shown_period)
    if rated:
        slope = standings.points_per_skill(scopes)[:, None, None]
        intercept = standings.rating_of_all(anchor, scopes) - slope * (steady_skill + shown_walk)

    def rows(period: int) -> pd.DataFrame:
        present = present_in(counts, period, standings.lapse)
        skill = steady_skill[:, present] + _walk(standings, period, present)
        skill += stretched(period, present)
        listed = (first[present] <= period) & (period <= last[present])
        items = present[listed]
        columns = summary_columns("skill", skill[:, listed], level)
        columns["expected_rank"] = ranks(skill)[:, listed].mean(axis=-1)
        if rated:
            rating = intercept[:, items] + slope * skill[:, listed]
            columns |= summary_columns("rating", rating, level)
        table = by_scope_and_item(labels, [counts.items[item] for item in items], columns)
        table.insert(3, "period", counts.periods[period])
        table.index = pd.Index(np.repeat(scopes, len(items)))
        return table.sort_values("skill", ascending=False)

    periods = [t for t in range(len(counts.periods)) if ((first <= t) & (t <= last)).any()]
    table = pd.concat(in_threads(rows, periods, "Tracing histories"))
    return table.sort_index(kind="stable").reset_index(drop=True)


def _walk(standings: Standings, period: int, items: np.ndarray) -> np.ndarray | float:
    """Draws of how far these items have moved by a period, less the mean over all: (item, draw).

    The random walk and the jumps are the same in every cell.
    """
    model = standings.posterior.model
    draws = standings.posterior.draws
    every_item = Rows.crossing(standings.match.cells[:1], model.n_items, period)

    def moved_by(term: Term) -> np.ndarray:
        design, coefficients = term.predictive(every_item.at(items), draws, model.spec.seed)
        moved = TermSum(design.astype(np.float32), [coefficients], cells=1)()[0]
        mean_design = term.design(every_item).mean(axis=0).astype(np.float32)
        used = np.flatnonzero(mean_design)
        return moved - term.coefficients(draws)[:, used] @ mean_design[used]

    return sum((moved_by(term) for term in model.terms if isinstance(term, Drift | Jumps)), 0.0)


def _stretching(
    standings: Standings, scopes: Sequence[int], since: int
) -> Callable[[int, np.ndarray], np.ndarray | float]:
    """What the scopes' sharpness adds to the moves of some items, from `since` to a period."""
    model = standings.posterior.model
    term = model.term("sharpness")
    if not isinstance(term, Sharpness):
        return lambda period, items: 0.0
    in_cells = term.in_cells(standings.match.cells, standings.posterior.draws, model.spec.seed)
    in_scopes = (standings.strata.weights[scopes] @ in_cells).astype(np.float32)
    every_item = np.arange(model.n_items)

    def by_period(period: int, items: np.ndarray) -> np.ndarray:
        moved = term.skills_at(every_item, period) - term.skills_at(every_item, since)
        return in_scopes[:, None] * (moved - moved.mean())[items, None].astype(np.float32)

    return by_period


def absent(standings: Standings) -> pd.DataFrame:
    """The items that the leaderboard leaves out, those that left most recently first."""
    counts = standings.counts
    first, last = counts.spans
    items = np.setdiff1d(np.arange(len(counts.items)), standings.present)
    items = items[np.argsort(-last[items], kind="stable")]
    votes, _ = item_support(counts, np.ones((1, len(counts.cells)), dtype=bool))
    periods = pd.Index(counts.periods, dtype=str)
    return pd.DataFrame(
        {
            "item": pd.Index(counts.items, dtype=str)[items],
            "first_period": periods[first[items]],
            "last_period": periods[last[items]],
            "votes": votes[0, items],
            "lapse": standings.lapse,
        }
    )
