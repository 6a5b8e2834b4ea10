"""Saved fits: netCDF that ArviZ can open, with the counts and the settings beside the draws."""

import json
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import xarray as xr

from humaine.api.provenance import Provenance
from humaine.api.result import Fit
from humaine.errors import InputError
from humaine.inference import Ballots, Counts, Diagnostics, Model, Posterior
from humaine.inference.labelled import from_dataset, side_by_side, to_dataset
from humaine.population import Population
from humaine.spec import Spec

FORMAT = 1


def save(fit: Fit, path: str | PathLike[str]) -> None:
    """Write `fit` to `path`, which is replaced only once the new file is whole."""
    header = {
        "spec": fit.spec.model_dump(mode="json"),
        "provenance": asdict(fit.provenance),
        "population": fit.population and fit.population.to_dict(),
        "dimensions": {name: _describe(found) for name, found in fit.posteriors.items()},
    }
    groups = {
        "/": xr.Dataset(attrs={"humaine_format": FORMAT, "humaine": json.dumps(header)}),
        "posterior": side_by_side({n: to_dataset(found) for n, found in fit.posteriors.items()}),
    }
    for position, posterior in enumerate(fit.posteriors.values()):
        groups[f"counts_{position}"] = _counts_dataset(posterior.model.counts)
    path = Path(path)
    if not path.parent.is_dir():
        raise InputError(f"Cannot save to {path}: there is no folder {path.parent}.")
    with TemporaryDirectory(dir=path.parent, prefix=".saving-") as folder:
        xr.DataTree.from_dict(groups).to_netcdf(Path(folder, "fit.nc"), engine="h5netcdf")
        Path(folder, "fit.nc").replace(path)


def _describe(posterior: Posterior) -> dict[str, Any]:
    model = posterior.model
    return {
        "items": model.counts.items,
        "cells": model.counts.cells.to_numpy().tolist(),
        "design_effect": model.design_effect,
        "diagnostics": asdict(posterior.diagnostics),
    }


def _counts_dataset(counts: Counts) -> xr.Dataset:
    rows = {name: ("pooled", getattr(counts, name)) for name in ("cell", "a", "b")}
    fields = Ballots.__dataclass_fields__
    ballots = {name: ("ballot", getattr(counts.ballots, name)) for name in fields}
    covariates = {f"covariate_{i}": ("pooled", v) for i, v in enumerate(counts.covariates.T)}
    dataset = xr.Dataset(rows | ballots | covariates)
    for variable in dataset.data_vars.values():
        variable.encoding = {"zlib": True, "complevel": 1}
    return dataset


def load(path: str | PathLike[str]) -> Fit:
    """Open a saved fit, to post-stratify or test again without refitting.

    Parameters
    ----------
    path
        A file from `Fit.save`, or a folder that ``humaine fit`` wrote.
    """
    path = Path(path, "posterior.nc") if Path(path).is_dir() else Path(path)
    if not path.is_file():
        raise InputError(f"There is no saved fit at {path}. `humaine fit --out DIR` writes one.")
    try:
        with xr.open_datatree(path, engine="h5netcdf", cache=False) as tree:
            return _read(tree, path)
    except InputError:
        raise
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"{path} is not a saved fit, or is damaged. Fit again.") from error


def _read(tree: xr.DataTree, path: Path) -> Fit:
    if (version := tree.attrs["humaine_format"]) > FORMAT:
        raise InputError(f"{path} has format {version}, from a newer humaine. Upgrade to open it.")
    header = json.loads(tree.attrs["humaine"])
    spec, posteriors = Spec.parse(header["spec"], str(path)), {}
    for position, (name, saved) in enumerate(header["dimensions"].items()):
        counts = _read_counts(tree[f"counts_{position}"].to_dataset(), saved, spec)
        model = Model(counts, spec, saved["design_effect"])
        draws = from_dataset(model, tree["posterior"].to_dataset().sel(dimension=name).load())
        found = saved["diagnostics"] | {"problems": tuple(saved["diagnostics"]["problems"])}
        posteriors[name] = Posterior(model, draws, Diagnostics(**found))
    population = header["population"] and Population.from_dict(header["population"])
    return Fit(spec, posteriors, Provenance.from_dict(header["provenance"]), population)


def _read_counts(dataset: xr.Dataset, saved: dict[str, Any], spec: Spec) -> Counts:
    arrays = {str(name): values.to_numpy() for name, values in dataset.data_vars.items()}
    covariates = {i: arrays[f"covariate_{i}"] for i in range(len(spec.covariates))}
    return Counts(
        tuple(saved["items"]),
        pd.DataFrame(saved["cells"], columns=list(spec.cell_columns)),
        arrays["cell"],
        arrays["a"],
        arrays["b"],
        pd.DataFrame(covariates, index=range(len(arrays["a"]))).to_numpy(dtype=float),
        Ballots(**{name: arrays[name] for name in Ballots.__dataclass_fields__}),
    )
