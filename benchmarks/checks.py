"""How often does a check fail on a study that has no such fault, whatever its clusters?

    python -m benchmarks.checks [--runs N] [--jobs N]

Each cluster has effects of its own on every item, on the side and on ties, which average out. The
studies are fitted without the terms for the side and for pairs, which would hide a false alarm.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import humaine
from benchmarks.runs import a_seed, options, print_table, replicate
from humaine.model.families import PAIR
from humaine.planning.truth import made_up_names, random_pairs, zero_sum

ITEMS, VOTES = 6, 2400
CHECKS = ("side bias", "wins by pair", "ties by pair", "wins by group")
Ids = dict[str, np.ndarray]


def dealt(sizes: dict[str, int], rng: np.random.Generator) -> Ids:
    """Each vote gets a random cluster of each kind, so that the kinds are crossed."""
    return {kind: rng.integers(size, size=VOTES) for kind, size in sizes.items()}


def nested(rng: np.random.Generator) -> Ids:
    conversation = rng.integers(400, size=VOTES)
    return {"rater_id": conversation // 4, "conversation_id": conversation}


def one_busy_rater(rng: np.random.Generator) -> Ids:
    return {"rater_id": rng.integers(-100, 100, size=VOTES).clip(0)}


DESIGNS: dict[str, Callable[[np.random.Generator], Ids]] = {
    "60 raters": partial(dealt, {"rater_id": 60}),
    "30 prompts, and no rater ids": partial(dealt, {"prompt_id": 30}),
    "60 raters × 30 prompts": partial(dealt, {"rater_id": 60, "prompt_id": 30}),
    "12 raters × 8 prompts": partial(dealt, {"rater_id": 12, "prompt_id": 8}),
    "400 conversations of 100 raters": nested,
    "one rater casts half of the votes": one_busy_rater,
}


def votes_of(ids: Ids, rng: np.random.Generator, side: float = 0.0) -> pd.DataFrame:
    """`side` is the advantage of the item shown first. Two axes make no difference."""
    skill = 0.2 * zero_sum((ITEMS,), rng)
    a, b = random_pairs(ITEMS, VOTES, rng)
    eta = skill[a] - skill[b] + side
    log_nu = np.full(VOTES, -0.5)
    for cluster in ids.values():
        size = cluster.max() + 1
        effects = rng.normal(0, 0.4, (size, ITEMS))
        eta += effects[cluster, a] - effects[cluster, b] + rng.normal(0, 0.4, size)[cluster]
        log_nu += rng.normal(0, 0.5, size)[cluster]
    outcome = np.array(PAIR.outcomes)[PAIR.draw(np.array([eta, log_nu]), rng)]
    names = np.array(made_up_names(ITEMS))
    first = next(iter(ids.values()))
    axes = {"age": first % 2, "region": first // 2 % 2}
    return pd.DataFrame({"item_a": names[a], "item_b": names[b], "outcome": outcome} | ids | axes)


def failures(design: str, rng: np.random.Generator, side: float = 0.0) -> dict[str, bool]:
    """Whether each check failed."""
    fit = humaine.fit(
        votes_of(DESIGNS[design](rng), rng, side),
        by=["age", "region"],
        without=["position", "pair"],
        interactions=False,
        engine="laplace",
        draws=500,
        seed=a_seed(rng),
    )
    return {check.name: check.verdict == "fail" for check in fit.checks() if check.name in CHECKS}


def main() -> None:
    args = options(__doc__, runs=100)
    rows = []
    for design in DESIGNS:
        sound = replicate(partial(failures, design), design, args.runs, args.jobs)
        biased = replicate(partial(failures, design, side=0.3), design, args.runs // 4, args.jobs)
        rows.append(
            {f"failures in {args.runs} studies": design}
            | sound.sum().to_dict()
            | {f"a side bias of 0.3 is found, of {len(biased)}": biased["side bias"].sum()}
        )
    print_table(rows)


if __name__ == "__main__":
    main()
