"""Tables of pairs in every shape, to one row per outcome: two items, its code and a count."""

import numpy as np
import pandas as pd

from humaine.errors import InputError, in_words
from humaine.spec import Spec
from humaine.tables import label_key, to_numbers
from humaine.tables.coded import as_labels, constant, rows_where, without_gaps
from humaine.tables.labels import TRUTH, is_true
from humaine.tables.table import place, refuse_rows
from humaine.votes import missing
from humaine.votes.frames import stack
from humaine.votes.grades import GIVEN
from humaine.votes.layout import COUNTS, ONE_HOT, RANKED
from humaine.votes.ledger import Ledger
from humaine.votes.limits import MAX_COUNT
from humaine.votes.naming import NamedTable
from humaine.votes.outcomes import BOTH_BAD, EMPTY, TIE, A, B, read_outcomes

_ANSWERS = ("outcome", "grade", "score_a", "score_b")


Parts = dict[str, pd.Series]  # The column of each part of a vote.


def to_rows(named: NamedTable, spec: Spec, ledger: Ledger) -> pd.DataFrame:
    """The table's votes, still with those that are not usable, beside what describes them."""
    source = named.table.frame
    shared = descriptions(named, spec)
    parts = {part: source[name] for part, name in named.layout.columns.items() if name in source}
    for side, other_name in (("item_a", "winner"), ("item_b", "loser")):
        items = parts[side if side in parts else other_name]
        shared[side] = parts[side] = _labelled(missing.blank_names(items, spec))
    for part in parts.keys() & {*_ANSWERS}:
        parts[part] = missing.blank_answers(parts[part], spec.missing)
    frames = [shared.assign(**own) for own in _results(named.layout.shape, parts, spec, ledger)]
    frame = stack([f if f["count"].all() else f[f["count"] > 0] for f in frames])
    if frame["count"].dtype.kind == "f":
        frame = _halves_as_ties(frame, ledger)
    return frame if frame.index.is_monotonic_increasing else frame.sort_index(kind="stable")


def descriptions(named: NamedTable, spec: Spec) -> pd.DataFrame:
    """What every vote of a row has in common: its rater, weight, count and other columns."""
    frame = named.about.copy(deep=False)
    for name, column in named.about.items() if spec.missing else ():
        if name not in named.joined:
            frame[name] = missing.blank_column(column, name, spec)
    for part in {"dimension", "rater_id"} & {*frame}:
        frame[part] = as_labels(frame[part])
    if "weight" in frame:
        frame["weight"] = to_numbers(frame["weight"], "weight", missing=np.nan)
    if "dimension" not in frame:
        frame["dimension"] = constant("overall", len(frame))
    if "count" not in named.layout.columns:
        return frame.assign(count=1)
    return frame.assign(count=_counts(named.part("count"), named.layout.shape not in RANKED))


def _labelled(column: pd.Series) -> pd.Series:
    return pd.Series(as_labels(column), column.index, name=column.name, copy=False)


def _results(shape: str, parts: Parts, spec: Spec, ledger: Ledger) -> list[dict]:
    """The columns that say who won. A row of counts gives one set of them for each outcome."""
    if shape == "counts":
        return [
            {"outcome": outcome, "count": _counts(parts[part])}
            for part, outcome in zip(COUNTS, (A, TIE, B, BOTH_BAD), strict=True)
            if part in parts
        ]
    if shape == "winners":
        return [{"outcome": A}]
    if shape == "two scores":
        return [{"outcome": _from_scores(parts, spec, ledger)}]
    if shape == "one-hot":
        return [{"outcome": _from_one_hot(parts)}]
    return [_from_labels(parts, spec)]


def _from_labels(parts: Parts, spec: Spec) -> dict:
    """Outcomes, and the grades as they are given, which are read once all files are together."""
    if spec.grades and "grade" not in parts:
        return {"outcome": EMPTY, GIVEN: as_labels(parts["outcome"])}
    found: dict = {"outcome": EMPTY}
    if "outcome" in parts:
        found["outcome"] = read_outcomes(parts["outcome"], parts["item_a"], parts["item_b"], spec)
    if "grade" in parts:
        found[GIVEN] = as_labels(parts["grade"])
    return found


def _from_scores(parts: Parts, spec: Spec, ledger: Ledger) -> np.ndarray:
    scores = []
    for part in ("score_a", "score_b"):
        column = without_gaps(parts[part])
        missing.check_words(column, "score", spec, ledger)
        scores.append(to_numbers(column, "score", missing=np.nan))
    both = pd.concat(scores)
    numbers = both.to_numpy()
    # A side may well score 9 goals, where no other has more than 5.
    missing.check_numbers(both, missing.without_small_codes(numbers), "score", spec, ledger)
    a, b = np.split(numbers, 2)
    return np.select([a > b, a == b, a < b], [A, TIE, B], EMPTY)


def _from_one_hot(parts: Parts) -> np.ndarray:
    labels = [as_labels(parts[part]) for part in ONE_HOT]
    hot = np.stack([rows_where(column, is_true) for column in labels])
    odd = [rows_where(column, lambda label: label_key(label) not in TRUTH) for column in labels]
    if (bad := (hot.sum(axis=0) > 1) | np.any(odd, axis=0)).any():
        raise InputError(
            f"In {place(parts['item_a'].index, int(bad.argmax()))}, the outcome is not clear. One "
            f"of the columns {in_words(ONE_HOT)} must be 1, and the other two 0."
        )
    return np.where(hot.any(axis=0), hot.argmax(axis=0), EMPTY).astype(np.int8)


def _counts(column: pd.Series, halves: bool = True) -> np.ndarray:
    """Integers, unless there are half wins."""
    counts = to_numbers(column, f"{column.name} value", whole=True, halves=halves).to_numpy()
    if counts.sum() > MAX_COUNT:
        raise InputError(
            f"The column {column.name!r} counts more than {MAX_COUNT:,} votes, which is the limit. "
            f"Check its largest value, in {place(column.index, int(counts.argmax()))}."
        )
    return counts if (counts % 1).any() else counts.astype(np.int64)


def _halves_as_ties(frame: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """Half a win for each item of a pair is one tie."""
    halves = frame[frame["count"] % 1 > 0]
    a, b = (halves[side].to_numpy(dtype=str) for side in ("item_a", "item_b"))
    pairs = halves.filter(["dimension", "rater_id"]).reset_index(drop=True)
    pairs = pairs.assign(low=np.where(a < b, a, b), high=np.where(a < b, b, a))
    outcome = halves["outcome"].to_numpy()
    pairs["turn"] = pairs.groupby(
        [*pairs, (outcome == A) == (a < b)], dropna=False, observed=True
    ).cumcount()
    lone = ~pairs.duplicated(keep=False).to_numpy() | ~np.isin(outcome, (A, B))
    fault = (
        "is not a count. Half a win is read as a tie only if the other item has half a win too. "
        "Correct the row, or count ties in a column 'ties'"
    )
    refuse_rows(halves["count"], lone, "number", fault)
    ties = halves[~pairs.duplicated().to_numpy()].assign(outcome=TIE, count=1)
    ledger.record(ties, np.ones(len(ties), dtype=bool), "counted as ties", "two half wins")
    return stack([frame.astype({"count": np.int64})[frame["count"] >= 1], ties])
