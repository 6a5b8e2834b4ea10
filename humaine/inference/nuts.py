"""The `nuts` engine: the model in PyMC, sampled with nutpie. No other module imports PyMC."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from humaine.inference.arviz_versions import chain_diagnostics
from humaine.inference.batch import merged_rows
from humaine.inference.draws import Posterior
from humaine.inference.labelled import coordinates, from_dataset
from humaine.inference.model import Model
from humaine.progress import watched
from humaine.threads import cores, one_blas_thread

# isort: split
# After arviz_versions, which loads ArviZ without its notice about the next version.
import nutpie
import pymc as pm
import pytensor.tensor as pt

Extension = Callable[[pd.DataFrame], Any]

_CHAINS = 4
_TUNE = 500


def pymc_model(model: Model, extend: Extension | None = None) -> pm.Model:
    """The PyMC model. `extend` gets a table of the votes, and returns a term to add to η."""
    priors = model.spec.priors
    cell, a, b, values, outcomes = merged_rows(model) if extend is None else _ballot_rows(model)
    wins_a, ties, wins_b = (outcomes / model.design_effect).T
    membership = np.zeros((len(model.counts.cells), model.n_groups))
    np.put_along_axis(membership, model.cell_groups, model.axis_scale, axis=1)

    with pm.Model(coords=coordinates(model)) as built:
        skill = pm.ZeroSumNormal("theta", sigma=priors.skill_sd, dims="item")
        log_nu = pm.Normal("log_nu", priors.log_nu_mean, priors.log_nu_sd)
        nu = pm.Deterministic("nu", pt.exp(log_nu))
        if model.axes:
            offset = _offsets(model, "", priors.tau_rate, (model.n_items,))
            skill = (skill + pt.dot(membership, offset)).ravel()
            a, b = cell * model.n_items + a, cell * model.n_items + b
        if model.tie_axes:
            log_nu = log_nu + pt.dot(membership, _offsets(model, "tie_", priors.tie_tau_rate, ()))
            log_nu, nu = log_nu[cell], pt.exp(log_nu)[cell]
        eta = skill[a] - skill[b]
        if model.effect_names:
            scaled = pm.Normal("scaled_effect", 0, priors.effect_sd, dims="term")
            pm.Deterministic("effect", scaled / model.effects[1], dims="term")
            eta = eta + pt.dot(values, scaled)
        if extend is not None:
            eta = eta + extend(_ballot_table(model))
        odds = pt.exp(eta)
        log_normaliser = (wins_a + ties + wins_b) * pt.log(odds + nu + 1 / odds)
        pm.Potential("votes", pt.sum((wins_a - wins_b) * eta + ties * log_nu - log_normaliser))
    return built


def _offsets(model: Model, prefix: str, rate: float, per_group: tuple[int, ...]) -> Any:
    """τ · z for each axis, z summing to zero over each family of groups and over any items."""
    tau = pm.Exponential(f"{prefix}tau", rate, dims="axis")
    parts: list[Any] = []
    for index, axis in enumerate(model.axes):
        for size in axis.family_sizes:
            name, shape = f"{prefix}z_{len(parts)}", (size, *per_group)
            if size == 1:
                parts.append(pt.zeros(shape))
            else:
                z = pm.ZeroSumNormal(name, shape=shape, n_zerosum_axes=len(shape))
                parts.append(tau[index] * z)
    dims = ("group", "item")[: 1 + len(per_group)]
    return pm.Deterministic(f"{prefix}offset", pt.concatenate(parts), dims=dims)


def _ballot_rows(model: Model) -> tuple[np.ndarray, ...]:
    counts, ballots = model.counts, model.counts.ballots
    outcomes = np.eye(3)[ballots.outcome] * (ballots.count * ballots.weight)[:, None]
    columns = (counts.cell, counts.a, counts.b, model.effects[0])
    return (*(column[ballots.row] for column in columns), outcomes)


def _ballot_table(model: Model) -> pd.DataFrame:
    cell, a, b, _, _ = _ballot_rows(model)
    table = model.counts.cells.iloc[cell].reset_index(drop=True)
    return table.assign(a=a, b=b, rater=model.counts.ballots.rater)


@one_blas_thread()
def sample_nuts(model: Model, rng: np.random.Generator) -> Posterior:
    """Sample four chains, with a quarter of the spec's draws in each."""
    trace = nutpie.sample(
        nutpie.compile_pymc_model(pymc_model(model)),
        draws=-(-model.spec.draws // _CHAINS),
        tune=_TUNE,
        chains=_CHAINS,
        cores=min(cores(), _CHAINS),
        seed=int(rng.integers(2**32)),
        target_accept=0.9,
        save_warmup=False,
        progress_bar=watched(),
    )
    return Posterior(model, from_dataset(model, trace.posterior), chain_diagnostics(trace))
