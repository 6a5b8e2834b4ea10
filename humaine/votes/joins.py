"""Tables of attributes, joined to the rows of the votes on a key.

This comes before values are interpreted, so that a filter can use the columns that a table brings.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing, option
from humaine.spec import Spec
from humaine.spec.reading import Labels
from humaine.tables import column_key, find_column, label_key
from humaine.tables.coded import as_labels, in_use, per_row, relabel, rows_where, without_unused
from humaine.tables.groups import AGE_BANDS, for_axis, group_labels, is_withheld
from humaine.tables.read import load_table
from humaine.tables.table import Table, Wanted, refuse_rows
from humaine.votes import clean, ids
from humaine.votes.filters import throughout_rankings
from humaine.votes.frames import end_to_end
from humaine.votes.layout import IDS, ITEMS, MAY_VARY, PARTS, require_column
from humaine.votes.ledger import Ledger
from humaine.votes.missing import blank_column
from humaine.votes.names import renamed
from humaine.votes.naming import NamedTable

# While votes are read, a column whose name starts so marks the rows that a table has no match for.
# The rest of its name is the reason for the ledger.
_UNMATCHED = "unmatched: "


@dataclass(frozen=True, eq=False)
class Match:
    """How the keys of the votes meet the keys of a table of attributes.

    Attributes
    ----------
    name
        What messages call the table.
    keys
        The key of each of its rows.
    rows
        For each table of votes, the position of each row's key among the categories of `keys`,
        or -1 if it has none there.
    unmatched
        The keys that the votes have and the table lacks.
    used
        Which of the table's keys some vote has.
    """

    name: str
    keys: pd.Categorical
    rows: list[np.ndarray]
    unmatched: list[str]
    used: np.ndarray

    def any_row(self, rows: np.ndarray) -> np.ndarray:
        """For each key, whether any of its rows is among `rows`."""
        return in_use(self.keys[rows])


def match_keys(
    tables: Sequence[NamedTable], on: str, in_table: pd.Series, name: str, spec: Spec
) -> Match:
    """Match keys exactly, else whatever their case if that leaves only one candidate."""
    of_tables = [pd.Series(_keys(named, on, spec), copy=False) for named in tables]
    ours = without_unused(as_labels(pd.Series(end_to_end(of_tables), copy=False)))
    keys = without_unused(as_labels(in_table))
    positions = keys.categories.get_indexer(ours.categories)
    if (positions < 0).any():
        free = np.setdiff1d(np.arange(len(keys.categories)), positions)
        folded = pd.Series(free, _folded(keys.categories[free]))
        folded = folded[~folded.index.duplicated(keep=False)]
        loose = folded.reindex(_folded(ours.categories), fill_value=-1).to_numpy()
        positions = np.where(positions < 0, loose, positions)
    if (positions < 0).all():
        raise InputError(
            f"No value of {on!r} in the votes ({listing(ours.categories[:3])}) appears in the "
            f"column {in_table.name!r} of {name} ({listing(keys.categories[:3])}), so the two "
            "cannot be joined. Check that it is the right file, and that both hold the same kind "
            "of id."
        )
    rows = per_row(ours, positions, np.int32(-1))
    ends = np.cumsum([len(column) for column in of_tables])
    return Match(
        name,
        keys,
        rows=np.split(rows, ends[:-1]),
        unmatched=ours.categories[positions < 0].tolist(),
        used=np.isin(np.arange(len(keys.categories)), positions),
    )


def _keys(named: NamedTable, on: str, spec: Spec) -> pd.Categorical:
    """The key of each row of votes. Items and dimensions have the names that the spec gives."""
    part, column = named.find(on)
    if column is None:
        return as_labels(pd.Series(np.nan, named.about.index))
    keys = as_labels(blank_column(column, part, spec))
    if part in ITEMS:
        keys = clean.under_aliases(keys, spec)
    elif part == "dimension":
        keys = clean.dimensions(keys, spec)
    is_settled = part == "rater_id" and not keys.isna().any()
    return _of_rankings(keys, named, part) if named.layout.is_long and not is_settled else keys


def _of_rankings(keys: pd.Categorical, named: NamedTable, part: str) -> pd.Categorical:
    """In a table with a row for each item, every row takes the key of its ranking."""
    of_rankings = ids.ranking_keys(named.about, named.sources)
    is_entry = ~as_labels(named.part("item")).isna() & (of_rankings.iloc[:, 0] >= 0).to_numpy()
    codes = pd.Series(keys.codes).where(keys.codes >= 0)
    given = codes.where(is_entry)
    first = given.groupby(ids.ranking_numbers(of_rankings)).transform("first")
    if part not in MAY_VARY:
        fault = (
            "differs from that of the rest of its ranking, so no table of labels can be joined on "
            "it. Join on a column that a ranking's rows share, or put the labels in the votes. To "
            f"give attributes of the items, use {option('items')}"
        )
        differs = (given.notna() & (given != first)).to_numpy()
        refuse_rows(pd.Series(keys, named.about.index), differs, part, fault)
    return pd.Categorical.from_codes(first.fillna(codes).fillna(-1).astype(int), dtype=keys.dtype)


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
    tables: list[NamedTable],
    on: str,
    labels: Table,
    needed: Sequence[str] | None,
    spec: Spec,
    ledger: Ledger,
) -> list[NamedTable]:
    """The tables of votes with the `needed` columns, or all, of a table such as their topics."""
    part, column = next(
        (found for named in tables if (found := named.find(on))[1] is not None), (on, None)
    )
    if column is None:
        raise InputError(
            f"The votes have no column {on!r}, on which the spec joins {labels.name}. Their "
            f"columns are {listing(filter(None, tables[0].table.header), 20)}."
        )
    key = require_column(labels.header, on, labels.name, "labels")
    match = match_keys(tables, on, labels.frame[key], labels.name, spec)
    columns = attributes(labels.frame.drop(columns=key), tables, spec)
    tables, conflicts = attach(tables, columns, needed, match, spec, ledger)
    for name, keys in conflicts.items():
        which = "" if part == "rater_id" else f" ({listing(keys, 3)})"
        ledger.warn(
            f"{labels.name} gives more than one {name!r} for {len(keys):,} of the values of "
            f"{on!r}{which}, so {name!r} is left empty in their votes."
        )
    return with_unmatched_marked(tables, match, f"{on} is not in {labels.name}")


def attributes(
    table: pd.DataFrame, of_votes: Sequence[NamedTable], spec: Spec, but: str = ""
) -> pd.DataFrame:
    """The columns under the spec's names, less parts of a vote, which no table may overwrite."""
    table = renamed(table, spec)
    graded = spec.grades or any("grade" in named.layout.columns for named in of_votes)
    parts = [*PARTS, "grade"] if graded else PARTS
    return table[[column for column in table if find_column(parts, column) in (None, but)]]


def attach(
    tables: Sequence[NamedTable],
    columns: pd.DataFrame,
    needed: Sequence[str] | None,
    match: Match,
    spec: Spec,
    ledger: Ledger,
) -> tuple[list[NamedTable], dict[str, pd.Index]]:
    """The tables with the `needed` ones of the `columns`, and for each the keys that conflict.

    A key whose rows conflict gets no value. A value that the votes already have stays.
    """
    names = [*(columns if needed is None else needed), *spec.columns, "weight", *IDS]
    unread = [name for name in columns if not find_column(names, name)]
    brought: list[dict[str, pd.Categorical]] = [{} for _ in tables]
    conflicts = {}
    for name, column in columns.drop(columns=unread).items():
        labels = as_labels(blank_column(column, name, spec))
        codes, conflict = _one_value_per_key(labels, match.keys, name, spec)
        for named, new, rows in zip(tables, brought, match.rows, strict=True):
            joined = pd.Categorical.from_codes(np.append(codes, -1)[rows], dtype=labels.dtype)
            if own := find_column(named.about, name):
                new[own] = _fill(_own(named, own, spec), joined, match.name, spec, ledger)
            else:
                new[name] = joined
        if (conflict & match.used).any():
            conflicts[name] = match.keys.categories[conflict & match.used]
    joined_tables = [
        # A table may bring ids, such as the prompt of each conversation.
        replace(named, about=ids.with_ids(named.about, spec), unread=(*named.unread, *unread))
        for named in map(NamedTable.with_joined, tables, brought)
    ]
    return joined_tables, conflicts


def with_unmatched_marked(tables: list[NamedTable], match: Match, reason: str) -> list[NamedTable]:
    """Mark the rows that have no match, so that `record_unmatched` can count their votes."""
    if all((rows >= 0).all() for rows in match.rows):
        return tables
    return [
        named.with_columns({_UNMATCHED + reason: (rows < 0).astype(np.int8)})
        for named, rows in zip(tables, match.rows, strict=True)
    ]


def record_unmatched(frame: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """Enter the marked votes in the ledger, and return the frame without the marks."""
    marks = [name for name in frame if name.startswith(_UNMATCHED)]
    for name in marks:
        ledger.record(frame, frame[name].to_numpy() > 0, "kept", name.removeprefix(_UNMATCHED))
    return frame.drop(columns=marks) if marks else frame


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
    """For each key, the code of its label or -1, and whether its rows conflict."""
    codes = np.full(len(keys.categories), -1, dtype=np.int32)
    conflict = np.zeros(len(codes), dtype=bool)
    given = ~labels.isna() & ~keys.isna()
    np.maximum.at(codes, keys.codes[given], labels.codes[given])
    if given.sum() == (codes >= 0).sum():  # No key has two values.
        return codes, conflict
    # An answer in one export outranks DATA_EXPIRED in another.
    answered = given & ~rows_where(labels, is_withheld)
    rows = pd.DataFrame({"code": labels.codes, "meaning": _meanings(labels, column, spec)})
    by_key = rows[answered].groupby(keys.codes[answered])
    first = by_key["code"].min()
    codes[first.index] = first
    conflict[first.index] = by_key["meaning"].nunique() > 1
    return np.where(conflict, -1, codes), conflict


def _own(named: NamedTable, name: str, spec: Spec) -> pd.Series:
    """A column that the votes have themselves, empty only where a joined table may fill it."""
    column = blank_column(named.about[name], name, spec)
    if not named.layout.is_long:
        return column
    return pd.Series(throughout_rankings(as_labels(column), named), name=name)


def _fill(
    own: pd.Series, joined: pd.Categorical, source: str, spec: Spec, ledger: Ledger
) -> pd.Categorical:
    """The votes' `own` column, with its gaps filled from the `joined` one."""
    name = str(own.name)
    rows = len(own)
    # End to end, the two columns share their categories.
    both = as_labels(pd.Series(end_to_end([own, pd.Series(joined)])))
    answered = ~both.isna() & ~rows_where(both, is_withheld)
    meanings = _meanings(both, name, spec)
    if differ := (answered[:rows] & answered[rows:] & (meanings[:rows] != meanings[rows:])).sum():
        ledger.warn(
            f"The votes and {source} both have a column {name!r}, and the two differ in "
            f"{differ:,} rows of votes. The values in the votes were kept."
        )
    theirs = ~answered[:rows] & ~joined.isna()
    return both.take(np.arange(rows) + rows * theirs)
