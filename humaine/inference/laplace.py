"""The `laplace` engine: nested Laplace as a proposal, corrected by importance weights."""

from dataclasses import replace

import numpy as np

from humaine.inference.draws import FEWEST_EFFECTIVE, Diagnostics, Posterior, as_draws
from humaine.inference.importance import effective_size, resample, smoothed_weights
from humaine.inference.proposal import Proposal, Slab
from humaine.inference.scales import Centre
from humaine.model import Model
from humaine.model.newton import Expansion, find_mode
from humaine.threads import in_threads

LARGEST_PARETO_K = 0.7
_MOST_PROPOSED_VALUES = 100_000_000
_MOST_SLICED = 150
_BATCH = 512
_CACHED = 64  # The slots of this many draws stay in the processor's cache.

# Proposals, each with its number of batches; the degrees of freedom of their noise; and the power
# that widens each scale's posterior.
_Attempt = tuple[list[tuple[Proposal, int]], float, float]


def sample_laplace(model: Model, centre: Centre, rng: np.random.Generator, label: str) -> Posterior:
    """Draw from the posterior, and draw more, with wider proposals, if the weights are poor."""
    for attempt in (_near_normal, _skewed):
        points, scales, log_weights = _propose(
            model.folded, attempt(model.folded, centre, rng), rng, label
        )
        weights, k = smoothed_weights(log_weights)
        kept = resample(weights, model.spec.draws, rng)
        # Counting repeats among the draws kept takes in the loss from resampling too.
        ess = effective_size(np.bincount(kept))
        failed = {
            f"Pareto k is {k:.2f}, over {LARGEST_PARETO_K}": k > LARGEST_PARETO_K,
            f"the effective size is {ess:.0f}, under {FEWEST_EFFECTIVE}": ess < FEWEST_EFFECTIVE,
        }
        problems = tuple(problem for problem, happened in failed.items() if happened)
        if not problems and ess >= model.spec.draws / 4:
            break
    figures = {"ess": ess, "pareto_k": k} | ({"tau_ess": ess} if model.latent.has_taus else {})
    draws = as_draws(model, points[kept], scales[kept])
    return Posterior(model, draws, Diagnostics("laplace", figures, problems))


def sample_normal(model: Model, centre: Centre, rng: np.random.Generator) -> Posterior:
    """The `variational` engine in dense algebra: the proposal for the bulk, without weights."""
    proposal = Proposal.of(model, _moved_to_bulk(model, centre, rng))
    points, scales, _ = proposal.draw(model.spec.draws, rng, freedom=1e6, power=1.0)
    diagnostics = Diagnostics("variational", {"ess": float(model.spec.draws)})
    return Posterior(model, as_draws(model, points, scales), diagnostics)


def _near_normal(model: Model, centre: Centre, rng: np.random.Generator) -> _Attempt:
    batches = -(-max(model.spec.draws, 1500) // _BATCH)
    return [(Proposal.of(model, centre), batches)], 30.0 * model.latent.size, 0.9


def _skewed(model: Model, centre: Centre, rng: np.random.Generator) -> _Attempt:
    """Expand over the bulk and not at the mode, with heavier tails and many more proposals.

    Where votes are nearly unanimous, the skills grow with their scale and no one expansion will
    do. So a small model gets one for each slab of its largest scale.
    """
    size, draws = model.latent.size, model.spec.draws
    wanted = 8 * max(draws, 8000 * (size <= _MOST_SLICED))
    batches = max(min(wanted, _MOST_PROPOSED_VALUES // size), draws) / _BATCH
    sliced = size <= _MOST_SLICED and model.latent.blocks
    parts = _slabs(model, centre) if sliced else [(centre, None, 1.0)]
    proposals = [
        (Proposal.of(model, _moved_to_bulk(model, own, rng), slab), int(np.ceil(share * batches)))
        for own, slab, share in parts
    ]
    return proposals, 4 + size / 2, 0.6


def _slabs(model: Model, centre: Centre) -> list[tuple[Centre, Slab | None, float]]:
    """A centre in each slab that Laplace's approximation gives any mass, and its share of draws."""
    latent, block = model.latent, int(np.argmax(centre.scales))
    profile = centre.profiles[block]
    width = min(np.ptp(np.log(profile.quantile(np.array([0.25, 0.75]), profile.edges())[0])), 0.4)
    slabs, heights = [], [-np.inf]
    for steps in (range(30), range(-1, -30, -1)):
        expansion = centre.expansion
        for step in steps:
            scales = centre.scales * np.exp(step * width * (np.arange(len(centre.scales)) == block))
            expansion, posterior = find_mode(model, latent.prior(scales), expansion, 0.01)
            middle, mode = np.log(scales[block]), expansion.point
            height = model.log_likelihood(mode) + latent.log_prior(mode, scales) + middle
            heights.append(height - np.log(np.diag(posterior.factor)).sum())
            slabs.append(
                (
                    Centre(expansion, posterior, scales),
                    Slab(block, middle - width / 2, middle + width / 2),
                )
            )
            if heights[-1] < max(heights) - 10:
                break
    shares = np.exp(0.6 * (np.array(heights[1:]) - max(heights)))
    return [(*slab, share) for slab, share in zip(slabs, shares / shares.sum(), strict=True)]


def _moved_to_bulk(model: Model, centre: Centre, rng: np.random.Generator) -> Centre:
    """Expand over draws from the approximation itself, as variational inference would.

    With few votes an item, each skill's mean lies a little further out than its mode, and over
    hundreds of items that ruins the weights. The steps are damped, as near a wall they overshoot.
    """
    for _ in range(4):
        noise, earlier = rng.standard_normal((16, model.latent.size)), centre.expansion
        new = model.expansion(*centre.posterior.draws(np.vstack([noise, -noise])))
        slope = earlier.gradient - earlier.information @ (new.point - earlier.point)
        mixed = Expansion(
            new.point, (new.gradient + slope) / 2, (new.information + earlier.information) / 2
        )
        posterior = model.latent.prior(centre.scales).posterior(mixed)
        centre = replace(centre, expansion=mixed, posterior=posterior)
    return centre


def _propose(
    model: Model, attempt: _Attempt, rng: np.random.Generator, label: str
) -> tuple[np.ndarray, ...]:
    """(draw, latent), (draw, block) and log weights."""
    (proposals, freedom, power), likelihoods = attempt, model.log_likelihoods
    tasks = [
        (proposal, batches, own) for proposal, batches in proposals for own in rng.spawn(batches)
    ]
    step = _BATCH if len(model.totals) < 500 else _CACHED

    def weigh(task: tuple[Proposal, int, np.random.Generator]) -> tuple[np.ndarray, ...]:
        points, scales, log_ratio = task[0].draw(_BATCH, task[2], freedom, power)
        heights = np.concatenate([likelihoods(part) for part in np.split(points, _BATCH // step)])
        return points, scales, np.nan_to_num(heights + log_ratio - np.log(task[1]), nan=-np.inf)

    batches = in_threads(weigh, tasks, f"Fitting {label}")
    return tuple(map(np.concatenate, zip(*batches, strict=True)))
