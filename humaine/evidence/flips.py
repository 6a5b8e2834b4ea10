"""Does an axis matter? A sign-flip score test on whole clusters."""

import numpy as np

from humaine.evidence.leverage import absorbed_share
from humaine.model import Ballots, Model
from humaine.model.cholesky import cholesky, solve
from humaine.model.clusters.sandwich import rater_scores, sandwich, unit_of
from humaine.model.newton import Prior, find_mode

FLIPS = 999
_FLIPPED_RATERS = 1000
_MOST_LIGHT = 20_000
_PINNED = 1e-6  # A prior sd that holds a block at zero.
_UNSHRUNK = 1.0


def flips_for(tests: int) -> int:
    """With more than 25 tests, 999 flips could hardly give an adjusted p-value of 0.05."""
    return max(FLIPS, 40 * tests)


def can_be_tested(model: Model, index: int) -> bool:
    """Whether the axis splits the raters in a way that the other axes do not."""
    cells = model.counts.cells
    columns = [axis.contrasts[axis.positions(cells)] for axis in model.axes]
    own = columns.pop(index)
    others = np.hstack([np.ones((len(own), 1)), *columns])
    return bool(np.linalg.matrix_rank(np.hstack([others, own])) > np.linalg.matrix_rank(others))


def flip_test(
    model: Model,
    index: int,
    near: tuple[np.ndarray, np.ndarray],
    rng: np.random.Generator,
    flips: int = FLIPS,
) -> float:
    """The p-value of the model's axis at `index`.

    `near` is a latent vector and scales of the whole model, from which the fit without it starts.
    """
    model, latent, axis = model.weighted, model.latent, model.axes[index]
    # Shrunk offsets would leave part of a correlated axis's real effect in the residuals.
    scales, start = np.maximum(near[1], _UNSHRUNK), near[0].copy()
    tested = latent.blocks_of("offset")[index]
    crossed = zip(latent.blocks_of("interaction"), model.spec.interacting, strict=True)
    for block in (tested, *(block for block, pair in crossed if axis.name in pair)):
        scales[block], start[latent.blocks[block].span] = _PINNED, 0
    prior = latent.prior(scales)
    expansion, posterior = find_mode(model.folded, prior, model.folded.expansion(start), 0.1)
    projection = _projection(expansion.information, prior, latent.blocks[tested].span)
    total = projection @ expansion.gradient
    units = unit_of(model, axis.positions(model.counts.cells)[model.counts.cell])
    flipped = _flip(model, units, expansion.point, projection, flips, rng)
    fitted = (model, units, expansion.point, posterior, prior)
    flipped /= np.sqrt(1 - absorbed_share(*fitted, projection, rng.spawn(1)[0]))
    # Flipping no cluster, or all of them, ties with the real total; rounding must not break that.
    as_long = np.square(flipped).sum(axis=1) >= (1 - 1e-9) * total @ total
    return (1 + int(as_long.sum())) / (1 + flips)


def _projection(information: np.ndarray, prior: Prior, span: slice) -> np.ndarray:
    """The map from a score to the block's part of it, less what the rest of the fit explains."""
    rest = np.delete(np.arange(len(information)), span)
    precision = information[np.ix_(rest, rest)] + np.diag(prior.precision[rest])
    projection = np.eye(len(information))[span]
    projection[:, rest] = -solve(cholesky(precision), information[rest, span]).T
    return projection


def _flip(
    model: Model,
    units: Ballots,
    point: np.ndarray,
    projection: np.ndarray,
    flips: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Totals of the projected scores, with each rater's sign drawn at random.

    The busiest raters are flipped one by one. The flipped total of the many others, and of
    anonymous votes, is Gaussian with the sandwich covariance. Of very many raters, a sample that
    is even in their numbers of votes gives that.
    """
    residuals = model.residuals(point)
    busy = np.bincount(units.rater[units.named], (units.count * units.weight)[units.named])
    heavy, light = np.split(np.argsort(-busy, kind="stable"), [_FLIPPED_RATERS])
    heavy, some = np.sort(heavy), np.sort(light[:: 1 + len(light) // _MOST_LIGHT])
    scores = rater_scores(model, units, residuals, np.r_[heavy, some])
    each = scores[heavy] @ (model.latent.basis @ projection.T)
    totals = rng.choice([-1.0, 1.0], (flips, len(heavy))) @ each
    if len(light) or not units.named.all():
        stretch = np.sqrt(busy[light].sum() / (busy[some].sum() or 1))
        outer = sandwich(model, units, residuals, stretch * scores[some])
        variances, directions = np.linalg.eigh(projection @ outer @ projection.T)
        totals += (rng.standard_normal(totals.shape) * np.sqrt(variances.clip(0))) @ directions.T
    return totals


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment. NaN marks a test that was not made."""
    made = np.flatnonzero(~np.isnan(p_values))
    order = made[np.argsort(p_values[made], kind="stable")]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
