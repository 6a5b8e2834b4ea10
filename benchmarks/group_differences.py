"""Do the tests tell order, sharpness and ties apart, and what do ordered priors gain?

python -m benchmarks.group_differences [changed] [power] [ordered] [--runs N] [--jobs N]
"""

from functools import cache

import numpy as np
import pandas as pd

import humaine
from benchmarks.false_alarms import p_value
from benchmarks.halves import real_votes
from benchmarks.runs import a_seed, options, percent, print_table, replicate
from humaine.evidence.differences import QUESTIONS, Tester
from humaine.inference.adapting import adapted
from humaine.model import build_model, count_votes
from humaine.planning.truth import Truth, made_up_names, zero_sum
from humaine.threads import one_blas_thread

FILES = ("cems.csv", "anes2020_pairs.csv.gz")
MOST_RATERS = 1500
CHANGES = (
    "nothing",
    "one group guesses half of its votes",
    "one group ties a third more of its votes",
    "the countries differ",
    "those who gave no answer differ",
    "one group swaps two items",
)


@one_blas_thread()
def p_values(
    votes: pd.DataFrame, rng: np.random.Generator, questions=QUESTIONS, **settings
) -> dict:
    """Of the axis `group` under the default model, without the time that draws take."""
    spec = humaine.Spec(by=("group",), **settings)
    votes = votes.astype({"rater_id": "category"}).assign(count=1)
    model, rough = adapted(build_model(count_votes(votes, spec), spec))
    return Tester(model, rough.mean, rough.scales).p_values(model.axes[-1], rng, questions)


@cache
def _votes(file: str) -> pd.DataFrame:
    return real_votes(file)[["item_a", "item_b", "outcome", "rater_id"]]


def with_change(file: str, change: str, rng: np.random.Generator) -> pd.DataFrame:
    """Real raters, dealt at random into three groups, with one thing changed."""
    votes = _votes(file)
    rater = rng.permutation(votes["rater_id"].cat.categories.size)[votes["rater_id"].cat.codes]
    votes = votes[rater < MOST_RATERS].copy()
    rater = rater[rater < MOST_RATERS]
    group = np.array(["a", "b", "c"], dtype=object)[rater % 3]
    items = votes["item_a"].cat.categories.to_numpy()
    chance = rng.random(len(votes))
    half = rater // 3 % 2 == 0

    def rename(rows: np.ndarray, names: np.ndarray) -> None:
        for side in ("item_a", "item_b"):
            votes.loc[rows, side] = names[votes[side].cat.codes[rows]]

    if "guesses" in change:
        guessed = (group == "a") & (chance < 0.5)
        votes.loc[guessed, "outcome"] = rng.choice(["a", "b"], guessed.sum())
    elif "ties" in change:
        votes.loc[(group == "a") & (chance < 1 / 3), "outcome"] = "tie"
    elif "countries" in change:
        votes["country"] = pd.Categorical(np.where(half, "US", "UK"))
        rename(half, np.roll(items, 1))
    elif "no answer" in change:
        group[rater // 3 % 5 == 0] = "unknown"
        rename(group == "unknown", np.roll(items, 1))
    elif "swaps" in change:
        pair = rng.choice(len(items), 2, replace=False)
        swapped = items.copy()
        swapped[pair] = items[pair[::-1]]
        rename(group == "a", swapped)
    return votes.assign(group=pd.Categorical(group))


def changed(runs: int, jobs: int) -> None:
    for file in FILES:
        rows = []
        for change in CHANGES:

            def run(rng: np.random.Generator, file=file, change=change) -> dict:
                votes = with_change(file, change, rng)
                return p_values(votes, rng, within="country" if "country" in votes else None)

            table = replicate(run, file + change, runs, jobs).dropna(axis=1, how="all")
            found = {name: percent(table[name] <= 0.05) for name in table}
            rows.append({file: change} | dict.fromkeys(QUESTIONS, "") | found)
        print_table(rows)


def _banded(shape: np.ndarray, items: int, size: float, raters: int, rng) -> tuple:
    """Each item's offsets have this shape over the bands of age, or are exchangeable."""
    labels = [f"{age}-{age + 9}" for age in range(20, 20 + 10 * len(shape), 10)]
    if shape.any():
        standard = (shape - shape.mean()) / shape.std()
        offsets = np.outer(standard, zero_sum((items,), rng))
    else:
        offsets = zero_sum((len(shape), items), rng)
    skill = 0.4 * zero_sum((items,), rng) + size * offsets
    cells = pd.DataFrame({"group": labels})
    truth = Truth(made_up_names(items), cells, skill, np.full(len(cells), 0.5), taste_sd=0.3)
    cell = rng.integers(len(cells), size=raters)
    return truth, truth.cast(cell, np.arange(raters).repeat(8), rng)


SHAPES = {
    "a trend": np.arange(6.0),
    "no pattern": np.zeros(6),
    "a zigzag": np.arange(6.0) % 2,
}


def power_study(case: str, rng: np.random.Generator) -> pd.DataFrame:
    """Votes in which the groups' orders really differ, by enough to be found most of the time."""
    shapes = SHAPES | {"3 bands, no pattern": np.zeros(3)}
    return _banded(shapes[case], 10, 0.11 if len(shapes[case]) == 3 else 0.12, 500, rng)[1]


def power(runs: int, jobs: int) -> None:
    rows = []
    for case in ("3 bands, no pattern", *SHAPES):

        def run(rng: np.random.Generator, case=case) -> dict:
            return {"p": p_value(power_study(case, rng), rng)}

        rows.append(
            {"offsets": case, "p ≤ 0.05": percent(replicate(run, case, runs, jobs)["p"] <= 0.05)}
        )
    print_table(rows)


def _errors(truth: Truth, bands: pd.Series, votes: pd.DataFrame, seed: int, ways: dict) -> dict:
    """The mean squared error of the bands' win rates in points, and the share covered."""
    true = pd.concat({band: truth.scores(bands == band) for band in bands.unique()})
    found = {}
    for way, settings in ways.items():
        fit = humaine.fit(votes, "group", draws=500, seed=seed, heterogeneity=False, **settings)
        board = fit.leaderboard(by="group").set_index(["group", "item"]).loc[true.index]
        found[way] = np.square(100 * (board["score"] - true) / (len(truth.items) - 1)).mean()
        found[f"{way}, covered"] = true.between(board["score_low"], board["score_high"]).mean()
    return found


def over_bands(shape: str, rng: np.random.Generator) -> dict:
    truth, votes = _banded(SHAPES[shape], 10, 0.2, 500, rng)
    ways = {"exchangeable": {"without": ["ordered"]}, "ordered": {}}
    return _errors(truth, truth.cells["group"], votes, a_seed(rng), ways)


def over_years(rng: np.random.Generator) -> dict:
    """Skills follow a line and a bend over single years of age."""
    years = np.arange(20, 80)
    line = (years - years.mean()) / years.std()
    offsets = np.outer(line, zero_sum((10,), rng)) + np.outer(line**2 - 1, zero_sum((10,), rng)) / 2
    skill = 0.4 * zero_sum((10,), rng) + 0.2 * offsets
    cells = pd.DataFrame({"group": years})
    truth = Truth(made_up_names(10), cells, skill, np.full(len(years), 0.5), taste_sd=0.3)
    votes = truth.cast(rng.integers(len(years), size=500), np.arange(500).repeat(8), rng)
    bands = pd.Series([f"{low}-{low + 9}" if low < 70 else "70+" for low in years // 10 * 10])
    edges = {"bands": {"group": list(range(20, 80, 10))}}
    ways = {
        "exchangeable": edges | {"without": ["ordered"]},
        "ordered": edges,
        "smooth": edges | {"smooth": ["group"]},
    }
    return _errors(truth, bands, votes, a_seed(rng), ways)


def ordered(runs: int, jobs: int) -> None:
    cases = {shape: lambda rng, shape=shape: over_bands(shape, rng) for shape in SHAPES}
    for case, work in (cases | {"a curve over years": over_years}).items():
        table = replicate(work, case, runs, jobs)
        row = {"truth": case}
        for way in table.columns[::2]:
            gap = (table[way] - table["exchangeable"]).sem() / table["exchangeable"].mean() / 2
            covered = table[f"{way}, covered"].mean()
            row[way] = f"{np.sqrt(table[way].mean()):.2f} (ratio ± {gap:.1%}), covers {covered:.0%}"
        print_table([row])


if __name__ == "__main__":
    args = options(__doc__, runs=200, parts=[changed, power, ordered])
    for part in args.parts:
        part(args.runs, args.jobs)
