"""The exact posterior of normal effects in nested clusters, given normal evidence from each vote.

A vote's evidence about the difference t between its items' effects is exp(h t − p t² / 2). Summed
over a cluster's votes it is exp(bᵀu − uᵀAu / 2), in the cluster's total effects u. If the cluster
adds its own effects e, of variance ψ, to those of its parent, then with G = (I + ψA)⁻¹:

    upwards, the parent receives     A' = GA = (I − G) / ψ    and    b' = Gb
    downwards, from its N(m, V)      u ~ N(G(m + ψb), GVG + ψG)

An outermost cluster is a *root*. Its parent is Lz, where z are standard normal factors. This is the
two-pass algorithm for a Gaussian tree, so its cost is linear in the clusters.

Every derivative of the log-likelihood follows from the posterior of e, by Fisher's identity: it is
the posterior mean of the derivative of the log prior.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from humaine.tastes import kernels
from humaine.tastes.blocks import Blocks


class OwnEffects(NamedTuple):
    """The posterior of what the clusters of one level add to their parents, for each slot."""

    level: Blocks
    prior_variance: float
    mean: np.ndarray
    variance: np.ndarray

    @property
    def gradient(self) -> np.ndarray:
        """The derivative of the log-likelihood by the prior mean of each slot."""
        return self.mean / self.prior_variance

    @property
    def curvature(self) -> np.ndarray:
        """Minus the second derivative."""
        return (1 - self.variance / self.prior_variance) / self.prior_variance

    @property
    def variance_scores(self) -> np.ndarray:
        """The derivative by ψ, for each cluster."""
        return self.level.total(self.gradient**2 - self.curvature) / 2


@dataclass(frozen=True, eq=False)
class Roots:
    """The joint posterior of each root's u = Lz + e.

    Attributes
    ----------
    own
        That of e.
    loadings
        L, as (factor, slot).
    mean, covariance
        Those of u.
    factors, factor_covariance
        Those of z: (root, factor) and (root, factor, factor).
    own_with_factors
        The covariance of e and z: (factor, slot).
    """

    own: OwnEffects
    loadings: np.ndarray
    mean: np.ndarray
    covariance: np.ndarray
    factors: np.ndarray
    factor_covariance: np.ndarray
    own_with_factors: np.ndarray

    @property
    def loading_scores(self) -> np.ndarray:
        """The derivative of the log-likelihood by L, which is E[e zᵀ] / ψ: (factor, slot)."""
        factors = self.factors.T[:, self.own.level.cluster]
        return (self.own.mean * factors + self.own_with_factors) / self.own.prior_variance

    def own_covariance(self) -> np.ndarray:
        """The blocks of Cov(e), which is Cov(u) − L Cov(z, e) − Cov(u, z) Lᵀ."""
        level = self.own.level
        through_factors = np.einsum(
            "skl,ls->ks", self.factor_covariance[level.cluster], self.loadings
        )
        covariance = self.covariance.copy()
        level.add_outer(covariance, -self.loadings, self.own_with_factors)
        level.add_outer(covariance, self.own_with_factors + through_factors, -self.loadings)
        return covariance


class Solution(NamedTuple):
    """The posterior of a nest.

    Attributes
    ----------
    mean, variance
        Of the difference in total effect, for each vote.
    log_integral
        For each root, the log of its votes' evidence, averaged over the prior.
    own
        The own effects of each level, from the roots inwards.
    """

    mean: np.ndarray
    variance: np.ndarray
    log_integral: np.ndarray
    roots: Roots
    own: list[OwnEffects]


@dataclass(frozen=True, eq=False)
class Nest:
    """Kinds of cluster from the outermost inwards, such as raters and their conversations."""

    kinds: tuple[str, ...]
    levels: tuple[Blocks, ...]

    @property
    def roots(self) -> Blocks:
        return self.levels[0]

    def by_root(self, depth: int, values: np.ndarray) -> np.ndarray:
        """Sum a value over the clusters that each root has at some depth."""
        return np.bincount(self._root_of[depth], values)

    def solve(
        self, precision: np.ndarray, shift: np.ndarray, variances: np.ndarray, loadings: np.ndarray
    ) -> Solution:
        """From each vote's p and h, each level's ψ, and L as (factor, item)."""
        leaves = self.levels[-1]
        matrix: np.ndarray = np.zeros(leaves.n_entries)
        vector: np.ndarray = np.zeros(len(leaves.item))
        kernels.add_votes(leaves.shown, leaves.rows, precision, shift, matrix, vector)

        log_integral = np.zeros(self.roots.n_clusters)
        upwards = {}
        for depth in range(len(self.levels) - 1, 0, -1):
            level = self.levels[depth]
            integral = np.empty(level.n_clusters)
            kernels.pass_up(level.rows, level.bounds, variances[depth], matrix, vector, integral)
            log_integral += self.by_root(depth, integral)
            upwards[depth] = (matrix, vector)  # They now hold G and b'.
            passed = -matrix
            passed[level.diagonal] += 1
            slot, entry = self._parents[depth]
            n_entries = self.levels[depth - 1].n_entries
            matrix = np.bincount(entry, passed / variances[depth], n_entries)
            vector = np.bincount(slot, vector)

        roots, integral = _solve_roots(self.roots, variances[0], loadings, matrix, vector)
        log_integral += integral

        own = [roots.own]
        mean = roots.mean
        covariance = roots.covariance
        for depth, (slot, entry) in self._parents.items():
            level = self.levels[depth]
            mean = mean[slot]
            covariance = covariance[entry]
            moments = np.empty((2, len(slot)))
            gain, passed = upwards[depth]
            kernels.pass_down(
                level.rows, level.bounds, variances[depth], gain, passed, mean, covariance, moments
            )
            own.append(OwnEffects(level, variances[depth], *moments))

        by_vote = np.empty((2, len(shift)))
        kernels.differences(leaves.shown, leaves.rows, mean, covariance, by_vote)
        return Solution(by_vote[0], by_vote[1], log_integral, roots, own)

    @cached_property
    def _parents(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """For each inner level, where its slots and its entries lie in the level around it."""
        parents = {}
        for depth, (outer, inner) in enumerate(pairwise(self.levels), 1):
            slot = inner.by_slot(outer.shown)
            row, column = inner.entry_slots()
            parents[depth] = (slot, outer.rows[slot[row]] + slot[column])
        return parents

    @cached_property
    def _root_of(self) -> list[np.ndarray]:
        """The root of each cluster of each level."""
        found = []
        for level in self.levels:
            root = np.empty(level.n_clusters, dtype=np.int64)
            root[level.vote_cluster] = self.roots.vote_cluster
            found.append(root)
        return found


def _solve_roots(
    level: Blocks, variance: float, loadings: np.ndarray, matrix: np.ndarray, vector: np.ndarray
) -> tuple[Roots, np.ndarray]:
    """The roots' posterior and log integrals. `matrix` (A) and `vector` (b) are overwritten."""
    n_factors = len(loadings)
    by_slot = np.take(loadings, level.item, axis=1)
    factors = np.empty((level.n_clusters, n_factors))
    factor_covariance = np.empty((level.n_clusters, n_factors, n_factors))
    moments = np.empty((2 + n_factors, len(vector)))
    log_integral = np.empty(level.n_clusters)
    results = (factors, factor_covariance, moments, log_integral)
    kernels.solve_roots(level.rows, level.bounds, variance, by_slot, matrix, vector, *results)
    own = OwnEffects(level, variance, moments[0], moments[1])
    roots = Roots(own, by_slot, vector, matrix, factors, factor_covariance, moments[2:])
    return roots, log_integral
