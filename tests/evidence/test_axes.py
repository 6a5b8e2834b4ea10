import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import humaine
from humaine.evidence import finding
from humaine.evidence.flips import holm
from humaine.planning.truth import Truth
from tests.studies import cast, make_truth, study

ONLY_AGE = {"age": 0.5, "region": 0.0}


@pytest.fixture(scope="module")
def fit():
    return humaine.fit(study(raters=600, tau=ONLY_AGE), "age,region", draws=2000)


def test_a_real_axis_passes_and_stands_above_its_floor(fit):
    age, region = fit.heterogeneity().to_dict("records")
    assert age["p_adjusted"] < 1e-6
    assert age["held_shift"] > age["noise_floor_high"] > age["noise_floor"] > 0
    assert finding(age).startswith("groups differ")
    assert finding(region).startswith("no evidence")
    assert "places" not in finding(region)


def test_holm_on_a_worked_example():
    found = holm(np.array([0.01, 0.04, np.nan, 0.03, 0.005]))
    np.testing.assert_allclose(found, [0.03, 0.06, np.nan, 0.06, 0.02])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20).map(np.array))
def test_holm_lies_between_no_adjustment_and_bonferronis(p):
    assert (p <= holm(p)).all()
    assert (holm(p) <= len(p) * p).all()


def test_holm_runs_over_all_dimensions():
    votes = pd.concat(study(tau=ONLY_AGE).assign(dimension=name) for name in "xy")
    table = humaine.fit(votes, "age,region", draws=500).heterogeneity()
    assert table["p_adjusted"].min() == pytest.approx(4 * table["p_value"].min())


def test_an_axis_that_cannot_be_tested_says_so():
    votes = study().assign(copy=lambda v: v["age"], planet="earth")
    table = humaine.fit(votes, "age,copy,planet", draws=1000).heterogeneity()
    assert table["p_value"].isna().all()
    assert finding(table.iloc[0]).startswith("not tested")


def test_only_the_items_that_really_move_are_supported():
    base = np.array([0.9, 0.5, 0.1, -0.3, -1.2])
    skill, rng = np.array([base, base[[0, 3, 2, 1, 4]]]), np.random.default_rng(0)
    truth = Truth(tuple("abcde"), pd.DataFrame({"age": ["old", "young"]}), skill, np.ones(2))
    fit = humaine.fit(cast(truth, rng, raters=1000), "age")
    shifts, contrasts = fit.rank_shift(), fit.contrasts("age")
    assert set(shifts.loc[shifts["supported"], "item"]) == {"b", "d"}
    assert set(contrasts.loc[contrasts["supported"], "item"]) == {"b", "d"}


def test_no_shift_is_supported_on_an_axis_that_does_not_pass(fit):
    assert not fit.rank_shift(by="region")["supported"].any()
    assert not fit.contrasts("region")["supported"].any()


def test_simultaneous_intervals_hold_all_contrasts_in_95_percent_of_draws(fit):
    standings, table = fit.view().standings["overall"], fit.contrasts("age")
    scope = {s.group: i for i, s in enumerate(standings.strata.scopes)}
    inside = True
    for row in table.itertuples():
        score = standings.score[:, standings.items.index(row.item)]
        gap = score[scope[row.group]] - score[scope[row.other]]
        inside &= (row.simultaneous_low <= gap) & (gap <= row.simultaneous_high)
    assert inside.mean() == pytest.approx(0.95, abs=0.002)


def test_a_difference_between_countries_is_found_and_does_not_pass_for_age():
    rng = np.random.default_rng(0)
    axes = {"country": ("UK", "US"), "age": ("old", "young")}
    votes = cast(make_truth(rng, axes=axes, tau={"country": 0.6, "age": 0.0}), rng, raters=600)

    def p_values(**settings):
        fit = humaine.fit(votes, "age", within="country", draws=500, **settings)
        return fit.heterogeneity().set_index("axis")["p_adjusted"]

    found = p_values(within_offset=True)
    assert found["country"] < 0.01 < 0.05 < found["age"]
    assert p_values(within_offset=False)["age"] > 0.05


def test_only_a_real_axis_predicts_held_out_raters(fit):
    table = fit.held_out().set_index("without")
    assert table.index.tolist() == ["nothing", "age", "region", "all axes"]
    assert table["gain"]["age"] > 3 * table["gain_se"]["age"] > 0
    assert table["gain"]["region"] < 0.001
    assert table["log_loss"]["nothing"] < np.log(3)


def test_held_out_folds_keep_a_raters_votes_together():
    """Each rater is a group of their own, so a fit that had seen them would predict them."""
    votes = study(raters=20, each=150, items=3, tau=0.0, taste_sd=1.0)
    votes["panel"] = "p" + votes["rater_id"].astype(str)
    table = humaine.fit(votes, "panel", draws=1000).held_out(4).set_index("without")
    assert abs(table["gain"]["panel"]) < 0.05


def test_more_folds_than_raters_are_refused(fit):
    with pytest.raises(humaine.InputError, match="folds must be from 2 to 100"):
        fit.held_out(1000)


def test_parties_of_different_countries_are_not_contrasted():
    fit = humaine.fit(humaine.simulate(3, 1500, 1).votes, "politics", draws=500, engine="laplace")
    pooled = fit.contrasts("politics").query("within == 'all'")
    american = ["Democrat", "Independent", "Republican"]
    assert len(pooled) == 3 * (3 + 10)
    assert (pooled["group"].isin(american) == pooled["other"].isin(american)).all()
