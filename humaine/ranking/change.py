"""How each item's score changes between two periods, or between two dimensions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from humaine.errors import InputError
from humaine.ranking.intervals import check_level, summary
from humaine.ranking.scopes import Scope
from humaine.ranking.standings import Standings
from humaine.ranking.tables import by_scope_and_item


class Correlation(NamedTuple):
    """Between two dimensions' errors in each item's score, as estimated from the clusters."""

    by_item: pd.Series
    degrees_of_freedom: float


def change(
    earlier: Standings,
    later: Standings,
    scopes: Sequence[Scope],
    level: float,
    simultaneous: bool,
    correlation: Correlation | None = None,
) -> pd.DataFrame:
    """The later score minus the earlier one, against the items that are present in both.

    Two periods come from one posterior, so their draws are subtracted one by one. Two dimensions
    come from separate posteriors, whose errors have this `correlation`. The interval is then
    Student's, with the variance sd₁² + sd₂² − 2 · correlation · sd₁ · sd₂.

    If `simultaneous`, the intervals of a scope all hold at once. Each then has the level
    ``level ** (1 / items)``, which is enough for normal errors however they are correlated
    (Šidák 1967).
    """
    check_level(level)
    later_items = set(later.items)
    items = [item for item in earlier.items if item in later_items]
    if len(items) < 2:
        raise InputError(
            f"A change in score takes 2 items that are present in both, and there are {len(items)}."
        )
    before = _scores_among(earlier, items, scopes)
    after = _scores_among(later, items, scopes)
    mean = after.mean(axis=-1, dtype=float) - before.mean(axis=-1, dtype=float)

    if correlation is None and not simultaneous:
        _, low, high = summary(after - before, level)
    else:
        # The tails of a simultaneous interval hold too few draws, so it too comes from the sd.
        each_level = level ** (1 / len(items)) if simultaneous else level
        degrees = np.inf if correlation is None else correlation.degrees_of_freedom
        sd = _sd_of_change(before, after, items, correlation)
        reach = stdtrit(degrees, (1 + each_level) / 2) * sd
        low = mean - reach
        high = mean + reach

    columns = {
        "change": mean,
        "change_low": low,
        "change_high": high,
        "earlier_score": before.mean(axis=-1, dtype=float),
        "later_score": after.mean(axis=-1, dtype=float),
    }
    table = by_scope_and_item(scopes, items, columns)
    largest_gain_first = np.lexsort((-table["change"], table.index // len(items)))
    return table.iloc[largest_gain_first].reset_index(drop=True)


def _scores_among(standings: Standings, items: list[str], scopes: Sequence[Scope]) -> np.ndarray:
    """Draws of the scores in a round robin of these items alone: (scope, item, draw)."""
    among = standings.among(pd.Index(standings.counts.items).get_indexer(pd.Index(items)))
    positions = [standings.strata.scopes.index(scope) for scope in scopes]
    return among.cell_skills().scored(standings.strata.weights[positions]).score


def _sd_of_change(
    before: np.ndarray, after: np.ndarray, items: list[str], correlation: Correlation | None
) -> np.ndarray:
    if correlation is None:
        return (after - before).std(axis=-1, dtype=float)
    sd_before = before.std(axis=-1, dtype=float)
    sd_after = after.std(axis=-1, dtype=float)
    covariance = correlation.by_item[items].to_numpy() * sd_before * sd_after
    return np.sqrt((sd_before**2 + sd_after**2 - 2 * covariance).clip(0))
