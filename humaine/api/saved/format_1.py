"""Format 1: votes on pairs, with one design effect for each dimension."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from humaine.api.saved.contents import Contents, read_contents
from humaine.api.saved.earlier import earlier_model, earlier_spec
from humaine.model import Ballots, Counts, Model
from humaine.model.clusters.dependence import Dependence
from humaine.spec import Spec


def read(tree: xr.DataTree) -> Contents:
    header = json.loads(tree.attrs["humaine"])
    spec = earlier_spec(header["spec"] | {"interactions": False})

    def model(position: int, saved: dict[str, Any], draws: xr.Dataset) -> Model:
        counts = _counts(tree[f"counts_{position}"].to_dataset(), saved, spec)
        plain = earlier_model(counts, spec, draws)
        return replace(plain, dependence=Dependence(saved["design_effect"]))

    return read_contents(header, spec, tree["posterior"].to_dataset().load(), model)


def _counts(dataset: xr.Dataset, saved: dict[str, Any], spec: Spec) -> Counts:
    arrays = {name: values.to_numpy() for name, values in dataset.data_vars.items()}
    covariates = [arrays[f"covariate_{i}"] for i in range(len(spec.covariates))]
    return Counts(
        tuple(saved["items"]),
        pd.DataFrame(saved["cells"], columns=list(spec.cell_columns)),
        arrays["cell"],
        np.array([arrays["a"], arrays["b"]]),
        np.column_stack([np.empty((len(arrays["a"]), 0)), *covariates]),
        Ballots(
            arrays["row"], arrays["outcome"], arrays["rater"], arrays["count"], arrays["weight"]
        ),
        np.zeros(len(arrays["a"]), dtype=np.int8),
    )
