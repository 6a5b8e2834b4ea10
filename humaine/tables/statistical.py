"""The data files of SPSS, Stata, SAS and R, with their value labels and missing codes."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from humaine.errors import InputError, listing, needs_extra
from humaine.tables.coded import spell, tidy
from humaine.tables.labels import find_column

# For each column that has value labels, the label of each code.
ValueLabels = dict[str, dict[str, str]]

READERS = {".sav": "sav", ".zsav": "sav", ".por": "por", ".dta": "dta", ".sas7bdat": "sas7bdat"}
R_FILES = (".rds", ".rda", ".rdata")


def read_labelled(path: Path, suffix: str) -> tuple[pd.DataFrame, ValueLabels]:
    """A file of SPSS, Stata or SAS. The codes that it declares as missing are empty."""
    with needs_extra("formats"):
        import pyreadstat

    try:
        frame, about = getattr(pyreadstat, f"read_{READERS[suffix]}")(str(path))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise OSError(str(error)) from None
    labels = {
        tidy(column): _as_text(of_codes) for column, of_codes in about.variable_value_labels.items()
    }
    return frame, labels


def read_r(path: Path, name: str, suffix: str, wanted: str | None) -> pd.DataFrame:
    """The data frame or matrix in an R file: the only one, or the one that is `wanted`."""
    with needs_extra("formats"):
        import rdata

    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: pd.to_datetime(days, unit="D").array,
        "POSIXct": lambda seconds, _: pd.to_datetime(seconds, unit="s").array,
        "haven_labelled": _with_havens_labels,
    }
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="rdata")  # It tells of classes such as tbl.
            parsed = rdata.parser.parse_file(path, extension=suffix)
            content = rdata.conversion.convert(parsed, constructors, default_encoding="utf-8")
    except (ValueError, NotImplementedError, IndexError, AssertionError) as error:
        raise OSError(str(error) or "it is not data that R saved") from None
    objects = {name: content} if suffix == ".rds" else content
    return _one_table(objects, name, wanted)


def _one_table(objects: Mapping[str, Any], name: str, wanted: str | None) -> pd.DataFrame:
    tables = {
        str(key): value if isinstance(value, pd.DataFrame) else value.to_pandas()
        for key, value in objects.items()
        if getattr(value, "ndim", 0) == 2 and not isinstance(value, np.ndarray)
    }
    if not tables:
        raise InputError(f"{name} holds no data frame. In R, save one with saveRDS().")
    if chosen := find_column(tables, wanted or ""):
        return tables[chosen]
    if wanted or len(tables) > 1:
        raise InputError(
            f"{name} holds the tables {listing(tables)}. If one holds votes, name it in the spec, "
            'as sheet = "...". Otherwise, save the right one as a file of its own.'
        )
    return next(iter(tables.values()))


def _with_havens_labels(codes: np.ndarray, attributes: Mapping[str, Any]) -> pd.Categorical:
    """What R's haven package makes of a labelled column of SPSS or Stata."""
    named = attributes["labels"]  # A vector of codes, whose names are their labels.
    labels = _as_text(dict(zip(named.values, named[named.dims[0]].values, strict=True)))
    texts = pd.Series(codes).map(spell, na_action="ignore")
    return pd.Categorical(texts.replace(labels))


def _as_text(labels: Mapping[Any, Any]) -> dict[str, str]:
    return {spell(code): tidy(str(label)) for code, label in labels.items()}
