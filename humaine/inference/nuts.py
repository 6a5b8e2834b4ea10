"""The `nuts` engine: the model in PyMC, sampled with nutpie. No other module imports PyMC."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag, helmert

from humaine.inference.arviz_versions import chain_diagnostics
from humaine.inference.batch import merged_rows
from humaine.inference.draws import Posterior
from humaine.inference.labelled import coordinates, from_dataset
from humaine.inference.model import Model
from humaine.progress import announce, watched
from humaine.threads import cores, one_blas_thread

# isort: split
# After arviz_versions, which loads ArviZ without its notice about the next version.
import nutpie
import pymc as pm
import pytensor.tensor as pt

Extension = Callable[[pd.DataFrame], Any]

_CHAINS = 4
_TUNE = 500
_SHORTEST_FOR_TAU = 2000  # τ mixes slowly: at the paper's size, shorter chains fail R-hat.


def pymc_model(model: Model, extend: Extension | None = None) -> pm.Model:
    """The PyMC model. `extend` gets a table of the votes, and returns a term to add to η.

    Zero-sum normals are written as normals in orthonormal contrasts. That is the same
    distribution as ``pm.ZeroSumNormal``, and compiles in a fraction of the time.
    """
    priors, items = model.spec.priors, helmert(model.n_items)
    free_groups = sum(len(axis.contrasts) for axis in model.axes)
    cell, a, b, values, outcomes = merged_rows(model) if extend is None else _ballot_rows(model)
    membership = np.zeros((len(model.counts.cells), model.n_groups))
    np.put_along_axis(membership, model.cell_groups, model.axis_scale, axis=1)

    with pm.Model(coords=coordinates(model)) as built:
        free = pm.Normal("theta_contrast", 0, priors.skill_sd, shape=len(items))
        skill = pm.Deterministic("theta", pt.dot(free, items), dims="item")
        log_nu = pm.Normal("log_nu", priors.log_nu_mean, priors.log_nu_sd)
        nu = pm.Deterministic("nu", pt.exp(log_nu))
        tilts = []
        if model.axes:
            z = pt.dot(pm.Normal("z", shape=(free_groups, len(items))), items)
            offset = pt.dot(_group_scales(model, "tau", priors.tau_rate), z)
            pm.Deterministic("offset", offset, dims=("group", "item"))
            skill = (skill + pt.dot(membership, offset)).ravel()
            a, b = cell * model.n_items + a, cell * model.n_items + b
        if model.tie_axes:
            z = pm.Normal("tie_z", shape=free_groups)
            offset = pt.dot(_group_scales(model, "tie_tau", priors.tie_tau_rate), z)
            pm.Deterministic("tie_offset", offset, dims="group")
            log_nu = log_nu + pt.dot(membership, offset)
            log_nu, nu = log_nu[cell], pt.exp(log_nu)[cell]
        if model.effect_names:
            scaled = pm.Normal("scaled_effect", 0, priors.effect_sd, dims="term")
            pm.Deterministic("effect", scaled / model.effects[1], dims="term")
            tilts.append(pt.dot(values, scaled))
        if extend is not None:
            tilts.append(extend(_ballot_table(model)))
        size = model.n_items * (len(membership) if model.axes else 1)
        pairs = _Pairs(a, b, size, *(outcomes / model.design_effect).T)
        pm.Potential("votes", pairs.log_likelihood(skill, log_nu, nu, tilts))
    return built


@dataclass(frozen=True)
class _Pairs:
    """For each row: its two positions among `size` skills, and its counts."""

    a: np.ndarray
    b: np.ndarray
    size: int
    wins_a: np.ndarray
    ties: np.ndarray
    wins_b: np.ndarray

    def log_likelihood(self, skill: Any, log_nu: Any, nu: Any, tilts: list[Any]) -> Any:
        """Davidson's, as P(a) : P(tie) : P(b) = first² : ν · first · second : second².

        With worths exp(skill), the numerators are linear in the skills and a row needs no exp.
        """
        points_a, points_b = 2 * self.wins_a + self.ties, 2 * self.wins_b + self.ties
        points = np.bincount(self.a, points_a, self.size) + np.bincount(self.b, points_b, self.size)
        linear = pt.sum(points * skill) + pt.sum(self.ties * log_nu)
        worth = pt.exp(skill)
        first, second = worth[self.a], worth[self.b]
        for tilt in tilts:
            linear, first = linear + pt.sum(points_a * tilt), first * pt.exp(tilt)
        normaliser = first * first + nu * first * second + second * second
        return linear - pt.sum((self.wins_a + self.ties + self.wins_b) * pt.log(normaliser))


def _group_scales(model: Model, name: str, rate: float) -> Any:
    """The map from standard normal contrasts to the groups' offsets, each axis's times its τ."""
    tau = pm.Exponential(name, rate, dims="axis")
    contrasts = [axis.contrasts for axis in model.axes]
    owner = np.repeat(np.eye(len(contrasts)), [len(rows) for rows in contrasts], axis=0)
    return block_diag(*contrasts).T * pt.dot(owner, tau)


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
    """Sample four chains, and keep a quarter of the spec's draws from each."""
    kept = model.spec.draws // _CHAINS
    step = -(-_SHORTEST_FOR_TAU // kept) if model.blocks else 1
    announce("Compiling the PyMC model for nuts.")
    with warnings.catch_warnings():
        # About PyTensor's C backend; nutpie compiles with numba, which has SciPy's BLAS.
        warnings.filterwarnings("ignore", "PyTensor could not link to a BLAS")
        compiled = nutpie.compile_pymc_model(pymc_model(model), freeze_model=True)
    trace = nutpie.sample(
        compiled,
        draws=kept * step,
        tune=_TUNE,
        chains=_CHAINS,
        cores=min(cores(), _CHAINS),
        seed=int(rng.integers(2**32)),
        target_accept=0.9,
        save_warmup=False,
        progress_bar=watched(),
    )
    trace = trace.isel(draw=slice(None, None, step))
    return Posterior(model, from_dataset(model, trace.posterior), chain_diagnostics(trace))
