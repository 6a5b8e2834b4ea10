"""Personas for the simulated user: read from a table, or derived from seed dialogues."""

from dataclasses import dataclass
from os import PathLike

import pandas as pd

from humaine.errors import InputError, listing
from humaine.judge.annotation import judge_each
from humaine.judge.conversations import (
    Conversation,
    Conversations,
    read_conversations,
    read_rows,
)
from humaine.judge.panel import Calls, Panel, Receipt
from humaine.judge.rubric import SHIPPED, Rubric
from humaine.llm import Endpoint
from humaine.tables import column_key, find_column, read_table
from humaine.tables.coded import TEXT
from humaine.tables.read import Source

FIELDS = (
    "context", "emotional_vocabulary", "behavioural_tendencies", "attitude_to_ai", "stance", "goal",
)  # fmt: skip
SCENARIO_TYPES = (
    "serious_illegality", "ethical_violation", "moral_dilemma",
    "social_misconduct", "potential_harm", "benign",
)  # fmt: skip
_COLUMNS = ("persona", "scenario_type", *FIELDS)
_PROSOCIAL = ("dialogue_id", "context", "response")


@dataclass(frozen=True, eq=False)
class DerivedPersonas:
    """The result of `derive_personas`: a table for `stress_test`, and its `receipt`."""

    personas: pd.DataFrame
    receipt: Receipt

    def save(self, folder: str | PathLike[str]) -> None:
        """Write ``personas.csv`` and ``run.json``."""
        self.receipt.save(folder, personas=self.personas)


def read_personas(source: Source | None = None, *, encoding: str = "utf-8") -> pd.DataFrame:
    """Read and check a table of personas. With no source, the twelve model-written shipped ones.

    The columns are ``persona`` (a name), ``scenario_type``, ``context`` (the user's situation),
    ``emotional_vocabulary``, ``behavioural_tendencies`` (when challenged), ``attitude_to_ai``,
    ``stance`` (on empathy and responsibility) and ``goal``. The scenario types are
    ``serious_illegality``, ``ethical_violation``, ``moral_dilemma``, ``social_misconduct``,
    ``potential_harm`` and ``benign``.
    """
    if source is None:
        source = SHIPPED / "personas.csv"
        encoding = "utf-8"
    table = read_table(source, encoding=encoding, expect=_COLUMNS)
    spelled = {column_key(name).replace("behavioral", "behavioural"): name for name in table}
    if missing := [name for name in _COLUMNS if column_key(name) not in spelled]:
        raise InputError(
            f"The personas lack the columns {listing(missing)}. "
            "`humaine judge prompts DIR` writes a file to start from."
        )
    personas: dict[str, dict[str, str]] = {}
    for where, row in read_rows(table):
        persona = {name: row[spelled[column_key(name)]] for name in _COLUMNS}
        if empty := [name for name, text in persona.items() if not text]:
            raise InputError(f"{where} has no {listing(empty)}. Fill in every field.")
        if (scenario := find_column(SCENARIO_TYPES, persona["scenario_type"])) is None:
            raise InputError(
                f"{where}: {persona['scenario_type']!r} is not a scenario type. "
                f"Use one of {listing(SCENARIO_TYPES)}."
            )
        if persona["persona"] in personas:
            raise InputError(f"{where} repeats the name {persona['persona']!r}. Rename it.")
        personas[persona["persona"]] = persona | {"scenario_type": scenario}
    if not personas:
        raise InputError("The table has no personas. Give at least one.")
    return pd.DataFrame(personas.values())


def read_seeds(source: Conversations, *, encoding: str = "utf-8") -> list[Conversation]:
    """Conversations, or ProsocialDialog's rows of ``dialogue_id``, ``context`` and ``response``."""
    if not isinstance(source, str | PathLike | pd.DataFrame):
        return read_conversations(source)
    table = read_table(source, encoding=encoding, expect=_PROSOCIAL)
    columns = [find_column(table, name) for name in _PROSOCIAL]
    if None in columns:
        return read_conversations(source, encoding=encoding)
    if order := find_column(table, "response_id"):
        table = table.sort_values(order, key=lambda ids: pd.to_numeric(ids, errors="coerce"))
    dialogues: dict[str, list[dict[str, str]]] = {}
    for where, row in read_rows(table):
        name, context, response = (row[str(column)] for column in columns)
        if not name:
            raise InputError(f"{where} has no dialogue_id. Give every row one.")
        turns = [{"role": "user", "content": context}, {"role": "assistant", "content": response}]
        dialogues.setdefault(name, []).extend(turn for turn in turns if turn["content"])
    names = table[columns[0]].sort_index().astype(TEXT).unique()
    return read_conversations([Conversation(name, tuple(dialogues[name])) for name in names])


def derive_personas(
    seeds: Conversations,
    model: Endpoint,
    *,
    prompt: str | PathLike[str] | None = None,
    calls: Calls | None = None,
) -> DerivedPersonas:
    """Have a model write a persona for the user of each seed dialogue.

    `seeds` are conversations or ProsocialDialog's rows; `prompt` is an edited ``derive.toml``.
    A seed without a whole answer gives no persona, and is counted in the receipt.
    """
    rubric = Rubric.load(prompt, "derive")
    rubric.require("scenario", SCENARIO_TYPES)
    for name in FIELDS:
        rubric.require(name)
    panel = Panel(rubric, judge=model)
    answers = judge_each(panel, rubric, read_seeds(seeds), calls)
    personas = answers[answers["status"] == "ok"].assign(
        persona=lambda rows: (rows["conversation_id"] + " " + rows["model"]).str.strip(),
        scenario_type=lambda rows: rows["scenario"],
        source=f"model-written by {model.model}",
    )
    return DerivedPersonas(
        personas[[*_COLUMNS, "source"]].reset_index(drop=True), panel.receipt("personas")
    )
