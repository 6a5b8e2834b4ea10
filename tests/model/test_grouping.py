"""The default terms of groups: `within`, ties, sharpness, ordered axes and curves."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import humaine
from humaine import report
from humaine.model.ordering import order_of
from humaine.model.terms import Axis
from humaine.planning.truth import Truth
from tests.studies import cast, make_truth

BASE = np.array([0.8, 0.4, 0.1, -0.2, -0.4, -0.7])
QUICK = {"draws": 500, "heterogeneity": False}


def terms(fit):
    return {term.name for term in fit.model().terms}


def by_country(seed=0, raters=400):
    rng = np.random.default_rng(seed)
    axes = {"country": ("UK", "US"), "age": ("18-34", "35-54", "55+")}
    truth = make_truth(rng, axes=axes, tau={"country": 0.6, "age": 0.05})
    return truth, cast(truth, rng, raters=raters)


def test_the_terms_are_there_by_default_and_each_can_be_left_out():
    _, votes = by_country(raters=100)
    model = humaine.fit(votes, "age", within="country", **QUICK).model()
    assert {"tie_offset", "sharpness"} <= {term.name for term in model.terms}
    assert [(axis.name, bool(axis.places)) for axis in model.axes] == [
        ("country", False),
        ("age", True),
    ]
    without = ["within", "ties", "sharpness", "ordered"]
    plain = humaine.fit(votes, "age", within="country", without=without, **QUICK)
    assert not {"tie_offset", "sharpness"} & terms(plain)
    assert [(axis.name, axis.places) for axis in plain.model().axes] == [("age", ())]


def test_the_papers_spec_gives_the_papers_model():
    votes = humaine.simulate(4, 900, 1).votes
    spec = Path(__file__).parents[2] / "models/humaine.toml"
    assert terms(humaine.fit(votes, spec=spec, **QUICK)) == {"theta", "offset", "nu"}


def test_group_ties_are_left_out_quietly_where_nobody_ties():
    _, votes = by_country(raters=100)
    fit = humaine.fit(votes.query("outcome != 'tie'"), "age", draws=500)
    assert "tie_offset" not in terms(fit)
    assert fit.heterogeneity()["p_ties"].isna().all()


@pytest.mark.parametrize("grades", [(1, 0, -1), (2, 1, 0, -1, -2)])
def test_each_group_gets_its_own_tie_rate(grades):
    cells = pd.DataFrame({"group": ["a", "b", "c"]})
    truth = Truth(
        tuple("uvwxyz"), cells, np.tile(BASE, (3, 1)), np.array([0.2, 0.8, 2]), grades=grades
    )
    votes = cast(truth, np.random.default_rng(0), raters=900, each=6)
    fit = humaine.fit(votes, "group", draws=500)
    rates = fit.tie_rates(by="group")
    assert rates["tie_rate"].to_numpy() == pytest.approx(rates["observed"], abs=0.015)
    assert fit.heterogeneity()["p_ties"].item() < 1e-4


def test_sharpness_brings_a_small_noisy_group_nearer_to_its_truth():
    rng = np.random.default_rng(0)
    base = np.linspace(1, -1, 15)
    cells = pd.DataFrame({"group": ["a", "b", "c", "noisy"]})
    skill = np.outer([1, 1, 1, 0.2], base)
    truth = Truth(tuple("abcdefghijklmno"), cells, skill, np.full(4, 0.5))
    votes = cast(truth, rng, raters=1000, shares=[0.3, 0.3, 0.3, 0.1])

    def error(**settings):
        board = humaine.fit(votes, "group", **QUICK, **settings).leaderboard(by="group")
        scores = board.query("group == 'noisy'").set_index("item")["score"]
        return np.square(scores - truth.scores(np.eye(4)[3])).mean()

    assert error() < error(without=["sharpness"]) / 2


@pytest.mark.parametrize("seed", range(3))
def test_a_tiny_group_beside_a_large_one_keeps_the_common_order(seed):
    base = np.linspace(0.7, -0.7, 30)
    cells = pd.DataFrame({"panel": ["crowd", "expert"]})
    truth = Truth(tuple(f"m{i:02}" for i in range(30)), cells, np.tile(base, (2, 1)), np.ones(2))
    rater = np.arange(3600) // 6
    is_expert = rater == 0
    votes = truth.cast(is_expert.astype(int), rater, np.random.default_rng(seed))
    fit = humaine.fit(votes, "panel", **QUICK)
    board = fit.leaderboard(by="panel").sort_values("item")
    assert np.corrcoef(board.query("group == 'expert'")["skill"], base)[0, 1] > 0.9
    # So few votes of another group must leave the crowd's intervals as they are without them.
    alone = humaine.fit(votes[~is_expert], "none", **QUICK).leaderboard()
    crowd = board.query("group == 'crowd'")
    assert crowd["skill_sd"].mean() == pytest.approx(alone["skill_sd"].mean(), rel=0.1)


def test_two_real_experts_do_not_reverse_the_crowd(real_data):
    votes = pd.read_csv(real_data / "wikisurvey_pairs.csv.gz").query("dimension == 'layoff'")
    board = humaine.fit(votes, "panel", **QUICK).leaderboard(by="panel")
    skills = board.pivot(index="item", columns="group", values="skill")
    assert skills["expert"].corr(skills["mturk"]) > 0.9


@given(st.integers(1, 40), st.booleans())
def test_contrasts_are_orthogonal_sum_to_zero_and_keep_the_spread(size, ordered):
    places = tuple(map(float, range(size))) if ordered else ()
    groups = tuple((str(group),) for group in range(size))
    contrasts = Axis("x", ("x",), ((),), groups, places).contrasts
    gram = contrasts.T @ contrasts
    np.testing.assert_allclose(gram, np.diag(np.diag(gram)), atol=1e-9)
    np.testing.assert_allclose(contrasts.sum(axis=0), 0, atol=1e-9)
    assert np.trace(gram) == pytest.approx(size - 1)
    if ordered and size > 2:
        assert np.linalg.norm(contrasts[0] - contrasts[1]) < np.linalg.norm(
            contrasts[0] - contrasts[2]
        )


@pytest.mark.parametrize(
    ("axis", "labels", "order"),
    [
        ("age", ["55+", "unknown", "under 18", "18-54"], [2, 3, 0]),
        ("region", ["1", "2", "3"], []),
        ("party", ["left", "middle", "right"], []),
        ("education", ["Graduate degree", "High school", "Less than high school"], [2, 1, 0]),
        ("education", ["Graduate degree (MA)", "Undergraduate degree (BA)", "Other"], [1, 0]),
        ("size", ["Large", "medium", "small"], [2, 1, 0]),
    ],
)  # fmt: skip
def test_which_axes_have_an_order(axis, labels, order):
    spec = humaine.Spec(order={"size": ["small", "medium", "large"]})
    assert order_of(axis, labels, spec) == [labels[i] for i in order]


def test_an_order_that_lacks_a_group_is_refused():
    with pytest.raises(humaine.InputError, match="lacks '55\\+'"):
        humaine.fit(by_country(raters=50)[1], "age", order={"age": ["18-34", "35-54", "55"]})


@pytest.fixture(scope="module")
def curved():
    """The first item rises with age, and the last falls. Some raters gave no age."""
    ages = np.arange(18, 81)
    skill = 0.3 * BASE + np.outer((ages - 49) / 40, [1, 0, 0, 0, 0, -1])
    truth = Truth(tuple("uvwxyz"), pd.DataFrame({"age": ages}), skill, np.full(len(ages), 0.5))
    votes = cast(truth, np.random.default_rng(0), raters=1500)
    votes["age"] = votes["age"].astype(str).mask(votes["rater_id"] < 30, "")
    return truth, humaine.fit(votes, smooth="age", draws=500)


def test_a_curve_follows_the_truth_inside_the_bands_that_the_tables_use(curved):
    truth, fit = curved
    assert fit.leaderboard(by="age")["group"].unique().tolist() == ["18-34", "35-54", "55+"]
    curve = fit.curve().query("item == 'u'")
    true = [truth.scores(truth.cells["age"] == round(age))["u"] / 5 for age in curve["value"]]
    assert len(curve) > 12
    assert curve["win_rate"].to_numpy() == pytest.approx(true, abs=0.04)
    assert fit.heterogeneity()["p_value"].item() < 1e-4
    assert set(fit.rank_shift().query("supported")["item"]) >= {"u"}


def test_a_curve_is_saved_post_stratified_and_drawn(curved, tmp_path):
    _, fit = curved
    fit.save(tmp_path / "fit.nc")
    again = humaine.load(tmp_path / "fit.nc").for_population("us")
    shares = again.representation(by="age")["population_share"]
    assert shares.to_numpy() == pytest.approx([0.290, 0.324, 0.386], abs=0.001)
    assert again.predict([("u", "z")])[["p_a", "p_tie", "p_b"]].sum(axis=1).item() == pytest.approx(
        1
    )
    ax = report.plot_curves(again, top=2, ax=Figure())
    drawn = {tuple(line.get_ydata()) for line in ax.lines}
    for item in "uz":
        assert tuple(again.curve().set_index("item")["win_rate"][item]) in drawn


def test_a_curve_over_ranges_is_refused():
    with pytest.raises(humaine.InputError, match="A curve needs numbers"):
        humaine.fit(by_country(raters=50)[1], smooth="age")


def test_a_population_of_one_country_uses_the_column_of_countries(tmp_path):
    truth, votes = by_country(raters=900)
    votes.to_csv(tmp_path / "votes.csv", index=False)
    fit = humaine.fit(tmp_path / "votes.csv", "age", population="us", **QUICK)
    scores = fit.leaderboard().set_index("item")["score"]
    assert fit.spec.within == "country"
    assert (scores - truth.scores(truth.cells["country"] == "US")).abs().max() < 0.15


def test_a_fit_that_ignored_the_countries_refuses_the_population_of_one(tmp_path):
    _, votes = by_country(raters=100)
    votes.to_csv(tmp_path / "votes.csv", index=False)
    humaine.fit(tmp_path / "votes.csv", "age", **QUICK).save(tmp_path / "fit.nc")
    with pytest.raises(humaine.InputError, match="raters from 'UK'"):
        humaine.load(tmp_path / "fit.nc").leaderboard(population="us")
    with pytest.raises(humaine.InputError, match="raters from 'UK'"):
        humaine.fit(votes, "age", within="none", population="us")
    americans = humaine.fit(votes.query("country == 'US'"), "age", population="us", **QUICK)
    assert americans.spec.within is None
