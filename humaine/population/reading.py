"""Files, frames and the names of shipped tables, to populations."""

import json
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from humaine.errors import HumaineWarning, InputError, listing, option
from humaine.population.population import Population
from humaine.population.totals import ROUNDING, rows_of_totals
from humaine.tables import column_key, find_column, label_key, read_table, to_numbers
from humaine.tables.coded import TEXT, as_labels
from humaine.tables.groups import span_of
from humaine.tables.labels import first_spellings, with_names
from humaine.tables.numbers import parse_numbers
from humaine.tables.table import place

SHIPPED = ("us", "uk", "us+uk", "us-full", "uk-full", "us+uk-full")
SHIPPED_FOLDER = Path(__file__).with_name("shipped")
MAX_CELLS = 1_000_000

PopulationLike: TypeAlias = Population | pd.DataFrame | str | PathLike[str]
MarginsLike: TypeAlias = (
    PopulationLike | Sequence[PopulationLike] | Mapping[str, Mapping[str, float]]
)

_FRAME = "custom"  # The name of a population that came as a DataFrame.
_SIZES = ("count", "share", "percent")
# These tell the header from a title above it.
_HEADINGS = (*_SIZES, "axis", "group", "age", "country", "ethnicity", "gender", "politics", "sex")
_NOT_SIZES = re.compile(r"(?i)(^|[\W_])(year|wave|code|id|age|income|moe|se)($|[\W_])")
_SHARES = re.compile(r"(?i)%|pct|percent|prop|share|frac")
_WHOLE = r"(?:[0-9]+|[1-9][0-9]{0,2}(?:[^0-9][0-9]{3})+)"


@dataclass(frozen=True, eq=False, repr=False)
class Conditional(Population):
    """A margin that gives its targets inside each value of a column, such as each country."""

    within: str = ""


def read_population(
    source: PopulationLike, encoding: str = "utf-8", columns: Mapping[str, str] | None = None
) -> Population:
    """Read a population.

    Parameters
    ----------
    source
        ``"us"``, ``"uk"`` or ``"us+uk"``, each also with ``-full`` for more axes; or a file or
        DataFrame with a row for each cell, a column for each axis, and ``count`` or ``share``.
    encoding
        The encoding of a text file.
    columns
        What the table calls a column, as in ``{"count": "persons", "age": "Age group"}``.

    Raises
    ------
    InputError
        If a size is not a number of 0 or more, a cell is listed twice, ranges such as ages
        overlap, or nobody is in it.
    """
    if isinstance(source, Population):
        return source
    if _is_shipped(source):
        return _shipped(label_key(source))
    frame, name = _table(source, encoding, columns or {})
    return _from_table(frame, name)


def read_margins(margins: MarginsLike, encoding: str, within: str) -> list[Population]:
    """Margins in any form that `rake` takes, each as a population of its own.

    One that lists its targets for each value of the column `within` is a `Conditional`.
    """
    if isinstance(margins, Mapping):
        found = [_from_sizes(str(axis), sizes) for axis, sizes in margins.items()]
    else:
        if isinstance(margins, Population | pd.DataFrame | str | PathLike):
            margins = [margins]
        found = [margin for source in margins for margin in _margins_in(source, encoding, within)]
    if not found:
        raise InputError("There are no margins to rake to. Give at least one.")
    return found


def _from_sizes(axis: str, sizes: Mapping[str, float]) -> Population:
    if not isinstance(sizes, Mapping | pd.Series):
        raise InputError(f'Give the margin of {axis!r} by group, as in {{"18-54": 62, "55+": 38}}.')
    frame = pd.DataFrame(list(dict(sizes).items()), columns=[axis, "count"])
    margin = _from_table(read_table(frame), axis)
    # A dict does not say whether it holds counts, so its sum is no number of people.
    return replace(margin, total=None)


def _margins_in(source: PopulationLike, encoding: str, within: str) -> list[Population]:
    if isinstance(source, Population) or _is_shipped(source):
        return [read_population(source)]
    frame, name = _table(source, encoding, {})
    axis, group, inside = (find_column(frame.columns, c) for c in ("axis", "group", within))
    if axis is None or group is None:
        return [_from_table(frame, name, inside)]
    if (empty := frame[axis].isna()).any():
        raise InputError(f"In {place(frame.index, empty.argmax())}, the axis is empty. Fill it in.")
    used = [*filter(None, [inside]), axis, group, *_size_columns(frame, name)]
    if unused := [column for column in frame.columns if column not in used]:
        warnings.warn(
            f"{_title(name)} lists one-way margins, so {listing(unused)} is not used. If they are "
            f"given for each of its values, name it with {option('within')}. A margin of several "
            "axes needs a file of its own, with a column for each.",
            HumaineWarning,
            stacklevel=2,
        )
    frame = frame[used]
    margins = []
    for key, rows in frame.groupby(frame[axis].astype(TEXT).map(column_key), sort=False):
        title = str(rows[axis].iloc[0])
        table = rows.drop(columns=axis)
        apart = inside and key != column_key(inside) and rows[inside].notna().any()
        if inside and not apart:
            table = table.drop(columns=inside)
        table = table.rename(columns={group: title})
        margin = _from_table(table, f"{name} ({title})", inside if apart else None)
        margins.append(_conditional(margin, inside) if inside and apart else margin)
    return margins


def _conditional(margin: Population, within: str) -> Conditional:
    return Conditional(
        margin.name, margin.table, margin.total, margin.sources, margin.assumptions, within
    )


def _is_shipped(source: object) -> bool:
    return isinstance(source, str) and label_key(source) in SHIPPED


def _shipped(name: str) -> Population:
    notes = json.loads((SHIPPED_FOLDER / "notes.json").read_text(encoding="utf-8"))[name]
    return replace(
        read_population(SHIPPED_FOLDER / f"{name}.csv"),
        name=name,
        sources=tuple(notes["sources"]),
        assumptions=tuple(notes["assumptions"]),
    )


def _table(
    source: pd.DataFrame | str | PathLike[str], encoding: str, columns: Mapping[str, str]
) -> tuple[pd.DataFrame, str]:
    if isinstance(source, pd.DataFrame):
        # What groupby returns has its axes in the index.
        levels = [level for level in source.index.names if level and level not in source]
        frame = read_table(source.reset_index(levels) if levels else source)
        return with_names(frame, columns), _FRAME
    if isinstance(source, str) and not Path(source).exists():
        if label_key(source) == "sample":
            raise InputError("The population 'sample' is the raters of a fit, and has no table.")
        raise InputError(
            f"There is no population {source!r}. Give {', '.join(SHIPPED)} or the path of a file."
        )
    frame = read_table(source, encoding=encoding, expect=[*_HEADINGS, *columns.values()])
    return with_names(frame, columns), Path(source).name


def _from_table(frame: pd.DataFrame, name: str, within: str | None = None) -> Population:
    size_columns = _size_columns(frame, name)
    axes = [column for column in frame.columns if column not in size_columns]
    if not axes or frame.empty:
        lacks = "rows" if axes else "axis"
        raise InputError(
            f"{_title(name)} has no {lacks}. Give it a column for each axis, such as age, and a "
            "row for each combination of groups."
        )
    if len(frame) > MAX_CELLS:
        raise InputError(
            f"{_title(name)} has {len(frame):,} rows, and the limit is {MAX_CELLS:,}. "
            "Sum it over the axes that the fit does not use."
        )
    kind = _kind(frame[size_columns[0]])
    sizes = _sizes(frame[size_columns[0]], kind)
    labels = pd.DataFrame({axis: _spelled_once(frame[axis]) for axis in axes}, frame.index)
    assumptions = [
        f"The {kind} is used, and the column {other!r} is not." for other in size_columns[1:]
    ]
    if not find_column(_SIZES, size_columns[0]):
        assumptions.append(
            f"The only column of numbers, {size_columns[0]!r}, is taken as the {kind}."
        )
    if (totals := rows_of_totals(labels, sizes)).any():
        first = int(totals.argmax())
        more = f", as are {totals.sum() - 1:,} more" if totals.sum() > 1 else ""
        assumptions.append(f"The total in {place(labels.index, first)} is left out{more}.")
        labels = labels[~totals]
        sizes = sizes[~totals]
    _refuse_repeats(labels)
    for axis in axes:
        _refuse_overlaps(labels, axis)
    if not 0 < (total := float(sizes.sum())) < np.inf:
        raise InputError(f"{_title(name)} sums to {total:g}. Give each cell its {kind}.")
    by_place = within in axes and len(axes) > 1 and kind != "count"
    apart = by_place and _are_whole(np.bincount(pd.factorize(labels[within])[0], sizes))
    if kind != "count" and not apart and not _are_whole(np.array(total)):
        assumptions.append(f"The shares of {name!r} sum to {total:.4g}, and are rescaled to 1.")
        warnings.warn(f"{assumptions[-1]} Is a row missing?", HumaineWarning, stacklevel=3)
    table = labels.reset_index(drop=True).assign(share=sizes / total)
    population = Population(name, table, total if kind == "count" else None, (), tuple(assumptions))
    return _conditional(population, within) if within and apart else population


def _are_whole(sums: np.ndarray) -> bool:
    """Whether each sum of shares is 1 or 100, but for rounding."""
    return bool((np.minimum(abs(sums - 1), abs(sums / 100 - 1)) <= ROUNDING).all())


def _title(name: str) -> str:
    return "The population's DataFrame" if name == _FRAME else f"The table {name!r}"


def _size_columns(frame: pd.DataFrame, name: str) -> list[str]:
    found = [column for size in _SIZES if (column := find_column(frame.columns, size))]
    numbers = [column for column in frame if _could_be_sizes(frame[column])] if not found else []
    if not found and len(numbers) != 1:
        raise InputError(
            f"{_title(name)} has no column 'count' or 'share', only {listing(frame.columns)}. "
            "Give it a row for each cell, a column for each axis, and one of those two. If another "
            'column holds the sizes, rename it, or name it in the spec as [columns] count = "...".'
        )
    return found or numbers


def _could_be_sizes(column: pd.Series) -> bool:
    """Whether a column holds numbers, and is not named like an axis or a code."""
    if find_column(_HEADINGS, str(column.name)) or _NOT_SIZES.search(str(column.name)):
        return False
    texts = as_labels(column).categories.str.removesuffix("%").tolist()
    # One slip among numbers is named later, with its row.
    return bool(2 * np.isfinite(parse_numbers(texts)[0]).sum() > len(texts))


def _kind(column: pd.Series) -> str:
    """Whether a column of sizes holds a count, a share or a percent."""
    name = str(column.name)
    if find_column(_SIZES, name):
        return column_key(name)
    texts = as_labels(column).categories.tolist()
    numbers = parse_numbers(texts)[0]  # A number with a % sign is NaN.
    return "share" if _SHARES.search(name) or not np.nansum(numbers) > 1.5 else "count"


def _sizes(column: pd.Series, kind: str) -> np.ndarray:
    whole = False
    if column.dtype == TEXT and kind == "count":
        # Counts from a model have fractions. Among whole ones, 1,234 is over a thousand.
        whole = bool(column.dropna().str.fullmatch(_WHOLE).all())
    elif column.dtype == TEXT and column.dropna().str.fullmatch("(?:.*%|0)").all():
        column = column.str.removesuffix("%")
    sizes = to_numbers(column, kind, whole=whole).to_numpy()
    if (negative := sizes < 0).any():
        at = int(negative.argmax())
        raise InputError(
            f"In {place(column.index, at)}, the {kind} is {sizes[at]:.12g}, which may be a code "
            "for a missing figure. Give a number of 0 or more."
        )
    return sizes


def _spelled_once(column: pd.Series) -> pd.api.extensions.ExtensionArray:
    """Labels as text, each in the first of its spellings. An empty one stays empty."""
    labels = pd.Series(as_labels(column)).astype(TEXT).fillna("")
    return labels.map(first_spellings(labels.unique())).array


def _refuse_repeats(labels: pd.DataFrame) -> None:
    if (again := labels.duplicated()).any():
        row = int(again.argmax())
        raise InputError(
            f"In {place(labels.index, row)}, the cell {listing(labels.iloc[row])} is listed "
            "again. If the two rows count the same people, remove one. If they count different "
            "people, add them up, or fill in the labels that tell them apart."
        )


def _refuse_overlaps(labels: pd.DataFrame, axis: str) -> None:
    """Census tables add rows such as ``65 years and over``, whose people are in other rows too."""
    spans = {label: span for label in labels[axis].unique() if (span := span_of(label))}
    if not spans:
        return
    ranged = labels[labels[axis].isin(spans)]
    others = [ranged[column].to_numpy() for column in labels if column != axis]
    ends = pd.DataFrame(ranged[axis].map(spans).tolist(), columns=["low", "high"])
    ends["cell"] = ends.groupby(others, sort=False).ngroup() if others else 0
    ends = ends.sort_values(["cell", "low", "high"], ascending=[True, True, False])
    reach = ends.groupby("cell")["high"].cummax().groupby(ends["cell"]).shift()
    # Bands such as 18-25 and 25-35 only touch, but 25 alone lies within the first.
    clashes = ends[(ends["low"] < reach) | (ends["high"] <= reach)]
    if len(clashes):
        row = clashes.index[0]
        cell = ends[ends["cell"] == ends.loc[row, "cell"]]
        names = ranged[axis].to_numpy()
        pairs = [
            f"{names[later]!r} and {names[_first_to_reach(cell, later)]!r}"
            for later in clashes.index.intersection(cell.index)[:6]
        ]
        raise InputError(
            f"In {place(ranged.index, row)}, ranges of {axis} overlap, so some people would be "
            f"counted twice: {'; '.join(pairs)}. Remove the rows that only sum up others, so that "
            "each person is in exactly one row."
        )


def _first_to_reach(cell: pd.DataFrame, row: int) -> int:
    """Of the ranges that start no later than a row's, the one that reaches furthest."""
    return int(cell["high"].iloc[: cell.index.get_loc(row)].idxmax())
