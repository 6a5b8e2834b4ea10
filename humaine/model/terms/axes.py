"""The groups of an axis, the sums over them that are held at zero, and their order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.linalg import null_space

ALL = "all"
Group = tuple[str, ...]
Cells: TypeAlias = pd.DataFrame | np.recarray

_UNORDERED_SHARE = 0.35  # Of a band's prior variance. It lets one band depart from its neighbours.
# A curve leaves out the wiggles that have less than this share of its variance.
_NEGLIGIBLE = 0.004


@dataclass(frozen=True, eq=False)
class Axis:
    """One set of offsets, which share one standard deviation τ.

    Attributes
    ----------
    name
        What tables call it.
    columns
        The columns of the cells that make a group. The `within` column, if any, comes first.
    margins
        Subsets of the columns. Offsets sum to zero over the groups that agree on a margin, so the
        empty margin stands for a sum over all groups.
    groups
        The value of each column, for every group that has votes.
    places
        Where each group lies on a line, if the groups have an order. It is None for a group
        outside that order, such as those who gave no answer.
    smooth
        Whether the offsets follow a smooth curve over the places.
    """

    name: str
    columns: tuple[str, ...]
    margins: tuple[tuple[str, ...], ...]
    groups: tuple[Group, ...]
    places: tuple[float | None, ...] = ()
    smooth: bool = False

    @classmethod
    def of(cls, cells: pd.DataFrame, name: str, within: str | None, nested: bool) -> "Axis":
        """The axis of one column. With `nested`, offsets sum to zero in each value of `within`."""
        outer = (within,) if within else ()
        columns = (*outer, name)
        margin = outer if nested else ()
        return cls(name, columns, (margin,), _distinct_groups(cells, columns))

    @classmethod
    def crossing(cls, cells: pd.DataFrame, pair: tuple[str, str], within: str | None) -> "Axis":
        """The interaction of two axes, which sums to zero over the groups of each."""
        outer = (within,) if within else ()
        columns = (*outer, *pair)
        margins = tuple((*outer, name) for name in pair)
        return cls(" × ".join(pair), columns, margins, _distinct_groups(cells, columns))

    def groups_of(self, cells: Cells) -> list[Group]:
        """The group that each cell belongs to."""
        return groups_in(cells, self.columns)

    def positions(self, cells: pd.DataFrame) -> np.ndarray:
        """The position in `groups` of each cell's group, for cells that have votes."""
        position = {group: i for i, group in enumerate(self.groups)}
        return np.array([position[group] for group in self.groups_of(cells)])

    @property
    def labels(self) -> list[str]:
        """A name for each group, such as ``age: US: 55+``."""
        return [": ".join((self.name, *group)) for group in self.groups]

    @cached_property
    def parents(self) -> np.ndarray:
        """A number for each group, which the groups of one `within` value share."""
        return _numbered([group[:-1] for group in self.groups])

    @cached_property
    def contrasts(self) -> np.ndarray:
        """Orthogonal columns C (group, free value) that meet the sums to zero.

        The offsets are C z with z ~ Normal(0, τ²), so their prior covariance is τ² C Cᵀ. Without
        an order the columns have unit length, which makes the groups exchangeable.
        """
        if len(self.margins) > 1:
            return null_space(self.sums().T)
        blocks = []
        for in_sum in self.sums().T.astype(bool):
            columns = _halvings(in_sum.sum())
            if self.places and columns.size:
                covariance = columns.T @ self._covariance[np.ix_(in_sum, in_sum)] @ columns
                variances, directions = np.linalg.eigh(covariance)
                kept = variances > self.smooth * _NEGLIGIBLE * variances.sum()
                columns = columns @ directions[:, kept] * np.sqrt(variances[kept])
            block = np.zeros((len(self.groups), columns.shape[1]))
            block[in_sum] = columns
            blocks.append(block)
        return np.hstack(blocks)

    @cached_property
    def _covariance(self) -> np.ndarray:
        """The prior covariance of the offsets in units of τ², before their sums are removed."""
        covariance = np.eye(len(self.groups))
        places = np.array(self.places, dtype=float)
        unordered = 0.0 if self.smooth else _UNORDERED_SHARE
        for parent in range(self.parents.max() + 1):
            line = np.flatnonzero((self.parents == parent) & ~np.isnan(places))
            if len(line) > 2:
                block = np.ix_(line, line)
                along = _along_a_line(places[line])
                covariance[block] = unordered * covariance[block] + (1 - unordered) * along
        return covariance

    def spread(self, new: Group) -> float:
        """The sd of a new group's offset, in τ: √(1 + 1/G) from the mean of G fitted ones."""
        sums = self.sums(new)
        weights_of_fitted = sums[-1] @ np.linalg.pinv(sums[:-1])
        return float(np.sqrt(1 + np.square(weights_of_fitted).sum()))

    def sums(self, *new: Group) -> np.ndarray:
        """Which sums to zero each group is in, with any `new` groups last: (group, sum)."""
        blocks = []
        for margin in self.margins:
            where = [self.columns.index(column) for column in margin]
            number = _numbered([tuple(group[i] for i in where) for group in (*self.groups, *new)])
            blocks.append(np.eye(number.max() + 1)[number])
        return np.hstack(blocks)


def _along_a_line(places: np.ndarray) -> np.ndarray:
    """A covariance under which near places have like offsets, as in Gao et al. (2021).

    It is Matérn's with ν = 3/2, (1 + d) exp(−d), and a length of half the line. It is scaled so
    that the offsets spread about their mean as far as independent ones would, and τ keeps its
    meaning.
    """
    size = len(places)
    distance = np.sqrt(3) * np.abs(places[:, None] - places) / (np.ptp(places) / 2)
    centring = np.eye(size) - 1 / size
    about_the_mean = centring @ ((1 + distance) * np.exp(-distance)) @ centring
    return about_the_mean * (size - 1) / np.trace(about_the_mean) + 1 / size


def _halvings(size: int) -> np.ndarray:
    """Haar's orthonormal contrasts: one half of the groups against the other, and so on.

    Each group is in about log₂(size) of them, which keeps the design sparse for many groups.
    """
    columns = np.zeros((size, max(size - 1, 0)))
    parts = [(0, size)]
    for column in columns.T:
        start, stop = parts.pop()
        middle = (start + stop) // 2
        column[start:middle] = 1 / (middle - start)
        column[middle:stop] = -1 / (stop - middle)
        column /= np.linalg.norm(column)
        parts += [(low, high) for low, high in ((start, middle), (middle, stop)) if high - low > 1]
    return columns


def as_records(cells: pd.DataFrame) -> Cells:
    """The same table, in a form whose columns are far quicker to get at again and again."""
    return cells if cells.empty else cells.to_records(index=False)


def groups_in(cells: Cells, columns: Sequence[str]) -> list[Group]:
    """Each cell's values in these columns."""
    # Iterating over pandas's own text makes one value at a time, which is far slower.
    return list(zip(*(np.asarray(cells[name], "O") for name in columns), strict=True))


def numbered_groups(
    axes: Sequence[Axis], cells: pd.DataFrame
) -> tuple[np.ndarray, list[tuple[int, Group]]]:
    """Number the groups of one axis after another, with those that have no votes last.

    Returns
    -------
    numbers
        The number of each cell's group on each axis: (cell, axis).
    groups
        For each number, the position of the axis and the group.
    """
    fitted = [(i, group) for i, axis in enumerate(axes) for group in axis.groups]
    number = {key: position for position, key in enumerate(fitted)}
    records = as_records(cells)
    numbers = [
        [number.setdefault((i, group), len(number)) for group in axis.groups_of(records)]
        for i, axis in enumerate(axes)
    ]
    return np.transpose(numbers), list(number)


def cell_numbers(cells: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """A number for each cell, which the cells that agree on these columns share."""
    return _numbered(groups_in(cells, columns)) if columns else np.zeros(len(cells), dtype=int)


def _distinct_groups(cells: pd.DataFrame, columns: tuple[str, ...]) -> tuple[Group, ...]:
    return tuple(dict.fromkeys(groups_in(cells, columns)))


def _numbered(keys: list[Group]) -> np.ndarray:
    """Number equal keys alike, in the order in which they first appear."""
    number: dict[Group, int] = {}
    return np.array([number.setdefault(key, len(number)) for key in keys])
