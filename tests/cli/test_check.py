"""``humaine check``, and the reading side of ``humaine fit``."""

import csv
import json
import re

import pandas as pd
import pytest

from tests.votes.views import EXAMPLES, HEAD, with_columns

NAMES = ["=1+1", "<b>x</b>", "$a$", "[red]", "[/b] :smile:", r"$\frac$"]


def has_row(text, *cells):
    return re.search(r"(?m)^\s*" + r"\s+".join(re.escape(str(cell)) for cell in cells), text)


def test_what_check_shows(cli):
    run = cli("check", EXAMPLES / "humaine.csv")
    assert (run.status, run.err) == (0, "")
    assert "Format: HUMAINE" in run.out
    assert "outcome = choice" in run.out
    assert has_row(run.out, "set to unknown", "age is 'DATA_EXPIRED'", 6)
    assert has_row(run.out, "overall_winner", 12, "25.0%", "41.7%", "33.3%")
    assert has_row(run.out, "Alder", 16, 7, 7, 2)
    assert has_row(run.out, "age", "US: 18-34", 6, "16.7%")
    assert "graph is connected" in run.out


def test_odd_raters_and_repeats_are_shown_and_kept(cli, tmp_path):
    outcomes = {"left": ["a"] * 10, "tied": ["tie"] * 10, "fast": ["a", "b"], "fair": ["a", "b"]}
    votes = pd.concat(
        with_columns(outcome=chosen, rater_id=rater, seconds=1 if rater == "fast" else 20)
        for rater, chosen in outcomes.items()
    )
    votes.to_csv(path := tmp_path / "votes.csv", index=False)
    out = cli("check", path).out
    assert "Votes: 24," in out
    assert "Repeated rows: 18. To leave them out" in out
    assert has_row(out, "left", 10, 10, 0, 0, "20.000", "one_sided")
    assert has_row(out, "tied", 10, 0, 10, 0, "20.000", "always_tie")
    assert has_row(out, "fast", 2, 1, 0, 1, "1.000", "too_fast")
    assert not has_row(out, "fair")


@pytest.mark.parametrize("name", ["counts.csv", "gavel.csv", "arena.jsonl", "qualtrics.csv"])
def test_check_takes_every_shape(cli, name):
    spec = (EXAMPLES / name).with_suffix(".toml")
    run = cli("check", EXAMPLES / name, *(["--spec", spec] if spec.exists() else []))
    assert (run.status, run.err) == (0, "")
    assert has_row(run.out, "overall", 9 if name == "gavel.csv" else 12)


def test_check_takes_a_single_vote(cli, tmp_path):
    (path := tmp_path / "votes.csv").write_text(f"{HEAD},rater_id,age\nx,y,a,r,20\n")
    assert has_row(cli("check", path, "--by", "age").out, "age", "18-34", 1, 1, "0.0%")


def test_check_describes_disconnected_votes_before_it_refuses_them(cli, tmp_path):
    (path := tmp_path / "votes.csv").write_text("winner,loser\na,b\nc,d\n")
    run = cli("check", path)
    assert run.status == 2
    assert has_row(run.out, "c", 1, 1, 0, 0)
    assert "disconnected" in run.err


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("item_a,outcome\nx,a\n", [], r"no column 'item_b'.*Rename"),
        ("item_a,item_b\nx,y\n", [], r"no column 'outcome'.*Rename"),
        (f"{HEAD}\nx,y,a\nx,y,maybe\n", [], r"row 3.*'maybe'.*accepted.*\[outcomes\]"),
        ("", [], "is empty. Save"),
        (f"{HEAD}\n", [], "a header but no votes"),
        (f"{HEAD}\nx,x,a\n", [], "two different items"),
        (f"{HEAD}\na,b,a\nb,a,a\nc,d,a\nd,c,a\n", [], r"\['a', 'b'\] and \['c', 'd'\].*Collect"),
        (f"{HEAD}\ncafé,y,a\n", [], "--encoding"),
        (f"{HEAD},rater_id\nx,y,a,r\n", ["--by", "rater_id"], "identifies raters"),
        (f"{HEAD}\nx,y,a\n", ["--by", "age"], "no column 'age'.*--raters"),
        (f"{HEAD}\nx,y,a\n", ["--since", "2025-01-01"], "column 'time'"),
        (None, [], "no file"),
    ],
)
@pytest.mark.parametrize("command", ["fit", "check"])
def test_a_refusal_is_one_line_and_status_2(cli, tmp_path, command, text, options, message):
    if text is not None:
        (tmp_path / "votes.csv").write_text(text, encoding="cp1252")
    out = ["--out", tmp_path / "out"] if command == "fit" else []
    run = cli(command, tmp_path / "votes.csv", *options, *out)
    assert run.status == 2
    assert re.fullmatch(f"Error: .*{message}.*\n", run.err)
    assert not (tmp_path / "out").exists()


def test_fit_takes_every_reading_option(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study").mkdir()
    votes = (EXAMPLES / "canonical.csv").read_text(encoding="utf-8").replace("Cedar", "Cèdre")
    files = {
        "votes.csv": votes + "Alder,Alder,a,r2,2025-03-10,c13\n",
        "raters.csv": "rater_id;région\nr1;Sud\nr2;Sud\nr3;Côte\nr4;Sud\n",
        "study/people.csv": "region;share\nSud;0,25\nCôte;0,75\n",
        "study/spec.toml": 'population = "people.csv"\naliases.Birch = "Bouleau"\n'
        'columns.region = "r\\u00e9gion"\n',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="cp1252")
    options = "--raters raters.csv --spec study/spec.toml --by region --encoding cp1252"
    period = "--since 2025-03-10 --until 2025-03-17"
    run = cli(
        "fit", "votes.csv", *options.split(), *period.split(), "--tables-only", "--out", "out"
    )
    assert run.status == 0, run.err
    assert "left out: 1 (an item is compared with itself)" in run.out
    record = json.loads((tmp_path / "out" / "run.json").read_text(encoding="utf-8"))
    assert [entry["rows"] for entry in record["ledger"]] == [1, 3, 3]
    board = pd.read_csv(tmp_path / "out" / "leaderboard.csv")
    assert set(board["item"]) == {"Alder", "Bouleau", "Cèdre"}
    assert set(board["population"]) == {"people.csv"}


def test_names_stay_text(cli, tmp_path):
    votes = with_columns(item_a=NAMES, item_b=NAMES[1:] + NAMES[:1], dimension="[bold]@x")
    votes.to_csv(path := tmp_path / "votes.csv", index=False)
    for run in (cli("check", path), cli("fit", path, "--out", tmp_path / "out")):
        assert run.status == 0, run.err
        assert [name for name in [*NAMES, "[bold]@x"] if name not in run.out] == []
    with (tmp_path / "out" / "leaderboard.csv").open(encoding="utf-8", newline="") as file:
        assert {row["item"] for row in csv.DictReader(file)} == {"'=1+1", *NAMES[1:]}


def test_of_many_items_only_the_odd_ones_are_shown(cli, tmp_path):
    names = [f"item{i}" for i in range(30)]
    ring = with_columns(item_a=names, item_b=names[1:] + names[:1], count=10)
    odd = with_columns(item_a=["champion", "item0"], item_b=["item0", "rare"], count=[20, 1])
    pd.concat([ring, odd]).to_csv(path := tmp_path / "votes.csv", index=False)
    out = cli("check", path).out
    assert has_row(out, "champion", 20, 20, 0, 0, "0.0%", "never loses")
    assert has_row(out, "rare", 1, 0, 0, 1, "0.0%", "few votes, never wins")
    assert not has_row(out, "item7")


def test_check_counts_rankings(cli, tmp_path):
    (path := tmp_path / "votes.csv").write_text("rater,first,second,third\nr,x,y,z\nr,z,x,\n")
    assert "--unlisted last" in cli("check", path).err
    out = cli("check", path, "--unlisted", "unseen").out
    assert "Rankings: 2, on 3 items" in out
    assert has_row(out, "overall", 2, 1)
    assert has_row(out, "x", 2, 2, 0, 1)


def test_fit_and_check_name_what_is_left_out_and_not_used(cli, tmp_path):
    text = f"{HEAD},note,lead\nx,y,a,n,1\ny,z,a,n,2\nz,x,a,n,-1\nx,y,b,n,0\np,q,a,n,1\n"
    (path := tmp_path / "votes.csv").write_text(text)
    options = path, "--largest-component", "--covariates", "lead"
    out = ("--tables-only", "--out", tmp_path / "out")
    for run in (cli("check", *options), cli("fit", *options, *out)):
        assert run.status == 0, run.err
        assert "Columns not used: 'note'." in run.out
        assert "not used" not in run.err
        assert "'p', 'q'" in run.err
    assert "Columns not used: 'note'." in (tmp_path / "out" / "run.json").read_text("utf-8")
