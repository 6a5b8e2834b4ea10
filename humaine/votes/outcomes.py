"""Outcome labels to outcomes. A label that nobody knows is refused, never taken for a tie."""

from itertools import compress
from typing import NoReturn

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.tables import column_key, label_key
from humaine.tables.coded import as_labels, per_row, rows_where, without_unused
from humaine.tables.table import place, refuse_rows
from humaine.votes.missing import looks_empty
from humaine.votes.votes import OUTCOMES

# The first three are positions in `OUTCOMES`.
A, TIE, B, BOTH_BAD, SKIP, EMPTY, _OTHER = np.arange(7, dtype=np.int8)

_CODES = {"a": A, "tie": TIE, "b": B, "both_bad": BOTH_BAD, "skip": SKIP}
_LABELS = {
    "a": ("a", "model_a", "item_a", "option_a", "left"),
    "b": ("b", "model_b", "item_b", "option_b", "right"),
    "tie": ("tie", "draw", "tie (inconsistent)"),
    "both_bad": ("both_bad", "tie (bothbad)"),
}


def _key(label: str) -> str:
    """Underscores do not matter, but a minus sign does."""
    return label_key(label).replace("_", "").removesuffix(".0")


_MEANINGS = {_key(label): outcome for outcome, labels in _LABELS.items() for label in labels}


def find_outcome(label: str) -> str | None:
    """``a``, ``b``, ``tie`` or ``both_bad``, if the label is one of their usual spellings."""
    return _MEANINGS.get(_key(label))


def meaning(label: str, spec: Spec) -> np.int8 | None:
    """The code of a label that the spec explains, or that has a usual spelling."""
    told = {_key(text): outcome for text, outcome in spec.outcomes.items()}
    return _CODES.get((_MEANINGS | told).get(_key(label), ""))


def without_meaning(labels: pd.Categorical, a: pd.Series, b: pd.Series, spec: Spec) -> np.ndarray:
    """Which rows have a label that names no side, no tie, no grade and none of the items."""
    known = {*_known(labels.categories.tolist(), a, b, spec), *map(_key, spec.grades)}
    items = {label_key(item) for side in (a, b) for item in as_labels(side).categories.tolist()}
    return rows_where(labels, lambda text: _key(text) not in known and label_key(text) not in items)


def _known(texts: list[str], a: pd.Series, b: pd.Series, spec: Spec) -> dict[str, np.int8]:
    """The code of each label for a side or a tie, in a column that holds these `texts`."""
    known = {key: _CODES[outcome] for key, outcome in _MEANINGS.items()}
    known |= {_key(str(a.name)): A, _key(str(b.name)): B}
    if _is_home(a):  # In H, D and A, the A is the away team.
        keys = {*map(_key, texts)}
        is_lettered = "h" in keys or ("d" in keys and "b" not in keys)
        known |= {"home": A, "away": B} | ({"h": A, "d": TIE, "a": B} if is_lettered else {})
    if spec.winner_is == "side" and not {"a", "b"} & {*spec.outcomes.values()}:
        known |= {"1": A, "2": B}
    return known | {_key(label): _CODES[outcome] for label, outcome in spec.outcomes.items()}


def _is_home(items: pd.Series) -> bool:
    return "home" in _key(str(items.name))


def read_outcomes(column: pd.Series, a: pd.Series, b: pd.Series, spec: Spec) -> np.ndarray:
    """The code of each outcome, in a column that names the winning side or the winner."""
    labels = without_unused(as_labels(column))
    texts = labels.categories.tolist()
    known = _known(texts, a, b, spec)
    sides = per_row(labels, [known.get(_key(text), _OTHER) for text in texts], EMPTY)
    items = {label_key(item) for side in (a, b) for item in side.cat.categories.tolist()}
    told = {_key(label) for label in spec.outcomes}
    could_be_names = [label_key(text) in items and _key(text) not in told for text in texts]
    if spec.winner_is == "side" or not (any(could_be_names) or spec.winner_is):
        _refuse_one_sided_labels(texts, known, told, column)
        if _is_home(a) and texts == ["A"] and "a" not in told:
            raise InputError(
                f"In the column {column.name!r}, every outcome is 'A', which could mean the away "
                'team or side a. Put [outcomes] A = "b" in the spec if the away team won, or '
                '[outcomes] A = "a" if the home team did.'
            )
        return _complete(sides, column, a, b, by_name=False)
    names = _by_name(labels, a.array, b.array)
    names[rows_where(labels, lambda text: _key(text) in told)] = _OTHER
    # Read as a name, a label such as A or Draw is a fault in a row that has no such item.
    claimed = per_row(labels, could_be_names, False) & (sides != _OTHER)
    names = np.where(names != _OTHER, names, np.where(claimed, _OTHER, sides))
    names[a.isna().to_numpy() | b.isna().to_numpy()] = EMPTY
    if spec.winner_is is None and not (names == _OTHER).any():
        _refuse_codes_as_names(labels, [*compress(texts, could_be_names)], names, column)
    if spec.winner_is == "name" or not claimed.any():
        return _complete(names, column, a, b, by_name=True)
    return _when_items_look_like_sides(sides, names, column, a, b)


def _refuse_one_sided_labels(
    texts: list[str], known: dict[str, np.int8], told: set[str], column: pd.Series
) -> None:
    """With B and W for black and white, a spec that explains W alone leaves B to mean side b."""
    if not all(_key(text) in known for text in texts):
        return
    for side, other in ((A, B), (B, A)):
        same = [text for text in texts if known[_key(text)] == side]
        assumed = [text for text in same if _key(text) not in told]
        if assumed and assumed != same and all(known[_key(text)] != other for text in texts):
            raise InputError(
                f"In the column {column.name!r}, {listing(same)} would all mean that item_"
                f"{OUTCOMES[side]} won, and no label would mean that item_{OUTCOMES[other]} won. "
                f"Under [outcomes] in the spec, also say what {listing(assumed)} means."
            )


def _refuse_codes_as_names(
    labels: pd.Categorical, winners: list[str], names: np.ndarray, column: pd.Series
) -> None:
    """Winners that are all 1 or 2, or all 0 or 1, may be sides though items have those names."""
    keys = {_key(winner) for winner in winners}
    if codes := next((pair for pair in (("1", "2"), ("0", "1")) if keys <= {*pair}), None):
        side = {codes[0]: A, codes[1]: B}
        sides = per_row(labels, [side.get(_key(text), EMPTY) for text in labels.categories], EMPTY)
        as_sides = "say which side each number means under [outcomes]"
        if "2" in codes:
            as_sides = 'with 1 for the first and 2 for the second, put winner_is = "side" there'
        fault = (
            'could be a side or the name of an item. If it is a name, put winner_is = "name" in '
            f"the spec. If it is a side, {as_sides}"
        )
        refuse_rows(column, (sides != names) & (sides <= B) & (names <= B), "outcome", fault)


def _by_name(labels: pd.Categorical, a: pd.Categorical, b: pd.Categorical) -> np.ndarray:
    """The side that each label names: by its exact spelling, else whatever its case."""
    codes = np.full(len(labels), _OTHER)
    for key in (label_key, str):
        numbers: dict[str, int] = {}
        label, first, second = (
            per_row(c, [numbers.setdefault(key(x), len(numbers)) for x in c.categories], -1 - i)
            for i, c in enumerate((labels, a, b))
        )
        codes[(label == second) & ((label != first) | (key is str))] = B
        codes[(label == first) & ((label != second) | (key is str))] = A
    return codes


def _when_items_look_like_sides(
    sides: np.ndarray, names: np.ndarray, column: pd.Series, a: pd.Series, b: pd.Series
) -> np.ndarray:
    """With items called A and B, the reading is the one that fits every row."""
    misfit_sides = (sides == _OTHER).sum()
    misfit_names = (names == _OTHER).sum()
    differ = (sides != names) & (names != EMPTY)
    canonical = column_key(str(column.name)) == "outcome"
    if not misfit_sides and not misfit_names and differ.any() and not canonical:
        at = int(differ.argmax())
        raise InputError(
            f"In {place(column.index, at)}, {str(column.iloc[at])!r} could be a side or the name "
            'of an item. Put winner_is = "side" in the spec if the column says which side won, or '
            'winner_is = "name" if it names the winner.'
        )
    by_name = bool(misfit_names < misfit_sides)
    return _complete(names if by_name else sides, column, a, b, by_name)


def _complete(
    codes: np.ndarray, column: pd.Series, a: pd.Series, b: pd.Series, by_name: bool
) -> np.ndarray:
    if (other := codes == _OTHER).any():
        _refuse(other, column, a, b, by_name)
    return codes


def _refuse(
    other: np.ndarray, column: pd.Series, a: pd.Series, b: pd.Series, by_name: bool
) -> NoReturn:
    at = int(other.argmax())
    rows = int(other.sum())
    label = str(column.iloc[at]).strip()[:60]
    seen = without_unused(as_labels(column)).categories.tolist()
    accepted = "; ".join(", ".join(labels) for labels in _LABELS.values())
    pair = f" ({listing([a.iloc[at], b.iloc[at]])})" if by_name else ""
    sentences = [
        f"In {place(column.index, at)}, the outcome {label!r} is not known"
        + (f" ({rows:,} rows have such labels)." if rows > 1 else "."),
        f"The labels accepted are {accepted}; and the name of one of the row's items{pair}.",
        f'Say what it means in the spec, as [outcomes] "{label}" = "a" if the first item won, or '
        'with "b", "tie" or "skip" in place of "a".',
    ]
    if not by_name and len(seen) > 1:
        sentences.append(f"Do so for each of the column's labels: {listing(seen)}.")
    if looks_empty(label) or label in ("99", "-99"):
        sentences.append("If it stands for no answer, list it under missing instead.")
    if {text for text in seen if find_outcome(text) is None} == {"1", "2"}:
        sentences.append('If 1 is the first side and 2 the second, winner_is = "side" is enough.')
    raise InputError(" ".join(sentences))
