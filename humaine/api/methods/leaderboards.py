"""The draws of the estimands, and the tables that rank items."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from humaine.api.labelled import QUANTITIES, labelled_draws
from humaine.api.methods.base import FitBase
from humaine.api.view import (
    By,
    PopulationLike,
    anchor_of,
    crossed_axes,
    find_scope,
    item_positions,
    named_axes,
    rows_for,
    scopes_for,
)
from humaine.errors import InputError, listing
from humaine.model import ALL
from humaine.ranking import Standings, matrices, tables
from humaine.ranking.intervals import LEVEL

_MOST_IN_A_MATRIX = 5000


class Leaderboards(FitBase):
    """Part of `Fit`."""

    def draws(
        self,
        quantity: str = "score",
        *,
        by: By = None,
        population: PopulationLike = None,
        dimension: str | None = None,
        period: str | int | None = None,
        items: Sequence[str] | None = None,
    ) -> xr.DataArray:
        """Posterior draws of an estimand on one dimension. Every table summarises these.

        Draws with the same number belong together, whatever their quantity or group, so any
        function of them has the right uncertainty.

        Parameters
        ----------
        quantity
            ``"score"``, ``"win_rate"``, ``"skill"``, ``"rank"`` or ``"rating"``, as in
            `leaderboard`. Or ``"win"``, the chance that an item beats an opponent, a tie counting
            half. Or ``"tie_rate"``, the chance that two items picked at random tie.
        by
            An axis, the `within` column, several of them to cross, or ``"*"`` for every group.
        period
            A period other than the latest.
        items
            Return only these items. Their scores and ranks are still among all items.

        Returns
        -------
        xarray.DataArray
            Over ``draw`` and ``item``, and over ``group`` if `by` is given. ``"win"`` is over
            ``opponent`` too, and ``"tie_rate"`` is not over items. A group inside a `within` value
            has a label such as ``"US: 55+"``. The coordinates ``within``, ``axis`` and
            ``group_name`` match it to the rows of a table.

        Examples
        --------
        >>> rank = fit.draws("rank", by="age")
        >>> (rank <= 3).all("group").mean("draw")  # The chance of the top three at every age.
        """
        if quantity not in QUANTITIES:
            raise InputError(
                f"There are no draws of {quantity!r}. Ask for {listing(QUANTITIES, 9)}."
            )
        standings = self.for_period(period).standings(dimension, population)
        standings, scopes = scopes_for(standings, by)
        positions = item_positions(standings, items)
        anchor = anchor_of(standings.counts, self.spec) if quantity == "rating" else None
        draws = labelled_draws(standings, quantity, scopes, positions, anchor)
        return draws.isel(group=0, drop=True) if by is None or len(by) == 0 else draws

    def leaderboard(
        self,
        *,
        by: By = None,
        population: PopulationLike = None,
        dimension: str | None = None,
        period: str | int | None = None,
        level: float = LEVEL,
        simultaneous: bool = False,
    ) -> pd.DataFrame:
        """Scores, skills and ranks with their intervals: the rows of ``leaderboard.csv``.

        Parameters
        ----------
        by
            Several axes, as in ``["age", "gender"]``, give leaderboards of their crossed groups.
        period
            A period other than the latest. Only the items present in it are ranked: see `absent`.
        simultaneous
            Widen ``rank_low`` and ``rank_high`` until those of a leaderboard hold for all of its
            items at once, and add ``tier``.

        Returns
        -------
        DataFrame
            Columns that end in ``_low`` and ``_high`` are the ends of an interval. The others are:

            - ``score``: the points expected from meeting every other item once
            - ``rank``: by the mean score
            - ``win_rate``: the score as a share of the games played
            - ``skill``, ``skill_sd``: half the log-worth, and its posterior sd
            - ``expected_rank``, ``p_best``: the mean rank over draws, and the chance of rank 1
            - ``p_above_next``: the chance that its score is above that of the item in the next row.
              It is 0 in the last row
            - ``votes``, ``raters``: how many the item has. Without rater ids, ``raters`` is empty
            - ``tier``: if the intervals hold, each item is ahead of every item in a later tier
            - ``both_bad``: the share of the item's votes that called both sides bad, if any did.
              It is a tally of all raters, so it is empty in a group's rows
            - ``rating``: with ``scale = "elo"`` in the spec
            - ``last_period``: with periods, the item's last with a vote
            - ``predicted``: true for an item that only a judge or the table of items knows
        """
        crossed = crossed_axes(by, self.spec)

        def rows(name: str, standings: Standings) -> pd.DataFrame:
            if crossed:
                standings = replace(standings, crossed=crossed)
            table = tables.leaderboard(standings, level)
            if self._rated:
                anchor = anchor_of(standings.counts, self.spec)
                table = table.join(tables.ratings(standings, anchor, level))
            if shares := self.provenance.both_bad.get(name):
                is_whole = (table["within"] == ALL) & (table["axis"] == ALL)
                table["both_bad"] = table["item"].map(shares).where(is_whole)
            return table

        def joint_ranks(_: str, standings: Standings) -> pd.DataFrame:
            return tables.simultaneous_columns(*scopes_for(standings, by), level)

        fit = self.for_period(period)
        key = ("leaderboard", crossed, self._rated, self.spec.anchor)
        table = rows_for(fit._table(key, rows, population, dimension, level), by, self.spec)
        if simultaneous:
            joint_key = ("simultaneous", named_axes(by, self.spec))
            joint = fit._table(joint_key, joint_ranks, population, dimension, level)
            table = table.assign(**joint[["rank_low", "rank_high", "tier"]])
        return table

    def top_k(
        self,
        k: int,
        *,
        by: str | None = None,
        population: PopulationLike = None,
        dimension: str | None = None,
    ) -> pd.DataFrame:
        """The probability, ``p_top``, that each item is among the best `k`."""
        if not isinstance(k, int | np.integer) or k < 1:
            raise InputError(f"k must be a whole number from 1, not {k!r}.")
        return rows_for(self._table_of(tables.top_k, population, dimension, k), by, self.spec)

    def win_probabilities(
        self,
        *,
        group: Mapping[str, str] | None = None,
        top: int | None = None,
        items: Sequence[str] | None = None,
        population: PopulationLike = None,
        dimension: str | None = None,
    ) -> pd.DataFrame:
        """The matrix of P(row beats column) on one dimension. What a pair lacks of 1 is ties.

        Parameters
        ----------
        group
            A part of the population, such as ``{"country": "US", "age": "55+"}``.
        top, items
            Keep only so many leading items, or only these. The best comes first in either case.
        """
        standings = self.standings(dimension, population)
        scope = find_scope(standings, group)
        return matrices.win_probabilities(standings, scope, _chosen(standings, scope, top, items))

    def rank_probabilities(
        self,
        *,
        group: Mapping[str, str] | None = None,
        top: int | None = None,
        items: Sequence[str] | None = None,
        population: PopulationLike = None,
        dimension: str | None = None,
    ) -> pd.DataFrame:
        """The matrix of P(item has rank) on one dimension. See `win_probabilities`.

        With `top` alone, it has only so many ranks too.
        """
        standings = self.standings(dimension, population)
        scope = find_scope(standings, group)
        chosen = _chosen(standings, scope, top, items)
        n_ranks = len(chosen) if items is None else len(standings.items)
        return matrices.rank_probabilities(standings, scope, chosen, n_ranks)


def _chosen(
    standings: Standings, scope: int, top: int | None, items: Sequence[str] | None
) -> np.ndarray:
    """The positions of the items in a matrix, best first."""
    if top is not None and (not isinstance(top, int | np.integer) or top < 2):
        raise InputError(f"top must be a whole number from 2, not {top!r}.")
    best_first = tables.order(standings, scope)
    chosen = best_first[np.isin(best_first, item_positions(standings, items))][:top]
    if not 0 < len(chosen) <= _MOST_IN_A_MATRIX:
        raise InputError(
            f"A matrix has from 1 to at most {_MOST_IN_A_MATRIX:,} items. Ask for the `top` ones, "
            "or name the `items`."
        )
    return chosen
