"""The parameters that maximise the posterior, with all clusters' effects integrated out.

Expectation propagation gives the likelihood and its gradient, and L-BFGS climbs it. The sites
follow the parameters, with one sweep for each step.

L-BFGS moves *free* parameters, which have no constraints. They hold the roots of the shares, and
these and the loadings count only up to a common scale.
"""

from dataclasses import replace

import numpy as np
import scipy  # Its optimisers are slow to import, and so load when first used.

from humaine.tastes import derivatives
from humaine.tastes.comparisons import Comparisons
from humaine.tastes.derivatives import ByParameter
from humaine.tastes.parameters import NOISE, Parameters, factor_share
from humaine.tastes.priors import Priors
from humaine.tastes.propagation import Propagation, nests_of

_MOST_EVALUATIONS = 60
_TOLERANCE = 0.05  # Learning stops when a step adds less than this to the log-likelihood,
_TOLERANCE_PER_VOTE = 3e-5  # or less than this for each vote.
_FARTHEST = 5.0  # Only a trial step that overshoots comes near, and it must stay finite.


def first_fit(votes: Comparisons, near: Parameters | None = None) -> Propagation:
    """With independent tastes, or else starting `near` the parameters of some of the raters."""
    sources = [*votes.clusters] if votes.ranked else [*votes.clusters, NOISE]
    nests = nests_of(votes)
    no_habits = np.zeros(sum(nest.roots.n_clusters for nest in nests))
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
    if votes.has_ties and not near:  # The variance of the habits of tying was only a first guess.
        state = learn(state, votes.rater_weight)
    return state


def learn(first: Propagation, weight: np.ndarray) -> Propagation:
    """The state with the best parameters, for a `weight` on each rater.

    The scales of the priors are learnt at the `first` state, and stay as they are on the way.
    """
    gradient = derivatives.gradient(first, weight)
    information = derivatives.information(first, weight)
    priors = Priors.learnt(first, gradient, information)
    start = _free(first.parameters)
    slope = _free_gradient(start, first.parameters, gradient, priors)
    # In units of rough standard errors, the gradient is close to Newton's step.
    unit = _free_information(first.parameters, information, priors) ** -0.5
    length = np.linalg.norm(unit * slope)
    tolerance = max(_TOLERANCE, _TOLERANCE_PER_VOTE * len(first.votes.step))
    if length**2 / 2 < tolerance:
        return first
    unit *= length / 2  # L-BFGS first tries a step of length 1, which is then half of Newton's.
    at_start = first.log_likelihood(weight) + priors.log_density(first.parameters)
    best = first
    highest = at_start

    def loss(position: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal best, highest
        if not position.any():
            return -at_start, -unit * slope
        free = start.like(start.flat() + unit * position)
        parameters = _constrained(free, best.parameters)
        trial = best.copy()  # A step that overshoots must not spoil the sites of the next.
        trial.move_to(parameters)
        value = trial.log_likelihood(weight) + priors.log_density(parameters)
        if value > highest:
            best = trial
            highest = value
        gradient = derivatives.gradient(trial, weight)
        return -value, -unit * _free_gradient(free, parameters, gradient, priors)

    options = {"ftol": tolerance / abs(at_start), "maxfun": _MOST_EVALUATIONS, "maxls": 4}
    scipy.optimize.minimize(loss, np.zeros(len(unit)), jac=True, method="L-BFGS-B", options=options)
    best = best.copy()
    best.settle()
    return best


def loading_variances(state: Propagation) -> np.ndarray:
    """Roughly the posterior variance of each item's loadings, summed over the factors."""
    weight = state.votes.rater_weight
    information = derivatives.information(state, weight)
    priors = Priors.learnt(state, derivatives.gradient(state, weight), information)
    return np.sum(1 / (information.loadings + priors.precision(state.parameters).loadings), axis=0)


def _free(parameters: Parameters) -> ByParameter:
    return ByParameter(
        shares=np.sqrt(parameters.above_floors),
        loadings=parameters.loadings,
        correction=parameters.correction,
        tie_centre=np.array([parameters.tie_centre]),
        tie_habits=parameters.tie_habits,
    )


def _rescaling(free: ByParameter, like: Parameters) -> tuple[float, float]:
    """The factor on all variances that makes them sum to 1, and their sum before it."""
    total = float(free.shares @ free.shares) + factor_share(free.loadings)
    return (1 - like.floors.sum()) / total, total


def _constrained(free: ByParameter, like: Parameters) -> Parameters:
    factor, _ = _rescaling(free, like)
    shares = like.floors + (factor * free.shares**2).clip(1e-7)
    centred = free.loadings - free.loadings.mean(axis=1, keepdims=True)
    return Parameters(
        shares=dict(zip(like.shares, shares, strict=True)),
        loadings=centred * np.sqrt(factor),
        correction=free.correction.clip(-_FARTHEST, _FARTHEST),
        tie_centre=float(free.tie_centre[0].clip(-_FARTHEST, _FARTHEST)),
        tie_habits=free.tie_habits.clip(-_FARTHEST, _FARTHEST),
    )


def _free_gradient(
    free: ByParameter, now: Parameters, of_likelihood: ByParameter, priors: Priors
) -> np.ndarray:
    """The gradient of the log posterior by the `free` parameters behind `now`: the chain rule."""
    gradient = free.like(of_likelihood.flat() + priors.gradient(now).flat())
    factor, total = _rescaling(free, now)
    by_loading = gradient.loadings - gradient.loadings.mean(axis=1, keepdims=True)

    # Whatever raises the total variance shrinks every share and every loading.
    by_total = -(gradient.shares @ now.above_floors + np.sum(by_loading * now.loadings) / 2) / total
    total_by_loading = 4 * now.loadings / np.sqrt(factor) / (len(now.correction) - 1)
    return gradient._replace(
        shares=2 * free.shares * (factor * gradient.shares + by_total),
        loadings=np.sqrt(factor) * by_loading + by_total * total_by_loading,
    ).flat()


def _free_information(now: Parameters, of_likelihood: ByParameter, priors: Priors) -> np.ndarray:
    # A share near 0 is taken as a little larger, where the likelihood in its root is less flat.
    shares = np.maximum(list(now.shares.values()), 0.1)
    by_root = 4 * shares * of_likelihood.shares + 10
    return of_likelihood._replace(shares=by_root).flat() + priors.precision(now).flat()
