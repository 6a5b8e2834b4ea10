"""Ranks from scores. Rank 1 is the best, and of two equal scores the earlier item leads."""

import numpy as np

from humaine.compiling import compiled_in_order

_MOST_COUNTED = 250  # Past so many items, sorting is quicker than counting who is ahead.


def places(scores: np.ndarray) -> np.ndarray:
    """The rank of each score along the last axis."""
    best_first = np.argsort(-scores, axis=-1, kind="stable")
    return 1 + np.argsort(best_first, axis=-1)


def ranks(scores: np.ndarray) -> np.ndarray:
    """The rank of each item in each draw, for scores of (scope, item, draw)."""
    if scores.shape[1] <= _MOST_COUNTED:
        return _ranks_by_counting(scores)
    best_first = np.argsort(np.ascontiguousarray(-scores.swapaxes(1, 2)))
    rank = np.empty(best_first.shape, dtype=np.int32)
    np.put_along_axis(rank, best_first, np.arange(1, scores.shape[1] + 1), axis=-1)
    return rank.swapaxes(1, 2)


@compiled_in_order
def _ranks_by_counting(scores: np.ndarray) -> np.ndarray:
    scopes, items, draws = scores.shape
    rank = np.ones(scores.shape, dtype=np.int16)
    for scope in range(scopes):
        for i in range(items):
            for j in range(i):
                for draw in range(draws):
                    behind = scores[scope, j, draw] >= scores[scope, i, draw]
                    rank[scope, i, draw] += behind
                    rank[scope, j, draw] += not behind
    return rank
