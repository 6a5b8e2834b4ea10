"""The raters as they came: their cells, and how many of them stand behind each score."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from humaine.model import Counts
from humaine.model.counts import RANKING

_RATERS_IN_A_BATCH = 50_000


def sample_cells(counts: Counts) -> pd.DataFrame:
    """The fitted cells with their `share` of the raters, each counted once at their mean weight."""
    share_of_rater, weight = counts.rater_shares
    total = counts.by_cell(share_of_rater * weight)
    if counts.cell_weight is not None:
        total = total * counts.cell_weight
    return counts.cells.assign(share=total / total.sum())


def total_votes(counts: Counts) -> int:
    """The number of votes, a ranking being one."""
    return _with_votes_as_raters(counts).ballots.n_raters


def are_rankings(counts: Counts) -> bool:
    """Whether every vote is a ranking, be it fitted whole or as its pairs."""
    ranking = counts.ballots.others.get(RANKING)
    return counts.placed is not None or (ranking is not None and bool(ranking.min() >= 0))


def known_raters(counts: Counts, raters: Any) -> Any:
    """A column of numbers of raters. It is empty without rater ids, when they are not known."""
    return raters if counts.ballots.n_named else pd.array([pd.NA] * len(raters), dtype="Int64")


def raters_in(counts: Counts, inside: np.ndarray) -> np.ndarray:
    """The number of raters in each scope, given which cells it holds: (scope, cell).

    A vote without a rater id counts as a rater.
    """
    ballots = counts.ballots
    anonymous = inside @ counts.by_cell(ballots.count * ~ballots.named)
    rater_by_cell = _voted_in(counts, counts.cell, len(counts.cells))
    return anonymous.astype(int) + _distinct_raters(rater_by_cell, sparse.csr_array(inside.T))


def votes_in(counts: Counts, inside: np.ndarray) -> np.ndarray:
    """The number of votes in each scope, a ranking being one, given its cells: (scope, cell)."""
    return raters_in(_with_votes_as_raters(counts), inside)


def item_support(counts: Counts, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The votes on each item, a ranking being one, and their raters: each as (scope, item)."""
    votes = _raters_by_item(_with_votes_as_raters(counts), inside)
    return votes, _raters_by_item(counts, inside) if counts.ballots.n_named else votes


def _with_votes_as_raters(counts: Counts) -> Counts:
    """Each ranking as one rater, however many pairs it has, and each other vote as its own."""
    ballots = counts.ballots
    ballots = ballots.by(RANKING) if RANKING in ballots.others else ballots.anonymous()
    return replace(counts, ballots=ballots)


def _raters_by_item(counts: Counts, inside: np.ndarray) -> np.ndarray:
    ballots = counts.ballots
    n_items = len(counts.items)
    # There is a bin for each item in each cell, and one more for what pads a short ranking.
    n_bins = len(counts.cells) * n_items
    bins = np.where(counts.shown < 0, n_bins, counts.cell.astype(np.int64) * n_items + counts.shown)

    anonymous_by_row = np.bincount(ballots.row, ballots.count * ~ballots.named, len(counts.cell))
    anonymous_by_bin = sum(np.bincount(side, anonymous_by_row, n_bins + 1) for side in bins)
    anonymous = inside @ np.reshape(anonymous_by_bin, -1)[:n_bins].reshape(-1, n_items)

    rater_by_bin = _voted_in(counts, bins, n_bins + 1)[:, :n_bins]
    same_item = sparse.eye_array(n_items, dtype=bool)
    bin_by_scope_and_item = sparse.kron(sparse.csr_array(inside.T), same_item, "csr")
    named = _distinct_raters(rater_by_bin, bin_by_scope_and_item).reshape(-1, n_items)
    return anonymous.astype(int) + named


def _voted_in(counts: Counts, bins: np.ndarray, n_bins: int) -> sparse.csr_array:
    """Whether each named rater has a vote in each bin, given the bin or bins of each row."""
    ballots = counts.ballots
    bins_of_ballots = bins.astype(np.int32)[..., ballots.row[ballots.named]]
    raters = np.broadcast_to(ballots.rater[ballots.named], bins_of_ballots.shape)
    entries = (np.ones(raters.size, dtype=bool), (raters.ravel(), bins_of_ballots.ravel()))
    return sparse.csr_array(entries, shape=(ballots.n_named, n_bins))


def _distinct_raters(rater_by_bin: sparse.csr_array, bin_by_set: sparse.csr_array) -> np.ndarray:
    """For each set of bins, the number of raters who have a vote in any of them."""
    total = np.zeros(bin_by_set.shape[1], dtype=int)
    for start in range(0, rater_by_bin.shape[0], _RATERS_IN_A_BATCH):
        rater_by_set = rater_by_bin[start : start + _RATERS_IN_A_BATCH] @ bin_by_set
        total += np.bincount(rater_by_set.indices, minlength=len(total))
    return total
