"""The observed scores of whole clusters, and their sandwich, for the tests and checks."""

import numpy as np
from scipy import sparse

from humaine.model.clusters.kinds import is_nested
from humaine.model.counts import Ballots
from humaine.model.likelihood import Likelihood

FEWEST_RATERS = 10
_BLOCK = 1 << 22  # Dense values held at a time.


def rater_scores(
    model: Likelihood, ballots: Ballots, residuals: np.ndarray, raters: np.ndarray | None = None
) -> sparse.csr_array:
    """The gradient of each named rater's weighted log-likelihood, as (rater, coefficient).

    If `raters` are given, the rows of all others are empty.
    """
    rows, width = len(model.counts.cell), len(residuals)
    wanted = ballots.named if raters is None else np.isin(ballots.rater, raters)
    named = slice(None) if wanted.all() else wanted
    amounts = (ballots.count * ballots.weight * residuals)[:, named].ravel()
    columns = (ballots.row[named] + rows * np.arange(width)[:, None]).ravel()
    where, shape = (np.tile(ballots.rater[named], width), columns), (ballots.n_named, width * rows)
    return sparse.csr_array((amounts, where), shape) @ model.predictor.link @ model.predictor.design


def sandwich(
    model: Likelihood, ballots: Ballots, residuals: np.ndarray, scores: sparse.csr_array
) -> np.ndarray:
    """Σ of the outer products of these raters' `scores`, and of anonymous votes' own."""
    raters, width = scores.shape
    total, step = np.zeros((width, width)), max(_BLOCK // width, 1)
    if scores.nnz < raters * width / 20:
        total += (scores.T @ scores).toarray()
    else:
        for start in range(0, raters, step):
            dense = scores[start : start + step].toarray()
            total += dense.T @ dense
    if not ballots.named.all():
        squares, rows = ballots.count * ballots.weight**2 * ~ballots.named, len(model.counts.cell)
        own = [
            [np.bincount(ballots.row, squares * i * j, rows) for i in residuals] for j in residuals
        ]
        total += model.predictor.gram(np.array(own)).toarray()
    return model.in_latent(total)


def score_variance(model: Likelihood, point: np.ndarray) -> np.ndarray:
    """J: the sandwich over all raters or, if they are too few, over votes."""
    ballots, residuals = model.counts.ballots, model.residuals(point)
    ballots = ballots.anonymous() if too_few_raters(ballots) else ballots
    return sandwich(model, ballots, residuals, rater_scores(model, ballots, residuals))


def unit_of(model: Likelihood, group: np.ndarray) -> Ballots:
    """The ballots by the largest clusters that lie inside the rows' `group`s, or else by rater.

    Those are the independent pieces of evidence on the groups: raters for age, prompts for a topic.
    """
    ballots, asked = model.counts.ballots, model.spec.clusters
    units = [ballots.by(kind) for kind in ballots.others if asked is None or kind in asked]
    inside = [
        by for by in units if _explains(by, group[ballots.row]) and not is_nested(by, ballots)
    ]
    if ballots.n_named and _explains(ballots, group[ballots.row]):
        inside.append(ballots)
    return min(inside, key=lambda by: by.n_raters, default=ballots)


def _explains(by: Ballots, group: np.ndarray) -> bool:
    """Whether a cluster's votes are nearly always of one group, by Gini's measure."""
    count, whole = by.count[by.named], np.bincount(group, by.count) / by.count.sum()
    table = sparse.csr_array((count.astype(float), (by.rater[by.named], group[by.named])))
    mixed = count.sum() - (table.power(2).sum(axis=1) / table.sum(axis=1).clip(1)).sum()
    return bool(mixed <= 0.1 * count.sum() * (1 - whole @ whole))


def too_few_raters(ballots: Ballots) -> bool:
    """Whether raters vote more than once, but are too few to estimate what that does."""
    return bool(ballots.n_raters < min(ballots.count.sum(), FEWEST_RATERS))
