"""Covariates: numbers that tell the two sides of a vote apart, such as length."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing, option
from humaine.tables import find_column, label_key, to_numbers
from humaine.tables.coded import as_labels, per_row, relabel, without_unused
from humaine.tables.labels import TRUTH
from humaine.tables.table import place, refuse_rows
from humaine.votes.ledger import Ledger
from humaine.votes.missing import check_measurements
from humaine.votes.names import STYLE, find, own_columns, require
from humaine.votes.votes import Votes


def covariate(votes: Votes, name: str) -> np.ndarray:
    """The column `name` as it is, else (a − b) / (a + b) of ``name_a`` and ``name_b``."""
    if not (sides := _sides(votes, name)):
        column = require(votes, name, "as a covariate")
        if column in (*own_columns(votes), "time", "seconds"):
            raise InputError(
                f"{name!r} is part of a vote, so it cannot be a covariate. Name a column that says "
                "how the two sides of a vote differ, such as in length."
            )
        return numbers_or_truths(votes.frame[column], name)
    return relative_difference(votes.frame, sides, name)


def _sides(votes: Votes, name: str) -> list[str]:
    """The two columns that a covariate is made from, unless it has a column of its own."""
    sides = [column for side in "ab" if (column := find(votes, f"{name}_{side}"))]
    return [] if find(votes, name) or len(sides) < 2 else sides


def check_covariate(votes: Votes, name: str, ledger: Ledger) -> None:
    """Refuse a covariate that cannot be made, or whose columns hold codes for no answer."""
    values = covariate(votes, name)
    of_sides = {side: numbers_or_truths(votes.frame[side], side) for side in _sides(votes, name)}
    for what, numbers in (of_sides or {name: values}).items():
        column = pd.Series(numbers, votes.frame.index, copy=False)
        check_measurements(column, numbers, what, votes.spec, ledger)


def relative_difference(frame: pd.DataFrame, sides: Sequence[str | None], name: str) -> np.ndarray:
    """(a − b) / (a + b) of the two columns `sides`."""
    a, b = (numbers_or_truths(frame[side], str(side)) for side in sides)
    if (negative := (a < 0) | (b < 0)).any():
        raise InputError(
            f"In {place(frame.index, int(negative.argmax()))}, {sides[0]} or {sides[1]} is "
            "negative, so the relative difference (a - b) / (a + b) has no meaning. Add a column "
            f"{name!r} that holds a's value minus b's, and it will be used as it is."
        )
    return np.divide(a - b, a + b, out=np.zeros(len(a)), where=a + b > 0)


def numbers_or_truths(column: pd.Series, what: str, missing: float | None = None) -> np.ndarray:
    """A column as numbers, with true and false, or yes and no, as 1 and 0."""
    top = as_labels(column.iloc[:1000].dropna()).categories if column.dtype.kind == "O" else ()
    if any(label.isalpha() and label_key(label) in TRUTH for label in top):
        labels = relabel(as_labels(column), lambda label: str(TRUTH.get(label_key(label), label)))
        column = pd.Series(labels, column.index)
    return to_numbers(column, what, missing=missing).to_numpy()


def with_style_ratios(frame: pd.DataFrame) -> pd.DataFrame:
    """LMArena's counts of each side's tokens, headers, lists and bold as (a − b) / (a + b + 1)."""
    for name, field in STYLE.items():
        for parent in ("conv_metadata.", ""):
            sides = [find_column(frame, parent + field.format(side)) for side in "ab"]
            if all(sides):
                a, b = (_totals(frame[side]) for side in sides)
                frame = frame.drop(columns=sides).assign(**{name: (a - b) / (a + b + 1)})
    return frame


def _totals(column: pd.Series) -> np.ndarray:
    """Counts, of which one may come by kind, as in {"h1": 1, "h2": 3}."""
    labels = without_unused(as_labels(column))
    totals = per_row(labels, [*map(_total, labels.categories.tolist())], np.nan)
    fault = "is not a count. Write a number of 0 or more, or leave the cell empty"
    refuse_rows(column, ~(totals >= 0) & ~labels.isna(), str(column.name), fault)
    return totals


def _total(text: str) -> float:
    try:
        value = json.loads(text)
        return sum(float(n or 0) for n in (value.values() if isinstance(value, dict) else [value]))
    except (TypeError, ValueError):
        return np.nan


def with_style(votes: Votes, ledger: Ledger) -> Votes:
    """The votes with each measure of style standardised, and named among the spec's covariates."""
    names = [name for name in STYLE if name in votes.frame and votes.frame[name].nunique() > 1]
    if not names:
        raise InputError(
            "Style control needs LMArena's counts, such as sum_assistant_a_tokens and "
            "sum_assistant_b_tokens under conv_metadata, and the votes have none that vary. "
            f"For columns such as length_a and length_b, use {option('covariates', 'length')}."
        )
    if lacking := [name for name in STYLE if name not in names]:
        ledger.warn(
            f"Style control is without {listing(lacking)}, because the votes either lack those "
            "counts or have the same value throughout."
        )
    gaps = votes.frame[names].isna().any(axis="columns").to_numpy()
    frame = ledger.leave_out(votes.frame, {"the counts for style control are missing": gaps})
    ledger.require_votes(frame)
    centred = frame[names] - np.average(frame[names], axis=0, weights=frame["count"])
    spread = np.sqrt(np.average(centred**2, axis=0, weights=frame["count"]))
    frame = frame.assign(**centred / np.where(spread > 0, spread, 1))
    covariates = [*(name for name in votes.spec.covariates if name not in STYLE), *names]
    return replace(votes, frame=frame, spec=votes.spec.updated(covariates=covariates))
