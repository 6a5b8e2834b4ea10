"""A family, its terms and the counts: the log-likelihood and its derivatives."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from humaine.model.counts import Counts
from humaine.model.families import Family
from humaine.model.latent import Latent
from humaine.model.newton import Expansion, Gaussian, find_mode
from humaine.model.predictor import Predictor
from humaine.model.terms import Axis, Offsets, Term, Ties
from humaine.spec import Spec


class Image(NamedTuple):
    """The log-likelihood ``inner(centre + matrix @ (x − centre)) + slope @ (x − centre)``."""

    inner: "Model"
    centre: np.ndarray
    matrix: np.ndarray
    slope: np.ndarray


@dataclass(frozen=True, eq=False)
class Model:
    """The model of one dimension. Its log-likelihood is divided by `design_effect`."""

    counts: Counts
    spec: Spec
    family: Family
    latent: Latent
    design_effect: float = 1.0

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.latent.terms

    def term(self, name: str) -> Term | None:
        """The term of this name, if the model has it."""
        return next((term for term in self.terms if term.name == name), None)

    @property
    def n_items(self) -> int:
        return len(self.counts.items)

    @property
    def offsets(self) -> Offsets | None:
        """The term by which groups differ in skill."""
        return next((t for t in self.terms if isinstance(t, Offsets) and t.name == "offset"), None)

    @property
    def axes(self) -> tuple[Axis, ...]:
        return self.offsets.axes if self.offsets else ()

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor.of(self.terms, self.counts, self.family.contrast, len(self.family.cuts))

    @cached_property
    def folded(self) -> "Model":
        """The same likelihood in fewer rows, if it does not matter which item was shown first."""
        if self.counts.placed is not None or any(term.adds_to == "eta" for term in self.terms):
            return self
        return replace(self, counts=self.counts.folded)

    @property
    def tempered(self) -> "Model":
        """With the one design effect in place of any finer adjustment."""
        return self

    @property
    def image(self) -> Image | None:
        return None

    @cached_property
    def totals(self) -> np.ndarray:
        """What the votes of each row count for."""
        return self.counts.outcomes.sum(axis=0) / self.design_effect

    @cached_property
    def observed(self) -> np.ndarray:
        """The sum of their statistics: (predictor, row)."""
        return self.family.statistics.T @ self.counts.outcomes / self.design_effect

    def predictors(self, point: np.ndarray) -> np.ndarray:
        """(predictor, row)."""
        return self.predictor(self.latent.basis @ point)

    def log_likelihood(self, point: np.ndarray) -> float:
        at = self.predictors(point)
        return float(np.vdot(self.observed, at) - self.totals @ self.family.log_normaliser(at))

    @cached_property
    def log_likelihoods(self) -> Callable[[np.ndarray], np.ndarray]:
        """`log_likelihood`, as a quick function of (draw, latent)."""
        linear = self.predictor.transposed(self.observed)
        normalisers = self.family.sum_log_normalisers(self.predictor, self.totals)

        def of(points: np.ndarray) -> np.ndarray:
            coefficients = self.latent.basis @ points.T
            return linear @ coefficients - normalisers(self.predictor.slots(coefficients))

        return of

    def moments(self, point: np.ndarray, *others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The family's moments in each row at `point`, or their means over several points."""
        mean, covariance = self.family.moments(self.predictors(point))
        for other in others:
            more = self.family.moments(self.predictors(other))
            mean += more[0]
            covariance += more[1]
        return mean / (1 + len(others)), covariance / (1 + len(others))

    def expansion(self, point: np.ndarray, *others: np.ndarray) -> Expansion:
        """The gradient and the information, from those moments."""
        mean, covariance = self.moments(point, *others)
        gradient = self.predictor.transposed(self.observed - self.totals * mean) @ self.latent.basis
        information = self.in_latent(self.predictor.gram(self.totals * covariance))
        return Expansion(np.mean([point, *others], axis=0), gradient, information)

    def first_guess(self) -> np.ndarray:
        """Equal skills, and the ν that then gives the observed share of ties."""
        seen = self.counts.outcomes.sum(axis=1) + 0.5
        fitted = np.linalg.lstsq(np.c_[self.family.statistics, np.ones(len(seen))], np.log(seen))[0]
        point = np.zeros(self.latent.size)
        for term, span in zip(self.terms, self.latent.spans, strict=True):
            if isinstance(term, Ties):
                point[span] = fitted[1:-1]
        return point

    def information_diagonal(self) -> np.ndarray:
        """Roughly how much the votes say of each latent value."""
        covariance = self.moments(self.first_guess())[1]
        return self.predictor.gram(self.totals * covariance).diagonal() @ self.latent.basis.power(2)

    def mode(
        self, scales: np.ndarray | None = None, tolerance: float = 1e-8
    ) -> tuple[Expansion, Gaussian]:
        """The expansion at the posterior mode for these scales, and Laplace's approximation."""
        prior = self.latent.prior(self.latent.typical_scales if scales is None else scales)
        return find_mode(self, prior, self.expansion(self.first_guess()), tolerance)

    def in_latent(self, matrix: sparse.csr_array | np.ndarray) -> np.ndarray:
        """A symmetric matrix over the coefficients, as a dense one over the latent values."""
        dense, basis = (
            matrix if isinstance(matrix, np.ndarray) else matrix.toarray(),
            self.latent.basis,
        )
        return basis.T @ (basis.T @ dense).T

    def residuals(self, point: np.ndarray) -> np.ndarray:
        """Each ballot's log-probability, derived by its predictors: (predictor, ballot)."""
        ballots, (mean, _) = self.counts.ballots, self.moments(point)
        return self.family.statistics.T[:, ballots.outcome] - mean[:, ballots.row]
