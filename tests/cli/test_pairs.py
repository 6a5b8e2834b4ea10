from pathlib import Path

import pandas as pd
import pytest

import humaine
from humaine.tables import read_table

DATA = Path(__file__).parents[2] / "data"
ITEMS, RATERS = DATA / "plans" / "items.csv", DATA / "plans" / "raters.csv"


@pytest.fixture
def pairs(cli, tmp_path):
    def run(*args):
        done = cli("pairs", *args, "--out", tmp_path / "pairs.csv", "--force")
        assert done.status == 0, done.err
        return read_table(tmp_path / "pairs.csv").reset_index(drop=True)

    return run


def test_a_batch_is_what_the_selector_would_assign(pairs):
    batch = pairs(ITEMS, "--raters", 4, "--per-rater", 3, "--policy", "best", "--seed", 2)
    selector = humaine.PairSelector(pd.read_csv(ITEMS)["item"], "best", seed=2)
    wanted = [selector.assign(f"r{rater}") for rater in range(1, 5) for _ in range(3)]
    assert batch[["item_a", "item_b"]].to_numpy().tolist() == [[p.a, p.b] for p in wanted]
    probability = batch["probability"].astype(float).tolist()
    assert probability == pytest.approx([p.probability for p in wanted], rel=1e-5)
    assert batch["order"].tolist() == ["1", "2", "3"] * 4
    assert batch["outcome"].isna().all()


def test_a_filled_batch_is_votes_that_steer_the_next(pairs, tmp_path):
    first = pairs(ITEMS, "--raters", 20, "--dimension", "taste")
    first["outcome"] = (first["item_a"] < first["item_b"]).map({True: "a", False: "b"})
    first.to_csv(tmp_path / "filled.csv", index=False)
    second = pairs("--votes", tmp_path / "filled.csv", "--policy", "best", "--per-rater", 1)
    assert second["rater_id"].tolist() == [f"r{n}" for n in range(21, 31)]
    assert set(second["dimension"]) == {"taste"}
    assert (second[["item_a", "item_b"]] == "Alder").any(axis=1).sum() >= 6


def test_judges_and_a_focus_steer_and_the_command_says_what_is_settled(cli, tmp_path):
    votes, judges, out = (tmp_path / name for name in ("votes.csv", "judges.csv", "out.csv"))
    votes.write_text("item_a,item_b,wins_a,wins_b\nx,y,90,10\ny,z,5,5\nx,z,90,10\nz,w,6,4\n")
    judges.write_text("item_a,item_b,outcome,judged_by\nx,y,a,owl\ny,z,a,owl\nw,z,b,owl\n")
    done = cli("pairs", "--votes", votes, "--judges", judges, "--focus", "x", "--out", out)
    assert "The place of x is settled: rank 1." in done.out
    selector = humaine.PairSelector(list("wxyz"))
    selector.start_from(votes)
    selector.guide(judges)
    selector.focus("x")
    wanted = selector.batch(10, 10)["probability"].tolist()
    assert pd.read_csv(out)["probability"].tolist() == pytest.approx(wanted, rel=1e-5)


def test_what_is_settled_follows_the_weights_as_a_fit_does(cli, tmp_path):
    rows = ["x,y,a,1"] * 1400 + ["x,y,b,6"] * 600
    (tmp_path / "votes.csv").write_text("\n".join(["item_a,item_b,outcome,weight", *rows]))
    done = cli("pairs", "--votes", tmp_path / "votes.csv", "--policy", "best", "--raters", 1)
    assert "The best item is settled: y." in done.out


def test_named_raters_keep_their_groups_and_get_no_earlier_pair_again(pairs, tmp_path):
    (tmp_path / "votes.csv").write_text(
        "item_a,item_b,outcome,rater_id,side\nx,y,a,p1,North\ny,z,a,p1,North\nx,z,b,p2,South\n"
    )
    (tmp_path / "raters.csv").write_text("Participant id,Side\np1,north\np3,\n")
    files = "--votes", tmp_path / "votes.csv", "--raters", tmp_path / "raters.csv"
    batch = pairs(*files, "--by", "side", "--per-rater", 1)
    assert batch["side"].tolist() == ["North", "unknown"]
    assert {batch["item_a"][0], batch["item_b"][0]} == {"x", "z"}


def test_wide_has_the_same_pairs_with_a_row_for_each_rater(pairs):
    asked = ITEMS, "--raters", RATERS, "--by", "age", "--per-rater", 2
    long, wide = pairs(*asked), pairs(*asked, "--wide")
    assert wide[["rater_id", "age"]].equals(read_table(RATERS).reset_index(drop=True))
    assert wide[["item_b_1", "item_b_2"]].to_numpy().ravel().tolist() == long["item_b"].tolist()


def test_names_stay_as_spelled_and_stay_text(pairs, tmp_path):
    names = ["3.1", "3.10", "007", "NA", "=1+1"]
    (tmp_path / "items.csv").write_text("\ufeffModel\r\n" + "\r\n".join(names) + "\r\n\r\n")
    batch = pairs(tmp_path / "items.csv", "--raters", 1)
    assert {*batch["item_a"], *batch["item_b"]} == set(names)
    assert ",=1+1" not in (tmp_path / "pairs.csv").read_text()


def test_without_out_the_pairs_are_printed(cli):
    done = cli("pairs", ITEMS, "--raters", 1, "--per-rater", 15)
    assert done.out.count("Alder") == 5


def test_a_file_that_may_hold_votes_is_not_replaced(cli, tmp_path):
    (tmp_path / "filled.csv").write_text("votes")
    done = cli("pairs", ITEMS, "--out", tmp_path / "filled.csv")
    assert (done.status, (tmp_path / "filled.csv").read_text()) == (2, "votes")


@pytest.mark.parametrize(
    ("args", "text", "message"),
    [
        ([], "", "file of items"),
        (["FILE"], "Alder\nBirch\nCedar\n", "Put item in the first line"),
        (["FILE"], "item,note\nAlder,x\n,y\nBirch,z\n", "row 3"),
        (["FILE"], "item\nAlder\nAlder\n", "more than once"),
        ([ITEMS, "--raters", "FILE"], "rater_id\np1\np2\np1\n", "row 4 is listed twice"),
        ([ITEMS, "--raters", "FILE", "--by", "order"], "rater_id,order\np1,x\n", "own column"),
        ([ITEMS, "--raters", RATERS, "--by", "party"], "", "no column 'party'"),
        ([ITEMS, "--by", "age"], "", "table of raters"),
        ([ITEMS, "--raters", "-1"], "", "at least one rater"),
        ([ITEMS, "--per-rater", 0], "", "at least one pair"),
        ([ITEMS, "--raters", 10**12], "", "at most 200,000"),
        ([ITEMS, "--policy", "elo"], "", "'trueskill'"),
        (["--votes", DATA / "votes" / "humaine.csv"], "", "'overall_winner'"),
    ],
)
def test_bad_input_is_refused(cli, tmp_path, args, text, message):
    (tmp_path / "file.csv").write_text(text)
    done = cli("pairs", *(tmp_path / "file.csv" if arg == "FILE" else arg for arg in args))
    assert done.status == 2
    assert message in done.err
