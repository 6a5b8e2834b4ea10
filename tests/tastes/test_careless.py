"""Careless raters: naming them, leaving them out on request, and keeping their ids private."""

import pickle

import numpy as np
import pandas as pd
import pytest

import humaine
from benchmarks.camps import Camps, with_guessers

CARELESS = {"exclude": {"careless": True}}


@pytest.fixture(scope="module")
def planted():
    """Votes with 15 guessers and a minority camp, the guessers' ids, and the minority's."""
    rng = np.random.default_rng(0)
    camps = Camps(raters=150, each=40, skill_sd=1, taste_sd=0.3, factor_sd=0.8, minority=0.2)
    drawn = camps.draw(rng)
    votes, guessers = with_guessers(drawn.votes, 0.1, rng)
    minority = drawn.in_minority.index[drawn.in_minority]
    votes = votes.assign(rater_id="secret" + votes["rater_id"])
    return votes, {f"secret{id}" for id in guessers}, {f"secret{id}" for id in minority}


@pytest.fixture(scope="module")
def fit(planted):
    return humaine.fit(planted[0], draws=1000)


def named(fit):
    return set(fit.raters().query("p_careless > 0.5")["rater_id"])


def test_guessers_are_named_and_a_minority_is_not(planted, fit):
    _, guessers, minority = planted
    assert len(named(fit) & guessers) >= 13
    assert len(named(fit) - guessers) <= 1
    raters = fit.raters().set_index("rater_id")
    assert raters["agreement"][list(minority - guessers)].mean() < raters["agreement"].median()


def test_guessers_do_not_hide_behind_a_factor_of_their_own():
    rng = np.random.default_rng(0)
    agreeing = Camps(raters=100, each=25, skill_sd=2, taste_sd=0.2)
    votes, guessers = with_guessers(agreeing.draw(rng).votes, 0.1, rng)
    fit = humaine.fit(votes, draws=1000)
    assert "factor_1" in fit.tastes()
    assert len(named(fit) ^ set(guessers)) <= 1


def test_a_habit_of_tying_is_not_carelessness(planted):
    votes, guessers, _ = planted
    rng = np.random.default_rng(0)
    shy = [rater for rater in votes["rater_id"].unique() if rater not in guessers][-15:]
    tied = votes["rater_id"].isin(shy) & (rng.random(len(votes)) < 0.4)
    fit = humaine.fit(votes.assign(outcome=votes["outcome"].mask(tied, "tie")), draws=1000)
    assert len(named(fit) & set(shy)) <= 1


def test_nobody_is_left_out_unless_the_spec_asks(planted, fit):
    votes, _, _ = planted
    assert not fit.provenance.ledger
    cleaned = humaine.fit(votes, spec=CARELESS, draws=1000)
    gone = set(votes["rater_id"]) - set(cleaned.raters()["rater_id"])
    assert len(gone ^ named(fit)) <= 1
    (entry,) = cleaned.provenance.ledger
    assert (entry.reason, entry.rows) == ("the rater probably guessed", 40 * len(gone))

    table = fit.sensitivity()
    row = table[table["choice"] == f"{len(named(fit))} careless raters left out"].set_index("item")
    scores = cleaned.leaderboard().set_index("item")["score"]
    assert row["score"].sub(scores).abs().max() < 0.3 * row["moved"].abs().max()


def test_leaving_them_out_works_with_bands_covariates_and_periods(planted):
    votes, _, _ = planted
    number = votes["rater_id"].str.removeprefix("secret").astype(int)
    votes = votes.assign(age=18 + number // 2, length=votes.index % 5 - 2, wave=1 + number % 2)
    settings = {"by": "age", "covariates": "length", "period": "wave", "draws": 500}
    cleaned = humaine.fit(votes, spec=CARELESS, **settings)
    by_hand = humaine.fit(votes[votes["rater_id"].isin(cleaned.raters()["rater_id"])], **settings)
    pd.testing.assert_frame_equal(cleaned.leaderboard(by="*"), by_hand.leaderboard(by="*"))


def test_leaving_them_out_is_refused_where_nobody_can_be_judged(planted):
    with pytest.raises(humaine.InputError, match=r"one vote.*Take careless out"):
        humaine.fit(planted[0].drop_duplicates("rater_id"), spec=CARELESS)


def test_ids_are_never_saved(fit, tmp_path):
    before = fit.raters()
    fit.save(tmp_path / "fit.nc")
    assert b"secret" not in (tmp_path / "fit.nc").read_bytes() + pickle.dumps(fit)
    loaded = humaine.load(tmp_path / "fit.nc")
    with pytest.warns(humaine.HumaineWarning, match="holds no rater ids"):
        after = loaded.raters()
    assert after["rater_id"].isna().all()
    pd.testing.assert_frame_equal(after.drop(columns="rater_id"), before.drop(columns="rater_id"))
    pd.testing.assert_frame_equal(loaded.tastes(), fit.tastes())


def test_check_lists_them(planted, cli, tmp_path):
    votes, guessers, _ = planted
    votes.to_csv(tmp_path / "votes.csv", index=False)
    printed = cli("check", tmp_path / "votes.csv").out
    listed = {word for word in printed.split("Raters to review")[1].split() if "secret" in word}
    assert len(listed ^ guessers) <= 3
    assert "[exclude] careless = true" in printed
