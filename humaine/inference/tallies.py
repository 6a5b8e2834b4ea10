"""The last guard: a fit that has left the votes behind is never returned as a result."""

import numpy as np

from humaine.errors import InputError
from humaine.inference.draws import Posterior
from humaine.model.clusters.linearised import Linearised
from humaine.model.clusters.units import Units

_LARGEST_SCALE = 100  # The grid on which a scale is learnt ends at twice this.
_MOST_ERRORS = 8  # Shrinkage explains a gap of a few.
_LEAST_GAP = 0.1  # In an item's mean lead, which is twice its win rate less 1.


def refuse_if_far_from_tallies(posterior: Posterior, label: str) -> None:
    """Raise if a scale is at its bound, or an item's fitted points are far from those it won.

    A prior that the user has set may hold the skills away from the votes on purpose.
    """
    priors = posterior.model.spec.priors
    if priors.skill_sd or priors.skill_sd_median:
        return
    if (np.median(posterior.scales, axis=0) > _LARGEST_SCALE).any():
        fault = "a learnt sd ran to its bound"
    elif (item := _farthest_item(posterior)) is not None:
        fault = f"the fitted results of {item!r} are far from the votes that it got"
    else:
        return
    raise InputError(
        f"No fit of {label!r} can be trusted: {fault}. Give the skills a prior of your own, such "
        "as [priors] skill_sd = 2 in the spec, and please report this case."
    )


def _farthest_item(posterior: Posterior) -> str | None:
    model = posterior.model.weighted
    if pairs := posterior.model.dependence.pairs:
        means = pairs.term.coefficients(posterior.draws).mean(axis=0, dtype=float)
        model = model.with_pair_means(pairs.term.as_matrix(means))
    fit = Linearised(model, Units.of(model.counts, ()), 0.0, posterior.mean)
    mean, _ = fit.moments

    surplus = np.abs(model.gradient(mean)[model.latent.span("theta")])
    errors = surplus / np.sqrt(fit.item_diagonal(model.totals) + 1)
    votes = model.counts.by_item(np.broadcast_to(model.totals, model.counts.shown.shape))
    is_far = (errors > _MOST_ERRORS) & (surplus > _LEAST_GAP * votes)
    return model.counts.items[np.argmax(errors * is_far)] if is_far.any() else None
