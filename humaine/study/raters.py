"""Steps on raters: enrolment, quotas and erasure."""

import json
from collections.abc import Mapping
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Row,
    Text,
    and_,
    cast,
    delete,
    func,
    insert,
    or_,
    select,
    update,
)

from humaine.errors import listing
from humaine.pairing import Erased
from humaine.study.refusals import Refusal
from humaine.study.settings import Study
from humaine.study.storage import Work
from humaine.study.storage.schema import assignments, events, raters, report, totals, turns
from humaine.tables.labels import column_key, label_key

Rater = Row[Any]

# Whose votes are fitted and exported.
COUNTED = and_(raters.c.source != "preview", raters.c.status != "removed")

_ENROL = insert(raters).returning(raters)


def by_key(work: Work, key: str) -> Rater:
    """The participant whose pages have this key."""
    rater = work.db.execute(select(raters).where(raters.c.key == key)).first()
    if rater is None:
        raise Refusal(404, "This address is not known. Please open the study's link again.")
    return rater


def enrol(work: Work, name: str, source: str, groups: Mapping[str, str], **more: Any) -> Rater:
    """Add a rater."""
    who = {"name": name, "source": source, "groups": dict(groups), "status": "active"}
    start = {"llm_calls": 0, "created_at": work.now, "seen_at": work.now}
    return work.db.execute(_ENROL, {**who, **start, **more}).one()


def holds_a_place(study: Study, now: float) -> ColumnElement[bool]:
    """Who counts towards a quota. A participant who walks away gives their place back."""
    lately = raters.c.seen_at > now - 60 * study.limits.assignment_minutes
    working = and_(raters.c.status == "active", or_(raters.c.source == "api", lately))
    return and_(raters.c.source != "preview", or_(raters.c.status == "finished", working))


def has_room(work: Work, groups: Mapping[str, str]) -> bool:
    """Whether the study, and each of these groups, has a place left."""
    study = work.study
    holders = holds_a_place(study, work.now)
    if study.limits.participants is not None:
        taken = work.db.execute(select(func.count()).where(holders)).scalar_one()
        if taken >= study.limits.participants:
            return False
    limited = [axis for axis, group in groups.items() if group in study.quotas.get(axis, {})]
    if not limited:
        return True
    # Matched here, since SQLite's JSON paths miss a key that is stored with escapes, as "âge" is.
    stored = cast(raters.c.groups, Text)
    rows = work.db.execute(select(stored, func.count()).where(holders).group_by(stored))
    cells = [(json.loads(theirs), people) for theirs, people in rows]
    for axis in limited:
        taken = sum(people for theirs, people in cells if theirs.get(axis) == groups[axis])
        if taken >= study.quotas[axis][groups[axis]]:
            return False
    return True


def submissions(rater: Rater) -> list[str]:
    """The ids of a participant's submissions on Prolific, the latest last."""
    return [id for id in (*(rater.earlier_sessions or ()), rater.session_id) if id]


def study_calls_left(work: Work) -> int:
    """How many more LLM calls the study may make."""
    used = work.db.execute(select(totals.c.llm_calls)).scalar_one()
    return work.study.limits.llm_calls_per_study - used


def respelled(study: Study, groups: Mapping[str, str]) -> dict[str, str]:
    """Groups in the settings' spelling, so that case and spacing get round no quota."""
    known = study.known_groups
    axes = {column_key(axis): axis for axis in (*study.quotas, *known)}
    spelled = {}
    for given, group in groups.items():
        axis = axes.get(column_key(given), given)
        options = (*study.quotas.get(axis, ()), *known.get(axis, ()))
        spelled[axis] = next((one for one in options if label_key(one) == label_key(group)), group)
    return spelled


def set_status(work: Work, rater: int, status: str, **more: Any) -> None:
    theirs = update(raters).filter_by(id=rater)
    work.db.execute(theirs.values(status=status, seen_at=work.now, **more))


def named(work: Work, name: str) -> Rater | None:
    """The rater to erase, whose name may be given in any case, if the study has them."""
    names = work.db.scalars(select(raters.c.name)).all()
    alike = [name] if name in names else [one for one in names if one.casefold() == name.casefold()]
    if not alike:
        return None
    if len(alike) > 1:
        raise Refusal(
            409,
            f"That id matches {listing(alike)}. Type one of them exactly. Nothing was erased.",
        )
    return work.db.execute(select(raters).filter_by(name=alike[0])).one()


def erase(work: Work, name: str) -> int:
    """Delete all that is stored about a rater. Returns how many comparisons they had voted on."""
    rater = work.db.scalar(select(raters.c.id).filter_by(name=name))
    if rater is None:
        return 0
    voted = select(func.count()).select_from(assignments).filter_by(rater=rater, status="voted")
    count = work.db.execute(voted).scalar_one()
    theirs = select(assignments.c.id).filter_by(rater=rater)
    work.db.execute(delete(turns).where(turns.c.assignment.in_(theirs)))
    work.db.execute(delete(assignments).filter_by(rater=rater))
    work.db.execute(delete(events).filter_by(rater=rater))
    work.db.execute(delete(raters).filter_by(id=rater))
    work.logged[:] = [event for event in work.logged if event["rater"] != rater]
    work.log(Erased(str(rater)))
    # The stored fit holds their votes, and so does one under way, which loses its lease here.
    blank = {column.name: None for column in report.c if column.nullable}
    work.db.execute(update(report).values(**blank, leased_until=0))
    return count
