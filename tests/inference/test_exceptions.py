"""One group, item or period that is unlike the many others keeps what its own votes say."""

import numpy as np
import pandas as pd
import pytest

import humaine
from humaine.report.explanations import drift_findings

QUICK = {"draws": 500, "engine": "laplace"}


def votes_by(skills, raters, rng, **columns):
    """Twenty votes by each rater, on random pairs and without ties."""
    size = 20 * raters
    a = rng.integers(len(skills), size=size)
    b = (a + rng.integers(1, len(skills), size=size)) % len(skills)
    wins = rng.logistic(size=size) < 2 * (skills[a] - skills[b])
    names = np.array([f"m{item:02}" for item in range(len(skills))])
    rater = [f"{columns} {vote // 20}" for vote in range(size)]
    outcome = np.where(wins, "a", "b")
    return pd.DataFrame(
        {"item_a": names[a], "item_b": names[b], "outcome": outcome, "rater_id": rater, **columns}
    )


def errors_from_tally(board, votes):
    """Each item's fitted win rate less its share of wins, in the standard errors of that share."""
    won = pd.concat([votes["outcome"] == "a", votes["outcome"] == "b"], ignore_index=True)
    tally = won.groupby(np.append(votes["item_a"], votes["item_b"])).agg(["mean", "sem"])
    return (board.set_index("item")["win_rate"] - tally["mean"]) / tally["sem"]


def board_of(fit, group):
    board = fit.leaderboard(by="team")
    return board[board["group"] == group]


def test_a_group_keeps_its_liking_for_one_item(tmp_path):
    rng = np.random.default_rng(0)
    skills = np.linspace(-0.6, 0.6, 30)
    odd = votes_by(skills + 1.4 * np.eye(30)[0], 40, rng, team="odd")
    votes = pd.concat([odd, *(votes_by(skills, 100, rng, team=team) for team in "abc")])
    humaine.fit(votes, "team", **QUICK).save(tmp_path / "fit.nc")
    fit = humaine.load(tmp_path / "fit.nc")
    assert abs(errors_from_tally(board_of(fit, "odd"), odd)["m00"]) < 1.5
    assert fit.model().term("departure").coords == {"departing": ["m00 @ team: odd"]}
    assert not fit.parameters()["parameter"].str.contains("odd").any()


@pytest.mark.parametrize("order", [[3, 7, 0, 5, 2, 6, 1, 4], [7, 6, 5, 4, 3, 2, 1, 0]])
def test_one_group_among_many_keeps_its_own_order(order):
    rng = np.random.default_rng(0)
    skills = np.linspace(-0.7, 0.7, 8)
    odd = votes_by(skills[order], 10, rng, team="odd")
    votes = pd.concat([odd, *(votes_by(skills, 30, rng, team=f"t{n}") for n in range(19))])
    fit = humaine.fit(votes, "team", **QUICK)
    assert errors_from_tally(board_of(fit, "odd"), odd).abs().max() < 2
    found = fit.heterogeneity().iloc[0]
    assert found["noise_floor_high"] < found["held_shift"]


def test_groups_that_differ_as_usual_have_no_departures():
    rng = np.random.default_rng(0)
    skills = np.linspace(-0.7, 0.7, 12)
    sizes = {"a": 80, "b": 30, "c": 10, "d": 2, "e": 1}
    parts = [votes_by(rng.normal(skills, 0.2), n, rng, team=team) for team, n in sizes.items()]
    assert humaine.fit(pd.concat(parts), "team", **QUICK).model().term("departure") is None


def test_a_group_that_guesses_sees_less_of_a_change():
    rng = np.random.default_rng(0)
    parts = {
        (team, year): votes_by(
            scale * (np.linspace(-0.7, 0.7, 6) + 1.6 * np.eye(6)[0] * (year == 4)),
            raters, rng, team=team, year=year,
        )
        for team, scale, raters in (("keen", 1, 120), ("idle", 0.3, 50))
        for year in range(1, 5)
    }  # fmt: skip
    fit = humaine.fit(pd.concat(parts.values()), "team", period="year", **QUICK)
    history = fit.history(by="team").set_index(["group", "period", "item"]).sort_index()["skill"]
    for team, year in (("keen", 1), ("idle", 1), ("keen", 4), ("idle", 4)):
        board = board_of(fit.for_period(year), team)
        assert abs(errors_from_tally(board, parts[team, year])["m00"]) < 3
        skill = board.set_index("item")["skill"].sort_index()
        assert history[team, str(year)].to_numpy() == pytest.approx(skill.to_numpy(), abs=1e-3)


@pytest.mark.parametrize("engine", ["laplace", "variational"])
def test_a_brief_outage_is_not_smoothed_away(engine):
    rng = np.random.default_rng(0)
    skills = np.linspace(0.7, -0.7, 16)
    years = [
        votes_by(skills - 1.3 * np.eye(16)[0] * (year == 5), 50, rng, year=year)
        for year in range(10)
    ]
    fit = humaine.fit(pd.concat(years), period="year", engine=engine, draws=500)
    for year in (4, 5, 6):
        errors = errors_from_tally(fit.leaderboard(period=str(year)), years[year])
        assert abs(errors["m00"]) < 2.5
    assert fit.drift()["drifts"].item()
    assert drift_findings(fit, "overall")[0] == "The skill of m00 moved faster than the others'."
