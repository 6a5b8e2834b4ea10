import numpy as np
import pandas as pd
import pytest

import humaine
from tests.studies import make_truth


def test_the_default_study_has_the_papers_shape_and_tie_rates():
    votes = humaine.simulate().votes
    assert (len(votes), votes["model_a"].nunique()) == (119_890, 28)
    ties = (votes["choice"] == "tie").groupby(votes["metric"], sort=False).mean()
    assert ties.tolist() == pytest.approx([0.11, 0.19, 0.32, 0.38, 0.66], abs=0.015)
    assert votes["simulated"].all()


def test_true_scores_are_what_raters_with_tastes_give_on_average():
    rng = np.random.default_rng(0)
    truth = make_truth(rng, items=3, taste_sd=0.8)
    votes = truth.cast(rng.integers(6, size=200_000), np.arange(200_000), rng)
    points = votes["outcome"].map({"a": 1, "tie": 0.5, "b": 0}).astype(float)
    average = 2 * points.groupby(votes["item_a"]).mean()
    assert average.to_numpy() == pytest.approx(truth.scores(np.ones(6)).to_numpy(), abs=0.012)


def test_the_seed_decides_the_study():
    one, same, other = (humaine.simulate(3, 50, 1, seed=seed).votes for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(one, same)
    assert not one.equals(other)


@pytest.mark.parametrize("size", [{"items": 1}, {"dimensions": 6}, {"comparisons": 10**9}])
def test_sizes_out_of_range_are_refused(size):
    with pytest.raises(humaine.InputError, match="must be from"):
        humaine.simulate(**size)
