import json
import subprocess
import sys

import pandas as pd
import pytest

import humaine
from humaine.cli import COMMANDS
from tests.studies import study

COLUMNS = {
    "leaderboard": "dimension population within axis group rank item score score_low score_high "
    "skill skill_sd expected_rank rank_low rank_high p_best votes raters "
    "win_rate win_rate_low win_rate_high p_above_next",
    "rank_shift": "dimension population within axis group item shift shift_low shift_high "
    "supported parent_rank",
    "heterogeneity": "dimension population axis tau tau_low tau_high rank_shift rank_shift_low "
    "rank_shift_high noise_floor noise_floor_high p_value p_adjusted held_shift held_shift_low "
    "held_shift_high p_sharpness p_sharpness_adjusted p_ties p_ties_adjusted p_unknown "
    "p_unknown_adjusted",
    "parameters": "dimension parameter mean sd low high",
}


def test_the_main_job_on_real_votes(cli, real_data, tmp_path):
    votes = real_data / "prism_us.csv"
    run = cli("fit", votes, "--by", "age,ethnicity", "--population", "us", "--out", tmp_path)
    assert run.status == 0
    assert "command" in run.out
    assert "age: no evidence that groups differ" in run.out
    for name, columns in COLUMNS.items():
        assert pd.read_csv(tmp_path / f"{name}.csv").columns.tolist() == columns.split()
    record = json.loads((tmp_path / "run.json").read_text())
    assert record["diagnostics"]["overall"]["engine"] == "laplace"
    assert record["inputs"][0]["name"] == "prism_us.csv"
    assert {"posterior.nc", "report.html"} <= set(record["files"])
    assert all((tmp_path / name).is_file() for name in record["files"])
    written, loaded = pd.read_csv(tmp_path / "leaderboard.csv"), humaine.load(tmp_path)
    pd.testing.assert_frame_equal(written, loaded.leaderboard(by="*"), check_dtype=False)


def test_the_same_seed_gives_the_same_files_in_another_process(cli, tmp_path):
    cli(
        "simulate",
        "--out",
        tmp_path / "v.csv",
        "--items",
        4,
        "--comparisons",
        900,
        "--dimensions",
        1,
    )
    arguments = ["fit", tmp_path / "v.csv", "--by", "age", "--seed", "7", "--out"]
    run = cli(*arguments, tmp_path / "one")
    subprocess.run([sys.executable, "-m", "humaine", *arguments, tmp_path / "two"], check=True)
    one, two = (
        {p.relative_to(out): p.read_bytes() for p in out.rglob("*.*")}
        for out in (tmp_path / "one", tmp_path / "two")
    )
    assert len(one) > 10
    assert [name for name in one if one[name] != two[name]] == []
    assert "simulated" in run.out
    assert pd.read_csv(tmp_path / "one/leaderboard.csv")["simulated"].all()


def test_a_failed_check_is_printed_and_strict_makes_it_an_error(cli, tmp_path):
    votes = study()
    votes.loc[votes.index % 3 == 0, "outcome"] = "a"
    votes.to_csv(tmp_path / "votes.csv", index=False)
    arguments = ("fit", tmp_path / "votes.csv", "--out", tmp_path, "--strict", "--tables-only")
    run = cli(*arguments, "--without", "position")
    assert run.status == 1
    assert "The check 'side bias' failed" in run.err
    checks = json.loads((tmp_path / "run.json").read_text())["checks"]
    assert [check["name"] for check in checks if check["verdict"] == "fail"] == ["side bias"]

    assert cli(*arguments).status == 0
    assert "position" in pd.read_csv(tmp_path / "parameters.csv")["parameter"].tolist()


def test_held_out_loss_is_printed_and_written(cli, tmp_path):
    study(tau=0.6).to_csv(tmp_path / "votes.csv", index=False)
    options = ("--by", "age", "--held-out", "--tables-only", "--out", tmp_path)
    run = cli("fit", tmp_path / "votes.csv", *options)
    assert "age: groups differ" in run.out
    assert "Without age, held-out log loss rises by" in run.out
    assert pd.read_csv(tmp_path / "held_out.csv")["without"].tolist() == ["nothing", "age"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--by", "height"], "height"),
        (["--engine", "gibbs"], "engine"),
        (["--population", "us"], "post-stratif"),
        (["--spec", "absent.toml"], "Cannot read absent.toml"),
    ],
)
def test_a_refusal_leaves_no_folder(cli, tmp_path, flags, words):
    study().to_csv(tmp_path / "votes.csv", index=False)
    run = cli("fit", tmp_path / "votes.csv", "--out", tmp_path / "out", *flags)
    assert (run.status, words in run.err) == (2, True)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, command):
    run = cli(command, "--help")
    assert (run.status, f"humaine {command}" in run.out) == (0, True)
