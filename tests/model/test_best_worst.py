"""The maxdiff logit."""

from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import humaine
from humaine.model import build_model, count_votes
from humaine.model.families import BestWorst
from humaine.votes import prepare
from tests.inference.test_published import flat_mode

pytestmark = pytest.mark.filterwarnings("ignore::humaine.HumaineWarning")

ITEMS = [*"vwxyz"]


def model_of(source, **settings):
    votes = humaine.read_votes(source, **settings)
    votes = prepare(votes, votes.spec)
    return build_model(count_votes(votes.frame, votes.spec), votes.spec)


def chances(utility, shown, ends):
    """Of each answer, by listing them all."""
    signs = [1 if end == "best" else -1 for end in ends]
    odds = {
        picked: np.exp(sum(sign * utility[item] for sign, item in zip(signs, picked, strict=True)))
        for picked in permutations(shown, len(ends))
    }
    return {picked: own / sum(odds.values()) for picked, own in odds.items()}


def answers(rng, utility, size, mixed=False):
    """Simulated sets of 3 to 5 items. If `mixed`, some have only one end picked."""
    rows = []
    for number in range(size):
        shown = ITEMS if number == 0 else rng.permutation(ITEMS)[: rng.integers(3, 6)].tolist()
        ends = [("best", "worst"), ("best",), ("worst",)][number % 3 if mixed else 0]
        possible = chances(utility, shown, ends)
        picked = [*possible][rng.choice(len(possible), p=[*possible.values()])]
        row = {f"item_{i}": item for i, item in enumerate(shown, 1)}
        rows.append(row | dict(zip(ends, picked, strict=True)))
    return pd.DataFrame(rows)


@given(st.integers(0, 1000))
def test_the_likelihood_and_its_derivatives_are_those_of_listing_every_answer(seed):
    rng = np.random.default_rng(seed)
    skill = rng.normal(size=5)
    utility = dict(zip(ITEMS, 2 * skill, strict=True))
    table = answers(rng, utility, 7, mixed=True)
    expected = 0
    for _, row in table.iterrows():
        picks = row[["best", "worst"]].dropna()
        expected += np.log(chances(utility, row.filter(like="item").dropna(), picks.index)[*picks,])

    model = model_of(table)
    family, at = model.family, skill[model.counts.shown]
    assert -model.counts.votes @ family.log_normaliser(at) == pytest.approx(expected)
    gradient, hessian = family.moments(at)
    for place, step in enumerate(1e-6 * np.eye(len(at))[..., None]):
        slope = (family.log_normaliser(at + step) - family.log_normaliser(at - step)) / 2e-6
        curve = (family.moments(at + step)[0] - family.moments(at - step)[0]) / 2e-6
        assert gradient[place] == pytest.approx(slope, abs=1e-6)
        assert hessian[place] == pytest.approx(curve, abs=1e-6)


def test_answers_are_drawn_with_their_chances():
    draws, skill = 20_000, np.array([0.5, 0, -0.3, 9])
    shown, best, worst = (
        np.tile(np.array(own, dtype=bool)[:, None], draws)
        for own in ([1, 1, 1, 0], [1, 0, 0, 0], [0, 0, 1, 0])
    )
    order = BestWorst(shown, best, worst).draw(
        np.tile(skill[:, None], draws), np.random.default_rng(0)
    )
    seen = Counter(zip(order[0].tolist(), order[2].tolist(), strict=True))
    expected = chances(2 * skill, range(3), ("best", "worst"))
    # Four standard errors of a share of one half.
    assert {pair: n / draws for pair, n in seen.items()} == pytest.approx(expected, abs=0.014)


def test_pymc_has_the_same_likelihood():
    rng = np.random.default_rng(0)
    model = model_of(answers(rng, dict.fromkeys(ITEMS, 0), 9, mixed=True))
    point = rng.normal(size=model.latent.size)
    slots = model.predictor.slots(model.latent.basis @ point)
    symbolic = model.family.symbolic_sum(model.predictor, model.totals, slots, np)
    assert -symbolic == pytest.approx(model.log_likelihood(point))


def test_groups_a_population_and_a_saved_fit(tmp_path):
    rng = np.random.default_rng(1)
    young = dict(zip(ITEMS, [2, 1, 0, -1, -2], strict=True))
    old = {item: -utility for item, utility in young.items()}
    table = pd.concat([answers(rng, young, 200), answers(rng, old, 100)])
    table = table.assign(age=np.repeat([20, 70], [200, 100]), rater_id=np.arange(300) // 5)
    fit = humaine.fit(table, by="age", draws=500)
    mostly_old = pd.DataFrame({"age": ["18-34", "55+"], "share": [0.1, 0.9]})
    assert fit.model().family.name == "maxdiff"
    assert fit.leaderboard()["item"].iloc[0] == "v"
    assert fit.leaderboard(population=mostly_old)["item"].iloc[0] == "z"
    fit.save(tmp_path / "fit.nc")
    loaded = humaine.load(tmp_path / "fit.nc")
    assert (loaded.model().family.worst == fit.model().family.worst).all()
    pd.testing.assert_frame_equal(loaded.leaderboard(), fit.leaderboard())


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame([[*"wxyz"]], columns=["1st", "2nd", "3rd", "4th"]), "order other items too"),
        (pd.DataFrame({"winner": ["x"], "loser": "y"}), "these votes are on pairs"),
    ],
)
def test_other_votes_are_refused(table, message):
    with pytest.raises(humaine.InputError, match=message):
        model_of(table, family="maxdiff")


def test_the_sets_can_be_fitted_as_their_pairs():
    table = answers(np.random.default_rng(0), dict.fromkeys(ITEMS, 0), 3)
    assert model_of(table, family="pairs").counts.placed is None


def test_rice_as_in_support_bws(real_data):
    model = model_of(real_data / "bestworst_rice.csv")
    mode = flat_mode(model)
    worths = pd.Series(2 * (model.latent.basis @ mode)[: model.n_items], model.counts.items)
    published = {"origin": 1.131, "variety": 1.108, "price": 2.013, "taste": 1.847}
    published |= {"safety": 2.072, "milling": 0.960, "washfree": 0}
    assert (worths - worths["washfree"]).to_dict() == pytest.approx(published, abs=0.001)
    assert model.log_likelihood(mode) == pytest.approx(-1318, abs=0.5)
