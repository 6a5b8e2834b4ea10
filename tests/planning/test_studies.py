"""A simulated study is the one that was described, and a pilot gives back its own spreads."""

import numpy as np
import pandas as pd
import pytest

import humaine
from humaine import HumaineWarning
from humaine.planning.design import make_design
from humaine.planning.replication import simulate_study
from humaine.planning.settings import PlanSettings
from humaine.planning.world import draw_truth
from tests.pairing.voting import POLICIES

PEOPLE = pd.DataFrame({"age": ["young", "middle", "old"], "count": [7, 2, 1]})


def simulated(population=None, **settings):
    design = make_design(PlanSettings.parse(settings), None, population)
    truth = draw_truth(design, rng := np.random.default_rng(0))
    return truth, simulate_study(design, truth, max(design.settings.prompts, default=0), rng)


@pytest.mark.parametrize(
    ("quotas", "shares", "within"),
    [
        ("none", [0.7, 0.2, 0.1], 0.035),
        ("equal", [1 / 3] * 3, 0.01),
        ({"AGE": {"Young": 0, "middle": 1, "old": 3}}, [0, 0.25, 0.75], 0.01),
    ],
)
def test_quotas_are_met_at_every_size(quotas, shares, within):
    _, votes = simulated(PEOPLE, items=4, tau={"age": 0.1}, quotas=quotas, raters=[2000])
    for size in [2000] if quotas == "none" else [200, 2000]:
        found = votes[votes["rater_id"] < size]["age"].value_counts(normalize=True)
        np.testing.assert_allclose(found[PEOPLE["age"]], shares, atol=within)


def test_ties_drop_out_and_votes_per_rater_are_as_asked():
    _, votes = simulated(
        items=200, tie_rate=0.4, skill_sd=0.5, taste_sd=0.5, drop_out=0.3, votes_per_rater=7,
        raters=[3000],
    )  # fmt: skip
    assert (votes["outcome"] == "tie").mean() == pytest.approx(0.4, abs=0.02)
    assert votes["rater_id"].nunique() == pytest.approx(2100, abs=75)
    assert set(votes["rater_id"].value_counts()) == {7}


@pytest.mark.parametrize("policy", POLICIES)
def test_the_policy_chooses_the_pairs(policy):
    truth, votes = simulated(items=10, skill_sd=0.8, policy=policy, raters=[300], votes_per_rater=4)
    rank = truth.scores(np.ones(1)).rank(ascending=False)
    pairs = np.sort([rank[votes[side]] for side in ("item_a", "item_b")], axis=0)
    assert not pd.DataFrame([*pairs, votes["rater_id"]]).T.duplicated().any()
    apart, with_best = (pairs[1] - pairs[0]).mean(), (pairs[0] == 1).mean()
    if policy == "uniform":
        assert (apart, with_best) == pytest.approx((11 / 3, 0.2), rel=0.15)
    elif policy == "best":
        assert with_best > 0.4
    else:
        assert apart < 3


def test_a_prompt_keeps_its_effect_through_the_rounds_of_a_policy():
    _, votes = simulated(
        items=2, policy="trueskill", prompts=40, prompt_sd=2, raters=[400], votes_per_rater=4
    )
    side = np.where(votes["item_a"].cat.codes, -1, 1)
    lead = side * (1 - votes["outcome"].cat.codes)
    early, late = (
        lead[half].groupby(votes["prompt_id"]).mean()
        for half in np.split(votes.index.to_numpy(), 2)
    )
    assert early.corr(late) > 0.9


def test_the_named_gap_is_the_populations():
    truth, _ = simulated(
        PEOPLE, items=4, tau={"age": 0.5}, difference="new, old", gap=-0.2, raters=[5]
    )
    shares = PEOPLE.set_index("age")["count"][truth.cells["age"]] / 10
    skill = pd.Series(shares.to_numpy() @ truth.skill, truth.items)
    assert skill["new"] - skill["old"] == pytest.approx(-0.2)


def test_camps_are_in_the_votes_and_in_the_true_scores():
    settings = PlanSettings(items=5, pair_sd=0.5, raters=[8000], votes_per_rater=10)
    design = make_design(settings, None, None)
    rng = np.random.default_rng(0)
    truth = draw_truth(design, rng)
    votes = simulate_study(design, truth, 0, rng)
    lead = votes["outcome"].map({"a": 1, "tie": 0, "b": -1}).astype(float)
    table = lead.groupby([votes["item_a"], votes["item_b"]], observed=False).mean().unstack()
    lead = ((table - table.T) / 2).fillna(0).to_numpy()
    # Each pair has 8,000 votes, so a score has a standard error of 0.01.
    np.testing.assert_allclose(2 + lead.sum(axis=1) / 2, truth.scores(design.weights), atol=0.04)
    cyclic = lead - (lead.mean(axis=1)[:, None] - lead.mean(axis=1))
    assert np.corrcoef(cyclic.ravel(), truth.pair.ravel())[0, 1] > 0.95


@pytest.fixture(scope="module")
def pilot():
    truth, votes = simulated(
        PEOPLE, items=12, tie_rate=0.2, skill_sd=0.4, tau={"age": 0.25}, taste_sd=0.4,
        quotas="equal", votes_per_rater=20, raters=[900], prompts=150, prompt_sd=0.3,
    )  # fmt: skip
    return truth, votes, humaine.fit(votes, by="age", draws=1000)


def test_a_pilot_gives_back_the_spreads_that_made_it(pilot):
    truth, votes, fit = pilot
    found, skill = make_design(PlanSettings(), fit, None).settings, truth.skill.mean(axis=0)
    assert found.items == 12
    assert found.tie_rate == pytest.approx((votes["outcome"] == "tie").mean(), abs=0.005)
    assert found.skill_sd == pytest.approx(skill.std(ddof=1), rel=0.12)
    assert found.taste_sd == pytest.approx(0.4, rel=0.12)
    assert (found.prompts, found.prompt_sd) == ((150,), pytest.approx(0.3, rel=0.12))
    assert found.pair_sd < 0.06
    tau = np.sqrt(np.square(truth.skill - skill).sum() / (2 * 11))
    assert found.tau["age"] == pytest.approx(tau, rel=0.25)


@pytest.mark.parametrize("without", [[], ["pair"]])
def test_a_pilot_gives_the_size_of_its_camps(without):
    truth, votes = simulated(items=12, pair_sd=0.25, raters=[1000])
    pilot = humaine.fit(votes, draws=500, without=without)
    true_sd = np.sqrt(np.square(truth.pair).sum() / (11 * 10))
    assert make_design(PlanSettings(), pilot, None).settings.pair_sd == pytest.approx(true_sd, 0.2)


def test_a_small_pilot_does_not_rule_camps_out():
    _, votes = simulated(items=20, skill_sd=0.6, raters=[20])
    pilot = humaine.fit(votes, draws=500, engine="laplace")
    assert make_design(PlanSettings(), pilot, None).settings.pair_sd > 0.05


def test_a_pilot_fitted_without_clusters_has_them_learnt(pilot):
    plain = humaine.fit(pilot[1], by="age", design_effect=False, draws=500)
    ours, theirs = (make_design(PlanSettings(), fit, None).settings for fit in (plain, pilot[2]))
    assert ours.taste_sd == pytest.approx(theirs.taste_sd, rel=0.05)
    assert ours.prompt_sd == pytest.approx(theirs.prompt_sd, rel=0.05)


def test_a_pilot_gives_the_gap_between_two_of_its_items(pilot):
    truth, _, fit = pilot
    skill = pd.Series(truth.skill.mean(axis=0), truth.items).sort_values()
    found = make_design(PlanSettings(difference=tuple(skill.index[[0, -1]])), fit, None).settings
    assert found.gap == pytest.approx(skill.iloc[0] - skill.iloc[-1], rel=0.15)
    with pytest.raises(humaine.InputError, match="no item 'absent'"):
        make_design(PlanSettings(difference=(skill.index[0], "absent")), fit, None)


@pytest.mark.parametrize(
    ("study", "settings", "words"),
    [
        ({"grades": 5}, {}, "has grades"),
        ({"ranked": 3}, {}, "has rankings"),
        ({"periods": 2}, {"period": "period"}, "without period="),
    ],
)
def test_a_pilot_of_another_kind_is_refused_with_the_reason(study, settings, words):
    fit = humaine.fit(humaine.simulate(3, 60, 1, **study).votes, [], draws=500, **settings)
    with pytest.raises(humaine.InputError, match=words):
        humaine.plan(pilot=fit)


def test_settings_win_over_a_saved_pilot(pilot, tmp_path):
    pilot[2].save(tmp_path / "pilot.nc")
    plan = humaine.plan(
        pilot=tmp_path / "pilot.nc", items=3, population=PEOPLE, raters=[30], replications=2, jobs=1
    )
    assert (plan.settings.items, list(plan.settings.tau)) == (3, ["age"])
    assert plan.settings.taste_sd > 0


def test_a_pilot_without_raters_warns_that_tastes_are_unknown(pilot):
    fit = humaine.fit(pilot[1].drop(columns="rater_id"), draws=1000)
    with pytest.warns(HumaineWarning, match="give taste_sd"):
        assert make_design(PlanSettings(), fit, None).settings.taste_sd == 0
