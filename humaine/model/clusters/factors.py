"""The directions in which a cluster's effects on different items go together.

Who likes one party of the left likes the other. So the effects have the covariance
σ² I + Σ δ l lᵀ over some factors l. A positive δ marks a divide between camps, and a negative one a
contrast inside a camp, on which raters differ less than σ² says.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from humaine.model.clusters.effects import slope_design
from humaine.model.clusters.linearised import Linearised, add_outer_products
from humaine.model.clusters.spreads import Spread
from humaine.model.counts import ANONYMOUS
from humaine.model.likelihood import Likelihood
from humaine.model.terms import indicators

MOST_ITEMS = 250
_MOST_FACTORS = 30
_NEGLIGIBLE = 0.05  # A factor that changes the variance along itself by less is left out.
_MOST_REMOVED = 0.9
_CLUSTERS_HELD = 10_000


class Factor(NamedTuple):
    """Each cluster of a `kind` moves the items' skills along `loadings`, by this extra variance."""

    kind: str
    loadings: np.ndarray
    variance: float

    def design(self, model: Likelihood, cluster: np.ndarray, shown: np.ndarray) -> sparse.coo_array:
        return slope_design(model, cluster, self.loadings[shown[0]] - self.loadings[shown[1]])


def learn_factors(
    fit: Linearised,
    kind: str,
    design: sparse.coo_array,
    on_skills: Sequence[tuple[Spread, sparse.coo_array]],
) -> tuple[Factor, ...]:
    """The factors that the scores of the clusters of this `kind` support.

    The sandwich estimates the covariance of the items' scores with no model, but with noise. Its
    departure from independent effects is shrunk by the share of it that is noise (Ledoit and
    Wolf 2004), and split into eigenvectors. So many clusters get their sandwich, and few get σ² I.

    Parameters
    ----------
    design
        Of this kind's independent effects on the skills.
    on_skills
        The spread and the design of such effects for every kind.
    """
    cluster = fit.units.clusters[kind]
    unit_scores, cluster_scores = _item_scores(fit, cluster)
    information = _gram(fit, fit.model.totals)
    own = _gram(fit, fit.own_variance)
    modelled = own.copy()
    for spread, other in on_skills:
        added = fit.shared_variance(other, fit.item_sensitivity)
        modelled += spread.variance * added
        if other is design:
            independent = added
            inside_clusters = own + spread.variance * added

    # The sum of the skills has no score, and neither has an item without votes.
    values, vectors = np.linalg.eigh(modelled)
    seen = values > 1e-9 * values.max()
    whiten = vectors[:, seen] / np.sqrt(values[seen])

    products = np.zeros_like(information)
    add_outer_products(products, cluster_scores, np.ones(cluster_scores.shape[0]))
    add_outer_products(products, unit_scores, -np.ones(unit_scores.shape[0]))
    products = whiten.T @ products @ whiten
    independent = whiten.T @ independent @ whiten
    # The common variance has been learnt beside the other kinds of cluster, and is not redone.
    common = np.vdot(products, independent) / max(np.square(independent).sum(), 1e-300)
    departure = products - common * independent

    noise = _noise(cluster_scores, unit_scores, cluster[cluster != ANONYMOUS], whiten)
    # Unanimous votes show no noise, but the model says that there could have been some.
    noise = max(noise, np.trace(whiten.T @ inside_clusters @ whiten) ** 2 / (cluster.max() + 1) / 2)
    kept_share = 1 - noise / max(np.square(departure).sum(), 1e-300)
    if kept_share <= 0:
        return ()

    # Directions that the information leaves uncorrelated hardly disturb each other.
    scales, axes = np.linalg.eigh(whiten.T @ information @ whiten)
    to_standard = axes / np.sqrt(scales)
    excesses, directions = np.linalg.eigh(to_standard.T @ departure @ to_standard)
    directions = to_standard @ directions
    modelled_variances = np.square(directions).sum(axis=0)
    changes = (kept_share * excesses / modelled_variances).clip(-_MOST_REMOVED)

    largest = np.argsort(-np.abs(np.log1p(changes)))[:_MOST_FACTORS]
    kept = largest[np.abs(changes[largest]) >= _NEGLIGIBLE]
    if not len(kept):
        return ()

    loadings = whiten @ directions[:, kept]
    added = _variances_added(fit, loadings, cluster)
    size = np.sqrt(np.diag(added).clip(1e-300))
    wanted = (changes * modelled_variances)[kept]
    variances = np.linalg.lstsq(added / np.outer(size, size), wanted / size, 0.05)[0] / size
    lengths = np.linalg.norm(loadings, axis=0)
    found = zip((loadings / lengths).T, (variances * lengths**2).tolist(), strict=True)
    return tuple(Factor(kind, *factor) for factor in found)


def _sides(fit: Linearised) -> sparse.csr_array:
    """+1 for each row's first item, and −1 for its second."""
    a, b = fit.model.counts.shown
    return indicators(a, fit.model.n_items) - indicators(b, fit.model.n_items)


def _gram(fit: Linearised, by_row: np.ndarray) -> np.ndarray:
    total = np.zeros((fit.model.n_items,) * 2)
    add_outer_products(total, _sides(fit), by_row * fit.response_covariance[0, 0])
    return total


def _item_scores(fit: Linearised, cluster: np.ndarray) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The score for each item's skill of each unit that has a cluster, and of each cluster."""
    named = cluster != ANONYMOUS
    unit_scores = sparse.diags_array(fit.residuals[0, named]) @ _sides(fit)[fit.units.row[named]]
    cluster_scores = indicators(cluster[named], cluster.max() + 1).T @ unit_scores
    return unit_scores.tocsr(), cluster_scores.tocsr()


def _noise(
    cluster_scores: sparse.csr_array,
    unit_scores: sparse.csr_array,
    cluster: np.ndarray,
    whiten: np.ndarray,
) -> float:
    """The expected squared error of the sum of products: Σ ‖a cluster's own products‖², nearly."""
    precision = whiten @ whiten.T
    lengths = np.zeros(cluster_scores.shape[0])
    for start in range(0, len(lengths), _CLUSTERS_HELD):
        some = cluster_scores[start : start + _CLUSTERS_HELD]
        lengths[start : start + _CLUSTERS_HELD] = np.square(some @ whiten).sum(axis=1)
    # A unit has a score on two items, of one size and opposite signs.
    has_score = np.diff(unit_scores.indptr) > 0
    a, b = unit_scores.indices.reshape(-1, 2).T
    squares = unit_scores.data[::2] ** 2
    own_lengths = squares * (precision[a, a] + precision[b, b] - 2 * precision[a, b])
    is_shared = np.bincount(cluster, minlength=len(lengths)) > 1
    own = np.square(own_lengths) @ is_shared[cluster[has_score]]
    return float(max(np.square(lengths) @ is_shared - own, own))


def _variances_added(fit: Linearised, loadings: np.ndarray, cluster: np.ndarray) -> np.ndarray:
    """What each factor adds, at a variance of 1, to the variance of the score along each.

    It is the sum, over two different units of one cluster, of the product of their information
    between the two directions.
    """
    first, second = np.triu_indices(fit.model.n_items, 1)
    gaps = loadings[first] - loadings[second]
    products = (gaps[:, :, None] * gaps[:, None]).reshape(len(gaps), -1).astype(np.float32)
    pair_number = np.zeros((fit.model.n_items,) * 2, dtype=np.int32)
    pair_number[first, second] = pair_number[second, first] = np.arange(len(gaps))

    named = cluster != ANONYMOUS
    pair = pair_number[*fit.units.shown[:, named]]
    information = (fit.amounts * fit.response_covariance[0, 0, fit.units.row])[named]
    shape = (cluster.max() + 1, len(gaps))
    by_cluster = sparse.csr_array((information.astype(np.float32), (cluster[named], pair)), shape)
    total = -np.bincount(pair, information**2, len(gaps)) @ np.square(products)
    for start in range(0, shape[0], _CLUSTERS_HELD):
        some = by_cluster[start : start + _CLUSTERS_HELD] @ products
        total += np.square(some).sum(axis=0, dtype=float)
    return total.reshape(loadings.shape[1], -1)
