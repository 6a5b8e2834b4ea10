"""Steps on a participant's way through the pages: what they see next, and their votes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import select

from humaine.study import assignments, items, reviews, texts, turns
from humaine.study.assignments import Assignment
from humaine.study.fields import Vote
from humaine.study.raters import Rater, by_key, set_status
from humaine.study.refusals import Paused, Refusal
from humaine.study.settings import Item
from humaine.study.storage import Work, schema


@dataclass(frozen=True)
class Ended:
    """A participant whose part is over.

    They are `finished`, `excused` with full credit, `stopped` by providers' filters, `removed`, or
    were turned away as `full`.
    """

    rater: Rater
    status: str


@dataclass(frozen=True)
class Comparing:
    """A participant with a pair before them. `lost` is how the last ended, if without a vote."""

    rater: Rater
    assignment: Assignment
    done: int
    lost: str | None
    catalogue: dict[str, Item]
    transcript: Sequence[turns.Turn] = ()
    strikes: int = 0
    can_write: bool = False
    awaits_a_model: bool = False
    draft: str = ""


def visit(work: Work, key: str) -> Comparing | Ended:
    """Where a participant stands. Asking again changes nothing."""
    rater = by_key(work, key)
    if rater.status != "active":
        return Ended(rater, rater.status)
    done = assignments.completed(work, rater.id)
    if done >= work.study.comparisons:
        return _end(work, rater, "finished")
    set_status(work, rater.id, "active")  # This renews their hold on a place.
    if work.study.mode == "conversation":
        return _converse(work, rater, done)
    assignment = assignments.current(work, rater.id, rater.groups)
    shown = items.catalogue(work.db, (assignment.item_a, assignment.item_b))
    lost = _lost(work, assignment)
    return Comparing(rater, assignment, done, lost.status if lost else None, shown)


def _converse(work: Work, rater: Rater, done: int) -> Comparing | Ended:
    try:
        assignment = assignments.current(work, rater.id, rater.groups)
    except Paused:
        if items.awaits_a_model(work):
            raise
        last = assignments.last(work, rater.id)
        if any(items.paused(work.db).values()) or (last and last.status == "cancelled"):
            return _end(work, rater, "excused")
        raise
    rows = turns.transcript(work, assignment)
    count = len(turns.answered(rows))
    rules = work.study.conversation
    can_continue = turns.can_continue(work, rater)
    broken = turns.is_broken(work, assignment, rows)
    if count < rules.min_turns and not turns.waiting(rows) and (broken or not can_continue):
        assignments.close(work, assignment, "cancelled")
        if can_continue:
            return _converse(work, rater, done)
        stopped = turns.was_declined_too_often(work, rater)
        return _end(work, rater, "stopped" if stopped else "excused")
    lost = None if rows else _lost(work, assignment)
    if lost and lost.status == "cancelled" and assignment.topic is None:
        assignments.change(work, assignment, topic=lost.topic)
        assignment = replace(assignment, topic=lost.topic)
    return Comparing(
        rater,
        assignment,
        done,
        lost.status if lost else None,
        items.catalogue(work.db),
        transcript=rows,
        strikes=reviews.strikes(work, rater.id),
        can_write=can_continue and not broken and count < rules.max_turns,
        awaits_a_model=items.awaits_a_model(work),
        draft=_unsent(turns.transcript(work, lost) if lost else rows),
    )


def _unsent(rows: Sequence[turns.Turn]) -> str:
    return rows[-1].text if rows and rows[-1].status in ("failed", "flagged") else ""


def _lost(work: Work, assignment: Assignment) -> Assignment | None:
    """The assignment before this one, if it ended without a vote."""
    before = select(schema.assignments).filter_by(number=assignment.number - 1)
    row = work.db.execute(before.filter_by(rater=assignment.rater)).first()
    return Assignment(*row) if row and row.status != "voted" else None


def _end(work: Work, rater: Rater, status: str) -> Ended:
    set_status(work, rater.id, status)
    return Ended(rater, status)


def vote(work: Work, key: str, id: str, votes: dict[str, Vote]) -> None:
    """Record a participant's votes."""
    rater = by_key(work, key)
    assignment = assignments.owned(work, rater.name, rater.source, id)
    if rater.status == "removed":
        return
    if work.study.mode == "conversation" and assignment.status == "open":
        needed = work.study.conversation.min_turns
        if len(turns.answered(turns.transcript(work, assignment))) < needed:
            raise Refusal(409, f"Please send at least {needed} messages before you vote.")
    if assignments.vote(work, assignment, votes, counts=rater.source != "preview"):
        version = texts.version(work, "instructions")
        assignments.change(work, assignment, instructions_version=version)
    if assignments.completed(work, rater.id) >= work.study.comparisons:
        set_status(work, rater.id, "finished")


def image(work: Work, key: str, id: str, side: str) -> bytes:
    """The image on one side of a participant's own assignment."""
    rater = by_key(work, key)
    assignment = assignments.owned(work, rater.name, rater.source, id)
    name = assignment.item_a if side == "a" else assignment.item_b
    data = work.db.scalar(select(schema.items.c.image).filter_by(name=name))
    if data is None:
        raise Refusal(404, "There is no image here.")
    return data
