"""Draws out to ArviZ, and back in from a user's own sampling."""

import warnings
from collections.abc import Mapping
from typing import Any

import xarray as xr

from humaine.errors import HumaineWarning
from humaine.evidence import cautions
from humaine.inference import Posterior
from humaine.inference.arviz_versions import chain_diagnostics, inference_data
from humaine.inference.labelled import from_dataset, side_by_side, to_dataset
from humaine.ranking import Standings


def to_arviz(standings: Mapping[str, Standings], simulated: bool, squeeze: bool) -> Any:
    """The draws of these dimensions; with `squeeze`, of the only one, without its dimension."""
    drawn = side_by_side({name: _with_estimands(found) for name, found in standings.items()})
    drawn.attrs = {"inference_library": "humaine", "simulated": int(simulated)}
    return inference_data(drawn.squeeze("dimension", drop=True) if squeeze else drawn)


def _with_estimands(standings: Standings) -> xr.Dataset:
    drawn = to_dataset(standings.posterior)
    skill = standings.cell_skills().mean_skills(standings.strata.weights[:1])
    like = drawn["theta"]
    return drawn.assign(
        score=like.copy(data=standings.score[0].T.reshape(like.shape)),
        skill=like.copy(data=skill[0].T.reshape(like.shape)),
    )


def from_trace(fitted: Posterior, trace: Any, dimension: str) -> Posterior:
    """The same model, with the draws and diagnostics of a trace from nutpie or PyMC."""
    draws = from_dataset(fitted.model, trace.posterior)
    posterior = Posterior(fitted.model, draws, chain_diagnostics(trace))
    for caution in cautions({dimension: posterior}):
        warnings.warn(caution, HumaineWarning, stacklevel=3)
    return posterior
