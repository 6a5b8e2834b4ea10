"""How few votes, or raters, would have to be lost to reverse two items.

The votes are ordered by their first-order influence on the gap between the two, as in Broderick,
Giordano and Meager (2020). Refits then find how many of the most influential must go. So each
number belongs to a set whose loss is known to reverse the two, though a smaller set may exist.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd

from humaine.errors import InputError
from humaine.evidence.weighting import fitted_weights
from humaine.inference import fit_counts, refit_engine
from humaine.inference.sparse import NormalEquations
from humaine.model import Ballots, Counts
from humaine.model.counts import RANKING
from humaine.model.predictor import joint_design
from humaine.model.terms import Rows
from humaine.population import Population
from humaine.ranking import Standings, match_population
from humaine.seeds import stream
from humaine.spec import Spec

_PRECISION = 0.01  # The search stops within one vote of the turning point, or within this share.


class Loss(NamedTuple):
    """The smallest loss that was found to reverse two items."""

    size: int
    total: int  # Of such votes or raters in all.
    lead: float  # In score, after the loss. It is negative.
    votes: np.ndarray  # The number that each ballot loses.


@dataclass(frozen=True, eq=False)
class _Queue:
    """Votes or clusters in the order in which they are dropped, the most influential first.

    Like votes share a ballot, so they come in *runs*, whose members have the same influence.
    """

    run_of_ballot: np.ndarray  # −1 for a ballot that is never dropped.
    votes_per_member: np.ndarray  # For each ballot: what it loses with each member of its run.
    members: np.ndarray  # For each run.
    influence: np.ndarray  # For each run: that of one member.
    total: int

    @classmethod
    def of_votes(cls, ballots: Ballots, influence: np.ndarray) -> "_Queue":
        each_alone = np.arange(len(influence))
        return cls._sorted(each_alone, np.ones_like(ballots.count), ballots.count, influence)

    @classmethod
    def of_clusters(cls, ballots: Ballots, cluster: np.ndarray, influence: np.ndarray) -> "_Queue":
        named = cluster >= 0
        totals = np.bincount(cluster[named], (ballots.count * influence)[named])
        return cls._sorted(cluster, ballots.count, np.ones(len(totals), dtype=int), totals)

    @classmethod
    def _sorted(
        cls, run: np.ndarray, votes: np.ndarray, members: np.ndarray, influence: np.ndarray
    ) -> "_Queue":
        """Only the runs that add to the lead are worth dropping."""
        order = np.argsort(-influence, kind="stable")[: np.count_nonzero(influence > 0)]
        place = np.full(len(influence) + 1, -1)  # The extra one is for the run −1.
        place[order] = np.arange(len(order))
        return cls(place[run], votes, members[order], influence[order], int(members.sum()))

    @cached_property
    def _dropped_before(self) -> np.ndarray:
        return np.append(0, self.members.cumsum())

    @cached_property
    def _effect_before(self) -> np.ndarray:
        return np.append(0, (self.members * self.influence).cumsum())

    def __len__(self) -> int:
        return int(self._dropped_before[-1])

    def votes_lost(self, size: int) -> np.ndarray:
        """The votes that each ballot loses when the first `size` members go."""
        members_lost = (size - self._dropped_before[:-1]).clip(0, self.members)
        return np.append(members_lost, 0)[self.run_of_ballot] * self.votes_per_member

    def effect(self, size: int) -> float:
        """The fall in the gap in skill that the first `size` members are expected to cause."""
        return float(np.interp(size, self._dropped_before, self._effect_before))

    def size_for(self, effect: float) -> int:
        """The inverse of `effect`, rounded up."""
        return ceil(np.interp(effect, self._effect_before, self._dropped_before))


@dataclass(frozen=True, eq=False)
class Contest:
    """Two items on one dimension, of which `leader` has the higher score for the population.

    Both are positions among the standings' items. `spec` and `dimension` are those of the fit, so
    that a refit is what fitting the remaining votes would give.
    """

    standings: Standings
    leader: int
    rival: int
    population: Population | None
    spec: Spec
    dimension: str

    @property
    def lead(self) -> float:
        return self._lead_in(self.standings.score[0])

    @cached_property
    def fewest_votes(self) -> Loss | None:
        """None if no loss was found that reverses them. A ranking is lost whole, as one vote."""
        ballots = self.standings.counts.ballots
        if RANKING in ballots.others:
            queue = _Queue.of_clusters(ballots, ballots.others[RANKING], self._influence)
        else:
            queue = _Queue.of_votes(ballots, self._influence)
        return self._smallest_loss(queue)

    @cached_property
    def fewest_raters(self) -> Loss | None:
        """None if no loss was found that reverses them, or if the votes have no rater ids."""
        ballots = self.standings.counts.ballots
        if not ballots.n_named:
            return None
        return self._smallest_loss(_Queue.of_clusters(ballots, ballots.rater, self._influence))

    def _smallest_loss(self, queue: _Queue) -> Loss | None:
        skill = self.standings.skill([0])[0].mean(axis=-1, dtype=float)
        first_guess = queue.size_for(skill[self.leader] - skill[self.rival])
        size, lead = _turning_point(
            lambda size: self._lead_without(queue.votes_lost(size)),
            queue,
            self._refitted_lead,
            first_guess,
        )
        return Loss(size, queue.total, lead, queue.votes_lost(size)) if lead < 0 else None

    @cached_property
    def _influence(self) -> np.ndarray:
        """What one vote of each ballot adds to the leader's gap in skill: gᵀ H⁻¹ s.

        Here g is the gradient of that gap, H the posterior precision, and s the gradient of the
        vote's weighted log-likelihood.
        """
        posterior = self.standings.posterior
        model = posterior.model.weighted
        _, covariance = model.moments(posterior.mean)
        precision = NormalEquations.of(model, covariance, posterior.scales.mean(axis=0))
        gradient = self._gap_gradient() @ model.latent.basis
        direction = precision.solve(gradient[:, None].astype(np.float32), tolerance=1e-4)[:, 0]
        along_predictors = model.predictor(model.latent.basis @ direction)
        ballots = model.counts.ballots
        products = model.residuals(posterior.mean) * along_predictors[:, ballots.row]
        return ballots.weight * products.sum(axis=0)

    def _gap_gradient(self) -> np.ndarray:
        """The gap in mean skill is this vector times the coefficients."""
        counts = self.standings.counts
        weights = fitted_weights(self.standings)
        if not weights.any():  # No cell of the population has raters.
            weights = np.ones(len(weights))
        cells = np.arange(len(weights))
        periods = np.full(len(cells), self.standings.period % max(len(counts.periods), 1))

        def mean_design(item: int) -> np.ndarray:
            items = np.full(len(cells), self.standings.present[item])
            rows = Rows(counts.cells, cells, items, periods)
            design = joint_design(self.standings.posterior.model.terms, "skill", rows)
            return weights @ design / weights.sum()

        return mean_design(self.leader) - mean_design(self.rival)

    @cached_property
    def _refitted_lead(self) -> float:
        """With no loss. It can differ from `lead`, as a saved fit may be of an earlier model."""
        return self._lead_without(np.zeros_like(self.standings.counts.ballots.count))

    def _lead_without(self, votes_lost: np.ndarray) -> float:
        """The lead in a fit of the other votes, or NaN if those cannot be fitted."""
        remaining = self.standings.counts.ballots.count - votes_lost
        if not remaining.any():
            return np.nan
        counts = self.standings.counts.with_counts(remaining)
        spec = self.spec.updated(engine=refit_engine(self.spec))
        rng = stream(spec.seed, "fit", self.dimension)
        try:
            match = match_population(counts, self.population, spec)
            posterior = fit_counts(counts, spec, rng, self.dimension)
        except InputError:
            return np.nan
        refitted = replace(self.standings, posterior=posterior, match=match)
        return self._lead_in(refitted.cell_skills().scored(refitted.strata.weights[:1]).score[0])

    def _lead_in(self, score: np.ndarray) -> float:
        return float((score[self.leader] - score[self.rival]).mean(dtype=float))


def _turning_point(
    lead_at: Callable[[int], float], queue: _Queue, full_lead: float, guess: int
) -> tuple[int, float]:
    """The smallest size of loss at which the lead is no longer positive, and the lead there.

    The lead is nearly linear in the queue's expected effect, so each guess is by the secant
    method on that scale. If the whole queue leaves the lead positive, that is returned.
    """
    held, held_lead = 0, full_lead
    lost, lost_lead = 0, full_lead
    least_step = 1
    while lost_lead >= 0:  # Go further until the lead is lost, or until the fit fails.
        held, held_lead = lost, lost_lead
        if held == len(queue):
            return held, held_lead
        lost = min(max(guess, held + least_step), len(queue))
        lost_lead = lead_at(lost)
        share_removed = max(1 - lost_lead / max(full_lead, 1e-12), 0.25)
        if lost_lead >= 0:
            guess = queue.size_for(queue.effect(lost) / share_removed)
        least_step = max(2 * least_step, ceil(_PRECISION * lost))

    while lost - held > max(1, _PRECISION * lost):
        share = 0.5 if np.isnan(lost_lead) else held_lead / (held_lead - lost_lead)
        # Keeping off the ends shrinks the bracket from both sides.
        effect = np.interp(
            np.clip(share, 0.1, 0.9), [0, 1], [queue.effect(held), queue.effect(lost)]
        )
        size = int(np.clip(queue.size_for(float(effect)), held + 1, lost - 1))
        lead = lead_at(size)
        if lead >= 0:
            held, held_lead = size, lead
        else:
            lost, lost_lead = size, lead
    return lost, lost_lead


def loss_columns(unit: str, loss: Loss | None) -> dict[str, object]:
    """The three columns of one row of `Fit.fragility` for ``votes`` or for ``raters``."""
    return {
        unit: pd.array([pd.NA if loss is None else loss.size], dtype="Int64"),
        f"{unit}_share": np.nan if loss is None else loss.size / loss.total,
        f"lead_without_{unit}": np.nan if loss is None else loss.lead,
    }


def lost_votes(counts: Counts, loss: Loss | None) -> pd.DataFrame:
    """The votes of a loss, with their groups and periods, like votes in one row."""
    number = np.zeros_like(counts.ballots.count) if loss is None else loss.votes
    ballots = np.flatnonzero(number)
    rows = counts.ballots.row[ballots]
    names = np.array(counts.items, dtype=object)
    if counts.placed is None:
        grade = counts.ballot_grades[ballots]
        table = pd.DataFrame(names[counts.shown[:, rows].T], columns=["item_a", "item_b"])
        table["outcome"] = np.select([grade > 0, grade < 0], ["a", "b"], "tie")
        if counts.grades[0] > 1:
            table["grade"] = grade
    else:
        table = pd.DataFrame({"ranking": [_ranking_in_words(counts, row) for row in rows]})
    table = table.join(counts.cells.iloc[counts.cell[rows]].reset_index(drop=True))
    if counts.periods:
        table["period"] = np.array(counts.periods, dtype=object)[counts.period[rows]]
    pooled = table.assign(count=number[ballots]).groupby(list(table), as_index=False).sum()
    return pooled.sort_values("count", ascending=False, kind="stable", ignore_index=True)


def _ranking_in_words(counts: Counts, row: int) -> str:
    """Such as ``A > B > C, D``, where C and D were shown and left unranked."""
    assert counts.placed is not None
    names = [counts.items[item] for item in counts.shown[:, row] if item >= 0]
    worst = (
        [names.pop(counts.worst[row])]
        if counts.worst is not None and counts.worst[row] >= 0
        else []
    )
    n_ranked = counts.placed[row]
    places = [*names[:n_ranked], ", ".join(names[n_ranked:]), *worst]
    return " > ".join(filter(None, places))
