"""Periods: units of the calendar, or the values of an ordered column."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing, option
from humaine.spec import Spec
from humaine.tables import find_column, label_key, to_numbers, to_times
from humaine.tables.coded import TEXT, as_labels, from_names, spell, tidy, without_unused
from humaine.tables.labels import first_column
from humaine.tables.numbers import parse_numbers
from humaine.tables.table import place
from humaine.tables.times import look_like_dates
from humaine.votes.ledger import Ledger
from humaine.votes.limits import check_limit
from humaine.votes.names import find, require, time_column
from humaine.votes.naming import NamedTable
from humaine.votes.votes import Votes

# Each unit's frequency in pandas, and the form of its labels.
_UNITS = {
    "day": ("D", "%Y-%m-%d"),
    "week": ("W", "%G-W%V"),
    "month": ("M", "%Y-%m"),
    "quarter": ("Q", "%Y-Q%q"),
    "year": ("Y", "%Y"),
}


def with_dates_coded(named: NamedTable, spec: Spec) -> NamedTable:
    """Before a filter, dates as labels: the rows that it removes may show which is the day."""
    if not (spec.period and (spec.keep or spec.drop)):
        return named
    columns = [find_column(named.about, name) for name in ("time", "date", spec.period)]
    dates = {c: as_labels(named.about[c]) for c in columns if c and named.about[c].dtype == TEXT}
    return replace(named, about=named.about.assign(**dates))


def period_column(votes: Votes) -> str | None:
    """The column that the spec's periods come from, if the votes have it."""
    name = votes.spec.period or ""
    return (label_key(name) in _UNITS and time_column(votes.frame)) or find(votes, name)


def to_periods(votes: Votes) -> pd.Categorical:
    """Each vote's period, as an ordered categorical of text. It is missing if the time is."""
    spec = votes.spec
    name = spec.period or ""
    if find_column([*spec.model_columns, *spec.keep, *spec.drop], "period"):
        raise InputError(
            "A fit with periods uses the name 'period' itself, so that name cannot also be an "
            "axis, a covariate or a filter. Give your column another name in the spec, as "
            '[columns] phase = "period", and use that.'
        )
    unit = _UNITS.get(label_key(name))
    if unit and (source := time_column(votes.frame)):
        return _of_calendar(to_times(votes.frame[source], spec.time_format), *unit)
    column = votes.frame[
        require(votes, "time" if unit and not find(votes, name) else name, "for periods")
    ]
    if getattr(column.dtype, "ordered", False):
        names = [tidy(spell(value)) for value in column.cat.categories]
        return from_names(column.array.codes, names, dict.fromkeys(names)).as_ordered()
    labels = without_unused(as_labels(column))
    texts = labels.categories.tolist()
    check_limit("periods", len(texts), "Use longer periods, such as months.")
    if (
        column.dtype.kind == "M"
        or look_like_dates(texts)
        or (spec.time_format and column.name == time_column(votes.frame))
    ):
        codes, times = pd.factorize(to_times(column, spec.time_format), sort=True)
        names = times.tz_localize(None).astype(str).tolist()
    elif _are_versions(texts, name):
        return _in_natural_order(labels, name)
    elif np.isfinite(parse_numbers(texts)[0]).all():
        codes, names = _of_numbers(to_numbers(column, name, missing=np.nan).to_numpy())
    else:
        return _in_natural_order(labels, name)
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype=TEXT), ordered=True)


def warn_of_strays(periods: pd.Series, ledger: Ledger) -> None:
    """A slip in a year, or 1970 for no time, would make its vote the first or the latest."""
    codes = periods.cat.codes.to_numpy()
    used = np.flatnonzero(np.bincount(codes[codes >= 0]))
    if len(used) < 2:
        return
    gaps = np.diff(used)
    at = int(gaps.argmax())
    early = (codes >= 0) & (codes <= used[at])
    late = codes > used[at]
    few, many = sorted((early, late), key=np.sum)
    if gaps[at] > 10 * (gaps.sum() - gaps[at] + 1) and 20 * few.sum() <= many.sum():
        row = int(few.argmax())
        ledger.warn(
            f"The vote in {place(periods.index, row)} is from {periods.iloc[row]}, far from most "
            "others. If its date is a mistake, correct it, or leave the vote out with "
            f"{option('since')} or {option('until')}."
        )


def trimmed(periods: pd.Categorical) -> pd.Categorical:
    """The periods from the first that has a vote to the last."""
    first = int(periods.codes.min())
    last = int(periods.codes.max())
    return pd.Categorical.from_codes(
        periods.codes - first, periods.categories[first : last + 1], ordered=True
    )


def _steps(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers as codes, and every whole number from the lowest to the highest."""
    if np.isnan(numbers).all():
        return np.full(len(numbers), -1, dtype=np.int32), np.arange(0)
    low = np.nanmin(numbers)
    high = np.nanmax(numbers)
    check_limit("periods", int(high - low) + 1, "Use longer periods, or look for a stray date.")
    return np.nan_to_num(numbers - low, nan=-1).astype(np.int32), np.arange(int(low), int(high) + 1)


def _of_calendar(times: pd.Series, frequency: str, form: str) -> pd.Categorical:
    periods = times.dt.tz_localize(None).dt.to_period(frequency).array
    codes, ordinals = _steps(np.where(periods.isna(), np.nan, periods.asi8))
    every = pd.PeriodIndex.from_ordinals(ordinals, freq=frequency)
    names = (every.start_time if frequency == "W" else every).strftime(form)  # Only days know %V.
    return pd.Categorical.from_codes(codes, names.astype(TEXT), ordered=True)


def _are_versions(texts: list[str], name: str) -> bool:
    """Whether labels such as 4.9 and 4.10 count their second part, and so are not decimals."""
    parts = [re.fullmatch(r"([0-9]+)\.(0|[1-9][0-9]*)", text) for text in texts]
    versions = {(int(found[1]), int(found[2])) for found in parts if found}
    if not all(parts):
        return False
    if len({len(str(minor)) for _, minor in versions}) > 1:
        # Versions run on from 9 to 10 and 11. Decimals such as 0.25, 0.5 and 0.75 lie far apart.
        counted_on = [
            (major, minor)
            for major, minor in sorted(versions)
            if 10 <= minor < 100
            if any((major, minor + step) in versions for step in (-2, -1, 1, 2))
        ]
        if any(minor % 10 == 0 for _, minor in counted_on):  # A decimal would not end in 0.
            return True
        as_decimals = sorted(versions, key=lambda version: float("{}.{}".format(*version)))
        if counted_on and sorted(versions) != as_decimals:
            _refuse_as_unclear(name, sorted(texts, key=float), "are in this order as decimals")
    by_value = pd.Series(texts).groupby([*map(float, texts)]).agg(list)
    for same in by_value[by_value.map(len) > 1]:
        if {text.partition(".")[2] for text in same} != {"0"}:
            _refuse_as_unclear(name, same, "are one period as decimals")
    return False


def _refuse_as_unclear(name: str, texts: list[str], as_decimals: str) -> None:
    raise InputError(
        f"The {name} {listing(texts)} {as_decimals}, but not as versions. If they are versions, "
        "put a letter before each, as in v4.10. If they are decimals, give each the same number "
        "of digits."
    )


def _of_numbers(numbers: np.ndarray) -> tuple[np.ndarray, list[str]]:
    codes, values = pd.factorize(numbers, sort=True) if (numbers % 1 > 0).any() else _steps(numbers)
    return codes, [spell(value) for value in values.tolist()]


def _in_natural_order(labels: pd.Categorical, name: str) -> pd.Categorical:
    """Labels that differ only in their numbers: in one, in a year and others, or as versions."""
    texts = labels.categories.tolist()
    forms = {label_key(re.sub("[0-9]+", "#", text)) for text in texts}
    found = [map(int, re.findall("[0-9]+", text)) for text in texts]
    numbers = pd.DataFrame(found, texts) if len(forms) == 1 else pd.DataFrame()
    years = [column for column in numbers if numbers[column].between(1000, 2999).all()]
    versions = all(re.fullmatch(r"[^0-9]*[0-9]+(\.[0-9]+)+", text) for text in texts)
    if len(forms) > 1 or not (years or versions or (numbers.nunique() > 1).sum() <= 1):
        raise InputError(
            f"The order in time of the {name} {listing(texts, 5)} is not clear. Write the periods "
            "as numbers or as dates. In Python, you can also make the column an ordered "
            "categorical."
        )
    keys = {text: tuple(row) for text, *row in numbers[[*years, *numbers]].itertuples(name=None)}
    spelling = {key: text for text, key in keys.items()}
    order = [spelling[key] for key in sorted(spelling)]
    return from_names(labels.codes, [spelling[keys[text]] for text in texts], order).as_ordered()


def _calendar_period(label: str, frequency: str) -> pd.Period:
    """The period that a label such as ``2025-W07`` or ``2025-Q1`` stands for."""
    if frequency == "W":
        return pd.Period(pd.to_datetime(f"{label}-1", format="%G-W%V-%u"), frequency)
    return pd.Period(label.replace("-Q", "Q"), frequency)


def periods_after(frame: pd.DataFrame, fitted: Sequence[str], spec: Spec) -> np.ndarray | None:
    """For new rows, how many periods after the first of those `fitted` each is, if they say."""
    name = spec.period or ""
    unit = _UNITS.get(label_key(name))
    if unit and (source := first_column(frame, ("time", "date"))):
        frequency = unit[0]
        first = _calendar_period(fitted[0], frequency)
        times = to_times(frame[source], spec.time_format).dt.tz_localize(None)
        periods = times.dt.to_period(frequency)
        return np.where(periods.isna(), len(fitted) - 1, periods.array.asi8 - first.ordinal)
    if not (source := first_column(frame, ("period", name))):
        return None
    labels = pd.Index([spell(value) for value in frame[source].tolist()])
    numbered = all(map(str.isdecimal, [*fitted, *labels.unique()]))
    if numbered and int(fitted[-1]) - int(fitted[0]) < len(fitted):
        return labels.astype(int).to_numpy() - int(fitted[0])
    if ((codes := pd.Index(fitted).get_indexer(labels)) < 0).any():
        raise InputError(
            f"The fit has no period {listing(labels[codes < 0].unique())}. Name one of its "
            f"periods, or leave out the column {source!r} to predict for the latest."
        )
    return codes
