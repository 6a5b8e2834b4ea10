"""Counts of votes by pair, which are all that the likelihood needs to know of them."""

from typing import NamedTuple

import numpy as np

Pair = tuple[int, int]

# Item numbers are unsigned, so that compiled loops need not check for negative indices.
ITEM = np.uint32


class PairCounts(NamedTuple):
    """Some raters' votes, with a row for each pair.

    Attributes
    ----------
    pairs
        The two item numbers of each row.
    votes
        Each row's number of votes.
    net_wins
        The wins of each row's first item, less its losses.
    waiting
        Each row's assignments in progress.
    observed
        The sufficient statistics of Davidson's model: each item's wins less its losses, followed
        by the number of ties.
    total
        The number of votes.
    """

    pairs: np.ndarray
    votes: np.ndarray
    net_wins: np.ndarray
    waiting: np.ndarray
    observed: np.ndarray
    total: int

    @property
    def n_items(self) -> int:
        return len(self.observed) - 1

    @property
    def planned(self) -> np.ndarray:
        """Each row's votes once those in progress are in."""
        return self.votes + self.waiting

    def per_item(self, amounts: np.ndarray) -> np.ndarray:
        """Each item's total of `amounts`, over the rows that it is in."""
        return np.bincount(self.pairs.ravel(), amounts.repeat(2), self.n_items)

    def net_per_item(self, amounts: np.ndarray) -> np.ndarray:
        """The same, but that a row's amount counts against its second item."""
        as_first = np.bincount(self.pairs[:, 0], amounts, self.n_items)
        as_second = np.bincount(self.pairs[:, 1], amounts, self.n_items)
        return as_first - as_second

    def meetings(self, item: int) -> np.ndarray:
        """How often each item is paired with this one, counting pairs in progress."""
        rows, side = np.divmod(np.flatnonzero(self.pairs.ravel() == item), 2)
        planned = self.votes[rows] + self.waiting[rows]
        return np.bincount(self.pairs[rows, 1 - side], planned, self.n_items)

    def with_none_waiting(self) -> "PairCounts":
        return self._replace(waiting=np.zeros(len(self.waiting)))

    def of_voted_pairs(self) -> "PairCounts":
        """A copy, without the rows that have no votes."""
        voted = self.votes > 0
        return PairCounts(
            pairs=self.pairs[voted],
            votes=self.votes[voted],
            net_wins=self.net_wins[voted],
            waiting=self.waiting[voted],
            observed=self.observed.copy(),
            total=self.total,
        )


class Tally:
    """`PairCounts` that grow, with a row for each pair that was ever shown."""

    def __init__(self, n_items: int) -> None:
        self.total = 0
        self._rows: dict[Pair, int] = {}
        self._pairs = np.zeros((16, 2), ITEM)
        self._votes = np.zeros(16)
        self._net_wins = np.zeros(16)
        self._waiting = np.zeros(16)
        self._observed = np.zeros(n_items + 1)

    @property
    def n_items(self) -> int:
        return len(self._observed) - 1

    @property
    def ties(self) -> float:
        return self._observed.item(-1)

    def counts(self) -> PairCounts:
        """A view of the counts, which holds until the next change."""
        rows = slice(len(self._rows))
        return PairCounts(
            pairs=self._pairs[rows],
            votes=self._votes[rows],
            net_wins=self._net_wins[rows],
            waiting=self._waiting[rows],
            observed=self._observed,
            total=self.total,
        )

    def grow(self) -> None:
        """Make room for one more item."""
        self._observed = np.insert(self._observed, -1, 0)

    def count(self, pair: Pair, sign: int, count: int) -> None:
        """Add votes: `sign` is 1 if the pair's first item won, -1 if it lost, 0 for a tie."""
        row = self._row(pair)
        self._votes[row] += count
        self.total += count
        if sign:
            self._net_wins[row] += sign * count
            self._observed[pair[0]] += sign * count
            self._observed[pair[1]] -= sign * count
        else:
            self._observed[-1] += count

    def expect(self, pair: Pair, change: int) -> None:
        """Change the number of assignments in progress."""
        row = self._row(pair)
        self._waiting[row] += change

    def _row(self, pair: Pair) -> int:
        if pair in self._rows:
            return self._rows[pair]
        row = len(self._rows)
        if row == len(self._pairs):  # The arrays are full, so double them.
            self._pairs = np.pad(self._pairs, ((0, row), (0, 0)))
            self._votes = np.pad(self._votes, (0, row))
            self._net_wins = np.pad(self._net_wins, (0, row))
            self._waiting = np.pad(self._waiting, (0, row))
        self._rows[pair] = row
        self._pairs[row] = pair
        return row
