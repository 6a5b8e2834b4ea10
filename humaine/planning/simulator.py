"""A simulated study in the shape of the HUMAINE paper's."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from humaine.errors import InputError
from humaine.planning.truth import Truth, draw_offsets, made_up_names, random_pairs, zero_sum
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
_SHARED = 0.8  # The correlation of a skill, or an offset, with that on the overall vote.


@dataclass(frozen=True, eq=False)
class SimulatedStudy:
    """Simulated votes, and the truth behind them.

    Attributes
    ----------
    votes
        In the columns of the HUMAINE file, with ``rater_id`` and ``simulated``.
    truths
        Each dimension's true skills in every cell.
    scores
        Each item's true score in the population ``us+uk``, with a column for each dimension.
    """

    votes: pd.DataFrame
    truths: Mapping[str, Truth]
    scores: pd.DataFrame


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
) -> SimulatedStudy:
    """Simulate a study of US and UK raters. The defaults are the size of the paper's.

    Raters are recruited equally through the 22 groups, so the sample is not the population.

    Parameters
    ----------
    items, comparisons, dimensions
        Each comparison gives one vote on each dimension, of which there are up to five.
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
    """
    _check(items, comparisons, dimensions, seed, per_rater, tau)
    rng, cells = np.random.default_rng(seed), paper_cells()
    weights, names = cells.pop("weight").to_numpy(), made_up_names(items)

    def draw_skills() -> np.ndarray:
        spreads = dict.fromkeys(PAPER_TAU, 0.0) | dict(tau)
        return skill_sd * zero_sum((items,), rng) + draw_offsets(
            cells, spreads, items, rng, "country"
        )

    overall = draw_skills()
    truths: dict[str, Truth] = {}
    by_age = cells["age"].map(_OVERALL_TIES).to_numpy() / _OVERALL_TIES["35-54"]
    for name, nu in list(PAPER_NU.items())[:dimensions]:
        skill = _SHARED * overall + np.sqrt(1 - _SHARED**2) * draw_skills() if truths else overall
        ties = np.full(len(cells), nu) if truths else nu * by_age
        truths[name] = Truth(names, cells, skill, ties, taste_sd)

    rater = np.arange(comparisons) // per_rater
    rater_cell = rng.choice(len(cells), rater[-1] + 1, p=recruitment(cells, weights))
    low, high = np.transpose(cells["age"].map(_YEARS).tolist())
    years = rng.integers(low[rater_cell], high[rater_cell])[rater]
    pairs = random_pairs(items, comparisons, rng)
    votes = pd.concat(
        _as_humaine(truth.cast(rater_cell, rater, rng, pairs), name, years)
        for name, truth in truths.items()
    )
    scores = pd.DataFrame({name: truth.scores(weights) for name, truth in truths.items()})
    return SimulatedStudy(votes.reset_index(drop=True), truths, scores)


def paper_cells() -> pd.DataFrame:
    """The cells of ``us+uk`` in the paper's groups, with their `weight`."""
    spec, table = paper_spec(), read_population("us+uk").table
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
            "simulated": True,
        }
    )


def _check(
    items: int,
    comparisons: int,
    dimensions: int,
    seed: int,
    per_rater: int,
    tau: Mapping[str, float],
) -> None:
    limits = {
        "items": (items, 2, 1000),
        "comparisons": (comparisons, 1, 10_000_000),
        "dimensions": (dimensions, 1, len(PAPER_NU)),
        "seed": (seed, 0, 2**128),
        "per_rater": (per_rater, 1, 10_000_000),
    }
    for name, (value, low, high) in limits.items():
        if not low <= value <= high:
            raise InputError(f"{name} must be from {low} to {high:,}, not {value:,}.")
    if others := set(tau) - set(PAPER_TAU):
        raise InputError(f"tau is for {', '.join(PAPER_TAU)}, not for {', '.join(sorted(others))}.")
