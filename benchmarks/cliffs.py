"""Shapes of data whose cost might jump, each against the usual one.

    python -m benchmarks.cliffs [groups] [grades] [days] [votes] [ten_million]

A *unit* is ``humaine fit --tables-only`` on one dimension of the paper's size, in the same run.
All votes are simulated, but for Tournesol's.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import designs
from benchmarks.release import CHECKOUT, run
from benchmarks.runs import DATA, options, print_table

Case = tuple[str, pd.DataFrame | Path, tuple[str, ...]]


def with_tastes(items: int, votes: int, raters: int, rng: np.random.Generator) -> tuple:
    """Random pairs: their items, their raters, and the gap in skill that each rater sees."""
    a, b = designs.any_pairs(items, votes, rng)
    rater = rng.integers(raters, size=votes)
    skills = rng.normal(0, 0.5, items) + rng.normal(0, 0.3, (raters, items))
    return a, b, rater, skills[rater, a] - skills[rater, b]


def groups(rng: np.random.Generator) -> Iterator[Case]:
    for number in (50, 100, 190, 250):
        a, b, rater, gap = with_tastes(30, 20_000, 4000, rng)
        offsets = rng.normal(0, 0.15, (number, 30))
        group = rater % number
        votes = designs.cast(a, b, gap + offsets[group, a] - offsets[group, b], rng, 0.2)
        votes = votes.assign(rater_id=rater, region=[f"region {k}" for k in group])
        yield f"30 items, 20,000 votes, {number} groups", votes, ("--by", "region")


def grades(rng: np.random.Generator) -> Iterator[Case]:
    a, b, rater, gap = with_tastes(30, 20_000, 1000, rng)
    grade = (50 + 15 * gap + rng.normal(0, 18, len(gap))).round().clip(0, 100).astype(int)
    sides = {"item_a": designs.names(a), "item_b": designs.names(b)}
    votes = pd.DataFrame({**sides, "grade": grade - 50, "rater_id": rater})
    yield "20,000 grades on a scale of 101, by 1,000 raters", votes, ()
    if (tournesol := DATA / "tournesol_graded.csv.gz").exists():
        yield "Tournesol: some 6,200 videos, on 21 grades", tournesol, ("--largest-component",)


def days(rng: np.random.Generator) -> Iterator[Case]:
    for name, step in (("that drift", 0.01), ("that do not drift", 0.0)):
        a, b, rater, gap = with_tastes(30, 20_000, 2000, rng)
        day = rng.integers(1095, size=len(a))
        walk = rng.normal(0, step, (1095, 30)).cumsum(axis=0)
        votes = designs.cast(a, b, gap + walk[day, a] - walk[day, b], rng, 0.2)
        time = pd.Timestamp("2022-01-01") + pd.to_timedelta(day, "D")
        votes = votes.assign(rater_id=rater, time=time)
        yield f"three years by day, of 30 items {name}", votes, ("--period", "day")


def many_votes(size: int, rng: np.random.Generator) -> Case:
    a, b, rater, gap = with_tastes(28, size, size // 20, rng)
    votes = designs.cast(a, b, gap, rng, 0.2).assign(rater_id=rater)
    votes["age"] = pd.Categorical.from_codes(rater % 3, ["18-34", "35-54", "55+"])
    votes["sex"] = pd.Categorical.from_codes(rater // 3 % 2, ["Female", "Male"])
    return f"{size:,} votes by {size // 20:,} raters, two axes", votes, ("--by", "age,sex")


def votes(rng: np.random.Generator) -> Iterator[Case]:
    yield many_votes(1_000_000, rng)
    yield many_votes(3_000_000, rng)


def ten_million(rng: np.random.Generator) -> Iterator[Case]:
    yield many_votes(10_000_000, rng)


def main() -> None:
    parts = options(__doc__, 1, (groups, grades, days, votes, ten_million)).parts
    with TemporaryDirectory() as folder:
        file = Path(folder, "votes.csv")

        def fit(source: Path, *flags: str):
            out = ("--out", Path(folder, "out"), "--tables-only")
            return run(CHECKOUT, "-m", "humaine", "fit", source, *out, *flags)

        run(CHECKOUT, "-m", "humaine", "simulate", "--out", file, "--dimensions", 1)
        unit = min(fit(file) for _ in range(2))  # The first run may have to compile.
        print(f"A unit is {unit.seconds:.1f} s, and {unit.cpu_seconds:.1f} s of CPU.\n", flush=True)
        rows = []
        for name, source, flags in (c for part in parts for c in part(np.random.default_rng(0))):
            if isinstance(source, pd.DataFrame):
                source.to_csv(file, index=False)
            cost = fit(source if isinstance(source, Path) else file, *flags)
            rows.append(
                {
                    "work": name,
                    "units": f"{cost.seconds / unit.seconds:.1f}",
                    "units of CPU": f"{cost.cpu_seconds / unit.cpu_seconds:.1f}",
                    "peak GB": f"{cost.gigabytes:.2f}",
                }
            )
    print_table(rows)


if __name__ == "__main__":
    main()
