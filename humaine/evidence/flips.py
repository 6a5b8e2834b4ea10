"""A score test that flips the signs of whole clusters (Hemerik, Goeman and Finos 2020).

Under the null hypothesis, each cluster's score for the tested effects is as likely to point one
way as the other. So the real total of the scores is compared with totals under random signs.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from humaine.evidence.leverage import kept_share, random_signs
from humaine.evidence.null_fit import LOG_SHARPNESS_SD, NullFit
from humaine.model import Ballots, Model
from humaine.model.products import add_signed_rows

FLIPS = 999
_BUNDLES = 256
_FEWEST_PIECES = 2000
_HANDICAP = 0.5  # In standard deviations.
_TAIL = 50  # So many of the longest flipped totals describe the tail beyond them.

# From totals of the scores (effect, total) to one or more sets of contrasts (contrast, total).
Contrasts = Callable[[np.ndarray], list[np.ndarray]]


@dataclass(frozen=True, eq=False)
class Flips:
    """The independent pieces of evidence, or *units*, and the signs that they get.

    The units are summed into a few hundred bundles, each unit with a random sign. Flipping the
    bundles gives the totals the covariance that flipping each unit would give, at a cost that does
    not grow with the number of units.

    Attributes
    ----------
    n_clusters
        The number of clusters, in which each anonymous vote counts as one.
    amounts
        The weight of each unit's votes: (unit, row). Each ballot has an entry of its own.
    statistics
        The sufficient statistics of one vote, for each entry of `amounts`: (entry, predictor).
    bundle, sign
        The bundle that each unit goes into, and the sign with which it is added.
    flipped
        The sign of each bundle in each flip: (bundle, flip).
    """

    n_clusters: int
    amounts: sparse.csr_array
    statistics: np.ndarray
    bundle: np.ndarray
    sign: np.ndarray
    flipped: np.ndarray

    @classmethod
    def of(cls, model: Model, ballots: Ballots, rng: np.random.Generator) -> "Flips":
        """For the model's `ballots`, with the clusters to flip in the place of raters."""
        by_ballot = _units(ballots)
        entries = (by_ballot.data.astype(np.float32), ballots.row[by_ballot.indices])
        n_units = by_ballot.shape[0]
        amounts = sparse.csr_array((*entries, by_ballot.indptr), (n_units, len(model.totals)))
        outcome = ballots.outcome[by_ballot.indices]

        # Units are dealt out by size, so that the largest never share a bundle.
        bundle = np.empty(n_units, dtype=np.int64)
        bundle[np.argsort(-by_ballot.sum(axis=1), kind="stable")] = np.arange(n_units) % _BUNDLES
        return cls(
            ballots.n_raters,
            amounts,
            statistics=model.family.statistics.astype(np.float32).take(outcome, axis=0),
            bundle=bundle,
            sign=random_signs((n_units,), rng),
            flipped=random_signs((_BUNDLES, FLIPS), rng),
        )

    def scores(self, expected: np.ndarray) -> sparse.csr_array:
        """The derivative of each unit's log-likelihood: (unit, predictor × row).

        `expected` is the mean of one vote's statistics: (predictor, row).
        """
        amounts = self.amounts
        n_predictors, n_rows = expected.shape
        values = np.empty(self.statistics.shape, dtype=np.float32)
        columns = np.empty(self.statistics.shape, dtype=np.int32)
        for k, mean in enumerate(expected.astype(np.float32)):
            values[:, k] = amounts.data * (self.statistics[:, k] - mean.take(amounts.indices))
            columns[:, k] = k * n_rows + amounts.indices
        starts = (n_predictors * amounts.indptr).astype(np.int32)
        shape = (amounts.shape[0], expected.size)
        return sparse.csr_array((values.ravel(), columns.ravel(), starts), shape)


def _units(ballots: Ballots) -> sparse.csr_array:
    """The weight of each unit's ballots. A named cluster is a unit, and so is an anonymous vote.

    Anonymous votes come as counts, which can be in the millions. So a count of n is cut into k
    pieces only, and a piece counts √(n / k) times, which keeps the variance of their sum.
    """
    named = np.flatnonzero(ballots.named)
    anonymous = np.flatnonzero(~ballots.named)
    most_pieces = 1 + _FEWEST_PIECES // max(len(anonymous), 1)
    pieces = np.minimum(ballots.count[anonymous], most_pieces)
    times = np.r_[ballots.count[named], np.sqrt(ballots.count[anonymous] / pieces).repeat(pieces)]
    unit = np.r_[ballots.rater[named], ballots.n_named + np.arange(pieces.sum())]
    ballot = np.r_[named, anonymous.repeat(pieces)]
    return sparse.csr_array((times * ballots.weight[ballot], (unit, ballot)))


def flip_test(
    fit: NullFit,
    tested: sparse.csr_array,
    contrasts: Contrasts,
    flips: Flips,
    rng: np.random.Generator,
    doubt: np.ndarray | None = None,
) -> float:
    """The p-value for adding the effects whose design is `tested` to the null `fit`.

    With Z for that design, X for the fit's own and W for the information, a score s of the slots
    becomes Zᵀs − ZᵀWX (XᵀWX + prior precision)⁻¹ Xᵀs. That is Neyman's effective score, which is
    free of what the fit explains. A statistic is the sum of squares of one set of its `contrasts`.

    `doubt` is a score of the slots that the null hypothesis could give too. The flipped totals
    each get a standard normal multiple of it.
    """
    position = fit.position
    n_fitted = len(position.point)
    by_unit = flips.scores(position.votes.expected)
    designs = sparse.hstack([fit.jacobian, tested], "csr")

    # The rows are the bundles' scores, then the doubt, and last the real total.
    scores = np.zeros((_BUNDLES + 2, designs.shape[1]))
    add_signed_rows(scores, flips.bundle, flips.sign, by_unit, fit.layout.link, designs)
    scores[:_BUNDLES, fit.regression.n_linear : n_fitted] += _prior_scores(fit, rng)
    if doubt is not None:
        scores[-2] = doubt @ designs
    scores[-1] = np.append(position.gradient, position.votes.score @ tested)

    explained = (tested.T.tocsr() @ fit.cross_information) @ fit.solve(scores[:, :n_fitted].T)
    effective = (scores[:, n_fitted:].T - explained).astype(np.float32)
    bundles = effective[:, :_BUNDLES]
    bundles /= np.sqrt(kept_share(fit, tested, by_unit, flips.amounts, rng))
    if doubt is not None:
        multiples = rng.standard_normal(_BUNDLES, dtype=np.float32) / _BUNDLES**0.5
        bundles += np.outer(effective[:, -2], multiples)

    drawn = np.array([_statistic(contrast, flips.flipped) for contrast in contrasts(effective)])
    extreme = _most_extreme(drawn)
    return max(_p_value(extreme[0], extreme[1:]), 0.5 ** min(flips.n_clusters - 1, 1000))


def _prior_scores(fit: NullFit, rng: np.random.Generator) -> np.ndarray:
    """Noise with the variance of the prior's score for each log sharpness: (bundle, value).

    The prior holds a sharpness back a little. With two items nothing else is left to find, and
    without this noise the test would find that.
    """
    n_values = len(fit.position.point) - fit.regression.n_linear
    return rng.standard_normal((_BUNDLES, n_values)) / LOG_SHARPNESS_SD / np.sqrt(_BUNDLES)


def _statistic(contrasts: np.ndarray, flipped: np.ndarray) -> np.ndarray:
    """The sum of squares of the real total, which is the last column, and then of each flip."""
    bundles = contrasts[:, :_BUNDLES]
    if len(bundles) > _BUNDLES:  # It is then quicker to take ‖B s‖² as sᵀ (BᵀB) s.
        squares = np.einsum("bf,bf->f", flipped, (bundles.T @ bundles) @ flipped)
    else:
        totals = bundles @ flipped
        squares = np.einsum("cf,cf->f", totals, totals)
    return np.append(np.square(contrasts[:, -1], dtype=float).sum(), squares)


def _most_extreme(drawn: np.ndarray) -> np.ndarray:
    """Of several statistics (statistic, total), the largest of each total, once standardised.

    The later statistics start behind, so that they take little of the first one's power.
    """
    mean = drawn[:, 1:].mean(axis=1, keepdims=True)
    sd = drawn[:, 1:].std(axis=1, keepdims=True).clip(1e-30)
    standardised = (drawn - mean) / sd
    standardised[1:] -= _HANDICAP
    return standardised.max(axis=0)


def _p_value(real: float, flipped: np.ndarray) -> float:
    """The share of totals that reach the real one. Past them all, their tail is extrapolated.

    The tail of a quadratic form is exponential in the end (Imhof 1961), and for more than two
    effects it falls ever faster on the way there, so the extrapolation errs towards a large p.
    """
    # Flipping no cluster, or all of them, ties with the real total. Rounding must not break that.
    reaching = int((flipped >= real - 1e-3).sum())
    counted = (1 + reaching) / (1 + len(flipped))
    if reaching:
        return counted
    threshold, *tail = np.sort(flipped)[-_TAIL - 1 :]
    mean_excess = max(np.mean(tail) - threshold, 1e-3)
    return min(counted, _TAIL / len(flipped) * float(np.exp((threshold - real) / mean_excess)))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's (1979) step-down adjustment. NaN marks a test that was not made."""
    made = np.flatnonzero(~np.isnan(p_values))
    order = made[np.argsort(p_values[made], kind="stable")]
    tests_left = np.arange(len(order), 0, -1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * tests_left)
    return np.minimum(adjusted, 1)
