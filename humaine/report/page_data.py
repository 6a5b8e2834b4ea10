"""The numbers that the page's script draws from. Withheld groups are not among them."""

from typing import Any

import numpy as np
import pandas as pd

from humaine.api import Fit
from humaine.ranking import Scope, tables
from humaine.report.groups import (
    MOST_DRAWN,
    families,
    model_families,
    scope_name,
    short_name,
    shown_scopes,
)
from humaine.report.shifts import graded_shifts, verdict

_COLUMNS = ["rank", "score", "score_low", "score_high", "rank_low", "rank_high", "p_best", "votes"]


def dimension_data(fit: Fit, dimension: str) -> dict[str, Any]:
    """One dimension. Every list of items runs in the order of the whole population's ranking."""
    standings = fit.view().standings[dimension]
    scopes = shown_scopes(standings, fit.spec.min_group_size)
    items = fit.leaderboard(dimension=dimension)["item"]
    boards = _by_scope(fit.leaderboard(by="*", dimension=dimension), items, _COLUMNS)
    shifts = _by_scope(graded_shifts(fit, dimension), items, ["shift", "grade"])
    verdicts = {axis: verdict(fit, dimension, axis) for axis in fit.spec.cell_columns}
    own = model_families(scopes, fit.spec.within)

    def describe(scope: Scope) -> dict[str, Any]:
        position = standings.strata.scopes.index(scope)
        chances = tables.rank_probabilities(standings, position).to_numpy()
        return {
            "name": scope_name(scope),
            "short": short_name(scope),
            "raters": int(standings.raters[position]),
            "chances": _percent_runs(chances[:MOST_DRAWN, :MOST_DRAWN]),
            **boards[scope],
            **shifts.get(scope, {}),
        }

    wins = fit.win_probabilities(dimension=dimension).to_numpy()[:MOST_DRAWN, :MOST_DRAWN]
    return {
        "name": dimension,
        "unit": "rater" if standings.posterior.model.counts.ballots.n_named else "vote",
        "items": items.tolist(),
        "scopes": [describe(scope) for scope in scopes],
        "families": [
            {
                "name": family.name,
                "verdict": verdicts[family.axis],
                "own": family in own,
                "parent": scopes.index(family.parent),
                "members": [scopes.index(member) for member in family.members],
            }
            for family in families(scopes, fit.spec.within)
        ],
        "wins": np.round(1000 * np.nan_to_num(wins)).astype(int).tolist(),
    }


def _by_scope(
    table: pd.DataFrame, items: pd.Series, columns: list[str]
) -> dict[Scope, dict[str, list[float]]]:
    """The columns of each scope, whose rows are consecutive, as lists in the order of `items`."""
    size = len(items)
    order = np.argsort(pd.Index(items).get_indexer(table["item"]).reshape(-1, size), axis=1)
    values = table[columns].to_numpy(dtype=float).reshape(-1, size, len(columns))
    labels = table[list(Scope._fields)].iloc[::size].itertuples(index=False)
    return {
        Scope(*label): {name: _short(rows[at, i]) for i, name in enumerate(columns)}
        for label, rows, at in zip(labels, values, order, strict=True)
    }


def _short(values: np.ndarray) -> list[float]:
    return (values.astype(int) if (values % 1 == 0).all() else values.round(5)).tolist()


def _percent_runs(chances: np.ndarray) -> list[list[int]]:
    """For each row: how many ranks have no chance to speak of, and then the percentages."""
    percent = np.round(100 * chances).astype(int)
    starts, spare = (percent > 0).argmax(axis=1), (percent > 0)[:, ::-1].argmax(axis=1)
    rows = zip(percent.tolist(), starts.tolist(), spare.tolist(), strict=True)
    return [[start, *row[start : len(row) - end]] for row, start, end in rows]
