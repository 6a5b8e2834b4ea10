"""Simulated studies run through the real selector, for `benchmarks.pairing`."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from humaine import PairSelector

ITEMS = 28
AT_ONCE = 10
NU = 0.27
NAMES = [f"item-{number:02}" for number in range(ITEMS)]
OUTCOMES = ("a", "tie", "b")
SCENARIOS = {"sd 0.25": 0.25, "sd 0.8": 0.8, "Arena": None}
DATA = Path(os.environ.get("HUMAINE_DATA", Path(__file__).parents[2] / "shared" / "data"))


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
    """The item numbers and outcome of each vote, with ten pairs in progress at a time."""
    below = truth(scenario, study).cumsum(axis=-1).tolist()
    luck = iter(np.random.default_rng([study, 1]).random(votes).tolist())
    number = {name: number for number, name in enumerate(NAMES)}
    selector, rows = PairSelector(NAMES, policy, seed=study), []
    for done in range(0, votes, AT_ONCE):
        for pair in [selector.assign() for _ in range(min(AT_ONCE, votes - done))]:
            a, b, draw = number[pair.a], number[pair.b], next(luck)
            outcome = (draw > below[a][b][0]) + (draw > below[a][b][1])
            selector.record(pair.a, pair.b, OUTCOMES[outcome], assignment=pair)
            rows.append((a, b, outcome))
    return np.array(rows, np.int8)
