"""One row of the table of heterogeneity, in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from humaine.evidence.axes import p_columns
from humaine.evidence.differences import LEVEL

Row = Mapping[Any, Any]

OTHER_DIFFERENCES = {
    "sharpness": "some groups tell the items apart more sharply than others",
    "ties": "some groups tie more often than others",
    "unknown": "those who gave no answer order the items differently from the rest",
}


def p_text(p: float, name: str = "") -> str:
    """A p-value, such as ``0.021`` or ``< 0.0001``. With a `name`, ``p = 0.021``."""
    if p < 1e-4:
        return f"{name} < 0.0001".lstrip()
    digits = f"{p:.4f}" if p < 1e-3 else f"{p:.3f}"
    return f"{name} = {digits}" if name else digits


def differs(row: Row, question: str) -> bool:
    """Whether the test of one of the `QUESTIONS` finds a difference."""
    return bool(row[p_columns(question)[1]] <= LEVEL)


def finding(row: Row) -> str:
    """All that was found about an axis, without its name or the last full stop."""
    return ". ".join([order_finding(row), *other_findings(row)])


def order_finding(row: Row) -> str:
    """Whether the groups differ in order and, only if they do, by how much."""
    if np.isnan(row["p_value"]):
        return "not tested, as it has one group, or the other axes split the raters in the same way"
    if not differs(row, "order"):
        return f"no evidence that groups differ in order ({adjusted_p(row, 'order')})"
    verdict = f"groups differ in order ({adjusted_p(row, 'order')})"
    return verdict if np.isnan(row["held_shift"]) else f"{verdict}. {size_finding(row)}"


def size_finding(row: Row) -> str:
    """The shift that the test is about with its floor, and then that of the groups as they are."""
    held = f"{row['held_shift']:.1f}"
    as_they_are = f"{row['rank_shift']:.1f}"
    floor = f"where noise alone gives {row['noise_floor']:.1f}"
    if held == as_they_are:
        return f"An item moves {held} places on average, {floor}"
    return (
        f"With the other axes held alike, an item moves {held} places on average, {floor}. "
        f"Between the groups as they are, it moves {as_they_are}"
    )


def other_findings(row: Row) -> list[str]:
    """The differences in sharpness and ties, and of those who gave no answer, if there are any."""
    return [
        f"{words.capitalize()} ({adjusted_p(row, question)})"
        for question, words in OTHER_DIFFERENCES.items()
        if differs(row, question)
    ]


def adjusted_p(row: Row, question: str) -> str:
    """Such as ``adjusted p = 0.021``."""
    return p_text(row[p_columns(question)[1]], "adjusted p")
