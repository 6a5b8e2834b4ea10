"""The groups of each axis, and the contrasts that keep their offsets summing to zero."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import block_diag, helmert

from humaine.spec import Spec

ALL = "all"
Group = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Axis:
    """One set of offsets with one τ.

    A group is a pair (`within` value, label), with `ALL` where there is no `within`. Offsets sum
    to zero over the groups of each family: all of them or, where `nested`, one `within` value's.
    """

    name: str
    within: str | None
    nested: bool
    groups: tuple[Group, ...]

    def groups_of(self, cells: pd.DataFrame) -> list[Group]:
        """The group that each cell belongs to."""
        return _groups_of(cells, self.name, self.within)

    def family(self, group: Group) -> list[int]:
        """The fitted groups that are centred together with `group`."""
        return [i for i, g in enumerate(self.groups) if not self.nested or g[0] == group[0]]

    @cached_property
    def family_sizes(self) -> tuple[int, ...]:
        """The size of each family. Families are consecutive, as cells are sorted."""
        values = [within if self.nested else ALL for within, _ in self.groups]
        return tuple(values.count(value) for value in dict.fromkeys(values))

    @cached_property
    def contrasts(self) -> np.ndarray:
        """An orthonormal basis, (free values, groups), of the offsets that sum to zero."""
        return block_diag(*(helmert(size) for size in self.family_sizes))

    @property
    def labels(self) -> list[str]:
        """A name for each group that is unique among all axes, such as ``age: US: 55+``."""
        parts = (group if self.within else group[1:] for group in self.groups)
        return [": ".join((self.name, *part)) for part in parts]


def make_axes(cells: pd.DataFrame, spec: Spec) -> tuple[Axis, ...]:
    """The axes of the model, with `within` first if it has an offset of its own."""
    own = spec.within is not None and spec.within_offset
    plan = [(name, spec.within, own) for name in spec.by]
    if own:
        plan.insert(0, (str(spec.within), None, False))
    return tuple(
        Axis(name, within, nested, tuple(dict.fromkeys(_groups_of(cells, name, within))))
        for name, within, nested in plan
    )


def _groups_of(cells: pd.DataFrame, name: str, within: str | None) -> list[Group]:
    values = [ALL] * len(cells) if within is None else cells[within].tolist()
    return list(zip(values, cells[name].tolist(), strict=True))
