"""Simulated studies whose pairs the selector chooses, for `benchmarks.pairing`."""

from functools import cache

import numpy as np
import pandas as pd
from numba import njit

from benchmarks.runs import DATA
from humaine.pairing import PairSettings, Voted
from humaine.pairing.lottery import draw
from humaine.pairing.state import State

ITEMS = 28
AT_ONCE = 10
NU = 0.27
NAMES = [f"item-{number:02}" for number in range(ITEMS)]
OUTCOMES = ("a", "tie", "b")
SCENARIOS = {"sd 0.25": 0.25, "sd 0.8": 0.8, "Arena": None}


def truth(scenario: str, study: int) -> np.ndarray:
    """P(a), P(tie), P(b) for each ordered pair."""
    rng = np.random.default_rng([study, 0])
    if scenario == "Arena":
        chosen = rng.choice(len(arena_counts()), ITEMS, replace=False)
        shares = arena_counts()[np.ix_(chosen, chosen)]
    else:
        skill = rng.normal(0, SCENARIOS[scenario], ITEMS)
        odds = np.exp(skill[:, None] - skill)
        shares = np.stack([odds, np.full_like(odds, NU), 1 / odds], axis=-1)
    return shares / shares.sum(axis=-1, keepdims=True)


@cache
def arena_counts(least: int = 100) -> np.ndarray:
    """Counts among a large set of models of which every pair has `least` votes, found greedily."""
    table = pd.read_csv(DATA / "arena_20240814_counts.csv")
    codes, names = pd.factorize(table[["item_a", "item_b"]].to_numpy().ravel(), sort=True)
    counts = np.zeros((len(names), len(names), 3))
    outcomes = np.c_[table["wins_a"], table["ties"] + table["ties_both_bad"], table["wins_b"]]
    np.add.at(counts, (codes[::2], codes[1::2]), outcomes)
    counts += counts.transpose(1, 0, 2)[..., ::-1]
    met = counts.sum(axis=-1) >= least

    def clique(first: int) -> list[int]:
        members, others = [first], met[first].copy()
        while others.any():
            members.append(int(np.where(others, met[:, others].sum(axis=1), -1).argmax()))
            others &= met[members[-1]]
        return members

    members = max(map(clique, range(len(names))), key=len)
    return counts[np.ix_(members, members)] + np.eye(len(members))[..., None]


def run(scenario: str, policy: str, study: int, votes: int) -> np.ndarray:
    """The item numbers and outcome of each vote.

    Ten raters at a time draw from the selector's chances, as ten workers that ask at the same
    moment would. None sees the others' pairs, which can only count against an adaptive policy.
    """
    below = truth(scenario, study).cumsum(axis=-1)[..., :2]
    pick, side, luck = np.random.default_rng([study, 1]).random((votes, 3)).T
    state, rounds = State(NAMES, PairSettings(policy=policy)), []
    done = 0
    while done < votes:
        # Once the graph is joined, the chances of `uniform` never change.
        settled = policy == "uniform" and done >= AT_ONCE * ITEMS
        now = slice(done, votes if settled else done + AT_ONCE)
        rounds.append(_cast(state.chances(None, None), below, pick[now], side[now], luck[now]))
        for row in () if settled else rounds[-1].tolist():
            state.apply(_event(*row))
        done = now.stop
    return np.concatenate(rounds)


@njit(cache=True)
def _cast(chances, below, pick, side, luck):
    rows = np.empty((len(pick), 3), np.int8)
    for k in range(len(pick)):
        i, j = draw(chances, pick[k])
        a, b = (i, j) if side[k] < 0.5 else (j, i)
        rows[k, 0], rows[k, 1] = a, b
        rows[k, 2] = int(luck[k] > below[a, b, 0]) + int(luck[k] > below[a, b, 1])
    return rows


@cache
def _event(a: int, b: int, outcome: int) -> Voted:
    return Voted(NAMES[a], NAMES[b], OUTCOMES[outcome])
