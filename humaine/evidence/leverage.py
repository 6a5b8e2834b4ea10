"""How much of each rater's own score a fit has absorbed.

A fit bends towards each rater, so their residuals are smaller than their errors, while the
projected total is not. Flipping the residuals as they are would then find differences that are
not there, wherever the fit has many values for its raters.
"""

import numpy as np

from humaine.model import Ballots, Model
from humaine.model.newton import Gaussian, Prior

_MOST_ABSORBED = 0.99


def absorbed_share(
    model: Model,
    ballots: Ballots,
    point: np.ndarray,
    posterior: Gaussian,
    prior: Prior,
    projection: np.ndarray,
    rng: np.random.Generator,
) -> float:
    """The share of the variance of raters' projected scores that the fit takes out.

    It is Σ tr(ZᵀLZ) / Σ tr(ZᵀZ) over raters, for a rater's whitened rows Z of the projected design
    and their block L of 2H − H², H being the hat matrix. That is the mean of the leverage that
    Bell and McCaffrey (2002) correct for. Random probes stand in for both traces.
    """
    probes = int(np.clip(10_000 // ballots.n_raters, 4, 64))  # Raters average the noise out too.
    directions = rng.standard_normal((probes, len(projection))) @ projection
    spread, pull = rng.standard_normal((2, probes, model.latent.size))
    # Their covariance is C + CΛC, for the prior precision Λ, which gives 2H − H².
    errors = posterior.draws(spread) - posterior.mean + posterior.solve((pull / prior.sd).T).T
    information = model.moments(point)[1]
    root_weight, squares = np.sqrt(ballots.weight), ballots.count * ballots.weight**2
    absorbed = whole = 0.0
    for direction, error in zip(directions, errors, strict=True):
        tested = model.predictors(direction)
        weighted = np.einsum("ijr,jr->ir", information, tested)
        shared = (weighted * model.predictors(error)).sum(axis=0)
        absorbed += ballots.rater_variance(root_weight * shared[ballots.row])
        whole += squares @ (weighted * tested).sum(axis=0)[ballots.row]
    return min(absorbed / whole, _MOST_ABSORBED) if whole else 0.0
