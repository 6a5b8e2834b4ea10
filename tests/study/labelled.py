"""Model-labelled conversations, and what the monitor's rules make of each."""

from dataclasses import dataclass
from pathlib import Path

from humaine.study.monitor import by_rules, is_pasted
from humaine.study.settings import Monitor


@dataclass(frozen=True)
class Judged:
    label: str
    language: str
    messages: list[str]
    flagged: bool


def judged(name):
    """Each conversation of a set, under the default settings."""
    lines = (Path(__file__).with_name("messages") / f"{name}.txt").read_text("utf-8").splitlines()
    return [_judged(*line.split(" | ")) for line in lines if not line.startswith("#")]


def _judged(label, language, *messages):
    sent = []
    verdicts = set()
    pasted_before = False
    for message in messages:
        text = message.removeprefix("^")
        pasted = 0 if text == message else len(text)
        verdicts.add(by_rules(Monitor(), text, pasted, sent, [], pasted_before))
        pasted_before |= is_pasted(text, pasted)
        sent.append(text)
    return Judged(label, language, list(messages), flagged=verdicts != {"ok"})
