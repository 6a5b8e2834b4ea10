"""What a first fit, which takes the votes as independent, settles about the model."""

from dataclasses import replace

import numpy as np

from humaine.inference.dependence import with_dependence
from humaine.inference.rough import Rough, is_dense, rough_fit
from humaine.inference.scales import Centre
from humaine.model import Model, build_model
from humaine.model.build import pair_term
from humaine.model.interactions import called_for
from humaine.model.latent import Latent
from humaine.model.terms import ItemCovariates

_SURPRISE, _PRECISE = 2.5, 0.2


def adapted(model: Model) -> tuple[Model, Rough]:
    """With the terms that the votes call for, and allowing for the dependence between votes."""
    rough = rough_fit(model)
    # Each step may return the model with one more term. Those that build it anew come first.
    for step in (_interactions, _exceptions, _pairs_among_the_latent):
        changed = step(model, rough)
        if changed is not None and changed.latent.dense >= model.latent.dense:
            model = changed
            rough = rough_fit(changed)
    dependent, rough = with_dependence(model, rough)
    return dependent, rough if dependent is model else rough_fit(dependent, rough)


def _pairs_among_the_latent(model: Model, rough: Rough) -> Model | None:
    """The sparse engine can hold the pair term beside the others. The dense ones cannot."""
    term = None if is_dense(model) else pair_term(model.counts, model.spec)
    return term and replace(model, latent=Latent((*model.terms, term)))


def _interactions(model: Model, rough: Rough) -> Model | None:
    if model.spec.interactions is not None or len(model.spec.by) < 2:
        return None
    pairs = called_for(model, rough.mean)
    return _with(model, interactions=pairs) if pairs else None


def _exceptions(model: Model, rough: Rough) -> Model | None:
    """Widen the prior of an item whose covariates are in doubt, or that a judge has wrong."""
    attributes, latent, variance = model.counts.attributes, model.latent, np.zeros(model.n_items)
    if not attributes or attributes.allowance is not None:
        return None
    covariance = rough.posterior.covariance() if isinstance(rough, Centre) else None
    for term, span in zip(model.terms, latent.spans, strict=True):
        if isinstance(term, ItemCovariates):
            own = 0 if covariance is None else term.basis @ covariance[span, span] @ term.basis.T
            squares = (term.basis @ rough.mean[span]) ** 2
            variance += term.doubt @ np.diag(np.diag(squares) + own)
    if attributes.guides and covariance is not None:
        # What the item's own votes say of its residual, and the variance of that.
        span, prior = latent.spans[0], latent.prior(rough.scales).precision[0]
        spread = 1 / (prior - prior**2 * np.diag(covariance)[span]).clip(1e-9)
        residual = prior * rough.mean[span] * spread
        # With few votes, chance makes far larger residuals than a judge's bias usually does.
        chance = _SURPRISE**2 * spread * (np.sqrt(spread) / _PRECISE).clip(1)
        variance = np.maximum(variance, residual**2 - chance)
    counts = replace(model.counts, attributes=replace(attributes, allowance=np.sqrt(variance)))
    return build_model(counts, model.spec) if variance.any() else None


def _with(model: Model, **settings: object) -> Model:
    return build_model(model.counts, model.spec.model_copy(update=settings))
