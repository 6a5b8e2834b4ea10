"""Tables of attributes, joined to the votes on a key."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.spec.reading import Labels
from humaine.tables import column_key, find_column, label_key
from humaine.tables.coded import as_labels, in_use, per_row, relabel, rows_where, without_unused
from humaine.tables.groups import AGE_BANDS, for_axis, group_labels, is_withheld
from humaine.tables.read import load_table
from humaine.tables.table import Table, Wanted
from humaine.votes.frames import end_to_end
from humaine.votes.layout import IDS, PARTS, require_column
from humaine.votes.ledger import Ledger
from humaine.votes.missing import blank_attributes, blank_names
from humaine.votes.names import own_columns, renamed, require
from humaine.votes.votes import Votes


@dataclass(frozen=True, eq=False)
class Match:
    """How the keys of the votes meet the keys of a table."""

    keys: pd.Categorical  # Of each row of the table.
    rows: np.ndarray  # For each vote, the position of its key among their categories, or -1.
    unmatched: list[str]  # Keys that the votes have and the table lacks.
    used: np.ndarray  # Which of the table's keys some vote has.

    def any_row(self, rows: np.ndarray) -> np.ndarray:
        """For each key, whether any of its rows is among `rows`."""
        return in_use(self.keys[rows])

    def spread(self, values: np.ndarray, missing: float) -> np.ndarray:
        """One value per key, as one per vote."""
        return np.append(values, missing)[self.rows]


def match_keys(in_votes: pd.Series, in_table: pd.Series, table: str) -> Match:
    """Match keys exactly, else whatever their case if that leaves only one candidate."""
    ours, keys = without_unused(as_labels(in_votes)), without_unused(as_labels(in_table))
    positions = keys.categories.get_indexer(ours.categories)
    if (positions < 0).any():
        free = np.setdiff1d(np.arange(len(keys.categories)), positions)
        folded = pd.Series(free, _folded(keys.categories[free]))
        folded = folded[~folded.index.duplicated(keep=False)]
        loose = folded.reindex(_folded(ours.categories), fill_value=-1).to_numpy()
        positions = np.where(positions < 0, loose, positions)
    if (positions < 0).all():
        raise InputError(
            f"No value of {in_votes.name!r} in the votes ({listing(ours.categories[:3])}) is under "
            f"{in_table.name!r} in {table} ({listing(keys.categories[:3])}). "
            "Check that it is the right file, and that both hold the same kind of id."
        )
    used = np.isin(np.arange(len(keys.categories)), positions)
    rows = per_row(ours, positions, np.int32(-1))
    return Match(keys, rows, ours.categories[positions < 0].tolist(), used)


def _folded(keys: pd.Index) -> pd.Index:
    """Pandas saves whole-number ids as 12.0 if one of them is missing."""
    return keys.str.lower().str.replace(r"^([0-9]+)\.0$", r"\1", regex=True)


def read_labels(labels: Labels, spec: Spec, ledger: Ledger) -> Table:
    """Read a table that the spec's `labels` names."""
    table = load_table(labels.file, Wanted([labels.on], [labels.on], True), spec.encoding)
    ledger.headers += table.header
    return table


def names_brought(tables: Sequence[Table], spec: Spec) -> list[str]:
    """The columns that these tables may add to the votes, or fill the gaps of."""
    header = [name for table in tables for name in table.header]
    names = [*header, *renamed(pd.DataFrame(columns=[*dict.fromkeys(header)]), spec)]
    return [*names, "politics"] if find_column(header, "Submission id") else names


def join_labels(
    votes: Votes, labels: Labels, table: Table, needed: Sequence[str] | None, ledger: Ledger
) -> Votes:
    """The votes with the `needed` columns of a table such as each conversation's topic, or all."""
    on = require(votes, labels.on, f"for joining {labels.file}")
    key = require_column(table.header, labels.on, table.name, "labels")
    match = match_keys(votes.frame[on], table.frame[key], table.name)
    ledger.record(votes.frame, match.rows < 0, "kept", f"{labels.on} is not in {table.name}")
    columns = attributes(table.frame.drop(columns=key), votes)
    votes, conflicts = attach(votes, columns, needed, match, table.name, ledger)
    for column, keys in conflicts.items():
        which = "" if on == "rater_id" else f" ({listing(keys, 3)})"
        ledger.warn(
            f"{table.name} gives more than one {column!r} for {len(keys):,} of the values of "
            f"{labels.on!r}{which}. Their votes have none."
        )
    return votes


def attributes(table: pd.DataFrame, votes: Votes, but: str = "") -> pd.DataFrame:
    """The columns under the spec's names, less parts of a vote, which no table may overwrite."""
    table = renamed(table, votes.spec)
    parts = [*PARTS, *own_columns(votes)]
    return table[[column for column in table if find_column(parts, column) in (None, but)]]


def attach(
    votes: Votes,
    table: pd.DataFrame,
    needed: Sequence[str] | None,
    match: Match,
    name: str,
    ledger: Ledger,
) -> tuple[Votes, dict[str, pd.Index]]:
    """The votes with the table's `needed` columns, and for each the keys whose rows conflict.

    Such a key gets no value. A value that the votes already have stays.
    """
    frame, spec, conflicts = votes.frame.copy(deep=False), votes.spec, {}
    names = [*(table if needed is None else needed), *spec.columns, "weight", *IDS]
    unread = [column for column in table if not find_column(names, column)]
    for column, values in table.drop(columns=unread).items():
        labels = as_labels((blank_names if column in IDS else blank_attributes)(values, spec))
        codes, conflict = _one_value_per_key(labels, match.keys, column, spec)
        joined = pd.Categorical.from_codes(match.spread(codes, -1), dtype=labels.dtype)
        own = find_column(frame, column)
        frame[own or column] = _fill(frame[own], joined, spec, name, ledger) if own else joined
        if (conflict := conflict & match.used).any():
            conflicts[column] = match.keys.categories[conflict]
    return replace(votes, frame=frame, unread=(*votes.unread, *unread)), conflicts


def _meanings(labels: pd.Categorical, column: str, spec: Spec) -> np.ndarray:
    """Codes that are equal where labels would be one group: ages 40 and 41 do not conflict."""
    if column_key(column) == "age" and for_axis(spec.bands, column, None) is None:
        spec = spec.model_copy(update={"bands": {column: AGE_BANDS}})
    if for_axis(spec.bands, column, ()) or find_column(spec.recodes, column):
        return group_labels(labels, column, spec).groups.codes
    return relabel(labels, label_key).codes


def _one_value_per_key(
    labels: pd.Categorical, keys: pd.Categorical, column: str, spec: Spec
) -> tuple[np.ndarray, np.ndarray]:
    codes = np.full(len(keys.categories), -1, dtype=np.int32)
    conflict = np.zeros(len(codes), dtype=bool)
    given = ~labels.isna() & ~keys.isna()
    np.maximum.at(codes, keys.codes[given], labels.codes[given])
    if given.sum() == (codes >= 0).sum():
        return codes, conflict
    # An answer in one export outranks DATA_EXPIRED in another.
    answered = given & ~rows_where(labels, is_withheld)
    rows = pd.DataFrame({"code": labels.codes, "meaning": _meanings(labels, column, spec)})
    by_key = rows[answered].groupby(keys.codes[answered])
    first, meanings = by_key["code"].min(), by_key["meaning"].nunique()
    codes[first.index], conflict[meanings.index] = first, meanings > 1
    return np.where(conflict, -1, codes), conflict


def _fill(
    own: pd.Series, joined: pd.Categorical, spec: Spec, name: str, ledger: Ledger
) -> pd.Categorical:
    column, rows = str(own.name), len(own)
    both = as_labels(pd.Series(end_to_end([own, pd.Series(joined)])))
    answered = ~both.isna() & ~rows_where(both, is_withheld)
    meanings = _meanings(both, column, spec)
    if differ := (answered[:rows] & answered[rows:] & (meanings[:rows] != meanings[rows:])).sum():
        ledger.warn(
            f"The votes and {name} both have {column!r}, and differ in {differ:,} rows. "
            "The votes' own values were kept."
        )
    theirs = ~answered[:rows] & ~joined.isna()
    return both.take(np.arange(rows) + rows * theirs)
