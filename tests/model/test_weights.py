"""Sampling weights act inside cells, and a population sets the shares of the cells."""

import numpy as np
import pandas as pd
import pytest

import humaine
from tests.studies import study

AGES = pd.DataFrame({"age": ["young", "middle", "old"], "count": [1, 2, 5]})
pytestmark = pytest.mark.filterwarnings("error:.*weight.*:humaine.HumaineWarning")


def test_weights_that_are_equal_inside_each_cell_only_set_the_samples_shares(tmp_path):
    votes = study()
    weight = votes["age"].astype(str).map({"young": 0.1, "middle": 1.0, "old": 7.0})
    humaine.fit(votes.assign(weight=weight), "age", draws=500).save(tmp_path / "fit.nc")
    weighted = humaine.load(tmp_path / "fit.nc")
    plain = humaine.fit(votes, "age", population=AGES, draws=500)
    pd.testing.assert_frame_equal(weighted.leaderboard(population=AGES), plain.leaderboard())

    totals = weight.groupby(votes["age"].astype(str)).sum()
    shares = weighted.representation(by="age").set_index("group")["population_share"]
    assert shares.to_dict() == pytest.approx((totals / totals.sum()).to_dict())
    assert weighted.facts().weighted


def duel(cell, outcome, weight):
    votes = pd.DataFrame({"age": cell, "outcome": outcome, "weight": weight})
    return votes.assign(item_a="x", item_b="y", rater_id=votes.index)


def test_weights_still_act_inside_the_cells_of_a_population():
    # Half of each age prefer x, and weigh three times as much as the other half.
    ages = np.repeat(AGES["age"].to_numpy(), 400)
    weight = np.tile([3.0, 1.0], 600) * np.repeat([1, 10, 100], 400)
    fit = humaine.fit(duel(ages, np.tile(["a", "b"], 600), weight), "age", population=AGES)
    assert fit.difference("x", "y")["win"].item() == pytest.approx(0.75, abs=0.01)


def test_raters_alone_in_their_cells_keep_their_weights():
    cells = np.append(np.arange(60), np.arange(60, 80).repeat(2)).astype(str)
    votes = duel(np.char.add("g", cells), np.tile(["a", "b"], 50), np.tile([3.0, 1.0], 50))
    fit = humaine.fit(votes.rename(columns={"age": "town"}), "town", draws=500)
    weight = fit.model().counts.ballots.weight
    assert weight[::2] / weight[1::2] == pytest.approx(3)
