"""Each estimand, against its definition written out draw by draw."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import rankdata

import humaine
from humaine.model.families import PAIR
from humaine.ranking.skills import CellSkills, TermSum
from tests.studies import cast, make_truth

AXES = {"country": ("UK", "US"), "age": ("old", "young"), "region": ("north", "south")}
POPULATION = pd.DataFrame(product(*AXES.values()), columns=list(AXES)).assign(count=range(1, 9))


@pytest.fixture(scope="module")
def fit():
    rng = np.random.default_rng(0)
    votes = cast(make_truth(rng, items=4, axes=AXES, tau=0.3), rng, tilt=0.3)
    return humaine.fit(
        votes, "age,region", within="country", population=POPULATION,
        group_ties=True, position=True, draws=1000,
    )  # fmt: skip


def by_definition(fit, **where):
    """Draws of skills (draw, item), and of P(win) and P(tie) (draw, item, opponent)."""
    drawn = fit.to_arviz(dimension="overall").posterior
    cells = POPULATION.loc[(POPULATION[list(where)] == list(where.values())).all(axis=1)]
    skills = wins = ties = 0
    pair = np.zeros((drawn.sizes["draw"], 4, 4))
    for (i, a), (j, b) in combinations(enumerate(drawn["item"].values), 2):
        pair[:, i, j] = drawn["pair"].sel(pairing=f"{a} vs {b}").values[0]
        pair[:, j, i] = -pair[:, i, j]
    for cell in cells.to_dict("records"):
        groups = [f"{axis}: {cell['country']}: {cell[axis]}" for axis in ("age", "region")]
        groups.append(f"country: {cell['country']}")
        offset, tie_offset, sharpness = (
            drawn[n].sel(group=groups).sum("group") for n in ("offset", "tie_offset", "sharpness")
        )
        offset = offset + sharpness.values[..., None] * fit.model().term("sharpness").skills
        skill = (drawn["theta"] + offset / np.sqrt(2)).values[0].astype(float)
        nu = (drawn["nu"] * np.exp(tie_offset / np.sqrt(2))).values[0, :, None, None]
        odds, weight = (
            np.exp(skill[:, :, None] - skill[:, None] + pair),
            cell["count"] / cells["count"].sum(),
        )
        skills = skills + weight * skill
        wins = wins + weight * odds / (odds + nu + 1 / odds)
        ties = ties + weight * nu / (odds + nu + 1 / odds)
    return skills, wins, ties


def scores_and_ranks(fit, **where):
    _, wins, ties = by_definition(fit, **where)
    scores = (wins + ties / 2).sum(axis=2) - 0.5
    return scores, rankdata(-scores, axis=1)


def rows_of(table, where):
    axis, group = next(((k, v) for k, v in where.items() if k != "country"), ("all", "all"))
    scope = [where.get("country", "all"), axis, group]
    return table[(table[["within", "axis", "group"]] == scope).all(axis=1)].sort_values("item")


SCOPES = [{}, {"country": "US"}, {"age": "old"}, {"country": "UK", "region": "south"}]


@pytest.mark.parametrize("where", SCOPES)
def test_the_leaderboard(fit, where):
    board = rows_of(fit.leaderboard(by="*"), where)
    skills, (scores, ranks) = by_definition(fit, **where)[0], scores_and_ranks(fit, **where)
    expected = {
        "score": scores.mean(axis=0),
        "score_low": np.sort(scores, axis=0)[25],
        "score_high": np.sort(scores, axis=0)[-26],
        "skill": skills.mean(axis=0),
        "skill_sd": skills.std(axis=0),
        "rank": rankdata(-scores.mean(axis=0)),
        "expected_rank": ranks.mean(axis=0),
        "rank_low": np.sort(ranks, axis=0)[25],
        "rank_high": np.sort(ranks, axis=0)[-26],
        "p_best": (ranks == 1).mean(axis=0),
    }
    for name, values in expected.items():
        assert board[name].to_numpy() == pytest.approx(values, abs=1e-5), name


@pytest.mark.parametrize("where", SCOPES)
def test_top_k_and_the_matrices(fit, where):
    (_, wins, ties), ranks = by_definition(fit, **where), scores_and_ranks(fit, **where)[1]
    apart = ~np.eye(4, dtype=bool)
    top = rows_of(fit.top_k(2, by="*"), where)["p_top"]
    assert top.to_numpy() == pytest.approx((ranks <= 2).mean(axis=0))
    matrix = fit.win_probabilities(group=where).sort_index().sort_index(axis=1).to_numpy()
    assert matrix[apart] == pytest.approx(wins.mean(axis=0)[apart], abs=1e-6)
    places = fit.rank_probabilities(group=where).sort_index().to_numpy()
    assert places == pytest.approx((ranks[..., None] == [1, 2, 3, 4]).mean(axis=0))
    rates = fit.tie_rates().assign(item="")
    assert rows_of(rates, where)["tie_rate"].item() == pytest.approx(
        ties[:, apart].mean(), abs=1e-6
    )


def test_a_pooled_group_is_compared_with_its_own_mix_of_countries(fit):
    mix = POPULATION.query("age == 'old'").groupby("country")["count"].sum()
    parent = sum(n * scores_and_ranks(fit, country=country)[0] for country, n in mix.items())
    shifts = rankdata(-parent, axis=1) - scores_and_ranks(fit, age="old")[1]
    found = rows_of(fit.rank_shift(), {"age": "old"})["shift"].to_numpy()
    assert found == pytest.approx(shifts.mean(axis=0))


@pytest.mark.parametrize(("where", "parent"), [(SCOPES[1], {}), (SCOPES[3], {"country": "UK"})])
def test_a_shift_is_the_rank_in_the_parent_less_that_in_the_group(fit, where, parent):
    shifts = scores_and_ranks(fit, **parent)[1] - scores_and_ranks(fit, **where)[1]
    assert rows_of(fit.rank_shift(), where)["shift"].to_numpy() == pytest.approx(
        shifts.mean(axis=0)
    )


def test_an_axis_shifts_by_the_mean_absolute_shift_of_its_groups(fit):
    shifts = [
        scores_and_ranks(fit, country=country)[1]
        - scores_and_ranks(fit, country=country, age=age)[1]
        for country, age in product(AXES["country"], AXES["age"])
    ]
    found = fit.heterogeneity().set_index("axis")["rank_shift"]["age"]
    assert found == pytest.approx(np.abs(shifts).mean())


def test_a_contrast_is_a_difference_in_score(fit):
    old, young = (scores_and_ranks(fit, country="US", age=age)[0] for age in AXES["age"])
    rows = fit.contrasts("age").query("within == 'US'")
    assert rows[["group", "other"]].drop_duplicates().values.tolist() == [["old", "young"]]
    assert rows["difference"].to_numpy() == pytest.approx((old - young).mean(axis=0), abs=1e-5)
    low = np.sort(old - young, axis=0)[25]
    assert rows["difference_low"].to_numpy() == pytest.approx(low, abs=1e-5)
    assert (rows["simultaneous_low"] < rows["difference_low"]).all()


@given(st.integers(0, 1000), st.integers(2, 9), st.sampled_from([0.1, 3, 100]))
def test_scores_sum_to_the_number_of_pairs_however_far_apart_the_skills(seed, items, spread):
    rng = np.random.default_rng(seed)
    skills, ties = (
        TermSum(
            sparse.eye_array(2 * n, dtype=np.float32).tocsr(), [rng.normal(0, sd, (10, 2 * n))], 2
        )
        for n, sd in [(items, spread), (1, 2)]
    )
    score, rank, *_ = CellSkills(PAIR, skills, ties, np.arange(items), None).scored(
        rng.dirichlet([1, 1], size=2)
    )
    assert score.sum(axis=1) == pytest.approx(items * (items - 1) / 2, rel=1e-5)
    assert (np.sort(rank, axis=1) == np.arange(1, items + 1)[:, None]).all()
