"""Real effects are found, and simulated position, tie and covariate effects are recovered.

python -m benchmarks.effects [--runs N] [--jobs N]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import humaine
from benchmarks.runs import DATA, a_seed, percent, print_table, replicate
from humaine.planning.truth import Truth, made_up_names, random_pairs, zero_sum

ITEMS, VOTES = 8, 4000
NU = {"young": 0.3, "middle": 0.5, "old": 0.8}
POSITION, PER_WORD = 0.15, 0.002


def languages(data: Path = DATA) -> pd.DataFrame:
    """Does knowing a language change how CEMS students rank universities?"""
    fit = humaine.fit(data / "cems.csv", ["italian", "french", "spanish", "english"])
    return fit.heterogeneity().set_index("axis")


def home_advantage(data: Path = DATA) -> pd.Series:
    fit = humaine.fit(data / "football.csv", position=True)
    return fit.parameters().set_index("parameter").loc["position"]


def study(rng: np.random.Generator) -> dict:
    """Each effect's truth, estimate, and interval. Better items write longer answers."""
    theta, cells = 0.3 * zero_sum((ITEMS,), rng), pd.DataFrame({"age": list(NU)})
    truth = Truth(made_up_names(ITEMS), cells, np.tile(theta, (3, 1)), np.array([*NU.values()]))
    a, b = random_pairs(ITEMS, VOTES, rng)
    words = (200 * (theta[a] - theta[b]) + rng.normal(0, 100, VOTES)).round()
    tilt = POSITION + PER_WORD * words
    votes = truth.cast(rng.integers(3, size=VOTES), np.arange(VOTES), rng, (a, b), tilt)
    fit = humaine.fit(
        votes.assign(words=words), "age", position=True, covariates=["words"], group_ties=True,
        engine="laplace", draws=1000, seed=a_seed(rng),
    )  # fmt: skip
    found = fit.parameters().set_index("parameter")[["mean", "low", "high"]]
    ties = fit.tie_rates(by="age").set_index("group")[["tie_rate", "tie_rate_low", "tie_rate_high"]]
    gap = (theta[:, None] - theta)[~np.eye(ITEMS, dtype=bool)]
    return {
        "position": (POSITION, *found.loc["position"]),
        "100 more words": (100 * PER_WORD, *100 * found.loc["covariate[words]"]),
    } | {
        f"tie rate, {age}": (np.mean(nu / (nu + 2 * np.cosh(gap))), *ties.loc[age])
        for age, nu in NU.items()
    }


def recovery(runs: int, jobs: int = 1) -> dict[str, pd.DataFrame]:
    return {
        name: pd.DataFrame(column.tolist(), columns=["true", "mean", "low", "high"])
        for name, column in replicate(study, "effects", runs, jobs).items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()
    print_table(languages()[["p_value", "p_adjusted"]].round(3).reset_index().to_dict("records"))
    print("Home advantage: {mean:.3f} ({low:.3f} to {high:.3f}).\n".format(**home_advantage()))
    print_table(
        [
            {
                "effect": name,
                "true": f"{runs['true'].mean():.3f}",
                "estimated": f"{runs['mean'].mean():.3f}",
                "covered": percent(runs["true"].between(runs["low"], runs["high"])),
            }
            for name, runs in recovery(args.runs, args.jobs).items()
        ]
    )


if __name__ == "__main__":
    main()
