"""A judge as a guide."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from humaine import HumaineWarning, InputError, PairSelector
from humaine.pairing import Guided, Voted
from tests.pairing.voting import ITEMS

SKILLS = np.linspace(1, -1, 30)
NAMES = [str(number) for number in range(30)]


def verdicts(position=0.0, skills=SKILLS[::5], names=ITEMS):
    """In their expected counts, and always with the earlier item first but once in ten."""
    rows = [
        (names[a], names[b], round(n * won), round(n * (1 - won)))
        for a in range(6)
        for b in set(range(6)) - {a}
        for n, won in [
            (900 if a < b else 100, special.expit(2 * (skills[a] - skills[b] + position)))
        ]
    ]
    table = pd.DataFrame(rows, columns=["item_a", "item_b", "wins_a", "wins_b"])
    return table.assign(judged_by="owl")


def people(guide, votes=1500, unseen=1):
    """After votes that leave out the first items. `guide` holds a judge's skills and sds."""
    rng, selector = np.random.default_rng(0), PairSelector(NAMES)
    if guide is not None:
        selector.apply(Guided("owl", guide))
    for _ in range(votes):
        a, b = rng.choice(range(unseen, 30), 2, replace=False)
        won = rng.random() < special.expit(2 * (SKILLS[a] - SKILLS[b]))
        selector.apply(Voted(NAMES[a], NAMES[b], "a" if won else "b"))
    return selector


def sure(skills):
    return {name: (skill, 0.0) for name, skill in zip(NAMES, skills, strict=True)}


def rated(selector):
    return selector.ratings().set_index("item").loc[NAMES]


def test_a_judge_is_fitted_alone_and_its_liking_for_the_first_side_is_taken_out():
    selector = PairSelector([item.upper() for item in ITEMS], judges=verdicts(position=0.6))
    (guide,) = selector.events
    found = [guide.skills[item.upper()][0] for item in ITEMS]
    np.testing.assert_allclose(found, SKILLS[::5] - SKILLS[::5].mean(), atol=0.02)
    assert selector.ratings()[["mean", "votes"]].eq(0).all(axis=None)


@pytest.mark.parametrize("slope", [3, -0.5])
def test_a_good_judge_places_an_item_without_votes_on_peoples_scale(slope):
    selector = people(sure(slope * SKILLS))
    first = rated(selector).iloc[0]
    assert abs(first["mean"] - SKILLS[0]) < 2 * first["sd"] < 0.3
    sketch = selector._state.belief(None, sketch=True)
    assert sketch.skills[0] == pytest.approx(first["mean"], abs=0.05)


def test_a_judge_that_answers_at_random_has_no_say():
    guided = rated(people(sure(np.random.default_rng(1).normal(size=30))))
    alone = rated(people(None))
    assert ((guided["mean"] - alone["mean"]).abs() < alone["sd"]).all()
    assert guided["sd"].iloc[0] > 0.45  # The spread of skills is 0.6.


def test_votes_go_to_the_item_that_the_judge_has_not_seen():
    guide = sure(SKILLS)
    del guide["15"]
    shares = people(guide, 300, unseen=0).chances().sum()
    assert shares.idxmax() == "15"
    assert shares["15"] > 0.5 > people(None, 300, unseen=0).chances().sum()["15"]


def test_a_judge_settles_nothing():
    assert people(sure(SKILLS), 300).settled("best") == people(None, 300).settled("best")


def test_a_guide_is_saved_and_outlasts_new_items_groups_and_erasure(tmp_path):
    selector = people(sure(SKILLS), 100)
    selector.add("new")
    selector.assign("leaver", "old")
    selector.erase("leaver")
    selector.save(tmp_path / "log")
    twin = PairSelector.load(tmp_path / "log")
    assert isinstance(twin.events[0], Guided)
    assert twin.events == selector.events
    assert twin.assign("r1", "old") == selector.assign("r1", "old")


@pytest.mark.parametrize(("policy", "fate"), [("best", "as a guide"), ("trueskill", "left out")])
def test_verdicts_among_earlier_votes_are_never_pooled(policy, fate):
    selector = PairSelector(ITEMS, policy)
    votes = pd.DataFrame({"item_a": ["a"], "item_b": "b", "wins_a": 1, "wins_b": 2})
    with pytest.warns(HumaineWarning, match=f"verdicts of 'owl'.*{fate}"):
        selector.start_from(pd.concat([votes, verdicts()]))
    assert selector.ratings()["votes"].sum() == 6
    assert any(isinstance(event, Guided) for event in selector.events) == (policy == "best")


def test_verdicts_on_other_items_are_named():
    with pytest.warns(HumaineWarning, match="also on 'f'"):
        PairSelector(ITEMS[:5], judges=verdicts())


@pytest.mark.parametrize(
    ("table", "policy", "message"),
    [
        (verdicts(), "uniform", "not 'uniform'"),
        (verdicts().drop(columns="judged_by"), "best", "name no judge"),
        (verdicts().assign(dimension="style"), "best", "'owl' have no dimension 'overall'"),
        (verdicts(names="uvwxyz"), "best", "none of these"),
        (verdicts().query("(item_a < 'd') == (item_b < 'd')"), "best", "'owl' cannot be fitted"),
    ],
)
def test_verdicts_that_cannot_guide_are_refused(table, policy, message):
    with pytest.raises(InputError, match=message):
        PairSelector(ITEMS, policy, judges=table)
