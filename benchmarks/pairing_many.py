"""Comparative judgement: many items, ten votes on each, and no ties. All of it is simulated.

    python -m benchmarks.pairing_many [ITEMS ...]

At 400 items every pair is valued exactly, and from 401 on the selector approximates. Every policy
meets the same items, and its votes are analysed under the true prior.
"""

import sys

import numpy as np
from scipy.special import expit

from benchmarks.pairing_studies import estimate, misordered
from benchmarks.runs import percent, print_table, replicate
from humaine.pairing import PairSettings, Voted
from humaine.pairing.policies import lottery_for
from humaine.pairing.state import State
from humaine.threads import one_blas_thread

STUDIES = {400: 6, 401: 16, 5000: 3}
SDS = (0.25, 1.0)
POLICIES = ("uniform", "trueskill", "ranking")
VOTES_PER_ITEM = 10


def collect(skill: np.ndarray, policy: str, rng: np.random.Generator) -> np.ndarray:
    """One rater for every 100 items draws at the same moment, blind to the others' pairs."""
    state = State(map(str, range(len(skill))), PairSettings(policy=policy))
    rows = []
    while len(rows) < VOTES_PER_ITEM * len(skill) // 2:
        lottery = lottery_for(state, None)
        parts = state.parts()
        for choice, luck in rng.random((len(skill) // 100, 2)):
            a, b = lottery.draw(parts, state.seen(None), choice)[0]
            rows.append((a, b, 0 if luck < expit(2 * (skill[a] - skill[b])) else 2))
        for a, b, outcome in rows[state.everyone.total :]:
            state.apply(Voted(str(a), str(b), "b" if outcome else "a"))
    return np.array(rows)


def study(items: int, sd: float, rng: np.random.Generator) -> dict:
    skill = rng.normal(0, sd, items)
    fits = {policy: estimate(collect(skill, policy, rng), items, sd) for policy in POLICIES}
    return {policy: misordered(fit.skills, skill) for policy, fit in fits.items()}


def main() -> None:
    rows = []
    for items in map(int, sys.argv[1:] or STUDIES):
        for sd in SDS:
            wrong = replicate(lambda rng, n=items, sd=sd: study(n, sd, rng), "many", STUDIES[items])
            rows.append({"items": items, "sd": sd} | {key: percent(wrong[key]) for key in POLICIES})
            rows[-1]["ranking less uniform"] = percent(wrong["ranking"] - wrong["uniform"])
    print("Misordered pairs, ± a standard error\n")
    print_table(rows)


if __name__ == "__main__":
    with one_blas_thread():
        main()
