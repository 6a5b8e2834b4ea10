"""Settings that say how to read votes."""

from typing import Literal

from humaine.spec.base import Settings


class Reading(Settings):
    """How a file of votes is read. `Spec` has all of these fields."""

    both_bad: Literal["tie", "drop"] = "tie"
    encoding: str = "utf-8"
    recodes: dict[str, dict[str, str]] = {}
    bands: dict[str, tuple[float, ...]] = {}
