"""Format 3, which is written: format 2, with each dimension's resolved terms and dependence."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import xarray as xr

from humaine.api.saved.contents import Contents, checksum, read_contents, verified_groups
from humaine.api.saved.counts import counts_arrays, counts_header, read_counts
from humaine.api.saved.records import decode, encode
from humaine.inference.labelled import in_chains
from humaine.model import Model
from humaine.model.build import family_of
from humaine.model.latent import Latent
from humaine.spec import Spec

_RESOLVED = {"design_effect", "interactions", "priors"}  # Where a dimension differs from the spec.


def write(contents: Contents) -> memoryview:
    """The bytes of the file. HDF5 crashes on a full disk, so it never gets to see one."""
    spec, posteriors, provenance, population = contents
    groups = {"posterior": in_chains(posteriors)}
    dimensions = {}
    for position, (name, posterior) in enumerate(posteriors.items()):
        model = posterior.model
        arrays: dict[str, np.ndarray] = {}
        dimensions[name] = {
            **counts_header(model.counts),
            "settled": model.spec.model_dump(mode="json", include=_RESOLVED),
            "terms": encode(model.terms, arrays),
            "dependence": encode(model.dependence, arrays),
            "pair_means": encode(model.pair_means, arrays),
            "diagnostics": asdict(posterior.diagnostics),
            "extension": posterior.extension,
        }
        groups[f"counts_{position}"] = counts_arrays(model.counts)
        groups[f"model_{position}"] = xr.Dataset({k: (f"{k}_at", v) for k, v in arrays.items()})
    header = {
        "spec": spec.model_dump(mode="json"),
        "provenance": asdict(provenance),
        "population": population and population.to_dict(),
        "dimensions": dimensions,
    }
    text = json.dumps(header)
    attrs = {"humaine_format": 3, "humaine": text, "checksum": checksum(text, groups)}
    tree = xr.DataTree.from_dict({"/": xr.Dataset(attrs=attrs), **groups})
    return tree.to_netcdf(engine="h5netcdf")


def read(tree: xr.DataTree) -> Contents:
    groups = verified_groups(tree)
    header = json.loads(tree.attrs["humaine"])
    spec = Spec.parse(header["spec"])

    def model(position: int, saved: dict[str, Any], _: xr.Dataset) -> Model:
        counts = read_counts(groups[f"counts_{position}"], saved, spec)
        arrays = groups[f"model_{position}"]
        return Model(
            counts,
            spec.updated(**saved["settled"]),
            family_of(counts),
            Latent(decode(saved["terms"], arrays)),
            decode(saved["dependence"], arrays),
            pair_means=decode(saved["pair_means"], arrays),
        )

    return read_contents(header, spec, groups["posterior"], model)
