"""What it costs to choose a pair and record its vote, beside the last release.

    python -m benchmarks.pairing_speed [--turns 10] [--policies ranking ...]

Each has a process of its own. They take short turns, so that a busy machine slows both alike.
"""

import argparse
import json
import os
import sys
import time
from collections.abc import Iterator
from functools import lru_cache
from itertools import count, product
from pathlib import Path
from subprocess import PIPE, Popen

import numpy as np

from benchmarks.release import CHECKOUT, release, run
from humaine import PairSelector
from humaine.pairing import Voted
from humaine.threads import one_blas_thread

POLICIES = ("ranking", "best", "trueskill", "uniform")
# Items, groups, and the votes so far for each item. The release stops at 1,000 items.
# The pair term costs most at 250 items, past which it is left out.
CASES = (*product((28, 250, 300), (0, 22), (120,)), (1000, 0, 10))
MOST = (5000, 0, 10)
IN_PROGRESS = 10
SECONDS = 0.05
IMPORT = "from benchmarks.pairing_speed import *"


def costs(policy: str, items: int, groups: int, votes_per_item: int) -> Iterator[float]:
    """CPU milliseconds in mid-study, with a new vote before every choice, so no fit is reused."""
    rng = np.random.default_rng(0)
    names = [f"item-{number}" for number in range(items)]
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

    for number in range(votes_per_item * items // 2):
        a, b = (names[i] for i in rng.choice(items, 2, replace=False))
        selector.apply(Voted(a, b, outcome(a, b), groups=group(number)))
    for _ in range(IN_PROGRESS):
        selector.assign()
    step(0)
    steps = count(1)
    while True:
        start = time.process_time()
        done = 0
        while (spent := time.process_time() - start) < SECONDS:
            step(next(steps))
            done += 1
        yield 1000 * spent / done


def serve() -> None:
    """Take a turn at each case that comes on standard input."""
    turns = lru_cache(1)(costs)
    with one_blas_thread():
        for line in sys.stdin:
            print(next(turns(*json.loads(line))), flush=True)


def contestant(code: Path) -> Popen:
    command = [sys.executable, "-P", "-c", f"{IMPORT}; serve()"]
    path = {"PYTHONPATH": os.pathsep.join(map(str, (code, CHECKOUT)))}
    return Popen(command, stdin=PIPE, stdout=PIPE, text=True, env=os.environ | path)


def turn(process: Popen, *case: object) -> float:
    print(json.dumps(case), file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main() -> None:
    from benchmarks.runs import print_table  # The release could not import it.

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=10)
    parser.add_argument("--policies", nargs="+", default=POLICIES)
    args = parser.parse_args()
    turns = range(args.turns)
    rows = []
    with contestant(release()) as old, contestant(CHECKOUT) as new:
        for case in (*CASES, MOST):
            rows.append({"items": f"{case[0]:,}", "groups": case[1] or "none"})
            for policy in args.policies:
                sides = (new,) if case == MOST else (new, old)
                ms = np.array([[turn(side, policy, *case) for side in sides] for _ in turns])
                ratio = "" if case == MOST else f" ({np.median(ms[:, 1] / ms[:, 0]):.2f}×)"
                rows[-1][f"`{policy}`"] = f"{np.median(ms[:, 0]):.3g}{ratio}"
    print("CPU milliseconds on one core, and how many times quicker than the release\n")
    print_table(rows)
    peak = run(CHECKOUT, "-c", f"{IMPORT}; next(costs('ranking', *MOST))").gigabytes
    print(f"At {MOST[0]:,} items the whole process peaks at {peak:.2f} GB.")


if __name__ == "__main__":
    main()
