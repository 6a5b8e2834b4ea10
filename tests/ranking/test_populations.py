"""What a population does to a fit. Its matching rules are tested in tests/population."""

import numpy as np
import pandas as pd
import pytest

import humaine
from humaine.planning.truth import Truth
from tests.studies import cast, drawn, study

AGES = pd.DataFrame({"age": ["old", "young"]})


def test_post_stratification_recovers_the_population_from_a_skewed_sample():
    skill = np.array([[-0.5, 0, 0.5], [0.5, 0, -0.5]])
    truth, rng = Truth(("a", "b", "c"), AGES, skill, np.full(2, 0.4)), np.random.default_rng(0)
    votes = truth.cast(rng.choice(2, 20_000, p=[0.2, 0.8]), np.arange(20_000), rng)
    fit = humaine.fit(votes, "age")
    for population, shares in (("sample", [0.2, 0.8]), (AGES.assign(count=[7, 3]), [0.7, 0.3])):
        board = fit.leaderboard(population=population).set_index("item").sort_index()
        assert board["score"].to_numpy() == pytest.approx(truth.scores(shares), abs=0.03)

    moved = fit.adjustment(population=AGES.assign(count=[7, 3])).set_index("item").sort_index()
    expected = truth.scores([0.7, 0.3]) - truth.scores([0.2, 0.8])
    assert moved["moved"].to_numpy() == pytest.approx(expected, abs=0.03)
    assert (
        abs(moved["weighted_score"] - truth.scores([0.7, 0.3])) < 4 * moved["weighted_se"]
    ).all()
    assert moved["weighted_se"].to_numpy() == pytest.approx(moved["score_sd"], rel=0.2)


def test_the_sample_counts_each_rater_once_however_many_votes_they_cast():
    votes = study()
    busy = pd.concat([votes, *[votes[votes["age"] == "old"]] * 3])
    shares = humaine.fit(busy, "age", draws=1000).representation(by="age").set_index("group")
    raters = votes.groupby("age")["rater_id"].nunique()
    assert shares["raters"].to_dict() == raters.to_dict()
    assert shares["sample_share"].to_dict() == pytest.approx((raters / raters.sum()).to_dict())


def test_effective_raters_are_kishs():
    votes = study().query("age != 'middle'")
    found = humaine.fit(votes, "age", population=AGES.assign(share=[0.9, 0.1]), draws=1000)
    raters = votes.groupby("age")["rater_id"].nunique()
    expected = 1 / (0.9**2 / raters["old"] + 0.1**2 / raters["young"])
    assert found.representation(by=None)["effective_raters"].item() == pytest.approx(expected)


def test_votes_and_raters_are_counted_for_each_item_and_group():
    votes = study()
    board = humaine.fit(votes, "age", draws=1000).leaderboard(by="age").set_index(["group", "item"])
    met = votes.melt(["age", "rater_id"], ["item_a", "item_b"]).groupby(["age", "value"])[
        "rater_id"
    ]
    assert board["votes"].to_dict() == met.size().to_dict()
    assert board["raters"].to_dict() == met.nunique().to_dict()


def test_unknown_raters_votes_count_but_get_no_leaderboard():
    votes = study()
    votes["age"] = votes["age"].where(votes["age"] != "middle")
    fit = humaine.fit(votes, "age", draws=1000)
    assert set(fit.leaderboard(by="age")["group"]) == {"old", "young"}
    assert fit.leaderboard()["votes"].sum() == 2 * len(votes)


def test_a_group_without_raters_gets_its_offsets_from_the_hierarchy():
    population = pd.DataFrame({"age": ["young", "middle", "old", "ancient"], "count": [3, 3, 3, 1]})
    fit = humaine.fit(study(tau=0.3), "age", population=population, allow_unsampled=True)
    draws, unseen = drawn(fit), fit.leaderboard(by="age").query("raters == 0")
    of_offset = np.mean(draws.tau**2) * (1 - 1 / 5)
    of_sharpness = (0.2 * fit.model().term("sharpness").skills) ** 2
    variance = draws.theta.var(axis=0) + (of_offset + of_sharpness) * (1 + 1 / 3)
    assert set(unseen["group"]) == {"ancient"}
    assert unseen.sort_values("item")["skill_sd"].to_numpy() == pytest.approx(
        variance**0.5, rel=0.06
    )
    assert fit.representation(by=None)["unsampled_share"].item() == pytest.approx(0.1)


def test_a_group_of_one_country_is_compared_with_that_country():
    cells = pd.DataFrame({"country": ["UK", "UK", "US", "US"], "party": list("clrd")})
    skill = np.linspace(-1, 1, 6) * np.array([1, 1, -1, -1])[:, None]
    rng, truth = np.random.default_rng(0), Truth(tuple("abcdef"), cells, skill, np.ones(4))
    votes = cast(truth, rng, raters=1500, shares=[0.15, 0.15, 0.35, 0.35])
    fit = humaine.fit(votes, "party", within="country", within_offset=True, draws=1000)
    shifts = fit.rank_shift(by="party").query("group == 'c'").set_index("within")["shift"]
    assert shifts["all"].tolist() == shifts["UK"].tolist()
    assert shifts.abs().max() < 0.5


def test_raters_whom_the_population_leaves_out_are_not_counted():
    votes = humaine.simulate(3, 900, 1).votes
    fit = humaine.fit(votes, population="uk", draws=500)
    british = (votes["country_of_residence"] == "United Kingdom").sum()
    assert fit.representation(by=None)[["raters", "sample_share"]].values.tolist() == [[british, 1]]
    assert fit.leaderboard()["votes"].sum() == 2 * british
