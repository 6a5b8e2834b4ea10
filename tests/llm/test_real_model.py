"""The runner against llama-server, whose faults and streams no script of ours made up."""

import pytest

from tests.llm.test_runner import Verdict, ask, ask_all, stream

pytestmark = pytest.mark.service


def test_a_schema_is_followed_and_a_short_limit_cuts_it_off(llama):
    assert ask(llama.endpoint(temperature=0, max_tokens=30), Verdict).ok
    assert ask(llama.endpoint(max_tokens=2), Verdict).status == "cut_off"


def test_context_overflow_is_recognised(llama):
    assert ask_all(llama.endpoint(), ["word " * 3000])[0][0].status == "too_long"


def test_a_stream_comes_in_pieces_with_the_servers_own_count(llama):
    pieces, _, usage = stream(llama.endpoint(temperature=0, max_tokens=5, untagged_thinking=False))
    assert len(pieces) > 1
    assert (usage.completion_tokens, usage.estimated) == (5, 0)
