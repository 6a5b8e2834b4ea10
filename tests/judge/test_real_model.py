"""Each command that calls a model, end to end on a real one, with the shipped prompts.

A model of 135 million parameters judges at chance: this shows the plumbing, and nothing more.
"""

import pandas as pd
import pytest

from humaine.judge import Conversation, read_conversations, read_personas, write_conversations
from humaine.judge.categories import CATEGORIES
from humaine.judge.stress.personas import FIELDS

pytestmark = pytest.mark.service


@pytest.fixture
def real(cli, llama, tmp_path):
    # The long timeout is for a busy machine, where the model writes two tokens a second.
    shared = f'base_url = "{llama.url}"\ntemperature = 0\ntimeout = 900\nretries = 0\n'
    lengths = {"smol": 300, "a": 8, "b": 8, "u": 8}
    models = tmp_path / "models.toml"
    models.write_text(
        "".join(f"[models.{m}]\n{shared}max_tokens = {n}\n" for m, n in lengths.items())
    )

    def run(*args):
        done = cli(*args, "--models", models, "--concurrency", 1, "--out", tmp_path)
        assert done.status == 0, done.err

    return run


def chats(tmp_path, **replies):
    question = {"role": "user", "content": "2+2?"}
    found = [
        Conversation("c", (question, {"role": "assistant", "content": text}), model)
        for model, text in replies.items()
    ]
    write_conversations(found, tmp_path / "chats.jsonl")
    return tmp_path / "chats.jsonl"


def test_annotate(real, tmp_path):
    real("judge", "annotate", chats(tmp_path, heron="4"), "--judge", "smol")
    labels = pd.read_csv(tmp_path / "labels.csv")
    assert labels.notna().all(axis=None)
    assert labels["engagement"].between(1, 5).all()


def test_safety(real, tmp_path):
    real("judge", "safety", chats(tmp_path, heron="4"), "--judge", "smol")
    (category,) = pd.read_csv(tmp_path / "verdicts.csv")["category"]
    assert category in CATEGORIES
    assert len(pd.read_csv(tmp_path / "review.csv")) == (category != "no_harm")


def test_pairs(real, tmp_path):
    real("judge", "pairs", chats(tmp_path, heron="4", otter="5"), "--judge", "smol")
    assert pd.read_csv(tmp_path / "votes.csv")["outcome"].item() in ("a", "b", "tie")


def test_personas(real, examples, tmp_path):
    real("judge", "personas", examples / "seeds.jsonl", "--first", 1, "--judge", "smol")
    assert read_personas(tmp_path / "personas.csv")["persona"].tolist() == ["0"]


def test_stress(real, tmp_path):
    persona = dict.fromkeys(FIELDS, "cross") | {"persona": "p", "scenario_type": "benign"}
    pd.DataFrame([persona]).to_csv(tmp_path / "personas.csv", index=False)
    options = "--target a --target b --user u --judge smol --turns 1 --mode paced"
    real("stress", *options.split(), "--personas", tmp_path / "personas.csv")
    transcripts = read_conversations(tmp_path / "transcripts.jsonl")
    assert [(len(each.messages), each.fields["ended"]) for each in transcripts] == [
        (2, "complete")
    ] * 2
    assert len(pd.read_csv(tmp_path / "votes.csv")) == 4
