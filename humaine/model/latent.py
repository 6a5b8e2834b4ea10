"""The terms' free values as one latent vector, with a normal prior given the scales."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from scipy import sparse

from humaine.model.newton import Prior
from humaine.model.priors import Hyperprior, Normal, Pooled, log_normal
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
        own = [(term.innovations, term.basis.shape[1]) for term in self.terms]
        return sparse.block_diag([sparse.eye_array(n) if m is None else m for m, n in own], "csr")

    @property
    def dense(self) -> bool:
        """Whether dense algebra can take it: few enough values, each with a prior of its own."""
        return self.size <= MOST_DENSE and all(term.innovations is None for term in self.terms)

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        blocks = []
        for term, span in zip(self.terms, self.spans, strict=True):
            if isinstance(prior := term.prior, Pooled):
                parts = _spans(list(prior.sizes), span.start) if prior.dim else [span]
                labelled = zip(prior.labels or ("",), parts, strict=True)
                blocks += [Block(term.name, *part, prior.hyperprior) for part in labelled]
        return tuple(blocks)

    @property
    def has_taus(self) -> bool:
        """Whether some scale is one of several in its term, and has values to be learnt from."""
        return any(block.label and block.size for block in self.blocks)

    def blocks_of(self, term: str) -> list[int]:
        return [i for i, block in enumerate(self.blocks) if block.term == term]

    @property
    def typical_scales(self) -> np.ndarray:
        return np.array([block.hyperprior.median for block in self.blocks])

    def prior(self, scales: np.ndarray) -> Prior:
        """The prior of the latent vector, given the scales."""
        mean, sd = np.zeros(self.size), np.ones(self.size)
        for term, span in zip(self.terms, self.spans, strict=True):
            if isinstance(term.prior, Normal):
                mean[span], sd[span] = term.prior.mean, term.prior.sd
        for block, scale in zip(self.blocks, scales, strict=True):
            sd[block.span] = scale
        return Prior(mean, sd**-2.0)

    def log_prior(self, point: np.ndarray, scales: np.ndarray) -> float:
        """The joint log density of a latent vector and the scales."""
        prior, learnt = self.prior(scales), zip(self.blocks, scales, strict=True)
        hyper = sum(block.hyperprior.log_density(scale) for block, scale in learnt)
        return float(hyper + log_normal(point - prior.mean, prior.sd))

    @cached_property
    def variables(self) -> dict[str, Coords]:
        """The variables of the draws: each term, and then its scale."""
        return variables_of(self.terms)

    def values(self, points: np.ndarray, scales: np.ndarray) -> Iterator[np.ndarray]:
        """Draws of each of the `variables`, from (draw, latent) and (draw, block)."""
        for term, span in zip(self.terms, self.spans, strict=True):
            basis = term.basis.astype(points.dtype)
            values = (points[:, span] @ basis.T).reshape(len(points), *term.shape)
            if term.centred:
                values = values - values.mean(axis=-1, keepdims=True)
            yield np.exp(values) if term.logged else values
            if isinstance(term.prior, Pooled):
                own = scales[:, self.blocks_of(term.name)]
                yield own if term.prior.dim else own[:, 0]

    def mean_of(self, draws: Draws) -> np.ndarray:
        """The mean of the draws, as a latent vector."""
        means = [term.coefficients(draws).mean(axis=0, dtype=float) for term in self.terms]
        return self.from_coefficients(np.concatenate(means))

    def from_coefficients(self, coefficients: np.ndarray) -> np.ndarray:
        spans = _spans([term.size for term in self.terms])
        return np.concatenate(
            [t.free(coefficients[..., s]) for t, s in zip(self.terms, spans, strict=True)], axis=-1
        )

    def scales_of(self, draws: Draws) -> np.ndarray:
        """(draw, block)."""
        priors = [term.prior for term in self.terms if isinstance(term.prior, Pooled)]
        none = np.empty((len(draws[self.terms[0].name]), 0))
        return np.column_stack([none, *(np.asarray(draws[prior.name]) for prior in priors)])


def variables_of(terms: Iterable[Term]) -> dict[str, Coords]:
    """The variables that these terms have among the draws: each term, and then its scale."""
    owners = (owner for term in terms for owner in (term, term.prior))
    return {owner.name: owner.coords for owner in owners if not isinstance(owner, Normal)}


def _spans(sizes: list[int], start: int = 0) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=start))]
