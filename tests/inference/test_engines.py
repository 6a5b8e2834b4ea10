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
from humaine.inference.pymc_model import pm, pymc_model
from tests.model import naive
from tests.studies import add_the_documented_term, cast, drawn, make_truth


@settings(max_examples=12)
@given(st.integers(0, 1000), naive.settings_of_a_model, st.booleans())
def test_both_engines_evaluate_the_same_log_density(seed, chosen, extended):
    priors = {"skill_sd": 0.7, "tau_rate": 5, "log_nu_mean": -1, "log_nu_sd": 1.5, "effect_sd": 2}
    _, model = naive.problem(seed, chosen | {"priors": priors})
    built = pymc_model(model, (lambda votes: np.zeros(len(votes))) if extended else None)
    rng, latent = np.random.default_rng(seed), model.latent
    point = {name: rng.normal(-0.5, 0.4, np.shape(x)) for name, x in built.initial_point().items()}
    outputs = built.replace_rvs_by_values([built[name] for name in latent.variables])
    options = {"inputs": built.value_vars, "on_unused_input": "ignore", "mode": "FAST_COMPILE"}
    *values, found = built.compile_fn([*outputs, built.logp(jacobian=False)], **options)(point)
    draws = {name: value[None] for name, value in zip(latent.variables, values, strict=True)}
    x, scales = latent.mean_of(draws), latent.scales_of(draws)[0]
    ours = model.log_likelihood(x) + latent.log_prior(x, scales)
    sd = latent.prior(scales).sd
    for term, span in zip(model.terms, latent.spans, strict=True):
        if term.centred:  # PyMC has no value for the sum over items.
            ours += np.log(sd[span] * np.sqrt(2 * np.pi)).sum() / model.n_items
        if hasattr(term.prior, "hyperprior"):  # It has the others in units of their scale.
            ours += np.log(sd[span]).sum() * (1 - term.centred / model.n_items)
    # PyTensor holds constants such as 1.5 in single precision, and takes their logs in it.
    assert found == pytest.approx(ours, abs=1e-5)


def test_predictive_sampling_gives_votes_like_those_seen():
    rng = np.random.default_rng(0)
    fit = humaine.fit(cast(make_truth(rng), rng), "age", position=True, draws=500)
    built = fit.to_pymc()
    assert all(v.name in built.named_vars_to_dims for v in built.basic_RVs if v.ndim)
    options = {"random_seed": 0, "compile_kwargs": {"mode": "FAST_COMPILE"}}
    prior = pm.sample_prior_predictive(20, built, **options)
    seen = prior.observed_data["votes"]
    assert seen.sum() == 1200
    assert (prior.prior_predictive["votes"].sum("outcome") == seen.sum("outcome")).all()
    again = pm.sample_posterior_predictive(
        prior.prior.to_dataset() if hasattr(prior.prior, "children") else prior.prior,
        built, progressbar=False, **options,
    )  # fmt: skip
    ties = [group["votes"].sel(outcome="tie").sum("row") for group in
            (prior.prior_predictive, again.posterior_predictive)]  # fmt: skip
    assert np.corrcoef(np.ravel(ties[0]), np.ravel(ties[1]))[0, 1] > 0.95


def test_both_engines_give_the_same_posterior_with_every_term_on(monkeypatch, tmp_path):
    add_the_documented_term(monkeypatch)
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
    assert "side_bias_sd" in set(theirs["parameter"])
    quick, exact = (drawn(fit).side_bias for fit in (laplace, nuts))
    least_sd = float(exact.std(axis=0).min())
    assert quick.mean(axis=0) == pytest.approx(exact.mean(axis=0), abs=0.15 * least_sd)
    nuts.save(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(humaine.load(tmp_path / "fit.nc").parameters(), theirs)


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
