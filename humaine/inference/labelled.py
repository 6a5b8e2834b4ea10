"""Draws to and from the (chain, draw, ...) that PyMC, ArviZ and saved fits use."""

from collections.abc import Mapping, Sequence
from typing import Any

import xarray as xr

from humaine.errors import InputError
from humaine.inference.draws import Posterior, frozen
from humaine.model.terms.term import Coords


def in_chains(posteriors: Mapping[str, Posterior]) -> xr.Dataset:
    """Several dimensions' draws as (chain, draw, dimension, ...), with NaN for what one lacks.

    Dimensions that different engines fitted have their chains laid end to end.
    """
    parts = [p.draws.expand_dims(dimension=[name], axis=1) for name, p in posteriors.items()]
    joined = xr.concat(parts, "dimension", join="outer", coords="minimal")
    chains = {posterior.diagnostics.chains for posterior in posteriors.values()}
    count = chains.pop() if len(chains) == 1 else 1
    variables = {
        name: (("chain", *values.dims), values.data.reshape(count, -1, *values.shape[1:]))
        for name, values in joined.data_vars.items()
    }
    counters = {"chain": range(count), "draw": range(joined.sizes["draw"] // count)}
    return xr.Dataset(variables, {**counters, **joined.coords})


def from_chains(
    wanted: Mapping[str, Coords], posterior: Any, extra: Sequence[str] = ()
) -> xr.Dataset:
    """The variables `wanted` and `extra`, picked by label from what may hold more."""
    variables: dict[str, Any] = {}
    coords: dict[str, Any] = {}
    for name, labels in {**wanted, **dict.fromkeys(extra, Coords())}.items():
        try:
            picked = posterior[name].sel(labels).transpose("chain", "draw", *labels, ...)
        except KeyError:
            raise InputError(
                f"The draws lack {name!r} for this fit's items and groups. "
                "Sample the model that to_pymc() gives for the same fit and dimension."
            ) from None
        if "grade" in picked.dims and "grade" not in labels and name not in extra:
            picked = picked.isel(grade=0, drop=True)  # Repeated to match a graded dimension's.
        dims = picked.dims[2:]
        variables[name] = (("draw", *dims), frozen(picked.values.reshape(-1, *picked.shape[2:])))
        coords |= {dim: picked[dim].values.tolist() for dim in dims}
    return xr.Dataset(variables, coords)
