"""The fitted model of one dimension: a family, its terms, and the dependence between votes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from humaine.model.clusters.adjustment import Adjustment
from humaine.model.clusters.dependence import Dependence
from humaine.model.latent import variables_of
from humaine.model.likelihood import Likelihood
from humaine.model.newton import Expansion
from humaine.model.terms import Axis, Offsets, Term
from humaine.model.terms.term import Coords


@dataclass(frozen=True, eq=False)
class Model(Likelihood):
    """Its log-likelihood, which every engine samples, allows for the `dependence`."""

    dependence: Dependence = field(default_factory=Dependence)

    @property
    def all_terms(self) -> tuple[Term, ...]:
        """The latent terms, and the pair term where that is drawn after them."""
        pairs = self.dependence.pairs
        return self.terms if pairs is None else (*self.terms, pairs.term)

    def term(self, name: str) -> Term | None:
        """The term of this name, if the model has it."""
        return next((term for term in self.all_terms if term.name == name), None)

    @property
    def variables(self) -> dict[str, Coords]:
        """The variables of the draws, with their labels."""
        return variables_of(self.all_terms)

    @property
    def offsets(self) -> Offsets | None:
        """The term by which groups differ in skill."""
        term = self.term("offset")
        return term if isinstance(term, Offsets) else None

    @property
    def axes(self) -> tuple[Axis, ...]:
        return self.offsets.axes if self.offsets else ()

    @property
    def has_position(self) -> bool:
        """Whether it allows for an advantage of the item shown first."""
        return bool(self.spec.position) or self.term("position") is not None

    @property
    def design_effect(self) -> float:
        """How many of the votes say as much about the skills as one independent vote."""
        return self.dependence.design_effect

    @cached_property
    def independent(self) -> Self:
        """The same terms, with the votes taken as independent and no pair term drawn after."""
        return replace(self, dependence=Dependence(), pair_means=None)

    @cached_property
    def weighted(self) -> Self:
        """A model of independent votes, each at the working weight that the dependence gives it.

        It has the same estimates. Its information is right for the skills on average.
        """
        if self.dependence.is_none:
            return self
        plain = replace(self, dependence=Dependence())
        return plain.reweighted(self.dependence.working_weights(plain))

    @cached_property
    def adjustment(self) -> Adjustment | None:
        """The likelihood with the right information for every term, if `weighted` lacks it."""
        return self.dependence.adjustment(self.weighted)

    @cached_property
    def folded(self) -> Self:
        return super().folded if self.dependence.is_none else self

    @property
    def outcomes(self) -> np.ndarray:
        return self.weighted.counts.outcomes

    def log_likelihood(self, point: np.ndarray) -> float:
        if self.adjustment:
            return self.adjustment.log_likelihood(point)
        return super().log_likelihood(point)

    @cached_property
    def log_likelihoods(self) -> Callable[[np.ndarray], np.ndarray]:
        return self.adjustment.log_likelihoods if self.adjustment else super().log_likelihoods

    def expansion(self, point: np.ndarray, *others: np.ndarray) -> Expansion:
        if self.adjustment:
            return self.adjustment.expansion(point, *others)
        return super().expansion(point, *others)
