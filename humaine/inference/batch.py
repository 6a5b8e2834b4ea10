"""The exact log-likelihood of many draws at once.

It is a linear term in the parameters, less a sum of log normalisers. Only the latter needs a
pass over the rows, and without position or covariates it is the same for (a, b) and (b, a).
"""

from dataclasses import dataclass

import numpy as np

from humaine.inference.counts import distinct
from humaine.inference.kernels import sum_log_normalisers
from humaine.inference.likelihood import STATISTICS
from humaine.inference.model import Model

_LARGEST_LOG = 700.0  # exp of this is still a float


def merged_rows(model: Model) -> tuple[np.ndarray, ...]:
    """Cell, a, b, effects' values and weighted outcomes, in as few rows as the model allows."""
    counts, values = model.counts, model.effects[0]
    if model.effect_names:
        return counts.cell, counts.a, counts.b, values, counts.outcomes
    a, b = np.minimum(counts.a, counts.b), np.maximum(counts.a, counts.b)
    turned = np.where((counts.a > counts.b)[:, None], counts.outcomes[:, ::-1], counts.outcomes)
    row, first = distinct(len(a), counts.cell, a, b)
    outcomes = np.column_stack([np.bincount(row, column) for column in turned.T])
    return counts.cell[first], a[first], b[first], values[first], outcomes


@dataclass(frozen=True, eq=False)
class BatchLikelihood:
    """A model's rows, merged and sorted for `sum_log_normalisers`."""

    model: Model
    linear: np.ndarray
    rows: np.ndarray
    times: np.ndarray
    values: np.ndarray
    largest_values: np.ndarray

    @classmethod
    def of(cls, model: Model) -> "BatchLikelihood":
        cell, a, b, values, outcomes = merged_rows(model)
        times = outcomes.sum(axis=1)
        order = np.lexsort((*values.T, times, cell))
        values = values[order]
        changed = np.append(True, (values[1:] != values[:-1]).any(axis=1))
        rows = np.column_stack([cell[order], a[order], b[order], changed]).astype(np.int32)
        linear = model.design.T @ (model.outcomes @ STATISTICS).T.ravel()
        times = times[order] / model.design_effect
        return cls(model, linear, rows, times, values, np.abs(values).max(axis=0))

    def __call__(self, full: np.ndarray) -> np.ndarray:
        """The log-likelihood of each of the (draw, full) vectors; −inf where it overflows."""
        model = self.model
        skills, effects, tie_offsets, log_nu = model.split(full)
        skills = np.array(np.moveaxis(skills, 0, -1), order="C")
        skills[1:] *= model.axis_scale
        ties = np.zeros((len(skills), len(full)))
        ties[0], ties[1 : 1 + tie_offsets.shape[1]] = log_nu, model.axis_scale * tie_offsets.T
        with np.errstate(over="ignore", invalid="ignore"):
            normalisers = sum_log_normalisers(
                self.rows,
                self.times,
                self.values,
                model.cell_groups,
                np.exp(skills).reshape(len(skills), -1),
                np.exp(ties),
                np.ascontiguousarray(effects.T),
                self._room(skills, ties, effects),
            )
        return np.where(np.isfinite(normalisers), full @ self.linear - normalisers, -np.inf)

    def _room(self, skills: np.ndarray, ties: np.ndarray, effects: np.ndarray) -> int:
        """How many normalisers can be multiplied, however lopsided the draws, without overflow."""
        groups = 1 + self.model.cell_groups
        reach, tie = 2 * np.abs(skills).max(axis=(1, 2)), ties.max(axis=1)
        eta = reach[0] + reach[groups].sum(axis=1).max()
        eta += (np.abs(effects) @ self.largest_values).max()
        log_nu = tie[0] + tie[groups].sum(axis=1).max()
        return int(_LARGEST_LOG / (max(eta, log_nu) + np.log(3)))
