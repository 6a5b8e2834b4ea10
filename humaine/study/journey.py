"""Steps on a participant's way through the pages: what they see next, and their votes."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select

from humaine.study import assignments, items, turns
from humaine.study.assignments import Assignment
from humaine.study.raters import Rater, by_key, set_status
from humaine.study.refusals import Refusal
from humaine.study.settings import Item
from humaine.study.storage import Work, schema

# After this many failures in a row, a participant is given another pair.
PATIENCE = 2


@dataclass(frozen=True)
class Ended:
    """A participant who is `finished`, `excused` (with full credit) or `removed`."""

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


def visit(work: Work, key: str) -> Comparing | Ended:
    """Where a participant stands. Asking again changes nothing."""
    rater = by_key(work, key)
    if rater.status != "active":
        return Ended(rater, rater.status)
    done = assignments.completed(work, rater.id)
    if done >= work.study.comparisons:
        return _end(work, rater, "finished")
    assignment = assignments.current(work, rater.id, rater.groups)
    set_status(work, rater.id, "active")
    if work.study.mode == "conversation":
        return _converse(work, rater, assignment, done)
    shown = items.catalogue(work.db, (assignment.item_a, assignment.item_b))
    return Comparing(rater, assignment, done, _lost(work, assignment), shown)


def _converse(work: Work, rater: Rater, assignment: Assignment, done: int) -> Comparing | Ended:
    rows = turns.transcript(work, assignment)
    count, rules = len(turns.answered(rows)), work.study.conversation
    can_continue = turns.can_continue(work, rater)
    if count < rules.min_turns and not turns.waiting(rows):
        if not can_continue:
            assignments.close(work, assignment, "cancelled")
            return _end(work, rater, "excused")
        if [turn.status for turn in rows[-PATIENCE:]] == ["failed"] * PATIENCE:
            assignments.close(work, assignment, "cancelled")
            return _converse(work, rater, assignments.current(work, rater.id, rater.groups), done)
    return Comparing(
        rater,
        assignment,
        done,
        _lost(work, assignment),
        items.catalogue(work.db),
        transcript=rows,
        strikes=turns.strikes(work, rater.id),
        can_write=can_continue and count < rules.max_turns,
    )


def _lost(work: Work, assignment: Assignment) -> str | None:
    before = select(schema.assignments.c.status)
    status = work.db.scalar(before.filter_by(rater=assignment.rater, number=assignment.number - 1))
    return None if status == "voted" else status


def _end(work: Work, rater: Rater, status: str) -> Ended:
    set_status(work, rater.id, status)
    return Ended(rater, status)


def vote(work: Work, key: str, id: str, votes: dict[str, str]) -> Ended | None:
    """Record a participant's votes. Returns their end, if that was their last comparison."""
    rater = by_key(work, key)
    assignment = assignments.owned(work, rater.name, rater.source, id)
    if rater.status == "removed":
        return Ended(rater, rater.status)
    if work.study.mode == "conversation" and assignment.status == "open":
        needed = work.study.conversation.min_turns
        if len(turns.answered(turns.transcript(work, assignment))) < needed:
            raise Refusal(409, f"Please send at least {needed} messages before you vote.")
    assignments.vote(work, assignment, votes, counts=rater.source != "preview")
    if assignments.completed(work, rater.id) >= work.study.comparisons:
        return _end(work, rater, "finished")
    return None


def image(work: Work, key: str, id: str, side: str) -> bytes:
    """The image on one side of a participant's own assignment."""
    rater = by_key(work, key)
    assignment = assignments.owned(work, rater.name, rater.source, id)
    name = assignment.item_a if side == "a" else assignment.item_b
    data = work.db.scalar(select(schema.items.c.image).filter_by(name=name))
    if data is None:
        raise Refusal(404, "There is no image here.")
    return data
