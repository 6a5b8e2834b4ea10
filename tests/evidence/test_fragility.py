"""The fewest votes and raters whose loss reverses two items, against counting by hand."""

import numpy as np
import pandas as pd
import pytest

import humaine
from tests.studies import study


def duel(rows):
    votes = pd.DataFrame(rows, columns=["outcome", "rater_id", "count"])
    return votes.assign(item_a="x", item_b="y")


def test_two_items_are_reversed_by_one_vote_more_than_the_margin():
    votes = duel([("a", None, 60), ("tie", None, 30), ("b", None, 45)]).drop(columns="rater_id")
    fit = humaine.fit(votes, without="position")
    row = fit.fragility("y", "x").iloc[0]
    # Without 15 the two are level, and the draws may lean either way.
    assert (row["item_a"], row["item_b"]) == ("x", "y")
    assert row["votes"] in (15, 16)
    assert row["votes_share"] == row["votes"] / 135
    assert row["lead_without_votes"] < 0 < row["lead"]
    assert pd.isna(row["raters"])
    assert fit.fragile_votes()[["outcome", "count"]].values.tolist() == [["a", row["votes"]]]


def test_the_busiest_supporters_go_first():
    supporters = [("a", "busy", 12), ("a", "keen", 6)] + [("a", f"a{i}", 1) for i in range(20)]
    votes = duel(supporters + [("b", f"b{i}", 1) for i in range(23)])
    fit = humaine.fit(votes, design_effect=False, draws=1000)
    assert fit.fragility()["raters"].item() == 2


def test_a_lead_that_no_loss_reverses_is_left_empty():
    row = humaine.fit(duel([("a", f"r{i}", 1) for i in range(8)]), draws=500).fragility().iloc[0]
    assert row[["votes", "raters", "lead_without_votes"]].isna().all()


def test_fitting_without_the_listed_votes_reverses_the_two():
    votes = study(seed=3, raters=250, skill_sd=0.5).drop(columns="rater_id").astype(str)
    fit = humaine.fit(votes, "region")
    row = fit.fragility().iloc[0]
    lost = fit.fragile_votes()
    assert lost["count"].sum() == row["votes"] > 3

    keys = ["item_a", "item_b", "outcome", "region"]
    tally = votes.value_counts(keys)

    def lead_without(removed):
        left = tally.sub(removed.set_index(keys)["count"], fill_value=0).rename("count")
        score = humaine.fit(left[left > 0].reset_index(), "region").draws().mean("draw")
        return float(score.sel(item=row["item_a"]) - score.sel(item=row["item_b"]))

    assert lead_without(lost) == pytest.approx(row["lead_without_votes"], abs=0.01)
    assert lead_without(lost.assign(count=lost["count"] // 2)) > 0


@pytest.mark.parametrize("family", [None, "plackett-luce"])
def test_a_ranking_is_lost_whole(family):
    orders = ["xyz"] * 13 + ["yxz"] * 9 + ["zxy", "zyx"] * 3
    rows = [
        (n, item, rank + 1) for n, order in enumerate(orders) for rank, item in enumerate(order)
    ]
    rankings = pd.DataFrame(rows, columns=["ranking_id", "item", "rank"])
    fit = humaine.fit(rankings, family=family)
    row = fit.fragility().iloc[0]
    assert row["votes"] in (3, 4, 5)
    assert np.isclose(row["votes_share"], row["votes"] / len(orders))
    assert fit.fragile_votes()["count"].sum() == row["votes"] * (1 if family else 3)
