"""Steps on the turns of a conversation, and what follows from their verdicts and failures.

A turn is `pending` while the models write. It ends `answered`, `flagged` by the monitor (and never
sent to the models), or `failed`. Only answered turns lead towards the vote, and only flagged ones
count against a participant.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, func, insert, select, update

from humaine.study import assignments as pairs
from humaine.study import items, monitor
from humaine.study.assignments import Assignment
from humaine.study.raters import Rater, by_key, set_status, study_calls_left
from humaine.study.refusals import Refusal
from humaine.study.settings import Item
from humaine.study.storage import Work
from humaine.study.storage.schema import assignments, raters, totals, turns

Turn = Row[Any]

# Beyond the time allowed for the judge and the replies, a turn's worker is taken to have died.
GRACE_SECONDS = 45


@dataclass(frozen=True)
class Pending:
    """A message that passed the rules, with all that is needed to answer it."""

    id: int
    text: str
    assignment: Assignment
    history: Sequence[Turn]
    catalogue: dict[str, Item]


def transcript(work: Work, assignment: Assignment) -> list[Turn]:
    """An assignment's turns in order, after failing any that will never be answered."""
    query = select(turns).filter_by(assignment=assignment.id).order_by(turns.c.id)
    rows = list(work.db.execute(query))
    allowed = work.study.conversation.reply_seconds + work.study.monitor.judge_seconds
    if waiting(rows) and rows[-1].created_at + allowed + GRACE_SECONDS < work.now:
        settle(work, rows[-1].id, status="failed", failure="The service stopped.")
        return list(work.db.execute(query))
    return rows


def answered(rows: Sequence[Turn]) -> list[Turn]:
    return [turn for turn in rows if turn.status == "answered"]


def as_messages(rows: Sequence[Turn], side: str) -> list[dict[str, str]]:
    """Answered turns as one side's model saw them."""
    return [
        {"role": role, "content": content}
        for turn in rows
        for role, content in (("user", turn.text), ("assistant", getattr(turn, f"reply_{side}")))
    ]


def waiting(rows: Sequence[Turn]) -> bool:
    return bool(rows) and rows[-1].status == "pending"


def _count(work: Work, rater: int, status: str) -> int:
    query = select(func.count()).select_from(turns).filter_by(status=status, overruled=False)
    return work.db.execute(query.join(assignments).filter_by(rater=rater)).scalar_one()


def strikes(work: Work, rater: int) -> int:
    """Flagged messages that the researcher has not overruled."""
    return _count(work, rater, "flagged")


def can_continue(work: Work, rater: Rater) -> bool:
    """Whether the limits leave room for another of this participant's messages."""
    limits = work.study.limits
    left = min(limits.llm_calls_per_participant - rater.llm_calls, study_calls_left(work))
    failures = _count(work, rater.id, "failed")
    return left >= work.study.calls_per_turn and failures < limits.failed_turns


def _charge(work: Work, rater: int, calls: int) -> None:
    work.db.execute(update(totals).values(llm_calls=totals.c.llm_calls + calls))
    theirs = update(raters).filter_by(id=rater)
    work.db.execute(theirs.values(llm_calls=raters.c.llm_calls + calls, seen_at=work.now))


def _in_progress(work: Work, key: str, id: str) -> tuple[Rater, Assignment]:
    rater = by_key(work, key)
    assignment = pairs.owned(work, rater.name, rater.source, id)
    if rater.status != "active":
        raise Refusal(410, "Your part in the study has ended.")
    pairs.check_open(work, assignment)
    return rater, assignment


def choose_topic(work: Work, key: str, id: str, topic: str) -> None:
    _, assignment = _in_progress(work, key, id)
    if topic not in work.study.conversation.topics:
        raise Refusal(422, "Please choose one of the topics.")
    if assignment.topic is None:
        pairs.change(work, assignment, topic=topic, expires_at=pairs.deadline(work))


def begin(work: Work, key: str, id: str, after: int, text: str, pasted: int) -> Pending | None:
    """Store a message that follows `after` others. None if the rules flag it."""
    rater, assignment = _in_progress(work, key, id)
    rows = transcript(work, assignment)
    history = answered(rows)
    if assignment.topic is None or len(rows) != after or waiting(rows):
        raise Refusal(409, "The conversation has moved on, perhaps in another window.")
    if len(history) >= work.study.conversation.max_turns or not can_continue(work, rater):
        raise Refusal(409, "This conversation has reached its limit.")
    earlier = [turn.text for turn in history]
    replies = [reply for turn in history for reply in (turn.reply_a, turn.reply_b)]
    verdict = monitor.by_rules(work.study.monitor, text, pasted, earlier, replies)
    row = {"assignment": id, "text": text, "pasted": pasted, "created_at": work.now}
    row |= {"verdict": verdict, "judged_by": "rules", "overruled": False}
    row["status"] = "pending" if verdict == "ok" else "flagged"
    turn = work.db.execute(insert(turns).returning(turns.c.id), row).scalar_one()
    pairs.change(work, assignment, expires_at=pairs.deadline(work))
    if verdict != "ok":
        _review(work, rater.id)
        return None
    # Paid for in advance, so that no number of requests at once can pass a limit.
    _charge(work, rater.id, work.study.calls_per_turn)
    return Pending(turn, text, assignment, history, items.catalogue(work.db))


def settle(work: Work, id: int, **values: Any) -> None:
    """End a pending turn. Doing so twice, or after its rater was erased, changes nothing."""
    pending = update(turns).filter_by(id=id, status="pending")
    if work.db.execute(pending.values(**values)).rowcount and values["status"] == "flagged":
        rater = _rater_of(work, id)
        _charge(work, rater, -2)  # The two models were never asked.
        _review(work, rater)


def overrule(work: Work, id: int, overruled: bool) -> None:
    """Set a flag aside, or restore it. The participant's removal follows either way."""
    flag = update(turns).filter_by(id=id, status="flagged")
    if not work.db.execute(flag.values(overruled=overruled)).rowcount:
        raise Refusal(404, "There is no such flagged message.")
    _review(work, _rater_of(work, id))


def _rater_of(work: Work, turn: int) -> int:
    query = select(assignments.c.rater).join(turns).where(turns.c.id == turn)
    return work.db.execute(query).scalar_one()


def _review(work: Work, rater: int) -> None:
    status = work.db.scalar(select(raters.c.status).filter_by(id=rater))
    if strikes(work, rater) > work.study.monitor.warnings:
        set_status(work, rater, "removed")
    elif status == "removed":
        done = pairs.completed(work, rater) >= work.study.comparisons
        set_status(work, rater, "finished" if done else "active")
