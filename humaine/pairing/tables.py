"""A selector's beliefs and chances, as tables."""

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing
from humaine.pairing.policies import lottery_for
from humaine.pairing.settings import MAX_ITEMS
from humaine.pairing.state import State


def chances(state: State, rater: str | None, group: str | None) -> pd.DataFrame:
    """The chance of each pair, above and below the diagonal."""
    each = lottery_for(state, group).chances(state.parts(), state.seen(rater))
    items = pd.Index(state.items, name="item")
    return pd.DataFrame(each, items, items, copy=False)


def ratings(state: State, group: str | None) -> pd.DataFrame:
    """Each item's mean and sd from the votes that are in, for everyone or for one group."""
    if group is not None and group not in state.groups:
        raise InputError(
            f"No rater is in {group!r}. Groups so far: {listing(state.groups) or 'none'}."
        )
    if state.settings.policy == "trueskill":
        tournament = state.tournament(group)
        mean = tournament.mean
        variance = tournament.variance
    else:
        mean, variance = _centred_skills(state, group)
    counts = state.tally(group).counts()
    table = pd.DataFrame(
        {
            "item": state.items,
            "mean": mean,
            "sd": np.sqrt(variance),
            "votes": counts.per_item(counts.votes).astype(int),
            "active": state.active,
        }
    )
    return table.sort_values("mean", ascending=False, kind="stable", ignore_index=True)


def _centred_skills(state: State, group: str | None) -> tuple[np.ndarray, np.ndarray]:
    belief = state.belief(group, sketch=len(state.items) > MAX_ITEMS, in_progress=False)
    mean = belief.skills - belief.skills.mean()
    if belief.covariance.ndim == 1:
        return mean, belief.covariance
    covariance = belief.covariance
    return mean, covariance.diagonal() - 2 * covariance.mean(0) + covariance.mean()
