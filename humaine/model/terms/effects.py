"""η += position + Σ slope × covariate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from humaine.errors import in_words
from humaine.model.counts import Counts
from humaine.model.priors import Normal
from humaine.model.terms.term import Draws, Rows, Term


class Position(Term):
    """The advantage of being shown first, where the spec does not ask for it by name."""

    def design(self, rows: Rows) -> np.ndarray:
        return np.ones((len(rows), 1))


@dataclass(frozen=True, eq=False)
class Effects(Term):
    """The advantage of being shown first, and a slope per unit of each covariate of a vote.

    The prior is on the effect of one root mean square, `rms`, so that units do not matter.
    """

    position: bool
    rms: np.ndarray

    @classmethod
    def of(
        cls, counts: Counts, position: bool, covariates: tuple[str, ...], prior: Normal
    ) -> "Effects":
        names = [f"covariate[{name}]" for name in covariates]
        adjusted_for = list(covariates)
        squares = np.average(counts.covariates**2, axis=0, weights=counts.votes)
        rms = np.sqrt(np.where(squares > 0, squares, 1))
        if position:
            names.insert(0, "position")
            adjusted_for.insert(0, "which item was shown first")
            rms = np.insert(rms, 0, 1)
        sentence = f"η is adjusted for {in_words(adjusted_for, 99)}, set to zero in scores."
        return cls("effect", "eta", {"term": names}, prior, sentence, position, rms)

    def design(self, rows: Rows) -> np.ndarray:
        return np.hstack([np.ones((len(rows), int(self.position))), rows.covariates])

    @cached_property
    def basis(self) -> sparse.csr_array:
        return sparse.diags_array(1 / self.rms, format="csr")

    def parameters(self, draws: Draws) -> dict[str, np.ndarray]:
        return dict(zip(self.coords["term"], self.coefficients(draws).T, strict=True))
