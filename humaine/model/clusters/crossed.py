"""Cluster-robust sums over several kinds of cluster at once, such as raters and prompts."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from humaine.model.counts import ANONYMOUS, distinct


def overlaps(ids: Sequence[np.ndarray]) -> Iterator[tuple[int, np.ndarray]]:
    """Signs and clusterings, whose signed sum counts two votes once if they share any cluster.

    Raters and prompts each count the votes that share both, so those are taken off again. That is
    inclusion and exclusion, as in Cameron, Gelbach and Miller (2011).

    Parameters
    ----------
    ids
        For each kind, each vote's cluster. A vote that is `ANONYMOUS` in one kind is so in every
        clustering that involves that kind.
    """
    yield from ((1, cluster) for cluster in ids)
    for size in range(2, len(ids) + 1):
        for chosen in combinations(ids, size):
            joint, _ = distinct(len(ids[0]), *(cluster - ANONYMOUS for cluster in chosen))
            has_all = np.min(chosen, axis=0) != ANONYMOUS
            yield (-1) ** (size + 1), np.where(has_all, joint, ANONYMOUS)
