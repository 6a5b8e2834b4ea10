"""Careless raters, found from the votes alone: for ``humaine check``, and for ``[exclude]``."""

from dataclasses import replace

import numpy as np
import pandas as pd

from humaine.errors import InputError
from humaine.inference.rough import rough_fit
from humaine.model import Counts, build_model, count_votes
from humaine.model.counts import RATER
from humaine.spec import Spec
from humaine.tastes.fitted import NAMED_ABOVE, Tastes, rater_ids
from humaine.tastes.limits import CannotTell, refuse_without_repeats
from humaine.votes import Votes, clean
from humaine.votes.ledger import Ledger

MOST_QUICK_VOTES = 250_000
_VOTE_IN_OPERATIONS = 1000  # One vote costs about as much as so many steps of an inversion.


def is_quick(counts: Counts) -> bool:
    """Whether tastes take a few seconds at most, so that they may be fitted unasked."""
    ballots = counts.ballots
    shown = len(counts.shown) * np.bincount(ballots.rater[ballots.named], minlength=1)
    inversions = np.sum(np.minimum(shown, len(counts.items)).astype(float) ** 3)
    return len(ballots.row) + inversions / _VOTE_IN_OPERATIONS <= MOST_QUICK_VOTES


def screen(votes: Votes, only_if_quick: bool = False) -> dict[str, pd.DataFrame | CannotTell]:
    """For each dimension, `Tastes.raters` by their ids, or why the votes cannot tell.

    The consensus is a rough fit of one skill for each item. Groups then count as tastes.
    """
    if RATER not in votes.frame:
        nobody = CannotTell("The votes name no raters.")
        return dict.fromkeys(votes.frame["dimension"].cat.categories, nobody)
    spec = Spec(seed=votes.spec.seed, clusters=votes.spec.clusters, family=votes.spec.family)
    ids = rater_ids(votes.frame)
    found: dict[str, pd.DataFrame | CannotTell] = {}
    for name, part in votes.frame.groupby("dimension", observed=True):
        try:
            counts = count_votes(part, spec, votes.grades, votes.sided)
            raters = _raters(counts, spec, only_if_quick)
            found[str(name)] = raters.set_axis(ids[str(name)].rename(RATER))
        except CannotTell as reason:
            found[str(name)] = reason
    return found


def _raters(counts: Counts, spec: Spec, only_if_quick: bool) -> pd.DataFrame:
    refuse_without_repeats(counts)
    if only_if_quick and not is_quick(counts):
        raise CannotTell("With so many votes that takes a while. Ask fit.raters() in Python.")
    model = build_model(counts, spec)
    return Tastes.of(model, rough_fit(model).mean).raters


def without_careless(votes: Votes) -> Votes:
    """Leave out a rater's votes on each dimension on which they probably guessed."""
    found = screen(votes)
    if all(isinstance(raters, CannotTell) for raters in found.values()):
        reasons = " ".join(dict.fromkeys(map(str, found.values())))
        raise InputError(
            f"Careless raters cannot be found. {reasons} Take careless out of [exclude]."
        )
    frame = votes.frame
    ledger = Ledger(votes.ledger, votes.ranked)
    guessed = np.zeros(len(frame), dtype=bool)
    for name, raters in found.items():
        if isinstance(raters, CannotTell):
            ledger.warn(f"Nobody is left out of {name!r} as careless. {raters}")
            continue
        named = raters.index[raters["p_careless"] > NAMED_ABOVE]
        guessed |= (frame["dimension"].eq(name) & frame[RATER].isin(named)).to_numpy()
    kept = ledger.leave_out(frame, {"the rater probably guessed": guessed})
    ledger.require_votes(kept)
    return ledger.close(clean.finished(replace(votes, frame=kept)))
