"""Grades and rankings, against their formulas, published fits and simulated truth."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

import humaine
from benchmarks import families
from humaine.inference.pymc_model import pymc_model
from humaine.model import build_model, count_votes
from humaine.model.families import PAIR, Grade
from humaine.votes import prepare
from tests.inference.test_published import flat_mode
from tests.studies import study

SKILL = np.array([0.6, 0.2, -0.1, -0.7])
FIVE = Grade((2, 1, 0, -1, -2))


def model_of(votes, **settings):
    spec = humaine.Spec(without=["position", "neighbours"], **settings)
    votes = prepare(humaine.read_votes(votes, spec), spec)
    return build_model(count_votes(votes.frame, votes.spec, votes.grades), votes.spec)


def some_votes(kind, rng):
    if kind == "rankings":  # Of three or four items, some of them top-2 lists.
        votes = families.ranked(SKILL, 12, 2, 4, rng)
        votes = votes[(votes["ranking_id"] % 3 > 0) | (votes.index % 4 > 0)]
        return votes.assign(
            rank=votes["rank"].mask((votes["ranking_id"] % 2 == 0) & (votes["rank"] > 2))
        )
    family, cuts = (
        (FIVE, [0.3, 0.5]) if kind == "grades" else (Grade((3, 2, 1, -1, -2, -3)), [0, 0])
    )
    return families.graded(family, cuts, SKILL, 60, rng).assign(rater_id=np.arange(60) // 5)


FAMILY = {"rankings": "plackett-luce"}
KINDS = st.sampled_from(["rankings", "grades", "no middle"])


@given(st.integers(0, 1000), KINDS)
def test_the_likelihood_is_the_formula_vote_by_vote(seed, kind):
    rng = np.random.default_rng(seed)
    model = model_of(votes := some_votes(kind, rng), family=FAMILY.get(kind))
    point, total = rng.standard_normal(model.latent.size), 0.0
    skill = dict(zip(model.counts.items, point, strict=False))
    if kind == "rankings":
        for _, rows in votes.sort_values("rank").groupby("ranking_id"):
            worths = np.exp(2 * rows["item"].map(skill).to_numpy())
            total += sum(np.log(worths[k] / worths[k:].sum()) for k in range(rows["rank"].count()))
    else:
        top = votes["grade"].abs().max()
        c = dict(zip(sorted(set(map(abs, model.counts.grades))), [*point[4:], 0], strict=True))
        for a, b, seen in votes[["item_a", "item_b", "grade"]].to_numpy():
            odds = {
                g: np.exp(g * (skill[a] - skill[b]) / top + c[abs(g)]) for g in model.counts.grades
            }
            total += np.log(odds[seen] / sum(odds.values()))
    assert model.log_likelihood(point) == pytest.approx(total)
    assert model.folded.log_likelihoods(point[None]) == pytest.approx([total])


@given(st.integers(0, 1000), KINDS)
def test_derivatives_match_finite_differences(seed, kind):
    rng = np.random.default_rng(seed)
    votes = some_votes(kind, rng).assign(age=lambda v: v["rater_id"] % 2)
    model = model_of(votes, by="age", family=FAMILY.get(kind))
    point, direction = 0.5 * rng.standard_normal((2, model.latent.size))
    here = model.expansion(point)
    assert here.gradient == pytest.approx(
        approx_fprime(point, model.log_likelihood, 1e-7), abs=1e-4
    )
    behind, ahead = (model.expansion(point + h * direction).gradient for h in (-1e-5, 1e-5))
    assert here.information @ direction == pytest.approx((behind - ahead) / 2e-5, abs=1e-5)


@pytest.mark.parametrize("kind", ["rankings", "grades"])
def test_pymc_has_the_same_likelihood_with_axes_and_clusters(kind):
    rng = np.random.default_rng(0)
    votes = some_votes(kind, rng).assign(age=lambda v: v["rater_id"] % 2)
    model = humaine.fit(votes, "age", family=FAMILY.get(kind), draws=500).model()
    built, latent = pymc_model(model), model.latent
    point = {name: rng.normal(-0.5, 0.4, np.shape(x)) for name, x in built.initial_point().items()}
    outputs = [
        *built.replace_rvs_by_values([built[name] for name in latent.variables]),
        built.datalogp,
    ]
    options = {"inputs": built.value_vars, "on_unused_input": "ignore", "mode": "FAST_COMPILE"}
    *values, found = built.compile_fn(outputs, **options)(point)
    draws = {name: value[None] for name, value in zip(latent.variables, values, strict=True)}
    assert model.adjustment is not None
    assert found == pytest.approx(model.log_likelihood(latent.mean_of(draws)), abs=1e-6)


def test_three_grades_are_davidsons_model():
    votes = study()
    grades = votes.assign(grade=1 - votes["outcome"].cat.codes).drop(columns="outcome")
    pd.testing.assert_frame_equal(
        *(humaine.fit(v, draws=500).leaderboard() for v in (votes, grades))
    )
    predictors = np.random.default_rng(0).standard_normal((2, 9))
    assert Grade((1, 0, -1)).chances(*predictors) == pytest.approx(PAIR.chances(*predictors))


@pytest.fixture
def every_order():
    return model_of(
        pd.DataFrame(permutations("abc"), columns=["first", "second", "third"]),
        family="plackett-luce",
    )


def test_clusters_do_not_stretch_the_skills_of_rankings():
    """With as many rankings from each rater, they should change the sds and not the means."""
    votes = families.ranked(np.linspace(-0.6, 0.6, 10), 200, 8, 5, np.random.default_rng(0), 0.4)
    ours, plain = (
        humaine.fit(votes, draws=1000, family="plackett-luce", design_effect=on)
        .leaderboard()
        .set_index("item")
        for on in (True, False)
    )
    assert ours["skill"].std() == pytest.approx(plain["skill"].std(), rel=0.04)
    assert (ours["skill_sd"] / plain["skill_sd"]).mean() > 1.15


def test_rankings_are_drawn_with_plackett_and_luces_chances(every_order):
    model = every_order
    predictors, rng = model.predictors(SKILL[:3]), np.random.default_rng(0)
    kept = np.mean(
        [(model.family.draw(predictors, rng).T == [0, 1, 2]).all(axis=1) for _ in range(4000)],
        axis=0,
    )
    chances = np.exp(model.family.log_probabilities(predictors))[0]
    assert chances.sum() == pytest.approx(1)
    assert kept == pytest.approx(chances, abs=0.03)


@given(st.integers(0, 1000), st.sampled_from([(PAIR, 1), (FIVE, 2), (Grade((2, 1, -1, -2)), 1)]))
def test_the_grid_gives_the_round_robin(seed, scale):
    (family, cuts), rng = scale, np.random.default_rng(seed)
    skills, ties = (rng.standard_normal((2, n, 8)).astype(np.float32) for n in (30, cuts))
    faced = rng.integers(2, size=30).astype(np.float32)
    plain, grid = (
        Grade.round_robin(family, skills, ties, faced),
        family.round_robin_on_grid(skills, ties, faced),
    )
    assert grid.points == pytest.approx(plain.points, abs=30 * 1e-4)
    assert grid.ties == pytest.approx(plain.ties, abs=1e-4)
    assert family.round_robin(skills, ties, faced).points == pytest.approx(plain.points, abs=1e-4)


def test_dimensions_with_different_terms_are_saved_and_exported_together(tmp_path):
    rng = np.random.default_rng(0)
    seven = Grade((3, 2, 1, 0, -1, -2, -3))
    votes = pd.concat(
        families.graded(family, [0.0] * len(family.cuts), SKILL, 300, rng).assign(dimension=name)
        for name, family in {"plain": PAIR, "five": FIVE, "seven": seven}.items()
    )
    fit = humaine.fit(votes, draws=500)
    fit.save(tmp_path / "fit.nc")
    for table in (humaine.Fit.leaderboard, humaine.Fit.parameters):
        pd.testing.assert_frame_equal(table(humaine.load(tmp_path / "fit.nc")), table(fit))
    assert fit.to_arviz().posterior["score"].notnull().all()


def test_five_grades_say_more_than_their_signs():
    runs = pd.DataFrame(
        families.graded_study(FIVE, [0, 0], np.random.default_rng(s)) for s in range(8)
    )
    assert runs["grades"].mean() < runs["signs"].mean()
    assert runs["covered"].mean() > 0.88


def test_nascar_as_in_hunter(real_data):
    last = ["Andy Hillenburg", "Gary Bradberry", "Jason Hedlesky", "Randy Renfrow"]
    model = model_of(real_data / "nascar2002.csv", exclude={"items": last}, family="plackett-luce")
    mode = flat_mode(model)
    worth = 2 * pd.Series(mode, model.counts.items)
    published = {
        "PJ Jones": 4.15, "Scott Pruett": 3.62, "Mark Martin": 2.08, "Dave Marcis": 0.03,
        "Dick Trickle": -0.31, "Joe Varde": -0.15,
    }  # fmt: skip
    assert (worth - worth["Austin Cameron"])[list(published)].tolist() == pytest.approx(
        list(published.values()), abs=0.01
    )
    assert model.log_likelihood(mode) == pytest.approx(-4191.097, abs=0.001)


def test_salad_as_in_plackettluce(real_data):
    file = real_data / "salad.csv"
    model = (
        humaine.fit(
            file, items=file, item_covariates="acetic,gluconic", family="plackett-luce", draws=500
        )
        .posteriors["overall"]
        .model
    )
    mode = flat_mode(model, pinned=slice(4))
    assert 2 * (model.latent.basis @ mode)[4:] == pytest.approx([3.2743, 0.2739], abs=1e-3)
    assert -2 * model.log_likelihood(mode) == pytest.approx(152.9, abs=0.05)


def test_ribbons_as_in_agresti(real_data):
    model = model_of(real_data / "ribbon_graded.csv")
    mode = flat_mode(model)
    assert mode[:5] == pytest.approx([0.126, -0.150, 0.810, -1.020, 0.234], abs=0.002)
    assert model.log_likelihood(mode) == pytest.approx(-520.287, abs=0.001)


def test_gec_has_its_published_first_and_last(real_data):
    board = humaine.fit(real_data / "gec2015_rankings.csv.gz", draws=1000).leaderboard()
    assert board["item"].iloc[[0, -1]].tolist() == ["AMU", "IPN"]


def test_night_temperature_matters_to_beans(real_data):
    bands = {"max_night_temp": [0, 18.7]}
    fit = humaine.fit(real_data / "beans.csv", "max_night_temp", bands=bands, draws=1000)
    # The farmers' own variety leads by far where nights are cool, and hardly where they are warm.
    # One order on two scales fits that, so the difference is one of sharpness.
    assert fit.heterogeneity()["p_sharpness_adjusted"].item() < 0.01
