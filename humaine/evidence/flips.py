"""A score test that flips the signs of whole clusters (Hemerik, Goeman and Finos 2020).

Under the null hypothesis, each cluster's score for the tested effects is as likely to point one
way as the other. So the real total of the scores is compared with totals under random signs.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from humaine.evidence.leverage import kept_share
from humaine.evidence.null_fit import LOG_SHARPNESS_SD, NullFit
from humaine.model import Ballots

FLIPS = 999
_BUNDLES = 256
_FEWEST_PIECES = 2000
_HANDICAP = 0.5  # In standard deviations.
_TAIL = 50  # So many of the longest flipped totals describe the tail beyond them.

# From totals of the scores (effect, total) to one or more statistics (statistic, total).
Statistics = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Units:
    """The independent pieces of evidence.

    `amounts` (unit, ballot) has the weight of each unit's ballots, and `bundles` (bundle, ballot)
    has signed sums of its rows.
    """

    ballots: Ballots
    amounts: sparse.csr_array
    bundles: sparse.csr_array

    @classmethod
    def of(cls, ballots: Ballots, rng: np.random.Generator) -> "Units":
        """Each named cluster is a unit, and so is each anonymous vote.

        Anonymous votes come as counts, which can be in the millions. So a count of n is cut into
        k pieces only, and a piece counts √(n / k) times, which keeps the variance of their sum.
        """
        named = np.flatnonzero(ballots.named)
        anonymous = np.flatnonzero(~ballots.named)
        most_pieces = 1 + _FEWEST_PIECES // max(len(anonymous), 1)
        pieces = np.minimum(ballots.count[anonymous], most_pieces)
        times = np.r_[
            ballots.count[named], np.sqrt(ballots.count[anonymous] / pieces).repeat(pieces)
        ]
        unit = np.r_[ballots.rater[named], ballots.n_named + np.arange(pieces.sum())]
        ballot = np.r_[named, anonymous.repeat(pieces)]
        amounts = sparse.csr_array((times * ballots.weight[ballot], (unit, ballot)))
        return cls(ballots, amounts, _bundled(amounts, rng))


def _bundled(amounts: sparse.csr_array, rng: np.random.Generator) -> sparse.csr_array:
    """Sum the units into bundles, each unit with a random sign.

    Flipping a few hundred bundles gives the totals the covariance that flipping each unit would
    give, at a cost that does not grow with the number of units. Units are dealt out by size, so the
    largest never share a bundle.
    """
    largest_first = np.argsort(-amounts.sum(axis=1), kind="stable")
    bundle = np.arange(len(largest_first)) % _BUNDLES
    signs = rng.choice([-1.0, 1.0], len(bundle))
    return sparse.csr_array((signs, (bundle, largest_first)), (_BUNDLES, len(bundle))) @ amounts


def flip_test(
    fit: NullFit,
    tested: sparse.csr_array,
    statistics: Statistics,
    units: Units,
    rng: np.random.Generator,
    doubt: np.ndarray | None = None,
) -> float:
    """The p-value for adding the effects whose design is `tested` to the null `fit`.

    With Z for that design, X for the fit's own and W for the information, a score s of the slots
    becomes Zᵀs − ZᵀWX (XᵀWX + prior precision)⁻¹ Xᵀs. That is Neyman's effective score, which is
    free of what the fit explains.

    `doubt` is a score of the slots that the null hypothesis could give too. The flipped totals
    each get a standard normal multiple of it.
    """
    ballots = units.ballots
    linear = fit.linear
    statistic_of_vote = fit.layout.model.family.statistics.T[:, ballots.outcome]
    residuals = statistic_of_vote - fit.expected[:, ballots.row]
    bundles = _scores_of_bundles(fit, residuals, units)

    cross_information = tested.T.tocsr() @ linear.cross_information
    for_fit = (bundles @ linear.jacobian).toarray().T + _prior_scores(fit, rng)
    effective = (bundles @ tested).toarray().T - cross_information @ linear.solve(for_fit)
    real = fit.score @ tested - cross_information @ linear.solve(fit.gradient)

    effective /= np.sqrt(kept_share(fit, tested, residuals, ballots, units.amounts, rng))
    if doubt is not None:
        in_doubt = doubt @ tested - cross_information @ linear.solve(doubt @ linear.jacobian)
        effective += np.outer(in_doubt, rng.standard_normal(_BUNDLES) / np.sqrt(_BUNDLES))

    signs = rng.integers(2, size=(_BUNDLES, FLIPS), dtype=np.int8) * 2 - 1
    flipped = effective.astype(np.float32) @ signs
    drawn = statistics(np.column_stack([real.astype(np.float32), flipped])).astype(float)

    # Of several statistics the most extreme one counts, for the real total and each flipped one.
    # The later ones start behind, so that they take little of the first one's power.
    mean = drawn[:, 1:].mean(axis=1, keepdims=True)
    sd = drawn[:, 1:].std(axis=1, keepdims=True).clip(1e-30)
    standardised = (drawn - mean) / sd
    standardised[1:] -= _HANDICAP
    extreme = standardised.max(axis=0)
    return max(_p_value(extreme[0], extreme[1:]), 0.5 ** min(ballots.n_raters - 1, 1000))


def _scores_of_bundles(fit: NullFit, residuals: np.ndarray, units: Units) -> sparse.csr_array:
    """The derivative of each bundle's log-likelihood by the slots: (bundle, slot)."""
    bundles = units.bundles
    ballot = bundles.indices
    width = len(residuals)
    scores = (bundles.data * residuals[:, ballot]).T
    columns = units.ballots.row[ballot, None] * width + np.arange(width)
    shape = (_BUNDLES, fit.layout.link.shape[0])
    by_predictor = sparse.csr_array(
        (scores.ravel(), columns.ravel(), bundles.indptr * width), shape
    )
    return by_predictor @ fit.layout.link


def _prior_scores(fit: NullFit, rng: np.random.Generator) -> np.ndarray:
    """Noise with the variance of the prior's score for each log sharpness: (value, bundle).

    The prior holds a sharpness back a little. With two items nothing else is left to find, and
    without this noise the test would find that.
    """
    noise = rng.standard_normal((fit.regression.sharpened.shape[1], _BUNDLES))
    none = np.zeros((len(fit.x), _BUNDLES))
    return np.vstack([none, noise / LOG_SHARPNESS_SD / np.sqrt(_BUNDLES)])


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
