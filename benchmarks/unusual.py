"""Designs that are not random, against their simulated truth.

python -m benchmarks.unusual [--runs N] [--jobs N] [ladders] [sides] [large]
"""

import time

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import spearmanr

import humaine
from benchmarks import designs
from benchmarks.runs import a_seed, options, percent, print_table, replicate


def true_scores(skill: np.ndarray) -> np.ndarray:
    return expit(2 * (skill[:, None] - skill)).sum(axis=1) - 0.5


def scored(skill: np.ndarray, votes: pd.DataFrame, rng: np.random.Generator, **settings) -> dict:
    """The fit's order, its error in points of win rate, and the share of scores that it covers."""
    fit = humaine.fit(votes, draws=1000, seed=a_seed(rng), **settings)
    board = fit.leaderboard().set_index("item").sort_index()
    truth = true_scores(skill[board.index.str[1:].astype(int)])
    return {
        "Spearman": spearmanr(board["score"], truth)[0],
        "error": 100 * np.sqrt(np.mean((board["score"] - truth) ** 2)) / (len(truth) - 1),
        "covered": np.mean((board["score_low"] <= truth) & (truth <= board["score_high"])),
    }


def ladder(items: int, rng: np.random.Generator) -> tuple[np.ndarray, pd.DataFrame]:
    """Each item is 0.05 above the last, and meets only those within 5 places, 100 times."""
    skill = 0.05 * np.arange(items)
    a, b = designs.near_pairs(items, 50 * items, 5, rng)
    return skill, designs.cast(a, b, skill[a] - skill[b], rng)


def random_pairs(items: int, rng: np.random.Generator) -> tuple[np.ndarray, pd.DataFrame]:
    """Similar items, with 10 votes each."""
    skill = rng.normal(0, 0.3, items)
    a, b = designs.any_pairs(items, 5 * items, rng)
    return skill, designs.cast(a, b, skill[a] - skill[b], rng)


def swiss(items: int, rng: np.random.Generator) -> tuple[np.ndarray, pd.DataFrame]:
    """Twenty rounds, in each of which items with like numbers of wins meet."""
    skill = rng.normal(0, 0.7, items)
    wins = np.zeros(items)
    rounds = []
    for _ in range(20):
        order = np.argsort(wins + rng.random(items) / 2)
        a, b = rng.permuted(order.reshape(-1, 2), axis=1).T
        rounds.append(designs.cast(a, b, skill[a] - skill[b], rng))
        wins[np.where(rounds[-1]["outcome"] == "a", a, b)] += 1
    return skill, pd.concat(rounds).drop(columns="rater_id")


def seeded(items: int, rng: np.random.Generator) -> tuple[np.ndarray, pd.DataFrame]:
    """The item that is thought stronger is listed first, and that gives it no advantage."""
    skill = rng.normal(0, 0.6, items)
    a, b = designs.any_pairs(items, 8 * items, rng)
    a, b = np.where(skill[a] - skill[b] + rng.normal(0, 0.3, len(a)) > 0, [a, b], [b, a])
    return skill, designs.cast(a, b, skill[a] - skill[b], rng)


def compare(cases: dict, term: str, runs: int, jobs: int) -> None:
    rows = []
    for name, (study, share) in cases.items():

        def run(rng: np.random.Generator, study=study) -> dict:
            skill, votes = study(rng)
            if len(skill) > 100:  # Without the term, a long ladder is very slow to fit.
                return scored(skill, votes, rng)
            without = scored(skill, votes, rng, without=[term], engine="laplace")
            return scored(skill, votes, rng) | {f"{k} without": v for k, v in without.items()}

        table = replicate(run, name, max(int(runs * share), 2), jobs)
        cells = {k: percent(v) if "covered" in k else f"{v.mean():.3f}" for k, v in table.items()}
        blank = dict.fromkeys(rows[0] if rows else (), "")
        rows.append(blank | {"design": name, "runs": len(table)} | cells)
    print_table(rows)


def ladders(runs: int, jobs: int) -> None:
    cases = {
        "ladder of 30": (lambda rng: ladder(30, rng), 1),
        "ladder of 100": (lambda rng: ladder(100, rng), 1),
        "ladder of 500": (lambda rng: ladder(500, rng), 0.2),
        "ladder of 2,000": (lambda rng: ladder(2000, rng), 0.1),
        "Swiss tournament of 64": (lambda rng: swiss(64, rng), 0.5),
        "random pairs of 100": (lambda rng: random_pairs(100, rng), 0.5),
    }
    compare(cases, "neighbours", runs, jobs)


def sides(runs: int, jobs: int) -> None:
    cases = {
        "an advantage of 0.4, on uneven sides": (designs.sided_study, 1),
        "no advantage, and the stronger listed first": (lambda rng: seeded(40, rng), 1),
    }
    compare(cases, "position", runs, jobs)


def large_study(rng: np.random.Generator, raters: int, each: int = 20) -> dict:
    """Camps that divide over three of 12 items, so that one design effect cannot suit all."""
    skill = np.linspace(-0.5, 0.5, 12)
    divide = np.append([1.2, -1.2, 0.8], np.zeros(9))
    camps = skill + np.outer([-1, 1], divide)
    rater = np.arange(raters).repeat(each)
    a, b = designs.any_pairs(12, len(rater), rng)
    camp = rng.integers(2, size=raters)[rater]
    wins = rng.random(len(a)) < expit(2 * (camps[camp, a] - camps[camp, b]))
    items = designs.names(np.arange(12))
    votes = pd.DataFrame(
        {
            "item_a": pd.Categorical.from_codes(a, items),
            "item_b": pd.Categorical.from_codes(b, items),
            "outcome": pd.Categorical.from_codes(1 * wins, ["b", "a"]),
            "rater_id": rater,
        }
    )
    start = time.process_time()
    drawn = humaine.fit(votes, seed=a_seed(rng)).draws("score").sel(item=items).to_numpy()
    seconds = time.process_time() - start

    # The exact error: each rater's share in each item's mean points, over all of its votes.
    points = np.r_[wins, ~wins] * 1.0
    item = np.r_[a, b]
    met = np.bincount(item)
    residual = (points - (np.bincount(item, points) / met)[item]) / met[item]
    exact = 11 * np.linalg.norm(
        np.bincount(np.tile(rater, 2) * 12 + item, residual, 12 * raters).reshape(-1, 12), axis=0
    )
    truth = (true_scores(camps[0]) + true_scores(camps[1])) / 2
    ratios = drawn.std(axis=0) / exact
    covered = np.mean(np.abs(drawn.mean(axis=0) - truth) < 1.96 * drawn.std(axis=0))
    return {"least": ratios.min(), "most": ratios.max(), "covered": covered, "seconds": seconds}


def large(runs: int, jobs: int) -> None:
    rows = []
    for raters, share in [(1000, 1), (70_000, 0.1), (80_000, 0.1)]:
        table = replicate(
            lambda rng, n=raters: large_study(rng, n), "large", max(int(runs * share), 2)
        )
        rows.append(
            {
                "votes": f"{20 * raters:,}",
                "scores covered": percent(table["covered"]),
                "sd ÷ the tally's": f"{table['least'].min():.2f} to {table['most'].max():.2f}",
                "CPU seconds": f"{table['seconds'].median():.1f}",
            }
        )
    print_table(rows)


if __name__ == "__main__":
    args = options(__doc__, 40, (ladders, sides, large))
    for part in args.parts:
        part(args.runs, args.jobs)
