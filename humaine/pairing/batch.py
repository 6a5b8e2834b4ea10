"""Many raters' pairs at once, for a survey tool."""

import re
from collections.abc import Callable, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from humaine.errors import InputError, listing
from humaine.pairing.events import Assignment
from humaine.pairing.settings import PairSettings, check_size
from humaine.pairing.state import State
from humaine.progress import track
from humaine.spec import Spec
from humaine.tables import UNKNOWN, find_column, label_key, read_table, to_groups
from humaine.tables.table import place

MAX_PAIRS = 200_000

_ITEM_COLUMNS = ("item", "items", "model", "models", "name")
_RATER_COLUMNS = ("rater_id", "rater", "participant id")
_PER_PAIR = ["assignment", "item_a", "item_b", "probability", "outcome"]


def read_items(path: str | PathLike[str], encoding: str = "utf-8") -> list[str]:
    """The names in a table's column ``item``, ``model`` or ``name``."""
    table = read_table(path, encoding=encoding, expect=_ITEM_COLUMNS)
    return _names(table, _ITEM_COLUMNS, Path(path).name, "an item").tolist()


def roster(raters: Any, by: Sequence[str], state: State, spec: Spec) -> pd.DataFrame:
    """A row for each rater: ``rater_id``, and their group on each axis of `by`."""
    if isinstance(raters, Integral):
        if by:
            raise InputError("To choose pairs by group, give a table of raters and their groups.")
        return pd.DataFrame({"rater_id": _new_ids(int(raters), state)})
    table = read_table(raters, encoding=spec.encoding, expect=(*_RATER_COLUMNS, *by))
    ids = _names(table, _RATER_COLUMNS, "The table of raters", "a rater").astype(str)
    if ids.duplicated().any():
        again = place(ids.index, int(ids.duplicated().argmax()))
        raise InputError(f"The rater in {again} is listed twice. Give each one row.")
    groups = {axis: _groups(table, axis, state, spec) for axis in by}
    if clash := [axis for axis in by if find_column(["rater_id", "order", *_PER_PAIR], axis)]:
        raise InputError(f"A batch has its own column {listing(clash)}. Rename that axis.")
    named = {f"{axis}: {group}" for axis in by for group in groups[axis] if group != UNKNOWN}
    check_size(len(state.items), len(named | state.groups.keys()))
    return pd.DataFrame({"rater_id": ids.tolist(), **groups})


def deal(
    assign: Callable[..., Assignment], state: State, raters: pd.DataFrame, per_rater: int
) -> pd.DataFrame:
    """Assign each rater's pairs. With ``outcome`` filled in, the table is one of votes."""
    _check_size(len(raters), per_rater)
    rows = []
    for rater in track(raters.to_dict("records"), "Choosing pairs"):
        groups = {k: v for k, v in rater.items() if k != "rater_id" and v != UNKNOWN}
        for order in range(1, per_rater + 1):
            pair = assign(rater["rater_id"], groups)
            values = (pair.id, pair.a, pair.b, pair.probability, None)
            rows.append(rater | {"order": order} | dict(zip(_PER_PAIR, values, strict=True)))
    batch = pd.DataFrame(rows)
    dimension = state.settings.dimension
    if dimension != PairSettings().dimension:
        batch.insert(len(raters.columns), "dimension", dimension)
    return batch


def widened(batch: pd.DataFrame) -> pd.DataFrame:
    """One row for each rater, with ``item_a_1, item_b_1, probability_1`` and so on."""
    fields = ["item_a", "item_b", "probability"]
    first = batch[batch["order"] == 1]
    parts = [first.drop(columns=["order", *_PER_PAIR])]
    parts += [rows[fields].add_suffix(f"_{order}") for order, rows in batch.groupby("order")]
    return pd.concat([part.reset_index(drop=True) for part in parts], axis="columns")


def _names(table: pd.DataFrame, choices: Sequence[str], source: str, what: str) -> pd.Series:
    column = next(filter(None, (find_column(table.columns, name) for name in choices)), None)
    if column is None:
        raise InputError(
            f"{source} has no column {choices[0]!r}, only {listing(table.columns)}. "
            f"Put {choices[0]} in the first line, above the names."
        )
    if table[column].isna().any():
        empty = place(table.index, int(table[column].isna().argmax()))
        raise InputError(f"There is no name in {empty}. Name {what} there, or remove the row.")
    return table[column]


def _new_ids(count: int, state: State) -> list[str]:
    """Ids that go on from the earlier batches', so that two people never share one."""
    _check_size(count, 1)
    earlier = (re.fullmatch("r([0-9]{1,18})", rater) for rater in state.shown)
    last = max((int(found[1]) for found in earlier if found), default=0)
    return [f"r{number}" for number in range(last + 1, last + count + 1)]


def _groups(table: pd.DataFrame, axis: str, state: State, spec: Spec) -> list[str]:
    """Each rater's group, spelled as the earlier votes spell it."""
    column = find_column(table.columns, axis)
    if column is None:
        raise InputError(f"The raters have no column {axis!r}, only {listing(table, 20)}.")
    known = {label_key(name): name.partition(": ")[2] for name in state.groups}
    groups = to_groups(table[column], column, spec)
    return [known.get(label_key(f"{axis}: {group}"), group) for group in groups]


def _check_size(raters: int, per_rater: int) -> None:
    if raters < 1 or per_rater < 1:
        raise InputError("A batch needs at least one rater, and at least one pair for each.")
    if raters * per_rater > MAX_PAIRS:
        raise InputError(
            f"A batch has at most {MAX_PAIRS:,} pairs. Choose fewer, and more once their votes "
            "are in."
        )
