"""Units: the votes that share every id and the comparison, such as a rater's repeats of one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from humaine.model.counts import ANONYMOUS, Counts, distinct

_PRIOR_FREEDOM = 5


@dataclass(frozen=True, eq=False)
class Units:
    """Each ballot belongs to the unit `of_ballot`. The other arrays have a value for each unit.

    Attributes
    ----------
    row
        Its row of the counts.
    votes
        Its number of votes.
    repeats
        How many other votes each of those repeats. It is 0 in a unit that has no id.
    clusters
        For each kind of cluster, the one that it is in, or `ANONYMOUS`.
    shown
        Its items: (side, unit).
    """

    of_ballot: np.ndarray
    row: np.ndarray
    votes: np.ndarray
    repeats: np.ndarray
    clusters: Mapping[str, np.ndarray]
    shown: np.ndarray

    @classmethod
    def of(cls, counts: Counts, kinds: Sequence[str]) -> "Units":
        """From the ids of these `kinds` of cluster."""
        ballots = counts.ballots
        ids = {kind: ballots.clusters[kind] for kind in kinds if kind in ballots.clusters}
        # A row of rankings holds the order too, so its votes would agree by construction.
        can_repeat = bool(ids) and counts.placed is None
        if can_repeat:
            from_zero = (cluster + 1 for cluster in ids.values())
            of_ballot, first = distinct(len(ballots.row), *from_zero, ballots.row)
        else:
            of_ballot = first = np.arange(len(ballots.row))
        clusters = {kind: cluster[first] for kind, cluster in ids.items()}
        has_id = np.any([cluster != ANONYMOUS for cluster in clusters.values()], axis=0)
        votes = np.bincount(of_ballot, ballots.count)
        repeats = (votes - 1) * (has_id & can_repeat)
        row = ballots.row[first]
        return cls(of_ballot, row, votes, repeats, clusters, counts.shown[:, row])

    def __len__(self) -> int:
        return len(self.row)

    def totals(self, by_ballot: np.ndarray) -> np.ndarray:
        """Sum a value for each ballot over each unit."""
        return np.bincount(self.of_ballot, by_ballot, len(self))

    def working_weights(self, repeat_correlation: float, shared: Mapping[str, float]) -> np.ndarray:
        """What one vote of each unit is worth, against a vote that shares nothing.

        By Kish's formula, m votes with the correlation ρ are each worth 1 / (1 + ρ (m − 1)). That
        is applied to a unit's repeats, and then to the other votes of its clusters on each of its
        items. So a busy rater counts for less than as many votes by different people.

        Parameters
        ----------
        repeat_correlation
            The correlation of two votes in one unit.
        shared
            For each kind of cluster, the correlation of two of its votes that share an item.
        """
        worth = 1 / (1 + repeat_correlation * self.repeats)
        effective_votes = np.broadcast_to(self.votes * worth, self.shown.shape)
        inflation = np.ones(self.shown.shape)
        for kind, correlation in shared.items():
            if kind not in self.clusters:
                continue
            cluster = np.broadcast_to(self.clusters[kind], self.shown.shape)
            known = (cluster != ANONYMOUS) & (self.shown >= 0)
            effect, _ = distinct(int(known.sum()), cluster[known], self.shown[known])
            in_all = np.bincount(effect, effective_votes[known])[effect]
            inflation[known] += correlation * (in_all - effective_votes[known])
        geometric_mean = np.exp(np.log(inflation).sum(axis=0) / (self.shown >= 0).sum(axis=0))
        return worth / geometric_mean

    def repeat_correlation(self, residuals: np.ndarray, count: np.ndarray) -> float:
        """The intraclass correlation of the votes in a unit, by the analysis of variance.

        It is (MSB − MSW) / (MSB + (m − 1) MSW), for the mean squares between and within units of m
        votes (Fisher 1925). Votes that are repeated exactly have MSW = 0, and so count once.

        Parameters
        ----------
        residuals
            (predictor, ballot).
        count
            The number of votes in each ballot.
        """
        if not self.repeats.any():
            return 0.0
        has_id = (self.repeats > 0) | (self.votes == 1)
        votes = self.votes * has_id
        means = np.array([self.totals(count * values) / self.votes for values in residuals])
        deviations = (residuals - means[:, self.of_ballot]) * has_id[self.of_ballot]
        within = np.square(deviations).sum(axis=0) @ count / self.repeats.sum()
        if within < 1e-12:
            return 1.0

        # Units are compared inside their row, so that a pair which the model misfits is not taken
        # for agreement. Rows of one unit say nothing of that, so the plain mean square has a say.
        in_row = np.bincount(self.row, votes)
        row_means = np.array([np.bincount(self.row, votes * mean) for mean in means])
        row_means = row_means / in_row.clip(1)
        squares = np.square(means - row_means[:, self.row]).sum(axis=0) @ votes
        freedom = has_id.sum() - (in_row > 0).sum()
        plain = np.square(means).sum(axis=0) @ votes / has_id.sum()
        between = (squares + _PRIOR_FREEDOM * plain) / (freedom + _PRIOR_FREEDOM)

        size = votes.sum() / has_id.sum()
        return float(np.clip((between - within) / (between + (size - 1) * within), 0, 1))
