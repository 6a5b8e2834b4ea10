"""Skills that drift: are their histories covered, and do they forecast?

    python -m benchmarks.walks [--runs N] [--jobs N] [simulated] [forecasts] [beside_kickscore]

`forecasts` predicts each of the last five years from those before it, beside kickscore. Only
matches whose two sides were linked to the rest by then are scored, the same for every method.
"""

import time

import numpy as np
import pandas as pd

import humaine
from benchmarks.peers import run_peer
from benchmarks.runs import DATA, a_seed, options, percent, print_table, replicate
from humaine.model.families import PAIR
from humaine.planning.truth import made_up_names, random_pairs

SPORTS = {
    "intl_football": {"position": True, "covariates": "neutral"},
    "atp_tennis": {},
}


def drifting(
    rng: np.random.Generator,
    step: float,
    items: int = 10,
    periods: int = 8,
    each: int = 250,
    jump: float = 0.0,
):
    """True skills (period, item), centred in each period, and votes with a column `year`.

    The first item's skill rises by `jump` half way through.
    """
    skill = rng.normal(0, 0.5, items) + rng.normal(0, step, (periods, items)).cumsum(axis=0)
    skill[periods // 2 :, 0] += jump
    period, (a, b) = np.arange(periods).repeat(each), random_pairs(items, periods * each, rng)
    outcome = PAIR.draw(
        np.array(np.broadcast_arrays(skill[period, a] - skill[period, b], -0.7)), rng
    )
    names = np.array(made_up_names(items))
    votes = {"item_a": names[a], "item_b": names[b], "outcome": np.array(PAIR.outcomes)[outcome]}
    truth = pd.DataFrame(
        skill - skill.mean(axis=1, keepdims=True), [str(2000 + t) for t in range(periods)], names
    )
    return truth, pd.DataFrame(votes | {"year": 2000 + period})


def study(rng: np.random.Generator, step: float, **design: int) -> dict:
    truth, votes = drifting(rng, step, **design)
    fit = humaine.fit(votes, period="year", draws=1000, seed=a_seed(rng))
    history = fit.history().set_index(["period", "item"])
    covered = truth.stack()[history.index].between(history["skill_low"], history["skill_high"])
    return {
        "covered": covered.mean(),
        "drifts": fit.drift()["drifts"].item(),
        "step": fit.drift()["step_sd"].item(),
    }


def simulated(runs: int, jobs: int) -> None:
    rows = []
    for design in ({}, {"items": 100, "periods": 20, "each": 400}):
        for step in (0.0, 0.15):
            number = runs // 4 if design else runs
            table = replicate(
                lambda rng, s=step, d=design: study(rng, s, **d), str(step), number, jobs
            )
            rows.append(
                {
                    "items": design.get("items", 10),
                    "true step": step,
                    "mean estimate": f"{table['step'].mean():.3f}",
                }
                | {what: percent(table[what]) for what in ("drifts", "covered")}
            )
    print_table(rows)


def log_loss(chances: np.ndarray, matches: pd.DataFrame) -> np.ndarray:
    return -np.log(
        chances[np.arange(len(matches)), pd.Index(PAIR.outcomes).get_indexer(matches["outcome"])]
    )


def forecasts(runs: int, jobs: int, with_peer: bool = False) -> None:
    rows = []
    for sport, settings in SPORTS.items():
        votes = pd.read_csv(DATA / f"{sport}.csv.gz", dtype={"item_a": str, "item_b": str})
        year = pd.to_datetime(votes["date"]).dt.year
        losses: dict[str, list] = {}
        seconds: dict[str, float] = {}
        for target in np.unique(year)[-5:]:
            past, future = votes[year < target], votes[year == target]
            periods = {"fixed skills": None, "period = year": "year"}
            if with_peer:
                periods["period = quarter"] = "quarter"
            for name, period in periods.items():
                start = time.perf_counter()
                fit = humaine.fit(past, period=period, largest_component=True, **settings)
                known = fit.posteriors["overall"].model.counts.items
                future = future[future["item_a"].isin(known) & future["item_b"].isin(known)]
                chances = fit.predict(future)[["p_a", "p_tie", "p_b"]].to_numpy()
                seconds[name] = seconds.get(name, 0) + time.perf_counter() - start
                losses.setdefault(name, []).append(log_loss(chances, future))
            if not with_peer:
                continue
            learnt = fit.parameters().set_index("parameter")["mean"]  # A year is four quarters.
            given = learnt["skill_sd"], 2 * learnt["drift_sd"], learnt["nu"]
            chances, took = run_peer("kickscore", past, future, *given)
            seconds["kickscore"] = seconds.get("kickscore", 0) + took
            losses.setdefault("kickscore", []).append(log_loss(chances, future))
        rows += [
            {
                "matches": sport,
                "method": name,
                "log loss": f"{np.concatenate(own).mean():.4f}",
                "seconds": f"{seconds[name]:.0f}",
            }
            for name, own in losses.items()
        ]
        print_table(rows)


def beside_kickscore(runs: int, jobs: int) -> None:
    """This takes over half an hour."""
    forecasts(runs, jobs, with_peer=True)


if __name__ == "__main__":
    args = options(__doc__, 100, (simulated, forecasts, beside_kickscore))
    for part in args.parts:
        part(args.runs, args.jobs)
