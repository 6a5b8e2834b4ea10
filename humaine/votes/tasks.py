"""A survey's row with several tasks or questions, as one row for each of them.

In the name of a column, ``*`` stands for the number of a task: ``Q*_left`` means ``Q1_left``,
``Q2_left`` and so on.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from humaine.errors import InputError, in_words, listing
from humaine.spec import Spec
from humaine.tables import find_column, label_key
from humaine.tables.coded import TEXT, as_labels, from_names, relabel, rows_where, tidy
from humaine.tables.table import Table, check_rows, refuse_rows
from humaine.votes.frames import melt
from humaine.votes.layout import SET_ITEM, Layout, require_column
from humaine.votes.names import needed_columns

TASK = "task"


def stands_for(pattern: str, name: str) -> str | None:
    """The number that ``*`` stands for, if the pattern fits the name of a column."""
    form = "([0-9]+)".join(map(re.escape, _key(pattern).split("*", 1)))
    found = re.fullmatch(form, _key(name))
    return str(int(found[1])) if found and found.groups() else None


def _key(name: str) -> str:
    """As `column_key`, but with a mark between words, which keeps ``Q1_11`` from ``Q11_1``."""
    return label_key(re.sub(r"[\s_-]+", "_", name.strip()))


def one_row_per_task(table: Table, spec: Spec) -> Table:
    """The table with one column for each of the spec's patterns, and a row for each task."""
    families = _families(table, spec)
    if not families:
        return table
    tasks = sorted({task for columns in families.values() for task in columns}, key=int)
    for pattern, columns in families.items():
        if lacking := [pattern.replace("*", task) for task in tasks if task not in columns]:
            raise InputError(
                f"{table.name} has no column {listing(lacking)}, though it has other columns of "
                "that task. Every task needs a column for each name in the spec that has a *. "
                "Add the column, or remove the other columns of that task."
            )
    stacked = [name for columns in families.values() for name in columns.values()]
    frame = _repeated(table, len(tasks), without=stacked)
    for pattern, columns in families.items():
        _, task, cells = melt(table.frame, [columns[number] for number in tasks])
        frame[pattern] = cells.array
    header = [*(name for name in table.header if name not in stacked), *families]
    if (spec.sets or find_column(needed_columns(spec), TASK)) and not find_column(header, TASK):
        frame[TASK] = from_names(task, tasks)
        header.append(TASK)
    return replace(table, frame=frame, header=tuple(header))


def one_row_per_question(table: Table, layout: Layout, spec: Spec) -> tuple[Table, Layout]:
    """A table with a column of answers for each question, as a table with one outcome to a row.

    Under `wide`, a row's questions share its pair. Under `questions`, each has a pair of its own.
    """
    filtered = [*spec.keep, *spec.drop]
    unfiltered = [name for name in layout.series if not find_column(filtered, name)]
    frame = _repeated(table, len(layout.series), without=unfiltered)
    _, question, answers = melt(table.frame, layout.series)
    if layout.shape == "wide":
        labels = {"dimension": [*spec.wide.values()]}
    else:
        labels = {
            "item_a": [asked.a for asked in spec.questions.values()],
            "item_b": [asked.b for asked in spec.questions.values()],
            "dimension": [asked.dimension for asked in spec.questions.values()],
        }
    for part, names in labels.items():
        frame[part] = from_names(question, [tidy(name) or None for name in names])
    outcome = in_words(layout.series, 3)  # What messages call the column.
    frame[outcome] = answers.array
    columns = layout.columns | {part: part for part in labels} | {"outcome": outcome}
    return replace(table, frame=frame), replace(layout, columns=columns)


def _repeated(table: Table, times: int, without: list[str]) -> pd.DataFrame:
    """Each row of a table several times over, without some columns."""
    check_rows(len(table.frame) * times, table.name)
    frame = table.frame.drop(columns=without)
    for name, column in frame.items():
        if column.dtype == TEXT:  # Codes take less room than copies of the text.
            frame[name] = as_labels(column)
    return frame.take(np.arange(len(frame)).repeat(times))


def _families(table: Table, spec: Spec) -> dict[str, dict[str, str]]:
    """For each pattern that the table has columns for, the column of each task."""
    families = {}
    for pattern in spec.named_columns:
        if "*" in pattern and not find_column(table.header, pattern):
            numbered = {stands_for(pattern, name): name for name in table.frame}
            families[pattern] = {task: name for task, name in numbered.items() if task}
    return {pattern: columns for pattern, columns in families.items() if columns}


def with_sets(table: Table, spec: Spec) -> Table:
    """The table with columns for the items shown, which the spec's `sets` lists for each task."""
    if not spec.sets:
        return table
    column = require_column(table.header, spec.sources.get(TASK, TASK), table.name, "sets")
    tasks = as_labels(table.frame[column])
    sets = {label_key(task): [*map(tidy, items)] for task, items in spec.sets.items()}
    unlisted = rows_where(tasks, lambda task: label_key(task) not in sets)
    fault = "is not among the spec's sets. List the items that it showed under [sets]"
    refuse_rows(table.frame[column], unlisted, "task", fault)

    def in_slot(slot: int) -> pd.Categorical:
        items = {task: shown[slot] for task, shown in sets.items() if slot < len(shown)}
        return relabel(tasks, lambda task: items.get(label_key(task)))

    longest = max(map(len, sets.values()))
    slots = {f"{SET_ITEM} {slot + 1}": in_slot(slot) for slot in range(longest)}
    return replace(table, frame=table.frame.assign(**slots), header=(*table.header, *slots))
