"""Differences in score between two groups, and which rank shifts the votes support."""

from collections.abc import Iterable, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from humaine.evidence.axes import Evidence
from humaine.evidence.differences import LEVEL
from humaine.model import ALL
from humaine.ranking import Scope, Standings
from humaine.ranking.intervals import check_level, summary


def contrasts(standings: Standings, axis: str, passes: bool, level: float) -> pd.DataFrame:
    """For each item and pair of groups: the score in `group` minus the score in `other`."""
    check_level(level)
    scopes = standings.strata.scopes
    score = standings.score
    pairs = _pairs(standings, axis)
    labels = [
        (scopes[i].parent.within, axis, _label(scopes[i]), _label(scopes[j]), item)
        for i, j in pairs
        for item in standings.items
    ]
    mean, reach = _simultaneous((score[i] - score[j] for i, j in pairs), level)
    ends = np.array([summary(score[i] - score[j], level)[1:] for i, j in pairs])
    low, high = ends.reshape(-1, 2, len(standings.items)).swapaxes(0, 1)
    return pd.DataFrame(labels, columns=["within", "axis", "group", "other", "item"]).assign(
        difference=mean.ravel(),
        difference_low=low.ravel(),
        difference_high=high.ravel(),
        simultaneous_low=(mean - reach).ravel(),
        simultaneous_high=(mean + reach).ravel(),
        supported=passes & (np.abs(mean) > reach).ravel(),
    )


def supported_shifts(standings: Standings, evidence: Mapping[str, Evidence]) -> np.ndarray:
    """Which (scope, item) shifts are supported.

    The groups of the axis must differ in order, and the shift must round to at least one place.
    The item's score must also depart in the same direction from what a sharper or flatter copy of
    the parent's scores would give it, by intervals that hold for all of the axis at once.
    """
    supported = np.zeros(standings.score.shape[:2], dtype=bool)
    for axis, found in evidence.items():
        if not found.passes or not (scopes := _members(standings, axis)):
            continue
        departures = (_departure(standings, scope) for scope in scopes)
        mean, reach = _simultaneous(departures, 1 - LEVEL)
        places = np.array([standings.shift(scope).mean(axis=-1) for scope in scopes])
        supported[scopes] = np.sign(places.round()) * mean > reach
    return supported


def _departure(standings: Standings, scope: int) -> np.ndarray:
    """A scope's centred scores (item, draw), less the nearest positive multiple of its parent's."""
    mix = standings.strata.mixes[scope].astype(np.float32)
    used = np.flatnonzero(mix)
    parent = np.tensordot(mix[used], standings.score[used], 1)
    parent -= parent.mean(axis=0)
    own = standings.score[scope] - standings.score[scope].mean(axis=0)
    sharpness = (own * parent).sum(axis=0) / np.square(parent).sum(axis=0).clip(1e-12)
    return own - sharpness.clip(0) * parent


def _simultaneous(families: Iterable[np.ndarray], level: float) -> tuple[np.ndarray, np.ndarray]:
    """Means (family, item) of draws (item, draw), and half-widths that hold for all at once.

    The half-width is the sd times a quantile of each draw's largest standardised deviation
    (Ruppert, Wand and Carroll 2003, section 6.5).
    """
    means = []
    sds = []
    largest = np.zeros(1)
    for draws in families:
        means.append(draws.mean(axis=-1, dtype=float))
        deviation = draws - means[-1][:, None].astype(np.float32)
        # The least sd keeps rounding errors from counting as certain differences.
        sds.append(np.sqrt(np.square(deviation).mean(axis=-1)).clip(1e-5))
        largest = np.maximum(largest, (np.abs(deviation) / sds[-1][:, None]).max(axis=0))
    return np.array(means), np.quantile(largest, level) * np.array(sds, dtype=float)


def _members(standings: Standings, axis: str) -> list[int]:
    """The scopes of an axis's groups, pooled over `within` or not, or of the values of `within`."""
    scopes = standings.strata.scopes
    members = [i for i, scope in enumerate(scopes) if scope.axis == axis]
    return members or standings.strata.groups(axis)


def _pairs(standings: Standings, axis: str) -> list[tuple[int, int]]:
    """The pairs of groups that share a parent.

    Pooled over `within`, two groups must also be found in the same values of it. A US party
    against a British one would show the difference between the countries.
    """
    scopes = standings.strata.scopes

    def setting(own: Scope) -> tuple[Scope, set[str]]:
        homes = {other.within for other in scopes if (other.axis, other.group) == (axis, own.group)}
        return own.parent, homes if own.within == ALL else set()

    settings = {i: setting(scopes[i]) for i in _members(standings, axis)}
    return [(i, j) for i, j in combinations(settings, 2) if settings[i] == settings[j]]


def _label(scope: Scope) -> str:
    return scope.within if scope.axis == ALL else scope.group
