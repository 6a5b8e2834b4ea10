"""How the sample differs from the population, and what correcting for that did."""

from dataclasses import replace

import numpy as np
import pandas as pd

from humaine.inference import Model
from humaine.inference.likelihood import STATISTICS, log_davidson
from humaine.inference.newton import find_mode
from humaine.inference.raters import variability
from humaine.ranking import Standings
from humaine.ranking.sample import sample_cells
from humaine.ranking.tables import places
from humaine.threads import one_blas_thread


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
    return pd.DataFrame(strata.scopes).assign(
        raters=standings.raters,
        effective_raters=covered**2 / np.where(squares > 0, squares, 1),
        sample_share=inside @ sample_cells(counts)["share"].to_numpy(),
        population_share=total,
        unsampled_share=strata.shares @ unsampled / total,
        empty_cell_share=(1 - covered / total).round(12).clip(0),
    )


def adjustment(standings: Standings) -> pd.DataFrame:
    """Each item in the sample and in the population, with the cell-weighted estimate beside."""
    model, draws = standings.posterior.model, standings.score[0]
    sample = sample_cells(model.counts).rename(columns={"share": "weight"})
    before = replace(standings, match=replace(standings.match, cells=sample)).cell_skills()
    sample_score = before.scores(sample["weight"].to_numpy()[None])[0][0].mean(axis=-1, dtype=float)
    score = draws.mean(axis=-1, dtype=float)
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
    that has no votes with weight gets NaN.
    """
    counts, ballots = model.counts, model.counts.ballots
    if not cell_weights.any():
        return np.full(model.n_items, np.nan), np.full(model.n_items, np.nan)
    per_vote = cell_weights / cell_weights.sum() / counts.by_cell(ballots.count * ballots.weight)
    weight = ballots.weight * per_vote[counts.cell[ballots.row]] * ballots.count.sum()
    plain = Model(counts.with_ballots(weight=weight), model.spec).without_axes()
    mode, gaussian = find_mode(plain, plain.prior_sd(np.empty(0)))
    skills, _, _, log_nu = plain.split(plain.expand(gaussian.mean))
    score, jacobian = _score_and_jacobian(skills[0], float(log_nu), len(plain.effect_names))
    influence = plain.contract(jacobian) @ gaussian.covariance()
    variance = ((influence @ variability(plain, mode.probabilities)) * influence).sum(axis=1)
    weighed = plain.counts.outcomes.any(axis=1)
    seen = np.isin(np.arange(model.n_items), [counts.a[weighed], counts.b[weighed]])
    return np.where(seen, score, np.nan), np.where(seen, np.sqrt(variance.clip(0)), np.nan)


def _score_and_jacobian(
    theta: np.ndarray, log_nu: float, effects: int
) -> tuple[np.ndarray, np.ndarray]:
    """Round-robin scores, and their derivatives by the full vector of a model without axes."""
    chances = np.exp(log_davidson(theta[:, None] - theta, log_nu))
    lead, tie = np.moveaxis(chances @ STATISTICS, -1, 0)
    slope = (1 - tie - lead**2) / 2
    by_theta = np.diag(slope.sum(axis=1)) - slope
    by_rest = np.pad(-(lead * tie).sum(axis=1, keepdims=True) / 2, ((0, 0), (effects, 0)))
    return (len(theta) - 1 + lead.sum(axis=1)) / 2, np.hstack([by_theta, by_rest])
