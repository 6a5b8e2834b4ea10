"""Votes as plain values, to compare with what a test expects."""

from collections import Counter
from pathlib import Path

import pandas as pd

EXAMPLES = Path(__file__).parents[2] / "data" / "votes"
HEAD = "item_a,item_b,outcome"


def rows(votes, *more):
    frame = votes.frame[["item_a", "item_b", "outcome", *more]].astype(object)
    return list(frame.where(frame.notna(), None).itertuples(index=False, name=None))


def tally(votes):
    found = Counter()
    for *vote, count in rows(votes, "count"):
        found[tuple(vote)] += count
    return found


def column(votes, name):
    return [row[-1] for row in rows(votes, name)]


def ledger(votes):
    return {entry.reason: entry.rows for entry in votes.ledger}


def with_columns(**columns):
    """A frame in which x beats y once for each value of the columns."""
    return pd.DataFrame({"item_a": "x", "item_b": "y", "outcome": "a"} | columns)
