"""skill[i] += Σ pattern[i] × coefficient, for patterns that the design of the study suggests.

Who meets whom, and on which side, is often chosen by strength. A prior that ignored that would
shrink the skills the wrong way.
"""

from dataclasses import dataclass

import numpy as np

from humaine.model.counts import Counts
from humaine.model.priors import LogNormal, Normal, Pooled
from humaine.model.terms.term import Rows, Term


@dataclass(frozen=True, eq=False)
class Patterns(Term):
    """`patterns` is (item, coefficient), and each column sums to zero."""

    patterns: np.ndarray

    @classmethod
    def of_neighbours(cls, counts: Counts) -> "Patterns":
        """The slow modes of the graph of comparisons.

        In a ladder or a Swiss tournament, items meet only their like. Every gap is then small, so
        a learnt sd of the skills would collapse. The skills may instead vary slowly along the
        graph, by a root mean square of ``neighbour_sd``.
        """
        modes = counts.slow_modes
        coords = {"mode": [str(k + 1) for k in range(modes.shape[1])]}
        prior = Pooled("neighbour_sd", LogNormal(-1.2, 1.5))
        sentence = (
            "Items mostly meet their neighbours, so skills may also vary slowly along the graph of "
            "comparisons."
        )
        return cls("neighbours", "skill", coords, prior, sentence, modes)

    @classmethod
    def of_seeding(cls, counts: Counts) -> "Patterns":
        """A slope on how much more often an item is shown first than second (Mundlak 1978).

        Where the stronger item tends to be listed first, the skills' shrinkage would otherwise
        pass for an advantage of that side.
        """
        first, second = counts.side_votes
        surplus = (first - second) / (first + second + 1)
        sentence = "Some items are shown first more often, and skills may rise or fall with that."
        pattern = (surplus - surplus.mean())[:, None]
        return cls("seeding", "skill", {}, Normal(0, 1), sentence, pattern)

    def design(self, rows: Rows) -> np.ndarray:
        return self.patterns[rows.level]
