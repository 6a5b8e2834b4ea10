"""The noise floor: the rank shift that an axis shows when its raters' scores are flipped."""

from dataclasses import replace

import numpy as np

from humaine.evidence.flips import AxisTest
from humaine.inference import Draws, Posterior
from humaine.inference.tau import Profile
from humaine.ranking import Standings
from humaine.ranking.skills import CellSkills

_DRAWS_PER_FLIP = 16


def null_draws(posterior: Posterior, index: int, test: AxisTest, rng: np.random.Generator) -> Draws:
    """Posterior draws for each flip in turn, under the quadratic approximation.

    A flip replaces the axis's score, and so gives a new τ and a new centre for its offsets. The
    other parameters follow through their covariance with those. All flips share their random
    numbers, so that they differ by the flip alone.
    """
    model, tau = posterior.model, posterior.draws.mean_tau()
    block, linear = model.blocks[index], test.expansion.linear.copy()
    linear[block.span] -= test.total
    base = replace(test.expansion, linear=linear).posterior(model.prior_mean, model.prior_sd(tau))
    covariance = base.covariance()
    profile = Profile.of(block, tau[index], base.mean, covariance)
    follow = np.linalg.solve(covariance[block.span, block.span], covariance[block.span])
    rest = base.transform(rng.standard_normal((_DRAWS_PER_FLIP, model.size)))
    noise = rng.standard_normal((_DRAWS_PER_FLIP, block.size))
    shares = (np.arange(_DRAWS_PER_FLIP) + 0.5) / _DRAWS_PER_FLIP
    latent, taus = [], np.tile(tau, (len(test.flipped), _DRAWS_PER_FLIP, 1))
    for flip, total in enumerate(test.flipped):
        flipped = replace(profile, score=profile.score + total @ profile.directions)
        taus[flip, :, index] = drawn = flipped.histogram().quantile(shares)
        variance = 1 / (flipped.information + drawn[:, None] ** -2.0)
        offsets = (variance * flipped.score + np.sqrt(variance) * noise) @ profile.directions.T
        latent.append(rest + (offsets - rest[:, block.span]) @ follow)
    return Draws.from_full(model, model.expand(np.vstack(latent)), np.vstack(list(taus)))


def noise_floor(standings: Standings, axis: str, draws: Draws) -> tuple[float, float]:
    """The mean and the 95th percentile, over flips, of the axis's rank shift."""
    groups = standings.sampled_groups(axis)
    if not groups:
        return np.nan, np.nan
    parents, parent_of = np.unique(standings.strata.parents[groups], return_inverse=True)
    skills = CellSkills.of(standings.posterior.model, draws, standings.match.cells)
    _, rank = skills.scores(standings.strata.weights[[*parents, *groups]])
    shift = np.abs(rank[parent_of] - rank[len(parents) :]).mean(axis=(0, 1))
    by_flip = shift.reshape(-1, _DRAWS_PER_FLIP).mean(axis=1)
    # This estimator is unbiased for the share of new flips that fall under it.
    return float(by_flip.mean()), float(np.quantile(by_flip, 0.95, method="weibull"))
