"""Each policy against random pairs, by replay on real raters.

    python -m benchmarks.pairing_raters [--runs 20] [--told] [FILE ...]

Every rater of a file of complete rankings can answer any pair. So a study draws raters from the
file, gives each six pairs, and has the file's own round robin as its truth. `humaine.fit` analyses
the votes after 1,000 and after 3,000 raters, once for the whole and once by groups. With --told,
the selector also knows each rater's group, and chooses pairs for that group.

The selector learns whenever the votes have grown by 4%, which can only count against it.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd

import humaine
from benchmarks.pairing_studies import answer
from benchmarks.runs import DATA, a_seed, percent, print_table, replicate
from humaine import PairSelector
from humaine.planning.fieldwork import chosen_pairs, round_size
from humaine.threads import one_blas_thread

# Each file, and the column that puts its raters into groups.
FILES = {"anes2020": "politics", "eurobarometer": "age_group", "apa1980": None}
POLICIES = ("uniform", "trueskill", "ranking", "best")
SIZES = (1000, 3000)
PER_RATER = 6


@dataclass(frozen=True)
class Survey:
    """The raters who ranked every item: their `ranks` as (rater, item), and their `groups`."""

    ranks: pd.DataFrame
    groups: pd.Series | None

    @classmethod
    def read(cls, name: str) -> Self:
        table = pd.read_csv(DATA / f"{name}_rankings.csv.gz")
        ranks = table.pivot(index="rater_id", columns="item", values="rank").dropna()
        if FILES[name] is None:
            return cls(ranks, None)
        groups = table.groupby("rater_id")[FILES[name]].first()[ranks.index].dropna()
        return cls(ranks.loc[groups.index], groups.rename("group"))

    def win_rates(self, group: str | None = None) -> pd.Series:
        """Each item's mean share of the points in a rater's own round robin."""
        ranks = self.ranks if group is None else self.ranks[self.groups == group]
        return (ranks.rank(axis=1, ascending=False).mean() - 1) / (ranks.shape[1] - 1)


def fieldwork(
    survey: Survey, selector: PairSelector, told: bool, rng: np.random.Generator
) -> Iterator[int]:
    """Let a round of raters vote, and yield how many have. Rounds also end at each of SIZES."""
    ranks = survey.ranks.to_numpy()
    items = selector.items
    labels = [()] * len(ranks)
    if survey.groups is not None:
        labels = [(f"group: {group}",) for group in survey.groups]
    done = 0
    while True:
        ends = [size for size in SIZES if size > done]
        end = min([done + round_size(done, len(items), PER_RATER), *ends])
        people = rng.integers(len(ranks), size=end - done)
        known = [labels[person] if told else () for person in people]
        a, b = rng.permuted(chosen_pairs(selector._state, known, PER_RATER, rng), axis=1).T
        person = people.repeat(PER_RATER)
        rater = np.arange(done, end).repeat(PER_RATER)
        lead = np.sign(ranks[person, b] - ranks[person, a]).astype(int)
        for i, j, sign, who, row in np.column_stack([a, b, lead, rater, person]).tolist():
            answer(selector._state, i, j, 1 - sign, rater=f"r{who}", groups=labels[row])
        done = end
        yield done


def measures(survey: Survey, selector: PairSelector, seed: int) -> dict:
    votes = selector.votes()
    fit = partial(humaine.fit, votes, engine="laplace", draws=1000, seed=seed)
    truth = survey.win_rates()
    board = fit().leaderboard().set_index("item").loc[truth.index]
    estimate = board["win_rate"]
    misordered = [
        (estimate[a] - estimate[b]) * (truth[a] - truth[b]) < 0
        for a, b in combinations(truth.index, 2)
    ]
    found = {
        "squared error": ((estimate - truth) ** 2).mean(),
        "covered": truth.between(board["win_rate_low"], board["win_rate_high"]).mean(),
        "misordered": np.mean(misordered),
        "leader": estimate.idxmax() == truth.idxmax(),
        "groups covered": np.nan,
    }
    if survey.groups is not None:
        board = fit(by="group").leaderboard(by="group")
        truths = pd.concat({name: survey.win_rates(name) for name in survey.groups.unique()})
        truth = truths[list(zip(board["group"], board["item"], strict=True))].to_numpy()
        covered = (board["win_rate_low"] <= truth) & (truth <= board["win_rate_high"])
        found["groups covered"] = covered.mean()
    return found


def study(survey: Survey, policy: str, told: bool, rng: np.random.Generator) -> dict:
    selector = PairSelector(survey.ranks.columns, policy)
    rounds = fieldwork(survey, selector, told, rng)
    found = {}
    for size in SIZES:
        while next(rounds) < size:
            pass
        measured = measures(survey, selector, a_seed(rng))
        found |= {f"{size}: {name}": value for name, value in measured.items()}
    return found


def summary(runs: pd.DataFrame, size: int) -> dict:
    squared = runs[f"{size}: squared error"]
    rms = np.sqrt(squared.mean())
    in_groups = runs[f"{size}: groups covered"]
    return {
        "rms error, points": f"{100 * rms:.2f} ± {100 * squared.sem() / rms / 2:.2f}",
        "misordered": percent(runs[f"{size}: misordered"]),
        "leader found": percent(runs[f"{size}: leader"]),
        "covered": percent(runs[f"{size}: covered"]),
        "in groups": percent(in_groups) if in_groups.notna().all() else "",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", default=list(FILES))
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--policies", nargs="+", default=POLICIES)
    parser.add_argument("--told", action="store_true")
    args = parser.parse_args()
    for name in args.files:
        survey = Survey.read(name)
        runs = {
            policy: replicate(partial(study, survey, policy, args.told), name, args.runs)
            for policy in args.policies
        }
        print_table(
            [
                {"file": name, "votes": f"{size * PER_RATER:,}", "policy": f"`{policy}`"}
                | summary(runs[policy], size)
                for size in SIZES
                for policy in args.policies
            ]
        )


if __name__ == "__main__":
    with one_blas_thread():
        main()
