"""Every check passes on a sound study, and fails on a study with its own fault."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import humaine
from humaine.evidence import misfit
from humaine.planning.truth import random_pairs
from tests.studies import cast, make_truth, study

RATERS, EACH = 1500, 4

pytestmark = pytest.mark.filterwarnings("ignore::humaine.errors.FailedCheckWarning")


def checks(votes, by="age,region", **settings):
    fit = humaine.fit(votes, by, draws=1000, **settings)
    return {check.name: check for check in fit.checks()}


def faulty(change=lambda truth: truth, **options):
    rng = np.random.default_rng(0)
    return cast(change(make_truth(rng, tau=0.1)), rng, RATERS, EACH, **options)


def test_a_sound_study_passes_every_check():
    found = checks(faulty())
    assert {name: check.verdict for name, check in found.items()} == dict.fromkeys(
        [
            "engine", "side bias", "wins by pair", "ties by pair", "wins by group", "design effect",
            "thin items", "small groups", "prior on tau", "prior on skills",
        ],
        "pass",
    )  # fmt: skip
    assert all(np.isfinite(c.figure) and c.sentence.endswith(".") for c in found.values())


def circular():
    a, b = random_pairs(5, RATERS * EACH, np.random.default_rng(1))
    return faulty(pairs=(a, b), tilt=0.5 * (((b - a) % 5 == 1) * 1 - ((a - b) % 5 == 1)))


def twins():
    votes = faulty()
    pair = votes["item_a"].cat.codes + votes["item_b"].cat.codes == 1
    return votes.assign(outcome=votes["outcome"].mask(pair & (votes.index % 2 == 0), "tie"))


def interaction(truth):
    sign = np.array([1, -1, 0, 0, -1, 1])[:, None]
    return replace(truth, skill=truth.skill + sign * [0.5, -0.5, 0, 0.5, -0.5])


def a_newcomer():
    votes = faulty().astype({"item_a": str})
    return votes.assign(item_a=votes["item_a"].mask(votes.index < 5, "new"))


def a_few_nomads():
    votes = faulty().astype({"region": str})
    return votes.assign(region=votes["region"].mask(votes["rater_id"] < 12, "nomad"))


FAULTS = {
    "side bias": (lambda: faulty(tilt=0.2), "position=True"),
    "wins by pair": (circular, "one order of skills"),
    "ties by pair": (twins, "more ties"),
    "wins by group": (lambda: faulty(interaction), "age × region"),
    "design effect": (study, "Votes share raters, but clusters is none"),
    "thin items": (a_newcomer, "'new'"),
    "small groups": (a_few_nomads, "region: nomad"),
    "prior on tau": (lambda: study(raters=40, each=2), "depends on the prior"),
    "prior on skills": (lambda: study(raters=8, each=2), "depend on the prior"),
}
# What the defaults mend is a fault only without them.
WITHOUT = {
    "side bias": {"without": ["position"]},
    "wins by pair": {"without": ["pair"]},
    "wins by group": {"interactions": False},
    "design effect": {"clusters": "none"},
}


@pytest.mark.parametrize("name", FAULTS)
def test_each_check_fails_on_its_own_fault(name):
    make, words = FAULTS[name]
    check = checks(make(), **WITHOUT.get(name, {}))[name]
    assert check.verdict == "fail"
    assert words in check.sentence


@pytest.mark.parametrize("name", ["side bias", "wins by pair", "wins by group"])
def test_the_default_model_has_no_such_fault(name):
    make, _ = FAULTS[name]
    assert checks(make())[name].verdict == "pass"


def test_a_failure_warns_and_is_shown_when_the_fit_is_printed():
    with pytest.warns(
        humaine.HumaineWarning, match="'thin items' failed on overall.*'new'"
    ) as told:
        fit = humaine.fit(a_newcomer(), draws=500)
    assert told[-1].filename == __file__
    for shown in (repr(fit), fit._repr_html_()):
        assert "the prior noticeably affects the rank of" in shown


def test_a_sound_fit_is_silent():
    with warnings.catch_warnings(action="error"):
        fit = humaine.fit(faulty().drop(columns=["age", "region"]))
    assert "failed" not in repr(fit)


def test_the_command_tells_of_a_failure_once(cli, tmp_path):
    a_newcomer().to_csv(tmp_path / "votes.csv", index=False)
    run = cli("fit", tmp_path / "votes.csv", "--tables-only", "--out", tmp_path / "out")
    assert run.err.count("The check 'thin items' failed") == 1


def test_a_misfit_that_is_clear_but_small_says_why_it_passes():
    rows = [("x", "y", 5050, 4950), ("y", "x", 5050, 4950)]
    counts = pd.DataFrame(rows, columns=["item_a", "item_b", "wins_a", "wins_b"])
    counts[["wins_a", "wins_b"]] *= 100
    check = checks(counts, by=None, without=["position"])["side bias"]
    assert check.verdict == "pass"
    assert check.sentence.endswith(
        "+0.5 points from the model's (p < 0.001). That is clear, but under the 1.0 points that "
        "would matter."
    )


@pytest.mark.parametrize("kind", ["prompt_id", "conversation_id"])
def test_a_side_that_some_clusters_favour_and_others_not_is_no_bias(kind):
    """Twenty clusters favour one side each, 12 of them the first, which a coin would often give."""
    cluster = np.arange(RATERS * EACH) % 20
    votes = faulty(tilt=np.where(cluster < 12, 1, -1))
    without_ids = checks(votes, by=None, without=["position"])
    with_ids = checks(votes.assign(**{kind: cluster}), by=None, without=["position"])
    assert without_ids["side bias"].verdict == "fail"
    assert with_ids["side bias"].verdict == "pass"


def test_the_products_of_residuals_leave_out_those_that_share_any_cluster():
    rng = np.random.default_rng(0)
    ids = {"rater_id": rng.integers(8, size=200), "prompt_id": rng.integers(6, size=200)}
    fit = humaine.fit(faulty()[:200].assign(**ids), draws=500)
    residuals = misfit.Residuals.of(fit.posteriors["overall"])
    ballots = residuals.model.counts.ballots
    bins = rng.integers(3, size=200)
    each = ballots.weight * residuals.points[0]
    are_apart = np.all([own[:, None] != own for own in ballots.clusters.values()], axis=0)
    expected = [(each * (bins == k)) @ are_apart @ (each * (bins == k)) for k in range(3)]
    sums = misfit._Sums.of(residuals, bins[None], residuals.points[:1])
    assert sums.products == pytest.approx(expected)


def test_checks_count_rankings_and_not_their_pairs():
    rng = np.random.default_rng(0)
    shown = np.tile(np.arange(5)[:, None], 20)
    rankings = make_truth(rng).rank(np.zeros(20, int), np.arange(20), rng, shown)
    found = checks(rankings, by=None)
    assert (found["thin items"].verdict, found["thin items"].figure) == ("fail", 20)
    assert "number of rankings" in found["thin items"].sentence
    assert found["ties by pair"].sentence == "The rankings have no ties."
    assert "votes" not in found["design effect"].sentence


def test_items_that_ballots_leave_unranked_are_no_misfit_of_ties():
    rng = np.random.default_rng(0)
    skill = np.linspace(1, -1, 8)
    first_two = np.argsort(-2 * skill - rng.gumbel(size=(400, 8)))[:, :2]
    place = np.select([first_two[:, [k]] == np.arange(8) for k in range(2)], [1, 2], np.nan)
    ballots = pd.DataFrame(place, columns=list("abcdefgh")).rename_axis("ranking_id")
    rankings = ballots.reset_index().melt("ranking_id", var_name="item", value_name="rank")
    found = checks(rankings, by=None)
    assert found["ties by pair"].verdict == "skipped"
    assert found["wins by pair"].verdict == "pass"


def test_the_spread_of_a_ladder_is_not_put_down_to_the_prior():
    rng = np.random.default_rng(0)
    truth = replace(make_truth(rng, items=40), skill=np.tile(np.linspace(2, -2, 40), (6, 1)))
    a = rng.integers(37, size=RATERS * EACH)
    b = a + rng.integers(1, 4, len(a))
    votes = cast(truth, rng, RATERS, EACH, pairs=tuple(rng.permuted([a, b], axis=0)))
    assert checks(votes, by=None)["prior on skills"].verdict == "pass"


def test_checks_call_grades_grades():
    rng = np.random.default_rng(0)
    grades = cast(replace(make_truth(rng), grades=(2, 1, 0, -1, -2)), rng)
    found = checks(grades, by=None)
    assert "middle grades" in found["ties by pair"].sentence
    assert "decided grades" in found["side bias"].sentence


def test_raters_own_tastes_are_not_taken_for_misfit():
    found = checks(study(raters=150, each=40, taste_sd=0.6))
    assert found["wins by group"].verdict == found["wins by pair"].verdict == "pass"


def test_checks_that_do_not_apply_are_skipped_with_a_reason():
    found = checks(faulty().drop(columns="rater_id"), by=None)
    assert found["design effect"].verdict == found["small groups"].verdict == "skipped"
    assert "each vote counts as its own rater" in found["design effect"].sentence


def test_a_group_that_is_withheld_has_no_name_or_size_in_the_checks():
    sentence = checks(a_few_nomads(), min_group_size=15)["small groups"].sentence
    assert "under 15" in sentence
    assert "nomad" not in sentence
    assert "12" not in sentence
