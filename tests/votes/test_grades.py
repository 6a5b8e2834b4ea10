"""Grades, as numbers and as labels."""

import pandas as pd
import pytest

from humaine import HumaineWarning, InputError, read_votes
from humaine.spec import Spec
from humaine.votes import prepare
from tests.votes.views import column, ledger, with_columns

pytestmark = pytest.mark.filterwarnings("error")


def graded(grades, **columns):
    return pd.DataFrame({"item_a": "x", "item_b": "y", "grade": grades} | columns)


FIVE, FOUR = (-2, -1, 0, 1, 2), (-2, -1, 1, 2)


@pytest.mark.parametrize(
    ("given", "setting", "grades", "scale"),
    [
        (["+2", "0", "−1", "1.0"], None, [2, 0, -1, 1], FIVE),
        ([2, -1], None, [2, -1], FOUR),
        ([1, -1], None, [1, -1], (-1, 1)),
        (["A much better", "a better", "Tie", "B is better"], None, [2, 1, 0, -1], FIVE),
        (["Strongly prefer B", "slightly prefer A"], None, [-2, 1], FOUR),
        (["much worse", "About the same", "better"], None, [-2, 0, 1], FIVE),
        (["A>>B", "B>A", "A=B"], None, [2, -1, 0], FIVE),
        ([5, 3, 2], [1, 2, 3, 4, 5], [2, 0, -1], FIVE),
        ([1, 3], [4, 3, 2, 1], [2, -1], FOUR),
        ([1, 1], [-2, -1, 0, 1, 2], [1, 1], FIVE),
        (["Yes!", "meh"], {"yes!": 2, "yes": 1, "Meh": -1, "no": -2}, [2, -1], FOUR),
    ],
)
def test_grades_and_their_scale(given, setting, grades, scale):
    votes = prepare(read_votes(graded(given), grades=setting), Spec())
    assert (column(votes, "grade"), votes.grades, votes.warnings) == (grades, scale, ())
    assert column(votes, "outcome") == ["a" if g > 0 else "b" if g else "tie" for g in grades]
    assert votes.frame["grade"].dtype == "int8"


def test_one_to_five_says_how_it_was_read():
    with pytest.warns(HumaineWarning, match=r"grades = \[5, 4, 3, 2, 1\]"):
        assert column(read_votes(graded([1, 2, 3, 4, 5])), "grade") == [*FIVE]


@pytest.mark.parametrize(
    ("given", "setting", "message"),
    [
        ([1, 2, 3], None, "where the middle"),
        ([0, 1], None, "where the middle"),
        ([-1, 1.5], None, "row 1.*'1.5' is not known"),
        (["A better", "dunno"], None, "row 1.*'dunno' is not known"),
        ([-2, 1, 99], None, r"row 2.*missing = \[99\]"),
        ([-2, 1, 50], None, "row 2.*far from the others"),
        ([1, 2, -1, 3, 4, 5], None, r"row 2.*missing = \[-1\]"),
        ([1, 2, -9, 3, 4, 5], None, r"row 2.*missing = \[-9\]"),
        ([-3, -2, -1, 1, 9, 2, 3], None, "row 4.*lopsided"),
        ([1, 6], [1, 2, 3, 4, 5], "row 1.*not on the spec's scale"),
        ([2, 0], [-2, -1, 1, 2], "row 1.*no middle"),
        ([1], ["good", "bad"], "give each label its grade"),
        ([1], {"good": 2, "bad": -1}, "from -K to K"),
    ],
)
def test_refusals(given, setting, message):
    with pytest.raises(InputError, match=message):
        read_votes(graded(given), grades=setting)


def test_empty_and_skipped_grades_are_in_the_ledger():
    votes = read_votes(graded(["2", "-1", "", "?"]), outcomes={"?": "skip"})
    assert ledger(votes) == {"the outcome is empty": 1, "the spec skips the outcome": 1}


def test_beside_an_outcome_a_grade_is_an_attribute_unless_a_setting_says_otherwise():
    votes = prepare(read_votes(with_columns(grade=[1, 2])), Spec(by=("grade",)))
    assert (column(votes, "grade"), votes.grades) == (["1", "2"], ())
    frame = with_columns(outcome=[*"ab"], grade=[2, -1])
    for settings in ({"grades": FOUR}, {"columns": {"outcome": ""}}):
        assert read_votes(frame, **settings).grades == FOUR
    with pytest.raises(InputError, match=r"row 0.*against the row's outcome"):
        read_votes(frame, grades=FOUR[::-1])


@pytest.mark.parametrize("setting", [None, FOUR])
@pytest.mark.parametrize(
    "columns",
    [{"grade": [2, -1, 0, -1]}, {"grade": [2, -1, None, None], "outcome": ["", "", "tie", "b"]}],
)
def test_graded_and_ungraded_dimensions(columns, setting):
    votes = read_votes(graded(0, dimension=[*"ppqq"]).assign(**columns), grades=setting)
    assert (column(votes, "grade"), votes.grades) == ([2, -1, 0, -1], FOUR)
    assert column(votes, "outcome") == ["a", "b", "tie", "b"]


def test_a_plain_win_is_not_taken_for_a_slight_one():
    with pytest.raises(InputError, match="has no grade"):
        read_votes([graded([2, -1]), with_columns(z=[1])])


def test_any_column_of_outcomes_can_hold_grades():
    frame = pd.DataFrame({"left": ["x"], "right": "y", "clear": 1, "kind": 4})
    votes = read_votes(frame, wide=["clear", "kind"], grades=[1, 2, 3, 4, 5])
    assert column(votes, "grade") == [-2, 1]


def test_a_table_of_raters_does_not_touch_the_grades():
    raters = pd.DataFrame({"rater_id": ["r"], "grade": [9]})
    assert column(read_votes(graded([2, -1], rater_id="r"), raters=raters), "grade") == [2, -1]


@pytest.mark.parametrize(
    ("name", "top"), [("ribbon_graded.csv", 3), ("tournesol_graded.csv.gz", 10)]
)
def test_real_grades(real_data, name, top):
    votes = read_votes(real_data / name)
    assert votes.grades == tuple(range(-top, top + 1))
    assert column(votes, "grade") == pd.read_csv(real_data / name)["grade"].tolist()


def test_totals_and_gaps_set_no_scale(read):
    votes = read("item_a,item_b,grade\nx,y,2\nx,y,-1\nx,y,2\nx,y,NA\nTotal,,3\n")
    assert votes.grades == FOUR
    assert ledger(votes) == {"the outcome is empty": 1, "an item name is empty": 1}
