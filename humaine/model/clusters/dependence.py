"""What was learnt of the dependence between votes: the one thing that a model holds of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from humaine.model.clusters.adjustment import Adjustment, adjust
from humaine.model.clusters.effects import components, slope_design
from humaine.model.clusters.factors import Factor
from humaine.model.clusters.linearised import Linearised
from humaine.model.clusters.pairs import Pairs, ProfiledPairs
from humaine.model.clusters.spreads import Spread
from humaine.model.clusters.units import Units
from humaine.model.likelihood import Likelihood

# Against that of independent votes. A contrast inside a camp can be far more certain than they
# say, but estimated factors can overdo that.
_LEAST_VARIANCE = 0.2


class ScoreNoise(NamedTuple):
    """The score's noise is that of independent votes, times `own_sd`, plus that of the effects.

    The effects' part is sensitivityᵀ · loadsᵀ · standard noise, as in `Linearised.loads`.
    """

    own_sd: np.ndarray
    loads: sparse.csr_array
    sensitivity: sparse.csr_array


class _Effects(NamedTuple):
    """Effects of one variance. Those of a factor act on the responses through `Factor.moves`."""

    variance: float
    design: sparse.coo_array
    moves: sparse.csr_array | None


@dataclass(frozen=True, eq=False)
class Dependence:
    """How votes go together. The default is that they do not.

    Attributes
    ----------
    design_effect
        How many of the votes say as much about the skills as one independent vote.
    shares
        For each kind of cluster that is allowed for, its part in the variance of the skills. The
        rest is that of single votes.
    spreads
        The variances of the clusters' effects.
    factors
        How their effects on different items go together.
    repeat_correlation
        Of two votes that share every id and the comparison.
    too_few
        Kinds with too few clusters to allow for, whose votes are repeated exactly. Their ids
        serve only to count each of those votes once.
    pairs
        The pair term, which ties together the votes on one pair.
    centre
        The coefficients at which the likelihood is adjusted. It is None for a model that is too
        large for dense matrices, whose engine uses `score_noise` instead.
    """

    design_effect: float = 1.0
    shares: dict[str, float] = field(default_factory=dict)
    spreads: tuple[Spread, ...] = ()
    factors: tuple[Factor, ...] = ()
    repeat_correlation: float = 0.0
    too_few: tuple[str, ...] = ()
    pairs: Pairs | None = None
    centre: np.ndarray | None = None

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of cluster that are allowed for."""
        return tuple(self.shares)

    @property
    def unit_kinds(self) -> tuple[str, ...]:
        """The kinds whose ids two votes must share to be repeats."""
        return self.kinds + self.too_few

    @property
    def is_none(self) -> bool:
        """Whether the votes are taken as independent."""
        return self.design_effect == 1 and not self.unit_kinds and self.centre is None

    def working_weights(self, model: Likelihood, units: Units | None = None) -> np.ndarray | float:
        """What a vote of each ballot counts for. The mean is 1 / `design_effect`."""
        if not self.unit_kinds:
            return 1 / self.design_effect
        ballots = model.counts.ballots
        units = units or Units.of(model.folded.counts, self.unit_kinds)
        # The variance of one vote between equal items turns a variance into a correlation.
        size = model.counts.ballot_grades / model.counts.grades[0]
        vote_variance = np.average(size**2, weights=ballots.count)
        correlations = {
            spread.kind: min(spread.variance * vote_variance, 1)
            for spread in self.spreads
            if spread.on == "skill"
        }
        weights = units.working_weights(self.repeat_correlation, correlations)[units.of_ballot]
        mean = np.average(weights, weights=ballots.count * ballots.weight)
        return weights / mean / self.design_effect

    def adjustment(self, weighted: Likelihood) -> Adjustment | None:
        """The adjusted likelihood, from the one at the working weights."""
        if self.centre is None:
            return None
        model = weighted.folded
        centre = model.latent.from_coefficients(self.centre)
        units = Units.of(model.counts, self.unit_kinds)
        return self.adjustment_from(Linearised(model, units, self.repeat_correlation, centre))

    def adjustment_from(self, fit: Linearised) -> Adjustment:
        """The same, where the weighted likelihood is at hand in its linear form."""
        profiled = ProfiledPairs(fit.model, self.pairs) if self.pairs else None
        is_uneven = bool(self.kinds) or self.design_effect != 1
        variance = self._score_variance(fit) if is_uneven else None
        return adjust(
            fit.model, fit.point, variance, profiled, _LEAST_VARIANCE / self.design_effect
        )

    def score_noise(self, weighted: Likelihood, point: np.ndarray) -> ScoreNoise:
        """J as a way to simulate the score, for a model that is too large for the matrix.

        Noise can only be added, so the factors of negative variance are left out here. Contrasts
        inside a camp then get somewhat wide intervals.
        """
        units = Units.of(weighted.counts, self.unit_kinds)
        fit = Linearised(weighted, units, self.repeat_correlation, point)
        variances = np.einsum("iir->ir", fit.response_covariance)
        own = np.tile(fit.own_variance, (len(variances), 1))
        loads = [sparse.csr_array((0, own.size))]
        for variance, design, moves in self._effects(fit):
            if variance > 0:
                moved, own_squares = fit.loads(design)
                if moves is not None:
                    moved = moved @ moves
                    own_squares = own_squares @ moves.power(2)
                loads.append(np.sqrt(variance) * moved)
                # The effects bring part of each unit's own variance with them.
                own -= variance * own_squares.reshape(own.shape) * variances
        own = np.maximum(own, _LEAST_VARIANCE * fit.own_variance) / weighted.totals.clip(1e-300)
        response = np.minimum(np.arange(len(weighted.observed)), len(own) - 1)  # Of each predictor.
        return ScoreNoise(
            np.sqrt(own[response]).ravel().astype(np.float32),
            sparse.vstack(loads, "csr", np.float32),
            fit.sensitivity.astype(np.float32),
        )

    def _score_variance(self, fit: Linearised) -> np.ndarray:
        """J: the covariance matrix of the weighted score for the latent values."""
        _, covariance = fit.moments
        total = fit.model.predictor.gram(fit.own_variance * covariance)
        for variance, design, moves in self._effects(fit):
            sensitivity = fit.sensitivity if moves is None else moves @ fit.sensitivity
            total += variance * fit.shared_variance(design, sensitivity)
        return fit.model.in_latent(total)

    def _effects(self, fit: Linearised) -> Iterator[_Effects]:
        """Those of each component, and of each factor."""
        variances = {(spread.kind, spread.on): spread.variance for spread in self.spreads}
        for kind, on, design in components(fit.model, fit.units):
            if variances.get((kind, on)):
                yield _Effects(variances[kind, on], design, None)
        one_for_each_cluster = {
            kind: slope_design(fit.model, fit.units.clusters[kind], np.ones(len(fit.units)))
            for kind in {factor.kind for factor in self.factors}
        }
        for factor in self.factors:
            yield _Effects(factor.variance, one_for_each_cluster[factor.kind], factor.moves(fit))
