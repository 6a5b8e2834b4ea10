"""Codes for no answer (`missing`), and items that a ranking leaves out (`unlisted`)."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from humaine import HumaineWarning, InputError, read_votes
from humaine.spec import Spec
from humaine.votes import prepare, read_items
from humaine.votes.missing import suspect_numbers
from tests.votes.views import column, ledger, rows, with_columns

pytestmark = pytest.mark.filterwarnings("error")

PLACES = "first,second,third"


def pairs(votes, *more):
    return sorted(rows(votes, "rank_a", "rank_b", *more))


@pytest.mark.parametrize(
    ("numbers", "suspects"),
    [
        ([-9.5, 0, 4.2, 10, 99], [99]),
        ([1, 2, 3, 4, 5, 9, 98, 99], [9, 98, 99]),
        ([0, 15, 50, 100, -9, 999], [-9, 999]),
        ([1, 2, 3, 4, -1], [-1]),
        ([40, 70, 77, 88, 99], []),
        ([-9, -6, -1, 0, 5, 9], []),
        ([-1, 0, 1], []),
        ([1, 2, 3, 5, 9], []),
        ([1, 2, 3, 4, 5, 8, 9], [8, 9]),
        ([1, 2, 3, 4, 5, 6, 7, 9], [9]),
        ([1, 2, 3, 4, 5, 6, 7, 8, 9], []),
        ([0, 5, 10, 66], [66]),
    ],
)
def test_which_numbers_look_like_codes(numbers, suspects):
    assert suspect_numbers(np.array(numbers, dtype=float)) == suspects


@pytest.mark.parametrize(
    ("text", "settings", "code"),
    [
        ("x,y,z\n5,2,99\n", {"scores": [*"xyz"]}, 99),
        ("x,y,z\n5,2,No answer\n", {"scores": [*"xyz"]}, "No answer"),
        ("x,y,z\n5,2,-\n", {"scores": [*"xyz"]}, "-"),
        ("x,y,z\n1,2,0\n", {"ranks": [*"xyz"], "unlisted": "unseen"}, 0),
        ("x,y,z\n1,2,-99\n", {"ranks": [*"xyz"], "unlisted": "unseen"}, -99),
        (f"{PLACES}\nx,y,undervote\n", {}, "undervote"),
        ("x,y,z\n1,2,6\n", {"ranks": [*"xyz"], "unlisted": "unseen"}, 6),
        (f"{PLACES}\n1,2,99\n", {"aliases": {1: "x", 2: "y"}}, 99),
        (f"{PLACES}\nx,NA,y\n", {}, "NA"),
        ("item_a,item_b,score_a,score_b\nx,y,3,1\nx,z,999,2\n", {}, 999),
        ("item_a,item_b,grade\nx,y,2\nx,z,Don't know\n", {"grades": [-2, -1, 1, 2]}, "Don't know"),
    ],
)
def test_a_code_is_refused_with_the_setting_that_reads_it(read, text, settings, code):
    written = f'"{code}"' if isinstance(code, str) else code
    with pytest.raises(InputError, match=rf"missing = \[{written}\]"):
        read(text, **settings)
    assert rows(read(text, missing=[code], **settings)) == [("x", "y", "a")]


def test_an_empty_list_keeps_a_suspect_and_another_code_does_not_hide_it(read):
    assert rows(read("x,y\n5,99\n", scores=[*"xy"], missing=[])) == [("y", "x", "a")]
    with pytest.warns(HumaineWarning, match=r"missing = \[99, 98\]"):
        read("x,y,z\n5,99,98\n", scores=[*"xyz"], missing=[99])


def test_a_number_is_empty_among_answers_but_not_among_ids_or_ordinary_values():
    frame = pd.DataFrame(
        {"rater_id": [0, 99], "children": [0, 1], "region": [1, 99], "sex": ["f", "No answer"]}
    ).assign(x=1, y=2, z=[0, 99])
    votes = read_votes(frame, ranks=[*"xyz"], unlisted="unseen", missing=[0, 99, "no answer"])
    votes = prepare(votes, Spec(by=("children", "region", "sex")))
    assert [row[3:] for row in rows(votes, "rater_id", "children", "region", "sex")] == [
        ("0", "0", "1", "f"),
        ("99", "1", "unknown", "unknown"),
    ]


def test_codes_apply_to_tables_of_raters_and_of_items():
    raters = pd.DataFrame({"rater_id": [*"pq"], "sex": ["f", "Refused"]})
    votes = read_votes(with_columns(rater_id=[*"pq"]), raters=raters, missing="Refused")
    assert column(votes, "sex") == ["f", None]
    items = pd.DataFrame({"item": [*"xyz"], "size": [7, 13, -999]})
    with pytest.raises(InputError, match=r"missing = \[-999\]"):
        read_items(items, None, Spec())
    assert read_items(items, None, Spec(missing=[-999]))["size"].isna().tolist() == [0, 0, 1]


def test_excluded_words_are_empty_places(read):
    text = f"{PLACES},count\nx,y,z,3\nz,undervote,undervote,7\nx,y,overvote,2\n"
    votes = read(text, exclude={"items": ["undervote", "overvote"]}, unlisted="last")
    assert (len(votes), votes.frame["item_a"].cat.categories.tolist()) == (12, [*"xyz"])


def test_places_ranks_and_cells_agree_with_a_row_for_each_item():
    """The files hold every list that can be made of four items."""
    lists = [own for length in range(1, 5) for own in permutations("wxyz", length)]
    forms = {
        "places": (
            pd.DataFrame([dict(enumerate(own)) for own in lists], columns=range(4)),
            {"places": [*"0123"]},
        ),
        "cell": (pd.DataFrame({"o": map(";".join, lists)}), {"places": "o", "separator": ";"}),
        "ranks": (
            pd.DataFrame([{item: i for i, item in enumerate(own, 1)} for own in lists]),
            {"ranks": [*"wxyz"]},
        ),
    }
    for unlisted in ("last", "unseen"):
        entries = [
            (n, item, own.index(item) + 1 if item in own else None)
            for n, own in enumerate(lists, 1)
            for item in ("wxyz" if unlisted == "last" else own)
        ]
        expected = read_votes(pd.DataFrame(entries, columns=["ranking_id", "item", "rank"]))
        for frame, settings in forms.values():
            votes = read_votes(frame, unlisted=unlisted, **settings)
            assert pairs(votes, "ranking_id") == pairs(expected, "ranking_id")
            assert ledger(votes) == ledger(expected)


@pytest.mark.parametrize(
    ("text", "settings"),
    [(f"{PLACES}\nx,y,z\nx,,\n", {}), ("x,y,z\n1,2,3\n1,,\n", {"ranks": [*"xyz"]})],
)
def test_absence_is_refused_without_the_setting(read, text, settings):
    with pytest.raises(
        InputError, match=r"row 3 leaves out 'y', 'z'.*unlisted=\"last\".*\"unseen\""
    ):
        read(text, **settings)


def test_items_are_on_offer_in_their_dimension_and_across_files(read, save):
    assert len(read(f"dimension,{PLACES}\nfruit,x,y,z\nnuts,p,q,r\nnuts,,,\n")) == 2
    files = [save(f"{PLACES}\nx,y,\n", "north.csv"), save(f"{PLACES}\nx,y,z\n", "south.csv")]
    assert pairs(read_votes(files, unlisted="last")).count(("y", "z", "a", 2, 0)) == 1


def test_a_row_for_each_item_says_what_was_seen(read):
    text = "ranking_id,item,rank\n1,x,1\n1,y,\n2,x,1\n2,z,2\n"
    with pytest.warns(HumaineWarning, match="'unlisted' does nothing"):
        assert pairs(read(text, unlisted="last")) == pairs(read(text))


def test_a_code_in_a_covariate_is_refused():
    frame = with_columns(lead=[1.5, 0.5, -1, -99])
    with pytest.raises(InputError, match=r"row 3, the lead '-99'.*missing = \[-99\]"):
        read_votes(frame, covariates="lead")
    assert len(read_votes(frame, covariates="lead", missing=[])) == 4


def test_a_number_on_an_axis_that_may_be_a_code_gets_a_warning_whose_remedy_works():
    def groups(axis, values, **settings):
        votes = read_votes(with_columns(**{axis: values}), by=axis, **settings)
        return column(prepare(votes, Spec()), axis)

    with pytest.warns(HumaineWarning, match=r"missing = \[99\]"):
        assert groups("sex", [1, 2, 99]) == ["1", "2", "99"]
    assert groups("sex", [1, 2, 99], missing=99) == ["1", "2", "unknown"]
    with pytest.warns(HumaineWarning, match=r'\[recodes.age\] "99" = "unknown"'):
        assert groups("age", [20, 70, 99], missing=99)[-1] == "55+"
    assert groups("age", [20, 70, 99], missing=99, recodes={"age": {99: "unknown"}})[2] == "unknown"


def test_candidates_from_outside_the_dates_are_not_on_offer(read):
    text = f"time,{PLACES}\n2020-01-01,u,v,w\n2024-01-01,x,,\n2024-01-01,y,x,\n"
    votes = read(text, since="2023-01-01", unlisted="last")
    assert rows(votes) == [("x", "y", "a"), ("y", "x", "a")]
