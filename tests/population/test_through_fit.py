"""The matching rules that need the votes themselves, and so a whole fit."""

import numpy as np
import pandas as pd
import pytest

import humaine

OLD = pd.DataFrame({"age": ["young", "old"], "count": [1, 9]})


def votes(**weights):
    """The young prefer otter and the old heron. One young rater casts most of the votes."""
    raters = [("keen", "Youth", 60), *((f"r{n}", "Youth", 4) for n in range(9))]
    raters += [(f"s{n}", "old", 4) for n in range(30)]
    rows = [
        ("otter", "heron", "a" if (age == "old") == (vote % 4 == 0) else "b", name, age)
        for name, age, cast in raters
        for vote in range(cast)
    ]
    frame = pd.DataFrame(rows, columns=["item_a", "item_b", "outcome", "rater_id", "age"])
    return frame.assign(weight=frame["age"].map(weights)) if weights else frame


def fitted(frame):
    settings = {"recodes": {"age": {"Youth": "young"}}, "bands": {"age": []}}
    return humaine.fit(frame, by=["age"], seed=1, draws=1000, heterogeneity=False, **settings)


def otter(board):
    return board.query("item == 'otter'").set_index("group")["score"]


@pytest.mark.parametrize(("weights", "young"), [({}, 10 / 40), ({"Youth": 3, "old": 1}, 30 / 60)])
def test_in_the_sample_each_rater_counts_once_at_their_weight(weights, young):
    fit = fitted(votes(**weights))
    groups = otter(fit.leaderboard(by="age"))
    assert groups["young"] > groups["old"] + 0.1
    mixed = np.average(groups[["young", "old"]], weights=[young, 1 - young])
    assert otter(fit.leaderboard()).item() == pytest.approx(mixed)


def test_a_saved_fit_takes_a_new_population_under_its_own_recodes(tmp_path):
    fit = fitted(votes())
    fit.save(tmp_path / "posterior.nc")
    groups = otter(fit.leaderboard(by="age"))
    population = OLD.replace({"young": "YOUTH"})
    again = humaine.load(tmp_path / "posterior.nc").leaderboard(population=population)
    assert otter(again).item() == pytest.approx(0.1 * groups["young"] + 0.9 * groups["old"])


def test_weights_and_a_population_together_correct_only_once():
    weighted = fitted(votes(Youth=3, old=1)).leaderboard(population=OLD)
    pd.testing.assert_frame_equal(weighted, fitted(votes()).leaderboard(population=OLD))
