"""Best-worst (MaxDiff) answers, as rankings: the best first, the worst last, and the rest tied.

Where no answer names a worst, each is a choice of one item, and the others are left unranked.
"""

import numpy as np
import pandas as pd

from humaine.errors import InputError
from humaine.spec import Spec
from humaine.tables import label_key
from humaine.tables.coded import as_labels, per_row, relabel, rows_where, without_gaps
from humaine.tables.groups import recodes_of
from humaine.tables.labels import TRUTH
from humaine.tables.table import place, refuse_rows
from humaine.votes import missing
from humaine.votes.naming import NamedTable

BEST, NEITHER, WORST = 1.0, 2.0, 3.0

_MARKS = {
    **dict.fromkeys(("best", "most", "b", "1", "1.0", "+1", "true", "yes"), BEST),
    **dict.fromkeys(("neither", "0", "0.0", "false", "no"), NEITHER),
    **dict.fromkeys(("worst", "least", "w", "-1", "-1.0"), WORST),
}


def ranks_from_marks(named: NamedTable, ranking: np.ndarray, spec: Spec) -> np.ndarray:
    """From a row for each item shown: one column of marks, or a column of ticks for each end."""
    if "outcome" in named.layout.columns:
        marks = _marks(named.part("outcome"), spec)
        best = marks == BEST
        worst = marks == WORST
    else:
        best = _ticks(named, "best", spec)
        worst = _ticks(named, "worst", spec)
    return _ranks(best, worst, ranking, named.about.index)


def ranks_from_picks(
    named: NamedTable, ranking: np.ndarray, slot: np.ndarray, item: pd.Series, spec: Spec
) -> np.ndarray:
    """From a row for each set, in which a pick is an item's name, or its number in the set."""
    ends: list[str] = [end for end in ("best", "worst") if end in named.layout.columns]
    picks = {end: _answers(named.part(end), spec) for end in ends}
    names = relabel(item.array, label_key)
    numbers = relabel(as_labels(pd.Series(slot + 1).where(~names.isna())), str)
    readings = {
        "name": {end: _picked(column, names, ranking) for end, column in picks.items()},
        "side": {end: _picked(column, numbers, ranking) for end, column in picks.items()},
    }

    def misses(way: str, end: str) -> np.ndarray:
        return picks[end].notna().to_numpy() & (np.bincount(ranking, readings[way][end]) == 0)

    misfits = {way: sum(misses(way, end).sum() for end in ends) for way in readings}
    differ = any((readings["name"][end] != readings["side"][end]).any() for end in ends)
    if spec.winner_is is None and differ and not any(misfits.values()):
        raise InputError(
            f"In {named.table.name}, each pick could be the name of an item or its number in the "
            'set. Put winner_is = "name" in the spec if the picks are names, or winner_is = "side" '
            "if they are numbers in the set."
        )
    best_reading = min(misfits, key=misfits.__getitem__)
    way = spec.winner_is or best_reading
    for end in ends:
        fault = (
            "is not one of the items shown. Give each pick as the item's name, or as its number "
            "in the set, counting from 1. If this is a code for no answer, list it under missing "
            "in the spec"
        )
        refuse_rows(picks[end], misses(way, end), end, fault)
    nobody = np.zeros(len(item), dtype=bool)
    found = readings[way]
    return _ranks(found.get("best", nobody), found.get("worst", nobody), ranking, item.index)


def _picked(picks: pd.Series, shown: pd.Categorical, ranking: np.ndarray) -> np.ndarray:
    """Which entries are their set's pick."""
    keys = relabel(picks.array, label_key, shown.categories)
    return (keys.codes[ranking] == shown.codes) & ~shown.isna()


def _answers(column: pd.Series, spec: Spec) -> pd.Series:
    """A column as labels, without codes for no answer and under any recodes of its name."""
    recodes = recodes_of(str(column.name), spec)
    labels = as_labels(without_gaps(missing.blank_answers(column, spec.missing)))
    return pd.Series(
        relabel(labels, lambda label: recodes.get(label_key(label), label)), column.index
    )


def _marks(column: pd.Series, spec: Spec) -> np.ndarray:
    answers = _answers(column, spec)
    labels = answers.array
    marks = [_MARKS.get(label_key(label), np.nan) for label in labels.categories.tolist()]
    fault = (
        "does not say whether the item was the best (best, most, 1), the worst (worst, least, -1) "
        "or neither (0, or empty). Say which of those words each mark stands for, under "
        f"[recodes.{column.name}] in the spec. If the marks are ranks instead, put "
        f'ranks = "{column.name}" in the spec, and if they are scores of which the highest is the '
        f'best, put scores = "{column.name}"'
    )
    found = per_row(labels, marks, NEITHER)
    refuse_rows(answers, np.isnan(found), "mark", fault)
    return found


def _ticks(named: NamedTable, end: str, spec: Spec) -> np.ndarray:
    """Which rows a column of ticks picks. It may also repeat the name of the pick on each row."""
    if end not in named.layout.columns:
        return np.zeros(len(named.about), dtype=bool)
    answers = _answers(named.part(end), spec)
    labels = relabel(answers.array, label_key)
    ticks = TRUTH | {"x": 1, end: 1}
    if all(label in ticks for label in labels.categories):
        return rows_where(labels, ticks.get)
    items = relabel(as_labels(named.part("item")), label_key)
    unknown = rows_where(labels, lambda label: label not in items.categories)
    fault = (
        "is neither a tick nor the name of an item. Write 1 for the item picked, and 0 for the rest"
    )
    refuse_rows(answers, unknown, end, fault)
    return _picked(answers, items, np.arange(len(items)))


def _ranks(best: np.ndarray, worst: np.ndarray, ranking: np.ndarray, rows: pd.Index) -> np.ndarray:
    if (both := best & worst).any():
        raise InputError(
            f"In {place(rows, int(both.argmax()))}, one item is both the best and the worst. "
            "Correct that answer, or remove its set."
        )
    for end, picked in (("best", best), ("worst", worst)):
        if (again := picked & (np.bincount(ranking, picked)[ranking] > 1)).any():
            raise InputError(
                f"The set in {place(rows, int(again.argmax()))} has more than one {end} item. If "
                "the rows belong to several sets, name the column that tells them apart in the "
                'spec, as [columns] ranking_id = "...". If raters could pick several items, write '
                "1 for a best item, -1 for a worst and 0 for the rest, in one column, and name "
                "that column under scores."
            )
    if not worst.any():
        return np.where(best, BEST, np.nan)
    answered = np.bincount(ranking, best | worst)[ranking] > 0
    return np.select([best, worst, answered], [BEST, WORST, NEITHER], np.nan)
