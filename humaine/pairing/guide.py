"""Judges' skills as covariates of the items: a prior whose slopes and residual sd are learnt."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from humaine.model.newton import Prior
from humaine.pairing.events import Guided
from humaine.pairing.likelihood import moments
from humaine.pairing.mode import mode
from humaine.pairing.tally import PairCounts

_RESIDUAL_SDS = np.geomspace(0.02, 1.5, 16)


@dataclass(frozen=True, slots=True)
class JudgePrior:
    """People's skills are slopes times the judges' skills, plus a residual.

    Attributes
    ----------
    skills, variances
        The judges' skills and their error variances, as (item, judge), in units of each judge's
        spread. Where a judge gave no verdict, they are 0 and 1.
    slope_sd
        The slopes' prior is Normal(0, slope_sd). That of the residual's sd is flat.
    """

    skills: np.ndarray
    variances: np.ndarray
    slope_sd: float

    @classmethod
    def of(cls, judges: Iterable[Guided], items: Sequence[str], slope_sd: float) -> Self:
        unjudged = (np.nan, np.nan)
        given = [[judge.skills.get(item, unjudged) for item in items] for judge in judges]
        skills, sds = np.ma.masked_invalid(given).T
        spread = np.ma.sqrt(skills.var(axis=0) + (sds**2).mean(axis=0))
        standardised = (skills - skills.mean(axis=0)) / spread
        variances = (sds / spread) ** 2
        return cls(standardised.filled(0), variances.filled(1), slope_sd)

    def prior(self, plain: Prior, counts: PairCounts, dense: bool) -> Prior:
        """What replaces the `plain` prior, given people's votes.

        In a `dense` prior the slopes are integrated out. Otherwise they are taken as known.
        """
        point = mode(plain, counts)
        information = moments(point, counts.pairs, counts.votes)[1][:-1]
        # Each skill's estimate without the plain prior's shrinkage, times its information.
        weighted_skills = (information + plain.precision[:-1]) * point[:-1]

        # The judges' own errors enter through the slopes, so a first regression leaves them out.
        first_slopes, _ = self._regression(information, weighted_skills, np.zeros(counts.n_items))
        error_variance = self.variances @ first_slopes**2
        slopes, residual_sd = self._regression(information, weighted_skills, error_variance)

        precision = np.append(1 / (residual_sd**2 + error_variance), plain.precision[-1])
        if not dense:
            return Prior(np.append(self.skills @ slopes, plain.mean[-1]), precision)
        # Woodbury's identity. The design's last row, of zeros, is for log ν.
        design = np.pad(self.skills, ((0, 1), (0, 0)))
        weighted = precision[:, None] * design
        of_slopes = design.T @ weighted + np.eye(len(slopes)) / self.slope_sd**2
        explained = weighted @ np.linalg.solve(of_slopes, weighted.T)
        return Prior(plain.mean, np.diag(precision) - explained)

    def _regression(
        self, information: np.ndarray, weighted_skills: np.ndarray, error_variance: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """The posterior means of the slopes and of the residual's sd, by meta-regression.

        Each item's votes count as one independent estimate of its skill, whose precision is
        `information`. Opponents' errors then pass for residuals, which errs against the judge.
        The first axis of each array below runs over a grid of residual sds.
        """
        variance = _RESIDUAL_SDS[:, None] ** 2 + error_variance
        kept = 1 / (1 + variance * information)
        precision = np.einsum("si,ij,ik->sjk", kept * information, self.skills, self.skills)
        precision += np.eye(self.skills.shape[1]) / self.slope_sd**2
        gradient = (kept * weighted_skills) @ self.skills
        slopes = np.linalg.solve(precision, gradient[..., None])[..., 0]

        of_residuals = (np.log(kept) + variance * kept * weighted_skills**2).sum(axis=1)
        of_slopes = (gradient * slopes).sum(axis=1) - np.linalg.slogdet(precision)[1]
        log_likelihood = (of_residuals + of_slopes) / 2
        # The grid is even in the log, so each point stands for a width in proportion to its sd.
        weights = np.exp(log_likelihood - log_likelihood.max()) * _RESIDUAL_SDS
        weights /= weights.sum()
        return weights @ slopes, weights @ _RESIDUAL_SDS
