"""How often does the test of an axis give p ≤ 0.05, where that axis makes no difference?

    python -m benchmarks.false_alarms [--runs N] [--jobs N]

The p-value does not depend on the posterior draws, so the runs leave the sampling out.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import humaine
from benchmarks.halves import real_votes
from benchmarks.runs import DATA, options, percent, print_table, replicate
from humaine.evidence.differences import Tester
from humaine.model import build_model, count_votes
from humaine.planning.truth import Truth, draw_offsets, made_up_names, random_pairs, zero_sum
from humaine.threads import one_blas_thread

REAL = {
    "cems.csv, raters in 3 random groups": ("cems.csv", "rater_id", 3),
    "prism_us.csv, the same": ("prism_us.csv", "rater_id", 3),
    "llmfao.csv, the same": ("llmfao.csv", "rater_id", 3),
    "MT-Bench, questions in 8 random topics": ("mtbench_human_vs_gpt4.csv", "prompt_id", 8),
    "llmfao.csv, prompts in 3 random topics": ("llmfao.csv", "prompt_id", 3),
}
ITEMS, RATERS = 10, 300
CELLS = pd.DataFrame(product("abc", "xyz"), columns=["group", "other"])
Votes = Callable[[np.random.Generator], pd.DataFrame]


def dealt_at_random(votes: pd.DataFrame, kind: str, groups: int, rng: np.random.Generator):
    ids = votes[kind].cat
    group = (rng.permutation(len(ids.categories)) % groups)[ids.codes]
    return votes.assign(group=pd.Categorical(group))


def _truth(rng: np.random.Generator, other_tau: float = 0.0) -> Truth:
    """Raters have tastes of their own, and `group` makes no difference."""
    skill = 0.4 * zero_sum((ITEMS,), rng) + draw_offsets(CELLS, {"other": other_tau}, ITEMS, rng)
    return Truth(made_up_names(ITEMS), CELLS, skill, np.full(len(CELLS), 0.5), taste_sd=0.4)


def one_group_votes_more(rng: np.random.Generator) -> pd.DataFrame:
    cell = rng.integers(len(CELLS), size=RATERS)
    rater = np.arange(RATERS).repeat(np.where(cell < 3, 20, 5))
    return _truth(rng).cast(cell, rater, rng).drop(columns="other")


def own_pairs(rng: np.random.Generator) -> pd.DataFrame:
    """Four fifths of each group's pairs are among four items of its own."""
    cell, rater = rng.integers(len(CELLS), size=RATERS), np.arange(RATERS).repeat(8)
    own = np.array(random_pairs(4, len(rater), rng)) + 3 * (cell[rater] // 3)
    a, b = np.where(rng.random(len(rater)) < 0.8, own, random_pairs(ITEMS, len(rater), rng))
    return _truth(rng).cast(cell, rater, rng, (a, b)).drop(columns="other")


def correlated_axis(rng: np.random.Generator) -> pd.DataFrame:
    """`other` has τ = 0.4, and agrees with `group` for four raters in five."""
    cell = rng.choice(len(CELLS), RATERS, p=(0.1 + 0.7 * np.eye(3)).ravel() / 3)
    return _truth(rng, other_tau=0.4).cast(cell, np.arange(RATERS).repeat(8), rng)


def few_votes_for_the_model(raters: int, each: int, rng: np.random.Generator) -> pd.DataFrame:
    """Three axes and 20 items, so that the fit without `group` has 96 free values."""
    cells = CELLS.merge(pd.DataFrame({"third": list("pqr")}), how="cross")
    skill = np.tile(0.4 * zero_sum((20,), rng), (len(cells), 1))
    truth = Truth(made_up_names(20), cells, skill, np.full(len(cells), 0.5), taste_sd=0.4)
    return truth.cast(rng.integers(len(cells), size=raters), np.arange(raters).repeat(each), rng)


def topics(rng: np.random.Generator) -> pd.DataFrame:
    """Sixty prompts have effects of their own, and `group` is their topic."""
    rater, prompt = np.arange(100).repeat(20), rng.integers(60, size=2000)
    votes = replace(_truth(rng), prompt_sd=0.5).cast(np.zeros(100, int), rater, rng, prompt=prompt)
    return votes.assign(group=pd.Categorical(prompt % 4)).drop(columns="other")


SIMULATED: dict[str, Votes] = {
    "an axis of prompts, crossed with raters": topics,
    "one group casts four times the votes per rater": one_group_votes_more,
    "each group is shown its own pairs": own_pairs,
    "a correlated axis has a strong real effect": correlated_axis,
    "20 items, 3 axes, 500 raters of one vote": partial(few_votes_for_the_model, 500, 1),
    "20 items, 3 axes, 40 raters of 50 votes": partial(few_votes_for_the_model, 40, 50),
}


@one_blas_thread()
def p_value(votes: pd.DataFrame, rng: np.random.Generator) -> float:
    """Of the axis `group`, in votes whose columns are already categorical."""
    spec = humaine.Spec(by=[name for name in (*CELLS, "third") if name in votes])
    ids = {kind: "category" for kind in ("rater_id", "prompt_id") if kind in votes}
    model = build_model(count_votes(votes.astype(ids).assign(count=1), spec), spec)
    scales = model.latent.typical_scales
    tester = Tester(model, model.mode(scales, 1.0)[1].mean, scales)
    return tester.p_values(model.axes[0], rng, ("order",))["order"]


def alarms(name: str, runs: int, jobs: int = 1, data: Path = DATA) -> pd.Series:
    """Whether each run of a case gave p ≤ 0.05."""
    if name in REAL:
        file, *dealing = REAL[name]
        make = partial(dealt_at_random, real_votes(file, data), *dealing)
    else:
        make = SIMULATED[name]
    return replicate(lambda rng: {"p": p_value(make(rng), rng)}, name, runs, jobs)["p"] <= 0.05


def every_case(runs: int, jobs: int) -> None:
    found = {name: alarms(name, runs, jobs) for name in (*REAL, *SIMULATED)}
    print_table([{"case": name, "p ≤ 0.05": percent(seen)} for name, seen in found.items()])


if __name__ == "__main__":
    args = options(__doc__, 1000, (every_case,))
    for part in args.parts:
        part(args.runs, args.jobs)
