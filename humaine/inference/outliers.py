"""Which items the prior, the covariates or the judges describe badly, and so need a wider prior."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from humaine.inference.rough import Rough
from humaine.inference.scales import Centre
from humaine.model import Model, build_model
from humaine.model.clusters.linearised import Linearised
from humaine.model.clusters.units import Units
from humaine.model.terms import ItemCovariates

_FALSE_ALARMS = 0.05
_SURPRISING = 2.5  # Standard errors.
_PRECISE = 0.2  # A standard error, in skill.


def with_outlier_effects(model: Model, rough: Rough) -> Model | None:
    """The model with an effect for each such item, or None if there is no such item."""
    attributes = model.counts.attributes
    if attributes.outlier_sd is not None:
        return None
    variance = _from_far_skills(model, rough)
    if attributes:
        covariance = rough.posterior.covariance() if isinstance(rough, Centre) else None
        variance = np.maximum(variance, _from_uncertain_covariates(model, rough.mean, covariance))
        if attributes.judges and covariance is not None:
            variance = np.maximum(variance, _from_large_residuals(model, rough, covariance))
    if not variance.any():
        return None
    attributes = replace(attributes, outlier_sd=np.sqrt(variance))
    return build_model(replace(model.counts, attributes=attributes), model.spec)


def _from_far_skills(model: Model, rough: Rough) -> np.ndarray:
    """The squared skill of an item that stands far from many that are alike, and else 0.

    The others make the learnt sd σ small, which would drag that item far from its own results. At
    the mode an item's score is θ / σ², so with the information H its votes alone put it at
    θ + θ / (σ² H). Under the prior, that has the variance σ² + 1 / H.
    """
    if "outliers" in model.spec.without or model.spec.priors.skill_sd:
        return np.zeros(model.n_items)
    span = model.latent.span("theta")
    theta = rough.mean[span] - rough.mean[span].mean()
    prior_variance = model.latent.prior(rough.scales).sd[span] ** 2
    fit = Linearised(model, Units.of(model.counts, ()), 0.0, rough.mean)
    error_variance = 1 / fit.item_diagonal(model.totals).clip(1e-9)

    shrinkage = theta * error_variance / prior_variance
    unshrunk = theta + shrinkage
    bar = -ndtri(_FALSE_ALARMS / 2 / model.n_items)  # Bonferroni's.
    is_far = unshrunk**2 > bar**2 * (prior_variance + error_variance)
    is_dragged = shrinkage**2 > _SURPRISING**2 * error_variance
    return np.where(is_far & is_dragged, unshrunk**2, 0)


def _from_uncertain_covariates(
    model: Model, mean: np.ndarray, covariance: np.ndarray | None
) -> np.ndarray:
    """An error of variance v in a covariate adds v · E[slope²] to the variance of the skill."""
    variance = np.zeros(model.n_items)
    for term in model.terms:
        if isinstance(term, ItemCovariates):
            span = model.latent.span(term.name)
            mean_square = (term.basis @ mean[span]) ** 2
            if covariance is not None:
                mean_square += np.diag(term.basis @ covariance[span, span] @ term.basis.T)
            variance += term.error_variance @ mean_square
    return variance


def _from_large_residuals(model: Model, rough: Rough, covariance: np.ndarray) -> np.ndarray:
    """The excess of each item's squared deleted residual over what chance allows.

    The deleted residual is how far the item's votes put it from where all else would. If θ has the
    prior precision λ, the posterior mean m and the variance c, it is λ m v, with the variance
    v = 1 / (λ − λ² c), as in leave-one-out for a normal model (Sundararajan and Keerthi 2001).
    """
    span = model.latent.span("theta")
    precision = model.latent.prior(rough.scales).precision[span]
    variance = 1 / (precision - precision**2 * np.diag(covariance)[span]).clip(1e-9)
    residual = precision * rough.mean[span] * variance
    # With few votes, chance makes far larger residuals than a judge's bias usually does, so an
    # imprecise residual has to clear a higher bar.
    bar = _SURPRISING**2 * variance * (np.sqrt(variance) / _PRECISE).clip(1)
    return residual**2 - bar
