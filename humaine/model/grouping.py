"""The terms by which groups of raters differ."""

from math import prod
from typing import Literal

import pandas as pd

from humaine.errors import in_words
from humaine.model.counts import Counts
from humaine.model.priors import Exponential, Hyperprior, LogNormal, Pooled
from humaine.model.terms import Axis, Offsets, Term
from humaine.model.terms.term import distinct_labels
from humaine.spec import Spec
from humaine.tables import UNKNOWN

_TAU = LogNormal(-2.85, 1.25)  # The median of Exponential(12), with room for far larger values.


def offsets(counts: Counts, spec: Spec) -> Term | None:
    inside = f", with groups formed inside each {spec.within}" if spec.within else ""
    pooled = f"Skills have partially pooled offsets by {in_words(spec.by, 99)}{inside}."
    own = f"Each {spec.within} has an offset of its own."
    sentence = " ".join([pooled] * bool(spec.by) + [own] * spec.within_offset)
    names, items = ("offset", "tau", "group", "axis"), {"item": list(counts.items)}
    return _pooled(spec, names, "skill", _axes(counts, spec), items, _tau(spec), sentence)


def interactions(counts: Counts, spec: Spec) -> Term | None:
    axes = tuple(Axis.crossing(counts.cells, pair, spec.within) for pair in spec.interacting)
    sentence = f"There are pooled interactions of {in_words([axis.name for axis in axes], 99)}."
    names, items = ("interaction", "interaction_tau", "cell", "axes"), {"item": list(counts.items)}
    return _pooled(spec, names, "skill", axes, items, _tau(spec), sentence)


def group_ties(counts: Counts, spec: Spec) -> Term | None:
    if not spec.group_ties:
        return None
    sentence = "The tie parameter ν varies by group, partially pooled."
    names, tau = ("tie_offset", "tie_tau", "group", "axis"), Exponential(spec.priors.tie_tau_rate)
    return _pooled(spec, names, "ties", _axes(counts, spec), counts.cut_coords, tau, sentence)


def _tau(spec: Spec) -> Hyperprior:
    return Exponential(spec.priors.tau_rate) if spec.priors.tau_rate else _TAU


def _axes(counts: Counts, spec: Spec) -> tuple[Axis, ...]:
    """With `within` first, if it has an offset of its own."""
    nested = spec.within_offset and spec.within is not None
    own = [Axis.of(counts.cells, str(spec.within), None, False)] if nested else []
    return (*own, *(Axis.of(counts.cells, name, spec.within, nested) for name in spec.by))


def _pooled(
    spec: Spec,
    names: tuple[str, str, str, str],
    adds_to: Literal["skill", "ties"],
    axes: tuple[Axis, ...],
    levels: dict[str, list[str]],
    hyperprior: Hyperprior,
    sentence: str,
) -> Offsets | None:
    """`names` are those of the term, its scale, its dimension of groups, and that of the scale."""
    if not axes:
        return None
    name, scale, group, axis = names
    sizes = tuple(own.contrasts.shape[1] * prod(map(len, levels.values())) for own in axes)
    prior = Pooled(scale, hyperprior, axis, tuple(own.name for own in axes), sizes)
    weight = max(len(spec.by), 1) ** -0.5  # An offset for `within` is not one of the A axes.
    return Offsets(
        name,
        adds_to,
        {group: distinct_labels(g for a in axes for g in a.labels), **levels},
        prior,
        sentence,
        axes,
        weight,
    )


GROUP_TERMS = ("offset", "interaction", "sharpness", "tie_offset")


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
    homes = {name: cells.groupby(name)[axis].nunique() for name in others}
    return [name for name in others if homes[name].drop(UNKNOWN, errors="ignore").gt(1).all()]
