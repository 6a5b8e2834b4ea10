"""Which items are present in a period, when items come and go.

An item is present from its first vote until a *lapse* of some periods after its last. Without
that rule, the skill of an item that left long ago would be so uncertain that it took much of the
chance of being best.
"""

import numpy as np

from humaine.model import Counts

_SHARE_OF_SILENCES = 0.99


def present_in(counts: Counts, period: int, lapse: int) -> np.ndarray:
    """The positions of the items that are present in the period at this position.

    An item without any vote, which a judge or covariates place, is always present.
    """
    if not counts.periods:
        return np.arange(len(counts.items))
    first, last = counts.spans
    # Before its first vote or after its last, a dimension keeps the items that it had then.
    period = int(np.clip(period % len(counts.periods), first.min(), counts.period.max()))
    # When nobody votes at all, no item falls behind the others, so the lapse does not run.
    latest = counts.period[counts.period <= period].max()
    present = (first <= period) & (latest <= last + lapse)
    return np.flatnonzero(present | (counts.item_votes == 0))


def usual_lapse(counts: Counts) -> int:
    """A lapse, in periods, that items which are still in use seldom exceed.

    Take any period between an item's first vote and its last, and count the periods since its
    latest vote. The lapse is the 99th percentile of that silence, each item weighted by its votes
    per period, so that rare visitors do not set it. It comes to much the same length of time
    whether periods are days or years. It is at least 1, as the latest period may have just begun.
    """
    n_periods = len(counts.periods)
    if not n_periods:
        return 1
    keys = counts.shown.astype(np.int64) * n_periods + counts.period
    item, period = np.divmod(np.unique(keys[counts.shown >= 0]), n_periods)
    returns = np.flatnonzero(np.diff(item) == 0)
    if not len(returns):
        return 1
    gaps = period[returns + 1] - period[returns]
    first, last = counts.spans
    votes_per_period = counts.item_votes / (last - first + 1)

    # A gap of g periods holds one silence of each length from 0 to g − 1.
    gaps_by_length = np.bincount(gaps, votes_per_period[item[returns]])
    silences_by_length = gaps_by_length[:0:-1].cumsum()[::-1]
    share_up_to = silences_by_length.cumsum() / silences_by_length.sum()
    return max(int(np.searchsorted(share_up_to, _SHARE_OF_SILENCES)), 1)
