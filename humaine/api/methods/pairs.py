"""Questions about two items."""

from typing import Any

import numpy as np
import pandas as pd

from humaine.api.methods.base import FitBase
from humaine.api.predicting import predict, read_pairs
from humaine.api.view import (
    PopulationLike,
    pair_of,
    scopes_for,
)
from humaine.errors import InputError
from humaine.ranking import Standings
from humaine.ranking.differences import differences
from humaine.tables import find_column


class Pairs(FitBase):
    """Part of `Fit`."""

    def difference(
        self,
        a: str | None = None,
        b: str | None = None,
        *,
        by: str | None = None,
        population: PopulationLike = None,
        dimension: str | None = None,
    ) -> pd.DataFrame:
        """Is `a` better than `b`? Without them, all neighbours in the ranking: ``differences.csv``.

        ``win`` is the chance that a beats b, a tie counting half, and ``skill`` their difference in
        skill, each with a 95% interval. ``p_better`` is the chance that a has the higher score.
        """
        if not isinstance(by, str | None):
            raise InputError('by names one axis here, as in by="age".')

        def rows(_: str, standings: Standings) -> pd.DataFrame:
            standings, scopes = scopes_for(standings, by)
            return differences(standings, scopes, pair_of(standings.items, a, b))

        return self._table(("difference", a, b, by), rows, population, dimension)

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
        frame, view = read_pairs(pairs, self.spec), self.view(population)
        column, parts = dimension is None and find_column(frame, "dimension"), []
        own = frame[column].map(lambda name: self._one(name)) if column else None
        for name in self._names(dimension):
            rows = np.arange(len(frame)) if own is None else np.flatnonzero(own == name)
            chances = (
                predict(view.standings[name], frame.iloc[rows]) if len(rows) else np.empty((0, 3))
            )
            labels = {"dimension": name, "population": view.name}
            labels |= {side: frame[side].to_numpy()[rows] for side in ("item_a", "item_b")}
            parts.append(
                pd.DataFrame(
                    labels | dict(zip(("p_a", "p_tie", "p_b"), chances.T, strict=True)), rows
                )
            )
        table = pd.concat(parts).sort_index(kind="stable")
        return table.set_axis(frame.index[table.index])
