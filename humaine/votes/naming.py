"""The second step of reading: each column of a table of votes gets its part, or its name."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from humaine.errors import InputError
from humaine.spec import Spec
from humaine.tables import column_key, find_column
from humaine.tables.coded import TEXT, as_labels, from_names, rows_where
from humaine.tables.table import Table, Wanted
from humaine.votes import ids, mapping, missing, tasks
from humaine.votes.layout import AXIS_NAMES, COUNTS, OUTCOME_NAMES, PARTS, SPARE, Layout, recognise
from humaine.votes.ledger import Ledger
from humaine.votes.matrix import as_winners
from humaine.votes.names import renamed

# These parts describe a row's votes, whatever its layout.
_CARRIED = (
    "dimension", "rater_id", "ranking_id", "weight", "time", "seconds", "simulated", "both_orders",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class NamedTable:
    """A table of votes whose columns have their parts, and whose values are still as written.

    Attributes
    ----------
    table
        The table under its own names.
    layout
        Which of its columns hold the items and the answers.
    about
        For the same rows, what describes their votes, under the names that `Votes.frame` will
        have: the rater, dimension, weight, time, ids and attributes.
    sources
        For each part and id, the column that it came from.
    unread
        The columns that play no part.
    joined
        The columns of `about` that another table brought or filled, and which are therefore
        already without codes for no answer.
    """

    table: Table
    layout: Layout
    about: pd.DataFrame
    sources: dict[str, str]
    unread: tuple[str, ...]
    joined: frozenset[str] = frozenset()

    def part(self, name: str) -> pd.Series:
        """The column that plays a part, such as ``outcome``."""
        return self.table.frame[self.layout.columns[name]]

    def find(self, name: str) -> tuple[str, pd.Series | None]:
        """The column that a name means, in the source or in the votes, and its name in the votes.

        The column is None if the table has no such column yet.
        """
        parts = {source: part for part, source in self.sources.items()} | AXIS_NAMES
        if self.layout.shape == "winners":
            parts |= {"item_a": "winner", "item_b": "loser"}
        for candidate in (name, parts.get(find_column(parts, name) or "", name)):
            if found := find_column(self.about, candidate):
                return found, self.about[found]
            if found := find_column(self.layout.columns, candidate):
                return found, self.table.frame.get(self.layout.columns[found])
        if found := find_column([*self.layout.series, *self.layout.shown], name):
            return found, self.table.frame.get(found)
        return name, None

    def with_columns(self, columns: dict[str, Any]) -> "NamedTable":
        """The table with these columns among those that describe its votes."""
        return replace(self, about=self.about.assign(**columns))

    def with_joined(self, columns: dict[str, Any]) -> "NamedTable":
        """As `with_columns`, for columns that another table brings."""
        return replace(self.with_columns(columns), joined=self.joined.union(columns))

    def only(self, rows: np.ndarray) -> "NamedTable":
        """The table with the rows where `rows` is true."""
        frame = self.table.frame[rows]
        # A column that both have is copied only once, and so are the numbers of the rows.
        about = pd.DataFrame(index=frame.index)
        for name, column in self.about.items():
            source = self.sources.get(name, name)
            is_same = source in frame and column.array.equals(self.table.frame[source].array)
            about[name] = frame[source] if is_same else column.array[rows]
        about.attrs = self.about.attrs
        return replace(self, table=replace(self.table, frame=frame), about=about)


def name_columns(table: Table, wanted: Wanted, spec: Spec, ledger: Ledger) -> NamedTable:
    """Recognise a table's layout, under the names that the spec gives to its columns."""
    table = _with_codes(table, spec, ledger)
    table = tasks.with_sets(tasks.one_row_per_task(table, spec), spec)
    table, mapped = _with_spec_names(table, spec)
    ledger.headers += table.header
    try:
        layout = recognise(table, mapped, spec)
    except InputError:
        mapping.require_layout_columns(table, spec)  # A slip in the spec is the likelier cause.
        raise
    if table.frame.empty:
        raise InputError(f"{table.name} has a header but no votes: export it again with its rows.")
    if layout.shape == "matrix":
        table, layout = as_winners(table, layout, spec, ledger)
    elif layout.shape in ("wide", "questions"):
        table, layout = tasks.one_row_per_question(table, layout, spec)
    return _described(table, layout, wanted, spec)


def _described(table: Table, layout: Layout, wanted: Wanted, spec: Spec) -> NamedTable:
    source = table.frame
    taken = {column_key(name) for name in ("", *PARTS, *layout.used)}
    others = [name for name in source if column_key(name) not in taken]
    carried = {p: source[layout.columns[p]] for p in _CARRIED if layout.columns.get(p) in source}
    about = renamed(source[others].assign(**carried), spec)
    found = ids.id_columns(about, spec)
    about = ids.with_ids(about, spec)
    # Some columns were read only to be looked at.
    kept = [name for name in others if wanted.keeps(name, source[name])]
    needed = (*kept, *found, *carried, *spec.columns)
    about = about.drop(columns=[name for name in others if name in about and name not in needed])
    used = (*kept, *layout.used, *found.values(), *spec.sources.values())
    unread = [name for name in table.header if name and (name not in used or name not in source)]
    unread = [name for name in unread if name not in (*spec.sources.values(), *layout.series)]
    sources = {part: spec.sources.get(part, name) for part, name in found.items()}
    sources |= {part: name for part, name in layout.columns.items() if name in table.header}
    return NamedTable(table, layout, about, sources, tuple(unread))


def _with_spec_names(table: Table, spec: Spec) -> tuple[Table, dict[str, str]]:
    """The table with one column for any name that the spec gives to several, and the spec's
    [columns] as far as this table has them.
    """
    frame = table.frame
    header = table.header
    mapped = {}
    for key, source in spec.sources.items():
        names = spec.columns[key]
        if not isinstance(names, str) and all(found := [find_column(header, n) for n in names]):
            frame = frame.assign(**{source: _joined(frame[found])})
            header = (*header, source)
        if (column := source and find_column(header, source)) is not None:
            mapped[find_column((*PARTS, *SPARE), key) or key] = column
    return replace(table, frame=frame, header=header), mapped


def _joined(columns: pd.DataFrame) -> pd.Categorical:
    labels = pd.DataFrame({name: as_labels(column) for name, column in columns.items()})
    groups = labels.groupby([*labels], dropna=False, sort=False, observed=True)
    distinct = groups.head(1).astype(TEXT).fillna("").itertuples(index=False)
    names = [" / ".join(filter(None, row)) or None for row in distinct]
    return from_names(groups.ngroup().to_numpy(), names)


def _with_codes(table: Table, spec: Spec, ledger: Ledger) -> Table:
    """A table with value labels, with codes where numbers are needed or the spec explains them."""
    if table.codes is None:
        return table
    parts = ("rank", "score_a", "score_b", "count", "weight", *COUNTS)
    numbers = [
        *spec.ranks,
        *spec.scores,
        *spec.covariates,
        *(spec.sources.get(p, p) for p in parts),
    ]
    answers = [*spec.wide, *spec.questions, *OUTCOME_NAMES, "grade"]
    answers += [spec.sources.get(part, part) for part in ("outcome", "grade", "best", "worst")]
    explained = {*spec.outcomes, *spec.grades}
    frame = table.frame.copy(deep=False)
    for name, codes in table.codes.loc[frame.index].items():
        is_number = _is_among(name, numbers)
        if not (is_number or _is_among(name, answers)):
            codes = missing.blank_attributes(codes, spec)
            frame[name] = frame[name].where(codes.notna())
            continue
        codes = missing.blank_answers(codes, spec.missing)
        labels = missing.blank_answers(frame[name], spec.missing).where(codes.notna())
        if is_number or rows_where(as_labels(codes), explained.__contains__).any():
            if is_number:
                missing.check_words(labels, "answer", spec, ledger)
            frame[name] = codes.where(labels.notna())
        else:
            frame[name] = labels
    return replace(table, frame=frame, codes=None)


def _is_among(name: str, names: Iterable[str]) -> bool:
    return any(find_column([other], name) or tasks.stands_for(other, name) for other in names)
