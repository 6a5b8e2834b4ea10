"""The one kind of record that every check returns."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    """The result of one check on one dimension.

    Attributes
    ----------
    name
        Which check.
    verdict
        ``"pass"``, ``"fail"``, or ``"skipped"`` where it does not apply to these votes.
    figure
        The number that the verdict rests on, or None if skipped.
    sentence
        What was found and, for a failure, what to do.
    dimension
        The dimension that was checked.
    """

    name: str
    verdict: Literal["pass", "fail", "skipped"]
    figure: float | None
    sentence: str
    dimension: str = ""

    @property
    def warning(self) -> str:
        """The sentence of a failure, with the name of the check and the dimension."""
        return f"The check {self.name!r} failed on {self.dimension}. {self.sentence}"


def judged(name: str, failed: bool, figure: float, found: str, advice: str) -> Check:
    """A check that applies. `advice` is given only on failure."""
    if failed:
        return Check(name, "fail", float(figure), f"{found} {advice}")
    return Check(name, "pass", float(figure), found)


def skipped(name: str, why: str) -> Check:
    """A check that does not apply."""
    return Check(name, "skipped", None, why)
