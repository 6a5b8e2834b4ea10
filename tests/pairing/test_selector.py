"""The rules that hold under every policy."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from scipy.sparse.csgraph import connected_components

from humaine import HumaineWarning, InputError, PairSelector
from tests.pairing.voting import ADAPTIVE, ITEMS, POLICIES, tell, trained, unordered, vote

every_policy = pytest.mark.parametrize("policy", POLICIES)


@every_policy
def test_pairs_come_with_the_probability_on_record_and_sides_are_fair(policy):
    selector = trained(policy)
    chances = selector.chances()
    proposals = [selector.propose(id=f"try-{n}") for n in range(1500)]
    assert all(p.probability == chances.loc[p.a, p.b] for p in proposals)
    counts, pairs = Counter(unordered(proposals)), list(combinations(ITEMS, 2))
    expected = np.array([chances.loc[pair] for pair in pairs])
    assert expected.sum() == pytest.approx(1)
    observed = [counts[frozenset(pair)] for pair in pairs]
    assert stats.chisquare(observed, expected * len(proposals)).pvalue > 0.001
    assert stats.binomtest(sum(p.a < p.b for p in proposals), len(proposals)).pvalue > 0.001


@every_policy
def test_every_pair_keeps_a_floor(policy):
    chances = trained(policy, 400).chances().to_numpy()
    assert chances[np.triu_indices(6, 1)].min() >= 0.03 / 15 * 0.999


@every_policy
def test_the_first_pairs_join_all_items(policy):
    selector, met = PairSelector([str(n) for n in range(20)], policy), np.zeros((20, 20))
    for _ in range(19):
        a, b = selector.next_pair()
        met[int(a), int(b)] = 1
    assert connected_components(met, directed=False)[0] == 1


@pytest.mark.parametrize("policy", ADAPTIVE)
def test_twenty_requests_before_any_vote_are_spread_over_the_items(policy):
    selector = PairSelector([str(n) for n in range(10)], policy)
    pairs = [selector.assign() for _ in range(20)]
    shown = Counter(item for pair in unordered(pairs) for item in pair)
    assert len(shown) == 10
    assert max(shown.values()) <= 8  # Twice an even share.
    assert selector.in_progress() == pairs


@every_policy
def test_before_any_vote_no_item_is_favoured_for_its_place_in_the_list(policy):
    # Gains are in single precision, and chances go by their 16th power.
    chances = PairSelector(ITEMS, policy).chances()
    np.testing.assert_allclose(chances, (1 - np.eye(6)) / 15, rtol=1e-5)


@pytest.mark.parametrize("policy", ADAPTIVE)
def test_a_large_batch_does_not_bet_on_what_a_few_votes_suggest(policy):
    selector = PairSelector(ITEMS, policy)
    for a, b in combinations(ITEMS, 2):
        tell(selector, a, b, 2 if a == "a" else 1, 0, 1)
    shown = Counter(item for _ in range(600) for item in selector.next_pair())
    assert all(100 < shown[item] < 400 for item in ITEMS)  # An even share is 200.


@pytest.mark.parametrize("policy", ADAPTIVE)
def test_a_pair_in_progress_is_less_wanted_until_it_is_cancelled(policy):
    selector = PairSelector(ITEMS[:4], policy)
    for a, b in combinations("abcd", 2):
        tell(selector, a, b, 1, 0, 1)
    before = selector.chances()
    pair = selector.assign()
    assert selector.chances().loc[pair.a, pair.b] < before.loc[pair.a, pair.b]
    selector.cancel(pair)
    assert selector.chances().equals(before)
    assert selector.in_progress() == []


@every_policy
def test_an_item_added_late_gets_its_share(policy):
    selector = trained(policy, 300)
    selector.add("new")
    skills = dict(zip(ITEMS, np.linspace(1, -1, 6), strict=True)) | {"new": 0.9}
    pairs = unordered(vote(selector, skills, 70, np.random.default_rng(1)))
    assert "new" in pairs[0]
    # An even share is 20, give or take 4.
    assert sum("new" in pair for pair in pairs) >= (10 if policy == "uniform" else 20)


@every_policy
def test_a_rater_gets_no_repeat_while_other_pairs_remain(policy):
    selector = trained(policy, 60)
    pairs = unordered(selector.assign("r1") for _ in range(30))
    assert len(set(pairs[:15])) == len(set(pairs[15:])) == 15


@every_policy
def test_a_paused_item_is_not_shown_and_its_late_vote_counts(policy):
    selector = PairSelector(ITEMS, policy)
    waiting = selector.assign()
    selector.pause(waiting.a)
    assert all(waiting.a not in selector.next_pair() for _ in range(30))
    selector.record(waiting.a, waiting.b, "a")
    assert selector.ratings().loc[0, ["item", "votes", "active"]].tolist() == [waiting.a, 1, False]
    selector.resume(waiting.a)
    assert selector.chances()[waiting.a].sum() > 0


def test_asking_with_the_same_id_resumes_the_same_assignment():
    selector = PairSelector(ITEMS)
    first = selector.assign("r1", id="link")
    assert selector.assign("r1", id="link") == first
    assert selector.in_progress("r1") == [first]
    with pytest.raises(InputError, match="another rater's"):
        selector.assign("r2", id="link")


def test_the_same_vote_counts_once_and_a_different_one_is_refused():
    selector = PairSelector(ITEMS)
    pair = selector.assign()
    selector.record(pair.a, pair.b, "a", assignment=pair)
    selector.record(pair.b, pair.a, "b", assignment=pair.id)
    with pytest.raises(InputError, match="different vote"):
        selector.record(pair.a, pair.b, "tie", assignment=pair)
    assert selector.ratings()["votes"].sum() == 2


def test_a_vote_answers_the_raters_own_assignment_and_takes_its_groups():
    selector = PairSelector(["a", "b"])
    first = selector.assign("r1", {"age": "young"})
    selector.assign("r2", {"age": "old"})
    selector.record("a", "b", "a", rater="r2")
    assert selector.in_progress() == [first]
    assert selector.ratings({"age": "old"})["votes"].tolist() == [1, 1]
    assert selector.ratings({"age": "young"})["votes"].tolist() == [0, 0]


@pytest.mark.parametrize("policy", ADAPTIVE)
def test_only_the_named_dimension_drives_selection(policy):
    selector = PairSelector(ITEMS, policy, dimension="trust")
    before = selector.chances()
    tell(selector, "a", "b", 5, 0, 0, dimension="style")
    assert selector.chances().equals(before)
    tell(selector, "a", "b", 5, 0, 0, dimension="trust")
    assert selector.ratings()["item"][0] == "a"
    assert not selector.chances().equals(before)


def test_votes_that_never_drive_selection_bring_a_warning():
    with pytest.warns(HumaineWarning, match="dimension='style'"):
        tell(PairSelector(ITEMS), "a", "b", 100, 0, 0, dimension="style")


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda s: PairSelector(["a"]), "2 to 5,000"),
        (lambda s: PairSelector([str(n) for n in range(5001)]), "2 to 5,000"),
        (lambda s: PairSelector("abc"), "list of names"),
        (lambda s: PairSelector(["a", "b", "a"]), "more than once: 'a'"),
        (lambda s: PairSelector(["a", " "]), "not empty"),
        (lambda s: PairSelector(ITEMS, "elo"), "policy"),
        (lambda s: PairSelector(ITEMS, explore=0.1), "did you mean 'exploration'"),
        (lambda s: s.record("a", "z", "a"), "'z' is not among"),
        (lambda s: s.record("a", "a", "a"), "two different"),
        (lambda s: s.record("a", "b", "draw"), "not 'draw'"),
        (lambda s: s.record("a", "b", "a", assignment=7), "no assignment"),
        (lambda s: s.add("a"), "already"),
        (lambda s: s.assign(groups=map(str, range(201))), "over 200 groups"),
        (lambda s: s.ratings("nobody"), "No rater is in"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(act, message):
    selector = PairSelector(ITEMS)
    with pytest.raises(InputError, match=message):
        act(selector)
    assert selector.events == ()


def test_one_active_item_is_too_few():
    selector = PairSelector(["a", "b"])
    selector.pause("a")
    with pytest.raises(InputError, match="Fewer than two"):
        selector.assign()
