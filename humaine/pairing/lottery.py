"""From gains to a drawn pair: the rules that hold under every policy."""

import struct
from hashlib import blake2b

import numpy as np
from numba import njit

# Two matrices with each pair i < j at [i, j], each up to a factor: the gain of a vote to the
# policy's aim, and its worth as an anchor, which is what it tells of the spread of skills.
Worth = tuple[np.ndarray, np.ndarray]

_SHARPNESS = 16
_EVEN_SHARE = 0.15


def randomness(*key: object) -> tuple[float, bool]:
    """A uniform number and a fair coin that follow from `key`, with no generator to keep."""
    bits, coin = struct.unpack("<QB", blake2b(ascii(key).encode(), digest_size=9).digest())
    return (bits >> 11) / 2**53, bool(coin & 1)


@njit(cache=True, nogil=True, error_model="numpy")
def chances(
    worth: Worth, planned: np.ndarray, active: np.ndarray, shown: np.ndarray, exploration: float
) -> np.ndarray:
    """The chance of each pair i < j, at [i, j].

    Most goes by a high power of the gain: nearly all to the best few pairs, yet workers that
    choose at the same moment seldom choose the same one. Of the share `exploration`, part is
    spread evenly and the rest goes to anchors. Without those, neighbours only ever meet
    neighbours, chance differences add up along the ranking, and the fit overstates the spread.
    """
    gain, anchor = worth
    size = len(active)
    eligible = _eligible(planned, active, shown)
    top, anchors, count = 0.0, 0.0, 0
    for i in range(size):
        for j in range(i + 1, size):
            if eligible[i, j]:
                top = max(top, gain[i, j])
                anchors += anchor[i, j]
                count += 1
    chance = np.zeros((size, size))
    total = 0.0
    for i in range(size):
        for j in range(i + 1, size):
            if eligible[i, j]:
                chance[i, j] = (gain[i, j] / top) ** _SHARPNESS if top > 0 else 1.0
                total += chance[i, j]
    anchored = exploration * (1 - _EVEN_SHARE) if anchors > 1e-12 else 0.0
    per_gain, per_anchor = (1 - exploration) / total, anchored / max(anchors, 1e-12)
    floor = (exploration - anchored) / count
    for i in range(size):
        for j in range(i + 1, size):
            if eligible[i, j]:
                chance[i, j] = chance[i, j] * per_gain + anchor[i, j] * per_anchor + floor
    return chance


@njit(cache=True, nogil=True)
def draw(chance: np.ndarray, uniform: float) -> tuple[int, int]:
    """The pair at which the running total of `chance` passes `uniform`."""
    pair = (0, 1)
    for i in range(len(chance)):
        for j in range(i + 1, len(chance)):
            if chance[i, j] > 0:
                pair = (i, j)
                uniform -= chance[i, j]
                if uniform < 0:
                    return pair
    return pair


@njit(cache=True, nogil=True)
def _eligible(planned: np.ndarray, active: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Pairs of active items that the rater has seen least.

    If some of them would join two parts of the comparison graph, only those. `shown` holds the
    pairs that the rater has seen, end to end.
    """
    size = len(active)
    part = _parts(planned)
    cost = np.zeros((size, size), np.int64)
    for k in range(0, len(shown), 2):
        cost[shown[k], shown[k + 1]] += 2
    least = 2**62
    for i in range(size):
        for j in range(i + 1, size):
            if active[i] and active[j]:
                cost[i, j] += part[i] == part[j]
                least = min(least, cost[i, j])
    eligible = np.zeros((size, size), np.bool_)
    for i in range(size):
        for j in range(i + 1, size):
            eligible[i, j] = active[i] and active[j] and cost[i, j] == least
    return eligible


@njit(cache=True, nogil=True)
def _parts(planned: np.ndarray) -> np.ndarray:
    """A label for each item's connected component."""
    size = len(planned)
    part = np.arange(size)
    parts = size
    for i in range(size):
        for j in range(i + 1, size):
            if part[i] != part[j] and planned[i, j] > 0:
                joined = part[j]
                for k in range(size):
                    if part[k] == joined:
                        part[k] = part[i]
                parts -= 1
        if parts == 1:
            break
    return part
