"""`Fit.history`, item by item."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from humaine.api import Fit
from humaine.report.units import on_elo


@dataclass(frozen=True)
class History:
    """One item's skill or rating in the periods at `positions`, with the ends of its 95% band."""

    positions: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


def traced(fit: Fit) -> str:
    """What a history follows: ``"rating"`` or ``"skill"``."""
    return "rating" if on_elo(fit) else "skill"


def histories(fit: Fit, dimension: str) -> dict[str, History]:
    """In the order of the leaderboard, and then of the items that are absent from it."""
    table = fit.history(dimension=dimension)
    positions = pd.Index(fit.facts(dimension).periods).get_indexer(table["period"])
    values = [table[traced(fit) + end].to_numpy() for end in ("", "_low", "_high")]
    rows = table.groupby("item").indices
    items = [
        *fit.leaderboard(dimension=dimension)["item"],
        *fit.absent(dimension=dimension)["item"],
    ]
    return {
        item: History(*(column[rows[item]] for column in (positions, *values))) for item in items
    }
