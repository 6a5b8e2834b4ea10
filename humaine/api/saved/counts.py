"""One dimension's counts, as formats 2 and 3 hold them: labels in the header, and arrays."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from humaine.model import Ballots, Counts
from humaine.model.attributes import Attributes, JudgeFit
from humaine.spec import Spec

_BALLOTS = ("row", "outcome", "rater", "count", "weight")


def counts_header(counts: Counts) -> dict[str, Any]:
    return {
        "items": counts.items,
        "cells": counts.cells.to_numpy().tolist(),
        "periods": counts.periods,
        "grades": counts.grades,
        "attributes": _plain_attributes(counts.attributes),
        "clusters": list(counts.ballots.others),
        "links": list(counts.ballots.links),
    }


def counts_arrays(counts: Counts) -> xr.Dataset:
    ballots = counts.ballots
    arrays: dict[str, Any] = {name: ("ballot", getattr(ballots, name)) for name in _BALLOTS}
    arrays |= {f"cluster_{i}": ("ballot", ids) for i, ids in enumerate(ballots.others.values())}
    arrays |= {f"link_{i}": ("ballot", ids) for i, ids in enumerate(ballots.links.values())}
    arrays |= {f"covariate_{i}": ("pooled", v) for i, v in enumerate(counts.covariates.T)}
    arrays["cell"] = ("pooled", counts.cell)
    arrays["shown"] = (("side", "pooled"), counts.shown)
    arrays["period"] = ("pooled", counts.period)
    if counts.placed is not None:
        arrays["placed"] = ("pooled", counts.placed)
    if counts.worst is not None:
        arrays["worst"] = ("pooled", counts.worst)
    if counts.cell_weight is not None:
        arrays["cell_weight"] = ("cells", counts.cell_weight)
    dataset = xr.Dataset(arrays)
    for variable in dataset.data_vars.values():
        variable.encoding = {"zlib": True, "complevel": 1}
    return dataset


def read_counts(dataset: xr.Dataset, saved: dict[str, Any], spec: Spec) -> Counts:
    arrays = {name: values.to_numpy() for name, values in dataset.data_vars.items()}
    covariates = [arrays[f"covariate_{i}"] for i in range(len(spec.covariates))]
    others = {kind: arrays[f"cluster_{i}"] for i, kind in enumerate(saved["clusters"])}
    links = {kind: arrays[f"link_{i}"] for i, kind in enumerate(saved.get("links", ()))}
    return Counts(
        tuple(saved["items"]),
        pd.DataFrame(saved["cells"], columns=list(spec.fitted_columns)),
        arrays["cell"],
        arrays["shown"],
        np.column_stack([np.empty((len(arrays["cell"]), 0)), *covariates]),
        Ballots(**{name: arrays[name] for name in _BALLOTS}, others=others, links=links),
        arrays["period"],
        tuple(saved["periods"]),
        tuple(saved["grades"]),
        arrays.get("placed"),
        _attributes(saved["attributes"], saved["items"]),
        cell_weight=arrays.get("cell_weight"),
        worst=arrays.get("worst"),
    )


def _plain_attributes(attributes: Attributes) -> dict[str, Any]:
    columns = {
        name: [c.cat.codes.tolist(), c.cat.categories.tolist()]
        if c.dtype == "category"
        else [c.tolist()]
        for name, c in attributes.covariates.items()
    }
    judges = [
        [
            judge.name,
            judge.skills["skill"].tolist(),
            judge.skills["variance"].tolist(),
            judge.verdicts,
            judge.position,
            judge.position_sd,
            judge.skills["covariate"].tolist(),
        ]
        for judge in attributes.judges
    ]
    outlier_sd = None if attributes.outlier_sd is None else attributes.outlier_sd.tolist()
    return {"covariates": columns, "guides": judges, "allowance": outlier_sd}


def _attributes(saved: dict[str, Any], items: list[str]) -> Attributes:
    columns = {
        name: pd.Categorical.from_codes(values, *levels) if levels else values
        for name, (values, *levels) in saved["covariates"].items()
    }
    judges = tuple(_judge(items, *fields) for fields in saved["guides"])
    outlier_sd = None if saved["allowance"] is None else np.array(saved["allowance"])
    return Attributes(pd.DataFrame(columns, items), judges, outlier_sd)


def _judge(
    items: list[str],
    name: str,
    skill: list[float],
    variance: list[float],
    verdicts: int,
    position: float,
    position_sd: float,
    covariate: list[float] | None = None,
) -> JudgeFit:
    """In format 2, a judge's covariate is its skill."""
    columns = {"skill": skill, "variance": variance, "covariate": covariate or skill}
    return JudgeFit(name, pd.DataFrame(columns, items), verdicts, position, position_sd)
