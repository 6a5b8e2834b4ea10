"""The third step of reading: `keep` and `drop`, before any value is interpreted.

So a row that is no vote, such as a page of instructions, is never refused for what it holds, and
has no say in which items were on offer. A filter on a column of a joined table waits for the join.
Only a filter on what a value means, such as the outcome ``tie``, waits until the values are read.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.tables import find_column, label_key
from humaine.tables.coded import as_labels, from_names, in_use, per_row, rows_where
from humaine.tables.groups import group_labels
from humaine.tables.numbers import parse_numbers
from humaine.votes.axes import with_age_bands
from humaine.votes.clean import under_aliases
from humaine.votes.ids import is_person, ranking_keys, ranking_numbers
from humaine.votes.layout import COUNTS, ITEMS
from humaine.votes.ledger import SHORTENED, Ledger
from humaine.votes.limits import MAX_COUNT
from humaine.votes.names import require
from humaine.votes.naming import NamedTable
from humaine.votes.outcomes import without_meaning
from humaine.votes.votes import LEFT_OUT, OUTCOMES, Votes

Reasons = dict[str, np.ndarray]

# Votes may come to have these columns, though their table has none.
_MADE_LATER = ("dimension", "grade", "ranking_id", "time")


@dataclass(eq=False)
class Filter:
    """One entry of `keep` or `drop`, and which of its values some row has had so far."""

    name: str
    values: tuple[str, ...]
    keeps: bool
    seen: set[str] = field(default_factory=set)

    @property
    def reason(self) -> str:
        if self.keeps:
            return f"{self.name} is not one that the spec keeps"
        return f"{self.name} is one that the spec drops"

    def removes(self, labels: pd.Categorical, part: str, spec: Spec) -> np.ndarray:
        """Which rows must go. A value matches as it is written, or as the group that it is in."""
        if part == "rater_id":
            raise InputError(
                "A filter cannot name rater ids, because the spec is published with the fit. Put "
                "the ids of the raters to leave out in a file, one to a line, and name that file "
                'in the spec, as [exclude] raters = "FILE".'
            )
        keys = {label_key(value) for value in self.values}
        gaps = {"", *filter(is_person, keys if part == "judged_by" else ())}
        listed = labels.isna() & bool(gaps & keys)
        self.seen |= gaps
        # Each label is judged once, and not once for each of its rows.
        distinct = labels.unique()
        groups = group_labels(distinct, part, with_age_bands(spec, part, distinct)).groups
        is_listed = np.zeros(len(labels.categories) + 1, dtype=bool)
        for version in (distinct, groups):
            is_listed[distinct.codes] |= rows_where(version, lambda text: label_key(text) in keys)
            self.seen |= keys & {label_key(label) for label in version.categories[in_use(version)]}
        listed |= is_listed[labels.codes]
        return ~listed if self.keeps else listed

    def warn_of_unseen(self, ledger: Ledger) -> None:
        if absent := [value for value in self.values if label_key(value) not in self.seen]:
            ledger.warn(
                f"The spec's [{'keep' if self.keeps else 'drop'}] names the {self.name} "
                f"{listing(absent)}, which no vote has. Check the spelling."
            )


def filters_of(spec: Spec) -> list[Filter]:
    """The spec's `keep` and `drop`."""
    keep = [Filter(name, values, keeps=True) for name, values in spec.keep.items()]
    return keep + [Filter(name, values, keeps=False) for name, values in spec.drop.items()]


def filter_rows(
    tables: Sequence[NamedTable],
    filters: Iterable[Filter],
    joined: Collection[str],
    spec: Spec,
    ledger: Ledger,
) -> tuple[list[NamedTable], list[Filter]]:
    """The tables that still have rows after the filters, and the filters that must wait.

    `joined` names the columns that other tables will yet bring or fill in.
    """
    reasons: list[Reasons] = [{} for _ in tables]
    waiting = []
    for one in filters:
        columns = _columns(tables, one.name)
        found = [
            _removed(named, one, part, column, joined, spec)
            for named, (part, column) in zip(tables, columns, strict=True)
        ]
        for of_table, (rows, _) in zip(reasons, found, strict=True):
            if rows is not None:
                of_table[one.reason] = rows
        if all(settled for _, settled in found):
            one.warn_of_unseen(ledger)
        else:
            waiting.append(one)
    left = [
        leave_out_rows(named, first_reason(of_table, len(named.about)), ledger)
        if of_table
        else named
        for named, of_table in zip(tables, reasons, strict=True)
    ]
    ledger.require_votes(max((named.about for named in left), key=len))
    return [named for named in left if len(named.about)], waiting


def filter_votes(votes: Votes, filters: Iterable[Filter], ledger: Ledger) -> Reasons:
    """For filters that had to wait, the votes that each removes."""
    reasons = {}
    for one in filters:
        column = require(votes, one.name, "in a filter")
        reasons[one.reason] = one.removes(as_labels(votes.frame[column]), column, votes.spec)
        one.warn_of_unseen(ledger)
    return reasons


def _columns(tables: Sequence[NamedTable], name: str) -> list[tuple[str, pd.Series | None]]:
    """Each table's column for a filter. An attribute of only some tables is empty in the rest."""
    found = [named.find(name) for named in tables]
    attributes = [
        part
        for named, (part, _) in zip(tables, found, strict=True)
        if part in named.about and not find_column(_MADE_LATER, part)
    ]
    if not attributes:
        return found
    return [
        (attributes[0], pd.Series(np.nan, named.about.index)) if column is None else (part, column)
        for named, (part, column) in zip(tables, found, strict=True)
    ]


def _removed(
    named: NamedTable,
    one: Filter,
    part: str,
    column: pd.Series | None,
    joined: Iterable[str],
    spec: Spec,
) -> tuple[np.ndarray | None, bool]:
    """The rows that a filter removes now, if it can tell, and whether that settles it."""
    if column is None or (part not in named.layout.columns and find_column(joined, part)):
        return None, False
    labels = as_labels(column)
    if part in ITEMS:
        labels = under_aliases(labels, spec)
    elif part in named.about and named.layout.is_long:
        labels = throughout_rankings(labels, named)
    written = {label_key(label) for label in labels.categories[in_use(labels)]}
    keys = {label_key(value) for value in one.values}
    if part == "grade" and not keys & written:  # It may mean the grades once they are centred.
        return None, False
    if part == "outcome" and keys & {*OUTCOMES} and not named.layout.is_long:
        return _no_outcomes(named, labels, one, keys <= written, spec), False
    return one.removes(labels, part, spec), True


def _no_outcomes(
    named: NamedTable, labels: pd.Categorical, one: Filter, as_written: bool, spec: Spec
) -> np.ndarray:
    """The outcomes a, b and tie have many spellings, so for now only other labels can go."""
    others = {label_key(value) for value in one.values} - {*OUTCOMES}
    listed = rows_where(labels, lambda label: label_key(label) in others)
    one.seen |= others & {label_key(label) for label in labels[listed].unique()}
    if not one.keeps:
        return listed
    unknown = without_meaning(labels, named.part("item_a"), named.part("item_b"), spec)
    return unknown & ~listed & as_written


def _ranking_numbers(named: NamedTable) -> np.ndarray:
    """In a table with a row for each item, each row's ranking. A row with no item stands alone."""
    alone = as_labels(named.part("item")).isna()
    numbers = ranking_numbers(ranking_keys(named.about, named.sources))
    return np.where(alone, numbers.max() + alone.cumsum(), numbers)


def throughout_rankings(labels: pd.Categorical, named: NamedTable) -> pd.Categorical:
    """A value that stands on one row of a ranking only holds for its other rows too."""
    if not labels.isna().any():
        return labels
    codes = pd.Series(labels.codes).where(labels.codes >= 0)
    by_ranking = codes.groupby(_ranking_numbers(named))
    only = by_ranking.transform("min").where(by_ranking.transform("nunique") == 1)
    return pd.Categorical.from_codes(codes.fillna(only).fillna(-1).astype(int), dtype=labels.dtype)


def first_reason(reasons: Reasons, rows: int) -> pd.Categorical:
    """For each row, the first of the reasons that applies to it, if any does."""
    codes = np.full(rows, -1, dtype=np.int16)
    for code, applies in reversed([*enumerate(reasons.values())]):
        codes[applies] = code
    return from_names(codes, [*reasons], reasons)


def leave_out_rows(named: NamedTable, reasons: pd.Categorical, ledger: Ledger) -> NamedTable:
    """The table less the rows that have a reason, whose votes are entered in the ledger."""
    gone = ~reasons.isna()
    if not gone.any():
        return named
    entered = {LEFT_OUT: gone}
    if named.layout.is_long:  # A ranking is counted once, and may only lose some of its items.
        ranking = _ranking_numbers(named)
        first = gone.copy()
        first[gone] = ~pd.Series(ranking[gone]).duplicated().to_numpy()
        stays = np.isin(ranking, ranking[~gone])
        entered = {LEFT_OUT: first & ~stays, SHORTENED: first & stays}
    votes = named.about.filter(["judged_by"]).assign(count=_votes_in(named))
    for action, rows in entered.items():
        for code in np.sort(pd.unique(reasons.codes[rows])):
            ledger.record(votes, rows & (reasons.codes == code), action, reasons.categories[code])
    return named.only(~gone)


def _votes_in(named: NamedTable) -> np.ndarray:
    """How many votes each row stands for. One whose count cannot be read stands for one."""
    counts = []
    for part in [part for part in ("count", *COUNTS) if part in named.layout.columns]:
        labels = as_labels(named.part(part))
        numbers = parse_numbers(labels.categories.tolist(), whole=True)[0]
        counts.append(per_row(labels, numbers.clip(0, MAX_COUNT), np.nan))
    if not counts:
        return np.ones(len(named.about), dtype=np.int8)
    return np.where(np.isnan(counts).all(axis=0), 1, np.nansum(counts, axis=0))
