"""How far the errors of two dimensions go together, when the same raters voted on both.

Each dimension is fitted by itself. A rater who overrates an item on one dimension tends to do so
on the other, so the difference between the two scores is surer than two separate errors suggest.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from humaine.inference import Posterior
from humaine.model.clusters.crossed import overlaps
from humaine.model.counts import ANONYMOUS, COMPARISON, distinct
from humaine.ranking.change import Correlation


class _Residuals(NamedTuple):
    """What each ballot says of each item beyond the fit, and its id of each kind, or −1."""

    values: sparse.csr_array  # (ballot, item)
    ids: dict[str, np.ndarray]


def error_correlation(first: Posterior, second: Posterior) -> Correlation:
    """For each item of both dimensions, the correlation between its two errors.

    To first order, an item's error is proportional to the sum of the weighted residuals of its
    votes. The variances of the two sums and their covariance are cluster-robust, as in seemingly
    unrelated estimation (Weesie 1999).
    """
    items = pd.Index(first.model.counts.items).intersection(pd.Index(second.model.counts.items))
    kinds = dict.fromkeys(
        [COMPARISON, *first.model.dependence.kinds, *second.model.dependence.kinds]
    )
    one = _residuals(first, items, list(kinds))
    other = _residuals(second, items, list(kinds))
    covariance = _sum_of_products(one, other)
    variances = _variance(first, one) * _variance(second, other)
    correlation = covariance / np.sqrt(np.where(variances > 0, variances, np.inf))
    degrees = min(_degrees_of_freedom(first), _degrees_of_freedom(second))
    # Each fit also learns its own variance components. That adds an error which the two do not
    # share, of the order of 1 / degrees of the variance (Kackar and Harville 1984).
    correlation *= 1 - 1 / degrees
    return Correlation(pd.Series(correlation.clip(-1, 1), items), degrees)


def _degrees_of_freedom(posterior: Posterior) -> float:
    """Satterthwaite's, from each kind of cluster's number and its share of the variance."""
    clusters = posterior.model.counts.ballots.clusters
    shares = posterior.model.dependence.shares
    # The clusters are numbered from 0, so the highest number is one less than their count.
    inverse = sum(share**2 / max(clusters[kind].max(), 1) for kind, share in shares.items())
    return 1 / inverse if inverse else np.inf


def _residuals(posterior: Posterior, items: pd.Index, kinds: Sequence[str]) -> _Residuals:
    model = posterior.model.weighted
    counts = model.counts
    ballots = counts.ballots
    contrast = model.family.contrast  # (predictor, item shown)
    by_predictor = model.residuals(posterior.mean)[: len(contrast)]
    by_side = contrast.T @ by_predictor * ballots.count * ballots.weight
    shown = counts.shown[:, ballots.row]
    side, ballot = np.nonzero(shown >= 0)
    entries = (by_side[side, ballot], (ballot, shown[side, ballot]))
    values = sparse.csr_array(entries, shape=(len(ballots.row), len(counts.items)))
    ids = {kind: ballots.links[kind] for kind in kinds if kind in ballots.links}
    return _Residuals(values[:, pd.Index(counts.items).get_indexer(items)], ids)


def _variance(posterior: Posterior, residuals: _Residuals) -> np.ndarray:
    """Inside one dimension, votes also go together by clusters that the other does not have."""
    clusters = posterior.model.counts.ballots.clusters
    ids = {kind: clusters[kind] for kind in posterior.model.dependence.kinds} | residuals.ids
    ids["ballot"] = np.arange(residuals.values.shape[0])
    own = _Residuals(residuals.values, ids)
    return _sum_of_products(own, own).clip(0)


def _sum_of_products(one: _Residuals, other: _Residuals) -> np.ndarray:
    """For each item, Σ residual × residual over the pairs of ballots that share any id."""
    ids = [np.append(one.ids[kind], other.ids[kind]) for kind in one.ids if kind in other.ids]
    n_first = one.values.shape[0]
    total = np.zeros(one.values.shape[1])
    for sign, clusters in overlaps(ids):
        ballot = np.flatnonzero(clusters != ANONYMOUS)
        cluster, examples = distinct(len(ballot), clusters[ballot])
        entries = (np.ones(len(ballot)), (cluster, ballot))
        member = sparse.csc_array(entries, shape=(len(examples), len(clusters)))
        products = (member[:, :n_first] @ one.values) * (member[:, n_first:] @ other.values)
        total += sign * products.sum(axis=0)
    return total
