"""The regression that a test of an axis fits under its null hypothesis.

It has the model's likelihood, and effects of groups that the test chooses. Its algebra is sparse,
so it takes any number of groups.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import cg

from humaine.evidence.layout import Information, Layout
from humaine.model.grouping import GROUP_TERMS

LOG_SHARPNESS_SD = 2.0

_UNSHRUNK = 1.0  # A prior sd that is wide for a skill, and still keeps a sparse fit finite.
_AS_FITTED = ("drift", "pair")  # Unshrunk, these would have a free value for every few votes.
_MOST_FACTORISED = 2000
_MOST_STEPS = 40
_CLOSE_ENOUGH = 0.1  # In log density. The effective score corrects for the rest of the way.


@dataclass(frozen=True, eq=False)
class Regression:
    """slots = exp(sharpened @ λ) · (design @ x), with normal priors on x and on λ.

    λ is the log of a group's sharpness. So a group's skills can be stretched or squeezed, and
    never reversed. Without any λ this is an ordinary generalised linear model.
    """

    layout: Layout
    design: sparse.csr_array
    precision: sparse.csr_array  # Of the prior on x.
    prior_mean: np.ndarray
    start: np.ndarray
    sharpened: sparse.csr_array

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
            precision=precision.tocsr()[kept][:, kept],
            prior_mean=prior.mean[kept],
            start=layout.point[kept],
            sharpened=sparse.csr_array((layout.link.shape[1], 0)),
        )

    def plus(self, *designs: sparse.csr_array) -> "Regression":
        """With more effects, which start at zero and are hardly shrunk."""
        zeros = np.zeros(sum(design.shape[1] for design in designs))
        wide = sparse.diags_array(zeros + _UNSHRUNK**-2)
        return replace(
            self,
            design=sparse.hstack([self.design, *designs], "csr"),
            precision=sparse.block_diag([self.precision, wide], "csr"),
            prior_mean=np.append(self.prior_mean, zeros),
            start=np.append(self.start, zeros),
        )

    def slots(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slots at a `point`, which is x and then λ, and the factor that stretches each."""
        x, log_sharpness = np.split(point, [len(self.start)])
        stretch = np.exp(self.sharpened @ log_sharpness)
        return stretch * (self.design @ x), stretch

    @cached_property
    def prior(self) -> tuple[np.ndarray, sparse.csr_array]:
        """The prior's mean and precision, for x and then λ."""
        zeros = np.zeros(self.sharpened.shape[1])
        on_sharpness = sparse.diags_array(zeros + LOG_SHARPNESS_SD**-2)
        precision = sparse.block_diag([self.precision, on_sharpness], "csr")
        return np.append(self.prior_mean, zeros), precision

    def fit(self) -> "NullFit":
        """The posterior mode, by Fisher scoring with halved steps."""
        start = np.append(self.start, np.zeros(self.sharpened.shape[1]))
        here = NullFit(self, start, LinearForm.of(self, start, self.layout.information))
        for _ in range(_MOST_STEPS):
            step = here.linear.solve(here.gradient)
            if step @ here.gradient / 2 < _CLOSE_ENOUGH:
                break
            # Far from the mode, one long step in a λ could silence its group for good.
            step /= np.abs(step[len(self.start) :]).max(initial=1)
            while (there := replace(here, point=here.point + step)).log_density < here.log_density:
                step /= 2
            gain = there.log_density - here.log_density
            here = there
            if self._has_bent(here.linear.point, here.point):
                here = replace(
                    here, linear=LinearForm.of(self, here.point, self.layout.information)
                )
            elif gain < _CLOSE_ENOUGH:
                break
        return here

    def _has_bent(self, earlier: np.ndarray, later: np.ndarray) -> bool:
        """Whether the derivatives of the slots differ by a third or more between two points."""
        if not self.sharpened.nnz:
            return False
        by_earlier = self.sharpened.sum(axis=1) * self.slots(earlier)[0]
        by_later = self.sharpened.sum(axis=1) * self.slots(later)[0]
        skills_moved = np.linalg.norm(by_later - by_earlier) > np.linalg.norm(by_later) / 3
        return bool(skills_moved or np.abs(later - earlier)[len(self.start) :].max() > 1 / 3)


@dataclass(frozen=True, eq=False)
class LinearForm:
    """A `Regression` to first order around a `point`.

    Attributes
    ----------
    information
        Fisher's information there, or near there.
    jacobian
        The derivative of the slots by the point.
    cross_information
        Fisher's information between the slots and the point.
    solve
        A function that multiplies a vector or a matrix by the posterior covariance.
    """

    point: np.ndarray
    information: Information
    jacobian: sparse.csr_array
    cross_information: sparse.csr_array
    solve: Callable[[np.ndarray], np.ndarray]

    @classmethod
    def of(
        cls, regression: Regression, point: np.ndarray, information: Information
    ) -> "LinearForm":
        slots, stretch = regression.slots(point)
        by_x = sparse.diags_array(stretch) @ regression.design
        by_log_sharpness = sparse.diags_array(slots) @ regression.sharpened
        jacobian = sparse.hstack([by_x, by_log_sharpness], "csr")
        cross_information = information.of_slots @ jacobian
        precision = jacobian.T.tocsr() @ cross_information + regression.prior[1]
        return cls(point, information, jacobian, cross_information, _solver(precision))


@dataclass(frozen=True, eq=False)
class NullFit:
    """A `Regression` at a `point`, and its `linear` form there or nearby."""

    regression: Regression
    point: np.ndarray
    linear: LinearForm

    @property
    def layout(self) -> Layout:
        return self.regression.layout

    @property
    def x(self) -> np.ndarray:
        return self.point[: len(self.regression.start)]

    def exact(self) -> "NullFit":
        """With the linear form and the information at the point itself."""
        information = self.layout.information_at(self._slots[0])
        return replace(self, linear=LinearForm.of(self.regression, self.point, information))

    @cached_property
    def _slots(self) -> tuple[np.ndarray, np.ndarray]:
        return self.regression.slots(self.point)

    @cached_property
    def _predictors(self) -> np.ndarray:
        return self.layout.with_pairs(self._slots[0])

    @cached_property
    def log_density(self) -> float:
        """The log posterior, up to a constant."""
        layout = self.layout
        normalisers = layout.totals @ layout.model.family.log_normaliser(self._predictors)
        log_likelihood = np.vdot(layout.observed, self._predictors) - normalisers
        mean, precision = self.regression.prior
        away = self.point - mean
        return float(log_likelihood - away @ (precision @ away) / 2)

    @cached_property
    def expected(self) -> np.ndarray:
        """The mean of one vote's statistics: (predictor, row)."""
        return self.layout.model.family.moments(self._predictors)[0]

    @cached_property
    def score(self) -> np.ndarray:
        """The derivative of the log-likelihood by the slots."""
        return self.layout.to_slots(self.layout.observed - self.layout.totals * self.expected)

    @cached_property
    def gradient(self) -> np.ndarray:
        """The derivative of the log posterior by the point."""
        slots, stretch = self._slots
        by_x = self.regression.design.T @ (stretch * self.score)
        by_log_sharpness = self.regression.sharpened.T @ (slots * self.score)
        mean, precision = self.regression.prior
        return np.append(by_x, by_log_sharpness) - precision @ (self.point - mean)


def _solver(matrix: sparse.csr_array) -> Callable[[np.ndarray], np.ndarray]:
    """By Cholesky's factor if the matrix is small, and else by conjugate gradients."""
    if matrix.shape[0] <= _MOST_FACTORISED:
        factor = linalg.cho_factor(matrix.toarray(), overwrite_a=True, check_finite=False)
        return lambda right: linalg.cho_solve(factor, right, check_finite=False)
    jacobi = sparse.diags_array(1 / matrix.diagonal())

    def solve_one(right: np.ndarray) -> np.ndarray:
        return cg(matrix, right, rtol=3e-3, M=jacobi)[0]

    return lambda right: np.apply_along_axis(solve_one, 0, right)
