"""Input that other tools get wrong."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

import humaine
from humaine import HumaineWarning, InputError, read_votes
from humaine.votes.graph import components
from tests.studies import study, written
from tests.votes.views import HEAD, column, ledger, rows

pytestmark = pytest.mark.filterwarnings("ignore::humaine.HumaineWarning")


def board(votes, **settings):
    return humaine.fit(votes, seed=1, **settings).leaderboard().set_index("item").sort_index()


def test_two_components_are_refused_by_name():
    with pytest.raises(InputError, match=r"\['a', 'b'\] and \['c', 'd'\]"):
        board(written("a>b, b>a, c>d, d>c"))


def test_each_dimension_must_be_connected():
    votes = written("a>b, b>c, c>d, a>b, c>d").assign(dimension=[*"xxxyy"])
    with pytest.raises(InputError, match="on 'y' is disconnected"):
        board(votes)


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(1, 8)), min_size=1, max_size=10))
def test_components_are_those_of_the_plain_graph(steps):
    pairs = [(a, (a + step) % 9) for a, step in steps]
    adjacent = np.zeros((9, 9))
    adjacent[*np.transpose(pairs)] = 1
    labels = connected_components(adjacent, directed=False)[1]
    expected = {frozenset(map(str, np.flatnonzero(labels == labels[a]))) for a, _ in pairs}
    votes = read_votes(pd.DataFrame(pairs, columns=["winner", "loser"]))
    assert set(map(frozenset, components(votes.frame)["overall"])) == expected


@pytest.mark.parametrize("text", ["a>b", "a>b, a>c, b>c, c>b", "a>b, b>a, a>c, b>c"])
def test_undefeated_and_winless_items_get_finite_wide_intervals(text):
    found = board(written(text))
    assert np.isfinite(found.select_dtypes("number")).all(axis=None)
    assert (found["score_high"] - found["score_low"] > 0.25 * (len(found) - 1)).all()


def test_nothing_but_ties():
    found = board(written("a=b, b=c, a=c"))
    assert found["score"].tolist() == pytest.approx([1, 1, 1], abs=0.03)
    assert found["p_best"].tolist() == pytest.approx([1 / 3] * 3, abs=0.05)
    assert (found["score_high"] - found["score_low"] > 0.1).all()


def test_seven_wins_to_three():
    skill = board(written("a>b," * 7 + "b>a," * 3))["skill"]
    assert skill["a"] - skill["b"] == pytest.approx(np.log(7 / 3) / 2, abs=0.05)


def test_a_chain_is_symmetric_about_its_middle():
    skill = board(written("a>b, b>c, c>d, d>e"))["skill"].to_numpy()
    assert skill == pytest.approx(-skill[::-1], abs=0.08)
    assert skill[0] > 0.3


def test_the_left_item_always_wins():
    votes = written("a>b, b>a, b>c, c>b, a>c, c>a," * 10)
    failed = [check.name for check in humaine.fit(votes).checks() if check.verdict == "fail"]
    assert any("side" in name or "position" in name for name in failed)
    position = humaine.fit(votes, position=True).parameters().set_index("parameter")
    assert position.loc["position", "low"] > 1


def test_one_dimension_without_ties():
    tied, decided = written("a>b, a=b, b>a," * 20), written("a>b, a>b, b>a," * 20)
    votes = pd.concat([tied.assign(dimension="tied"), decided.assign(dimension="decided")])
    nu = humaine.fit(votes).parameters().set_index(["parameter", "dimension"])["mean"]["nu"]
    assert nu["decided"] < 0.1
    assert nu["tied"] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("label", ["dunno", "1", "0", "NA", "both", "tied?", "z"])
def test_an_unknown_outcome_is_never_a_tie(read, label):
    with pytest.raises(InputError) as refusal:
        read(f"{HEAD}\nx,y,a\nz,y,tie\nx,y,{label}\n")
    assert f"votes.csv row 4, the outcome {label!r}" in str(refusal.value)
    assert "accepted are a, model_a" in str(refusal.value)


def test_outcomes_in_any_case(read):
    labels = ["A", "B", "Tie", " MODEL_A ", "Model B", "tie (bothbad)", "tie (inconsistent)"]
    votes = read(HEAD + "".join(f"\nx,y,{label}" for label in labels))
    assert column(votes, "outcome") == ["a", "b", "tie", "a", "b", "tie", "tie"]


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet", "json"])
def test_items_that_look_like_numbers_or_gaps(tmp_path, kind):
    items = ["3.1", "3.10", "007", "NA", "None"]
    frame = pd.DataFrame({"item_a": items, "item_b": items[1:] + items[:1], "outcome": "a"})
    options = {"orient": "records"} if kind == "json" else {"index": False}
    getattr(frame, f"to_{kind.replace('xlsx', 'excel')}")(tmp_path / f"v.{kind}", **options)
    assert board(tmp_path / f"v.{kind}").index.tolist() == sorted(items)


def test_unusable_rows_are_counted_and_placed(read):
    votes = read(f"{HEAD}\nx,y,a\n,y,a\nx, ,b\n\nx,y,\nz,z,a\n")
    assert rows(votes) == [("x", "y", "a")]
    assert votes.frame["item_a"].cat.categories.tolist() == ["x", "y"]
    assert votes.ledger_table().to_numpy().tolist() == [
        ["left out", "an item name is empty", 2, "votes.csv row 3, votes.csv row 4"],
        ["left out", "the outcome is empty", 1, "votes.csv row 6"],
        ["left out", "an item is compared with itself", 1, "votes.csv row 7"],
    ]


CELLS = st.sampled_from(["x", "y", "z", " x", ""])


@given(st.lists(st.tuples(CELLS, CELLS, st.sampled_from(["a", "B", "tie", ""]), st.integers(0, 9))))
def test_every_vote_is_kept_or_in_the_ledger(written_rows):
    frame = pd.DataFrame([("x", "y", "a", 1), *written_rows], columns=[*HEAD.split(","), "count"])
    votes = read_votes(frame)
    assert len(votes) + sum(ledger(votes).values()) == frame["count"].sum()


def test_names_order_and_sides_do_not_matter():
    votes = study(raters=150)
    names = {name: f"item {9 - i}" for i, name in enumerate(sorted(set(votes["item_a"])))}
    other = votes.assign(
        item_a=votes["item_b"].map(names),
        item_b=votes["item_a"].map(names),
        outcome=votes["outcome"].map({"a": "b", "b": "a", "tie": "tie"}),
    ).sample(frac=1, random_state=0)
    first, second = board(votes, by="age").rename(names).sort_index(), board(other, by="age")
    assert (abs(first["skill"] - second["skill"]) < 0.15 * first["skill_sd"]).all()
    assert first["votes"].tolist() == second["votes"].tolist()


def test_a_weight_of_zero_equals_dropping_in_every_output(tmp_path):
    votes = study(raters=90).assign(weight=lambda v: np.resize(np.repeat([0.3, 1, 0], 4), len(v)))
    for name, frame in (("all", votes), ("kept", votes[votes["weight"] > 0])):
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    full, kept = (humaine.fit(tmp_path / f"{name}.csv", by="age") for name in ("all", "kept"))
    assert full.provenance.ledger[0].rows == 120
    for table in ("leaderboard", "rank_shift", "parameters", "heterogeneity", "tie_rates"):
        pd.testing.assert_frame_equal(getattr(full, table)(), getattr(kept, table)())


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (("1", "-1"), "row 3 is negative"),
        (("0", "0"), "Every weight is 0"),
        (("1", ""), "row 3 is empty"),
        (("1", "heavy"), "row 3.*not a number"),
        (("1", "inf"), "row 3.*not a number"),
    ],
)
def test_bad_weights_are_refused(read, weights, message):
    with pytest.raises(InputError, match=message):
        read(f"{HEAD},weight" + "".join(f"\nx,y,a,{weight}" for weight in weights))


def test_items_that_differ_by_case_or_spacing_are_named(read):
    text = f"{HEAD}\nOak 2,Elm,a\noak 2,Elm,a\nOak2,Elm,b\n"
    with pytest.warns(HumaineWarning, match="'Oak 2', 'Oak2', 'oak 2'"):
        assert column(read(text), "item_a") == ["Oak 2", "oak 2", "Oak2"]
    merged = read(text, aliases={"oak 2": "Oak 2"})
    assert (column(merged, "item_a"), merged.warnings) == (["Oak 2"] * 3, ())
