"""skill[i, t] += each jump that item i has made by period t."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from humaine.model.counts import Counts
from humaine.model.priors import Normal
from humaine.model.terms.term import Rows, Term, indicators

JUMP_SD = 0.5


@dataclass(frozen=True, eq=False)
class Jumps(Term):
    """Lasting changes that are too large for the random walk, each of an `item` in a `period`."""

    item: np.ndarray
    period: np.ndarray

    @classmethod
    def of(cls, counts: Counts, item: np.ndarray, period: np.ndarray) -> "Jumps":
        steps = zip(item, period, strict=True)
        return cls(
            name="jump",
            adds_to="skill",
            coords={"step": [f"{counts.items[i]} @ {counts.periods[t]}" for i, t in steps]},
            prior=Normal(0, JUMP_SD),
            sentence="A step that was too large for the random walk has a wide prior of its own.",
            item=item,
            period=period,
        )

    def design(self, rows: Rows) -> sparse.csr_array:
        n_items = max(rows.level.max(initial=0), self.item.max()) + 1
        design = indicators(rows.level, n_items) @ indicators(self.item, n_items).T.tocsr()
        period = rows.period.repeat(np.diff(design.indptr))
        design.data *= period >= self.period[design.indices]
        design.eliminate_zeros()
        return design
