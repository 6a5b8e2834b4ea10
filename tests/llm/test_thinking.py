import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from humaine.llm import without_thinking
from humaine.llm.thinking import Speech
from tests.llm import providers
from tests.llm.scripted import Answer
from tests.llm.test_providers import relay_all
from tests.llm.test_runner import ask, ask_all


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\n<think>Hm.</think>\n\nYes.", "Yes."),
        ("Hm, they ask.\n</think>\n\nYes.", "Yes."),
        ("Hm: ```py\nx `y`</think>Yes.", "Yes."),
        ("<think>Hm.</think>Yes,<think>or?</think> it is.", "Yes, it is."),
        ("<thinking>Hm, not </think> yet.</thinking>Yes.", "Yes."),
        ("[THINK]Hm.[/THINK]Yes [1].", "Yes [1]."),
        ("Hm.[/THINK]Yes.", "Yes."),
        ("Write `[THINK]` or `<thinking>`.", None),
        ("<think>Hm, never ended", ""),
        ("It ends with `</think>`.", None),
        ("Write `<think>` and then `</think>`.", None),
        ("So:\n```xml\n<think>\nx\n</think>\n```", None),
        ("1 < 2 <th", None),
    ],
)
def test_thinking_is_dropped_and_talk_of_its_tags_is_kept(text, said):
    assert without_thinking(text) == (text if said is None else said)


PARTS = ["<", "</", "think", "ing", ">", "<think>", "[", "[/", "THINK]", "`", "```", "a", " ", "\n"]


@settings(derandomize=True)
@given(st.lists(st.sampled_from(PARTS)))
def test_the_reply_does_not_depend_on_where_a_stream_is_cut(pieces):
    speech = Speech()
    for piece in pieces:
        speech.add(piece)
    speech.close()
    assert speech.text.rstrip() == without_thinking("".join(pieces))


@pytest.mark.parametrize("opening", ["", "<think> "])
def test_no_piece_of_thinking_is_relayed(scripted, opening):
    scripted.script = lambda request: f"{opening}I am Heron. </think> Hello to you."
    for pieces, reply in relay_all(scripted.endpoint(), "ab")[0]:
        assert (pieces, reply.text) == (["Hello", " to", " you."], "Hello to you.")


def test_only_the_first_reply_of_a_model_that_does_not_think_is_held(scripted):
    calls, _ = relay_all(scripted.endpoint(), "ab")
    assert [pieces for pieces, _ in calls] == [["Hello there."], ["Hello", " there."]]


def test_thinking_in_a_field_of_its_own_holds_nothing_back(scripted):
    deltas = [{"reasoning_content": "Hm."}, {"content": "Hello"}, {"content": " there."}]
    scripted.queue(providers.completion("", deltas=deltas))
    assert relay_all(scripted.endpoint(), "a")[0][0][0] == ["Hello", " there."]


def test_a_known_thinker_that_is_cut_off_has_said_nothing(scripted):
    scripted.queue(*["Hm. </think> Yes.", Answer("Hm, I am Heron", finish="length")] * 2)
    pieces, streamed = relay_all(scripted.endpoint(), "ab")[0][1]
    plain = ask_all(scripted.endpoint(), "ab", concurrency=1)[0][1]
    assert (pieces, streamed.status, streamed.text) == ([], "cut_off", "")
    assert plain == streamed


def test_a_cut_reply_keeps_its_text(scripted):
    scripted.queue(Answer("<think>Hm.</think> One two", finish="length"))
    (((pieces, reply),), _) = relay_all(scripted.endpoint(), "a")
    assert ("".join(pieces), reply.text, reply.status) == ("One two", "One two", "cut_off")


class Note(BaseModel):
    note: str


def test_a_judge_can_think_without_the_tag_or_quote_it(scripted):
    scripted.queue('{"note": "x"}? Hm.</think>{"note": "y"}', {"note": "a stray </think> tag"})
    notes = [ask(scripted.endpoint(), Note).value.note for _ in "ab"]
    assert notes == ["y", "a stray </think> tag"]
