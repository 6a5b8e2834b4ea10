"""Which votes can show tastes, and how large a model of them may be."""

import numpy as np

from humaine.errors import InputError
from humaine.model.counts import RANKING, Counts
from humaine.tastes.blocks import Blocks

FEWEST_RATERS = 10
MOST_RANKED_PAIRS = 5_000_000
MOST_ITEMS_SEEN = 400
MOST_ENTRIES = 40_000_000


class CannotTell(InputError):
    """The votes say nothing about tastes. The message is the reason, in a sentence."""


def refuse_without_repeats(counts: Counts) -> None:
    """Tastes show only in how the votes of one rater go together. This takes no time to check."""
    ballots = counts.ballots
    if RANKING in ballots.others or counts.placed is not None:
        return
    if not ballots.n_named:
        raise CannotTell(
            "The votes name no raters, so a personal taste cannot be told from chance."
        )
    votes = np.bincount(ballots.rater[ballots.named], ballots.count[ballots.named])
    if votes.max() == 1:
        raise CannotTell(
            "Each rater cast one vote, so a personal taste cannot be told from chance."
        )
    refuse_few_raters(int((votes > 1).sum()))


def refuse_few_raters(raters: int) -> None:
    if raters < FEWEST_RATERS:
        raise CannotTell(
            f"It takes {FEWEST_RATERS} raters who each compared several pairs to learn how tastes "
            f"vary, and these votes have {raters}."
        )


def refuse_many_ranked_pairs(pairs: int) -> None:
    if pairs > MOST_RANKED_PAIRS:
        raise CannotTell(
            f"These rankings hold {pairs:,} pairs, and tastes are fitted only up to "
            f"{MOST_RANKED_PAIRS:,}. Fit a sample of the rankings."
        )


def refuse_large_blocks(levels: list[Blocks]) -> None:
    if (most := max(level.sizes.max() for level in levels)) > MOST_ITEMS_SEEN:
        raise CannotTell(
            f"One rater or cluster has votes on {most:,} items, and tastes are fitted only up to "
            f"{MOST_ITEMS_SEEN}."
        )
    if (entries := sum(level.n_entries for level in levels)) > MOST_ENTRIES:
        raise CannotTell(
            f"The squares of the numbers of items that each rater or cluster saw sum to {entries:,}"
            f", and tastes are fitted only up to {MOST_ENTRIES:,}. Fit a sample of the raters."
        )
