"""One dimension's votes as counts: pooled for the engines, and by rater beside them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from humaine.model.attributes import Attributes
from humaine.model.graph import slow_modes

ANONYMOUS = -1
RATER = "rater_id"
RANKING = "ranking_id"
COMPARISON = "same comparison"
FEWEST_CLUSTERS = 5  # Of one kind, to learn how far their votes go together.


@dataclass(frozen=True, eq=False)
class Ballots:
    """Who cast the votes: `count` votes of one `outcome` in one `row` of the counts.

    Attributes
    ----------
    rater
        An index from 0, or `ANONYMOUS` where each vote counts as its own rater.
    weight
        The sampling weight of each of those votes. It averages 1 over all votes.
    others
        The like of `rater`, for each other kind of cluster.
    links
        Each kind, and `COMPARISON`, under numbers that all dimensions share. It is empty if there
        is only one dimension.
    """

    row: np.ndarray
    outcome: np.ndarray
    rater: np.ndarray
    count: np.ndarray
    weight: np.ndarray
    others: Mapping[str, np.ndarray] = field(default_factory=dict)
    links: Mapping[str, np.ndarray] = field(default_factory=dict)

    @property
    def clusters(self) -> dict[str, np.ndarray]:
        """Each ballot's cluster of every kind that the votes name."""
        return ({RATER: self.rater} if self.n_named else {}) | dict(self.others)

    def by(self, kind: str) -> "Ballots":
        """The same votes, with the clusters of this kind in the place of raters."""
        return self if kind == RATER else replace(self, rater=self.others[kind])

    @cached_property
    def named(self) -> np.ndarray:
        """Which ballots have a rater."""
        return self.rater != ANONYMOUS

    @cached_property
    def n_named(self) -> int:
        """The number of raters with an id."""
        return int(self.rater.max()) + 1

    @property
    def n_raters(self) -> int:
        """The number of raters, each anonymous vote being one."""
        return self.n_named + int(self.count[~self.named].sum())

    def anonymous(self) -> "Ballots":
        """The same votes, each as its own rater."""
        return replace(self, rater=np.full_like(self.rater, ANONYMOUS))


@dataclass(frozen=True, eq=False)
class Counts:
    """One row for each cell, ordered pair and set of covariate values that has votes.

    Attributes
    ----------
    cell, period
        Each row's position in `cells`, and in `periods`.
    shown
        The items of each row, as (side, row). A row of rankings has its items from first to last,
        and then −1s.
    grades
        The possible outcomes, from the greatest grade down. A ballot's outcome is a position here.
    placed
        For rows of rankings, how many of the items were ranked. In a best-worst set, that is the
        best alone.
    worst
        For best-worst sets, the place of the worst, or −1.
    cell_weight
        The part of the sampling weights that each cell's votes share, which the ballots' weights
        then lack.
    """

    items: tuple[str, ...]
    cells: pd.DataFrame
    cell: np.ndarray
    shown: np.ndarray
    covariates: np.ndarray
    ballots: Ballots
    period: np.ndarray
    periods: tuple[str, ...] = ()
    grades: tuple[int, ...] = (1, 0, -1)
    placed: np.ndarray | None = None
    attributes: Attributes = field(default_factory=Attributes)
    worst: np.ndarray | None = None
    cell_weight: np.ndarray | None = None

    @property
    def cut_coords(self) -> dict[str, list[str]]:
        """The labels of the tie parameters: one for each size of grade under the greatest.

        Plain pairs have a single ν, which needs no label.
        """
        if len(self.grades) <= 3:
            return {}
        return {"grade": [str(grade) for grade in self.grades[:0:-1] if grade >= 0]}

    def tally(self, amounts: np.ndarray) -> np.ndarray:
        """Sum an amount per ballot into an array of (outcome, row)."""
        rows = len(self.cell)
        index = self.ballots.outcome.astype(np.int64) * rows + self.ballots.row
        return np.bincount(index, amounts, len(self.grades) * rows).reshape(-1, rows)

    @cached_property
    def outcomes(self) -> np.ndarray:
        """Weighted counts of each outcome in each row."""
        return self.tally(self.ballots.count * self.ballots.weight)

    @cached_property
    def folded(self) -> "Counts":
        """With one row for (a, b) and (b, a)."""
        a, b = self.shown
        shown = np.array([np.minimum(a, b), np.maximum(a, b)])
        row, first = distinct(len(a), self.cell, self.period, *shown)

        ballots = self.ballots
        is_swapped = (a > b)[ballots.row]
        outcome = np.where(is_swapped, len(self.grades) - 1 - ballots.outcome, ballots.outcome)
        ballots = replace(ballots, row=row[ballots.row], outcome=outcome)
        return replace(self, shown=shown).at(first, ballots)

    def at(self, rows: np.ndarray, ballots: Ballots) -> "Counts":
        """Some of the rows, with ballots that point at them."""
        return replace(
            self,
            cell=self.cell[rows],
            shown=self.shown[:, rows],
            covariates=self.covariates[rows],
            ballots=ballots,
            period=self.period[rows],
            placed=None if self.placed is None else self.placed[rows],
            worst=None if self.worst is None else self.worst[rows],
        )

    @cached_property
    def votes(self) -> np.ndarray:
        """The plain number of votes in each row."""
        return np.bincount(self.ballots.row, self.ballots.count, minlength=len(self.cell))

    @property
    def item_votes(self) -> np.ndarray:
        """The plain number of votes on each item."""
        return self.by_item(np.broadcast_to(self.votes, self.shown.shape))

    def by_item(self, amounts: np.ndarray) -> np.ndarray:
        """Sum an amount for each (side, row) over each item."""
        from_zero = self.shown.ravel() + 1  # What pads a short ranking is −1.
        return np.bincount(from_zero, amounts.ravel(), len(self.items) + 1)[1:]

    @property
    def side_votes(self) -> tuple[np.ndarray, np.ndarray]:
        """How often each item was shown first, and how often second."""
        first, second = (np.bincount(side, self.votes, len(self.items)) for side in self.shown)
        return first, second

    @cached_property
    def slow_modes(self) -> np.ndarray:
        """Of the graph in which two items are joined each time that they are shown together."""
        place, row = np.nonzero(self.shown >= 0)
        where = (row, self.shown[place, row])
        member = sparse.csr_array((np.ones(len(row)), where), (len(self.cell), len(self.items)))
        meetings = (member.T * self.votes @ member).tocsr()
        meetings.setdiag(0)
        meetings.eliminate_zeros()
        return slow_modes(meetings)

    @cached_property
    def ballot_grades(self) -> np.ndarray:
        return np.array(self.grades, dtype=np.int8)[self.ballots.outcome]

    @cached_property
    def spans(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and last period in which each item has a vote; the latest if it has none."""
        periods = pd.Series(np.tile(self.period, len(self.shown))).groupby(self.shown.ravel())
        ends = periods.agg(["min", "max"]).reindex(range(len(self.items)))
        first, last = ends.fillna(len(self.periods) - 1).to_numpy(dtype=int).T
        return first, last

    def with_items(self, items: tuple[str, ...]) -> "Counts":
        """The same votes, among `items`, of which some may have none."""
        number = np.append(pd.Index(items).get_indexer(self.items), -1).astype(np.int32)
        return replace(self, items=items, shown=number[self.shown])

    @cached_property
    def rater_shares(self) -> tuple[np.ndarray, np.ndarray]:
        """For each ballot: its share of one rater, and that rater's mean weight."""
        ballots = self.ballots
        named = ballots.named
        rater = ballots.rater[named]
        votes_cast = np.bincount(rater, ballots.count[named])
        total_weight = np.bincount(rater, (ballots.count * ballots.weight)[named])

        share = ballots.count.astype(float)
        share[named] /= votes_cast[rater]
        weight = ballots.weight.copy()
        weight[named] = (total_weight / votes_cast)[rater]
        return share, weight

    def by_cell(self, amounts: np.ndarray) -> np.ndarray:
        """Sum an amount per ballot over each cell."""
        return np.bincount(self.cell[self.ballots.row], amounts, minlength=len(self.cells))

    def with_counts(self, count: np.ndarray) -> "Counts":
        """The same rows, with only so many votes of each ballot."""
        old = self.ballots
        kept = count > 0
        others = {kind: renumbered(ids[kept]) for kind, ids in old.others.items()}
        ballots = Ballots(
            row=old.row[kept],
            outcome=old.outcome[kept],
            rater=renumbered(old.rater[kept]),
            count=count[kept],
            weight=old.weight[kept],
            others={kind: ids for kind, ids in others.items() if ids.max() != ANONYMOUS},
            links={kind: ids[kept] for kind, ids in old.links.items()},
        )
        return replace(self, ballots=ballots)

    def with_ballots(self, **changes: Any) -> "Counts":
        """The same rows under other weights or counts."""
        return replace(self, ballots=replace(self.ballots, **changes))


def distinct(size: int, *columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct rows of `columns` in sorted order.

    Returns each row's number, and the position of one row with each number.
    """
    key = np.zeros(size, dtype=np.int64)
    if not size:
        return key, key
    for column in columns:
        codes = pd.factorize(column, sort=True)[0] if column.dtype.kind == "f" else column
        levels = int(codes.max()) + 1
        if (int(key.max()) + 1) * levels >= 2**63:  # The key would overflow, so close its gaps.
            key = pd.factorize(key, sort=True)[0]
        key *= levels
        key += codes
    if (bound := int(key.max()) + 1) <= 4 * size:  # A table of all keys beats hashing them.
        number = renumbering(bound, key)[1][key]
    else:
        number = pd.factorize(key, sort=True)[0].astype(np.int32)
    position = np.empty(number.max() + 1, dtype=np.int64)
    position[number] = np.arange(size)
    return number, position


def renumbering(size: int, *used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of `size` codes are used, and each one's number among those."""
    present = np.zeros(size, dtype=bool)
    for codes in used:
        present[codes] = True
    return present, np.cumsum(present, dtype=np.int32) - 1


def renumbered(ids: np.ndarray) -> np.ndarray:
    """From 0 without gaps. `ANONYMOUS` stays."""
    _, number = renumbering(int(ids.max()) + 1, ids[ids >= 0])
    return np.append(number, np.int32(ANONYMOUS))[ids]  # An id of −1 picks the last.
