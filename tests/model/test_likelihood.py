import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from humaine.model.counts import distinct
from humaine.model.families import PAIR
from tests.model import naive

seeds = st.integers(0, 1000)


def a_point(model, seed, scale=0.5):
    return scale * np.random.default_rng(seed).standard_normal(model.latent.size)


@given(seeds, naive.settings_of_a_model)
def test_the_likelihood_is_the_formula_vote_by_vote(seed, settings):
    frame, model = naive.problem(seed, settings)
    latent = a_point(model, seed)
    expected = naive.log_likelihood(frame, model, **naive.values_at(model, latent))
    assert model.log_likelihood(latent) == pytest.approx(expected, rel=1e-12)
    assert model.folded.log_likelihood(latent) == pytest.approx(expected, rel=1e-12)


@given(seeds, naive.settings_of_a_model, st.sampled_from([0.1, 1, 15, 1e4]))
def test_the_compiled_kernel_agrees_even_on_lopsided_draws(seed, settings, scale):
    _, model = naive.problem(seed, settings)
    latent = np.array([a_point(model, seed + i, scale) for i in range(5)])
    expected = [model.log_likelihood(point) for point in latent]
    assert model.log_likelihoods(latent) == pytest.approx(expected, rel=1e-10)


@given(seeds)
def test_the_round_robin_kernel_agrees(seed):
    rng = np.random.default_rng(seed)
    skills, ties = (rng.normal(0, 2, (3, n, 20)).astype(np.float32) for n in (5, 1))
    faced = rng.integers(2, size=5).astype(np.float32)
    gaps = skills[:, :, None] - skills[:, None]
    win, tie, _ = PAIR.chances(gaps, ties[:, None])
    others = 1 - np.eye(5)[..., None]
    played = PAIR.round_robin(skills, ties, faced)
    points = np.einsum("cijd,j->cid", (win + tie / 2) * others, faced)
    assert played.points == pytest.approx(points, abs=1e-5)
    assert played.ties == pytest.approx((tie * others).sum(axis=(1, 2)) / 20, abs=1e-5)
    assert played.wins == pytest.approx((win * others).sum(axis=-1), abs=1e-4)


@given(seeds, naive.settings_of_a_model)
def test_derivatives_match_finite_differences(seed, settings):
    _, model = naive.problem(seed, settings)
    point, direction = a_point(model, seed), a_point(model, seed + 1)
    here = model.expansion(point)
    assert here.gradient == pytest.approx(
        approx_fprime(point, model.log_likelihood, 1e-7), abs=1e-4
    )
    behind, ahead = (model.expansion(point + h * direction).gradient for h in (-1e-5, 1e-5))
    assert here.information @ direction == pytest.approx((behind - ahead) / 2e-5, abs=1e-5)


@given(seeds, naive.settings_of_a_model)
def test_offsets_sum_to_zero_over_items_and_over_each_family(seed, settings):
    _, model = naive.problem(seed, settings)
    values = naive.values_at(model, a_point(model, seed))
    assert values["theta"].sum() == pytest.approx(0, abs=1e-12)
    nested, families = settings.get("within_offset"), {}
    for label, offset in zip(
        (label for axis in model.axes for label in axis.labels),
        values.get("offset", ()),
        strict=True,
    ):
        axis, *group = label.split(": ")
        families.setdefault((axis, *group[:-1] * bool(nested)), []).append(offset)
        assert offset.sum() == pytest.approx(0, abs=1e-12)
    for family in families.values():
        assert np.sum(family, axis=0) == pytest.approx(0, abs=1e-12)


def test_with_an_offset_for_within_each_of_its_values_is_a_family():
    settings = {"by": ["age"], "within": "country"}
    assert [a.contrasts.shape for a in naive.problem(0, settings)[1].axes] == [(6, 5)]
    nested = naive.problem(0, settings | {"within_offset": True})[1]
    assert [a.contrasts.shape for a in nested.axes] == [(2, 1), (6, 4)]


@given(seeds, naive.settings_of_a_model)
def test_the_gradient_balances_the_prior_at_the_mode(seed, settings):
    _, model = naive.problem(seed, settings)
    scales = np.full(len(model.latent.blocks), 0.3)
    mode, _ = model.mode(scales, tolerance=1e-14)
    assert mode.gradient == pytest.approx(mode.point / model.latent.prior(scales).sd ** 2, abs=1e-5)


@given(seeds, st.sampled_from([3, 10**6, 2**31 - 1]))
def test_distinct_rows_are_numbered_as_numpy_sorts_them(seed, largest):
    rng = np.random.default_rng(seed)
    rows = rng.integers(largest, size=(20, 3))[rng.integers(20, size=50)]
    number, position = distinct(len(rows), *rows.T)
    unique, expected = np.unique(rows, axis=0, return_inverse=True)
    assert (number == expected).all()
    assert (rows[position] == unique).all()
