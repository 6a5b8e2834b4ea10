"""Conversations, from chat-message JSON Lines or from a table of transcripts."""

import json
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, TypeAlias

import pandas as pd

from humaine.errors import HumaineWarning, InputError, listing
from humaine.tables import column_key, find_column, read_table
from humaine.tables.coded import TEXT, encodable
from humaine.tables.read import Source
from humaine.tables.table import place
from humaine.writing import write_bytes

Message = Mapping[str, str]

_TEXT = ("messages", "conversation", "transcript")
_ID = ("conversation_id", "id", "question_id")
_ROLES = {
    "user": "user", "human": "user", "assistant": "assistant", "ai": "assistant",
    "system": "system", "developer": "system", "tool": "tool", "function": "tool",
}  # fmt: skip
_SPEAKER = r"\**(user|human|assistant|ai)\**[ \t]*[:：](?:\*\*(?=\s))?"
_TURN = re.compile(rf"^[^\S\n]*{_SPEAKER}", re.IGNORECASE | re.MULTILINE)
_TURN_INSIDE = re.compile(r"(?:\b|\\n)(?:User|AI):")
_LISTED = re.compile(r"\[\s*[\[\]{\"']")


@dataclass(frozen=True)
class Conversation:
    """One model's conversation with one user.

    Attributes
    ----------
    id
        Shared by the models of one comparison, and by the votes on it.
    messages
        Each has a ``role`` and its ``content``.
    model
        The assistant's name, if known. No judge is told it.
    fields
        The source's other columns, as text.
    """

    id: str
    messages: tuple[Message, ...]
    model: str = ""
    fields: Mapping[str, str] = field(default_factory=dict)

    def names(self) -> dict[str, str]:
        """The columns that name this conversation in a table."""
        return {"conversation_id": self.id, "model": self.model}

    def transcript(self) -> str:
        """The conversation as ``User:`` and ``AI:`` lines, for a person to read."""
        names = {"user": "User", "assistant": "AI", "system": "System", "tool": "Tool"}
        return "\n".join(f"{names[each['role']]}: {each['content']}" for each in self.messages)


Conversations: TypeAlias = Source | Sequence[Conversation]


def read_conversations(source: Conversations, *, encoding: str = "utf-8") -> list[Conversation]:
    """Read conversations from any table that `humaine.tables.read_table` reads.

    The text is in a column ``messages``, ``conversation`` or ``transcript``, as a list of chat
    messages or as ``User:`` and ``AI:`` lines. LMArena's ``conversation_a`` and
    ``conversation_b`` give two conversations a row. Without a ``conversation_id`` or ``id``,
    rows are numbered from 1. Empty conversations are left out, with a warning.

    ``question_id`` also names a conversation, and ``Human:`` and ``Assistant:`` the speakers. Text
    before the first speaker is a system message. An image or a sound leaves a mark such as
    ``[image_url]``.
    """
    if isinstance(source, str | PathLike | pd.DataFrame):
        expect = (*_TEXT, *_ID, "model", "Category_Final")
        placed = list(_rows(read_table(source, encoding=encoding, expect=expect)))
    else:
        placed = [_given(each, f"conversation {n}") for n, each in enumerate(source, start=1)]
    _warn([where for where, each in placed if not each.messages], "left out for having no text")
    placed = [(where, each) for where, each in placed if each.messages]
    if not placed:
        raise InputError("There are no conversations to read. Give at least one.")
    first: dict[tuple[str, str], str] = {}
    for where, each in placed:
        if (earlier := first.setdefault((each.id, each.model), where)) != where:
            raise InputError(
                f"{where} has the same id, {each.id!r}, and model as {earlier}. "
                "Give each conversation its own id, or say which model it is with."
            )
    return [each for _, each in placed]


def write_conversations(conversations: Iterable[Conversation], path: str | PathLike[str]) -> None:
    """Write JSON Lines that `read_conversations` reads back."""
    records = ({**each.names(), **each.fields, "messages": each.messages} for each in conversations)
    lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    write_bytes(path, lines.encode())


def read_rows(table: pd.DataFrame) -> Iterator[tuple[str, dict[str, str]]]:
    """Where each row of a table is, and its cells as text, empty where missing."""
    cells = table.astype(TEXT).fillna("").to_dict("records")
    return ((place(table.index, number), row) for number, row in enumerate(cells))


def first_column(columns: Iterable[str], names: Iterable[str]) -> str | None:
    """The column that spells the earliest of `names`."""
    return next(filter(None, (find_column(columns, name) for name in names)), None)


def _given(conversation: object, where: str) -> tuple[str, Conversation]:
    """One made in Python is checked as a file's is, before any call is paid for."""
    if not isinstance(conversation, Conversation):
        raise InputError(
            "Give one path, a DataFrame, or a list of Conversation, "
            f"not a list of {type(conversation).__name__}."
        )
    messages = tuple(_message(each, where) for each in conversation.messages)
    return where, replace(conversation, messages=messages)


def _rows(table: pd.DataFrame) -> Iterator[tuple[str, Conversation]]:
    sides = {first_column(table, _TEXT): find_column(table, "model")}
    if None in sides:
        sides = {
            find_column(table, f"conversation_{side}"): find_column(table, f"model_{side}")
            for side in "ab"
        }
    if None in sides:
        raise InputError(
            f"No column holds the conversations: there are {listing(table.columns)}. "
            "Name it 'messages' or 'conversation'."
        )
    identity = first_column(table, _ID)
    used = {column_key(name) for name in (identity, *sides, *sides.values(), "model") if name}
    merged = []
    for number, (where, row) in enumerate(read_rows(table), start=1):
        if identity and not row[identity] and any(row[text] for text in sides if text):
            raise InputError(f"{where} has no {identity}. Fill it in, or remove that column.")
        fields = {name: cell for name, cell in row.items() if column_key(name) not in used}
        for text, model in sides.items():
            messages = tuple(_messages(row[str(text)], where))
            name = row[identity] if identity else str(number)
            at = where if len(sides) == 1 else f"{where} ({text})"
            if not _LISTED.match(row[str(text)]) and _hides_a_turn(messages):
                merged.append(at)
            yield at, Conversation(name, messages, row[model] if model else "", fields)
    _warn(merged, "with turns run together, as User: and AI: count only at the start of a line")


def _messages(cell: str, where: str) -> list[Message]:
    if not _LISTED.match(cell):
        return _turns(cell, where) if cell else []
    try:
        return [_message(each, where) for each in json.loads(cell)]
    except (json.JSONDecodeError, RecursionError):
        raise InputError(f"{where}: the messages are not JSON. Save them as JSON Lines.") from None


def _turns(transcript: str, where: str) -> list[Message]:
    before, *parts = _TURN.split(re.sub("\r\n?", "\n", transcript))
    if not parts:
        raise InputError(
            f"{where}: no line starts with 'User:' or 'AI:'. Start each turn with one of those."
        )
    scene = [{"role": "system", "content": before.strip()}] if before.strip() else []
    turns = zip(parts[::2], parts[1::2], strict=True)
    return [*scene, *({"role": _ROLES[who.lower()], "content": t.strip()} for who, t in turns)]


def _message(message: Any, where: str) -> Message:
    if not isinstance(message, Mapping) or not {"content", "tool_calls"} & message.keys():
        raise InputError(f"{where}: each message must be an object with a role and its content.")
    if (role := _ROLES.get(str(message.get("role")).strip().lower())) is None:
        raise InputError(f"{where}: the role {message.get('role')!r} is none of {listing(_ROLES)}.")
    content = message.get("content")
    parts = [_part(part) for part in (content if isinstance(content, list) else [content])]
    if message.get("tool_calls"):
        parts.append(f"[tool calls: {json.dumps(message['tool_calls'], ensure_ascii=False)}]")
    return {"role": role, "content": encodable("\n".join(filter(None, parts)))}


def _part(part: Any) -> str:
    """Judges read text. An image or a sound leaves a mark where it was."""
    if isinstance(part, dict):
        text = part.get("text")  # In Parquet, an image has the field too, and it is null.
        return f"[{part.get('type') or 'attachment'}]" if text is None else str(text)
    return "" if part is None else str(part)


def _hides_a_turn(messages: Sequence[Message]) -> bool:
    """A speaker's name is inside the opening scene, or inside what one speaker alone says."""
    alone = len({each["role"] for each in messages} - {"system"}) == 1
    suspects = (each for each in messages if alone or each["role"] == "system")
    return any(_TURN_INSIDE.search(each["content"]) for each in suspects)


def _warn(places: list[str], what: str) -> None:
    if places:
        text = f"Conversations {what}: {len(places):,} ({listing(places, 3)})."
        warnings.warn(text, HumaineWarning, stacklevel=3)
