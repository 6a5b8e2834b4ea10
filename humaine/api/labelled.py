"""A dimension's draws of an estimand, as a labelled array."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from humaine.errors import InputError
from humaine.model import ALL
from humaine.ranking import Scope, Standings
from humaine.ranking.standings import Anchor

QUANTITIES = ("score", "win_rate", "skill", "rank", "rating", "win", "tie_rate")
_MOST_VALUES = 400_000_000


def labelled_draws(
    standings: Standings,
    quantity: str,
    scopes: Sequence[int],
    items: np.ndarray,
    anchor: Anchor | None,
) -> xr.DataArray:
    """The draws of `quantity` for the scopes and items at these positions, with ``draw`` first."""
    names = [standings.items[item] for item in items]
    if quantity == "tie_rate":
        values = standings.tie_rate[scopes]
        coords = {}
    elif quantity == "win":
        values = _wins(standings, scopes, items)
        coords = {"item": names, "opponent": names}
    else:
        values = _of_items(standings, quantity, scopes, items, anchor)
        coords = {"item": names}
    groups = _group_coords([standings.strata.scopes[scope] for scope in scopes])
    return xr.DataArray(
        values,
        dims=("group", *coords, "draw"),
        coords={"draw": np.arange(values.shape[-1]), **coords, **groups},
        name=quantity,
    ).transpose("draw", *coords, "group")


def _of_items(
    standings: Standings,
    quantity: str,
    scopes: Sequence[int],
    items: np.ndarray,
    anchor: Anchor | None,
) -> np.ndarray:
    """(scope, item, draw), in a new array: a user who changes it must not change the tables."""
    chosen = np.ix_(np.asarray(scopes), items)
    if quantity == "skill":
        return standings.skill(scopes)[:, items]
    if quantity == "rank":
        return standings.rank[chosen].astype(np.int32)  # Squares of 16-bit ranks would overflow.
    if quantity == "rating":
        return standings.rating(anchor, scopes)[:, items]
    if quantity == "win_rate":
        return standings.score[chosen] / standings.games
    return standings.score[chosen]


def _wins(standings: Standings, scopes: Sequence[int], items: np.ndarray) -> np.ndarray:
    """(scope, item, opponent, draw). An item does not meet itself, so the diagonal is NaN."""
    shape = (len(scopes), len(items), len(items), standings.posterior.size)
    if (size := np.prod(shape, dtype=float)) > _MOST_VALUES:
        raise InputError(
            f"The draws of 'win' among {len(items):,} items would be {size:,.0f} numbers, and the "
            f"limit is {_MOST_VALUES:,}. Name the items that you need, with items=[...]."
        )
    wins = np.full(shape, np.nan, np.float32)
    a, b = np.triu_indices(len(items), 1)
    if len(a):
        points = standings.win(scopes, np.column_stack([items[a], items[b]]))
        wins[:, a, b] = points
        wins[:, b, a] = 1 - points
    return wins


def _group_coords(scopes: Sequence[Scope]) -> dict[str, Any]:
    """A distinct label for each scope, and beside it the three columns that tables have."""
    name_axes = len({scope.axis for scope in scopes}) > 1

    def label(scope: Scope) -> str:
        parts = [scope.axis if name_axes else ALL, scope.within, scope.group]
        return ": ".join(part for part in parts if part != ALL) or ALL

    return {
        "group": [label(scope) for scope in scopes],
        "within": ("group", [scope.within for scope in scopes]),
        "axis": ("group", [scope.axis for scope in scopes]),
        "group_name": ("group", [scope.group for scope in scopes]),
    }
