"""What can guide a fit: judges' verdicts, and a table of items."""

import numpy as np
import pandas as pd
import pytest

from humaine import InputError, read_votes
from humaine.spec import Spec
from humaine.tables import file_hash
from humaine.tables.coded import TEXT
from humaine.votes import Input, prepare, read_items, read_needed, split_judges
from tests.studies import written
from tests.votes.views import column, ledger, rows, with_columns

pytestmark = pytest.mark.filterwarnings("error")


def test_people_have_no_judge():
    names = ["", "Human", "people", "human_3", "Crowd workers", "NA", "gpt-4", "humanlike-7b"]
    frame = with_columns(**{"Judged By": names})
    assert column(read_needed(frame, Spec()), "judged_by") == [None] * 6 + names[6:]
    assert len(read_votes(frame, keep={"judged_by": "human"})) == 6


def test_each_judge_gets_its_own_items_ids_and_ledger():
    frame = written("a>b, a>a, b>c, c>c, c>c, c>d").assign(
        judged_by=["human", "human", "j", "j", "j", "k"], rater_id=["r", "r", *[None] * 4]
    )
    people, judges = split_judges(read_needed(frame, Spec()))
    parts = [people, *judges.values()]
    assert [*judges] == ["j", "k"]
    assert [[*part.frame["item_a"].cat.categories] for part in parts] == [[*"ab"], [*"bc"], [*"cd"]]
    assert [sum(ledger(part).values()) for part in parts] == [1, 2, 0]
    assert ["rater_id" in part.frame for part in parts] == [True, False, False]
    assert rows(prepare(judges["k"], Spec())) == [("c", "d", "a")]


def test_lmarenas_judge_may_be_a_model():
    frame = pd.DataFrame({"model_a": ["x"], "model_b": "y", "winner": "tie", "judge": "gpt-4"})
    assert [*split_judges(read_votes(frame, columns={"judged_by": "judge"}))[1]] == ["gpt-4"]


def test_only_people_or_only_judges():
    votes = read_votes(written("a>b"))
    assert split_judges(votes) == (votes, {})
    assert split_judges(read_votes(written("a>b").assign(judged_by="j")))[0] is None


@pytest.mark.parametrize(
    "columns",
    [
        {"item_a": "x", "item_b": "y", "grade": [2, -1]},
        {"first": ["x"], "second": "y", "third": "z"},
    ],
)
def test_a_judges_pairs_beside_peoples_grades_or_rankings(columns):
    people, judges = split_judges(
        read_votes([pd.DataFrame(columns), with_columns(judged_by=["j"])])
    )
    judge = prepare(judges["j"], Spec(position=True))
    assert (judge.grades, judge.ranked, judge.source) == ((), False, "canonical")
    assert prepare(people, Spec()).ranked or people.grades == (-2, -1, 1, 2)


def test_real_judges(real_data):
    people, judges = split_judges(
        read_votes([real_data / "llmfao.csv", real_data / "llmfao_judges.csv"])
    )
    counts = pd.read_csv(real_data / "llmfao_judges.csv").groupby("judged_by")["outcome"].count()
    assert (len(people), {name: len(votes) for name, votes in judges.items()}) == (
        8931,
        dict(counts),
    )


ITEMS = (
    "Model;size;open;released;maker\nx;0,5;yes;2024-07-02;Oak\nold y;NA;no;2025-01;oak\nz;7;;;\n"
)


def test_a_table_of_items(save):
    items = read_items(path := save(ITEMS, "items.csv"), None, Spec(aliases={"old y": "y"}))
    expected = pd.DataFrame(
        {
            "size": [0.5, np.nan, 7],
            "open": [1, 0, np.nan],
            "released": [2024.5, 2025, np.nan],
            "maker": pd.Categorical(pd.array(["Oak", "Oak", None], dtype=TEXT)),
        },
        pd.Index([*"xyz"], name="item", dtype=TEXT),
    )
    pd.testing.assert_frame_equal(items, expected, rtol=0, atol=0.005)
    assert items.attrs["inputs"] == (Input("items.csv", file_hash(path)),)
    assert [*read_items(path, ["Maker"], Spec())] == ["Maker"]


def test_an_item_may_recur_with_the_same_values():
    table = pd.DataFrame({"item": [*"xxx"], "size": [None, 1, 1]})
    assert read_items(table, (), Spec())["size"].to_dict() == {"x": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,size\nx,1\nx,2\n", "row 3, the item 'x' has another size"),
        ("item,size\nx,1\ny,2\nz,7B\n", "row 4, the size '7B' is not a number"),
        ("item,size\nx,1\n,2\n", "row 3, the item is empty"),
        ("thing,size\nx,1\n", "no column 'item'"),
        ("item,price\nx,1\n", "no column 'size'"),
        ("item,size\n", "no items"),
    ],
)
def test_tables_of_items_that_are_refused(save, text, message):
    with pytest.raises(InputError, match=message):
        read_items(save(text), ["size"], Spec())


@pytest.mark.parametrize("name", ["flatlizards_items.csv", "springall_items.csv"])
def test_real_items_are_what_pandas_reads(real_data, name):
    expected = pd.read_csv(real_data / name, index_col="item", dtype={"repro_tactic": "category"})
    found = read_items(real_data / name, (), Spec())
    assert found.dtypes.astype(str).tolist() == expected.dtypes.astype(str).tolist()
    # Under pandas 2, its own reader gives text another type than ours does.
    pd.testing.assert_frame_equal(
        found.astype(object),
        expected.astype(object),
        check_index_type=False,
        check_column_type=False,
    )


@pytest.mark.parametrize(
    "values", [["7B", "70B", "8B"], ["$1.50", "$20", "$3"], ["Mar 2024", "May 2023", "June 2025"]]
)
def test_quantities_with_units_do_not_become_labels_unseen(values):
    with pytest.warns(UserWarning, match="size .* is read as labels"):
        read_items(pd.DataFrame({"item": [*"xyz"], "size": values}), ["size"], Spec())
