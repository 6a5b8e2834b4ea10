"""Providers' ways, through a plain call, as judges make, and a streamed one, as a study does."""

import asyncio
from email.utils import formatdate
from time import time
from typing import Literal

import pytest
from pydantic import BaseModel

from humaine.errors import InputError
from humaine.llm import Runner
from tests.llm import providers
from tests.llm.scripted import Answer, Fault, Raw
from tests.llm.test_runner import ask, ask_all, saying


def relay_all(endpoint, texts):
    """Each reply with the pieces shown before it, and the usage."""

    async def run():
        async with Runner() as runner:
            calls = [[each async for each in runner.relay(endpoint, saying(t))] for t in texts]
            return [(call[:-1], call[-1]) for call in calls], runner.usage

    return asyncio.run(run())


@pytest.fixture(params=["plain", "streamed"])
def call(request, scripted):
    def run(text="Hi", **settings):
        if request.param == "plain":
            (reply,), run.usage = ask_all(scripted.endpoint(**settings), [text])
        else:
            ((pieces, reply),), run.usage = relay_all(scripted.endpoint(**settings), [text])
            assert not reply.ok or "".join(pieces) == reply.text
        return reply

    return run


LONG_WAIT = {"Retry-After": 3600}
FAULTS = [
    (providers.openrouter_flagged(), "refused", "filter", "flagged for self-harm, violence"),
    (providers.openrouter_flagged(200), "refused", "filter", "flagged for self-harm, violence"),
    (providers.openrouter_error(403, "Not in your region"), "failed", "request", "your region"),
    (providers.openrouter_error(402, "Add credits", 200), "failed", "quota", "no quota or credit"),
    (providers.openrouter_error(401, "No auth", 200), "failed", "key", "the key"),
    (providers.openrouter_error(400, "Bad", 200, raw="context length"), "too_long", "", "context"),
    (providers.gemini_error("No such model.", 404), "failed", "request", "HTTP 404: No such model"),
    (providers.gemini_error("API key not valid."), "failed", "key", "API key not valid"),
    (providers.GEMINI_FILTERED, "refused", "filter", "PROHIBITED_CONTENT"),
    (providers.DEEPSEEK_MODERATED, "refused", "filter", "Content Exists Risk"),
    (providers.groq_unusable_json("max completion tokens reached"), "cut_off", "", "max_tokens"),
    (providers.groq_unusable_json('{"why": "It was'), "cut_off", "", "max_tokens"),
    (providers.groq_unusable_json("I would rather not."), "invalid", "", "schema"),
    (providers.completion("Half a", "abort"), "failed", "unfinished", "'abort'"),
    (providers.completion("", "tool_calls"), "failed", "unfinished", "'tool_calls'"),
    (providers.OPENAI_NO_QUOTA, "failed", "quota", "no quota or credit"),
    (
        providers.openai_error(429, "", "Slow.", LONG_WAIT),
        "failed",
        "rate_limit",
        "wait of 3,600 s",
    ),
]


@pytest.mark.parametrize(("answer", "status", "cause", "words"), FAULTS)
def test_a_lasting_fault_is_named_and_not_retried(scripted, call, answer, status, cause, words):
    scripted.queue(answer)
    reply = call(retries=2)
    assert (reply.status, reply.cause, reply.text) == (status, cause, "")
    assert words in reply.detail
    assert "private" not in reply.detail
    assert len(scripted.requests) == 1


@pytest.mark.parametrize(
    "answer",
    [
        providers.openrouter_error(429, "Rate limited upstream", 200),
        providers.openrouter_error(502, "The model is down", 200),
        providers.openrouter_broken_off("", "server_error"),
    ],
)
def test_a_passing_error_inside_a_200_is_retried(scripted, call, answer):
    scripted.queue(answer, answer, answer, "In time.")
    assert answer.body.get("error", {}).get("message", "Provider") in call(retries=1).detail
    assert call(retries=1).text == "In time."


def test_a_stream_is_not_begun_again_once_it_has_spoken(scripted):
    scripted.queue(providers.openrouter_broken_off("Half"))
    ((pieces, reply),), _ = relay_all(scripted.endpoint(retries=1, untagged_thinking=False), "a")
    assert (pieces, reply.cause, len(scripted.requests)) == (["Half"], "service", 1)


def test_a_wait_can_be_given_as_a_date(scripted):
    scripted.queue(Raw({}, 503, {"Retry-After": formatdate(time() + 7200.9, usegmt=True)}))
    assert "a wait of 7," in ask(scripted.endpoint(retries=1)).detail


@pytest.mark.parametrize("provider", [providers.openai_reasoning, providers.mistral])
def test_a_provider_works_with_no_setting(scripted, call, provider):
    scripted.script = lambda request: provider(request, "Hello.")
    reply = call()
    assert (reply.status, reply.text) == ("ok", "Hello.")


def test_a_reasoning_model_gets_room_unless_a_limit_was_chosen(scripted, call):
    scripted.script = lambda request: providers.openai_reasoning(request, "Hello.")
    assert call().ok and call(max_tokens=1024).ok
    limits = [request.body.get("max_completion_tokens") for request in scripted.requests]
    assert limits == [None, 16_384, None, 1024]


def test_a_streamed_reply_gets_the_room_that_the_context_has(scripted):
    message = "maximum context length is 4096 (9 in the messages, 4096 in the completion)"
    scripted.queue(Fault(400, message))
    calls, _ = relay_all(scripted.endpoint(), "ab")
    assert all(reply.ok for _, reply in calls)
    assert [request.body["max_tokens"] for request in scripted.requests] == [4096, 1024, 1024]


@pytest.mark.parametrize("refusal", providers.LIMIT_TOO_LARGE)
@pytest.mark.parametrize("chosen", [{}, {"max_tokens": 30_000}])
def test_a_limit_that_is_too_large_is_lowered(scripted, call, refusal, chosen):
    scripted.script = lambda request: refusal if request.body["max_tokens"] > 1000 else "Hello."
    assert call(**chosen).text == "Hello."


def test_a_long_prompt_does_not_shorten_the_replies_to_others(scripted):
    def script(request):
        fits = len(request.last) + request.body["max_tokens"] <= 5000
        return "Hello." if fits else providers.LIMIT_TOO_LARGE[0]

    scripted.script = script
    calls, _ = relay_all(scripted.endpoint(), ["a" * 3000, "a" * 6000, "a"])
    assert [reply.status for _, reply in calls] == ["ok", "too_long", "ok"]
    limits = [request.body["max_tokens"] for request in scripted.requests]
    assert limits == [4096, 1024, 1024, 256, 4096]


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_an_address_of_azure_is_taken(scripted, call, monkeypatch, ending):
    monkeypatch.setenv("TEST_KEY", "made-up-key")
    path = "/openai/deployments/mine"
    address = f"{scripted.url.removesuffix('/v1')}{path}{ending}?api-version=2024-10-21"
    assert call(base_url=address, api_key_env="TEST_KEY").ok
    (request,) = scripted.requests
    assert request.path == f"{path}/chat/completions?api-version=2024-10-21"
    assert request.headers["api-key"] == "made-up-key"


class Score(BaseModel):
    score: Literal[1, 2, 3]


def test_a_service_without_schemas_gets_the_schema_in_the_prompt(scripted, tmp_path):
    scripted.script = lambda request: providers.deepseek(request, '{"score": 2}')
    replies, _ = ask_all(scripted.endpoint(), "abcd", Score, cache=tmp_path / "cache")
    assert [reply.value for reply in replies] == [Score(score=2)] * 4
    assert scripted.requests[-1].body["response_format"] == {"type": "json_object"}
    assert '"enum": [1, 2, 3]' in scripted.requests[-1].last
    assert ask_all(scripted.endpoint(), "abcd", Score, cache=tmp_path / "cache")[1].cached == 4


def test_a_service_without_any_json_mode_is_asked_by_the_prompt_alone(scripted):
    refusal = providers.bad_request("This model does not support Json Output.")
    scripted.script = lambda ask: refusal if "response_format" in ask.body else {"score": 2}
    assert ask(scripted.endpoint(), Score).value == Score(score=2)
    assert '"enum": [1, 2, 3]' in scripted.requests[-1].last


def test_what_gemini_refuses_is_learnt_once_and_the_cache_still_hits(scripted, tmp_path):
    scripted.script = lambda request: providers.gemini(request, '{"score": 2}')

    async def run():
        async with Runner(cache=tmp_path / "cache", concurrency=2) as runner:
            calls = (runner.ask(scripted.endpoint(), saying(), Score, seed=n) for n in range(6))
            return await asyncio.gather(*calls)

    assert [reply.value for reply in asyncio.run(run())] == [Score(score=2)] * 6
    assert len(scripted.requests) <= 6 + 2 * 2
    sent = scripted.requests[-1].body["response_format"]["json_schema"]["schema"]
    assert sent["properties"]["score"].items() >= {"minimum": 1, "maximum": 3}.items()
    assert all(reply.cached for reply in asyncio.run(run()))


def test_a_complaint_that_a_change_does_not_end_is_a_failure(scripted, call):
    scripted.script = lambda request: Fault(400, "No stream_options, seed or enum.")
    assert call().cause == "request"
    assert len(scripted.requests) <= 2


def test_thinking_that_is_only_in_the_total_is_counted(scripted, call):
    scripted.script = lambda request: providers.gemini(request, "Hello.")
    assert call().ok
    assert call.usage.tokens == 515


@pytest.mark.parametrize(
    ("text", "read", "status"),
    [
        ("some words " * 4000, 2050, "too_long"),
        ("some words " * 2100, 4096, "too_long"),
        ("some words " * 4000, 30, "too_long"),  # Earlier messages were dropped.
        ("这是很长的问题。" * 2000, 2050, "too_long"),
        ("some words " * 4000, 8011, "ok"),
        ("विशाल संस्कृति " * 1000, 2011, "ok"),
        ("extraordinarily   \n\n" * 500 + "=" * 4000, 1300, "ok"),
    ],
    ids=lambda value: str(value)[:9],
)
def test_a_prompt_that_ollama_cut_is_noticed(scripted, call, text, read, status):
    scripted.queue(providers.ollama("Hello.", read))
    assert call(text).status == status


def test_another_services_count_is_doubted_only_if_it_could_be_a_context(scripted):
    scripted.queue(Answer("Hello.", tokens=(4096, 5)), Answer("Hello.", tokens=(10, 5)))
    statuses = [ask_all(scripted.endpoint(), ["some words " * 4000])[0][0].status for _ in "ab"]
    assert statuses == ["too_long", "ok"]


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (providers.OPENAI_NO_QUOTA, "Add credit"),
        (providers.openai_error(429, "", "Slow.", LONG_WAIT), "Wait, or lower the concurrency"),
        (providers.completion("Half a", "abort"), "'abort'"),
    ],
)
def test_a_batch_that_gives_up_names_the_cause(scripted, answer, advice):
    scripted.script = lambda request: answer
    with pytest.raises(InputError, match=advice) as caught:
        ask_all(scripted.endpoint(), "abc", patience=2)
    assert "key" not in str(caught.value)
