"""Frames and coded columns, put end to end without ever becoming text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from pandas.api.types import union_categoricals

from humaine.tables import column_key
from humaine.tables.coded import as_labels, relabel


def stack(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The rows of all frames, which keep their places. A column that one lacks is empty there."""
    if len(frames) == 1:
        return frames[0]
    spellings = [{column_key(name): name for name in frame} for frame in frames]
    names = {key: name for spelling in spellings for key, name in spelling.items()}
    columns = {}
    for key, name in names.items():
        parts = [
            frame[spelling[key]] if key in spelling else pd.Series(np.full(len(frame), np.nan))
            for frame, spelling in zip(frames, spellings, strict=True)
        ]
        columns[name] = _end_to_end(parts)
    stacked = pd.DataFrame(columns, index=_places([frame.index for frame in frames]), copy=False)
    stacked.attrs = {key: value for frame in frames for key, value in frame.attrs.items()}
    return stacked


def on_same_categories(
    a: pd.Categorical, b: pd.Categorical, order: Sequence[str]
) -> tuple[pd.Categorical, pd.Categorical]:
    """Both sides of the pairs, with the categories `order`."""
    return relabel(a, a.categories.tolist(), order), relabel(b, b.categories.tolist(), order)


def _end_to_end(parts: list[pd.Series]) -> ExtensionArray | np.ndarray:
    if all(isinstance(part.dtype, np.dtype) and part.dtype.kind in "iuf" for part in parts):
        return np.concatenate([part.to_numpy() for part in parts])
    if parts[0].dtype.kind == "M" and len({part.dtype for part in parts}) == 1:
        return pd.concat(parts).array
    return union_categoricals([as_labels(part) for part in parts], sort_categories=True)


def _places(indexes: list[pd.Index]) -> pd.Index:
    sources = list(dict.fromkeys(index.name for index in indexes))
    rows = np.concatenate([index.to_numpy() for index in indexes])
    if len(sources) == 1:
        return pd.Index(rows, name=sources[0])
    codes = np.array([sources.index(index.name) for index in indexes], dtype=np.int32)
    return pd.MultiIndex(
        levels=[sources, pd.RangeIndex(rows.max(initial=0) + 1)],
        codes=[np.repeat(codes, [len(index) for index in indexes]), rows],
        names=["source", "row"],
        verify_integrity=False,
    )
