"""What a judge's guidance of the selector saves, by replay of real votes on 20 models (arena33k).

    python -m benchmarks.pairing_judges [--studies 100]

The pairs of answers are split in two. The selector gets the judge's verdicts on one half, and each
pair that it asks for gets an unused vote of people from that half. The other half gives the true
order. The same votes are analysed with and without the guide, to tell that gain from selection's.
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.pairing_studies import AT_ONCE, OUTCOMES, as_rows, estimate, misordered, replay
from benchmarks.runs import DATA, percent, print_table, replicate
from humaine import PairSelector
from humaine.pairing import Event, PairSettings
from humaine.pairing.lottery import all_pairs
from humaine.pairing.state import State
from humaine.threads import one_blas_thread

STOPS = (300, 600, 1200)


def counted(votes: pd.DataFrame, names: pd.Index) -> np.ndarray:
    """(pair, outcome), over `all_pairs`."""
    counts = np.zeros((len(names), len(names), 3), int)
    a = names.get_indexer(votes["item_a"])
    b = names.get_indexer(votes["item_b"])
    np.add.at(counts, (a, b, pd.Index(OUTCOMES).get_indexer(votes["outcome"])), 1)
    return (counts + counts.transpose(1, 0, 2)[..., ::-1])[tuple(all_pairs(len(names)).T)]


def after(events: list[Event], names: pd.Index, policy: str = "ranking") -> State:
    state = State(names, PairSettings(policy=policy))
    for event in events:
        state.apply(event)
    return state


def study(people: pd.DataFrame, verdicts: pd.DataFrame, rng: np.random.Generator) -> dict:
    names = pd.Index(sorted({*people["item_a"], *people["item_b"]}))
    seen = rng.permutation(people["pair_id"].max() + 1) % 2 == 0
    pool, rest = (counted(people[half[people["pair_id"]]], names) for half in (seen, ~seen))
    truth = estimate(as_rows(rest), len(names)).skills
    guided = PairSelector(names, judges=verdicts[seen[verdicts["pair_id"]]])
    guides = {"none": []} | {event.judge: [event] for event in guided.events}
    runs = [("uniform", "none"), *(("ranking", judge) for judge in guides)]
    wrong = {}
    for policy, chooser in runs:
        state = after(guides[chooser], names, policy)
        rounds = enumerate(replay(state, pool, rng), 1)
        for stop in STOPS:
            next(done for done, _ in rounds if done * AT_ONCE == stop)
            for judge in guides if chooser == "none" else [chooser]:
                skill = after([*state.log, *guides[judge]], names).belief(None).skills
                wrong[judge, policy, chooser, stop] = misordered(skill, truth)
    return wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=100)
    files = [pd.read_csv(DATA / f"arena33k{part}.csv.gz") for part in ("", "_judges")]
    wrong = replicate(lambda rng: study(*files, rng), "judges", parser.parse_args().studies)
    print("Misordered pairs after so many votes from people, ± a standard error\n")
    print_table(
        [
            {"judge in the analysis": judge, "policy": policy, "judge in the selector": chooser}
            | {f"{stop:,}": percent(wrong[judge, policy, chooser, stop]) for stop in STOPS}
            for judge, policy, chooser in sorted({key[:3] for key in wrong}, reverse=True)
        ]
    )


if __name__ == "__main__":
    with one_blas_thread():
        main()
