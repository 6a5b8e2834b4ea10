"""Steps that are too large for the random walk, such as a model's update under the same name.

The walk's step is learnt from all items and periods. Where most skills stand still it is small,
and the walk would spread one sudden change over many periods, with intervals that miss it.

Near a first fit, each item's votes in a period amount to one normal measurement of its skill. So
each item follows a local level model, in which a break in level can be weighed at every step
(Harvey and Koopman 1992). An item has three accounts: the common walk, that walk with one jump, and
a walk at a pace of its own. The last suits a steady rise, several jumps, or a brief outage.
"""

from dataclasses import replace

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

from humaine.compiling import compiled_in_order
from humaine.inference.rough import Rough
from humaine.model import Model
from humaine.model.latent import Latent
from humaine.model.sharpness import skills_in_periods
from humaine.model.terms import Drift, Jumps, Term
from humaine.model.terms.jumps import JUMP_SD

_PRIOR_CHANCES = np.array([0.9, 0.05, 0.05])  # Of an item's three accounts.
_RIVAL = 0.2  # As a share of the chance of the likeliest date.
_STEP_SDS = np.exp(np.linspace(-4, 4, 25))  # As multiples of the prior's median.
_UNKNOWN = 1e6  # The variance of a skill before its first measurement.


def with_jumps(model: Model, rough: Rough) -> Model | None:
    """The model with a jump or a faster walk for each item that probably needs one, or None.

    Doubtful jumps are left to the walk. They would take up the steps from which it learns its sd,
    and so make every other item's history too sure.
    """
    drift = model.term("drift")
    if not isinstance(drift, Drift) or "outliers" in model.spec.without:
        return None
    item, period = np.divmod(drift.visits, drift.periods)
    chance, of_faster_walk = _chances(model, drift, rough.mean)
    of_jump = np.bincount(item, chance)
    has_jump = of_jump > 0.5
    # The date may be in doubt, so the jump gets each step that has a fair share of its chance.
    best = np.zeros(len(has_jump))
    np.maximum.at(best, item, chance)
    found = has_jump[item] & (chance > _RIVAL * best[item])
    # Where the two accounts share the chance, the faster walk can follow either.
    is_restless = ~has_jump[item] & (of_jump[item] + of_faster_walk > 0.5)

    added: list[Term] = []
    if found.any():
        added.append(Jumps.of(model.counts, item[found], period[found]))
    if (faster := drift.faster(model.counts, drift.visits[is_restless])).size:
        added.append(faster)
    return replace(model, latent=Latent((*model.terms, *added))) if added else None


def _chances(model: Model, drift: Drift, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At each visit, the posterior chances of a jump just before it, and of a faster walk."""
    item, period = np.divmod(drift.visits, drift.periods)
    _, first, item = np.unique(item, return_index=True, return_inverse=True)
    measurements = _measurements(model, drift, point)
    hyperprior = drift.prior.hyperprior
    sds = hyperprior.median * _STEP_SDS
    log_prior = log_softmax(hyperprior.log_density(sds) + np.log(sds))[:, None]
    by_sd = [_walks(*measurements, item, period, sd) for sd in sds]
    log_likelihood, log_odds = map(np.array, zip(*by_sd, strict=True))

    # Each account's chance times its likelihood, as a log: (sd of the common step, item).
    of_common, of_jump, of_own_pace = np.log(_PRIOR_CHANCES)
    common = of_common + log_likelihood
    jump = of_jump + log_likelihood + np.logaddexp.reduceat(log_odds, first, axis=1)
    own_pace = of_own_pace + logsumexp(log_prior + log_likelihood, axis=0)
    total = np.logaddexp(np.logaddexp(common, jump), own_pace)

    sd_chance = softmax(log_prior + total.sum(axis=1, keepdims=True))
    chance = sd_chance * np.exp(of_jump + (log_likelihood - total)[:, item] + log_odds)
    at_each_pace = of_own_pace + log_prior + log_likelihood
    above = np.logaddexp.accumulate(at_each_pace[:0:-1])[::-1]  # Over the sds above each one.
    faster = sd_chance[:-1] * np.exp(above - total[:-1])
    return chance.sum(axis=0), faster.sum(axis=0)[item]


def _measurements(model: Model, drift: Drift, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At each visit, the skill that its votes alone give, and the variance of its error.

    That is one Newton step from the fitted skill, with the opponents' skills taken as known.
    """
    counts = model.counts
    contrast = model.family.contrast  # (predictor, side)
    mean, covariance = model.moments(point)
    score = contrast.T @ (model.observed - model.totals * mean)[: len(contrast)]
    variance = model.family.skill_information(covariance)

    is_shown = counts.shown >= 0
    keys = counts.shown.astype(np.int64) * drift.periods + counts.period
    visit = np.searchsorted(drift.visits, keys[is_shown])
    information = np.bincount(visit, (model.totals * variance)[is_shown]).clip(1 / _UNKNOWN)
    newton_step = np.bincount(visit, score[is_shown]) / information

    item, period = np.divmod(drift.visits, drift.periods)
    fitted = skills_in_periods(model, point, item, period)
    return fitted + newton_step, 1 / information


def _walks(
    skill: np.ndarray, error_variance: np.ndarray, item: np.ndarray, period: np.ndarray, sd: float
) -> tuple[np.ndarray, np.ndarray]:
    """What the measurements say under one `sd` of the step.

    Returns
    -------
    log_likelihood
        Of each item's measurements, without a jump.
    log_odds
        For each visit, the log of the Bayes factor for a jump just before it, divided by the number
        of steps at which its item's jump could be. A jump shows as a gap between the level that the
        earlier measurements give and that of the later ones.
    """
    is_first = np.diff(item, prepend=-1) > 0
    step_variance = np.where(is_first, _UNKNOWN, sd**2 * np.diff(period, prepend=0))
    before, variance_before = _forecasts(skill, error_variance, step_variance)
    surprise = _log_normal(skill - before, variance_before + error_variance)
    log_likelihood = np.bincount(item, surprise)

    next_step_variance = np.append(step_variance[1:], _UNKNOWN)
    backwards = (np.flip(each).copy() for each in (skill, error_variance, next_step_variance))
    later, variance_later = map(np.flip, _forecasts(*backwards))
    variance_after = 1 / (1 / variance_later + 1 / error_variance)
    after = variance_after * (later / variance_later + skill / error_variance)

    gap = after - before
    variance = variance_before + variance_after
    log_factor = _log_normal(gap, variance + JUMP_SD**2) - _log_normal(gap, variance)
    steps = (np.bincount(item) - 1).clip(1)[item]
    log_odds = np.where(is_first, -np.inf, log_factor - np.log(steps))
    return log_likelihood, log_odds


def _log_normal(value: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The log density of Normal(0, variance), less a constant."""
    return -(np.log(variance) + value**2 / variance) / 2


@compiled_in_order
def _forecasts(
    skill: np.ndarray, error_variance: np.ndarray, step_variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Kalman's filter: the mean and variance of each level, given the measurements before it."""
    means = np.empty(len(skill))
    variances = np.empty(len(skill))
    mean = 0.0
    variance = 0.0
    for visit in range(len(skill)):
        variance += step_variance[visit]
        means[visit] = mean
        variances[visit] = variance
        gain = variance / (variance + error_variance[visit])
        mean += gain * (skill[visit] - mean)
        variance = gain * error_variance[visit]
    return means, variances
