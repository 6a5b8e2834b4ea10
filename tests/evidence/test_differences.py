"""Order, sharpness, ties and those who gave no answer are each found, and not taken for another."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import humaine
from humaine.evidence import differences, finding, flips, null_fit, p_text
from humaine.model import build_model, count_votes
from humaine.planning.truth import Truth
from tests.studies import cast, make_truth, study

BASE = np.array([0.8, 0.45, 0.1, -0.2, -0.45, -0.7])
SWAPPED = BASE[[0, 4, 2, 3, 1, 5]]


def votes_of(skills, nu=0.5, groups=("a", "b", "c"), seed=0, raters=900):
    skill = np.array(skills)
    cells = pd.DataFrame({"group": groups[: len(skill)]})
    truth = Truth(tuple("uvwxyz")[: skill.shape[1]], cells, skill, nu * np.ones(len(skill)))
    return cast(truth, np.random.default_rng(seed), raters=raters, each=6)


def p_values(votes, by=("group",), questions=differences.QUESTIONS, seed=0):
    """Of the first axis, without the time that draws take."""
    spec = humaine.Spec(by=by)
    model = build_model(
        count_votes(votes.astype({"rater_id": "category"}).assign(count=1), spec), spec
    )
    scales = model.latent.typical_scales
    tester = differences.Tester(model, model.mode(scales, 1.0)[1].mean, scales)
    return tester.p_values(model.axes[0], np.random.default_rng(seed), questions)


@pytest.mark.parametrize(
    ("question", "votes"),
    [
        ("order", lambda: votes_of([BASE, BASE, SWAPPED])),
        ("sharpness", lambda: votes_of([BASE, BASE, 0.3 * BASE])),
        ("ties", lambda: votes_of([BASE] * 3, nu=np.array([0.2, 0.5, 1.6]))),
        ("unknown", lambda: votes_of([BASE, BASE, SWAPPED], groups=("a", "b", "unknown"))),
    ],
)
def test_each_difference_is_found_and_is_not_taken_for_another(question, votes):
    fit = humaine.fit(votes(), "group", draws=500)
    (row,) = fit.heterogeneity().to_dict("records")
    found = {name: row[f"p_{name}"] for name in ("sharpness", "ties", "unknown")}
    found["order"] = row["p_value"]
    assert found.pop(question) < 1e-4
    assert not any(p < 0.01 for p in found.values())
    assert fit.rank_shift()["supported"].any() == (row["p_adjusted"] <= 0.05)
    words = {"order": "differ in order (adjusted p <", "sharpness": "sharply", "ties": "tie more"}
    assert words.get(question, "gave no answer") in finding(row)


def test_a_noisier_group_has_no_supported_shift_even_where_another_groups_order_differs():
    fit = humaine.fit(votes_of([BASE, BASE * 0.02, SWAPPED], raters=1500), "group", draws=500)
    supported = fit.rank_shift().query("supported")
    assert set(supported["item"]) <= {"v", "w", "x", "y"}
    assert "c" in set(supported["group"])
    assert "b" not in set(supported["group"])


@pytest.mark.parametrize(
    ("skills", "differs"),
    [
        ([[0.3, -0.3], [-0.3, 0.3]], True),
        ([[0.6, -0.6], [-0.1, 0.1]], True),
        ([[0.6, -0.6], [0.6, -0.6], [-0.1, 0.1]], True),
        ([[0.6, -0.6], [0.1, -0.1]], False),
        ([BASE, -BASE], True),
        ([BASE, 0 * BASE], False),
    ],
)
def test_a_reversal_is_a_change_of_order_and_a_smaller_scale_is_not(skills, differs):
    p = p_values(votes_of(skills), questions=("order",))["order"]
    assert p < 1e-3 if differs else p > 0.01


@pytest.mark.parametrize(
    "design", [{"items": 8, "raters": 20, "each": 30}, {"items": 15, "raters": 250, "each": 1}]
)
def test_small_studies_with_several_axes_rarely_find_false_differences(design):
    axes = {"x": "abc", "y": "defg", "z": "hijk"}
    found = [
        p_values(study(seed, axes=axes, tau=0.0, **design), tuple(axes), ("order",), seed)["order"]
        for seed in range(25)
    ]
    assert np.sum(np.array(found) <= 0.05) <= stats.binom.ppf(0.999, 25, 0.05)
    assert np.mean(found) > 0.33  # Three standard errors under a uniform's mean.


def test_conjugate_gradients_give_what_a_factorisation_gives(monkeypatch):
    votes = study(tau=0.03, taste_sd=0.3)
    exact = p_values(votes, ("age", "region"))
    monkeypatch.setattr(null_fit, "_MOST_FACTORISED", 0)
    found = p_values(votes, ("age", "region"), ("order",))
    assert found["order"] == pytest.approx(exact["order"], abs=0.01)


def test_counted_anonymous_votes_give_the_classical_score_test():
    wins = np.array([[5200, 3000, 4800], [5100, 3130, 4770]])
    rows = [
        {"item_a": "x", "item_b": "y", "outcome": outcome, "group": group, "count": count}
        for group, counts in zip("ab", wins, strict=True)
        for outcome, count in zip(("a", "tie", "b"), counts, strict=True)
    ]
    found = humaine.fit(pd.DataFrame(rows), "group", draws=500).heterogeneity()["p_ties"].item()
    tied = np.c_[wins[:, 1], wins[:, 0] + wins[:, 2]]
    assert found == pytest.approx(stats.chi2_contingency(tied, correction=False).pvalue, abs=0.03)


def test_an_axis_of_250_groups_is_tested():
    rng = np.random.default_rng(0)
    truth = make_truth(rng, items=30, axes={"group": [f"g{i}" for i in range(250)]}, tau=0.3)
    assert p_values_without_a_fit(cast(truth, rng, raters=2000, each=10))["order"] < 1e-4


def p_values_without_a_fit(votes):
    spec = humaine.Spec(by=("group",))
    model = build_model(
        count_votes(votes.astype({"rater_id": "category"}).assign(count=1), spec), spec
    )
    tester = differences.Tester(model, model.first_guess(), model.latent.typical_scales)
    return tester.p_values(model.axes[0], np.random.default_rng(0), ("order",))


@pytest.mark.parametrize("freedom", [1, 5, 50])
def test_the_extrapolated_tail_is_near_the_true_one_or_above_it(freedom):
    rng = np.random.default_rng(0)
    real = stats.chi2.isf(1e-5, freedom)
    found = [flips._p_value(real, rng.chisquare(freedom, flips.FLIPS)) for _ in range(50)]
    assert 0.5e-5 < np.median(found) < 1e-4


def test_a_few_raters_cannot_give_a_small_p_value():
    votes = votes_of([BASE, -BASE], raters=3000).assign(
        rater_id=lambda v: v["group"].cat.codes * 3 + v["rater_id"] % 3
    )
    assert p_values(votes, questions=("order",))["order"] >= 2**-5


def test_small_p_values_are_written_as_bounds():
    assert [p_text(p) for p in (0.0213, 0.0004, 1e-30)] == ["0.021", "0.0004", "< 0.0001"]


def correlated_axes(raters):
    """The old are mostly of the right, and only politics matters."""
    rng = np.random.default_rng(0)
    cells = pd.DataFrame({"age": ["old", "old", "young", "young"], "side": ["l", "r", "l", "r"]})
    truth = Truth(tuple("uvwxyz"), cells, np.array([BASE, BASE[::-1] / 2] * 2), np.full(4, 0.5))
    votes = cast(truth, rng, raters=raters, shares=[0.05, 0.45, 0.45, 0.05])
    return humaine.fit(votes, "age,side", draws=1000).heterogeneity().set_index("axis")


def test_an_axis_that_only_goes_with_another_shifts_ranks_as_it_is_and_not_held_alike():
    table = correlated_axes(6000)
    assert table["rank_shift"]["age"] > 1
    assert table["held_shift"]["age"] < 0.2
    assert table["p_value"]["age"] > 0.01
    assert table["held_shift"]["side"] > 1
    assert "as they are" not in finding(table.reset_index().iloc[0])


def test_the_floor_falls_as_raters_are_added():
    few = correlated_axes(150)["noise_floor"]
    many = correlated_axes(15_000)["noise_floor"]
    assert (many < few / 2).all()
    assert (many < 0.1).all()
