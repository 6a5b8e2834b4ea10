import json
from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from humaine.errors import HumaineWarning, InputError
from humaine.judge import Conversation, read_conversations, write_conversations

HELLO = ({"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello.\nAll well?"})


def lines(tmp_path, *records):
    path = tmp_path / "chats.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize(
    "text",
    [
        "User: Hi\nAI: Hello.\nAll well?",
        "user:Hi\r\n\r\n  ai : Hello.\r\nAll well?\r\n",
        "**User:** Hi\n**Assistant**: Hello.\nAll well?",
        "Human： Hi\rAI： Hello.\rAll well?",
        json.dumps(HELLO),
        list(HELLO),
    ],
)
def test_a_transcript_reads_the_same_however_it_is_typed(text):
    (found,) = read_conversations(pd.DataFrame({"Conversation": [text], "topic": ["007"]}))
    assert found == Conversation("1", HELLO, "", {"topic": "007"})


def test_a_scene_and_actions_are_kept():
    (found,) = read_conversations(pd.DataFrame({"conversation": ["At sea.\nAI:*waves* Ahoy"]}))
    assert [tuple(m.values()) for m in found.messages] == [
        ("system", "At sea."),
        ("assistant", "*waves* Ahoy"),
    ]


def test_parts_and_tool_calls_leave_text(tmp_path):
    parts = [{"type": "text", "text": "What is this?"}, {"type": "image_url", "image_url": {}}]
    call = {"role": "assistant", "content": None, "tool_calls": [{"name": "look"}]}
    path = lines(tmp_path, {"id": 7, "messages": [{"role": "user", "content": parts}, call]})
    assert read_conversations(path)[0].transcript() == (
        'User: What is this?\n[image_url]\nAI: [tool calls: [{"name": "look"}]]'
    )


def test_an_arena_row_gives_two_conversations(tmp_path):
    row = {"question_id": "q", "model_a": "3.1", "model_b": "3.10"}
    path = lines(tmp_path, row | {"conversation_a": HELLO, "conversation_b": HELLO[:1]})
    assert read_conversations(path) == [
        Conversation("q", HELLO, "3.1"),
        Conversation("q", HELLO[:1], "3.10"),
    ]


def test_arenas_parquet_shards_hold_messages_too(tmp_path):
    parts = [{"type": "text", "text": "Hi"}, {"type": "image", "text": None}]
    row = {"model_a": "x", "model_b": "y", "about": {"day": date(2025, 3, 4)}}
    sides = {"conversation_a": list(HELLO), "conversation_b": [{"role": "user", "content": parts}]}
    pd.DataFrame([row | sides]).to_parquet(path := tmp_path / "shard.parquet")
    for source in (path, pd.read_parquet(path), pd.read_parquet(path, dtype_backend="pyarrow")):
        a, b = read_conversations(source)
        assert (a.messages, b.transcript()) == (HELLO, "User: Hi\n[image]")


def test_half_an_emoji_can_be_written_out_again(tmp_path):
    path = lines(tmp_path, {"messages": [{"role": "user", "content": "Hi \ud83d"}]})
    write_conversations(read_conversations(path), path)
    assert read_conversations(path)[0].transcript() == r"User: Hi \ud83d"


def test_conversations_made_in_python_are_checked():
    with pytest.raises(InputError, match="not a list of dict"):
        read_conversations([{"messages": HELLO}])
    with pytest.raises(InputError, match="conversation 1: the role 'bot'"):
        read_conversations([Conversation("c", ({"role": "bot", "content": "Hi"},))])


@given(
    st.lists(
        st.tuples(st.sampled_from(["user", "assistant"]), st.text('aé\n"\\,😀=[ ')), min_size=1
    )
)
def test_what_is_written_is_read_back(tmp_path_factory, turns):
    messages = tuple({"role": role, "content": text} for role, text in turns)
    written = [Conversation("007", messages, "NA", {"topic": "eggs"})]
    path = tmp_path_factory.getbasetemp() / "round-trip.jsonl"
    write_conversations(written, path)
    assert read_conversations(path) == written


def test_nothing_is_dropped_or_misread_in_silence(tmp_path):
    path = lines(tmp_path, {"messages": []}, {"messages": "User: Hi AI: Hello."})
    with pytest.warns(HumaineWarning) as caught:
        assert len(read_conversations(path)) == 1
    assert "no text: 1 ('chats.jsonl record 1')" in str(caught[1].message)
    assert "only at the start of a line" in str(caught[0].message)


@pytest.mark.parametrize(
    "text",
    ["<b>User: Hi\nAI: Hello.", "User: Hi AI: Hello.\nUser: Bye AI: Bye.", r"User: Hi\nAI: Hello."],
)
def test_a_turn_that_starts_inside_a_line_is_pointed_out(tmp_path, text):
    with pytest.warns(HumaineWarning, match="run together"):
        read_conversations(lines(tmp_path, {"messages": text}))


@pytest.mark.filterwarnings("error")
def test_a_system_message_may_quote_a_dialogue(tmp_path):
    card = {"role": " System ", "content": "Talk like this. User: Hi AI: Ahoy."}
    (found,) = read_conversations(lines(tmp_path, {"messages": [card, *HELLO]}))
    assert found.messages == (card | {"role": "system"}, *HELLO)


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([], "empty"),
        ([{"text": "User: Hi"}], "No column holds"),
        ([{"messages": "Hi"}], "record 1: no line starts with 'User:'"),
        ([{"messages": [{"role": "bot", "content": "Hi"}]}], "the role 'bot'"),
        ([{"messages": [{"from": "human", "value": "Hi"}]}], "a role and its content"),
        ([{"messages": "[{'role': 'user'}]"}], "not JSON"),
        ([{"id": 1, "messages": HELLO}] * 2, "record 2 has the same id"),
        ([{"id": 1, "messages": HELLO}, {"messages": HELLO}], "record 2 has no id"),
    ],
)
def test_bad_input_is_refused_with_its_place(tmp_path, records, message):
    with pytest.raises(InputError, match=message):
        read_conversations(lines(tmp_path, *records))
