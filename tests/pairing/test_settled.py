"""A newcomer in focus, and whether a question is settled."""

import warnings
from threading import Thread

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import humaine
from humaine import HumaineWarning, InputError, PairSelector
from humaine.pairing import Voted, policies
from tests.pairing.voting import ITEMS, POLICIES, trained


def counted(*rows, **settings):
    selector = PairSelector(sorted({item for row in rows for item in row[:2]}), **settings)
    for a, b, wins, losses in rows:
        selector.apply(Voted(a, b, "a", count=wins))
        selector.apply(Voted(a, b, "b", count=losses))
    return selector


@pytest.mark.parametrize("many", [0, 400])
@pytest.mark.parametrize("policy", POLICIES)
def test_a_focus_draws_the_pairs_until_it_ends_or_its_item_is_paused(policy, many, monkeypatch):
    monkeypatch.setattr(policies, "MANY_ITEMS", many)
    selector = trained("uniform", 200)
    selector, log = PairSelector(ITEMS, policy), selector.events
    for event in log:
        selector.apply(event)
    before = selector.chances()
    selector.focus("f")
    assert selector.chances()["f"].sum() > 0.8
    assert (selector.chances() + np.eye(6) > 0).all(axis=None)
    selector.pause("f")
    assert selector.settled().question != "place"
    selector.resume("f")
    selector.focus()
    assert selector.chances().equals(before)


def test_the_doubt_about_two_items_is_the_tail_of_their_log_odds():
    gap, sd = np.log(270 / 230) / 2, np.sqrt(1 / 270 + 1 / 230) / 2
    answer = counted(("a", "b", 270, 230), margin=0.15).settled()
    # The fit's sd comes from 4,000 draws, and so has an error of 1%.
    assert stats.norm.isf(answer.doubt / 20) == pytest.approx((gap + 0.15) / sd, rel=0.04)


def test_each_question_is_settled_by_its_own_gaps():
    selector = counted(("a", "b", 900, 100), ("b", "c", 5, 4), ("a", "c", 9, 1), ("c", "d", 900, 9))
    assert str(selector.settled("best")).startswith("The best item is settled: a. ")
    assert "d is settled: rank 4." in str(selector.settled("place", "d"))
    ranking = selector.settled()
    assert (bool(ranking), set(ranking.open_gaps[0])) == (False, {"b", "c"})
    assert [ranking.ranks[item] for item in ranking.open_gaps[0]] == [2, 3]
    selector.pause("c")
    assert selector.settled().ranks == {"a": 1, "b": 2, "d": 3}
    assert selector.settled()


def test_equal_items_are_settled_once_no_gap_of_the_margin_could_hide():
    assert not counted(("a", "b", 200, 200)).settled()
    assert counted(("a", "b", 600, 600)).settled()
    assert not counted(("a", "b", 600, 600), margin=0.05).settled()


def test_items_that_no_vote_links_are_not_settled():
    assert not counted(("a", "b", 9000, 1000), ("c", "d", 6000, 4000)).settled("best")
    assert not PairSelector(ITEMS).settled()


@pytest.mark.parametrize("kind", ["rater", "prompt"])
def test_a_vote_said_ten_times_by_one_rater_or_on_one_prompt_counts_once(kind):
    once, repeated = counted(("a", "b", 180, 120)), PairSelector(["a", "b"])
    for n in range(3000):
        repeated.record("a", "b", "a" if n < 1800 else "b", **{kind: n // 10})
    z = [stats.norm.isf(one.settled().doubt / 23.03) for one in (once, repeated)]
    assert z[1] == pytest.approx(z[0], rel=0.04)


def test_few_prompts_settle_nothing_and_the_answer_says_why(tmp_path):
    selector = PairSelector(["a", "b"])
    selector.start_from(
        pd.DataFrame(
            {"item_a": "a", "item_b": "b", "outcome": [*"aab"] * 300, "prompt_id": [1, 2] * 450}
        )
    )
    selector.save(tmp_path / "log")
    answer = PairSelector.load(tmp_path / "log").settled()
    assert str(answer).endswith("a against b, whose votes come from few prompts.")


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda s: s.focus("z"), "'z' is not among"),
        (lambda s: s.settled("place"), "set a focus"),
        (lambda s: s.settled("a"), "not 'a'"),
        (lambda s: s.settled("best", "a"), "go with the question 'place'"),
        (lambda s: PairSelector(ITEMS, margin=0), "margin"),
    ],
)
def test_bad_questions_are_refused(act, message):
    with pytest.raises(InputError, match=message):
        act(PairSelector(ITEMS))


def test_the_answer_is_the_leaderboards_where_pairs_stray_from_bradley_terry():
    """b beats a in most of the votes, but a has the better record against the field."""
    selector = counted(
        ("a", "b", 22_500, 27_500),
        *[("a", other, 1600, 400) for other in "cd"],
        *[("b", other, 1100, 900) for other in "cd"],
        ("c", "d", 1400, 600),
    )
    answer = selector.settled()
    board = humaine.fit(selector.votes()).leaderboard()
    assert answer
    assert list(answer.ranks) == board["item"].tolist()


def test_a_fit_for_a_population_is_asked_in_place_of_the_default_one():
    selector = PairSelector(["a", "b"])
    for age, wins, losses in [("young", 1600, 400), ("old", 100, 400)]:
        selector.apply(Voted("a", "b", "a", groups=(f"age: {age}",), count=wins))
        selector.apply(Voted("a", "b", "b", groups=(f"age: {age}",), count=losses))
    population = pd.DataFrame({"age": ["young", "old"], "share": [0.1, 0.9]})
    fit = humaine.fit(selector.votes(), by="age", population=population, engine="laplace")
    assert "is settled: a." in str(selector.settled("best"))
    assert "is settled: b." in str(selector.settled("best", fit=fit))
    selector.add("new")
    assert selector.settled("best", fit=fit).open_gaps[0] == ("b", "new")
    with pytest.raises(InputError, match="no dimension 'trust'"):
        PairSelector(["a", "b"], dimension="trust").settled(fit=fit)


def test_the_answer_names_paused_items_and_votes_taken_as_independent():
    selector = counted(("a", "b", 900, 100), ("b", "c", 900, 100))
    selector.pause("a")
    answer = selector.settled("place", "b")
    assert (answer.ranks, answer.paused, answer.independent) == ({"b": 1}, ("a",), ("raters",))
    assert str(answer).endswith(
        "This leaves out the paused item a. Votes that name no rater were taken as independent."
    )
    named = PairSelector(["a", "b"])
    for rater in range(100):
        named.record("a", "b", "b" if rater % 10 else "a", rater=rater)
    assert named.settled()
    assert "independent" not in str(named.settled())


def test_four_raters_settle_nothing_however_often_they_vote():
    selector = PairSelector(["a", "b"])
    for rater, outcome in enumerate("aaab"):
        selector.apply(Voted("a", "b", outcome, rater=str(rater), count=1000))
    assert selector.settled().too_few == ("raters",)


def test_a_narrow_prior_settles_nothing_without_votes():
    assert not PairSelector(["a", "b"], priors={"skill_sd": 0.01}).settled()


def test_only_the_thread_that_asks_is_spared_the_fits_warnings(monkeypatch, recwarn):
    def fit_beside_another_thread(*args, **settings):
        warnings.warn("of this fit", HumaineWarning, stacklevel=1)
        other = Thread(target=warnings.warn, args=("of another thread", HumaineWarning))
        other.start()
        other.join()
        return humaine_fit(*args, **settings)

    humaine_fit = humaine.fit
    monkeypatch.setattr("humaine.api.fit", fit_beside_another_thread)
    assert counted(("a", "b", 900, 100)).settled()
    warnings.warn("afterwards", HumaineWarning, stacklevel=1)
    heard = [str(one.message) for one in recwarn if issubclass(one.category, HumaineWarning)]
    assert heard == ["of another thread", "afterwards"]


def test_a_function_is_asked_for_its_fit_only_once_the_quick_posterior_is_sure():
    assert not counted(("a", "b", 5, 4)).settled(fit=lambda: pytest.fail("It was asked."))
    reversed_fit = humaine.fit(counted(("a", "b", 100, 900)).votes(), engine="laplace")
    assert counted(("a", "b", 900, 100)).settled("best", fit=lambda: reversed_fit).ranks == {"b": 1}
