"""The selector's model against the long way, and what the pair term does to its choices."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, stats

from humaine import PairSelector
from humaine.model.families import PAIR
from humaine.pairing import Assigned, Voted, gains, likelihood, pair_sd
from humaine.pairing.lottery import all_pairs
from humaine.pairing.mode import mode
from humaine.pairing.posterior import Posterior, plain_prior

seeds = st.integers(0, 1000)


def with_camps(seed, n_items=5, sd=0.2, votes=200, pairs=None):
    """A selector after votes without ties, from pairs that stray from Bradley-Terry."""
    rng = np.random.default_rng(seed)
    skill = rng.normal(0, 0.3, n_items)
    selector = PairSelector(map(str, range(n_items)), priors={"log_nu_mean": -20})
    for i, j in pairs or combinations(range(n_items), 2):
        count = int(rng.integers(votes // 4, votes))
        chance = stats.logistic.cdf(2 * (skill[i] - skill[j] + rng.normal(0, sd)))
        wins = int(np.clip(rng.binomial(count, chance), 1, count - 1))
        selector.apply(Voted(str(i), str(j), "a", count=wins))
        selector.apply(Voted(str(i), str(j), "b", count=count - wins))
    return selector


class Joint:
    """The skills and every r in one dense normal model, around the mode without the term."""

    def __init__(self, state, variance):
        counts = state.everyone.counts()
        n_items = counts.n_items
        self.point = mode(plain_prior(state.settings, n_items), counts)
        sides = np.eye(n_items)[counts.pairs[:, 0]] - np.eye(n_items)[counts.pairs[:, 1]]
        self.design = np.hstack([sides, np.eye(len(sides))])
        lead = np.tanh(sides @ self.point[:-1])
        self.slope = 1 - lead**2
        self.residual = counts.net_wins - counts.votes * lead
        self.prior = linalg.block_diag(np.eye(n_items), np.eye(len(sides)) / variance)
        total_slope = 1 + np.abs(sides).T @ self.slope
        self.effective = np.hstack([np.eye(n_items), sides.T * self.slope / total_slope[:, None]])
        self.start = np.append(self.point[:-1], np.zeros(len(sides)))

    def covariance(self, votes):
        return np.linalg.inv(self.prior + self.design.T * (votes * self.slope) @ self.design)


@given(seeds)
def test_the_kernels_are_the_models_likelihood(seed):
    rng = np.random.default_rng(seed)
    point = rng.normal(size=6)
    pairs = all_pairs(5)
    votes = rng.integers(0, 9, len(pairs)).astype(float)
    to_gap = np.eye(6)[pairs[:, 0]] - np.eye(6)[pairs[:, 1]]
    design = np.array([to_gap, np.tile(np.eye(6)[5], (len(pairs), 1))])
    mean, covariance = PAIR.moments(design @ point)
    matrix = np.einsum("k,pki,pqk,qkj->ij", votes, design, covariance, design)

    expected, *information = likelihood.moments(point, pairs, votes)
    np.testing.assert_allclose(expected, np.einsum("k,pk,pki->i", votes, mean, design), atol=1e-9)
    np.testing.assert_allclose(likelihood.information_matrix(point, pairs, votes), matrix)
    product = likelihood.information_times(*information, pairs, point)
    np.testing.assert_allclose(product, matrix @ point)
    ties = PAIR.chances(*design @ point)[1]
    normaliser = votes @ (point[5] - np.log(ties))
    assert likelihood.log_normaliser(point, pairs, votes) == pytest.approx(normaliser)


@settings(max_examples=20)
@given(seeds, st.floats(0.01, 0.5), st.sampled_from([200, 200_000]))
def test_eliminating_the_pairs_gives_the_dense_posterior_and_its_gains(seed, sd, votes):
    selector = with_camps(seed, votes=votes)
    for number in range(30):
        selector.apply(Assigned(number, "0", str(1 + number % 2), 0.1))
    counts = selector._state.everyone.counts()
    belief = Posterior(selector.settings, sd**2).belief(counts)
    joint = Joint(selector._state, sd**2)

    now = joint.covariance(counts.votes)
    step = now @ (joint.design.T @ joint.residual - joint.prior @ joint.start)
    np.testing.assert_allclose(belief.skills, joint.effective @ (joint.start + step), atol=2e-3)
    then = joint.covariance(counts.planned)
    wanted = joint.effective @ then @ joint.effective.T
    np.testing.assert_allclose(belief.eventual, wanted, atol=1e-7)

    active = np.ones(5, bool)
    concern = np.eye(5)[2]
    pairs = all_pairs(5)
    stakes = gains._stakes(belief.point, pairs, belief.covariance, belief.eventual, active, concern)
    gaps = joint.design[:, :5] @ joint.effective
    benefit = stakes @ (gaps @ then @ joint.design.T) ** 2
    gain, _ = gains.gains(belief, active, concern, all_scores=False)
    wanted, _ = gains._worth(belief.point, pairs, belief.eventual, benefit)
    np.testing.assert_allclose(gain / gain.sum(), wanted / wanted.sum(), atol=1e-4)


@pytest.mark.parametrize(("true", "low", "high"), [(0, 0, 0.04), (0.2, 0.15, 0.25)])
def test_the_sd_of_the_pairs_is_learnt(true, low, high):
    state = with_camps(0, n_items=15, sd=true, votes=400)._state
    assert low < state.pair_variance() ** 0.5 < high


def test_a_chain_of_neighbours_is_no_evidence_against_the_term():
    chain = with_camps(0, n_items=10, votes=4000, pairs=[(i, i + 1) for i in range(9)])
    without_votes = PairSelector(chain.items)._state.pair_variance()
    assert chain._state.pair_variance() > without_votes / 4


def test_the_ratings_follow_the_round_robin_and_not_the_busiest_pairs():
    """b beats a in most of the votes, but a has the better record against the field."""
    selector = PairSelector(list("abcd"))
    wins = {"ab": 0.45, "ac": 0.8, "ad": 0.8, "bc": 0.55, "bd": 0.55, "cd": 0.6}
    for (a, b), share in wins.items():
        count = 50_000 if (a, b) == ("a", "b") else 1000
        selector.apply(Voted(a, b, "a", count=round(count * share)))
        selector.apply(Voted(a, b, "b", count=round(count * (1 - share))))
    assert selector.ratings()["item"].tolist() == list("abcd")


def test_with_camps_the_votes_are_spread_over_more_pairs(monkeypatch):
    def pairs_in_use():
        selector = with_camps(1, n_items=8)
        pairs = [frozenset(selector.next_pair()) for _ in range(600)]
        shares = np.array([pairs.count(pair) for pair in set(pairs)]) / len(pairs)
        return 1 / (shares @ shares)

    with_term = pairs_in_use()
    monkeypatch.setattr(pair_sd, "MOST_ITEMS", 0)
    assert with_term > 1.5 * pairs_in_use()
