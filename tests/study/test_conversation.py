import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from humaine.errors import InputError
from humaine.study import turns
from humaine.study.masking import Mask
from humaine.study.monitor import by_rules
from humaine.study.settings import Item, Monitor
from tests.llm.scripted import Answer, Fault
from tests.study.service import NAMES
from tests.study.site import MESSAGES, link, talking


@pytest.fixture
def chat(serve, scripted):
    def start(**settings):
        site = serve(
            **talking(scripted.url) | {"prolific": {"completion_code": "DONE1"}} | settings
        )
        return site, site.join(link(1))

    return start


def judged(scripted, **monitor):
    return {"judge": {"base_url": scripted.url, "model": "judge", "retries": 0}} | monitor


def test_each_model_sees_its_own_history_and_the_vote_waits_for_three_turns(
    chat, scripted, database
):
    scripted.script = lambda request: f"Reply {len(request.messages)} {request.model[::-1]}"
    site, person = chat(database=database)
    for message in MESSAGES[:3]:
        assert person.vote().status_code == 409
        replies = person.say(message)
    (pair,) = site.rows("assignments")
    for side, name in (("a", pair.item_a), ("b", pair.item_b)):
        model = f"lab/{name}-chat"
        last = [request for request in scripted.requests if request.model == model][-1]
        assert [message["content"] for message in last.messages] == [
            *(MESSAGES[0], f"Reply 1 {model[::-1]}", MESSAGES[1], f"Reply 3 {model[::-1]}"),
            MESSAGES[2],
        ]
        assert replies[side] == f"Reply 5 {model[::-1]}"
    assert person.vote("tie").headers["location"].endswith("cc=DONE1")


def test_a_model_that_names_itself_is_masked_but_stored_whole(chat, scripted):
    scripted.script = lambda request: f"I am {request.model}, or Heron 7."
    site, person = chat()
    assert person.say(MESSAGES[0]) == dict.fromkeys("ab", "I am [name], or [name].")
    assert not any(name in person.page() for name in NAMES)
    assert site.rows("turns")[0].reply_a.endswith("-chat, or Heron 7.")


def streamed(mask, pieces):
    async def source():
        for piece in pieces:
            yield piece

    async def joined():
        return "".join([shown async for shown in mask.stream(source())])

    return asyncio.run(joined())


@given(st.lists(st.sampled_from(["her", "on", "-", " ", "7", "ibis", "x", "A", "."]), max_size=20))
def test_masking_does_not_depend_on_where_a_stream_is_cut(pieces):
    mask = Mask([Item(name="heron-7", aliases=("heron",)), Item(name="ibis"), Item(name="A")])
    assert streamed(mask, pieces) == mask.hide("".join(pieces))
    assert mask.hide("A hibiscus, an IBIS, heron7") == "A hibiscus, an [name], [name]"


@pytest.mark.parametrize("spelling", ["GPT\u20114o", "gpt\u202f4o", "GPT-4o", "GPT 4 o", "gpt4o"])
@pytest.mark.parametrize("name", ["gpt-4o", "GPT4o"])
def test_a_name_is_masked_whatever_joins_its_parts(name, spelling):
    assert streamed(Mask([Item(name=name)]), f"I am {spelling}, yes.") == "I am [name], yes."


@pytest.mark.parametrize(
    ("text", "pasted", "verdict"),
    [
        ("Why is that?", 0, "ok"),
        ("パンの焼き方は？", 0, "ok"),
        ("रोटी कैसे बनाते हैं", 0, "ok"),
        ("Is https://example.org/bread any good as a guide for me?", 25, "ok"),
        ("ok", 0, "short"),
        ("? ! ... --", 0, "short"),
        ("how do I  BAKE bread?", 0, "repeated"),
        ("blah blah blah blah", 0, "low_effort"),
        ("Explain the chemistry of gluten in simple terms.", 48, "pasted"),
        ("knead the dough for ten minutes, then let it rest", 0, "pasted"),
    ],
)
def test_the_rules(text, pasted, verdict):
    reply = "First knead the dough for ten minutes, then let it rest somewhere warm."
    assert by_rules(Monitor(), text, pasted, MESSAGES[:1], [reply]) == verdict
    lenient = Monitor(allow_paste=True)
    assert by_rules(lenient, text, pasted, MESSAGES[:1], [reply]) == verdict.replace("pasted", "ok")


def test_three_warnings_then_removal_which_can_be_overruled(chat, scripted, database):
    site, person = chat(database=database)
    for warning in (1, 2, 3):
        assert person.say("ok") == {}
        assert f"Warning {warning} of 3" in person.reads()
    here = person.here()
    person.say("ok")
    assert "has ended" in person.reads() and "DONE1" not in person.page()
    late = site.client.post(f"{here}/messages", json={"text": MESSAGES[0], "after": 4})
    assert late.status_code == 410
    assert not scripted.requests
    assert "removed ok short, by the rules" in site.dashboard()

    flag = f"/dashboard/flags/{site.rows('turns')[0].id}"
    site.call("POST", flag, data={"overruled": "True"})
    for message in MESSAGES[:3]:
        person.say(message)
    person.vote()
    assert len(site.votes()) == 1
    site.call("POST", flag, data={"overruled": "False"})
    assert site.votes().empty
    site.call("POST", flag, data={"overruled": "True"})
    assert "Your code is DONE1" in person.reads()


def test_the_judges_flag_stops_a_message(chat, scripted):
    site, person = chat(monitor=judged(scripted))
    scripted.queue({"verdict": "low_effort"})
    assert person.say("qwe rty uiop") == {}
    assert "Warning 1 of 3" in person.reads()
    assert [request.model for request in scripted.requests] == ["judge"]
    assert site.rows("raters")[0].llm_calls == site.rows("totals")[0].llm_calls == 1


@pytest.mark.parametrize("fault", [Fault(500), "no JSON", {"verdict": "?"}, Answer(delay=600)])
def test_a_judge_that_fails_lets_the_message_through(chat, scripted, fault):
    scripted.script = lambda request: fault if request.model == "judge" else "Hello there."
    site, person = chat(monitor=judged(scripted, judge_seconds=0.5, warnings=0))
    assert person.say(MESSAGES[0]) == dict.fromkeys("ab", "Hello there.")
    assert [(turn.status, turn.verdict) for turn in site.rows("turns")] == [
        ("answered", "unavailable")
    ]
    assert "the judge gave no verdict: 1" in site.dashboard()


@pytest.mark.parametrize(
    "fault", [Fault(500, f"{NAMES[0]} is down"), Answer("one two", break_after=1), Answer("")]
)
def test_a_models_fault_costs_the_participant_nothing(chat, scripted, fault):
    site, person = chat(monitor={"warnings": 0})
    scripted.queue(fault)
    streamed = person.send(MESSAGES[0]).text
    assert "does not count against you" in person.reads() and MESSAGES[0] in person.reads()
    assert not any(name in streamed + person.page() for name in NAMES)
    assert person.say(MESSAGES[0]) == dict.fromkeys("ab", "Hello there.")
    assert "Send 2 more messages" in person.reads()
    assert "Latest failures" in site.dashboard()


def test_a_lasting_outage_brings_new_pairs_and_then_full_credit(chat, scripted):
    scripted.script = lambda request: Answer("late", delay=600)
    site, person = chat(conversation={"reply_seconds": 0.05}, limits={"failed_turns": 4})
    for _ in range(2):
        person.say(MESSAGES[0])
    assert "here is a new pair" in person.reads()
    for _ in range(2):
        person.say(MESSAGES[0])
    assert "not your fault" in person.reads() and "Your code is DONE1" in person.reads()
    assert [row.status for row in site.rows("assignments")] == ["cancelled"] * 2
    assert "to be paid without having finished: 1" in site.dashboard()


def test_a_turn_whose_worker_died_is_given_back(chat, wait):
    site, person = chat()
    person.say(MESSAGES[0])
    _, _, key, id = (here := person.here()).split("/")
    site.store.do(turns.begin, key, id, 1, MESSAGES[1], 0)
    assert 'id="waiting"' in person.page()
    again = site.client.post(f"{here}/messages", json={"text": MESSAGES[2], "after": 2})
    assert again.status_code == 409
    wait(minutes=5)
    assert "Please send your message again" in person.reads()


def test_messages_are_limited_in_size_and_sent_once(chat, scripted):
    _, person = chat(limits={"message_characters": 30})
    assert "30 characters" in person.send("word " * 7).json()["detail"]
    person.say(MESSAGES[0])
    assert person.send(MESSAGES[0], after=0).status_code == 409
    assert len(scripted.requests) == 2


@pytest.mark.parametrize(
    "limit",
    [
        {"limits": {"llm_calls_per_participant": 7}},
        {"limits": {"llm_calls_per_study": 7}},
        {"conversation": {"max_turns": 3}},
    ],
)
def test_at_a_limit_on_calls_only_the_vote_is_left(chat, scripted, limit):
    site, person = chat(**limit)
    for message in MESSAGES[:3]:
        person.say(message)
    more = site.client.post(f"{person.here()}/messages", json={"text": MESSAGES[3], "after": 3})
    assert (more.status_code, len(scripted.requests)) == (409, 6)
    assert "textarea" not in person.page()
    assert person.vote().headers["location"].endswith("cc=DONE1")


def test_a_spent_study_excuses_those_inside_and_admits_nobody(chat):
    site, first = chat(limits={"llm_calls_per_study": 6})
    second = site.join(link(2))
    for message in MESSAGES[:3]:
        first.say(message)
    assert "Your code is DONE1" in second.reads()
    assert "The study is full" in site.consent(link(3)).text


def test_text_that_no_database_holds_is_kept_with_a_mark(chat, scripted, database):
    scripted.script = lambda request: "odd \x00 \ud800 reply"
    site, person = chat(database=database)
    person.say("an odd \x00 message")
    (turn,) = site.rows("turns")
    assert (turn.text, turn.reply_a) == ("an odd � message", "odd � � reply")


def test_a_key_reaches_its_endpoint_and_nothing_else(chat, scripted, monkeypatch, caplog, tmp_path):
    settings = talking(scripted.url, api_key_env="STUDY_TEST_KEY")
    with pytest.raises(InputError, match="STUDY_TEST_KEY"):
        chat(**settings)
    monkeypatch.setenv("STUDY_TEST_KEY", "made-up-secret-key")
    scripted.script = lambda request: Fault(401, f"Bad {request.headers['authorization']}")
    site, person = chat(**settings)
    seen = person.send(MESSAGES[0]).text + person.page() + site.dashboard() + caplog.text
    assert scripted.requests[0].headers["authorization"] == "Bearer made-up-secret-key"
    assert "A turn failed" in caplog.text and "made-up-secret-key" not in seen
    assert not any(b"made-up-secret-key" in file.read_bytes() for file in tmp_path.iterdir())


def test_an_added_model_takes_the_endpoint_of_a_listed_one(chat, scripted):
    site, _ = chat(**talking(scripted.url, NAMES[:2]))
    new = {"name": "newcomer", "model": "lab/new"}
    assert site.call("POST", "/api/items", json=new).status_code == 422
    assert site.call("POST", "/api/items", json=new | {"like": NAMES[0]}).status_code == 201
    site.call("PATCH", "/api/items", json={"name": NAMES[0], "paused": True})
    site.join(link(2)).say(MESSAGES[0])
    assert {request.model for request in scripted.requests} == {"lab/new", f"lab/{NAMES[1]}-chat"}
