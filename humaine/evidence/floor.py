"""The noise floor: the rank shift that an axis would show if its groups did not differ.

Items of nearly equal skill change places by chance, so an estimated shift is never zero. The floor
is the shift, with the other axes held alike, in made-up studies of the same size in which the axis
makes no difference.
"""

import numpy as np
import xarray as xr
from scipy.special import softmax

from humaine.evidence.held_alike import HeldAlike, evenly_spaced
from humaine.model.group_scores import group_scores
from humaine.model.grouping import GROUP_TERMS
from humaine.model.priors import Hyperprior
from humaine.model.terms import Departures, Offsets
from humaine.seeds import stream

_STUDIES = 40
_DRAWS = 5  # From the posterior of each study.
_TAU = np.geomspace(1e-4, 3, 80)


def noise_floor(held: HeldAlike) -> tuple[float, float]:
    """The mean and the 95th percentile, over the studies, of the axis's rank shift."""
    by_study = held.shift(_null_draws(held)).reshape(_STUDIES, _DRAWS).mean(axis=1)
    # This estimator is unbiased for the share of new studies that fall under it.
    return float(by_study.mean()), float(np.quantile(by_study, 0.95, method="weibull"))


def _null_draws(held: HeldAlike) -> xr.Dataset:
    """Posterior draws of each study in turn: the real ones, with new effects of the axis."""
    posterior = held.standings.posterior
    model = posterior.model
    axis = held.axis
    # Indexing by an array copies the values, so the posterior's own are not overwritten.
    draws = posterior.draws.isel(draw=np.tile(evenly_spaced(_DRAWS, posterior.size), _STUDIES))
    # Every group lies inside one value of `within`, so all their effects set those apart.
    is_within = axis.name == model.spec.within
    for term in model.terms:
        if term.name in GROUP_TERMS and isinstance(term, Offsets):
            draws[term.name].values[:, is_within | term.groups_split_by(axis.name)] = 0
        elif isinstance(term, Departures):
            draws[term.name].values[:, is_within | term.on_axis(axis.name)] = 0

    offsets = model.offsets
    assert offsets is not None
    group = axis.positions(model.counts.cells)
    _, information = group_scores(model, posterior.mean, group)
    # A group's scores sum to zero over the items, so M of them hold what M − 1 free ones would.
    information *= offsets.weight**2 * model.n_items / (model.n_items - 1)
    rng = stream(model.spec.seed, "floor", axis.name)
    made_up = _null_offsets(information, axis.parents, offsets.prior.hyperprior, rng)
    draws["offset"].values[:, offsets.groups_split_by(axis.name, alone=True)] = made_up
    return draws


def _null_offsets(
    information: np.ndarray, parent: np.ndarray, prior: Hyperprior, rng: np.random.Generator
) -> np.ndarray:
    """Posterior draws (study × draw, group, item) of offsets whose estimates are pure noise.

    For each item, a group's estimate is y ~ Normal(μ + u, 1 / information), with u ~ Normal(0, τ²)
    and a flat prior on its parent's mean μ. That is the normal hierarchical model of Gelman et al.
    (2013, section 5.4). The studies share their other random numbers, and differ by y alone.
    """
    variance = 1 / information.clip(1e-6)
    estimates = np.sqrt(variance) * rng.standard_normal((_STUDIES, *variance.shape))
    siblings = [np.flatnonzero(parent == own) for own in np.unique(parent)]

    log_posterior = prior.log_density(_TAU) + np.log(_TAU)
    for groups in siblings:
        log_posterior = log_posterior + _log_likelihood(estimates[:, groups], variance[groups])
    below = softmax(log_posterior, axis=1).cumsum(axis=1)
    shares = (np.arange(_DRAWS) + 0.5) / _DRAWS
    tau = _TAU[(below[:, None] < shares[:, None]).sum(axis=-1)][..., None, None]

    offsets = np.empty((_STUDIES, _DRAWS, *variance.shape), dtype=np.float32)
    for groups in siblings:
        y = estimates[:, None, groups]
        weight = 1 / (tau**2 + variance[groups])
        total = weight.sum(axis=2, keepdims=True)
        mean = (weight * y).sum(axis=2, keepdims=True) / total
        mean += rng.standard_normal(mean.shape[1:]) / np.sqrt(total)
        trust = tau**2 * weight
        noise = rng.standard_normal(trust.shape[1:])
        offsets[:, :, groups] = trust * (y - mean) + np.sqrt(trust * variance[groups]) * noise
    return offsets.reshape(-1, *variance.shape)


def _log_likelihood(estimates: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Of each τ, for the estimates (study, group, item) of one parent's groups: (study, τ)."""
    weight = 1 / (_TAU[:, None, None] ** 2 + variance)
    total = weight.sum(axis=1)
    weighted = np.einsum("sgi,tgi->sti", estimates, weight, optimize=True)
    squares = np.einsum("sgi,tgi->st", estimates**2, weight, optimize=True)
    about_the_mean = squares - (weighted**2 / total).sum(axis=-1)
    log_determinant = np.log(total).sum(axis=1) - np.log(weight).sum(axis=(1, 2))
    items = variance.shape[1]
    # The mean over items is not in the votes, so they say only as much as M − 1 items would.
    return -(about_the_mean + log_determinant) / 2 * (items - 1) / items
