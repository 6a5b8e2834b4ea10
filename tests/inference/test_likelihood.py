import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from humaine.inference import cholesky
from humaine.inference.batch import BatchLikelihood
from humaine.inference.counts import distinct
from humaine.inference.likelihood import gradient, log_likelihood, log_probabilities
from humaine.inference.newton import Expansion, find_mode
from tests.inference import naive

seeds = st.integers(0, 1000)


def a_point(model, seed, scale=0.5):
    return scale * np.random.default_rng(seed).standard_normal(model.size)


@given(seeds, naive.settings_of_a_model)
def test_the_likelihood_is_the_formula_vote_by_vote(seed, settings):
    frame, model = naive.problem(seed, settings)
    latent = a_point(model, seed)
    skills, effects, ties, log_nu = model.split(model.expand(latent))
    per_unit = effects / model.effects[1]
    expected = naive.log_likelihood(frame, model, skills[0], skills[1:], per_unit, ties, log_nu)
    assert log_likelihood(model, latent) == pytest.approx(expected, rel=1e-12)


@given(seeds, naive.settings_of_a_model, st.sampled_from([0.1, 1, 15]))
def test_the_compiled_kernel_agrees_even_on_lopsided_draws(seed, settings, scale):
    _, model = naive.problem(seed, settings)
    latent = np.array([a_point(model, seed + i, scale) for i in range(5)])
    expected = [log_likelihood(model, point) for point in latent]
    assert BatchLikelihood.of(model)(model.expand(latent)) == pytest.approx(expected, rel=1e-10)


def test_a_draw_that_overflows_gets_no_weight_and_spoils_no_other():
    _, model = naive.problem(0, {})
    latent = np.array([a_point(model, 1), a_point(model, 2, scale=1e4)])
    fine, wild = BatchLikelihood.of(model)(model.expand(latent))
    assert (fine, wild) == (pytest.approx(log_likelihood(model, latent[0])), -np.inf)


@given(seeds, naive.settings_of_a_model)
def test_derivatives_match_finite_differences(seed, settings):
    _, model = naive.problem(seed, settings)
    point, direction = a_point(model, seed), a_point(model, seed + 1)

    def slope(x):
        return gradient(model, np.exp(log_probabilities(model, x)))

    numeric = approx_fprime(point, lambda x: log_likelihood(model, x), 1e-7)
    assert slope(point) == pytest.approx(numeric, abs=1e-4)
    bend = (slope(point - 1e-5 * direction) - slope(point + 1e-5 * direction)) / 2e-5
    assert Expansion.at(model, point).information @ direction == pytest.approx(bend, abs=1e-5)


@given(seeds, naive.settings_of_a_model)
def test_offsets_sum_to_zero_over_items_and_over_each_family(seed, settings):
    _, model = naive.problem(seed, settings)
    skills = model.split(model.expand(a_point(model, seed)))[0]
    assert skills.sum(axis=1) == pytest.approx(0, abs=1e-12)
    sizes = [size for axis in model.axes for size in axis.family_sizes]
    for family in np.split(skills[1:], np.cumsum(sizes)[:-1]):
        assert family.sum(axis=0) == pytest.approx(0, abs=1e-12)


def test_with_an_offset_for_within_each_of_its_values_is_a_family():
    settings = {"by": ["age"], "within": "country"}
    assert [a.family_sizes for a in naive.problem(0, settings)[1].axes] == [(6,)]
    nested = naive.problem(0, settings | {"within_offset": True})[1]
    assert [a.family_sizes for a in nested.axes] == [(2,), (3, 3)]


@given(seeds, naive.settings_of_a_model)
def test_the_gradient_balances_the_prior_at_the_mode(seed, settings):
    _, model = naive.problem(seed, settings)
    sd = model.prior_sd(np.full(len(model.blocks), 0.3))
    mode, _ = find_mode(model, sd, tolerance=1e-14)
    assert gradient(model, mode.probabilities) == pytest.approx(mode.point / sd**2, abs=1e-5)


@given(seeds, st.sampled_from([3, 10**6, 2**31 - 1]))
def test_distinct_rows_are_numbered_as_numpy_sorts_them(seed, largest):
    rng = np.random.default_rng(seed)
    rows = rng.integers(largest, size=(20, 3))[rng.integers(20, size=50)]
    number, position = distinct(len(rows), *rows.T)
    unique, expected = np.unique(rows, axis=0, return_inverse=True)
    assert (number == expected).all()
    assert (rows[position] == unique).all()


@pytest.mark.parametrize(("kind", "tolerance"), [(np.float64, 1e-10), (np.float32, 1e-3)])
def test_cholesky_routines_agree_with_numpy(kind, tolerance):
    root = np.random.default_rng(0).standard_normal((12, 7))
    matrix, right = root.T @ root, root[:7, :3]
    factor = cholesky.factorise(matrix.astype(kind))
    assert np.tril(factor) == pytest.approx(np.linalg.cholesky(matrix), abs=tolerance)
    assert cholesky.solve(factor, right) == pytest.approx(
        np.linalg.solve(matrix, right), abs=tolerance
    )
    assert cholesky.inverse(factor) == pytest.approx(np.linalg.inv(matrix), abs=tolerance)
    with pytest.raises(np.linalg.LinAlgError):
        cholesky.factorise(-matrix.astype(kind))
