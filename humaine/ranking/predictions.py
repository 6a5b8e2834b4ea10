"""The chances of each outcome of new pairs."""

from dataclasses import replace

import numpy as np

from humaine.inference import Posterior
from humaine.model import Counts
from humaine.model.predictor import slot_rows
from humaine.ranking.skills import TermSum, pair_terms
from humaine.threads import in_threads

_MOST_VALUES_IN_A_BATCH = 1 << 21


def predicted(posterior: Posterior, pairs: Counts) -> np.ndarray:
    """The posterior mean chance of a win, a tie and a loss in each row of `pairs`: (3, row).

    Unlike a score, a prediction includes the terms on η, such as the first side's advantage.
    """
    model = posterior.model
    family = model.family.pairs
    pairs = replace(pairs, placed=None)  # New rows are pairs, even if the votes were rankings.
    n_rows = len(pairs.cell)
    step = max(_MOST_VALUES_IN_A_BATCH // posterior.size, 1)

    def chances(start: int) -> np.ndarray:
        batch = pairs.at(np.arange(start, min(start + step, n_rows)), pairs.ballots)
        slots, (a, b) = slot_rows(batch, len(family.cuts))
        skill = TermSum.of(model, posterior.draws, "skill", slots.skill)()[0]
        eta = TermSum.of(model, posterior.draws, "eta", slots.eta)()[0]
        eta += pair_terms(model, posterior.draws, slots.eta)(slice(None))
        ties_by_cell = TermSum.of(model, posterior.draws, "ties", slots.ties, len(batch.cells))()
        ties = ties_by_cell[batch.cell].swapaxes(0, 1)  # (cut, row, draw)
        gap = skill[a] - skill[b] + eta
        return family.results(gap, *ties).mean(axis=-1, dtype=float)

    return np.hstack(in_threads(chances, range(0, n_rows, step), "Predicting"))
