"""What a saved fit holds, and the parts of its header that all formats share."""

import json
import zlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from humaine.api.provenance import Provenance
from humaine.inference import Diagnostics, Posterior
from humaine.inference.labelled import from_chains
from humaine.model import Model
from humaine.population import Population
from humaine.spec import Spec
from humaine.votes import Input, LedgerEntry


class Contents(NamedTuple):
    """The arguments of `Fit`."""

    spec: Spec
    posteriors: Mapping[str, Posterior]
    provenance: Provenance
    population: Population | None


def read_contents(
    header: dict[str, Any],
    spec: Spec,
    chains: xr.Dataset,
    read_model: Callable[[int, dict[str, Any], xr.Dataset], Model],
) -> Contents:
    """`read_model` gets a dimension's position, its part of the header, and its draws."""
    posteriors = {}
    for position, (name, saved) in enumerate(header["dimensions"].items()):
        drawn = chains.sel(dimension=name)
        model = read_model(position, saved, drawn)
        extension = None if saved.get("extension") is None else tuple(saved["extension"])
        draws = from_chains(model.variables, drawn, extension or ())
        diagnostics = _read_diagnostics(saved["diagnostics"])
        posteriors[name] = Posterior(model, draws, diagnostics, extension)
    population = header["population"] and Population.from_dict(header["population"])
    return Contents(spec, posteriors, _read_provenance(header["provenance"]), population)


def checksum(header: str, groups: Mapping[str, xr.Dataset]) -> str:
    """Of the header and of every array."""
    total = zlib.crc32(header.encode())
    for _, group in sorted(groups.items()):
        for name in sorted(group.variables, key=str):
            values = group.variables[name].values
            if values.dtype.kind in "OUT":
                total = zlib.crc32(json.dumps(values.tolist()).encode(), total)
            else:
                total = zlib.crc32(np.ascontiguousarray(values).data, total)
    return f"crc32:{total:08x}"


def verified_groups(tree: xr.DataTree) -> dict[str, xr.Dataset]:
    """The file's groups of arrays, read into memory and held against its checksum."""
    groups = {name: group.to_dataset().load() for name, group in tree.children.items()}
    if checksum(tree.attrs["humaine"], groups) != tree.attrs["checksum"]:
        raise ValueError("the checksum does not match")
    return groups


def _read_provenance(saved: dict[str, Any]) -> Provenance:
    ledger = (
        LedgerEntry(entry["action"], entry["reason"], entry["rows"], tuple(entry["examples"]))
        for entry in saved["ledger"]
    )
    inputs = tuple(Input(entry["name"], entry["sha256"]) for entry in saved["inputs"])
    cautions = tuple(saved["warnings"])
    return Provenance(
        saved["source"],
        tuple(ledger),
        inputs,
        cautions,
        saved["sided"],
        saved["simulated"],
        tuple(saved.get("countries", ())),
        saved.get("both_bad", {}),
    )


def _read_diagnostics(saved: dict[str, Any]) -> Diagnostics:
    problems = tuple(saved["problems"])
    return Diagnostics(
        saved["engine"], saved["figures"], problems, saved["fallback"], saved["chains"]
    )
