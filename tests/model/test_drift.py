import numpy as np
import pandas as pd
import pytest

import humaine
from benchmarks.runs import replicate
from benchmarks.walks import drifting, study
from humaine.model.terms import Rows, drift


def test_histories_are_covered_and_drift_is_told_from_none():
    moving, still = (
        replicate(lambda rng, s=step: study(rng, s), "drift", 6) for step in (0.2, 0.0)
    )
    assert moving["drifts"].all()
    assert still["drifts"].sum() <= 1
    assert moving["covered"].mean() > 0.9
    assert moving["step"].mean() == pytest.approx(0.2, abs=0.04)


@pytest.fixture(scope="module")
def votes():
    """The first item comes late, the second leaves early, and the third misses two years."""
    truth, votes = drifting(np.random.default_rng(0), 0.2, items=6)
    for item, years in zip(
        truth, [range(2000, 2003), range(2004, 2008), [2003, 2004]], strict=False
    ):
        votes = votes[
            ~(votes[["item_a", "item_b"]].eq(item).any(axis=1) & votes["year"].isin(years))
        ]
    return votes


@pytest.fixture(scope="module")
def fit(votes):
    return humaine.fit(votes, period="year")


def test_items_come_and_go(fit):
    years = fit.history().groupby("item")["period"].agg(["min", "max", "size"])
    assert years.head(3).values.tolist() == [
        ["2003", "2007", 5],
        ["2000", "2003", 4],
        ["2000", "2007", 8],
    ]
    assert fit.absent()[["item", "last_period"]].values.tolist() == [[years.index[1], "2003"]]


def test_a_leaderboard_is_for_the_latest_period_unless_another_is_asked(fit):
    history = fit.history().set_index(["period", "item"])["skill"]
    for year, board in (("2007", fit.leaderboard()), ("2003", fit.leaderboard(period=2003))):
        own = board.set_index("item")["skill"][history[year].index]
        assert own.to_numpy() == pytest.approx(history[year], abs=0.02)
    with pytest.raises(humaine.InputError, match="no period '1999'"):
        fit.leaderboard(period=1999)


def test_between_and_beyond_its_knots_a_walk_is_a_brownian_bridge(fit):
    model = fit.posteriors["overall"].model
    term = next(term for term in model.terms if term.name == "drift")
    # The third item in its gap (2002 to 2005); the second, 4 years after its last; the first, early
    rows = Rows(model.counts.cells, np.zeros(3, int), np.array([2, 1, 0]), np.array([3, 7, 1]))
    knots = np.tile(np.arange(term.size, dtype=float), (20_000, 1))
    design, values = term.predictive(rows, {"drift": knots, "drift_sd": np.ones(20_000)}, 0)
    drawn, at = design @ values.T, term.coords["knot"].index
    second, third = model.counts.items[1:3]
    means = [(2 * at(f"{third} @ 2002") + at(f"{third} @ 2005")) / 3, at(f"{second} @ 2003"), 0]
    assert drawn.mean(axis=1) == pytest.approx(means, abs=0.05)
    assert drawn.var(axis=1) == pytest.approx([2 / 3, 4, 2], rel=0.05)


def test_a_long_walk_gives_what_a_short_one_does(fit, votes, monkeypatch, tmp_path):
    monkeypatch.setattr(drift, "_MOST_SUMMED", 0)
    humaine.fit(votes, period="year").save(tmp_path / "fit.nc")
    long = humaine.load(tmp_path / "fit.nc")
    assert (long.diagnostics["overall"].engine, fit.diagnostics["overall"].engine) == (
        "variational",
        "laplace",
    )
    ours, theirs = (f.history().set_index(["period", "item"]).sort_index() for f in (long, fit))
    width = theirs["skill_high"] - theirs["skill_low"]
    assert (abs(ours["skill"] - theirs["skill"]) < 0.05 * width).all()
    assert (ours["skill_high"] - ours["skill_low"]).to_numpy() == pytest.approx(width, rel=0.15)


def test_long_histories_that_stand_still_do_not_drift():
    still = replicate(lambda rng: study(rng, 0.0, items=100, periods=20, each=400), "drift", 8)
    assert still["drifts"].sum() <= 1


def test_forecasts_grow_less_sure_with_time(fit):
    first, last = fit.leaderboard()["item"].iloc[[0, -1]]
    pairs = pd.DataFrame({"item_a": first, "item_b": last, "year": [2007, 2012, 2100]})
    assert fit.predict(pairs)["p_a"].is_monotonic_decreasing
    assert fit.predict(pairs.drop(columns="year"))["p_a"][0] == pytest.approx(
        fit.predict(pairs)["p_a"][0], abs=0.01
    )


def test_periods_work_with_axes_and_clusters(votes):
    votes = votes.assign(rater_id=votes.index % 60, age=votes.index % 2)
    fit = humaine.fit(votes, "age", period="year", draws=1000)
    assert fit.heterogeneity()["p_value"].item() > 0.01
    assert fit.drift()["drifts"].item()
    with pytest.raises(humaine.InputError, match="no periods"):
        humaine.fit(votes, draws=500).history()
