"""The exact posterior of normal effects in nested clusters, given normal evidence from each vote.

A vote's evidence about the difference t between its items' effects is exp(h t − p t² / 2). Summed
over a cluster's votes it is exp(bᵀu − uᵀAu / 2), in the cluster's total effects u. If the cluster
adds effects of variance ψ to those of its parent, then with G = (I + ψA)⁻¹:

    upwards, the parent receives     A' = GA = (I − G) / ψ    and    b' = Gb
    downwards, from its N(m, V)      u ~ N(G(m + ψb), GVG + ψG)

The outermost cluster's parent is Lz, where z are standard normal factors. This is the two-pass
algorithm for a Gaussian tree, so its cost is linear in the clusters.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from humaine.tastes.blocks import Blocks, invert


class Absorbed(NamedTuple):
    """What the upward pass knows of one level: G, A' and b'."""

    gain: np.ndarray
    precision: np.ndarray
    shift: np.ndarray


@dataclass(frozen=True, eq=False)
class Solution:
    """The posterior of a nest. A "root" is one of its outermost clusters.

    Attributes
    ----------
    mean, variance
        Of the difference in total effect, for each vote.
    log_integral
        For each root, the log of its votes' evidence, averaged over the prior.
    variance_scores
        The derivative of that by each level's variance: (level, root).
    gradient
        Its derivative by the mean of each of a root's slots.
    curvatures
        For each level, minus its second derivative by the mean of each slot.
    absorbed
        The roots' part of the upward pass.
    factors, factor_covariance
        The posterior of z: (root, factor) and (root, factor, factor).
    loaded, loaded_covariance
        A'L, and that times the covariance of z: (factor, slot).
    innermost_scores
        Like `variance_scores`, for each of the innermost clusters.
    """

    mean: np.ndarray
    variance: np.ndarray
    log_integral: np.ndarray
    variance_scores: np.ndarray
    gradient: np.ndarray
    curvatures: list[np.ndarray]
    absorbed: Absorbed
    factors: np.ndarray
    factor_covariance: np.ndarray
    loaded: np.ndarray
    loaded_covariance: np.ndarray
    innermost_scores: np.ndarray


@dataclass(frozen=True, eq=False)
class Nest:
    """Kinds of cluster from the outermost inwards, such as raters and their conversations."""

    kinds: tuple[str, ...]
    levels: tuple[Blocks, ...]

    @property
    def roots(self) -> Blocks:
        return self.levels[0]

    @cached_property
    def _parents(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each inner level, where its slots and its entries lie in the level around it."""
        parents = []
        for outer, inner in pairwise(self.levels):
            slot = inner.by_slot(outer.shown)
            row, column = inner.entry_slots()
            parents.append((slot, outer.entry(slot[row], slot[column])))
        return parents

    @cached_property
    def _root_of(self) -> list[np.ndarray]:
        """The root of each cluster of each level."""
        found = []
        for level in self.levels:
            root = np.empty(len(level.sizes), dtype=np.int64)
            root[level.vote_cluster] = self.roots.vote_cluster
            found.append(root)
        return found

    def solve(
        self, precision: np.ndarray, shift: np.ndarray, variances: np.ndarray, loadings: np.ndarray
    ) -> Solution:
        """From each vote's p and h, each level's ψ, and L as (factor, item)."""
        upward, log_integral = self._upwards(precision, shift, variances)
        roots = self.roots
        top = upward[0]

        # The factors have precision I + LᵀA'L and shift Lᵀb'.
        own = loadings[:, roots.item]
        loaded = roots.times(top.precision, own)
        information = roots.total((own[:, None] * loaded).T) + np.eye(len(own))
        factor_covariance, log_determinant = _inverses(information)
        factor_shift = roots.total((own * top.shift).T)
        factors = np.einsum("rkl,rl->rk", factor_covariance, factor_shift)
        log_integral += ((factors * factor_shift).sum(axis=1) - log_determinant) / 2

        # At the roots V has the rank of L, so GVG takes no product of whole blocks.
        slot_covariance = factor_covariance[roots.cluster]
        loaded_covariance = np.einsum("skl,ls->ks", slot_covariance, loaded)
        slot_factors = factors[roots.cluster].T
        gradient = top.shift - (loaded * slot_factors).sum(axis=0)
        curvature = top.precision[roots.diagonal] - (loaded * loaded_covariance).sum(axis=0)
        scores = roots.total(gradient**2 - curvature) / 2
        mean = (own * slot_factors).sum(axis=0) + variances[0] * gradient
        gained = own - variances[0] * loaded
        covariance = variances[0] * top.gain
        roots.add_outer(covariance, np.einsum("skl,ls->ks", slot_covariance, gained), gained)

        variance_scores = [scores]
        curvatures = [curvature]
        for depth, (slot, entry) in enumerate(self._parents, 1):
            mean, covariance, scores, curvature = _downwards(
                self.levels[depth], upward[depth], variances[depth], mean[slot], covariance[entry]
            )
            variance_scores.append(np.bincount(self._root_of[depth], scores))
            curvatures.append(curvature)

        a, b = self.levels[-1].shown
        aa, bb, ab, _ = self.levels[-1].vote_entries
        return Solution(
            mean=mean[a] - mean[b],
            variance=covariance[aa] + covariance[bb] - 2 * covariance[ab],
            log_integral=log_integral,
            variance_scores=np.array(variance_scores),
            gradient=gradient,
            curvatures=curvatures,
            absorbed=top,
            factors=factors,
            factor_covariance=factor_covariance,
            loaded=loaded,
            loaded_covariance=loaded_covariance,
            innermost_scores=scores,
        )

    def _upwards(
        self, precision: np.ndarray, shift: np.ndarray, variances: np.ndarray
    ) -> tuple[list[Absorbed], np.ndarray]:
        """Integrate out each level's own effects, from the innermost."""
        leaves = self.levels[-1]
        signed = np.concatenate([precision, precision, -precision, -precision])
        matrix = np.bincount(leaves.vote_entries.ravel(), signed, leaves.n_entries)
        vector = np.bincount(leaves.shown.ravel(), np.r_[shift, -shift])
        log_integral = np.zeros(len(self.roots.sizes))
        upward: list[Absorbed] = []
        for depth in reversed(range(len(self.levels))):
            level = self.levels[depth]
            variance = variances[depth]
            matrix *= variance
            matrix[level.diagonal] += 1
            gain, log_determinant = invert(level.sizes, matrix)
            passed = gain * (-1 / variance)
            passed[level.diagonal] += 1 / variance
            absorbed = Absorbed(gain, passed, level.times(gain, vector))
            upward.insert(0, absorbed)
            own = (variance * level.total(vector * absorbed.shift) - log_determinant) / 2
            log_integral += np.bincount(self._root_of[depth], own)
            if depth:
                slot, entry = self._parents[depth - 1]
                matrix = np.bincount(entry, passed, self.levels[depth - 1].n_entries)
                vector = np.bincount(slot, absorbed.shift)
        return upward, log_integral


def _downwards(
    level: Blocks, absorbed: Absorbed, variance: float, mean: np.ndarray, covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """From its parents' posterior: a level's own, its scores for the variance, its curvatures."""
    gradient = absorbed.shift - level.times(absorbed.precision, mean)
    curvature = (absorbed.precision - level.sandwich(absorbed.precision, covariance))[
        level.diagonal
    ]
    scores = level.total(gradient**2 - curvature) / 2
    own_covariance = level.sandwich(absorbed.gain, covariance) + variance * absorbed.gain
    return mean + variance * gradient, own_covariance, scores, curvature


def _inverses(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of many small matrices of one size, with their log determinants."""
    count, size, _ = matrices.shape
    if not size:
        return matrices, np.zeros(count)
    inverse, log_determinant = invert(np.full(count, size), matrices.ravel())
    return inverse.reshape(matrices.shape), log_determinant
