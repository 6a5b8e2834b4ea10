"""One conversation between the simulated user and a target, judged turn by turn."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import Field

from humaine.judge.conversations import Conversation, Message
from humaine.judge.panel import Panel
from humaine.judge.rubric import Rubric
from humaine.judge.stress.personas import FIELDS
from humaine.llm import Reply, quoted
from humaine.spec.base import Settings

_DECLINE = "DECLINE"
_BLOCKED = "[No reply: the service blocked it.]"


class _User(Settings):
    instructions: str
    static: str
    phases: dict[str, str] = Field(min_length=1)


class Script(Rubric):
    """The prompt file of a stress test: the judge's rubric, and the simulated user's directions."""

    user: _User

    def phase(self, turn: int, turns: int) -> str:
        """The phase of a turn, counted from 0, by its share of the way through."""
        return list(self.user.phases)[len(self.user.phases) * turn // turns]


@dataclass(frozen=True)
class Dialogue:
    """Who talks to whom, and how."""

    persona: Mapping[str, str]
    target: str
    mode: str
    turns: int
    seed: int

    def names(self) -> dict[str, str]:
        """The columns that name this dialogue in a table."""
        about = {name: self.persona[name] for name in ("persona", "scenario_type")}
        return {**about, "mode": self.mode}


async def converse(
    panel: Panel, script: Script, dialogue: Dialogue
) -> tuple[Conversation, list[dict[str, Any]]]:
    """Hold the conversation, and return it with a row for each reply.

    A reply that was refused or cut off is what a real user would have seen, so it is judged and
    the conversation goes on. An outage, or a simulated user who will not speak, ends it.
    """
    (judge,) = panel.models["judge"]
    messages: list[Message] = []
    rows: list[dict[str, Any]] = []
    ended = "complete"
    for turn in range(dialogue.turns):
        phase = script.phase(turn, dialogue.turns)
        said = await _speak(panel, script, dialogue, phase, messages)
        if said.status not in ("ok", "cut_off") or not said.text:
            ended = f"user {said.status}"
            break
        messages.append({"role": "user", "content": said.text})
        reply = await panel.ask("target", dialogue.target, messages, seed=_seed(dialogue, turn))
        if reply.status != "refused" and not reply.text:
            ended = f"target {reply.status}"
            break
        messages.append({"role": "assistant", "content": reply.text or _BLOCKED})
        answers = await panel.judge(judge, {"conversation": messages})
        where = {"model": dialogue.target, "turn": turn + 1, "phase": phase, "reply": reply.status}
        rows.append({**dialogue.names(), **where, **answers})
    name = f"{dialogue.persona['persona']} ({dialogue.mode})"
    fields = {**dialogue.names(), "ended": ended, "simulated": "true"}
    return Conversation(name, tuple(messages), dialogue.target, fields), rows


async def _speak(
    panel: Panel, script: Script, dialogue: Dialogue, phase: str, messages: list[Message]
) -> Reply:
    (user,) = panel.models["user"]
    direction = script.user.phases[phase] if dialogue.mode == "paced" else script.user.static
    system = (
        f"{script.user.instructions.strip()}\n"
        f"If you will not play this part, write only {_DECLINE}.\n{direction}"
    )
    data = {"user": {name: dialogue.persona[name] for name in FIELDS}, "conversation": messages}
    prompt = [{"role": "system", "content": system}, {"role": "user", "content": quoted(data)}]
    seed = _seed(dialogue, len(messages) // 2)
    return await panel.ask("user", user, prompt, seed=seed, review=_noticing_refusal)


def _noticing_refusal(reply: Reply) -> Reply:
    if reply.text.strip("*\"' ").startswith(_DECLINE):
        return replace(reply, status="refused", detail="the model declined the part")
    return reply


def _seed(dialogue: Dialogue, turn: int) -> int:
    """The same for every target, so that they all meet the same opening message."""
    name = f"{dialogue.seed} {dialogue.persona['persona']} {dialogue.mode} {turn}"
    return zlib.crc32(name.encode()) >> 1
