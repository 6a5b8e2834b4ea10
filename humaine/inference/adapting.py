"""What a first fit, which takes the votes as independent, settles about the model."""

from dataclasses import replace

from humaine.inference.departures import with_departures
from humaine.inference.dependence import with_dependence
from humaine.inference.jumps import with_jumps
from humaine.inference.outliers import with_outlier_effects
from humaine.inference.rough import Rough, is_dense, rough_fit
from humaine.inference.scales import Centre
from humaine.model import Model, build_model
from humaine.model.build import pair_term
from humaine.model.interactions import called_for
from humaine.model.latent import Latent
from humaine.model.sharpness import with_sharpness

_MOST_ROUNDS = 3


def adapted(model: Model) -> tuple[Model, Rough]:
    """With the terms that the votes call for, and allowing for the dependence between votes."""
    model = _with_latent_pairs(model)
    rough = rough_fit(model)
    # Each step may return the model with one more term. Those that build it anew come first.
    for step in (_interactions, with_outlier_effects, with_jumps):
        if changed := _accepted(step(model, rough), model):
            model = changed
            rough = rough_fit(model)

    # Sharpness changes the other terms little, so its fit starts from the last one.
    if changed := _accepted(with_sharpness(model, rough.mean), model):
        model = changed
        rough = rough_fit(model, rough if isinstance(rough, Centre) else None)

    # Departures are judged under the clusters. Each lowers τ, which may bring out another.
    model, rough = _dependent(model, rough)
    for _ in range(_MOST_ROUNDS):
        changed = _accepted(with_departures(model, rough), model)
        if changed is None:
            break
        model, rough = _dependent(changed, rough_fit(changed))
    return model, rough


def _accepted(changed: Model | None, model: Model) -> Model | None:
    """The changed model, unless its new term would make it too large for the dense engines."""
    if changed is None or (model.latent.dense and not changed.latent.dense):
        return None
    return _with_latent_pairs(changed)


def _dependent(model: Model, rough: Rough) -> tuple[Model, Rough]:
    dependent, rough = with_dependence(model, rough)
    return dependent, rough if dependent is model else rough_fit(dependent, rough)


def _with_latent_pairs(model: Model) -> Model:
    """The sparse engine can hold the pair term beside the others. The dense ones cannot."""
    if is_dense(model) or model.term("pair"):
        return model
    term = pair_term(model.counts, model.spec)
    return replace(model, latent=Latent((*model.terms, term))) if term else model


def _interactions(model: Model, rough: Rough) -> Model | None:
    if model.spec.interactions is not None or len(model.spec.by) < 2:
        return None
    pairs = called_for(model, rough.mean)
    return _with(model, interactions=pairs) if pairs else None


def _with(model: Model, **settings: object) -> Model:
    return build_model(model.counts, model.spec.model_copy(update=settings))
