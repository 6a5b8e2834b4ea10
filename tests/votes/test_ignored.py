"""Columns and settings that would be ignored, and might change the answer."""

import pandas as pd
import pytest

from humaine import HumaineWarning, InputError, read_votes
from humaine.spec import Spec
from humaine.votes import prepare, read_needed
from tests.votes.views import EXAMPLES, HEAD, ledger, tally, with_columns

pytestmark = pytest.mark.filterwarnings("error")

COUNTS = "item_a,item_b,wins_a,wins_b"


@pytest.fixture(params=["every column", "only those needed"])
def read(request, save):
    by = {} if request.param == "every column" else {"by": "none"}
    return lambda text, **settings: read_votes(save(text), **by | settings)


@pytest.mark.parametrize("name", ["Freq", "n", "wins", "votes", "Num Votes", "n_judgments"])
def test_a_count_under_another_name(read, name):
    text = f"winner,loser,{name}\nx,y,90\ny,x,10\ny,z,0\n"
    with pytest.raises(InputError, match=f'count = "{name}"'):
        read(text)
    assert tally(read(text, columns={"count": name})) == {("x", "y", "a"): 90, ("y", "x", "a"): 10}
    assert len(read(text, ignore=name)) == len(read(text, columns={"count": ""})) == 3


@pytest.mark.parametrize(
    "text",
    [
        f"{HEAD},frequency\nx,y,a,440\nx,y,a,880\n",
        f"{HEAD},n\nx,y,a,1\nx,y,b,2\nx,z,b,3\n",
        f"{HEAD},rater_id,votes\nx,y,a,r,2\nx,z,b,r,2\n",
        f"{HEAD},rater_id,frequency\nx,y,a,r,0\nx,z,b,r,0\nx,y,b,s,4\n",
        f"{HEAD},valid\nx,y,a,yes\nx,y,b,\n",
        f"{HEAD},Valid\nx,y,a,WAHR\nx,y,b,FALSCH\n",
        f"{HEAD},grade\nx,y,a,2\nx,y,b,-1\n",
    ],
)
def test_what_only_may_matter_gets_a_warning(read, text):
    name = text.split("\n")[0].split(",")[-1]
    with pytest.warns(HumaineWarning, match=f"'{name}' of votes.csv may"):
        assert tally(read(text)) == tally(read(text, ignore=name))


@pytest.mark.parametrize(
    "text",
    [
        f"{HEAD},n\nx,y,a,1\n",
        f"{HEAD},frequency,token_count\nx,y,a,0.31,200\n",
        f"{COUNTS},total,tie_rate\nx,y,3,1,4,0.2\n",
        f"{HEAD},is_tie,valid\nx,y,tie,1,TRUE\nx,y,a,0,TRUE\n",
        f"{HEAD},draw,status,grade\nx,y,a,32,student,9\n",
    ],
)
def test_what_cannot_matter_is_let_be(read, text):
    assert read(text).warnings == ()


@pytest.mark.parametrize("name", ["undecided", "neutral", "n_ties", "No preference"])
def test_counted_ties_under_another_name(read, name):
    text = f"{COUNTS},{name}\nx,y,3,1,6\n"
    with pytest.raises(InputError, match=f'ties = "{name}"'):
        read(text)
    assert tally(read(text, columns={"ties": name}))["x", "y", "tie"] == 6


@pytest.mark.parametrize(
    "text",
    [
        f"{HEAD},Draw\nx,y,b,no\nx,y,a,yes\n",
        "left,right,winner,is_tie\nx,y,left,0\nx,y,,1\n",
        "winner,loser,drawn\nx,y,\nx,y,x\n",
        "winner,loser,count,undecided\nx,y,5,0\ny,x,1,7\n",
    ],
)
def test_marked_ties_are_not_taken_for_wins(read, text):
    with pytest.raises(InputError, match=r"mark ties, as in votes\.csv row 3"):
        read(text)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("Valid", "TRUE", "FALSE"),
        ("is_spam", 0, 1),
        ("include", "Y", "N"),
        ("excluded", "", "x"),
        ("validity", "ok", "invalid"),
    ],
)
def test_a_mark_of_validity(read, name, good, bad):
    text = f"{HEAD},{name}\nx,y,a,{good}\nx,y,b,{bad}\n"
    with pytest.raises(InputError, match=rf'row 3.*\[drop\] "{name}" = \["{bad}"\]'):
        read(text)
    votes = read(text, drop={name: bad})
    assert (tally(votes), sum(ledger(votes).values())) == ({("x", "y", "a"): 1}, 1)


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (f"{HEAD},Draw\nx,y,a,yes\n", {"columns": {"ties": "Draw"}}, "'columns.ties' would do"),
        (f"{COUNTS},k\nx,y,1,1,2\n", {"columns": {"count": "k"}}, "'columns.count' would do"),
        ("winner,loser\nx,y\n", {"outcomes": {"1": "a"}}, "'outcomes' would do"),
        (f"{COUNTS}\nx,y,1,1\n", {"grades": [-1, 1]}, "'grades' would do"),
        (f"{HEAD}\nx,y,a\n", {"sheet": "March"}, "'sheet' would do"),
        (f"{HEAD}\nx,y,a\n", {"columns": {"prompt_id": "task"}}, "no column 'task'"),
        (f"{HEAD}\nx,y,a\n", {"columns": {"rater_id": "who"}}, "no column 'who'"),
        (f"{HEAD}\nx,y,a\n", {"wide": ["best"]}, "no column 'best'"),
        (f"{HEAD}\nx,y,a\n", {"time_format": "%d"}, "no file has a column 'time'"),
        (f"{HEAD}\nx,y,a\n", {"ignore": "note"}, "no column 'note'"),
        (
            f"{HEAD},region\nx,y,a,n\n",
            {"by": "region", "recodes": {"regoin": {"n": "N"}}},
            "mean 'region'",
        ),
    ],
)
def test_a_setting_that_fits_no_file(read, text, settings, message):
    with pytest.raises(InputError, match=message):
        read(text, **settings)


def test_a_setting_need_fit_only_one_file(save):
    files = [save(f"{COUNTS},even\nx,y,0,0,2\n", "1.csv"), save(f"{HEAD}\nx,y,tie\n", "2.csv")]
    assert tally(read_votes(files, columns={"ties": "even"})) == {("x", "y", "tie"): 3}


def test_one_line_lists_the_columns_not_used():
    frame = with_columns(age=[20, 40], note="n", wins_a=1, question_id="q", time="2025-03-01", z=1)
    spec = Spec(by=("age",), keep={"z": ("1",)})
    for votes in (read_votes(frame, keep={"z": 1}), read_needed(frame, spec)):
        (line,) = prepare(prepare(votes, spec), spec).warnings
        assert sorted(line.split("'")[1::2]) == ["note", "time", "wins_a"]
    assert prepare(read_votes(pd.read_csv(EXAMPLES / "evalica.csv")), Spec()).warnings == ()


def test_a_total_shows_which_column_holds_the_ties(read):
    text = f"{COUNTS},year,r_ij,t_ij\nx,y,20,5,1970,60,35\nx,z,15,5,1970,50,30\n"
    with pytest.raises(InputError, match=r"'t_ij'.*'r_ij' leaves over.*ties = \"t_ij\""):
        read(text)
    assert tally(read(text, columns={"ties": "t_ij"}))["x", "y", "tie"] == 35
    assert len(read(text, ignore="t_ij")) == 45


def test_counts_that_miss_their_total(read):
    with pytest.raises(InputError, match=r"'total'.*more votes than the wins and ties.*row 3"):
        read(f"{COUNTS},total\nx,y,3,1,4\nx,z,3,1,9\n")
