"""Filters and platforms' marks apply before any value is interpreted, in every layout."""

import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from humaine import HumaineWarning, InputError, read_votes
from humaine.spec import Spec
from humaine.votes import prepare
from tests.votes.views import HEAD, column, ledger, rows, tally, with_columns

pytestmark = pytest.mark.filterwarnings("error")

# For each layout: its header, the rows of a vote, a row that would be refused, and its settings.
LAYOUTS = {
    "pairs": (HEAD, ["x,y,a"], "x,y,q", {}),
    "weights": (f"{HEAD},weight", ["x,y,a,1"], "x,y,a,heavy", {}),
    "counts": ("item_a,item_b,wins_a,wins_b", ["x,y,1,0"], "x,y,many,?", {}),
    "two scores": ("item_a,item_b,score_a,score_b", ["x,y,2,1"], "x,y,w/o,", {}),
    "grades": ("item_a,item_b,grade", ["x,y,2"], "x,y,500", {"grades": [-2, -1, 1, 2]}),
    "wide": ("left,right,q", ["x,y,left"], "x,y,space", {"wide": ["q"]}),
    "questions": ("Q1", ["x"], "q", {"questions": {"Q1": {"a": "x", "b": "y"}}}),
    "long": ("rater_id,item,rank", ["r,x,1", "r,y,2"], "r,,q", {}),
    "places": ("p,q", ["x,y"], "z,z", {"places": ["p", "q"]}),
    "ranks": ("x,y", ["1,2"], "0,q", {"ranks": ["x", "y"]}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_row_that_is_filtered_out_is_never_interpreted(read, layout):
    header, vote, junk, settings = LAYOUTS[layout]
    lines = [f"kind,{header}", f"page,{junk}", *(f"trial,{row}" for row in vote)]
    for chosen in ({"keep": {"kind": "trial"}}, {"drop": {"kind": "page"}}):
        votes = read("\n".join(lines), by="none", **settings, **chosen)
        assert (rows(votes), [*ledger(votes).values()]) == ([("x", "y", "a")], [1])


@pytest.mark.parametrize(
    ("layout", "by"),
    [
        *((layout, "an attribute") for layout in LAYOUTS),
        ("pairs", "a label"),
        ("long", "Prolific's status"),
    ],
)
def test_nor_is_a_row_that_a_joined_table_filters_out(read, save, layout, by):
    header, vote, junk, settings = LAYOUTS[layout]
    header = header.replace("rater_id", "ranking_id")
    lines = [f"rater_id,{header}", f"tester,{junk}", *(f"voter,{row}" for row in vote)]
    table = save("rater_id,kind,Status\ntester,page,RETURNED\nvoter,trial,APPROVED\n", "kinds.csv")
    chosen = {
        "an attribute": {
            "raters": pd.read_csv(table).drop(columns="Status"),
            "drop": {"kind": "page"},
        },
        "a label": {"labels": {"file": table, "on": "rater_id"}, "keep": {"kind": "trial"}},
        "Prolific's status": {"raters": table},
    }
    votes = read("\n".join(lines), by="none", **settings, **chosen[by])
    assert (rows(votes), [*ledger(votes).values()]) == ([("x", "y", "a")], [1])


def test_raters_who_are_filtered_out_put_no_candidates_on_the_ballot(read):
    text = "rater_id,first,second,third\np,x,y,\nq,y,,\nr,u,v,w\n"
    raters = pd.DataFrame({"rater_id": [*"pqr"], "ward": ["north", "north", "south"]})
    votes = read(text, raters=raters, keep={"ward": "north"}, unlisted="last")
    assert rows(votes) == [("x", "y", "a"), ("y", "x", "a")]


@pytest.mark.parametrize(
    "settings",
    [
        {"wide": ["taste", "why"], "drop": {"dimension": "why"}},
        {
            "questions": {"taste": {"a": "x", "b": "y"}, "why": {"a": "z", "b": "y"}},
            "keep": {"item_a": "x"},
        },
    ],
)
def test_a_filter_takes_single_questions_out_of_a_wide_row(read, settings):
    votes = read("left,right,taste,why\nx,y,left,too sweet\n", **settings)
    assert (rows(votes), [*ledger(votes).values()]) == ([("x", "y", "a")], [1])


def test_a_file_without_the_column_has_none_of_the_values_that_are_kept(save):
    files = [save(f"{HEAD},wave\nx,y,a,2\n", "new.csv"), save(f"{HEAD}\nx,y,q\n", "old.csv")]
    assert rows(read_votes(files, keep={"wave": 2})) == [("x", "y", "a")]


def test_ids_that_a_table_brings_do_not_regroup_the_rows_of_rankings(read, save):
    text = "conversation_id,item,rank\nc,x,1\nc,y,2\nd,x,2\nd,y,1\n"
    prompts = save("conversation_id,prompt_id\nc,p\nd,p\n", "prompts.csv")
    votes = read(text, labels={"file": prompts, "on": "conversation_id"})
    assert rows(votes, "prompt_id") == [("x", "y", "a", "p"), ("y", "x", "a", "p")]


def test_only_votes_are_counted_as_kept_without_a_rater():
    frame = with_columns(rater_id=[*"pqq"], outcome=["a", "a", None])
    with pytest.warns(HumaineWarning, match="1 do not match"):
        votes = read_votes(frame, raters=pd.DataFrame({"rater_id": ["p"], "sex": "f"}))
    assert ledger(votes) == {
        "the outcome is empty": 1,
        "the rater is not in the table of raters": 1,
    }
    assert set(votes.frame) == {*HEAD.split(","), "dimension", "count", "rater_id", "sex"}


@given(st.lists(st.tuples(st.sampled_from("pq"), st.integers(0, 3), st.integers(0, 3)), max_size=6))
def test_filtered_counts_are_all_in_the_ledger(counted):
    frame = pd.DataFrame([("p", 1, 0), *counted], columns=["kind", "wins_a", "wins_b"])
    votes = read_votes(frame.assign(item_a="x", item_b="y"), keep={"kind": "p"})
    totals = frame.set_index("kind").sum(axis="columns")
    assert (len(votes), sum(ledger(votes).values())) == (
        totals[["p"]].sum(),
        totals.drop("p").sum(),
    )


@pytest.mark.parametrize(
    ("settings", "outcomes"),
    [
        ({"drop": {"winner": "skip"}}, ["a", "tie", "tie"]),
        ({"drop": {"outcome": ["skip", "tie"]}}, ["a"]),
        ({"keep": {"outcome": ["tie"]}}, ["tie", "tie"]),
        ({"keep": {"winner": "model_a"}}, ["a"]),
    ],
)
def test_a_filter_on_the_outcome(read, settings, outcomes):
    text = "model_a,model_b,winner\nx,y,model_a\nx,y,skip\nx,y,tie\nx,y,tie (bothbad)\n"
    votes = read(text, **settings)
    assert column(votes, "outcome") == outcomes
    assert column(prepare(votes, Spec(exclude={"items": ()})), "outcome") == outcomes


def test_a_filter_takes_whole_rankings_or_single_items(read):
    text = "ranking_id,item,rank,sex\n1,x,1,f\n1,y,2,\n1,z,0,\n2,x,1,m\n2,y,2,\n"
    votes = read(text, keep={"sex": "f"}, drop={"rank": 0})
    assert rows(votes) == [("x", "y", "a")]
    assert [(entry.action, entry.rows) for entry in votes.ledger] == [
        ("left out", 1),
        ("shortened", 1),
    ]


def test_a_filter_waits_for_gaps_that_a_table_of_raters_fills():
    frame = with_columns(rater_id=[*"pqr"], sex=["f", None, None])
    raters = pd.DataFrame({"rater_id": [*"pqr"], "sex": [*"ffm"]})
    assert column(read_votes(frame, raters=raters, keep={"sex": "f"}), "rater_id") == ["p", "q"]


def test_rows_that_are_filtered_out_still_show_which_number_is_the_day(read):
    text = f"{HEAD},time,kind\nx,y,a,25/01/2025,page\nx,y,a,01/02/2025,trial\n"
    assert column(read(text, keep={"kind": "trial"}, period="month"), "period") == ["2025-02"]


QUALTRICS = 'Status,DistributionChannel,ResponseId,Q_1,Q_2\nl,l,l,l,l\n"{""ImportId"":""s""}",,,,\n'


@pytest.mark.parametrize(
    ("response", "preview"),
    [
        ("IP Address,anonymous", "Survey Preview,"),
        ("0,anonymous", "1,preview"),
        ("IP-Adresse,anonymous", "Umfragevorschau,"),
        ("Adres IP,email", "Podgląd ankiety,preview"),
    ],
)
def test_qualtrics_previews_in_any_layout_and_language(read, response, preview):
    text = f"{QUALTRICS}{preview},R1,1,junk\n{response},R2,2,1\n"
    votes = prepare(read(text, ranks=["Q_1", "Q_2"]), Spec())
    assert rows(votes, "rater_id") == [("Q_2", "Q_1", "a", "R2")]
    assert (ledger(votes), votes.warnings) == ({"a survey preview": 1}, ())


def test_a_status_in_unknown_words_needs_a_filter(read):
    text = f"{QUALTRICS}Podgląd,,R1,1,2\nAdres IP,,R2,2,1\n"
    with pytest.raises(InputError, match=r"'Podgląd', 'Adres IP'.*\[keep\] Status"):
        read(text, ranks=["Q_1", "Q_2"])
    assert len(read(text, ranks=["Q_1", "Q_2"], keep={"Status": "Adres IP"})) == 1


def test_mechanical_turks_short_rows_and_rejections(read):
    text = (
        "WorkerId,AssignmentStatus,left,right,winner,Approve,Reject\n"
        "w,Approved,x,y,left\nv,Rejected,x,y,???\nu,Submitted,x,y,right,x\n"
    )
    votes = read(text)
    assert rows(votes, "rater_id") == [("x", "y", "a", "w"), ("x", "y", "b", "u")]
    assert ledger(votes) == {"the assignment was rejected": 1}


def test_only_columns_that_play_no_part_may_go_unwritten(read):
    assert len(read(f"{HEAD},reviewer_note\nx,y,a\nx,y,b\n")) == 2
    with pytest.raises(InputError, match="does not line up"):
        read(f"{HEAD},weight\nx,y,a\nx,y,b\n")


def label_studio(*annotations):
    results = [[{"from_name": k, "value": v} for k, v in one.items()] for one in annotations]
    task = {"data": {"left": "x", "right": "y"}, "annotations": [{"result": r} for r in results]}
    return json.dumps([task, task])


def test_label_studios_choices(save):
    text = label_studio(*({"best": {"choices": [label]}} for label in ("Left", "Tie", "Right")))
    votes = read_votes(save(text, "tasks.json"))
    assert [row[2:] for row in rows(votes, "dimension")][:3] == [
        (outcome, "best") for outcome in ("a", "tie", "b")
    ]


def test_choices_beside_pairwise_are_no_votes_unless_they_say_tie(save):
    text = label_studio(
        {"best": {"selected": "left"}, "why": {"choices": ["Shorter"]}},
        {"neither": {"choices": ["Tie"]}},
    )
    votes = read_votes(save(text, "tasks.json"))
    assert tally(votes) == {("x", "y", "a"): 2, ("x", "y", "tie"): 2}
    assert (set(column(votes, "dimension")), [*ledger(votes).values()]) == ({"best"}, [2])


def test_votes_whose_rater_saw_a_name_are_counted_by_item():
    frame = with_columns(name_shown=["a", "b", "both", "none", None, "a"])
    votes = read_votes(frame, by="none")
    assert len(votes) == 2
    assert ledger(votes) == {
        "the rater was shown the name of 'x'": 2,
        "the rater was shown the name of 'y'": 1,
        "the rater was shown the name of 'x' and 'y'": 1,
    }
    assert len(read_votes(frame, ignore="name_shown")) == 6
    assert len(read_votes(frame, drop={"name_shown": "both"})) == 5


@pytest.mark.parametrize("choice", ["tie", "drop"])
def test_both_bad_is_counted_for_each_item_after_the_filters(choice):
    frame = with_columns(
        item_b=[*"yyzzy"],
        outcome=["both_bad", "a", "both_bad", "both_bad", "both_bad"],
        count=[2, 3, 1, 7, 5],
        time=["2025-03-01"] * 3 + ["2020-01-01", "2025-03-01"],
        judged_by=[None] * 4 + ["a model"],
    )
    table = read_votes(frame, both_bad=choice, since="2025-01-01").both_bad
    assert table.to_numpy().tolist() == [
        ["overall", "x", 3, 6],
        ["overall", "y", 2, 5],
        ["overall", "z", 1, 1],
    ]
