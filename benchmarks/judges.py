"""How many of people's votes does a judge save, and are the intervals still honest?

    python -m benchmarks.judges [--runs N] [--jobs N] [real] [worthless] [fooled] [shared] [cost]

The pairs are split. A few of people's votes from one half, with or without a judge's verdicts on
that half, predict the skills that all people's votes on the other half give.
"""

import time
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import humaine
from benchmarks import halves
from benchmarks.runs import DATA, a_seed, options, percent, print_table, replicate
from humaine.api.sources import fit_judges
from humaine.planning.truth import Truth, made_up_names, random_pairs, zero_sum

FILES = {
    "arena33k": ("arena33k.csv.gz", "arena33k_judges.csv.gz"),
    "LLMFAO": ("llmfao.csv", "llmfao_judges.csv"),
}
SIZES = (150, 300, 600, 1500, 2400)
POINTS = {"a": 1.0, "tie": 0.5, "b": 0.0}


def skills(votes: pd.DataFrame, rng: np.random.Generator, **settings: object) -> pd.DataFrame:
    """An item that the few votes leave out, or do not link, gets the mean and the spread of all."""
    fit = humaine.fit(votes, draws=1000, seed=a_seed(rng), engine="laplace", **settings)
    return fit.leaderboard().set_index("item")[["skill", "skill_sd"]]


def error(found: pd.DataFrame, truth: pd.DataFrame) -> tuple[float, float]:
    """The mean squared error and the share of intervals that cover, net of the truth's noise."""
    own = found.reindex(truth.index)
    spread = np.hypot(found["skill"].std(), found["skill_sd"].mean())
    miss = (
        own["skill"] - truth["skill"] + truth["skill"][found.index.intersection(truth.index)].mean()
    )
    miss = miss.fillna(-truth["skill"])
    sd = np.hypot(own["skill_sd"].fillna(spread), truth["skill_sd"])
    return float(np.mean(miss**2)), float(np.mean(abs(miss) < 1.96 * sd))


def prediction_powered(few: pd.DataFrame, verdicts: pd.DataFrame, items: pd.Index) -> pd.Series:
    """PPI++ for Bradley-Terry with ties as half wins (Angelopoulos, Duchi and Zrnic 2023).

    Its λ minimises the trace of the variance. A normal prior of sd 1 keeps it finite.
    """
    paired = few.merge(verdicts[["pair_id", "outcome"]], on="pair_id", suffixes=("", "_judge"))

    def design(votes: pd.DataFrame) -> np.ndarray:
        a, b = (np.eye(len(items))[items.get_indexer(votes[side])] for side in ("item_a", "item_b"))
        return a - b

    x, everything = design(paired), design(verdicts)
    y, guess, guesses = (
        c.map(POINTS).to_numpy(float)
        for c in (paired["outcome"], paired["outcome_judge"], verdicts["outcome"])
    )
    rating, weight, share = np.zeros(len(items)), 0.0, len(x) / len(everything)
    for step in range(12):
        p, ps = (1 / (1 + np.exp(-own @ rating)) for own in (x, everything))
        slope = x.T @ (y - p - weight * (guess - p)) + weight * share * everything.T @ (
            guesses - ps
        )
        curve = (1 - weight) * x.T * (p * (1 - p)) @ x + weight * share * everything.T * (
            ps * (1 - ps)
        ) @ everything
        inverse = np.linalg.inv(curve + np.eye(len(items)))
        rating = rating + inverse @ (slope - rating)
        if step == 5:
            own, theirs = (x * (z - p)[:, None] @ inverse for z in (y, guess))
            own, theirs = own - own.mean(axis=0), theirs - theirs.mean(axis=0)
            weight = float(
                np.clip((own * theirs).sum() / (1 + share) / np.square(theirs).sum(), 0, 1)
            )
    return pd.Series(rating - rating.mean(), items)


def real_study(
    people: pd.DataFrame, judges: dict[str, pd.DataFrame], sizes: tuple, rng: np.random.Generator
) -> dict:
    """Each method's error and coverage at each size. A size that is given again is averaged."""
    seen = rng.permutation(people["pair_id"].max() + 1) % 2 == 0
    other, found = people[~seen[people["pair_id"]]], defaultdict(list)
    truth = skills(other, rng, priors={"skill_sd": 1})
    halves = {name: own[seen[own["pair_id"]]] for name, own in judges.items()}
    fitted = {name: list(fit_judges([verdicts], None)) for name, verdicts in halves.items()}
    for size in sizes:
        few = people[seen[people["pair_id"]]].sample(size, random_state=rng)
        found["people alone", size].append(error(skills(few, rng, largest_component=True), truth))
        for name, judge in fitted.items():
            found[f"guided by {name}", size].append(error(skills(few, rng, judges=judge), truth))
        if "gpt-4" in halves:
            # Its ratings are on another scale, so it is given the factor that suits the truth.
            rating = prediction_powered(few, halves["gpt-4"], truth.index)
            whole = prediction_powered(other, other.drop_duplicates("pair_id"), truth.index)
            factor = truth["skill"] @ whole / (whole @ whole)
            squared = np.mean((factor * rating - truth["skill"]) ** 2)
            found["prediction-powered, gpt-4", size].append((squared, np.nan))
    return {key: np.mean(values, axis=0) for key, values in found.items()}


def print_errors(table: pd.DataFrame, title: str) -> None:
    rows: dict[str, dict] = {}
    for (method, size), runs in table.items():
        squared, covered = np.mean(runs.tolist(), axis=0)
        cell = f"{squared:.4f} ± {runs.str[0].sem():.4f}" + f", {covered:.0%}" * bool(covered > 0)
        rows.setdefault(method, {title: method})[f"{size:,}"] = cell
    print_table(list(rows.values()))


def real(runs: int, jobs: int) -> None:
    for name, files in FILES.items():
        people, verdicts = (pd.read_csv(DATA / file) for file in files)
        judges = dict(list(verdicts.groupby("judged_by")))
        sizes = SIZES + (300, 300, 1500) * (name == "arena33k")  # The headline gets more samples.
        table = replicate(
            lambda rng, given=(people, judges, sizes): real_study(*given, rng), name, runs, jobs
        )
        print_errors(table, f"{name}: squared error, coverage")


def worthless(runs: int, jobs: int) -> None:
    people = pd.read_csv(DATA / "arena33k.csv.gz")

    def study(rng: np.random.Generator) -> dict:
        judges = {
            "random": people.assign(
                outcome=rng.choice(list(POINTS), len(people)), judged_by="random"
            ),
            "always first": people.assign(outcome="a", judged_by="first"),
        }
        few = people.sample(300, random_state=rng)
        random, first = (humaine.fit(few, judges=j, draws=1000).judges() for j in judges.values())
        return real_study(people, judges, (150, 150, 600), rng) | {
            "called": np.mean([random["worthless"], first["worthless"]]),
            "clear": (random["slope_low"] * random["slope_high"]).item() > 0,
        }

    table = replicate(study, "worthless", runs, jobs)
    print(f"Called worthless, beside 300 votes: {percent(table.pop('called'))}")
    print(f"The random judge's slope is clear of zero in {table.pop('clear').sum()} of {runs}.")
    print_errors(table, "squared error, coverage")


def fooled_study(rng: np.random.Generator) -> dict:
    """20 items; the judge sees 20,000 pairs, is a little off on all, and by 0.5 on the first."""
    names, skill, cells = made_up_names(20), 0.5 * zero_sum((20,), rng), pd.DataFrame(index=[0])
    judged = skill + rng.normal(0, 0.05, 20) + 0.5 * (np.arange(20) == 0)
    people, verdicts = (
        Truth(names, cells, own[None], np.array([0.8])).cast(np.zeros(n, int), np.arange(n), rng)
        for own, n in ((skill, 2400), (judged, 20_000))
    )
    fit = humaine.fit(
        people, judges=verdicts.drop(columns="rater_id"), draws=1000, seed=a_seed(rng)
    )
    named, board = fit.judge_bias().set_index("item")["named"], fit.leaderboard().set_index("item")
    covered = abs(board["skill"][list(names)] - skill) < 1.96 * board["skill_sd"][list(names)]
    return {
        "it is named": named[names[0]] == "overrated",
        "its interval covers": covered.iloc[0],
        "another item is named": (named[list(names[1:])] != "").mean(),
        "the others' intervals cover": covered.iloc[1:].mean(),
    }


def fooled(runs: int, jobs: int) -> None:
    table = replicate(fooled_study, "fooled", 5 * runs, jobs)
    print_table([{what: percent(table[what]) for what in table}])


def shared_study(rng: np.random.Generator, judged_prompts: int, coin: bool = False) -> dict:
    """12 items; people see 20 prompts, whose effects are as large as the skills.

    The judge sees `judged_prompts`, with people's among them, and has the same taste as people.
    """
    names = made_up_names(12)
    skill = 0.4 * zero_sum((12,), rng)
    effects = rng.normal(0, 0.5, (judged_prompts, 12))
    truth = Truth(names, pd.DataFrame(index=[0]), skill[None], np.array([0.6]))

    def cast(size: int, prompts: int, seen: np.ndarray) -> pd.DataFrame:
        prompt = rng.integers(prompts, size=size)
        a, b = random_pairs(12, size, rng)
        offset = seen[prompt, a] - seen[prompt, b]
        votes = truth.cast(np.zeros(size, int), np.arange(size), rng, (a, b), offset)
        return votes.drop(columns="rater_id").assign(prompt_id=prompt)

    people = cast(2000, 20, effects)
    verdicts = cast(6000, judged_prompts, 0 * effects - skill if coin else effects)
    scores = replace(truth, prompt_sd=0.5).scores(np.ones(1))
    found = {}
    for name, judges in (("alone", None), ("guided", verdicts)):
        fit = humaine.fit(people, judges=judges, draws=1000, seed=a_seed(rng))
        board = fit.leaderboard().set_index("item").loc[scores.index]
        found[f"covered, {name}"] = scores.between(board["score_low"], board["score_high"]).mean()
        found[f"squared error, {name}"] = np.square(board["score"] - scores).mean()
    (judge,) = fit.judges().itertuples()
    return found | {"the slope is clear": judge.slope_low * judge.slope_high > 0}


def mt_bench_halves(runs: int, jobs: int, data: Path = DATA) -> pd.DataFrame:
    """The share of skills on which halves of the prompts agree. GPT-4 saw only people's pairs."""
    file = "mtbench_human_vs_gpt4.csv"
    people = halves.real_votes(file, data)
    judged = humaine.read_votes(data / file, columns={"outcome": "gpt4_winner", "rater_id": ""})
    verdicts = judged.frame[["item_a", "item_b", "outcome", "prompt_id"]]

    def study(rng: np.random.Generator) -> dict:
        prompts = people["prompt_id"].cat.categories
        first = rng.choice(prompts, len(prompts) // 2, replace=False)
        parts = [
            [votes[votes["prompt_id"].isin(first) == half] for votes in (people, verdicts)]
            for half in (True, False)
        ]
        found = {}
        for name, is_guided in (("alone", False), ("guided", True)):
            one, two = (skills(few, rng, judges=j if is_guided else None) for few, j in parts)
            sd = np.hypot(one["skill_sd"], two["skill_sd"])
            found[f"agree, {name}"] = (abs(one["skill"] - two["skill"]) < 1.96 * sd).mean()
            found[f"sd, {name}"] = one["skill_sd"].mean()
        return found

    return replicate(study, "MT-Bench", runs, jobs)


def shared(runs: int, jobs: int) -> None:
    """A judge that saw the prompts that people saw."""

    def cells(table: pd.DataFrame) -> dict:
        return {name: f"{runs.mean():.3f} ± {runs.sem():.3f}" for name, runs in table.items()}

    cases = {
        "only people's 20 prompts": partial(shared_study, judged_prompts=20),
        "200 prompts": partial(shared_study, judged_prompts=200),
        "people's prompts, tossing a coin": partial(shared_study, judged_prompts=20, coin=True),
    }
    print_table(
        [
            {"the judge saw": name} | cells(replicate(study, name, runs, jobs))
            for name, study in cases.items()
        ]
    )
    print_table([{"halves of": "MT-Bench"} | cells(mt_bench_halves(2 * runs, jobs))])


def cost(runs: int, jobs: int) -> None:
    def seconds(votes: pd.DataFrame, **settings: object) -> float:
        start = time.perf_counter()
        humaine.fit(votes, **settings)
        return time.perf_counter() - start

    rows = []
    for name, files in FILES.items():
        people, verdicts = (pd.read_csv(DATA / file) for file in files)
        verdicts = verdicts.query("judged_by == 'gpt-4'")
        times = [
            (seconds(people, judges=verdicts), seconds(people) + seconds(verdicts, position=True))
            for _ in range(7)
        ]
        guided, apart = np.median(times, axis=0)
        rows.append(
            {"votes": name, "seconds": f"{guided:.2f}", "÷ the two apart": f"{guided / apart:.1f}"}
        )
    print_table(rows)


if __name__ == "__main__":
    args = options(__doc__, 60, (real, worthless, fooled, shared, cost))
    for part in args.parts:
        part(args.runs, args.jobs)
