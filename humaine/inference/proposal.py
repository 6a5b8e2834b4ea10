"""Draws from nearly the posterior under the quadratic expansion, each with scales of its own.

The latent vector is drawn in stages, by the chain rule. Given the earlier stages, and with the
later ones integrated out at their central scales, a block has a `Profile`: draw its scale from
that, and then its values. One Cholesky factorisation serves every draw.
"""

from dataclasses import dataclass, replace
from math import lgamma
from typing import NamedTuple

import numpy as np
from scipy import linalg

from humaine.inference.scales import Centre, Profile
from humaine.model import Model
from humaine.model.priors import Exponential

_STIFFEST_SINGLE = 1e6  # With more information than this, single precision would spoil the weights.


class Slab(NamedTuple):
    """Bounds on the log of one block's scale."""

    block: int
    low: float
    high: float


class Proposed(NamedTuple):
    """Draws, and the log of their prior density over their density under the proposal."""

    points: np.ndarray  # (draw, latent)
    scales: np.ndarray  # (draw, block)
    log_ratio: np.ndarray


@dataclass(frozen=True, eq=False)
class _Stage:
    """The values that are drawn together.

    Attributes
    ----------
    span
        Where they lie in the order of the stages.
    block
        The block that they are, or None for values whose prior is fixed.
    coupling
        Their scores fall by (the earlier stages' values − their mean) @ coupling.
    edges
        The bins from which the log of their scale is drawn.
    """

    span: slice
    block: int | None
    profile: Profile
    coupling: np.ndarray
    edges: np.ndarray


@dataclass(frozen=True, eq=False)
class Proposal:
    """The stages, and how their values stand to the latent vector.

    Attributes
    ----------
    place
        Where each latent value lies in the order of the stages.
    mean
        The posterior mean less the prior's, in that order and in `unit`s.
    unit
        The prior sd of a value whose prior is fixed, and 1 for the others.
    tie_freedom
        The degrees of freedom of the noise of each log ν, which is the first stage.
    """

    model: Model
    stages: list[_Stage]
    place: np.ndarray
    mean: np.ndarray
    unit: np.ndarray
    tie_freedom: np.ndarray

    @classmethod
    def of(cls, model: Model, centre: Centre, held: Slab | None = None) -> "Proposal":
        """With `held`, one scale stays between bounds."""
        prior = model.latent.prior(centre.scales)
        parts = _parts(model, centre)
        order = np.concatenate([values for _, values in parts])
        is_fixed = np.concatenate([np.full(len(values), b is None) for b, values in parts])
        unit = np.where(is_fixed, prior.sd[order], 1.0)

        information = centre.expansion.information[np.ix_(order, order)] * np.outer(unit, unit)
        prior_precision = prior.precision[order] * unit**2
        mean = (centre.mean - prior.mean)[order] / unit
        # Factorising from the back integrates the later stages out.
        backwards = (information + np.diag(prior_precision))[::-1, ::-1]
        root = linalg.cholesky(backwards, lower=True, check_finite=False)[::-1, ::-1]
        is_stiff = (np.diag(information) * (1 + mean**2)).max() > _STIFFEST_SINGLE
        dtype = np.float64 if is_stiff else np.float32

        stages: list[_Stage] = []
        for block, values in parts:
            start = stages[-1].span.stop if stages else 0
            span = slice(start, start + len(values))
            precisions, directions = np.linalg.eigh(root[span, span] @ root[span, span].T)
            profile = Profile(
                directions.astype(dtype),
                information=np.maximum(precisions - prior_precision[span], 0),
                score=mean[span] @ directions * precisions,
                # No scale is drawn for fixed priors, so any hyperprior will do there.
                hyperprior=Exponential(1)
                if block is None
                else model.latent.blocks[block].hyperprior,
            )
            coupling = root[:start, span] @ (root[span, span].T @ directions)
            is_held = held is not None and held.block == block
            edges = np.linspace(held.low, held.high, 9) if held and is_held else profile.edges(25)
            stages.append(_Stage(span, block, profile, coupling.astype(dtype), edges))

        # With few ties, or few decided votes, one tail of log ν is the prior's: far heavier than
        # the curvature at the mode suggests.
        ties = stages[0]
        tie_freedom = 3 + ties.profile.information / unit[ties.span] ** 2
        return cls(model, stages, np.argsort(order), mean.astype(dtype), unit, tie_freedom)

    def draw(self, count: int, rng: np.random.Generator, freedom: float, power: float) -> Proposed:
        """Draw latent vectors and their scales.

        Parameters
        ----------
        freedom
            The degrees of freedom of the noise, which is Student's.
        power
            Each scale's posterior is raised to this, so a power under 1 widens it.
        """
        latent = self.model.latent
        dtype = self.mean.dtype
        noise, log_density = self._noise(count, rng, freedom)
        log_ratio = -log_density
        deviations = np.empty_like(noise)
        scales = np.empty((count, len(latent.blocks)))
        for stage in self.stages:
            profile = stage.profile
            span = stage.span
            score = profile.score.astype(dtype) - deviations[:, : span.start] @ stage.coupling

            scale = np.ones(count)
            if stage.block is not None:
                stratified = (rng.permutation(count) + rng.random(count)) / count
                given_earlier = replace(profile, score=score)
                scale, log_proposal = given_earlier.quantile(stratified, stage.edges, power)
                log_ratio += profile.hyperprior.log_density(scale) - log_proposal
                scales[:, stage.block] = scale

            prior_precision = (scale[:, None] ** -2.0).astype(dtype)
            variance = 1 / (profile.information.astype(dtype) + prior_precision)
            values = variance * score + np.sqrt(variance) * noise[:, span]
            # The log prior of the values, and the log Jacobian from the noise to them.
            by_value = np.log(variance * prior_precision) - values**2 * prior_precision
            log_ratio += by_value.sum(axis=1, dtype=float) / 2
            deviations[:, span] = values @ profile.directions.T - self.mean[span]

        from_prior_mean = ((deviations + self.mean) * self.unit.astype(dtype))[:, self.place]
        prior_mean = latent.prior(latent.typical_scales).mean.astype(dtype)
        return Proposed(from_prior_mean + prior_mean, scales, log_ratio)

    def _noise(
        self, count: int, rng: np.random.Generator, freedom: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Student's noise and its log density: each log ν apart, and then all the rest together."""
        noise = rng.standard_normal((count, len(self.mean)), self.mean.dtype)
        parts = np.hsplit(noise, 1 + np.arange(len(self.tie_freedom)))  # These are views of it.
        log_density = np.zeros(count)
        for part, df in zip(parts, [*self.tie_freedom, freedom], strict=True):
            part *= np.sqrt(df / rng.chisquare(df, (count, 1))).astype(noise.dtype)
            squared_length = np.square(part).sum(axis=1, dtype=float)
            half_size = part.shape[1] / 2
            log_density += lgamma(df / 2 + half_size) - lgamma(df / 2) - half_size * np.log(df)
            log_density -= (df / 2 + half_size) * np.log1p(squared_length / df)
        return noise, log_density


def _parts(model: Model, centre: Centre) -> list[tuple[int | None, np.ndarray]]:
    """Each stage's block and latent values: ties first, and the other fixed priors last.

    A block that its prior holds tight depends least on the scales of the others, so it goes early.
    """
    latent = model.latent
    is_learnt = np.zeros(latent.size, dtype=bool)
    for block in latent.blocks:
        is_learnt[block.span] = True
    is_tie = np.zeros(latent.size, dtype=bool)
    for term in latent.terms:
        is_tie[latent.span(term.name)] = term.adds_to == "ties"

    every = np.arange(latent.size)
    blocks = [(int(k), every[latent.blocks[k].span]) for k in np.argsort(centre.scales)]
    return [(None, every[is_tie & ~is_learnt]), *blocks, (None, every[~is_tie & ~is_learnt])]
