"""Rankings, which the reader gives as pairs: completed as pairs, or put back as lists of places.

Plackett-Luce misstates the round robin of a mix of camps, and a ranking's pairs do not. So the
pairs are fitted by default, with each ranking as a cluster.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from humaine.errors import InputError, option
from humaine.model.counts import FEWEST_CLUSTERS, RANKING, RATER, distinct, renumbered
from humaine.spec import Spec

_MOST_PADDED = 60_000_000  # Rankings × the square of the longest.
_MOST_PAIRS = 20_000_000
_TIE = "tie"


class Entries(NamedTuple):
    """Each item of each ranking, in the order of the rankings and then of their places.

    `ranking` counts from 0, and `item` is a code of the column ``item_a``.
    """

    ranking: np.ndarray
    item: np.ndarray
    is_ranked: np.ndarray


class Places(NamedTuple):
    """For each ranking, a row of the votes; its items, as (place, ranking); how many are ranked."""

    frame: pd.DataFrame
    shown: np.ndarray
    placed: np.ndarray


def is_ranked(frame: pd.DataFrame) -> bool:
    """Whether these pairs come from rankings."""
    return "rank_a" in frame and RANKING in frame and bool(frame["rank_a"].all())


def takes_plackett_luce(frame: pd.DataFrame, spec: Spec) -> bool:
    """If the spec names it, and for rankings without ties whose pairs cannot serve as clusters."""
    has_ties = is_ranked(frame) and bool((frame["outcome"] == _TIE).any())
    if spec.family == "plackett-luce":
        if not is_ranked(frame) or has_ties:
            reason = "some of these have ties" if has_ties else "these votes are on pairs"
            raise InputError(
                f"Plackett-Luce is for rankings without ties, and {reason}. Leave out "
                f"{option('family', spec.family)}."
            )
        return True
    if not is_ranked(frame) or has_ties or spec.covariates or spec.family:
        return False
    copies = _copies(frame)
    too_few = copies.sum() < FEWEST_CLUSTERS
    return too_few or not spec.design_effect or _number_of_pairs(frame, copies) > _MOST_PAIRS


def as_places(frame: pd.DataFrame, spec: Spec) -> Places:
    """Each ranking's items from first to last, and then −1s."""
    if spec.covariates or spec.group_ties:
        raise InputError(
            "A ranking that is fitted whole has no sides and no ties, so it takes no covariates "
            f"and no group_ties. For a property of the items use {option('items')}, and for one of "
            f"the raters {option('by')}. Or fit its pairs, with {option('family', 'pairs')}."
        )
    ranking, item, is_ranked = _entries(frame)
    place = np.arange(len(ranking)) - np.searchsorted(ranking, ranking)
    shape = (place.max() + 1, ranking[-1] + 1)
    if shape[0] ** 2 * shape[1] > _MOST_PADDED:
        raise InputError(
            f"{shape[1]:,} rankings of up to {shape[0]:,} items are too many. The number of "
            "rankings, times the square of the longest one's length, may be at most "
            f"{_MOST_PADDED:,}."
        )
    shown = np.full(shape, -1, dtype=np.int32)
    shown[place, ranking] = item
    placed = np.bincount(ranking, is_ranked).astype(np.int32)
    return Places(frame.iloc[_first_rows(frame)].drop(columns=RANKING), shown, placed)


def as_pairs(frame: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """All pairs of each ranking, with one ranking for each voter.

    Two items that were both shown and left unranked tie. With covariates those pairs stay out, as
    their values are not known.
    """
    copies = _copies(frame)
    if (pairs := _number_of_pairs(frame, copies)) > _MOST_PAIRS:
        raise InputError(
            f"These rankings have {pairs:,} pairs, and the limit is {_MOST_PAIRS:,}. "
            "Fit a sample of them, or fewer items."
        )
    if not frame["rank_b"].all() and not spec.covariates:
        frame = pd.concat([frame, _unranked_ties(frame)], ignore_index=True)
    return frame if copies.max() == 1 else _one_for_each_voter(frame, copies)


def _numbers(frame: pd.DataFrame) -> np.ndarray:
    return renumbered(frame[RANKING].array.codes)


def _first_rows(frame: pd.DataFrame) -> np.ndarray:
    return distinct(len(frame), _numbers(frame))[1]


def _entries(frame: pd.DataFrame) -> Entries:
    ranking = np.tile(_numbers(frame), 2)
    item = np.r_[frame["item_a"].array.codes, frame["item_b"].array.codes]
    rank = np.r_[frame["rank_a"], frame["rank_b"]]
    unranked_last = np.where(rank > 0, rank, rank.max() + 1)
    _, entry = distinct(len(rank), ranking, unranked_last, item)
    return Entries(ranking[entry], item[entry], rank[entry] > 0)


def _copies(frame: pd.DataFrame) -> np.ndarray:
    """How many voters gave each ranking. A named rater's `count` is of repeats instead."""
    heads = frame.iloc[_first_rows(frame)]
    is_named = heads[RATER].notna().to_numpy() if RATER in heads else False
    return np.where(is_named, 1, heads["count"].to_numpy(dtype=np.int64))


def _number_of_pairs(frame: pd.DataFrame, copies: np.ndarray) -> int:
    lengths = np.bincount(_entries(frame).ranking)
    return int(copies @ (lengths * (lengths - 1) // 2))


def _unranked_ties(frame: pd.DataFrame) -> pd.DataFrame:
    ranking, item, is_ranked = _entries(frame)
    ranking = ranking[~is_ranked]
    item = item[~is_ranked]
    # Each entry meets the later ones of its ranking.
    entry = np.arange(len(ranking))
    later = np.searchsorted(ranking, ranking, side="right") - entry - 1
    first = np.repeat(entry, later)
    second = first + 1 + _counting_up(later)

    ties = frame.iloc[_first_rows(frame)[ranking[first]]]
    outcomes = frame["outcome"].dtype
    return ties.assign(
        item_a=pd.Categorical.from_codes(item[first], dtype=frame["item_a"].dtype),
        item_b=pd.Categorical.from_codes(item[second], dtype=frame["item_b"].dtype),
        outcome=pd.Categorical([_TIE], dtype=outcomes).repeat(len(ties)),
    )


def _one_for_each_voter(frame: pd.DataFrame, copies: np.ndarray) -> pd.DataFrame:
    """A ranking that 30 voters gave is 30 clusters, and not one voter who repeated it."""
    ranking = _numbers(frame)
    each = copies[ranking]
    number = np.repeat((np.cumsum(copies) - copies)[ranking], each) + _counting_up(each)
    rows = np.repeat(np.arange(len(frame)), each)
    ids = pd.Categorical.from_codes(number, pd.RangeIndex(copies.sum()))
    count = frame["count"].to_numpy() // each
    return frame.iloc[rows].assign(**{RANKING: ids, "count": count[rows]})


def _counting_up(lengths: np.ndarray) -> np.ndarray:
    """0, 1, 2 and so on, started again for each of the `lengths`."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
