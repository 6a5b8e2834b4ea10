"""Rankings as they would be if their noise were skewed, as it is under Plackett and Luce.

When each rater gives one ranking, skewed noise looks like a factor: good items seem to vary more
than poor ones. A factor is real only if skew cannot explain it, so the test needs to know what skew
would look like in the same design.
"""

from dataclasses import replace

import numpy as np

from humaine.model.counts import RATER
from humaine.tastes.comparisons import Comparisons
from humaine.tastes.propagation import Propagation


def with_gumbel_noise(state: Propagation, rng: np.random.Generator) -> Comparisons:
    """Each rater ranks the same items again, under the fitted factors and with Gumbel noise."""
    votes = state.votes
    parameters = state.parameters
    roots = state.rater_slots
    assert votes.ranks is not None
    tier = roots.by_slot(votes.ranks.tier)
    expected = roots.by_slot(votes.ranks.utility)

    factors = rng.standard_normal((len(parameters.loadings), roots.n_clusters))
    utility = expected + parameters.correction[roots.item]
    utility += (parameters.loadings[:, roots.item] * factors[:, roots.cluster]).sum(axis=0)
    scale = np.sqrt(6 * parameters.variance(RATER)) / np.pi
    utility += rng.gumbel(0, scale, len(utility))

    # Every place in a ranking is taken over by the item that now belongs there.
    successor = np.empty(len(utility), dtype=int)
    successor[np.lexsort((tier, roots.cluster))] = np.lexsort((utility, roots.cluster))
    a, b = successor[roots.shown]
    return replace(votes, shown=roots.item[[a, b]], expected=expected[a] - expected[b])
