"""The fourth step of reading: the values of each table, interpreted as votes and put together."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.tables import find_column, label_studio, preflib
from humaine.tables.coded import TEXT, as_labels, rows_where
from humaine.tables.labels import is_true
from humaine.tables.table import check_rows
from humaine.votes import best_worst, rankings, unlisted
from humaine.votes.covariates import with_style_ratios
from humaine.votes.entries import Entries, to_entries
from humaine.votes.frames import stack
from humaine.votes.ignored import check_ignored
from humaine.votes.layout import RANKED
from humaine.votes.ledger import Ledger
from humaine.votes.naming import NamedTable
from humaine.votes.shapes import descriptions, to_rows
from humaine.votes.votes import Votes

_WITHOUT_COLUMNS = (preflib.PLATFORM, "matrix of wins")  # Their parts are no columns of the file.


def with_dates_as_times(tables: list[NamedTable]) -> list[NamedTable]:
    """What one file calls time, another may call date. A joined table's date has no say in that."""
    dates = [find_column(named.about, "date") for named in tables]
    timed = ["time" in named.about for named in tables]
    if not any(timed) or any(compress(dates, timed)):
        return tables
    return [
        named.with_columns({"time": named.about[date]}) if date else named
        for named, date in zip(tables, dates, strict=True)
    ]


def interpret(tables: list[NamedTable], spec: Spec, ledger: Ledger) -> Votes:
    """The votes of all tables, with coded outcomes, and still with those that are not usable.

    The list is emptied on the way, so that a table is not held beside its votes.
    """
    names = [named.table.name for named in tables]
    entries = _entries(tables, spec, ledger)
    parts = []
    while tables:
        parts.append(_votes(tables.pop(0), entries.pop(0), spec, ledger))
    return _together(parts, names)


def _entries(tables: list[NamedTable], spec: Spec, ledger: Ledger) -> list[Entries | None]:
    """The entries of each table of rankings. An item that one file lists, another may leave out."""
    found = {
        i: to_entries(named, descriptions(named, spec), spec, ledger)
        for i, named in enumerate(tables)
        if named.layout.shape in RANKED
    }
    lists = [i for i in found if tables[i].layout.lists_places]
    offer = unlisted.on_offer([found[i] for i in lists], spec)
    for i, entries in found.items():
        if i in lists:
            found[i] = unlisted.of_lists(entries, offer, spec)
        elif tables[i].layout.may_leave_out:
            found[i] = unlisted.of_columns(entries, spec)
    return [found.get(i) for i in range(len(tables))]


def _votes(named: NamedTable, entries: Entries | None, spec: Spec, ledger: Ledger) -> Votes:
    layout = named.layout
    if entries is None:
        frame = to_rows(named, spec, ledger)
    else:
        frame = rankings.to_pairs(entries, layout, spec, ledger)
    check_ignored(named, frame, spec, ledger)
    simulated = _pop_mark(frame, "simulated")
    both_orders = _pop_mark(frame, "both_orders")
    source = "Label Studio" if label_studio.MARK in named.table.header else layout.source
    if layout.shape == "best-worst" and entries and best_worst.WORST not in entries.rank:
        source = "choices of one item from a set"
    return Votes(
        with_style_ratios(frame) if spec.style_control else frame,
        spec,
        source=source,
        sided=not (entries or both_orders.all() or layout.shape == "winners"),
        simulated=bool(simulated.any()),
        columns={} if layout.source in _WITHOUT_COLUMNS else named.sources,
        unread=named.unread,
        ranked=entries is not None,
    )


def _pop_mark(frame: pd.DataFrame, name: str) -> np.ndarray:
    """Where a column is true, which is then taken out."""
    return rows_where(as_labels(frame.pop(name)), is_true) if name in frame else np.array([False])


def _together(parts: list[Votes], names: list[str]) -> Votes:
    frames = [part.frame for part in parts]
    ranked = any(part.ranked for part in parts)
    check_rows(sum(map(len, frames)), "The set of files")
    bare = [name for name, frame in zip(names, frames, strict=True) if "weight" not in frame]
    if 0 < len(bare) < len(parts):
        raise InputError(
            "Only some of the files have a column 'weight', so their votes cannot be weighed "
            f"against each other. Add it to {listing(bare)}, on the same scale."
        )
    if ranked and len(parts) > 1:
        frames = [rankings.as_file_number(part, number) for number, part in enumerate(parts, 1)]
    files_of: dict[str, list[Votes]] = {}
    for part in parts if any("judged_by" in frame for frame in frames) else ():
        for judge in _judges(part.frame):
            files_of.setdefault(judge, []).append(part)
    spec = parts[0].spec
    if {part.source for part in parts if part.ranked} == {"best-worst"} and spec.family is None:
        spec = spec.updated(family="maxdiff")
    return replace(
        parts[0],
        spec=spec,
        frame=stack(frames),
        columns={name: column for part in parts[::-1] for name, column in part.columns.items()},
        unread=tuple(dict.fromkeys(name for part in parts for name in part.unread)),
        ranked=ranked,
        origins={judge: _origin(files) for judge, files in files_of.items()},
        **_origin(parts),
    )


def _judges(frame: pd.DataFrame) -> list[str]:
    """Each judge's name, and an empty one for people."""
    if "judged_by" not in frame:
        return [""]
    return frame["judged_by"].drop_duplicates().astype(TEXT).fillna("").tolist()


def _origin(parts: list[Votes]) -> dict[str, Any]:
    return {
        "source": ", ".join(dict.fromkeys(part.source for part in parts)),
        "sided": all(part.sided for part in parts),
        "simulated": any(part.simulated for part in parts),
    }
