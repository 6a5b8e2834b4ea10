"""A rough fit: a mean and central scales, without draws. It is dense or sparse, by the size."""

from humaine.inference.scales import Centre, find_centre
from humaine.inference.variational import Approximation, approximate
from humaine.model import Model

Rough = Centre | Approximation

_MOST_QUICK_VALUES = 1200  # Beyond the items' own. Dense algebra takes time as their cube.
_MOST_DENSE_ITEMS = 1500
_MOST_THIN_ITEMS = 300
_MOST_SKEW = 30  # Σ 1 / votes over the items: 300 items of 10 votes each.


def is_dense(model: Model) -> bool:
    """Whether dense algebra is affordable, and importance weights are likely to hold."""
    if not model.latent.dense:
        return False
    votes = model.counts.item_votes
    is_thin = model.n_items > _MOST_THIN_ITEMS and (1 / votes[votes > 0]).sum() > _MOST_SKEW
    # An engine that is asked for by name is given the time.
    is_slow = (
        model.latent.size - model.n_items > _MOST_QUICK_VALUES and model.spec.engine != "laplace"
    )
    return model.spec.engine == "nuts" or not (
        is_thin or is_slow or model.n_items > _MOST_DENSE_ITEMS
    )


def rough_fit(model: Model, near: Rough | None = None) -> Rough:
    """Starting from `near`, a rough fit of the same terms."""
    if is_dense(model):
        return find_centre(model.folded, near if isinstance(near, Centre) else None)
    return approximate(model, near if isinstance(near, Approximation) else None)
