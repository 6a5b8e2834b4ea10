"""The spec's names for columns, set against what the files have."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.tables import column_key, find_column
from humaine.tables.read import Source, load_table
from humaine.tables.statistical import R_FILES
from humaine.tables.table import Table, Wanted
from humaine.votes.layout import AXIS_NAMES, PARTS, SPARE, TIMING, Layout, require_column
from humaine.votes.ledger import Ledger
from humaine.votes.names import needed_columns
from humaine.votes.votes import Votes

_SERIES = ("wide", "questions", "places", "ranks", "scores")
# A table of votes can be read without these, so another table may be the one that has them.
_OF_ANY_TABLE = ("weight", "count", "rater_id", "judged_by")


def require_layout_columns(table: Table, spec: Spec) -> None:
    """Refuse a table of votes that lacks a column which the spec names for its layout."""
    keys = [key for key in spec.columns if find_column((*PARTS, *SPARE), key)]
    keys = [key for key in keys if not find_column(_OF_ANY_TABLE, key)]
    _require(table.header, table.name, spec, keys)


def check_columns(names: list[str], others: Iterable[Source], spec: Spec, ledger: Ledger) -> None:
    """Refuse a column that the spec names, and no table has.

    `names` are the tables that were read. The `others`, which hold items, judges or a population,
    are opened only if a column is still to be found.
    """
    header = [*dict.fromkeys(ledger.headers)]
    named = [*filter(None, spec.named_columns), *spec.ignore]
    files = [spec.items, *spec.judges, spec.population]
    for source in [*others, *(file for file in files if file and Path(file).is_file())]:
        if all(find_column(header, name) for name in named):
            break
        table = load_table(source, Wanted(named, named, short=False), spec.encoding)
        header += table.header
        names = [*names, table.name]
    _require(header, ", ".join(names), spec, spec.columns)
    for name in spec.ignore:
        require_column(header, name, ", ".join(names), "ignore")


def _require(header: Sequence[str], source: str, spec: Spec, keys: Iterable[str]) -> None:
    for key in keys:
        names = spec.columns[key]
        for column in filter(None, [names] if isinstance(names, str) else names):
            require_column(header, column, source, f"columns.{key}")
    for setting in (*_SERIES, "shown"):
        for column in getattr(spec, setting):
            require_column(header, column, source, setting)


def check_layouts(layouts: list[Layout], tables: list[Table], spec: Spec, ledger: Ledger) -> None:
    """Refuse a setting that none of the layouts of the tables of votes can use."""
    shapes = {layout.shape for layout in layouts}
    names = [table.name for table in tables]
    labelled = bool(shapes & {"votes", "grades", "wide", "questions"})
    in_one_cell = [len(layout.series) == 1 or len(layout.shown) == 1 for layout in layouts]
    with_sheets = (".xls", ".zip", *R_FILES)
    fits = {name: name in shapes for name in _SERIES} | {
        "outcomes": labelled,
        "grades": labelled,
        "winner_is": labelled or "best-worst" in shapes,
        "shown": any(layout.shown for layout in layouts),
        "sets": any(layout.shown for layout in layouts),
        "separator": any(in_one_cell) and not labelled,
        "unlisted": any(layout.is_long or layout.shown or layout.series for layout in layouts),
        "sheet": any(suffix in name.lower() for name in names for suffix in with_sheets),
    }
    idle = [name for name, fitting in fits.items() if getattr(spec, name) and not fitting]
    used = [column for layout in layouts for column in layout.used]
    header = [column for table in tables for column in table.header]
    idle += [
        f"columns.{key}"
        for key, name in spec.sources.items()
        if name and find_column(PARTS, key) and find_column(header, name)
        if not find_column(used, name)
    ]
    if idle:
        sources = listing(dict.fromkeys(layout.source for layout in layouts))
        raise InputError(
            f"The setting {listing(idle)} would do nothing, because {', '.join(names)} was read "
            f"in the layout {sources}, which cannot use it. If that is the right layout, take the "
            "setting out of the spec. If not, name the right columns under [columns]."
        )
    if spec.unlisted and not any(layout.may_leave_out for layout in layouts):
        ledger.warn(
            f"The setting 'unlisted' does nothing, as {', '.join(names)} says which items each "
            "rater saw. There, an item with an empty rank came last, and an item with no row or "
            "with an empty score was not seen."
        )


def check_names(votes: Votes, spec: Spec, ledger: Ledger) -> None:
    """Refuse settings for times or groups that no file has."""
    header = [*dict.fromkeys(ledger.headers), *votes.frame, *votes.unread, *spec.columns]
    header += [short for long, short in AXIS_NAMES.items() if find_column(header, long)]
    header += ["rank", "score"] if votes.ranked else []
    if spec.time_format and not any(
        find_column(header, name) for name in (*TIMING[:-1], spec.period or "time")
    ):
        raise InputError(
            "The spec has a time_format, but no file has a column 'time' or 'date'. If another "
            'column holds the times, name it in the spec, as [columns] time = "...".'
        )
    in_use = {column_key(name): name for name in (*needed_columns(votes.spec), "dimension")}
    for table in ("recodes", "bands", "groups"):
        for name in [name for name in getattr(spec, table) if not find_column(header, name)]:
            text = f"The spec has [{table}] for a column {name!r}, which the votes do not have."
            # These may be meant for a population, so only what looks like a slip is refused.
            close = get_close_matches(column_key(name), in_use.keys() - {column_key(name)}, 1, 0.8)
            if close:
                raise InputError(f"{text} Did you mean {in_use[close[0]]!r}?")
            ledger.warn(f"{text} Unless it is meant for the population, check the spelling.")
