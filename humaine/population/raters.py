"""The raters as they came, in the terms that matching needs."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from humaine.spec import Spec
from humaine.tables import UNKNOWN

Shares = dict[str, float]


@dataclass(frozen=True)
class Raters:
    """Which groups have raters.

    Attributes
    ----------
    labels
        For each of the spec's cell columns, the share of raters with each label.
    groups
        The same for each `within` value and axis. Without `within`, its value is None.
    """

    labels: dict[str, Shares]
    groups: dict[tuple[str | None, str], Shares]

    @classmethod
    def tally(cls, sample: pd.DataFrame, spec: Spec) -> Self:
        shares = (sample["share"] / sample["share"].sum()).tolist()
        places = [None] * len(sample) if spec.within is None else sample[spec.within].tolist()
        labels: dict[str, Shares] = {column: {} for column in spec.cell_columns}
        groups: dict[tuple[str | None, str], Shares] = {}
        for column in spec.cell_columns:
            for place, label, share in zip(places, sample[column].tolist(), shares, strict=True):
                for tally in labels[column], groups.setdefault((place, column), {}):
                    tally[label] = tally.get(label, 0.0) + share
        return cls(labels, groups)

    def known(self, column: str) -> list[str]:
        """The labels of a column, less `unknown`."""
        return [label for label in self.labels[column] if label != UNKNOWN]


def known_mix(shares: Shares) -> Shares:
    """Shares among those whose label is known. If nobody's is, `unknown` is all there is."""
    known = {label: share for label, share in shares.items() if label != UNKNOWN}
    total = sum(known.values())
    return {label: share / total for label, share in known.items()} or {UNKNOWN: 1.0}
