"""Units: the groups of votes that are left out together, which are whole clusters."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from humaine.errors import InputError, listing
from humaine.model import Counts, Model
from humaine.model.clusters.kinds import learnable_kinds, outermost, unit_of

_MOST_UNITS = 2000
_MOST_DEALT = 50_000_000


def shared_kinds(model: Model) -> tuple[str, ...]:
    """The kinds of cluster that a fit would allow for by default, whatever this one's spec says."""
    return learnable_kinds(replace(model, spec=model.spec.model_copy(update={"clusters": None})))


def left_out_kind(model: Model, asked: str | None = None) -> str | None:
    """The kind of cluster to leave out whole, or None for single votes.

    Unless one is `asked` for, it is the first of the model's kinds that lies inside no other. A
    model that takes the votes as independent is still tested on whole clusters.
    """
    ballots = model.counts.ballots
    if asked is None:
        kinds = model.dependence.kinds or shared_kinds(model)
        return next(iter(outermost(ballots, kinds)), None)
    if asked not in ballots.clusters:
        known = listing(ballots.clusters) or "none"
        raise InputError(f"The votes have no clusters {asked!r}. They have {known}.")
    return asked


def kind_of_the_axes(model: Model) -> str | None:
    """The kind of cluster that the axes describe, such as prompts for a topic, if it is no rater.

    Such an axis would predict the very prompts that it was fitted to, even if it made no
    difference. So those must be what is left out.
    """
    if not model.axes:
        return None
    ballots = model.counts.ballots
    ids = unit_of(model, model.counts.cell).rater
    kinds = (kind for kind in shared_kinds(model) if ballots.others.get(kind) is ids)
    return next(kinds, None)


def units(counts: Counts, kind: str | None) -> sparse.csr_array:
    """How many votes of each ballot each unit has: (unit, ballot).

    Clusters, and votes that are in none, are dealt at random into at most 2,000 units. The dealing
    depends on the votes alone, so that fits of them under two specs can be compared.
    """
    ballots = counts.ballots.by(kind) if kind else counts.ballots.anonymous()
    if ballots.n_raters > _MOST_DEALT:
        raise InputError(f"Leaving votes out takes at most {_MOST_DEALT:,} of them.")
    unit = np.random.default_rng(0).permutation(ballots.n_raters) % _MOST_UNITS

    clustered = np.flatnonzero(ballots.named)
    single = np.flatnonzero(~ballots.named)
    # The order of the ballots depends on the spec, and their items and outcomes do not.
    single = single[np.lexsort((ballots.outcome[single], *counts.shown[:, ballots.row[single]]))]
    single = single.repeat(ballots.count[single])

    votes = np.r_[ballots.count[clustered], np.ones(len(single), int)]
    where = np.r_[unit[ballots.rater[clustered]], unit[ballots.n_named :]], np.r_[clustered, single]
    return sparse.csr_array((votes, where))
