"""Format 2: any of the terms of release 0.2.0, and a checksum of all that is saved."""

import json
from dataclasses import replace
from typing import Any

import xarray as xr

from humaine.api.saved.contents import Contents, read_contents, verified_groups
from humaine.api.saved.counts import read_counts
from humaine.api.saved.earlier import earlier_model, earlier_spec
from humaine.inference.rough import is_dense
from humaine.model import Model
from humaine.model.clusters.dependence import Dependence
from humaine.model.clusters.spreads import Spread


def read(tree: xr.DataTree) -> Contents:
    groups = verified_groups(tree)
    header = json.loads(tree.attrs["humaine"])
    spec = earlier_spec(header["spec"])

    def model(position: int, saved: dict[str, Any], draws: xr.Dataset) -> Model:
        arrays = groups[f"counts_{position}"]
        counts = read_counts(arrays, saved, spec)
        settled = earlier_spec(header["spec"] | saved["settled"])
        plain = earlier_model(counts, settled, draws, tuple(saved["extension"] or ()))
        dependence = Dependence(saved["design_effect"])
        if saved["clustering"] is not None:
            spreads, shares = saved["clustering"]
            dependence = replace(
                dependence,
                shares=shares,
                spreads=tuple(Spread(*spread) for spread in spreads),
                centre=arrays["centre"].values if is_dense(plain) else None,
            )
        return replace(plain, dependence=dependence)

    return read_contents(header, spec, groups["posterior"], model)
