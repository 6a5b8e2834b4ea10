"""Steps on assignments: one open pair for each rater, voted on once, or else expired."""

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json
from sqlalchemy import ColumnElement, Text, bindparam, cast, func, insert, or_, select, update

from humaine.errors import InputError
from humaine.pairing import Assigned, Cancelled, Voted
from humaine.study import ballot
from humaine.study.fields import Vote
from humaine.study.raters import Rater, enrol, has_room, respelled
from humaine.study.refusals import Full, Paused, Refusal
from humaine.study.settings import Study
from humaine.study.storage import Work
from humaine.study.storage.prepared import Prepared
from humaine.study.storage.schema import assignments, raters
from humaine.tables.labels import UNKNOWN

VOTED = assignments.c.status == "voted"

_NOT_YOURS = "There is no such pair. Please open the study's link again."

_NAMES = assignments.c.keys()
_COLUMNS = [cast(column, Text) if column.name == "votes" else column for column in assignments.c]
_theirs = assignments.alias()
_LAST_NUMBER = select(func.max(_theirs.c.number)).where(_theirs.c.rater == raters.c.id)
_RATER_AND_LATEST = Prepared(
    select(raters.c.id, raters.c.source, cast(raters.c.groups, Text), *_COLUMNS)
    .outerjoin_from(
        raters,
        assignments,
        (assignments.c.rater == raters.c.id)
        & (assignments.c.number == _LAST_NUMBER.correlate(raters).scalar_subquery()),
    )
    .where(raters.c.name == bindparam("name"))
)
_LATEST = Prepared(
    select(*_COLUMNS)
    .where(assignments.c.rater == bindparam("rater"))
    .order_by(assignments.c.number.desc())
    .limit(1)
)
_OWNED = Prepared(
    select(*_COLUMNS)
    .join_from(assignments, raters)
    .where(
        assignments.c.id == bindparam("id"),
        raters.c.name == bindparam("name"),
        raters.c.source == bindparam("source"),
    )
)
_INSERT = Prepared(insert(assignments))
_VOTE = Prepared(
    update(assignments)
    .where(assignments.c.id == bindparam("which"))
    .values(status="voted", votes=bindparam("cast"), voted_at=bindparam("now"))
)


@dataclass(frozen=True)
class Assignment:
    """A row of the table of assignments."""

    id: str
    rater: int
    number: int
    item_a: str
    item_b: str
    probability: float
    topic: str | None
    status: str
    votes: dict[str, Vote] | None
    created_at: float
    expires_at: float
    voted_at: float | None
    instructions_version: int | None = None


def _found(rows: Sequence[Sequence[Any]]) -> Assignment | None:
    if not rows or rows[0][0] is None:
        return None
    values = dict(zip(_NAMES, rows[0], strict=True))
    return Assignment(**values | {"votes": values["votes"] and from_json(values["votes"])})


def for_api_rater(work: Work, name: str, groups: Mapping[str, str]) -> Assignment:
    """The open assignment of a rater of the API, who is enrolled the first time."""
    known = _RATER_AND_LATEST.rows(work.db, name=name)
    if not known:
        rater = _enrolled(work, name, respelled(work.study, groups))
        return _after(work, None, rater.id, rater.groups)
    id, source, stored, *latest = known[0]
    if source != "api":
        raise Refusal(409, "That id belongs to a participant of the study's own pages.")
    theirs = from_json(stored)
    if groups and groups != theirs and respelled(work.study, groups) != theirs:
        raise Refusal(409, "This rater came with other groups before. Send those, or none.")
    return _after(work, _found([latest]), id, theirs)


def _enrolled(work: Work, name: str, groups: Mapping[str, str]) -> Rater:
    try:
        work.study.check_axes(groups)
    except InputError as error:
        raise Refusal(422, f"{error}.") from None
    if not has_room(work, groups):
        raise Full
    return enrol(work, name, "api", groups)


def current(work: Work, rater: int, groups: Mapping[str, str]) -> Assignment:
    """The rater's open assignment, or else a new one."""
    return _after(work, last(work, rater), rater, groups)


def last(work: Work, rater: int) -> Assignment | None:
    """The rater's latest assignment, however it stands."""
    return _found(_LATEST.rows(work.db, rater=rater))


def _after(
    work: Work, latest: Assignment | None, rater: int, groups: Mapping[str, str]
) -> Assignment:
    if latest is not None and _still_open(work, latest):
        return latest
    if len(work.pairs.active) < 2:
        raise Paused
    pair = _propose(work, rater, groups)
    assignment = Assignment(
        id=str(pair.id),
        rater=rater,
        number=latest.number + 1 if latest else 1,
        item_a=pair.a,
        item_b=pair.b,
        probability=pair.probability,
        topic=None,
        status="open",
        votes=None,
        created_at=work.now,
        expires_at=deadline(work),
        voted_at=None,
    )
    _INSERT.write(work.db, vars(assignment))
    work.log(pair, rater)
    return assignment


def _propose(work: Work, rater: int, groups: Mapping[str, str]) -> Assigned:
    who = {"rater": str(rater), "id": secrets.token_hex(8)}
    try:
        return work.pairs.propose(groups=tournaments(work.study, groups), **who)
    except InputError:
        # More groups than the selector follows. The votes keep them; the pair ignores them.
        return work.pairs.propose(**who)


def tournaments(study: Study, groups: Mapping[str, str]) -> list[str]:
    """A rater's groups as the selector names them, each inside its `within` value."""
    known = {axis: group for axis, group in groups.items() if group != UNKNOWN}
    within = known.pop(study.spec.within or "", None)
    if within is None:
        return [f"{axis}: {group}" for axis, group in known.items()]
    return [f"{within}, {axis}: {group}" for axis, group in known.items()] or [within]


def deadline(work: Work) -> float:
    return work.now + 60 * work.study.limits.assignment_minutes


def change(work: Work, assignment: Assignment, **values: Any) -> None:
    work.db.execute(update(assignments).filter_by(id=assignment.id).values(**values))


def owned(work: Work, name: str, source: str, id: str) -> Assignment:
    """One of this rater's assignments. Another's looks exactly like none."""
    assignment = _found(_OWNED.rows(work.db, id=id, name=name, source=source))
    if assignment is None:
        raise Refusal(404, "This rater has no such assignment." if source == "api" else _NOT_YOURS)
    return assignment


def _still_open(work: Work, assignment: Assignment) -> bool:
    if assignment.status == "open" and assignment.expires_at <= work.now:
        close(work, assignment, "expired")
        return False
    return assignment.status == "open"


def check_open(work: Work, assignment: Assignment) -> None:
    if not _still_open(work, assignment):
        raise Refusal(410, "This pair is over. Please go on to the next one.")


def close(work: Work, assignment: Assignment, status: str) -> None:
    """End an assignment without a vote, so that its pair is no longer in progress."""
    change(work, assignment, status=status)
    work.log(Cancelled(assignment.id), assignment.rater)


def vote(
    work: Work,
    assignment: Assignment,
    votes: dict[str, Vote],
    counts: bool = True,
    prompt: str | None = None,
) -> bool:
    """Store a vote for every dimension. False if these very votes were stored before."""
    if assignment.status == "voted" and assignment.votes == votes:
        return False
    ballot.check(work.study, votes)
    if assignment.status == "voted":
        raise Refusal(409, "A different vote on this pair is already recorded, and it stands.")
    check_open(work, assignment)
    _VOTE.write(work.db, {"which": assignment.id, "cast": json.dumps(votes), "now": work.now})
    outcome = ballot.outcome(votes[work.study.driver])
    voted = Voted(
        assignment.item_a, assignment.item_b, outcome, assignment=assignment.id, prompt=prompt
    )
    work.log(voted if counts else Cancelled(assignment.id), assignment.rater)
    return True


def completed(work: Work, rater: int) -> int:
    """How many comparisons a rater has voted on."""
    # Filtered in the count, so that the database searches by rater and not by status.
    voted = func.count().filter(VOTED)
    return work.db.execute(select(voted).where(assignments.c.rater == rater)).scalar_one()


def expire(work: Work) -> None:
    """Close the assignments that were abandoned."""
    due = select(assignments).filter_by(status="open").where(assignments.c.expires_at <= work.now)
    for row in work.db.execute(due.limit(500)).all():
        close(work, Assignment(*row), "expired")


def showing(item: str) -> ColumnElement[bool]:
    return or_(assignments.c.item_a == item, assignments.c.item_b == item)


def in_progress(work: Work, *conditions: ColumnElement[bool]) -> list[Assignment]:
    """The open assignments that meet the conditions."""
    query = select(assignments).filter_by(status="open").where(*conditions)
    return [Assignment(*row) for row in work.db.execute(query)]


def withdraw(work: Work, *conditions: ColumnElement[bool]) -> None:
    """Close open assignments, whose pages show something that has since changed."""
    for assignment in in_progress(work, *conditions):
        close(work, assignment, "expired")
