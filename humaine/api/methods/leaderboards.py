"""The draws of the estimands, and the tables that rank items."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from humaine.api.labelled import QUANTITIES, labelled_draws
from humaine.api.methods.base import FitBase
from humaine.api.view import (
    PopulationLike,
    anchor_of,
    crossed_axes,
    find_scope,
    item_positions,
    rows_for,
    scopes_for,
)
from humaine.errors import InputError, listing
from humaine.ranking import Standings, tables


class Leaderboards(FitBase):
    """Part of `Fit`."""

    def draws(
        self,
        quantity: str = "score",
        *,
        by: str | Sequence[str] | None = None,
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
        anchor = anchor_of(standings.items, self.spec) if quantity == "rating" else None
        draws = labelled_draws(standings, quantity, scopes, positions, anchor)
        return draws.isel(group=0, drop=True) if by in (None, [], ()) else draws

    def leaderboard(
        self,
        *,
        by: str | Sequence[str] | None = None,
        population: PopulationLike = None,
        dimension: str | None = None,
        period: str | int | None = None,
    ) -> pd.DataFrame:
        """Scores, skills and ranks with 95% intervals, and p_best: rows of ``leaderboard.csv``.

        Several axes in `by`, as in ``["age", "gender"]``, give the leaderboards of their crossed
        groups. `period` is one other than the latest. Columns that end in ``_low`` and ``_high``
        are the ends of an interval, and the others are:

        - ``score``: the points expected from meeting every other item once; ``rank`` is by its mean
        - ``win_rate``: the score as a share of the games played
        - ``skill``, ``skill_sd``: half the log-worth, and its posterior sd
        - ``expected_rank``, ``p_best``: the mean rank over draws, and the chance of rank 1
        - ``votes``, ``raters``: how many the item has
        - ``rating``: with ``scale = "elo"`` in the spec
        - ``last_period``: with periods, the item's last with a vote
        - ``predicted``: true for an item that only a judge or the table of items knows
        """
        if period is not None:
            at_period = self.for_period(period)
            return at_period.leaderboard(by=by, population=population, dimension=dimension)
        crossed = crossed_axes(by, self.spec)

        def rows(_: str, standings: Standings) -> pd.DataFrame:
            standings = replace(standings, crossed=crossed) if crossed else standings
            table = tables.leaderboard(standings)
            if self.spec.scale == "elo" or self.spec.anchor:
                ratings = tables.ratings(standings, anchor_of(standings.items, self.spec))
                table = table.join(ratings.iloc[:, -3:])
            return table

        key = ("leaderboard", crossed, self.spec.scale, self.spec.anchor)
        return rows_for(self._table(key, rows, population, dimension), by, self.spec)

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
        population: PopulationLike = None,
        dimension: str | None = None,
    ) -> pd.DataFrame:
        """The matrix of P(row beats column) on one dimension. What a pair lacks of 1 is ties.

        `group`, such as ``{"country": "US", "age": "55+"}``, restricts the population, and `top`
        the matrix to so many leading items.
        """
        standings = self.standings(dimension, population)
        return tables.win_probabilities(standings, find_scope(standings, group), top)

    def rank_probabilities(
        self,
        *,
        group: Mapping[str, str] | None = None,
        top: int | None = None,
        population: PopulationLike = None,
        dimension: str | None = None,
    ) -> pd.DataFrame:
        """The matrix of P(item has rank) on one dimension. See `win_probabilities`."""
        standings = self.standings(dimension, population)
        return tables.rank_probabilities(standings, find_scope(standings, group), top)
