"""Cross-validation and sensitivity, which both fit the votes again."""

from dataclasses import replace

import numpy as np
import pytest

import humaine
from tests.studies import cast, make_truth, study

pytestmark = pytest.mark.filterwarnings("ignore::humaine.HumaineWarning")


def test_holding_out_an_axis_is_the_same_as_comparing_two_fits():
    votes = study(tau=0.4)
    by_age, plain = (humaine.fit(votes, by, draws=500) for by in ("age", None))
    without = by_age.held_out().set_index("without").loc["age"]
    (compared,) = by_age.compare_predictions(plain).itertuples()
    assert without["left_out"] == compared.left_out == "rater_id"
    assert without["gain"] == pytest.approx(compared.gain, abs=1e-5)
    assert without["gain_se"] == pytest.approx(compared.gain_se, abs=1e-5)


def test_an_axis_of_prompts_is_tested_on_new_prompts():
    """Each topic is one prompt, so it would predict new raters well, and new prompts not at all."""
    rng = np.random.default_rng(0)
    prompt = rng.integers(10, size=2400)
    truth = replace(make_truth(rng, tau=0.0), prompt_sd=1.0)
    votes = cast(truth, rng, 300, 8, prompt=prompt).assign(topic=[f"t{k}" for k in prompt])
    row = humaine.fit(votes, "topic", draws=500).held_out().set_index("without").loc["topic"]
    assert row["left_out"] == "prompt_id"
    assert row["gain"] < 0.02


def test_sensitivity_works_on_many_items_with_few_votes_each():
    fit = humaine.fit(study(items=400, raters=8, each=250, tau=0.0), draws=500)
    assert fit.diagnostics["overall"].engine == "variational"
    moves = fit.sensitivity()
    fixed = moves[moves["choice"].str.startswith("a fixed skill_sd")]
    assert len(fixed) == 400
    assert fixed["score"].corr(fixed["score"] - fixed["moved"]) > 0.95
