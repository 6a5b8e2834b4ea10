"""Labels match whatever their case and spacing."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

import pandas as pd

UNKNOWN = "unknown"
# How R, spreadsheets and people write a gap. Each could be a real name, so none is taken for one.
GAPS = ("na", "n/a", "#n/a", "nan", "null")  # But among numbers or times, these are no name.
MAYBE_MISSING = (*GAPS, "-", "?", ".")
TRUTH = {"1": 1, "1.0": 1, "true": 1, "yes": 1, "0": 0, "0.0": 0, "false": 0, "no": 0}

_DASHES = str.maketrans("‐‑‒–—−", "------")


def label_key(label: object) -> str:
    """What two spellings of one label have in common."""
    text = str(label)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_DASHES)
    return "".join(text.casefold().split())


def is_true(label: str) -> bool:
    """Whether a label says yes."""
    return TRUTH.get(label_key(label)) == 1


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """What ``item_a``, ``Item A`` and ``item-a`` have in common."""
    return label_key(name).replace("_", "").replace("-", "")


def find_column(names: Iterable[str], name: str) -> str | None:
    """The one of `names` that is a spelling of `name`, if any."""
    key = column_key(name)
    return next((found for found in names if column_key(found) == key), None)


def first_column(names: Collection[str], candidates: Iterable[str]) -> str | None:
    """The one of `names` that is a spelling of the earliest of the `candidates`, if any."""
    return next(filter(None, (find_column(names, candidate) for candidate in candidates)), None)


def with_names(frame: pd.DataFrame, sources: Mapping[str, str]) -> pd.DataFrame:
    """A table with new names for its columns. `sources` gives the present name of each new one.

    A column that had such a name already gives way.
    """
    names = {
        found: new for new, old in sources.items() if old and (found := find_column(frame, old))
    }
    replaced = [c for c in frame if c not in names and find_column(names.values(), c)]
    return frame.drop(columns=replaced).rename(columns=names) if names else frame


def first_spellings(labels: Iterable[str]) -> dict[str, str]:
    """For each label, the first of `labels` that differs from it only by case or spacing."""
    first: dict[str, str] = {}
    return {label: first.setdefault(label_key(label), label) for label in labels}


def natural_key(label: str) -> tuple[list[str | float], str]:
    """A sort key that puts ``5-9`` before ``10-14``, and ignores case."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", label.casefold())
    return [float(part) if i % 2 else part for i, part in enumerate(parts)], label
