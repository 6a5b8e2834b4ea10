"""skill[i, cell] += Normal(0, sd), for the few groups and items that the offsets would not suit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from humaine.model.priors import Normal
from humaine.model.terms.axes import Axis, numbered_groups
from humaine.model.terms.term import Draws, Rows, Term, distinct_labels


@dataclass(frozen=True, eq=False)
class Departures(Term):
    """A coefficient for each entry of `sd` that is not 0.

    `sd` is (group, item), with the groups of one of the `axes` after another.
    """

    axes: tuple[Axis, ...]
    sd: np.ndarray

    @classmethod
    def of(cls, axes: tuple[Axis, ...], items: tuple[str, ...], sd: np.ndarray) -> "Departures":
        groups = [label for axis in axes for label in axis.labels]
        labels = distinct_labels(f"{items[i]} @ {groups[g]}" for g, i in np.argwhere(sd))
        sentence = "An offset that was too large to be pooled has a wide prior of its own."
        return cls("departure", "skill", {"departing": labels}, Normal(0, 1), sentence, axes, sd)

    def design(self, rows: Rows) -> sparse.csr_array:
        numbers, groups = numbered_groups(self.axes, rows.cells)
        coefficient = np.full((len(groups), self.sd.shape[1]), -1)  # −1 where there is none.
        coefficient[np.nonzero(self.sd)] = np.arange(self.size)
        column = coefficient[numbers[rows.cell], rows.level[:, None]]  # (row, axis)
        row, _ = np.nonzero(column >= 0)
        entries = (np.ones(len(row)), (row, column[column >= 0]))
        return sparse.csr_array(entries, (len(rows), self.size))

    @cached_property
    def basis(self) -> sparse.csr_array:
        return sparse.diags_array(self.sd[self.sd > 0], format="csr")

    def on_axis(self, name: str) -> np.ndarray:
        """Which coefficients belong to groups of the axis `name`."""
        of_group = np.repeat(
            [a.name == name for a in self.axes], [len(a.groups) for a in self.axes]
        )
        return of_group[np.nonzero(self.sd)[0]]

    def parameters(self, draws: Draws) -> dict[str, np.ndarray]:
        """None, as for offsets: a group's own values would show a group that is withheld."""
        return {}
