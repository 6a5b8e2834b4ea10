"""Does post-stratification mend a skewed sample of real people?

    python -m benchmarks.post_stratification [skewed] [volunteers] [example] [--runs N] [--jobs N]

A whole survey is the population, so the truth is known with no model: it is each item's mean share
of the points against the others, over all the survey's rankings. Errors are in points of win rate.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import humaine
from benchmarks.runs import DATA, a_seed, options, percent, print_table, replicate
from humaine.planning.truth import random_pairs
from humaine.report import plot_rank_shift
from humaine.report.style import styled

ANES_AXES = ["age", "sex", "ethnicity", "education", "politics"]
SURVEYS = {
    "ANES 2020": ("anes2020_rankings.csv.gz", ANES_AXES),
    "Eurobarometer": ("eurobarometer_rankings.csv.gz", ["age_group", "sex"]),
    "Wola": ("wola2018_rankings.csv.gz", ["age_group", "sex"]),
}
RATERS = 500
PAIRS = 8  # For each rater.
SKEW = 0.6  # The sd of each group's effect on the log of the chance of being sampled.
LEAST_GROUP = 150  # People that a group needs for its own truth to be worth the name.


@dataclass(frozen=True)
class Survey:
    """The people who answered every axis, and each one's rank of each item."""

    people: pd.DataFrame
    ranks: pd.DataFrame

    def win_rates(self, weights: np.ndarray) -> pd.Series:
        """In points, with a weight on each person."""
        ranks = self.ranks.to_numpy()
        ahead = ranks[:, None, :] - ranks[:, :, None]
        points = np.tensordot(weights, np.nan_to_num((np.sign(ahead) + 1) / 2), 1)
        met = np.tensordot(weights, ~np.isnan(ahead), 1)
        rates = ((points / met).sum(axis=1) - 0.5) / (len(met) - 1)
        return pd.Series(100 * rates, self.ranks.columns)

    def votes(self, taken: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
        """What these people's rankings say of a few random pairs each."""
        person = taken.repeat(PAIRS)
        a, b = random_pairs(self.ranks.shape[1], len(person), rng)
        ahead = self.ranks.to_numpy()[person, b] - self.ranks.to_numpy()[person, a]
        votes = self.people.iloc[person].reset_index()
        votes["item_a"] = self.ranks.columns[a]
        votes["item_b"] = self.ranks.columns[b]
        votes["outcome"] = np.select([ahead > 0, ahead < 0], ["a", "b"], "tie")
        return votes[~np.isnan(ahead)]


@cache
def survey(name: str) -> Survey:
    file, axes = SURVEYS[name]
    rows = pd.read_csv(DATA / file)
    people = rows.groupby("rater_id")[axes].first().replace("unknown", None).dropna()
    ranks = rows.pivot(index="rater_id", columns="item", values="rank")
    return Survey(people, ranks.loc[people.index].astype(float))


@cache
def truths(name: str) -> pd.Series:
    """The win rates of the whole and of each large group, by axis, group and item."""
    whole = survey(name)
    members = {("all", "all"): np.ones(len(whole.people))}
    for axis, column in whole.people.items():
        sizes = column.value_counts()
        members |= {(axis, g): (column == g) * 1.0 for g in sizes.index[sizes >= LEAST_GROUP]}
    rates = {scope: whole.win_rates(np.asarray(weights)) for scope, weights in members.items()}
    return pd.concat(rates, names=["axis", "group", "item"])


def raking_weights(sample: pd.DataFrame, margins: dict[str, pd.Series]) -> pd.Series:
    """By iterative proportional fitting (Deming and Stephan 1940)."""
    weights = np.ones(len(sample))
    groups = {axis: margin.index.get_indexer(sample[axis]) for axis, margin in margins.items()}
    for _ in range(30):
        for axis, group in groups.items():
            weights *= margins[axis].to_numpy()[group] / np.bincount(group, weights)[group]
    return pd.Series(weights / weights.mean(), sample.index)


def three_ways(votes: pd.DataFrame, people: pd.DataFrame, truth: pd.Series, seed: int) -> dict:
    """Squared errors with no weights, raked and post-stratified to `people`, who have a `share`."""
    axes = [name for name in people if name != "share"]
    margins = {axis: people.groupby(axis)["share"].sum() for axis in axes}
    weights = raking_weights(votes.groupby("rater_id")[axes].first(), margins)
    population = people.groupby(axes, as_index=False)["share"].sum()
    population["share"] /= population["share"].sum()

    def board(votes: pd.DataFrame, **settings) -> pd.DataFrame:
        fit = humaine.fit(votes, draws=1000, seed=seed, heterogeneity=False, **settings)
        table = fit.leaderboard(by="*").set_index(["axis", "group", "item"])
        return 100 * table[["win_rate", "win_rate_low", "win_rate_high"]].reindex(truth.index)

    boards = {
        "no weights": board(votes),
        "raked": board(votes.assign(weight=weights[votes["rater_id"]].to_numpy())),
        "post-stratified": board(votes, by=axes, population=population, allow_unsampled=True),
    }
    is_whole = truth.index.get_level_values("axis") == "all"
    errors = {
        way: np.square(own["win_rate"] - truth)[is_whole].mean() for way, own in boards.items()
    }
    last = boards["post-stratified"]
    covered = truth.between(last["win_rate_low"], last["win_rate_high"])
    return errors | {"whole": covered[is_whole].mean(), "groups": covered[~is_whole].mean()}


def one_skewed_sample(name: str, rng: np.random.Generator) -> dict:
    whole = survey(name)
    members = pd.get_dummies(whole.people).to_numpy(dtype=float)
    chance = np.exp(members @ rng.normal(0, SKEW, members.shape[1]))
    taken = rng.choice(len(chance), RATERS, replace=False, p=chance / chance.sum())
    votes = whole.votes(taken, rng)
    return three_ways(votes, whole.people.assign(share=1.0), truths(name), a_seed(rng))


def rms(squares: pd.Series) -> str:
    root = np.sqrt(squares.mean())
    return f"{root:.2f} ± {squares.sem() / (2 * root):.2f}"


def skewed(runs: int, jobs: int) -> None:
    for name in SURVEYS:
        table = replicate(lambda rng, name=name: one_skewed_sample(name, rng), name, runs, jobs)
        gain = table["raked"] - table["post-stratified"]
        row = {way: rms(table[way]) for way in ("no weights", "raked", "post-stratified")}
        row["gain on raking, in standard errors"] = f"{gain.mean() / gain.sem():.1f}"
        row |= {f"{scope} covered": percent(table[scope]) for scope in ("whole", "groups")}
        print_table([{"survey": name} | row])


def volunteers(runs: int, jobs: int) -> None:
    """An opt-in panel, against the probability sample under the survey's own weights."""
    whole = survey("ANES 2020")
    rows = pd.read_csv(DATA / SURVEYS["ANES 2020"][0])
    share = rows.groupby("rater_id")["anes_weight"].first()[whole.people.index]
    truth = pd.concat({("all", "all"): whole.win_rates(share.to_numpy())})
    truth.index.names = ["axis", "group", "item"]
    votes = pd.read_csv(DATA / "anes2020_optin_pairs.csv.gz").replace("unknown", None)
    votes = votes[["item_a", "item_b", "outcome", "rater_id", *ANES_AXES]].dropna()
    found = three_ways(votes, whole.people.assign(share=share), truth, seed=0)
    row = {way: f"{np.sqrt(found[way]):.2f}" for way in ("no weights", "raked", "post-stratified")}
    print_table([row | {"covered": f"{found['whole']:.0%}"}])


def example(runs: int, jobs: int) -> None:
    """The real rank shifts that the README quotes. Its figure goes to ``rank-shift.png``."""
    fit = humaine.fit(DATA / "anes2020_pairs.csv.gz", "age,ethnicity,politics", population="us")
    sizes = ["axis", "rank_shift", "held_shift", "noise_floor", "p_adjusted"]
    print(fit.heterogeneity()[sizes].round(2))
    ranks = fit.leaderboard(by="*").pivot(index="item", columns="group", values="rank")
    print(ranks.sort_values("all").to_string())
    print(fit.rank_shift(by="age").query("supported").round(1).to_string())
    with styled():
        figure = Figure()
        plot_rank_shift(fit, by="age", ax=figure)
    figure.savefig("rank-shift.png", dpi=150)


if __name__ == "__main__":
    args = options(__doc__, runs=100, parts=[skewed, volunteers, example])
    for part in args.parts:
        part(args.runs, args.jobs)
