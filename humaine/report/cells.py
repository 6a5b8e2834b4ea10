"""A table's columns as text, chosen and headed for a paper."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from humaine.model import ALL
from humaine.ranking.intervals import LEVEL
from humaine.report.draws import is_level
from humaine.report.predictions import with_marks
from humaine.report.text import chance

_HEADS = {
    "p_best": "P(best)", "p_top": "P(top)", "p_better": "P(better)", "p_value": "p",
    "p_adjusted": "Adjusted p", "tau": "τ", "sd": "SD", "k": "k", "skill_sd": "SD of skill",
    "score_sd": "SD of score", "gain_se": "SE of gain", "weighted_se": "SE of weighted score",
    "noise_floor_high": "Noise, 95th percentile", "item_a": "Item A", "item_b": "Item B",
}  # fmt: skip
_CHANCES = ("p_best", "p_top", "p_better", "p_above_next")
_SHARES = ("win_rate", "win_rate_low", "win_rate_high", "win", "win_low", "win_high", "both_bad")
_OURS = {"dimension", "old_rank", "score_low", "rating_low", "win_rate_low", "p_best", "p_value"}

# A leaderboard's columns: those that say whose rows they are, and those that a paper goes without.
_LABELS = ["dimension", "population", "within", "axis", "group"]
_UNNAMED = {ALL, "overall", "sample"}  # A column that holds only these says nothing.
_SCORES = ["score", "score_low", "score_high"]
_RATINGS = ["rating", "rating_low", "rating_high"]
_DETAILS = ["skill", "skill_sd", "expected_rank", "win_rate_low", "win_rate_high", "p_above_next"]
_UNPRINTED = [*_DETAILS, "raters", "last_period", "predicted", "simulated"]


@dataclass(frozen=True)
class Column:
    """One column, as plain text."""

    head: str
    cells: list[str]
    numeric: bool


def brief(table: pd.DataFrame, sign: str = "≈", noun: str = "vote") -> pd.DataFrame:
    """A whole leaderboard in the columns that a paper has room for. Other tables stay as they are.

    `sign` stands under ``next`` for an item that cannot be told apart from the next one.
    `noun` heads the column that counts votes.
    """
    if not table.columns.is_unique or not {"rank", "item", *_SCORES, *_DETAILS} <= set(table):
        return table
    above = table["p_above_next"].to_numpy(float)
    signs = np.select([above == 0, is_level(above)], ["", sign], ">")
    table = with_marks(table).assign(next=signs)
    scale = _SCORES
    if "rating" in table:
        scale = _RATINGS
        table[scale] = table[scale].round().astype(int)
    varying = [name for name in _LABELS if name in table and table[name].nunique() > 1]
    first = [
        *varying,
        "rank",
        "item",
        *scale,
        "win_rate",
        "rank_low",
        "rank_high",
        "tier",
        "p_best",
        "next",
    ]
    left_out = {*first, *_LABELS, *_SCORES, *_UNPRINTED}
    if "both_bad" in table and table["both_bad"].isna().all():  # Groups have no such rate.
        left_out.add("both_bad")
    kept = [*first, *(name for name in table if name not in left_out)]
    return table.filter(kept).rename(columns={"votes": f"{noun}s"})


def columns_of(table: pd.DataFrame, digits: int, minus: str) -> list[Column]:
    """Every column under its own name. An index that has a name comes first."""
    if any(table.index.names):
        table = table.reset_index(allow_duplicates=True)

    def cell(value: object, kind: str) -> str:
        if pd.isna(value):
            return ""
        if kind in "iuf":
            return format(value, f"z.{digits}f" if kind == "f" else "d").replace("-", minus)
        return str(value)

    return [
        Column(str(name), [cell(x, values.dtype.kind) for x in values], values.dtype.kind in "iuf")
        for name, values in table.items()
    ]


def in_words(table: pd.DataFrame, columns: list[Column]) -> list[Column]:
    """The `columns` of one of our tables with heads in words, and each interval as one column.

    Users' own heads, and the items that head a matrix, stay as they are spelled.
    """
    named = {column.head: column for column in columns}
    if len(named) < len(columns) or not _OURS & set(named):
        return columns
    for name in _LABELS:
        if name in named and set(named[name].cells) <= _UNNAMED and len(table):
            del named[name]
    for name in (*_CHANCES, *_SHARES):
        if name in table and named[name].numeric:
            word = chance if name in _CHANCES else "{:.0%}".format
            named[name] = replace(
                named[name], cells=["" if pd.isna(x) else word(x) for x in table[name]]
            )

    return _with_intervals(named, table.attrs.get("level", LEVEL))


def _with_intervals(named: dict[str, Column], level: float) -> list[Column]:
    interval = f"{100 * level:g}% interval"
    worded = []
    previous = ""
    for name, column in named.items():
        stem = re.sub("(low|high)$", "", name)
        if name == stem or not {f"{stem}low", f"{stem}high"} <= set(named):
            worded.append(replace(column, head=_head(name)))
        elif name.endswith("low"):
            ends = zip(column.cells, named[f"{stem}high"].cells, strict=True)
            cells = [f"({low}, {high})" if low else "" for low, high in ends]
            head = interval
            if stem == "rank_" and "p_best" in named:
                head = "Ranks"
            elif stem and previous != stem[:-1]:  # It does not follow its estimate.
                head = f"{_head(stem[:-1])}, {interval}"
            worded.append(Column(head, cells, column.numeric))
        previous = name
    return worded


def _head(name: str) -> str:
    return _HEADS.get(name, name.replace("_", " ").capitalize())
