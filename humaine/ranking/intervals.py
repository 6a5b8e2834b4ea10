"""Means and intervals of draws, which lie along the last axis."""

from numbers import Real

import numpy as np

from humaine.errors import InputError

LEVEL = 0.95


def check_level(level: float) -> None:
    """Refuse a level that is no probability, such as 95 for 0.95."""
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.9, and is {level!r}.")


def summary(draws: np.ndarray, level: float = LEVEL) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, and the two ends of the central interval. The ends are values that were drawn."""
    tail = _draws_in_a_tail(draws.shape[-1], level)
    # For 16-bit ranks the stable sort is a radix sort, which is the quickest.
    ordered = np.sort(draws, kind="stable" if draws.itemsize <= 2 else None)
    kind = float if draws.dtype.kind == "f" else int
    low = ordered[..., tail].astype(kind)
    high = ordered[..., -1 - tail].astype(kind)
    return draws.mean(axis=-1, dtype=float), low, high


def summary_columns(name: str, draws: np.ndarray, level: float = LEVEL) -> dict[str, np.ndarray]:
    """`summary`, under the column names that the tables use."""
    mean, low, high = summary(draws, level)
    return {name: mean, f"{name}_low": low, f"{name}_high": high}


def _draws_in_a_tail(n_draws: int, level: float) -> int:
    check_level(level)
    return int((1 - level) / 2 * n_draws + 1e-6)  # In floating point, (1 − 0.9) / 2 is under 0.05.


def simultaneous_ranks(rank: np.ndarray, level: float = LEVEL) -> tuple[np.ndarray, np.ndarray]:
    """The ends of rank intervals that all hold at once with probability `level`.

    Each item's interval leaves out the same number of its draws at either end, and that number is
    the largest for which `level` of the draws lie inside all intervals (Besag, Green, Higdon and
    Mengersen 1995, section 6.3). A draw is judged against the intervals of the other draws, so
    that the level holds for the posterior and not only for the draws at hand.

    Parameters
    ----------
    rank
        Draws of the ranks in one scope: (item, draw).
    """
    n_items, n_draws = rank.shape
    # A draw's depth is the fewest other draws that are as extreme as it is, for any one item.
    depth = np.full(n_draws, n_draws)
    for drawn in rank:
        frequency = np.bincount(drawn)
        as_low = frequency.cumsum()
        as_high = n_draws - as_low + frequency
        depth = np.minimum(depth, np.minimum(as_low, as_high)[drawn] - 1)

    marginal_tail = _draws_in_a_tail(n_draws, level)
    tail = min(int(np.quantile(depth, 1 - level, method="lower")) - 1, marginal_tail)
    ordered = np.sort(rank, kind="stable").astype(int)
    if tail >= 0:
        return ordered[:, tail], ordered[:, -1 - tail]

    # With very many items, most draws are the most extreme of all for some item. The range of each
    # item's draws is then widened by the share that holds `level` of them when they are left out.
    width = ordered[:, -1] - ordered[:, 0]
    beyond = np.maximum(ordered[:, [1]] - rank, rank - ordered[:, [-2]])
    beyond = beyond.clip(0)
    width_of_others = (width[:, None] - beyond).clip(1)
    share = np.quantile((beyond / width_of_others).max(axis=0), level, method="higher")
    margin = np.floor(share * width.clip(1) + 1e-9).astype(int)
    return (ordered[:, 0] - margin).clip(1), (ordered[:, -1] + margin).clip(None, n_items)


def tiers(rank_high: np.ndarray) -> np.ndarray:
    """Each item's tier, from 1, given the worst ranks of simultaneous intervals, best item first.

    A tier ends after place k if none of the first k items can rank below k. Whenever the intervals
    hold, every item is then ahead of every item in a later tier.
    """
    place = np.arange(1, len(rank_high) + 1)
    ends_a_tier = np.maximum.accumulate(rank_high) <= place
    return 1 + np.append(0, ends_a_tier[:-1].cumsum())
