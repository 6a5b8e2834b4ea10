"""The third step of reading: `keep` and `drop`, before any value is interpreted.

So a row that is no vote, such as a page of instructions, is never refused for what it holds.
A filter waits until the end only if its column is not there yet: one from a table of raters, say.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.tables import find_column, label_key
from humaine.tables.coded import as_labels, from_names, in_use, per_row, relabel, rows_where
from humaine.tables.groups import group_labels
from humaine.tables.numbers import parse_numbers
from humaine.votes.axes import with_age_bands
from humaine.votes.clean import aliases
from humaine.votes.ids import is_person, ranking_keys
from humaine.votes.layout import AXIS_NAMES, COUNTS
from humaine.votes.ledger import SHORTENED, Ledger
from humaine.votes.limits import MAX_COUNT
from humaine.votes.names import require
from humaine.votes.naming import NamedTable
from humaine.votes.outcomes import meaning
from humaine.votes.votes import LEFT_OUT, OUTCOMES, Votes

Reasons = dict[str, np.ndarray]

_ITEMS = ("item_a", "item_b", "winner", "loser", "item")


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
                "The spec is published with a fit, so it may not hold rater ids. "
                'Put them in a file, one to a line, and name it as [exclude] raters = "FILE".'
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
            ledger.warn(f"A filter names {self.name} {listing(absent)}, which no vote has.")


def filters_of(spec: Spec) -> list[Filter]:
    """The spec's `keep` and `drop`."""
    keep = [Filter(name, values, keeps=True) for name, values in spec.keep.items()]
    return keep + [Filter(name, values, keeps=False) for name, values in spec.drop.items()]


def filter_rows(
    tables: Sequence[NamedTable], joined: Iterable[str], spec: Spec, ledger: Ledger
) -> tuple[list[NamedTable], list[Filter]]:
    """The tables less the rows that a filter removes, and the filters that must wait.

    `joined` names the columns that other tables will bring or fill in.
    """
    reasons: list[Reasons] = [{} for _ in tables]
    waiting = []
    for one in filters_of(spec):
        found = [_removed(named, one, joined, spec) for named in tables]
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
    return left, waiting


def filter_votes(votes: Votes, filters: Iterable[Filter], ledger: Ledger) -> Reasons:
    """For filters that had to wait, the votes that each removes."""
    reasons = {}
    for one in filters:
        column = require(votes, one.name, "in a filter")
        reasons[one.reason] = one.removes(as_labels(votes.frame[column]), column, votes.spec)
        one.warn_of_unseen(ledger)
    return reasons


def _removed(
    named: NamedTable, one: Filter, joined: Iterable[str], spec: Spec
) -> tuple[np.ndarray | None, bool]:
    """The rows that a filter removes now, if it can tell, and whether that settles it."""
    part, column = _column(named, one.name)
    if column is None or (part in named.about and find_column(joined, part)):
        return None, False
    labels = as_labels(column)
    if part in _ITEMS:
        labels = relabel(labels, aliases(labels.categories.tolist(), spec).get)
    elif part in named.about and named.layout.is_long:
        labels = _throughout_rankings(labels, named)
    written = {label_key(label) for label in labels.categories[in_use(labels)]}
    keys = {label_key(value) for value in one.values}
    if part == "grade" and not keys & written:  # It may mean the grades once they are centred.
        return None, False
    if part == "outcome" and keys & {*OUTCOMES} and not named.layout.is_long:
        return _no_outcomes(labels, one, keys <= written, spec), False
    return one.removes(labels, part, spec), True


def _no_outcomes(labels: pd.Categorical, one: Filter, as_written: bool, spec: Spec) -> np.ndarray:
    """The outcomes a, b and tie have many spellings, so for now only other labels can go."""
    one_value = {label_key(value) for value in one.values} - {*OUTCOMES}
    listed = rows_where(labels, lambda label: label_key(label) in one_value)
    one.seen |= one_value & {label_key(label) for label in labels[listed].unique()}
    if not one.keeps:
        return listed
    unknown = rows_where(labels, lambda label: meaning(label, spec) is None)
    return unknown & ~listed & as_written


def _column(named: NamedTable, name: str) -> tuple[str, pd.Series | None]:
    """The column that a name means, in the source or in the votes, and its name in the votes."""
    parts = {source: part for part, source in named.sources.items()} | AXIS_NAMES
    for candidate in (name, parts.get(find_column(parts, name) or "", name)):
        if found := find_column(named.about, candidate):
            return found, named.about[found]
        if found := find_column(named.layout.columns, candidate):
            return found, named.table.frame.get(named.layout.columns[found])
    if found := find_column([*named.layout.series, *named.layout.shown], name):
        return found, named.table.frame[found]
    return name, None


def _ranking_numbers(named: NamedTable) -> np.ndarray:
    """In a table with a row for each item, each row's ranking. A row with no item stands alone."""
    alone = as_labels(named.part("item")).isna()
    keys = ranking_keys(named.about)
    numbers = keys.groupby([*keys], sort=False).ngroup().to_numpy()
    return np.where(alone, numbers.max() + alone.cumsum(), numbers)


def _throughout_rankings(labels: pd.Categorical, named: NamedTable) -> pd.Categorical:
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
    layout = named.layout
    questions = len(layout.series) if layout.shape in ("wide", "questions") else 1
    counts = []
    for part in [part for part in ("count", *COUNTS) if part in layout.columns]:
        labels = as_labels(named.part(part))
        numbers = parse_numbers(labels.categories.tolist(), whole=True)[0]
        counts.append(per_row(labels, numbers.clip(0, MAX_COUNT), np.nan))
    if not counts:
        return np.full(len(named.about), questions, dtype=np.min_scalar_type(questions))
    return questions * np.where(np.isnan(counts).all(axis=0), 1, np.nansum(counts, axis=0))
