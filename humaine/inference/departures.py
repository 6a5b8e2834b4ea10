"""Offsets that are too large to be pooled, such as one country's liking for its own model.

An axis has one τ for all its groups and items. Where most of them are alike it is small, and would
drag the exception far from its own votes, with narrow intervals. The exception may be one item in
one group, or one group among many.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from humaine.inference.rough import Rough
from humaine.model import Model
from humaine.model.group_scores import group_scores
from humaine.model.latent import Latent
from humaine.model.terms import Departures, Offsets
from humaine.model.terms.offsets import Sharpness

_FALSE_ALARMS = 0.05 / 3  # For each of the three ways to depart.
_SURPRISING = 2.5  # Standard errors.
_WIDEST = 1.0  # A prior sd. It is the usual spread of skills, so the group is then on its own.


class _Strain(NamedTuple):
    """How hard a prior pulls some effects away from their own votes.

    Attributes
    ----------
    unshrunk
        Where its own votes put each effect.
    dragged
        The squared distance from there to the fit, in standard errors.
    far
        The squared distance from there to zero, in the sds that the prior and the error allow.
    """

    unshrunk: np.ndarray
    dragged: np.ndarray
    far: np.ndarray

    @classmethod
    def of(
        cls, fitted: np.ndarray, prior_sd: np.ndarray, score: np.ndarray, information: np.ndarray
    ) -> "_Strain":
        """By one Newton step from the fit."""
        information = information.clip(1e-9)
        step = score / information
        # Bernstein's term keeps one upset, where few were expected, from passing for a large z.
        error_variance = (1 + 2 / 3 * abs(step)) / information
        unshrunk = fitted + step
        return cls(unshrunk, step**2 / error_variance, unshrunk**2 / (prior_sd**2 + error_variance))

    @property
    def is_too_much(self) -> np.ndarray:
        bar = chdtri(1, _FALSE_ALARMS / self.far.size)  # Bonferroni's.
        return (self.far > bar) & (self.dragged > _SURPRISING**2)


def with_departures(model: Model, rough: Rough) -> Model | None:
    """The model with a wide prior for more of the offsets, or None if the fit suits them all.

    Parameters
    ----------
    model, rough
        A model that allows for the dependence between votes, and its rough fit. The result takes
        the votes as independent, since their dependence has to be learnt again.
    """
    offsets = model.offsets
    if not offsets or not offsets.basis.shape[1] or "outliers" in model.spec.without:
        return None
    groups = (axis.positions(model.counts.cells) for axis in offsets.axes)
    by_axis = [group_scores(model.weighted, rough.mean, group, centred=True) for group in groups]
    earlier = model.term("departure")
    sd = earlier.sd if isinstance(earlier, Departures) else np.zeros(offsets.shape)
    score, information = (np.vstack(part) * (sd == 0) for part in zip(*by_axis, strict=True))

    needed = np.maximum(
        _from_offsets(model, offsets, rough, score, information),
        _from_sharpness(model, rough, score, information),
    )
    needed = needed.clip(0, _WIDEST) * (information > 0)
    if not needed.any():
        return None
    term = Departures.of(offsets.axes, model.counts.items, sd + needed)
    others = tuple(other for other in model.terms if other is not earlier)
    return replace(model.independent, latent=Latent((*others, term)))


def _from_offsets(
    model: Model, offsets: Offsets, rough: Rough, score: np.ndarray, information: np.ndarray
) -> np.ndarray:
    """The size of each offset that τ does not allow, alone or with its group's: (group, item)."""
    tau = rough.scales[model.latent.blocks_of(offsets.name)]
    prior_sd = offsets.weight * tau.repeat([len(axis.groups) for axis in offsets.axes])
    strain = _Strain.of(_fitted(model, offsets, rough), prior_sd[:, None], score, information)

    # One exception also pulls on the other groups' skills for its item, so only the worst counts.
    far = strain.far * strain.is_too_much
    is_single = (far > 0) & (far == far.max(axis=0))

    rest = (information > 0) & ~is_single
    freedom = rest.sum(axis=1).clip(1)
    is_whole = (strain.far * rest).sum(axis=1) > chdtri(freedom, _FALSE_ALARMS / len(score))
    is_whole &= (strain.dragged * rest).sum(axis=1) > freedom
    square = strain.unshrunk**2
    mean_square = (square * information).sum(axis=1) / information.sum(axis=1).clip(1e-9)
    return np.sqrt(np.maximum(is_single * square, (is_whole * mean_square)[:, None]))


def _from_sharpness(
    model: Model, rough: Rough, score: np.ndarray, information: np.ndarray
) -> np.ndarray | float:
    """The size of the offsets of each group whose sharpness is past its prior, as in a reversal."""
    term = model.term("sharpness")
    if not isinstance(term, Sharpness):
        return 0.0
    skills = term.skills_at(np.arange(model.n_items), term.periods - 1)
    prior_sd = np.array(term.weight * term.prior.sd)
    strain = _Strain.of(
        _fitted(model, term, rough), prior_sd, score @ skills, information @ skills**2
    )
    return (strain.is_too_much * abs(strain.unshrunk) * skills.std())[:, None]


def _fitted(model: Model, term: Offsets, rough: Rough) -> np.ndarray:
    free = rough.mean[model.latent.span(term.name)]
    return term.weight * (term.basis @ free).reshape(term.shape)
