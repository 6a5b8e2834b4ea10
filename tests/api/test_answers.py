"""Differences, ratings, predictions and sensitivity, against their definitions."""

# ruff: noqa: F811
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import humaine
from humaine.evidence.sensitivity import sensitivity_finding
from humaine.report.explanations import sensitivity_findings
from tests.ranking.test_estimands import POPULATION, by_definition, fit, scores_and_ranks  # noqa: F401
from tests.studies import cast, make_truth, study


@pytest.mark.parametrize(("by", "where"), [(None, {}), ("country", {"country": "US"})])
def test_a_difference(fit, by, where):
    (skills, wins, ties), scores = by_definition(fit, **where), scores_and_ranks(fit, **where)[0]
    items = fit.posteriors["overall"].model.counts.items
    row = fit.difference(items[2], items[0].upper(), by=by).iloc[-1]
    win, gap = np.sort(wins[:, 2, 0] + ties[:, 2, 0] / 2), skills[:, 2] - skills[:, 0]
    assert row[["win", "win_low", "win_high"]].tolist() == pytest.approx(
        [win.mean(), win[25], win[-26]], rel=1e-5
    )
    assert row[["skill", "p_better"]].tolist() == pytest.approx(
        [gap.mean(), np.mean(scores[:, 2] > scores[:, 0])], rel=1e-4
    )


def test_without_items_the_differences_are_of_neighbours(fit):
    order, table = fit.leaderboard()["item"].tolist(), fit.difference()
    assert (table["item_a"].tolist(), table["item_b"].tolist()) == (order[:-1], order[1:])
    with pytest.raises(humaine.InputError, match="two different items"):
        fit.difference(order[0])


def test_crossed_groups(fit):
    board = fit.leaderboard(by=["age", "region"]).query(
        "within == 'all' and group == 'old × south'"
    )
    scores = scores_and_ranks(fit, age="old", region="south")[0]
    assert board.sort_values("item")["score"].to_numpy() == pytest.approx(
        scores.mean(axis=0), rel=1e-5
    )
    assert board["win_rate"].to_numpy() == pytest.approx(board["score"] / 3)


def test_predictions_have_their_position_and_groups_and_keep_their_order(fit):
    drawn, items = (
        fit.to_arviz(dimension="overall").posterior.isel(chain=0),
        fit.posteriors["overall"].model.counts.items,
    )
    groups = ["age: UK: old", "region: UK: south", "country: UK"]
    offset, sharpness = (drawn[n].sel(group=groups).sum("group") for n in ("offset", "sharpness"))
    offset = offset + sharpness.values[:, None] * fit.model().term("sharpness").skills
    skill = (drawn["theta"] + offset / np.sqrt(2)).values
    pair = drawn["pair"].sel(pairing=f"{items[1]} vs {items[3]}").values
    odds = np.exp(skill[:, 3] - skill[:, 1] - pair + drawn["effect"].values[:, 0])
    nu = (
        drawn["nu"] * np.exp(drawn["tie_offset"].sel(group=groups).sum("group") / np.sqrt(2))
    ).values
    every = POPULATION.assign(item_a=items[3], item_b=items[1]).set_axis(list("hgfedcba"))
    table = fit.predict(every)[["p_a", "p_tie", "p_b"]]
    assert table.loc["g"].tolist() == pytest.approx(
        (np.array([odds, nu, 1 / odds]) / (odds + nu + 1 / odds)).mean(axis=1), rel=1e-5
    )
    anyone = fit.predict([(items[3], items[1])])[["p_a", "p_tie", "p_b"]].iloc[0]
    assert anyone.tolist() == pytest.approx(np.average(table, 0, POPULATION["count"]), rel=1e-5)
    for pairs, words in (
        ([(items[0], "x")], "no item 'x'"),
        (every.assign(age="new"), "no age 'new'"),
    ):
        with pytest.raises(humaine.InputError, match=words):
            fit.predict(pairs)


def test_predictions_take_covariates_and_raw_groups():
    votes = humaine.simulate(3, 600, 2).votes.assign(words=lambda v: v.index % 5 - 2)
    fit = humaine.fit(votes, covariates="words", draws=500)
    pair = {
        "item_a": votes["model_a"][0],
        "item_b": votes["model_b"][0],
        "dimension": "overall_winner",
    }
    table = fit.predict(pd.DataFrame(pair | {"age": [20, 30, 70, 70], "words": [0, 0, 0, 50]}))
    assert table["p_a"][0] == table["p_a"][1] != table["p_a"][2] != table["p_a"][3]


def test_predictions_read_each_sides_covariate_as_the_votes_do():
    votes = study().assign(words_a=lambda v: v.index % 5, words_b=2)
    fit = humaine.fit(votes, covariates="words", draws=500)
    pair = votes[["item_a", "item_b"]].iloc[0].to_dict()
    sides, plain = fit.predict([pair | {"words_a": 3, "words_b": 1}]), fit.predict([pair])
    assert sides.equals(fit.predict([pair | {"words": 0.5}]))
    assert not sides.equals(plain)
    with pytest.raises(humaine.InputError, match="both words_a and words_b"):
        fit.predict([pair | {"words_a": 3}])
    with pytest.raises(humaine.InputError, match="list of pairs"):
        fit.predict(tuple(pair.values()))


def test_a_difference_of_numbered_items_is_the_one_asked_for():
    votes = pd.DataFrame({"winner": [2, 1, 2] * 9, "loser": [1, 0, 0] * 9})
    fit = humaine.fit(votes, draws=500, engine="laplace")
    assert fit.difference(0, 2)[["item_a", "item_b"]].to_numpy().tolist() == [["0", "2"]]
    for a, b in [(0, "0"), (0, None)]:
        with pytest.raises(humaine.InputError, match="two different items"):
            fit.difference(a, b)


def test_elo_ratings_of_two_items_are_the_log_odds_with_ties_as_halves():
    votes = pd.DataFrame(
        {"item_a": ["a"], "item_b": "b", "wins_a": 50_000, "ties": 40_000, "wins_b": 10_000}
    )
    fit = humaine.fit(votes, scale="elo", draws=500)
    gap = 400 * np.log10(0.7 / 0.3)
    assert fit.leaderboard()["rating"].tolist() == pytest.approx(
        [1000 + gap / 2, 1000 - gap / 2], abs=0.3
    )
    assert fit.on_scale(anchor="B=800").leaderboard()["rating"].tolist() == pytest.approx(
        [800 + gap, 800], abs=0.5
    )
    with pytest.raises(humaine.InputError, match="no item 'c'"):
        humaine.fit(votes, anchor="c=1000")


def test_elo_ratings_on_arena_are_those_of_bradley_terry_with_half_wins(real_data):
    votes = pd.read_csv(real_data / "arena_20240814_counts.csv")
    board = humaine.fit(votes, scale="elo", draws=500).leaderboard().set_index("item")
    x = np.subtract(
        *(np.eye(129)[board.index.get_indexer(votes[side])] for side in ("item_a", "item_b"))
    )
    total, rating = votes.iloc[:, 2:].sum(axis=1).to_numpy(), np.zeros(129)
    for _ in range(8):
        p = expit(x @ rating)
        surplus = (total + votes["wins_a"] - votes["wins_b"]) / 2 - total * p
        rating += np.linalg.solve(x.T * (total * p * (1 - p)) @ x + 1, x.T @ surplus)
    assert np.sqrt(np.mean((board["rating"] - 1000 - 400 / np.log(10) * rating) ** 2)) < 3


def test_sensitivity_finds_the_choice_that_a_leader_rests_on():
    rows = [("a", f"busy{i}", 20) for i in range(10)] + [("b", f"brief{i}", 2) for i in range(20)]
    votes = pd.DataFrame(rows, columns=["outcome", "rater_id", "count"]).assign(
        item_a="x", item_b="y"
    )
    fit = humaine.fit(votes, sensitivity=True, draws=1000)
    firsts = fit.sensitivity().query("rank == 1").set_index("choice")["item"]
    assert firsts[firsts == "x"].index.tolist() == ["votes taken as independent"]
    assert (
        "y is first under 2 of 3 other choices, while x is first with votes"
        in sensitivity_findings(fit, "overall")[0]
    )
    alone = fit.sensitivity().query("choice == 'votes taken as independent'")
    assert sensitivity_finding(alone).startswith("y is no longer first under the one other choice")


def test_sensitivity_to_the_population_needs_no_refit():
    fit = humaine.fit(humaine.simulate(4, 900, 1).votes, "age", population="us+uk", draws=1000)
    table = fit.sensitivity().query("choice == 'the population uk'")
    assert table["score"].tolist() == pytest.approx(fit.leaderboard(population="uk")["score"])
    before = fit.leaderboard().set_index("item")["score"][table["item"]]
    assert table["moved"].tolist() == pytest.approx(table["score"] - before.to_numpy())


@pytest.mark.parametrize("named", [True, False])
def test_compare_says_which_spec_predicts_better(cli, tmp_path, named):
    rng = np.random.default_rng(0)
    votes = cast(make_truth(rng, tau={"age": 0.5, "region": 0.0}), rng, raters=400)
    votes = votes if named else votes.drop(columns="rater_id")
    for name, by in {"plain": None, "aged": "age", "regional": "region"}.items():
        humaine.fit(votes, by, draws=500).save(tmp_path / name)
    assert "aged predicts better than" in " ".join(
        cli("compare", tmp_path / "plain", tmp_path / "aged").out.split()
    )
    plain, regional = (humaine.load(tmp_path / name) for name in ("plain", "regional"))
    row = regional.compare_predictions(tmp_path / "plain").iloc[0]
    assert row["gain"] < 2 * row["gain_se"] < 0.002
    with pytest.raises(humaine.InputError, match="same votes"):
        plain.compare_predictions(humaine.fit(votes[1:], draws=500))


def test_a_fit_displays_as_html_with_names_as_text():
    votes = study().astype({"item_a": str, "item_b": str}).replace("amber-auk", "<b>auk</b>")
    html = humaine.fit(votes.assign(dimension="<i>"), draws=500)._repr_html_()
    assert "<table" in html
    assert "&lt;b&gt;auk" in html
    assert "<i>" not in html
