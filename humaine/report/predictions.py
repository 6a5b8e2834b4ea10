"""The mark on items that have no votes, wherever they are named."""

from collections.abc import Iterable

import pandas as pd

from humaine.api import Fit
from humaine.api.methods.base import remembered

MARK = "†"
NOTE = f"{MARK} A prediction: people cast no vote on this item."


@remembered
def predicted(fit: Fit, dimension: str) -> frozenset[str]:
    """The items that only judges or covariates place."""
    board = fit.leaderboard(dimension=dimension)
    return frozenset(board["item"][board["predicted"]] if "predicted" in board else ())


def marked(fit: Fit, dimension: str, items: Iterable[str]) -> list[str]:
    """The items' names, each with the mark if it is a prediction."""
    unvoted = predicted(fit, dimension)
    return [item + MARK * (item in unvoted) for item in items]


def with_marks(table: pd.DataFrame) -> pd.DataFrame:
    """The table, with the mark on each ``item`` that is ``predicted``."""
    if "predicted" not in table:
        return table
    return table.assign(item=table["item"].mask(table["predicted"], table["item"] + MARK))


def marks_note(fit: Fit, dimension: str, items: Iterable[str]) -> str:
    """What the mark means, if one of these items has it."""
    return "" if predicted(fit, dimension).isdisjoint(items) else NOTE
