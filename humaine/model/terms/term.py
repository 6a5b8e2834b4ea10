"""What every term knows of itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from humaine.model.priors import Normal, Pooled

Coords = dict[str, list[str]]
Draws = Mapping[Any, Any]  # An xarray with the draws first, and a variable for each term and scale.
ByBatch = Callable[[slice], np.ndarray]  # From a batch of the draws, to values as (row, draw).


@dataclass(frozen=True, eq=False)
class Rows:
    """Where a term is wanted: each row has a `cell`, a position in `cells`, and a `period`.

    For skill, a row's `level` is an item; for ties, one of the family's cuts. For η and for pairs,
    a row is a comparison: its `level` is the two items, and it has `covariates`.
    """

    cells: pd.DataFrame
    cell: np.ndarray
    level: np.ndarray
    period: np.ndarray
    covariates: np.ndarray = field(default_factory=lambda: np.empty(0))

    @classmethod
    def crossing(cls, cells: pd.DataFrame, levels: int, period: int = 0) -> "Rows":
        """Every level in every cell."""
        cell, level = np.indices((len(cells), levels)).reshape(2, -1)
        return cls(cells, cell, level, np.full(len(cell), period))

    def at(self, rows: np.ndarray) -> "Rows":
        return Rows(self.cells, self.cell[rows], self.level[rows], self.period[rows])

    def __len__(self) -> int:
        return len(self.cell)


@dataclass(frozen=True, eq=False)
class Term(ABC):
    """A block of coefficients. It adds ``design(rows) @ coefficients`` to one predictor.

    Attributes
    ----------
    name
        Its variable among the draws.
    adds_to
        An estimand keeps what adds to ``"skill"``, ``"pair"`` and ``"ties"``, and sets ``"eta"``
        to zero. Both ``"pair"`` and ``"eta"`` add to η. A term over pairs must change its sign
        when the two items swap sides.
    coords
        The labels along each dimension of the coefficients.
    prior
        Of the free values, which `basis` turns into the coefficients.
    sentence
        What the methods text says of it.
    """

    name: str
    adds_to: Literal["skill", "pair", "eta", "ties"]
    coords: Coords
    prior: Normal | Pooled
    sentence: str

    logged = False  # Whether the draws hold exp of the coefficients.

    @abstractmethod
    def design(self, rows: Rows) -> Any:
        """What each coefficient is multiplied by in each row: a matrix, sparse or dense."""

    @property
    def predictor(self) -> str:
        """Which part of the linear predictor it is in: ``"skill"``, ``"eta"`` or ``"ties"``."""
        return "eta" if self.adds_to == "pair" else self.adds_to

    @cached_property
    def basis(self) -> sparse.csr_array:
        """Orthogonal columns that span the coefficients which meet the term's constraint."""
        return sparse.eye_array(self.size, format="csr")

    @cached_property
    def innovations(self) -> sparse.csr_array | None:
        """A matrix, if the prior is on that times the free values."""
        return None

    def free(self, coefficients: np.ndarray) -> np.ndarray:
        """The inverse of `basis`."""
        return coefficients @ self.basis / self.basis.power(2).sum(axis=0)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.coords.values()))

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def centred(self) -> bool:
        """Whether it sums to zero over items. Votes cannot see that sum, so it is removed last."""
        return list(self.coords)[-1:] == ["item"]

    def coefficients(self, draws: Draws) -> np.ndarray:
        """(draw, coefficient)."""
        values = np.asarray(draws[self.name])
        return (np.log(values) if self.logged else values).reshape(len(values), self.size)

    def predictive(self, rows: Rows, draws: Draws, seed: int) -> tuple[Any, np.ndarray]:
        """A design and draws of its coefficients, for rows that the votes may not have had."""
        return self.design(rows), self.coefficients(draws)

    def by_batch(self, rows: Rows, draws: Draws, seed: int) -> ByBatch:
        """What it adds in such rows. All draws at once could be too large, so they go by batch."""
        design, coefficients = self.predictive(rows, draws, seed)
        return lambda batch: (design @ coefficients[batch].T).astype(np.float32)

    def parameters(self, draws: Draws) -> dict[str, np.ndarray]:
        """Draws of what ``parameters.csv`` lists: its scales, or else its few coefficients."""
        if isinstance(self.prior, Pooled):
            return labelled(self.prior.name, self.prior.coords, draws)
        return {} if self.centred else labelled(self.name, self.coords, draws)


def labelled(name: str, coords: Coords, draws: Draws) -> dict[str, np.ndarray]:
    """A variable's draws, under labels such as ``tau[age]``."""
    values = np.asarray(draws[name])
    labels = (f"{name}[{', '.join(key)}]" if key else name for key in product(*coords.values()))
    return dict(zip(labels, values.reshape(len(values), -1).T, strict=True))


def distinct_labels(labels: Iterable[str]) -> list[str]:
    """Different names can join to the same label. Later ones then get primes."""
    distinct: dict[str, None] = {}
    for label in labels:
        while label in distinct:
            label += "'"
        distinct[label] = None
    return list(distinct)


def indicators(columns: np.ndarray, width: int, value: float = 1.0) -> sparse.csr_array:
    """A design with `value` in each row's column, or in each of its several."""
    each = columns.size // max(len(columns), 1)
    entries = (np.full(columns.size, value), columns.ravel(), each * np.arange(len(columns) + 1))
    return sparse.csr_array(entries, shape=(len(columns), width))
