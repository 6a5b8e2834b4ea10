"""From a population's rows to a fit's cells: summed where it has more axes, divided where fewer."""

from typing import NamedTuple

import pandas as pd

from humaine.errors import InputError, listing
from humaine.population.aligning import respell
from humaine.population.population import Population
from humaine.population.raters import Raters, known_mix
from humaine.population.reading import MAX_CELLS
from humaine.spec import Spec
from humaine.tables import UNKNOWN, column_key


class Cell(NamedTuple):
    """A label for each column so far, and the share of the population that has them."""

    labels: dict[str, str]
    weight: float

    def place(self, spec: Spec) -> str | None:
        """The cell's `within` value, if the spec has that column."""
        return None if spec.within is None else self.labels[spec.within]


def shared_cells(
    population: Population, pairs: dict[str, str], raters: Raters, spec: Spec, notes: list[str]
) -> list[Cell]:
    """The population over the columns that the fit has too, in the votes' words."""
    table, columns = population.table, []
    for column, axis in pairs.items():
        if column_key(column) != column_key(axis):
            notes.append(f"The votes' {column!r} is taken to be the population's {axis!r}.")
        labels = table[axis].tolist()
        spelling, said = respell(list(dict.fromkeys(labels)), column, population.name, raters, spec)
        columns.append([spelling[label] for label in labels])
        notes += said
    for axis in (axis for axis in population.axes if axis not in pairs.values()):
        only, *others = table[axis].unique()
        notes.append(
            f"The population is summed over {axis!r}, which the fit lacks."
            if others
            else f"The fit has no column {axis!r}, so every rater is taken to be in {only!r}."
        )
    sums: dict[tuple[str, ...], float] = {}
    for share, *cell in zip(table["share"].tolist(), *columns, strict=True):
        if UNKNOWN not in cell:
            sums[tuple(cell)] = sums.get(tuple(cell), 0.0) + share
    if not (kept := sum(sums.values())):
        raise InputError(
            f"Everyone in the population {population.name!r} is unknown or below the lowest band "
            f"on {listing(pairs)}. Check its labels against the spec's recodes and bands."
        )
    if kept < 1 - 1e-9:
        notes.append(
            f"{percent(1 - kept)} of the population is unknown or below the lowest band, "
            "and is left out."
        )
    return [Cell(dict(zip(pairs, cell, strict=True)), share / kept) for cell, share in sums.items()]


def with_raters_mix(
    cells: list[Cell], column: str, raters: Raters, spec: Spec, notes: list[str]
) -> list[Cell]:
    """Divide each cell over a column that the population lacks, as the raters divide."""
    note = (
        f"The population lacks {column!r}, which keeps the mix of the raters whose value is known"
    )
    if column == spec.within:
        mixes = [known_mix(raters.labels[column])] * len(cells)
        notes.append(f"{note}. The same population is laid over each of its values.")
    else:
        places = [cell.place(spec) for cell in cells]
        mix_in = {place: known_mix(raters.groups.get((place, column), {})) for place in set(places)}
        mixes = [mix_in[place] for place in places]
        notes.append(note + ("." if spec.within is None else f", inside each {spec.within}."))
    if any(UNKNOWN in mix for mix in mixes):
        notes.append(
            f"Where no rater's {column!r} is known, its unknown group stands for everyone."
        )
    if (size := sum(map(len, mixes))) > MAX_CELLS:
        raise InputError(
            f"With {column!r}, the population has {size:,} cells, and the limit is {MAX_CELLS:,}. "
            "Fit fewer axes or broader groups."
        )
    return [
        Cell(cell.labels | {column: label}, cell.weight * share)
        for cell, mix in zip(cells, mixes, strict=True)
        for label, share in mix.items()
    ]


def as_frame(cells: list[Cell], raters: Raters) -> pd.DataFrame:
    """The cells in the votes' order of groups, with those that have no raters after them."""
    order = {
        column: {label: i for i, label in enumerate(shares)}
        for column, shares in raters.labels.items()
    }
    cells = sorted(
        cells,
        key=lambda cell: [at.setdefault(cell.labels[c], len(at)) for c, at in order.items()],
    )
    columns = {column: [cell.labels[column] for cell in cells] for column in order}
    return pd.DataFrame(columns | {"weight": [cell.weight for cell in cells]})


def percent(share: float) -> str:
    """A share for a message, in which nobody is rounded away."""
    return f"{share:.1%}" if share >= 0.001 else "under 0.1%"
