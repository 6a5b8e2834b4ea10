"""Which kinds of cluster the votes have, which are allowed for, and which is a test's unit."""

import numpy as np
from scipy import sparse

from humaine.model.counts import FEWEST_CLUSTERS, RANKING, RATER, Ballots, distinct
from humaine.model.likelihood import Likelihood


def repeated_kinds(model: Likelihood) -> dict[str, int]:
    """The kinds that the spec allows for and that votes share, with their numbers of clusters.

    The pairs of a ranking are one piece of evidence, whichever kinds the spec names.
    """
    ballots = model.counts.ballots
    named = model.spec.clusters
    allowed = (kind for kind in ballots.clusters if named is None or kind in (*named, RANKING))
    sizes = {kind: ballots.by(kind).n_raters for kind in allowed}
    return {kind: size for kind, size in sizes.items() if size < ballots.count.sum()}


def learnable_kinds(model: Likelihood) -> tuple[str, ...]:
    """Those with enough clusters to learn from. Of two that split the votes alike, the first.

    How a ranking's pairs go together is known without learning, so any number of those will do.
    """
    ballots = model.counts.ballots
    kinds: list[str] = []
    for kind, size in repeated_kinds(model).items():
        same_size = (other for other in kinds if ballots.by(other).n_raters == size)
        is_new = not any(is_nested(ballots.by(kind), ballots.by(other)) for other in same_size)
        if (size >= FEWEST_CLUSTERS or kind == RANKING) and is_new:
            kinds.append(kind)
    return tuple(kinds)


def outermost(ballots: Ballots, kinds: tuple[str, ...]) -> tuple[str, ...]:
    """The kinds whose clusters do not each lie inside a cluster of another."""
    return tuple(
        kind
        for kind in kinds
        if not any(is_nested(ballots.by(kind), ballots.by(k)) for k in kinds if k != kind)
    )


def unit_of(model: Likelihood, group: np.ndarray) -> Ballots:
    """The ballots by the largest clusters that lie inside the rows' `group`s, or else by rater.

    Those are the independent pieces of evidence on the groups: raters for age, prompts for a topic.
    """
    ballots = model.counts.ballots
    others = (ballots.by(kind) for kind in repeated_kinds(model) if kind != RATER)
    candidates = [by for by in others if not is_nested(by, ballots)]
    if ballots.n_named:
        candidates.append(ballots)
    inside = [by for by in candidates if _lie_inside(by, group[ballots.row])]
    return min(inside, key=lambda by: by.n_raters, default=ballots)


def _lie_inside(by: Ballots, group: np.ndarray) -> bool:
    """Whether the clusters leave under a tenth of the Gini impurity of the ballots' groups."""
    count = by.count[by.named].astype(float)
    table = sparse.csr_array((count, (by.rater[by.named], group[by.named])))
    purity_inside = (table.power(2).sum(axis=1) / table.sum(axis=1).clip(1)).sum() / count.sum()
    shares = np.bincount(group, by.count) / by.count.sum()
    return bool(1 - purity_inside <= 0.1 * (1 - shares @ shares))


def is_nested(inner: Ballots, outer: Ballots) -> bool:
    """Whether each cluster of `inner` lies inside one cluster of `outer`."""
    inner_ids = inner.rater[inner.named]
    outer_ids = outer.rater[inner.named]
    if outer_ids.min() < 0:
        return False
    _, combinations = distinct(len(inner_ids), inner_ids, outer_ids)
    return len(combinations) == inner.n_named
