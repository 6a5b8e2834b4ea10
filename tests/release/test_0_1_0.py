"""What users stored with release 0.1.0 opens, whole. Columns, rows and keys may be added."""

import json
import shutil
from dataclasses import asdict
from functools import cache

import pandas as pd
import pytest

import humaine
from tests.release.holds import assert_holds, assert_holds_table, lines, texts
from tests.release.stored import FULL, PLAIN, STORED, TABLES, restore

pytestmark = pytest.mark.filterwarnings("ignore::humaine.HumaineWarning")

RECORD = json.loads((STORED / "fit" / "run.json").read_text())
DELETED_CHECKS = ("ties by group", "dominant raters")

load = cache(humaine.load)


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """Work in a copy of the release's files."""
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))
    return tmp_path / "stored"


@pytest.mark.parametrize("name", TABLES)
def test_a_saved_fit_gives_the_releases_tables(name):
    path, ask = TABLES[name]
    assert_holds_table(ask(load(path)), pd.read_csv(STORED / "tables" / f"{name}.csv"))


def test_a_saved_fit_has_what_its_record_says():
    fit = load(FULL)
    assert fit.dimensions == ("overall", "style")
    assert_holds(fit.spec.model_dump(mode="json"), RECORD["spec"])
    source = {key: RECORD[key] for key in ("source", "simulated", "inputs", "ledger")}
    assert_holds(asdict(fit.provenance), source)
    assert fit.population.sha256 == RECORD["population"]["sha256"]
    for name, released in RECORD["diagnostics"].items():
        assert fit.diagnostics[name].engine == released["engine"]
        assert_holds(fit.diagnostics[name].figures, released["figures"])
    checked = {(check.dimension, check.name) for check in fit.checks()}
    kept = (check for check in RECORD["checks"] if check["name"] not in DELETED_CHECKS)
    assert checked >= {(check["dimension"], check["name"]) for check in kept}


def test_the_chains_of_nuts_stay_apart():
    assert load(PLAIN).to_arviz().posterior["score"].shape[:2] == (4, 200)


def test_it_is_whole_when_saved_again(tmp_path):
    load(FULL).save(tmp_path / "again.nc")
    again = humaine.load(tmp_path / "again.nc")
    for name in ("leaderboard", "parameters", "representation", "heterogeneity"):
        assert_holds_table(TABLES[name][1](again), pd.read_csv(STORED / "tables" / f"{name}.csv"))


def test_its_folder_is_reported_on_again_in_place(cli, stored):
    assert cli("report", "fit").status == 0
    assert_holds_table(pd.read_csv("fit/leaderboard.csv"), pd.read_csv("tables/leaderboard.csv"))
    record = json.loads((stored / "fit" / "run.json").read_text())
    assert record.keys() >= RECORD.keys()
    assert_holds(record, {key: RECORD[key] for key in ("spec", "seed", "inputs", "ledger")})


@pytest.mark.parametrize("spec", ["spec.toml", RECORD["spec"]], ids=["file", "run.json"])
def test_its_spec_fits_its_votes_again(stored, spec):
    fit = humaine.fit("votes.csv", spec=spec)
    # A prior that the file leaves at its default is now learnt.
    learnt = {name: RECORD["spec"]["priors"][name] for name in ("skill_sd", "tau_rate")}
    priors = learnt | fit.spec.priors.model_dump(exclude_none=True)
    assert_holds(fit.spec.model_dump(mode="json") | {"priors": priors}, RECORD["spec"])
    released = pd.read_csv("tables/leaderboard.csv").query("within == 'all' and axis == 'all'")
    both = released.merge(fit.leaderboard(), on=["dimension", "item"], suffixes=("", "_today"))
    assert both["votes_today"].tolist() == released["votes"].tolist()
    # The draws are new, and a later release may correct the width of intervals.
    assert ((both["skill_today"] - both["skill"]).abs() < both["skill_sd"]).all()


def test_a_selector_opens_and_keeps_its_events(tmp_path):
    selector = humaine.PairSelector.load(STORED / "selector.jsonl")
    assert selector.items == ("alder", "birch", "cedar", "élm")
    assert selector.active == ("alder", "birch", "élm")
    assert (selector.settings.policy, selector.settings.dimension) == ("best", "trust")
    assert [(pair.id, pair.probability) for pair in selector.in_progress()] == [("link", 0.25)]
    ratings = selector.ratings().set_index("item")
    assert ratings["votes"].to_dict() == {"alder": 4, "birch": 1, "cedar": 3, "élm": 0}
    assert ratings.index[-1] == "cedar"
    assert selector.ratings({"age": "55+"})["votes"].sum() == 2
    selector.save(tmp_path / "again.jsonl")
    released = [line | {"version": 3} for line in lines(STORED / "selector.jsonl")]
    assert_holds(lines(tmp_path / "again.jsonl"), released)


def test_a_study_gives_the_same_export_over_the_old_one(cli, stored, monkeypatch):
    monkeypatch.delenv("HUMAINE_DATABASE_URL", raising=False)
    restore(STORED / "study" / "study.sql", "study/study.db")
    run = cli("study", "export", "study/study.toml")
    assert run.status == 0, run.err
    today, released = stored / "study" / "export", STORED / "study" / "export"
    for name in ("votes.csv", "participants.csv"):
        assert_holds_table(texts(today / name), texts(released / name), ["rater_id"])
    assert_holds(lines(today / "conversations.jsonl"), lines(released / "conversations.jsonl"))
    assert (today / "approvals.txt").read_text() == (released / "approvals.txt").read_text()


def test_a_judges_cache_still_answers(cli, stored):
    restore(STORED / "judge" / "cache.sql", "judge/cache.sqlite")
    url = json.loads((stored / "judge" / "run.json").read_text())["models"]["judge"]["owl"][
        "base_url"
    ]
    # With no budget, nothing is sent: only the cache can answer.
    options = ("--judge", "owl", "--base-url", url, "--prompt", "judge/prompt.toml", "--budget", 0)
    run = cli("judge", "pairs", "judge/chats.jsonl", *options, "--out", "judge")
    assert run.status == 0, run.err
    assert "0 paid, 2 from the cache" in run.out
    released = texts(STORED / "judge" / "verdicts.csv")
    assert_holds_table(texts("judge/verdicts.csv"), released, ["conversation_id"])
