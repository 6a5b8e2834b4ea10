"""Terms, priors and the dependence, to JSON and back. Their arrays are kept beside the JSON.

A *record* is a frozen dataclass or a named tuple. It is stored as the name of its class and the
values of its fields, so those names are part of the format.
"""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from humaine.errors import InputError
from humaine.model.clusters.dependence import Dependence
from humaine.model.clusters.factors import Factor
from humaine.model.clusters.pairs import Pairs
from humaine.model.clusters.spreads import Spread
from humaine.model.priors import Exponential, HalfNormal, LogNormal, Normal, Pooled
from humaine.model.terms import Axis, Term

# These and their subclasses. A file can name no other class, so opening one runs no foreign code.
_RECORDS = (
    *(Term, Axis, Normal, Pooled, Exponential, HalfNormal, LogNormal),
    *(Dependence, Spread, Factor, Pairs),
)


class UnknownRecordError(Exception):
    """A saved fit names a class that this program has not defined."""


def encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The value as JSON can hold it. Arrays are added to `arrays`, and referred to by name."""
    if isinstance(value, _RECORDS):
        names = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
        values = {name: encode(getattr(value, name), arrays) for name in names}
        return {"record": type(value).__name__, "fields": values}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        name = f"array_{len(arrays)}"
        arrays[name] = value.ravel().astype(np.int8) if value.dtype == bool else value.ravel()
        return {"array": name, "shape": value.shape, "type": value.dtype.name}
    if isinstance(value, Mapping):
        return {"dict": [[encode(k, arrays), encode(v, arrays)] for k, v in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": [encode(part, arrays) for part in value]}
    if isinstance(value, list):
        return [encode(part, arrays) for part in value]
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    raise InputError(
        f"The fit cannot be saved, as one of its terms holds a {type(value).__name__}. A term's "
        "fields may be numbers, text, arrays of numbers, and lists, tuples or dicts of those."
    )


def decode(saved: Any, arrays: Mapping[Any, Any]) -> Any:
    """The inverse of `encode`."""
    if isinstance(saved, list):
        return [decode(part, arrays) for part in saved]
    if not isinstance(saved, dict):
        return saved
    if "array" in saved:
        return np.asarray(arrays[saved["array"]], saved["type"]).reshape(saved["shape"])
    if "dict" in saved:
        return {decode(key, arrays): decode(value, arrays) for key, value in saved["dict"]}
    if "tuple" in saved:
        return tuple(decode(part, arrays) for part in saved["tuple"])
    classes: dict[str, type] = {
        kind.__name__: kind for root in _RECORDS for kind in _with_subclasses(root)
    }
    if saved["record"] not in classes:
        raise UnknownRecordError(saved["fields"].get("name", saved["record"]))
    values = {name: decode(value, arrays) for name, value in saved["fields"].items()}
    return classes[saved["record"]](**values)


def _with_subclasses(kind: type) -> Iterator[type]:
    yield kind
    subclasses: list[type] = kind.__subclasses__()
    for subclass in subclasses:
        yield from _with_subclasses(subclass)
