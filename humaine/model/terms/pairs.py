"""η += r[i, j], with r[i, j] = −r[j, i]: what a pair has that its two skills do not explain."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from humaine.model.counts import Counts
from humaine.model.priors import LogNormal, Pooled
from humaine.model.terms.term import ByBatch, Draws, Rows, Term, distinct_labels, indicators
from humaine.seeds import SharedNormals, stream

PAIR_SD = LogNormal(-2.5, 1.0)  # Where pairs have effects at all.


@dataclass(frozen=True, eq=False)
class PairEffects(Term):
    """A coefficient for each pair that has votes. `codes` has i × `n_items` + j, for i < j."""

    prior: Pooled
    codes: np.ndarray
    n_items: int

    @classmethod
    def of(cls, counts: Counts) -> "PairEffects":
        n_items = len(counts.items)
        codes = np.unique(_codes(counts.shown[0], counts.shown[1], n_items))
        pairs = zip(*np.divmod(codes, n_items), strict=True)
        labels = distinct_labels(f"{counts.items[i]} vs {counts.items[j]}" for i, j in pairs)
        sentence = (
            "Each pair has a partially pooled effect of its own, so a pair with many votes need "
            "not follow the two items' skills."
        )
        prior = Pooled("pair_sd", PAIR_SD)
        return cls("pair", "pair", {"pairing": labels}, prior, sentence, codes, n_items)

    @cached_property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and the second item of each pair."""
        return np.divmod(self.codes, self.n_items)

    @cached_property
    def sides(self) -> sparse.csr_array:
        """+1 for each pair's first item, and −1 for its second: (pair, item)."""
        first, second = self.ends
        return indicators(first, self.n_items) - indicators(second, self.n_items)

    def signs(self, a: np.ndarray, b: np.ndarray) -> sparse.csr_array:
        """The sign of each pair's coefficient in each comparison of a with b."""
        code = _codes(a, b, self.n_items)
        position = np.searchsorted(self.codes, code).clip(0, self.size - 1)
        design = indicators(position, self.size)
        design.data = np.where(a < b, 1.0, -1.0) * (self.codes[position] == code)
        return design

    def as_matrix(self, coefficients: np.ndarray) -> np.ndarray:
        """r[item, opponent], with 0 for a pair that has no votes."""
        matrix = np.zeros((self.n_items, self.n_items))
        matrix[self.ends] = coefficients
        return matrix - matrix.T

    def design(self, rows: Rows) -> sparse.csr_array:
        return self.signs(*rows.level.T)

    def by_batch(self, rows: Rows, draws: Draws, seed: int) -> ByBatch:
        """A pair that has no votes gets a new effect in every draw, from the hierarchy."""
        a, b = rows.level.T
        fitted = self.coefficients(draws).T
        sd = np.asarray(draws[self.prior.name])
        code = _codes(a, b, self.n_items)
        has_votes = np.isin(code, self.codes)
        position = np.searchsorted(self.codes, code[has_votes])
        sign = np.sign(b - a).astype(np.float32)[:, None]
        if has_votes.all():
            return lambda batch: sign * fitted[position, batch]
        noise = SharedNormals(self.n_items**2, len(sd), stream(seed, "pairs without votes"))

        def in_batch(batch: slice) -> np.ndarray:
            effects = noise.at(code, batch)
            effects *= sd[batch]
            effects[has_votes] = fitted[position, batch]
            effects *= sign
            return effects

        return in_batch


def _codes(a: np.ndarray, b: np.ndarray, n_items: int) -> np.ndarray:
    return np.minimum(a, b).astype(np.int64) * n_items + np.maximum(a, b)
