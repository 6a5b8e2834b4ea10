"""The observed scores of whole raters, and their sandwich, for comparisons that need no model."""

import numpy as np
from scipy import sparse

from humaine.model.counts import Ballots
from humaine.model.likelihood import Likelihood
from humaine.model.products import add_outer_products

FEWEST_RATERS = 10


def rater_scores(model: Likelihood, ballots: Ballots, residuals: np.ndarray) -> sparse.csr_array:
    """The gradient of each named rater's weighted log-likelihood, as (rater, coefficient)."""
    predictors = len(residuals)
    rows = len(model.counts.cell)
    named = ballots.named
    amounts = (ballots.count * ballots.weight * residuals)[:, named]
    rater = np.tile(ballots.rater[named], predictors)
    row = ballots.row[named] + rows * np.arange(predictors)[:, None]
    shape = (ballots.n_named, predictors * rows)
    by_row = sparse.csr_array((amounts.ravel(), (rater, row.ravel())), shape)
    return by_row @ model.predictor.link @ model.predictor.design


def score_variance(model: Likelihood, point: np.ndarray) -> np.ndarray:
    """J, the sum of the outer products of the raters' scores (White 1982).

    An anonymous vote is a rater of its own. So is every vote if the raters are too few.
    """
    ballots = model.counts.ballots
    if ballots.n_raters < FEWEST_RATERS:
        ballots = ballots.anonymous()
    residuals = model.residuals(point)

    squared_weights = ballots.count * ballots.weight**2 * ~ballots.named
    rows = len(model.counts.cell)
    by_row = [
        [np.bincount(ballots.row, squared_weights * one * other, rows) for one in residuals]
        for other in residuals
    ]
    total = model.predictor.gram(np.array(by_row))
    add_outer_products(total, rater_scores(model, ballots, residuals), np.ones(ballots.n_named))
    return model.in_latent(total)
