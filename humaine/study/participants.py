"""What the dashboard shows of single participants, so that the researcher can judge them."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, func, select

from humaine.study.assignments import VOTED
from humaine.study.raters import Rater
from humaine.study.refusals import Refusal
from humaine.study.reviews import FLAGGED
from humaine.study.storage.schema import assignments, raters, turns

PER_PAGE = 50
MOST_PAIRS = 200


@dataclass(frozen=True)
class Record:
    """A participant, and their latest pairs in order, each with its turns."""

    rater: Rater
    pairs: list[tuple[Row[Any], list[Row[Any]]]]


def listed(db: Connection, search: str, page: int) -> tuple[list[Row[Any]], bool]:
    """One page of those whose id contains `search`, the latest first, and whether more follow."""
    theirs = assignments.c.rater == raters.c.id
    comparisons = select(func.count().filter(VOTED)).where(theirs)
    flags = select(func.count()).select_from(turns.join(assignments))
    flags = flags.where(theirs, FLAGGED, ~turns.c.overruled)
    query = select(raters, comparisons.label("comparisons"), flags.label("flags"))
    query = query.where(raters.c.name.icontains(search, autoescape=True))
    query = query.order_by(raters.c.id.desc()).offset((page - 1) * PER_PAGE).limit(PER_PAGE + 1)
    rows = list(db.execute(query))
    return rows[:PER_PAGE], len(rows) > PER_PAGE


def record(db: Connection, name: str) -> Record:
    """All that a participant wrote, read and voted."""
    rater = db.execute(select(raters).filter_by(name=name)).first()
    if rater is None:
        raise Refusal(404, "The study has no participant with that id.")
    latest = select(assignments).filter_by(rater=rater.id).order_by(assignments.c.number.desc())
    pairs = []
    for pair in reversed(db.execute(latest.limit(MOST_PAIRS)).all()):
        transcript = select(turns).filter_by(assignment=pair.id).order_by(turns.c.id)
        pairs.append((pair, list(db.execute(transcript))))
    return Record(rater, pairs)
