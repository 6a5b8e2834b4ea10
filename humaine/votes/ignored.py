"""Columns that play no part, though their values show that they would change the answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.tables import find_column, label_key
from humaine.tables.coded import TEXT, as_labels, per_row, rows_where
from humaine.tables.labels import TRUTH
from humaine.tables.numbers import parse_numbers
from humaine.tables.table import place
from humaine.votes.layout import COUNTS, IDS, RANKED, TIME_TAKEN
from humaine.votes.ledger import Ledger
from humaine.votes.names import find, needed_columns, own_columns
from humaine.votes.naming import NamedTable
from humaine.votes.outcomes import BOTH_BAD, TIE
from humaine.votes.votes import Votes

UNUSED = "Columns not used: "

_SEVERAL_QUESTIONS = ("wide", "questions")  # By now, each question has a row of its own.
_HOW_MANY = "n|num|number|numberof|total"
_COUNT = re.compile(
    rf"freq|frequency|counts?|cnt|tally|times|{_HOW_MANY}|({_HOW_MANY}|no|nr)?"
    r"(wins?|votes?|voters|ballots|comparisons|judge?ments|games|matches|trials|responses|obs)"
    r"(count)?"
)
_TIES = re.compile(
    rf"(is|{_HOW_MANY}|nr)?(ties?|tied|draws?|drawn|undecided|equal|same|neither|neutral"
    r"|indifferent|nopreference|bothbad)(count|votes|flag)?"
)
_VALIDITY = re.compile(
    r"(is|was)?((?P<good>valid|validity|usable|included?|keep)"
    r"|invalid|excluded?|exclusion|spam|rejected|discard(ed)?|void|disqualified)"
    r"(vote|response|trial|flag)?"
)
_TRUTH = TRUTH | {"t": 1, "y": 1, "x": 1, "valid": 1, "f": 0, "n": 0, "invalid": 0}


@dataclass(frozen=True)
class _Doubt:
    """What a column may do, whether its values show it, and the setting that would use it."""

    column: str
    what: str
    certain: bool
    remedy: str


def may_matter(name: str) -> bool:
    """Whether a column must be looked at, though nothing asks for it."""
    return any(form.fullmatch(_key(name)) for form in (_COUNT, _TIES, _VALIDITY))


def check_ignored(named: NamedTable, rows: pd.DataFrame, spec: Spec, ledger: Ledger) -> None:
    """Refuse a column that would change the answer if it were used, and warn of one that might."""
    renames = [name for name in spec.named_columns if name != spec.sources.get("grade")]
    told = [*named.layout.used, *needed_columns(spec), *renames, *spec.ignore]
    told += [part for part, column in spec.columns.items() if not column]
    spare = [column for name, column in named.table.frame.items() if not find_column(told, name)]
    doubts = [doubt for column in spare for doubt in _doubts(column, named, rows, spec)]
    if named.layout.shape == "counts" and spec.columns.get("ties") != "":
        doubts += _missed_totals(named, spare, spec)
    for doubt in doubts:
        column = f"The column {doubt.column!r} of {named.table.name}"
        ignore = f'put ignore = "{doubt.column}" in the spec'
        remedy = f"If it does, {doubt.remedy}. If it does not, {ignore}."
        if doubt.certain:
            raise InputError(f"{column} seems to {doubt.what}, but no setting uses it. {remedy}")
        ledger.warn(f"{column} may {doubt.what}, but it is not used. {remedy}")


def unused_note(votes: Votes) -> tuple[str, ...]:
    """The line that lists the columns which play no part under the votes' spec, if any do not."""
    spec = votes.spec
    frame = votes.frame
    ids = [part for part in (*IDS, "judged_by") if part in frame]
    used = [*own_columns(votes), *ids, *(votes.columns.get(part, part) for part in ids), TIME_TAKEN]
    used += filter(None, (find(votes, name) for name in needed_columns(spec)))
    used += [name for names in spec.columns.values() if isinstance(names, tuple) for name in names]
    used += ["period"] if spec.period else []
    names = [votes.columns.get(n, n) for n in (*frame, *votes.unread) if not find_column(used, n)]
    return (f"{UNUSED}{listing(dict.fromkeys(names), 30)}.",) if names else ()


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold().replace("#", "n"))


def _doubts(
    column: pd.Series, named: NamedTable, rows: pd.DataFrame, spec: Spec
) -> Iterator[_Doubt]:
    name = str(column.name)
    key = _key(name)
    layout = named.layout
    if layout.shape == "winners" and key == "outcome":
        yield _Doubt(name, "hold outcomes", True, "rename the columns of items item_a and item_b")
    elif key == "grade" or find_column([spec.sources.get("grade", "")], name):
        if layout.shape == "votes" and (key != "grade" or (_numbers(column) < 0).any()):
            yield _Doubt(name, "grade the votes", False, 'put [columns] outcome = "" in the spec')
    elif _TIES.fullmatch(key) and spec.columns.get("ties") != "":
        yield from _as_ties(column, named, rows)
    elif _COUNT.fullmatch(key) and spec.columns.get("count") != "":
        if "count" not in layout.columns and layout.shape != "counts":
            yield from _as_count(column, named, spec)
    elif mark := _VALIDITY.fullmatch(key):
        yield from _as_validity(column, good=bool(mark["good"]))


def _numbers(column: pd.Series) -> np.ndarray:
    """Each cell as a number: true is 1, false or empty is 0, and other text is NaN."""
    if column.dtype.kind in "iufb":
        return column.to_numpy(dtype=float, na_value=0)
    labels = as_labels(column)
    texts = labels.categories.tolist()
    numbers = parse_numbers(texts, whole=True)[0]
    values = [_TRUTH.get(label_key(text), n) for text, n in zip(texts, numbers, strict=True)]
    return per_row(labels, values, 0.0)


def _are_counts(values: np.ndarray) -> bool:
    """Whether the numbers are whole or halves. A note or a unit among them changes nothing."""
    numbers = values[np.isfinite(values)]
    return 2 * len(numbers) > len(values) and bool(((numbers >= 0) & (numbers % 0.5 == 0)).all())


def _ties_remedy(name: str, named: NamedTable) -> str:
    part = "ties_both_bad" if "ties" in named.layout.columns else "ties"
    return f'put [columns] {part} = "{name}" in the spec'


def _missed_totals(named: NamedTable, spare: list[pd.Series], spec: Spec) -> Iterator[_Doubt]:
    """In a table of counts, a total above the votes that were read shows that some were not."""
    read = sum(_numbers(named.part(part)) for part in COUNTS if part in named.layout.columns)
    for name in filter(None, (find_column(named.table.frame, name) for name in spec.ignore)):
        read = read + np.nan_to_num(_numbers(named.table.frame[name]))
    numbers = {str(column.name): _numbers(column) for column in spare}
    counts = {name: values for name, values in numbers.items() if _are_counts(values)}
    by_values = {values.tobytes(): name for name, values in counts.items()}
    for total, values in counts.items():
        left_over = values - read
        if not (left_over > 0).any():
            continue
        if (rest := by_values.get(left_over.tobytes(), total)) != total:
            what = f"count ties (in every row, it is what {total!r} leaves over after the wins)"
            yield _Doubt(rest, what, True, _ties_remedy(rest, named))
        elif _COUNT.fullmatch(_key(total)):
            where = place(named.about.index, int((left_over > 0).argmax()))
            what = f"count more votes than the wins and ties add up to, as in {where}"
            remedy = "and the votes that are left over are ties, count them in a column 'ties'"
            yield _Doubt(total, what, True, remedy)


def _as_count(column: pd.Series, named: NamedTable, spec: Spec) -> Iterator[_Doubt]:
    """A table of counts has each outcome once. Row numbers and raters' attributes are no counts."""
    name = str(column.name)
    values = _numbers(column)
    if not _are_counts(values) or (values == 1).all():
        return
    frame = named.table.frame
    alike = {find_column(frame, other) for other in (*named.layout.used, *spec.cell_columns)}
    tallied = not named.layout.is_long and not _has_equal_rows(named, [*filter(None, alike)])
    if tallied and "rater_id" in named.about:
        varies = pd.Series(values).groupby(as_labels(named.about["rater_id"]).codes).nunique() > 1
        tallied = varies.any() and _key(name).startswith(("freq", "count"))
    tallied |= name == "Freq" and not values.all()  # R lists what never happened too.
    if named.layout.shape in _SEVERAL_QUESTIONS:
        values = values[~frame.index.duplicated()]
    steady = len(values) > 2 and np.ptp(np.diff(values)) == 0 and values[1] - values[0] in (0, 1)
    remedy = f"rename it 'count', or put [columns] count = \"{name}\" in the spec"
    yield _Doubt(name, "count the votes of each row", tallied and not steady, remedy)


def _has_equal_rows(named: NamedTable, columns: list[str]) -> bool:
    """Whether two rows of the source agree in these columns, on all of their questions."""
    frame = named.table.frame
    if named.layout.shape not in _SEVERAL_QUESTIONS:
        return bool(frame.duplicated(columns).any())
    answers = pd.util.hash_pandas_object(frame[columns], index=False)
    return bool(answers.groupby(level=0).sum().duplicated().any())


def _as_ties(column: pd.Series, named: NamedTable, rows: pd.DataFrame) -> Iterator[_Doubt]:
    name = str(column.name)
    layout = named.layout
    if layout.shape in RANKED or "grade" in layout.columns:
        return
    values = _numbers(column)
    numeric = _are_counts(values)
    if layout.shape == "counts":
        if numeric and values.any():
            certain = "ties" not in layout.columns
            yield _Doubt(name, "count ties", certain, _ties_remedy(name, named))
        return
    if _key(name) == "neutral":  # Beside a match, this is its ground.
        return
    tallied = "count" in layout.columns
    tied = column.index.isin(rows.index[rows["outcome"].isin([TIE, BOTH_BAD])])
    lost = (values != 0) & (tallied | ~tied)
    if lost.any() and (not (values > 1).any() or (tallied and numeric)):
        what = f"mark ties, as in {place(column.index, int(lost.argmax()))}"
        remedy = "write the votes as item_a, item_b and outcome, with the outcome 'tie' for a tie"
        yield _Doubt(name, what, numeric or layout.shape == "winners", remedy)


def _as_validity(column: pd.Series, good: bool) -> Iterator[_Doubt]:
    """`good` says whether true marks the votes to keep, as under ``valid``, or those to drop."""
    name = str(column.name)
    labels = as_labels(column)
    seen = pd.Series(labels).astype(TEXT).fillna("").value_counts().index.tolist()
    bad = [text for text in seen if _TRUTH.get(label_key(text)) == (not good)]
    if bad:
        where = place(column.index, int(rows_where(labels, bad.__contains__).argmax()))
        values = ", ".join(f'"{label}"' for label in bad)
        remedy = f'leave them out with [drop] "{name}" = [{values}] in the spec'
        yield _Doubt(name, f"mark votes as not valid, as in {where}", True, remedy)
    elif len(seen) > 1 and not all(label_key(text) in _TRUTH for text in seen if text or good):
        remedy = (
            f"choose the values that mean not valid from {listing(seen, 5)}, and list them under "
            "[drop] in the spec"
        )
        yield _Doubt(name, "mark votes as not valid", False, remedy)
