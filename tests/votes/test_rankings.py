"""Rankings, as the pairs that they order."""

from itertools import permutations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from humaine import InputError, read_votes
from humaine.spec import Spec
from humaine.votes import limits, prepare
from tests.votes.views import column, ledger, rows, with_columns

pytestmark = pytest.mark.filterwarnings("error")

LONG = "ranking_id,item,rank"
XYZ = [("x", "y", "a", 1, 2), ("x", "z", "a", 1, 3), ("y", "z", "a", 2, 3)]


def pairs(votes):
    return rows(votes, "rank_a", "rank_b")


@given(
    st.lists(st.lists(st.sampled_from([None, 1, 2, 2.5, 7]), min_size=1, max_size=5), max_size=5)
)
def test_pairs_are_those_of_a_plain_loop(lists):
    lists, expected = [[1, 2], *lists], set()
    for number, ranks in enumerate(lists):
        places = [r and 1 + sum(o < r for o in ranks if o) for r in ranks]
        for (i, a), (j, b) in permutations(enumerate(places), 2):
            if a and (a, i) < (b or 99, j):
                expected.add((str(i), str(j), "tie" if a == b else "a", a, b or 0, str(number)))
    entries = [(n, i, rank) for n, ranks in enumerate(lists) for i, rank in enumerate(ranks)]
    votes = read_votes(pd.DataFrame(sorted(entries, key=lambda e: e[1]), columns=LONG.split(",")))
    assert sorted(rows(votes, "rank_a", "rank_b", "ranking_id")) == sorted(expected)
    assert len(votes) + sum(ledger(votes).values()) == len(lists)
    assert (votes.ranked, votes.sided) == (True, False)


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("Rater,Model,Place\nr,z,3\nr,x,1\nr,y,2\n", {}),
        (
            "race,driver,pos\n1,x,1\n1,y,2\n1,z,3\n",
            {"columns": {"ranking_id": "race", "item": "driver", "rank": "pos"}},
        ),
        ("third,first,second,fourth\nz,x,y,\n", {}),
        ("1st place,2nd place,3rd place\nx,y,z\n", {}),
        ("rank_1,rank_2,rank_3\nx,y,z\n", {}),
        ("gold,silver,bronze\nx,y,z\n", {"places": ["gold", "silver", "bronze"]}),
        ("z,y,x\n3,2,1\n", {"ranks": [*"xyz"]}),
        ("rater_id,item,stars\nr,z,-1\nr,y,0\nr,x,4.5\n", {"scores": "stars"}),
        ("x,y,z\n90,50,7\n", {"scores": [*"xyz"]}),
    ],
)
def test_each_form(read, text, settings):
    votes = prepare(read(text, by="none", **settings), Spec())
    assert (pairs(votes), len(votes), votes.warnings, votes.ledger) == (XYZ, 1, (), ())


def test_an_item_without_a_score_is_not_ranked_last(read):
    votes = read("x,y,z\n2,,1\n", scores=[*"xyz"])
    assert (pairs(votes), ledger(votes)) == ([("x", "z", "a", 1, 2)], {"a score is empty": 1})


def test_ids_recur_across_files_raters_and_dimensions():
    one = pd.DataFrame({"ranking_id": 1, "item": [*"xy"], "rank": [1, 2]})
    file = pd.concat(one.assign(rater_id=r, dimension=d) for r in "rs" for d in "pq")
    votes = read_votes([file, file])
    assert len(votes) == len(votes.frame) == votes.frame["ranking_id"].nunique() == 8


def test_what_a_ranking_shares_goes_on_each_pair(read):
    text = f"{LONG},count,weight,sex,size\n1,x,1,4,0.5,f,3\n1,y,2,4,,,1\n1,z,3,4,,,1\n"
    votes = prepare(read(text), Spec(by=("sex",), covariates=("size",)))
    assert [row[3:] for row in rows(votes, "count", "weight", "sex", "size")] == [
        (4, 0.5, "f", size) for size in (0.5, 0.5, 0)
    ]
    assert repr(votes).startswith("4 rankings")


def test_the_ledger_counts_rankings(read):
    text = "first,second,third,sex\nx,y,z,f\nx,z,,f\nx,y,z,m\n"
    votes = read(text, keep={"sex": "f"}, exclude={"items": "z"}, unlisted="unseen")
    assert [(e.action, e.rows) for e in votes.ledger] == [
        ("left out", 1),
        ("shortened", 1),
        ("left out", 1),
    ]
    assert len(votes) == 1


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (f"{LONG}\n1,x,1\n1,y,2\n1,x,3\n", {}, "row 4, the item 'x' is in its ranking twice"),
        ("first,second,third\nx,y,z\nx,y,y\n", {}, "row 3, the item 'y' is in"),
        (f"{LONG}\n1,x,1\n1,y,2\n", {"aliases": {"y": "x"}}, "row 3.*twice"),
        (f"{LONG}\n1,x,0\n1,y,1\n", {}, "row 2.*under 1"),
        (f"{LONG}\n1,x,1\n1,y,DNF\n", {}, "row 3.*not a number"),
        (f"{LONG}\n1,x,1\n,y,2\n", {}, "row 3, the ranking_id is empty"),
        (f"{LONG},weight\n1,x,1,1\n1,y,2,2\n", {}, "row 3, the weight.*differs"),
        ("item,rank\nx,1\ny,2\n", {}, "no column ranking_id or rater_id"),
        ("rank_1,rank_2,rank_3\n2,3,1\n", {}, "put places = .* put ranks = "),
    ],
)
def test_refusals(read, text, settings, message):
    with pytest.raises(InputError, match=message):
        read(text, **settings)


def test_too_many_pairs(read, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "pairs in rankings", 2)
    with pytest.raises(InputError, match="3 pairs in rankings"):
        read("first,second,third\nx,y,z\n")


def test_rankings_and_pairs_need_their_own_dimensions(save):
    rankings = save("first,second,third\nx,y,z\n")
    with pytest.raises(InputError, match="both rankings and plain pairs"):
        prepare(read_votes([rankings, with_columns(z=[1])]), Spec())
    votes = prepare(read_votes([rankings, with_columns(dimension=["q", "q"])]), Spec())
    assert (len(votes), column(votes, "rank_a")) == (3, [1, 1, 2, 0, 0])


@pytest.mark.parametrize(
    ("name", "rankings", "items"),
    [
        ("nascar2002.csv", 36, 87),
        ("beans.csv", 3368, 11),
        ("salad.csv", 32, 4),
        ("gec2015_rankings.csv.gz", 2306, 13),
    ],
)
def test_real_rankings(real_data, name, rankings, items):
    votes, sizes = (
        read_votes(real_data / name),
        pd.read_csv(real_data / name)["ranking_id"].value_counts(),
    )
    assert (len(votes), len(votes.frame["item_a"].cat.categories)) == (rankings, items)
    assert (len(votes.frame), votes.ledger) == ((sizes * (sizes - 1) // 2).sum(), ())


def test_gaps_as_r_writes_them(read):
    assert pairs(read(f"{LONG}\n1,x,1\n1,y,NA\n")) == [("x", "y", "a", 1, 0)]
