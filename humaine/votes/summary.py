"""What votes hold, as tables, before anything is fitted."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from humaine.errors import InputError
from humaine.votes.habits import can_tell_repeats, rater_habits, rater_pace, repeated_rows
from humaine.votes.ledger import Ledger
from humaine.votes.prepare import with_groups
from humaine.votes.votes import OUTCOMES, Votes, tallies

FAST_SECONDS = 2.0
_FEW_VOTES = 5


@dataclass(frozen=True, eq=False)
class Summary:
    """A description of votes.

    Attributes
    ----------
    votes
        The votes with their groups formed, and so with their whole ledger.
    dimensions, items, groups
        Votes, raters (where they are known) and the shares of outcomes in each. A ranking is one
        vote, while outcomes are those of its pairs. An item's ``note`` says why it needs a look.
    repeats
        How many rows are the same as an earlier one.
    repeats_are_telling
        Whether a rater, a time or an id sets such rows apart from people who agree.
    raters
        Each rater's counts, ``seconds`` per comparison, and the flags ``one_sided``,
        ``always_tie`` and ``too_fast``. None for anonymous votes.
    fast_seconds
        The pace under which a rater is too fast.
    no_pace
        Why raters' pace is not known, if it is not.
    """

    votes: Votes
    dimensions: pd.DataFrame
    items: pd.DataFrame
    groups: pd.DataFrame
    repeats: int
    repeats_are_telling: bool
    raters: pd.DataFrame | None
    fast_seconds: float
    no_pace: str | None


def summarise(as_read: Votes) -> Summary:
    """Describe votes under their own spec, whether or not their comparison graph is connected."""
    ledger = Ledger(as_read.ledger, as_read.ranked)
    votes = ledger.close(with_groups(as_read, as_read.spec, ledger))
    limit = votes.spec.exclude.faster_than or FAST_SECONDS
    raters, no_pace = _raters(votes, limit) if "rater_id" in votes.frame else (None, None)
    return Summary(
        votes=votes,
        dimensions=_tally(votes, ["dimension"], votes.sided),
        items=_items(votes),
        groups=_groups(votes),
        repeats=0 if votes.ranked else int(repeated_rows(as_read).sum()),
        repeats_are_telling=can_tell_repeats(as_read),
        raters=raters,
        fast_seconds=limit,
        no_pace=no_pace,
    )


def _tally(votes: Votes, by: list[str], sided: bool) -> pd.DataFrame:
    """Votes, raters and the shares of the outcomes, for each combination of `by`."""
    frame = votes.frame
    keys = [frame[name] for name in by]
    counts = pd.DataFrame({o: frame["count"] * (frame["outcome"] == o) for o in OUTCOMES})
    counts = counts.groupby(keys, observed=True).sum()
    table = pd.DataFrame({"votes": tallies(frame, votes.ranked)}, frame.index)
    table = table.groupby(keys, observed=True).sum()
    if "rater_id" in frame:
        table["raters"] = frame["rater_id"].groupby(keys, observed=True).nunique()
    shares = counts.div(counts.sum(axis="columns"), axis="index")
    table["tie rate"] = shares["tie"]
    if sided:
        table[["a wins", "b wins"]] = shares[["a", "b"]]
    return table.rename_axis(by).reset_index()


def _items(votes: Votes) -> pd.DataFrame:
    frame = votes.frame
    names = frame["item_a"].cat.categories
    outcome = frame["outcome"].array.codes
    counts = np.zeros(3 * len(names))
    for side, result in (("item_a", outcome), ("item_b", 2 - outcome)):
        cells = frame[side].array.codes.astype(np.int32) * 3 + result
        counts += np.bincount(cells, frame["count"], len(counts))
    table = pd.DataFrame(counts.reshape(-1, 3).astype(int), columns=["wins", "ties", "losses"])
    pairs = table.sum(axis="columns")
    seen = _rankings_of_items(frame) if votes.ranked else pairs
    notes = {
        "few votes": seen < max(min(_FEW_VOTES, seen.median() / 2), seen.median() / 20),
        "never loses": table["wins"] == pairs,
        "never wins": table["losses"] == pairs,
        "always ties": table["ties"] == pairs,
    }
    note = [", ".join(compress(notes, row)) for row in zip(*notes.values(), strict=True)]
    table = pd.DataFrame({"item": names, "votes": seen}).join(table)
    return table.assign(**{"tie rate": table["ties"] / pairs, "note": note})


def _rankings_of_items(frame: pd.DataFrame) -> pd.Series:
    sides = pd.concat(frame.assign(item=frame[side].array.codes) for side in ("item_a", "item_b"))
    once = (sides["rank_a"] == 0) | ~sides.duplicated(["ranking_id", "item"])
    return sides[once].groupby("item")["count"].sum().reset_index(drop=True)


def _groups(votes: Votes) -> pd.DataFrame:
    spec = votes.spec
    tables = []
    within = [spec.within] if spec.within else []
    for axis in spec.by or within:
        columns = list(dict.fromkeys([*within, axis]))
        table = _tally(votes, columns, sided=False)
        names = table[columns].astype(str).agg(": ".join, axis="columns")
        head = pd.DataFrame({"axis": axis, "group": names})
        tables.append(head.join(table.iloc[:, len(columns) :]))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _raters(votes: Votes, limit: float) -> tuple[pd.DataFrame, str | None]:
    habits = rater_habits(votes)
    try:
        pace = rater_pace(votes, habits["comparisons"])
        no_pace = "The votes have no column 'seconds' or 'time'." if pace is None else None
    except InputError as error:  # A fit would not need these times, so the rest is still shown.
        pace = None
        no_pace = str(error)
    habits["seconds"] = np.nan if pace is None else pace
    return habits.assign(too_fast=habits["seconds"] < limit), no_pace
