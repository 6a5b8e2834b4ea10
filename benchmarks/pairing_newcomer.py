"""Placing a newcomer among settled items, by replay of Arena's real votes.

    python -m benchmarks.pairing_newcomer [--every 1]

Each model with 15,000 votes or more is the newcomer in turn. The selector starts from a random half
of the votes among the other 128. Each pair that it then asks for gets an unused real vote. Its 95%
rank interval, from Davidson's model whatever chose the pairs, should hold the rank that all 1.67
million votes give it. Uniform pairs get 20,000 votes, and the others go on until their intervals
are, on average over newcomers, as narrow. "Opponent at random" puts the newcomer in every pair.
"""

import argparse
import warnings
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.pairing_studies import AT_ONCE, arena, as_rows, estimate, replay
from benchmarks.runs import percent, print_table
from humaine import PairSelector
from humaine.pairing import Focused
from humaine.pairing.lottery import all_pairs
from humaine.pairing.state import State
from humaine.seeds import stream
from humaine.threads import one_blas_thread

FEWEST_VOTES = 15_000
# The settings, whether the newcomer is in focus, and the votes at which its interval is taken.
DESIGNS = {
    "`uniform`": ({"policy": "uniform"}, False, (20_000,)),
    "`trueskill`": ({"policy": "trueskill"}, False, (4000, 8000, 12_000, 16_000, 20_000)),
    "opponent at random": (
        {"policy": "uniform", "exploration": 0},
        True,
        (200, 300, 450, 680, 1000),
    ),
    "`ranking`": ({}, False, (200, 300, 450, 680, 1000)),
    "`ranking` with focus": ({}, True, (200, 300, 450, 680, 1000)),
}


def interval(counts: np.ndarray, items: int, newcomer: int) -> np.ndarray:
    belief = estimate(as_rows(counts), items)
    skills = belief.skills + noise(items) @ np.linalg.cholesky(belief.covariance).T
    ranks = 1 + (skills > skills[:, [newcomer]]).sum(axis=1)
    return np.quantile(ranks, [0.025, 0.975], method="nearest")


@cache
def noise(items: int) -> np.ndarray:
    return stream(0, "ranks").standard_normal((2000, items))


def started(names: list[str], earlier: np.ndarray, settings: dict) -> State:
    votes = pd.DataFrame(earlier, columns=["wins_a", "ties", "wins_b"])
    votes[["item_a", "item_b"]] = np.array(names)[all_pairs(len(names))]
    selector = PairSelector(names, **settings)
    selector.start_from(votes[earlier.any(axis=1)])
    return selector._state


def place(names: list[str], counts: np.ndarray, newcomer: int, rank: int) -> list[dict]:
    rng = stream(newcomer, "newcomer")
    rows = []
    earlier = rng.binomial(counts, 0.5) * (all_pairs(len(names)) != newcomer).all(axis=1)[:, None]
    for design, (settings, focus, stops) in DESIGNS.items():
        state = started(names, earlier, settings)
        state.apply(Focused((names[newcomer],) * focus))
        rounds = enumerate(replay(state, counts - earlier, rng), 1)
        for stop in stops:
            left = next(left for done, left in rounds if done * AT_ONCE == stop)
            low, high = interval(counts - left, len(names), newcomer)
            rows.append(
                {"design": design, "newcomer": newcomer, "votes": stop, "width": high - low + 1}
                | {"covered": float(low <= rank <= high)}
            )
    return rows


def level(widths: np.ndarray, stops: np.ndarray, wanted: np.ndarray) -> float:
    """The votes at which the mean width falls to that of `wanted`, interpolated in logs."""
    curve = np.minimum.accumulate(widths.mean(axis=0))
    return float(np.exp(np.interp(-np.log(wanted.mean()), -np.log(curve), np.log(stops))))


def report(results: pd.DataFrame) -> None:
    table = results.pivot(index="newcomer", columns=["design", "votes"])
    wanted = table["width"]["`uniform`"].to_numpy()
    rows = []
    again = stream(0, "bootstrap").integers(len(table), size=(500, len(table)))
    for design, (_, _, stops) in DESIGNS.items():
        widths = table["width"][design].to_numpy()
        votes = level(widths, stops, wanted)
        error = np.std([level(widths[some], stops, wanted[some]) for some in again])
        nearest = min(stops, key=lambda stop: abs(np.log(stop / votes)))
        rows.append(
            {"design": design, "votes": f"{votes:,.0f} ± {error:,.0f}"}
            | {"covered": percent(table["covered"][design][nearest])}
            | {
                "at votes": nearest,
                "covered at all stops": percent(table["covered"][design].mean(axis=1)),
            }
            | {"widths": " ".join(f"{width:.1f}" for width in widths.mean(axis=0))}
        )
    print(f"{len(table)} newcomers, ± a standard error\n")
    print_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--every", type=int, default=1, help="take every nth newcomer")
    names, square = arena()
    counts = square[tuple(all_pairs(len(names)).T)]
    ranks = 1 + (-estimate(as_rows(counts), len(names)).skills).argsort().argsort()
    newcomers = np.flatnonzero(square.sum(axis=(1, 2)) >= FEWEST_VOTES)
    newcomers = newcomers[:: parser.parse_args().every]
    report(
        pd.DataFrame([row for new in newcomers for row in place(names, counts, new, ranks[new])])
    )


if __name__ == "__main__":
    with one_blas_thread(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "TrueSkill starts from")
        main()
