"""Simulated studies of the paper's size: coverage, power, and the noise floor against refits.

    python -m benchmarks.paper_study [--runs N] [--null-runs N] [--jobs N]

Each is one dimension, fitted with the default settings for ``us+uk``.
"""

import argparse
from collections.abc import Mapping

import numpy as np
import pandas as pd

import humaine
from benchmarks.calibration import p_best_bins
from benchmarks.runs import a_seed, percent, print_table, replicate
from humaine.planning.simulator import PAPER_TAU


def study(tau: Mapping[str, float], rng: np.random.Generator, **size: int) -> dict:
    simulated = humaine.simulate(dimensions=1, tau=tau, seed=a_seed(rng), **size)
    fit = humaine.fit(simulated.votes, population="us+uk", engine="laplace", seed=a_seed(rng))
    board = fit.leaderboard().set_index("item")
    true = simulated.scores.iloc[:, 0][board.index]
    return {
        "covered": true.between(board["score_low"], board["score_high"]).mean(),
        "p_best": board["p_best"].to_numpy(),
        "best": (true == true.max()).to_numpy(),
        "axes": fit.heterogeneity(),
        "supported": fit.rank_shift()["supported"].any(),
    }


def _by_axis(runs: pd.DataFrame):
    return pd.concat(runs["axes"].tolist()).groupby("axis")


def report_differences(runs: pd.DataFrame) -> None:
    print(f"{len(runs)} studies with the paper's differences.")
    print(f"95% intervals cover {percent(runs['covered'])} of scores.\n")
    print_table(
        [
            {
                "axis": axis,
                "true τ": PAPER_TAU[axis],
                "estimated τ": f"{rows['tau'].mean():.3f}",
                "passes": percent(rows["p_adjusted"] <= 0.05),
                "p ≤ 0.05 / 15": percent(rows["p_value"] <= 0.05 / 15),
            }
            for axis, rows in _by_axis(runs)
        ]
    )
    print_table(p_best_bins(runs))


def report_none(runs: pd.DataFrame) -> None:
    print(f"{len(runs)} studies with no differences.")
    print(f"Some shift is called supported in {percent(runs['supported'])}.\n")
    print_table(
        [
            {
                "axis": axis,
                "refits' shift": f"{rows['rank_shift'].mean():.2f}",
                "floor": f"{rows['noise_floor'].mean():.2f}",
                "difference": "{0[mean]:+.2f} ± {0[sem]:.2f}".format(
                    (rows["held_shift"] - rows["noise_floor"]).agg(["mean", "sem"])
                ),
                "over the floor's 95th percentile": percent(
                    rows["held_shift"] > rows["noise_floor_high"]
                ),
            }
            for axis, rows in _by_axis(runs)
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--null-runs", type=int, default=60)
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()
    report_differences(replicate(lambda rng: study(PAPER_TAU, rng), "paper", args.runs, args.jobs))
    report_none(replicate(lambda rng: study({}, rng), "no differences", args.null_runs, args.jobs))


if __name__ == "__main__":
    main()
