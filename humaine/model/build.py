"""Counts and a spec, to a model. Nothing else turns the spec's switches into terms."""

from collections.abc import Callable
from math import log

import numpy as np

from humaine.model.counts import Counts
from humaine.model.families import PAIR, Family, Grade, Ranking
from humaine.model.grouping import group_ties, interactions, offsets
from humaine.model.latent import Latent
from humaine.model.model import Model
from humaine.model.priors import HalfNormal, Hyperprior, LogNormal, Normal, Pooled
from humaine.model.terms import (
    Drift,
    Effects,
    Exceptions,
    ItemCovariates,
    Items,
    Term,
    Ties,
)
from humaine.spec import Spec


def build_model(counts: Counts, spec: Spec, design_effect: float = 1.0) -> Model:
    """The model that `spec` asks for."""
    terms = (term for make in TERMS if (term := make(counts, spec)))
    return Model(counts, spec, _family(counts), Latent(tuple(terms)), design_effect)


def without_axes(model: Model) -> Model:
    """The same rows, as if nobody's group were known."""
    changes = {"by": (), "within": None, "interactions": False}
    return build_model(model.counts, model.spec.model_copy(update=changes))


def _family(counts: Counts) -> Family:
    if counts.placed is not None:
        places = np.arange(len(counts.shown))[:, None]
        return Ranking(counts.shown >= 0, places < counts.placed)
    return PAIR if counts.grades == PAIR.grades else Grade(counts.grades)


def _items(counts: Counts, spec: Spec) -> Term:
    # Many items can move a learnt sd far, and a handful hardly at all.
    fixed = spec.priors.skill_sd
    learnt: Hyperprior = LogNormal(log(spec.priors.skill_sd_median or 1), 0.5)
    if counts.attributes:  # θ is then a residual, which may well be small.
        usual = 0.4 if counts.attributes.guides else 0.2  # A poor judge leaves all the spread.
        learnt = HalfNormal(1.5 * (spec.priors.skill_sd_median or usual))
    prior = Normal(0, fixed) if fixed else Pooled("skill_sd", learnt)
    return Items("theta", "skill", {"item": list(counts.items)}, prior, "")


def _item_covariates(counts: Counts, spec: Spec) -> Term | None:
    table, prior = counts.attributes.covariates, Normal(0, spec.priors.effect_sd)
    return ItemCovariates.of_table(table, prior) if len(table.columns) else None


def _judges(counts: Counts, spec: Spec) -> Term | None:
    return ItemCovariates.of_judges(counts.attributes.guides) if counts.attributes.guides else None


def _exceptions(counts: Counts, spec: Spec) -> Term | None:
    allowance, judged = counts.attributes.allowance, bool(counts.attributes.guides)
    return None if allowance is None else Exceptions.of(counts.items, allowance, judged)


def _drift(counts: Counts, spec: Spec) -> Term | None:
    return drift if counts.periods and (drift := Drift.of(counts)).size else None


def _effects(counts: Counts, spec: Spec) -> Term | None:
    if not (spec.position or spec.covariates):
        return None
    return Effects.of(counts, spec.position, spec.covariates, Normal(0, spec.priors.effect_sd))


def _ties(counts: Counts, spec: Spec) -> Term | None:
    # K grades lie between the greatest and the middle.
    prior = Normal(spec.priors.log_nu_mean, spec.priors.log_nu_sd * counts.grades[0])
    return Ties("nu", "ties", counts.cut_coords, prior, "") if counts.placed is None else None


TERMS: list[Callable[[Counts, Spec], Term | None]] = [
    _items,
    _item_covariates,
    _judges,
    _exceptions,
    _drift,
    offsets,
    interactions,
    _effects,
    group_ties,
    _ties,
]
