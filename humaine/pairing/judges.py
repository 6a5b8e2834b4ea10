"""Judges' verdicts, as the events that guide a selector."""

import warnings
from collections.abc import Mapping
from typing import Any

from humaine.errors import HumaineWarning, InputError, listing
from humaine.inference.judges import PlainFit, fit_judge
from humaine.pairing.events import Guided
from humaine.pairing.spelling import on_dimension, spellings
from humaine.pairing.state import State
from humaine.spec import Spec, SpecLike
from humaine.votes import Votes, prepare, read_votes, split_judges


def read_judges(source: Any, spec: SpecLike = None) -> dict[str, Votes]:
    """Each judge's verdicts."""
    unnamed, judges = split_judges(
        source if isinstance(source, Votes) else read_votes(source, spec)
    )
    if unnamed is not None:
        raise InputError(
            f"{unnamed.frame['count'].sum():,} verdicts name no judge. Name one in the column "
            "judged_by or, if they are people's, give the file as earlier votes."
        )
    return judges


def guides(judges: Mapping[str, Votes], state: State) -> list[Guided]:
    """Each judge's skills on the driving dimension, from a fit of that judge alone."""
    return [_guide(name, verdicts, state) for name, verdicts in judges.items()]


def _guide(judge: str, verdicts: Votes, state: State) -> Guided:
    whose = f"The verdicts of {judge!r}"
    try:
        verdicts = prepare(verdicts, Spec.parse({"by": (), "within": None}))
    except InputError as error:
        raise InputError(f"{whose} cannot be fitted. {error}") from None
    frame = on_dimension(verdicts.frame, state.settings.dimension, whose)
    spelling = spellings(frame, state.items, whose)
    if unknown := sorted(set(spelling.values()) - set(state.items)):
        warnings.warn(
            f"{whose} are also on {listing(unknown)}, which the selector does not have.",
            HumaineWarning,
            stacklevel=5,
        )
    skills = fit_judge(judge, PlainFit(frame, verdicts)).skills[["skill", "variance"]]
    rows = skills.assign(variance=skills["variance"] ** 0.5).round(4).itertuples()
    return Guided(judge, {spelling[item]: (skill, sd) for item, skill, sd in rows})
