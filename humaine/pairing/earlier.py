"""Earlier votes, as events for a selector."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from humaine.errors import HumaineWarning, InputError, listing
from humaine.pairing.events import Event, Paused, Voted
from humaine.pairing.settings import check_size
from humaine.pairing.spelling import on_dimension, spellings
from humaine.pairing.state import State
from humaine.tables import UNKNOWN, find_column, to_groups
from humaine.votes import Votes, read_votes, split_judges

# TrueSkill takes votes one at a time, and forgets all but the last few thousand.
_MOST_MATCHES = 100_000
# Votes that share a conversation or a ranking resemble each other as those on one prompt do.
_PROMPTS = ("prompt_id", "conversation_id", "ranking_id")
_WHOSE = "The earlier votes"


def earlier_events(source: Any, by: Sequence[str], state: State) -> list[Event]:
    """People's votes on the driving dimension, and a guide for each judge among them."""
    people, judges = split_judges(source if isinstance(source, Votes) else read_votes(source))
    events = [] if people is None else _votes(people, by, state)
    if not judges:
        return events
    from humaine.pairing.judges import guides

    guiding = state.settings.policy in ("ranking", "best")
    warnings.warn(
        f"{_WHOSE} hold verdicts of {listing(judges)}. They do not count as people's votes, and "
        + ("serve as a guide." if guiding else "are left out."),
        HumaineWarning,
        stacklevel=3,
    )
    return [*events, *(guides(judges, state) if guiding else ())]


def _votes(votes: Votes, by: Sequence[str], state: State) -> list[Event]:
    """After a pause for each item that the selector lacks."""
    frame = on_dimension(votes.frame, state.settings.dimension, _WHOSE)
    rng = np.random.default_rng(state.settings.seed)
    if not votes.sided:
        frame = _on_random_sides(frame, rng)
    if state.settings.policy == "trueskill":
        frame = _as_matches(frame, rng)
    spelling = spellings(frame, state.items, _WHOSE)
    groups = _groups(frame, by, votes)
    retired = sorted(set(spelling.values()) - set(state.items))
    named = state.groups.keys() | {name for names in set(groups) for name in names}
    check_size(len(state.items) + len(retired), len(named))
    if retired:
        warnings.warn(
            f"Only the earlier votes have {listing(retired)}. Those votes still count, but those "
            "items will not be shown.",
            HumaineWarning,
            stacklevel=4,
        )
    grades = frame["grade"].tolist() if votes.grades else [None] * len(frame)
    rows = zip(
        frame["item_a"], frame["item_b"], frame["outcome"], _ids(frame, "rater_id"), groups,
        frame["count"].tolist(), _ids(frame, *_PROMPTS), grades, strict=True,
    )  # fmt: skip
    earlier = [
        Voted(spelling[a], spelling[b], outcome, rater, of, count=n, prompt=prompt, grade=grade)
        for a, b, outcome, rater, of, n, prompt, grade in rows
    ]
    return [*map(Paused, retired), *earlier]


def _ids(frame: pd.DataFrame, *columns: str) -> list[str | None]:
    """The first of these columns that the votes have."""
    column = next((frame[name] for name in columns if name in frame), [None] * len(frame))
    return [None if pd.isna(id) else str(id) for id in column]


def _on_random_sides(frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Votes that have no sides, with a random half of them turned round.

    Rankings, and files of winners and losers, name the winner first. In the selector's log that
    would pass for a liking for the first side.
    """
    turned = frame.assign(
        item_a=frame["item_b"],
        item_b=frame["item_a"],
        outcome=frame["outcome"].map({"a": "b", "tie": "tie", "b": "a"}),
        count=rng.binomial(frame["count"], 0.5),
    )
    if "grade" in frame:
        turned["grade"] = -frame["grade"]
    both = pd.concat([frame.assign(count=frame["count"] - turned["count"]), turned])
    return both[both["count"] > 0].sort_index(kind="stable")


def _as_matches(frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """One row a vote, shuffled: TrueSkill would take a run of wins in a sorted file for a trend."""
    ends = frame["count"].cumsum().to_numpy()
    if ends[-1] > _MOST_MATCHES:
        warnings.warn(
            f"TrueSkill starts from a random {_MOST_MATCHES:,} of the {ends[-1]:,} earlier votes.",
            HumaineWarning,
            stacklevel=5,
        )
    chosen = rng.choice(ends[-1], min(ends[-1], _MOST_MATCHES), replace=False)
    return frame.iloc[np.searchsorted(ends, chosen, side="right")].assign(count=1)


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
