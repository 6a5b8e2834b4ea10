"""Draws to and from xarray, under the names that PyMC, ArviZ and saved fits all use."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from humaine.errors import InputError
from humaine.inference.draws import Draws, Posterior
from humaine.inference.model import Model

_DIMS = {
    "theta": ("item",),
    "offset": ("group", "item"),
    "tau": ("axis",),
    "nu": (),
    "effect": ("term",),
    "tie_offset": ("group",),
    "tie_tau": ("axis",),
}


def coordinates(model: Model) -> dict[str, list[str]]:
    """The labels along each dimension that the model has."""
    labels = {
        "item": list(model.counts.items),
        "axis": [axis.name for axis in model.axes],
        "group": _told_apart(label for axis in model.axes for label in axis.labels),
        "term": list(model.effect_names),
    }
    return {dim: values for dim, values in labels.items() if values}


def _told_apart(labels: Iterable[str]) -> list[str]:
    """Groups with colons in their names can join to the same label. Later ones get primes."""
    distinct: dict[str, None] = {}
    for label in labels:
        primes = 0
        while label + "'" * primes in distinct:
            primes += 1
        distinct[label + "'" * primes] = None
    return list(distinct)


def to_dataset(posterior: Posterior) -> xr.Dataset:
    """One dimension's draws, as (chain, draw, ...)."""
    chains = posterior.diagnostics.chains
    variables = {
        name: (("chain", "draw", *_DIMS[name]), values.reshape(chains, -1, *values.shape[1:]))
        for name, values in vars(posterior.draws).items()
        if values.size
    }
    counters = {"chain": range(chains), "draw": range(len(posterior.draws) // chains)}
    return xr.Dataset(variables, {**counters, **coordinates(posterior.model)})


def side_by_side(datasets: Mapping[str, xr.Dataset]) -> xr.Dataset:
    """Several dimensions' draws along `dimension`, with NaN for what a dimension lacks.

    Dimensions that different engines fitted have their chains laid end to end.
    """
    parts = list(datasets.values())
    if len({part.sizes["chain"] for part in parts}) > 1:
        parts = [_one_chain(part) for part in parts]
    labelled = [
        part.expand_dims(dimension=[name], axis=2)
        for name, part in zip(datasets, parts, strict=True)
    ]
    return xr.concat(labelled, "dimension", join="outer")


def _one_chain(dataset: xr.Dataset) -> xr.Dataset:
    total = dataset.sizes["chain"] * dataset.sizes["draw"]
    variables = {
        name: (values.dims, values.to_numpy().reshape(1, total, *values.shape[2:]))
        for name, values in dataset.data_vars.items()
    }
    return xr.Dataset(variables, {**dataset.coords, "chain": [0], "draw": range(total)})


def from_dataset(model: Model, dataset: Any) -> Draws:
    """The model's draws, picked by label from a posterior that may hold more."""
    labels = coordinates(model)
    total = dataset.sizes["chain"] * dataset.sizes["draw"]
    arrays = {}
    for name, dims in _DIMS.items():
        shape = [len(labels.get(dim, ())) for dim in dims]
        if 0 in shape or (name.startswith("tie_") and not model.tie_axes):
            arrays[name] = np.empty((total, 0, *shape[1:]))
            continue
        try:
            picked = dataset[name].sel({dim: labels[dim] for dim in dims})
        except KeyError:
            raise InputError(
                f"The draws lack {name!r} for this fit's items and groups. "
                "Sample the model that to_pymc() gives for the same fit and dimension."
            ) from None
        arrays[name] = picked.transpose("chain", "draw", *dims).to_numpy().reshape(total, *shape)
    return Draws(**arrays)
