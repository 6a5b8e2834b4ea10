"""What a fit says about tastes, against the truth of simulated raters and against real ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

import humaine
from benchmarks.camps import Camps, with_guessers

DIVIDED = Camps(taste_sd=0.3, factor_sd=0.7, minority=0.3)


def fitted(camps, seed=0, **settings):
    drawn = camps.draw(np.random.default_rng(seed))
    return drawn, humaine.fit(drawn.votes, draws=1000, **settings)


def auc(values, positive):
    """For a factor, whose sign is arbitrary."""
    area = mannwhitneyu(values[positive], values[~positive]).statistic
    area /= positive.sum() * (~positive).sum()
    return max(area, 1 - area)


@pytest.fixture(scope="module")
def divided():
    return fitted(replace(DIVIDED, raters=200, each=40))


@pytest.mark.parametrize(
    ("changes", "settings"),
    [
        ({}, {}),
        ({"grades": (2, 1, 0, -1, -2)}, {}),
        ({"ranked": 8, "each": 1}, {}),
        ({"ranked": 4, "each": 3}, {}),
        ({"ranked": 4, "each": 3}, {"family": "plackett-luce"}),
    ],
    ids=["pairs", "grades", "one ranking", "rankings", "places"],
)
def test_two_camps_are_found_in_every_kind_of_vote(changes, settings):
    drawn, fit = fitted(replace(DIVIDED, **changes), **settings)
    items = fit.tastes().set_index("item")
    assert abs(items["factor_1"].corr(drawn.pattern)) > 0.95
    assert items["divisiveness"].corr(drawn.skills.std()) > 0.85
    raters = fit.raters().set_index("rater_id")
    assert auc(raters["factor_1"], drawn.in_minority[raters.index]) > 0.9
    assert (raters["votes"] == changes.get("each", 12)).all()
    assert (raters["p_careless"] > 0.5).mean() < 0.03


@pytest.mark.parametrize("taste_sd", [0, 0.5])
def test_no_factor_is_claimed_without_one(taste_sd):
    _, fit = fitted(Camps(taste_sd=taste_sd))
    assert "factor_1" not in fit.tastes()
    assert "factor_1" not in fit.raters()
    assert fit.taste_model().found == bool(taste_sd)
    with pytest.raises(humaine.InputError, match="no factor along which raters divide"):
        fit.tipping_point()


@pytest.mark.parametrize(
    "camps",
    [Camps(items=6, raters=1000, each=1, ranked=6), Camps(raters=100, skill_sd=30)],
    ids=["the skewed noise of single rankings", "unanimous votes"],
)
def test_misfit_is_not_taken_for_a_factor(camps):
    _, fit = fitted(camps, engine="laplace")
    assert not fit.taste_model().found


def test_counted_votes_are_those_votes_written_out():
    votes = Camps(items=4, raters=30, each=200, taste_sd=0.8).draw(np.random.default_rng(0)).votes
    counted = votes.value_counts().reset_index()
    one, other = (humaine.fit(own, draws=1000).tastes() for own in (votes, counted))
    pd.testing.assert_frame_equal(one, other, atol=0.02)


def test_best_and_worst_picks_give_the_same_tastes_in_either_family(real_data):
    file = real_data / "bestworst_rice.csv"
    fits = (humaine.fit(file, family=family, draws=1000) for family in ("maxdiff", "pairs"))
    one, other = (fit.tastes().set_index("item").sort_index() for fit in fits)
    assert one["favourite_share"].to_numpy() == pytest.approx(other["favourite_share"], abs=0.03)


def test_the_shares_are_those_of_the_variances():
    camps = Camps(raters=500, taste_sd=0.4, age_sd=0.3, prompts=60, prompt_sd=0.3)
    drawn, fit = fitted(camps, by="age")
    table = fit.disagreement().set_index("source")
    truth = drawn.variances / drawn.variances.sum()
    assert list(table.index) == ["age", "taste", "prompt_id"]
    assert table["share"].sum() == pytest.approx(1)
    assert table["share"].to_numpy() == pytest.approx(truth.to_numpy(), abs=0.1)
    assert (table["share_high"] - table["share_low"]).between(0.05, 0.3).all()
    narrow = fit.disagreement(level=0.5).set_index("source")
    assert (narrow["share_low"] > table["share_low"]).all()


def test_a_conversation_is_not_taken_for_a_taste():
    drawn = Camps(raters=900, each=4, items=4, taste_sd=0.7).draw(np.random.default_rng(0))
    conversation = drawn.votes["rater_id"].astype(int)
    votes = drawn.votes.assign(conversation_id=conversation, rater_id=conversation // 6)
    fit = humaine.fit(votes, draws=1000)
    assert fit.disagreement().set_index("source")["share"]["conversation_id"] > 0.85
    assert not fit.taste_model().found


def test_favourites_and_ends_are_those_of_the_true_raters(divided):
    drawn, fit = divided
    items = fit.tastes().set_index("item")
    truth = drawn.skills.idxmax(axis=1).value_counts(normalize=True)
    assert items["favourite_share"].sum() == pytest.approx(1)
    assert items["favourite_share"].sub(truth, fill_value=0).abs().max() < 0.08

    ends = fit.taste_ends().query("factor == 1").pivot(index="item", columns="end")["win_rate"]
    assert ends.mean().to_numpy() == pytest.approx(0.5, abs=0.01)
    minority = "high" if items["factor_1"].corr(drawn.pattern) > 0 else "low"
    for end in ("low", "high"):
        own = drawn.skills[drawn.in_minority == (end == minority)].mean()
        assert ends[end].corr(own) > 0.95


def test_an_item_that_half_love_differs_from_one_that_all_find_fair():
    rng = np.random.default_rng(0)
    liking = np.array([0.5, 0, 0, -0.5]) + rng.normal(0, 0.4, (300, 4))
    liking[:, 1] += rng.choice([-2, 2], 300)
    table = pd.DataFrame(liking, columns=["good", "divisive", "fair", "poor"])
    long = table.rank(axis=1, ascending=False).stack().rename_axis(["ranking_id", "item"])
    items = humaine.fit(long.reset_index(name="rank"), draws=1000).tastes().set_index("item")
    assert items["divisiveness"]["divisive"] > 2 * items["divisiveness"]["fair"]
    assert items["favourite_share"]["divisive"] == pytest.approx(0.5, abs=0.06)
    assert items["favourite_share"]["fair"] < 0.15


def test_items_with_few_votes_stay_near_the_middle_of_the_map():
    camps = Camps(items=30, raters=200, each=60, taste_sd=0.3, factor_sd=0.3)
    rng = np.random.default_rng(0)
    drawn = camps.draw(rng)
    rare = drawn.pattern.index[:15]
    of_rare = drawn.votes[["item_a", "item_b"]].isin(rare).any(axis="columns")
    votes = drawn.votes[~of_rare | (rng.random(len(of_rare)) < 0.02)]  # About 16 votes an item.
    items = humaine.fit(votes, draws=1000).tastes().set_index("item")
    common = items.drop(rare)
    assert abs(common["factor_1"].corr(drawn.pattern)) > 0.8
    # So few votes say little about a loading, and a posterior mean varies only by what is known.
    assert items["factor_1"][rare].std() < 0.5 * common["factor_1"].std()
    # What is unknown about them must not make them look like items that everybody agrees on.
    typical = common["divisiveness"].mean()
    assert items["divisiveness"][rare].to_numpy() == pytest.approx(typical, rel=0.3)


def test_groups_lie_on_the_map_and_a_population_reweights_it(divided):
    drawn, _ = divided
    camp = drawn.votes["rater_id"].map(drawn.in_minority).map({True: "few", False: "many"})
    # The party follows the camp for most raters, so some of the factor is left as taste.
    party = camp.mask(drawn.votes["rater_id"].astype(int) % 3 == 0, "none")
    fit = humaine.fit(drawn.votes.assign(party=party), "party", draws=1000)
    groups = fit.taste_groups().set_index("group")["factor_1"]
    raters = fit.raters().set_index("rater_id")["factor_1"]
    means = raters.groupby(party.groupby(drawn.votes["rater_id"]).first()).mean()
    assert abs(groups["few"] - groups["many"]) > 1.5
    assert groups.sub(means).abs().max() < 0.15

    population = pd.DataFrame({"party": ["few", "many", "none"], "share": [0.98, 0.01, 0.01]})
    shares = fit.tastes(population=population).set_index("item")["favourite_share"]
    truth = drawn.skills[drawn.in_minority].idxmax(axis=1).value_counts(normalize=True)
    assert shares.sub(truth, fill_value=0).abs().max() < 0.15


def test_the_tipping_point_is_where_shifted_raters_change_their_leader():
    rng = np.random.default_rng(0)
    loading = np.array([-0.8, 0.8, 0.0, 0.0])

    def votes(shift):
        liking = np.array([0.8, 0, 0, -0.5]) + np.outer(rng.normal(shift, 1, 2000), loading)
        table = pd.DataFrame(liking + rng.normal(0, 0.5, liking.shape), columns=[*"ABCD"])
        return table.rank(axis=1, ascending=False)

    long = votes(0).stack().rename_axis(["ranking_id", "item"]).reset_index(name="rank")
    nearest = humaine.fit(long, draws=1000).tipping_point().sort_values("shift").iloc[0]
    assert (nearest["leader"], nearest["new_leader"]) == ("A", "B")
    assert votes(nearest["shift"] - 0.15).mean().idxmin() == "A"
    assert votes(nearest["shift"] + 0.15).mean().idxmin() == "B"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda votes: votes.drop(columns="rater_id"), "name no raters"),
        (lambda votes: votes.assign(rater_id=votes.index), "Each rater cast one vote"),
        (lambda votes: votes.assign(rater_id=votes.index % 4), "takes 10 raters .* have 4"),
    ],
)
def test_votes_that_cannot_show_tastes_say_why(change, reason):
    votes = change(Camps(raters=30).draw(np.random.default_rng(0)).votes)
    fit = humaine.fit(votes, draws=1000)
    for table in (fit.disagreement, fit.tastes, fit.raters):
        with pytest.raises(humaine.InputError, match=reason):
            table()
    assert len(fit.taste_findings()) == 1


def test_a_dimension_without_an_answer_is_left_out_with_a_warning(divided):
    votes = divided[0].votes
    thin = votes.drop_duplicates("rater_id").assign(dimension="thin")
    # The first rater has no vote on the full dimension, so ids differ between the two.
    full = votes[votes["rater_id"] != "0"].assign(dimension="full")
    fit = humaine.fit(pd.concat([thin, full]), draws=1000)
    with pytest.warns(humaine.HumaineWarning, match="'thin' is left out. Each rater cast one"):
        raters = fit.raters().set_index("rater_id")
    assert set(raters.index) == set(full["rater_id"])
    assert auc(raters["factor_1"], divided[0].in_minority[raters.index]) > 0.9


def test_cems_guessers_are_named_and_the_others_are_not(real_data):
    votes = pd.read_csv(real_data / "cems.csv")
    votes, guessers = with_guessers(votes, 0.1, np.random.default_rng(0))
    raters = humaine.fit(votes, draws=1000).raters()
    named = raters["p_careless"] > 0.5
    planted = raters["rater_id"].isin(guessers)
    # One planting of 30 has a standard error of 6 points. The benchmark holds the mean.
    assert named[planted].mean() > 0.7
    assert named[~planted].mean() < 0.04


def test_a_juror_who_ranked_backwards_is_contrary_and_not_careless(real_data):
    rankings = pd.read_csv(real_data / "eurovision_jurors_rankings.csv.gz", keep_default_na=False)
    raters = humaine.fit(rankings[rankings["show"] == "2016 final"], draws=1000).raters()
    assert raters["rater_id"][raters["p_contrary"] > 0.9].tolist() == ["2016-DK-D"]
    assert (raters["p_contrary"] > 0.5).sum() <= 2  # One other juror is near that line.
    assert raters["rater_id"][raters["agreement"].idxmin()] == "2016-DK-D"
