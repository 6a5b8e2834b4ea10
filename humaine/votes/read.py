"""Reading votes, in one pass: read, name the columns, filter the rows, interpret, validate."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from io import IOBase
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from humaine.errors import InputError
from humaine.progress import track
from humaine.spec import Spec, SpecLike, as_spec, paper_spec
from humaine.tables import file_hash
from humaine.tables.read import Source, load_table
from humaine.tables.table import Table
from humaine.votes import both_bad, clean, ids, mapping, periods
from humaine.votes.covariates import check_covariate, with_style
from humaine.votes.filters import Filter, filter_rows, filters_of
from humaine.votes.grades import with_grades
from humaine.votes.joins import join_labels, names_brought, read_labels, record_unmatched
from humaine.votes.ledger import Ledger
from humaine.votes.names import COUNTRY_COLUMNS, STYLE, needed_columns, on_top
from humaine.votes.naming import NamedTable, name_columns
from humaine.votes.platforms import without_marked
from humaine.votes.raters import join_raters, read_raters, with_prolifics_countries
from humaine.votes.select import select
from humaine.votes.sources import interpret, with_dates_as_times
from humaine.votes.votes import Input, Votes
from humaine.votes.wanted import OfVotes


def read_votes(
    source: Source | Iterable[Source],
    spec: SpecLike = None,
    *,
    raters: Source | Iterable[Source] | None = None,
    **settings: Any,
) -> Votes:
    """Read votes, grades or rankings, in any of the formats of ``docs/formats.md``.

    Parameters
    ----------
    source
        A path, a DataFrame, or several of them.
    spec
        A `Spec`, a dict or the path of a TOML file. If it sets ``by``, only the columns that it
        needs are read; if not, so is every column that could be an axis.
    raters
        Tables of raters' attributes, such as Prolific's export, to join on the rater id.
    **settings
        Fields of the spec, which win over `spec`: ``encoding="cp1252"``, ``since="2025-03-01"``.

    Returns
    -------
    Votes
        The votes in canonical form, with a ledger of the rows that were left out.

    Raises
    ------
    InputError
        If the votes could be read in more than one way, or in none. It names the remedy.

    Examples
    --------
    >>> read_votes(pd.DataFrame({"left": ["x", "y"], "right": ["y", "y"], "winner": "left"}))
    1 votes (evalica); items: 2; dimensions: 1
      1 left out: an item is compared with itself
    """
    spec = as_spec(spec)
    tables = list(spec.raters) if raters is None else _several(raters)
    if raters is not None:
        settings["raters"] = [table for table in tables if isinstance(table, str | PathLike)]
    spec = spec.updated(**settings) if settings else spec
    every_column = "by" not in spec.model_fields_set or spec.exclude.repeats
    return read_sources(_several(source), spec, tables, every_column)


def read_needed(
    source: Source | Iterable[Source],
    spec: Spec,
    *,
    keep_ids: bool = False,
    beside: Iterable[object] = (),
) -> Votes:
    """Read votes that will be fitted under `spec` and no other, and so only what it needs.

    Parameters
    ----------
    keep_ids
        Keep the ids of prompts and conversations even if no two votes share one.
    beside
        The fit's other inputs that the spec does not name, such as a DataFrame of items. A column
        that the spec names may be in one of those.
    """
    others = [other for other in beside if _is_table(other)]
    return read_sources(_several(source), spec, spec.raters, spec.exclude.repeats, keep_ids, others)


def read_sources(
    sources: Sequence[Source],
    spec: Spec,
    raters: Sequence[Source],
    every_column: bool,
    keep_ids: bool = False,
    others: Sequence[Source] = (),
) -> Votes:
    """Read votes, and `every_column` that could be an axis or only those that the spec needs."""
    if not sources:
        raise InputError("No votes were given. Name a file, or pass a DataFrame.")
    ledger = Ledger()

    # Read, and name the columns.
    tables = _named_tables(sources, spec, OfVotes(spec, every_column, keep_ids), ledger)
    of_raters = [read_raters(source, tables, spec, ledger) for source in raters]
    of_labels = [read_labels(labels, spec, ledger) for labels in spec.labels]
    _check_settings(tables, [*of_raters, *of_labels], others, spec, ledger)
    is_humaine = any(named.layout.source == "HUMAINE" for named in tables)
    whole_spec = on_top(spec, paper_spec()) if is_humaine else spec
    whole_spec = with_prolifics_countries(whole_spec, of_raters)

    # Filter the rows: by their own columns, and then by those of the tables that are joined.
    tables = [without_marked(periods.with_dates_coded(t, spec), spec, ledger) for t in tables]
    joined = names_brought([*of_raters, *of_labels], spec)
    tables, waiting = filter_rows(tables, filters_of(spec), joined, whole_spec, ledger)
    tables = with_dates_as_times(tables)
    if of_raters or of_labels:
        tables = _joined(tables, of_raters, of_labels, every_column, whole_spec, ledger)
        tables, waiting = filter_rows(tables, waiting, (), whole_spec, ledger)

    # Interpret the values.
    votes = ids.coded_ids(interpret(tables, whole_spec, ledger), every_column, keep_ids)
    ledger.ranked = votes.ranked
    votes = replace(votes, frame=clean.named(votes.frame, votes.spec, ledger))
    votes = with_grades(votes, ledger)
    votes = replace(votes, frame=clean.usable(votes.frame, ledger))
    ledger.require_votes(votes.frame)
    votes = replace(votes, frame=record_unmatched(votes.frame, ledger))
    mapping.check_names(votes, spec, ledger)
    votes = _selected(votes, waiting, ledger)

    # Validate.
    clean.check_items(len(votes.frame["item_a"].cat.categories))
    clean.warn_of_near_twins(votes.frame["item_a"].cat.categories, ledger)
    clean.warn_of_gaps_as_raters(votes.frame, spec, ledger)
    inputs = hashed(sources)
    _warn_of_copies(inputs, ledger)
    inputs += hashed([*raters, *(labels.file for labels in spec.labels), spec.exclude.raters or ""])
    origins = {
        by: known | {"ledger": ledger.of_judge[by].entries} for by, known in votes.origins.items()
    }
    return ledger.close(replace(votes, inputs=inputs, origins=origins))


def _named_tables(
    sources: Sequence[Source], spec: Spec, wanted: OfVotes, ledger: Ledger
) -> list[NamedTable]:
    return [
        name_columns(load_table(source, wanted, spec.encoding, spec.sheet), wanted, spec, ledger)
        for source in (track(sources, "Reading votes") if len(sources) > 1 else sources)
    ]


def _check_settings(
    tables: list[NamedTable],
    sides: list[Table],
    others: Sequence[Source],
    spec: Spec,
    ledger: Ledger,
) -> None:
    of_votes = [named.table for named in tables]
    mapping.check_columns([table.name for table in (*of_votes, *sides)], others, spec, ledger)
    mapping.check_layouts([named.layout for named in tables], of_votes, spec, ledger)


def _joined(
    tables: list[NamedTable],
    of_raters: list[Table],
    of_labels: list[Table],
    every_column: bool,
    spec: Spec,
    ledger: Ledger,
) -> list[NamedTable]:
    """The tables of votes, with the columns of the tables of raters and of labels."""
    named = [*needed_columns(spec), *spec.named_columns, *COUNTRY_COLUMNS]
    needed = None if every_column else named
    if of_raters:
        tables = join_raters(tables, of_raters, needed, spec, ledger)
        ledger.require_votes(max((named.about for named in tables), key=len))
    for labels, table in zip(spec.labels, of_labels, strict=True):
        tables = join_labels(tables, labels.on, table, needed, spec, ledger)
    return tables


def _selected(votes: Votes, waiting: list[Filter], ledger: Ledger) -> Votes:
    """The votes that the spec asks for. A bad value is refused now, while its row is known."""
    spec = votes.spec
    if timed := spec.period and periods.period_column(votes):
        votes = replace(votes, frame=votes.frame.assign(period=periods.to_periods(votes)))
    votes = select(votes, waiting, ledger)
    if timed:
        periods.warn_of_strays(votes.frame["period"], ledger)
    votes = replace(votes, frame=clean.with_weight(votes.frame, ledger))
    votes = both_bad.settled(votes, ledger)
    for name in spec.covariates:
        if not (spec.style_control and name in STYLE):
            check_covariate(votes, name, ledger)
    return clean.finished(with_style(votes, ledger) if spec.style_control else votes)


def _several(source: Source | Iterable[Source]) -> list[Source]:
    single = str | bytes | dict | IOBase | pd.DataFrame
    if isinstance(source, Iterable) and not isinstance(source, single):
        return list(source)
    return [source]


def _is_table(source: object) -> bool:
    if isinstance(source, str | PathLike):
        return Path(source).is_file()
    return isinstance(source, pd.DataFrame)


def hashed(sources: Iterable[Source]) -> tuple[Input, ...]:
    """The name and the hash of each source that is a file."""
    paths = [Path(source) for source in sources if isinstance(source, str | PathLike)]
    return tuple(Input(path.name, file_hash(path)) for path in paths if path.is_file())


def _warn_of_copies(inputs: Sequence[Input], ledger: Ledger) -> None:
    first: dict[str, Input] = {}
    for entry in inputs:
        if (original := first.setdefault(entry.sha256, entry)) is not entry:
            ledger.warn(
                f"{original.name} and {entry.name} are the same, byte for byte, "
                "so their votes count twice. Name only one of them."
            )
