"""What the sides on which the items were shown can tell."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from humaine.model.counts import Counts

_FEWEST_SWAPPED = 0.03
_FEWEST_WON = 0.1  # Of the votes that are not ties, by the side that wins less.


def shows_position(counts: Counts) -> bool:
    """Whether an advantage of the first side can be told from the skills and the covariates.

    It cannot where one side hardly ever wins. Such a file lists the winner first, but for a few
    rows, and the term would leave only those few to rank the items. Nor can it where the sides
    follow one fixed order of the items, so that no chain of first sides leads back to its start.
    And where each pair keeps one order in vote after vote, the side cannot be told from an effect
    of the pair.
    """
    if counts.placed is not None:
        return False
    first_wins = counts.ballots.count @ (counts.ballot_grades > 0)
    second_wins = counts.ballots.count @ (counts.ballot_grades < 0)
    if min(first_wins, second_wins) <= _FEWEST_WON * (first_wins + second_wins):
        return False
    items = len(counts.items)
    first_of = sparse.csr_array((counts.votes, tuple(counts.shown)), (items, items))
    if connected_components(first_of, connection="strong", return_labels=False) == items:
        return False
    if _pairs_keep_their_order(first_of):
        return False
    constant = np.ones(len(counts.cell))
    slopes = np.linalg.lstsq(counts.covariates, constant)[0]
    return bool(np.abs(constant - counts.covariates @ slopes).max() > 1e-6)


def _pairs_keep_their_order(first_of: sparse.csr_array) -> bool:
    """`first_of` has how often each item was shown first against each other."""
    met = sparse.triu(first_of + first_of.T).data
    swapped = first_of.minimum(first_of.T).sum() / 2
    could_have_swapped = (met // 2).sum()
    # In a season in which most pairs meet once, few swaps are no sign of anything.
    return bool(could_have_swapped > len(met) and swapped < _FEWEST_SWAPPED * could_have_swapped)


def sides_are_uneven(counts: Counts) -> bool:
    """Whether some items are shown first more often than chance would have it, by a χ² test."""
    first, second = counts.side_votes
    has_votes = first + second > 0
    statistic = ((first - second)[has_votes] ** 2 / (first + second)[has_votes]).sum()
    freedom = has_votes.sum()
    return bool(statistic > freedom + 4 * np.sqrt(2 * freedom))
