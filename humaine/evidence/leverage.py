"""How much of each cluster's own score a fit has absorbed.

A fit bends towards each cluster, so its residuals are smaller than its errors. Flipping them as
they are would find differences that are not there, wherever the fit has many values for its
clusters. This is the leverage that Bell and McCaffrey (2002) correct for.
"""

from math import prod

import numpy as np
from scipy import sparse

from humaine.evidence.null_fit import NullFit

_LEAST_KEPT = 0.01
_WANTED_SCORES = 10_000  # Over units and probes. The share is then known to about 1%.
_MOST_VALUES = 2_000_000


def kept_share(
    fit: NullFit,
    tested: sparse.csr_array,
    scores: sparse.csr_array,
    amounts: sparse.csr_array,
    rng: np.random.Generator,
) -> float:
    """The share of the variance of the units' effective scores that is left after a fit.

    Each probe is a wild bootstrap. It takes the units' `scores` (unit, predictor × row), each with
    a random sign, as the errors of a new study. It fits them by one Newton step, and compares the
    scores before and after, along a random direction of the `tested` effects. `amounts` has the
    weight of the units' votes: (unit, row).
    """
    link = fit.layout.link
    n_units, n_rows = amounts.shape
    affordable = _MOST_VALUES // scores.nnz
    probes = int(np.clip(min(_WANTED_SCORES // n_units, affordable), 1, 64))

    direction = tested @ rng.standard_normal((tested.shape[1], probes))
    direction -= fit.jacobian @ fit.solve(fit.cross_information.T @ direction)
    along = link @ direction  # (predictor × row, probe)

    signs = random_signs((n_units, probes), rng)
    before = signs * (scores @ along.astype(np.float32))

    step = fit.solve(fit.jacobian.T @ (link.T @ (scores.T @ signs)))
    moved = link @ (fit.jacobian @ step)
    shape = (-1, n_rows, probes)
    change_in_mean = np.einsum("pqr,qrk->prk", fit.information.of_a_vote, moved.reshape(shape))
    absorbed = (along.reshape(shape) * change_in_mean).sum(axis=0)
    after = before - amounts @ absorbed.astype(np.float32)

    share = np.square(after, dtype=float).sum() / max(np.square(before, dtype=float).sum(), 1e-300)
    return float(np.clip(share, _LEAST_KEPT, 1))


def random_signs(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Each is 1 or −1, from one random bit."""
    size = prod(shape)
    bits = np.unpackbits(rng.integers(256, size=size // 8 + 1, dtype=np.uint8), count=size)
    return (2 * bits.astype(np.float32) - 1).reshape(shape)
