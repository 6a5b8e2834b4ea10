"""The `laplace` engine: nested Laplace as a proposal, corrected by importance weights."""

from dataclasses import dataclass, replace

import numpy as np

from humaine.inference.batch import BatchLikelihood
from humaine.inference.counts import TIE
from humaine.inference.draws import FEWEST_EFFECTIVE, Diagnostics, Draws, Posterior
from humaine.inference.importance import effective_size, resample, smooth
from humaine.inference.likelihood import log_prior
from humaine.inference.model import Model
from humaine.inference.newton import Expansion, Gaussian
from humaine.inference.tau import Centre, find_centre
from humaine.threads import in_threads

MOST_LATENT = 6000
LARGEST_PARETO_K = 0.7
_FEWEST_EFFECTIVE_TAU = 30
_MOST_PROPOSED_VALUES = 400_000_000
_STIFFEST_SINGLE = 5e4


@dataclass(frozen=True)
class _Effort:
    """One attempt: proposals per draw kept, and the power that widens τ's profiles.

    A `skewed` attempt allows for a posterior that is far from normal: it moves the expansion
    from the mode to the bulk, and gives the proposals heavier tails.
    """

    proposals: int
    power: float
    skewed: bool


_EFFORTS = (_Effort(1, 0.9, skewed=False), _Effort(8, 0.6, skewed=True))


def sample_laplace(
    model: Model, rng: np.random.Generator, start: np.ndarray, label: str
) -> Posterior:
    """Draw from the posterior, and draw more, with wider proposals, if the weights are poor."""
    centre, likelihood = find_centre(model, start), BatchLikelihood.of(model)
    for effort in _EFFORTS:
        if effort.skewed:
            centre = _move_to_bulk(model, centre, rng)
        full, tau, log_weights = _propose(model, centre, likelihood, effort, rng, label)
        weights, k = smooth(log_weights.ravel())
        kept = resample(weights, model.spec.draws, rng)
        node = kept // log_weights.shape[1]
        # Counting repeats among the draws kept takes in the loss from resampling too.
        figures = {"ess": effective_size(np.bincount(kept)), "pareto_k": k}
        if model.blocks:
            figures["tau_ess"] = effective_size(np.bincount(node))
        problems = _problems(figures)
        if not problems and figures["ess"] >= model.spec.draws / 4:
            break
    draws = Draws.from_full(model, full.reshape(len(weights), -1)[kept], tau[node])
    return Posterior(model, draws, Diagnostics("laplace", figures, problems))


def _move_to_bulk(model: Model, centre: Centre, rng: np.random.Generator) -> Centre:
    """Expand over draws from the approximation itself, as variational inference would.

    With few votes an item, each skill's mean lies a little further out than its mode, and over
    hundreds of items that ruins the weights.
    """
    for _ in range(3):
        noise = rng.standard_normal((32, model.size))
        expansion = Expansion.over(model, centre.posterior.transform(np.vstack([noise, -noise])))
        posterior = expansion.posterior(model.prior_mean, model.prior_sd(centre.tau))
        centre = replace(centre, expansion=expansion, posterior=posterior)
    return centre


def _problems(figures: dict[str, float]) -> tuple[str, ...]:
    k, ess, tau_ess = figures["pareto_k"], figures["ess"], figures.get("tau_ess", np.inf)
    failed = {
        f"Pareto k is {k:.2f}, over {LARGEST_PARETO_K}": k > LARGEST_PARETO_K,
        f"the effective size is {ess:.0f}, under {FEWEST_EFFECTIVE}": ess < FEWEST_EFFECTIVE,
        f"τ has an effective {tau_ess:.0f} values, under {_FEWEST_EFFECTIVE_TAU}": (
            tau_ess < _FEWEST_EFFECTIVE_TAU
        ),
    }
    return tuple(problem for problem, happened in failed.items() if happened)


def _propose(
    model: Model,
    centre: Centre,
    likelihood: BatchLikelihood,
    effort: _Effort,
    rng: np.random.Generator,
    label: str,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Full vectors (node, draw, value), τ (node, block) and log weights (node, draw)."""
    # Each value of τ costs a factorisation, so large models share one among more draws.
    batch = 16 if model.blocks and model.size < 200 else 64
    room = _MOST_PROPOSED_VALUES // model.design.shape[1]
    wanted = max(min(model.spec.draws * effort.proposals, room), model.spec.draws)
    nodes = max(-(-wanted // batch), 64 if model.blocks else 1)
    tau, log_proposal = _propose_tau(centre, nodes, effort.power, rng)
    full = np.empty((nodes, batch, model.design.shape[1]), dtype=np.float32)
    streams, freedom = rng.spawn(nodes), _degrees_of_freedom(model, effort)
    information = _cheapest(centre.expansion.information, model.prior_sd(tau.max(axis=0)))

    def weigh(node: int) -> np.ndarray:
        gaussian = _given_tau(model, centre, information, tau[node])
        noise, log_noise = _noise(batch, model.size, freedom, streams[node])
        latent = gaussian.transform(noise)
        full[node] = values = model.expand(latent)
        log_scale = np.log(np.diag(gaussian.factor), dtype=float).sum()
        proposed = log_proposal[node] + log_noise + log_scale
        return likelihood(values) + log_prior(model, latent, tau[node]) - proposed

    return full, tau, np.array(in_threads(weigh, range(nodes), f"Fitting {label}"))


def _cheapest(information: np.ndarray, widest_sd: np.ndarray) -> np.ndarray:
    """In single precision, which factorises twice as fast, where that is well conditioned.

    Rounding then changes only the proposal, and the weights use the density of that proposal.
    """
    stiffness = (np.diag(information) * widest_sd**2)[:-1].max()
    return information.astype(np.float32) if stiffness < _STIFFEST_SINGLE else information


def _given_tau(model: Model, centre: Centre, information: np.ndarray, tau: np.ndarray) -> Gaussian:
    """The latent values given τ, solved for as a small step from the centre's mean."""
    if not model.blocks:
        return centre.posterior
    sd, mean = model.prior_sd(tau), centre.posterior.mean
    released = (model.prior_sd(centre.tau) ** -2.0 - sd**-2.0) * mean
    step = Gaussian.of(information, sd, released)
    return replace(step, mean=mean + step.mean)


def _propose_tau(
    centre: Centre, nodes: int, power: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A Latin hypercube of τ vectors from the widened profiles, and their log density."""
    tau, log_density = np.empty((nodes, len(centre.profiles))), np.zeros(nodes)
    for column, profile in enumerate(centre.profiles):
        histogram = profile.histogram(power / centre.inflation[column])
        tau[:, column] = histogram.quantile((rng.permutation(nodes) + rng.random(nodes)) / nodes)
        log_density += histogram.log_density(tau[:, column])
    return tau, log_density


def _degrees_of_freedom(model: Model, effort: _Effort) -> tuple[float, float]:
    """Of the Student noise for log ν, and for all else.

    With few ties, or few decided votes, one tail of log ν is the prior's, far heavier than the
    curvature at the mode suggests.
    """
    totals = model.outcomes.sum(axis=0)
    rarer = min(totals[TIE], totals.sum() - totals[TIE])
    return 3 + rarer, 4 + model.size / 2 if effort.skewed else 30.0 * model.size


def _noise(
    draws: int, size: int, freedom: tuple[float, float], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Student noise and its log density. The last column alone decides log ν."""
    noise, log_density = rng.standard_normal((draws, size), dtype=np.float32), np.zeros(draws)
    for part, df in zip((noise[:, -1:], noise[:, :-1]), freedom, strict=True):
        part *= np.sqrt(df / rng.chisquare(df, (draws, 1))).astype(np.float32)
        length = np.square(part).sum(axis=1, dtype=float)
        log_density -= (df + part.shape[1]) / 2 * np.log1p(length / df)
    return noise, log_density
