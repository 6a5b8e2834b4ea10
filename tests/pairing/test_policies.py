"""What each policy believes, against independent computations, and what it then asks for."""

from itertools import combinations, pairwise
from unittest.mock import patch

import numpy as np
import pytest
import trueskill
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special

from humaine import PairSelector
from humaine.pairing import Voted, pair_sd
from humaine.pairing.gains import gains, leading
from humaine.pairing.posterior import Belief
from tests.pairing.voting import ADAPTIVE, ITEMS, POLICIES, tell, trained

PAIRS = st.permutations(range(4)).map(lambda order: order[:2])
VOTES = st.lists(st.tuples(PAIRS, st.sampled_from(["a", "tie", "b"])), min_size=1, max_size=40)


def told(votes, policy, **settings):
    selector = PairSelector(ITEMS[:4], policy, **settings)
    for (a, b), outcome in votes:
        selector.record(ITEMS[a], ITEMS[b], outcome)
    return selector.ratings().set_index("item").sort_index()


def favourite(selector, **who):
    return set(selector.chances(**who).stack().idxmax())


@given(VOTES)
def test_trueskill_ratings_are_the_packages(votes):
    rules = trueskill.TrueSkill(draw_probability=0.3)
    ratings = [rules.create_rating() for _ in range(4)]
    for (a, b), outcome in votes:
        ranks = {"a": [0, 1], "tie": [0, 0], "b": [1, 0]}[outcome]
        (ratings[a],), (ratings[b],) = rules.rate([(ratings[a],), (ratings[b],)], ranks)
    found = told(votes, "trueskill", tie_rate=0.3)
    np.testing.assert_allclose(found[["mean", "sd"]], [tuple(r) for r in ratings], rtol=1e-5)


def test_trueskill_takes_the_studys_own_draw_rate():
    def lead_after_a_win(ties):
        selector = PairSelector(ITEMS, "trueskill")
        tell(selector, "c", "d", 45 - ties // 2, ties, 44 - ties // 2)
        selector.record("a", "b", "a")
        return selector.ratings().set_index("item").loc["a", "mean"]

    for ties in (0, 60):
        rules = trueskill.TrueSkill(draw_probability=(ties + 1) / 100)
        (winner,), _ = rules.rate([(rules.create_rating(),), (rules.create_rating(),)])
        assert lead_after_a_win(ties) == pytest.approx(winner.mu)


@given(VOTES)
def test_skills_are_the_mode_and_curvature_of_davidsons_posterior(votes):
    a, b = np.array([pair for pair, _ in votes]).T
    chosen = [["a", "tie", "b"].index(outcome) for _, outcome in votes]

    def loss(x):
        odds = np.c_[x[a] - x[b], np.full(len(a), x[4]), x[b] - x[a]]
        fit = special.log_softmax(odds, axis=1)[np.arange(len(a)), chosen].sum()
        return x[:4] @ x[:4] / 2 + x[4] ** 2 / 8 - fit

    mode, steps = optimize.minimize(loss, np.zeros(5)).x, 1e-3 * np.eye(5)
    curvature = [
        [
            loss(mode + i + j) - loss(mode + i - j) - loss(mode - i + j) + loss(mode - i - j)
            for i in steps
        ]
        for j in steps
    ]
    centre = np.eye(4) - 1 / 4
    covariance = centre @ np.linalg.inv(np.array(curvature) / 4e-6)[:4, :4] @ centre
    with patch.object(pair_sd, "MOST_ITEMS", 0):
        found = told(votes, "ranking")
    np.testing.assert_allclose(found["mean"], mode[:4], atol=0.01)
    np.testing.assert_allclose(found["sd"], np.sqrt(covariance.diagonal()), rtol=0.01)


@pytest.mark.parametrize("best_only", [False, True])
def test_gains_are_the_fall_in_expected_misordered_pairs(best_only):
    """Against Owen's T itself, with a sliver of one vote's information added by brute force."""
    rng = np.random.default_rng(0)
    mean, root = np.append(rng.normal(0, 0.03, 5), -1), rng.normal(0, 0.012, (6, 12))
    covariance, pairs = root @ root.T, list(combinations(range(5), 2))
    contrast = {(i, j): np.eye(6)[i] - np.eye(6)[j] for i, j in pairs}
    gaps = np.array([contrast[p] for p in pairs if not best_only or mean[:5].argmax() in p])

    def misordered(final):
        now, then = (np.einsum("gi,ij,gj->g", gaps, c, gaps) for c in (covariance, final))
        left = 0.5 - (now - then) / now
        return 2 * special.owens_t(gaps @ mean / np.sqrt(now), np.sqrt(left / (1 - left))).sum()

    falls = []
    for pair in pairs:
        x = contrast[pair]
        a, _, b = special.softmax([x @ mean, mean[5], -x @ mean])
        precision = np.linalg.inv(covariance) + (a + b - (a - b) ** 2) * np.outer(x, x)
        falls.append(misordered(covariance) - misordered(np.linalg.inv(precision)))
    covariance = covariance[:5, :5].copy()
    belief = Belief(mean, covariance, covariance, covariance)
    active = np.ones(5, bool)
    concern = leading(mean, covariance, covariance, active) if best_only else np.ones(5)
    found, _ = gains(belief, active, concern, all_scores=True)
    np.testing.assert_allclose(found / found.sum(), falls / np.sum(falls), rtol=0.01)


def test_ranking_asks_about_the_open_gap_and_best_about_the_lead():
    skills = dict(zip("abcd", [1.5, 1.2, -1, -1], strict=True))
    wanted = {}
    for policy in ("ranking", "best"):
        selector = PairSelector(list(skills), policy)
        for a, b in combinations(skills, 2):
            wins = round(100 * special.expit(2 * (skills[a] - skills[b])))
            tell(selector, a, b, wins, 0, 100 - wins)
        wanted[policy] = favourite(selector)
    assert wanted == {"ranking": {"c", "d"}, "best": {"a", "b"}}


def test_trueskill_prefers_an_unknown_item_to_a_settled_even_match():
    selector = PairSelector(["a", "b", "new"], "trueskill")
    for _ in range(50):
        tell(selector, "a", "b", 1, 1, 1)
    selector.record("a", "new", "tie")
    assert "new" in favourite(selector)


def test_trueskill_rates_a_vote_in_the_group_of_recruitment_only():
    selector = PairSelector(["a", "b"], "trueskill", tie_rate=0.1)
    tell(selector, "a", "b", 5, 0, 0, groups={"age": "old", "party": "green"})
    tell(selector, "a", "b", 0, 0, 5, groups={"party": "green", "age": "old"})
    old, green = selector.ratings({"age": "old"}), selector.ratings({"party": "green"})
    assert (old["item"].tolist(), green["item"].tolist()) == (["a", "b"], ["b", "a"])
    np.testing.assert_allclose(old["mean"], green["mean"])


def test_a_new_group_borrows_from_the_others_until_its_own_votes_speak():
    selector = PairSelector(["a", "b"])
    tell(selector, "a", "b", 300, 0, 100, groups="old")
    selector.record("a", "b", "b", groups="young")
    assert selector.ratings("young")["item"][0] == "a"
    assert selector.ratings("young")["sd"][0] > selector.ratings("old")["sd"][0]
    tell(selector, "a", "b", 100, 0, 300, groups="young")
    assert [selector.ratings(group)["item"][0] for group in ("old", "young")] == ["a", "b"]


@pytest.mark.parametrize("policy", POLICIES)
def test_a_tie_between_new_items_keeps_means_equal_and_shrinks_variances(policy):
    selector = PairSelector(["a", "b"], policy)
    before = selector.ratings()
    selector.record("a", "b", "tie")
    after = selector.ratings()
    np.testing.assert_allclose(after["mean"], before["mean"], atol=1e-12)
    assert (after["sd"] < before["sd"]).all()


@pytest.mark.parametrize("outcome", ["b", "tie"])
@pytest.mark.parametrize("policy", ADAPTIVE)
def test_a_huge_upset_gives_no_floating_point_error(policy, outcome):
    names = [f"{n:02}" for n in range(60)]
    selector = PairSelector(names, policy)
    for a, b in pairwise(names):
        selector.apply(Voted(a, b, "a", count=30 if policy == "trueskill" else 10**6))
    if policy == "trueskill":
        # No run of votes that a test can afford opens a gap where the package's tails underflow.
        selector._state.tournaments[None].mean[0] += 1000
    before = selector.ratings().set_index("item")["mean"]
    with np.errstate(all="raise", under="ignore"):
        selector.record("00", "59", outcome)
        after, chances = selector.ratings().set_index("item"), selector.chances().to_numpy()
    assert after["mean"]["00"] - after["mean"]["59"] < before["00"] - before["59"]
    assert (after["sd"] > 0).all()
    assert chances.sum() == pytest.approx(2)


@pytest.mark.parametrize("policy", POLICIES)
def test_each_policy_learns_a_clear_order(policy):
    order = trained(policy, 600).ratings()["item"].tolist()
    assert order[0] == "a"
    assert set(order[:3]) == set("abc")


@pytest.mark.parametrize("group_sd", [0, 1e-4, 0.1, 2])
def test_a_group_without_votes_has_the_others_skills_and_its_own_variance_more(group_sd):
    selector = trained("uniform", 100, group_sd=group_sd)
    selector.assign(groups="new")
    everyone, new = selector.ratings(), selector.ratings("new")
    np.testing.assert_allclose(new["mean"], everyone["mean"])
    np.testing.assert_allclose(new["sd"] ** 2, everyone["sd"] ** 2 + group_sd**2 * 5 / 6, rtol=1e-5)


def test_the_selector_takes_the_priors_that_it_is_given(tmp_path, no_pair_term):
    selector = PairSelector(list("abcd"), priors={"skill_sd": 0.2})
    selector.save(tmp_path / "state.jsonl")
    for one in (selector, PairSelector.load(tmp_path / "state.jsonl")):
        np.testing.assert_allclose(one.ratings()["sd"], 0.2 * np.sqrt(3 / 4))
