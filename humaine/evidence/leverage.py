"""How much of each rater's own score a fit has absorbed.

A fit bends towards each rater, so their residuals are smaller than their errors, while the
projected total is not. Flipping the residuals as they are would then find differences that are
not there, wherever the fit has many values for its raters.
"""

import numpy as np

from humaine.inference import Model, cholesky
from humaine.inference.newton import Gaussian

_MOST_ABSORBED = 0.99


def absorbed_share(
    model: Model,
    probabilities: np.ndarray,
    posterior: Gaussian,
    prior_sd: np.ndarray,
    projection: np.ndarray,
    rng: np.random.Generator,
) -> float:
    """The share of the variance of raters' projected scores that the fit takes out.

    It is Σ tr(ZᵀLZ) / Σ tr(ZᵀZ) over raters, for a rater's whitened rows Z of the projected design
    and their block L of 2H − H², H being the hat matrix. That is the mean of the leverage that
    Bell and McCaffrey (2002) correct for. Random probes stand in for both traces.
    """
    ballots, rows = model.counts.ballots, len(probabilities)
    probes = int(np.clip(10_000 // ballots.n_raters, 4, 64))  # Raters average the noise out too.
    directions = rng.standard_normal((probes, len(projection))) @ projection
    errors = _errors(posterior, prior_sd, probes, rng)
    a, tie, b = probabilities.T
    variance = tie * (a + b) + 4 * a * b
    root_weight, squares = np.sqrt(ballots.weight), ballots.count * ballots.weight**2
    absorbed = whole = 0.0
    for direction, error in zip(model.expand(directions), model.expand(errors), strict=True):
        tested, bent = (model.design @ direction)[:rows], (model.design @ error)[:rows]
        absorbed += ballots.rater_variance(root_weight * (variance * tested * bent)[ballots.row])
        whole += squares @ (variance * tested**2)[ballots.row]
    return min(absorbed / model.design_effect / whole, _MOST_ABSORBED) if whole else 0.0


def _errors(
    posterior: Gaussian, prior_sd: np.ndarray, probes: int, rng: np.random.Generator
) -> np.ndarray:
    """Latent vectors whose covariance gives 2H − H²: C + CΛC, for the prior precision Λ."""
    spread, pull = rng.standard_normal((2, probes, len(prior_sd)))
    pulled = cholesky.solve(posterior.factor, (pull / prior_sd).T).T
    return posterior.transform(spread) - posterior.mean + pulled
