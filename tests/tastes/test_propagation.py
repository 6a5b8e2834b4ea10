"""The fast algebra, against dense matrices and plain Monte Carlo."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr
from scipy.stats import truncnorm

import humaine
from benchmarks.camps import Camps
from humaine.model.counts import renumbered
from humaine.tastes import derivatives, learning
from humaine.tastes.blocks import Blocks
from humaine.tastes.draws import drawn_tastes
from humaine.tastes.nested import Nest
from humaine.tastes.priors import Priors
from humaine.tastes.sites import tilted


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 3), st.integers(0, 2))
def test_nested_clusters_have_the_posterior_of_a_dense_gaussian(seed, depth, factors):
    rng = np.random.default_rng(seed)
    shown = rng.random((30, 5)).argsort(axis=1)[:, :2].T
    finest = rng.integers(12, size=30)
    clusters = [renumbered(finest // size) for size in (6, 2, 1)[:depth]]
    variances = rng.uniform(0.05, 1, depth)
    loadings = rng.normal(size=(factors, 5))
    precision = rng.uniform(0.1, 3, 30)
    shift = rng.normal(size=30)
    nest = Nest(("a", "b", "c")[:depth], tuple(Blocks.of(own, shown) for own in clusters))
    solution = nest.solve(precision, shift, variances, loadings)

    design = np.eye(5)[shown[0]] - np.eye(5)[shown[1]]
    parts = [(own[:, None] == own) * (design @ design.T) for own in clusters]
    prior = np.tensordot(variances, parts, 1)
    prior += (clusters[0][:, None] == clusters[0]) * (design @ loadings.T @ loadings @ design.T)
    widened = np.eye(30) + prior * precision
    covariance = np.linalg.solve(widened, prior)
    mean = covariance @ shift
    assert solution.mean == pytest.approx(mean)
    assert solution.variance == pytest.approx(np.diag(covariance))
    log_integral = (shift @ mean - np.linalg.slogdet(widened)[1]) / 2
    assert solution.log_integral.sum() == pytest.approx(log_integral)
    gradient = shift - precision * mean
    information = np.diag(precision) - precision[:, None] * covariance * precision
    scores = [np.sum((np.outer(gradient, gradient) - information) * part) / 2 for part in parts]
    assert [own.variance_scores.sum() for own in solution.own] == pytest.approx(scores)


@pytest.mark.parametrize("ends", [(0.3, np.inf), (-np.inf, -0.2), (-0.4, 0.4), (12, 13)])
def test_a_vote_tilts_its_cavity_to_a_truncated_normal(ends):
    mean = 0.5
    variance = 1.7
    found = tilted(*np.array([*ends, mean, variance])[:, None])
    sd = np.sqrt(variance)
    exact = truncnorm(*(np.array(ends) - mean) / sd, mean, sd)
    assert mean + variance * found.slope[0] == pytest.approx(exact.mean())
    assert variance - variance**2 * found.curvature[0] == pytest.approx(exact.var())


@pytest.fixture(scope="module")
def state():
    camps = Camps(items=5, raters=150, each=6, taste_sd=0.4, factor_sd=0.9)
    tastes = humaine.fit(camps.draw(np.random.default_rng(0)).votes, draws=500).taste_model()
    assert tastes.n_factors
    return tastes.state


def test_the_evidence_of_a_rater_is_the_mean_likelihood_over_tastes(state):
    rng = np.random.default_rng(0)
    now = state.parameters
    tastes = rng.normal(size=(100_000, len(now.loadings))) @ now.loadings
    tastes += rng.normal(0, np.sqrt(now.variance("rater_id")), tastes.shape)
    for signed in (state, state.backwards()):
        lower, upper = signed.intervals
        for rater in range(4):
            own = state.votes.rater == rater
            a, b = state.votes.shown[:, own]
            gap = state.mean_difference[own] + tastes[:, a] - tastes[:, b]
            sd = np.sqrt(now.shares["noise"])
            chance = ndtr((upper[own] - gap) / sd) - ndtr((lower[own] - gap) / sd)
            plain = np.log(chance.prod(axis=1).mean())
            assert signed.log_evidence()[rater] == pytest.approx(plain, abs=0.06)


def test_drawn_tastes_have_the_mean_and_the_covariance_of_the_posterior(state):
    slots = state.rater_slots
    factors, own = drawn_tastes(state, np.repeat([0, 1], 40_000), np.random.default_rng(0))
    tastes = factors @ state.parameters.loadings + own
    for rater, drawn in enumerate(np.split(tastes, 2)):
        seen = np.flatnonzero(slots.cluster == rater)
        covariance = state.raters.covariance[slots.rows[seen, None] + seen]
        drawn = drawn[:, slots.item[seen]]
        assert drawn.mean(axis=0) == pytest.approx(state.raters.mean[seen], abs=0.01)
        assert np.cov(drawn.T) == pytest.approx(covariance, abs=0.01)


def test_the_gradient_is_that_of_the_log_posterior(state):
    rng = np.random.default_rng(0)
    weight = rng.uniform(0.5, 1.5, len(state.votes.raters))
    start = learning._free(state.parameters)
    start = start.like(start.flat() + rng.normal(0, 0.03, start.flat().shape))

    priors = Priors(loading_variance=0.1, habit_variance=np.full(len(weight), 0.1))

    def at(free):
        parameters = learning._constrained(free, state.parameters)
        moved = state.copy()
        moved.move_to(parameters)
        moved.settle(1e-9)
        value = moved.log_likelihood(weight) + priors.log_density(parameters)
        of_likelihood = derivatives.gradient(moved, weight)
        return value, free.like(learning._free_gradient(free, parameters, of_likelihood, priors))

    _, gradient = at(start)
    for name, part in start._asdict().items():
        step = rng.normal(0, 1e-5, part.shape)
        up, down = (at(start._replace(**{name: part + sign * step}))[0] for sign in (1, -1))
        assert (up - down) / 2 == pytest.approx(np.vdot(getattr(gradient, name), step), rel=1e-3)
