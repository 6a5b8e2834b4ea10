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
    return (label_key(name) in _UNITS and time_column(votes)) or find(votes, name)


def to_periods(votes: Votes) -> pd.Categorical:
    """Each vote's period, as an ordered categorical of text. It is missing if the time is."""
    spec, name = votes.spec, votes.spec.period or ""
    if find_column([*spec.model_columns, *spec.keep, *spec.drop], "period"):
        raise InputError(
            "With periods, the name 'period' is taken, and cannot be an axis, a covariate or a "
            'filter too. Rename that column in the spec, as [columns] phase = "period".'
        )
    unit = _UNITS.get(label_key(name))
    if unit and (source := time_column(votes)):
        return _of_calendar(to_times(votes.frame[source], spec.time_format), *unit)
    column = votes.frame[
        require(votes, "time" if unit and not find(votes, name) else name, "for periods")
    ]
    if getattr(column.dtype, "ordered", False):
        names = [tidy(spell(value)) for value in column.cat.categories]
        return from_names(column.array.codes, names, dict.fromkeys(names)).as_ordered()
    labels = without_unused(as_labels(column))
    texts = labels.categories.tolist()
    check_limit("periods", len(texts), "Use a unit such as month, or a coarser column.")
    if (
        column.dtype.kind == "M"
        or look_like_dates(texts)
        or (spec.time_format and column.name == time_column(votes))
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
    at = int((gaps := np.diff(used)).argmax())
    early, late = (codes >= 0) & (codes <= used[at]), codes > used[at]
    few, many = sorted((early, late), key=np.sum)
    if gaps[at] > 10 * (gaps.sum() - gaps[at] + 1) and 20 * few.sum() <= many.sum():
        row = int(few.argmax())
        ledger.warn(
            f"The vote in {place(periods.index, row)} is from {periods.iloc[row]}, far from most "
            f"others. If that is a slip, mend it, or use {option('since')} and {option('until')}."
        )


def trimmed(periods: pd.Categorical) -> pd.Categorical:
    """The periods from the first that has a vote to the last."""
    first, last = int(periods.codes.min()), int(periods.codes.max())
    return pd.Categorical.from_codes(
        periods.codes - first, periods.categories[first : last + 1], ordered=True
    )


def _steps(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers as codes, and every whole number from the lowest to the highest."""
    low, high = (0, -1) if np.isnan(numbers).all() else (np.nanmin(numbers), np.nanmax(numbers))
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
        if counted_on and sorted(versions) != sorted(
            versions, key=lambda v: float(f"{v[0]}.{v[1]}")
        ):
            _refuse_as_unclear(name, sorted(texts, key=float), "have one order as decimals")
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
            f"The order in time of the {name} {listing(texts, 5)} is not clear. Number them, write "
            "them as dates, or in Python make the column an ordered categorical."
        )
    keys = {text: tuple(row) for text, *row in numbers[[*years, *numbers]].itertuples(name=None)}
    spelling = {key: text for text, key in keys.items()}
    order = [spelling[key] for key in sorted(spelling)]
    return from_names(labels.codes, [spelling[keys[text]] for text in texts], order).as_ordered()


def periods_after(frame: pd.DataFrame, fitted: Sequence[str], spec: Spec) -> np.ndarray | None:
    """For new rows, how many periods after the first of those `fitted` each is, if they say."""
    unit, name = _UNITS.get(label_key(spec.period)), spec.period or ""
    if unit and (source := find_column(frame, "time") or find_column(frame, "date")):
        start = f"{fitted[0]}-1" if unit[0] == "W" else fitted[0].replace("-Q", "Q")
        first = pd.Period(
            pd.to_datetime(start, format="%G-W%V-%u") if unit[0] == "W" else start, unit[0]
        )
        times = to_times(frame[source], spec.time_format).dt.tz_localize(None).dt.to_period(unit[0])
        return np.where(times.isna(), len(fitted) - 1, times.array.asi8 - first.ordinal)
    if not (source := find_column(frame, "period") or find_column(frame, name)):
        return None
    labels = pd.Index([spell(value) for value in frame[source].tolist()])
    if all(map(str.isdecimal, [*fitted, *labels.unique()])) and int(fitted[-1]) - int(
        fitted[0]
    ) < len(fitted):
        return labels.astype(int).to_numpy() - int(fitted[0])
    if ((codes := pd.Index(fitted).get_indexer(labels)) < 0).any():
        raise InputError(
            f"The fit has no period {listing(labels[codes < 0].unique())}. Leave the column "
            f"{source!r} out for the latest."
        )
    return codes
