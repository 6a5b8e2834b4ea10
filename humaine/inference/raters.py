"""Scores of whole raters, and the design effect that follows from them."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from humaine.inference.counts import Ballots
from humaine.inference.likelihood import latent_matrix, residual_products, residuals
from humaine.inference.model import Model
from humaine.inference.newton import Expansion

FEWEST_RATERS = 10
_BLOCK = 1 << 22  # Dense values held at a time.


def rater_scores(model: Model, probabilities: np.ndarray) -> sparse.csr_array:
    """The gradient of each named rater's weighted log-likelihood, as (rater, full vector)."""
    ballots, rows = model.counts.ballots, len(model.counts.cell)
    named = slice(None) if ballots.named.all() else ballots.named
    row, rater = ballots.row[named], ballots.rater[named]
    amount, shape = (ballots.count * ballots.weight)[named], (ballots.n_named, 2 * rows)
    by_eta, by_nu = (
        sparse.csr_array((amount * residual[named], (rater, start + row)), shape) @ model.design
        for start, residual in zip((0, rows), residuals(probabilities, ballots), strict=True)
    )
    return by_eta + by_nu


def anonymous_products(model: Model, probabilities: np.ndarray) -> np.ndarray:
    """Σ of the outer products of the scores of anonymous votes."""
    ballots = model.counts.ballots
    squares = ballots.count * ballots.weight**2 * ~ballots.named
    if not squares.any():
        return np.zeros((model.size, model.size))
    return latent_matrix(model, residual_products(probabilities, model.counts.tally(squares)))


def score_products(model: Model, scores: sparse.csr_array) -> np.ndarray:
    """Σ of the outer products of these raters' scores, in the latent basis."""
    raters, width = scores.shape
    if scores.nnz < raters * width / 20:
        return model.contract_matrix((scores.T @ scores).toarray())
    total, step = np.zeros((width, width)), max(_BLOCK // width, 1)
    for start in range(0, raters, step):
        dense = scores[start : start + step].toarray()
        total += dense.T @ dense
    return model.contract_matrix(total)


def variability(model: Model, probabilities: np.ndarray) -> np.ndarray:
    """J, the sum over raters (over votes, if too few) of the outer product of their scores."""
    if too_few_raters(model.counts.ballots):
        counts = replace(model.counts, ballots=model.counts.ballots.anonymous())
        model = replace(model, counts=counts)
    named = score_products(model, rater_scores(model, probabilities))
    return named + anonymous_products(model, probabilities)


def too_few_raters(ballots: Ballots) -> bool:
    """Whether raters vote more than once, but are too few to estimate what that does."""
    return bool(ballots.n_raters < min(ballots.count.sum(), FEWEST_RATERS))


def design_effect(plain: Model, mode: Expansion) -> float:
    """max(1, tr(H⁻¹J) / p) over the p free skills of a model without axes, at its mode."""
    ballots = plain.counts.ballots
    if not FEWEST_RATERS <= ballots.n_raters < ballots.count.sum() and np.ptp(ballots.weight) == 0:
        return 1.0
    outer = variability(plain, mode.probabilities)
    skills = slice(plain.n_items - 1)
    ratio = np.linalg.solve(mode.information[skills, skills], outer[skills, skills])
    return max(1.0, float(np.diag(ratio).mean()))
