"""Questions about two items."""

from collections.abc import Hashable, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from humaine.api.methods.base import FitBase
from humaine.api.predicting import predict, read_pairs
from humaine.api.view import (
    By,
    PopulationLike,
    including,
    item_names,
    item_positions,
    named_axes,
    scopes_for,
)
from humaine.errors import InputError
from humaine.ranking import Standings
from humaine.ranking.differences import family_difference, neighbour_differences, pair_differences
from humaine.ranking.intervals import LEVEL
from humaine.tables import find_column

_MOST_PAIRS = 200_000


class Pairs(FitBase):
    """Part of `Fit`."""

    def difference(
        self,
        a: str | Sequence[str] | None = None,
        b: str | Sequence[str] | None = None,
        *,
        among: Sequence[str] | None = None,
        by: By = None,
        population: PopulationLike = None,
        dimension: str | None = None,
        level: float = LEVEL,
    ) -> pd.DataFrame:
        """Is `a` better than `b`? Without them, all neighbours in the ranking: ``differences.csv``.

        Parameters
        ----------
        a, b
            Two items. Or two lists of items, such as families of models: the answer is then about
            an item picked at random from each.
        among
            In place of `a` and `b`: a row for every pair of these items.

        Returns
        -------
        DataFrame
            ``win`` is the chance that a beats b in one vote, a tie counting half, and ``skill`` is
            their difference in skill. ``p_better`` is the chance that a has the higher score, or
            for lists the higher mean score.
        """
        if among is not None and (a is not None or b is not None):
            raise InputError("Name a and b, or the items to compare among, but not both.")

        def rows(_: str, standings: Standings) -> pd.DataFrame:
            standings, scopes = scopes_for(standings, by)
            if among is not None:
                return _all_pairs(standings, scopes, among, level)
            if a is None and b is None:
                return neighbour_differences(standings, scopes, level)
            return _two_sides(standings, scopes, a, b, level)

        key = ("difference", *map(_hashable, (a, b, among)), named_axes(by, self.spec))
        return self._table(key, rows, population, dimension, level)

    def predict(
        self, pairs: Any, *, population: PopulationLike = None, dimension: str | None = None
    ) -> pd.DataFrame:
        """The chances ``p_a``, ``p_tie`` and ``p_b`` for each of some new pairs, in their order.

        Parameters
        ----------
        pairs
            A DataFrame, a file or a list of pairs, with ``item_a``, which is shown first, and
            ``item_b``. They may also give groups, covariates, a time and a dimension. A group that
            is not given is averaged over, as in the population; a covariate is then 0, and the
            period the latest. Pairs that name no dimension get a row for each. Style control's
            covariates are given in sds, by their own names, and not as LMArena's counts.
        """
        frame = read_pairs(pairs, self.spec)
        view = self.view(population)
        column = find_column(frame, "dimension") if dimension is None else None
        dimension_of_pair = frame[column].map(self._one) if column else None
        parts = []
        for name in self._names(dimension):
            rows = np.arange(len(frame))
            if dimension_of_pair is not None:
                rows = np.flatnonzero(dimension_of_pair == name)
            p_a, p_tie, p_b = predict(view.standings[name], frame.iloc[rows]).T
            columns = {
                "dimension": name,
                "population": view.name,
                "item_a": frame["item_a"].to_numpy()[rows],
                "item_b": frame["item_b"].to_numpy()[rows],
                "p_a": p_a,
                "p_tie": p_tie,
                "p_b": p_b,
            }
            parts.append(pd.DataFrame(columns, index=rows))
        table = pd.concat(parts).sort_index(kind="stable")
        return table.set_axis(frame.index[table.index])


def _hashable(names: Any) -> Hashable:
    return tuple(names) if pd.api.types.is_list_like(names) else names


def _two_sides(
    standings: Standings, scopes: list[int], a: Any, b: Any, level: float
) -> pd.DataFrame:
    names_a = () if a is None else item_names(standings.counts, a)
    names_b = () if b is None else item_names(standings.counts, b)
    if not names_a or not names_b or set(names_a) & set(names_b):
        raise InputError(
            "Name two different items, or two lists with no item in common, or none for all "
            "neighbours."
        )
    standings = including(standings, names_a + names_b)
    first = item_positions(standings, names_a)
    second = item_positions(standings, names_b)
    if len(first) == len(second) == 1:
        return pair_differences(standings, scopes, np.column_stack([first, second]), level)
    return family_difference(standings, scopes, first, second, level)


def _all_pairs(
    standings: Standings, scopes: list[int], among: Sequence[str], level: float
) -> pd.DataFrame:
    names = item_names(standings.counts, among)
    n_rows = len(scopes) * len(names) * (len(names) - 1) // 2
    if not 0 < n_rows <= _MOST_PAIRS:
        raise InputError(
            f"Comparing among {len(names):,} items would give {n_rows:,} rows, and there must be "
            f"from 1 to {_MOST_PAIRS:,}."
        )
    standings = including(standings, names)
    pairs = np.array(list(combinations(item_positions(standings, names), 2)))
    return pair_differences(standings, scopes, pairs, level)
