"""Changes between periods and between dimensions."""

import numpy as np
import pandas as pd
import pytest

import humaine
from benchmarks.walks import drifting
from humaine.report.explanations import drift_findings
from tests.studies import study


def width(table):
    return (table["change_high"] - table["change_low"]).to_numpy()


@pytest.fixture(scope="module")
def over_time():
    skills, votes = drifting(np.random.default_rng(0), 0.2, items=5)
    newcomer = votes[["item_a", "item_b"]].eq(skills.columns[0]).any(axis=1)
    return humaine.fit(votes[~newcomer | (votes["year"] > 2004)], period="year", draws=1000)


def test_a_change_over_time_is_against_the_items_present_in_both(over_time):
    table = over_time.change(2001, "2007", level=0.9).set_index("item")
    assert set(table.index) == set(over_time.leaderboard(period=2001)["item"])
    assert len(table) == 4
    before, after = (
        over_time.draws("win", period=year, items=table.index).sum("opponent")
        for year in (2001, 2007)
    )
    drawn = np.sort((after - before).values, axis=0)
    expected = np.array([drawn[50], drawn.mean(axis=0), drawn[-51]]).T
    assert table[["change_low", "change", "change_high"]].values == pytest.approx(
        expected, abs=1e-4
    )
    assert table["change"].is_monotonic_decreasing
    assert (width(over_time.change(2001, 2007, simultaneous=True)) > 1.3 * width(table)).all()


@pytest.mark.parametrize("engine", ["laplace", "variational"])
def test_a_sudden_change_is_not_spread_over_other_periods(engine, tmp_path):
    skills, votes = drifting(np.random.default_rng(0), 0.0, items=6, each=2000, jump=0.4)
    item = skills.columns[0]
    humaine.fit(votes, period="year", engine=engine, draws=500).save(tmp_path / "fit.nc")
    fit = humaine.load(tmp_path / "fit.nc")
    assert fit.model().term("jump").coords == {"step": [f"{item} @ 2004"]}
    history = fit.history().query("item == @item").set_index("period")
    assert history["skill"].to_numpy() == pytest.approx(skills[item].to_numpy(), abs=0.06)

    def alone(year):
        own = votes[votes["year"] == year].drop(columns="year")
        return humaine.fit(own, draws=500).draws().sel(item=item)

    plain = alone(2004) - alone(2003)
    sudden, after = (
        fit.change(year, year + 1).set_index("item").loc[item] for year in (2003, 2004)
    )
    assert sudden["change"] == pytest.approx(float(plain.mean()), abs=2 * float(plain.std()))
    assert after["change_low"] < 0 < after["change_high"]
    assert f"changed suddenly for {item} in 2004 (+0." in drift_findings(fit, "overall")[0]


def test_a_plain_walk_has_no_jumps(over_time):
    assert over_time.model().term("jump") is None
    assert drift_findings(over_time, "overall")[0].startswith("Skills drift")


@pytest.mark.parametrize(
    ("names", "words"), [((2001, "overall"), "are neither"), ((2001, "2001"), "both are")]
)
def test_a_change_is_between_two_of_a_kind(over_time, names, words):
    with pytest.raises(humaine.InputError, match=words):
        over_time.change(*names)


def two_dimensions(agreement, seed=0):
    """The second dimension repeats the first's outcome so often, and otherwise another vote's."""
    rng = np.random.default_rng(seed)
    first = study(seed, raters=500, taste_sd=0.0, tau=0.0)
    another = first.groupby(["item_a", "item_b"], observed=True)["outcome"].transform(
        rng.permutation
    )
    second = first.assign(
        outcome=first["outcome"].where(rng.random(len(first)) < agreement, another)
    )
    both = pd.concat({"one": first, "two": second}, names=["dimension"]).reset_index("dimension")
    return both.sort_index(kind="stable")


@pytest.mark.parametrize("agreement", [0.0, 0.75])
@pytest.mark.parametrize("ids", ["raters", "shuffled raters", "none"])
def test_dimensions_that_agree_have_a_surer_change(agreement, ids, tmp_path):
    votes = two_dimensions(agreement)
    if ids == "none":
        votes = votes.drop(columns="rater_id")
    elif ids == "shuffled raters":  # One rater is missing from one dimension, too.
        votes = votes.query("rater_id > 0 or dimension == 'one'").sample(frac=1, random_state=0)
    humaine.fit(votes, draws=1000).save(tmp_path / "fit.nc")
    fit = humaine.load(tmp_path / "fit.nc")
    table = fit.change("one", "two").sort_values("item")
    one, two = (fit.draws(dimension=name) for name in fit.dimensions)
    assert table["change"].to_numpy() == pytest.approx((two - one).mean("draw").values, abs=1e-4)
    # Two votes are the same with the chance `agreement`, which is therefore their correlation.
    independent = 2 * 1.96 * np.hypot(one.std("draw"), two.std("draw")).values
    assert width(table) / independent == pytest.approx(np.sqrt(1 - agreement), abs=0.1)


def test_a_reversed_dimension_is_found_in_each_group():
    votes = study()
    reversed_ = votes.assign(item_a=votes["item_b"], item_b=votes["item_a"], dimension="worst")
    fit = humaine.fit(pd.concat([votes.assign(dimension="best"), reversed_]), "region", draws=1000)
    table = fit.change("best", "worst", by="region", simultaneous=True)
    leader = fit.leaderboard(dimension="best")["item"][0]
    assert table.loc[table["item"] == leader, "change_high"].lt(0).tolist() == [True, True]
