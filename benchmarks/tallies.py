"""The default fit against real raters' own tallies, which need no model.

    python -m benchmarks.tallies [--runs N] [--jobs N] [errors] [differences] [widths]

Where every rater ranks every item, a score is the mean of the raters' own round-robin points, and
its exact error is their sd over √n. A whole survey is taken as the population, and samples of it
are fitted.
"""

import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import humaine
from benchmarks.runs import DATA, a_seed, options, percent, print_table, replicate

SURVEYS = {
    "ANES 2020": "anes2020_rankings.csv.gz",
    "Eurobarometer": "eurobarometer_rankings.csv.gz",
    "APA": "apa1980_rankings.csv.gz",
}


@cache
def complete_ranks(name: str, data: Path = DATA) -> pd.DataFrame:
    """The ranks, as (rater, item), of those who ranked every item."""
    rows = pd.read_csv(data / SURVEYS[name])
    return rows.pivot(index="rater_id", columns="item", values="rank").dropna().rename(columns=str)


def points(ranks: pd.DataFrame) -> np.ndarray:
    """(rater, item, opponent): 1 for a win, ½ for a tie, and 0 against itself."""
    places = ranks.to_numpy()
    won = (1 + np.sign(places[:, None, :] - places[:, :, None])) / 2
    return won * (1 - np.eye(places.shape[1]))


def as_rankings(ranks: pd.DataFrame) -> pd.DataFrame:
    numbered = ranks.set_axis(pd.RangeIndex(len(ranks), name="rater_id"))
    return numbered.rename_axis(columns="item").stack().rename("rank").reset_index()


def as_pairs(ranks: pd.DataFrame, each: int, rng: np.random.Generator) -> pd.DataFrame:
    """Each rater's answers to so many random pairs."""
    items = ranks.shape[1]
    rater = np.arange(len(ranks)).repeat(each)
    a = rng.integers(items, size=len(rater))
    b = (a + rng.integers(1, items, len(rater))) % items
    outcome = np.array(["b", "tie", "a"])[(2 * points(ranks)[rater, a, b]).astype(int)]
    sides = {"item_a": ranks.columns[a], "item_b": ranks.columns[b]}
    return pd.DataFrame({"rater_id": rater, **sides, "outcome": outcome})


def quiet_fit(votes: pd.DataFrame, rng: np.random.Generator, **settings) -> humaine.Fit:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", humaine.HumaineWarning)
        return humaine.fit(votes, seed=a_seed(rng), **settings)


def against_exact(ranks: pd.DataFrame, rng: np.random.Generator, **settings) -> dict:
    """How the fit's scores, and their differences, stand to the raters' own round robin."""
    fit = quiet_fit(as_rankings(ranks), rng, **settings)
    drawn = fit.draws("score").sel(item=list(ranks.columns)).to_numpy()
    own = points(ranks).sum(axis=2)
    first, second = np.triu_indices(ranks.shape[1], 1)

    def with_differences(scores: np.ndarray) -> np.ndarray:
        return np.hstack([scores, scores[:, first] - scores[:, second]])

    errors = with_differences(own).std(axis=0, ddof=1) / np.sqrt(len(own))
    ratios = with_differences(drawn).std(axis=0) / errors
    gaps = np.abs(drawn.mean(axis=0) - own.mean(axis=0)) / errors[: ranks.shape[1]]
    return {"least": ratios.min(), "most": ratios.max(), "gap": gaps.max()}


def sample_of(ranks: pd.DataFrame, size: int, rng: np.random.Generator) -> pd.DataFrame:
    return ranks.iloc[rng.integers(len(ranks), size=size)]


def errors(runs: int, jobs: int) -> None:
    rows = []
    for name, size in [*((name, 400) for name in SURVEYS), ("Eurobarometer", 3000)]:
        ranks = complete_ranks(name)
        table = replicate(
            lambda rng, r=ranks, n=size: against_exact(sample_of(r, n, rng), rng),
            name,
            max(runs // 5, 1),
            jobs,
        )
        rows.append(
            {
                "raters": f"{size:,} of {name}",
                "sd ÷ exact error": f"{table['least'].min():.2f} to {table['most'].max():.2f}",
                "largest gap in a score, in errors": f"{table['gap'].max():.2f}",
            }
        )
    print_table(rows)


def covered(votes: pd.DataFrame, whole: pd.DataFrame, rng: np.random.Generator, **settings) -> dict:
    """The share of the whole survey's head-to-head tallies, and scores, that the intervals hold."""
    fit = quiet_fit(votes, rng, draws=1000, **settings)
    items = list(whole.columns)
    truth = points(whole).mean(axis=0)
    first, second = np.triu_indices(len(items), 1)
    wins = fit.draws("win").sel(item=items, opponent=items).to_numpy()[:, first, second]
    scores = fit.draws("score").sel(item=items).to_numpy()

    def inside(drawn: np.ndarray, true: np.ndarray) -> float:
        low, high = np.quantile(drawn, [0.025, 0.975], axis=0)
        return float(np.mean((low <= true) & (true <= high)))

    return {
        "pairs": inside(wins, truth[first, second]),
        "scores": inside(scores, truth.sum(axis=1)),
    }


def differences(runs: int, jobs: int) -> None:
    designs = {
        "400 rankings": lambda ranks, rng: as_rankings(sample_of(ranks, 400, rng)),
        "1,000 × 6 pairs": lambda ranks, rng: as_pairs(sample_of(ranks, 1000, rng), 6, rng),
    }
    rows = []
    for name in SURVEYS:
        for label, design in designs.items():

            def run(rng: np.random.Generator, name=name, design=design) -> dict:
                whole = complete_ranks(name)
                votes = design(whole, rng)
                plain = covered(votes, whole, rng, without=["pair"])
                return covered(votes, whole, rng) | {"pairs, without the pair term": plain["pairs"]}

            table = replicate(run, name + label, runs, jobs)
            rows.append({"survey": name, "sample": label} | {k: percent(table[k]) for k in table})
    print_table(rows)


def width_ratio(items: int, votes: int, rng: np.random.Generator) -> dict:
    """Of the intervals of head-to-head chances, with the pair term to without, when simulated."""
    study = humaine.simulate(items, votes, 1, tau={}, seed=a_seed(rng)).votes
    with_term, without = (
        quiet_fit(study, rng, by="none", draws=1000, without=left_out).draws("win").std("draw")
        for left_out in ([], ["pair"])
    )
    return {"ratio": float(with_term.mean() / without.mean())}


def widths(runs: int, jobs: int) -> None:
    rows = []
    for items, votes in [(3, 600), (6, 3000), (13, 6000), (28, 24_000)]:
        ratios = replicate(lambda rng, m=items, n=votes: width_ratio(m, n, rng), "BT", runs, jobs)
        row = {"Bradley-Terry holds": f"{items} items, {votes:,} votes"}
        figures = {"mean": ratios["ratio"].mean(), "90th percentile": ratios["ratio"].quantile(0.9)}
        rows.append(row | {f"width, {name}": f"{value:.2f}" for name, value in figures.items()})
    print_table(rows)


if __name__ == "__main__":
    args = options(__doc__, 40, (errors, differences, widths))
    for part in args.parts:
        part(args.runs, args.jobs)
