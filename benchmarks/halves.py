"""Do results hold on new raters and new prompts? Fit two halves of real votes, and compare.

    python -m benchmarks.halves [--runs N] [--jobs N]

The clusters are dealt into two halves. Two estimates agree if they differ by less than 1.96 times
their combined sd, which 95% should.
"""

import warnings

import numpy as np
import pandas as pd

import humaine
from benchmarks.runs import DATA, a_seed, options, percent, print_table, replicate

SPLITS = [
    ("llmfao.csv", "prompt_id"),
    ("llmfao.csv", "rater_id"),
    ("mtbench_human_vs_gpt4.csv", "prompt_id"),
    ("mtbench_human_vs_gpt4.csv", "rater_id"),
    ("prism_us.csv", "conversation_id"),
    ("prism_us.csv", "rater_id"),
    ("cems.csv", "rater_id"),
]


def real_votes(name: str, data=DATA) -> pd.DataFrame:
    mt_bench = {"outcome": "human_winner", "rater_id": "rater"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", humaine.HumaineWarning)
        return humaine.read_votes(
            data / name, {"columns": mt_bench} if "mtb" in name else None
        ).frame


def estimates(votes: pd.DataFrame, rng: np.random.Generator, **settings) -> pd.DataFrame:
    """The mean and sd of each skill, each score and log ν."""
    fit = humaine.fit(votes, draws=1000, seed=a_seed(rng), engine="laplace", **settings)
    drawn = {name: fit.draws(name).to_pandas() for name in ("skill", "score")}
    drawn["log ν"] = pd.DataFrame(np.log(fit.posteriors["overall"].draws["nu"].values))
    return pd.concat(drawn, axis=1).agg(["mean", "std"]).T


def z_scores(votes: pd.DataFrame, kind: str, rng: np.random.Generator, **settings) -> pd.Series:
    ids = votes[kind].cat
    first = (rng.permutation(len(ids.categories)) % 2 == 0)[ids.codes]
    one, two = (estimates(votes[half], rng, **settings) for half in (first, ~first))
    return (one["mean"] - two["mean"]) / np.hypot(one["std"], two["std"])


def split(name: str, kind: str, runs: int, jobs: int = 1, data=DATA, **settings) -> pd.DataFrame:
    """A row of z scores for each run."""
    votes = real_votes(name, data)
    table = replicate(lambda rng: z_scores(votes, kind, rng, **settings), name + kind, runs, jobs)
    return table.set_axis(pd.MultiIndex.from_tuples(table.columns), axis=1)


def agreement(z: pd.DataFrame) -> pd.Series:
    return (z.abs() < 1.96).sum(axis=1) / z.notna().sum(axis=1)


def main() -> None:
    args, rows = options(__doc__, runs=100), []
    for name, kind in SPLITS:
        z = split(name, kind, args.runs, args.jobs)
        plain = split(name, kind, args.runs, args.jobs, design_effect=False)
        rows.append(
            {"votes": name, "split by": kind}
            | {what: percent(agreement(z[what])) for what in ("skill", "score", "log ν")}
            | {"worst item's rms z": f"{np.sqrt(np.square(z['skill']).mean()).max():.2f}"}
            | {"skill, votes independent": percent(agreement(plain["skill"]))}
        )
    print_table(rows)


if __name__ == "__main__":
    main()
