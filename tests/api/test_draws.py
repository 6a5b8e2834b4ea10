"""`Fit.draws` is the source of the tables, and a fit can be seen in several ways and pickled."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import humaine
from humaine.ranking import elo
from tests.studies import cast, make_truth

AXES = {"country": ("UK", "US"), "age": ("old", "young"), "region": ("north", "south")}


@pytest.fixture(scope="module")
def fit():
    rng = np.random.default_rng(0)
    votes = cast(make_truth(rng, items=4, axes=AXES, tau=0.3), rng)
    return humaine.fit(votes, "age,region", within="country", draws=1000)


@pytest.mark.parametrize("by", ["age", "country", "*", ["age", "region"]])
@pytest.mark.parametrize("quantity", ["score", "win_rate", "skill", "rank", "rating"])
def test_the_leaderboard_is_the_mean_of_the_draws(fit, quantity, by):
    rated = fit.on_scale("elo", f"{fit.facts().items[0]}=1200")
    draws = rated.draws(quantity, by=by)
    assert draws.dims == ("draw", "item", "group")
    assert draws.indexes["group"].is_unique
    means = draws.astype(float).mean("draw").to_dataframe("mean").reset_index("item")
    board = rated.leaderboard(by=by).rename(columns={"group": "group_name"})
    both = board.merge(means, on=["within", "axis", "group_name", "item"])
    assert len(both) == len(board) == len(means)
    column = "expected_rank" if quantity == "rank" else quantity
    assert both[column].to_numpy() == pytest.approx(both["mean"].to_numpy(), abs=1e-5)


def test_wins_add_up_to_scores_and_give_the_difference(fit):
    wins = fit.draws("win", by="age")
    assert wins.dims == ("draw", "item", "opponent", "group")
    assert wins.sum("opponent").values == pytest.approx(fit.draws(by="age").values, abs=1e-5)
    a, b = fit.facts().items[:2]
    pair = fit.draws("win", items=[b, a]).sel(item=a, opponent=b)
    assert float(pair.mean()) == pytest.approx(fit.difference(a, b)["win"].item(), abs=1e-5)


def test_tie_rates_are_over_groups_and_not_items(fit):
    draws = fit.draws("tie_rate", by="country")
    assert list(draws["group"]) == ["UK", "US"]
    expected = fit.tie_rates(by="country")["tie_rate"].to_numpy()
    assert draws.mean("draw").values == pytest.approx(expected, abs=1e-5)


def test_changing_the_draws_does_not_change_the_fit(fit):
    fit.draws("score").values[:] = 0
    assert fit.draws("score").sum("item").values == pytest.approx(6, abs=1e-4)


def test_an_unknown_quantity_is_refused(fit):
    with pytest.raises(humaine.InputError, match="tie_rate"):
        fit.draws("elo")


def test_no_axes_mean_the_whole_population(fit):
    pd.testing.assert_frame_equal(fit.leaderboard(by=[]), fit.leaderboard())
    assert fit.draws(by=[]).dims == ("draw", "item")


def test_a_scale_without_an_anchor_drops_the_earlier_one(fit):
    anchored = fit.on_scale("elo", f"{fit.facts().items[0]}=1500")
    assert anchored.leaderboard()["rating"].mean() > 1200
    assert anchored.on_scale("elo").leaderboard()["rating"].mean() == pytest.approx(1000, abs=0.01)


def test_a_fresh_fit_can_be_pickled(fit):
    again = pickle.loads(pickle.dumps(fit))
    pd.testing.assert_frame_equal(again.leaderboard(by="*"), fit.leaderboard(by="*"))


def test_more_pairs_than_rankings_can_be_predicted():
    orders = ["ABCD", "BACD", "ACBD"]
    rows = [(n, item, rank + 1) for n, o in enumerate(orders) for rank, item in enumerate(o)]
    rankings = pd.DataFrame(rows, columns=["ranking_id", "item", "rank"])
    fit = humaine.fit(rankings, family="plackett-luce", draws=500)
    table = fit.predict([(a, b) for a in "ABCD" for b in "ABCD" if a != b])
    assert (table["p_a"] + table["p_b"]).to_numpy() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("treatment", ["tie", "drop"])
def test_both_bad_is_a_share_of_each_items_votes(treatment, tmp_path):
    columns = ["item_a", "item_b", "wins_a", "ties", "wins_b", "ties_both_bad", "age"]
    rows = [("x", "y", 30, 10, 20, 40, "old"), ("y", "z", 50, 10, 40, 0, "young")]
    fit = humaine.fit(pd.DataFrame(rows, columns=columns), "age", both_bad=treatment, draws=500)
    fit.save(tmp_path / "fit.nc")
    board = humaine.load(tmp_path / "fit.nc").leaderboard().set_index("item")
    assert board["both_bad"].to_dict() == {"x": 0.4, "y": 0.2, "z": 0}
    assert fit.leaderboard(by="age")["both_bad"].isna().all()


def test_a_prediction_follows_the_curve_of_a_smooth_axis():
    rng = np.random.default_rng(0)
    age = rng.integers(18, 80, 3000)
    outcome = np.where(rng.random(len(age)) < age / 100, "a", "b")
    votes = pd.DataFrame({"item_a": "x", "item_b": "y", "outcome": outcome, "age": age})
    fit = humaine.fit(votes, smooth=["age"], draws=500)
    pairs = pd.DataFrame({"item_a": "x", "item_b": "y", "age": [56, "55+", 78]})
    chances = fit.predict(pairs)["p_a"].to_numpy()
    assert (np.diff(chances) > 0.03).all()
    assert chances == pytest.approx([0.56, 0.67, 0.78], abs=0.05)


def test_ratings_are_the_skills_without_ties_however_far_an_item_trails():
    skills = np.append(np.linspace(-1, 1, 20), [-4, -4.2])[None, :, None].astype(np.float32)
    scores = expit(2 * (skills - skills.swapaxes(1, 2))).sum(axis=2, keepdims=True) - 0.5
    expected = (skills - skills.mean()) * 800 / np.log(10)
    assert elo.ratings(scores, skills) == pytest.approx(expected, abs=0.5)
