"""laplace against PyMC. Compiling takes long, so nuts samples just two problems."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import humaine
from benchmarks.agreement import differences
from humaine.inference.likelihood import log_likelihood, log_prior
from humaine.inference.nuts import pymc_model
from tests.inference import naive
from tests.studies import cast, make_truth


def as_pymc_point(model, latent, tau):
    """The same parameters in PyMC's terms, and the log Jacobian of z to τ · z."""
    free, axes, effects = model.n_items - 1, len(model.axes), len(model.effect_names)
    z = [latent[block.span] / value for block, value in zip(model.blocks, tau, strict=True)]
    start = free + sum(map(len, z[:axes]))
    point = {"theta_contrast": latent[:free], "log_nu": latent[-1]}
    if axes:
        point |= {"z": np.concatenate(z[:axes]).reshape(-1, free), "tau_log__": np.log(tau[:axes])}
    if model.tie_axes:
        point |= {"tie_z": np.concatenate(z[axes:]), "tie_tau_log__": np.log(tau[axes:])}
    if effects:
        point["scaled_effect"] = latent[start : start + effects]
    return point, np.log(tau) @ [block.size for block in model.blocks]


@settings(max_examples=12)
@given(st.integers(0, 1000), naive.settings_of_a_model, st.booleans())
def test_both_engines_evaluate_the_same_log_density(seed, chosen, extended):
    priors = {"skill_sd": 0.7, "tau_rate": 5, "log_nu_mean": -1, "log_nu_sd": 1.5, "effect_sd": 2}
    _, model = naive.problem(seed, chosen | {"priors": priors})
    rng = np.random.default_rng(seed)
    latent, tau = rng.normal(0, 0.4, model.size), rng.uniform(0.1, 0.5, len(model.blocks))
    point, log_jacobian = as_pymc_point(model, latent, tau)
    built = pymc_model(model, (lambda votes: np.zeros(len(votes))) if extended else None)
    found = built.compile_logp(jacobian=False, mode="FAST_COMPILE")(point)
    ours = log_likelihood(model, latent) + log_prior(model, latent, tau) + log_jacobian
    # PyTensor holds constants such as 1.5 in single precision, and takes their logs in it.
    assert found == pytest.approx(ours, abs=1e-5)


def test_both_engines_give_the_same_posterior_with_every_term_on():
    rng = np.random.default_rng(0)
    truth = make_truth(rng, axes={"country": ("UK", "US"), "age": ("old", "young")}, taste_sd=0.4)
    votes = cast(truth, rng, raters=200, each=3, tilt=0.2).assign(words=rng.integers(-2, 3, 600))
    spec = {
        "by": "age", "within": "country", "within_offset": True, "group_ties": True,
        "position": True, "covariates": "words", "draws": 20_000,
    }  # fmt: skip
    laplace, nuts = (humaine.fit(votes, spec=spec, engine=name) for name in ("laplace", "nuts"))
    assert nuts.diagnostics["overall"].engine == "nuts"
    found = differences(laplace, nuts)
    assert found["means, in posterior sd"] < 0.1
    assert found["sds, as a share"] < 0.1
    assert found["p_best"] < 0.03
    assert found["τ, in Monte Carlo errors"] < 3
    ours, theirs = laplace.parameters(), nuts.parameters()
    assert (abs(ours["mean"] - theirs["mean"]) < 0.1 * theirs["sd"]).all()


@pytest.fixture
def unanimous(tmp_path):
    """Nobody ever loses to a worse item and the prior is wide: the posterior is a cone."""
    rows = [(a, b, 5, 0, 0) for a, b in combinations("abcdefghijkl", 2)]
    table = pd.DataFrame(rows, columns=["item_a", "item_b", "wins_a", "wins_b", "ties"])
    table.to_csv(tmp_path / "votes.csv", index=False)
    (tmp_path / "spec.toml").write_text("draws = 500\n[priors]\nskill_sd = 10\n")
    return ("fit", tmp_path / "votes.csv", "--spec", tmp_path / "spec.toml", "--out", tmp_path)


def test_failed_diagnostics_of_laplace_reach_the_terminal_and_the_record(cli, unanimous, tmp_path):
    run = cli(*unanimous, "--engine", "laplace")
    record = json.loads((tmp_path / "run.json").read_text())
    assert run.err.count("laplace failed its diagnostics") == 1
    assert "effective size" in " ".join(record["diagnostics"]["overall"]["problems"])
    assert any("laplace failed its diagnostics" in warning for warning in record["warnings"])


def test_auto_moves_to_nuts_and_says_why(cli, unanimous, tmp_path):
    run = cli(*unanimous)
    found = json.loads((tmp_path / "run.json").read_text())["diagnostics"]["overall"]
    assert found["engine"] == "nuts"
    assert "effective size" in found["fallback"]
    assert f"auto moved from laplace to nuts, because {found['fallback']}" in run.err
    assert pd.read_csv(tmp_path / "leaderboard.csv")["item"].tolist() == list("abcdefghijkl")
    # Four chains of 125 draws are too few here, so nuts has a failure of its own to report.
    assert found["problems"]
    assert all(problem in run.err for problem in found["problems"])
