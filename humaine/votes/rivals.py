"""Columns that show a table of rankings to be open to a second reading, which is then refused."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.tables import find_column
from humaine.tables.coded import as_labels, per_row
from humaine.tables.numbers import parse_numbers
from humaine.tables.table import SAMPLE_ROWS
from humaine.votes.layout import PLACES_OR_SLOTS, RESULTS
from humaine.votes.naming import NamedTable


def refuse_other_results(
    named: NamedTable, ranking: np.ndarray, rank: np.ndarray, spec: Spec
) -> None:
    """A ``position`` may be where an item finished, or where it stood on the screen.

    It is taken as the rank only if no other column that could be the result orders the items
    differently. Points in a race follow the position, and a rater's answers do not follow a slot.
    """
    taken = named.layout.columns["rank"]
    if named.layout.shape != "rankings" or not find_column(PLACES_OR_SLOTS, taken):
        return
    if find_column(spec.columns, "rank"):
        return
    for name, column in named.table.frame.items():
        if not find_column(RESULTS, name) or find_column([*spec.ignore, *spec.model_columns], name):
            continue
        if _goes_both_ways(column, ranking, rank):
            raise InputError(
                f"{named.table.name} has two columns that could rank the items, {taken!r} and "
                f"{name!r}, and they disagree. Say in the spec which of them does. If {taken!r} "
                f'is the order of preference, put [columns] rank = "{taken}". If a higher {name!r} '
                f'is better, put scores = "{name}". If {name!r} marks the item that was chosen, or '
                f'the best and the worst, put [columns] outcome = "{name}".'
            )


def _goes_both_ways(column: pd.Series, ranking: np.ndarray, rank: np.ndarray) -> bool:
    """Whether a column rises with the rank in some places and falls in others."""
    labels = as_labels(column)
    numbers = parse_numbers(labels.categories.tolist())[0]
    values = labels.codes if np.isnan(numbers).all() else per_row(labels, numbers, 0.0)
    order = np.lexsort((rank, ranking))
    neighbours = (np.diff(ranking[order]) == 0) & (np.diff(rank[order]) > 0)
    steps = np.diff(values[order].astype(float))[neighbours]
    rises = (steps > 0).sum()
    falls = (steps < 0).sum()
    return bool(min(rises, falls) > 0.1 * max(rises, falls))  # A bonus point may break the order.


def refuse_unnamed_slots(named: NamedTable, spec: Spec) -> None:
    """Columns such as ``rank1`` and ``rank2`` are no items if ``system1`` and ``system2`` are."""
    series = named.layout.series
    if not all(re.search("(?i)rank|score|rating|mark", name) for name in series):
        return
    families = defaultdict(list)
    for name in named.table.frame:
        if re.search("[0-9]", name) and name not in series and not find_column(spec.ignore, name):
            families[re.sub("[0-9]+", "#", name)].append(name)
    for columns in families.values():
        if len(columns) == len(series) and _hold_items(named.table.frame[columns]):
            raise InputError(
                f"In {named.table.name}, the columns {listing(series, 3)} would be taken for the "
                f"items, but {listing(columns, 3)} seem to say which item each of them is about. "
                f"If they do, put shown = {columns} in the spec, in the same order as the "
                f"{named.layout.shape}. If not, list them under ignore."
            )


def _hold_items(columns: pd.DataFrame) -> bool:
    """Whether columns draw on one set of values, and no row has a value twice."""
    top = columns.head(SAMPLE_ROWS)
    cells = pd.DataFrame({name: as_labels(top[name]).astype(object) for name in top})
    distinct = (cells.nunique(axis="columns") == cells.count(axis="columns")).all()
    return bool(distinct) and cells.nunique().sum() > cells.stack().nunique()
