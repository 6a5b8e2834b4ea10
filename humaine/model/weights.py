"""Sampling weights, split into a part between cells and a part inside them.

A population sets the share of each cell, so the likelihood needs only the part inside: each weight
divided by its cell's mean (Pfeffermann and Sverchkov 1999). The part between cells is kept for the
population ``sample``. The fit is thus the same whichever population is chosen, and whenever.
"""

from dataclasses import replace

import numpy as np

from humaine.model.counts import RANKING, Counts


def with_weights_inside_cells(counts: Counts) -> Counts:
    """The same votes, with each cell's mean weight moved from its ballots to `cell_weight`."""
    ballots = counts.ballots
    if len(counts.cells) == 1 or not np.ptp(ballots.weight):
        return counts
    cell_weight = _mean_weights(counts)
    if not np.ptp(cell_weight):
        return counts
    inside = ballots.weight / cell_weight[counts.cell[ballots.row]]
    inside /= np.average(inside, weights=ballots.count)
    if np.allclose(inside, 1, rtol=1e-6):  # Rounding must not pass for unequal weights.
        inside = np.ones(len(inside))
    return replace(counts.with_ballots(weight=inside), cell_weight=cell_weight)


def _mean_weights(counts: Counts) -> np.ndarray:
    """Each cell's mean weight, shrunk on the log scale towards the mean of all.

    A rater who is alone in a cell would otherwise lose their whole weight, along with whatever it
    corrects for beyond the axes. The cell's own mean counts for τ² / (τ² + σ² / raters), where τ²
    and σ² are the variances of log weights between and inside cells (Bühlmann and Straub 1970).
    """
    ballots = counts.ballots
    if not ballots.n_named and RANKING in ballots.others:  # A ranking stands for its rater.
        counts = replace(counts, ballots=ballots.by(RANKING))
    share_of_rater, _ = counts.rater_shares
    raters = counts.by_cell(share_of_rater)
    n_raters = raters.sum()
    n_cells = len(raters)
    if n_raters < n_cells + 1:  # Nothing tells the two variances apart.
        return np.ones(n_cells)

    log_weight = np.log(ballots.weight)
    cell_log = counts.by_cell(share_of_rater * log_weight) / raters
    deviation = log_weight - cell_log[counts.cell[ballots.row]]
    inside = share_of_rater @ deviation**2 / (n_raters - n_cells)
    squares_between = raters @ (cell_log - np.average(cell_log, weights=raters)) ** 2
    between = (squares_between - (n_cells - 1) * inside) / (n_raters - raters @ raters / n_raters)
    if between <= 0:
        return np.ones(n_cells)

    credibility = between / (between + inside / raters)
    cell_mean = counts.by_cell(share_of_rater * ballots.weight) / raters
    return (cell_mean / np.average(cell_mean, weights=raters)) ** credibility
