"""What it costs to choose a pair and record its vote.

    python -m benchmarks.pairing_speed [--pairs 200]

The peer is one call of ``trueskill.rate_1vs1``, which records a vote and chooses nothing.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
import trueskill

from humaine import PairSelector
from humaine.pairing import Voted
from humaine.threads import one_blas_thread

POLICIES = ("ranking", "best", "trueskill", "uniform")
CASES = ((28, 0), (28, 22), (300, 0), (300, 22))
VOTES_PER_ITEM, IN_PROGRESS = 60, 10


def milliseconds(step: Callable[[int], object], times: int) -> float:
    step(0)
    start = time.process_time()
    for number in range(times):
        step(number)
    return 1000 * (time.process_time() - start) / times


def cost(policy: str, items: int, groups: int, pairs: int) -> float:
    """In mid-study, with a new vote before every choice, so that no fit can be reused."""
    rng, names = np.random.default_rng(0), [f"item-{number}" for number in range(items)]
    skill = dict(zip(names, rng.normal(0, 0.25, items), strict=True))
    selector = PairSelector(names, policy)

    def outcome(a: str, b: str) -> str:
        lead = 2 * (skill[a] - skill[b]) + rng.logistic()
        return "tie" if abs(lead) < 0.25 else "a" if lead > 0 else "b"

    def group(number: int) -> tuple[str, ...]:
        return (f"group-{number % groups}",) if groups else ()

    def step(number: int) -> None:
        pair = selector.assign(number, group(number))
        selector.record(pair.a, pair.b, outcome(pair.a, pair.b), assignment=pair)

    for number in range(VOTES_PER_ITEM * items):
        a, b = (names[i] for i in rng.choice(items, 2, replace=False))
        selector.apply(Voted(a, b, outcome(a, b), groups=group(number)))
    for _ in range(IN_PROGRESS):
        selector.assign()
    return milliseconds(step, pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=200)
    pairs = parser.parse_args().pairs
    peer = milliseconds(lambda _: trueskill.rate_1vs1(trueskill.Rating(), trueskill.Rating()), 500)
    print(f"CPU milliseconds on one core, and as a multiple of rate_1vs1 ({peer:.2f} ms)\n")
    print("| items | groups | " + " | ".join(f"`{policy}`" for policy in POLICIES) + " |")
    print("|--:" * (2 + len(POLICIES)) + "|")
    with one_blas_thread():
        for items, groups in CASES:
            costs = (cost(policy, items, groups, pairs) for policy in POLICIES)
            cells = " | ".join(f"{ms:.2f} ({ms / peer:.1f}×)" for ms in costs)
            print(f"| {items} | {groups or 'none'} | {cells} |")


if __name__ == "__main__":
    main()
