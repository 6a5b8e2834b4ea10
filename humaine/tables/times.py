"""Times as exports write them: ISO 8601, Unix time, dates whose order shows, or a named format."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import product

import numpy as np
import pandas as pd

from humaine.errors import InputError
from humaine.tables.coded import as_labels, per_row
from humaine.tables.labels import GAPS
from humaine.tables.table import refuse_rows

# Unix times from 1973 to 2286, in seconds. Milliseconds and finer lie 1,000 times further up each,
# so that no number can be read in two units.
_EARLIEST = 1e8
_LATEST = 1e10
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S.%f")
_DAYS = (
    "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y",
    "%d-%b-%y", "%Y/%m/%d", "%Y-%m-%d",
)  # fmt: skip
_ZONE = r" (?:GMT|UTC)(?:([+-])([0-9]{1,2}):?([0-9]{2})?)?$"  # As Google Forms writes GMT+1.
# Hours ahead of UTC. Letters that stand for several zones, such as IST, are not here.
_ZONE_LETTERS = {
    "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3,
    "MSK": 3, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11,
    "NZST": 12, "NZDT": 13, "EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7,
    "PST": -8, "AKDT": -8, "AKST": -9, "HST": -10,
}  # fmt: skip
_WITH_LETTERS = "%a %b %d %H:%M:%S %Z %Y"  # As Mechanical Turk, Java and Unix's date write it.
_ISO = r"[0-9]{4}[-/.]?[0-9]{1,2}[-/.]?[0-9]{1,2}($|[T ])"
_YEAR_LAST = r"^([0-9]{1,2})[-/.] ?([0-9]{1,2})[-/.] ?([0-9]{4}|[0-9]{2})(?:,?( )|$)"
_YEAR_AND_MONTH = r"^([0-9]{4})[-/](0?[1-9]|1[0-2])$"
_MONTH_AND_YEAR = r"^(0?[1-9]|1[0-2])[-/]([0-9]{4})$"


def first_days(texts: pd.Series) -> pd.Series:
    """The texts with each month, such as 2025-03, 2025/3 or 3/2025, as its first day."""
    texts = texts.str.replace(_YEAR_AND_MONTH, r"\1-\2-01", regex=True)
    return texts.str.replace(_MONTH_AND_YEAR, r"\2-\1-01", regex=True)


def look_like_dates(texts: Sequence[str], months: bool = False) -> bool:
    """Whether most of the texts are dates, or `months` such as 2025-03."""
    day = r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}($|[T ])|[0-9]{1,2}[ -][A-Za-z]{3,9}[ -][0-9]{2}"
    form = f"{day}|[A-Za-z]{{3,9}} [0-9]{{1,2}}, [0-9]{{4}}|{_YEAR_LAST}"
    form += f"|{_YEAR_AND_MONTH}|{_MONTH_AND_YEAR}" if months else ""
    return 2 * sum(bool(re.match(form, text)) for text in texts) > len(texts)


def to_times(column: pd.Series, time_format: str | None = None) -> pd.Series:
    """Read a column as times in UTC, which a time without an offset is taken to be in.

    An empty cell is NaT. Of dates such as ``01/02/2025``, one must show which number is the day,
    unless `time_format`, in the notation of `strftime`, says so.
    """
    if column.dtype.kind == "M":
        return pd.to_datetime(column, utc=True)
    if column.dtype.kind in "iuf" and time_format is None:
        times = _from_unix(column.astype(float))
        empty = column.isna().to_numpy()
    else:
        labels = as_labels(column)  # Rows that were left out still show the order of the dates.
        texts = pd.Series(labels.categories)
        distinct = _from_text(texts, time_format)
        times = pd.Series(distinct.array.take(labels.codes, allow_fill=True), column.index)
        empty = per_row(labels, texts.str.lower().isin(GAPS).to_numpy(), True)
    fault = (
        f"is not in {f'the format {time_format!r}' if time_format else 'a form that is certain'}. "
        "Write times as 2025-03-31 14:00, or give their format in the spec. For example, "
        'time_format = "%d/%m/%Y" has the day first, and "%m/%d/%Y %H:%M" has the month first and '
        "a time of day"
    )
    if "%Z" in (time_format or ""):
        fault += (
            ". Letters such as CST and IST name several zones, so replace them with an offset such "
            "as -0600, and write %z for it"
        )
    refuse_rows(column, times.isna().to_numpy() & ~empty, "time", fault)
    return times


def _from_unix(numbers: pd.Series) -> pd.Series:
    micros = np.full(len(numbers), np.nan)
    for per_second in (1, 1e3, 1e6, 1e9):
        fits = numbers.between(_EARLIEST * per_second, _LATEST * per_second).to_numpy()
        micros[fits] = np.round(numbers.to_numpy()[fits] * (1e6 / per_second))
    return pd.Series(micros.astype("datetime64[us]"), numbers.index).dt.tz_localize("UTC")


def _from_text(texts: pd.Series, time_format: str | None) -> pd.Series:
    if time_format is not None:
        try:
            return _in_format(texts, time_format)
        except ValueError as error:
            raise InputError(f"The time_format {time_format!r} is not valid: {error}.") from None
    times = _from_unix(texts.where(texts.str.fullmatch(r"[0-9]{9,}\.?[0-9]*")).astype(float))
    dated = texts[texts.str.match(_ISO)]
    dated = dated[dated.str.len() >= 8]  # Shorter ones are years, or a spreadsheet's day numbers.
    times = times.fillna(_in_format(dated.str.removesuffix(" UTC"), "ISO8601"))
    rest = texts[times.isna()].str.replace(_YEAR_LAST, r"\1/\2/\3\4", regex=True)
    if rest.empty:
        return times
    if rest.head(20).str.contains(r"^[A-Za-z]+ [A-Za-z]+ .*:[0-9]+ \S+ [0-9]{4}$").any():
        return times.fillna(_in_format(texts[times.isna()], _WITH_LETTERS))
    if rest.str.contains(" GMT| UTC").any():
        rest = rest.map(lambda text: re.sub(_ZONE, _offset, text))
    zones = ("", " %z") if rest.str.contains(" [+-][0-9]").any() else ("",)
    # Only a form that fits a few dates of some look is tried on them all.
    few = rest.groupby(rest.str.replace("[0-9]+", "0", regex=True)).head(20)
    few = few.str.replace(r"(\.[0-9]{6})[0-9]+", r"\1", regex=True).tolist()  # No nanoseconds.
    for form in map("".join, product((*_DAYS, *_orders(rest)), _CLOCKS, zones)):
        if any(_fits(text, form) for text in few):
            found = _in_format(rest, form)
            # The year 66 would be 2066, and come after 75.
            times = times.fillna(found[found.dt.year < 2050] if "%y" in form else found)
    return times


def _fits(text: str, form: str) -> bool:
    try:
        datetime.strptime(text, form)
    except ValueError:
        return False
    return True


def _offset(zone: re.Match[str]) -> str:
    return f" {zone[1]}{zone[2]:0>2}{zone[3] or '00'}" if zone[1] else ""


def _orders(texts: pd.Series) -> list[str]:
    """The forms of dates with the year last, if the column shows whether the day comes first."""
    numbers = texts.str.extract(_YEAR_LAST)[[0, 1]].dropna().astype(int)
    days, months = (numbers > 12).sum()
    if (days and months) or (days == months and (numbers[0] != numbers[1]).any()):
        return []
    order = "%d/%m" if days > months else "%m/%d"
    return [f"{order}/%Y", f"{order}/%y"]


def _in_format(texts: pd.Series, form: str) -> pd.Series:
    texts = texts.mask(texts.isin(["now", "today"]))  # Pandas would read the clock.
    times = pd.to_datetime(texts, format=form, utc=True, errors="coerce").dt.as_unit("us")
    if "%Z" not in form:
        return times
    # Pandas knows zones by names such as Europe/Paris, and not by their letters.
    offsets = _with_offsets(texts)
    return _in_format(offsets, form.replace("%Z", "%z")).fillna(times)


def _with_offsets(texts: pd.Series) -> pd.Series:
    """The texts with an offset such as -0800 in place of a zone's letters such as PST."""
    hours = dict(_ZONE_LETTERS)
    # Only beside CDT is CST surely Chicago's time, and not China's.
    if texts.str.contains("CDT", na=False).any():
        hours["CST"] = -6
    letters = re.compile(rf"\b({'|'.join(hours)})\b")

    def with_offset(text: str) -> str:
        return letters.sub(lambda zone: f"{hours[zone[1]]:+03}00", text)

    return texts.map(with_offset, na_action="ignore")
