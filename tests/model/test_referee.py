"""The default fit may be more precise than a plainer method, but may not contradict it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import humaine
from benchmarks import designs, referee, tallies, unusual
from humaine.inference.tallies import refuse_if_far_from_tallies

pytestmark = pytest.mark.filterwarnings("ignore::humaine.HumaineWarning")


@pytest.mark.parametrize("design", designs.DESIGNS)
@settings(max_examples=3)
@given(seed=st.integers(0, 10_000))
def test_no_referee_is_contradicted(design, seed):
    found = referee.refereed(design, np.random.default_rng(seed))
    assert referee.largest_gap(found) < referee.LARGEST_GAP
    assert found["largest skill"] < 20
    assert found.get("sd ÷ bootstrap's", 1) > 0.3


def test_the_referee_catches_a_fit_without_the_pair_term():
    rng = np.random.default_rng(0)
    votes = designs.cycle(rng)
    found = referee.against_tallies(humaine.fit(votes, without=["pair"], draws=500), votes, rng)
    assert referee.largest_gap(found) > referee.LARGEST_GAP


@pytest.mark.parametrize("engine", ["laplace", "variational"])
def test_rock_beats_scissors(engine):
    cycle = [("rock", "scissors"), ("scissors", "paper"), ("paper", "rock")]
    rows = [(a, b, outcome, n) for a, b in cycle for outcome, n in (("a", 320), ("b", 80))]
    votes = pd.DataFrame(rows, columns=["item_a", "item_b", "outcome", "count"])
    fit = humaine.fit(votes, engine=engine)
    (row,) = fit.difference("rock", "scissors").to_dict("records")
    error = np.sqrt(0.8 * 0.2 / 400)
    assert row["win"] == pytest.approx(0.8, abs=error / 2)
    assert row["win_high"] - row["win_low"] == pytest.approx(3.92 * error, rel=0.15)
    assert fit.predict([("scissors", "rock")])["p_a"].item() == pytest.approx(0.2, abs=error / 2)


def test_a_score_is_the_sum_of_an_items_wins_with_pairs_that_have_no_votes():
    votes = designs.cycle(np.random.default_rng(2))
    unseen = votes["item_a"].isin(["m0000", "m0002"]) & votes["item_b"].isin(["m0000", "m0002"])
    fit = humaine.fit(votes[~unseen], draws=500)
    assert "m0000 vs m0002" not in fit.model().term("pair").coords["pairing"]
    assert fit.draws("win").sum("opponent").values == pytest.approx(fit.draws("score"), abs=1e-4)


def test_tasters_who_agree_get_their_observed_points():
    ranks = [[1, 2, 2, 4]] * 7 + [[1, 2, 3, 4]] * 3 + [[1, 1, 3, 4], [1, 2, 3, 3]]
    table = pd.DataFrame(ranks, columns=["assam", "ceylon", "keemun", "nilgiri"])
    board = humaine.fit(tallies.as_rankings(table)).leaderboard().set_index("item")
    observed = tallies.points(table).sum(axis=2).mean(axis=0)
    assert board["score"][table.columns].tolist() == pytest.approx(observed, abs=0.12)
    assert (board["score_high"] - board["score_low"]).min() > 0.1
    assert board["skill"].abs().max() < 10


def agreeing(upsets, seed):
    """30 raters put four items in one order, but for `upsets` of them who put the last first."""
    better, worse = (np.tile(side, 30) for side in np.triu_indices(4, 1))
    rater = np.arange(30).repeat(6)
    is_upset = (rater < upsets) & (worse - better == 3)
    is_swapped = np.random.default_rng(seed).random(180) < 0.5
    items = np.array(list("wxyz"))
    return pd.DataFrame(
        {
            "rater_id": rater,
            "item_a": items[np.where(is_swapped, worse, better)],
            "item_b": items[np.where(is_swapped, better, worse)],
            "outcome": np.where(is_swapped != is_upset, "b", "a"),
        }
    )


@pytest.mark.parametrize("upsets", [0, 2])
@pytest.mark.parametrize("seed", range(3))
def test_thirty_votes_to_none_leave_no_doubt(upsets, seed):
    fit = humaine.fit(agreeing(upsets, seed), engine="laplace")
    assert fit.leaderboard()["p_best"].iloc[0] > 0.99
    # The exact interval of 30 wins in 30 starts at 0.88, and that of 28 at 0.78.
    assert fit.difference("w", "x")["win_low"].item() > 0.78


def test_a_unanimous_cycle_keeps_its_pair_term():
    rows = [("rock", "scissors"), ("scissors", "paper"), ("paper", "rock")]
    votes = pd.DataFrame(rows, columns=["winner", "loser"]).assign(count=30)
    assert humaine.fit(votes).difference("rock", "scissors")["win"].item() > 0.88


@pytest.mark.parametrize("survey", tallies.SURVEYS)
def test_complete_raters_get_their_exact_errors(real_data, survey):
    rng = np.random.default_rng(0)
    ranks = tallies.sample_of(tallies.complete_ranks(survey, real_data), 400, rng)
    found = tallies.against_exact(ranks, rng)
    assert 0.88 < found["least"] < found["most"] < 1.12
    assert found["gap"] < 0.5


def test_a_ladder_keeps_its_order_and_a_newcomer_its_doubt():
    rng = np.random.default_rng(0)
    skill, votes = unusual.ladder(100, rng)
    assert unusual.scored(skill, votes, rng)["Spearman"] > 0.99
    assert unusual.scored(skill, votes, rng, without=["neighbours"])["Spearman"] < 0.9

    newcomer = pd.DataFrame({"item_a": "new", "item_b": ["m0049", "m0050"], "outcome": "a"})
    board = humaine.fit(pd.concat([votes.drop(columns="rater_id"), newcomer])).leaderboard()
    assert 25 < board.set_index("item")["rank"]["new"] < 55


def test_random_pairs_have_no_slow_modes():
    votes = unusual.random_pairs(100, np.random.default_rng(0))[1]
    assert humaine.fit(votes, draws=500).model().term("neighbours") is None


@pytest.mark.parametrize(
    ("change", "has_position"),
    [
        (lambda votes: votes, True),
        (lambda votes: votes[votes["outcome"] == "a"], False),
        (lambda votes: votes[votes["item_a"] < votes["item_b"]], False),
    ],
    ids=["both sides", "the first never loses", "one fixed order"],
)
def test_position_is_modelled_where_the_sides_can_show_it(change, has_position):
    _, votes = designs.sided_study(np.random.default_rng(0), items=5)
    fit = humaine.fit(change(votes), draws=500)
    assert fit.model().has_position == has_position
    if has_position:
        row = fit.parameters().set_index("parameter").loc["position"]
        assert row["low"] < 0.4 < row["high"]


def test_a_few_rows_with_the_winner_second_do_not_change_the_scores():
    _, votes = designs.sided_study(np.random.default_rng(0), items=5)
    is_swapped = (votes["outcome"] == "b") & (np.arange(len(votes)) >= 30)
    mostly_listed = votes.assign(
        item_a=votes["item_a"].mask(is_swapped, votes["item_b"]),
        item_b=votes["item_b"].mask(is_swapped, votes["item_a"]),
        outcome=votes["outcome"].mask(is_swapped, "a"),
    )
    plain = humaine.fit(votes, without=["position"], draws=500).leaderboard()
    listed = humaine.fit(mostly_listed, draws=500).leaderboard()
    assert list(listed["item"]) == list(plain["item"])
    assert np.allclose(listed["score"], plain["score"], atol=0.02)


def test_the_sparse_engine_gives_each_item_its_own_design_effect(monkeypatch):
    rng = np.random.default_rng(0)
    skills = np.outer(rng.choice([-1, 1], 300), [1.5, -1.5, 0, 0, 0, 0])
    votes = designs.by_raters(skills, np.arange(300).repeat(30), rng)
    dense = humaine.fit(votes).draws("score").std("draw")
    monkeypatch.setattr("humaine.inference.rough._MOST_DENSE_ITEMS", 0)
    fit = humaine.fit(votes)
    assert fit.model().adjustment is None
    ratios = (fit.draws("score").std("draw") / dense).values
    assert dense.max() > 2 * dense.min()
    assert ratios.min() > 0.9
    assert ratios[:2].max() < 1.15


def test_a_fit_that_is_far_from_the_tallies_is_refused():
    posterior = humaine.fit(designs.star(np.random.default_rng(0)), draws=500).posteriors["overall"]
    refuse_if_far_from_tallies(posterior, "overall")
    posterior.draws["theta"] = posterior.draws["theta"] * -20
    del vars(posterior)["mean"]
    with pytest.raises(humaine.InputError, match="far from the votes that it got"):
        refuse_if_far_from_tallies(posterior, "overall")
