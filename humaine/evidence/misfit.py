"""Predicted against observed outcomes: by side, by pair and by cell.

A large study shows any misfit for certain, so a check fails only when the misfit is both clear
and large enough to matter. Every test allows for each kind of cluster that the votes name.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from humaine.errors import option
from humaine.evidence.record import Check, judged, skipped
from humaine.evidence.units import shared_kinds
from humaine.evidence.wording import noun
from humaine.inference import Posterior
from humaine.model import Model
from humaine.model.clusters.crossed import overlaps
from humaine.model.clusters.kinds import outermost
from humaine.model.counts import ANONYMOUS, distinct


class _Bar(NamedTuple):
    """A misfit fails if its p-value is under `level`, and it is a share of over `size`."""

    level: float
    size: float


_SIDE_BAR = _Bar(level=0.01, size=0.01)
_BIN_BAR = _Bar(level=0.001, size=0.02)


@dataclass(frozen=True, eq=False)
class Residuals:
    """Observed minus predicted, for one vote of each ballot.

    Attributes
    ----------
    model
        With each vote at its working weight, so that a busy rater does not look like misfit.
    points
        The share of the points that each item shown got: (side, ballot).
    ties
        Whether it was a tie, or the middle grade. It is None if no vote is.
    """

    model: Model
    points: np.ndarray
    ties: np.ndarray | None

    @classmethod
    def of(cls, posterior: Posterior) -> "Residuals":
        """At the posterior mean."""
        model = posterior.model.weighted
        contrast = model.family.contrast
        residuals = model.residuals(posterior.mean)
        points = contrast.T @ residuals[: len(contrast)] / 2
        has_ties = (model.counts.ballot_grades == 0).any()
        return cls(model, points, residuals[1] if has_ties else None)

    @cached_property
    def clusterings(self) -> list[tuple[int, np.ndarray]]:
        """The `overlaps` of all kinds of cluster. Without any, each vote is its own."""
        ballots = self.model.counts.ballots
        ids = [ballots.clusters[kind] for kind in outermost(ballots, shared_kinds(self.model))]
        return list(overlaps(ids or [np.full(len(ballots.row), ANONYMOUS)]))


def side_bias(residuals: Residuals, sided: bool) -> Check:
    """Whether the item shown first wins more, or less, than the model explains."""
    name = "side bias"
    model = residuals.model
    ballots = model.counts.ballots
    grades = model.counts.ballot_grades
    if not sided or not grades.any():
        return skipped(name, f"The {noun(model)} do not say that one side beat the other.")
    amount = ballots.count * ballots.weight
    share = amount @ (grades > 0) / (amount @ (grades != 0))
    found = f"The item shown first won {share:.1%} of the decided {noun(model)}"
    if model.has_position:
        return Check(name, "pass", float(share), f"{found}, and the model allows for the side.")

    one_bin = np.zeros((1, len(amount)), dtype=int)
    sums = _Sums.of(residuals, one_bin, residuals.points[:1])
    p_value = chdtrc(1, sums.total[0] ** 2 / max(sums.largest_variance[0], 1e-300))
    excess = sums.total[0] / amount.sum()
    found += f", and its share of the points is {100 * excess:+.1f} points from the model's"
    if share == 1:
        advice = "If the winner is simply listed first, name the columns winner and loser."
    else:
        advice = f"To take the side out of the scores, use {option('position', True)}."
    return _verdict(name, _SIDE_BAR, p_value, abs(excess), share, found, advice)


def misfit(residuals: Residuals) -> Iterator[Check]:
    """The checks of wins and ties by pair, and of wins by cell."""
    yield _wins_by_pair(residuals)
    yield _ties_by_pair(residuals)
    yield _wins_by_group(residuals)


def _wins_by_pair(residuals: Residuals) -> Check:
    name = "wins by pair"
    counts = residuals.model.counts
    if counts.placed is not None:
        return skipped(name, f"The rankings are fitted whole, by {residuals.model.family.name}.")
    a, b = counts.shown[:, counts.ballots.row]
    of_lower_item = np.sign(b - a) * residuals.points[:1]
    advice = "Some pairs do not follow one order of skills, so read scores as an average."
    if "pair" in residuals.model.spec.without:
        advice += ' To let each pair speak for itself, take "pair" out of the setting without.'
    found = "Pairs' shares of the points"
    return _binned_check(name, residuals, _pairs(residuals), of_lower_item, found, advice)


def _ties_by_pair(residuals: Residuals) -> Check:
    name = "ties by pair"
    model = residuals.model
    ties = "middle grades" if noun(model) == "grades" else "ties"
    if residuals.ties is None:
        return skipped(name, f"The {noun(model)} have no {ties}.")
    if noun(model) == "rankings":
        # Two unpopular items are often both left unranked, which is no fault of the scores.
        return skipped(name, "In rankings, a tie is a shared place and not a choice on one pair.")
    advice = (
        f"Some pairs have more {ties} than their skills explain, since the model has one rate "
        "of ties, ν, for all pairs."
    )
    found = f"Pairs' shares of {ties}"
    return _binned_check(name, residuals, _pairs(residuals), residuals.ties[None], found, advice)


def _wins_by_group(residuals: Residuals) -> Check:
    """Each group has offsets of its own, so only their combinations can misfit."""
    name = "wins by group"
    counts = residuals.model.counts
    columns = residuals.model.spec.cell_columns
    if len(columns) < 2:
        return skipped(name, "The model has no two axes whose groups could interact.")
    item_in_cell = counts.cell.astype(np.int64) * len(counts.items) + counts.shown.clip(0)
    bins = distinct(item_in_cell.size, item_in_cell.ravel())[0].reshape(item_in_cell.shape)
    found = f"By {' × '.join(columns)}, items' shares of the points"
    advice = (
        "The groups' offsets do not add up: the effect of one axis depends on another. Compare "
        "the scores with the weighted ones in adjustment.csv, or use "
        f"{option('interactions', True)}."
    )
    bins = bins[:, counts.ballots.row]
    return _binned_check(name, residuals, bins, residuals.points, found, advice)


def _pairs(residuals: Residuals) -> np.ndarray:
    """A number for each ballot's pair, whichever item was shown first: (1, ballot)."""
    counts = residuals.model.counts
    pair, _ = distinct(len(counts.cell), counts.shown.min(axis=0), counts.shown.max(axis=0))
    return pair[None, counts.ballots.row]


def _binned_check(
    name: str, residuals: Residuals, bins: np.ndarray, values: np.ndarray, what: str, advice: str
) -> Check:
    p_value, size = _excess(residuals, bins, values)
    if not size:
        return Check(name, "pass", 0.0, f"{what} miss the model's by no more than chance would.")
    found = f"{what} miss the model's by {100 * size:.1f} points beyond chance"
    return _verdict(name, _BIN_BAR, p_value, size, size, found, advice)


def _verdict(
    name: str, bar: _Bar, p_value: float, size: float, figure: float, found: str, advice: str
) -> Check:
    """A check that passes says why it does."""
    is_clear = p_value < bar.level
    failed = is_clear and size > bar.size
    found += " (p < 0.001)." if p_value < 0.001 else f" (p = {p_value:.3f})."
    if not is_clear:
        found += f" That is not clear enough to fail, which takes p < {bar.level:g}."
    elif not failed:
        found += f" That is clear, but under the {100 * bar.size:.1f} points that would matter."
    return judged(name, failed, figure, found, advice)


def _excess(residuals: Residuals, bins: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """A p-value for misfit over the bins, and its root mean square beyond chance.

    If the model is right, two residuals in one bin are uncorrelated unless they share a cluster.
    So the statistic sums only the products of those that share none, each bin over its size
    (after Zheng 1996). Its reference is the χ² with the same variance (Satterthwaite 1946).
    """
    ballots = residuals.model.counts.ballots
    is_shown = values != 0  # What pads a short ranking has no residual.
    size = np.bincount(bins.ravel(), (is_shown * ballots.count * ballots.weight).ravel())
    scale = 1 / np.where(size > 0, size, 1)
    sums = _Sums.of(residuals, bins, values)
    products = scale @ sums.products
    variance = 2 * scale**2 @ (sums.largest_variance**2 - sums.fourth_powers).clip(0)
    if min(products, variance) < 1e-12:
        return 1.0, 0.0

    freedom = 2 * (scale @ sums.largest_variance) ** 2 / variance
    p_value = chdtrc(freedom, freedom + products * np.sqrt(2 * freedom / variance))
    n_products = scale @ _Sums.of(residuals, bins, is_shown).products
    if n_products < 1e-12:
        return 1.0, 0.0
    return float(p_value), float(np.sqrt(products / n_products))


class _Sums(NamedTuple):
    """Of the weighted residuals in each bin.

    Attributes
    ----------
    total
        Their sum.
    variance
        Its cluster-robust variance: the sum of the products of those that share a cluster.
    largest_variance
        That, or the variance by any one kind of cluster if it is larger. A variance over several
        kinds has a term taken off, and so can be too small by chance.
    fourth_powers
        Σ cluster's total⁴, for the kind where that is largest.
    """

    total: np.ndarray
    variance: np.ndarray
    largest_variance: np.ndarray
    fourth_powers: np.ndarray

    @classmethod
    def of(cls, residuals: Residuals, bins: np.ndarray, values: np.ndarray) -> "_Sums":
        """`bins` and `values` have a column for each ballot, and a row for each bin it is in."""
        ballots = residuals.model.counts.ballots
        n_bins = int(bins.max()) + 1
        each = ballots.weight * values
        signs = np.array([sign for sign, _ in residuals.clusterings])
        squares, fourths = np.stack(
            [_power_sums(ids, ballots.count, bins, each) for _, ids in residuals.clusterings], 1
        )
        total = np.bincount(bins.ravel(), (ballots.count * each).ravel(), n_bins)
        variance = signs @ squares
        return cls(total, variance, np.maximum(variance, squares.max(axis=0)), fourths.max(axis=0))

    @property
    def products(self) -> np.ndarray:
        """The sum of the products of residuals that share no cluster."""
        return self.total**2 - self.variance


def _power_sums(
    ids: np.ndarray, count: np.ndarray, bins: np.ndarray, each: np.ndarray
) -> np.ndarray:
    """For each bin, Σ total² and Σ total⁴ over the clusters. A vote without an id is its own."""
    n_bins = int(bins.max()) + 1
    has_id = ids != ANONYMOUS
    where = (np.tile(ids[has_id], len(bins)), bins[:, has_id].ravel())
    totals = sparse.csr_array(((count * each)[:, has_id].ravel(), where), (ids.max() + 1, n_bins))

    bin_of = np.r_[totals.indices, bins[:, ~has_id].ravel()]
    square = np.r_[totals.data, each[:, ~has_id].ravel()] ** 2
    times = np.r_[np.ones(totals.nnz), np.tile(count[~has_id], len(bins))]
    return np.array([np.bincount(bin_of, times * power, n_bins) for power in (square, square**2)])
