"""What the votes say of each group's skill for each item, allowing for clusters."""

import numpy as np
from scipy import sparse

from humaine.model.clusters.kinds import unit_of
from humaine.model.counts import FEWEST_CLUSTERS
from humaine.model.model import Model


def group_scores(
    model: Model, point: np.ndarray, group: np.ndarray, centred: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The score and the information of a skill for each (group, item), at a latent `point`.

    `group` numbers each cell's group. Both are divided by the group's dispersion, which is the
    variance of its scores between clusters over their information (Wedderburn 1974). If `centred`,
    that variance is about the group's own mean, so that its misfit does not pass for noise.
    """
    counts = model.counts
    contrast = model.family.contrast
    residual = contrast.T @ model.residuals(point)[: len(contrast)]  # (item shown, ballot)
    variance = model.family.skill_information(model.moments(point)[1])

    ballots = unit_of(model, group[counts.cell])
    shape = (group.max() + 1, model.n_items)
    place = (group[counts.cell] * model.n_items + counts.shown.clip(0))[:, ballots.row]
    amount = ballots.count * ballots.weight

    def table(values: np.ndarray) -> np.ndarray:
        return np.bincount(place.ravel(), values.ravel(), shape[0] * shape[1]).reshape(shape)

    score = table(amount * residual)
    information = table(amount * variance[:, ballots.row])

    named = ballots.named
    where = (np.tile(ballots.rater[named], len(place)), place[:, named].ravel())

    def squared_by_cluster(values: np.ndarray) -> np.ndarray:
        entries = ((amount * values)[:, named].ravel(), where)
        by_cluster = sparse.csr_array(entries, (ballots.n_named, score.size))
        of_anonymous = table(amount * ballots.weight * values**2 * ~named)
        return by_cluster.power(2).sum(axis=0).reshape(shape) + of_anonymous

    squares = squared_by_cluster(residual)
    expected = information
    if centred:
        # This is 1 / n for n equal clusters. A few cannot tell their mean from their noise.
        share = squared_by_cluster(variance[:, ballots.row]) / information.clip(1e-12) ** 2
        share *= share <= 1 / FEWEST_CLUSTERS
        squares = squares - share * score**2
        expected = information * (1 - share)

    # A small group's own dispersion is mostly noise, so none is taken to be under the whole's.
    own = squares.sum(axis=1) / expected.sum(axis=1).clip(1e-12)
    dispersion = own.clip(max(squares.sum() / expected.sum(), 1))[:, None]
    return score / dispersion, information / dispersion
