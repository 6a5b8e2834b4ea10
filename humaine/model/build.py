"""Counts and a spec, to a model. Nothing else turns the spec's switches into terms."""

from collections.abc import Callable
from math import log

import numpy as np

from humaine.model.clusters.dependence import Dependence
from humaine.model.counts import Counts
from humaine.model.families import PAIR, BestWorst, Family, Grade, Ranking
from humaine.model.grouping import group_ties, interactions, offsets
from humaine.model.latent import Latent
from humaine.model.model import Model
from humaine.model.priors import HalfNormal, Hyperprior, LogNormal, Normal, Pooled
from humaine.model.sides import shows_position, sides_are_uneven
from humaine.model.terms import (
    Drift,
    Effects,
    ItemCovariates,
    Items,
    OutlierEffects,
    PairEffects,
    Patterns,
    Position,
    Term,
    Ties,
)
from humaine.spec import Spec

_POSITION_SD = 0.3  # Home teams have about this advantage, and raters' first items far less.


def build_model(counts: Counts, spec: Spec, design_effect: float = 1.0) -> Model:
    """The model that `spec` asks for, in which each vote counts for 1 / `design_effect`."""
    terms = (term for make in TERMS if (term := make(counts, spec)))
    return Model(counts, spec, family_of(counts), Latent(tuple(terms)), Dependence(design_effect))


def pair_term(counts: Counts, spec: Spec) -> PairEffects | None:
    """The term over pairs. Only a cycle of comparisons can tell it from the skills."""
    if "pair" in spec.without or counts.placed is not None:
        return None
    if len(counts.items) > family_of(counts).pairs.most_met:  # Scores then come from a grid.
        return None
    term = PairEffects.of(counts)
    return term if term.size >= np.count_nonzero(counts.item_votes) else None


def without_axes(model: Model) -> Model:
    """The same rows, as if nobody's group were known."""
    changes = {"by": (), "within": None, "interactions": False}
    return build_model(model.counts, model.spec.model_copy(update=changes))


def family_of(counts: Counts) -> Family:
    if counts.placed is not None:
        places = np.arange(len(counts.shown))[:, None]
        if counts.worst is not None:
            return BestWorst(counts.shown >= 0, places < counts.placed, places == counts.worst)
        return Ranking(counts.shown >= 0, places < counts.placed)
    return PAIR if counts.grades == PAIR.grades else Grade(counts.grades)


def _items(counts: Counts, spec: Spec) -> Term:
    # Many items can move a learnt sd far, and a handful hardly at all.
    fixed = spec.priors.skill_sd
    learnt: Hyperprior = LogNormal(log(spec.priors.skill_sd_median or 1), 0.5)
    if counts.attributes:  # θ is then a residual, which may well be small.
        usual = 0.4 if counts.attributes.judges else 0.2  # A poor judge leaves all the spread.
        learnt = HalfNormal(1.5 * (spec.priors.skill_sd_median or usual))
    prior = Normal(0, fixed) if fixed else Pooled("skill_sd", learnt)
    return Items("theta", "skill", {"item": list(counts.items)}, prior, "")


def _item_covariates(counts: Counts, spec: Spec) -> Term | None:
    table, prior = counts.attributes.covariates, Normal(0, spec.priors.effect_sd)
    return ItemCovariates.of_table(table, prior) if len(table.columns) else None


def _judges(counts: Counts, spec: Spec) -> Term | None:
    return ItemCovariates.of_judges(counts.attributes.judges) if counts.attributes.judges else None


def _outliers(counts: Counts, spec: Spec) -> Term | None:
    attributes = counts.attributes
    if attributes.outlier_sd is None:
        return None
    return OutlierEffects.of(counts.items, attributes.outlier_sd, bool(attributes.judges))


def _drift(counts: Counts, spec: Spec) -> Term | None:
    return drift if counts.periods and (drift := Drift.of(counts)).size else None


def _neighbours(counts: Counts, spec: Spec) -> Term | None:
    if "neighbours" in spec.without or not counts.slow_modes.size:
        return None
    return Patterns.of_neighbours(counts)


def _has_default_position(counts: Counts, spec: Spec) -> bool:
    return spec.position is None and "position" not in spec.without and shows_position(counts)


def _seeding(counts: Counts, spec: Spec) -> Term | None:
    is_needed = _has_default_position(counts, spec) and sides_are_uneven(counts)
    return Patterns.of_seeding(counts) if is_needed else None


def _position(counts: Counts, spec: Spec) -> Term | None:
    if not _has_default_position(counts, spec):
        return None
    sentence = "η is adjusted for which item was shown first, set to zero in scores."
    return Position("position", "eta", {}, Normal(0, _POSITION_SD), sentence)


def _effects(counts: Counts, spec: Spec) -> Term | None:
    if not (spec.position or spec.covariates):
        return None
    return Effects.of(
        counts, bool(spec.position), spec.covariates, Normal(0, spec.priors.effect_sd)
    )


def _ties(counts: Counts, spec: Spec) -> Term | None:
    # K grades lie between the greatest and the middle.
    prior = Normal(spec.priors.log_nu_mean, spec.priors.log_nu_sd * counts.grades[0])
    return Ties("nu", "ties", counts.cut_coords, prior, "") if counts.placed is None else None


TERMS: list[Callable[[Counts, Spec], Term | None]] = [
    _items,
    _item_covariates,
    _judges,
    _outliers,
    _neighbours,
    _seeding,
    _drift,
    offsets,
    interactions,
    _position,
    _effects,
    group_ties,
    _ties,
]
