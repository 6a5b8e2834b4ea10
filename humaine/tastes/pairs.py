"""The pairs of items that ballots compare, whether they are single votes or rankings."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from humaine.model.counts import ANONYMOUS, RANKING, Counts, distinct, renumbered
from humaine.tastes.limits import refuse_many_ranked_pairs


class Pairs(NamedTuple):
    """Each is of one `ballot`, between two `places` (side, pair) in that ballot's row."""

    ballot: np.ndarray
    places: np.ndarray
    step: np.ndarray
    votes: np.ndarray
    ranking: np.ndarray | None = None


def plain_pairs(counts: Counts) -> Pairs:
    """The votes of the raters who have an id."""
    ballot = np.flatnonzero(counts.ballots.named)
    places = np.repeat([[0], [1]], len(ballot), axis=1)
    return Pairs(ballot, places, _steps(counts.ballot_grades[ballot]), counts.ballots.count[ballot])


def _steps(grades: np.ndarray) -> np.ndarray:
    """Grades as steps from the middle, leaving no gap for a size that nobody used."""
    sizes = np.union1d(np.abs(grades), [0])
    return np.sign(grades).astype(int) * np.searchsorted(sizes, np.abs(grades))


def ranked_pairs(counts: Counts) -> Pairs:
    """The decided pairs of rankings. A ranking that was counted several times is written out."""
    ballots = counts.ballots
    if counts.placed is None:
        ballot = np.flatnonzero(counts.ballot_grades)
        places = np.repeat([[0], [1]], len(ballot), axis=1)
        step = np.sign(counts.ballot_grades[ballot]).astype(int)
        ranking = with_singletons(ballots.others[RANKING])[ballot]
    else:
        ahead, behind = np.triu_indices(len(counts.shown), 1)
        decided = (ahead[:, None] < counts.placed) & (counts.shown[behind] >= 0)
        if counts.worst is not None:
            decided |= behind[:, None] == counts.worst
        pair, ballot = np.nonzero(decided[:, ballots.row])
        places = np.array([ahead[pair], behind[pair]])
        step = np.ones(len(ballot), dtype=int)
        ranking = ballot
    copies = ballots.count[ballot]
    refuse_many_ranked_pairs(int(copies.sum()))
    pair = np.repeat(np.arange(len(ballot)), copies)
    copy = np.arange(len(pair)) - (np.cumsum(copies) - copies)[pair]
    ranking = distinct(len(pair), ranking[pair], copy)[0]
    return Pairs(ballot[pair], places[:, pair], step[pair], np.ones(len(pair), int), ranking)


def neighbours(
    ranking: np.ndarray, shown: np.ndarray, step: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which pairs of rankings are of adjacent tiers. The others follow from those.

    A tier is the items of a ranking that beat equally many. Also returned, for each pair that is
    kept, are its two tiers, and its part in the log chance of its ranking under shuffling, which is
    Π (size of a tier)! / n!.
    """
    both = np.tile(ranking, 2)
    slot, first = distinct(len(both), both, shown.ravel())
    owner = both[first]
    wins = np.bincount(slot, np.r_[step > 0, step < 0]).astype(int)
    tier, member = distinct(len(owner), owner, wins)
    tiers = tier[slot].reshape(2, -1)
    kept = np.abs(tiers[0] - tiers[1]) == 1
    orders_within_tiers = np.bincount(owner[member], gammaln(np.bincount(tier) + 1))
    log_chance = orders_within_tiers - gammaln(np.bincount(owner) + 1)
    pairs = np.bincount(ranking[kept])
    return kept, tiers[:, kept], log_chance[ranking[kept]] / pairs[ranking[kept]]


def with_singletons(ids: np.ndarray) -> np.ndarray:
    """Numbers without gaps, in which a vote without an id is a cluster of its own."""
    own = ids.max() + 1 + np.arange(len(ids))
    return renumbered(np.where(ids == ANONYMOUS, own, ids))
