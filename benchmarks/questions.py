"""Do simultaneous ranks, changes and fragility say what they claim?

    python -m benchmarks.questions [--runs N] [--jobs N] [ranks] [dimensions] [periods] [fragility]
    [weights]

In `dimensions`, each rater of ANES 2020 answers two sets of pairs from their own ranking, which
stand for two dimensions. The true change is therefore zero. In `weights`, samples of that survey
are skewed by politics, which the fit has as an axis, and by education, which only the weights know.
"""

from functools import cache

import numpy as np
import pandas as pd

import humaine
from benchmarks.runs import DATA, a_seed, options, percent, print_table, replicate
from benchmarks.walks import drifting
from humaine.model.families import PAIR
from humaine.planning.truth import random_pairs

_LOG_NU = -0.7  # Of `drifting`.


def ranks(runs: int, jobs: int) -> None:
    """The share of a second fit's draws in which all of the first fit's intervals hold."""
    rows = []
    for name in ("arena_20240814_counts.csv", "llmfao.csv", "prism_us.csv"):
        fit = humaine.fit(DATA / name)
        fresh = humaine.fit(DATA / name, seed=1).draws("rank")
        row = {"votes": name}
        for kind, simultaneous in {"one by one": False, "simultaneous": True}.items():
            board = fit.leaderboard(simultaneous=simultaneous)
            rank = fresh.sel(item=board["item"].tolist()).values
            inside = (board["rank_low"].values <= rank) & (rank <= board["rank_high"].values)
            width = (board["rank_high"] - board["rank_low"] + 1).mean()
            row[kind] = f"{inside.all(axis=1).mean():.1%} hold, {width:.1f} ranks wide"
        rows.append(row | {"tiers": board["tier"].max()})
    print_table(rows)


@cache
def _survey() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The thermometers (rater, item) of those who rated every item, and their groups."""
    ratings = pd.read_csv(DATA / "anes2020_rankings.csv.gz")
    warmth = ratings.pivot(index="rater_id", columns="item", values="thermometer").dropna()
    groups = ratings.groupby("rater_id")[["politics", "education"]].first().dropna()
    raters = warmth.index.intersection(groups.index)
    return warmth.loc[raters], groups.loc[raters]


def _votes(person: np.ndarray, rater: np.ndarray, a: np.ndarray, b: np.ndarray) -> pd.DataFrame:
    """How each `rater` of a sample, who is that `person` of the survey, votes on a pair."""
    warmth, _ = _survey()
    gap = warmth.values[person[rater], a] - warmth.values[person[rater], b]
    outcome = np.select([gap > 0, gap < 0], ["a", "b"], "tie")
    items = {"item_a": warmth.columns[a], "item_b": warmth.columns[b]}
    return pd.DataFrame(items | {"outcome": outcome, "rater_id": rater})


def _two_dimensions(rng: np.random.Generator, raters: int, each: int, shared: float) -> dict:
    warmth, _ = _survey()
    person = rng.choice(len(warmth), raters)
    rater = np.arange(raters).repeat(each)
    first = np.array(random_pairs(warmth.shape[1], len(rater), rng))
    fresh = np.array(random_pairs(warmth.shape[1], len(rater), rng))
    second = np.where(rng.random(len(rater)) < shared, first, fresh)
    parts = {"one": _votes(person, rater, *first), "two": _votes(person, rater, *second)}
    votes = pd.concat(parts, names=["dimension"]).reset_index("dimension")
    fit = humaine.fit(votes, draws=1000, seed=a_seed(rng))
    change = fit.change("one", "two")
    jointly = fit.change("one", "two", simultaneous=True)
    apart = np.hypot(*(fit.draws(dimension=name).std("draw") for name in parts))
    return {
        "covered": ((change["change_low"] <= 0) & (change["change_high"] >= 0)).mean(),
        "all at once": ((jointly["change_low"] <= 0) & (jointly["change_high"] >= 0)).all(),
        "width": (change["change_high"] - change["change_low"]).mean() / float(3.92 * apart.mean()),
    }


def dimensions(runs: int, jobs: int) -> None:
    rows = []
    for design in [(300, 8, 0.0), (300, 8, 0.8), (30, 60, 0.5), (12, 100, 0.5)]:
        table = replicate(lambda rng, d=design: _two_dimensions(rng, *d), str(design), runs, jobs)
        rows.append(
            dict(zip(("raters", "pairs each", "the same pairs"), design, strict=True))
            | {"zero covered": percent(table["covered"]), "for all": percent(table["all at once"])}
            | {"width against independent errors": f"{table['width'].mean():.2f}"}
        )
    print_table(rows)


def _two_periods(rng: np.random.Generator, step: float, jump: float) -> dict:
    """The change from 2003 to 2004: of all items, or of the one that jumps then."""
    skills, votes = drifting(rng, step, each=1000, jump=jump)
    items = skills.columns[:1] if jump else skills.columns

    def true_score(year: str) -> pd.Series:
        skill = skills.loc[year].to_numpy()
        win, tie, _ = PAIR.results(np.subtract.outer(skill, skill), np.array(_LOG_NU))
        return pd.Series((win + tie / 2).sum(axis=1), skills.columns)

    def scores_alone(year: int) -> pd.DataFrame:
        own = votes[votes["year"] == year].drop(columns="year")
        return humaine.fit(own, draws=1000, seed=a_seed(rng)).draws().to_pandas()

    fit = humaine.fit(votes, period="year", draws=1000, seed=a_seed(rng))
    change = fit.change(2003, 2004).set_index("item").loc[items]
    apart = (scores_alone(2004) - scores_alone(2003))[items]
    answers = {
        "change": (change["change"], change["change_low"], change["change_high"]),
        "two fits": (apart.mean(), apart.quantile(0.025), apart.quantile(0.975)),
    }
    true = (true_score("2004") - true_score("2003"))[items]
    found = {}
    for method, (mean, low, high) in answers.items():
        found[f"{method}: covered"] = true.between(low, high).mean()
        found[f"{method}: clear of zero"] = (low * high > 0).mean()
        found[f"{method}: error"] = np.square(mean - true).mean()
    return found


def periods(runs: int, jobs: int) -> None:
    """`Fit.change`, beside the plain difference of two fits of one year's votes each."""
    rows = []
    for truth in [(0.0, 0.0), (0.05, 0.0), (0.15, 0.0), (0.0, 0.2), (0.0, 0.4), (0.0, 0.8)]:
        table = replicate(lambda rng, t=truth: _two_periods(rng, *t), str(truth), runs, jobs)
        row = dict(zip(("true step", "true jump"), truth, strict=True))
        for name, values in table.items():
            row[name] = f"{np.sqrt(values.mean()):.2f}" if "error" in name else percent(values)
        rows.append(row)
    print_table(rows)


def fragility(runs: int, jobs: int) -> None:
    rows = []
    for name in ("arena_20240814_counts.csv", "llmfao.csv", "prism_us.csv", "cems.csv"):
        (found,) = humaine.fit(DATA / name).fragility().to_dict("records")
        shown = ("item_a", "item_b", "votes", "votes_share", "raters", "raters_share")
        rows.append({"file": name} | {column: found[column] for column in shown})
    print_table(rows)


def _skewed_sample(rng: np.random.Generator) -> dict:
    warmth, groups = _survey()
    chance = np.where(groups["politics"] == "Democrat", 4.0, 1.0)
    chance *= np.where(groups["education"].str.contains("degree"), 3.0, 1.0)
    person = rng.choice(len(warmth), 600, p=chance / chance.sum())
    rater = np.arange(len(person)).repeat(8)
    votes = _votes(person, rater, *random_pairs(warmth.shape[1], len(rater), rng))
    votes["politics"] = groups["politics"].to_numpy()[person[rater]]
    votes["weight"] = 1 / chance[person[rater]]
    fit = humaine.fit(votes, "politics", draws=1000, seed=a_seed(rng))

    truth = warmth.rank(axis=1).mean() - 1  # The whole survey's round robin.
    found = {}
    shares = groups["politics"].value_counts().reset_index()
    for name, population in {"sample": "sample", "the survey's politics": shares}.items():
        board = fit.leaderboard(population=population).set_index("item").loc[truth.index]
        found[name, "covered"] = truth.between(board["score_low"], board["score_high"]).mean()
        found[name, "error"] = np.square(board["score"] - truth).mean()
    return found


def weights(runs: int, jobs: int) -> None:
    table = replicate(_skewed_sample, "weights", runs, jobs)
    print_table(
        [
            {
                "population": name,
                "scores covered": percent(table[name, "covered"]),
                "rms error": f"{np.sqrt(table[name, 'error'].mean()):.3f}",
            }
            for name in ("sample", "the survey's politics")
        ]
    )


if __name__ == "__main__":
    chosen = options(__doc__, 40, [ranks, dimensions, periods, fragility, weights])
    for part in chosen.parts:
        part(chosen.runs, chosen.jobs)
