"""The terms by which groups of raters differ."""

from collections import Counter
from dataclasses import replace
from math import prod
from typing import Literal, NamedTuple

import pandas as pd

from humaine.errors import in_words
from humaine.model.counts import Counts
from humaine.model.ordering import order_of
from humaine.model.priors import Exponential, Hyperprior, LogNormal, Pooled
from humaine.model.terms import Axis, Offsets, Term
from humaine.model.terms.term import Coords, distinct_labels
from humaine.spec import Spec
from humaine.tables import UNKNOWN

GROUP_TERMS = ("offset", "interaction", "sharpness", "departure", "tie_offset")

_TAU = LogNormal(-2.85, 1.25)  # The median of Exponential(12), with room for far larger values.


class _Names(NamedTuple):
    """What the draws call a term and its scales, and the dimensions along which they lie."""

    term: str
    groups: str
    scale: str
    axes: str


def offsets(counts: Counts, spec: Spec) -> Term | None:
    """Each group's offset to each item's skill."""
    axes = _axes(counts, spec)
    sentences = []
    if spec.by:
        inside = f", with groups formed inside each {spec.within}" if spec.within else ""
        sentences.append(f"Skills have partially pooled offsets by {_names(spec.by)}{inside}.")
    if len(axes) > len(spec.by):
        sentences.append(f"Each {spec.within} has an offset of its own.")
    if ordered := [axis.name for axis in axes if axis.places and not axis.smooth]:
        sentences.append(f"Neighbouring groups of {_names(ordered)} are alike in the prior.")
    if curves := [axis.name for axis in axes if axis.smooth]:
        sentences.append(f"The offsets follow a smooth curve over {_names(curves)}.")
    names = _Names("offset", "group", "tau", "axis")
    items = {"item": list(counts.items)}
    return _pooled(spec, names, "skill", axes, items, _tau(spec), " ".join(sentences))


def interactions(counts: Counts, spec: Spec) -> Term | None:
    """What the crossed groups of two axes have beyond the sum of their offsets."""
    axes = tuple(Axis.crossing(counts.cells, pair, spec.within) for pair in spec.interacting)
    sentence = f"There are pooled interactions of {_names([axis.name for axis in axes])}."
    names = _Names("interaction", "cell", "interaction_tau", "axes")
    items = {"item": list(counts.items)}
    return _pooled(spec, names, "skill", axes, items, _tau(spec), sentence)


def group_ties(counts: Counts, spec: Spec) -> Term | None:
    """Each group's offset to log ν, or to each of a scale's cuts."""
    by_default = spec.group_ties is None and "ties" not in spec.without and has_ties(counts)
    if not (spec.group_ties or by_default):
        return None
    sentence = "The tie parameter ν varies by group, partially pooled."
    names = _Names("tie_offset", "group", "tie_tau", "axis")
    prior = Exponential(spec.priors.tie_tau_rate)
    return _pooled(spec, names, "ties", _axes(counts, spec), counts.cut_coords, prior, sentence)


def has_ties(counts: Counts) -> bool:
    """Whether some vote is a tie or, on a scale of grades, short of the strongest grade."""
    return bool(counts.outcomes[1:-1].any())


def alike_columns(cells: pd.DataFrame, spec: Spec, axis: str) -> list[str]:
    """The other axes that can be held alike while the groups of `axis` are compared.

    Between the values of `within`, an axis cannot be held alike if one of them has a group to
    itself, as each country has its own parties.
    """
    others = [name for name in spec.by if name != axis]
    if axis != spec.within:
        return others

    def is_shared(name: str) -> bool:
        homes = Counter(label for _, label in Axis.of(cells, name, axis, nested=True).groups)
        return all(count > 1 for label, count in homes.items() if label != UNKNOWN)

    return list(filter(is_shared, others))


def _tau(spec: Spec) -> Hyperprior:
    return Exponential(spec.priors.tau_rate) if spec.priors.tau_rate else _TAU


def _axes(counts: Counts, spec: Spec) -> tuple[Axis, ...]:
    """With `within` first, if it has an offset of its own."""
    cells = counts.cells
    nested = spec.within_is_an_axis and bool(spec.within_offset or cells[spec.within].nunique() > 1)
    outer = [Axis.of(cells, str(spec.within), None, nested=False)] if nested else []
    return (*outer, *(_axis(cells, name, spec, nested) for name in spec.by))


def _axis(cells: pd.DataFrame, name: str, spec: Spec, nested: bool) -> Axis:
    """An axis with its groups' places, if it is smooth or they have an order."""
    if column := spec.number_columns.get(name):
        axis = Axis.of(cells, column, spec.within, nested)
        places = tuple(None if group[-1] == UNKNOWN else float(group[-1]) for group in axis.groups)
        return replace(axis, name=name, places=places, smooth=True)
    axis = Axis.of(cells, name, spec.within, nested)
    order = order_of(name, cells[name].unique().tolist(), spec)
    if len(order) < 3:
        return axis
    place = {label: float(position) for position, label in enumerate(order)}
    return replace(axis, places=tuple(place.get(group[-1]) for group in axis.groups))


def _pooled(
    spec: Spec,
    names: _Names,
    adds_to: Literal["skill", "ties"],
    axes: tuple[Axis, ...],
    levels: Coords,
    hyperprior: Hyperprior,
    sentence: str,
) -> Offsets | None:
    """Offsets for each of the `levels`, with one learnt sd for each axis."""
    if not axes:
        return None
    n_levels = prod(len(labels) for labels in levels.values())
    sizes = tuple(axis.contrasts.shape[1] * n_levels for axis in axes)
    prior = Pooled(names.scale, hyperprior, names.axes, tuple(axis.name for axis in axes), sizes)
    groups = distinct_labels(label for axis in axes for label in axis.labels)
    weight = max(len(spec.by), 1) ** -0.5  # An offset for `within` is not one of the A axes.
    coords = {names.groups: groups, **levels}
    return Offsets(names.term, adds_to, coords, prior, sentence, axes, weight)


def _names(names: list[str] | tuple[str, ...]) -> str:
    return in_words(names, len(names) or 1)
