"""The directions in which a cluster's effects on different items go together.

Who likes one party of the left likes the other. So the effects have the covariance
σ² I + Σ δ l lᵀ over some factors l. A positive δ marks a divide between camps, and a negative one a
contrast inside a camp, on which raters differ less than σ² says.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from humaine.model.clusters.linearised import Linearised
from humaine.model.clusters.spreads import Spread
from humaine.model.counts import ANONYMOUS
from humaine.model.predictor import block_diagonal
from humaine.model.products import outer_sum
from humaine.model.terms import indicators

MOST_ITEMS = 250
_MOST_FACTORS = 30
_NEGLIGIBLE = 0.05  # A factor that changes the variance along itself by less is left out.
_MOST_REMOVED = 0.9
_ROWS_HELD = 10_000


class Factor(NamedTuple):
    """Each cluster of a `kind` moves the items' skills along `loadings`, by this extra variance."""

    kind: str
    loadings: np.ndarray
    variance: float

    def moves(self, fit: Linearised) -> sparse.csr_array:
        """From an effect on each row's first response, to what the factor does to all of them."""
        contrast = fit.model.family.contrast
        responses, _, rows = fit.response_covariance.shape
        blocks = np.zeros((responses, responses, rows))
        blocks[0, : len(contrast)] = contrast @ self.loadings[fit.model.counts.shown]
        moves = block_diagonal(blocks)
        moves.eliminate_zeros()
        return moves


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
    by_pair = _information_by_pair(fit)
    sides = _sides(fit.model.n_items)
    own = outer_sum(sides, fit.own_variance @ by_pair)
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

    unit_scores, cluster_scores = _item_scores(fit, cluster)
    products = whiten.T @ (outer_sum(cluster_scores) - outer_sum(unit_scores)) @ whiten
    independent = whiten.T @ independent @ whiten
    # The common variance has been learnt beside the other kinds of cluster, and is not redone.
    common = np.vdot(products, independent) / max(np.square(independent).sum(), 1e-300)
    departure = products - common * independent

    # The expected squared error of `products` is nearly Σ ‖a cluster's own products‖².
    of_units = _fourth_powers(unit_scores, whiten)
    noise = max(_fourth_powers(cluster_scores, whiten) - of_units, of_units)
    # Unanimous votes show no noise, but the model says that there could have been some.
    noise = max(noise, np.trace(whiten.T @ inside_clusters @ whiten) ** 2 / (cluster.max() + 1) / 2)
    kept_share = 1 - noise / max(np.square(departure).sum(), 1e-300)
    if kept_share <= 0:
        return ()

    information = whiten.T @ outer_sum(sides, fit.model.totals @ by_pair) @ whiten
    directions, wanted = _largest_changes(kept_share * departure, information)
    if not len(wanted):
        return ()
    loadings = whiten @ directions
    added = _variances_added(fit, cluster, by_pair, sides @ loadings)
    size = np.sqrt(np.diag(added).clip(1e-300))
    variances = np.linalg.lstsq(added / np.outer(size, size), wanted / size, 0.05)[0] / size
    lengths = np.linalg.norm(loadings, axis=0)
    found = zip((loadings / lengths).T, (variances * lengths**2).tolist(), strict=True)
    return tuple(Factor(kind, *factor) for factor in found)


def _largest_changes(
    departure: np.ndarray, information: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The directions in which the score's variance changes most, and the change along each.

    Both matrices are in coordinates where the modelled covariance is the identity. The directions
    are ones that the information leaves uncorrelated, as those hardly disturb each other.
    """
    scales, axes = np.linalg.eigh(information)
    to_standard = axes / np.sqrt(scales)
    excesses, directions = np.linalg.eigh(to_standard.T @ departure @ to_standard)
    directions = to_standard @ directions
    modelled = np.square(directions).sum(axis=0)
    changes = (excesses / modelled).clip(-_MOST_REMOVED)
    largest = np.argsort(-np.abs(np.log1p(changes)))[:_MOST_FACTORS]
    kept = largest[np.abs(changes[largest]) >= _NEGLIGIBLE]
    return directions[:, kept], (changes * modelled)[kept]


def _sides(items: int) -> sparse.csr_array:
    """+1 and −1 for the two items of every pair, in the order of ``np.tril_indices``."""
    first, second = np.tril_indices(items, -1)
    return indicators(first, items) - indicators(second, items)


def _information_by_pair(fit: Linearised) -> sparse.csr_array:
    """What one vote of each row says of each pair's difference in skill: (row, pair).

    A vote sees only differences, so its information on the skills is Σ w (eᵢ − eⱼ)(eᵢ − eⱼ)ᵀ over
    the pairs of its items, where w is minus their entry.
    """
    contrast = fit.model.family.contrast
    on_skills = fit.response_covariance[: len(contrast), : len(contrast)]
    by_sides = np.einsum("is,ijr,jt->str", contrast, on_skills, contrast, optimize=True)
    one, other = np.tril_indices(len(by_sides), -1)
    shown = fit.model.counts.shown
    high = np.maximum(shown[one], shown[other])
    low = np.minimum(shown[one], shown[other])
    is_shown = low >= 0
    where = (np.nonzero(is_shown)[1], (high * (high - 1) // 2 + low)[is_shown])
    items = fit.model.n_items
    shape = (shown.shape[1], items * (items - 1) // 2)
    return sparse.csr_array((-by_sides[one, other][is_shown], where), shape)


def _item_scores(fit: Linearised, cluster: np.ndarray) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The score for each item's skill, of each unit that shares its cluster and of each cluster."""
    sizes = np.bincount(cluster + 1)[cluster + 1]
    shares = (cluster != ANONYMOUS) & (sizes > 1)
    contrast = fit.model.family.contrast
    unit_scores = indicators(fit.units.shown[:, shares].clip(0).T, fit.model.n_items)
    unit_scores.data = (fit.residuals[: len(contrast), shares].T @ contrast).ravel()
    unit_scores.sum_duplicates()  # What pads a short ranking has a score of 0.
    cluster_scores = indicators(cluster[shares], cluster.max() + 1).T @ unit_scores
    return unit_scores, cluster_scores.tocsr()


def _variances_added(
    fit: Linearised, cluster: np.ndarray, by_pair: sparse.csr_array, gaps: np.ndarray
) -> np.ndarray:
    """What each factor adds, at a variance of 1, to the variance of the score along each.

    It is the sum, over two different units of one cluster, of the product of their information
    between the two directions. `gaps` has each pair's difference in each factor's loadings.
    """
    products = (gaps[:, :, None] * gaps[:, None]).reshape(len(gaps), -1).astype(np.float32)
    named = cluster != ANONYMOUS
    amounts = fit.amounts[named]
    row = fit.units.row[named]
    rows = by_pair.shape[0]
    of_clusters = sparse.csr_array((amounts, (cluster[named], row)), (cluster.max() + 1, rows))
    of_units = sparse.diags_array(np.sqrt(np.bincount(row, amounts**2, rows)))

    def squares(information: sparse.csr_array) -> np.ndarray:
        parts = _in_parts(information.astype(np.float32))
        return np.sum([np.square(part @ products).sum(axis=0, dtype=float) for part in parts], 0)

    total = squares(of_clusters @ by_pair) - squares((of_units @ by_pair).tocsr())
    return total.reshape(gaps.shape[1], -1)


def _fourth_powers(scores: sparse.csr_array, whiten: np.ndarray) -> float:
    """The sum of the fourth powers of the lengths of the whitened scores."""
    return sum((np.square(part @ whiten).sum(axis=1) ** 2).sum() for part in _in_parts(scores))


def _in_parts(matrix: sparse.csr_array) -> Iterator[sparse.csr_array]:
    """A few rows at a time, so that their product with a dense matrix stays small."""
    for start in range(0, matrix.shape[0], _ROWS_HELD):
        yield matrix[start : start + _ROWS_HELD]
