"""The peer for speed: the paper's model as a PyMC user would write it, one row per vote."""

import time
from dataclasses import dataclass

import numpy as np
import nutpie
import pandas as pd
import pymc as pm

AXES = ("age", "ethnicity", "politics")


@dataclass(frozen=True)
class PlainFit:
    seconds: float
    compile_seconds: float
    trace: object


def plain_model(votes: pd.DataFrame) -> pm.Model:
    """`votes` is one dimension, with groups already formed."""
    items = votes["item_a"].cat.categories
    a, b = (votes[side].cat.codes.to_numpy(dtype=int) for side in ("item_a", "item_b"))
    with pm.Model(coords={"item": items, "axis": AXES}) as model:
        theta = pm.ZeroSumNormal("theta", dims="item")
        tau = pm.Exponential("tau", 12, dims="axis")
        log_nu = pm.Normal("log_nu", 0, 2)
        eta = theta[a] - theta[b]
        for i, axis in enumerate(AXES):
            group = votes.groupby(["country", axis], observed=True).ngroup().to_numpy()
            z = pm.ZeroSumNormal(f"z_{axis}", shape=(group.max() + 1, len(items)), n_zerosum_axes=2)
            u = tau[i] * z
            eta = eta + (u[group, a] - u[group, b]) / np.sqrt(len(AXES))
        logits = pm.math.stack([eta, log_nu * np.ones(len(votes)), -eta], axis=1)
        pm.Categorical("outcome", logit_p=logits, observed=votes["outcome"].cat.codes.to_numpy())
    return model


def fit_plain(votes: pd.DataFrame, seed: int) -> PlainFit:
    """Build, compile, and sample 4 chains of 1,000 + 1,000 with nutpie."""
    start = time.perf_counter()
    compiled = nutpie.compile_pymc_model(plain_model(votes))
    ready = time.perf_counter()
    trace = nutpie.sample(compiled, draws=1000, tune=1000, chains=4, seed=seed, progress_bar=False)
    return PlainFit(time.perf_counter() - start, ready - start, trace)
