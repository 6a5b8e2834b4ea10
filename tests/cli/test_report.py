import json
import subprocess
import sys
from contextlib import nullcontext

import pandas as pd
import pytest

import humaine
from humaine.cli import demo
from humaine.report import run, write_run
from humaine.writing import files_in
from tests.studies import study


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files_in(folder)}


@pytest.fixture(scope="module")
def fit():
    return humaine.fit(study(items=3, raters=90, tau=0.4), by="age", draws=500)


@pytest.fixture
def results(fit, tmp_path, monkeypatch):
    # Figures have tests of their own.
    monkeypatch.setattr(run, "writing_figures", lambda *_: nullcontext())
    write_run(fit, tmp_path / "results")
    return tmp_path / "results"


def test_it_makes_the_same_files_again(cli, results):
    before = contents(results)
    (results / "report.html").unlink()
    assert cli("report", results).status == 0
    assert contents(results) == before


def test_another_population_in_another_folder(cli, fit, results, tmp_path):
    people, out, before = tmp_path / "seniors.csv", tmp_path / "out", contents(results)
    people.write_text("age,count\nyoung,1\nmiddle,1\nold,8\n")
    options = ("--population", people, "--out", out, "--min-group-size", 31)
    assert cli("report", results, *options).status == 0
    assert contents(results) == before
    scores = pd.read_csv(out / "leaderboard.csv")["score"][:3]
    assert scores.tolist() == pytest.approx(fit.leaderboard(population=people)["score"].tolist())
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "the population seniors" in page
    assert "of under 31 raters" in page
    assert json.loads((out / "run.json").read_text())["spec"]["min_group_size"] == 31


def test_a_refused_population_changes_nothing_and_can_be_allowed(cli, results, tmp_path):
    people, before = tmp_path / "people.csv", contents(results)
    people.write_text("age,count\nyoung,1\nmiddle,1\nold,1\nchild,1\n")
    refused = cli("report", results, "--population", people)
    assert (refused.status, contents(results)) == (2, before)
    assert "--allow-unsampled" in refused.err
    assert cli("report", results, "--population", people, "--allow-unsampled").status == 0
    assert "Groups with no raters hold 25.0%" in (results / "report.html").read_text("utf-8")


def test_it_prints_the_leaderboard_for_a_paper(cli, fit, results):
    best = fit.leaderboard().iloc[0]
    latex = cli("report", results, "--format", "latex").out
    assert f"1 & {best['item']} & {best['score']:.2f} & " in latex
    assert (
        r"Rank & Item & Score & 95\% interval & Win rate & Ranks & P(best) & Next & Votes" in latex
    )
    assert "Leaderboard of 3 items, from 360 votes, for the raters as they came. A score" in latex
    assert f"| {best['item']}" in cli("report", results, "--format", "markdown").out


def test_refusals(cli, results, tmp_path):
    for args, cause in [
        ((tmp_path / "nowhere",), "no saved fit"),
        ((results / "posterior.nc",), "--out"),
        ((results, "--min-group-size", -1), "min_group_size"),
        ((results, "--format", "csv", "--out", tmp_path), "Give one of them"),
    ]:
        refused = cli("report", *args)
        assert refused.status == 2
        assert cause in refused.err


def test_tables_only_loads_no_drawing_and_leaves_no_stale_figure(fit, tmp_path):
    write_run(fit, tmp_path / "out")
    study(items=4, raters=60).to_csv(tmp_path / "votes.csv", index=False)
    script = """if True:
        import atexit, sys
        sys.modules["dask"] = None  # Where that extra is installed, xarray loads it, and it jinja2.
        from humaine.cli import main
        atexit.register(lambda: print("loaded:", {"matplotlib", "jinja2"} & set(sys.modules)))
        main()"""
    options = tmp_path / "votes.csv", "--by", "age", "--tables-only", "--out", tmp_path / "out"
    done = subprocess.run([sys.executable, "-c", script, "fit", *options], capture_output=True)
    assert (done.returncode, done.stdout.split(b"loaded:")[-1].strip()) == (0, b"set()")
    assert {name.rpartition(".")[2] for name in files_in(tmp_path / "out")} == {"csv", "nc", "json"}
    assert pd.read_csv(tmp_path / "out" / "leaderboard.csv")["item"].nunique() == 4


def test_public_tables_withhold(cli, fit, results):
    sizes = fit.representation(by="age").set_index("group")["raters"].sort_values()
    assert cli("report", results, "--withhold", "--min-group-size", sizes.iloc[1]).status == 0
    assert {path.name for path in results.glob("public/*")} == {
        path.name for path in results.glob("*.csv")
    }
    assert sizes.index[0] in (results / "leaderboard.csv").read_text()
    assert not any(sizes.index[0] in path.read_text() for path in results.glob("public/*"))


def test_the_demo_supports_shifts_by_age_alone_and_they_are_true():
    simulated = humaine.simulate(dimensions=1, tau={"age": demo.TAU_OF_AGE})
    fit = humaine.fit(simulated.votes, population="us+uk", draws=1000)
    supported = fit.rank_shift().query("supported and within == 'all'")
    assert set(supported["axis"]) == {"age"} and supported["item"].nunique() >= 3
    right, claimed = demo.true_shifts(fit, simulated)
    assert right >= 0.9 * claimed > 0
