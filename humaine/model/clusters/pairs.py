"""The pair term, η += r[i, j], integrated out of the likelihood pair by pair.

A mix of camps does not follow Bradley-Terry, even if each rater does. A pooled r lets a pair that
has many votes speak for itself. Pairs meet only through the other terms, so given those each r is
a problem in one unknown, and the engines never see them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit, logsumexp, softmax

from humaine.model.likelihood import Likelihood
from humaine.model.newton import Expansion
from humaine.model.predictor import block_diagonal
from humaine.model.products import add_outer_products, outer_sum
from humaine.model.terms import PairEffects

SD_GRID = np.geomspace(0.002, 5, 48)
_LEAST_CHANCE = 0.25  # That pairs have effects at all. Under it, the term is left out.
_LEAST_SHRINKAGE = 0.02
_MOST_STEPS = 50


class Pairs(NamedTuple):
    """What was learnt of the pair term.

    Attributes
    ----------
    sd
        The sd of r at which the pairs are fitted.
    sd_chances
        The posterior chance of each sd of `SD_GRID`. The rest is the chance of an sd of 0.
    dispersion
        For each pair, the variance of its score that no other pair shares, over its information.
    """

    term: PairEffects
    sd: float
    sd_chances: np.ndarray
    dispersion: np.ndarray


class Tallies(NamedTuple):
    """Each pair's log-likelihood in its effect r, taken as score · r − information · r² / 2."""

    score: np.ndarray
    information: np.ndarray


def learn_pairs(term: PairEffects, tallies: Tallies, dispersion: np.ndarray) -> Pairs | None:
    """The posterior of the sd of r, or None if the votes show no effects of pairs.

    The sd is 0 with a prior chance of a half, and otherwise has the term's prior. Its likelihood is
    the restricted one of a normal model (Fay and Herriot 1979): each pair's residual in η has the
    variance sd² + dispersion / information, and the skills are integrated out.
    """
    information = tallies.information.clip(1e-9)
    residual = tallies.score / information
    variance = dispersion / information
    sides = term.sides

    def log_likelihood(sd: float) -> float:
        precision = 1 / (variance + sd**2)
        normal = np.eye(term.n_items) / 100  # A wide prior, as the sum of the skills is free.
        add_outer_products(normal, sides, precision)
        factor = linalg.cholesky(normal, lower=True, check_finite=False)
        explained = linalg.solve_triangular(factor, sides.T @ (precision * residual), lower=True)
        squares = precision @ residual**2 - explained @ explained
        return float((np.log(precision).sum() - squares) / 2 - np.log(np.diag(factor)).sum())

    log_prior = term.prior.hyperprior.log_density(SD_GRID) + np.log(SD_GRID)
    log_joint = log_prior - logsumexp(log_prior) + [log_likelihood(sd) for sd in SD_GRID]
    chance = expit(logsumexp(log_joint) - log_likelihood(0))
    given_effects = softmax(log_joint)
    sd = float(np.sqrt(chance) * np.exp(given_effects @ np.log(SD_GRID)))
    shrinkage = sd**2 / (sd**2 + variance)
    if chance < _LEAST_CHANCE or shrinkage.max() < _LEAST_SHRINKAGE:
        return None
    return Pairs(term, sd, chance * given_effects, dispersion)


@dataclass(frozen=True, eq=False)
class ProfiledPairs:
    """A weighted likelihood of the latent values, with each r at its posterior mode given them."""

    model: Likelihood
    pairs: Pairs

    @cached_property
    def design(self) -> sparse.csr_array:
        """The sign with which each pair's r enters each row: (row, pair)."""
        return self.pairs.term.signs(*self.model.counts.shown)

    @cached_property
    def penalty(self) -> np.ndarray:
        """The prior precision of each r, on the scale of the weighted likelihood."""
        return self.pairs.dispersion / self.pairs.sd**2

    def effects(self, point: np.ndarray) -> np.ndarray:
        """The mode of each r, by Newton's method."""
        model = self.model
        predictors = model.with_pair_means(None).predictors(point)
        eta = predictors[0].copy()
        effects = np.zeros(self.design.shape[1])
        for _ in range(_MOST_STEPS):
            predictors[0] = eta + self.design @ effects
            mean, variance = model.family.lead_moments(predictors)
            score = (model.observed[0] - model.totals * mean) @ self.design
            curvature = (model.totals * variance) @ abs(self.design) + self.penalty
            step = (score - self.penalty * effects) / curvature
            effects += step.clip(-0.5, 0.5)  # A full step can overshoot in a lopsided pair.
            if np.abs(step).max() < 1e-4:
                break
        return effects

    def at(self, point: np.ndarray) -> tuple[Likelihood, np.ndarray]:
        """The likelihood with each r held at its mode for this point, and those modes."""
        effects = self.effects(point)
        return self.model.with_pair_means(self.pairs.term.as_matrix(effects)), effects

    def log_likelihood(self, point: np.ndarray) -> float:
        held, effects = self.at(point)
        return held.log_likelihood(point) - float(self.penalty @ effects**2) / 2

    def expansion(self, point: np.ndarray) -> Expansion:
        """The information is Schur's complement: what is left once each r has adapted."""
        held, _ = self.at(point)
        mean, covariance = held.moments(point)
        information = held.information(covariance) - self.absorbed(covariance)
        return Expansion(point, held.gradient(mean), information)

    def coupling(self, covariance: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        """The information between each r and each coefficient, and each r's own precision."""
        predictor = self.model.predictor
        with_eta = self.model.totals * covariance[:1]
        by_slot = self.design.T.tocsr() @ block_diagonal(with_eta) @ predictor.link
        precision = with_eta[0, 0] @ abs(self.design) + self.penalty
        return by_slot @ predictor.design, precision

    def absorbed(self, covariance: np.ndarray) -> np.ndarray:
        """The information on the latent values that goes into estimating the r."""
        coupling, precision = self.coupling(covariance)
        return self.model.in_latent(outer_sum(coupling, 1 / precision))


def unshared_part(
    term: PairEffects, information: np.ndarray, variance: np.ndarray, item_variance: np.ndarray
) -> float:
    """The share of the variance of the pairs' scores that does not move them as skills would.

    A rater who likes an item favours it in all its pairs. That noise cannot make a cycle, so it
    says nothing against the pair term. For complete rankings, only about a third is left.

    Parameters
    ----------
    information, variance
        Of each pair's score.
    item_variance
        The covariance matrix of the items' scores.
    """
    normal = outer_sum(term.sides, information)
    inverse = np.linalg.pinv(normal, 1e-10, hermitian=True)
    a, b = term.ends
    leverage = information * (inverse[a, a] + inverse[b, b] - 2 * inverse[a, b])
    dispersion = variance / information.clip(1e-12)
    in_cycles = dispersion.sum() - np.vdot(inverse, item_variance)
    if_independent = dispersion @ (1 - leverage)
    return float(np.clip(in_cycles / max(if_independent, 1e-12), 0.2, 1))
