"""Votes that say "both are bad": counted for each item, and then taken as ties or left out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from humaine.votes.ledger import Ledger
from humaine.votes.votes import Votes

# While votes are read, this column marks them, so that they pass the same filters as the others.
FLAG = "both were bad"


def without_dropped(votes: Votes) -> Votes:
    """Votes that are being read, less those that ``both_bad = "drop"`` will remove."""
    if FLAG not in votes.frame or votes.spec.both_bad != "drop":
        return votes
    return replace(votes, frame=votes.frame[~votes.frame[FLAG].to_numpy()])


def settled(votes: Votes, ledger: Ledger) -> Votes:
    """The votes with their table `both_bad`, and with the spec's choice for such votes applied."""
    if FLAG not in votes.frame:
        return votes
    flagged = votes.frame[FLAG].to_numpy()
    frame = votes.frame.drop(columns=FLAG)
    table = _by_item(frame, flagged)
    if votes.spec.both_bad == "drop":
        frame = ledger.leave_out(frame, {FLAG: flagged})
        ledger.require_votes(frame)
    else:
        ledger.record(frame, flagged, "counted as ties", FLAG)
    return replace(
        votes, frame=frame, both_bad=table if table["both_bad"].any() else votes.both_bad
    )


def _by_item(frame: pd.DataFrame, flagged: np.ndarray) -> pd.DataFrame:
    """People's votes on each item of each dimension: those that said "both are bad", and all."""
    items = frame["item_a"].cat.categories
    dimensions = frame["dimension"].cat.categories
    counts = frame["count"].to_numpy()
    if "judged_by" in frame:
        counts = counts * frame["judged_by"].isna().to_numpy()
    size = len(dimensions) * len(items)
    totals = {"both_bad": np.zeros(size, dtype=np.int64), "votes": np.zeros(size, dtype=np.int64)}
    for side in ("item_a", "item_b"):
        cell = (
            frame["dimension"].array.codes.astype(np.int32) * len(items) + frame[side].array.codes
        )
        totals["both_bad"] += np.bincount(cell[flagged], counts[flagged], size).astype(np.int64)
        totals["votes"] += np.bincount(cell, counts, size).astype(np.int64)
    index = pd.MultiIndex.from_product([dimensions, items], names=["dimension", "item"])
    return pd.DataFrame(totals, index).loc[totals["votes"] > 0].reset_index()
