"""A start from earlier votes."""

import numpy as np
import pandas as pd
import pytest

from humaine import HumaineWarning, InputError, PairSelector
from tests.pairing.voting import tell
from tests.studies import written

COUNTS = pd.DataFrame(
    [("a", "b", 700, 300, 0), ("b", "c", 60, 30, 10)],
    columns=["item_a", "item_b", "wins_a", "wins_b", "ties"],
)


def test_counts_give_what_their_votes_would():
    started, told = PairSelector(list("abc")), PairSelector(list("abc"))
    started.start_from(COUNTS)
    tell(told, "a", "b", 700, 0, 300)
    tell(told, "b", "c", 60, 10, 30)
    assert started.chances().equals(told.chances())
    skill = started.ratings().set_index("item")["mean"]
    assert skill["a"] - skill["b"] == pytest.approx(np.log(7 / 3) / 2, abs=0.01)


def test_trueskill_does_not_take_a_sorted_file_for_a_trend():
    selector = PairSelector(list("abc"), "trueskill")
    selector.start_from(COUNTS)
    assert selector.ratings()["item"].tolist() == list("abc")


def test_the_puddings_have_their_published_worths(real_data, no_pair_term):
    selector = PairSelector(
        sorted(set(pd.read_csv(real_data / "pudding.csv", dtype=str).iloc[:, :2].stack()))
    )
    selector.start_from(real_data / "pudding.csv")
    skill = selector.ratings().sort_values("item")["mean"].to_numpy()
    published = [0.2202, 0.1530, 0.1753, 0.1339, 0.3771]
    np.testing.assert_allclose(2 * (skill[1:] - skill[0]), published, atol=0.005)


def test_raters_groups_and_spellings_carry_over():
    selector = PairSelector(["A", "B", "C"])
    votes = written("a>b, b>c, c>a").assign(rater_id=["r1", "r1", "r2"], Age=["old", "old", None])
    selector.start_from(votes, by="age")
    assert selector.items == ("A", "B", "C")
    assert selector.chances("r1").loc["A", "C"] == pytest.approx(1)
    assert selector.ratings({"age": "old"})["votes"].sum() == 4


def test_an_item_of_the_earlier_votes_alone_links_the_others_and_is_not_shown():
    selector = PairSelector(["a", "c"])
    with pytest.warns(HumaineWarning, match="Only the earlier votes have 'b'"):
        selector.start_from(COUNTS)
    assert selector.active == ("a", "c")
    assert selector.ratings()["item"].tolist() == list("abc")


@pytest.mark.parametrize(
    ("items", "votes", "by", "message"),
    [
        ("xy", COUNTS, None, "none of these"),
        ("abc", COUNTS.assign(dimension="style"), None, "one of 'style'"),
        ("abc", COUNTS, "age", "no column 'age'"),
    ],
)
def test_votes_that_do_not_fit_are_refused_whole(items, votes, by, message):
    selector = PairSelector(list(items))
    with pytest.raises(InputError, match=message):
        selector.start_from(votes, by)
    assert selector.events == ()
