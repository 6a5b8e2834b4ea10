"""The regression that a test of an axis fits under its null hypothesis.

It has the model's likelihood, and effects of groups that the test chooses. Its algebra is sparse,
so it takes any number of groups.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from humaine.evidence.layout import Evaluated, Information, Layout
from humaine.model.conjugate import conjugate_gradients
from humaine.model.grouping import GROUP_TERMS
from humaine.model.products import dense_product

LOG_SHARPNESS_SD = 2.0

_UNSHRUNK = 1.0  # A prior sd that is wide for a skill, and still keeps a sparse fit finite.
# Unshrunk, these would have a free value for every few votes.
_AS_FITTED = ("drift", "extra_drift", "pair")
_MOST_FACTORISED = 1500
_MOST_STEPS = 40
_CLOSE_ENOUGH = 0.1  # In log density. The effective score corrects for the rest of the way.

Solver = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Regression:
    """slots = exp(L λ) · (X x), with normal priors on x and on λ.

    λ is the log of a group's sharpness. So a group's skills can be stretched or squeezed, and
    never reversed. Without any λ this is an ordinary generalised linear model.

    Attributes
    ----------
    design
        X and then L, side by side. Likewise a *point* is x and then λ.
    n_linear
        The length of x.
    prior_mean, prior_precision
        Of a point.
    start
        The point from which a fit sets out.
    """

    layout: Layout
    design: sparse.csr_array
    n_linear: int
    prior_mean: np.ndarray
    prior_precision: sparse.csr_array
    start: np.ndarray

    @classmethod
    def common(cls, layout: Layout, scales: np.ndarray, skills: bool = True) -> "Regression":
        """The model's terms that all groups share, with or without those that add to `skills`.

        `scales` are the model's learnt sds. They are widened, because shrinking a term would leave
        part of it in the residuals, to be found by the test.
        """
        latent = layout.model.latent
        kept = np.zeros(latent.size, dtype=bool)
        for term, span in zip(latent.terms, latent.spans, strict=True):
            kept[span] = term.name not in GROUP_TERMS and (skills or term.adds_to != "skill")
        least = [0 if block.term in _AS_FITTED else _UNSHRUNK for block in latent.blocks]
        prior = latent.prior(np.maximum(scales, least))
        precision = latent.innovations.T @ sparse.diags_array(prior.precision) @ latent.innovations
        return cls(
            layout,
            design=layout.design @ latent.basis[:, kept],
            n_linear=int(kept.sum()),
            prior_mean=prior.mean[kept],
            prior_precision=precision.tocsr()[kept][:, kept],
            start=layout.point[kept],
        )

    def plus(
        self, designs: Sequence[sparse.csr_array], sharpened: sparse.csr_array | None = None
    ) -> "Regression":
        """With more effects, which start at zero and are hardly shrunk.

        `sharpened` is L: for each slot, the group whose sharpness stretches it, if there is one.
        """
        n_effects = sum(design.shape[1] for design in designs)
        sd = np.full(n_effects, _UNSHRUNK)
        if sharpened is not None:
            designs = [*designs, sharpened]
            sd = np.append(sd, np.full(sharpened.shape[1], LOG_SHARPNESS_SD))
        zeros = np.zeros(len(sd))
        return Regression(
            self.layout,
            design=sparse.hstack([self.design, *designs], "csr"),
            n_linear=self.n_linear + n_effects,
            prior_mean=np.append(self.prior_mean, zeros),
            prior_precision=_with_diagonal(self.prior_precision, sd**-2),
            start=np.append(self.start, zeros),
        )

    def parts(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two factors of the slots at a point: exp(L λ), and X x."""
        is_linear = np.arange(len(point)) < self.n_linear
        return np.exp(self.design @ (point * ~is_linear)), self.design @ (point * is_linear)

    def at(self, point: np.ndarray) -> "Position":
        """The log posterior, up to a constant, and its gradient."""
        stretch, linear = self.parts(point)
        slots = stretch * linear
        votes = self.layout.evaluated(slots)
        away = point - self.prior_mean
        pull = self.prior_precision @ away
        by_x, by_log_sharpness = (
            np.array([stretch * votes.score, slots * votes.score]) @ self.design
        )
        gradient = np.append(by_x[: self.n_linear], by_log_sharpness[self.n_linear :]) - pull
        log_density = votes.log_likelihood - away @ pull / 2
        return Position(point, stretch, slots, votes, log_density, gradient)

    def linearised(self, here: "Position", information: Information) -> "NullFit":
        """To first order around this position."""
        design = self.design
        slot = np.arange(design.shape[0]).repeat(np.diff(design.indptr))
        factor = np.where(design.indices < self.n_linear, here.stretch[slot], here.slots[slot])
        entries = (design.data * factor, design.indices, design.indptr)
        jacobian = sparse.csr_array(entries, design.shape)
        cross_information = information.of_slots @ jacobian
        solve = _solver(jacobian, cross_information, self.prior_precision)
        return NullFit(self, here, information, jacobian, cross_information, solve)

    def fit(self) -> "NullFit":
        """The posterior mode, by Fisher scoring with halved steps."""
        here = self.at(self.start)
        linear = self.linearised(here, self.layout.information)
        for _ in range(_MOST_STEPS):
            step = linear.solve(here.gradient[:, None])[:, 0]
            if step @ here.gradient / 2 < _CLOSE_ENOUGH:
                break
            # Far from the mode, one long step in a λ could silence its group for good.
            step /= np.abs(step[self.n_linear :]).max(initial=1)
            while (there := self.at(here.point + step)).log_density < here.log_density:
                step /= 2
            gain = there.log_density - here.log_density
            here = there
            if self._has_bent(linear.position, here):
                linear = self.linearised(here, self.layout.information)
            elif gain < _CLOSE_ENOUGH:
                break
        return replace(linear, position=here)

    def _has_bent(self, earlier: "Position", later: "Position") -> bool:
        """Whether the derivatives of the slots differ by a third between two positions."""
        if self.n_linear == len(self.start):
            return False
        is_sharpened = self.design @ (np.arange(len(self.start)) >= self.n_linear)
        moved = np.linalg.norm(is_sharpened * (later.slots - earlier.slots))
        stretched = np.abs(later.point - earlier.point)[self.n_linear :].max()
        return bool(moved > np.linalg.norm(is_sharpened * later.slots) / 3 or stretched > 1 / 3)


class Position(NamedTuple):
    """A `Regression` at one point."""

    point: np.ndarray
    stretch: np.ndarray  # exp(L λ)
    slots: np.ndarray
    votes: Evaluated
    log_density: float
    gradient: np.ndarray


@dataclass(frozen=True, eq=False)
class NullFit:
    """A `Regression` at a `position`, and its derivatives there or nearby.

    Attributes
    ----------
    jacobian
        The derivative of the slots by the point.
    cross_information
        Fisher's information between the slots and the point.
    solve
        A function that multiplies columns by the posterior covariance.
    """

    regression: Regression
    position: Position
    information: Information
    jacobian: sparse.csr_array
    cross_information: sparse.csr_array
    solve: Solver

    @property
    def layout(self) -> Layout:
        return self.regression.layout

    def exact(self) -> "NullFit":
        """With the derivatives and the information at the position itself.

        A fit with a value for every few votes has far less information than the model's own.
        """
        information = self.layout.information_from(self.position.votes.covariance)
        return self.regression.linearised(self.position, information)


def _with_diagonal(matrix: sparse.csr_array, diagonal: np.ndarray) -> sparse.csr_array:
    """A square matrix, continued along its diagonal. SciPy's block_diag takes ten times as long."""
    further = np.arange(len(diagonal))
    values = np.append(matrix.data, diagonal)
    columns = np.append(matrix.indices, matrix.shape[0] + further)
    starts = np.append(matrix.indptr, matrix.nnz + 1 + further)
    return sparse.csr_array((values, columns, starts), (len(starts) - 1,) * 2)


def _solver(
    jacobian: sparse.csr_array, cross_information: sparse.csr_array, prior: sparse.csr_array
) -> Solver:
    """By Cholesky's factor if the posterior precision is small, and else by conjugate gradients."""
    if jacobian.shape[1] <= _MOST_FACTORISED:
        dense = dense_product(jacobian, cross_information)
        dense += prior.toarray()
        # LAPACK reads by columns, so it takes the transpose without a copy.
        factor = linalg.cho_factor(dense.T, lower=True, overwrite_a=True, check_finite=False)
        return lambda right: linalg.cho_solve(factor, right, check_finite=False)

    precision = (jacobian.T.tocsr() @ cross_information + prior).astype(np.float32)
    diagonal = precision.diagonal()[:, None]
    return lambda right: conjugate_gradients(
        precision.dot, lambda columns: columns / diagonal, right.astype(np.float32, "C"), 3e-3
    )
