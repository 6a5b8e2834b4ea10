"""What a selector records, as votes for a fit."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import humaine
from humaine import HumaineWarning, InputError, PairSelector
from humaine.pairing import Voted
from tests.pairing.voting import ITEMS, trained

SHOWN = ["item_a", "item_b", "outcome"]


def rows(votes, *more):
    table = votes.frame[[*SHOWN, *more]].astype(object)
    return table.where(table.notna(), None).to_numpy().tolist()


@pytest.fixture(params=["method", "file"])
def read(request, tmp_path):
    """Both ways from a selector to its votes."""

    def from_file(selector, spec=None):
        selector.save(tmp_path / "selector.jsonl")
        return humaine.read_votes(tmp_path / "selector.jsonl", spec)

    return PairSelector.votes if request.param == "method" else from_file


def test_votes_have_their_raters_prompts_dimensions_and_groups(read):
    selector = PairSelector(["3.10", "b"], dimension="trust")
    pair = selector.assign("r1", {"age": "55+", "side": "left: far"})
    selector.record("3.10", "b", "a", assignment=pair, prompt=7)
    selector.record("b", "3.10", "tie", assignment=pair, dimension="style")
    selector.record("b", "3.10", "b", groups=["north", "weight: heavy"])
    columns = ["dimension", "rater_id", "prompt_id", "age", "side", "group", "weight_group"]
    assert rows(read(selector), *columns) == [
        ["3.10", "b", "a", "trust", "r1", "7", "55+", "left: far", None, None],
        ["b", "3.10", "tie", "style", "r1", None, "55+", "left: far", None, None],
        ["b", "3.10", "b", "trust", None, None, None, None, "north", "heavy"],
    ]


def test_a_vote_that_lost_a_race_or_was_erased_is_left_out(read):
    selector = PairSelector(["a", "b"])
    selector.assign("r1", id="x")
    selector.apply(Voted("a", "b", "a", assignment="x"))
    selector.apply(Voted("a", "b", "b", assignment="x"))
    selector.record("a", "b", "tie", rater="leaver")
    selector.erase("leaver")
    assert rows(read(selector)) == [["a", "b", "a"]]


def test_grades_are_kept_whole_and_steer_by_their_sign(read):
    graded = PairSelector(list("abc"))
    plain = PairSelector(list("abc"))
    for a, b, grade, outcome in [("a", "b", 2, "a"), ("b", "c", -1.0, "b"), ("c", "a", 0, "tie")]:
        graded.record(a, b, grade)
        plain.record(a, b, outcome)
    graded.record("a", "c", np.int8(-2))
    plain.record("a", "c", "b")
    votes = read(graded)
    assert (votes.grades, votes.frame["grade"].tolist()) == ((-2, -1, 0, 1, 2), [2, -1, 0, -2])
    assert graded.chances().equals(plain.chances())


def test_one_dimension_may_be_graded_and_another_not(read):
    selector = PairSelector(["a", "b"])
    for grade, outcome in [(2, "b"), (-1, "tie"), ("both_bad", "a")]:
        selector.record("a", "b", grade)
        selector.record("a", "b", outcome, dimension="style")
    assert read(selector).frame["grade"].tolist() == [2, -1, -1, 0, 0, 1]


def test_first_grades_that_all_favour_a_are_not_taken_for_a_scale_from_one():
    selector = PairSelector(["a", "b"])
    for grade in range(1, 6):
        selector.record("a", "b", grade)
    assert selector.votes().frame["grade"].tolist() == [1, 2, 3, 4, 5]


def test_grades_that_never_favour_b_bring_a_warning():
    selector = PairSelector(["a", "b"])
    for number in range(99):
        selector.record("a", "b", 1 + number % 5)
    with pytest.warns(HumaineWarning, match="None of 100 grades favours"):
        selector.record("a", "b", 3)


def test_grades_beside_plain_wins_are_read_as_wins_with_a_warning(read):
    selector = PairSelector(["a", "b"])
    selector.record("a", "b", "a")
    selector.record("a", "b", -2)
    with pytest.warns(HumaineWarning, match="Only some of the wins on 'overall'"):
        votes = read(selector)
    assert (rows(votes), votes.grades) == ([["a", "b", "a"], ["a", "b", "b"]], ())


def test_both_bad_is_a_tie_that_a_spec_can_drop(read):
    selector = PairSelector(["a", "b"])
    for outcome in ("a", "both_bad", "both bad", "tie"):
        selector.record("a", "b", outcome)
    assert read(selector).frame["outcome"].tolist() == ["a", "tie", "tie", "tie"]
    assert read(selector, {"both_bad": "drop"}).frame["outcome"].tolist() == ["a", "tie"]


@pytest.mark.parametrize(("first", "second"), [(2, 1), ("tie", "both_bad")])
def test_another_grade_on_the_same_assignment_is_refused(first, second):
    selector = PairSelector(["a", "b"])
    pair = selector.assign()
    selector.record("a", "b", first, assignment=pair)
    with pytest.raises(InputError, match="different vote"):
        selector.record("a", "b", second, assignment=pair)


@pytest.mark.parametrize("outcome", [True, 0.5, np.nan, np.inf, 101, "2", None, ["a"]])
def test_what_is_no_grade_is_refused(outcome):
    with pytest.raises(InputError, match="whole grade"):
        PairSelector(["a", "b"]).record("a", "b", outcome)


def test_a_selector_without_votes_says_so(read):
    selector = PairSelector(ITEMS)
    selector.assign()
    with pytest.raises(InputError, match="recorded no votes"):
        read(selector)


def test_earlier_grades_carry_over():
    selector = PairSelector(["a", "b"])
    selector.start_from(pd.DataFrame({"item_a": "a", "item_b": "b", "grade": [-2, 1, 2]}))
    assert selector.votes().frame["grade"].tolist() == [-2, 1, 2]


def test_earlier_winners_and_losers_do_not_become_a_liking_for_the_first_side():
    selector = PairSelector(["a", "b"])
    selector.start_from(pd.DataFrame({"winner": [*"ab"], "loser": [*"ba"], "count": [3000, 1000]}))
    frame = selector.votes().frame
    winner = frame["item_a"].where(frame["outcome"] == "a", frame["item_b"])
    assert frame["count"][winner == "a"].sum() == 3000
    assert frame["count"][frame["outcome"] == "a"].sum() == pytest.approx(2000, abs=130)


def test_the_saved_file_gives_the_fit_of_the_votes(tmp_path):
    selector = trained("ranking", 150)
    selector.save(tmp_path / "selector.jsonl")
    sources = (selector.votes(), tmp_path / "selector.jsonl")
    boards = [humaine.fit(source, engine="laplace", draws=500).leaderboard() for source in sources]
    pd.testing.assert_frame_equal(*boards)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_the_files_of_earlier_releases_are_votes_too(release):
    path = Path(__file__).parents[1] / "release" / release / "selector.jsonl"
    assert rows(humaine.read_votes(path), "count") == rows(PairSelector.load(path).votes(), "count")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: text.rindex("{")], "complete copy"),
        (lambda text: text.replace('"version":3', '"version":4'), "Upgrade"),
        (lambda text: text.replace('"outcome"', '"result"'), "not as a pair selector saves"),
    ],
)
def test_a_spoiled_file_is_not_read_as_votes(spoil, message, tmp_path):
    path = tmp_path / "selector.jsonl"
    trained("uniform", 5).save(path)
    path.write_text(spoil(path.read_text()))
    with pytest.raises(InputError, match=message):
        humaine.read_votes(path)
