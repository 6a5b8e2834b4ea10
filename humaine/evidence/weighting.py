"""How the sample differs from the population, and what correcting for that did."""

from dataclasses import replace

import numpy as np
import pandas as pd

from humaine.model import Model
from humaine.model.build import without_axes
from humaine.model.clusters.sandwich import score_variance
from humaine.model.predictor import joint_design
from humaine.model.terms import Rows
from humaine.ranking import Standings
from humaine.ranking.ranks import places
from humaine.ranking.sample import sample_cells
from humaine.threads import one_blas_thread

_MOST_ITEMS = 1000


def fitted_weights(standings: Standings) -> np.ndarray:
    """The population's share of each cell that has raters."""
    cells, population = standings.posterior.model.counts.cells, standings.match.cells
    if cells.columns.empty:
        return np.ones(1)
    weight = population.set_index(list(cells))["weight"]
    return cells.join(weight, on=list(cells))["weight"].fillna(0).to_numpy()


def representation(standings: Standings) -> pd.DataFrame:
    """Each scope's share of the sample and of the population, and its raters."""
    counts, inside = standings.posterior.model.counts, standings.fitted_cells
    strata, weights = standings.strata, inside * fitted_weights(standings)
    # Inside a cell, raters keep their sampling weights. Kish's size follows from the squares.
    share, weight = counts.rater_shares
    spread = counts.by_cell(share * weight**2) / counts.by_cell(share * weight) ** 2
    covered, squares = weights.sum(axis=1), weights**2 @ spread
    total = strata.shares.sum(axis=1)
    unsampled = np.zeros(len(strata.cells), dtype=bool)
    for scope in np.flatnonzero(standings.raters == 0):
        unsampled |= strata.shares[scope] > 0
    sample = inside @ sample_cells(counts)["share"].to_numpy()
    return pd.DataFrame(strata.scopes).assign(
        raters=standings.raters,
        effective_raters=covered**2 / np.where(squares > 0, squares, 1),
        sample_share=sample / (sample[0] or 1),
        population_share=total,
        unsampled_share=strata.shares @ unsampled / total,
        empty_cell_share=(1 - covered / total).round(12).clip(0),
    )


def adjustment(standings: Standings) -> pd.DataFrame:
    """Each item in the sample and in the population, with the cell-weighted estimate beside."""
    model, draws = standings.posterior.model, standings.score[0]
    sample = sample_cells(model.counts).rename(columns={"share": "weight"})
    score = sample_score = draws.mean(axis=-1, dtype=float)
    if model.spec.cell_columns:
        before = replace(standings, match=replace(standings.match, cells=sample)).cell_skills()
        sample_score = before.scored(sample["weight"].to_numpy()[None]).score[0].mean(-1, float)
    direct, direct_se = cell_weighted(model, fitted_weights(standings))
    table = pd.DataFrame(
        {
            "item": standings.items,
            "rank": places(score),
            "sample_rank": places(sample_score),
            "score": score,
            "score_sd": draws.std(axis=-1, dtype=float),
            "sample_score": sample_score,
            "moved": score - sample_score,
            "weighted_score": direct,
            "weighted_se": direct_se,
        }
    )
    return table.sort_values("rank", ignore_index=True)


@one_blas_thread()
def cell_weighted(model: Model, cell_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scores and rater-clustered errors of a model without axes, each cell's votes reweighted.

    It pools nothing across cells, and so leaves out the cells that have no raters. An item
    that has no votes with weight gets NaN, and so do all if they drift or are very many.
    """
    counts, ballots = model.counts, model.counts.ballots
    if not cell_weights.any() or counts.periods or model.n_items > _MOST_ITEMS:
        return np.full(model.n_items, np.nan), np.full(model.n_items, np.nan)
    per_vote = cell_weights / cell_weights.sum() / counts.by_cell(ballots.count * ballots.weight)
    weight = ballots.weight * per_vote[counts.cell[ballots.row]] * ballots.count.sum()
    plain = without_axes(replace(model, counts=counts.with_ballots(weight=weight))).folded
    mode, gaussian = plain.mode()
    score, jacobian = _score_and_jacobian(plain, gaussian.mean)
    influence = gaussian.solve(jacobian.T).T
    variance = ((influence @ score_variance(plain, mode.point)) * influence).sum(axis=1)
    seen = np.isin(np.arange(model.n_items), plain.counts.shown[:, plain.totals > 0])
    return np.where(seen, score, np.nan), np.where(seen, np.sqrt(variance.clip(0)), np.nan)


def _score_and_jacobian(plain: Model, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Round-robin scores of a model without axes, and their derivatives by its latent values."""
    family, cell = plain.family.pairs, plain.counts.cells[:1]
    levels = {"skill": plain.n_items, "ties": len(family.cuts)}
    skill, ties = (
        joint_design(plain.terms, kind, Rows.crossing(cell, size)) @ plain.latent.basis
        for kind, size in levels.items()
    )
    gap = np.subtract.outer(skill @ point, skill @ point)
    chances = family.chances(gap, *(ties @ point))
    worth = (np.sign(family.grades) + 1) / 2
    points = np.tensordot(worth, chances, 1)
    # In an exponential family, a mean changes by its covariance with each statistic.
    surplus = chances * (worth[:, None, None] - points)
    by_gap, *by_ties = np.tensordot(family.statistics.T, surplus, 1)
    jacobian = (np.diag(by_gap.sum(axis=1)) - by_gap) @ skill
    jacobian += np.reshape([own.sum(axis=1) for own in by_ties], (-1, len(gap))).T @ ties
    return points.sum(axis=1) - 0.5, jacobian
