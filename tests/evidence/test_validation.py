"""Short runs of the validation benchmarks.

Every bound is fixed, so that noisier code cannot earn itself a wider one. Each is about three
standard errors of so few runs from its target, for code that is right.
"""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from benchmarks import calibration, clusters, coverage, effects, false_alarms, halves, paper_study
from benchmarks.runs import replicate
from humaine.planning.simulator import PAPER_TAU


def assert_covers(shares):
    """Each run has about 8 intervals of 95%, so 20 runs give their mean an error of about 0.017."""
    assert 0.90 <= shares.mean() <= 0.995


def assert_p_best_is_calibrated(runs):
    said = runs["p_best"].map(np.max)
    was = runs.apply(lambda run: run["best"][run["p_best"].argmax()], axis=1)
    assert abs((was - said).sum()) <= 3 * np.sqrt((said * (1 - said)).sum())


def test_laplace_is_calibrated_on_a_small_design():
    runs = calibration.calibrate("small", 40)
    assert min(calibration.uniformity(runs).values()) > 0.001
    assert_covers(runs["covered"])
    assert_p_best_is_calibrated(runs)


def test_the_paper_size_study_is_covered_and_age_is_found():
    runs = replicate(lambda rng: paper_study.study(PAPER_TAU, rng), "paper", 2)
    assert runs["covered"].mean() >= binom.ppf(0.001, 56, 0.95) / 56
    assert all(axes["p_adjusted"][0] <= 0.05 for axes in runs["axes"])


def test_the_floor_is_the_shift_that_refits_show_when_groups_do_not_differ():
    def study(rng):
        return paper_study.study({}, rng, items=8, comparisons=2000)

    axes = pd.concat(replicate(study, "no differences", 6)["axes"].tolist())
    # Both are about 0.26, and one of these 18 differences has an sd of 0.05.
    assert axes["held_shift"].mean() == pytest.approx(axes["noise_floor"].mean(), abs=0.04)


def test_intervals_cover_with_strong_tastes_only_thanks_to_the_design_effect():
    assert_covers(coverage.measure("tastes of sd 0.8, skewed sample", 20)["whole"])
    assert coverage.measure("tastes of sd 0.8, design effect off", 20)["whole"].mean() < 0.92


def test_an_interaction_is_found_and_fitted_or_else_flagged():
    runs = coverage.measure("interaction of sd 0.25, skewed sample", 8)
    assert runs["interaction"].all()
    assert_covers(runs["ages"])
    without = coverage.measure("the same, with interactions off", 4)
    assert without["ages"].mean() < 0.8
    assert without["flagged"].all()


def test_crossed_raters_and_prompts_are_covered_only_as_clusters():
    case = clusters.Crossed(items=8, votes=1500, raters=40, prompts=15)
    runs = replicate(lambda rng: clusters.crossed_coverage(case, rng), "crossed", 20)
    assert_covers(runs["clusters"])
    assert runs["votes independent"].mean() < 0.87


def test_the_ranks_of_many_similar_items_are_covered():
    assert replicate(clusters.similar_items, "similar", 3)["covered"].mean() > 0.92


def test_halves_of_real_prompts_agree(real_data):
    z = halves.split("llmfao.csv", "prompt_id", 4, data=real_data)
    assert halves.agreement(z["skill"]).mean() > 0.91


def assert_false_alarms_are_rare(cases, runs, **options):
    """Each case could be at 5%, and all together tell that from 10%."""
    alarms = {case: false_alarms.alarms(case, runs, **options).sum() for case in cases}
    assert max(alarms.values()) <= binom.ppf(0.999, runs, 0.05), alarms
    bound = binom.ppf(0.99, runs * len(cases), 0.05)
    assert binom.sf(bound, runs * len(cases), 0.10) > 0.95
    assert sum(alarms.values()) <= bound, alarms


def test_simulated_axes_that_make_no_difference_rarely_pass():
    assert_false_alarms_are_rare(false_alarms.SIMULATED, 80)


def test_random_groups_of_real_raters_or_prompts_rarely_pass(real_data):
    assert_false_alarms_are_rare(false_alarms.REAL, 96, data=real_data)


def test_italian_and_french_matter_in_cems(real_data):
    assert (effects.languages(real_data)["p_adjusted"][["italian", "french"]] <= 0.01).all()


def test_football_has_a_home_advantage(real_data):
    """Two teams meet at each one's ground, so their skills cancel from the odds that both
    matches go to the hosts and not both to the guests. Those odds are exp(4 · position)."""
    games = pd.read_csv(real_data / "football.csv")
    both = games.merge(
        games, left_on=["item_a", "item_b", "season"], right_on=["item_b", "item_a", "season"]
    )
    hosts, guests = (((both["outcome_x"] == s) & (both["outcome_y"] == s)).sum() for s in "ab")
    found = effects.home_advantage(real_data)
    assert 0 < found["low"] < np.log(hosts / guests) / 4 < found["high"]


def test_position_covariate_and_tie_effects_are_recovered():
    """One run's estimate has an sd of 0.021 for an effect on η, and of 0.012 for a tie rate."""
    for name, runs in effects.recovery(8).items():
        tolerance = 0.013 if name.startswith("tie rate") else 0.023
        assert runs["mean"].mean() == pytest.approx(runs["true"].mean(), abs=tolerance), name
