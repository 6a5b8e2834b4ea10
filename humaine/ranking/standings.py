"""One dimension, post-stratified: the draws of every estimand in every scope."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from humaine.errors import InputError
from humaine.inference import Posterior
from humaine.model import Counts
from humaine.model.terms.term import Draws
from humaine.population import Match, Population, match
from humaine.ranking import elo
from humaine.ranking.presence import present_in, usual_lapse
from humaine.ranking.ranks import ranks
from humaine.ranking.sample import raters_in, sample_cells, votes_in
from humaine.ranking.scopes import Strata
from humaine.ranking.skills import CellSkills, Scored
from humaine.spec import Spec

Anchor = tuple[str, float]  # An item, and the mean rating that it is to have.
Scopes = Sequence[int] | slice  # Positions in `Strata.scopes`.

_MOST_SCORES = 400_000_000


def match_population(counts: Counts, population: Population | None, spec: Spec) -> Match:
    """Match a population, or None for the sample, to the cells of these votes."""
    found = match(population, sample_cells(counts), spec)
    n_scopes = len(Strata(found.cells, spec).scopes)
    scores_per_draw = n_scopes * len(counts.items)
    if scores_per_draw * spec.draws > _MOST_SCORES:
        raise InputError(
            f"{n_scopes:,} leaderboards of {len(counts.items):,} items are over the limit of "
            f"{_MOST_SCORES:,} drawn scores. Set draws to "
            f"{_MOST_SCORES // scores_per_draw // 4 * 4:,} or fewer, or use fewer groups."
        )
    return found


@dataclass(frozen=True, eq=False)
class Standings:
    """A posterior, seen from one population in one period.

    Every table and figure summarises these draws. They are computed when first asked for, and
    have the draws along their last axis. Scope 0 is the whole population.

    Attributes
    ----------
    period
        Its position among the periods, or −1 for the latest.
    lapse
        The number of periods for which an item stays present after its last vote.
    present
        The positions, among the model's items, of those that are ranked. Each array over items
        has these alone, unless its name says otherwise.
    crossed
        Axes whose combinations take the place of the groups.
    """

    posterior: Posterior
    match: Match
    period: int
    lapse: int
    present: np.ndarray
    crossed: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, posterior: Posterior, match: Match, period: int = -1, lapse: int | None = None
    ) -> "Standings":
        """Among the items present in the period. By default, the votes set the lapse."""
        counts = posterior.model.counts
        lapse = usual_lapse(counts) if lapse is None else lapse
        return cls(posterior, match, period, lapse, present_in(counts, period, lapse))

    def among(self, items: np.ndarray) -> "Standings":
        """With the model's items at these positions ranked, whether they are present or not."""
        return self if np.array_equal(items, self.present) else replace(self, present=items)

    @property
    def counts(self) -> Counts:
        return self.posterior.model.counts

    @cached_property
    def items(self) -> tuple[str, ...]:
        """The names of the items that are ranked."""
        return tuple(self.counts.items[item] for item in self.present)

    @cached_property
    def strata(self) -> Strata:
        return Strata(self.match.cells, self.posterior.model.spec, self.crossed)

    @cached_property
    def predicted(self) -> np.ndarray | None:
        """Which items have no votes, if the model can have such items."""
        return self.counts.item_votes[self.present] == 0 if self.counts.attributes else None

    def cell_skills(self, draws: Draws | None = None) -> CellSkills:
        """The skills in each of the population's cells, in the posterior's draws or in others."""
        skills = self._all_cell_skills(self.posterior.draws if draws is None else draws)
        return skills.among(self.present)

    def _all_cell_skills(self, draws: Draws) -> CellSkills:
        return CellSkills.of(self.posterior.model, draws, self.match.cells, self.period)

    @cached_property
    def scored(self) -> Scored:
        return self.cell_skills().scored(self.strata.weights, label="Ranking")

    @property
    def score(self) -> np.ndarray:
        """The points expected from meeting every other item once: (scope, item, draw)."""
        return self.scored.score

    @property
    def games(self) -> int:
        """The number of opponents that each item meets. A win rate is a score divided by it."""
        return len(self.items) - 1

    @property
    def rank(self) -> np.ndarray:
        """By score, 1 being best: (scope, item, draw)."""
        return self.scored.rank

    @property
    def tie_rate(self) -> np.ndarray:
        """The chance that two items picked at random tie: (scope, draw)."""
        return self.scored.ties

    def skill(self, scopes: Scopes = slice(None)) -> np.ndarray:
        """The mean skill over each scope's cells: (scope, item, draw)."""
        return self.skill_of_all(scopes)[:, self.present]

    def skill_of_all(self, scopes: Scopes = slice(None)) -> np.ndarray:
        """`skill`, of the absent items too. It sums to zero over all, whoever comes and goes."""
        return self._all_cell_skills(self.posterior.draws).mean_skills(self.strata.weights[scopes])

    def win(self, scopes: Scopes, pairs: np.ndarray) -> np.ndarray:
        """P(a beats b), a tie counting half, for each (a, b) in `pairs`: (scope, pair, draw)."""
        return self.cell_skills().points(self.strata.weights[scopes], pairs)

    def rating(self, anchor: Anchor | None = None, scopes: Scopes = slice(None)) -> np.ndarray:
        """On LMArena's scale: (scope, item, draw). Without an anchor, ratings average 1000."""
        return self.rating_of_all(anchor, scopes)[:, self.present]

    def rating_of_all(self, anchor: Anchor | None, scopes: Scopes) -> np.ndarray:
        """`rating`, of the absent items too, whose ratings follow from their skills on a line."""
        ratings = self._centred_rating[scopes]
        if len(self.present) < len(self.counts.items):
            skills = self.skill_of_all(scopes)
            skills -= skills[:, self.present].mean(axis=1, keepdims=True)
            on_line = self.points_per_skill(scopes)[:, None, None] * skills
            on_line[:, self.present] = ratings
            ratings = on_line
        if anchor is None:
            return ratings + 1000
        item, wanted = anchor
        found = ratings[:, self.counts.items.index(item)].mean(axis=-1, dtype=float)
        return ratings + (wanted - found)[:, None, None]

    def points_per_skill(self, scopes: Scopes) -> np.ndarray:
        """The slope of rating on skill in each scope: 347 without ties, and less with them."""
        skills = self.skill(scopes)
        skills -= skills.mean(axis=1, keepdims=True)
        products = (skills * self._centred_rating[scopes]).sum(axis=(1, 2))
        return products / np.square(skills).sum(axis=(1, 2))

    @cached_property
    def _centred_rating(self) -> np.ndarray:
        return elo.ratings(self.score, self.skill())

    def shift(self, scope: int) -> np.ndarray:
        """The rank in the scope's parent, minus the rank in the scope: (item, draw)."""
        return self.parent_rank(scope) - self.rank[scope]

    def parent_rank(self, scope: int) -> np.ndarray:
        """The rank in what the scope is compared with: (item, draw)."""
        mix = self.strata.mixes[scope].astype(np.float32)
        parents = np.flatnonzero(mix)
        if len(parents) == 1:
            return self.rank[parents[0]]
        mixed_score = np.tensordot(mix[parents], self.score[parents], 1)
        return ranks(mixed_score[None])[0]

    def axis_shift(self, axis: str) -> np.ndarray:
        """The mean absolute rank shift over items and the axis's groups with raters, per draw."""
        shifts = [self.shift(scope) for scope in self.sampled_groups(axis)]
        return np.abs(shifts).mean(axis=(0, 1)) if shifts else np.array([np.nan])

    @cached_property
    def fitted_cells(self) -> np.ndarray:
        """Which of the votes' cells each scope holds, with weight: (scope, cell)."""
        return self.strata.holding(self.counts.cells) & self.strata.counted(self.counts.cells)

    @cached_property
    def raters(self) -> np.ndarray:
        """The number of raters in each scope. A vote without a rater id counts as one."""
        count = raters_in if self.counts.ballots.n_named else votes_in
        return count(self.counts, self.fitted_cells)

    def sampled_groups(self, axis: str) -> list[int]:
        """The scopes that are groups of `axis` and have raters."""
        return [scope for scope in self.strata.groups(axis) if self.raters[scope]]
