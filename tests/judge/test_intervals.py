import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import special, stats

from humaine.judge.intervals import bootstrap, kappa, paired_difference, share, spearman


@given(st.lists(st.booleans(), min_size=1))
def test_independent_observations_get_wilsons_interval(hits):
    expected = stats.binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    assert share(hits, range(len(hits)))[1:3] == pytest.approx(tuple(expected))


def test_copies_of_an_observation_buy_no_certainty():
    hits = np.arange(200) < 60
    once = share(hits, range(200))
    assert share(hits.repeat(10), np.arange(200).repeat(10))[:3] == pytest.approx(
        once[:3], abs=1e-3
    )


@pytest.mark.parametrize(("static", "paced"), [(-1, 0), (-3, -3)])
def test_intervals_cover_the_truth_with_twelve_unlike_personas(static, paced):
    rng, runs = np.random.default_rng(0), 600
    personas = np.arange(12).repeat(10)
    grid = special.ndtri((np.arange(9999) + 0.5) / 9999)
    truth = [special.expit(level + 1.25**0.5 * grid).mean() for level in (paced, static)]
    covered = np.zeros(2)
    for _ in range(runs):
        effects = rng.normal(size=12) + 0.5 * rng.normal(size=(2, 12)) + [[paced], [static]]
        hits = rng.random((2, 120)) < special.expit(effects[:, personas])
        rate, gap = share(hits[0], personas), paired_difference(*hits, personas)
        covered += [rate.low <= truth[0] <= rate.high, gap.low <= truth[0] - truth[1] <= gap.high]
    assert (covered / runs > 0.95 - 3 * np.sqrt(0.95 * 0.05 / runs)).all()


def test_a_difference_matches_newcombes_rule_and_keeps_a_width_without_hits():
    # With no correlation the rule adds the two Wilson half-widths in quadrature.
    low, high = stats.binomtest(20, 40).proportion_ci(method="wilson")
    gap = paired_difference([1, 1, 0, 0] * 10, [1, 0, 1, 0] * 10, range(40))
    assert gap[:3] == pytest.approx((0, -(2**0.5) * (0.5 - low), 2**0.5 * (high - 0.5)))
    none = paired_difference([0] * 120, [0] * 120, np.arange(12).repeat(10))
    assert none.high == pytest.approx(stats.binomtest(0, 12).proportion_ci(method="wilson").high)


def test_kappa_and_its_interval_match_the_closed_forms():
    counts = [200, 50, 100, 150]
    x, y = np.repeat([0, 0, 1, 1], counts), np.repeat([0, 1, 0, 1], counts)
    found = bootstrap(kappa, x, y, range(500), seed=0)
    assert found.value == pytest.approx((0.7 - 0.5) / (1 - 0.5))
    error = np.sqrt(0.7 * 0.3 / 500) / (1 - 0.5)  # Cohen's approximate standard error.
    assert found[1:3] == pytest.approx((0.4 - 1.96 * error, 0.4 + 1.96 * error), abs=0.01)
    copied = bootstrap(kappa, x.repeat(3), y.repeat(3), np.arange(500).repeat(3), seed=0)
    assert copied[:3] == pytest.approx(found[:3])


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(1, 3)), min_size=3))
def test_spearman_with_ties_matches_scipy(cells):
    x, y, times = np.array(cells).T
    assume(np.ptp(x) and np.ptp(y))
    expected = stats.spearmanr(x.repeat(times), y.repeat(times)).statistic
    assert spearman(x, y, times.astype(float)) == pytest.approx(expected)


def test_perfect_agreement_claims_no_interval():
    labels = ["a", "b"] * 10
    found = bootstrap(kappa, labels, labels, range(20), seed=0)
    assert found.value == 1
    assert np.isnan(found.low)
