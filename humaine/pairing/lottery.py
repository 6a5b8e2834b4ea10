"""From gains to a drawn pair: the rules that hold under every policy."""

import struct
from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from humaine.compiling import compiled, compiled_in_order
from humaine.pairing.tally import ITEM, Pair

# Two values for each of some pairs, each up to a factor: the gain of a vote to the policy's aim,
# and its worth as an anchor, which is what it tells of the spread of skills.
Worth = tuple[np.ndarray, np.ndarray]

_SHARPNESS = 16
_EVEN_SHARE = 0.15
_BARRED = 2**62  # The cost of a pair that may not be shown.
_TINY = 1e-300


def randomness(*key: object) -> tuple[float, bool]:
    """A uniform number and a fair coin that follow from `key`, with no generator to keep."""
    bits, coin = struct.unpack("<QB", blake2b(ascii(key).encode(), digest_size=9).digest())
    return (bits >> 11) / 2**53, bool(coin & 1)


@lru_cache(maxsize=4)
def all_pairs(size: int) -> np.ndarray:
    """The pairs i < j, in order."""
    return np.column_stack(np.triu_indices(size, 1)).astype(ITEM)


def opponents(item: int, size: int) -> np.ndarray:
    """The pairs of one item with each, itself too."""
    pairs = np.full((size, 2), item, ITEM)
    pairs[:, 1] = np.arange(size)
    return pairs


class OneStep(NamedTuple):
    """A lottery among `all_pairs`.

    Its methods take `parts`, a label for each item's connected component, and `shown`, the pairs
    that the rater has seen, end to end.
    """

    worth: Worth
    active: np.ndarray
    exploration: float

    def draw(self, parts: np.ndarray, shown: np.ndarray, uniform: float) -> tuple[Pair, float]:
        """A pair, and the chance that it had."""
        chances = self.listed(parts, shown)
        row = pick(chances, uniform)[0]
        pairs = all_pairs(len(parts))
        return (pairs.item(row, 0), pairs.item(row, 1)), chances.item(row)

    def chances(self, parts: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """The chance of each pair, as a symmetric matrix."""
        upper = np.zeros((len(parts), len(parts)))
        upper[tuple(all_pairs(len(parts)).T)] = self.listed(parts, shown)
        return upper + upper.T

    def listed(self, parts: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """The chance of each of `all_pairs`."""
        return _pair_chances(*self.worth, parts, self.active, shown, self.exploration)


class TwoSteps(NamedTuple):
    """`OneStep` for many items: one is drawn by its `need`, and its opponent by `worth(item)`."""

    need: np.ndarray
    worth: Callable[[int], Worth]
    active: np.ndarray
    exploration: float

    def draw(self, parts: np.ndarray, shown: np.ndarray, uniform: float) -> tuple[Pair, float]:
        first = self._first(parts, shown)
        i, rest = pick(first, uniform)
        second = self._second(i, parts, shown)
        j = pick(second, rest)[0]
        chance = first[i] * second[j] + first[j] * self._second(j, parts, shown)[i]
        return (min(i, j), max(i, j)), float(chance)

    def chances(self, parts: np.ndarray, shown: np.ndarray) -> np.ndarray:
        first = self._first(parts, shown)
        ordered = np.zeros((len(parts), len(parts)))
        for i in first.nonzero()[0].tolist():
            ordered[i] = first[i] * self._second(i, parts, shown)
        return ordered + ordered.T

    def _first(self, parts: np.ndarray, shown: np.ndarray) -> np.ndarray:
        costs = _least_costs(parts, self.active, shown)
        return _blend(self.need, np.zeros(len(parts)), costs, self.exploration)

    def _second(self, first: int, parts: np.ndarray, shown: np.ndarray) -> np.ndarray:
        costs = _opponent_costs(first, parts, self.active, shown)
        return _blend(*self.worth(first), costs, self.exploration)


Lottery = OneStep | TwoSteps


@compiled
def _blend(
    gain: np.ndarray, anchor: np.ndarray, cost: np.ndarray, exploration: float
) -> np.ndarray:
    """Chances for the choices of least cost.

    Most goes by a high power of the gain: nearly all to the best few pairs, yet workers that
    choose at the same moment seldom choose the same one. Of the share `exploration`, part is
    spread evenly and the rest goes to anchors. Without those, neighbours only ever meet
    neighbours, chance differences add up along the ranking, and the fit overstates the spread.
    """
    least = _BARRED
    for k in range(len(cost)):
        least = min(least, cost[k])

    top_gain = _TINY
    total_anchor = 0.0
    n_allowed = 0
    for k in range(len(cost)):
        allowed = cost[k] == least
        top_gain = max(top_gain, gain[k] * allowed)
        total_anchor += anchor[k] * allowed
        n_allowed += allowed

    sharpened = np.empty(len(cost))
    total_sharpened = 0.0
    for k in range(len(cost)):
        allowed = cost[k] == least
        # With the floor, gains that are all zero are even, and no power is a slow subnormal number.
        sharpened[k] = max(gain[k] * allowed / top_gain, 1e-12) ** _SHARPNESS
        total_sharpened += sharpened[k] * allowed

    anchor_share = exploration * (1 - _EVEN_SHARE) if total_anchor > 1e-12 else 0.0
    per_gain = (1 - exploration) / total_sharpened
    per_anchor = anchor_share / max(total_anchor, 1e-12)
    even = (exploration - anchor_share) / n_allowed
    chance = np.empty(len(cost))
    for k in range(len(cost)):
        chance[k] = (sharpened[k] * per_gain + anchor[k] * per_anchor + even) * (cost[k] == least)
    return chance


@compiled_in_order
def pick(chances: np.ndarray, uniform: float) -> tuple[int, float]:
    """Where the running total of `chances` passes `uniform`, and a new uniform number.

    The new one is where `uniform` fell inside that choice's chance, so it is independent of it.
    """
    last = 0
    for k in range(len(chances)):
        if chances[k] > 0:
            if uniform < chances[k]:
                return k, uniform / chances[k]
            last = k
            uniform = uniform - chances[k]
    return last, 0.5


@compiled_in_order
def _cost(i: int, j: int, parts: np.ndarray, active: np.ndarray) -> int:
    """Only the pairs of least cost can be drawn.

    A pair costs 0 if it joins two parts of the graph, and else 1. The callers add 2 for each time
    that the rater has seen it.
    """
    return int(parts[i] == parts[j]) if active[i] & active[j] & (i != j) else _BARRED


@compiled_in_order
def _pair_chances(
    gain: np.ndarray,
    anchor: np.ndarray,
    parts: np.ndarray,
    active: np.ndarray,
    shown: np.ndarray,
    exploration: float,
) -> np.ndarray:
    size = len(parts)
    cost = np.empty(size * (size - 1) // 2, np.int64)
    row = 0
    for i in range(size):
        for j in range(i + 1, size):
            cost[row] = _cost(i, j, parts, active)
            row += 1
    for k in range(0, len(shown), 2):
        i = shown[k]
        j = shown[k + 1]
        # The place of (i, j) in `all_pairs`.
        cost[i * (2 * size - i - 3) // 2 + j - 1] += 2
    return _blend(gain, anchor, cost, exploration)


@compiled_in_order
def _opponent_costs(i: int, parts: np.ndarray, active: np.ndarray, shown: np.ndarray) -> np.ndarray:
    cost = np.array([_cost(i, j, parts, active) for j in range(len(parts))])
    for k in range(len(shown)):
        if shown[k] == i:
            cost[shown[k ^ 1]] += 2  # k ^ 1 is the other end of the same pair.
    return cost


@compiled_in_order
def _least_costs(parts: np.ndarray, active: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """The cost of each item's cheapest opponent.

    It needs a search only if the rater has seen the item so often that no opponent may be new.
    """
    count = active.sum()
    members = np.bincount(parts[active], minlength=len(parts))
    cost = np.full(len(parts), _BARRED)
    seen = np.zeros(len(parts), np.int64)
    for item in shown:
        seen[item] += 1
    for i in active.nonzero()[0]:
        outside = count - members[parts[i]]
        if seen[i] < (outside or count - 1):
            cost[i] = outside == 0
        else:
            cost[i] = _opponent_costs(i, parts, active, shown).min()
    return cost


@compiled_in_order
def parts(size: int, pairs: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """For each item, the first item of its connected component, by union and find."""
    label = np.arange(size)
    count = size
    for k in range(len(pairs)):
        i = _root(label, np.int64(pairs[k, 0]))
        j = _root(label, np.int64(pairs[k, 1]))
        if i != j and votes[k] > 0:
            label[max(i, j)] = min(i, j)
            count = count - 1
            if count == 1:
                break
    for i in range(size):
        label[i] = _root(label, i)
    return label


@compiled_in_order
def _root(label: np.ndarray, i: int) -> int:
    while label[i] != i:
        label[i] = label[label[i]]
        i = label[i]
    return i
