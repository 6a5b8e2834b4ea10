"""How often a study that stops as soon as its question is settled has the wrong answer.

    python -m benchmarks.pairing_settled [--runs 20] [CASE ...]

The hard cases are simulated ladders, on which each item is better than the next by just over the
margin, so that any slip in the order is an error. Where raters and prompts repeat, each has its own
taste for each item, and the truth is the average over new ones. "Unnamed" hides who and what they
were. The look comes after each round of 2% more votes. CEMS draws real raters, with replacement.
The surveys are replayed as in `benchmarks.pairing_raters`, until the ranking is settled.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations, count

import numpy as np
import pandas as pd
from scipy import optimize

from benchmarks.pairing_raters import FILES, PER_RATER, Survey, fieldwork
from benchmarks.pairing_studies import NU, answer, chances
from benchmarks.runs import DATA, percent, print_table, replicate
from humaine import PairSelector
from humaine.model.families import PAIR
from humaine.pairing import PairSettings, Voted
from humaine.pairing.lottery import all_pairs
from humaine.threads import one_blas_thread

MARGIN = PairSettings().margin
TASTE = 0.3
VOTES_PER_RATER = 20
PROMPTS = 200


@dataclass(frozen=True)
class Case:
    items: int
    question: str
    repeats: str = ""  # Or "named", or "unnamed".
    sd: float | None = None  # Of skills. Without one, they are a ladder.
    most: int = 10_000


CASES = {
    "2 items": Case(2, "ranking"),
    **{
        f"{question}{repeats and ', '}{repeats}": Case(5, question, repeats)
        for question in ("best", "ranking", "place")
        for repeats in ("", "named", "unnamed")
    },
    **{
        f"28 items, {question}": Case(28, question, sd=0.25, most=200_000)
        for question in ("best", "ranking", "place")
    },
}


def averaged(gap: np.ndarray, sd: float) -> np.ndarray:
    """The gap in skill that a population shows, if its members' own gaps vary by `sd`."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(21)
    win, _, loss = PAIR.chances(np.add.outer(gap, sd * nodes), np.log(NU)) @ weights
    return np.log(win / loss) / 2


def rounds(
    selector: PairSelector, skill: np.ndarray, case: Case, rng: np.random.Generator
) -> Iterator[int]:
    """Cast a round of votes, and yield how many there have been."""
    sd = TASTE * bool(case.repeats)
    pairs = all_pairs(case.items)
    done = 0
    by_rater = rng.normal(0, sd, (2 * case.most // VOTES_PER_RATER, case.items))
    by_prompt = rng.normal(0, sd, (PROMPTS, case.items))
    while done < case.most:
        size = max(done // 50, 1 if case.items == 2 else 10)
        a, b = rng.choice(pairs, size, p=chances(selector._state)).T
        rater = np.arange(done, done + size) // VOTES_PER_RATER
        prompt = rng.choice(PROMPTS, size)
        own = skill + by_rater[rater] + by_prompt[prompt]
        gap = own[range(size), a] - own[range(size), b]
        outcome = PAIR.draw(np.array([gap, np.full(size, np.log(NU))]), rng)
        for i, j, vote, who, what in np.column_stack([a, b, outcome, rater, prompt]).tolist():
            ids = {"rater": f"r{who}", "prompt": f"p{what}"} if case.repeats == "named" else {}
            answer(selector._state, i, j, vote, **ids)
        yield (done := done + size)


def study(case: Case, rng: np.random.Generator) -> dict:
    spread = 2 * TASTE * bool(case.repeats)  # Two items, and two kinds of taste.
    step = optimize.brentq(lambda gap: averaged(gap, spread) - 1.001 * MARGIN, 0, 1)
    skill = rng.normal(0, case.sd, case.items) if case.sd else step * rng.permutation(case.items)
    policy = "best" if case.question == "best" else "ranking"
    selector = PairSelector(map(str, range(case.items)), policy)
    if case.question == "place":
        selector.focus(str(skill.argsort()[case.items // 2]))
    gaps = pd.DataFrame(averaged(skill[:, None] - skill, spread), selector.items, selector.items)
    return until_settled(selector, rounds(selector, skill, case, rng), gaps)


def until_settled(selector: PairSelector, looks: Iterator[int], gaps: pd.DataFrame) -> dict:
    for votes in looks:
        if found := selector.settled():
            order = selector._state.fit.leaderboard()["item"]
            slips = np.triu(gaps.loc[order, order] < -MARGIN)
            asked = order.isin(found.ranks).to_numpy()
            return {"votes": votes, "wrong": slips[asked].any() or slips[:, asked].any()}
    return {"votes": np.inf, "wrong": False}


def true_gaps(whole: PairSelector) -> pd.DataFrame:
    """From a selector that has all the votes of a population."""
    skill = whole.ratings().set_index("item")["mean"]
    return pd.DataFrame(np.subtract.outer(*[skill.to_numpy()] * 2), skill.index, skill.index)


def replayed(name: str) -> Callable[[np.random.Generator], dict]:
    survey = Survey.read(name)
    whole = PairSelector(survey.ranks.columns)
    for a, b in combinations(whole.items, 2):
        leads = np.sign(survey.ranks[b] - survey.ranks[a]).value_counts()
        for lead, votes in leads.items():
            whole.apply(Voted(a, b, {1: "a", 0: "tie", -1: "b"}[lead], count=votes))
    gaps = true_gaps(whole)

    def work(rng: np.random.Generator) -> dict:
        selector = PairSelector(whole.items)
        looks = (PER_RATER * raters for raters in fieldwork(survey, selector, False, rng))
        return until_settled(selector, looks, gaps)

    return work


def cems(named: bool) -> Callable[[np.random.Generator], dict]:
    votes = pd.read_csv(DATA / "cems.csv")
    raters = [
        own[["item_a", "item_b", "outcome"]].to_numpy() for _, own in votes.groupby("rater_id")
    ]
    whole = PairSelector({*votes["item_a"], *votes["item_b"]})
    whole.start_from(votes)
    gaps = true_gaps(whole)

    def arrivals(selector: PairSelector, rng: np.random.Generator) -> Iterator[int]:
        for rater in count():
            for vote in raters[rng.integers(len(raters))]:
                selector.apply(Voted(*vote, f"r{rater}" if named else None))
            if rater % (1 + rater // 50) == 0:
                yield len(selector.events)

    def work(rng: np.random.Generator) -> dict:
        selector = PairSelector(whole.items)
        return until_settled(selector, arrivals(selector, rng), gaps)

    return work


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--runs", type=int, default=20)
    args = parser.parse_args()
    works = {name: partial(study, case) for name, case in CASES.items()}
    works |= {"CEMS, named": cems(True), "CEMS, unnamed": cems(False)}
    works |= {name: replayed(name) for name in FILES}
    rows = []
    for name in args.cases or works:
        results = replicate(works[name], name, args.runs)
        rows.append(
            {"case": name, "studies": len(results), "wrong": percent(results["wrong"])}
            | {"median votes": f"{results['votes'].median():,.0f}"}
            | {"not settled": percent(np.isinf(results["votes"]))}
        )
    print_table(rows)


if __name__ == "__main__":
    with one_blas_thread():
        main()
