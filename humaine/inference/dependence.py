"""Learning the dependence between votes, from a first fit that takes them as independent."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from humaine.inference.rough import Rough, is_dense, rough_fit
from humaine.inference.scales import Centre
from humaine.model import Model
from humaine.model.build import pair_term
from humaine.model.clusters import factors
from humaine.model.clusters.dependence import Dependence
from humaine.model.clusters.effects import Component, components, slope_design
from humaine.model.clusters.kinds import learnable_kinds, outermost, repeated_kinds
from humaine.model.clusters.linearised import Linearised
from humaine.model.clusters.pairs import (
    Pairs,
    ProfiledPairs,
    Tallies,
    learn_pairs,
    unshared_part,
)
from humaine.model.clusters.spreads import Solver, Spread, learn_spreads
from humaine.model.clusters.units import Units
from humaine.model.newton import find_mode
from humaine.model.predictor import block_diagonal
from humaine.model.products import outer_sum
from humaine.model.terms import PairEffects

_MOST_ROUNDS = 3
_MOST_LOWERINGS = 12
_SETTLED = 1.25  # The factor by which an estimate may still change in the last round.

Effects = list[tuple[Spread, sparse.coo_array]]


def with_dependence(model: Model, rough: Rough) -> tuple[Model, Rough]:
    """The model with its clusters, sampling weights and pair term, and a rough fit to start from.

    Parameters
    ----------
    model, rough
        A model of independent votes, and its rough fit.
    """
    kinds = learnable_kinds(model) if model.spec.design_effect else ()
    too_few = _few_that_repeat(model, rough) if model.spec.design_effect and not kinds else ()
    has_weights = model.spec.design_effect and np.ptp(model.counts.ballots.weight) > 0
    is_uneven = bool(kinds or too_few or has_weights)
    term = pair_term(model.counts, model.spec) if is_dense(model) else None
    if not (is_uneven or term):
        return model, rough

    plain = model.folded
    fit = Linearised(plain, Units.of(plain.counts, kinds + too_few), 0.0, rough.mean)
    dependence = Dependence(shares=dict.fromkeys(kinds, 0.0), too_few=too_few)
    effects: Effects = []
    if is_uneven:
        dependence, effects, fit, rough = _learn_clusters(dependence, fit, rough, term)
    if not is_dense(model):
        dependence = replace(dependence, factors=_learn_factors(fit, effects))
        return replace(model, dependence=dependence), rough

    if term:
        tallies = _tallies(fit, term, 0.0)
        dispersion = np.ones(term.size)
        if is_uneven:
            dispersion = _pair_dispersion(fit, term, tallies.information, effects)
        if pairs := learn_pairs(term, tallies, dispersion):
            pairs, fit = _with_sd_borne_out(pairs, fit, rough)
            dependence = replace(dependence, pairs=pairs)
    if not (is_uneven or dependence.pairs):
        return model, rough
    dependence = replace(
        dependence, factors=_learn_factors(fit, effects), centre=model.latent.basis @ fit.point
    )
    dependent = replace(model, dependence=dependence, pair_means=fit.model.pair_means)
    # A saved fit makes this again from the dependence alone. Here the parts are at hand.
    vars(dependent)["adjustment"] = dependence.adjustment_from(fit)
    return dependent, rough


def _few_that_repeat(model: Model, rough: Rough) -> tuple[str, ...]:
    """A few raters cannot show how far raters differ. But exact repeats still add nothing."""
    kinds = tuple(repeated_kinds(model))
    if not kinds:
        return ()
    plain = model.folded
    units = Units.of(plain.counts, kinds)
    correlation = units.repeat_correlation(plain.residuals(rough.mean), plain.counts.ballots.count)
    return kinds if correlation == 1 else ()


def _learn_clusters(
    dependence: Dependence, fit: Linearised, rough: Rough, term: PairEffects | None
) -> tuple[Dependence, Effects, Linearised, Rough]:
    """Alternate between the spreads, and a fit at the working weights that they give."""
    plain = fit.model
    assert isinstance(plain, Model)
    units = fit.units
    repeats = units.repeat_correlation(plain.residuals(fit.point), plain.counts.ballots.count)
    dependence = replace(dependence, repeat_correlation=repeats)
    found = components(plain, units) if dependence.kinds else []
    # What all votes on a pair share must not pass for what its clusters share.
    beside = [_pair_component(plain, units, term)] if term and found else []
    effects: Effects = []

    def refitted(dependence: Dependence, rough: Rough) -> tuple[Dependence, Linearised, Rough]:
        dependence = _calibrated(dependence, plain, units, effects, rough.mean)
        weighted = plain.reweighted(dependence.working_weights(plain, units))
        rough = rough_fit(weighted, rough)
        return dependence, Linearised(weighted, units, repeats, rough.mean), rough

    if repeats or not found:
        dependence, fit, rough = refitted(dependence, rough)
    for _ in range(_MOST_ROUNDS if found else 0):
        spreads = learn_spreads(fit, [*found, *beside], _solver(rough), rough.scales)[: len(found)]
        effects = [(s, component.design) for s, component in zip(spreads, found, strict=True)]
        earlier = dependence.design_effect
        dependence, fit, rough = refitted(replace(dependence, spreads=spreads), rough)
        if abs(np.log(dependence.design_effect / earlier)) < np.log(_SETTLED):
            break
    return dependence, effects, fit, rough


def _pair_component(model: Model, units: Units, term: PairEffects) -> Component:
    signs = term.signs(*units.shown)
    return Component("pair", "eta", slope_design(model, signs.indices, signs.data))


def _calibrated(
    dependence: Dependence, plain: Model, units: Units, effects: Effects, point: np.ndarray
) -> Dependence:
    """With the design effect at which a typical item's score has its information as its variance.

    Each kind's share in that variance comes with it.
    """
    weights = replace(dependence, design_effect=1.0).working_weights(plain, units)
    weighted = plain.reweighted(weights)
    fit = Linearised(weighted, units, dependence.repeat_correlation, point)
    information = fit.item_diagonal(weighted.totals)
    has_votes = information > 0

    def against_information(variance: np.ndarray) -> float:
        return float(np.mean(variance[has_votes] / information[has_votes]))

    own = against_information(fit.item_diagonal(fit.own_variance))
    parts = dict.fromkeys(dependence.kinds, 0.0)
    for spread, design in effects:
        shared = fit.shared_variance_diagonal(design, fit.item_sensitivity)
        parts[spread.kind] += spread.variance * max(against_information(shared), 0)
    total = own + sum(parts.values())
    if dependence.repeat_correlation and dependence.kinds:
        once = against_information(
            fit.item_diagonal(replace(fit, repeat_correlation=0).own_variance)
        )
        parts[dependence.kinds[0]] += own - once
    shares = {kind: part / total for kind, part in parts.items()}
    return replace(dependence, design_effect=max(total, 1.0), shares=shares)


def _solver(rough: Rough) -> Solver:
    return rough.posterior.solve if isinstance(rough, Centre) else rough.system.solve


def _with_sd_borne_out(pairs: Pairs, fit: Linearised, rough: Rough) -> tuple[Pairs, Linearised]:
    """The pair term with an sd that its own fit supports, and that fit.

    The first sd comes from each pair's residual, taken as linear in its effect r at r = 0. That can
    overstate it greatly, as a few upsets in a lopsided pair then look like a huge effect. So the sd
    is lowered until the residuals at the fitted r give about the same sd again (Breslow and Clayton
    1993). The steps are small, as a full one overshoots and could hide a real cycle.
    """
    for lowered in pairs.sd / _SETTLED ** np.arange(_MOST_LOWERINGS):
        pairs = pairs._replace(sd=float(lowered))
        held, modes = _with_pairs_held(fit, pairs, rough)
        again = learn_pairs(pairs.term, _tallies(held, pairs.term, modes), pairs.dispersion)
        if again and again.sd > pairs.sd / _SETTLED:
            return pairs._replace(sd_chances=again.sd_chances), held
    return pairs, held


def _tallies(fit: Linearised, term: PairEffects, modes: np.ndarray | float) -> Tallies:
    """The pairs' tallies, from a fit that holds each pair's effect r at its value in `modes`."""
    signs = term.signs(*fit.model.counts.shown)
    mean, covariance = fit.moments
    score = (fit.model.observed[0] - fit.model.totals * mean[0]) @ signs
    information = (fit.model.totals * covariance[0, 0]) @ abs(signs)
    return Tallies(score + information * modes, information)


def _pair_dispersion(
    fit: Linearised, term: PairEffects, information: np.ndarray, effects: Effects
) -> np.ndarray:
    """The noise that the clusters leave in each pair's tally, over that of independent votes."""
    signs = term.signs(*fit.model.counts.shown)
    _, covariance = fit.moments
    variance = (fit.own_variance * covariance[0, 0]) @ abs(signs)
    item_variance = outer_sum(term.sides, variance)
    sensitivity = block_diagonal(fit.response_covariance[:, :1]) @ signs
    for spread, design in effects:
        variance += spread.variance * fit.shared_variance_diagonal(design, sensitivity)
        item_variance += spread.variance * fit.shared_variance(design, fit.item_sensitivity)
    unshared = unshared_part(term, information, variance, item_variance)
    return (unshared * variance / information.clip(1e-12)).clip(1e-6)


def _with_pairs_held(fit: Linearised, pairs: Pairs, rough: Rough) -> tuple[Linearised, np.ndarray]:
    """The fit at the joint mode of the latent values and the pair term, and each r there."""
    profiled = ProfiledPairs(fit.model, pairs)
    prior = fit.model.latent.prior(rough.scales)
    mode = find_mode(profiled, prior, profiled.expansion(fit.point), 0.05)[1].mean
    held, modes = profiled.at(mode)
    return replace(fit, model=held, point=mode), modes


def _learn_factors(fit: Linearised, effects: Effects) -> tuple[factors.Factor, ...]:
    """A cluster's scores hold those of the clusters inside it, so only the outer get factors."""
    counts = fit.model.counts
    if not 2 < len(counts.items) <= factors.MOST_ITEMS:
        return ()
    kinds = outermost(counts.ballots, tuple(fit.units.clusters))
    on_skills = [(spread, design) for spread, design in effects if spread.on == "skill"]
    return tuple(
        factor
        for spread, design in on_skills
        if spread.kind in kinds
        for factor in factors.learn_factors(fit, spread.kind, design, on_skills)
    )
