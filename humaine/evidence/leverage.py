"""How much of each cluster's own score a fit has absorbed.

A fit bends towards each cluster, so its residuals are smaller than its errors. Flipping them as
they are would find differences that are not there, wherever the fit has many values for its
clusters. This is the leverage that Bell and McCaffrey (2002) correct for.
"""

import numpy as np
from scipy import sparse

from humaine.evidence.null_fit import NullFit
from humaine.model import Ballots

_LEAST_KEPT = 0.01
_WANTED_SCORES = 10_000  # Over units and probes. The share is then known to about 1%.
_MOST_VALUES = 2_000_000


def kept_share(
    fit: NullFit,
    tested: sparse.csr_array,
    residuals: np.ndarray,
    ballots: Ballots,
    amounts: sparse.csr_array,
    rng: np.random.Generator,
) -> float:
    """The share of the variance of the units' effective scores that is left after a fit.

    Each probe is a wild bootstrap. It takes the residuals (predictor, ballot), with a random sign
    for each unit of `amounts` (unit, ballot), as the errors of a new study. It fits them by one
    Newton step, and compares the scores before and after, along a random direction of the
    `tested` effects.
    """
    layout = fit.layout
    linear = fit.linear
    n_units = amounts.shape[0]
    affordable = _MOST_VALUES // residuals.size
    probes = int(np.clip(min(_WANTED_SCORES // n_units, affordable), 1, 64))

    direction = tested @ rng.standard_normal((tested.shape[1], probes))
    direction -= linear.jacobian @ linear.solve(linear.cross_information.T @ direction)
    along = layout.predictors(direction)  # (predictor, row, probe)

    signs = rng.choice([-1.0, 1.0], (n_units, probes))
    before = signs * (amounts @ np.einsum("pb,pbk->bk", residuals, along[:, ballots.row]))

    n_ballots = len(ballots.row)
    in_row = sparse.csc_array(
        (np.ones(n_ballots), ballots.row, np.arange(n_ballots + 1)), (len(layout.totals), n_ballots)
    )
    signed = amounts.T @ signs
    errors = np.array([in_row @ (residual[:, None] * signed) for residual in residuals])
    step = linear.solve(linear.jacobian.T @ layout.to_slots(errors))
    moved = layout.predictors(linear.jacobian @ step)
    absorbed = (along * np.einsum("pqr,qrk->prk", linear.information.of_a_vote, moved)).sum(axis=0)
    after = before - amounts @ absorbed[ballots.row]

    share = np.square(after).sum() / max(np.square(before).sum(), 1e-300)
    return float(np.clip(share, _LEAST_KEPT, 1))
