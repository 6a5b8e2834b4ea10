"""Which votes on different dimensions answer one comparison."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from humaine.model.counts import ANONYMOUS, RANKING, distinct


def comparisons(frame: pd.DataFrame, id_columns: Sequence[str]) -> np.ndarray:
    """For each vote, a number that it shares with the same comparison's votes on other dimensions.

    A comparison is a pair of items, or a whole ranking, under the same ids. Among votes without
    ids, it is a run of rows on one pair with a new dimension in each, as a file with a column for
    each dimension gives. A vote whose comparison is on no other dimension gets `ANONYMOUS`.
    """
    a = frame["item_a"].array.codes
    b = frame["item_b"].array.codes
    dimension = frame["dimension"].array.codes
    # A rater's rankings on two dimensions have different ids, so other ids are preferred.
    id_columns = [name for name in id_columns if name != RANKING] or id_columns
    ids = [frame[name].array.codes.astype(np.int64) + 1 for name in id_columns]
    has_id = np.any(ids, axis=0) if ids else np.zeros(len(frame), dtype=bool)
    run = _runs(a, b, dimension, frame["count"].to_numpy()) * ~has_id
    is_pair = (frame["rank_a"] == 0).to_numpy() if "rank_a" in frame else True
    pair = np.minimum(a, b) * is_pair, np.maximum(a, b) * is_pair
    comparison, example = distinct(len(frame), run, *ids, *pair)
    is_shared = np.bincount(comparison, dimension != dimension[example][comparison]) > 0
    return np.where(is_shared[comparison], comparison, ANONYMOUS).astype(np.int32)


def _runs(a: np.ndarray, b: np.ndarray, dimension: np.ndarray, count: np.ndarray) -> np.ndarray:
    """A number for each run of single votes on one pair, in which no dimension comes twice."""
    continues = (a[1:] == a[:-1]) & (b[1:] == b[:-1]) & (count[1:] == 1) & (count[:-1] == 1)
    # A file lists its dimensions in one order, so going back in that order begins another run.
    position = pd.factorize(dimension)[0]
    continues &= position[1:] > position[:-1]
    return np.append(0, np.cumsum(~continues))
