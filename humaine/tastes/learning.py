"""The parameters that maximise the likelihood of the votes, with all effects integrated out.

Expectation propagation gives that likelihood and its gradient, and L-BFGS climbs it. The sites
follow the parameters, as a rule in two sweeps.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from humaine.tastes.comparisons import Comparisons
from humaine.tastes.propagation import NOISE, Parameters, Propagation, nests_of

_MOST_EVALUATIONS = 60
_TOLERANCE = 0.05  # Learning stops when a step adds less than this to the log-likelihood,
_TOLERANCE_PER_VOTE = 3e-5  # or less than this for each vote.
_LEAST_NOISE = 0.02  # Votes made from scores never contradict each other, and would drive it to 0.
BARRIER = 0.25  # The prior Π share^this keeps every share off its bound of 0.
_CORRECTION_SD = 0.15
_LOADING_SD = 0.5
_FARTHEST = 5.0  # Only a trial step that overshoots comes near, and it must stay finite.


class _Free(NamedTuple):
    """The parameters without constraints. `sds` and `loadings` count only up to a common scale."""

    sds: np.ndarray
    loadings: np.ndarray
    correction: np.ndarray
    tie_centre: np.ndarray
    tie_habits: np.ndarray

    def flat(self) -> np.ndarray:
        return np.concatenate([np.ravel(part) for part in self])

    def like(self, flat: np.ndarray) -> "_Free":
        parts = np.split(flat, np.cumsum([part.size for part in self])[:-1])
        return _Free(*(new.reshape(old.shape) for new, old in zip(parts, self, strict=True)))


def first_fit(votes: Comparisons, near: Parameters | None = None) -> Propagation:
    """With independent tastes, or else starting `near` the parameters of some of the raters."""
    sources = [*votes.clusters] if votes.ranked else [*votes.clusters, NOISE]
    nests = nests_of(votes)
    no_habits = np.zeros(sum(len(nest.roots.sizes) for nest in nests))
    start = near or Parameters(
        shares=dict.fromkeys(sources, 1 / len(sources)),
        loadings=np.zeros((0, votes.n_items)),
        correction=np.zeros(votes.n_items),
        tie_centre=0.0,
        tie_habits=no_habits,
    )
    state = Propagation(votes, nests, replace(start, tie_habits=no_habits))
    state.settle()
    state = learn(state, votes.rater_weight)
    if votes.cuts[-2] and not near:  # The variance of the habits of tying was only a first guess.
        state = learn(state, votes.rater_weight)
    return state


def learn(first: Propagation, weight: np.ndarray) -> Propagation:
    """The state with the best parameters, for a `weight` on each rater."""
    tie_variance = _tie_variance(first)
    start = _free(first.parameters)
    at_start, slope = _log_posterior(first, start, weight, tie_variance)
    # In units of rough standard errors, the gradient is close to Newton's step.
    unit = _information(first, tie_variance).flat() ** -0.5
    length = np.linalg.norm(unit * slope.flat())
    tolerance = max(_TOLERANCE, _TOLERANCE_PER_VOTE * len(first.votes.step))
    if length**2 / 2 < tolerance:
        return first
    unit *= length / 2  # L-BFGS first tries a step of length 1, which is then half of Newton's.
    best = first
    highest = at_start

    def loss(position: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal best, highest
        if not position.any():
            return -at_start, -unit * slope.flat()
        free = start.like(start.flat() + unit * position)
        trial = best.copy()  # A step that overshoots must not spoil the sites of the next.
        trial.move_to(_constrained(free, best.parameters))
        value, gradient = _log_posterior(trial, free, weight, tie_variance)
        if value > highest:
            best = trial
            highest = value
        return -value, -unit * gradient.flat()

    options = {"ftol": tolerance / abs(at_start), "maxfun": _MOST_EVALUATIONS, "maxls": 4}
    minimize(loss, np.zeros(len(unit)), jac=True, method="L-BFGS-B", options=options)
    return best


def _floors(parameters: Parameters) -> np.ndarray:
    return np.array([_LEAST_NOISE * (source == NOISE) for source in parameters.shares])


def _free(parameters: Parameters) -> _Free:
    shares = np.array(list(parameters.shares.values()))
    sds = np.sqrt(shares - _floors(parameters))
    centre = np.array([parameters.tie_centre])
    return _Free(sds, parameters.loadings, parameters.correction, centre, parameters.tie_habits)


def _rescaling(free: _Free, floors: np.ndarray) -> tuple[float, float]:
    """The factor on all variances that makes them sum to 1, and their sum before it."""
    total = float(free.sds @ free.sds) + Parameters.share_of(free.loadings)
    return (1 - floors.sum()) / total, total


def _constrained(free: _Free, like: Parameters) -> Parameters:
    floors = _floors(like)
    factor, _ = _rescaling(free, floors)
    shares = floors + (factor * free.sds**2).clip(1e-8)
    centred = free.loadings - free.loadings.mean(axis=1, keepdims=True)
    return replace(
        like,
        shares=dict(zip(like.shares, shares, strict=True)),
        loadings=centred * np.sqrt(factor),
        correction=free.correction.clip(-_FARTHEST, _FARTHEST),
        tie_centre=float(free.tie_centre[0].clip(-_FARTHEST, _FARTHEST)),
        tie_habits=free.tie_habits.clip(-_FARTHEST, _FARTHEST),
    )


def _log_posterior(
    state: Propagation, free: _Free, weight: np.ndarray, tie_variance: np.ndarray
) -> tuple[float, _Free]:
    """At the state's parameters, and its gradient by the `free` ones behind them."""
    now = state.parameters
    roots = state.nests[0].roots
    solution = state.solutions[0]
    floors = _floors(now)
    factor, total = _rescaling(free, floors)
    variances = (factor * free.sds**2).clip(1e-8)

    value = state.log_likelihood(weight)
    value += BARRIER * np.log(variances).sum()
    value -= np.sum(now.loadings**2) / (2 * _LOADING_SD**2)
    value -= np.sum(now.correction**2) / (2 * _CORRECTION_SD**2)
    value -= np.sum(free.tie_habits**2 / tie_variance) / 2

    scores = state.share_scores(weight)
    by_share = np.array([scores[source].sum() for source in now.shares]) + BARRIER / variances
    # With g and W the gradient and the information for a rater's mean, L's score is (ggᵀ − W)L.
    by_slot = solution.gradient * solution.factors[roots.cluster].T - solution.loaded_covariance
    by_loading = _by_item(state, by_slot * weight[roots.cluster]) - now.loadings / _LOADING_SD**2
    by_loading -= by_loading.mean(axis=1, keepdims=True)
    by_correction = _by_item(state, solution.gradient[None] * weight[roots.cluster])[0]
    by_habit = state.by_habit(weight[state.votes.rater] * state.tilted.cut_slope)

    # Whatever raises the total variance shrinks every share and every loading.
    by_total = -(by_share @ variances + np.sum(by_loading * now.loadings) / 2) / total
    by_free_loading = np.sqrt(factor) * by_loading
    by_free_loading += by_total * 4 * now.loadings / np.sqrt(factor) / (state.votes.n_items - 1)
    return float(value), _Free(
        sds=2 * free.sds * (factor * by_share + by_total),
        loadings=by_free_loading,
        correction=by_correction - now.correction / _CORRECTION_SD**2,
        tie_centre=by_habit[state.habit_nest == 0].sum(keepdims=True),
        tie_habits=by_habit - free.tie_habits / tie_variance,
    )


def _information(state: Propagation, tie_variance: np.ndarray) -> _Free:
    """Roughly the diagonal of the information: what it would be if the sites were observations."""
    now = state.parameters
    roots = state.nests[0].roots
    solution = state.solutions[0]
    by_share = {NOISE: state.votes.count @ state.tilted.curvature**2 / 2}
    for nest, own in zip(state.nests, state.solutions, strict=True):
        for kind, curvature in zip(nest.kinds, own.curvatures, strict=True):
            by_share[kind] = curvature @ curvature / 8
    # A share near 0 is taken as a little larger, where the likelihood in its sd is less flat.
    sds = np.array([4 * max(share, 0.1) * by_share[name] for name, share in now.shares.items()])
    curvature = solution.curvatures[0][None]
    learnt = 1 - np.einsum("rkk->kr", solution.factor_covariance)[:, roots.cluster]
    loadings = _by_item(state, curvature * learnt + solution.loaded_covariance**2)
    habits = _habit_information(state)
    return _Free(
        sds=sds + 10,
        loadings=loadings + _LOADING_SD**-2,
        correction=_by_item(state, curvature)[0] + _CORRECTION_SD**-2,
        tie_centre=habits[state.habit_nest == 0].sum(keepdims=True),
        tie_habits=habits + 1 / tie_variance,
    )


def _by_item(state: Propagation, values: np.ndarray) -> np.ndarray:
    """Sum (row, slot) over the raters, to (row, item)."""
    item = state.nests[0].roots.item
    n_items = state.votes.n_items
    return np.reshape([np.bincount(item, row, n_items) for row in values], (-1, n_items))


def _habit_information(state: Propagation) -> np.ndarray:
    per_vote = np.average(state.tilted.cut_slope**2, weights=state.votes.count)
    return state.by_habit(per_vote) + 1e-6


def _tie_variance(state: Propagation) -> np.ndarray:
    """For each habit of tying, the variance of its kind, by DerSimonian and Laird's estimator."""
    information = _habit_information(state)
    observed = state.parameters.tie_habits + state.by_habit(state.tilted.cut_slope) / information
    variances = []
    for nest in range(len(state.nests)):
        own = observed[state.habit_nest == nest]
        precision = information[state.habit_nest == nest]
        excess = precision @ (own - np.average(own, weights=precision)) ** 2 - (len(own) - 1)
        variances.append(excess / (precision.sum() - precision @ precision / precision.sum()))
    return np.clip(variances, 1e-3, 1.0)[state.habit_nest]
