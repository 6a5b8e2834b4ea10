"""Item covariates and judges."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import humaine
from benchmarks import judges as benchmark
from benchmarks.runs import replicate
from humaine.planning.truth import Truth, made_up_names
from humaine.report.explanations import judge_findings
from tests.inference.test_published import flat_mode

NAMES = made_up_names(16)
SIZE = np.linspace(1, 9, 16)
MAKER = np.array(["x", "y"])[np.arange(16) % 2]
SKILL = 0.15 * SIZE + 0.4 * (MAKER == "y")
ITEMS = pd.DataFrame({"item": NAMES, "size": SIZE, "maker": MAKER})

pytestmark = pytest.mark.filterwarnings("ignore::humaine.HumaineWarning")


def cast(size, skill=SKILL, seed=0, tilt=0.0):
    truth = Truth(NAMES, pd.DataFrame(index=[0]), skill[None], np.array([0.5]))
    votes = truth.cast(np.zeros(size, int), np.arange(size), np.random.default_rng(seed), tilt=tilt)
    return votes[["item_a", "item_b", "outcome"]].astype(str)


def without(votes, *items):
    return votes[~votes["item_a"].isin(items) & ~votes["item_b"].isin(items)]


def test_slopes_are_recovered_beside_the_share_that_they_explain():
    listed = humaine.fit(cast(4000), items=ITEMS).parameters().set_index("parameter")
    for name, true in {"size": 0.15, "maker: x": -0.2, "maker: y": 0.2}.items():
        row = listed.loc[f"item_covariate[{name}]"]
        assert row["mean"] == pytest.approx(true, abs=3 * row["sd"])
        assert row["sd"] < abs(true) / 5
    assert listed["mean"]["share_explained"] > 0.95


def test_an_item_without_votes_is_predicted_and_marked(tmp_path):
    with pytest.warns(humaine.HumaineWarning, match=f"'{NAMES[5]}' have no votes from people"):
        humaine.fit(without(cast(3000), NAMES[5]), items=ITEMS).save(tmp_path / "fit.nc")
    fit = humaine.load(tmp_path / "fit.nc")
    row = fit.leaderboard().set_index("item").loc[NAMES[5]]
    assert row["skill"] == pytest.approx(SKILL[5] - SKILL.mean(), abs=2 * row["skill_sd"])
    assert (row["votes"], row["skill_sd"] < 0.12) == (0, True)
    for table in (fit.leaderboard(), fit.top_k(3), fit.adjustment()):
        assert table["item"][table["predicted"]].tolist() == [NAMES[5]]
    assert fit.difference()["predicted"].sum() == 2


def test_a_missing_value_widens_that_items_prior_by_what_it_could_have_been():
    votes = without(cast(6000), NAMES[7], NAMES[8])
    gap = ITEMS.assign(size=ITEMS["size"].mask(ITEMS.index == 8))
    sd = humaine.fit(votes, items=gap).leaderboard().set_index("item")["skill_sd"]
    assert sd[NAMES[8]] == pytest.approx(0.15 * gap["size"].std(ddof=0), rel=0.15)
    assert sd[NAMES[7]] < 0.1


def test_covariates_link_what_votes_do_not():
    votes = cast(4000)
    apart = votes[votes["item_a"].isin(NAMES[:8]) == votes["item_b"].isin(NAMES[:8])]
    with pytest.warns(humaine.HumaineWarning, match="rests on the item covariates"):
        skill = humaine.fit(apart, items=ITEMS).leaderboard().set_index("item")["skill"]
    assert skill[list(NAMES[8:])].mean() == pytest.approx(SKILL[8:].mean() - SKILL.mean(), abs=0.1)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (ITEMS.assign(twice=2 * SIZE), "'twice' cannot be told from 'size', 'maker'"),
        (ITEMS.assign(year=2024), "'year' does not vary"),
        (ITEMS.assign(url=[f"x.org/{name}" for name in NAMES]), "different for every item"),
        (ITEMS.assign(item=ITEMS["item"] + "!"), "Spell them alike"),
    ],
)
def test_covariates_that_say_nothing_are_refused(table, words):
    with pytest.raises(humaine.InputError, match=words):
        humaine.fit(cast(300), items=table)


def test_flat_lizards_as_in_bradleyterry2(real_data):
    published = {
        "throat_PC1": (-0.087, 0.041),
        "throat_PC3": (0.374, 0.153),
        "head_length": (-1.38, 0.74),
        "SVL": (0.172, 0.137),
    }
    fit = humaine.fit(
        real_data / "flatlizards.csv",
        items=real_data / "flatlizards_items.csv",
        item_covariates=list(published),
    )
    slopes = fit.parameters().set_index("parameter")["mean"]
    for name, (slope, error) in published.items():
        assert 2 * slopes[f"item_covariate[{name}]"] == pytest.approx(slope, abs=error)


def test_springall_against_a_fit_by_scipy(real_data):
    votes, table = (pd.read_csv(real_data / f"springall{part}.csv") for part in ("", "_items"))
    a, b = (table.set_index("item").loc[votes[side]].to_numpy() for side in ("item_a", "item_b"))

    def deviance(values):
        eta = (a - b) @ values[:-1]
        seen = np.select(
            [votes["outcome"] == "a", votes["outcome"] == "b"], [eta, -eta], values[-1]
        )
        return (np.log(2 * np.cosh(eta) + np.exp(values[-1])) - seen).sum()

    expected, fit = minimize(deviance, np.zeros(6)).x, humaine.fit(votes, items=table)
    model = fit.posteriors["overall"].model
    assert (model.latent.basis @ flat_mode(model, pinned=slice(9)))[9:] == pytest.approx(
        expected, abs=1e-4
    )
    slopes = fit.parameters().query("parameter.str.startswith('item_cov')")
    assert (abs(slopes["mean"] - expected[:-1]) < 0.5 * slopes["sd"]).all()


@pytest.fixture(scope="module")
def verdicts():
    """A good judge who likes the first side, and one who tosses a coin."""
    good, coin = cast(8000, 1.5 * SKILL, seed=1, tilt=0.4), cast(8000, 0 * SKILL, seed=2)
    return pd.concat([good.assign(judged_by="owl"), coin.assign(judged_by="coin")])


def test_a_good_judge_narrows_the_intervals_and_a_coin_is_called_worthless(verdicts):
    alone, guided = humaine.fit(cast(300)), humaine.fit(cast(300), judges=verdicts)
    table = guided.judges().set_index("judge")
    assert guided.leaderboard()["skill_sd"].mean() < 0.7 * alone.leaderboard()["skill_sd"].mean()
    assert table["slope_low"]["owl"] < 1 / 1.5 < table["slope_high"]["owl"]
    assert table["position"].to_dict() == pytest.approx({"coin": 0, "owl": 0.4}, abs=0.05)
    coin, owl = judge_findings(guided, "overall")
    assert coin.startswith("coin is worthless")
    assert "favours the first side" in owl


@pytest.mark.parametrize("fooled_by", [0, 1.2])
def test_a_judges_worth_is_the_votes_that_would_do_as_well(fooled_by):
    owl = cast(8000, 1.5 * (SKILL + fooled_by * (np.arange(16) == 5)), seed=1, tilt=0.4)
    guided = humaine.fit(cast(400), judges=owl)
    more = humaine.fit(cast(400 + guided.judges()["worth"].item()))
    ours, theirs = (np.square(fit.leaderboard()["skill_sd"]).mean() for fit in (guided, more))
    assert ours == pytest.approx(theirs, rel=0.2)


def test_a_judge_has_one_slope_and_a_coins_is_not_clear_of_zero(verdicts):
    fit = humaine.fit(cast(3000), judges=verdicts, draws=1000)
    table = fit.judges().set_index("judge")[["slope", "slope_low", "slope_high"]]
    listed = fit.parameters().set_index("parameter")[["mean", "low", "high"]]
    for judge, row in table.iterrows():
        assert row.tolist() == listed.loc[f"judge_slope[{judge}]"].tolist()
    assert table["slope_low"]["coin"] < 0 < table["slope_high"]["coin"]
    assert fit.judges(level=0.5)["slope_low"].gt(fit.judges()["slope_low"]).all()


def test_a_judge_that_only_repeats_peoples_luck_with_the_prompts_adds_no_certainty(tmp_path):
    """Both see ten prompts so often that only those prompts' effects are left as error."""
    rng = np.random.default_rng(0)
    effects = rng.normal(0, 0.5, (10, 16))

    def on_the_prompts():
        parts = (cast(1500, SKILL + own, rng.integers(2**31)) for own in effects)
        return pd.concat([part.assign(prompt_id=k) for k, part in enumerate(parts)])

    people, owl = on_the_prompts(), on_the_prompts()
    alone, guided, unaware = (
        humaine.fit(people, judges=judges, draws=1000)
        for judges in (None, owl, owl.drop(columns="prompt_id"))
    )
    sd = alone.leaderboard()["skill_sd"].mean()
    assert guided.leaderboard()["skill_sd"].mean() > 0.85 * sd
    assert unaware.leaderboard()["skill_sd"].mean() < 0.6 * sd
    guided.save(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(humaine.load(tmp_path / "fit.nc").judges(), guided.judges())


def test_a_prompt_that_has_one_vote_is_still_matched_with_the_judges():
    people = cast(600).assign(prompt_id=np.arange(600))
    parrot = people.assign(outcome=people["outcome"].where(people.index % 5 > 0, "tie"))
    alone, guided = (humaine.fit(people, judges=j, draws=500) for j in (None, parrot))
    assert guided.leaderboard()["skill_sd"].mean() > 0.85 * alone.leaderboard()["skill_sd"].mean()


def test_periods_leave_a_judge_in_the_same_file_as_it_is(verdicts):
    owl = verdicts.query("judged_by == 'owl'")
    people = cast(1000).assign(season=2020 + np.arange(1000) % 3)
    dated = owl.assign(season=2020 + np.arange(len(owl)) % 3)
    apart = humaine.fit(people, judges=owl, period="season", draws=500).judges()
    assert apart["position"].item() == pytest.approx(0.4, abs=0.05)
    for judged in (dated, owl):
        mixed = humaine.fit(pd.concat([people, judged]), period="season", draws=500)
        pd.testing.assert_frame_equal(mixed.judges(), apart)


def test_verdicts_among_peoples_votes_are_not_pooled(verdicts):
    with pytest.warns(humaine.HumaineWarning, match="not pooled with people's"):
        mixed = humaine.fit(pd.concat([cast(300), verdicts]), draws=1000)
    apart = humaine.fit(cast(300), judges=verdicts, draws=1000)
    pd.testing.assert_frame_equal(mixed.leaderboard(), apart.leaderboard())
    assert mixed.leaderboard()["votes"].sum() == 600


def test_as_an_axis_judged_by_makes_people_a_group_and_warns_of_the_pool(verdicts):
    with pytest.warns(humaine.HumaineWarning, match="pools people with judges"):
        fit = humaine.fit(pd.concat([cast(300), verdicts[:200]]), by="judged_by", draws=500)
    votes = fit.leaderboard(by="judged_by").groupby("group")["votes"].sum()
    assert votes.to_dict() == {"human": 600, "owl": 400}


def test_several_judges_alone_are_pooled_with_a_warning(verdicts):
    with pytest.warns(humaine.HumaineWarning, match="'coin', 'owl' are pooled"):
        humaine.fit(verdicts[::20], draws=500)


def test_peoples_votes_given_again_as_a_judges_are_refused(verdicts):
    people = cast(300)
    for judges in (people, people[::-1], pd.concat([verdicts, people.assign(judged_by="echo")])):
        with pytest.raises(humaine.InputError, match="are people's votes again, row for row"):
            humaine.fit(people, judges=judges)
    own = people.assign(outcome=people["outcome"].replace("tie", "a"))
    assert humaine.fit(people, judges=own, draws=500).judges()["verdicts"].item() == 300


def test_what_matches_nothing_of_peoples_is_named(verdicts):
    owl = verdicts.query("judged_by == 'owl'")
    both = pd.concat([owl.assign(dimension="Overall"), owl.assign(dimension="wit")])
    fit = humaine.fit(without(cast(300), NAMES[0]), judges=both, draws=500)
    assert "verdicts on 'wit' match no dimension" in " ".join(fit.provenance.warnings)
    assert fit.leaderboard().query("predicted")["item"].tolist() == [NAMES[0]]
    strangers = owl.assign(item_a=owl["item_a"] + "2", item_b=owl["item_b"] + "2")
    with pytest.raises(humaine.InputError, match=rf"No judge can guide.*{NAMES[0]}2"):
        humaine.fit(cast(300), judges=strangers)


def test_the_command_takes_judges_with_axes_clusters_and_a_population(cli, tmp_path):
    votes = humaine.simulate(6, 1200, 2, per_rater=4).votes
    votes.to_csv(tmp_path / "votes.csv", index=False)
    votes[["model_a", "model_b", "metric", "choice"]][::2].set_axis(
        ["item_a", "item_b", "dimension", "outcome"], axis=1
    ).to_csv(tmp_path / "owl.csv", index=False)
    flags = (
        "--judges",
        tmp_path / "owl.csv",
        "--population",
        "us+uk",
        "--draws",
        1000,
        "--tables-only",
    )
    run = cli("fit", tmp_path / "votes.csv", *flags, "--out", tmp_path / "out")
    assert run.status == 0, run.err
    written, loaded = pd.read_csv(tmp_path / "out/judges.csv"), humaine.load(tmp_path / "out")
    assert written["judge"].tolist() == ["owl", "owl"]
    assert written["worth"].tolist() == loaded.judges()["worth"].tolist()
    assert [source.name for source in loaded.provenance.inputs] == ["votes.csv", "owl.csv"]


def test_an_item_that_fools_the_judge_is_named_and_keeps_an_honest_interval():
    runs = replicate(benchmark.fooled_study, "fooled", 10).mean()
    assert min(runs["it is named"], runs["its interval covers"]) >= 0.6
    assert runs["another item is named"] < 0.1


def test_gpt_4_saves_most_of_peoples_votes_on_arena(real_data):
    people, verdicts = (pd.read_csv(real_data / file) for file in benchmark.FILES["arena33k"])
    judges = {"it": verdicts.query("judged_by == 'gpt-4'")}
    runs = replicate(lambda rng: benchmark.real_study(people, judges, (300,), rng), "arena", 4)
    (alone, _), (guided, covered) = np.mean(runs.to_numpy().tolist(), axis=0)
    assert guided < alone / 2.5
    assert covered > 0.85
