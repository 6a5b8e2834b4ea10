"""Ranks are among the items present, and histories and changes follow from the same draws."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import humaine
from humaine.model import count_votes
from humaine.ranking.presence import usual_lapse
from humaine.votes import prepare

YEARS = {"early": range(2000, 2003), "late": range(2007, 2010)}
SKILLS = {"early": 0.6, "late": 0.3, "best": 0.5, "middle": 0.0, "worst": -0.5}


@pytest.fixture(scope="module")
def fit():
    """Five items, of which one leaves, one arrives late, and `middle` gains in 2005."""
    rng = np.random.default_rng(0)
    rows = []
    for year in range(2000, 2010):
        playing = [item for item in SKILLS if year in YEARS.get(item, [year])]
        skill = SKILLS | {"middle": 0.2 if year >= 2005 else -0.4}
        for _ in range(400):
            a, b = rng.choice(playing, 2, replace=False)
            outcome = "a" if rng.random() < expit(2 * (skill[a] - skill[b])) else "b"
            rows.append((a, b, outcome, year, rng.choice(["old", "young"])))
    votes = pd.DataFrame(rows, columns=["item_a", "item_b", "outcome", "season", "age"])
    return humaine.fit(votes, "age", period="season", draws=1000)


@pytest.mark.parametrize(
    ("period", "absent"),
    [(None, ["early"]), (2001, ["late"]), (2003, ["late"]), (2004, ["late", "early"])],
)
def test_an_item_is_ranked_from_its_first_vote_until_the_lapse_is_over(fit, period, absent):
    board = fit.leaderboard(period=period)
    assert fit.absent(period=period)["item"].tolist() == absent
    assert set(board["item"]) == set(SKILLS) - set(absent)
    assert board["p_best"].sum() == pytest.approx(1)
    assert board["win_rate"].mean() == pytest.approx(0.5, abs=1e-5)
    assert list(fit.draws("rank", period=period)["item"]) == sorted(board["item"])


def test_a_stated_lapse_keeps_an_item_longer(fit):
    patient = replace(fit, spec=fit.spec.updated(lapse=7))
    assert patient.absent().empty
    assert "early" in set(patient.leaderboard()["item"])


def test_an_absent_item_can_still_be_asked_about(fit):
    assert fit.difference("early", "worst")["p_better"].item() > 0.9
    assert fit.predict([("early", "worst")])["p_a"].item() > 0.7
    assert fit.on_scale(anchor="early=2000").leaderboard()["rating"].between(1500, 2200).all()
    assert fit.to_arviz(leave_out=False).posterior["score"].sel(item="early").isnull().all()
    assert set(fit.adjustment()["item"]) == set(fit.rank_shift()["item"]) == set(SKILLS) - {"early"}
    with pytest.raises(humaine.InputError, match="2009 does not rank 'early'"):
        fit.draws(items=["early"])


def test_the_lapse_is_as_long_in_days_as_in_months():
    rng = np.random.default_rng(0)
    pairs = np.array([rng.choice(100, 2, replace=False) for _ in range(1500)])
    days = pd.to_timedelta(rng.integers(0, 3000, len(pairs)), "D")
    votes = pd.DataFrame(pairs, columns=["winner", "loser"]).assign(
        time=pd.Timestamp(2010, 1, 1) + days
    )

    def lapse(unit):
        prepared = prepare(humaine.read_votes(votes), humaine.Spec(period=unit))
        return usual_lapse(count_votes(prepared.frame, prepared.spec))

    # An item's votes come every 100 days at random, so a silence passes 460 days 1% of the time.
    assert lapse("day") == pytest.approx(460, rel=0.2)
    assert lapse("month") * 30.4 == pytest.approx(lapse("day"), abs=31)


def test_a_history_by_group_and_in_elo_passes_through_the_leaderboard(fit):
    rated = fit.on_scale("elo", "best=1500")
    history = rated.history(by="age", level=0.8)
    board = rated.leaderboard(by="age", level=0.8)
    both = board.merge(history.query("period == '2009'"), on=["group", "item"])
    assert len(both) == len(board)
    # The leaderboard's skills are centred on a mean that has draws of the absent item's walk in it.
    assert both["skill_x"].to_numpy() == pytest.approx(both["skill_y"], abs=0.01)
    for column in ("rating", "rating_low", "rating_high"):
        assert both[f"{column}_x"].to_numpy() == pytest.approx(both[f"{column}_y"], abs=1e-3)
    # Without ties, a unit of skill is 800 / log(10) points.
    middle = history.query("item == 'middle' and group == 'old'")
    assert np.polyfit(middle["skill"], middle["rating"], 1)[0] == pytest.approx(347, rel=0.02)
