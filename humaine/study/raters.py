"""Steps on raters: who may join, who is the same person come back, and erasure."""

import hashlib
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Row, and_, delete, func, insert, or_, select, update

from humaine.pairing import Erased
from humaine.study.refusals import Full, Refusal
from humaine.study.settings import Study
from humaine.study.storage import Work
from humaine.study.storage.schema import assignments, events, raters, report, totals, turns
from humaine.study.tokens import same
from humaine.tables.labels import column_key, label_key

Rater = Row[Any]

# Whose votes are fitted and exported.
COUNTED = and_(raters.c.source != "preview", raters.c.status != "removed")

_ENROL = insert(raters).returning(raters)


@dataclass(frozen=True)
class Arrival:
    """What a participant's browser brings: Prolific's ids, and a key from an earlier visit."""

    pid: str = ""
    study_id: str = ""
    session_id: str = ""
    key: str = ""

    @property
    def source(self) -> str:
        if not self.pid:
            return "link"
        return "prolific" if re.fullmatch("[0-9a-f]{24}", self.pid) else "preview"

    @property
    def name(self) -> str:
        if self.source == "preview":
            link = f"{self.pid} {self.study_id} {self.session_id}"
            return "preview-" + hashlib.sha256(link.encode()).hexdigest()[:12]
        return self.pid or "anonymous-" + secrets.token_hex(6)


def by_key(work: Work, key: str) -> Rater:
    """The participant whose pages have this key."""
    rater = work.db.execute(select(raters).where(raters.c.key == key)).first()
    if rater is None:
        raise Refusal(404, "This address is not known. Please open the study's link again.")
    return rater


def returning(work: Work, arrival: Arrival) -> Rater | None:
    """The participant who has arrived, if they were here before."""
    if arrival.source == "link":
        query = select(raters).filter_by(key=arrival.key, source="link")
        return work.db.execute(query).first()
    rater = work.db.execute(select(raters).filter_by(name=arrival.name)).first()
    if rater is None or rater.source == arrival.source == "preview":
        return rater
    # Other researchers know a person's Prolific id, so alone it opens nothing.
    for offered, secret in ((arrival.session_id, rater.session_id), (arrival.key, rater.key)):
        if secret and same(offered, secret):
            return rater
    raise Refusal(403, "This Prolific id began the study from another link. Please use that one.")


def greet(work: Work, arrival: Arrival) -> Rater | None:
    """A returning participant, or None for a new one who may have a place."""
    rater = returning(work, arrival)
    if rater is None and arrival.source != "preview":
        _check_room(work, work.study.prolific.recruitment(arrival.study_id).groups)
    if rater is None and work.study.mode == "conversation":
        _check_calls_left(work)
    return rater


def join(work: Work, arrival: Arrival, answers: Mapping[str, str]) -> Rater:
    """Enrol a participant who has consented. The group that recruited them comes first."""
    if rater := greet(work, arrival):
        return rater
    return enrol(
        work,
        arrival.name,
        arrival.source,
        {**work.study.prolific.recruitment(arrival.study_id).groups, **answers},
        key=secrets.token_hex(16),
        session_id=arrival.session_id or None,
        study_id=arrival.study_id or None,
    )


def enrol(work: Work, name: str, source: str, groups: Mapping[str, str], **more: Any) -> Rater:
    """Add a rater, if their groups have room."""
    if source != "preview":
        _check_room(work, groups)
    who = {"name": name, "source": source, "groups": dict(groups), "status": "active"}
    start = {"llm_calls": 0, "created_at": work.now, "seen_at": work.now}
    return work.db.execute(_ENROL, {**who, **start, **more}).one()


def holds_a_place(study: Study, now: float) -> ColumnElement[bool]:
    """Who counts towards a quota. A participant who walks away gives their place back."""
    lately = raters.c.seen_at > now - 60 * study.limits.assignment_minutes
    working = and_(raters.c.status == "active", or_(raters.c.source == "api", lately))
    return and_(raters.c.source != "preview", or_(raters.c.status == "finished", working))


def _check_room(work: Work, groups: Mapping[str, str]) -> None:
    study = work.study

    def taken(*conditions: ColumnElement[bool]) -> int:
        query = select(func.count()).where(holds_a_place(study, work.now), *conditions)
        return work.db.execute(query).scalar_one()

    if study.limits.participants is not None and taken() >= study.limits.participants:
        raise Full
    for axis, group in groups.items():
        places = study.quotas.get(axis, {}).get(group)
        if places is not None and taken(raters.c.groups[axis].as_string() == group) >= places:
            raise Full


def study_calls_left(work: Work) -> int:
    """How many more LLM calls the study may make."""
    used = work.db.execute(select(totals.c.llm_calls)).scalar_one()
    return work.study.limits.llm_calls_per_study - used


def _check_calls_left(work: Work) -> None:
    if study_calls_left(work) < work.study.conversation.min_turns * work.study.calls_per_turn:
        raise Full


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


def set_status(work: Work, rater: int, status: str) -> None:
    work.db.execute(update(raters).filter_by(id=rater).values(status=status, seen_at=work.now))


def erase(work: Work, name: str) -> int:
    """Delete all that is stored about a rater. Returns how many comparisons they had voted on."""
    rater = work.db.scalar(select(raters.c.id).filter_by(name=name))
    if rater is None:
        raise Refusal(404, "The study has no participant with that id. Nothing was erased.")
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
