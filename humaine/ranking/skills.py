"""From the model's terms to skills in each cell of a population, and from skills to chances.

With `predictions.py`, this is the only place where estimands are computed from skills.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from humaine.model import Model
from humaine.model.families import Grade
from humaine.model.products import times
from humaine.model.terms.term import ByBatch, Draws, Rows, Term
from humaine.ranking.ranks import ranks
from humaine.threads import in_threads

_DRAWS_IN_A_BATCH = 128
_MOST_VALUES_IN_A_BATCH = 1 << 21
_VALUES_IN_CACHE = 1 << 18  # Arrays of this size stay in the processor's cache between steps.


class Scored(NamedTuple):
    """The result of a round robin in each scope."""

    score: np.ndarray  # (scope, item, draw)
    rank: np.ndarray  # (scope, item, draw)
    ties: np.ndarray  # (scope, draw): the chance that a pair picked at random ties
    wins: (
        np.ndarray | None
    )  # (scope, item, opponent): the posterior mean of P(win), if items are few


@dataclass(frozen=True, eq=False)
class TermSum:
    """The sum of some terms, held as a design matrix and draws of its coefficients.

    The design has a row for each level in each of `cells` cells. A level is an item in a sum of
    skills, and one of the family's cuts in a sum of log ν. The product can be very large, so it
    is formed only on a call, for a batch of draws.
    """

    design: sparse.csr_array
    coefficients: list[np.ndarray]  # (draw, coefficient), for each term
    cells: int

    @classmethod
    def of(cls, model: Model, draws: Draws, adds_to: str, rows: Rows, cells: int = 1) -> "TermSum":
        """The sum of the model's terms that add to one thing, at these rows."""
        # An empty first term makes the sum zero where no term adds to it.
        designs = [sparse.csr_array((len(rows), 0))]
        coefficients = [np.empty((len(draws["draw"]), 0))]
        for term in _drawn_terms(model, draws, adds_to):
            design, values = term.predictive(rows, draws, model.spec.seed)
            designs.append(sparse.csr_array(design))
            coefficients.append(values)
        return cls(sparse.hstack(designs, "csr", np.float32), coefficients, cells)

    @property
    def shape(self) -> tuple[int, int, int]:
        """The numbers of cells, levels and draws."""
        return self.cells, self.design.shape[0] // self.cells, len(self.coefficients[0])

    def __call__(self, batch: slice = slice(None)) -> np.ndarray:
        """The sum in a batch of draws: (cell, level, draw)."""
        values = np.concatenate([term[batch].T for term in self.coefficients], dtype=np.float32)
        cells, levels, _ = self.shape
        return times(self.design, values).reshape(cells, levels, values.shape[1])

    def batches(self) -> list[slice]:
        """Slices of the draws. Their size is a multiple of 8, which suits the compiled loops."""
        cells, levels, draws = self.shape
        affordable = _MOST_VALUES_IN_A_BATCH // (cells * levels) // 8 * 8
        size = int(np.clip(affordable, 8, _DRAWS_IN_A_BATCH))
        return [slice(start, start + size) for start in range(0, draws, size)]

    def mixed(self, weights: np.ndarray) -> "TermSum":
        """Weighted sums over the cells, by `weights` (new cell, cell)."""
        mix = sparse.kron(sparse.csr_array(weights), sparse.eye_array(self.shape[1]), "csr")
        return TermSum(mix.astype(np.float32) @ self.design, self.coefficients, len(weights))

    def at(self, cells: np.ndarray, levels: np.ndarray) -> "TermSum":
        """The sum at some cells and levels only, given by their positions."""
        rows = np.add.outer(cells * self.shape[1], levels).ravel()
        return TermSum(self.design[rows], self.coefficients, len(cells))


@dataclass(frozen=True, eq=False)
class CellSkills:
    """Draws of the skills and of log ν in each cell of a population, whether sampled or not.

    Its methods take `weights` (scope, cell), whose rows sum to 1. Chances are computed in each
    cell and then averaged, which is post-stratification (Gelman and Little 1997).

    Attributes
    ----------
    items
        The position in the model of each item of `skills`.
    over_pairs
        Gives what the terms over pairs add to η, for (side, pair) positions in the model. It is
        None if there are no such terms.
    """

    family: Grade
    skills: TermSum
    ties: TermSum
    items: np.ndarray
    over_pairs: Callable[[np.ndarray], ByBatch] | None

    @classmethod
    def of(cls, model: Model, draws: Draws, cells: pd.DataFrame, period: int = -1) -> "CellSkills":
        """For all of the model's items, in the latest period unless another is given."""
        period %= max(len(model.counts.periods), 1)
        at_items = Rows.crossing(cells, model.n_items, period)
        at_cuts = Rows.crossing(cells, len(model.family.cuts), period)
        skills = TermSum.of(model, draws, "skill", at_items, len(cells))
        ties = TermSum.of(model, draws, "ties", at_cuts, len(cells))

        def over_pairs(shown: np.ndarray) -> ByBatch:
            first_cell = np.zeros(shown.shape[1], dtype=int)
            rows = Rows(cells, first_cell, shown.T, np.full(len(first_cell), period))
            return pair_terms(model, draws, rows)

        has_pairs = bool(_drawn_terms(model, draws, "pair"))
        items = np.arange(model.n_items)
        return cls(model.family.pairs, skills, ties, items, over_pairs if has_pairs else None)

    def among(self, items: np.ndarray) -> "CellSkills":
        """For the items at these positions only, in this order."""
        skills = self.skills.at(np.arange(self.skills.cells), items)
        return replace(self, skills=skills, items=self.items[items])

    def mean_skills(self, weights: np.ndarray) -> np.ndarray:
        """Skills averaged over each scope's cells, and centred on zero: (scope, item, draw)."""
        mixed = self.skills.mixed(weights)
        skills = np.empty(mixed.shape, np.float32)

        def centre_batch(batch: slice) -> None:
            in_batch = mixed(batch)
            skills[..., batch] = in_batch - in_batch.mean(axis=1, keepdims=True)

        in_threads(centre_batch, mixed.batches())
        return skills

    def scored(
        self, weights: np.ndarray, opponents: np.ndarray | None = None, label: str | None = None
    ) -> Scored:
        """A round robin: score[i] = Σ_cell weight · Σ_{j ≠ i} (P(i beats j) + ½ P(i ties j)).

        `opponents` is a mask of the items j that count, by default all. `label` names the
        progress bar.
        """
        weighted, weights = self._with_weight(weights)
        _, n_items, n_draws = weighted.skills.shape
        faced = np.ones(n_items, np.float32) if opponents is None else opponents.astype(np.float32)
        few_items = n_items <= self.family.most_met or self.over_pairs is not None
        pair_effects = self._pair_effects(*np.tril_indices(n_items * few_items, -1))

        score = np.empty((len(weights), n_items, n_draws), np.float32)
        rank = np.empty(score.shape, np.int16 if n_items < 2**15 else np.int32)
        ties = np.empty((len(weights), n_draws), np.float32)

        def play_batch(batch: slice) -> np.ndarray | None:
            players = (weighted.skills(batch), weighted.ties(batch), faced)
            if few_items:
                played = self.family.round_robin(*players, pair_effects(batch))
            else:
                played = self.family.round_robin_on_grid(*players)
            points = np.tensordot(weights, played.points, 1)
            score[..., batch] = points
            rank[..., batch] = ranks(points)
            ties[:, batch] = weights @ played.ties
            return None if played.wins is None else np.tensordot(weights, played.wins, 1)

        wins_by_batch: list[Any] = in_threads(play_batch, weighted.skills.batches(), label)
        wins = np.sum(wins_by_batch, axis=0, dtype=float) / n_draws if few_items else None
        return Scored(score, rank, ties, wins)

    def wins(self, weights: np.ndarray) -> np.ndarray:
        """The posterior mean of P(item beats opponent), without ties: (scope, item, opponent)."""
        weighted, weights = self._with_weight(weights)
        _, n_items, n_draws = weighted.skills.shape
        faced = np.ones(n_items, np.float32)
        total = np.zeros((len(weights), n_items, n_items))
        pair_effects = self._pair_effects(*np.tril_indices(n_items, -1))
        for batch in weighted.skills.batches():
            players = (weighted.skills(batch), weighted.ties(batch), faced)
            played = self.family.round_robin(*players, pair_effects(batch))
            total += np.tensordot(weights, np.asarray(played.wins), 1)
        return total / n_draws

    def points(self, weights: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """P(a beats b) + ½ P(a ties b), for each row (a, b) of `pairs`: (scope, pair, draw)."""
        items, position = np.unique(pairs, return_inverse=True)
        a, b = position.reshape(-1, 2).T
        weighted, weights = self.among(items)._with_weight(weights)
        points = np.empty((len(weights), len(pairs), weighted.skills.shape[-1]), np.float32)
        pair_effects = weighted._pair_effects(a, b)

        def play_batch(batch: slice) -> None:
            skills = weighted.skills(batch)
            ties = weighted.ties(batch)
            effects = pair_effects(batch)
            step = max(_VALUES_IN_CACHE // skills[:, 0].size, 1)
            points_of = self.family.points(skills, ties)
            for start in range(0, len(pairs), step):
                some = slice(start, start + step)
                in_cells = points_of(a[some], b[some], None if effects is None else effects[some])
                points[:, some, batch] = np.tensordot(weights, in_cells, 1)

        in_threads(play_batch, weighted.skills.batches())
        return points

    def _pair_effects(self, a: np.ndarray, b: np.ndarray) -> Callable[[slice], np.ndarray | None]:
        """For a batch of draws, what is added to η when each a meets its b: (pair, draw)."""
        if self.over_pairs is None:
            return lambda batch: None
        return self.over_pairs(self.items[[a, b]])

    def _with_weight(self, weights: np.ndarray) -> tuple["CellSkills", np.ndarray]:
        """The same skills and weights, without the cells that no scope gives any weight."""
        used = np.flatnonzero(weights.any(axis=0))
        skills = self.skills.at(used, np.arange(self.skills.shape[1]))
        ties = self.ties.at(used, np.arange(self.ties.shape[1]))
        return replace(self, skills=skills, ties=ties), weights[:, used].astype(np.float32)


def pair_terms(model: Model, draws: Draws, rows: Rows) -> ByBatch:
    """The sum of the terms over pairs, for each comparison in `rows`. It is 0 if there are none."""
    terms = _drawn_terms(model, draws, "pair")
    if not terms:
        return lambda batch: np.zeros((len(rows), 1), np.float32)
    parts = [term.by_batch(rows, draws, model.spec.seed) for term in terms]
    return lambda batch: reduce(np.add, (part(batch) for part in parts))


def _drawn_terms(model: Model, draws: Draws, adds_to: str) -> list[Term]:
    """Simulated draws of the latent values alone, as for a noise floor, have no pair term."""
    return [term for term in model.all_terms if term.adds_to == adds_to and term.name in draws]
