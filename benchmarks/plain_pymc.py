"""The peer for speed: the default model's terms, as lean as a good PyMC user would write them.

It has skills with a learnt sd, a side's advantage, and each group's offsets, sharpness and ties.
It gathers each cell's skills once, is non-centred, and writes Davidson's likelihood by hand as a
potential on votes pooled by cell and pair.

It still does less than humaine, which gives the bands of age an order, and also looks for clusters,
interactions, outliers and effects of pairs. The simulated study has none of those four.
"""

import time
from dataclasses import dataclass

import numpy as np
import nutpie
import pandas as pd
import pymc as pm
from scipy.linalg import null_space

AXES = ("age", "ethnicity", "politics")


@dataclass(frozen=True)
class PlainFit:
    seconds: float
    compile_seconds: float
    trace: object


def plain_model(votes: pd.DataFrame) -> pm.Model:
    """`votes` is one dimension, with groups already formed."""
    items = votes["item_a"].cat.categories
    keys = ["country", *AXES]
    cell = votes.groupby(keys, observed=True).ngroup()
    cells = votes[keys].groupby(cell).first()
    first, second = (votes[side].cat.codes.astype(int) for side in ("item_a", "item_b"))
    grade = 1 - votes["outcome"].cat.codes.astype(int)
    pooled = (
        pd.DataFrame({"lead": grade, "ties": grade == 0, "votes": 1})
        .groupby([cell, first, second])
        .sum()
    )
    row, a, b = (pooled.index.get_level_values(level).to_numpy() for level in range(3))
    lead, total = pooled[["lead", "votes"]].to_numpy(float).T
    ties_in_cell = np.bincount(row, pooled["ties"])

    with pm.Model(coords={"item": items, "axis": keys}) as model:
        skill_sd = pm.LogNormal("skill_sd", 0, 0.5)
        theta = pm.ZeroSumNormal("theta", sigma=skill_sd, dims="item")
        tau = pm.Exponential("tau", 12, dims="axis")
        tie_tau = pm.Exponential("tie_tau", 4, dims="axis")
        position = pm.Normal("position", 0, 0.3)
        log_nu = pm.Normal("log_nu", 0, 2)
        offset, sharpness = 0, 1
        for i, axis in enumerate(keys):
            contrasts = _contrasts(cells, axis) / np.sqrt(len(AXES))
            free = contrasts.shape[1]
            z = pm.ZeroSumNormal(f"offset_{axis}", shape=(free, len(items)))
            offset += contrasts @ (tau[i] * z)
            sharpness += contrasts @ pm.Normal(f"sharpness_{axis}", 0, 0.2, shape=free)
            log_nu += contrasts @ (tie_tau[i] * pm.Normal(f"ties_{axis}", shape=free))
        skill = (sharpness[:, None] * theta + offset).ravel()
        eta = skill[row * len(items) + a] - skill[row * len(items) + b] + position
        odds = pm.math.exp(eta)
        normaliser = pm.math.log(odds + 1 / odds + pm.math.exp(log_nu)[row])
        pm.Potential("votes", (lead * eta - total * normaliser).sum() + ties_in_cell @ log_nu)
    return model


def _contrasts(cells: pd.DataFrame, axis: str) -> np.ndarray:
    """Columns (cell, free value) for effects that sum to zero over the groups of each country."""
    if axis == "country":
        group, countries = pd.factorize(cells["country"])
        return null_space(np.ones((1, len(countries))))[group]
    group = cells.groupby(["country", axis], observed=True).ngroup()
    in_country = pd.get_dummies(cells["country"].groupby(group).first(), dtype=float)
    return null_space(in_country.to_numpy().T)[group]


def fit_plain(votes: pd.DataFrame, seed: int) -> PlainFit:
    """Build, compile, and sample 4 chains of 1,000 + 1,000 with nutpie."""
    start = time.perf_counter()
    compiled = nutpie.compile_pymc_model(plain_model(votes))
    ready = time.perf_counter()
    trace = nutpie.sample(compiled, draws=1000, tune=1000, chains=4, seed=seed, progress_bar=False)
    return PlainFit(time.perf_counter() - start, ready - start, trace)
