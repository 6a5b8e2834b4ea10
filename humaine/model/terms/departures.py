"""skill[i, cell] += Normal(0, sd), for the few groups and items that the offsets would not suit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from humaine.model.priors import Normal
from humaine.model.terms.axes import Axis, as_records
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
        records = as_records(rows.cells)
        columns = np.full((len(self.sd) + 1, self.sd.shape[1]), -1)  # The last row is no group's.
        columns[:-1][self.sd > 0] = np.arange(self.size)
        by_axis = []
        start = 0
        for axis in self.axes:
            number = {group: start + position for position, group in enumerate(axis.groups)}
            group = np.array([number.get(group, -1) for group in axis.groups_of(records)])
            by_axis.append(columns[group[rows.cell], rows.level])
            start += len(axis.groups)
        column = np.array(by_axis)
        _, row = np.nonzero(column >= 0)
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
