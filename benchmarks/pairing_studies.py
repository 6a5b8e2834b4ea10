"""Simulated studies whose pairs the selector chooses, for the benchmarks of pairing."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numba import njit
from scipy import stats

from benchmarks.runs import DATA
from humaine.pairing import PairSettings, Voted
from humaine.pairing.lottery import all_pairs, pick
from humaine.pairing.policies import MANY_ITEMS, lottery_for
from humaine.pairing.posterior import Belief, Posterior
from humaine.pairing.state import State
from humaine.pairing.tally import ITEM, PairCounts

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


def arena() -> tuple[list[str], np.ndarray]:
    """Its models, and each ordered pair's wins, ties and losses. "Both bad" is a tie."""
    table = pd.read_csv(DATA / "arena_20240814_counts.csv")
    codes, names = pd.factorize(table[["item_a", "item_b"]].to_numpy().ravel(), sort=True)
    counts = np.zeros((len(names), len(names), 3), int)
    outcomes = np.c_[table["wins_a"], table["ties"] + table["ties_both_bad"], table["wins_b"]]
    np.add.at(counts, (codes[::2], codes[1::2]), outcomes)
    return list(names), counts + counts.transpose(1, 0, 2)[..., ::-1]


@cache
def arena_counts(least: int = 100) -> np.ndarray:
    """Counts among a large set of models of which every pair has `least` votes, found greedily."""
    names, counts = arena()
    met = counts.sum(axis=-1) >= least

    def clique(first: int) -> list[int]:
        members = [first]
        others = met[first].copy()
        while others.any():
            members.append(int(np.where(others, met[:, others].sum(axis=1), -1).argmax()))
            others &= met[members[-1]]
        return members

    members = max(map(clique, range(len(names))), key=len)
    return counts[np.ix_(members, members)] + np.eye(len(members))[..., None]


def run(scenario: str, policy: str, study: int, votes: int) -> np.ndarray:
    """The item numbers and outcome of each vote.

    A round of raters draws from the selector's chances, as workers that ask at the same moment
    would. It has ten raters, or 2% of the votes so far if that is more. None sees the others'
    pairs, which can only count against an adaptive policy.
    """
    below = truth(scenario, study).cumsum(axis=-1)[..., :2]
    choice, side, luck = np.random.default_rng([study, 1]).random((votes, 3)).T
    state = State(NAMES, PairSettings(policy=policy))
    rounds = []
    done = 0
    while done < votes:
        # Once the graph is joined, the chances of `uniform` never change.
        blind = policy == "uniform" and done >= AT_ONCE * ITEMS
        now = slice(done, votes if blind else done + max(AT_ONCE, done // 50))
        cast = _cast(chances(state), all_pairs(ITEMS), below, choice[now], side[now], luck[now])
        rounds.append(cast)
        for a, b, outcome in () if blind else cast.tolist():
            answer(state, a, b, outcome)
        done = now.stop
    return np.concatenate(rounds)


def answer(state: State, a: int, b: int, outcome: int, **who: Any) -> None:
    """Give the selector a vote, as the answer to a pair that it assigned."""
    items = state.items
    state.apply(Voted(items[a], items[b], OUTCOMES[outcome], assignment=len(state.log), **who))


def chances(state: State) -> np.ndarray:
    """Of each of `all_pairs`, for an unnamed rater."""
    return lottery_for(state, None).listed(state.parts(), state.seen(None))


def estimate(votes: np.ndarray, items: int, skill_sd: float = 1.0) -> Belief:
    """Davidson's skills from rows of two items, an outcome and perhaps a count, however chosen."""
    a, b, outcome = votes.T[:3].astype(int)
    count = votes[:, 3].astype(float) if votes.shape[1] > 3 else np.ones(len(votes))
    net_wins = (1 - outcome) * count
    by_item = np.bincount(a, net_wins, items) - np.bincount(b, net_wins, items)
    counts = PairCounts(
        pairs=np.column_stack([a, b]).astype(ITEM),
        votes=count,
        net_wins=net_wins,
        waiting=np.zeros(len(count)),
        observed=np.append(by_item, count[outcome == 1].sum()),
        total=count.sum(),
    )
    posterior = Posterior(PairSettings(priors={"skill_sd": skill_sd}))
    return posterior.sketch(counts) if items > MANY_ITEMS else posterior.belief(counts)


def with_pair_term(votes: np.ndarray, items: int) -> Belief:
    """The selector's own belief from such rows, whose order of skills is that of the scores."""
    state = State(map(str, range(items)), PairSettings())
    rows, counts = np.unique(votes, axis=0, return_counts=True)
    for (a, b, outcome), count in zip(rows.tolist(), counts.tolist(), strict=True):
        state.apply(Voted(str(a), str(b), OUTCOMES[outcome], count=count))
    return state.belief(None)


def as_rows(counts: np.ndarray) -> np.ndarray:
    """Counts of (pair, outcome) over `all_pairs`, as rows for `estimate`."""
    pair, outcome = counts.nonzero()
    pairs = all_pairs(int(np.sqrt(2 * len(counts))) + 1)
    return np.column_stack([pairs[pair], outcome, counts[pair, outcome]])


def replay(state: State, pool: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Real votes, each used once, for the pairs that ten raters at a time are given.

    `pool` holds counts of (pair, outcome) over `all_pairs`. A pair whose votes have run out is not
    chosen again. After each round, this yields the votes that are left.
    """
    left = pool.copy()
    pairs = all_pairs(len(state.items))
    gone = pairs[~pool.any(axis=1)].ravel().astype(np.int64)
    while True:
        listed = lottery_for(state, None).listed(state.parts(), gone)
        for choice, luck in rng.random((AT_ONCE, 2)):
            row = pick(listed, choice)[0]
            if left[row].any():
                outcome = pick(left[row] / left[row].sum(), luck)[0]
                left[row, outcome] -= 1
                answer(state, *pairs[row], outcome)
                gone = gone if left[row].any() else np.append(gone, pairs[row])
        yield left


def misordered(skill: np.ndarray, truth: np.ndarray) -> float:
    """The share of pairs in the wrong order."""
    return (1 - stats.kendalltau(skill, truth).statistic) / 2


@njit(cache=True)
def _cast(chances, pairs, below, choice, side, luck):
    rows = np.empty((len(choice), 3), np.int8)
    for k in range(len(choice)):
        i, j = pairs[pick(chances, choice[k])[0]]
        a, b = (i, j) if side[k] < 0.5 else (j, i)
        rows[k, 0] = a
        rows[k, 1] = b
        rows[k, 2] = int(luck[k] > below[a, b, 0]) + int(luck[k] > below[a, b, 1])
    return rows
