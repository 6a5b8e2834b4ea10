"""Raters who always pick one side, always tie or go too fast, and rows that repeat."""

import re

import numpy as np
import pandas as pd

from humaine.tables import find_column, to_numbers, to_times
from humaine.tables.coded import as_labels
from humaine.votes.layout import TIME_TAKEN
from humaine.votes.votes import OUTCOMES, Votes, tallies

_TELLING = re.compile(r"^time$|(^|[\W_])(?i:id)$|[a-z]I[dD]$")


def rater_habits(votes: Votes) -> pd.DataFrame:
    """One row per rater: ``votes``, ``comparisons``, ``a``, ``tie``, ``b`` and two flags.

    One comparison may give a vote on each dimension, and those tend to agree. So the flags
    ``one_sided`` and ``always_tie`` need the spec's ``min_comparisons`` on a single dimension.
    """
    frame = votes.frame.assign(count=tallies(votes.frame, votes.ranked))
    counts = frame.groupby(["rater_id", "dimension", "outcome"], observed=True)["count"].sum()
    counts = counts.unstack(fill_value=0).reindex(columns=list(OUTCOMES), fill_value=0)
    counts.columns = pd.Index(OUTCOMES)
    by_rater = counts.groupby("rater_id", observed=True)
    habits = by_rater.sum()
    most = by_rater.max()
    enough = most >= votes.spec.exclude.min_comparisons
    one_sided = (enough["a"] & (habits["b"] == 0)) | (enough["b"] & (habits["a"] == 0))
    return habits.assign(
        votes=habits.sum(axis="columns"),
        comparisons=counts.sum(axis="columns").groupby("rater_id", observed=True).max(),
        one_sided=one_sided & votes.sided,
        always_tie=enough["tie"]
        & (frame["outcome"] == "tie").groupby(frame["rater_id"], observed=True).all(),
    )


def rater_pace(votes: Votes, comparisons: pd.Series) -> pd.Series | None:
    """Each rater's typical seconds per comparison, or None if the votes do not tell.

    It is the median of ``seconds``, else Prolific's time taken over the number of comparisons,
    else the median gap between the distinct times of a rater's votes.
    """
    frame = votes.frame
    raters = frame["rater_id"].array
    if "seconds" in frame:
        seconds = to_numbers(frame["seconds"], "number of seconds", missing=np.nan)
        return seconds.groupby(raters, observed=True).median().reindex(comparisons.index)
    if taken := find_column(frame, TIME_TAKEN):
        seconds = to_numbers(frame[taken], "time taken", missing=np.nan)
        return (
            seconds.groupby(raters, observed=True).median().reindex(comparisons.index) / comparisons
        )
    if "time" not in frame:
        return None
    times = to_times(frame["time"], votes.spec.time_format).array
    moments = pd.DataFrame({"rater": raters, "time": times}).dropna().drop_duplicates()
    moments = moments.sort_values("time")
    gaps = moments.groupby("rater", observed=True)["time"].diff().dt.total_seconds()
    return gaps.groupby(moments["rater"], observed=True).median().reindex(comparisons.index)


def can_tell_repeats(votes: Votes) -> bool:
    """Whether a rater, a time or an id tells a repeated row from two people who agree."""
    return any(_TELLING.search(column) for column in votes.frame)


def repeated_rows(votes: Votes) -> np.ndarray:
    """Which rows are the same as an earlier one in every column that was read."""
    columns = {
        name: as_labels(column).codes if column.dtype.kind == "O" else column.array
        for name, column in votes.frame.items()
    }
    return pd.DataFrame(columns).duplicated().to_numpy()
