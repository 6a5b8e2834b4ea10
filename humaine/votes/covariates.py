"""Covariates: numbers that tell the two sides of a vote apart, such as length."""

import numpy as np

from humaine.errors import InputError
from humaine.tables import to_numbers
from humaine.tables.table import place
from humaine.votes.layout import PARTS
from humaine.votes.names import find, require
from humaine.votes.votes import Votes


def covariate(votes: Votes, name: str) -> np.ndarray:
    """The column `name` as it is, else (a − b) / (a + b) of ``name_a`` and ``name_b``."""
    found, sides = find(votes, name), [find(votes, f"{name}_{side}") for side in "ab"]
    if found or None in sides:
        column = require(votes, name, "as a covariate")
        if column in PARTS:
            raise InputError(f"{name!r} is part of a vote, so it cannot be a covariate.")
        return to_numbers(votes.frame[column], name).to_numpy()
    a, b = (to_numbers(votes.frame[side], str(side)).to_numpy() for side in sides)
    if (negative := (a < 0) | (b < 0)).any():
        raise InputError(
            f"In {place(votes.frame.index, int(negative.argmax()))}, {sides[0]} or {sides[1]} is "
            "negative, so they have no relative difference. Give a's value minus b's in a "
            f"column {name!r}."
        )
    return np.divide(a - b, a + b, out=np.zeros(len(a)), where=a + b > 0)
