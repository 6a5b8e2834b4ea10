"""Tables of pairs in every shape, to one row per outcome: two items, its code and a count."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd

from humaine.errors import InputError
from humaine.spec import Spec
from humaine.tables import label_key, to_numbers
from humaine.tables.coded import as_labels, constant, rows_where, without_gaps
from humaine.tables.labels import TRUTH, is_true
from humaine.tables.table import check_rows, place, refuse_rows
from humaine.votes import missing
from humaine.votes.frames import stack
from humaine.votes.grades import GIVEN
from humaine.votes.layout import COUNTS, IDS, ONE_HOT, RANKED
from humaine.votes.ledger import Ledger
from humaine.votes.limits import MAX_COUNT
from humaine.votes.naming import NamedTable
from humaine.votes.outcomes import BOTH_BAD, EMPTY, TIE, A, B, read_outcomes

_ANSWERS = ("outcome", "grade", "score_a", "score_b")


def to_rows(named: NamedTable, spec: Spec, ledger: Ledger) -> pd.DataFrame:
    """The table's votes, still with those that are not usable, beside what describes them."""
    layout = named.layout
    source = named.table.frame
    check_rows(len(source) * max(len(layout.series), 1), named.table.name)
    shared = descriptions(named, spec)
    parts = {part: source[name] for part, name in layout.columns.items() if name in source}
    for side, other_name in (("item_a", "winner"), ("item_b", "loser")):
        if (items := parts.get(side, parts.get(other_name))) is not None:
            shared[side] = parts[side] = _labelled(missing.blank_names(items, spec))
    for part in parts.keys() & {*_ANSWERS}:
        parts[part] = missing.blank_answers(parts[part], spec.missing)
    if layout.shape == "two scores":
        parts |= _scores(parts, spec, ledger)
    series = [missing.blank_answers(source[name], spec.missing) for name in layout.series]
    frames = [shared.assign(**own) for own in _SHAPES[layout.shape](parts, series, spec)]
    frame = stack([f if f["count"].all() else f[f["count"] > 0] for f in frames])
    if frame["count"].dtype.kind == "f":
        frame = _halves_as_ties(frame, ledger)
    return frame if frame.index.is_monotonic_increasing else frame.sort_index(kind="stable")


def descriptions(named: NamedTable, spec: Spec) -> pd.DataFrame:
    """What every vote of a row has in common: its rater, weight, count and other columns."""
    frame = named.about.copy(deep=False)
    for name, column in named.about.items() if spec.missing else ():
        is_id = name in ("rater_id", "dimension", *IDS)
        frame[name] = (missing.blank_names if is_id else missing.blank_attributes)(column, spec)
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


def _scores(parts: dict[str, pd.Series], spec: Spec, ledger: Ledger) -> dict[str, pd.Series]:
    scores = {}
    for part in ("score_a", "score_b"):
        missing.check_words(column := without_gaps(parts[part]), "score", spec, ledger)
        scores[part] = to_numbers(column, "score", missing=np.nan)
    both = pd.concat(scores.values())
    numbers = both.to_numpy()
    # A side may well score 9 goals, where no other has more than 5.
    missing.check_numbers(both, np.where(numbers == 9, np.nan, numbers), "score", spec, ledger)
    return scores


def _counts(column: pd.Series, halves: bool = True) -> np.ndarray:
    """Integers, unless there are half wins."""
    counts = to_numbers(column, f"{column.name} value", whole=True, halves=halves).to_numpy()
    if counts.sum() > MAX_COUNT:
        raise InputError(
            f"The column {column.name!r} counts more than {MAX_COUNT:,} votes, which is the limit. "
            f"Check {place(column.index, int(counts.argmax()))}."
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
    fault = "is not a count. Half a win is a tie only if the other item has half a win too"
    refuse_rows(halves["count"], lone, "number", fault)
    ties = halves[~pairs.duplicated().to_numpy()].assign(outcome=TIE, count=1)
    ledger.record(ties, np.ones(len(ties), dtype=bool), "counted as ties", "two half wins")
    return stack([frame.astype({"count": np.int64})[frame["count"] >= 1], ties])


# Each shape takes the columns of its parts and its series, and yields what sets its rows apart.
Parts = dict[str, pd.Series]


def _answers(column: pd.Series, a: pd.Series, b: pd.Series, spec: Spec) -> dict:
    if spec.grades:
        return {"outcome": EMPTY, GIVEN: as_labels(column)}
    return {"outcome": read_outcomes(column, a, b, spec)}


def _votes(parts: Parts, _: list[pd.Series], spec: Spec) -> Iterator[dict]:
    a, b = parts["item_a"], parts["item_b"]
    if "grade" in parts:
        outcome = read_outcomes(parts["outcome"], a, b, spec) if "outcome" in parts else EMPTY
        yield {"outcome": outcome, GIVEN: as_labels(parts["grade"])}
    else:
        yield _answers(parts["outcome"], a, b, spec)


def _table_of_counts(parts: Parts, *_: object) -> Iterator[dict]:
    for part, outcome in zip(COUNTS, (A, TIE, B, BOTH_BAD), strict=True):
        if part in parts:
            yield {"outcome": outcome, "count": _counts(parts[part])}


def _two_scores(parts: Parts, *_: object) -> Iterator[dict]:
    a = parts["score_a"].to_numpy()
    b = parts["score_b"].to_numpy()
    yield {"outcome": np.select([a > b, a == b, a < b], [A, TIE, B], EMPTY)}


def _one_hot(parts: Parts, *_: object) -> Iterator[dict]:
    labels = [as_labels(parts[part]) for part in ONE_HOT]
    hot = np.stack([rows_where(column, is_true) for column in labels])
    odd = [rows_where(column, lambda label: label_key(label) not in TRUTH) for column in labels]
    if (bad := (hot.sum(axis=0) > 1) | np.any(odd, axis=0)).any():
        raise InputError(
            f"In {place(parts['item_a'].index, int(bad.argmax()))}, the outcome is not clear. Of "
            f"{', '.join(ONE_HOT)}, one must be 1 and the others 0."
        )
    yield {"outcome": np.where(hot.any(axis=0), hot.argmax(axis=0), EMPTY).astype(np.int8)}


def _wide(parts: Parts, series: list[pd.Series], spec: Spec) -> Iterator[dict]:
    for column, dimension in zip(series, spec.wide.values(), strict=True):
        answers = _answers(column, parts["item_a"], parts["item_b"], spec)
        yield answers | {"dimension": constant(dimension, len(column))}


def _questions(_: Parts, series: list[pd.Series], spec: Spec) -> Iterator[dict]:
    for column, question in zip(series, spec.questions.values(), strict=True):
        a, b, dimension = (
            pd.Series(constant(label, len(column)), column.index, name=part)
            for part, label in question
        )
        yield {"item_a": a, "item_b": b, "dimension": dimension} | _answers(column, a, b, spec)


_SHAPES: dict[str, Callable[[Parts, list[pd.Series], Spec], Iterable[dict]]] = {
    "votes": _votes,
    "grades": _votes,
    "winners": lambda *_: [{"outcome": A}],
    "counts": _table_of_counts,
    "two scores": _two_scores,
    "one-hot": _one_hot,
    "wide": _wide,
    "questions": _questions,
}
