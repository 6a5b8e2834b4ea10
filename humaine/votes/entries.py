"""Rankings in any layout, to their entries: one for each item of each ranking, with its rank."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.tables import find_column, label_key, to_numbers
from humaine.tables.coded import as_labels, from_names, per_row, relabel, spell, without_gaps
from humaine.tables.groups import recodes_of
from humaine.tables.labels import GAPS
from humaine.tables.numbers import parse_numbers
from humaine.tables.table import check_rows, refuse_rows
from humaine.votes import best_worst, missing, rivals
from humaine.votes.frames import melt
from humaine.votes.ids import ranking_keys, ranking_numbers
from humaine.votes.layout import MAY_VARY, place_number
from humaine.votes.ledger import Ledger
from humaine.votes.lists import split_cells
from humaine.votes.naming import NamedTable


@dataclass(frozen=True, eq=False)
class Entries:
    """The rankings of one table.

    Attributes
    ----------
    heads
        A row for each ranking, with what describes it.
    ranking
        For each entry, the position of its ranking in `heads`.
    item
        Each entry's item, indexed by its row in the source.
    rank
        Each entry's rank. Lower is better, and it is NaN for an item that has none.
    own
        For each entry, the columns that differ between the items of a ranking.
    """

    heads: pd.DataFrame
    ranking: np.ndarray
    item: pd.Series
    rank: np.ndarray
    own: pd.DataFrame | None = None

    def only(self, entries: np.ndarray) -> "Entries":
        """The same rankings, with the entries where `entries` is true."""
        own = None if self.own is None else self.own[entries]
        return Entries(
            self.heads, self.ranking[entries], self.item[entries], self.rank[entries], own
        )


def to_entries(named: NamedTable, about: pd.DataFrame, spec: Spec, ledger: Ledger) -> Entries:
    """The entries of a table of rankings. `about` describes each of its rows."""
    layout = named.layout
    if layout.is_long:
        entries = _a_row_for_each_item(named, about, spec, ledger)
    elif layout.shape == "places":
        entries = _a_column_for_each_place(named, about, spec)
    else:
        entries = _a_column_for_each_item(named, about, spec, ledger)
    if layout.is_long or layout.shown or layout.shape == "places":
        missing.check_words(entries.item, "item", spec, ledger)
    if layout.shape == "places":  # Candidates may be numbered, with 99 for an empty place.
        item = entries.item.array
        numbers = parse_numbers(item.categories.tolist())[0]
        if np.isfinite(numbers).all():
            numbers = per_row(item, missing.without_small_codes(numbers), np.nan)
            missing.check_numbers(entries.item, numbers, "item", spec, ledger)
    return replace(entries, heads=_with_ranking_ids(entries.heads))


def _a_row_for_each_item(
    named: NamedTable, about: pd.DataFrame, spec: Spec, ledger: Ledger
) -> Entries:
    item = _items(missing.blank_names(named.part("item"), spec), spec)
    ranking = _numbered(about, named.sources)
    if named.layout.shape == "best-worst":
        rank = best_worst.ranks_from_marks(named, ranking, spec)
    else:
        cells = named.part("rank").where(item.notna().to_numpy())
        rank = _ranks(cells, named, spec, ledger)
        rivals.refuse_other_results(named, ranking, rank, spec)
    heads, own = _per_ranking(about, ranking, spec)
    return Entries(heads, ranking, item, rank, own)


def _a_column_for_each_place(named: NamedTable, about: pd.DataFrame, spec: Spec) -> Entries:
    series = named.layout.series
    ranking, place, cells = _cells(named, series, spec)
    if len(series) == 1 and spec.separator == ">":
        place = _places_with_ties(named.table.frame[series[0]], place.max() + 1)
    item = _items(missing.blank_answers(cells, spec.missing), spec)
    return Entries(about, ranking, item, place + 1.0).only(item.notna().to_numpy())


def _a_column_for_each_item(
    named: NamedTable, about: pd.DataFrame, spec: Spec, ledger: Ledger
) -> Entries:
    """The items are the names of those columns, or stand in the columns of `shown`."""
    layout = named.layout
    if not layout.shown:
        rivals.refuse_unnamed_slots(named, spec)
        ranking, slot, cells = _cells(named, layout.series, spec)
        item = pd.Series(from_names(slot, layout.series), cells.index)
        return Entries(about, ranking, item, _ranks(cells, named, spec, ledger))
    ranking, slot, cells = _cells(named, layout.shown, spec)
    item = _items(missing.blank_answers(cells, spec.missing), spec)
    if layout.shape == "best-worst":
        rank = best_worst.ranks_from_picks(named, ranking, slot, item, spec)
    else:
        *_, marks = _cells(named, layout.series, spec)
        if len(marks) != len(item):
            raise InputError(
                f"The rows of {named.table.name} have up to {slot.max() + 1} items shown, and "
                f"{len(marks) // len(about)} {layout.shape}. Under {layout.shape} in the spec, "
                "name one column for each item shown, in the same order as the items."
            )
        rank = _ranks(marks, named, spec, ledger)
    unused_slot = item.isna().to_numpy() & (np.isnan(rank) | (layout.shape == "best-worst"))
    return Entries(about, ranking, item, rank).only(~unused_slot)


def _cells(
    named: NamedTable, columns: Sequence[str], spec: Spec
) -> tuple[np.ndarray, np.ndarray, pd.Series]:
    """The cells of some columns, or the parts of one column's: their rows, places and values."""
    frame = named.table.frame
    if len(columns) > 1:
        check_rows(len(frame) * len(columns), named.table.name)
        return melt(frame, columns)
    labels = as_labels(frame[columns[0]])
    lists = split_cells(labels, frame.index, spec.separator)
    longest = max(map(len, lists), default=0)
    if longest < 2:
        _refuse_unsplit(labels, columns[0], named.table.name, spec)
    check_rows(len(frame) * longest, named.table.name)
    parts = {
        str(i): from_names(labels.codes, [own[i] if i < len(own) else None for own in lists])
        for i in range(longest)
    }
    return melt(pd.DataFrame(parts, frame.index), [*parts])


def _places_with_ties(column: pd.Series, longest: int) -> np.ndarray:
    """For cells such as ``x > y = z``, the place of each part, from 0."""
    labels = as_labels(column)
    places = np.tile(np.arange(longest), (len(labels.categories) + 1, 1))
    for code, text in enumerate(labels.categories.tolist()):
        steps = [sign == ">" for sign in re.findall("[>=]", text)][: longest - 1]
        places[code, 1 : len(steps) + 1] = np.cumsum(steps)
    return places[labels.codes].ravel()


def _refuse_unsplit(labels: pd.Categorical, column: str, source: str, spec: Spec) -> None:
    example = max(labels.categories.tolist(), key=len, default="")
    marks = [mark for mark in ";|>," if mark in example and mark != spec.separator]
    remedy = "Name one column for each item or place"
    if marks:
        remedy = f'If each cell lists several items, put separator = "{marks[0]}" in the spec'
    raise InputError(
        f"A ranking needs at least two items, and the column {column!r} of {source} gives one "
        f"value to a row, such as {example[:60]!r}. {remedy}."
    )


def _items(cells: pd.Series, spec: Spec) -> pd.Series:
    """Items as labels. A word such as ``undervote`` that the spec excludes is an empty place."""
    gaps = {label_key(name) for name in spec.exclude.items if missing.looks_empty(name)}
    labels = as_labels(cells)
    if gaps:
        labels = relabel(labels, lambda name: None if label_key(name) in gaps else name)
    return pd.Series(labels, cells.index)


def _ranks(cells: pd.Series, named: NamedTable, spec: Spec, ledger: Ledger) -> np.ndarray:
    """Ranks or scores as numbers, of which the lower is the better."""
    what = "score" if named.layout.shape == "scores" else "rank"
    cells = without_gaps(missing.blank_answers(cells, spec.missing))
    if cells.dtype.kind == "O":
        cells = _words_as_numbers(cells, what, bool(named.layout.series), spec)
    numbers = to_numbers(cells, what, missing=np.nan).to_numpy()
    if what == "rank" and (numbers < 1).any():
        low = spell(float(np.nanmin(numbers)))
        fault = (
            "is under 1, the best rank. If your ranks count from 0, add 1 to each. If it stands "
            f"for no rank, put {missing.remedy([low], spec)} in the spec"
        )
        if named.layout.is_long:
            fault += (
                ", which puts those items last. If it means that the rater did not see the item, "
                f"put [drop] rank = [{low}] there instead"
            )
        refuse_rows(cells, numbers == np.nanmin(numbers), what, fault)
    columns = len(named.layout.series)
    highest = columns if what == "rank" and columns > 1 else None
    missing.check_numbers(cells, numbers, what, spec, ledger, highest)
    return -numbers if what == "score" else numbers


def _words_as_numbers(cells: pd.Series, what: str, is_wide: bool, spec: Spec) -> pd.Series:
    """Labels under the spec's recodes, and ordinals such as ``1st choice``, as their numbers."""
    recodes = recodes_of(what, spec)

    def number(label: str) -> str:
        ordinal = place_number(label) if what == "rank" else None
        return recodes.get(label_key(label), str(ordinal or label))

    labels = relabel(as_labels(cells), number)
    texts = labels.categories.tolist()
    words = [
        text
        for text, value in zip(texts, parse_numbers(texts)[0], strict=True)
        if np.isnan(value) and (any(map(str.isalpha, text)) or missing.looks_empty(text))
        if label_key(text) not in GAPS
    ]
    if (rows := labels.isin(words)).any():
        gaps = [word for word in words if missing.looks_empty(word)]
        remedy = f"put {missing.remedy(gaps, spec)}" if gaps else "list it under missing"
        fault = (
            f"is not a number. If it is a {what} in words, give each word ({listing(words)}) its "
            f"number under [recodes.{what}] in the spec, with the "
            f"{'lowest' if what == 'rank' else 'highest'} for the best. If a word stands for no "
            f"{what}, {remedy} there"
        )
        if what == "rank" and is_wide:
            fault += ". If it is an item, name these columns under places, and not under ranks"
        refuse_rows(cells, rows, what, fault)
    numbers = pd.Series(labels, cells.index)
    numbers.attrs = cells.attrs
    return numbers


def _numbered(about: pd.DataFrame, own: Collection[str]) -> np.ndarray:
    """The number of each row's ranking."""
    keys = ranking_keys(about, own)
    main = keys.columns[0]
    gap = keys[main].to_numpy() < 0
    refuse_rows(about[main].mask(gap), gap, main, "is empty. Fill it in on every row of a ranking")
    return ranking_numbers(keys)


def _per_ranking(
    about: pd.DataFrame, ranking: np.ndarray, spec: Spec
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One row for each ranking, with what its rows share; and the columns that they do not."""
    starts = np.unique(ranking, return_index=True)[1]
    heads = about.iloc[starts].copy(deep=False)
    own = []
    for name, column in about.items():
        codes = as_labels(column).codes if column.dtype.kind == "O" else pd.factorize(column)[0]
        # A value may stand on one row of a ranking only. Going backwards leaves the first.
        filled = np.flatnonzero(codes >= 0)[::-1]
        first_filled = starts.copy()
        first_filled[ranking[filled]] = filled
        heads[name] = column.array[first_filled]
        differs = (codes >= 0) & (codes != codes[first_filled][ranking])
        if differs.any() and name not in MAY_VARY:
            if find_column(["count", "weight", *spec.cell_columns], name):
                fault = "differs from that of the rest of its ranking. Give all its rows the same"
                refuse_rows(column, differs, name, fault)
            own.append(name)
    return heads.drop(columns=own), about[own]


def _with_ranking_ids(heads: pd.DataFrame) -> pd.DataFrame:
    """The source's own ids if each ranking has a different one, and otherwise their numbers."""
    ids = as_labels(heads["ranking_id"]) if "ranking_id" in heads else None
    if ids is None or ids.isna().any() or not pd.Index(ids.codes).is_unique:
        ids = as_labels(pd.Series(np.arange(len(heads)) + 1))
    return heads.assign(ranking_id=ids)
