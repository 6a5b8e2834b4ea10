"""A pair selector's log as rows of votes, so that its saved file is read like any other."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

from humaine.errors import HumaineWarning, InputError, listing
from humaine.tables.labels import find_column

Record = dict[str, Any]

# The newest format of a selector's log. `humaine.pairing.events` says what each one added.
FORMAT_VERSION = 3

_PLAIN_WINS = {"a": 1, "b": -1}
# An axis of one of these names would be read as part of the vote, so it gets another.
_COLUMNS = (
    "item_a", "item_b", "outcome", "grade", "dimension", "count", "rater_id", "prompt_id",
    "conversation_id", "ranking_id", "judged_by", "weight", "time", "seconds", "simulated",
    "both_orders",
)  # fmt: skip


def votes_if_logged(records: Iterator[Record], name: str) -> Iterator[Record]:
    """The records of the file `name` as they are or, if it is a saved selector, its votes."""
    first = next(records, None)
    if first is None:
        return records
    if first.get("kind") != "selector" or not {"version", "settings", "events"} <= first.keys():
        return chain([first], records)
    events = list(records)
    try:
        if int(first["version"]) > FORMAT_VERSION:
            raise InputError(f"{name} was saved by a later release. Upgrade humaine.")
        if len(events) != int(first["events"]):
            raise InputError(
                f"{name} holds {len(events):,} events, but was saved with {first['events']}, so it "
                "has been cut short or edited. Restore it from a complete copy."
            )
        rows = logged_votes(events, first["settings"]["dimension"])
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{name} is not as a pair selector saves it. Restore a copy.") from None
    if not rows:
        raise InputError(f"{name} is a saved pair selector that has recorded no votes.")
    return iter(rows)


def logged_votes(events: Iterable[Record], driver: str) -> list[Record]:
    """A row for each vote that counts.

    Parameters
    ----------
    events
        The selector's events, as they are stored.
    driver
        The dimension that drives selection, which its votes do not name.
    """
    rows = []
    answered = set()
    for event in events:
        if event["kind"] != "voted":
            continue
        dimension = event.get("dimension", driver)
        if "assignment" in event:
            # Of two votes that raced for one assignment, only the first counts.
            if (event["assignment"], dimension) in answered:
                continue
            answered.add((event["assignment"], dimension))
        row = {
            "item_a": event["a"],
            "item_b": event["b"],
            "outcome": event["outcome"],
            "dimension": dimension,
            "count": event.get("count", 1),
        }
        for column, field in (("grade", "grade"), ("rater_id", "rater"), ("prompt_id", "prompt")):
            if field in event:
                row[column] = event[field]
        rows.append(row | _group_columns(tuple(event.get("groups", ()))))
    _keep_grades_or_outcomes(rows)
    return rows


def _keep_grades_or_outcomes(rows: list[Record]) -> None:
    """Leave the rows one of the two columns: ``grade`` if any dimension is graded."""
    graded = {row["dimension"] for row in rows if abs(int(row.get("grade", 0))) > 1}
    ungraded_wins = (row for row in rows if "grade" not in row and row["outcome"] in _PLAIN_WINS)
    # A win of unknown size cannot be fitted beside grades.
    if mixed := graded & {row["dimension"] for row in ungraded_wins}:
        graded -= mixed
        warnings.warn(
            f"Only some of the wins on {listing(sorted(mixed))} have a grade, so all are read as "
            "plain wins.",
            HumaineWarning,
            stacklevel=2,
        )
    for row in rows:
        grade = row.pop("grade", None)
        if graded:
            outcome = row.pop("outcome")
            if grade is None or row["dimension"] not in graded:
                grade = _PLAIN_WINS.get(outcome, outcome)
            row["grade"] = str(grade)


@lru_cache(maxsize=4096)
def _group_columns(groups: tuple[str, ...]) -> dict[str, str]:
    """A column for each axis. Groups that name no axis go in ``group``, ``group_2`` and so on."""
    columns = {}
    times_seen: Counter[str] = Counter()
    for name in groups:
        axis, separator, group = name.partition(": ")
        if not separator:
            axis = "group"
            group = name
        elif find_column(_COLUMNS, axis):
            axis = f"{axis}_group"
        times_seen[axis] += 1
        columns[axis if times_seen[axis] == 1 else f"{axis}_{times_seen[axis]}"] = group
    return columns
