"""Grades, as numbers or labels, on a scale from -K to K. A positive one favours item_a."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.spec.reading import MAX_GRADE
from humaine.tables import find_column, label_key, to_numbers
from humaine.tables.coded import as_labels, per_row, spell, without_gaps, without_unused
from humaine.tables.numbers import parse_numbers
from humaine.tables.table import place, refuse_rows
from humaine.votes import missing
from humaine.votes.ledger import Ledger
from humaine.votes.outcomes import BOTH_BAD, EMPTY, TIE, A, B, meaning
from humaine.votes.votes import Votes

GIVEN = "grade as given"
# A live study says in this column how many answers a question had, and centres its grades.
LEVELS = "grade_levels"

_WEAK = "slightly|somewhat|abit|alittle|marginally"
_STRONG = "much|significantly|strongly|far"
_LABEL = re.compile(
    rf"(?P<early>{_WEAK}|{_STRONG})?(?P<prefer>prefer)?(?:model|response|item|option)?"
    rf"(?P<side>a|b|left|right)??(?:is)?(?P<late>{_WEAK}|{_STRONG})?(?P<verdict>better|worse)?"
)
_SIGNS = {"a>>b": 3, "a>b": 2, "a=b": 0, "b>a": -2, "b>>a": -3}
_MIDDLE = re.compile(r"(about)?(the)?(same|equal)|equallygood|neutral|no(preference|difference)")
_DECLARE = (
    "give the whole scale under grades in the spec. If it is in numbers, list them all, from the "
    "one that most favours item_b to the one that most favours item_a. If it is in words, give "
    'each label its grade, positive if it favours item_a, as in [grades] "A is much better" = 2'
)
_OR_A_CODE = f"If it stands for no answer, list it under missing in the spec. If not, {_DECLARE}"


def with_grades(votes: Votes, ledger: Ledger) -> Votes:
    """The votes with `grade`, its sign as `outcome`, and their scale."""
    spec = votes.spec
    if GIVEN not in votes.frame:
        return votes
    frame = votes.frame.copy(deep=False)
    paired = frame["item_a"].notna() & frame["item_b"].notna()  # A row of totals sets no scale.
    plain = np.where(paired, frame["outcome"], np.int8(EMPTY))
    given = frame.pop(GIVEN)
    given = (given if spec.grades else without_gaps(given)).where(paired.to_numpy())
    levels = _pop_levels(frame)

    labels = without_unused(as_labels(given))
    texts = labels.categories.tolist()
    told = per_row(labels, [_outcome(text, spec) for text in texts], np.int8(-1))
    grade = per_row(labels, _numbers(texts, spec), np.nan)
    grade[told == TIE] = 0
    grade[told > B] = np.nan
    _refuse_unknown(given, np.isnan(grade) & ~labels.isna() & (told < 0), spec)

    # Where no grade goes beyond a win, the question was not a graded one.
    questions = frame.filter(["dimension", "judged_by"])
    question = frame.groupby([*questions], dropna=False, observed=True).ngroup()
    graded = np.isin(question, question[(np.abs(grade) > 1) | (levels > 3)].unique())
    if levels.any() and not spec.grades:
        fault = (
            f"is too large for the number of answers in the column {LEVELS}. Grades must be "
            "centred on 0, so that five answers run from -2 to 2"
        )
        refuse_rows(given, (levels > 0) & (np.abs(grade) > levels // 2), "grade", fault)
    elif not spec.grades:
        missing.check_numbers(given, grade, "grade", spec, ledger)
        grade = _centred(grade, graded, given, ledger)
    else:
        _warn_of_one_side(texts, spec, ledger)

    sign = np.where(told > B, told, TIE - np.sign(np.nan_to_num(grade))).astype(np.int8)
    outcome = np.where(labels.isna(), plain, sign)
    fault = (
        "goes against the row's outcome. Correct the row or, if your scale runs the other way, "
        "list it under grades in the spec with the grade that most favours item_a last"
    )
    refuse_rows(given, (plain <= B) & (outcome <= B) & (outcome != plain), "grade", fault)
    _refuse_plain_wins(frame, labels.isna() & np.isin(plain, (A, B)) & graded)

    middle = (outcome == TIE) | ((outcome == BOTH_BAD) & (spec.both_bad == "tie"))
    scale = _scale(grade, middle & (graded if graded.any() else True), levels, given, spec)
    wins = np.where(outcome <= B, TIE - outcome, 0)
    grade = np.where(np.isnan(grade), wins, grade).astype(np.int8)
    return replace(votes, frame=frame.assign(outcome=outcome, grade=grade), grades=scale)


def _pop_levels(frame: pd.DataFrame) -> np.ndarray:
    """How many answers each row's question offered, or 0 if that is not known."""
    if not (name := find_column(frame, LEVELS)):
        return np.zeros(len(frame), dtype=np.int8)
    column = without_gaps(frame.pop(name))
    levels = to_numbers(column, "number of grades", whole=True, missing=0).to_numpy()
    fault = f"is past the limit of {MAX_GRADE} on each side. Merge neighbouring grades"
    refuse_rows(column, levels // 2 > MAX_GRADE, "number of grades", fault)
    return levels.astype(np.int16)


def _refuse_unknown(given: pd.Series, unknown: np.ndarray, spec: Spec) -> None:
    if not unknown.any():
        return
    label = str(given.iloc[unknown.argmax()])
    gap = f"If it stands for no answer, put {missing.remedy([label], spec)} in the spec"
    if spec.grades:
        scale = listing(spec.grades, 12)
        fault = f"is not on the spec's scale, {scale}. {gap}. If not, add it to the scale"
    else:
        fault = f"is not known. {gap}. If not, {_DECLARE}"
    refuse_rows(given, unknown, "grade", fault)


def _warn_of_one_side(texts: list[str], spec: Spec, ledger: Ledger) -> None:
    """A scale that is longer than the file's puts its middle in the wrong place."""
    grades = _numbers(texts, spec)
    grades = grades[np.isfinite(grades)]
    centred = all(_keys([label])[0] == str(grade) for label, grade in spec.grades.items())
    if len(grades) > 1 and not centred and ((grades >= 0).all() or (grades <= 0).all()):
        ledger.warn(
            f"On the spec's scale, none of the grades that occur ({listing(texts)}) favours "
            f"item_{'b' if grades.max() > 0 else 'a'}. Check that it is the scale of these votes."
        )


def _outcome(text: str, spec: Spec) -> int:
    """A tie, both bad or a skip, where the scale has no such label; else -1."""
    code = None if _keys([text])[0] in _keys([*spec.grades]) else meaning(text, spec)
    return -1 if code is None or code in (A, B) else int(code)


def _keys(texts: list[str]) -> list[str]:
    numbers = parse_numbers(texts)[0].tolist()
    return [spell(n) if n == n else label_key(text) for text, n in zip(texts, numbers, strict=True)]


def _numbers(texts: list[str], spec: Spec) -> np.ndarray:
    if spec.grades:
        scale = dict(zip(_keys([*spec.grades]), spec.grades.values(), strict=True))
        if scale.get("-1"):  # An ungraded question beside the graded ones may have ties.
            scale.setdefault("0", 0)
        return np.array([scale.get(key, np.nan) for key in _keys(texts)], dtype=float)
    numbers = parse_numbers(texts)[0]
    strengths = np.array([*map(_strength, texts)], dtype=float)
    levels = np.unique(np.abs(strengths[np.abs(strengths) > 0]))
    worded = np.sign(strengths) * (np.searchsorted(levels, np.abs(strengths)) + 1)
    return np.where(numbers == np.round(numbers), numbers, worded)


def _strength(text: str) -> float:
    """1, 2 and 3 for slightly better, better and much better, which need not all be in use."""
    key = label_key(text).replace("_", "")
    if key in _SIGNS or _MIDDLE.fullmatch(key):
        return _SIGNS.get(key, 0)
    found = _LABEL.fullmatch(key)
    if not found or not (found["verdict"] or (found["prefer"] and found["side"])):
        return np.nan
    word = found["early"] or found["late"]
    strength = 2 if not word else 3 if word in _STRONG.split("|") else 1
    favours_b = (found["side"] in ("b", "right")) != (found["verdict"] == "worse")
    return -strength if favours_b else strength


def _centred(grade: np.ndarray, graded: np.ndarray, given: pd.Series, ledger: Ledger) -> np.ndarray:
    """Grades with both signs as they are. Of others, only a full 1 to 5 or 1 to 7 is clear."""
    seen = np.unique(grade[(graded if graded.any() else True) & ~np.isnan(grade)]).tolist()
    in_numbers = not np.isnan(parse_numbers(given.dropna()[:1].astype(str))[0]).any()
    if seen and seen[0] >= 0 and in_numbers:
        if seen not in ([*range(1, 6)], [*range(1, 8)]) or (~graded & ~np.isnan(grade)).any():
            raise InputError(
                f"The grades run from {seen[0]:g} to {seen[-1]:g}, which does not show where the "
                f"middle of their scale is. To say so, {_DECLARE}."
            )
        ledger.warn(
            f"The grades are read as a scale from 1 to {len(seen)}, on which {len(seen)} most "
            "favours item_a. If it is 1 that most favours item_a, the results are reversed: put "
            f"grades = {[*range(len(seen), 0, -1)]} in the spec."
        )
        return grade - np.median(seen)
    sizes = sorted({abs(value) for value in seen} - {0})
    if sizes and (sizes[-1] > MAX_GRADE or sizes[-1] > 2 * len(sizes) + 1):  # Such as a code of 99.
        fault = f"lies far from the others, or past the limit of {MAX_GRADE}. {_OR_A_CODE}"
        refuse_rows(given, np.abs(grade) == sizes[-1], "grade", fault)
    if seen and seen[0] < 0 < seen[-1] and abs(seen[0] + seen[-1]) > 2:  # Such as -1 among 1 to 5.
        odd = seen[0] if seen[1] >= 0 else max(seen, key=abs)
        fault = f"makes the scale lopsided, from {seen[0]:g} to {seen[-1]:g}. {_OR_A_CODE}"
        refuse_rows(given, grade == odd, "grade", fault)
    return grade


def _scale(
    grade: np.ndarray, middle: np.ndarray, levels: np.ndarray, given: pd.Series, spec: Spec
) -> tuple[int, ...]:
    if not spec.grades:
        top = int(np.nanmax(np.abs(grade), initial=max(1, levels.max() // 2)))
        has_middle = middle.any() or levels.max() == 2 * top + 1
        return tuple(value for value in range(-top, top + 1) if value or has_middle)
    scale = tuple(sorted(set(spec.grades.values())))
    if 0 not in scale and (np.abs(grade) > 1).any() == (scale[-1] > 1):
        fault = "is a tie, and the spec's scale has no middle. Add a middle to the scale"
        refuse_rows(given, middle, "grade", fault)
    return scale


def _refuse_plain_wins(frame: pd.DataFrame, rows: np.ndarray) -> None:
    if rows.any():
        at = int(rows.argmax())
        raise InputError(
            f"The vote in {place(frame.index, at)} has no grade, though others on "
            f"{frame['dimension'].iloc[at]!r} have, so the size of its win is not known. "
            "Give it a grade, or put the graded and the ungraded votes in different dimensions."
        )
