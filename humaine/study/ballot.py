"""The answers that each dimension takes: an outcome, or a grade."""

from collections.abc import Mapping

from humaine.errors import listing
from humaine.study.fields import Outcome, Vote
from humaine.study.refusals import Refusal
from humaine.study.settings import Study

_GRADES: dict[Vote, int] = {"a": 1, "tie": 0, "b": -1}
_STEPS = (["better"], ["much better", "better"], ["much better", "better", "slightly better"])


def answers(study: Study, dimension: str) -> dict[Vote, str]:
    """Each vote that can be cast, with its label, from A's best to B's best."""
    scale = study.grades.get(dimension)
    if scale is None:
        noun = "Model " if study.mode == "conversation" else ""
        return {"a": f"{noun}A", "tie": "Tie", "b": f"{noun}B"}
    labels = _labels(scale) if isinstance(scale, int) else scale
    top, middle = divmod(len(labels), 2)
    grades = [grade for grade in range(top, -top - 1, -1) if grade or middle]
    return dict(zip(grades, labels, strict=True))


def _labels(count: int) -> tuple[str, ...]:
    steps = _STEPS[count // 2 - 1]
    middle = ["About the same"] * (count % 2)
    return (*(f"A {step}" for step in steps), *middle, *(f"B {step}" for step in reversed(steps)))


def check(study: Study, votes: Mapping[str, Vote]) -> None:
    """Refuse anything but one of its answers for each dimension."""
    if votes.keys() != study.dimensions.keys():
        raise Refusal(
            422,
            f"Give one vote on each of these dimensions: {listing(study.dimensions, 20)}.",
        )
    for dimension, vote in votes.items():
        if vote not in (allowed := answers(study, dimension)):
            raise Refusal(422, f"The vote on {dimension!r} must be one of {list(allowed)}.")


def grade(vote: Vote) -> int:
    return vote if isinstance(vote, int) else _GRADES[vote]


def outcome(vote: Vote) -> Outcome:
    """Who won, by however much."""
    sign = grade(vote)
    return "a" if sign > 0 else "b" if sign < 0 else "tie"
