"""How many votes each policy saves, and whether the fit's intervals still cover.

    python -m benchmarks.pairing [--studies 200] [--keep DIR] [--seconds N]

Every policy meets the same true items in a study, so differences are paired. The whole run takes
about half an hour of one core: with --keep it can be stopped, by --seconds too, and run again.
"""

import argparse
import sys
import time
import warnings

import numpy as np
import pandas as pd
from joblib import Memory

import humaine
from benchmarks.pairing_studies import ITEMS, NAMES, OUTCOMES, run, truth
from humaine.pairing.posterior import Posterior
from humaine.pairing.tally import Tally
from humaine.threads import one_blas_thread

FULL = 8000
# The votes that each policy gets in each scenario.
RUNS = {
    "sd 0.25": {"uniform": FULL, "trueskill": FULL, "ranking": 6800, "best": FULL // 3},
    "sd 0.8": {"uniform": FULL, "trueskill": FULL, "ranking": FULL // 2},
    "Arena": {"uniform": FULL, "trueskill": FULL, "ranking": 6800, "best": FULL // 3},
}


def estimate(votes: np.ndarray) -> np.ndarray:
    """Davidson's skills, whatever policy chose the pairs."""
    tally = Tally.empty(ITEMS)
    for (a, b, outcome), count in zip(*np.unique(votes, axis=0, return_counts=True), strict=True):
        tally.count((min(a, b), max(a, b)), (1 - int(outcome)) * (1 if a < b else -1), count)
    return Posterior(0).belief(tally, None, tally).mean[:-1]


def measure(scenario: str, policy: str, study: int, size: int) -> list[dict]:
    """One study's errors at its end, and at each smaller size that another policy stops at."""
    votes = run(scenario, policy, study, size)
    score = (truth(scenario, study) @ [1, 0.5, 0]).sum(axis=1) - 0.5
    rows = []
    for stop in sorted({stop for stop in RUNS[scenario].values() if stop <= size}):
        skill = estimate(votes[:stop])
        wrong = (skill[:, None] - skill) * (score[:, None] - score) < 0
        rows.append(
            {"scenario": scenario, "policy": policy, "votes": stop, "study": study}
            | {"misordered": wrong.sum() / (ITEMS * (ITEMS - 1))}
            | {"best": float(skill.argmax() == score.argmax())}
        )
    rows[-1]["covered"] = coverage(votes, score, study)
    return rows


def coverage(votes: np.ndarray, score: np.ndarray, seed: int) -> float:
    """The share of items whose true score is inside the 95% interval of `humaine.fit`."""
    names = np.array(NAMES)
    frame = pd.DataFrame({"item_a": names[votes[:, 0]], "item_b": names[votes[:, 1]]})
    frame["outcome"] = np.array(OUTCOMES)[votes[:, 2]]
    board = humaine.fit(frame, draws=1000, engine="laplace", seed=seed).leaderboard()
    board = board.set_index("item").loc[NAMES]
    return float(((board["score_low"] <= score) & (score <= board["score_high"])).mean())


def percent(values: pd.Series, signed: bool = False) -> str:
    sign = "+" if signed else ""
    return f"{100 * values.mean():{sign}.2f} ± {100 * values.sem():.2f}" if values.count() else ""


def report(results: pd.DataFrame) -> None:
    runs = results.set_index("study").groupby(["scenario", "policy", "votes"], sort=False)
    print(f"{results['study'].nunique()} studies; percent ± standard error\n")
    print("| truth | policy | votes | misordered pairs | best found | intervals that cover |")
    print("|---|---|--:|--:|--:|--:|")
    for (scenario, policy, votes), rows in runs:
        cells = " | ".join(percent(rows[name]) for name in ("misordered", "best", "covered"))
        print(f"| {scenario} | `{policy}` | {votes:,} | {cells} |")
    print(f"\n| truth | policy | votes | measure | less uniform at {FULL:,} | less trueskill |")
    print("|---|---|--:|---|--:|--:|")
    for scenario, sizes in RUNS.items():
        for policy, name in [("ranking", "misordered"), ("best", "best")]:
            if policy in sizes:
                own = runs.get_group((scenario, policy, sizes[policy]))[name]
                peers = [
                    runs.get_group((scenario, peer, FULL)) for peer in ("uniform", "trueskill")
                ]
                gaps = " | ".join(percent(own - peer[name], signed=True) for peer in peers)
                print(f"| {scenario} | `{policy}` | {sizes[policy]:,} | {name} | {gaps} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--keep", help="a folder for finished studies; empty it after any change")
    parser.add_argument("--seconds", type=float, default=np.inf, help="stop after this long")
    args = parser.parse_args()
    kept, rows = Memory(args.keep, verbose=0).cache(measure), []
    deadline = time.monotonic() + args.seconds
    with one_blas_thread(), warnings.catch_warnings():
        warnings.simplefilter("ignore", humaine.HumaineWarning)
        for study in range(args.studies):
            for scenario, sizes in RUNS.items():
                for policy, size in sizes.items():
                    rows += kept(scenario, policy, study, size)
            if time.monotonic() > deadline:
                break
    report(pd.DataFrame(rows))
    sys.exit(0 if study == args.studies - 1 else "Stopped early: run it again to go on.")


if __name__ == "__main__":
    main()
