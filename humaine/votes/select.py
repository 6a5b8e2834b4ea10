"""The votes that the spec asks for: by date, and by `[exclude]`. Nothing goes unasked."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing, option
from humaine.spec import Spec
from humaine.tables import label_key, to_times
from humaine.tables.coded import per_row, rows_where
from humaine.tables.delimited import open_text
from humaine.votes.both_bad import without_dropped
from humaine.votes.filters import Filter, Reasons, filter_votes
from humaine.votes.habits import can_tell_repeats, rater_habits, rater_pace, repeated_rows
from humaine.votes.ledger import Ledger
from humaine.votes.missing import looks_empty
from humaine.votes.names import time_column
from humaine.votes.raters import require_rater_ids
from humaine.votes.votes import Votes


def select(votes: Votes, filters: Iterable[Filter], ledger: Ledger) -> Votes:
    """Apply the `filters` that had to wait, and then the spec's dates and exclusions.

    Raters' habits are judged last, on the votes that remain.
    """
    steps: list[Callable[[Votes, Ledger], Reasons]] = [
        _repeats,
        lambda votes, ledger: filter_votes(votes, filters, ledger),
        lambda votes, _: outside_dates(votes.frame, votes.spec),
        _listed,
        _habits,
    ]
    for step in steps:
        if reasons := step(votes, ledger):
            votes = replace(votes, frame=ledger.leave_out(votes.frame, reasons))
            ledger.require_votes(votes.frame)
    return votes


def _repeats(votes: Votes, ledger: Ledger) -> Reasons:
    if not votes.spec.exclude.repeats:
        return {}
    if votes.ranked:
        raise InputError(
            "Repeated rows can be left out of votes on pairs, but not of rankings. Take repeats "
            "out of the spec's [exclude]."
        )
    if not can_tell_repeats(votes):
        raise InputError(
            "These votes have no rater, time or id that would tell a repeated row from two "
            "people who agree. Take repeats out of the spec's [exclude]."
        )
    return {"repeats an earlier row": repeated_rows(votes)}


def outside_dates(frame: pd.DataFrame, spec: Spec) -> Reasons:
    """The rows that the spec's `since` and `until` leave out."""
    if not (spec.since or spec.until):
        return {}
    if not (column := time_column(frame)):
        raise InputError(
            "The votes were read without a column 'time', so they cannot be chosen by date. "
            'If another column holds the times, name it in the spec as [columns] time = "...".'
        )
    times = to_times(frame[column], spec.time_format)
    reasons = {"the time is empty": times.isna()}
    if spec.since:
        reasons[f"before {spec.since}"] = times < _moment(spec.since)
    if spec.until:
        reasons[f"after {spec.until}"] = times > _moment(spec.until) + _rest_of_day(spec.until)
    return {reason: rows.to_numpy() for reason, rows in reasons.items()}


def _moment(text: str) -> pd.Timestamp:
    return pd.to_datetime(datetime.fromisoformat(text), utc=True)


def _rest_of_day(text: str) -> np.timedelta64:
    try:
        date.fromisoformat(text)
    except ValueError:
        return np.timedelta64(0, "us")
    return np.timedelta64(1, "D") - np.timedelta64(1, "us")


def _listed(votes: Votes, ledger: Ledger) -> Reasons:
    exclude = votes.spec.exclude
    frame = votes.frame
    reasons = {}
    if exclude.items:
        alike = defaultdict(set)
        for item in frame["item_a"].cat.categories.tolist():
            alike[label_key(item)].add(item)
        chosen: set[str] = set()
        for name in exclude.items:
            chosen |= {name} & alike[label_key(name)] or alike[label_key(name)]
            # In rankings, a word such as undervote has already become an empty place.
            if not alike[label_key(name)] and not (votes.ranked and looks_empty(name)):
                ledger.warn(
                    f"The spec excludes the item {name!r}, which no vote has. Check the spelling."
                )
        a, b = (rows_where(frame[side].array, chosen.__contains__) for side in ("item_a", "item_b"))
        reasons["the spec excludes an item"] = a | b
    if exclude.raters:
        require_rater_ids(frame, "[exclude] raters")
        ids = _ids_in(exclude.raters, votes.spec)
        raters = frame["rater_id"].array
        if absent := sorted(ids - set(raters.categories)):
            ledger.warn(
                f"Of the raters to exclude, {len(absent):,} have no votes. Check that their ids "
                "are spelled as they are in the votes.",
                f"Raters to exclude who have no votes: {listing(absent, 20)}.",
            )
        reasons["the spec excludes the rater"] = rows_where(raters, ids.__contains__)
    return reasons


def _ids_in(path: str, spec: Spec) -> set[str]:
    try:
        with open_text(Path(path), spec.encoding) as file:
            return {line.strip() for line in file} - {"", "rater_id"}
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read the raters to exclude from {path}: {error}.") from None


def _habits(votes: Votes, ledger: Ledger) -> Reasons:
    exclude = votes.spec.exclude
    if not (exclude.one_sided or exclude.always_tie or exclude.faster_than):
        return {}
    require_rater_ids(votes.frame, "excluding raters by their habits")
    judged = without_dropped(votes)
    habits = rater_habits(judged)
    flags = {}
    if exclude.one_sided:
        flags["the rater always picks one side"] = habits["one_sided"]
    if exclude.always_tie:
        flags["the rater always ties"] = habits["always_tie"]
    if limit := exclude.faster_than:
        if (pace := rater_pace(judged, habits["comparisons"])) is None:
            raise InputError(
                "[exclude] faster_than needs to know how long raters took. Give the votes a column "
                f"'seconds' or 'time', or join Prolific's export with {option('raters')}."
            )
        flags[f"the rater takes under {limit:g} s a comparison"] = pace < limit
    raters = votes.frame["rater_id"].array
    return {
        reason: per_row(raters, raters.categories.isin(flagged.index[flagged]), False)
        for reason, flagged in flags.items()
    }
