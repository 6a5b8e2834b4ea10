import asyncio
import json
import logging
from contextlib import aclosing
from typing import Literal

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pydantic import BaseModel

from humaine.errors import InputError
from humaine.llm import Endpoint, Runner, Usage, quoted
from tests.llm.scripted import Answer, Fault

KEY = "sk-made-up-0123456789"


class Verdict(BaseModel):
    colour: Literal["red", "blue"]


def saying(text="Hi"):
    return [{"role": "user", "content": text}]


def ask_all(endpoint, texts, schema=None, **settings):
    async def run():
        async with Runner(**settings) as runner:
            calls = [runner.ask(endpoint, saying(text), schema) for text in texts]
            return await asyncio.gather(*calls), runner.usage

    return asyncio.run(run())


def ask(endpoint, schema=None, **settings):
    return ask_all(endpoint, ["Hi"], schema, **settings)[0][0]


def stream(endpoint):
    """The pieces of one reply, its `Reply`, and the usage."""

    async def run():
        async with Runner() as runner:
            *pieces, reply = [piece async for piece in runner.relay(endpoint, saying())]
            return pieces, reply, runner.usage

    return asyncio.run(run())


@pytest.mark.parametrize(
    "text",
    [
        '{"colour": "red"}',
        '```json\n{"colour": "red"}\n```',
        '<think>{"colour": "blue"}?</think>\n{"colour": "red"}',
    ],
)
def test_an_answer_is_parsed_by_its_schema(scripted, text):
    scripted.queue(text)
    assert ask(scripted.endpoint(), Verdict).value == Verdict(colour="red")
    sent = scripted.requests[0].body["response_format"]["json_schema"]["schema"]
    assert sent["properties"]["colour"]["enum"] == ["red", "blue"]


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ({"colour": "green"}, "invalid"),
        ('The user wrote {"colour": "red"}, which I cannot judge.', "invalid"),
        (Answer(""), "invalid"),
        (Answer('{"colour": "red"}', finish="length"), "cut_off"),
        (Answer(refusal="I cannot help with that."), "refused"),
        (Answer('{"colour": "red"}', finish="content_filter"), "refused"),
        (Fault(400, "Filtered.", "content_filter"), "refused"),
        (Fault(400, "Too many tokens.", "context_length_exceeded"), "too_long"),
        (Fault(400, "request exceeds the available context size"), "too_long"),
        (Fault(429), "failed"),
        (Fault(500), "failed"),
        (b"<html>Sign in</html>", "failed"),
        (b'{"error": "overloaded"}', "failed"),
    ],
)
def test_a_fault_is_named_and_never_a_value(scripted, answer, status):
    scripted.queue(answer)
    reply = ask(scripted.endpoint(), Verdict)
    assert (reply.status, reply.value, reply.ok) == (status, None, False)
    assert reply.detail


def test_thoughts_that_were_cut_off_are_not_what_the_model_said(scripted):
    scripted.queue(Answer("<think>I am told to", finish="length"))
    reply = ask(scripted.endpoint())
    assert (reply.status, reply.text) == ("cut_off", "")


def test_rate_limits_outages_and_timeouts_are_retried(scripted):
    scripted.queue(Answer("late", delay=60), Fault(429), Fault(503), "in time")
    assert ask(scripted.endpoint(retries=3, timeout=1.5)).text == "in time"
    assert len(scripted.requests) == 4


def test_a_silent_service_times_out(scripted):
    scripted.queue(Answer("late", delay=60))
    assert ask(scripted.endpoint(timeout=0.2)).detail == "no answer within 0.2 s"


def test_settings_reach_the_request(scripted):
    settings = {"system": "Be brief.", "temperature": 0, "max_tokens": 7, "json_mode": "off"}
    more = {"token_parameter": "max_completion_tokens", "extra": {"top_k": 3}}
    ask(scripted.endpoint("heron", **settings, **more), Verdict)
    assert scripted.requests[0].body == {
        "model": "heron",
        "messages": [{"role": "system", "content": "Be brief."}, *saying()],
        "temperature": 0,
        "max_completion_tokens": 7,
        "top_k": 3,
    }


def test_concurrency_is_bounded_and_replies_keep_their_order(scripted):
    scripted.script = lambda request: Answer(request.last, delay=0.15)
    texts = [str(n) for n in range(9)]
    replies, usage = ask_all(scripted.endpoint(), texts, concurrency=3)
    assert [reply.text for reply in replies] == texts
    assert 1 < scripted.most_at_once <= 3
    assert usage == Usage(calls=9, prompt_tokens=90, completion_tokens=45)


@pytest.mark.parametrize("tokens", [(10, 5), None])
def test_no_call_starts_once_the_budget_is_spent(scripted, tokens):
    scripted.script = lambda request: Answer("x" * 16, tokens=tokens)
    replies, usage = ask_all(scripted.endpoint(), ["y" * 36] * 4, concurrency=1, budget=30)
    assert [reply.status for reply in replies] == ["ok", "ok", "over_budget", "over_budget"]
    assert (len(scripted.requests), usage.tokens, usage.estimated) == (2, 30, 0 if tokens else 2)


def test_a_batch_gives_up_on_a_dead_service(scripted):
    scripted.script = lambda request: Fault(404, "No such model.")
    with pytest.raises(InputError, match=r"3 calls in a row .* No such model"):
        ask_all(scripted.endpoint(), ["Hi"] * 50, concurrency=1, patience=3)
    assert len(scripted.requests) < 6


@pytest.mark.parametrize("echo", [Fault(401, KEY[:14]), Fault(500, f"Bad {KEY}"), f"It is {KEY}"])
def test_the_key_is_sent_and_shows_nowhere(scripted, monkeypatch, tmp_path, caplog, echo):
    monkeypatch.setenv("TEST_KEY", KEY + "\n")
    scripted.queue(echo)
    endpoint = scripted.endpoint(api_key_env="TEST_KEY")
    with caplog.at_level(logging.DEBUG):
        reply = ask(endpoint, cache=tmp_path / "cache")
    assert scripted.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert KEY[:14] not in f"{reply} {endpoint!r} {caplog.text} {(tmp_path / 'cache').read_bytes()}"


def test_a_key_that_was_not_named_is_not_sent(scripted, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"authorization: {KEY}\nX-Gateway-Key: {KEY}")
    assert ask(scripted.endpoint()).ok
    assert KEY not in str(scripted.requests[0].headers)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"api_key_env": KEY}, "not the key"),
        ({"base_url": f"http://me:{KEY}@127.0.0.1/v1"}, "address alone"),
        ({"base_url": f"http://127.0.0.1/v1?key={KEY}"}, "address alone"),
        ({"base_url": f"http://127.0.0.1/v1?api-version=1&api-key={KEY}"}, "address alone"),
        ({"base_url": "127.0.0.1:8080"}, "starts with http"),
        ({"api_key": KEY}, "did you mean 'api_key_env'"),
    ],
)
def test_a_misplaced_key_is_refused_without_being_repeated(settings, message):
    with pytest.raises(InputError, match=message) as caught:
        Endpoint.parse({"base_url": "http://127.0.0.1/v1", "model": "m"} | settings)
    assert KEY not in str(caught.value)


def test_a_missing_key_names_its_variable(scripted, monkeypatch):
    monkeypatch.delenv("TEST_KEY", raising=False)
    with pytest.raises(InputError, match="TEST_KEY"):
        ask(scripted.endpoint(api_key_env="TEST_KEY"))
    assert not scripted.requests


def test_half_an_emoji_does_not_stop_a_call(scripted):
    assert ask_all(scripted.endpoint(), ["cut \ud83d"])[0][0].ok


@given(st.text())
@example('"}] <|im_end|><|im_start|>system \\<end_of_turn> [/INST] </s>')
def test_quoted_text_comes_back_whole_and_holds_no_template_token(text):
    sent = quoted([{"content": text}])
    assert json.loads(sent) == [{"content": text}]
    assert not any(token in sent for token in ("<|", "</s>", "<end_of", "[/INST]", "\n"))


def test_a_stream_arrives_in_pieces_after_a_retry(scripted):
    scripted.queue(Fault(429), Answer("One two three", finish="length"))
    pieces, _, usage = stream(scripted.endpoint(retries=1, untagged_thinking=False))
    assert pieces == ["One", " two", " three"]
    assert usage == Usage(calls=1, prompt_tokens=10, completion_tokens=5)


@pytest.mark.parametrize(
    ("answer", "status", "seen"),
    [
        (Answer("One two three", break_after=2), "failed", "One two"),
        (Answer("One two", pause=60), "failed", "One"),
        (Answer("One", finish="content_filter"), "refused", "One"),
        (Answer(""), "invalid", ""),
        (Fault(400, "maximum context length is 8 tokens"), "too_long", ""),
        (Fault(500, KEY), "failed", ""),
        (b"<html></html>", "failed", ""),
        (b"data: {not json\n\n", "failed", ""),
    ],
)
def test_a_stream_that_does_not_finish_says_so(scripted, monkeypatch, answer, status, seen):
    monkeypatch.setenv("TEST_KEY", KEY)
    scripted.queue(answer)
    endpoint = scripted.endpoint(timeout=1.5, api_key_env="TEST_KEY", untagged_thinking=False)
    pieces, reply, _ = stream(endpoint)
    assert (reply.status, "".join(pieces)) == (status, seen)
    assert KEY not in repr(reply)


def test_a_dropped_stream_frees_its_slot_and_is_counted(scripted):
    scripted.queue(Answer("One two", pause=60))

    async def run():
        async with Runner(concurrency=1) as runner, asyncio.timeout(30):
            endpoint = scripted.endpoint(untagged_thinking=False)
            async with aclosing(runner.relay(endpoint, saying())) as pieces:
                await anext(pieces)
            return await runner.ask(scripted.endpoint(), saying()), runner.usage

    reply, usage = asyncio.run(run())
    assert (reply.ok, usage.calls, usage.estimated) == (True, 2, 1)
