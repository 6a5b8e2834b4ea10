"""What grades save, and whether rankings are covered.

python -m benchmarks.families [--runs N] [--jobs N] [grades] [rankings]
"""

import numpy as np
import pandas as pd

import humaine
from benchmarks.runs import a_seed, options, percent, print_table, replicate
from humaine.model.families import Grade
from humaine.planning.truth import made_up_names, random_pairs, zero_sum

SCALES = {
    "5 grades, equally used": (Grade((2, 1, 0, -1, -2)), [0.0, 0.0]),
    "5 grades, the strongest seldom used": (Grade((2, 1, 0, -1, -2)), [1.2, 1.2]),
}


def graded(
    family: Grade, cuts: list[float], skill: np.ndarray, votes: int, rng: np.random.Generator
):
    a, b = random_pairs(len(skill), votes, rng)
    outcome = family.draw(np.array(np.broadcast_arrays(skill[a] - skill[b], *cuts)), rng)
    names = np.array(made_up_names(len(skill)))
    return pd.DataFrame(
        {"item_a": names[a], "item_b": names[b], "grade": np.array(family.grades)[outcome]}
    )


def graded_study(family: Grade, cuts: list[float], rng: np.random.Generator) -> dict:
    """The squared errors of the scores from 1,500 grades, and from their signs alone."""
    skill = 0.5 * zero_sum((15,), rng)
    win, tie, _ = family.results(skill[:, None] - skill, *cuts)
    true, votes = (win + tie / 2).sum(axis=1) - 0.5, graded(family, cuts, skill, 1500, rng)
    signs = votes.assign(outcome=np.array(["tie", "a", "b"])[np.sign(votes["grade"])]).drop(
        columns="grade"
    )
    boards = [
        humaine.fit(v, draws=1000, seed=a_seed(rng)).leaderboard().sort_values("item")
        for v in (votes, signs)
    ]
    return {
        "grades": np.mean((boards[0]["score"] - true) ** 2),
        "signs": np.mean((boards[1]["score"] - true) ** 2),
        "covered": np.mean((boards[0]["score_low"] <= true) & (true <= boards[0]["score_high"])),
    }


def grades(runs: int, jobs: int) -> None:
    rows = []
    for name, scale in SCALES.items():
        table = replicate(lambda rng, scale=scale: graded_study(*scale, rng), name, runs, jobs)
        ratio = table["grades"].mean() / table["signs"].mean()
        error = (table["grades"] - ratio * table["signs"]).sem() / table["signs"].mean()
        saved = f"{1 - ratio:.0%} ± {100 * error:.0f}"
        rows.append({"scale": name, "votes saved": saved, "covered": percent(table["covered"])})
    print_table(rows)


def ranked(
    skill: np.ndarray,
    raters: int,
    each: int,
    shown: int,
    rng: np.random.Generator,
    taste_sd: float = 0.0,
) -> pd.DataFrame:
    """Long form: each rater ranks `each` random sets of `shown` items."""
    rater = np.arange(raters).repeat(each)
    item = rng.random((len(rater), len(skill))).argsort(axis=1)[:, :shown]
    own = (skill + rng.normal(0, taste_sd, (raters, len(skill))))[rater[:, None], item]
    rank = 1 + (-2 * own - rng.gumbel(size=own.shape)).argsort(axis=1).argsort(axis=1)
    columns = {"ranking_id": np.arange(len(rater)).repeat(shown), "rater_id": rater.repeat(shown)}
    return pd.DataFrame(
        columns | {"item": np.array(made_up_names(len(skill)))[item.ravel()], "rank": rank.ravel()}
    )


def ranked_study(
    rng: np.random.Generator, taste_sd: float = 0.0, tied: bool = False, top: int = 5
) -> dict:
    """40 raters rank 5 of 10 items, 8 times each. The truth is what 4,000 raters would give."""
    skill, boards = 0.4 * zero_sum((10,), rng), []
    for raters, each in ((40, 8), (4000, 1)):
        votes = ranked(skill, raters, each, 5, rng, taste_sd)
        votes["rank"] = (
            votes["rank"].replace(3, 2) if tied else votes["rank"].where(votes["rank"] <= top)
        )
        boards.append(
            humaine.fit(votes, draws=1000, seed=a_seed(rng)).leaderboard().set_index("item")
        )
    z = (boards[0]["skill"] - boards[1]["skill"]) / np.hypot(
        *(b["skill_sd"].sort_index() for b in boards)
    )
    return {"covered": np.mean(abs(z) < 1.96)}


def rankings(runs: int, jobs: int) -> None:
    cases = {
        "the model is true": {},
        "raters have tastes of sd 0.4": {"taste_sd": 0.4},
        "the same, top 2 only": {"taste_sd": 0.4, "top": 2},
        "the same, with ties": {"taste_sd": 0.4, "tied": True},
    }
    tables = {
        n: replicate(lambda rng, c=c: ranked_study(rng, **c), n, runs // 2, jobs)
        for n, c in cases.items()
    }
    print_table(
        [{"rankings": n, "skills covered": percent(t["covered"])} for n, t in tables.items()]
    )


if __name__ == "__main__":
    args = options(__doc__, 200, (grades, rankings))
    for part in args.parts:
        part(args.runs, args.jobs)
