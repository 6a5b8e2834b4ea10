from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import humaine
from benchmarks.clusters import Crossed
from humaine.model.clusters.spreads import Spread
from tests.studies import study


def design_effect(votes, **settings):
    return humaine.fit(votes, draws=1000, **settings).posteriors["overall"].model.design_effect


@pytest.fixture(scope="module")
def votes():
    return study(raters=2000, each=1, tau=0.0)


def test_repeating_every_vote_three_times_buys_no_certainty(votes):
    once, thrice = humaine.fit(votes), humaine.fit(pd.concat([votes] * 3))
    assert thrice.posteriors["overall"].model.design_effect == pytest.approx(3, rel=0.05)
    assert thrice.leaderboard()["skill_sd"].mean() == pytest.approx(
        once.leaderboard()["skill_sd"].mean(), rel=0.05
    )


def test_without_rater_ids_each_vote_is_its_own_rater(votes):
    assert design_effect(pd.concat([votes] * 3).drop(columns="rater_id")) == 1


def test_it_can_be_turned_off(votes):
    assert design_effect(pd.concat([votes] * 3), design_effect=False) == 1


def test_unequal_weights_get_kishs_design_effect_even_without_ids(votes):
    weight = np.tile([1.0, 5.0], len(votes) // 2)
    found = design_effect(votes.drop(columns="rater_id").assign(weight=weight))
    assert found == pytest.approx(np.mean(weight**2) / weight.mean() ** 2, rel=0.05)


def test_the_scale_of_weights_does_not_matter(votes):
    weight = np.tile([1.0, 5.0], len(votes) // 2)
    small, large = (humaine.fit(votes.assign(weight=weight * k)).leaderboard() for k in (1, 4096))
    pd.testing.assert_frame_equal(small, large)


def test_too_few_raters_get_a_warning(votes):
    with pytest.warns(humaine.HumaineWarning, match="not 4. The result is about the raters in"):
        assert design_effect(votes.assign(rater_id=votes["rater_id"] % 4)) == 1


@pytest.mark.parametrize(("name", "known"), [("cems", 2.2), ("prism_us", 1.8)])
def test_real_data_have_the_design_effects_measured_independently(real_data, name, known):
    """The known values are tr(H⁻¹J) / p, from the observed scores of whole raters."""
    assert design_effect(real_data / f"{name}.csv") == pytest.approx(known, rel=0.1)


def test_a_stored_spec_with_one_average_design_effect_fits_under_the_default(votes):
    with pytest.warns(humaine.HumaineWarning, match="no longer a method"):
        spec = humaine.Spec.parse({"design_effect": "average"})
    assert spec.design_effect is True


def crossed(seed=0, **changes):
    case = Crossed(**{"items": 5, "votes": 600, "raters": 25, "prompts": 12} | changes)
    return case.study(np.random.default_rng(seed))[1]


@pytest.mark.parametrize("weighted", [False, True])
def test_the_adjusted_information_is_that_of_a_dense_sandwich(weighted):
    votes = crossed(weighted=weighted).query("outcome != 'tie'")
    votes = votes.drop_duplicates(["rater_id", "prompt_id", "item_a", "item_b"])
    votes = votes.assign(age=votes["rater_id"] % 3)
    fit = humaine.fit(votes, "age", position=True, without=["pair"], draws=500)
    spreads = (Spread("rater_id", "skill", 0.2, 0), Spread("prompt_id", "skill", 0.1, 0))
    dependence = replace(fit.model().dependence, spreads=spreads, factors=())
    model = replace(fit.model(), dependence=dependence)
    centre = model.adjustment.centre

    # Every two votes in turn, on η alone, as there are no ties.
    counts, ballots = model.counts, model.weighted.counts.ballots
    x = (model.predictor.whole_design @ model.latent.basis).toarray()[ballots.row]
    variance = model.moments(centre)[1][0, 0, ballots.row]
    a, b = counts.shown[:, ballots.row]
    sides = (np.eye(5)[a] - np.eye(5)[b]) * variance[:, None]
    between = sum(
        spread.variance * np.equal.outer(ids, ids) * (sides @ sides.T)
        for spread, ids in zip(spreads, ballots.clusters.values(), strict=True)
    )
    np.fill_diagonal(between, variance)
    scores = x * ballots.weight[:, None]
    bread = scores.T @ (x * variance[:, None])
    expected = bread @ np.linalg.pinv(scores.T @ between @ scores, 1e-10) @ bread

    on_eta = np.ix_(x.any(axis=0), x.any(axis=0))
    found = model.expansion(centre).information
    assert found[on_eta] == pytest.approx(expected[on_eta], abs=0.01 * expected.max())


def test_spreads_are_recovered_and_the_scarcest_kind_limits_the_precision():
    fit = humaine.fit(crossed(items=20, votes=12_000, raters=300, taste_sd=0.2, prompt_sd=0.3))
    table, listed = fit.clusters().set_index("cluster"), fit.parameters().set_index("parameter")
    assert table["sd"][:2].tolist() == pytest.approx([0.2, 0.3], abs=0.05)
    assert listed["mean"]["cluster_sd[prompt_id]"] == table["sd"]["prompt_id"]
    assert table["share"].sum() == pytest.approx(1)
    (check,) = (check for check in fit.checks() if check.name == "design effect")
    assert "More prompts would narrow them most" in check.sentence


def test_busy_raters_do_not_outvote_many_brief_ones():
    rows = [("a", f"busy{i}", 20) for i in range(10)] + [("b", f"brief{i}", 2) for i in range(20)]
    votes = pd.DataFrame(rows, columns=["outcome", "rater_id", "count"])
    board = humaine.fit(votes.assign(item_a="x", item_b="y")).leaderboard()
    assert board["item"][0] == "y"
    assert board["score"][0] == pytest.approx(2 / 3, abs=0.03)


def test_a_real_difference_between_groups_is_not_clustering():
    votes = study(raters=300, each=15, tau={"age": 0.8, "region": 0.0})
    assert design_effect(votes, by="age") < 1.15 < 1.5 < design_effect(votes)


def test_weights_give_the_same_sds_under_variational(votes):
    weighted = votes.assign(weight=np.random.default_rng(0).lognormal(0, 0.8, len(votes)))
    laplace, variational = (
        humaine.fit(weighted, engine=engine).leaderboard().set_index("item")["skill_sd"]
        for engine in ("laplace", "variational")
    )
    assert (variational / laplace).tolist() == pytest.approx([1] * len(laplace), abs=0.05)


@pytest.mark.parametrize("count", [3, 30])
def test_a_rater_who_repeats_a_vote_adds_nothing(count):
    once = crossed().drop_duplicates(["rater_id", "prompt_id", "item_a", "item_b"])
    once = once[once["item_a"].astype(str) < once["item_b"].astype(str)]
    plain, repeated = (humaine.fit(v).leaderboard() for v in (once, once.assign(count=count)))
    for column in ("score", "score_low", "score_high"):
        assert repeated[column].tolist() == pytest.approx(plain[column].tolist(), abs=0.05)


def test_clusters_can_be_chosen():
    votes = crossed().rename(columns={"prompt_id": "site"})
    used = [humaine.fit(votes, clusters=c, draws=500) for c in (None, "site,rater_id", "none")]
    assert [fit.clusters()["cluster"].tolist()[:-1] for fit in used] == [
        ["rater_id"], ["rater_id", "site"], [],
    ]  # fmt: skip
    assert "clusters is none" in " ".join(
        c.sentence for c in used[2].checks() if c.verdict == "fail"
    )


def test_a_saved_fit_makes_the_same_adjustment_again(tmp_path):
    fit = humaine.fit(crossed(weighted=True), draws=500)
    fit.save(tmp_path / "fit.nc")
    before, after = (f.posteriors["overall"] for f in (fit, humaine.load(tmp_path / "fit.nc")))
    assert after.model.dependence.kinds == ("rater_id", "prompt_id")
    assert after.model.log_likelihood(after.mean) == pytest.approx(
        before.model.log_likelihood(before.mean)
    )


@pytest.mark.parametrize("taste_sd", [0, 0.3])
def test_the_spread_of_raters_is_learnt_from_long_rankings(taste_sd):
    study = humaine.simulate(8, 600, 1, tau={}, ranked=8, per_rater=6, taste_sd=taste_sd)
    raters = humaine.fit(study.votes, family="plackett-luce", draws=500).clusters().iloc[0]
    assert raters["sd"] == pytest.approx(taste_sd, abs=0.1)


@pytest.mark.filterwarnings("ignore::humaine.HumaineWarning")
def test_exact_repeats_count_once_however_few_the_raters():
    once = crossed(items=8, raters=3).drop(columns="prompt_id")
    once = once[once["item_a"].astype(str) < once["item_b"].astype(str)]
    once = once.drop_duplicates(["rater_id", "item_a", "item_b"])
    plain, repeated = (humaine.fit(v).draws("score") for v in (once, once.assign(count=30)))
    assert repeated.mean("draw").values == pytest.approx(plain.mean("draw"), abs=0.06)
    assert repeated.std("draw").values == pytest.approx(plain.std("draw"), rel=0.1)
