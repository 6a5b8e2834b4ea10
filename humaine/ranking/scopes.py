"""The parts of a population that get a leaderboard."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from humaine.model import ALL
from humaine.model.terms.axes import Cells, as_records, groups_in
from humaine.spec import Spec
from humaine.tables import UNKNOWN

CROSS = " × "  # What joins the names of crossed axes, and of their groups.


class Scope(NamedTuple):
    """The whole population, a `within` value, or a group inside one or over all of them."""

    within: str = ALL
    axis: str = ALL
    group: str = ALL

    @property
    def parent(self) -> "Scope":
        """What its ranks are compared with."""
        return Scope() if self.axis == ALL else Scope(self.within)

    def holds(self, cells: Cells, spec: Spec) -> np.ndarray:
        """Which of `cells` belong to it."""
        inside = np.ones(len(cells), dtype=bool)
        if self.within != ALL:
            inside &= np.asarray(cells[spec.within]) == self.within
        if self.axis != ALL:
            inside &= np.asarray(cells[self.axis]) == self.group
        return inside


@dataclass(frozen=True, eq=False)
class Strata:
    """A population's cells, with a `weight` column, and the scopes that they fall into.

    With `crossed` axes, the groups are their combinations, on an axis such as ``age × gender``.
    """

    cells: pd.DataFrame
    spec: Spec
    crossed: tuple[str, ...] = ()

    @cached_property
    def scopes(self) -> tuple[Scope, ...]:
        """The whole first, then each `within` value, then each axis's groups."""
        return tuple(self._scopes())

    def _scopes(self) -> Iterator[Scope]:
        within_values = _known(self.cells[self.spec.within]) if self.spec.within else []
        yield Scope()
        yield from map(Scope, within_values)

        axes = [CROSS.join(self.crossed)] if self.crossed else self.spec.by
        if self.spec.within in self.crossed:  # Each crossed group lies inside one value already.
            within_values = []
        cells = self._with_crossed_axis(self.cells)
        for axis in axes:
            for within in (ALL, *within_values):
                inside = Scope(within).holds(cells, self.spec)
                for group in _known(cells.loc[inside, axis]):
                    yield Scope(within, axis, group)

    def _with_crossed_axis(self, cells: pd.DataFrame) -> pd.DataFrame:
        """With a column for the crossed group, which is unknown if any of its parts is."""
        if not self.crossed:
            return cells
        parts = cells[list(self.crossed)].astype(str)
        group = parts.agg(CROSS.join, axis=1).mask(parts.eq(UNKNOWN).any(axis=1), UNKNOWN)
        return cells.assign(**{CROSS.join(self.crossed): group})

    def holding(self, cells: pd.DataFrame) -> np.ndarray:
        """Which of `cells` each scope holds: (scope, cell)."""
        records = as_records(self._with_crossed_axis(cells))
        return np.array([scope.holds(records, self.spec) for scope in self.scopes])

    @cached_property
    def shares(self) -> np.ndarray:
        """Each cell's share of the population, in each scope that holds it: (scope, cell)."""
        return self.holding(self.cells) * self.cells["weight"].to_numpy()

    @cached_property
    def weights(self) -> np.ndarray:
        """`shares`, summing to 1 in each scope."""
        return self.shares / self.shares.sum(axis=1, keepdims=True)

    @cached_property
    def parents(self) -> np.ndarray:
        """The position of each scope's parent."""
        return np.array([self.scopes.index(scope.parent) for scope in self.scopes])

    @cached_property
    def mixes(self) -> np.ndarray:
        """What each scope is compared with, as a mix of scopes: (scope, scope).

        That is its parent, except that a group pooled over `within` gets its own mix of those
        values. Against the whole, a party of one country would show the difference between the
        countries.
        """
        mixes = np.eye(len(self.scopes))[self.parents]
        values = self._within_values()
        share_in_value = self.weights @ (self.shares[values] > 0).T
        for position, scope in enumerate(self.scopes):
            shares = share_in_value[position]
            if scope.within == ALL and scope.axis != ALL and shares.any():
                mixes[position, 0] = 0
                mixes[position, values] = shares / shares.sum()
        return mixes

    def counted(self, cells: pd.DataFrame) -> np.ndarray:
        """Which cells of the votes the population has a place for.

        It must have the cell's `within` value, and inside that each of the cell's groups. A rater
        whose group is unknown may be in any, and so is counted.
        """
        weighted = self.cells[self.cells["weight"] > 0]

        def in_population(columns: list[str]) -> np.ndarray:
            known = set(groups_in(weighted, columns))
            return np.array([group in known for group in groups_in(cells, columns)])

        within = [self.spec.within] if self.spec.within else []
        counted = in_population(within) if within else np.ones(len(cells), dtype=bool)
        for axis in self.spec.by:
            counted &= in_population([*within, axis]) | (cells[axis] == UNKNOWN).to_numpy()
        return counted

    def groups(self, axis: str) -> list[int]:
        """The positions of the scopes that are the model's groups on `axis`, or on `within`."""
        if axis == self.spec.within:
            return self._within_values()
        # With a `within` column, the model's groups are inside its values, and not pooled.
        return [
            position
            for position, scope in enumerate(self.scopes)
            if scope.axis == axis and (self.spec.within is None or scope.within != ALL)
        ]

    def _within_values(self) -> list[int]:
        """The positions of the scopes that are whole `within` values."""
        return [
            position
            for position, scope in enumerate(self.scopes)
            if scope.within != ALL and scope.axis == ALL
        ]


def _known(labels: pd.Series) -> list[str]:
    return [label for label in labels.unique() if label != UNKNOWN]
