"""Checks on the votes that a selector is given: what is refused, and what brings a warning."""

import warnings
from numbers import Real
from typing import cast

from humaine.errors import HumaineWarning, InputError
from humaine.pairing.events import SIGNS, Assigned, Outcome, Voted
from humaine.pairing.state import State
from humaine.spec.reading import MAX_GRADE

_PATIENCE = 100  # So many votes that look like a mistake in the caller's code bring a warning.
_CALLER = 4  # The stack level of whoever called `PairSelector.record`.


def outcome_and_grade(given: object) -> tuple[Outcome, int | None]:
    """What `PairSelector.record` was given, as an outcome and perhaps a grade."""
    if isinstance(given, str):
        label = given.replace(" ", "_")
        if label in SIGNS:
            return cast(Outcome, label), None
    elif isinstance(given, Real) and not isinstance(given, bool):
        grade = float(given)
        if grade.is_integer() and abs(grade) <= MAX_GRADE:
            return "a" if grade > 0 else "b" if grade < 0 else "tie", int(grade)
    raise InputError(
        "The outcome must be 'a', 'b', 'tie', 'both_bad' or a whole grade from "
        f"-{MAX_GRADE} to {MAX_GRADE}, not {given!r}."
    )


def is_new(vote: Voted, assigned: Assigned, state: State) -> bool:
    """Whether a vote is its assignment's first on its dimension. One that conflicts is refused."""
    if {vote.a, vote.b} != {assigned.a, assigned.b}:
        raise InputError(
            f"Assignment {assigned.id!r} is {assigned.a!r} against {assigned.b!r}, "
            f"not {vote.a!r} against {vote.b!r}."
        )
    if vote.rater and assigned.rater and vote.rater != assigned.rater:
        raise InputError(f"Assignment {assigned.id!r} is another rater's.")
    earlier = state.answers.get((assigned.id, vote.dimension))
    if earlier is not None and earlier.verdict != vote.verdict:
        raise InputError(f"Assignment {assigned.id!r} already has a different vote.")
    return earlier is None


class Mistakes:
    """Watches for two mistakes that no single vote shows, and warns once of each."""

    def __init__(self) -> None:
        self._on_other_dimensions = 0
        self._grades = 0
        self._a_grade_favoured_b = False

    def watch(self, vote: Voted, state: State) -> None:
        """Take note of a vote that `state` has just taken in."""
        if not state.everyone.total:
            self._watch_dimension(vote.dimension, state.settings.dimension)
        if vote.grade is not None:
            self._watch_scale(vote.grade)

    def _watch_dimension(self, dimension: str | None, driver: str) -> None:
        """The selector learns nothing if its dimension is not one of those that are voted on."""
        self._on_other_dimensions += 1
        if self._on_other_dimensions == _PATIENCE:
            warnings.warn(
                f"None of {_PATIENCE} votes was on {driver!r}, the dimension that drives "
                f"selection. Name one of yours, as in dimension={dimension!r}.",
                HumaineWarning,
                stacklevel=_CALLER,
            )

    def _watch_scale(self, grade: int) -> None:
        """Grades of 1 to 5, or 1 for a win and 0 for a loss, would all count for the item `a`."""
        self._grades += 1
        self._a_grade_favoured_b |= grade < 0
        if self._grades == _PATIENCE and not self._a_grade_favoured_b:
            warnings.warn(
                f"None of {_PATIENCE} grades favours the item b. Grades run from -K to K, and 0 is "
                "a tie: if your scale is from 1 to 5, subtract 3.",
                HumaineWarning,
                stacklevel=_CALLER,
            )
