"""Earlier votes, as events for a selector."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from humaine.errors import HumaineWarning, InputError, listing
from humaine.pairing.events import Event, Paused, Voted
from humaine.pairing.settings import MAX_GROUPS, MAX_ITEMS
from humaine.pairing.state import State
from humaine.tables import UNKNOWN, find_column, label_key, to_groups
from humaine.votes import Votes, read_votes

# TrueSkill takes votes one at a time, and forgets all but the last few thousand.
_MOST_MATCHES = 100_000


def earlier_events(source: Any, by: Sequence[str], state: State) -> list[Event]:
    """The votes on the driving dimension, after a pause for each item that the selector lacks."""
    votes = source if isinstance(source, Votes) else read_votes(source)
    frame = _driving(votes.frame, state.settings.dimension)
    if state.settings.policy == "trueskill":
        frame = _as_matches(frame, np.random.default_rng(state.settings.seed))
    spelling = _spellings({*frame["item_a"], *frame["item_b"]}, state.items)
    retired = sorted(set(spelling.values()) - set(state.items))
    _check_items(retired, len(spelling), state.items)
    groups = _groups(frame, by, votes)
    if len(state.groups.keys() | {name for names in set(groups) for name in names}) > MAX_GROUPS:
        raise InputError(f"The votes have over {MAX_GROUPS} groups. Use wider ones.")
    raters = frame["rater_id"] if "rater_id" in frame else [None] * len(frame)
    rows = zip(
        frame["item_a"], frame["item_b"], frame["outcome"], raters, groups, frame["count"].tolist(),
        strict=True,
    )  # fmt: skip
    earlier = [
        Voted(spelling[a], spelling[b], outcome, None if pd.isna(who) else str(who), of, count=n)
        for a, b, outcome, who, of, n in rows
    ]
    return [*map(Paused, retired), *earlier]


def _driving(frame: pd.DataFrame, dimension: str) -> pd.DataFrame:
    names = list(frame["dimension"].unique())
    chosen = [name for name in names if label_key(name) == label_key(dimension)]
    if not chosen:
        raise InputError(
            f"The earlier votes have no dimension {dimension!r}. "
            f"Set the dimension that drives selection to one of {listing(names)}."
        )
    return frame[frame["dimension"].isin(chosen)]


def _as_matches(frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """One row a vote, shuffled: TrueSkill would take a run of wins in a sorted file for a trend."""
    ends = frame["count"].cumsum().to_numpy()
    if ends[-1] > _MOST_MATCHES:
        warnings.warn(
            f"TrueSkill starts from a random {_MOST_MATCHES:,} of the {ends[-1]:,} earlier votes.",
            HumaineWarning,
            stacklevel=4,
        )
    chosen = rng.choice(ends[-1], min(ends[-1], _MOST_MATCHES), replace=False)
    return frame.iloc[np.searchsorted(ends, chosen, side="right")].assign(count=1)


def _spellings(voted: Iterable[str], items: Sequence[str]) -> dict[str, str]:
    """Each name in the votes as the selector spells it, where only case or spacing differs."""
    known = {label_key(item): item for item in items if item not in voted}
    spelling = {}
    for name in sorted(voted):
        spelling[name] = name if name in items else known.pop(label_key(name), name)
    return spelling


def _check_items(retired: Sequence[str], voted: int, items: Sequence[str]) -> None:
    if len(retired) == voted:
        raise InputError(
            f"The earlier votes are on {listing(retired)}, and none of these is among the items "
            f"{listing(items)}. Spell them alike."
        )
    if len(items) + len(retired) > MAX_ITEMS:
        raise InputError(f"With those of the earlier votes there are over {MAX_ITEMS:,} items.")
    if retired:
        warnings.warn(
            f"Only the earlier votes have {listing(retired)}. Their votes count, and they will "
            "not be shown.",
            HumaineWarning,
            stacklevel=4,
        )


def _groups(frame: pd.DataFrame, by: Sequence[str], votes: Votes) -> list[tuple[str, ...]]:
    """Each vote's groups, named as a mapping from axis to group would name them."""
    columns = []
    for axis in by:
        column = find_column(frame.columns, axis)
        if column is None:
            raise InputError(
                f"The earlier votes have no column {axis!r}, only {listing(frame, 20)}."
            )
        columns.append(to_groups(frame[column], column, votes.spec).tolist())
    if not columns:
        return [()] * len(frame)
    return [
        tuple(f"{axis}: {group}" for axis, group in zip(by, row, strict=True) if group != UNKNOWN)
        for row in zip(*columns, strict=True)
    ]
