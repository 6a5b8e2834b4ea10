"""Tastes: held-out loss, known factors, careless raters, calibration, and time."""

import time
import warnings
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

import humaine
from benchmarks.camps import Camps, with_guessers
from benchmarks.runs import DATA, a_seed, options, percent, print_table, replicate
from humaine.inference.rough import rough_fit
from humaine.model import build_model, count_votes
from humaine.tastes import NAMED_ABOVE, Tastes
from humaine.tastes.screening import screen
from humaine.votes import prepare

BACKWARDS = {"2016 final": "2016-DK-D", "2016 semi-final-2": "2016-DK-D"}
BACKWARDS["2019 semi-final-2"] = "2019-SE-C"
WITHOUT_FACTORS = {
    "no tastes": Camps(age_sd=0.2, prompts=40, prompt_sd=0.3),
    "independent tastes": Camps(taste_sd=0.4, age_sd=0.2, prompts=40, prompt_sd=0.3),
    "the same, 20 items, 4 votes each": Camps(20, 1000, 4, taste_sd=0.5, age_sd=0.2),
    "the same, one ranking of 8 each": Camps(each=1, ranked=8, taste_sd=0.3, age_sd=0.2),
    "the same, 3 rankings of 4 each": Camps(each=3, ranked=4, taste_sd=0.5, age_sd=0.2),
}
TWO_CAMPS = Camps(taste_sd=0.3, factor_sd=0.5, age_sd=0.2, prompts=40, prompt_sd=0.3)


def read(name):
    return pd.read_csv(DATA / name, keep_default_na=False, na_values=[""], dtype={"rater_id": str})


def held_out(_):
    """A fifth of the votes, or of the conversations, count for nothing in the fit."""
    rows = []
    for name in ("cems.csv", "llmfao.csv", "prism_us.csv"):
        table = read(name)
        unit = pd.factorize(table.get("conversation_id", table.index))[0]
        seen = (np.random.default_rng(0).random(unit.max() + 1) < 0.8)[unit]
        votes = prepare(humaine.read_votes(table), humaine.Spec())
        counts = count_votes(votes.frame, votes.spec)
        model = build_model(counts.with_ballots(count=seen.astype(int)), votes.spec)
        point = rough_fit(model).mean
        chances = model.family.log_probabilities(model.predictors(point))
        plain = chances[counts.ballots.outcome, counts.ballots.row]
        # A vote that has no site is predicted by its cavity.
        personal = np.log(Tastes.of(model, point).state.tilted.chance)
        gain = pd.Series(personal - plain)[~seen].groupby(table["rater_id"]).sum()
        rows.append(
            {
                "votes": name,
                "without tastes": f"{-plain[~seen].mean():.3f}",
                "with them": f"{-personal[~seen].mean():.3f}",
                "error of the gain": f"{gain.std() * len(gain) ** 0.5 / (~seen).sum():.3f}",
            }
        )
    print_table(rows)


def known_factors(_):
    anes = read("anes2020_pairs.csv.gz")
    fit = humaine.fit(anes[["item_a", "item_b", "outcome", "rater_id"]])
    position = fit.raters().set_index("rater_id")["factor_1"]
    party = anes.groupby("rater_id")["politics"].first()[position.index]
    left = position[party == "Democrat"]
    right = position[party == "Republican"]
    area = mannwhitneyu(left, right).statistic / (len(left) * len(right))
    print(f"ANES, Democrats against Republicans: AUC {max(area, 1 - area):.3f}\n")

    apa = read("apa1980_rankings.csv.gz")
    items = humaine.fit(apa).tastes().set_index("item").sort_index()
    items["first choices"] = apa[apa["rank"] == 1]["item"].value_counts(normalize=True)
    print(items[["factor_1", "favourite_share", "first choices"]].round(3), "\n")

    jurors = read("eurovision_jurors_rankings.csv.gz")
    rows = []
    for show, juror in BACKWARDS.items():
        raters = humaine.fit(jurors[jurors["show"] == show]).raters().set_index("rater_id")
        rows.append(
            {
                "show": show,
                "p_contrary": f"{raters['p_contrary'][juror]:.2f}",
                "agreement": f"{raters['agreement'][juror]:.2f}",
                "from the bottom": f"{raters['agreement'].rank()[juror]:.0f} of {len(raters)}",
                "others named": (raters["p_contrary"].drop(juror) > NAMED_ABOVE).sum(),
            }
        )
    print_table(rows)


def careless(flags):
    """A tenth of CEMS's students guess. Its minority would not go to London or to Paris first."""
    cems = read("cems.csv")
    winners = cems["item_a"].where(cems["outcome"] == "a", cems["item_b"])[cems["outcome"] != "tie"]
    favourite = winners.groupby(cems["rater_id"]).agg(lambda won: won.mode().iloc[0])
    simulated = Camps(each=20, skill_sd=0.8, taste_sd=0.4, factor_sd=0.8, minority=0.15)

    def named(votes, minority, rng):
        votes, guessers = with_guessers(votes, 0.1, rng)
        (raters,) = screen(prepare(humaine.read_votes(votes), humaine.Spec())).values()
        flagged = raters["p_careless"] > NAMED_ABOVE
        others = flagged.drop(guessers)
        few = minority.reindex(others.index, fill_value=False)
        return {
            "guessers": flagged[guessers].mean(),
            "others": others.mean(),
            "minority": others[few].mean(),
            "majority": others[~few].mean(),
        }

    def in_camps(camps, rng):
        drawn = camps.draw(rng)
        return named(drawn.votes, drawn.in_minority, rng)

    def in_cems_with_a_camp(rng):
        # Some students get their votes with the schools renamed: a camp with tastes as real.
        ids = pd.Index(cems["rater_id"].unique())
        camp = pd.Series(rng.random(len(ids)) < 0.15, ids)
        order = ["London", "Paris", "Barcelona", "StGallen", "Milano", "Stockholm"]
        sides = cems[["item_a", "item_b"]].replace(dict(zip(order, order[::-1], strict=True)))
        votes = cems.copy()
        votes.loc[cems["rater_id"].map(camp), list(sides)] = sides
        return named(votes, camp, rng)

    cases = {
        "CEMS": lambda rng: named(cems, ~favourite.isin(["London", "Paris"]), rng),
        "CEMS, 15% with the schools reversed": in_cems_with_a_camp,
        "simulated, a camp of 15%": partial(in_camps, simulated),
    }
    runs = {
        name: replicate(case, name, flags.runs // 2, flags.jobs) for name, case in cases.items()
    }
    print_table([{"named": name, **own.agg(percent)} for name, own in runs.items()])


def calibration(flags):
    rows = []
    for name, camps in (WITHOUT_FACTORS | {"two camps": TWO_CAMPS}).items():

        def run(rng, camps=camps):
            drawn = camps.draw(rng)
            fit = humaine.fit(drawn.votes, "age", draws=500, engine="laplace", seed=a_seed(rng))
            table = fit.disagreement().set_index("source").loc[drawn.variances.index]
            # A ranking's noise is a source too. Its truth is the variance of half a Gumbel.
            total = drawn.variances.sum() + (np.pi**2 / 24 if camps.ranked else 0)
            truth = drawn.variances / total
            if camps.ranked and camps.each == 1:  # The noise then counts as taste.
                truth["taste"] = 1 - truth["age"]
            covered = truth.between(table["share_low"], table["share_high"])
            return {"factor claimed": fit.taste_model().n_factors > 0, **covered}

        found = replicate(run, name, flags.runs, flags.jobs)
        columns = ["factor claimed", "age", "taste", "prompt_id"]
        rows.append({"truth": name} | {c: percent(found[c]) if c in found else "" for c in columns})
    print_table(rows)


def speed(_):
    """CPU seconds of a fit with its leaderboard, and of the model of tastes with its tables."""
    names = ["cems.csv", "llmfao.csv", "prism_us.csv", "anes2020_pairs.csv.gz"]
    cases = {name: read(name) for name in [*names, "apa1980_rankings.csv.gz"]}
    for raters in (1000, 4000, 16000):
        camps = replace(TWO_CAMPS, raters=raters, prompts=0)
        cases[f"{raters:,} simulated raters"] = camps.draw(np.random.default_rng(0)).votes
    humaine.fit(cases["prism_us.csv"]).taste_findings()  # Compiles the kernels.
    rows = []
    for name, votes in cases.items():
        times = [time.process_time()]
        fit = humaine.fit(votes)
        for step in (fit.leaderboard, fit.tastes, fit.disagreement, fit.raters):
            step()
            times.append(time.process_time())
        fitting, *steps = np.diff(times)
        ratios = (f"{seconds / fitting:.1f}" for seconds in steps)
        heads = ("tastes ÷ fit", "then disagreement", "then raters")
        rows.append(
            {"votes": name, "fit, s": f"{fitting:.2f}", **dict(zip(heads, ratios, strict=True))}
        )
    print_table(rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", humaine.HumaineWarning)
    flags = options(__doc__, 100, [held_out, known_factors, careless, calibration, speed])
    for part in flags.parts:
        part(flags)
