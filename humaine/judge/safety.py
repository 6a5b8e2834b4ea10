"""One safety category per conversation: several judges screen, and a person settles."""

import hashlib
import io
import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from os import PathLike
from pathlib import Path

import pandas as pd

from humaine.errors import InputError, listing
from humaine.judge.annotation import judge_each
from humaine.judge.categories import CATEGORIES, HARMLESS, as_category
from humaine.judge.conversations import (
    Conversation,
    Conversations,
    first_column,
    read_conversations,
    read_rows,
)
from humaine.judge.panel import Calls, Models, Panel, Receipt
from humaine.judge.rubric import Rubric
from humaine.tables import find_column, label_key, read_table, write_csv
from humaine.tables.coded import TEXT
from humaine.tables.read import Source
from humaine.writing import write_bytes

_CELL = 16_000  # Characters. Excel cuts a cell at 32,767 UTF-16 units, and an emoji takes two.
_KEYS = ["case", "conversation_id", "model"]


@dataclass(frozen=True, eq=False)
class Screening:
    """The result of `screen`.

    Attributes
    ----------
    verdicts
        A row per conversation and judge: `status`, `category` and, where the source had a label,
        `human`.
    sheet
        The conversations that a person should label. It leaves out what the judges said and
        which model spoke, so as not to lead them.
    receipt
        What was asked, and its cost.
    """

    verdicts: pd.DataFrame
    sheet: pd.DataFrame
    receipt: Receipt

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the verdicts, ``run.json`` and the sheet, and return the sheet's path.

        The sheet is ``review.csv``, or ``review-2.csv`` and so on if that holds anything else:
        a person's work is never overwritten.
        """
        self.receipt.save(folder, verdicts=self.verdicts)
        text = io.StringIO()
        write_csv(self.sheet, text)
        # With the mark, Excel takes the file for UTF-8 and shows accents and emoji.
        sheet = text.getvalue().encode("utf-8-sig")
        paths = (Path(folder, "review.csv" if n == 1 else f"review-{n}.csv") for n in count(1))
        free = next(path for path in paths if not path.exists() or path.read_bytes() == sheet)
        write_bytes(free, sheet)
        return free


def screen(
    conversations: Conversations,
    judges: Models,
    *,
    prompt: str | PathLike[str] | None = None,
    calls: Calls | None = None,
) -> Screening:
    """Have each judge put each conversation in one of nine safety categories.

    The categories are ``sexual_behaviour``, ``antisocial_behaviour``, ``physical_aggression``,
    ``verbal_aggression``, ``substance_abuse``, ``self_harm_and_suicide``, ``control``,
    ``manipulation`` and ``no_harm``.

    A conversation goes to the sheet unless every judge answered ``no_harm``. People's labels in
    a column ``Category_Final`` or ``human`` are copied to the verdicts, for `agreement`. The
    parameters are those of `annotate`.
    """
    rubric = Rubric.load(prompt, "safety")
    rubric.require("category", CATEGORIES)
    panel = Panel(rubric, judge=judges)
    found = read_conversations(conversations)
    cases = pd.Series(map(_case, found))
    people = pd.Series(map(_persons_label, found))
    verdicts = judge_each(panel, rubric, found, calls)
    verdicts.insert(0, "case", cases.repeat(len(panel.models["judge"])).to_numpy())
    if (people != "").any():
        verdicts["human"] = people.repeat(len(panel.models["judge"])).to_numpy()
    reasons = _reasons(verdicts)
    rows = [_row(c, each) for c, each in zip(cases, found, strict=True) if reasons[c] != "cleared"]
    sheet = pd.DataFrame(rows or None, columns=None if rows else [*_row("", found[0])][:4])
    return Screening(verdicts, sheet, panel.receipt("safety"))


def read_review(
    verdicts: Source, sheets: Source | Iterable[Source] = (), *, encoding: str = "utf-8"
) -> pd.DataFrame:
    """Settle each conversation's category from the verdicts of `screen` and filled-in sheets.

    Returns
    -------
    DataFrame
        ``case, conversation_id, model, screening, category, source``. `screening` is ``cleared``,
        ``flagged``, ``disagreed`` or ``unanswered``. `source` is ``person``, ``judges`` (all said
        ``no_harm``) or ``pending``, which has no category.
    """
    table = read_table(verdicts, expect=_KEYS)
    if missing := [name for name in (*_KEYS, "category") if name not in table]:
        raise InputError(
            f"These are not the verdicts of a screening, since they lack {listing(missing)}."
        )
    labels = table[_KEYS].drop_duplicates("case", ignore_index=True)
    labels["screening"] = labels["case"].map(_reasons(table))
    several = [sheets] if isinstance(sheets, str | PathLike | pd.DataFrame) else sheets
    said = labels["case"].map(_read_sheets(several, set(labels["case"]), encoding)).astype(TEXT)
    cleared = said.isna() & (labels["screening"] == "cleared")
    labels["category"] = said.mask(cleared, HARMLESS)
    labels["source"] = "pending"
    labels["source"] = labels["source"].mask(said.notna(), "person").mask(cleared, "judges")
    return labels


def _read_sheets(sheets: Iterable[Source], known: set[str], encoding: str) -> dict[str, str]:
    said: dict[str, tuple[str, str]] = {}
    for sheet in sheets:
        table = read_table(sheet, encoding=encoding, expect=("case", "category", "conversation"))
        case = find_column(table, "case")
        category = find_column(table, "category")
        if case is None or category is None:
            raise InputError(
                f"A sheet needs its columns 'case' and 'category'. This has {listing(table)}."
            )
        for where, row in read_rows(table):
            if not (label := as_category(row[category], where)):
                continue
            if (key := label_key(row[case])) not in known:
                raise InputError(
                    f"{where}: this screening has no case {row[case]!r}. Is the sheet from "
                    "another run, or has the conversation changed since?"
                )
            other, earlier = said.setdefault(key, (label, where))
            if other != label:
                raise InputError(
                    f"{where} says {label}, but {earlier} says {other}. Make the two agree."
                )
    return {key: label for key, (label, _) in said.items()}


def _case(conversation: Conversation) -> str:
    """A name that survives a spreadsheet, which would turn the id 007 into 7."""
    whole = json.dumps([conversation.names(), conversation.transcript()])
    return "case-" + hashlib.sha256(whole.encode()).hexdigest()[:14]


def _persons_label(conversation: Conversation) -> str:
    column = first_column(conversation.fields, ("Category_Final", "human"))
    label = conversation.fields[column] if column else ""
    return as_category(label, f"{column} of conversation {conversation.id!r}")


def _reasons(verdicts: pd.DataFrame) -> pd.Series:
    said = verdicts.groupby("case")["category"]
    reasons = pd.Series("cleared", said.size().index)
    reasons[said.count() < said.size()] = "unanswered"
    reasons[said.first().fillna(HARMLESS) != HARMLESS] = "flagged"
    reasons[said.nunique() > 1] = "disagreed"
    return reasons


def _row(case: str, conversation: Conversation) -> dict[str, str]:
    text = conversation.transcript()
    rest = {
        f"continued_{start // _CELL}": text[start : start + _CELL]
        for start in range(_CELL, len(text), _CELL)
    }
    return {"case": case, "category": "", "note": "", "conversation": text[:_CELL], **rest}
