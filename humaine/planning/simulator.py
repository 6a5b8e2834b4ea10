"""A simulated study in the shape of the HUMAINE paper's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from humaine.errors import InputError
from humaine.planning.truth import (
    Truth,
    draw_offsets,
    made_up_names,
    random_pairs,
    random_sets,
    zero_sum,
)
from humaine.population import read_population
from humaine.spec import paper_spec
from humaine.tables import to_groups

PAPER_TAU = {"age": 0.14, "ethnicity": 0.05, "politics": 0.07}
PAPER_NU = {
    "overall_winner": 0.27,
    "communication_style_and_presentation": 0.49,
    "interaction_fluidity_and_adaptiveness": 0.97,
    "core_task_performance_and_reasoning": 1.31,
    "trust_ethics_and_safety": 4.14,
}
_YEARS = {"18-34": (18, 35), "35-54": (35, 55), "55+": (55, 86)}
_OVERALL_TIES = {"18-34": 0.097, "35-54": 0.111, "55+": 0.125}
_COUNTRIES = {"US": "United States", "UK": "United Kingdom"}
_MOST_ROWS = 10_000_000
_SHARED = 0.8  # The correlation of a skill, or an offset, with that on the overall vote.


@dataclass(frozen=True, eq=False)
class SimulatedStudy:
    """Simulated votes, and the truth behind them.

    Attributes
    ----------
    votes
        In the columns of the HUMAINE file, with ``rater_id`` and ``simulated``. Grades and
        rankings are in the canonical columns, with ``country, age, ethnicity, politics``.
    truths
        Each dimension's true skills in every cell.
    scores
        Each item's true score in the population ``us+uk``, with a column for each dimension.
        If skills drift, it is that of the last period.
    history
        The same for each item and period, if there are several.
    """

    votes: pd.DataFrame
    truths: Mapping[str, Truth]
    scores: pd.DataFrame
    history: pd.DataFrame | None = None


def simulate(
    items: int = 28,
    comparisons: int = 23_978,
    dimensions: int = 5,
    *,
    seed: int = 0,
    skill_sd: float = 0.25,
    tau: Mapping[str, float] = PAPER_TAU,
    taste_sd: float = 0.0,
    per_rater: int = 1,
    prompts: int = 0,
    prompt_sd: float = 0.0,
    grades: int = 3,
    ranked: int | None = None,
    top: int | None = None,
    periods: int = 1,
    drift_sd: float = 0.0,
) -> SimulatedStudy:
    """Simulate a study of US and UK raters. The defaults are the size of the paper's.

    Raters are recruited equally through the 22 groups, so the sample is not the population.

    Parameters
    ----------
    items, comparisons, dimensions
        Each comparison gives one vote, or one ranking, on each of up to five dimensions.
    seed
        The same seed gives the same study.
    skill_sd
        The spread of skills.
    tau
        τ for any of age, ethnicity and politics. An axis left out makes no difference.
    taste_sd
        The spread of each rater's own taste for each item.
    per_rater
        The comparisons that each rater makes.
    prompts, prompt_sd
        How many prompts the comparisons share, and the spread of each one's effect on each item.
    grades
        The points on the scale, such as 5 for −2 to 2. An even number has no middle.
    ranked, top
        Rankings of so many random items in place of pairs, and how many of those get a rank.
    periods, drift_sd
        The comparisons fill so many periods in turn, numbered from 1 in the column ``period``.
        Between two, each skill takes a step of this sd.

    Examples
    --------
    >>> study = humaine.simulate(8, 2000, 1, ranked=4, top=2, periods=6, drift_sd=0.1)
    >>> humaine.fit(study.votes, period="period").history()
    """
    _check_ranges(
        items=(items, 2, 1000),
        comparisons=(comparisons, 1, _MOST_ROWS // max(ranked or 1, 1)),
        dimensions=(dimensions, 1, len(PAPER_NU)),
        seed=(seed, 0, 2**128),
        per_rater=(per_rater, 1, _MOST_ROWS),
        prompts=(prompts, 0, min(comparisons, 100_000)),
        grades=(grades, 2, 21),
        ranked=(ranked, 2, items),
        top=(top, 1, ranked or items),
        periods=(periods, 1, min(comparisons, 200)),
        taste_sd=(taste_sd, 0, 100),
        prompt_sd=(prompt_sd, 0, 100),
        drift_sd=(drift_sd, 0, 100),
    )
    others = ", ".join(sorted({*tau} - {*PAPER_TAU}))
    _refuse(
        {
            f"tau is for {', '.join(PAPER_TAU)}, not for {others}": others,
            "prompt_sd needs a number of prompts": prompt_sd and not prompts,
            "drift_sd needs two periods or more": drift_sd and periods == 1,
            "top is for rankings. Say how many items are ranked": top and not ranked,
            "A study has grades or rankings, not both": ranked and grades != 3,
        }
    )
    rng = np.random.default_rng(seed)
    cells = paper_cells()
    weights = cells.pop("weight").to_numpy()
    names = made_up_names(items)
    spreads = dict.fromkeys(PAPER_TAU, 0.0) | dict(tau)
    scale = _scale(2 if ranked else grades)

    def draw_skills() -> np.ndarray:
        shared = skill_sd * zero_sum((items,), rng)
        return shared + draw_offsets(cells, spreads, items, rng, "country")

    skills = _correlated(draw_skills, dimensions)
    walks = _correlated(lambda: _walk(periods, items, drift_sd, rng), dimensions)
    truths = {
        name: Truth(
            names,
            cells,
            skill,
            _nu(name, cells),
            taste_sd,
            prompt_sd,
            scale,
            walk if periods > 1 else None,
        )
        for name, skill, walk in zip(PAPER_NU, skills, walks, strict=False)
    }

    rater = np.arange(comparisons) // per_rater
    rater_cell = rng.choice(len(cells), rater[-1] + 1, p=recruitment(cells, weights))
    low, high = np.transpose(cells["age"].map(_YEARS).tolist())
    years = rng.integers(low[rater_cell], high[rater_cell])[rater]
    prompt = rng.permutation(comparisons) % prompts if prompts else None
    period = np.arange(comparisons) * periods // comparisons if periods > 1 else None
    shown: Any = (
        random_sets(items, ranked, comparisons, rng)
        if ranked
        else random_pairs(items, comparisons, rng)
    )

    def votes_on(name: str, truth: Truth) -> pd.DataFrame:
        if ranked:
            votes = truth.rank(rater_cell, rater, rng, shown, top, prompt, period)
        else:
            votes = truth.cast(rater_cell, rater, rng, shown, 0.0, prompt, period)
        if "outcome" in votes:
            return _as_humaine(votes, name, years)
        votes.insert(0, "dimension", name)
        return votes

    votes = pd.concat(map(votes_on, truths, truths.values()), ignore_index=True)
    return SimulatedStudy(votes, truths, *_true_scores(truths, weights, periods))


def _scale(points: int) -> tuple[int, ...]:
    return tuple(g for g in range(points // 2, -(points // 2) - 1, -1) if g or points % 2)


def _correlated(draw: Callable[[], np.ndarray], dimensions: int) -> list[np.ndarray]:
    """A draw for the overall vote, and one like it for each other dimension."""
    overall = draw()
    own = np.sqrt(1 - _SHARED**2)
    return [overall, *(_SHARED * overall + own * draw() for _ in range(dimensions - 1))]


def _walk(periods: int, items: int, sd: float, rng: np.random.Generator) -> np.ndarray:
    """From 0, and centred in each period: (period, item)."""
    walk = np.vstack([np.zeros(items), rng.normal(0, sd, (periods - 1, items))]).cumsum(axis=0)
    return walk - walk.mean(axis=1, keepdims=True)


def _nu(dimension: str, cells: pd.DataFrame) -> np.ndarray:
    by_age = cells["age"].map(_OVERALL_TIES).to_numpy() / _OVERALL_TIES["35-54"]
    return PAPER_NU[dimension] * (by_age if dimension == "overall_winner" else np.ones(len(cells)))


def _true_scores(
    truths: Mapping[str, Truth], weights: np.ndarray, periods: int
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """In the last period, and in each if there are several."""
    tables = {
        period + 1: pd.DataFrame(
            {name: own.scores(weights, period) for name, own in truths.items()}
        )
        for period in range(periods)
    }
    history = pd.concat(tables, names=["period"]).swaplevel().sort_index()
    return tables[periods], history if periods > 1 else None


def paper_cells() -> pd.DataFrame:
    """The cells of ``us+uk`` in the paper's groups, with their `weight`."""
    spec = paper_spec()
    table = read_population("us+uk").table
    groups = {name: to_groups(table[name], name, spec).astype(str) for name in spec.cell_columns}
    cells = pd.DataFrame(groups).assign(weight=table["share"])
    return cells.groupby(list(groups), as_index=False)["weight"].sum()


def recruitment(cells: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """Each cell's share of a sample that takes as many raters through each group."""
    table = cells.assign(weight=weights)
    shares = [
        weights / table.groupby(["country", axis])["weight"].transform("sum") for axis in PAPER_TAU
    ]
    total = np.sum(shares, axis=0)
    return total / total.sum()


def _as_humaine(votes: pd.DataFrame, dimension: str, years: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "conversation_id": votes.index,
            "model_a": votes["item_a"],
            "model_b": votes["item_b"],
            "metric": dimension,
            "choice": votes["outcome"].cat.rename_categories({"a": "A", "b": "B"}),
            "age": years,
            "ethnic_group": votes["ethnicity"],
            "political_affiliation": votes["politics"],
            "education_level": "Prefer not to say",
            "country_of_residence": votes["country"].cat.rename_categories(_COUNTRIES),
            "rater_id": votes["rater_id"],
            **votes.filter(["prompt_id", "period"]),
            "simulated": True,
        }
    )


def _check_ranges(**limits: tuple[float | None, float, float]) -> None:
    for name, (value, low, high) in limits.items():
        if value is not None and not low <= value <= high:
            raise InputError(f"{name} must be from {low} to {high:,}, not {value:,}.")


def _refuse(faults: Mapping[str, object]) -> None:
    for sentence, holds in faults.items():
        if holds:
            raise InputError(f"{sentence}.")
