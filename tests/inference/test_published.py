"""Published maximum-likelihood fits. They are on the scale of log-worths: twice our skills."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

import humaine
from humaine.model.newton import Prior, find_mode
from tests.studies import drawn


def flat_mode(model, pinned=slice(0)):
    """The latent values at the maximum of the likelihood, with those `pinned` held at zero."""
    flat = Prior(np.zeros(model.latent.size), np.full(model.latent.size, 1e-8))
    flat.precision[pinned] = 1e12
    return find_mode(model, flat, model.expansion(flat.mean))[0].point


def maximum_likelihood(fit):
    """Log-worths, log ν and the log-likelihood at the mode under flat priors."""
    mode = flat_mode(model := fit.posteriors["overall"].model)
    worths = pd.Series(2 * mode[: model.n_items], model.counts.items)
    return worths, mode[-1], model.log_likelihood(mode)


def test_pudding_as_in_the_plackettluce_vignette(real_data):
    fit = humaine.fit(
        real_data / "pudding.csv", draws=20_000, without=["pair"], priors={"skill_sd": 1}
    )
    published = [0.2202, 0.1530, 0.1753, 0.1339, 0.3771]
    worths, log_nu, height = maximum_likelihood(fit)
    votes = pd.read_csv(real_data / "pudding.csv")

    def deviance(values):
        worth = pd.Series(np.exp([0, *values[:-1]]), worths.index)
        a, b = (worth[votes[side]].to_numpy() for side in ("item_a", "item_b"))
        odds = pd.DataFrame({"a": a, "b": b, "tie": np.exp(values[-1]) * np.sqrt(a * b)})
        seen = odds.to_numpy()[votes.index, odds.columns.get_indexer(votes["outcome"])]
        return -2 * np.log(seen / odds.sum(axis=1)).sum()

    # The published worths stop a little short of the maximum, so SciPy goes on from them.
    finished = minimize(deviance, [*published, -0.2919]).x
    assert finished[:-1] == pytest.approx(published, abs=2e-4)
    assert (worths - worths.iloc[0]).tolist()[1:] == pytest.approx(finished[:-1], abs=1e-5)
    assert log_nu == pytest.approx(-0.2919, abs=1e-4)
    assert -2 * height == pytest.approx(1619.4, abs=0.05)

    draws = drawn(fit)
    gaps = 2 * (draws.theta[:, 1:] - draws.theta[:, :1])
    assert gaps.mean(axis=0) == pytest.approx(published, abs=0.01)
    assert gaps.std(axis=0) == pytest.approx(0.19, abs=0.01)
    assert np.log(draws.nu).mean() == pytest.approx(-0.2919, abs=0.01)
    assert np.log(draws.nu).std() == pytest.approx(0.0825, abs=0.003)


def test_arena_as_in_leaderbot(real_data):
    fit = humaine.fit(
        real_data / "arena_20240814_counts.csv", both_bad="drop", without=["pair", "neighbours"]
    )
    assert -maximum_likelihood(fit)[2] / 1_374_996 == pytest.approx(1.0100, abs=5e-5)
    assert fit.leaderboard()["item"].head(5).tolist() == [
        "chatgpt-4o-latest",
        "gemini-1.5-pro-exp-0801",
        "gpt-4o-2024-05-13",
        "gpt-4o-mini-2024-07-18",
        "claude-3-5-sonnet-20240620",
    ]


def test_cems_as_in_psychotree(real_data):
    keep = {"italian": "poor", "french": "poor"}
    fit = humaine.fit(
        real_data / "cems.csv", keep=keep, design_effect=False, priors={"skill_sd": 1}
    )
    published = {
        "London": 0.4104, "Paris": 0.0962, "Milano": 0.0770,
        "StGallen": 0.1577, "Barcelona": 0.1642, "Stockholm": 0.0945,
    }  # fmt: skip
    worths = maximum_likelihood(fit)[0][list(published)]
    assert softmax(worths) == pytest.approx(list(published.values()), abs=1e-4)
    board = fit.leaderboard().set_index("item").loc[list(published)]
    assert softmax(2 * board["skill"]) == pytest.approx(list(published.values()), abs=0.003)


def test_command_leads_prism(real_data):
    fit = humaine.fit(real_data / "prism_us.csv", "age,ethnicity", population="us")
    assert fit.leaderboard()["item"][0] == "command"
    assert fit.diagnostics["overall"].engine == "laplace"
    assert (fit.heterogeneity()["p_adjusted"] > 0.05).all()
    assert 120 < fit.representation(by=None)["effective_raters"].item() < 180
