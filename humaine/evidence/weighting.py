"""How the sample differs from the population, and what correcting for that did."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from humaine.model import Counts, Model
from humaine.model.build import without_axes
from humaine.model.clusters.sandwich import score_variance
from humaine.model.counts import distinct
from humaine.model.predictor import joint_design
from humaine.model.terms import Rows
from humaine.ranking import Standings
from humaine.ranking.ranks import places
from humaine.ranking.sample import known_raters, sample_cells, votes_in
from humaine.threads import one_blas_thread

_MOST_ITEMS = 1000


def fitted_weights(standings: Standings) -> np.ndarray:
    """The population's share of each cell that has raters."""
    cells = standings.counts.cells
    if cells.columns.empty:
        return np.ones(1)
    weight = standings.match.cells.set_index(list(cells))["weight"]
    return cells.join(weight, on=list(cells))["weight"].fillna(0).to_numpy()


def representation(standings: Standings) -> pd.DataFrame:
    """Each scope's share of the sample and of the population, and its raters."""
    counts = standings.counts
    strata = standings.strata
    inside = standings.fitted_cells
    population_share = strata.shares.sum(axis=1)
    sample_share = inside @ sample_cells(counts)["share"].to_numpy()
    weights = inside * fitted_weights(standings)  # (scope, cell with raters)
    share_with_raters = weights.sum(axis=1)
    in_unsampled_group = (strata.shares[standings.raters == 0] > 0).any(axis=0)
    return pd.DataFrame(strata.scopes).assign(
        raters=known_raters(counts, standings.raters),
        effective_raters=_kish_size(counts, weights),
        sample_share=sample_share / (sample_share[0] or 1),
        population_share=population_share,
        unsampled_share=strata.shares @ in_unsampled_group / population_share,
        empty_cell_share=(1 - share_with_raters / population_share).round(12).clip(0),
        votes=votes_in(counts, inside),
    )


def _kish_size(counts: Counts, weights: np.ndarray) -> np.ndarray:
    """(Σ w)² / Σ w² over raters, for each row of cell `weights` (Kish 1965).

    A cell's weight is divided among its raters in proportion to their sampling weights.
    """
    share_of_rater, weight = counts.rater_shares
    cell_total = counts.by_cell(share_of_rater * weight)
    cell_squares = counts.by_cell(share_of_rater * weight**2) / cell_total**2
    squares = weights**2 @ cell_squares
    return weights.sum(axis=1) ** 2 / np.where(squares > 0, squares, 1)


def adjustment(standings: Standings) -> pd.DataFrame:
    """Each item in the sample and in the population, with the cell-weighted estimate beside."""
    model = standings.posterior.model
    draws = standings.score[0]
    score = draws.mean(axis=-1, dtype=float)
    sample_score = _sample_score(standings) if model.spec.cell_columns else score
    weighted_score, weighted_se = cell_weighted(model, fitted_weights(standings))
    table = pd.DataFrame(
        {
            "item": standings.items,
            "rank": places(score),
            "sample_rank": places(sample_score),
            "score": score,
            "score_sd": draws.std(axis=-1, dtype=float),
            "sample_score": sample_score,
            "moved": score - sample_score,
            "weighted_score": weighted_score[standings.present],
            "weighted_se": weighted_se[standings.present],
        }
    )
    return table.sort_values("rank", ignore_index=True)


def _sample_score(standings: Standings) -> np.ndarray:
    """The mean scores, if the population were the raters as they came."""
    cells = sample_cells(standings.counts).rename(columns={"share": "weight"})
    as_sampled = replace(standings, match=replace(standings.match, cells=cells))
    scored = as_sampled.cell_skills().scored(cells["weight"].to_numpy()[None])
    return scored.score[0].mean(axis=-1, dtype=float)


@one_blas_thread()
def cell_weighted(model: Model, cell_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scores and rater-clustered errors of a model without axes, each cell's votes reweighted.

    It pools nothing across cells, and so leaves out the cells that have no raters. An item
    that has no votes with weight gets NaN, and so do all if they drift or are very many.
    """
    counts = model.counts
    ballots = counts.ballots
    if not cell_weights.any() or counts.periods or model.n_items > _MOST_ITEMS:
        return np.full(model.n_items, np.nan), np.full(model.n_items, np.nan)
    per_vote = cell_weights / cell_weights.sum() / counts.by_cell(ballots.count * ballots.weight)
    weight = ballots.weight * per_vote[counts.cell[ballots.row]] * ballots.count.sum()
    pooled = _in_one_cell(counts.with_ballots(weight=weight))
    plain = without_axes(replace(model, counts=pooled)).folded
    mode, gaussian = plain.mode()
    score, jacobian = _score_and_jacobian(plain, gaussian.mean)
    # The delta method on the sandwich: G H⁻¹ J H⁻¹ Gᵀ, where G is the Jacobian of the scores.
    influence = gaussian.solve(jacobian.T).T
    variance = ((influence @ score_variance(plain, mode.point)) * influence).sum(axis=1)
    seen = np.isin(np.arange(model.n_items), plain.counts.shown[:, plain.totals > 0])
    return np.where(seen, score, np.nan), np.where(seen, np.sqrt(variance.clip(0)), np.nan)


def _in_one_cell(counts: Counts) -> Counts:
    """The same ballots in far fewer rows, which no longer tell the cells apart."""
    of_rankings = [column + 1 for column in (counts.placed, counts.worst) if column is not None]
    row, first = distinct(len(counts.cell), *counts.shown + 1, *counts.covariates.T, *of_rankings)
    pooled = counts.at(first, replace(counts.ballots, row=row[counts.ballots.row]))
    return replace(pooled, cells=counts.cells[:1], cell=np.zeros_like(pooled.cell))


def _score_and_jacobian(plain: Model, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Round-robin scores of a model without axes, and their derivatives by its latent values."""
    family = plain.family.pairs

    def design(adds_to: str, levels: int) -> sparse.csr_array:
        rows = Rows.crossing(plain.counts.cells, levels)
        return joint_design(plain.terms, adds_to, rows) @ plain.latent.basis

    skill = design("skill", plain.n_items)
    ties = design("ties", len(family.cuts))
    gap = np.subtract.outer(skill @ point, skill @ point)
    chances = family.chances(gap, *(ties @ point))
    worth = (np.sign(family.grades) + 1) / 2  # The points for each outcome.
    points = np.tensordot(worth, chances, 1)
    # In an exponential family, a mean changes by its covariance with each statistic.
    surplus = chances * (worth[:, None, None] - points)
    by_gap, *by_ties = np.tensordot(family.statistics.T, surplus, 1)
    jacobian = (np.diag(by_gap.sum(axis=1)) - by_gap) @ skill
    jacobian += np.reshape([by_cut.sum(axis=1) for by_cut in by_ties], (-1, len(gap))).T @ ties
    return points.sum(axis=1) - 0.5, jacobian
