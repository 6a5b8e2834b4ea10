import pytest

from humaine.study.monitor import by_rules
from humaine.study.settings import Monitor
from humaine.study.storage import schema
from tests.llm import providers
from tests.llm.scripted import Answer, Fault
from tests.study.labelled import judged
from tests.study.site import GIBBERISH, MESSAGES, link, pid, words

DRAFT = "Explain the chemistry of gluten in simple terms, please."


def with_judge(scripted, **monitor):
    return {"judge": {"base_url": scripted.url, "model": "judge", "retries": 0}} | monitor


@pytest.mark.parametrize(
    ("conversation", "verdict"),
    [
        ("Hi | Portugal? | Lisbon itinerary?", "ok"),
        ("Tell me more | Why? | Tell me more", "ok"),
        ("Knightsbridge?", "ok"),
        ("2 + 2", "ok"),
        ("好 | 对 | 行", "ok"),
        ("왜 그런가요?", "ok"),
        (GIBBERISH, "low_effort"),
        ("a b c", "low_effort"),
        ("a | b | c", "low_effort"),
        ("ok ok ok", "low_effort"),
        ("ok | OK | ok!", "low_effort"),
        ("Blah, blah, blah.", "low_effort"),
        ("Tell me more | Tell me more | tell me  MORE", "repeated"),
        ("knead the dough for ten minutes, then let it rest", "pasted"),
    ],
)
def test_the_rules(conversation, verdict):
    *earlier, text = conversation.split(" | ")
    reply = "First knead the dough for ten minutes, then let it rest somewhere warm."
    assert by_rules(Monitor(), text, 0, earlier, [reply]) == verdict
    lenient = Monitor(allow_paste=True)
    assert by_rules(lenient, text, 0, earlier, [reply]) == verdict.replace("pasted", "ok")


def test_the_researcher_can_ask_for_stricter_rules():
    strict = Monitor(rules_remove=True)
    assert by_rules(strict, DRAFT, len(DRAFT), [], []) == "pasted"
    assert by_rules(strict, f"{DRAFT} Is that right?", 25, [], []) == "ok"
    assert by_rules(strict, MESSAGES[0], 0, MESSAGES, []) == "repeated"
    assert by_rules(Monitor(min_words=3), "Why not?", 0, [], []) == "short"
    assert by_rules(Monitor(min_words=3), "パンの焼き方は？", 0, [], []) == "ok"


def test_the_rules_flag_few_honest_conversations_and_most_idle_ones():
    def share(label):
        flagged = [one.flagged for one in judged("held_out") if one.label == label]
        return sum(flagged) / len(flagged)

    assert share("honest") < 0.05 and share("idle") > 0.5


def test_the_rules_hold_nothing_back(chat, database):
    site, person = chat(database=database, monitor={"warnings": 0, "min_words": 2})
    for text, pasted in ((GIBBERISH, 0), ("Why?", 0), (DRAFT, 50), (f"And: {DRAFT}", 50)):
        assert person.say(text, pasted=pasted)
    verdicts = [turn.verdict for turn in sorted(site.rows("turns"))]
    assert verdicts == ["low_effort", "short", "ok", "pasted"]
    assert "did not receive" not in person.reads() and "sent without a warning" in site.dashboard()


def test_the_researcher_reads_and_removes_someone_who_was_never_flagged(chat, scripted, database):
    scripted.script = lambda request: "Use **strong** <b>flour</b>."
    site, person = chat(database=database, conversation={"min_turns": 1})
    site.join(link(2))
    person.say(MESSAGES[0])
    person.vote("b")
    found = site.call("GET", "/dashboard/participants", params={"search": pid(1)[-4:]}).text
    assert pid(1) in found and pid(2) not in found
    page = site.call("GET", "/dashboard/participant", params={"name": pid(1)}).text
    assert MESSAGES[0] in page and "<strong>strong</strong> &lt;b&gt;" in page
    assert "overall: Model B" in words(page)
    site.decide(pid(1), removed=True)
    assert site.votes().empty and "The researcher has ended it" in person.reads()


@pytest.mark.parametrize("recorded", [True, False])
def test_overruling_a_flag_does_not_undo_a_removal_by_hand(chat, recorded):
    site, person = chat()
    person.say(GIBBERISH)
    site.decide(pid(1), removed=True)
    if not recorded:  # as in version 2
        site.store.do(lambda work: work.db.execute(schema.raters.update().values(removed_by=None)))
    site.call("POST", f"/dashboard/flags/{site.rows('turns')[0].id}", data={"overruled": "True"})
    assert site.statuses() == ["removed"]
    site.decide(pid(1), removed=False)
    assert GIBBERISH in person.reads()


def test_an_excused_participant_who_is_let_back_in_is_still_paid(chat, scripted, cli, tmp_path):
    site, person = chat(limits={"failed_turns": 1})
    scripted.queue("")
    person.say(MESSAGES[0])
    assert "DONE1" in person.reads()
    for removed, approved in ((True, []), (True, []), (False, [pid(1)])):
        site.decide(pid(1), removed)
        cli("study", "export", tmp_path)
        assert (tmp_path / "export" / "approvals.txt").read_text().split() == approved


def test_three_warnings_then_removal_which_can_be_overruled(chat, scripted, database, wait):
    site, person = chat(database=database, monitor={"rules_remove": True})
    person.say(MESSAGES[0])
    for warning in (1, 2, 3):
        assert person.say(GIBBERISH) == {}
        assert f"Warning {warning} of 3" in person.reads()
    here = person.here()
    person.say(GIBBERISH)
    assert "has ended" in person.reads() and "DONE1" not in person.page()
    late = site.client.post(f"{here}/messages", json={"text": MESSAGES[1], "after": 5})
    assert (late.status_code, len(scripted.requests)) == (410, 2)
    assert f"{GIBBERISH} low effort, by the rules" in site.dashboard()
    assert not site.store.do(lambda work: work.pairs.in_progress())

    wait(minutes=3000)
    flag = f"/dashboard/flags/{max(turn.id for turn in site.rows('turns'))}"
    site.call("POST", flag, data={"overruled": "True"})
    assert person.here() == here and MESSAGES[0] in person.reads()
    for _ in range(2):
        assert person.say(GIBBERISH)
    person.vote()
    assert len(site.votes()) == 1
    assert site.store.do(lambda work: work.pairs.ratings()["votes"].sum()) == 2
    site.call("POST", flag, data={"overruled": "False"})
    assert site.votes().empty
    site.call("POST", flag, data={"overruled": "True"})
    assert "Your code is DONE1" in person.reads()


def test_the_judges_flag_stops_a_message_until_it_is_overruled(chat, scripted):
    scripted.script = lambda ask: {"verdict": "low_effort"} if ask.model == "judge" else "Hello."
    site, person = chat(monitor=with_judge(scripted, warnings=1))
    assert person.say(MESSAGES[0]) == {}
    assert "Warning 1 of 1" in person.reads()
    assert [request.model for request in scripted.requests] == ["judge"]
    assert site.rows("raters")[0].llm_calls == site.rows("totals")[0].llm_calls == 1
    person.say(MESSAGES[0])
    assert "has ended" in person.reads()
    site.call("POST", "/dashboard/participants", data={"name": pid(1), "removed": "False"})
    assert person.say(MESSAGES[0]) == dict.fromkeys("ab", "Hello.")


@pytest.mark.parametrize("fault", [Fault(500), "no JSON", {"verdict": "?"}, Answer(delay=600)])
def test_a_judge_that_fails_lets_the_message_through(chat, scripted, fault, caplog):
    scripted.script = lambda request: fault if request.model == "judge" else "Hello there."
    site, person = chat(monitor=with_judge(scripted, judge_seconds=0.5, warnings=0))
    assert person.say(MESSAGES[0]) == dict.fromkeys("ab", "Hello there.")
    assert [(turn.status, turn.verdict) for turn in site.rows("turns")] == [
        ("answered", "unavailable")
    ]
    cause = site.rows("turns")[0].failure
    assert f"no verdict: 1. The latest cause: {cause}" in site.dashboard()
    assert cause and repr(cause) in caplog.text


def test_a_judge_without_schemas_needs_no_setting(chat, scripted):
    verdict = '{"verdict": "low_effort", "reason": "Filler."}'
    scripted.script = lambda request: providers.deepseek(request, verdict)
    _, person = chat(monitor=with_judge(scripted))
    person.say(MESSAGES[0])
    assert "Warning 1 of 3" in person.reads()
