"""The `laplace` engine: a nested Laplace approximation, corrected by importance weights.

Each proposed draw is weighted by the exact posterior over the proposal's density. If the weights
are even enough, resampling by them gives draws from the exact posterior.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from humaine.inference.draws import FEWEST_EFFECTIVE, Diagnostics, Posterior, as_draws
from humaine.inference.importance import effective_size, resample, smoothed_weights
from humaine.inference.proposal import Proposal, Slab
from humaine.inference.scales import Centre
from humaine.model import Model
from humaine.model.newton import Expansion, find_mode
from humaine.threads import in_threads

LARGEST_PARETO_K = 0.7
_MOST_WORK = 10**10  # Proposals × the square of the number of latent values.
_MOST_SLICED = 150  # Latent values, for a proposal in each slab of a scale to be affordable.
_BATCH = 512
_CACHED = 64  # The slots of this many draws stay in the processor's cache.


class _Attempt(NamedTuple):
    """A mixture of proposals, each with its number of batches. See `Proposal.draw` for the rest."""

    proposals: list[tuple[Proposal, int]]
    freedom: float
    power: float


def sample_laplace(model: Model, centre: Centre, rng: np.random.Generator, label: str) -> Posterior:
    """Draw from the posterior, and draw more, with wider proposals, if the weights are poor."""
    folded = model.folded
    for make_attempt in (_near_normal, _skewed):
        points, scales, log_weights = _propose(
            folded, make_attempt(folded, centre, rng), rng, label
        )
        weights, pareto_k = smoothed_weights(log_weights)
        kept = resample(weights, model.spec.draws, rng)
        # Counting repeats among the draws kept takes in the loss from resampling too.
        ess = effective_size(np.bincount(kept))
        problems = _problems(pareto_k, ess)
        if not problems and ess >= model.spec.draws / 4:
            break
    figures = {"ess": ess, "pareto_k": pareto_k}
    if model.latent.has_taus:
        figures["tau_ess"] = ess
    draws = as_draws(model, points[kept], scales[kept])
    return Posterior(model, draws, Diagnostics("laplace", figures, problems))


def sample_normal(model: Model, centre: Centre, rng: np.random.Generator) -> Posterior:
    """The `variational` engine in dense algebra: the proposal for the bulk, without weights."""
    proposal = Proposal.of(model, _moved_to_bulk(model, centre, rng))
    points, scales, _ = proposal.draw(model.spec.draws, rng, freedom=1e6, power=1.0)
    diagnostics = Diagnostics("variational", {"ess": float(model.spec.draws)})
    return Posterior(model, as_draws(model, points, scales), diagnostics)


def _problems(pareto_k: float, ess: float) -> tuple[str, ...]:
    problems = []
    if pareto_k > LARGEST_PARETO_K:
        problems.append(f"Pareto k is {pareto_k:.2f}, over {LARGEST_PARETO_K}")
    if ess < FEWEST_EFFECTIVE:
        problems.append(f"the effective size is {ess:.0f}, under {FEWEST_EFFECTIVE}")
    return tuple(problems)


def _near_normal(model: Model, centre: Centre, rng: np.random.Generator) -> _Attempt:
    """One proposal at the mode, with tails only a little heavier than a normal's."""
    batches = int(np.ceil(max(model.spec.draws, 1500) / _BATCH))
    proposals = [(Proposal.of(model, centre), batches)]
    return _Attempt(proposals, freedom=30.0 * model.latent.size, power=0.9)


def _skewed(model: Model, centre: Centre, rng: np.random.Generator) -> _Attempt:
    """Expand over the bulk and not at the mode, with heavier tails and many more proposals.

    Where votes are nearly unanimous, the skills grow with their scale and no one expansion will
    do. So a small model gets one for each slab of its largest scale.
    """
    size = model.latent.size
    draws = model.spec.draws
    is_small = size <= _MOST_SLICED
    wanted = 8 * max(draws, 8000) if is_small else 8 * draws
    affordable = _MOST_WORK // size**2
    batches = max(min(wanted, affordable), draws) / _BATCH

    parts = _slabs(model, centre) if is_small and model.latent.blocks else [(centre, None, 1.0)]
    proposals = []
    for slab_centre, slab, share in parts:
        proposal = Proposal.of(model, _moved_to_bulk(model, slab_centre, rng), slab)
        proposals.append((proposal, int(np.ceil(share * batches))))
    # A tiny group leaves its scales a far longer tail than the expansion shows. A small model has
    # proposals to spare for covering that.
    if is_small:
        return _Attempt(proposals, freedom=4 + size**2 / 400, power=0.25)
    return _Attempt(proposals, freedom=4 + size / 2, power=0.6)


def _slabs(model: Model, centre: Centre) -> list[tuple[Centre, Slab | None, float]]:
    """A centre in each slab that Laplace's approximation gives any mass, and its share of draws."""
    latent = model.latent
    block = int(np.argmax(centre.scales))
    low, _, high = np.log(centre.profiles[block].quartiles())
    width = min(high - low, 0.4)

    slabs = []
    log_masses = [-np.inf]
    for steps in (range(30), range(-1, -30, -1)):  # Up from the centre, and then down from it.
        expansion = centre.expansion
        for step in steps:
            scales = centre.scales.copy()
            scales[block] *= np.exp(step * width)
            expansion, posterior = find_mode(model, latent.prior(scales), expansion, 0.01)
            log_scale = np.log(scales[block])
            slab = Slab(block, log_scale - width / 2, log_scale + width / 2)
            slabs.append((Centre(expansion, posterior, scales), slab))

            mode = expansion.point
            log_density = model.log_likelihood(mode) + latent.log_prior(mode, scales) + log_scale
            log_volume = -np.log(np.diag(posterior.factor)).sum()
            log_masses.append(log_density + log_volume)
            if log_masses[-1] < max(log_masses) - 10:
                break
    # The power gives the outer slabs more than their share, as their masses are the least sure.
    shares = np.exp(0.6 * (np.array(log_masses[1:]) - max(log_masses)))
    return [(*slab, share) for slab, share in zip(slabs, shares / shares.sum(), strict=True)]


def _moved_to_bulk(model: Model, centre: Centre, rng: np.random.Generator) -> Centre:
    """Expand over draws from the approximation itself, as variational inference would.

    With few votes an item, each skill's mean lies a little further out than its mode, and over
    hundreds of items that ruins the weights. Each new expansion is averaged with the last, as
    full steps overshoot where the likelihood falls steeply on one side.
    """
    for _ in range(4):
        noise = rng.standard_normal((16, model.latent.size))
        new = model.expansion(*centre.posterior.draws(np.vstack([noise, -noise])))
        old = centre.expansion
        old_gradient = old.gradient - old.information @ (new.point - old.point)
        gradient = (new.gradient + old_gradient) / 2
        information = (new.information + old.information) / 2
        averaged = Expansion(new.point, gradient, information)
        posterior = model.latent.prior(centre.scales).posterior(averaged)
        centre = replace(centre, expansion=averaged, posterior=posterior)
    return centre


def _propose(
    model: Model, attempt: _Attempt, rng: np.random.Generator, label: str
) -> tuple[np.ndarray, ...]:
    """Latent vectors as (draw, latent), scales as (draw, block), and log weights."""
    log_likelihoods = model.log_likelihoods
    at_once = _BATCH if len(model.totals) < 500 else _CACHED
    tasks = [
        (proposal, batches, batch_rng)
        for proposal, batches in attempt.proposals
        for batch_rng in rng.spawn(batches)
    ]

    def weigh(task: tuple[Proposal, int, np.random.Generator]) -> tuple[np.ndarray, ...]:
        proposal, batches, batch_rng = task
        points, scales, log_ratio = proposal.draw(_BATCH, batch_rng, attempt.freedom, attempt.power)
        parts = np.split(points, _BATCH // at_once)
        log_likelihood = np.concatenate([log_likelihoods(part) for part in parts])
        # A proposal's density in the mixture is in proportion to its number of batches.
        log_weights = log_likelihood + log_ratio - np.log(batches)
        return points, scales, np.nan_to_num(log_weights, nan=-np.inf)

    weighed = in_threads(weigh, tasks, f"Fitting {label}")
    return tuple(map(np.concatenate, zip(*weighed, strict=True)))
