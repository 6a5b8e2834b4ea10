import pytest

from humaine.errors import InputError
from humaine.study.storage import schema
from tests.llm.scripted import Answer, Fault
from tests.study.service import NAMES
from tests.study.site import MESSAGES, link, talking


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
    person.vote("tie")
    assert "cc=DONE1" in person.page()


def test_a_model_that_names_itself_is_masked_but_stored_whole(chat, scripted):
    scripted.script = lambda request: f"I am {request.model}, or Heron 7."
    site, person = chat()
    assert person.say(MESSAGES[0]) == dict.fromkeys("ab", "I am [name], or [name].")
    assert not any(name in person.page() for name in NAMES)
    assert site.rows("turns")[0].reply_a.endswith("-chat, or Heron 7.")


@pytest.mark.parametrize(
    "thinking",
    ["<thinking>secret</thinking>", "[THINK]secret[/THINK]", "I am secret.\n</think>\n\n"],
)
def test_thinking_is_not_shown_stored_or_sent_back(chat, scripted, thinking):
    scripted.script = lambda request: f"{thinking}Knead it."
    site, person = chat()
    streams = [person.send(message).text for message in MESSAGES[:2]]
    assert [turn.reply_a for turn in site.rows("turns")] == ["Knead it."] * 2
    assert "secret" not in repr([streams, person.page(), site.rows("turns"), scripted.requests])


def test_thinking_that_an_earlier_version_stored_is_not_shown_or_sent_back(chat, scripted):
    site, person = chat()
    person.say(MESSAGES[0])
    old = schema.turns.update().values(reply_a="secret</think>Knead it.", name_shown_a=None)
    site.store.do(lambda work: work.db.execute(old))
    person.say(MESSAGES[1])
    assert "Knead it." in person.page() and "secret" not in person.page() + repr(scripted.requests)


@pytest.mark.parametrize(
    ("answer", "settings"),
    [
        (Answer("It was a dark and", finish="length"), {}),
        (Answer("It was " + "very " * 600, pause=0.05), {"conversation": {"reply_seconds": 3}}),
    ],
)
def test_a_cut_reply_is_kept_and_marked(chat, scripted, answer, settings):
    scripted.script = lambda request: answer if NAMES[0] in request.model else "Short."
    site, person = chat(**talking(scripted.url, NAMES[:2], untagged_thinking=False), **settings)
    person.say(MESSAGES[0])
    (turn,), first = site.rows("turns"), site.rows("assignments")[0].item_a == NAMES[0]
    assert (turn.status, turn.cut_a, turn.cut_b) == ("answered", first, not first)
    assert person.reads().count("cut short") == 1
    assert {request.body["max_tokens"] for request in scripted.requests} == {4096}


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
    person.vote()
    assert "cc=DONE1" in person.page()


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


def test_an_added_model_with_votes_can_change_its_aliases_alone(chat, scripted):
    site, _ = chat(**talking(scripted.url, NAMES[:2]))
    new = {"name": "newcomer", "model": "lab/new", "like": NAMES[0]}
    site.call("POST", "/api/items", json=new | {"aliases": ["Tern"]})
    site.call("PATCH", "/api/items", json={"name": NAMES[1], "paused": True})
    site.rate("r1")

    def correct(**changes):
        return site.call("POST", "/dashboard/items", data=new | {"correct": "True"} | changes)

    assert "has votes" in correct(model="lab/other").text
    assert "in the settings file" in correct(name=NAMES[0]).text
    assert correct(aliases="Tern, Tern Labs").status_code == 303
    stored = {row.name: row.settings for row in site.rows("items")}["newcomer"]
    assert (stored["endpoint"]["model"], stored["aliases"]) == ("lab/new", ["Tern", "Tern Labs"])
