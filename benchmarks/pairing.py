"""How many votes each policy saves, and whether the fit's intervals still cover.

    python -m benchmarks.pairing [--studies 100] [--keep DIR]

Orders come from the selector's own posterior, whichever policy chose the pairs.
Every policy meets the same true items in a study, so differences are paired. With --keep the run
can be stopped at any moment, and goes on from there when it is started again.
"""

import argparse
import sys
import time
import warnings

import numpy as np
import pandas as pd
from joblib import Memory

import humaine
from benchmarks.pairing_studies import (
    ITEMS,
    NAMES,
    OUTCOMES,
    misordered,
    run,
    truth,
    with_pair_term,
)
from humaine.threads import one_blas_thread

FULL = 8000
FITTED = 10  # So many studies also go through `humaine.fit`, for its intervals.
# The votes that each policy gets in each scenario: about as many as match FULL uniform ones.
RUNS = {
    "sd 0.25": {"uniform": FULL, "trueskill": FULL, "ranking": 6800, "best": FULL // 3},
    "sd 0.8": {"uniform": FULL, "trueskill": FULL, "ranking": FULL // 2},
    "Arena": {"uniform": FULL, "trueskill": FULL, "ranking": 6800, "best": FULL // 3},
}
AIMS = {"ranking": "misordered", "best": "best"}
# The peers are also measured at these sizes, to find how many votes they need to draw level.
CURVES = {
    "uniform": (4000, 5600, FULL, 11_300, 16_000, 32_000),
    "trueskill": (2800, 4000, 5600, FULL),
}


def measure(scenario: str, policy: str, study: int, size: int) -> list[dict]:
    """One study's errors at `size`, and for a peer along its curve."""
    stops = CURVES.get(policy, (size,))
    votes = run(scenario, policy, study, max(stops))
    score = (truth(scenario, study) @ [1, 0.5, 0]).sum(axis=1) - 0.5
    rows = []
    for stop in stops:
        is_fitted = stop == size and study < FITTED
        skill = with_pair_term(votes[:stop], ITEMS).skills
        rows.append(
            {"scenario": scenario, "policy": policy, "votes": stop, "study": study}
            | {"misordered": misordered(skill, score)}
            | {"best": float(skill.argmax() == score.argmax())}
            | {"covered": coverage(votes[:stop], score, study) if is_fitted else np.nan}
        )
    return rows


def coverage(votes: np.ndarray, score: np.ndarray, seed: int) -> float:
    """The share of items whose true score is inside the 95% interval of `humaine.fit`."""
    columns = {"item_a": NAMES, "item_b": NAMES, "outcome": OUTCOMES}
    frame = pd.DataFrame(
        {
            name: pd.Categorical.from_codes(codes, labels)
            for (name, labels), codes in zip(columns.items(), votes.T, strict=True)
        }
    )
    board = humaine.fit(frame, draws=1000, engine="laplace", seed=seed).leaderboard()
    board = board.set_index("item").loc[NAMES]
    return float(((board["score_low"] <= score) & (score <= board["score_high"])).mean())


def percent(values: pd.Series, signed: bool = False) -> str:
    return f"{100 * values.mean():{'+' if signed else ''}.2f} ± {100 * values.sem():.2f}"


def votes_to_match(own: pd.Series, peer: pd.DataFrame) -> str:
    """The votes at which the peer's mean error equals ours, with a bootstrap standard error.

    `peer` has a row for each study and a column for each size. Errors are interpolated in log size.
    """
    sizes = peer.columns.to_numpy()

    def level(studies: np.ndarray) -> float:
        curve = np.minimum.accumulate(peer.to_numpy()[studies].mean(axis=0))
        return np.exp(np.interp(-own.to_numpy()[studies].mean(), -curve, np.log(sizes)))

    found = level(np.arange(len(own)))
    if np.isclose(found, sizes[[0, -1]]).any():
        return f"over {sizes[-1]:,}" if found > sizes[1] else f"under {sizes[0]:,}"
    again = np.random.default_rng(0).integers(len(own), size=(500, len(own)))
    return f"{round(found, -2):,.0f} ± {round(np.std([level(s) for s in again]), -2):,.0f}"


def report(results: pd.DataFrame) -> None:
    print(f"{results['study'].nunique()} studies; percent ± standard error\n")
    print("| truth | policy | votes | misordered pairs | best found | intervals that cover |")
    print("|---|---|--:|--:|--:|--:|")
    for (scenario, policy, votes), rows in results.groupby(list(results)[:3], sort=False):
        if votes != RUNS[scenario][policy]:
            continue
        cells = " | ".join(percent(rows[name]) for name in ("misordered", "best", "covered"))
        print(f"| {scenario} | `{policy}` | {votes:,} | {cells} |")
    print("\n| truth | policy | votes | against `uniform` | against `trueskill` ", end="")
    print("| votes `uniform` needs | votes `trueskill` needs |\n|---|---|--:|--:|--:|--:|--:|")
    for scenario, sizes in RUNS.items():
        for policy in (policy for policy in AIMS if policy in sizes):
            cells = " | ".join(against_peers(results[results["scenario"] == scenario], policy))
            print(f"| {scenario} | `{policy}` | {sizes[policy]:,} | {cells} |")


def against_peers(results: pd.DataFrame, policy: str) -> list[str]:
    """The paired gap in the policy's aim to each peer at FULL votes, and the votes each needs."""
    aim = results.pivot(index="study", columns=["policy", "votes"], values=AIMS[policy])
    own = aim[policy].iloc[:, 0]
    sign = -1 if policy == "best" else 1
    gaps = [percent(own - aim[peer, FULL], signed=True) for peer in CURVES]
    return gaps + [votes_to_match(sign * own, sign * aim[peer]) for peer in CURVES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=100)
    parser.add_argument("--keep", help="a folder for finished studies; empty it after any change")
    args = parser.parse_args()
    kept = Memory(args.keep, verbose=0).cache(measure)
    rows = []
    with one_blas_thread(), warnings.catch_warnings():
        warnings.simplefilter("ignore", humaine.HumaineWarning)
        for study in range(args.studies):
            for scenario, sizes in RUNS.items():
                for policy, size in sizes.items():
                    rows += kept(scenario, policy, study, size)
            print(f"Study {study + 1}, {time.process_time():.0f} s of CPU", file=sys.stderr)
    report(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
