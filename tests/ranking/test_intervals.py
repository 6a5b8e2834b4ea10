"""Levels, simultaneous ranks and tiers."""

import numpy as np
import pytest

import humaine
from humaine.ranking.intervals import simultaneous_ranks, tiers
from humaine.ranking.ranks import ranks
from tests.studies import study


@pytest.fixture(scope="module")
def fit():
    return humaine.fit(study(items=8, raters=1500, skill_sd=0.8), "age", draws=1000)


@pytest.mark.parametrize(("items", "noise"), [(5, 0.1), (40, 0.05), (40, 1.0), (600, 0.02)])
@pytest.mark.parametrize("level", [0.8, 0.95])
def test_simultaneous_ranks_hold_for_fresh_draws(items, noise, level):
    rng = np.random.default_rng(items)
    scores = np.linspace(1, 0, items)[:, None] + noise * rng.standard_normal((items, 4000))
    drawn, fresh = np.split(ranks(scores[None])[0], [1000], axis=1)
    low, high = simultaneous_ranks(drawn, level)
    held = ((low[:, None] <= fresh) & (fresh <= high[:, None])).all(axis=0).mean()
    # Three Monte Carlo errors of the 1,000 draws that the intervals come from.
    assert held > level - 3 * np.sqrt(level * (1 - level) / 1000)
    if (items, noise) in [(40, 0.05), (600, 0.02)]:  # Whole ranks leave little room to spare.
        assert held < level + 0.7 * (1 - level)


def test_a_tier_ends_where_no_interval_crosses():
    assert tiers(np.array([1, 3, 3, 6, 5, 6, 7])).tolist() == [1, 2, 2, 3, 3, 3, 4]


def test_a_simultaneous_leaderboard_holds_in_its_draws(fit):
    board = fit.leaderboard(by="age", simultaneous=True)
    marginal = fit.leaderboard(by="age")
    assert (board["rank_low"] <= marginal["rank_low"]).all()
    assert (board["rank_high"] >= marginal["rank_high"]).all()
    for group, rows in board.groupby("group"):
        rank = fit.draws("rank", by="age", items=rows["item"]).sel(group=group).values
        held = ((rows["rank_low"].values <= rank) & (rank <= rows["rank_high"].values)).all(axis=1)
        assert held.mean() >= 0.95
        tier_by_rank = rows["tier"].values[rank[held].argsort(axis=1)]
        assert (np.diff(tier_by_rank, axis=1) >= 0).all()
    assert board["tier"].max() > 1


def test_a_level_gives_those_quantiles_of_the_draws(fit):
    board = fit.leaderboard(level=0.9)
    ordered = np.sort(fit.draws(items=board["item"]).values, axis=0)
    assert board["score_low"].tolist() == ordered[50].tolist()
    assert board["score_high"].tolist() == ordered[-51].tolist()
    assert board.attrs["level"] == 0.9
    assert board["p_above_next"][:-1].tolist() == fit.difference()["p_better"].tolist()
    with pytest.raises(humaine.InputError, match="between 0 and 1"):
        fit.leaderboard(level=95)


def test_families_are_compared_as_an_item_picked_from_each(fit):
    items = fit.facts().items
    a, b = list(items[:2]), list(items[2:5])
    row = fit.difference(a, b, by="age", level=0.5).set_index("group").loc["old"]
    wins = fit.draws("win", by="age").sel(group="old", item=a, opponent=b)
    win = wins.mean(["item", "opponent"]).values
    assert row[["win_low", "win", "win_high"]].tolist() == pytest.approx(
        [np.quantile(win, 0.25), win.mean(), np.quantile(win, 0.75)], abs=2e-4
    )
    score = fit.draws(by="age").sel(group="old")
    ahead = score.sel(item=a).mean("item") > score.sel(item=b).mean("item")
    assert row["p_better"] == pytest.approx(float(ahead.mean()))
    with pytest.raises(humaine.InputError, match="no item in common"):
        fit.difference(a, [a[0], b[0]])


def test_all_pairs_among_some_items_are_the_single_differences(fit):
    a, b, c = fit.facts().items[3:0:-1]
    table = fit.difference(among=[a, b, c], by="*")
    assert table[["item_a", "item_b"]].values[:3].tolist() == [[a, b], [a, c], [b, c]]
    one = fit.difference(a, c, by="*").select_dtypes("number")
    assert table[1::3].select_dtypes("number").to_numpy() == pytest.approx(one.to_numpy(), abs=1e-6)
    matrix = fit.win_probabilities(items=[a, c])
    assert matrix.loc[a, c] == fit.win_probabilities().loc[a, c]
    assert fit.rank_probabilities(items=[a, c]).sum(axis=1).tolist() == pytest.approx([1, 1])


def test_without_rater_ids_the_number_of_raters_is_empty():
    fit = humaine.fit(study().drop(columns="rater_id"), draws=500)
    assert fit.leaderboard()["raters"].isna().all()
    assert fit.tie_rates()["raters"].isna().all()
