"""skill[i, t] += a random walk, which is 0 in the item's first period with a vote."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from humaine.model.counts import Counts
from humaine.model.priors import LogNormal, Pooled
from humaine.model.terms.term import Draws, Rows, Term, indicators
from humaine.seeds import stream

_MOST_SUMMED = 1500


@dataclass(frozen=True, eq=False)
class Drift(Term):
    """Its coefficients are the walk at its *knots*: the later periods in which an item has votes.

    `visits` has item × `periods` + period, in order, for every period in which an item has votes.
    """

    prior: Pooled
    visits: np.ndarray
    periods: int

    @classmethod
    def of(cls, counts: Counts) -> "Drift":
        periods = len(counts.periods)
        keys = counts.shown.astype(np.int64) * periods + counts.period
        visits = np.unique(keys[counts.shown >= 0])
        coords = {"knot": _knot_labels(counts, visits)}
        # A median drift of 0.25 from the first period to the last, however finely time is cut.
        prior = Pooled("drift_sd", LogNormal(float(np.log(0.25 / np.sqrt(periods))), 1.25))
        sentence = f"Each skill follows a random walk over {periods:,} periods, with a learnt step."
        return cls("drift", "skill", coords, prior, sentence, visits, periods)

    def faster(self, counts: Counts, visits: np.ndarray) -> "Drift":
        """A second walk, with a learnt step of its own, for the items that have these `visits`."""
        return replace(
            self,
            name="extra_drift",
            coords={"extra_knot": _knot_labels(counts, visits)},
            prior=Pooled("extra_drift_sd", self.prior.hyperprior),
            sentence="An item that moved faster than that walk allows has a second walk besides.",
            visits=visits,
        )

    @cached_property
    def _is_knot(self) -> np.ndarray:
        return _are_later_visits(self.visits, self.periods)

    @cached_property
    def _at_visits(self) -> sparse.csr_array:
        """From the knots to the walk at every visit, which is 0 at an item's first."""
        return sparse.eye_array(len(self.visits), format="csc")[:, self._is_knot].tocsr()

    @cached_property
    def _steps(self) -> sparse.csr_array:
        """From the knots to the steps that lead to them, each over the root of its length."""
        later = np.flatnonzero(self._is_knot)
        lengths = sparse.diags_array((self.visits[later] - self.visits[later - 1]) ** -0.5)
        return (lengths @ (self._at_visits[later] - self._at_visits[later - 1])).tocsr()

    @cached_property
    def innovations(self) -> sparse.csr_array | None:
        """A long walk has its knots as free values, which keeps the design sparse."""
        return self._steps if self.size > _MOST_SUMMED else None

    @cached_property
    def basis(self) -> sparse.csr_array:
        """A short one has its steps, as the dense engines want independent priors."""
        if self.innovations is not None:
            return sparse.eye_array(self.size, format="csr")
        return sparse.csr_array(np.linalg.inv(self._steps.toarray()))

    def free(self, coefficients: np.ndarray) -> np.ndarray:
        return coefficients if self.innovations is not None else coefficients @ self._steps.T

    def design(self, rows: Rows) -> sparse.csr_array:
        return self._bridge(rows)[0]

    def predictive(
        self, rows: Rows, draws: Draws, seed: int
    ) -> tuple[sparse.csr_array, np.ndarray]:
        """In a period without its votes, an item's walk is drawn anew, given its knots."""
        design, variance = self._bridge(rows)
        step = np.asarray(draws[self.prior.name])
        # Rows of one item and period share their noise, whatever their cell.
        is_unseen = variance > 0
        keys, column = np.unique(self._keys(rows)[is_unseen], return_inverse=True)
        entries = (np.sqrt(variance[is_unseen]), (np.flatnonzero(is_unseen), column))
        unseen = sparse.csr_array(entries, (len(rows), len(keys)))
        # Each period has a stream of its own, or the noise would cancel in a change between two.
        rng = stream(seed, self.name, str(rows.period.max(initial=0)))
        noise = rng.standard_normal((len(step), len(keys)), dtype=np.float32)
        used = np.unique(design.indices)
        values = np.hstack([self.coefficients(draws)[:, used], step[:, None] * noise])
        return sparse.hstack([design[:, used], unseen], "csr"), values

    def _keys(self, rows: Rows) -> np.ndarray:
        """Periods past the last get room of their own, so that each key is one item's."""
        return rows.level.astype(np.int64) * (rows.period.max(initial=0) + 1) + rows.period

    def _bridge(self, rows: Rows) -> tuple[sparse.csr_array, np.ndarray]:
        """The walk's mean in each row, as a design on the knots, and its variance in steps.

        Between two visits the walk is a Brownian bridge. At the share f of the way over n periods,
        its mean is interpolated, and its variance is n · f · (1 − f). Before an item's first visit
        or after its last, the variance is the number of periods from that visit.
        """
        item, period = np.divmod(self.visits, self.periods)
        key = rows.level.astype(np.int64) * self.periods + rows.period.clip(0, self.periods - 1)
        nearest_before = (np.searchsorted(self.visits, key, "right") - 1).clip(0)
        nearest_after = np.searchsorted(self.visits, key).clip(0, len(item) - 1)
        has_before = item[nearest_before] == rows.level
        has_after = item[nearest_after] == rows.level
        has_visit = has_before | has_after
        before = np.where(has_before, nearest_before, nearest_after)
        after = np.where(has_after, nearest_after, nearest_before)

        since = rows.period - period[before]
        length = period[after] - period[before]
        share = np.where(length > 0, since / length.clip(1), 0)
        ends = indicators(np.column_stack([before, after]), len(item))
        ends.data = (np.column_stack([1 - share, share]) * has_visit[:, None]).ravel()
        return ends @ self._at_visits, has_visit * abs(since) * (1 - share)


def _knot_labels(counts: Counts, visits: np.ndarray) -> list[str]:
    periods = len(counts.periods)
    item, period = np.divmod(visits[_are_later_visits(visits, periods)], periods)
    return [f"{counts.items[i]} @ {counts.periods[t]}" for i, t in zip(item, period, strict=True)]


def _are_later_visits(visits: np.ndarray, periods: int) -> np.ndarray:
    """Which visits are not their item's first."""
    return np.diff(visits // periods, prepend=-1) == 0
