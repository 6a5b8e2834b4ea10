import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.raking import SMALL_CASE
from humaine.errors import HumaineWarning, InputError
from humaine.population import rake

pytestmark = pytest.mark.filterwarnings("error")

# From balance 0.23.0, with no transformations and a convergence rate of 1e-13, as printed by
# `python -m benchmarks.raking --values`.
BALANCE = [
    0.1345126257605421, 0.001635045915496627, 0.14959220974047602, 0.004260118583506297,
    0.18762317099297757, 0.009107680125897593, 0.11665808133101002, 0.016611067550129078,
    0.14045552438518025, 0.0366659528199059, 0.07115838778981094, 0.13172013500506766,
]  # fmt: skip
HALVES = {"age": {"young": 1, "old": 1}, "sex": {"f": 1, "m": 1}}


def two_by_two(*counts, rows="age", labels=("young", "old")):
    return pd.DataFrame({rows: np.repeat(labels, 2), "sex": ["f", "m"] * 2, "count": counts})


def test_it_agrees_with_balance():
    raked = rake(SMALL_CASE["margins"], pd.DataFrame(SMALL_CASE["seed"]))
    assert raked.table["share"].tolist() == pytest.approx(BALANCE, rel=1e-9)


def test_without_a_seed_the_axes_are_independent():
    raked = rake({"age": {"young": 25, "old": 75}, "sex": {"f": 0.6, "m": 0.4}})
    assert raked.table.to_numpy().tolist() == [
        ["young", "f", pytest.approx(0.15)],
        ["young", "m", pytest.approx(0.10)],
        ["old", "f", pytest.approx(0.45)],
        ["old", "m", pytest.approx(0.30)],
    ]


def test_the_seeds_odds_ratio_is_kept():
    # With even margins, an odds ratio of 9 puts √9 / (1 + √9) of each row on the diagonal.
    raked = rake(HALVES, two_by_two(90, 10, 7, 7))
    assert raked.table["share"].tolist() == pytest.approx([3 / 8, 1 / 8, 1 / 8, 3 / 8])


def test_two_margins_that_share_an_axis_are_independent_given_it():
    by_area = two_by_two(10, 45, 30, 15, rows="area", labels=("town", "country"))
    raked = rake([two_by_two(15, 20, 25, 40), by_area]).to_frame()
    cells = raked.set_index(["age", "sex", "area"])["count"]
    assert cells["young", "f", "town"] == pytest.approx(15 * 10 / 40)
    assert cells["old", "m", "country"] == pytest.approx(40 * 15 / 60)


@settings(max_examples=10)
@given(st.lists(st.floats(0.01, 100), min_size=24, max_size=24))
def test_a_table_is_recovered_from_its_margins_and_a_biased_copy(numbers):
    truth = pd.DataFrame(itertools.product("abc", "de", "fg"), columns=["x", "y", "z"])
    truth["count"] = numbers[:12]
    bias = dict(zip("abcdefg", numbers[12:], strict=False))
    seed = truth.assign(count=truth["count"] * truth[["x", "y", "z"]].map(bias.get).prod(axis=1))
    margins = [truth.groupby(axis)[["count"]].sum() for axis in "xyz"]
    assert rake(margins, seed).to_frame()["count"].tolist() == pytest.approx(numbers[:12], rel=1e-4)


def test_a_rare_group_is_never_merged_and_meets_its_margin():
    margins = {"age": {"young": 10**9 - 1, "old": 1}, "sex": {"f": 1, "m": 1}}
    found = rake(margins, two_by_two(900, 99, 1, 0)).margins().set_index("group")["share"]
    assert found["old"] == pytest.approx(1e-9, rel=1e-6, abs=0)


def test_a_rare_group_that_cannot_be_met_is_named():
    margins = {"age": {"young": 10**9 - 1, "old": 1}, "sex": {"f": 1, "m": 1}}
    with pytest.raises(
        InputError, match="cannot be met: age 'old' should be 1e-07% and reaches 0%"
    ):
        rake(margins, two_by_two(9, 9, 0, 0))


def test_empty_cells_can_leave_no_table():
    margins = {"age": {"young": 3, "old": 7}, "sex": {"f": 1, "m": 1}}
    with pytest.raises(InputError, match="age 'young' should be 30% and reaches 50%"):
        rake(margins, two_by_two(1, 0, 0, 1))


def test_margins_that_disagree_are_named_unless_within_the_tolerance():
    margins = [pd.DataFrame({"sex": ["f", "m"], "share": [49.9, 50.1]}), two_by_two(1, 1, 1, 1)]
    with pytest.raises(InputError, match=r"sex 'f' should be 49\.9% and reaches 50%"):
        rake(margins)
    assert rake(margins, tolerance=0.01).table["share"].tolist() == [0.25] * 4


@pytest.mark.parametrize(
    ("ages", "message"),
    [
        ({"young": 1}, "'age' of age lacks the age 'old'"),
        ({"young": 1, "old": 1, "ancient": 1e-6}, "of age × sex lacks the age 'ancient'"),
    ],
)
def test_no_group_is_dropped(ages, message):
    with pytest.raises(InputError, match=message):
        rake({"age": ages}, two_by_two(1, 1, 1, 1))


def test_a_combination_that_a_margin_omits_holds_nobody():
    parties = pd.DataFrame({"land": ["X", "Y"], "party": ["x", "y"], "count": [1, 3]})
    raked = rake(parties).table.set_index(["land", "party"])["share"]
    assert raked[raked > 0].to_dict() == {("X", "x"): 0.25, ("Y", "y"): 0.75}


def test_a_shipped_table_can_be_the_seed_and_labels_match_whatever_their_case():
    raked = rake({"Politics": {"democrat": 1, "REPUBLICAN": 1, "independent": 2}}, "us")
    assert raked.axes == ("Politics", "country", "age", "ethnicity")
    parties = raked.table.groupby("Politics")["share"].sum().to_dict()
    assert parties == pytest.approx({"democrat": 0.25, "REPUBLICAN": 0.25, "independent": 0.5})
    assert "Census" in raked.sources[0] and "as in us" in raked.assumptions[-1]


def test_margins_that_count_different_people_warn():
    ages = pd.DataFrame({"age": ["young", "old"], "count": [50, 50]})
    with pytest.warns(HumaineWarning, match="from 100 to 130 people"):
        raked = rake([ages, pd.DataFrame({"sex": ["f", "m"], "count": [65, 65]})])
    assert raked.total == 100


@pytest.mark.parametrize(
    ("margins", "options", "message"),
    [
        ([], {}, "no margins"),
        (HALVES, {"tolerance": float("nan")}, "between 0 and 1"),
        ({"sex": {"f": -1, "m": 2}}, {}, "0 or more"),
        (two_by_two(1, 2, 3, 4, labels=("young", "")), {}, "leaves 'age' empty"),
        (pd.DataFrame({"axis": ["age", None], "group": ["a", "b"], "count": 1}), {}, "is empty"),
        ({axis: dict.fromkeys(range(101), 1) for axis in "xyz"}, {}, "limit is 1,000,000"),
    ],
)
def test_refusals(margins, options, message):
    with pytest.raises(InputError, match=message):
        rake(margins, **options)


def test_a_list_of_margins_says_which_column_it_does_not_use():
    margins = pd.DataFrame({"country": ["US", "UK"], "axis": "party", "group": ["D", "L"]})
    with pytest.warns(HumaineWarning, match="'country' is not used"):
        assert rake(margins.assign(count=1)).axes == ("party",)


def test_sizes_without_their_groups_are_refused():
    with pytest.raises(InputError, match="'age' by group"):
        rake({"age": [62, 38]})
