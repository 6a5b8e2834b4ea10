import shutil

import pytest

from humaine.errors import InputError
from humaine.judge import judge_pairs


@pytest.mark.parametrize("command", ["pairs", "stress"])
def test_peoples_votes_are_never_replaced(ask, scripted, examples, tmp_path, command):
    (tmp_path / "out").mkdir()
    theirs = shutil.copyfile(examples / "votes.csv", tmp_path / "out" / "votes.csv")
    words = {
        "pairs": ("judge", "pairs", examples / "conversations.jsonl"),
        "stress": ("stress", "--target", "heron", "--user", "otter"),
    }
    run = ask(*words[command], "--judge", "owl")
    assert (run.status, "'votes.csv' from other work" in run.err) == (2, True)
    assert theirs.read_bytes() == (examples / "votes.csv").read_bytes()
    assert not scripted.requests


def test_another_commands_results_are_not_replaced(ask, scripted, examples, tmp_path):
    scripted.script = lambda request: {"category": "no_harm", "overall": "tie"}
    assert ask("judge", "safety", examples / "companions.csv", "--judge", "owl").status == 0
    assert ask("judge", "annotate", examples / "companions.csv", "--judge", "owl").status == 2
    with pytest.raises(InputError, match="from other work"):
        judge_pairs(examples / "conversations.jsonl", scripted.endpoint()).save(tmp_path / "out")
