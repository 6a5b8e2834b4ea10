"""The study tells its researcher when the question is settled."""

import pytest

from humaine.study import raters
from humaine.study.storage import schema
from tests.study.service import NAMES
from tests.study.site import MESSAGES, link
from tests.study.test_dashboard import fit_now


def vote_for_the_first_name(site, rater, **more):
    pair = site.ask(rater).json()
    body = {"rater": rater, "votes": {"overall": "a" if pair["a"] < pair["b"] else "b"}} | more
    assert site.call("POST", f"/api/assignments/{pair['id']}/votes", "api", json=body).is_success


@pytest.mark.parametrize("prompt", [None, "the only one"])
def test_a_clear_winner_is_settled_unless_all_votes_are_on_one_prompt(serve, prompt):
    site = serve(pairing={"policy": "best", "margin": 0.5})
    assert site.call("GET", "/api/settled").json()["settled"] is False
    for rater in range(50):
        vote_for_the_first_name(site, f"r{rater}", prompt_id=prompt)
    answer = site.call("GET", "/api/settled").json()
    assert answer["ranks"] == {min(NAMES): 1}
    assert (answer["settled"], "prompts" in answer["too_few"]) == (not prompt, bool(prompt))
    assert answer["sentence"] in site.dashboard()


def test_removed_participants_settle_nothing_until_they_are_let_back_in(serve):
    site = serve(pairing={"policy": "best", "margin": 0.5})
    for rater in range(50):
        vote_for_the_first_name(site, f"r{rater}")
    for status, settled in (("removed", False), ("active", True)):
        for rater in site.rows("raters")[2:]:
            site.store.do(raters.set_status, rater.id, status)
        assert site.call("GET", "/api/settled").json()["settled"] is settled
        assert ("The best item is settled" in site.dashboard()) is settled


def test_a_vote_cast_after_a_name_was_shown_settles_nothing(chat):
    site, first = chat(conversation={"min_turns": 1})
    for person in (first, site.join(link(2))):
        person.say(MESSAGES[0])
        person.vote()
    shown = schema.turns.update().filter_by(id=1).values(name_shown_b=True)
    site.store.do(lambda work: work.db.execute(shown))
    counted = site.store.do(lambda work: site.app.state.stopping._caught_up(work.db))
    assert counted.ratings()["votes"].sum() == 2  # One vote, on two items.


@pytest.mark.parametrize(("kept", "settled"), [(6, False), (40, True)])
def test_the_api_and_the_dashboard_answer_under_the_studys_spec(
    serve, monkeypatch, tmp_path, kept, settled
):
    """A few raters of the kept team settle nothing, and many do though the others disagree."""
    monkeypatch.setattr("humaine.report.render_report", lambda fit: "the report")
    (tmp_path / "spec.toml").write_text('engine = "laplace"\nkeep = { team = "kept" }\n')
    site = serve(
        pairing={"policy": "best", "margin": 0.5}, report={"spec": "spec.toml", "refit_seconds": 0}
    )
    assert site.call("GET", "/api/settled").json()["settled"] is False
    for rater in range(80):
        pair = site.ask(f"r{rater}", team="kept" if rater < kept else "other").json()
        disagrees = settled and rater >= kept
        site.vote(f"r{rater}", pair["id"], "a" if (pair["a"] < pair["b"]) != disagrees else "b")
    answer = site.call("GET", "/api/settled").json()
    assert answer["settled"] is settled
    assert answer["sentence"] in site.dashboard()
    fit_now(site)
    assert answer["sentence"] in site.dashboard()


def test_the_dashboard_names_the_one_dimension_that_it_speaks_of(serve):
    site = serve(dimensions={"wit": "?", "good_sense": "?"}, pairing={"dimension": "good_sense"})
    site.vote("r1", site.ask("r1").json()["id"], wit="a", good_sense="b")
    assert "On good sense, which steers the pairs: The ranking is not" in site.dashboard()


def test_a_newcomers_place_is_shown_as_text_and_only_to_the_researcher(serve):
    site = serve()
    site.rate("r1")
    site.call("POST", "/api/items", json={"name": "<new>", "text": "New."})
    assert site.call("GET", "/api/settled?item=<new>").json()["question"] == "place"
    assert "The place of &lt;new&gt; is not settled." in site.call("GET", "/dashboard").text
    assert site.call("GET", "/api/settled?item=nobody").status_code == 422
    assert site.call("GET", "/api/settled", "api").status_code == 401


@pytest.mark.parametrize(("own", "sd"), [({}, 0.2), ({"priors": {"skill_sd": 3}}, 3)])
def test_the_selector_has_the_specs_priors_unless_it_has_its_own(serve, tmp_path, own, sd):
    (tmp_path / "spec.toml").write_text("[priors]\nskill_sd = 0.2\n")
    site = serve(report={"spec": "spec.toml"}, pairing=own)
    assert site.store.do(lambda work: work.pairs.settings.priors.skill_sd) == sd
