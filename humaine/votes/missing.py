"""Codes for an empty value, such as 99 or ``No answer``: the setting `missing`, and its suspects.

A word means "empty" in every column of every table. A number does so among answers, and in any
other column only where it stands out as a code: 0 may mean "not tasted" among ranks, and still be
a rater's id or number of children.
"""

import json
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.tables import label_key
from humaine.tables.coded import as_labels, in_use, per_row, relabel, spell
from humaine.tables.labels import MAYBE_MISSING
from humaine.tables.numbers import parse_numbers
from humaine.tables.table import place
from humaine.votes.layout import IDS, ITEMS
from humaine.votes.ledger import Ledger

_WORDS = re.compile(
    r"(under|over)votes?|no(answer|response|selection|choice|vote)|unanswered|unranked|skipped"
    r"|not(answered|ranked|rated|seen|shown|applicable)|dontknow|refused|blank|missing|none"
)
# The codes that surveys use: 8 and 9 beside a short scale, longer ones, and negative numbers.
_SMALL_CODES = [8, 9]
_LARGE_CODES = [
    66, 77, 88, 97, 98, 99, 666, 777, 888, 997, 998, 999, 6666, 7777, 8888, 9997, 9998, 9999, 99999,
]  # fmt: skip
_CODES = [
    *_SMALL_CODES, *_LARGE_CODES, -1, -2, -7, *(-code for code in (*_SMALL_CODES, *_LARGE_CODES)),
]  # fmt: skip


def looks_empty(label: str) -> bool:
    """Whether a label is one of the words that stand for no answer."""
    key = label_key(label)
    return key in MAYBE_MISSING or bool(_WORDS.fullmatch(re.sub(r"[\W_]", "", key)))


def suspect_numbers(numbers: np.ndarray) -> list[float]:
    """The numbers that are usual codes for no answer, and lie well outside all the others."""
    seen = pd.unique(numbers[np.isfinite(numbers)])
    coded = np.isin(seen, _CODES)
    if coded.all() or not coded.any():
        return []
    lowest = seen[~coded].min()
    highest = seen[~coded].max()
    reach = max(abs(lowest), abs(highest))
    others = (~coded).sum()
    suspects = []
    for code in sorted(seen[coded].tolist()):
        if abs(code) in _LARGE_CODES:
            stands_out = abs(code) > 3 * reach or (code < 0 <= lowest)
        elif code > 0:  # It must stand apart from a scale that is all in use, such as 1 to 5.
            is_a_scale = 4 <= others == highest - lowest + 1 and lowest >= 0
            stands_out = is_a_scale and highest < code and highest + 1 not in seen
        else:  # It must be negative among many marks that are not.
            stands_out = lowest >= 0 and others >= 4 and highest > 2
        if stands_out:
            suspects.append(code)
    return suspects


def without_small_codes(numbers: np.ndarray) -> np.ndarray:
    """Numbers that are on no short scale, with NaN for 8 and 9 so that they are not suspected."""
    return np.where(np.isin(numbers, _SMALL_CODES), np.nan, numbers)


def blank_answers(column: pd.Series, codes: Sequence[str] | None) -> pd.Series:
    """A column of answers, empty wherever it has one of the codes."""
    if not codes:
        return column
    numbers = parse_numbers(codes)[0]
    if column.dtype.kind in "iuf":
        return column.mask(column.isin(numbers[np.isfinite(numbers)]))
    if column.dtype.kind != "O":
        return column
    labels = as_labels(column)
    texts = labels.categories.tolist()
    words = {label_key(code) for code in codes}
    same_number = np.isin(parse_numbers(texts)[0], numbers)
    empty = {t for t, same in zip(texts, same_number, strict=True) if same or label_key(t) in words}
    if not empty:
        return column
    blanked = pd.Series(relabel(labels, lambda t: None if t in empty else t), column.index)
    blanked.name = column.name
    blanked.attrs = column.attrs
    return blanked


def blank_names(column: pd.Series, spec: Spec) -> pd.Series:
    """A column of ids or names, empty wherever it has a word of the spec's `missing`."""
    return blank_answers(column, _words(spec))


def blank_attributes(column: pd.Series, spec: Spec) -> pd.Series:
    """As `blank_names`, and empty too where a number of `missing` stands out as a code."""
    words = _words(spec)
    if len(words) == len(spec.missing or ()):
        return blank_answers(column, words)
    given = parse_numbers(spec.missing or ())[0]
    numbers = [spell(code) for code in suspect_numbers(_distinct_numbers(column)) if code in given]
    return blank_answers(column, [*words, *numbers])


def blank_column(column: pd.Series, name: str, spec: Spec) -> pd.Series:
    """As `blank_names` if the column of this name holds names or ids, else `blank_attributes`."""
    holds_names = name in ("rater_id", "dimension", *IDS, *ITEMS)
    return blank_names(column, spec) if holds_names else blank_attributes(column, spec)


def check_numbers(
    column: pd.Series,
    numbers: np.ndarray,
    what: str,
    spec: Spec,
    ledger: Ledger,
    highest: int | None = None,
) -> None:
    """Refuse numbers that look like codes.

    `numbers` is what the column was read as. If they should not pass a `highest` value, as ranks
    should not pass the number of items, one or two that lie well beyond it are suspects too.
    """
    codes = suspect_numbers(numbers)
    if highest is not None:
        beyond = np.unique(numbers[numbers > highest]).tolist()
        if 0 < len(beyond) <= 2 and beyond[0] > highest + 1:
            codes = sorted({*codes, *beyond})
    if codes:
        _object(column, np.isin(numbers, codes), [*map(spell, codes)], what, spec, ledger)


def check_measurements(
    column: pd.Series, numbers: np.ndarray, what: str, spec: Spec, ledger: Ledger
) -> None:
    """As `check_numbers`, for a covariate. That may well be 9 or -1, so only large codes count."""
    if (np.abs(numbers) >= 99).any():
        codes = [code for code in suspect_numbers(numbers) if abs(code) >= 99]
        if codes:
            _object(column, np.isin(numbers, codes), [*map(spell, codes)], what, spec, ledger)


def warn_of_codes_on_axis(labels: list[str], axis: str, spec: Spec, ledger: Ledger) -> None:
    """Warn of large numbers that may be codes, among the `labels` that are put into groups."""
    numbers = parse_numbers(labels)[0]
    large = numbers[np.isin(np.abs(numbers), _LARGE_CODES)]
    if spec.missing is None:
        if codes := [spell(code) for code in suspect_numbers(numbers) if code in large]:
            ledger.warn(
                f"The {axis} {listing(codes)} is taken as a real value. If it means no answer, put "
                f"{remedy(codes, spec)} in the spec."
            )
    elif codes := [spell(code) for code in parse_numbers(spec.missing)[0] if code in large]:
        ledger.warn(
            f"The {axis} {listing(codes)} is listed under missing, but it lies near the other "
            "values of that column, so it is taken as real there. If it means no answer there "
            f'too, put [recodes.{axis}] "{codes[0]}" = "unknown" in the spec.'
        )


def check_words(column: pd.Series, what: str, spec: Spec, ledger: Ledger) -> None:
    """Refuse words that look like codes."""
    if column.dtype.kind != "O":
        return
    labels = as_labels(column)
    texts = labels.categories[in_use(labels)].tolist()
    if codes := [text for text in texts if looks_empty(text)]:
        rows = per_row(labels, labels.categories.isin(codes), False)
        _object(column, rows, codes, what, spec, ledger)


def remedy(codes: Sequence[str], spec: Spec) -> str:
    """The setting that adds these codes to the spec's own."""
    texts = [*(spec.missing or ()), *codes]
    values = [
        text if re.fullmatch("-?(0|[1-9][0-9]*)", text) else json.dumps(text) for text in texts
    ]
    return f"missing = [{', '.join(values)}]"


def _object(
    column: pd.Series, rows: np.ndarray, codes: list[str], what: str, spec: Spec, ledger: Ledger
) -> None:
    """Refuse until `missing` is set. If it lists only other codes, warn that it may lack these."""
    found = (
        f"In {place(column.index, int(rows.argmax()))}, the {what} {listing(codes)} looks like a "
        f"code for no answer. It is in {rows.sum():,} of the cells"
    )
    if spec.missing is None:
        raise InputError(
            f"{found}. If it is a code, put {remedy(codes, spec)} in the spec. If it is a real "
            f"{what}, put missing = [] there, to say that there are no such codes."
        )
    if spec.missing:
        ledger.warn(
            f"{found}, and is kept as a real {what}. If it is a code, put {remedy(codes, spec)} in "
            "the spec."
        )


def _words(spec: Spec) -> list[str]:
    codes = spec.missing or ()
    return [code for code, n in zip(codes, parse_numbers(codes)[0], strict=True) if np.isnan(n)]


def _distinct_numbers(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "iuf":
        return column.to_numpy(dtype=float, na_value=np.nan)
    if column.dtype.kind != "O":
        return np.array([])
    labels = as_labels(column)
    return parse_numbers(labels.categories[in_use(labels)].tolist())[0]
