import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import humaine
from humaine.spec import paper_spec
from tests.studies import study, written


@pytest.fixture(scope="module")
def fit():
    return humaine.fit(humaine.simulate(4, 1500, 2).votes, population="us+uk", draws=1000)


def test_a_humaine_file_gets_the_papers_model(fit):
    assert (fit.spec.by, fit.spec.within) == (("age", "ethnicity", "politics"), "country")
    assert [posterior.draws.sizes["group"] for posterior in fit.posteriors.values()] == [24, 24]
    assert fit.dimensions[0] == "overall_winner"
    assert "simulated" in repr(fit)


def test_the_spec_to_copy_is_the_one_that_the_package_uses():
    to_copy = humaine.Spec.from_toml(Path(__file__).parents[2] / "models/humaine.toml")
    assert to_copy == paper_spec().updated(without=to_copy.without)


def test_by_chooses_the_rows(fit):
    def scopes(by):
        board = fit.leaderboard(by=by, dimension="Overall_Winner")
        return set(board[["within", "axis", "group"]].itertuples(index=False, name=None))

    assert scopes(None) == {("all", "all", "all")}
    assert scopes("country") == {("US", "all", "all"), ("UK", "all", "all")}
    assert scopes(" Age") == {
        (within, "age", age) for within in ("all", "US", "UK") for age in ("18-34", "35-54", "55+")
    }


def test_changing_a_table_does_not_change_the_fit(fit):
    board = fit.leaderboard(by="*")
    board.loc[:, "score"] = -1.0
    assert fit.leaderboard()["score"].min() > 0


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda fit: fit.leaderboard(by="height"), "no axis 'height'. It has 'country', 'age'"),
        (lambda fit: fit.leaderboard(dimension="speed"), "no dimension 'speed'"),
        (lambda fit: fit.win_probabilities(), "Name a dimension"),
        (lambda fit: fit.top_k(0), "whole number from 1"),
        (lambda fit: fit.rank_probabilities(group={"age": "9"}, dimension="overall_winner"), "'9'"),
    ],
)
def test_a_wrong_question_names_the_choices(fit, ask, words):
    with pytest.raises(humaine.InputError, match=words):
        ask(fit)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"positon": True}, "did you mean 'position'"),
        ({"engine": "gibbs"}, "engine"),
        ({"seed": -1}, "seed"),
        ({"priors": {"tau_rate": 0}}, "priors.tau_rate"),
        ({"by": "age", "within": "Age"}, "named twice"),
        ({"within_offset": True}, "within="),
        ({"group_ties": True}, "with by="),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(humaine.InputError, match=words):
        humaine.fit(study(), **settings)


def test_priors_come_from_the_spec_and_arguments_win_over_it(tmp_path):
    (tmp_path / "spec.toml").write_text("seed = 5\ndraws = 2000\n[priors]\nskill_sd = 0.01\n")
    fit = humaine.fit(written("a>b, a>b, a>b"), spec=tmp_path / "spec.toml", seed=6)
    assert (fit.spec.seed, fit.spec.draws) == (6, 2000)
    assert fit.leaderboard()["skill_sd"].to_numpy() == pytest.approx(0.01 / 2**0.5, rel=0.1)


def test_counts_and_rows_in_any_order_give_the_same_fit():
    rows = written("a>b, a>b, a=b, a<b, b>c, b<c, b<c").sample(frac=1, random_state=0)
    counts = pd.DataFrame(
        {
            "item_a": ["a", "b"],
            "item_b": ["b", "c"],
            "wins_a": [2, 1],
            "ties": [1, 0],
            "wins_b": [1, 2],
        }
    )
    pd.testing.assert_frame_equal(
        humaine.fit(rows).leaderboard(), humaine.fit(counts).leaderboard()
    )


def test_without_axes_the_tables_of_groups_are_empty():
    fit = humaine.fit(written("a>b, b=c"))
    assert fit.heterogeneity().empty
    assert fit.rank_shift().empty
    assert fit.parameters()["parameter"].tolist() == ["skill_sd", "nu"]


def test_by_none_gives_a_humaine_file_no_leaderboards_of_countries():
    fit = humaine.fit(humaine.simulate(3, 200, 1).votes, "none", draws=1000)
    assert set(fit.leaderboard(by="*")["within"]) == {"all"}
    with pytest.raises(humaine.InputError, match="Fit with by="):
        fit.leaderboard(population="us+uk")


def test_within_alone_is_an_axis_or_else_is_left_out_with_a_warning():
    assert len(humaine.fit(study(), within="region", draws=500).leaderboard(by="region")) == 10
    with pytest.warns(humaine.HumaineWarning, match='use by="region"') as warned:
        fit = humaine.fit(study(), within="region", within_offset=False, draws=1000)
    assert fit.provenance.warnings[-1] == str(warned[0].message)
    assert fit.rank_shift().empty
    with pytest.raises(humaine.InputError, match="Nothing would be post-stratified"):
        fit.leaderboard(population=pd.DataFrame({"region": ["north", "south"], "count": [1, 9]}))


@pytest.mark.parametrize(("value", "words"), [(0, "only its prior"), (3, "being shown first")])
def test_a_constant_covariate_gets_a_warning(value, words):
    with pytest.warns(humaine.HumaineWarning, match=f"'words' is {value} in every vote.*{words}"):
        humaine.fit(study().assign(words=value), covariates="words", draws=1000)


def test_too_few_raters_to_hold_out_are_refused_before_the_fit():
    with pytest.raises(humaine.InputError, match=r"has 3\. Leave out held_out=True"):
        humaine.fit(study(raters=3, each=30), held_out=True)


def test_an_axis_called_share_is_refused_and_the_remedy_works():
    votes = study().rename(columns={"age": "share"})
    with pytest.raises(humaine.InputError, match='portion = "share"'):
        humaine.fit(votes, "share")
    fit = humaine.fit(votes, "portion", columns={"portion": "share"}, draws=1000)
    assert set(fit.leaderboard(by="portion")["group"]) == {"young", "middle", "old"}


def test_the_draws_that_a_refusal_suggests_are_allowed(monkeypatch):
    monkeypatch.setattr("humaine.inference.engines._MOST_STORED", 5 * 1003)
    with pytest.raises(humaine.InputError, match="Set draws to 1,000 or fewer"):
        humaine.fit(study())


@pytest.mark.parametrize("name", humaine.__all__)
def test_every_public_name_is_there_with_a_docstring(name):
    assert getattr(humaine, name).__doc__


def loaded_by(code):
    script = f"{code}; import sys; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return set(done.stdout.split())


def test_heavy_libraries_load_only_when_used():
    assert not loaded_by("import humaine.cli") & {"numpy", "pandas", "pydantic"}
    assert not loaded_by("import humaine; humaine.fit") & {"pymc", "arviz", "matplotlib"}


def test_a_name_that_could_not_be_saved_is_refused_before_fitting():
    with pytest.raises(humaine.InputError, match="NUL character"):
        humaine.fit(written("a>b, b>c").replace({"c": "c\0d"}))


def test_more_scores_than_memory_holds_are_refused_before_fitting():
    votes = humaine.simulate(items=80, comparisons=3000, dimensions=1).votes
    with pytest.raises(humaine.InputError, match=r"drawn scores\. Set draws to"):
        humaine.fit(votes, draws=130_000)
