"""Draws out to ArviZ, the model out to PyMC, and a user's own draws back in."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from humaine.errors import InputError
from humaine.evidence.checks import engine_check, warn_of_failures
from humaine.evidence.pointwise import log_likelihoods, replicated
from humaine.evidence.units import left_out_kind
from humaine.inference import Posterior
from humaine.inference.arviz_versions import chain_diagnostics, inference_data
from humaine.inference.labelled import from_chains, in_chains
from humaine.inference.pair_draws import with_pair_draws
from humaine.model import Model
from humaine.ranking import Standings
from humaine.seeds import stream

# Constants that `to_pymc` adds, so that a trace shows how its model differs from the fit's.
_EXTENDED = "extended"
_INDEPENDENT = "votes_independent"
_MOST_UNASKED = 600_000_000  # Rows × draws: a few seconds.


def to_arviz(
    standings: Mapping[str, Standings], simulated: bool, squeeze: bool, leave_out: str | bool | None
) -> Any:
    """The draws of these dimensions; with `squeeze`, of the only one, without its dimension."""
    drawn = in_chains({name: _with_estimands(own) for name, own in standings.items()})
    drawn.attrs = {"inference_library": "humaine", "simulated": int(simulated)}
    posteriors = [own.posterior for own in standings.values()]
    if leave_out is None:
        work = sum(len(p.model.totals) * p.size for p in posteriors)
        leave_out = work < _MOST_UNASKED and all(p.extension is None for p in posteriors)
    groups = _predictive(posteriors, drawn, leave_out) if leave_out else {}
    return inference_data(
        posterior=drawn.squeeze("dimension", drop=True) if squeeze else drawn, **groups
    )


def _predictive(
    posteriors: list[Posterior], drawn: xr.Dataset, leave_out: str | bool
) -> dict[str, xr.Dataset]:
    """The groups for leave-one-out and for predictive checks, with the dimensions end to end."""
    if any(posterior.extension is not None for posterior in posteriors):
        raise InputError("These draws are from your own extension. Get its predictions from PyMC.")
    asked = leave_out if isinstance(leave_out, str) else None
    logs = [log_likelihoods(p, left_out_kind(p.model, asked)) for p in posteriors]
    seen, again = zip(*map(replicated, posteriors), strict=True)

    def group(dim: str, parts: Sequence[np.ndarray]) -> xr.Dataset:
        values = np.hstack(parts).reshape(drawn.sizes["chain"], drawn.sizes["draw"], -1)
        coords = {"chain": drawn["chain"], "draw": drawn["draw"], dim: range(values.shape[-1])}
        return xr.Dataset({"votes": (tuple(coords), values)}, coords)

    observed = np.concatenate(seen)
    return {
        "log_likelihood": group("unit", logs),
        "posterior_predictive": group("vote", again),
        "observed_data": xr.Dataset({"votes": ("vote", observed)}, {"vote": range(len(observed))}),
    }


def _with_estimands(standings: Standings) -> Posterior:
    skill = standings.skill_of_all([0])[0]
    score = np.full_like(skill, np.nan)  # An item that is absent in the period has none.
    score[standings.present] = standings.score[0]
    draws = standings.posterior.draws.assign(
        score=(("draw", "item"), score.T), skill=(("draw", "item"), skill.T)
    )
    return replace(standings.posterior, draws=draws)


def to_pymc(model: Model, extend: Any, design_effect: bool, rater_ids: pd.Index | None) -> Any:
    """`rater_ids` has the id of each rater's number, unless the fit was saved without them."""
    from humaine.inference.pymc_model import pymc_model

    def extend_with_ids(votes: pd.DataFrame) -> Any:
        if rater_ids is None:
            return extend(votes)
        ids = pd.Categorical.from_codes(votes["rater"], rater_ids)
        return extend(votes.assign(rater_id=ids))

    marks = [_EXTENDED] * (extend is not None) + [_INDEPENDENT] * (not design_effect)
    chosen = model if design_effect else model.independent
    return pymc_model(chosen, extend and extend_with_ids, marks)


def from_trace(fitted: Posterior, trace: Any, dimension: str) -> Posterior:
    """The model that was run, with the draws and diagnostics of a trace from nutpie or PyMC."""
    drawn = set(trace.posterior.data_vars)
    model = fitted.model
    if _INDEPENDENT in drawn:
        model = model.independent
    own = {
        form.format(name) for name in fitted.model.variables for form in ("{}", "{}_free", "log_{}")
    }
    # Samplers keep their transformed copies under names that end in two underscores.
    added = sorted(
        name
        for name in drawn - own - {_EXTENDED, _INDEPENDENT, "score", "skill"}
        if name[-2:] != "__"
    )
    extension = tuple(added) if added or _EXTENDED in drawn else None
    draws = from_chains(model.latent.variables, trace.posterior, added)
    posterior = Posterior(model, draws, chain_diagnostics(model, trace, added), extension)
    check = replace(engine_check(posterior.diagnostics), dimension=dimension)
    warn_of_failures([check], stacklevel=3)
    return with_pair_draws(posterior, stream(model.spec.seed, "pairs of a trace", dimension))
