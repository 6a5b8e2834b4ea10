"""The numbers that the page's script draws from. What is withheld is not among them."""

from itertools import compress
from typing import Any

import numpy as np

from humaine.api import Fit
from humaine.ranking import Scope
from humaine.report.boards import Boards, baseline, boards, panels, shifts, verdict
from humaine.report.draws import is_level, rank_chances, scope_ranks
from humaine.report.groups import MOST_DRAWN, Family, scope_name, short_name
from humaine.report.histories import histories, traced
from humaine.report.outcomes import counted_as, outcomes
from humaine.report.pairs import pair_data
from humaine.report.predictions import predicted
from humaine.report.text import chance, percents
from humaine.report.units import unit
from humaine.report.withholding import withholding

_COLUMNS = (
    "rank", "score", "score_low", "score_high", "rank_low", "rank_high", "p_best", "votes",
    "rating", "rating_low", "rating_high", "both_bad",
)  # fmt: skip
_MOST_TRACED = 200_000  # Points of all histories together: about 3 MB.


def dimension_data(fit: Fit, dimension: str) -> dict[str, Any]:
    """One dimension. Every list of items runs in the order of the whole population's ranking."""
    board = boards(fit, dimension)
    moves = shifts(fit, dimension)
    wins = fit.win_probabilities(dimension=dimension, top=MOST_DRAWN).to_numpy()
    return {
        "name": dimension,
        "unit": counted_as(fit, dimension),
        "shown": unit(fit, dimension),
        "counts": f"{outcomes(fit, dimension).noun.capitalize()}s",
        "predicted": sorted(predicted(fit, dimension)),
        "time": _time(fit, dimension) if fit.spec.period else None,
        "items": board.items.tolist(),
        "scopes": _scopes(fit, dimension, board, moves),
        "families": _families(fit, dimension, board, moves),
        "wins": percents(np.nan_to_num(wins)).tolist(),
    }


def _scopes(fit: Fit, dimension: str, board: Boards, moves: Boards) -> list[dict[str, Any]]:
    """The whole population's leaderboard, and each group's."""
    rules = withholding(fit, dimension)
    # Only the items that lead somewhere need their draws. The whole's leaders come first.
    leading = np.flatnonzero((board.columns["rank"] <= MOST_DRAWN).any(axis=0))
    ranks = scope_ranks(fit, dimension, board.items[leading])
    pairs = pair_data(fit, dimension, board, ranks)
    columns = {name: _short(board.columns[name]) for name in _COLUMNS if name in board.columns}
    moved = {name: _short(moves.columns[name]) for name in ("shift", "grade")}
    moved |= {name: moves.columns[name].tolist() for name in ("shift_low", "shift_high")}

    scopes = []
    for at, scope in enumerate(board.scopes):
        in_order = ranks[scope][np.searchsorted(leading, board.order(scope)[:MOST_DRAWN])]
        level = is_level(board.columns["p_above_next"][at, board.order(scope)[:-1]])
        best = board.columns["p_best"][at]
        data = {
            "name": scope_name(scope),
            "short": short_name(scope),
            "raters": rules.raters[scope],
            "chances": _percent_runs(rank_chances(in_order, np.arange(1, len(in_order) + 1))),
            "level": "".join(np.where(level, "1", "0")),
            "best": {int(item): chance(best[item]) for item in np.flatnonzero(best >= 0.01)},
            "pairs": pairs[scope],
        }
        data |= {name: values[at] for name, values in columns.items()}
        if scope != Scope():
            data |= {name: values[at - 1] for name, values in moved.items()}
        if scope in rules.uncounted:
            data |= {"raters": None, "votes": None, "both_bad": None}
        scopes.append(data)
    joint = fit.leaderboard(dimension=dimension, simultaneous=True)
    scopes[0]["joint"] = joint[["rank_low", "rank_high", "tier"]].to_dict("list")
    return scopes


def _families(fit: Fit, dimension: str, board: Boards, moves: Boards) -> list[dict[str, Any]]:
    """The sets of groups that are compared, with each group as its position among the scopes."""
    shares = fit.representation(dimension=dimension)
    families = withholding(fit, dimension).families
    verdicts = {axis: verdict(fit, dimension, axis) for axis in {f.axis for f in families}}

    def describe(family: Family) -> dict[str, Any]:
        return {
            "name": family.name,
            "verdict": verdicts[family.axis],
            "own": not family.pooled,
            "baseline": baseline(fit, family),
            "panels": [
                {
                    "head": panel.head,
                    "rank": panel.rank.tolist(),
                    "members": list(map(board.scopes.index, panel.members)),
                }
                for panel in panels(family, board, moves, shares)
            ],
            "members": list(map(board.scopes.index, family.members)),
        }

    return list(map(describe, families))


def _time(fit: Fit, dimension: str) -> dict[str, Any]:
    """A history is its first period, and then its means and its band's ends, as whole numbers.

    They count hundredths of a skill, or points of a rating.
    """
    every = histories(fit, dimension)
    per_unit = 100 if traced(fit) == "skill" else 1
    held = np.cumsum([len(history.mean) for history in every.values()]) <= _MOST_TRACED
    listed = []
    for history in compress(every.values(), held):
        values = per_unit * np.array([history.mean, history.low, history.high])
        listed.append([int(history.positions[0]), *np.round(values).astype(int).tolist()])
    return {
        "periods": fit.facts(dimension).periods,
        "shown": fit.facts(dimension).period,
        "traced": traced(fit),
        "perUnit": per_unit,
        "items": list(every),
        "histories": listed,
    }


def _short(values: np.ndarray) -> list[list[float]]:
    """Each number as the middle of its step of 0.00001, which rounds as the number itself does."""
    if values.dtype.kind != "f":
        return values.tolist()
    short = np.where(values == 0, 0, (np.floor(values * 1e5) + 0.5) / 1e5).round(6)
    listed = short.astype(object)
    listed[np.isnan(values)] = None  # JSON has no NaN.
    return listed.tolist()


def _percent_runs(chances: np.ndarray) -> list[list[int]]:
    """For each row: how many ranks have no chance to speak of, and then the percentages."""
    percent = percents(chances)
    some = percent > 0
    starts = some.argmax(axis=1)
    ends = some.any(axis=1) * (len(some) - some[:, ::-1].argmax(axis=1))
    rows = zip(percent.tolist(), starts.tolist(), ends.tolist(), strict=True)
    return [[start, *row[start:end]] for row, start, end in rows]
