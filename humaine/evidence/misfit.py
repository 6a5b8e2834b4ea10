"""Predicted against observed outcomes: by side, by pair and by group.

A large study shows any misfit for certain, so a check fails only when the misfit is both clear
and big enough to matter.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from humaine.evidence.record import Check, judged, skipped
from humaine.inference import Posterior
from humaine.model import Ballots
from humaine.model.clusters.sandwich import too_few_raters
from humaine.model.counts import distinct
from humaine.model.newton import find_mode

_CLEAR = 0.001
_CLEAR_SIDE = 0.01
_MATTERS = 0.02
_MATTERS_SIDE = 0.01

# Each row's bin, and each ballot's residual there: once, or once for each item shown.
_Bins = list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Residuals:
    """Observed minus predicted per vote: points for each item shown, and ties if there are any."""

    posterior: Posterior
    points: np.ndarray
    ties: np.ndarray | None

    @classmethod
    def of(cls, posterior: Posterior) -> "Residuals":
        model, point = posterior.model.weighted, posterior.mean
        if model is not posterior.model and model.latent.dense and model.latent.size < 3000:
            # Vote for vote, busy clusters would look like misfit.
            prior = model.latent.prior(posterior.scales.mean(axis=0))
            point = find_mode(model.folded, prior, model.folded.expansion(point), 1)[1].mean
        contrast, residuals = model.family.contrast, model.residuals(point)
        ties = residuals[1] if (model.counts.ballot_grades == 0).any() else None
        return cls(posterior, contrast.T @ residuals[: len(contrast)] / 2, ties)

    def units(self, bins: np.ndarray) -> Ballots:
        """By the kind of cluster whose votes most often share one of the rows' bins."""
        ballots, asked = self.posterior.model.counts.ballots, self.posterior.model.spec.clusters

        def crowding(by: Ballots) -> float:
            together = distinct(int(by.named.sum()), by.rater[by.named], bins[by.row[by.named]])[0]
            sizes = np.bincount(together, by.count[by.named])
            return float(sizes @ (sizes - 1))

        kinds = [ballots, *(ballots.by(k) for k in ballots.others if asked is None or k in asked)]
        enough = [by for by in kinds if not too_few_raters(by)] or [ballots.anonymous()]
        return max(enough, key=crowding) if enough[1:] else enough[0]


def side_bias(found: Residuals, sided: bool) -> Check:
    """Whether the item shown first wins more, or less, than its skill explains."""
    model, ballots = found.posterior.model, found.posterior.model.counts.ballots
    ballots = ballots.anonymous() if too_few_raters(ballots) else ballots
    amount, grade = ballots.count * ballots.weight, model.counts.ballot_grades
    if not sided or not grade.any():
        return skipped("side bias", "The votes do not say that one side beat the other.")
    share = amount @ (grade > 0) / (amount @ (grade != 0))
    total = float(amount @ found.points[0])
    p = chdtrc(1, total**2 / max(ballots.rater_variance(found.points[0]), 1e-300))
    sentence = f"The item shown first won {share:.1%} of decided votes"
    if model.has_position:
        return skipped("side bias", f"{sentence}, and the model has a term for that.")
    excess = total / amount.sum()
    return judged(
        "side bias",
        p < _CLEAR_SIDE and abs(excess) > _MATTERS_SIDE,
        share,
        f"{sentence}; its share of points is {100 * excess:+.1f} points from what skills "
        f"predict ({_p_text(p)}).",
        "Add --position to take the side out of the scores."
        if share < 1
        else "If the winner is simply listed first, name the columns winner and loser.",
    )


def misfit(found: Residuals) -> Iterator[Check]:
    """Wins and ties, by pair and by group."""
    counts, points, ties = found.posterior.model.counts, found.points, found.ties
    groups = {name: number[counts.cell] for name, number in _partitions(found.posterior).items()}
    (a, b), items, paired = counts.shown[:2], len(counts.items), counts.placed is None
    pair = distinct(len(a), np.minimum(a, b), np.maximum(a, b))[0]
    no_ties = "The votes have no ties." * (ties is None)
    no_axes = "The model has no axes." * (not groups)
    yield _check(
        "wins by pair",
        found,
        {"pair": [(pair, np.sign(b - a)[counts.ballots.row] * points[0])]},
        "The votes are rankings." * (not paired),
        "Some pairs do not follow one order of skills, so scores are an average over opponents.",
    )
    yield _check(
        "ties by pair",
        found,
        {"pair": [(pair, np.asarray(ties))]},
        no_ties,
        "Some pairs tie more than their skills explain; one ν cannot show that.",
    )
    yield _check(
        "wins by group",
        found,
        {
            n: list(zip(g * items + counts.shown.clip(0), points, strict=True))
            for n, g in groups.items()
        },
        no_axes,
        "Groups differ in a way that the model lacks: see docs/checks.md.",
    )
    yield _check(
        "ties by group",
        found,
        {name: [(group, np.asarray(ties))] for name, group in groups.items()},
        no_axes or no_ties,
        "Set group_ties = true in the spec, if it is not yet.",
    )


def _partitions(posterior: Posterior) -> dict[str, np.ndarray]:
    """Ways to split the cells: by each axis, by `within`, and into cells, for interactions."""
    model, cells = posterior.model, posterior.model.counts.cells
    splits = {axis.name: axis.positions(cells) for axis in model.axes}
    if model.spec.within:
        splits[model.spec.within] = cells[model.spec.within].factorize()[0]
    if len(model.spec.by) > 1:
        splits[" × ".join(model.spec.by)] = np.arange(len(cells))
    return splits


def _check(name: str, found: Residuals, splits: dict[str, _Bins], idle: str, advice: str) -> Check:
    """`idle` says why it does not apply, if it does not."""
    if idle:
        return skipped(name, idle)
    results = {split: _excess(found.units(bins[0][0]), bins) for split, bins in splits.items()}
    adjusted = {split: (min(p * len(splits), 1), size) for split, (p, size) in results.items()}
    failing = {s: r for s, r in adjusted.items() if r[0] < _CLEAR and r[1] > _MATTERS}
    split, (p, size) = min((failing or adjusted).items(), key=lambda result: result[1][0])
    sentence = (
        f"By {split}, shares of {name.split()[0]} miss the model's by {100 * size:.1f} points "
        f"beyond chance ({_p_text(p)})."
    )
    return judged(name, bool(failing), size, sentence, advice)


def _excess(ballots: Ballots, bins: _Bins) -> tuple[float, float]:
    """A p-value for misfit over the bins, and its root mean square beyond chance.

    Where the model is right, residuals of different raters in one bin are uncorrelated, however
    alike one rater's own are. So the statistic sums their products, and leaves the squares out.
    """
    total, squares, fourths = _moments(ballots, bins)
    size, own, _ = _moments(ballots, [(place, (value != 0) * 1.0) for place, value in bins])
    scale = 1 / np.where(size > 0, size, 1)
    products, pairs = scale @ (total**2 - squares), scale @ (size**2 - own)
    variance = 2 * scale**2 @ (squares**2 - fourths)
    if min(variance, products, pairs) < 1e-12:
        return 1.0, 0.0
    freedom = 2 * (scale @ squares) ** 2 / variance
    p = chdtrc(freedom, freedom + products * np.sqrt(2 * freedom / variance))
    return float(p), float(np.sqrt(products / pairs))


def _moments(ballots: Ballots, values: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """For each bin, the sums over raters of the 1st, 2nd and 4th power of their total."""
    width, named = max(int(place.max()) for place, _ in values) + 1, ballots.named
    moments, totals = np.zeros((3, width)), sparse.csr_array((ballots.n_named, width))
    for place, value in values:
        where, each = place[ballots.row], ballots.weight * value
        entries = ((ballots.count * each)[named], (ballots.rater[named], where[named]))
        totals += sparse.csr_array(entries, shape=totals.shape)
        moments += _powers(where[~named], each[~named], ballots.count[~named], width)
    return moments + _powers(totals.indices, totals.data, 1, width)


def _powers(
    where: np.ndarray, value: np.ndarray, times: np.ndarray | int, width: int
) -> np.ndarray:
    square = value * value
    return np.array(
        [np.bincount(where, times * v, width) for v in (value, square, square * square)]
    )


def _p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
