"""Groups' names, and the sets of them that are compared."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from humaine.model import ALL
from humaine.ranking import Scope

MOST_DRAWN = 150  # Items in a figure: the best ones. The leaderboard has all.


def scope_name(scope: Scope) -> str:
    """Such as ``Everyone``, ``US``, ``age 55+`` or ``age 55+ in US``."""
    if scope.axis == ALL:
        return "Everyone" if scope.within == ALL else scope.within
    return f"{scope.axis} {scope.group}" + ("" if scope.within == ALL else f" in {scope.within}")


def short_name(scope: Scope) -> str:
    """The name of a group among those of its `Family`."""
    if scope.axis == ALL:
        return "All" if scope.within == ALL else scope.within
    return scope.group


def scopes_of(table: pd.DataFrame) -> list[Scope]:
    """The scope of each row."""
    return list(map(Scope, *(table[field].tolist() for field in Scope._fields)))


@dataclass(frozen=True)
class Family:
    """The groups of one axis that share a parent. `pooled` ones run over all values of `within`."""

    axis: str
    parent: Scope
    members: tuple[Scope, ...]
    pooled: bool = False

    @property
    def name(self) -> str:
        return self.axis + ("" if self.parent == Scope() else f" in {self.parent.within}")


def families(scopes: list[Scope], within: str | None) -> list[Family]:
    """Sort scopes into families. The values of `within` are one."""
    found: dict[tuple[str, Scope], list[Scope]] = {}
    for scope in scopes:
        if scope != Scope():
            axis = str(within) if scope.axis == ALL else scope.axis
            found.setdefault((axis, scope.parent), []).append(scope)
    return [
        Family(axis, parent, tuple(members), within not in (None, axis) and parent == Scope())
        for (axis, parent), members in found.items()
    ]


def divides(scopes: Iterable[Scope]) -> bool:
    """Whether `within` has several values.

    With only one, as in the population ``uk``, each group inside it repeats a pooled group.
    """
    return len({scope.within for scope in scopes} - {ALL}) > 1


def keywords(scope: Scope, within: str | None) -> dict[str, str]:
    """The ``group`` that names a scope in the methods of `Fit`."""
    named = {str(within): scope.within, scope.axis: scope.group}
    return {axis: name for axis, name in named.items() if name != ALL}


def model_groups(table: pd.DataFrame, within: str | None) -> pd.DataFrame:
    """The rows of the whole and of each group once, each with a ``name``."""
    scopes = scopes_of(table)
    if within is None:
        own = [scope.within == ALL for scope in scopes]
    else:
        own = [scope.axis == ALL or scope.within != ALL for scope in scopes]
    return table.assign(name=list(map(scope_name, scopes))).loc[own]
