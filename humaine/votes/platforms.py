"""Rows that the platform itself marks as no votes: previews, tests, rejections and the like."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from humaine.errors import InputError, in_words, listing
from humaine.spec import Spec
from humaine.tables import find_column, label_key, label_studio
from humaine.tables.coded import as_labels, from_names, relabel, rows_where
from humaine.tables.labels import is_true
from humaine.tables.table import place
from humaine.votes.filters import first_reason, leave_out_rows
from humaine.votes.ledger import Ledger
from humaine.votes.naming import NamedTable
from humaine.votes.outcomes import find_outcome

_STATUS = "Status"
_CHANNEL = "DistributionChannel"
_ASSIGNMENT = "AssignmentStatus"
_NAME_SHOWN = "name_shown"
COLUMNS = (_STATUS, _CHANNEL, _ASSIGNMENT, _NAME_SHOWN, label_studio.MARK, label_studio.CONTROL)

# Qualtrics writes a response's status as a number, or as words in the account's language.
_NOT_RESPONSES = {
    "a survey preview": "1|17|.*(preview|vorschau|aperçu|vistaprevia|anteprima|voorbeeld).*",
    "a survey test": "2|.*(test|prueba).*",
    "marked as spam": "8|9|12|.*spam.*",
}
_RESPONSES = "0|4|16|32|256|normal|import.*|offline|ex|ip.*|.*ip"


def without_marked(named: NamedTable, spec: Spec, ledger: Ledger) -> NamedTable:
    """The table less the rows that its platform marks, and less the columns of those marks.

    A column's marks are passed over if the spec has it under `ignore`.
    """
    frame = named.table.frame
    marks = {
        name: as_labels(frame[column])
        for name in COLUMNS
        if (column := find_column(frame, name))
        and not find_column([*spec.ignore, *named.layout.used], name)
    }
    if not (find_column(named.table.header, "ResponseId") or named.layout.shape == "questions"):
        marks = {name: labels for name, labels in marks.items() if name not in (_STATUS, _CHANNEL)}
    if find_column([*spec.keep, *spec.drop], _NAME_SHOWN):
        marks.pop(_NAME_SHOWN, None)
    if not marks:
        return named
    reasons = _of_qualtrics(marks, named, spec)
    if _ASSIGNMENT in marks:
        rejected = rows_where(marks[_ASSIGNMENT], lambda status: label_key(status) == "rejected")
        reasons["the assignment was rejected"] = rejected
    if label_studio.MARK in marks:
        reasons["the annotation was cancelled"] = rows_where(marks[label_studio.MARK], is_true)
    if label_studio.CONTROL in marks:
        named, beside = _one_kind_of_control(named, marks[label_studio.CONTROL])
        reasons["it answers a Choices question, in a project of Pairwise ones"] = beside
    named = leave_out_rows(named, first_reason(reasons, len(frame)), ledger)
    if _NAME_SHOWN in marks and "item_a" in named.layout.columns:
        named = leave_out_rows(named, _names_shown(named), ledger)
    return _without_columns(named, [*marks], spec)


def _of_qualtrics(
    marks: dict[str, pd.Categorical], named: NamedTable, spec: Spec
) -> dict[str, np.ndarray]:
    reasons = {reason: np.zeros(len(named.about), dtype=bool) for reason in _NOT_RESPONSES}
    if _CHANNEL in marks:
        channel = relabel(marks[_CHANNEL], label_key)
        reasons["a survey preview"] |= channel == "preview"
        reasons["a survey test"] |= channel == "test"
    if _STATUS not in marks:
        return reasons
    status = relabel(marks[_STATUS], label_key)
    for reason, form in _NOT_RESPONSES.items():
        reasons[reason] |= rows_where(status, re.compile(form).fullmatch)
    left = ~np.any([*reasons.values()], axis=0) & ~status.isna()
    unknown = left & ~rows_where(status, re.compile(_RESPONSES).fullmatch)
    is_export = find_column(named.table.header, "ResponseId")
    decided = find_column([*spec.keep, *spec.drop], _STATUS)
    if is_export and unknown.any() and not decided and len(set(status[left])) > 1:
        raise InputError(
            f"In {place(named.about.index, int(unknown.argmax()))}, Qualtrics' Status is in words "
            "that are not known, so previews cannot be told from real responses. Its values are "
            f"{listing(dict.fromkeys(marks[_STATUS][left]))}. List those that mark real responses "
            'in the spec, as [keep] Status = ["..."].'
        )
    return reasons


def _one_kind_of_control(
    named: NamedTable, control: pd.Categorical
) -> tuple[NamedTable, np.ndarray]:
    """Which of Label Studio's answers are Choices that only accompany a Pairwise question.

    One that says "tie" where no side was picked is the answer to that question.
    """
    pairwise = control == label_studio.PAIRWISE
    if (
        not pairwise.any()
        or "dimension" not in named.about
        or "outcome" not in named.layout.columns
    ):
        return named, np.zeros(len(control), dtype=bool)
    beside = ~pairwise & ~control.isna()
    dimensions = as_labels(named.about["dimension"])
    questions = set(dimensions[pairwise])
    if len(questions) > 1:
        return named, beside
    outcomes = as_labels(named.part("outcome"))
    tied = rows_where(outcomes, lambda label: find_outcome(label) in ("tie", "both_bad"))
    tied &= control == label_studio.CHOICES_ALONE
    dimensions = dimensions.copy()
    dimensions[tied] = questions.pop()
    return replace(named, about=named.about.assign(dimension=dimensions)), beside & ~tied


def _names_shown(named: NamedTable) -> pd.Categorical:
    """For each vote of a live study whose rater saw an item's name, a reason that names it."""
    frame = named.table.frame
    shown = relabel(as_labels(frame[find_column(frame, _NAME_SHOWN)]), label_key)
    rows = np.flatnonzero(shown.isin(["a", "b", "both"]))
    first = as_labels(named.part("item_a"))[rows]
    second = as_labels(named.part("item_b"))[rows]
    reasons = []
    for side, a, b in zip(shown[rows], first, second, strict=True):
        names = sorted(map(repr, {"a": [a], "b": [b], "both": [a, b]}[side]))
        reasons.append(f"the rater was shown the name of {in_words(names)}")
    codes = np.full(len(frame), -1)
    codes[rows] = np.arange(len(rows))
    return from_names(codes, reasons)


def _without_columns(named: NamedTable, marks: list[str], spec: Spec) -> NamedTable:
    """Marks have done their work, unless the spec has another use for them."""
    done = [m for m in marks if not find_column([*spec.model_columns, *spec.keep, *spec.drop], m)]
    frame = named.table.frame
    table = replace(named.table, frame=frame.drop(columns=_among(frame, done)))
    return replace(named, table=table, about=named.about.drop(columns=_among(named.about, done)))


def _among(frame: pd.DataFrame, names: list[str]) -> list[str]:
    return [column for column in frame if find_column(names, column)]
