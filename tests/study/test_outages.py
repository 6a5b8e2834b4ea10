"""Models that fail, and providers that answer in shapes of their own."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from humaine.errors import HumaineWarning
from humaine.study import calls, items, turns, upkeep
from humaine.study.settings import Conversation
from tests.llm import providers
from tests.llm.scripted import Answer, Fault
from tests.study.service import NAMES, eventually
from tests.study.site import MESSAGES, link, talking

HELLO = dict.fromkeys("ab", "Hello there.")
HUNG = Answer("late", delay=600)


def failing(scripted, site, person, answer):
    """Give this answer for the first model of a participant's pair, and return its name."""
    id = person.here().rpartition("/")[2]
    (name,) = [row.item_a for row in site.rows("assignments") if row.id == id]
    script = answer if callable(answer) else lambda request: answer
    scripted.script = lambda ask: script(ask) if name in ask.model else "Hello there."
    return name


def paused(site):
    return [row.name for row in site.rows("items") if row.paused]


@pytest.fixture(autouse=True)
def long_rests(monkeypatch):
    """No model resumes by itself in the middle of a test that is about something else."""
    monkeypatch.setattr(calls, "FIRST_REST_SECONDS", 600)
    monkeypatch.setattr(calls, "LONGEST_REST_SECONDS", 600)


@pytest.fixture
def no_rests(long_rests, monkeypatch):
    monkeypatch.setattr(calls, "FIRST_REST_SECONDS", 0)
    monkeypatch.setattr(upkeep, "TICK_SECONDS", 0.1)


def test_the_defaults_move_a_participant_on_within_30_seconds():
    assert (1 + calls.BRIEFLY) * Conversation().silence_seconds <= 25
    assert 3 * turns.BEAT_SECONDS <= 25


@pytest.mark.parametrize(
    "fault", [Fault(500, f"{NAMES[0]} is down"), Answer("one two", break_after=1), Answer("")]
)
def test_a_passing_fault_costs_the_participant_nothing(chat, scripted, fault):
    site, person = chat(monitor={"warnings": 0})
    scripted.queue(fault)
    streamed = person.send(MESSAGES[0]).text
    assert "does not count against you" in person.reads() and MESSAGES[0] in person.reads()
    assert not any(name in streamed + person.page() for name in NAMES)
    assert person.say(MESSAGES[0]) == HELLO
    assert "Send 2 more messages" in person.reads()
    assert "Latest failures" in site.dashboard() and not paused(site)


@pytest.mark.parametrize("fault", [Fault(503), HUNG, Answer("One. Two. Three.", pause=600)])
def test_a_dead_model_is_paused_and_nobody_is_left_with_it(chat, scripted, fault):
    settings = talking(scripted.url, NAMES[:3], retries=3)
    site, person = chat(**settings, conversation={"silence_seconds": 3})
    others = [site.join(link(number)) for number in (2, 3, 4)]
    for other in others:
        other.say(MESSAGES[0])
    dead = failing(scripted, site, person, fault)
    person.say(MESSAGES[1])
    assert "here is a new pair" in person.reads() and MESSAGES[1] in person.reads()
    assert paused(site) == [dead] and f"{dead} was paused" in site.dashboard().split("Progress")[0]
    scripted.requests.clear()
    for anyone in (person, *others):
        assert anyone.say(MESSAGES[2]) == HELLO
    assert not any(dead in request.model for request in scripted.requests)


def test_a_paused_model_is_tried_before_it_is_resumed(chat, serve, scripted):
    site, person = chat()
    dead = failing(scripted, site, person, Fault(503, "Asleep"))
    person.say(MESSAGES[0])
    with pytest.warns(HumaineWarning, match=f"Paused since they failed: '{dead}'"):
        serve(**talking(scripted.url))
    resume = {"name": dead, "paused": "False"}
    assert "Asleep" in site.call("POST", "/dashboard/pause", data=resume).text and paused(site)
    scripted.script = lambda request: "OK"
    site.call("POST", "/dashboard/pause", data=resume)
    assert not paused(site) and "was paused" not in site.dashboard()


def test_a_study_of_two_waits_for_its_model_which_resumes_by_itself(chat, scripted, no_rests):
    site, person = chat(**talking(scripted.url, NAMES[:2]))
    newcomer = site.join(link(2))
    person.say(MESSAGES[0])
    here = person.here()
    dead = failing(scripted, site, person, Fault(503))
    person.say(MESSAGES[1])
    assert paused(site) == [dead] and "keep this page open" in person.reads()
    assert 'http-equiv="refresh"' in newcomer.page()
    scripted.script = lambda request: "Hello there."
    eventually(lambda: not paused(site))
    assert person.here() == here and MESSAGES[1] in person.reads()
    assert person.say(MESSAGES[1]) == newcomer.say(MESSAGES[0]) == HELLO
    assert "Send 1 more message" in person.reads()


def test_a_model_that_the_researcher_paused_does_not_resume_by_itself(chat):
    site, _ = chat()
    site.store.do(items.begin_outage, NAMES[0], "down")
    for name in NAMES[:2]:
        site.call("POST", "/dashboard/pause", data={"name": name, "paused": "True"})
    site.store.do(items.begin_outage, NAMES[1], "down")
    for name in NAMES[:2]:
        site.store.do(items.end_outage, name)
    assert sorted(paused(site)) == list(NAMES[:2])


@pytest.mark.parametrize(
    ("status", "headers"), [(429, {"Retry-After": 1}), (429, {}), (503, {"Retry-After": 1})]
)
def test_a_busy_provider_is_waited_for(chat, scripted, status, headers):
    site, person = chat(**talking(scripted.url, NAMES[:2]), conversation={"silence_seconds": 3})
    people = [person, site.join(link(2)), site.join(link(3))]
    busy = providers.openai_error(status, "rate_limit_exceeded", "Slow down.", headers)
    calls_at = []

    def for_a_second(request):
        calls_at.append(time.monotonic())
        return busy if calls_at[-1] < calls_at[0] + 1 else "Hello there."

    failing(scripted, site, person, for_a_second)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda one: one.say(MESSAGES[0]), people)) == [HELLO] * 3
    assert not paused(site) and len(calls_at) <= (6 if headers else 9)


def test_a_paused_model_is_left_alone_for_as_long_as_its_provider_asks(chat, scripted, no_rests):
    site, person = chat(**talking(scripted.url, NAMES[:2]))
    people = [person, site.join(link(2)), site.join(link(3))]
    limited = providers.openai_error(429, "rate_limit_exceeded", "Slow", {"Retry-After": 3600})
    name = failing(scripted, site, person, limited)
    for one in people:
        one.say(MESSAGES[0])
    scripted.script = lambda request: "OK"
    site.client.portal.call(site.app.state.chat.resume_recovered)
    assert paused(site) == [name]


def test_refusals_by_a_filter_wipe_no_turn_and_earn_no_pay(chat, scripted, database):
    limits = {"failed_turns": 1, "llm_calls_per_participant": 6, "declined_turns": 4}
    site, person = chat(database=database, limits=limits)
    person.say(MESSAGES[0])
    here = person.here()
    person.give_up()  # Nothing has been refused yet.
    scripted.script = lambda request: providers.DEEPSEEK_MODERATED
    for _ in range(3):
        person.say(MESSAGES[1])
    assert person.here() == here and "Send 2 more messages" in person.reads()
    assert "start afresh with a new pair" in person.reads()
    person.give_up()
    assert person.here() != here
    person.say(MESSAGES[2])
    assert "refused too many" in person.reads() and "DONE1" not in person.page()
    assert site.statuses() == ["stopped"] and "decide on their pay" in site.dashboard()


def test_a_model_that_passes_its_trials_and_fails_everyone_is_paused(chat, scripted):
    site, person = chat(**talking(scripted.url, NAMES[:2]))
    people = [person, site.join(link(2)), site.join(link(3))]
    bad = failing(scripted, site, person, lambda ask: Fault(500) if "bread" in ask.last else "OK")
    for person in people:
        assert not paused(site)
        person.say(MESSAGES[0])
    assert paused(site) == [bad]


def test_the_researchers_pause_ends_a_conversation_only_once_it_fails(chat, scripted):
    site, person = chat()
    person.say(MESSAGES[0])
    here, name = person.here(), site.rows("assignments")[0].item_a
    site.call("PATCH", "/api/items", json={"name": name, "paused": True})
    assert person.say(MESSAGES[1]) == HELLO and person.here() == here
    scripted.queue(Fault(500))
    person.say(MESSAGES[2])
    assert person.here() != here


def test_with_enough_turns_a_dead_model_leaves_the_vote(chat, scripted):
    site, person = chat(conversation={"min_turns": 1})
    person.say(MESSAGES[0])
    failing(scripted, site, person, Fault(503))
    person.say(MESSAGES[1])
    assert "Please vote on what you have seen" in person.reads()
    assert "cc=DONE1" in person.finish()


def test_when_no_pair_is_left_those_inside_are_paid_and_nobody_enters(
    chat, scripted, monkeypatch, database, wait
):
    monkeypatch.setattr(turns, "BEAT_SECONDS", 2)
    scripted.script = lambda request: HUNG if "bread" in request.last else Fault(503)
    site, person = chat(**talking(scripted.url, NAMES[:2], timeout=600), database=database)
    other = site.join(link(2))
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(person.say, MESSAGES[0])
        eventually(lambda: len(scripted.requests) == 2)
        other.say(MESSAGES[1])
        assert waiting.result(60) == {}
    assert len(paused(site)) == 2
    assert "keep this page open" in person.reads() and "DONE1" not in person.page()
    wait(minutes=1.1)
    for one in (person, other):
        assert "not your fault" in one.reads() and "Your code is DONE1" in one.reads()
    assert "to be paid without having finished: 2" in site.dashboard()
    assert "paused" in site.client.get(link(3)).text


def test_repeated_failures_bring_new_pairs_and_then_full_credit(chat, scripted):
    scripted.script = lambda request: Fault(429)
    site, person = chat(limits={"failed_turns": 4}, conversation={"wait_seconds": 0})
    for _ in range(2):
        person.say(MESSAGES[0])
    assert "here is a new pair" in person.reads()
    for _ in range(2):
        person.say(MESSAGES[0])
    assert "Your code is DONE1" in person.reads() and not paused(site)
    assert [row.status for row in site.rows("assignments")] == ["cancelled"] * 2


def test_a_turn_whose_worker_died_is_given_back(chat, wait):
    site, person = chat()
    person.say(MESSAGES[0])
    _, _, key, id = (here := person.here()).split("/")
    turn = site.store.do(turns.begin, key, id, 1, MESSAGES[1], 0)
    for _ in range(3):
        wait(minutes=0.1)
        site.store.do(turns.beat, turn.id)
    assert 'id="waiting"' in person.page()
    again = site.client.post(f"{here}/messages", json={"text": MESSAGES[2], "after": 2})
    assert again.status_code == 409
    wait(minutes=0.3)
    assert "Please send your message again" in person.reads()


@pytest.mark.parametrize(
    "provider", [providers.gemini, providers.openai_reasoning, providers.mistral]
)
def test_a_providers_dialect_needs_no_setting(chat, scripted, provider):
    scripted.script = lambda request: provider(request, "Hello there.")
    site, person = chat()
    assert person.say(MESSAGES[0]) == HELLO
    assert site.rows("turns")[0].reply_a == "Hello there."


def test_an_error_inside_a_200_is_retried(chat, scripted):
    scripted.queue(providers.openrouter_error(502, "Provider is down", status=200))
    _, person = chat(**talking(scripted.url, retries=1))
    assert person.say(MESSAGES[0]) == HELLO


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (providers.openrouter_flagged(), "self-harm"),
        (providers.openrouter_flagged(200), "self-harm"),
        (providers.GEMINI_FILTERED, "PROHIBITED_CONTENT"),
        (providers.DEEPSEEK_MODERATED, "Content Exists Risk"),
    ],
)
def test_a_filter_blames_neither_the_participant_nor_the_model(chat, scripted, answer, reason):
    site, person = chat()
    failing(scripted, site, person, answer)
    person.say(MESSAGES[0])
    assert "Please write something else" in person.reads() and reason not in person.page()
    assert reason in site.dashboard() and not paused(site)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (providers.openrouter_error(402, "Insufficient credits", status=200), "credit"),
        (providers.openrouter_broken_off("Half a"), "Provider disconnected"),
        (providers.gemini_error("User location is not supported"), "location is not supported"),
        (providers.completion("Half a", "abort"), "abort"),
        (providers.OPENAI_NO_QUOTA, "quota"),
    ],
)
def test_an_outage_is_named_on_the_dashboard(chat, scripted, answer, reason):
    site, person = chat()
    failing(scripted, site, person, answer)
    person.say(MESSAGES[0])
    assert reason in site.dashboard().split("Progress")[0]
    assert [(turn.status, turn.reply_a) for turn in site.rows("turns")] == [("failed", None)]


def test_a_long_retry_after_is_not_waited_for(chat, scripted):
    site, person = chat(**talking(scripted.url, retries=1))
    limited = providers.openai_error(429, "rate_limit_exceeded", "Slow", {"Retry-After": 3600})
    failing(scripted, site, person, limited)
    person.say(MESSAGES[0])
    assert "send your message again" in person.reads() and "429" in site.dashboard()


def test_a_prompt_that_ollama_cut_is_not_answered(chat, scripted):
    site, person = chat(limits={"message_characters": 10_000})
    here = person.here()
    failing(scripted, site, person, providers.ollama("About the end.", read=512))
    person.say(" ".join(f"word{number}" for number in range(1100)))
    assert person.here() != here and "cut the prompt" in site.dashboard() and not paused(site)
