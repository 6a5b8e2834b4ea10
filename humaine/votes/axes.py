"""Columns to axes: groups without gaps, within the limits."""

from math import prod

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.tables import UNKNOWN, column_key, label_key
from humaine.tables.coded import in_use, without_unused
from humaine.tables.groups import AGE_BANDS, BELOW_BANDS, for_axis, group_labels, recodes_of
from humaine.tables.numbers import parse_numbers
from humaine.votes import missing
from humaine.votes.ledger import Ledger
from humaine.votes.limits import LIMITS, check_limit

POOLED = "all"
_SAMPLE = 5_000
_TO_UNKNOWN = "set to unknown"


def with_age_bands(spec: Spec, axis: str, labels: pd.Categorical) -> Spec:
    """The spec, with the paper's bands if `axis` holds ages in years and has none of its own."""
    if column_key(axis) != "age" or for_axis(spec.bands, axis, None) is not None:
        return spec
    # Smaller numbers may be codes for bands, or the ages of children.
    if not (_numbers(labels, axis, spec) >= AGE_BANDS[0]).any():
        return spec
    return spec.updated(bands=spec.bands | {axis: AGE_BANDS})


def to_axis(
    labels: pd.Categorical, axis: str, spec: Spec, counts: np.ndarray, ledger: Ledger
) -> pd.Categorical:
    """The group of each vote, with those that became `unknown` entered in the ledger."""
    labels = without_unused(labels)
    if not for_axis(spec.bands, axis, ()):
        _check_unbanded(labels, axis, spec)
    grouped = group_labels(labels, axis, spec, counts)
    for cause, votes in grouped.unknown.items():
        outside = cause.startswith(BELOW_BANDS)
        ledger.add("outside the bands" if outside else _TO_UNKNOWN, f"{axis} {cause}", votes)
        if outside:
            ledger.warn(
                f"In {votes:,} of the votes the {axis} {cause}, which is outside the bands. Those "
                "votes stay in the fit, in the group 'unknown'. To give them a group of their own, "
                "add a band under [bands] in the spec. To leave them out, list their values under "
                "[drop]."
            )
    names = grouped.groups.categories.tolist()
    _check_groups(len(names), axis)
    if names == [UNKNOWN]:
        raise InputError(
            f"Every vote's {axis} is unknown, because it {' or '.join(grouped.unknown)}. Check "
            "the column and its bands, or fit without this axis."
        )
    if odd := [name for name in names if missing.looks_empty(name) and name.lower() != "none"]:
        ledger.warn(
            f"The {axis} {listing(odd)} is taken as a group. If it means no answer, "
            f"put {missing.remedy(odd, spec)} in the spec."
        )
    placed = in_use(labels[np.asarray(grouped.groups != UNKNOWN)])
    recoded = recodes_of(axis, spec)
    as_written = [text for text in labels.categories[placed] if label_key(text) not in recoded]
    missing.warn_of_codes_on_axis(as_written, axis, spec, ledger)
    return grouped.groups


def only_listed(
    frame: pd.DataFrame, axis: str, spec: Spec, within: pd.Categorical | None, ledger: Ledger
) -> pd.Categorical:
    """The axis, with any group that the spec's [groups] does not list for its `within` unknown."""
    groups = frame[axis].array
    listed = {
        label_key(value): {label_key(name) for name in (*names, UNKNOWN)}
        for value, names in for_axis(spec.groups, axis, {}).items()
    }
    if not listed:
        return groups
    anywhere = set().union(*listed.values())
    values = [""] if within is None else within.categories.tolist()
    keys = [label_key(name) for name in groups.categories]
    allowed = [listed.get(label_key(value), anywhere) for value in values]
    unlisted = np.array([[key not in names for key in keys] for names in allowed])
    rows = unlisted[0 if within is None else within.codes, groups.codes]
    if not rows.any():
        return groups
    where = "" if within is None else f" for that {spec.within}"
    ledger.record(frame, rows, _TO_UNKNOWN, f"{axis} is not a group listed{where}")
    names = [*(name for name in groups.categories if name != UNKNOWN), UNKNOWN]
    codes = np.where(rows, len(names) - 1, groups.codes)
    return without_unused(pd.Categorical.from_codes(codes, names))


def check_not_pooled(frame: pd.DataFrame, spec: Spec) -> None:
    """In the results, ``all`` marks pooled rows, so no axis or `within` value may be called so."""
    for axis in spec.by:
        if label_key(axis) == POOLED:
            raise InputError(
                f"An axis may not be called {axis!r}, which marks pooled rows in the results. "
                f'Rename it in the spec, as [columns] audience = "{axis}".'
            )
    for value in frame[spec.within].cat.categories if spec.within else ():
        if label_key(value) == POOLED:
            raise InputError(
                f"A {spec.within} may not be called {value!r}, which marks pooled rows in the "
                f'results. Recode it in the spec, as [recodes.{spec.within}] "{value}" = "any".'
            )


def check_size(frame: pd.DataFrame, spec: Spec) -> None:
    """Refuse more groups or cells than can be fitted."""
    if not spec.cell_columns:
        return
    items = len(frame["item_a"].cat.categories)
    within = [spec.within] if spec.within else []
    remedy = "Use fewer axes, or merge some groups with [recodes] or [bands] in the spec."
    # Rows are counted only where the combinations that could occur are too many.
    sizes = {name: len(frame[name].dtype.categories) for name in spec.cell_columns}
    most = prod(sizes[name] for name in within) * sum(sizes[axis] for axis in spec.by)
    if items * most > LIMITS["items × groups"]:
        groups = sum(_combinations(frame, [*within, axis]) for axis in spec.by)
        check_limit("items × groups", items * groups, remedy)
    most = prod(sizes.values())
    if most > LIMITS["cells"] or items * most > LIMITS["items × cells"]:
        cells = _combinations(frame, list(spec.cell_columns))
        check_limit("cells", cells, remedy)
        check_limit("items × cells", items * cells, remedy)


def _combinations(frame: pd.DataFrame, columns: list[str]) -> int:
    """How many combinations of the columns' groups occur."""
    return frame.groupby(columns, observed=True).ngroups


def _numbers(labels: pd.Categorical, axis: str, spec: Spec) -> np.ndarray:
    """The distinct numbers among the labels that the spec does not recode."""
    texts = without_unused(labels).categories
    if len(texts) > _SAMPLE:  # Spread over the labels, and enough to tell what they are.
        texts = texts[:: len(texts) // _SAMPLE]
    recoded = recodes_of(axis, spec)
    numbers = parse_numbers([text for text in texts.tolist() if label_key(text) not in recoded])[0]
    return numbers[np.isfinite(numbers)]


def _check_unbanded(labels: pd.Categorical, axis: str, spec: Spec) -> None:
    """Refuse a measurement or an id, before any work is done on each of its values."""
    what = "distinct numbers on an axis without bands"
    if len(labels.categories) <= LIMITS[what]:
        return
    numbers = _numbers(labels, axis, spec)
    if len(numbers) > LIMITS[what] and for_axis(spec.bands, axis, None) is None:
        edges = np.quantile(numbers, [0, 1 / 3, 2 / 3], method="lower")
        raise InputError(
            f"The axis {axis!r} is numeric, with {len(labels.categories):,} different values. Each "
            f"would be a group, and the limit for numbers is {LIMITS[what]}. Put them into bands "
            "by listing the lower edge of each band in the spec, as in "
            f"[bands] {axis} = [{', '.join(f'{edge:.12g}' for edge in edges)}]. "
            f"If the numbers are only codes for groups, write [bands] {axis} = [] instead."
        )
    recoded = len(for_axis(spec.recodes, axis, {}))
    if len(labels.categories) > 10 * LIMITS["groups on one axis"] + recoded:
        _check_groups(len(labels.categories), axis)


def _check_groups(groups: int, axis: str) -> None:
    remedy = (
        "An axis must put many raters in each group. If this column holds ids, choose another. "
        f"If not, merge some of its values under [recodes.{axis}] in the spec."
    )
    check_limit("groups on one axis", groups, remedy, f"The column {axis!r} gives")
