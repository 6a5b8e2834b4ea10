"""The `variational` engine, for thousands of items: a normal approximation that stays sparse.

The slope and the curvature are averaged over the approximation itself, which finds the mean and
not the mode (Opper and Archambeau 2009). No importance weights check it: with many items of few
votes each, they would all be zero but one.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from humaine.inference.draws import Diagnostics, Posterior, as_draws
from humaine.inference.sparse import NormalEquations, random_signs
from humaine.model import Model
from humaine.model.latent import Block
from humaine.progress import track
from humaine.threads import in_threads

_MOST_ROUNDS = 60
_FINAL_ROUNDS = 3
_ROUGH, _FINE = 8, 48  # Pairs of draws to average over, while searching and at the end.
_PROBES = 8
_LARGEST_GAIN = 6
_SAFE_STEP = 1.0  # In any coefficient.
_TOLERANCE = 1e-3  # A scale that the votes say little of is learnt from small differences.
_BATCH = 64


@dataclass(frozen=True, eq=False)
class Approximation:
    """A normal posterior of the latent values, given the `scales`.

    Attributes
    ----------
    errors
        The posterior sd of the log of each scale.
    reliability
        For each scale, the typical share of its values that the votes decide, and not the prior.
    response
        The derivative of the mean by the log of each scale: (latent, scale).
    deviations
        A few draws, less the mean.
    settled
        Whether the iteration converged.
    """

    system: NormalEquations
    mean: np.ndarray
    scales: np.ndarray
    errors: np.ndarray
    reliability: np.ndarray
    response: np.ndarray
    deviations: np.ndarray
    settled: bool


class _Solved(NamedTuple):
    """The columns that one round solves for, each with a row for each latent value."""

    step: np.ndarray
    response: np.ndarray
    probed: np.ndarray
    deviations: np.ndarray


def approximate(
    model: Model, near: Approximation | None = None, polish: bool = False
) -> Approximation:
    """Alternate a step of Newton's method for the mean with one of Fisher's for the scales.

    To `polish` is to go on for a few rounds once both are still, averaging over many more draws.
    """
    model = model.weighted.folded
    mean = near.mean if near else model.first_guess()
    scales = near.scales if near else model.latent.typical_scales
    deviations = near.deviations if near else np.zeros((1, model.latent.size))
    last_round = _FINAL_ROUNDS if polish else 1
    solution = None
    final_rounds = 0
    taken = np.zeros(len(scales))
    earlier_moves = np.zeros(len(scales))
    gains = np.ones(len(scales))
    for _ in track(range(_MOST_ROUNDS), "Approximating"):
        points = mean + np.vstack([deviations, -deviations])
        system, probes, right = _equations(model, points, scales, _FINE if final_rounds else _ROUGH)
        start = solution if solution is not None and solution.shape == right.shape else None
        solution = system.solve(right, _TOLERANCE, start)
        solved = _Solved(*np.hsplit(solution, np.cumsum([1, len(scales), _PROBES])))

        mean = mean + _safe_step(model, mean, deviations[:2], scales, solved.step[:, 0])
        deviations = solved.deviations.T.astype(float)
        smoothed = probes - system.root @ solved.probed
        moves, errors, reliability = _scale_steps(model, mean, scales, probes, smoothed)

        mean_is_still = np.abs(solved.step).mean() < 0.05 * deviations.std()
        scales_are_still = (np.abs(moves) < 0.3 * errors + 0.005).all()
        if final_rounds or (mean_is_still and scales_are_still):
            final_rounds += 1
        if final_rounds == last_round:
            break

        # Wider skills make each vote say less, so Fisher's step falls short. The secant method
        # finds by how much, and also damps a step that overshoots.
        progress = (earlier_moves - moves) * np.sign(earlier_moves)
        is_measurable = progress > np.abs(earlier_moves) / _LARGEST_GAIN
        stalled = np.where(earlier_moves == 0, gains, 2 * gains)
        gains = np.divide(taken, earlier_moves - moves, stalled, where=is_measurable)
        gains = gains.clip(0.3, _LARGEST_GAIN)
        earlier_moves = moves
        taken = moves if final_rounds else (moves * gains).clip(-0.8, 0.8)
        scales = scales * np.exp(taken)
        mean = mean + solved.response @ taken
        solution[:, 0] = 0  # The step has been taken.
    settled = final_rounds == last_round
    errors = errors * np.sqrt(gains.clip(1, 3))
    return Approximation(
        system, mean, scales, errors, reliability, solved.response, deviations[:_ROUGH], settled
    )


def _safe_step(
    model: Model, mean: np.ndarray, deviations: np.ndarray, scales: np.ndarray, step: np.ndarray
) -> np.ndarray:
    """A long step of Newton's method is halved until it raises the expected log posterior."""
    prior = model.latent.prior(scales)

    def objective(point: np.ndarray) -> float:
        standardised = model.latent.innovations @ (point - prior.mean) / prior.sd
        points = point + np.vstack([deviations, -deviations])
        return (
            np.mean([model.log_likelihood(at) for at in points]) - standardised @ standardised / 2
        )

    before = None
    while np.abs(model.latent.basis @ step).max() > _SAFE_STEP:
        before = objective(mean) if before is None else before
        if objective(mean + step) > before:
            break
        step = step / 2
    return step


def _equations(
    model: Model, points: np.ndarray, scales: np.ndarray, draws: int
) -> tuple[NormalEquations, np.ndarray, np.ndarray]:
    """The equations on average over `points`, random probes, and the right sides for `_Solved`."""
    expected, covariance = model.moments(*points)
    system = NormalEquations.of(model, covariance, scales)
    away = points.mean(axis=0) - model.latent.prior(scales).mean
    slope = model.gradient(expected) - system.prior_precision @ away

    # A block's prior precision goes as 1 / scale², so its derivative by the log is −2 times that.
    by_scale = np.zeros((len(away), len(scales)))
    for k, block in enumerate(model.latent.blocks):
        by_scale[block.span, k] = 2 * away[block.span]
    by_scale = system.prior_precision @ by_scale

    rng = np.random.default_rng(0)  # The same noise in every round lets the iteration settle.
    probes = random_signs((len(away), _PROBES), rng)
    right = [slope, by_scale, system.root.T @ probes, system.perturbations(draws, rng)]
    return system, probes, np.column_stack(right).astype(np.float32)


def sample_variational(
    model: Model, near: Approximation | None, rng: np.random.Generator, label: str
) -> Posterior:
    """Polish the approximation, and draw from it in mirrored pairs, whose mean is exact."""
    fitted = approximate(model, near, polish=True)
    size = model.latent.size
    half = model.spec.draws // 2
    normals = rng.standard_normal((half, len(fitted.scales)))
    log_scale_moves = normals * fitted.errors
    points = np.empty((2, half, size), dtype=np.float32)
    clustered = None
    if not model.dependence.is_none:
        clustered = model.dependence.score_noise(model.weighted.folded, fitted.mean)

    def fill(task: tuple[int, np.random.Generator]) -> None:
        start, own_rng = task
        batch = slice(start, start + _BATCH)
        noise = fitted.system.perturbations(len(normals[batch]), own_rng, clustered)
        # The least certain directions are a small part of a long right side, so the tolerance
        # falls with its length.
        deviations = fitted.system.solve(noise, 0.1 / np.sqrt(size)).T
        deviations = deviations + log_scale_moves[batch] @ fitted.response.T
        points[0, batch] = fitted.mean + deviations
        points[1, batch] = fitted.mean - deviations

    starts = range(0, half, _BATCH)
    in_threads(fill, list(zip(starts, rng.spawn(len(starts)), strict=True)), f"Fitting {label}")
    scales = _scale_quantiles(model, fitted, ndtr(np.vstack([normals, -normals])))
    draws = as_draws(model, points.reshape(-1, size), scales)
    problems = () if fitted.settled else (f"it did not settle in {_MOST_ROUNDS} rounds",)
    return Posterior(model, draws, Diagnostics("variational", {"ess": float(half)}, problems))


def _scale_steps(
    model: Model, mean: np.ndarray, scales: np.ndarray, probes: np.ndarray, smoothed: np.ndarray
) -> np.ndarray:
    """Fisher's step for the log of each scale, its error, and its reliability.

    For a block with the standardised values z and the hat matrix S, the score is |z|² − tr S and
    the information is 2 tr S² (Harville 1977). `smoothed` is S times the random `probes`, which
    gives those traces (Hutchinson 1990).
    """
    standardised = (model.latent.innovations @ mean) / model.latent.prior(scales).sd
    rows = []
    for block, scale in zip(model.latent.blocks, scales, strict=True):
        values = standardised[block.span]
        hat = smoothed[block.span].astype(float)
        trace = (probes[block.span] * hat).sum() / _PROBES
        trace_of_square = np.square(hat).sum() / _PROBES
        prior_slope, prior_curvature = _prior_shape(block, scale)
        score = values @ values - trace + prior_slope
        information = 2 * trace_of_square + prior_curvature
        # The likelihood is nearer to quadratic in the variance than in its log.
        move = np.log(np.clip(1 + 2 * score / information, 0.2, 9)) / 2
        reliability = np.clip(trace_of_square / max(trace, 1e-9), 1e-3, 0.999)
        rows.append((move, min(information**-0.5, 1.0), reliability))
    return np.reshape(rows, (-1, 3)).T


def _prior_shape(block: Block, scale: float) -> tuple[float, float]:
    """The slope of the log prior of a log scale, and minus its second derivative."""
    nudge = np.array([-0.1, 0, 0.1])
    below, here, above = block.hyperprior.log_density(scale * np.exp(nudge)) + nudge
    return (above - below) / 0.2, (2 * here - above - below) / 0.01


def _scale_quantiles(model: Model, fitted: Approximation, shares: np.ndarray) -> np.ndarray:
    """Of each scale's prior, times the χ² likelihood of a variance that is seen through noise.

    A normal in the log would lack the long tail towards zero, and so find drift where none is.
    """
    scales = np.empty_like(shares)
    for k, block in enumerate(model.latent.blocks):
        scale = fitted.scales[k]
        error = fitted.errors[k]
        reliability = fitted.reliability[k]
        prior_slope, prior_curvature = _prior_shape(block, scale)
        # The χ² has the curvature that was found, and leaves the mode where it is.
        freedom = max(error**-2 - prior_curvature, 1e-3) / (2 * reliability**2)
        squares = max(freedom - prior_slope / reliability, 0)

        logs = np.linspace(-1, 1, 2001) * min(30 * error, 6)
        total_variance = 1 + reliability * np.expm1(2 * logs)
        log_density = block.hyperprior.log_density(scale * np.exp(logs)) + logs
        log_density -= (freedom * np.log(total_variance) + squares / total_variance) / 2
        below = np.exp(log_density - log_density.max()).cumsum()
        scales[:, k] = scale * np.exp(np.interp(shares[:, k] * below[-1], below, logs))
    return scales
