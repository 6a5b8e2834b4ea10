"""What users stored with release 0.2.0 opens whole, under the model that it was fitted with."""

import json
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import humaine
from tests.release import questions
from tests.release.holds import assert_holds, assert_holds_table, lines, texts
from tests.release.stored import restore

pytestmark = pytest.mark.filterwarnings("ignore::humaine.HumaineWarning")

STORED = Path(__file__).with_name("0.2.0")
FITS = sorted(path.stem for path in STORED.glob("*.nc"))


@cache
def load(name):
    return humaine.load(STORED / f"{name}.nc")


@cache
def released(name):
    return json.loads((STORED / f"{name}.json").read_text())


def released_table(name, title):
    table = pd.DataFrame(**released(name)[f"table {title}"])
    if title == "judges":  # The release had a second, wrong slope here. The model's is kept.
        table = table.drop(columns=["slope", "slope_low", "slope_high"])
    return table.astype({column: float for column in table if table[column].isna().all()})


def assert_is_the_releases_model(fit, name):
    assert questions.term_names(fit) == released(name)["terms"]
    assert questions.printed_priors(fit) == released(name)["priors"]
    expected = np.array(released(name)["log_densities"])
    assert np.array(questions.log_densities(fit)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", FITS)
def test_a_saved_fit_keeps_its_terms_priors_and_density(name):
    assert_is_the_releases_model(load(name), name)
    assert load(name).diagnostics["overall"].engine == released(name)["engine"]


@pytest.mark.parametrize("name", FITS)
def test_a_saved_fit_gives_the_releases_tables(name):
    for title, table in questions.tables(load(name)).items():
        assert_holds_table(table, released_table(name, title))


@pytest.mark.parametrize("name", ["groups", "rankings", "periods", "judges", "item_covariates"])
def test_it_is_whole_when_saved_again(name, tmp_path):
    load(name).save(tmp_path / "again.nc")
    again = humaine.load(tmp_path / "again.nc")
    assert_is_the_releases_model(again, name)
    assert_holds_table(again.leaderboard(by="*"), released_table(name, "leaderboard"))


@pytest.mark.parametrize("name", FITS)
def test_a_spec_still_reads_its_votes(name, monkeypatch):
    monkeypatch.chdir(STORED)
    recorded = humaine.Spec.parse(released(name)["spec"])
    assert recorded.by == humaine.Spec.from_toml(f"{name}.toml").by
    assert len(humaine.read_votes(released(name)["votes"], spec=f"{name}.toml"))


@pytest.mark.parametrize("name", ["average", "groups"])
def test_the_spec_in_a_runs_record_fits_its_votes_again(name):
    fit = humaine.fit(STORED / released(name)["votes"], spec=released(name)["spec"])
    before = released_table(name, "leaderboard").query("within == 'all' and axis == 'all'")
    both = before.merge(fit.leaderboard(), on="item", suffixes=("", "_today"))
    assert both["votes_today"].tolist() == before["votes"].tolist()
    # The draws are new, and so may be the default model.
    assert ((both["skill_today"] - both["skill"]).abs() < both["skill_sd"]).all()


def test_a_selector_of_format_2_opens_and_keeps_its_events(tmp_path):
    selector = humaine.PairSelector.load(STORED / "selector.jsonl")
    assert selector.settings.margin == 0.2
    assert selector.settings.priors.log_nu_sd == 1.5
    assert [(pair.id, pair.probability) for pair in selector.in_progress()] == [(2, 0.25)]
    ratings = selector.ratings().set_index("item")
    assert ratings["votes"].to_dict() == {"alder": 4, "birch": 1, "cedar": 3}
    assert ratings.index[-1] == "cedar"
    selector.save(tmp_path / "again.jsonl")
    again = humaine.PairSelector.load(tmp_path / "again.jsonl")
    assert again.events == selector.events
    assert len(again.events) == len(lines(STORED / "selector.jsonl")) - 1
    assert_holds(again.settings.model_dump(mode="json"), {"policy": "ranking", "seed": 7})


def test_a_study_gives_the_same_export(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("HUMAINE_DATABASE_URL", raising=False)
    study = shutil.copytree(STORED / "study", tmp_path / "study")
    shutil.rmtree(study / "export")
    restore(study / "study.sql", study / "study.db")
    run = cli("study", "export", study / "study.toml")
    assert run.status == 0, run.err
    for name in ("votes.csv", "participants.csv"):
        before = texts(STORED / "study" / "export" / name)
        assert_holds_table(texts(study / "export" / name), before, ["rater_id"])
