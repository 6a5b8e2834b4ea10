"""Everything that touches ArviZ. CI runs this under both 0.23 and 1.x."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import humaine
from humaine.inference.arviz_versions import az
from humaine.inference.importance import smoothed_weights
from humaine.report.methods import methods
from tests.studies import study


@pytest.fixture(scope="module")
def fit():
    votes = [study(seed).assign(dimension=name) for seed, name in enumerate(["overall", "style"])]
    return humaine.fit(pd.concat(votes), "age", draws=2000)


def test_arviz_summarises_the_leaderboards_own_draws(fit):
    drawn = fit.to_arviz(dimension="style")
    summary = az.summary(drawn, var_names=["score"], kind="stats", round_to="none")
    for row in fit.leaderboard(dimension="style").itertuples():
        assert summary.loc[f"score[{row.item}]", "mean"] == pytest.approx(row.score, rel=1e-4)


def test_dimensions_are_named(fit):
    drawn = fit.to_arviz().posterior
    assert drawn["offset"].dims == ("chain", "draw", "dimension", "group", "item")
    assert drawn["group"].values.tolist() == ["age: middle", "age: old", "age: young"]
    assert drawn["dimension"].values.tolist() == ["overall", "style"]


def test_arviz_plots_them(fit):
    import matplotlib.pyplot as plt

    az.plot_forest(fit.to_arviz(dimension="style"), var_names=["skill"], backend="matplotlib")
    labels = [text.get_text() for text in plt.gcf().findobj(plt.Text)]
    plt.close("all")
    assert any("amber-auk" in label for label in labels)


def arviz_smoothing(log_weights):
    if az.__version__.startswith("0."):
        return az.psislw(log_weights)
    from arviz_stats.base import array_stats

    return array_stats.psislw(-log_weights)  # It takes a log-likelihood to leave out.


@pytest.mark.parametrize("spread", [0.3, 1.5, 4])
def test_pareto_smoothing_is_arvizs(spread):
    # A square, as ArviZ 0.23 rounds the tail's size of 3√n up, and 1.x rounds it down.
    log_weights = np.random.default_rng(0).normal(0, spread, 3600)
    weights, k = smoothed_weights(log_weights.copy())
    expected, expected_k = arviz_smoothing(log_weights)
    assert k == pytest.approx(expected_k, abs=1e-6)
    assert weights == pytest.approx(np.exp(expected), rel=1e-5)


def a_trace(fit, drift=0.0, divergences=0):
    """The fit's own draws, as four chains that drift apart."""
    drawn = fit.to_arviz(dimension="style").posterior
    chains = [
        xr.Dataset(dict(drawn.data_vars)).isel(chain=0, draw=slice(i, None, 4)) for i in range(4)
    ]
    chains = [
        c.drop_vars("draw").assign(nu=c["nu"].variable + drift * i) for i, c in enumerate(chains)
    ]
    stats = {"diverging": np.arange(2000) < divergences}
    return SimpleNamespace(posterior=xr.concat(chains, "chain"), sample_stats=stats)


def test_a_users_trace_goes_through_the_same_leaderboard(fit):
    board = fit.with_trace(a_trace(fit), "style").leaderboard()
    own = fit.leaderboard(dimension="style")
    skills = ["item", "skill", "skill_sd", "votes"]
    pd.testing.assert_frame_equal(board[skills], own[skills], rtol=1e-5)
    # The pair term is drawn anew, given the trace.
    assert board["score"].tolist() == pytest.approx(own["score"].tolist(), abs=0.005)


def test_chains_that_disagree_or_diverge_are_reported(fit):
    with pytest.warns(humaine.HumaineWarning, match=r"R-hat is .*; 3 transitions diverged"):
        bad = fit.with_trace(a_trace(fit, drift=1, divergences=3), "style")
    assert bad.checks()[0].verdict == "fail"


def test_a_trace_of_another_model_is_refused(fit):
    trace = a_trace(fit)
    trace.posterior = trace.posterior.isel(item=slice(2))
    with pytest.raises(humaine.InputError, match="lack 'theta'"):
        fit.with_trace(trace, "style")


def test_what_a_user_added_is_kept_and_described(tmp_path):
    fit = humaine.fit(study(taste_sd=1.0, each=8).assign(dimension="style"), draws=2000)
    built = fit.to_pymc(extend=lambda votes: np.zeros(len(votes)), design_effect=False)
    trace = a_trace(fit)
    marks = {v.name: 1 + 0 * trace.posterior["nu"] for v in built.deterministics[-2:]}
    trace.posterior = trace.posterior.assign(**marks, taste_sd=2 * trace.posterior["nu"])
    fit.with_trace(trace).save(tmp_path / "fit.nc")
    extended = humaine.load(tmp_path / "fit.nc")
    listed = extended.parameters().set_index("parameter")["mean"]
    assert listed["taste_sd"] == pytest.approx(2 * listed["nu"])
    assert "taste_sd" in extended.to_arviz().posterior
    before, after = (" ".join(methods(one)) for one in (fit, extended))
    assert "design effect" in before
    assert "design effect" not in after
    assert "with the variables taste_sd" in after


def elpd(result):
    return result.elpd_loo if az.__version__.startswith("0.") else result.elpd


# Refits that took the votes as independent would find another sd of the pair term.
@pytest.mark.parametrize(
    ("without", "clustered_refits"), [(["position", "pair"], False), (["position"], True)]
)
def test_leave_one_out_is_what_refits_without_each_rater_give(without, clustered_refits):
    votes = study(raters=30, each=20, items=4, taste_sd=0.5)
    drawn = humaine.fit(votes, without=without).to_arviz()
    assert drawn.log_likelihood["votes"].shape == (1, 4000, 30)
    exact = 0
    for rater, own in votes.groupby("rater_id"):
        rest = votes[votes["rater_id"] != rater]
        refitted = humaine.fit(rest, draws=500, design_effect=clustered_refits, without=without)
        draws = refitted.posteriors["overall"].draws
        theta, nu = (draws[name].values for name in ("theta", "nu"))
        a, b = (own[side].cat.codes.to_numpy() for side in ("item_a", "item_b"))
        eta = theta[:, a] - theta[:, b]
        if "pair" in draws:
            pair = np.zeros((500, 4, 4))
            pair[:, *np.triu_indices(4, 1)] = draws["pair"]
            eta = eta + pair[:, a, b] - pair[:, b, a]
        odds = np.choose(own["outcome"].cat.codes.values, [np.exp(eta), nu[:, None], np.exp(-eta)])
        exact += np.log(
            np.prod(odds / (2 * np.cosh(eta) + nu[:, None]), axis=1, dtype=float).mean()
        )
    within = np.log(
        np.exp(drawn.log_likelihood["votes"].astype(float)).mean(("chain", "draw"))
    ).sum()
    assert within - exact > 5
    assert elpd(az.loo(drawn)) == pytest.approx(exact, abs=1.5)


def test_arviz_compares_two_specs_and_checks_the_predictions():
    import matplotlib.pyplot as plt

    votes = study(raters=400, tau={"age": 0.5, "region": 0.0})
    drawn = {name: humaine.fit(votes, name, draws=1000).to_arviz() for name in ("none", "age")}
    assert az.compare(drawn).index[0] == "age"
    seen, again = drawn["age"].observed_data["votes"], drawn["age"].posterior_predictive["votes"]
    assert float((again == 0).mean()) == pytest.approx(float((seen == 0).mean()), abs=0.01)
    if az.__version__.startswith("0."):
        az.plot_ppc(drawn["age"], num_pp_samples=5)
    else:  # It has the same under a new name.
        az.plot_ppc_dist(drawn["age"], num_samples=5, kind="ecdf", backend="matplotlib")
    assert plt.gcf().axes[0].lines
    plt.close("all")
