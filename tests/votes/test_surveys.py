"""Rows as surveys write them: ordinals, slots, lists in a cell, several tasks, best and worst."""

import pandas as pd
import pytest

from humaine import InputError, read_votes
from humaine.spec import Spec
from humaine.votes import prepare
from tests.votes.views import column, rows

pytestmark = pytest.mark.filterwarnings("error")

YZX = [("y", "z", "a", 1, 2), ("y", "x", "a", 1, 3), ("z", "x", "a", 2, 3)]
SLOTS = "s1,s2,s3,rank1,rank2,rank3"


def pairs(votes):
    return rows(votes, "rank_a", "rank_b")


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("x,y,z\n3rd choice,1st choice,2nd choice\n", {"ranks": [*"xyz"]}),
        ("x,y,z\nThird,first,Rank 2\n", {"ranks": [*"xyz"]}),
        (
            "x,y,z\nPoor,Good,Fair\n",
            {"scores": [*"xyz"], "recodes": {"score": {"Poor": 1, "Fair": 2, "Good": 3}}},
        ),
        ("id,order\n1,y;z;x;\n", {"places": "order", "separator": ";"}),
        ("id,order\n1,y > z > x\n", {"places": "order", "separator": ">"}),
        ('id,order\n1,"[""y"", ""z"", ""x""]"\n', {"places": "order"}),
        (f"{SLOTS}\nx,y,z,3,1,2\n", {"shown": ["s1", "s2", "s3"], "ranks": SLOTS.split(",")[3:]}),
        ("set,marks\nx|y|z,1|9|5\n", {"shown": "set", "scores": "marks", "separator": "|"}),
        ("rater_id,position,item,points\nr,1,y,25\nr,2,z,18\nr,3,x,15\n", {}),
        ("rater_id,position,item,score\nr,1,y,25\nr,2,z,18\nr,3,x,15\n", {}),
    ],
)
def test_one_ranking_in_many_forms(read, text, settings):
    assert pairs(read(text, by="none", **settings)) == YZX


def test_a_tie_within_a_cell(read):
    votes = read("id,order\n1,x = y > z\n", places="order", separator=">")
    assert pairs(votes) == [("x", "y", "tie", 1, 1), ("x", "z", "a", 1, 3), ("y", "z", "a", 1, 3)]


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("id,order\n1,y;z;x\n", {"places": "order"}, 'separator = ";"'),
        (
            f"{SLOTS}\nx,y,z,3,1,2\nz,x,y,1,2,3\n",
            {"ranks": SLOTS.split(",")[3:], "by": "none"},
            r"shown = \['s1', 's2', 's3'\]",
        ),
        (
            "rater_id,position,item,response\nr,1,x,0\nr,2,y,1\nr,3,z,-1\n",
            {"by": "none"},
            "two columns that could rank the items, 'position' and 'response'",
        ),
        ("x,y\nGood,Poor\n", {"scores": [*"xy"]}, r"\[recodes.score\]"),
        ("rater_id,item,choice\nr,x,best\nr,y,best\nr,z,worst\n", {}, "more than one best"),
        ("rater_id,item,choice\nr,x,1\nr,y,2\nr,z,0\n", {}, r"row 3, the mark '2'.*recodes"),
        ("item1,item2,item3,best,worst\nx,y,z,x,x\n", {}, "both the best and the worst"),
        ("item1,item2,item3,best,worst\nx,y,z,x,w\n", {}, "the worst 'w' is not one of the items"),
        ("item1,item2,item3,best,worst\n3,1,2,1,2\n", {}, "winner_is"),
        ("l1,r1,w1,l2,r2\nx,y,a,x,y\n", {"columns": {"item_a": "l*", "outcome": "w*"}}, "'w2'"),
    ],
)
def test_refusals(read, text, settings, message):
    with pytest.raises(InputError, match=message):
        read(text, **settings)


def test_several_tasks_in_a_row(read):
    text = "rater,sex,Q1_l,Q1_r,Q1,q10 L,Q10_r,Q10\nr,f,x,y,left,y,z,z\ns,m,x,z,tie,x,y,\n"
    names = {"item_a": "Q*_l", "item_b": "Q*_r", "outcome": "Q*"}
    votes = prepare(read(text, columns=names, by=["sex", "task"]), Spec())
    assert rows(votes, "rater_id", "sex", "task") == [
        ("x", "y", "a", "r", "f", "1"),
        ("y", "z", "b", "r", "f", "10"),
        ("x", "z", "tie", "s", "m", "1"),
    ]
    assert (votes.ledger[0].examples, votes.warnings) == (("votes.csv row 3",), ())


def long(header, *marks):
    return header + "".join(f"\nr,1,{item},{m}" for item, m in zip("wxyz", marks, strict=True))


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (long("rater_id,block,item,choice", "worst", "", "best", ""), {}),
        (long("rater_id,block,item,bw", -1, 0, 1, 0), {"columns": {"outcome": "bw"}}),
        (long("rater_id,set,item,best,worst", "0,1", "0,0", "1,0", "0,0"), {}),
        (long("rater_id,set,item,best,worst", *["y,w"] * 4), {}),
        (long("rater_id,question_id,item,position,response", "1,Least", "2,", "3,Most", "4,"), {}),
        ("item1,item2,item3,item4,best,worst\nw,x,y,z,y,w\n", {}),
        ("a,b,c,d,Most,Least\nw,x,y,z,3,1\n", {"shown": [*"abcd"]}),
        ("id,B1,W1\n1,3,1\n", {"sets": {1: [*"wxyz"]}, "columns": {"best": "B*", "worst": "W*"}}),
    ],
)
def test_best_and_worst_in_many_forms(read, text, settings):
    votes = read(text, by="none", **settings)
    assert (votes.source, len(votes)) == ("best-worst", 1)
    assert pairs(votes) == [
        ("y", "x", "a", 1, 2),
        ("y", "z", "a", 1, 2),
        ("y", "w", "a", 1, 4),
        ("x", "z", "tie", 2, 2),
        ("x", "w", "a", 2, 4),
        ("z", "w", "a", 2, 4),
    ]


def test_one_choice_from_a_set_leaves_the_others_unranked(read):
    votes = read("a,b,c,choice\nx,y,z,y\n", shown=[*"abc"])
    assert pairs(votes) == [("y", "x", "a", 1, 0), ("y", "z", "a", 1, 0)]


def test_real_best_and_worst(real_data):
    votes = read_votes(real_data / "bestworst_rice.csv")
    marks = pd.read_csv(real_data / "bestworst_rice.csv")
    best = votes.frame.drop_duplicates("ranking_id")["item_a"]
    assert best.tolist() == marks.loc[marks["choice"] == "best", "item"].tolist()
    assert (len(votes), votes.frame["rater_id"].nunique()) == (630, 90)


def test_a_letter_that_the_spec_leaves_on_the_wrong_side(read):
    text = "black,white,winner\nx,y,B\nx,y,W\n"
    names = {"item_a": "black", "item_b": "white"}
    with pytest.raises(InputError, match="each of the column's labels: 'B', 'W'"):
        read(text, columns=names)
    with pytest.raises(InputError, match="'B', 'W' would all mean that item_b won"):
        read(text, columns=names, outcomes={"W": "b"})
    assert column(read(text, columns=names, outcomes={"B": "a", "W": "b"}), "outcome") == [*"ab"]


@pytest.mark.parametrize(
    ("grades", "levels", "scale"),
    [
        ([1, 2], 5, (-2, -1, 0, 1, 2)),
        ([0, 0], 5, (-2, -1, 0, 1, 2)),
        ([1, 0], [4, 3], (-2, -1, 1, 2)),
    ],
)
def test_a_study_says_how_many_answers_it_offered(grades, levels, scale):
    frame = pd.DataFrame({"grade": grades, "grade_levels": levels, "dimension": [*"pq"]})
    votes = read_votes(frame.assign(item_a="x", item_b="y"), by="none")
    assert (column(votes, "grade"), votes.grades) == (grades, scale)


def test_a_scale_that_is_too_long_is_not_taken_in_silence(read):
    text = "item_a,item_b,grade\nx,y,1\nx,y,2\nx,y,3\n"
    with pytest.warns(UserWarning, match="none of the grades.*favours item_a"):
        read(text, grades=[1, 2, 3, 4, 5])


@pytest.mark.parametrize(
    ("cell", "separator"),
    [
        (str(["x, y", "it's", "3.10"]), None),
        (str(("x, y", "it's", "3.10", None)), ","),
        ("""['x, y' "it's" '3.10']""", None),
        ("""c("x, y", "it's", 3.10, NA)""", None),
        ("[x, y; it's; 3.10]", ";"),
    ],
)
def test_a_list_in_a_cell_as_python_or_r_writes_it(cell, separator):
    votes = read_votes(pd.DataFrame({"order": [cell]}), places="order", separator=separator)
    assert rows(votes) == [("x, y", "it's", "a"), ("x, y", "3.10", "a"), ("it's", "3.10", "a")]


def test_answers_called_left_and_right_are_not_taken_for_the_header_of_tasks(read):
    text = "Q1_l,Q1_r,Q1_c,Q2_l,Q2_r,Q2_c\nx,y,left,y,z,right\n"
    votes = read(text, columns={"item_a": "Q*_l", "item_b": "Q*_r", "outcome": "Q*_c"})
    assert rows(votes) == [("x", "y", "a"), ("y", "z", "b")]


@pytest.mark.parametrize(
    ("cells", "pairs"),
    [
        (["c(2L, 1L)", "1:2", "2:1", "integer(0)"], ["21", "12", "21"]),
        (["[np.str_('x'), np.str_('y')]", "[np.int64(1), np.int64(2)]"], ["xy", "12"]),
        ([r"['\xe9', '\u00e8']"], ["éè"]),
    ],
)
def test_the_short_forms_and_escapes_of_lists(cells, pairs):
    votes = read_votes(pd.DataFrame({"order": cells}), places="order", unlisted="unseen")
    assert [a + b for a, b, _ in rows(votes)] == pairs


@pytest.mark.parametrize("cell", ['[["x", "y"], "z"]', "['z', ['x', 'y']]", 'list(c("x"), "z")'])
def test_a_list_inside_a_list_is_not_taken_for_an_item(cell):
    with pytest.raises(InputError, match="a list inside a list"):
        read_votes(pd.DataFrame({"order": [cell]}), places="order", separator=",")
