"""The random effects of clusters, as designs on the units.

An effect moves a vote's η, or the skill of one item of a ranking, or its leaning towards ties.
These are the *responses*. A design has a row for each response of each unit, response by response,
and a column for each effect.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from humaine.model.clusters.units import Units
from humaine.model.counts import ANONYMOUS, distinct
from humaine.model.likelihood import Likelihood

On = Literal["skill", "eta", "ties"]

_FEWEST_TIES = 5


class Component(NamedTuple):
    """The effects of one `kind` of cluster `on` one predictor. They have one variance."""

    kind: str
    on: On
    design: sparse.coo_array


def responses(model: Likelihood) -> np.ndarray:
    """How each response moves the family's predictors: (response, predictor).

    With grades, the leaning towards ties raises the log ν of a grade the more, the milder it is.
    """
    on_skills = len(model.family.contrast)
    cuts = len(model.family.cuts)
    directions = np.eye(on_skills + bool(cuts), on_skills + cuts)
    if cuts:
        size = np.abs(model.family.statistics[:, 0])
        cut_size = (
            size @ model.family.statistics[:, 1:] / model.family.statistics[:, 1:].sum(axis=0)
        )
        directions[-1, on_skills:] = 1 - cut_size
    return directions


def components(model: Likelihood, units: Units) -> list[Component]:
    """For each kind of cluster, its effects on skills, on each term of η, and on ties."""
    found = (
        component
        for kind, cluster in units.clusters.items()
        for component in _components(model, units, kind, cluster)
    )
    return [component for component in found if component.design.shape[1]]


def _components(
    model: Likelihood, units: Units, kind: str, cluster: np.ndarray
) -> Iterator[Component]:
    contrast = model.family.contrast
    response, side = np.nonzero(contrast)
    signs = contrast[response, side, None]
    yield Component(kind, "skill", _design(model, cluster, response, units.shown[side], signs))

    slopes = _eta_columns(model)
    if len(slopes):
        term = np.arange(len(slopes))
        values = slopes[:, units.row]
        yield Component(kind, "eta", _design(model, cluster, 0 * term, term[:, None], values))

    if _ties_vary(model):
        last = np.array([len(contrast)])
        yield Component(kind, "ties", _design(model, cluster, last, 0, 1.0))


def slope_design(model: Likelihood, cluster: np.ndarray, values: np.ndarray) -> sparse.coo_array:
    """One effect for each cluster, which adds to each unit's η in proportion to its value."""
    return _design(model, cluster, np.array([0]), 0, values[None])


def _eta_columns(model: Likelihood) -> np.ndarray:
    """The position and each covariate in each row, at a root mean square of 1: (term, row)."""
    design = model.predictor.designs.eta @ model.latent.basis
    spans = zip(model.terms, model.latent.spans, strict=True)
    columns = [design[:, span].toarray() for term, span in spans if term.adds_to == "eta"]
    return np.hstack([np.empty((design.shape[0], 0)), *columns])[model.predictor.eta].T


def _ties_vary(model: Likelihood) -> bool:
    """Whether enough votes are milder than the greatest grade, and enough are not ties."""
    if not model.family.cuts:
        return False
    size = np.abs(model.counts.ballot_grades)
    count = model.counts.ballots.count
    return min(count @ (size < model.counts.grades[0]), count @ (size > 0)) >= _FEWEST_TIES


def _design(
    model: Likelihood,
    cluster: np.ndarray,
    response: np.ndarray,
    level: np.ndarray | int,
    value: np.ndarray | float,
) -> sparse.coo_array:
    """One effect for each cluster and level. One that a single unit has links no votes, and goes.

    Each unit has some entries, such as its two items. `response` says what each entry moves, and
    `level` and `value` broadcast to (entry, unit).
    """
    shape = (len(response), len(cluster))
    levels = np.broadcast_to(level, shape)
    values = np.broadcast_to(value, shape)
    entry, unit = np.nonzero((cluster != ANONYMOUS) & (levels >= 0) & (values != 0))
    effect, _ = distinct(len(unit), cluster[unit], levels[entry, unit])

    is_shared = np.bincount(effect) > 1
    kept = is_shared[effect]
    entry = entry[kept]
    unit = unit[kept]
    rows = (response[entry] * len(cluster) + unit).astype(np.int32)
    columns = (np.cumsum(is_shared, dtype=np.int32) - 1)[effect[kept]]
    size = (len(responses(model)) * len(cluster), int(is_shared.sum()))
    return sparse.coo_array((values[entry, unit].astype(np.float32), (rows, columns)), size)
