"""Joins, filters and the stacking of questions come early, and must not change what a row means."""

import pandas as pd
import pytest

from humaine import HumaineWarning, InputError, read_votes
from tests.votes.views import HEAD, column, ledger, rows, with_columns

pytestmark = pytest.mark.filterwarnings("error")

LONG = "ranking_id,rater_id,item,rank,chat,age\n1,r,x,1,c,20\n1,r,y,2,,\n2,s,y,1,d,60\n2,s,x,2,,\n"
MATCHES = "home_team,away_team,result\nx,y,H\nx,z,A\n"
PROLIFIC = pd.DataFrame(
    {"Submission id": [1, 2], "Participant id": ["r", "s"], "Status": ["APPROVED", "ACTIVE"]}
)


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (f"{HEAD}\nx,y,a\nx,z,x\nx,z,z\nx,y,q\n", {}),
        (f"{HEAD}\nx,y,a\nx,z,1\nx,z,2\n", {"winner_is": "side"}),
        ("home_team,away_team,result\nx,y,H\nx,z,H\ny,z,A\ny,z,D\n", {}),
        ("item_a,item_b,fun,use\nx,y,a,b\nx,z,z,x\n", {"wide": {"fun": "fun", "use": "use"}}),
    ],
)
def test_keeping_an_outcome_keeps_all_of_its_spellings(read, text, settings):
    votes = read(text, keep={"outcome": "a"}, **settings)
    assert rows(votes) == [("x", "y", "a"), ("x", "z", "a")]


def test_a_is_still_the_away_team_where_a_filter_leaves_no_home_win(read):
    votes = read(f"{MATCHES}y,z,D\n", drop={"result": "H"})
    assert rows(votes) == [("x", "z", "b"), ("y", "z", "tie")]
    with pytest.raises(InputError, match="could mean the away team"):
        read(MATCHES, drop={"result": "H"})
    assert rows(read(MATCHES, drop={"result": "H"}, outcomes={"A": "b"})) == [("x", "z", "b")]


def test_a_key_on_one_row_of_a_ranking_joins_the_whole_ranking(read, save):
    labels = {"file": save("chat,topic\nc,maths\n", "topics.csv"), "on": "chat"}
    votes = read(LONG, labels=labels)
    assert column(votes, "topic") == ["maths", None]
    assert ledger(votes) == {"chat is not in topics.csv": 1}


def test_labels_are_not_joined_on_a_key_that_differs_inside_a_ranking(read, save):
    labels = {"file": save("item,retired\nx,yes\n", "items.csv"), "on": "item"}
    with pytest.raises(InputError, match="row 3, the item 'y' differs"):
        read(LONG, labels=labels, drop={"retired": "yes"})


def test_a_value_on_one_row_of_a_ranking_is_no_gap_for_the_raters_table(read):
    raters = pd.DataFrame({"rater_id": ["r", "s"], "age": [21, 60]})
    assert column(read(LONG, raters=raters), "age") == ["20", "60"]


@pytest.mark.parametrize("name", ["rater_id", "dimension"])
def test_a_rater_or_dimension_on_one_row_does_not_split_its_ranking(read, name):
    votes = read(f"ranking_id,{name},item,rank\n1,r,x,1\n1,,y,2\n1,,z,3\n")
    assert rows(votes, name) == [("x", "y", "a", "r"), ("x", "z", "a", "r"), ("y", "z", "a", "r")]


def test_raters_are_joined_on_an_id_that_stands_on_one_row(read):
    raters = pd.DataFrame({"rater_id": ["r", "s"], "Status": ["APPROVED", "RETURNED"]})
    text = "ranking_id,rater_id,item,rank\n1,r,x,1\n1,,y,2\n2,s,y,1\n2,,x,2\n"
    votes = read(text, raters=raters)
    assert (rows(votes), ledger(votes)) == ([("x", "y", "a")], {"the submission was returned": 1})


def test_a_raters_date_has_no_say_in_the_times_of_the_votes():
    files = [
        with_columns(rater_id=["r"], time="2025-01-01"),
        with_columns(rater_id=["s"], date="2025-02-01"),
    ]
    raters = pd.DataFrame({"rater_id": ["r", "s"], "date": ["2020-01-01", "2025-02-01"]})
    assert len(read_votes(files, raters=raters, since="2024-01-01")) == 2


def test_a_filter_does_not_make_a_code_of_a_joined_value():
    raters = pd.DataFrame({"rater_id": [*"rst"], "age": [20, 99, 60], "town": [*"uuv"]})
    frame = with_columns(rater_id=[*"rst"])
    votes = read_votes(frame, raters=raters, missing=[99], keep={"town": "u"})
    assert column(votes, "age") == ["20", "99"]


def test_the_advice_on_an_unknown_status_works():
    frame = with_columns(rater_id=["r", "s"])
    with pytest.warns(HumaineWarning, match=r"\[drop\] Status"):
        read_votes(frame, raters=PROLIFIC)
    assert column(read_votes(frame, raters=PROLIFIC, drop={"Status": "ACTIVE"}), "rater_id") == [
        "r"
    ]
    with pytest.warns(HumaineWarning, match=r"\[exclude\] raters"):
        read_votes(frame.assign(Status="IP Address"), raters=PROLIFIC)


def test_a_column_of_counts_is_noticed_beside_several_questions(read):
    wide = {"fun": "fun", "use": "use"}
    text = "item_a,item_b,fun,use,{}\nx,y,a,b,{}\nx,y,b,b,{}\nx,y,b,a,{}\n"
    with pytest.raises(InputError, match=r"'Freq'.*seems to count"):
        read(text.format("Freq", 3, 9, 4), wide=wide)
    with pytest.warns(HumaineWarning, match="may count"):  # These only number the rows.
        read(text.format("n", 1, 2, 3), wide=wide)


def test_a_code_in_one_side_of_a_covariate_is_refused():
    frame = with_columns(size_a=[3, 999, 4], size_b=[1, 2, 5])
    with pytest.raises(InputError, match="the size_a '999' looks like a code"):
        read_votes(frame, covariates="size")
    assert len(read_votes(frame, covariates="size", missing=[])) == 3


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("date,p,q\n2020-01-01,old,\n2025-01-01,x,y\n", {"places": ["p", "q"]}),
        ("date,x,y\n2020-01-01,1,\n2025-01-01,1,2\n", {"ranks": ["x", "y"]}),
    ],
)
def test_rankings_outside_the_dates_need_no_setting_for_unlisted_items(read, text, settings):
    assert rows(read(text, since="2025-01-01", **settings)) == [("x", "y", "a")]


def test_an_offset_may_stand_before_the_year():
    times = ["Tue Feb 11 23:15:02 -0800 2025", "Tue Feb 11 23:15:02 +0000 2025"]
    assert column(
        read_votes(with_columns(time=times, zone=[*"uv"]), since="2025-02-12"), "zone"
    ) == ["u"]
