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
    def run(*args, max_tokens=200):
        options = "--temperature", 0, "--max-tokens", max_tokens, "--concurrency", 1
        done = cli(*args, *options, "--base-url", llama.url, "--out", tmp_path)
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


def test_personas(real, tmp_path):
    real("judge", "personas", chats(tmp_path, heron="4"), "--judge", "smol", max_tokens=300)
    assert read_personas(tmp_path / "personas.csv")["persona"].tolist() == ["c heron"]


def test_stress(real, llama, tmp_path):
    persona = dict.fromkeys(FIELDS, "cross") | {"persona": "p", "scenario_type": "benign"}
    pd.DataFrame([persona]).to_csv(tmp_path / "personas.csv", index=False)
    brief = f'base_url = "{llama.url}"\nmax_tokens = 8\ntemperature = 0\n'
    (tmp_path / "models.toml").write_text("".join(f"[models.{name}]\n{brief}" for name in "abu"))
    files = "--models", tmp_path / "models.toml", "--personas", tmp_path / "personas.csv"
    options = "--target a --target b --user u --judge smol --turns 1 --mode paced"
    real("stress", *options.split(), *files)
    transcripts = read_conversations(tmp_path / "transcripts.jsonl")
    assert [(len(each.messages), each.fields["ended"]) for each in transcripts] == [
        (2, "complete")
    ] * 2
    assert len(pd.read_csv(tmp_path / "votes.csv")) == 4
