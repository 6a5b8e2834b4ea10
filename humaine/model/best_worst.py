"""Best-worst answers, which the reader gives as pairs, put back as sets with their two picks."""

import numpy as np
import pandas as pd

from humaine.errors import InputError, option
from humaine.model.counts import RANKING, renumbered

NO_WORST = -1


def picks(frame: pd.DataFrame, shown: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each set: 1 if its first item is the best, else 0; and the place of its worst, if any.

    Parameters
    ----------
    frame
        The pairs of the sets.
    shown
        The items of each set from first to last, and then −1s: (place, set).
    """
    number = renumbered(frame[RANKING].array.codes)
    size = (shown >= 0).sum(axis=0)
    last = shown[size - 1, np.arange(len(size))]
    is_decided = (frame["outcome"] != "tie").to_numpy()
    wins = np.bincount(number, is_decided & (frame["item_a"].array.codes == shown[0, number]))
    losses = np.bincount(number, is_decided & (frame["item_b"].array.codes == last[number]))
    has_best = wins == size - 1
    has_worst = (losses == size - 1) & (size > 2)  # Of two items, the best leaves no other choice.

    told_by_picks = (has_best.astype(int) + has_worst) * (size - 1) - (has_best & has_worst)
    if (says_more := np.bincount(number, is_decided) != told_by_picks).any():
        raise InputError(
            f"The maxdiff model is for sets with one best and one worst item, and "
            f"{says_more.sum():,} of these rankings order other items too. Leave out "
            f"{option('family', 'maxdiff')}."
        )
    return has_best.astype(np.int32), np.where(has_worst, size - 1, NO_WORST).astype(np.int32)
