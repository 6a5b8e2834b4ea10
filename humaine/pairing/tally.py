"""Counts of votes: all that Davidson's likelihood needs to know of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(slots=True)
class Tally:
    """The votes of some raters. Matrices hold each pair of item numbers i < j at [i, j].

    Attributes
    ----------
    votes
        Votes on each pair.
    planned
        Votes on each pair, plus its assignments in progress.
    net_wins
        Each item's wins less its losses.
    ties, total
        How many votes were ties, and how many there were.
    """

    votes: np.ndarray
    planned: np.ndarray
    net_wins: np.ndarray
    ties: int = 0
    total: int = 0

    @classmethod
    def empty(cls, size: int) -> Self:
        return cls(np.zeros((size, size)), np.zeros((size, size)), np.zeros(size))

    def grow(self) -> None:
        """Make room for one more item."""
        self.votes = np.pad(self.votes, (0, 1))
        self.planned = np.pad(self.planned, (0, 1))
        self.net_wins = np.pad(self.net_wins, (0, 1))

    def count(self, pair: tuple[int, int], sign: int, count: int) -> None:
        """Add votes: `sign` is 1 if the pair's first item won, -1 if it lost, 0 for a tie."""
        self.votes[pair] += count
        self.planned[pair] += count
        self.total += count
        if sign:
            self.net_wins[pair[0]] += sign * count
            self.net_wins[pair[1]] -= sign * count
        else:
            self.ties += count

    def answered(self) -> "Tally":
        """This tally with nothing in progress."""
        return Tally(self.votes, self.votes, self.net_wins, self.ties, self.total)

    def without(self, part: "Tally") -> "Tally":
        return Tally(
            self.votes - part.votes,
            self.planned - part.planned,
            self.net_wins - part.net_wins,
            self.ties - part.ties,
            self.total - part.total,
        )


def per_item(pairs: np.ndarray) -> np.ndarray:
    """Each item's total over the pairs that it is in."""
    return pairs.sum(axis=0) + pairs.sum(axis=1)
