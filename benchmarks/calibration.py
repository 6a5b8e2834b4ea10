"""Simulation-based calibration of `laplace`: truth from the prior, votes from the truth.

    python -m benchmarks.calibration [--small RUNS] [--paper RUNS] [--jobs N]

If the engine is right, the truth's rank among its draws is uniform for every quantity.
"""

import argparse
from dataclasses import dataclass
from itertools import pairwise, product
from typing import get_args

import numpy as np
import pandas as pd
from scipy.stats import kstest

import humaine
from benchmarks.runs import a_seed, percent, print_table, replicate
from humaine.planning.simulator import paper_cells, recruitment
from humaine.planning.truth import Truth, draw_offsets, made_up_names, zero_sum
from humaine.spec import Spec
from humaine.spec.model import DefaultTerm


@dataclass(frozen=True)
class Design:
    items: int
    votes: int
    cells: pd.DataFrame
    shares: np.ndarray
    within: str | None = None

    @property
    def axes(self) -> list[str]:
        return [name for name in self.cells if name != self.within]


def small_design() -> Design:
    cells = pd.DataFrame(product("abc", "xy"), columns=["age", "region"])
    return Design(5, 200, cells, np.array([4, 2, 2, 1, 1, 2]) / 12)


def paper_design() -> Design:
    cells = paper_cells()
    weights = cells.pop("weight").to_numpy()
    return Design(28, 23_978, cells, recruitment(cells, weights), "country")


def from_the_prior(design: Design, rng: np.random.Generator) -> dict:
    """Fit votes cast under a draw from the prior, and place that draw among the posterior's."""
    priors = Spec().priors
    tau = {axis: rng.lognormal(-2.85, 1.25) for axis in design.axes}
    nu = np.exp(rng.normal(priors.log_nu_mean, priors.log_nu_sd))
    skill_sd = rng.lognormal(0, 0.5)
    theta = skill_sd * zero_sum((design.items,), rng)
    skill = theta + draw_offsets(design.cells, tau, design.items, rng, design.within)
    truth = Truth(made_up_names(design.items), design.cells, skill, np.full(len(skill), nu))
    rater_cell = rng.choice(len(skill), design.votes, p=design.shares)
    votes = truth.cast(rater_cell, np.arange(design.votes), rng)
    fit = humaine.fit(
        votes, design.axes, within=design.within, engine="laplace", seed=a_seed(rng),
        population=design.cells.assign(count=1), interactions=False,
        priors={"skill_sd_median": 1}, without=get_args(DefaultTerm),
    )  # fmt: skip

    standings = fit.view().standings["overall"]
    draws = {name: values.values for name, values in standings.posterior.draws.items()}
    group = standings.strata.groups("age")[0]
    inside = standings.strata.scopes[group].holds(design.cells, fit.spec)
    whole, part = (truth.scores(w).to_numpy() for w in (np.ones(len(skill)), inside))
    pairs = {
        "θ": (theta[0], draws["theta"][:, 0]),
        "skill_sd": (skill_sd, draws["skill_sd"]),
        "ν": (nu, draws["nu"]),
        "τ of age": (tau["age"], draws["tau"][:, 0]),
        "τ of the last axis": (tau[design.axes[-1]], draws["tau"][:, -1]),
        "score": (whole[0], standings.score[0, 0]),
        "a group's score, less the whole's": (
            part[0] - whole[0],
            standings.score[group, 0] - standings.score[0, 0],
        ),
    }
    low, high = np.quantile(standings.score[0], [0.025, 0.975], axis=-1)
    return {
        "places": {name: np.mean(drawn < true) for name, (true, drawn) in pairs.items()},
        "covered": np.mean((low <= whole) & (whole <= high)),
        "p_best": (standings.rank[0] == 1).mean(axis=-1),
        "best": whole == whole.max(),
        "doubted": bool(fit.diagnostics["overall"].problems),
    }


def calibrate(name: str, runs: int, jobs: int = 1) -> pd.DataFrame:
    design = {"small": small_design, "paper": paper_design}[name]()
    return replicate(lambda rng: from_the_prior(design, rng), f"prior {name}", runs, jobs)


def uniformity(runs: pd.DataFrame) -> dict[str, float]:
    """The Kolmogorov-Smirnov p-value of each quantity's places."""
    places = pd.DataFrame(runs["places"].tolist())
    return {name: kstest(column, "uniform").pvalue for name, column in places.items()}


def p_best_bins(runs: pd.DataFrame) -> list[dict]:
    """How often an item was best, by the probability that it was given."""
    said, was = np.concatenate(runs["p_best"]), np.concatenate(runs["best"])
    rows = []
    for low, high in pairwise([0, 0.05, 0.25, 0.5, 0.75, 0.95, 1.001]):
        inside = (low <= said) & (said < high)
        rows.append(
            {
                "p_best": f"{low:.2f} to {high:.2f}",
                "items": f"{inside.sum():,}",
                "mean p_best": f"{said[inside].mean():.1%}" if inside.any() else "",
                "really best": percent(was[inside]),
            }
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--small", type=int, default=600)
    parser.add_argument("--paper", type=int, default=150)
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()
    for name in (name for name in ("small", "paper") if getattr(args, name)):
        runs = calibrate(name, getattr(args, name), args.jobs)
        print(f"{name}: {len(runs):,} runs, {runs['doubted'].sum()} with failed diagnostics.")
        print(f"95% intervals cover {percent(runs['covered'])} of scores.\n")
        print_table([{"quantity": q, "p": f"{p:.2f}"} for q, p in uniformity(runs).items()])
        print_table(p_best_bins(runs))


if __name__ == "__main__":
    main()
