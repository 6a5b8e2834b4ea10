import csv
import json
from collections import Counter

import pandas as pd
import pytest

from humaine import HumaineWarning, InputError, read_votes
from humaine.spec import Spec
from humaine.tables.coded import TEXT
from humaine.votes import prepare
from tests.votes.views import EXAMPLES, HEAD, column, ledger, rows, tally

pytestmark = pytest.mark.filterwarnings("error")

# Wins of the first item, ties, and wins of the second, counted by eye in canonical.csv.
RESULTS = {
    ("Alder", "Birch"): (2, 1, 1),
    ("Birch", "Cedar"): (2, 1, 1),
    ("Cedar", "Alder"): (1, 1, 2),
}
TWELVE = {
    (*pair, outcome): count
    for pair, counts in RESULTS.items()
    for outcome, count in zip(("a", "tie", "b"), counts, strict=True)
}
SIDED = {
    "arena.jsonl": "LMArena",
    "by_hand.csv": "two items and an outcome",
    "canonical.csv": "canonical",
    "counts.csv": "counts",
    "evalica.csv": "evalica",
    "grades.csv": "grades",
    "scores.csv": "two scores",
    "humaine.csv": "HUMAINE",
    "kaggle.csv": "LMArena on Kaggle",
    "label_studio.json": "Label Studio",
    "qualtrics.csv": "Qualtrics",
    "wide.csv": "wide",
}
UNSIDED = ["winners.csv", "gavel.csv"]


def example(name, **settings):
    spec = (EXAMPLES / name).with_suffix(".toml")
    return read_votes(EXAMPLES / name, spec if spec.exists() else None, **settings)


def test_every_example_is_tested_and_documented():
    files = {path.name for path in EXAMPLES.iterdir() if path.suffix not in (".md", ".toml")}
    ranked = {"rankings.csv", "ballots.csv", "best_worst.csv"}
    assert files == {*SIDED, *UNSIDED, *ranked, "matrix.csv", "prolific.csv", "topics.csv"}
    page = (EXAMPLES.parents[1] / "docs" / "formats.md").read_text(encoding="utf-8")
    assert [name for name in files if name not in page] == []


@pytest.mark.parametrize(("name", "source"), SIDED.items())
def test_each_example_holds_the_same_twelve_votes(name, source):
    overall = "overall_winner" if source == "HUMAINE" else "overall"
    votes = example(name, keep={"dimension": overall})
    assert (votes.source, votes.sided) == (source, True)
    decided = {vote: count for vote, count in TWELVE.items() if vote[2] != "tie"}
    assert tally(votes) == (decided if source == "Label Studio" else TWELVE)


@pytest.mark.parametrize("name", UNSIDED)
def test_winners_and_losers_have_no_sides(name):
    votes = example(name)
    wins = {(a, b, "a"): n for (a, b, outcome), n in TWELVE.items() if outcome == "a"}
    wins |= {(b, a, "a"): n for (a, b, outcome), n in TWELVE.items() if outcome == "b"}
    assert tally(votes) == wins
    with pytest.raises(InputError, match="no position effect"):
        prepare(votes, Spec(position=True))


@pytest.mark.parametrize(
    "name", ["arena.jsonl", "evalica.csv", "gavel.csv", "label_studio.json", "qualtrics.csv"]
)
def test_each_source_names_its_raters(name):
    assert example(name).frame["rater_id"].nunique() == 4


def test_the_examples_of_a_matrix_and_of_rankings():
    assert Counter(row[2] for row in tally(example("matrix.csv")).elements()) == {"a": 9, "tie": 3}
    assert column(example("rankings.csv"), "rank_b") == [2, 3, 3, 2, 2, 2, 0, 0, 2]


def test_a_humaine_file_implies_the_papers_groups():
    votes = prepare(example("humaine.csv"), Spec())
    assert (votes.spec.by, votes.spec.within) == (("age", "ethnicity", "politics"), "country")
    assert {row[3:] for row in rows(votes, *votes.spec.cell_columns)} == {
        ("US", "18-34", "White", "Democrat"),
        ("US", "35-54", "Other", "Republican"),
        ("UK", "55+", "Asian", "Labour"),
        ("UK", "unknown", "unknown", "unknown"),
    }
    assert ledger(votes) == {
        "age is 'DATA_EXPIRED'": 6,
        "ethnicity is 'Prefer not to say'": 6,
        "politics is not a group listed for that country": 6,
    }


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("none", ("country",)),
        ("ethnic_group", ("country", "ethnicity")),
        ("education_level", ("country", "education")),
        ("country", ("country",)),
    ],
)
def test_settings_win_over_the_papers(by, expected):
    early = prepare(example("humaine.csv", by=by), Spec())
    late = prepare(example("humaine.csv"), Spec.parse({"by": by}))
    assert early.spec.cell_columns == late.spec.cell_columns == expected
    assert rows(early, *expected) == rows(late, *expected)


def test_qualtrics_previews_and_spam_are_counted(save):
    assert ledger(example("qualtrics.csv")) == {"a survey preview": 3, "marked as spam": 3}
    text = (EXAMPLES / "qualtrics.csv").read_text(encoding="utf-8")
    coded = text.replace("Survey Preview", "1").replace("IP Address", "0").replace("Spam", "8")
    for saved in (coded, text.replace("\n", "\r\r\n")):
        assert tally(read_votes(save(saved), EXAMPLES / "qualtrics.toml")) == TWELVE


@pytest.mark.parametrize("name", ["Tie", "draws", "both_bad"])
def test_counted_ties_are_not_lost_under_another_name(read, name):
    votes = read(f"item_a,item_b,wins_a,wins_b,{name}\nx,y,3,0,2\n", by="none")
    assert tally(votes) == {("x", "y", "a"): 3, ("x", "y", "tie"): 2}


def test_label_studio_skips_are_counted():
    found = ledger(example("label_studio.json"))
    assert set(found) == {"the outcome is empty", "the annotation was cancelled"}
    assert found["the annotation was cancelled"] == 1


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("qualtrics.csv", r"Qualtrics export.*\[questions\]"),
        ("label_studio.json", r"'system1'.*\[columns\] item_a"),
        ("wide.csv", r"'first'.*\[columns\] item_a"),
    ],
)
def test_a_format_that_needs_a_spec_says_so(name, remedy):
    with pytest.raises(InputError, match=remedy):
        read_votes(EXAMPLES / name)


def test_each_wide_column_is_a_dimension():
    counts = example("wide.csv").frame.groupby(["dimension", "outcome"], observed=True).size()
    assert counts["safety"].to_dict() == {"a": 2, "tie": 8, "b": 2}


@pytest.mark.parametrize("name", ["arena.jsonl", "counts.csv"])
def test_both_bad_is_a_tie_unless_dropped(name):
    tied, dropped = example(name), example(name, both_bad="drop")
    assert (len(tied), tied.ledger[0].action) == (12, "counted as ties")
    assert tally(tied) - tally(dropped) == {("Birch", "Cedar", "tie"): 1}
    assert ledger(dropped) == {"both were bad": 1}


@pytest.mark.parametrize("kind", ["jsonl", "json", "parquet", "csv", "frame"])
def test_conversations_are_never_kept(tmp_path, kind):
    frame = pd.read_json(EXAMPLES / "arena.jsonl", lines=True).assign(response="word " * 100)
    source = tmp_path / f"votes.{kind}"
    if kind == "csv":
        frame = frame.assign(conversation_a=frame["response"], conversation_b=frame["response"])
        frame.to_csv(source, index=False)
    elif kind == "parquet":
        frame.to_parquet(source)
    elif kind == "frame":
        source = frame
    else:
        frame.to_json(source, orient="records", lines=kind == "jsonl", indent=kind == "json")
    votes, narrow = read_votes(source), read_votes(source, by="none")
    assert tally(votes) == tally(narrow) == TWELVE
    assert set(votes.unread) == {"conversation_a", "conversation_b", "response"}
    assert "language" in votes.frame
    with pytest.raises(InputError, match="'language' was not read"):
        prepare(narrow, Spec(by=("language",)))


def test_several_sources_of_any_format_are_one(tmp_path):
    pd.read_csv(EXAMPLES / "evalica.csv").to_parquet(tmp_path / "shard.parquet")
    frame = pd.read_csv(EXAMPLES / "canonical.csv")
    votes = read_votes([tmp_path / "shard.parquet", EXAMPLES / "counts.csv", frame])
    assert tally(votes) == {vote: 3 * count for vote, count in TWELVE.items()}
    assert votes.frame["rater_id"].nunique() == 4
    assert [file.name for file in votes.inputs] == ["shard.parquet", "counts.csv"]


def test_the_ledger_names_the_file_among_several(save):
    first, second = save(f"{HEAD}\nx,y,a\n", "1.csv"), save(f"{HEAD}\nx,y,a\nx,x,b\n", "2.csv")
    assert read_votes([first, second]).ledger[0].examples == ("2.csv row 3",)


def test_a_file_given_twice_gets_a_warning():
    with pytest.warns(HumaineWarning, match="count twice"):
        read_votes([EXAMPLES / "canonical.csv"] * 2)


def test_weights_in_only_some_files_are_refused(save):
    files = save(f"{HEAD},weight\nx,y,a,2\n", "1.csv"), save(f"{HEAD}\nx,y,a\n", "2.csv")
    with pytest.raises(InputError, match=r"Add it to '2\.csv'"):
        read_votes(files)


def test_a_frame_is_left_as_it_was():
    frame = pd.DataFrame({"Left": [" x", "y"], "right": ["y", "x"], "winner": "left", "w": 1.0})
    before = frame.copy()
    assert rows(read_votes(frame.set_index("Left"))) == rows(read_votes(frame))
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("dtype", [object, TEXT, "string[python]", "category", "string[pyarrow]"])
def test_any_type_of_text_column(dtype):
    frame = pd.DataFrame({"item_a": ["x", None, "y"], "item_b": ["y", "x", "x"], "outcome": "b"})
    assert rows(read_votes(frame.astype(dtype))) == [("x", "y", "b"), ("y", "x", "b")]


def test_items_that_pandas_made_floats_are_whole_numbers():
    frame = pd.DataFrame({"item_a": [1, None, 2], "item_b": [2, 1, 1], "outcome": "a"})
    assert rows(read_votes(frame)) == [("1", "2", "a"), ("2", "1", "a")]


def test_the_spec_maps_columns_and_outcomes(read):
    votes = read(
        "x,y,verdict,who,Household income\n"
        "p,q,1,u,low\np,q,-1,v,high\np,q,0,v,high\np,q,?,v,high\n",
        columns={
            "item_a": "x",
            "item_b": "y",
            "outcome": "verdict",
            "rater_id": "who",
            "income": "Household income",
        },
        outcomes={1: "a", -1: "b", 0: "tie", "?": "skip"},
    )
    assert [row[2:] for row in rows(votes, "rater_id", "income")] == [
        ("a", "u", "low"),
        ("b", "v", "high"),
        ("tie", "v", "high"),
    ]
    assert ledger(votes) == {"the spec skips the outcome": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("left,right,model_a,model_b,winner\nx,y,p,q,a\n", "could be item_a"),
        ("left,right,winner,choice\nx,y,a,b\n", "could be outcome"),
        ("left,right,winner,worker,judge\nx,y,a,u,v\n", "could be rater_id"),
        (f"{HEAD},Outcome\nx,y,a,b\n", "two columns named"),
        ("x,y,verdict\np,q,left\np,q,right\n", "Its columns are 'x', 'y', 'verdict'"),
        ("winner,loser,tie\nx,y,1\n", "but no setting uses it"),
        ("winner,loser,outcome\nx,y,tie\n", "but no setting uses it"),
        ("item_a,item_b,wins_a,ties\nx,y,1,1\n", "no column 'wins_b'"),
        ("item_a,item_b,wins_a,wins_b\nx,y,1,-1\n", "row 2.*not a count"),
        ("item_a,item_b,wins_a,wins_b\nx,y,1,0.5\n", "row 2.*not a count"),
        ("item_a,item_b,wins_a,wins_b\nx,y,1,\n", "row 2.*is empty"),
        ("item_a,item_b,wins_a,wins_b\nx,y,0,0\n", "every count is 0"),
        ("model_a,model_b,winner_model_a,winner_model_b,winner_tie\nx,y,1,1,0\n", "row 2"),
        ("left,right,winner\nx,y,x\ny,z,x\n", "row 3.*'x' is not known.*'y', 'z'"),
        ("left,right,winner\nB,A,A\nA,B,A\n", "row 2.*winner_is"),
    ],
)
def test_what_could_be_misread_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_items_that_are_called_a_and_b(read):
    text = "left,right,winner\nB,A,A\nA,B,A\n"
    assert column(read(text, winner_is="side"), "outcome") == ["a", "a"]
    assert column(read(text, winner_is="name"), "outcome") == ["b", "a"]
    assert column(read(f"{text}A,C,C\n"), "outcome") == ["b", "a", "b"]


def test_json_numbers_keep_their_spelling(save):
    text = (
        '[{"left": 3.10, "right": 3.1, "winner": 3.10}, {"left": 7, "right": 3.1, "winner": null}]'
    )
    votes = read_votes(save(text, "votes.json"))
    assert rows(votes) == [("3.10", "3.1", "a")]
    assert votes.ledger[0].examples == ("votes.json record 2",)


def test_a_key_that_comes_late_is_read(save):
    vote = {"left": "x", "right": "y", "winner": "left"}
    lines = [json.dumps(vote)] * 300 + [json.dumps(vote | {"worker": "w"})]
    votes = read_votes(save("\n".join(lines), "votes.jsonl"))
    assert column(votes, "rater_id") == [None] * 300 + ["w"]


@pytest.mark.parametrize(
    ("name", "votes", "items", "raters"),
    [
        ("prism_us.csv", 8884, 21, 301),
        ("llmfao.csv", 8931, 59, 124),
        ("cems.csv", 4454, 6, 303),
        ("pudding.csv", 745, 6, 0),
        ("football.csv", 1900, 29, 0),
    ],
)
def test_real_votes_are_what_the_csv_module_reads(real_data, name, votes, items, raters):
    found = read_votes(real_data / name)
    with (real_data / name).open(encoding="utf-8", newline="") as file:
        assert rows(found) == [tuple(row[:3]) for row in list(csv.reader(file))[1:]]
    assert (len(found), found.ledger) == (votes, ())
    assert len(found.frame["item_a"].cat.categories) == items
    assert found.frame.get("rater_id", pd.Series()).nunique() == raters


def test_real_arena_counts(real_data):
    votes = read_votes(real_data / "arena_20240814_counts.csv", both_bad="drop")
    assert (len(votes), ledger(votes)) == (1_374_996, {"both were bad": 295_254})


def test_real_mt_bench_needs_its_outcome_named(real_data):
    path = real_data / "mtbench_human_vs_gpt4.csv"
    with pytest.raises(InputError, match=r"'human_winner'.*\[columns\] outcome"):
        read_votes(path)
    assert len(read_votes(path, columns={"outcome": "human_winner"})) == 1751
