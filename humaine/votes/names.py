"""The columns that a spec names, and where they are among those that were read."""

from collections.abc import Iterable
from difflib import get_close_matches

import pandas as pd

from humaine.errors import InputError, listing, option
from humaine.spec import Spec
from humaine.tables import column_key, find_column
from humaine.tables.labels import with_names
from humaine.votes.layout import AXIS_NAMES, PARTS, TIMING
from humaine.votes.votes import Votes

_OWN = ("item_a", "item_b", "outcome", "dimension", "rater_id", "count", "weight")
# These are read even if no setting names them, so that a population can be checked against them.
COUNTRY_COLUMNS = ("country", "country_of_residence")
# LMArena's measures of style, and its name for each side's count.
STYLE = {
    "style_length": "sum_assistant_{}_tokens",
    "style_headers": "header_count_{}",
    "style_lists": "list_count_{}",
    "style_bold": "bold_count_{}",
}


def own_columns(votes: Votes) -> list[str]:
    """The columns that make up these votes, and so cannot describe them."""
    graded = ["grade"] if votes.grades else []
    ranked = ["rank_a", "rank_b"] if votes.ranked else []
    return [*_OWN, *graded, *ranked]


def needed_columns(spec: Spec) -> list[str]:
    """Every column that the spec may need, from the votes or from a table joined to them."""
    names = [*spec.model_columns, *spec.keep, *spec.drop, *(table.on for table in spec.labels)]
    names += spec.smooth
    names += [*(spec.clusters or ()), *([spec.period] if spec.period else [])]
    names += [f"{name}_{side}" for name in spec.covariates for side in "ab"]
    keys = {column_key(name) for name in names}
    for long, short in AXIS_NAMES.items():
        names += [long, short] if keys & {column_key(long), short} else []
    if spec.style_control:
        fields = [field.format(side) for field in STYLE.values() for side in "ab"]
        names += [*fields, *(f"conv_metadata.{field}" for field in fields)]
    timed = spec.since or spec.until or spec.exclude.faster_than or spec.period
    return [*names, *(TIMING if timed else ())]


def time_column(frame: pd.DataFrame) -> str | None:
    """``time``, unless there is none or it is the time of day, and there is a ``date``."""
    date = find_column(frame, "date")
    if "time" not in frame:
        return date
    clock = frame["time"].iloc[:100].dropna().astype(str).str.match(r"\s*[0-9]{1,2}:[0-9]{2}")
    return date if date and clock.any() else "time"


def renamed(frame: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """Give columns the names in the spec's [columns], and the paper's axes their short names."""
    frame = with_names(frame, {k: c for k, c in spec.sources.items() if not find_column(PARTS, k)})
    for long, short in AXIS_NAMES.items():
        if not (find_column(frame, short) or find_column(spec.columns, long)):
            frame = with_names(frame, {short: long})
    return frame


def find(votes: Votes, name: str) -> str | None:
    """The column of the votes that `name` means: as it is called now, or was in the source."""
    if found := (name if name in votes.frame else find_column(votes.frame, name)):
        return found
    sources = {column: part for part, column in votes.columns.items()} | AXIS_NAMES
    source = find_column(sources, name)
    return find_column(votes.frame, sources[source]) if source else None


def require(votes: Votes, name: str, purpose: str) -> str:
    """As `find`, but refuse a column that is not there."""
    if found := find(votes, name):
        return found
    if find_column(votes.unread, name):
        raise InputError(
            f"The column {name!r} was not read, because it was not asked for or holds long text. "
            f"To use it {purpose}, name it in the spec that read_votes is given."
        )
    others = [c for c in (*votes.frame, *votes.unread) if c not in own_columns(votes)]
    raise InputError(
        f"The votes have no column {name!r} to use {purpose}{_suggestion(name, others)}. "
        + (f"Their other columns are {listing(others, 20)}. " if others else "")
        + f"If it is in a table of raters, join that with {option('raters')}."
    )


def require_axis(votes: Votes, name: str) -> str:
    """As `require`, for a column that must describe raters."""
    found = require(votes, name, "as an axis")
    if found == "rater_id":
        raise InputError(
            f"{name!r} identifies raters, and an axis must put many raters in each group. Use an "
            f"attribute such as age, joined with {option('raters')} if need be. Raters who vote "
            "more than once are already allowed for."
        )
    if column_key(found) == "share":
        raise InputError(
            f"An axis may not be called {name!r}, because a population uses that name for its "
            "shares. "
            f'Rename it in the spec, as [columns] portion = "{name}".'
        )
    if found in own_columns(votes):
        raise InputError(
            f"{name!r} is part of a vote, so it cannot be an axis. Name a column that puts the "
            "raters into groups, such as age."
        )
    return found


def _suggestion(name: str, names: Iterable[str]) -> str:
    close = get_close_matches(name, list(names), n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""


def on_top(spec: Spec, implied: Spec) -> Spec:
    """`spec` over what a source implies. A column with a role in `spec` loses any other."""
    given = spec.model_fields_set
    own = {_short_key(name) for name in spec.model_columns}
    lower = implied.given()
    if "within" not in given and implied.within and _short_key(implied.within) in own:
        lower["within"] = None
    if "by" not in given and implied.by:
        lower["by"] = [axis for axis in implied.by if _short_key(axis) not in own]
    return spec.over(Spec.parse(lower))


def _short_key(name: str) -> str:
    long = find_column(AXIS_NAMES, name)
    return column_key(AXIS_NAMES[long] if long else name)
