"""The terms' free values as one latent vector, with a normal prior given the scales.

A term has *coefficients*, which its design multiplies, and fewer *free values* if a constraint ties
those together. The latent vector is the free values of all terms, end to end.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from scipy import sparse

from humaine.model.newton import Prior
from humaine.model.priors import Hyperprior, Normal, Pooled, log_normal
from humaine.model.products import times_transposed
from humaine.model.terms import Term
from humaine.model.terms.term import Coords, Draws

MOST_DENSE = 6000


@dataclass(frozen=True)
class Block:
    """Latent values that share a learnt scale: the one of `term` that has this `label`."""

    term: str
    label: str
    span: slice
    hyperprior: Hyperprior

    @property
    def size(self) -> int:
        return int(self.span.stop - self.span.start)


@dataclass(frozen=True, eq=False)
class Latent:
    """Where each term lies in the latent vector. Scales are a vector too, one for each block."""

    terms: tuple[Term, ...]

    @cached_property
    def spans(self) -> list[slice]:
        return _spans([term.basis.shape[1] for term in self.terms])

    def span(self, name: str) -> slice:
        """Where the term of this name lies in the latent vector."""
        names = [term.name for term in self.terms]
        return self.spans[names.index(name)]

    @cached_property
    def basis(self) -> sparse.csr_array:
        """From a latent vector to all terms' coefficients."""
        return sparse.block_diag([term.basis for term in self.terms], format="csr")

    @property
    def size(self) -> int:
        return int(self.spans[-1].stop)

    @cached_property
    def innovations(self) -> sparse.csr_array:
        """From a latent vector to the values that `prior` is on."""
        blocks = [
            sparse.eye_array(term.basis.shape[1]) if term.innovations is None else term.innovations
            for term in self.terms
        ]
        return sparse.block_diag(blocks, "csr")

    @property
    def dense(self) -> bool:
        """Whether dense algebra can take it: few enough values, each with a prior of its own."""
        return self.size <= MOST_DENSE and all(term.innovations is None for term in self.terms)

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """One for each learnt scale."""
        blocks = []
        for term, span in zip(self.terms, self.spans, strict=True):
            prior = term.prior
            if not isinstance(prior, Pooled):
                continue
            spans = _spans(list(prior.sizes), span.start) if prior.dim else [span]
            for label, part in zip(prior.labels or ("",), spans, strict=True):
                blocks.append(Block(term.name, label, part, prior.hyperprior))
        return tuple(blocks)

    @property
    def has_taus(self) -> bool:
        """Whether some scale is one of several in its term, and has values to be learnt from."""
        return any(block.label and block.size for block in self.blocks)

    def blocks_of(self, term: str) -> list[int]:
        """The positions of the blocks of the term of this name."""
        return [i for i, block in enumerate(self.blocks) if block.term == term]

    @property
    def typical_scales(self) -> np.ndarray:
        """The median of each scale's prior."""
        return np.array([block.hyperprior.median for block in self.blocks])

    def prior(self, scales: np.ndarray) -> Prior:
        """The prior of the latent vector, given the scales."""
        mean = np.zeros(self.size)
        sd = np.ones(self.size)
        for term, span in zip(self.terms, self.spans, strict=True):
            if isinstance(term.prior, Normal):
                mean[span] = term.prior.mean
                sd[span] = term.prior.sd
        for block, scale in zip(self.blocks, scales, strict=True):
            sd[block.span] = scale
        return Prior(mean, sd**-2.0)

    def log_prior(self, point: np.ndarray, scales: np.ndarray) -> float:
        """The joint log density of a latent vector and the scales."""
        prior = self.prior(scales)
        of_values = log_normal(point - prior.mean, prior.sd)
        learnt = zip(self.blocks, scales, strict=True)
        of_scales = sum(block.hyperprior.log_density(scale) for block, scale in learnt)
        return float(of_values + of_scales)

    @cached_property
    def variables(self) -> dict[str, Coords]:
        """The variables of the draws: each term, and then its scale."""
        return variables_of(self.terms)

    def values(self, points: np.ndarray, scales: np.ndarray) -> Iterator[np.ndarray]:
        """Draws of each of the `variables`, from (draw, latent) and (draw, block)."""
        for term, span in zip(self.terms, self.spans, strict=True):
            values = times_transposed(points[:, span], term.basis).reshape(len(points), *term.shape)
            if term.centred:
                values -= values.mean(axis=-1, keepdims=True)
            yield np.exp(values) if term.logged else values
            if isinstance(term.prior, Pooled):
                by_block = scales[:, self.blocks_of(term.name)]
                yield by_block if term.prior.dim else by_block[:, 0]

    def mean_of(self, draws: Draws) -> np.ndarray:
        """The mean of the draws, as a latent vector."""
        means = [term.coefficients(draws).mean(axis=0, dtype=float) for term in self.terms]
        return self.from_coefficients(np.concatenate(means))

    def from_coefficients(self, coefficients: np.ndarray) -> np.ndarray:
        """The inverse of `basis`, along the last axis."""
        spans = _spans([term.size for term in self.terms])
        parts = zip(self.terms, spans, strict=True)
        return np.concatenate([term.free(coefficients[..., at]) for term, at in parts], axis=-1)

    def scales_of(self, draws: Draws) -> np.ndarray:
        """The draws of the scales: (draw, block)."""
        names = [term.prior.name for term in self.terms if isinstance(term.prior, Pooled)]
        no_columns = np.empty((len(draws["theta"]), 0))
        return np.column_stack([no_columns, *(np.asarray(draws[name]) for name in names)])


def variables_of(terms: Iterable[Term]) -> dict[str, Coords]:
    """The variables that these terms have among the draws: each term, and then its scale."""
    owners = (owner for term in terms for owner in (term, term.prior))
    return {owner.name: owner.coords for owner in owners if not isinstance(owner, Normal)}


def _spans(sizes: list[int], start: int = 0) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=start))]
