"""Hundreds and thousands of items: the short cuts, against the long ways."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from scipy.sparse.csgraph import connected_components

from humaine import InputError, PairSelector
from humaine.pairing import Assigned, Voted, gains, laplace, pair_sd, policies
from tests.pairing.voting import ITEMS, POLICIES, at_random, trained, unordered, vote
from tests.studies import written

every_policy = pytest.mark.parametrize("policy", POLICIES)


@pytest.fixture
def two_steps(monkeypatch):
    monkeypatch.setattr(policies, "MANY_ITEMS", 0)


@pytest.mark.parametrize("group", [None, "old"])
@pytest.mark.parametrize("count", [1, 10**5])
@pytest.mark.parametrize("with_pair_term_up_to", [0, 100])
def test_the_short_cuts_for_a_hundred_items_change_no_chance(
    group, count, with_pair_term_up_to, monkeypatch
):
    monkeypatch.setattr(pair_sd, "MOST_ITEMS", with_pair_term_up_to)
    selector = at_random(100, 600, ["old", "young"], count)
    for n in range(6):
        selector.apply(Assigned(n, str(n % 4), "50", 0.1, groups=(["old", "young"][n % 3 == 0],)))
    quick = selector.chances(groups=group).to_numpy()
    monkeypatch.setattr(laplace, "_are_few", lambda *_: False)
    monkeypatch.setattr(gains, "_sandwiched", lambda s, c: c @ s @ c)
    assert np.abs(quick - selector.chances(groups=group).to_numpy()).sum() / 4 < 0.002


@pytest.mark.usefixtures("no_pair_term")
def test_one_vote_between_two_settled_leagues_moves_them_as_a_whole():
    """So ill-conditioned that a solver could take it for converged."""
    selector = PairSelector(ITEMS)
    for a, b in [*combinations("abc", 2), *combinations("def", 2)]:
        for outcome in ("a", "tie", "b"):
            selector.apply(Voted(a, b, outcome, count=10**7))
    selector.record("a", "d", "a")
    skill = selector.ratings().set_index("item")["mean"]
    # The leagues stand at ±x, where three priors' pull meets the vote's, with ν = 1.
    x = skill["b"]
    assert 3 * x == pytest.approx(1 - 2 * np.sinh(2 * x) / (2 * np.cosh(2 * x) + 1), abs=0.02)


def test_the_sketch_has_the_same_skills_and_nearly_the_same_sds():
    state = at_random(300, 1500)._state
    exact, sketch = state.belief(None), state.belief(None, sketch=True)
    np.testing.assert_allclose(sketch.point, exact.point)
    np.testing.assert_allclose(sketch.covariance**0.5, exact.covariance.diagonal() ** 0.5, 0.1)


@every_policy
def test_in_two_steps_pairs_come_with_the_probability_on_record(policy, two_steps):
    selector = trained(policy, 60, exploration=0.6)
    selector.assign("r1")
    chances = selector.chances("r1").stack()
    proposals = [selector.propose("r1", id=f"try-{n}") for n in range(500)]
    assert [p.probability for p in proposals] == [chances[p.a, p.b] for p in proposals]
    pairs = [pair for pair in combinations(ITEMS, 2) if chances[pair]]
    counts = Counter(unordered(proposals))
    assert (len(pairs), chances.sum()) == (14, pytest.approx(2))
    observed = [counts[frozenset(pair)] for pair in pairs]
    assert stats.chisquare(observed, 500 * chances[pairs]).pvalue > 0.001


@every_policy
def test_in_two_steps_items_are_joined_and_no_pair_is_repeated_or_paused(policy, two_steps):
    selector, met = PairSelector([str(n) for n in range(31)], policy), np.zeros((30, 30))
    selector.pause("30")
    for _ in range(29):
        a, b = selector.next_pair()
        met[int(a), int(b)] = 1
    assert connected_components(met, directed=False)[0] == 1
    selector = trained(policy, 30)
    pairs = unordered(selector.assign("r1") for _ in range(30))
    assert len(set(pairs[:15])) == len(set(pairs[15:])) == 15


def test_in_two_steps_newcomers_do_not_only_meet_each_other(two_steps):
    selector, new = at_random(50, 3000), {"x", "y"}
    for item in sorted(new):
        selector.add(item)
    skills = dict.fromkeys(selector.items, 0.0)
    pairs = unordered(vote(selector, skills, 40, np.random.default_rng(0)))
    assert sum(len(pair & new) == 1 for pair in pairs) > 25


def test_five_thousand_items_get_pairs_and_ratings_and_replay(tmp_path):
    selector = at_random(5000, 2000)
    pairs = unordered(selector.assign("r1") for _ in range(5))
    votes = selector.ratings().set_index("item")["votes"]
    assert len({item for pair in pairs for item in pair}) == 10
    assert votes.sum() == 4000
    selector.save(tmp_path / "log")
    assert PairSelector.load(tmp_path / "log").assign("r2") == selector.assign("r2")
    with pytest.raises(InputError, match="at most 5,000 items"):
        selector.add("more")


@pytest.mark.parametrize(
    "act",
    [
        lambda s: s.assign(groups="old"),
        lambda s: s.record("0", "1", "a", groups="old"),
        lambda s: s.chances(groups="old"),
        lambda s: s.start_from(written("0>1").assign(age="old"), by="age"),
        lambda s: s.batch(written("0>1").assign(age="old", rater_id="r"), 1, by="age"),
        lambda s: s.settled(),
    ],
)
def test_past_a_thousand_items_groups_and_the_settled_rule_are_refused(act):
    selector = PairSelector(map(str, range(1001)))
    with pytest.raises(InputError, match="at most 1,000 items"):
        act(selector)
    assert selector.events == ()
