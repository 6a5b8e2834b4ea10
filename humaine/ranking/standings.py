"""One dimension, post-stratified: draws of every score and rank in every scope."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from humaine.errors import InputError
from humaine.inference import Posterior
from humaine.model import Counts
from humaine.model.terms.term import Draws
from humaine.population import Match, Population, match
from humaine.ranking import elo
from humaine.ranking.ranks import ranks
from humaine.ranking.sample import raters_in, sample_cells
from humaine.ranking.scopes import Strata
from humaine.ranking.skills import CellSkills, Scored
from humaine.spec import Spec

_MOST_SCORES = 400_000_000


def match_population(counts: Counts, population: Population | None, spec: Spec) -> Match:
    """Match a population, or None for the sample, to the cells of these votes."""
    found = match(population, sample_cells(counts), spec)
    scopes, items = len(Strata(found.cells, spec).scopes), len(counts.items)
    if scopes * items * spec.draws > _MOST_SCORES:
        raise InputError(
            f"{scopes:,} leaderboards of {items:,} items are over the limit of {_MOST_SCORES:,} "
            f"drawn scores. Set draws to {_MOST_SCORES // (scopes * items) // 4 * 4:,} or fewer, "
            "or use fewer groups."
        )
    return found


@dataclass(frozen=True, eq=False)
class Standings:
    """A posterior, and the population and the period that it is summarised for."""

    posterior: Posterior
    match: Match
    period: int = -1
    crossed: tuple[str, ...] = ()

    @property
    def items(self) -> tuple[str, ...]:
        return self.posterior.model.counts.items

    @cached_property
    def strata(self) -> Strata:
        return Strata(self.match.cells, self.posterior.model.spec, self.crossed)

    @cached_property
    def predicted(self) -> np.ndarray | None:
        """Which items have no votes, if the model can have such items."""
        counts = self.posterior.model.counts
        return counts.item_votes == 0 if counts.attributes else None

    def cell_skills(self, draws: Draws | None = None) -> CellSkills:
        draws = self.posterior.draws if draws is None else draws
        return CellSkills.of(self.posterior.model, draws, self.match.cells, self.period)

    @cached_property
    def scored(self) -> Scored:
        return self.cell_skills().scored(self.strata.weights, label="Ranking")

    @property
    def score(self) -> np.ndarray:
        """(scope, item, draw)."""
        return self.scored.score

    @property
    def rank(self) -> np.ndarray:
        """(scope, item, draw)."""
        return self.scored.rank

    @property
    def games(self) -> int:
        """The number of opponents that each item meets. A win rate is a score divided by it."""
        return len(self.items) - 1

    @property
    def tie_rate(self) -> np.ndarray:
        """The chance that two items picked at random tie: (scope, draw)."""
        return self.scored.ties

    def skill(self, scopes: Sequence[int] | slice = slice(None)) -> np.ndarray:
        """The mean skill over each scope's cells: (scope, item, draw)."""
        return self.cell_skills().mean_skills(self.strata.weights[scopes])

    def rating(self, anchor: tuple[int, float] | None = None) -> np.ndarray:
        """On LMArena's scale: (scope, item, draw).

        `anchor` is an item's position and its mean rating. Without one, ratings average 1000.
        """
        ratings = elo.ratings(self.score)
        if anchor is None:
            return ratings + 1000
        item, rating = anchor
        shift = rating - ratings[:, item].mean(axis=-1, dtype=float)
        return ratings + shift[:, None, None]

    def win(self, scopes: Sequence[int], pairs: np.ndarray) -> np.ndarray:
        """P(a beats b), a tie counting half, for each (a, b) in `pairs`: (scope, pair, draw)."""
        return self.cell_skills().points(self.strata.weights[scopes], pairs)

    def shift(self, scope: int) -> np.ndarray:
        """Rank in the scope's parent minus rank in the scope: (item, draw)."""
        return self.parent_rank(scope) - self.rank[scope]

    def parent_rank(self, scope: int) -> np.ndarray:
        """(item, draw)."""
        mix = self.strata.mixes[scope].astype(np.float32)
        if len(used := np.flatnonzero(mix)) == 1:
            return self.rank[used[0]]
        return ranks(np.tensordot(mix[used], self.score[used], 1)[None])[0]

    @cached_property
    def fitted_cells(self) -> np.ndarray:
        """Which of the votes' cells each scope holds, with weight: (scope, cell)."""
        model = self.posterior.model
        held = self.strata.holding(model.counts.cells)
        return held & self.strata.counted(model.counts.cells)

    @cached_property
    def raters(self) -> np.ndarray:
        """The number of raters in each scope."""
        return raters_in(self.posterior.model.counts, self.fitted_cells)

    def sampled_groups(self, axis: str) -> list[int]:
        """The scopes that are groups of `axis` and have raters."""
        return [scope for scope in self.strata.groups(axis) if self.raters[scope]]

    def axis_shift(self, axis: str) -> np.ndarray:
        """The mean absolute rank shift over items and the axis's groups with raters, per draw."""
        return mean_absolute([self.shift(scope) for scope in self.sampled_groups(axis)])


def mean_absolute(shifts: list[np.ndarray]) -> np.ndarray:
    """The mean absolute value of several groups' (item, draw) shifts; NaN if there are none."""
    return np.abs(shifts).mean(axis=(0, 1)) if shifts else np.array([np.nan])
