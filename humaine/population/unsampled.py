"""Groups of a population that no rater belongs to."""

from collections import defaultdict
from typing import NamedTuple

from humaine.errors import InputError, option
from humaine.population.cells import Cell, percent
from humaine.population.raters import Raters
from humaine.spec import Spec

MOST_UNSAMPLED = 0.05

_Group = tuple[str | None, str, str]


class UnsampledGroup(NamedTuple):
    """A group of the population with no raters. For a whole `within` value, `axis` is `within`."""

    within: str | None
    axis: str
    group: str
    share: float


def find_unsampled(
    cells: list[Cell], raters: Raters, spec: Spec
) -> tuple[float, tuple[UnsampledGroup, ...]]:
    """The share in one or more groups with no raters, and those groups, the largest first."""
    covered, shares = 0.0, defaultdict[_Group, float](float)
    groups: list[_Group]
    for cell in cells:
        place = cell.place(spec)
        if spec.within is not None and place not in raters.labels[spec.within]:
            groups = [(None, spec.within, cell.labels[spec.within])]
        else:
            groups = [
                (place, axis, cell.labels[axis])
                for axis in spec.by
                if cell.labels[axis] not in raters.groups[place, axis]
            ]
        for group in groups:
            shares[group] += cell.weight
        covered += cell.weight if groups else 0.0
    found = (UnsampledGroup(*group, share) for group, share in shares.items())
    return covered, tuple(sorted(found, key=lambda group: -group.share))


def admit_unsampled(name: str, share: float, groups: tuple[UnsampledGroup, ...], spec: Spec) -> str:
    """The note that names the groups. If they hold too many people, a refusal instead."""
    named = [
        f"{axis} {group!r}{'' if place is None else f' in {place!r}'} ({percent(size)})"
        for place, axis, group, size in groups
    ]
    names = ", ".join(named[:12]) + (f" and {len(named) - 12:,} more" if len(named) > 12 else "")
    found = f"Groups with no raters hold {percent(share)} of the population {name!r}: {names}."
    if share > MOST_UNSAMPLED + 1e-9 and not spec.allow_unsampled:
        raise InputError(
            f"{found} The limit is {MOST_UNSAMPLED:.0%}. Recode them into groups that have raters, "
            f"or pass {option('allow_unsampled', True)} to estimate them from how the other groups "
            "differ."
        )
    return f"{found} They are estimated from how the other groups differ, which widens intervals."
