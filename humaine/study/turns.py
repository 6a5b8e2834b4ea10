"""Steps on the turns of a conversation, and what follows from their failures.

A turn is `pending` while the models write. It ends `answered`, `flagged` by the monitor (and never
sent to the models), or `failed`. Only answered turns lead towards the vote.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, insert, select, update

from humaine.llm import without_thinking
from humaine.study import assignments as pairs
from humaine.study import items, monitor, reviews
from humaine.study.assignments import Assignment
from humaine.study.raters import Rater, by_key, study_calls_left
from humaine.study.refusals import Refusal
from humaine.study.settings import Item
from humaine.study.storage import Work
from humaine.study.storage.schema import assignments, raters, totals, turns

Turn = Row[Any]

# A worker says this often that it is still answering. After three missed beats it has died.
BEAT_SECONDS = 5
STOPPED: dict[str, Any] = {"status": "failed", "failure": "The service stopped."}
# After this many failures in a row, a participant is given another pair.
PATIENCE = 2

# A filter's refusal is about the message. It is no outage, and earns nothing that an outage does.
DECLINED = turns.c.setback == "declined"


@dataclass(frozen=True)
class Pending:
    """A message that passed the rules, with all that is needed to answer it."""

    id: int
    text: str
    verdict: str
    trusted: bool
    assignment: Assignment
    history: Sequence[Turn]
    catalogue: dict[str, Item]

    def item(self, side: str) -> Item:
        return self.catalogue[getattr(self.assignment, f"item_{side}")]


def transcript(work: Work, assignment: Assignment) -> list[Turn]:
    """An assignment's turns in order, after failing any that will never be answered."""
    query = select(turns).filter_by(assignment=assignment.id).order_by(turns.c.id)
    rows = list(work.db.execute(query))
    if waiting(rows) and (rows[-1].alive_at or 0) + 3 * BEAT_SECONDS < work.now:
        settle(work, rows[-1].id, **STOPPED)
        return list(work.db.execute(query))
    return rows


def answered(rows: Sequence[Turn]) -> list[Turn]:
    return [turn for turn in rows if turn.status == "answered"]


def reply(turn: Turn, side: str) -> str:
    """One side's reply. Before version 3, which records names shown, it could hold thinking."""
    text = getattr(turn, f"reply_{side}")
    return without_thinking(text) if turn.name_shown_a is None else text


def as_messages(rows: Sequence[Turn], side: str) -> list[dict[str, str]]:
    """Answered turns as one side's model saw them."""
    return [
        {"role": role, "content": content}
        for turn in rows
        for role, content in (("user", turn.text), ("assistant", reply(turn, side)))
    ]


def waiting(rows: Sequence[Turn]) -> bool:
    return bool(rows) and rows[-1].status == "pending"


def is_broken(work: Work, assignment: Assignment, rows: Sequence[Turn]) -> bool:
    """Whether a pair is not worth another message.

    A model that the researcher has paused may see a conversation out, until it fails.
    """
    paused = items.paused(work.db, (assignment.item_a, assignment.item_b))
    if any(paused.values()):
        return not items.awaits_a_model(work)
    if paused and not answered(rows) and len(work.pairs.active) >= 2:
        return True
    latest = [turn for turn in rows if turn.setback != "declined"][-PATIENCE:]
    if not latest or latest[-1].status != "failed":
        return False
    if paused or latest[-1].setback == "final":
        return True
    if len(work.pairs.active) == 2:  # A new pair would be the same two, without the turns so far.
        return False
    in_a_row = sum(turn.status == "failed" for turn in latest) == PATIENCE
    too_few = len(answered(rows)) < work.study.conversation.min_turns
    return latest[-1].setback == "silence" or (in_a_row and too_few)


def keeps_declining(rows: Sequence[Turn]) -> bool:
    """Whether filters refused the last messages. What they object to may be an earlier turn."""
    return [turn.setback for turn in rows[-PATIENCE:]] == ["declined"] * PATIENCE


def was_declined_too_often(work: Work, rater: Rater) -> bool:
    return reviews.count(work, rater.id, DECLINED) >= work.study.limits.declined_turns


def can_continue(work: Work, rater: Rater) -> bool:
    """Whether the limits leave room for another of this participant's messages."""
    limits = work.study.limits
    declined = reviews.count(work, rater.id, DECLINED)
    failures = reviews.count(work, rater.id, turns.c.status == "failed") - declined
    if declined >= limits.declined_turns or failures >= limits.failed_turns:
        return False
    # Running out of calls excuses a participant with pay, so refused messages must not lead there.
    used = rater.llm_calls - declined * work.study.calls_per_turn
    left = min(limits.llm_calls_per_participant - used, study_calls_left(work))
    return left >= work.study.calls_per_turn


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


def give_up(work: Work, key: str, id: str) -> None:
    """End a pair at the participant's wish, if its filters keep refusing their messages."""
    _, assignment = _in_progress(work, key, id)
    if keeps_declining(transcript(work, assignment)):
        pairs.close(work, assignment, "cancelled")


def begin(work: Work, key: str, id: str, after: int, text: str, pasted: int) -> Pending | None:
    """Store a message that follows `after` others. None if `rules_remove` holds it back."""
    rater, assignment = _in_progress(work, key, id)
    rows = transcript(work, assignment)
    history = answered(rows)
    rules = work.study.monitor
    if assignment.topic is None or len(rows) != after or waiting(rows):
        raise Refusal(409, "The conversation has moved on, perhaps in another window.")
    if len(history) >= work.study.conversation.max_turns or not can_continue(work, rater):
        raise Refusal(409, "This conversation has reached its limit.")
    if is_broken(work, assignment, rows) or items.awaits_a_model(work):
        raise Refusal(409, "A model has stopped answering.")
    replies = [reply(turn, side) for turn in history for side in "ab"]
    earlier = [turn.text for turn in history]
    pasted_before = any(monitor.is_pasted(turn.text, turn.pasted) for turn in history)
    verdict = monitor.by_rules(rules, text, pasted, earlier, replies, pasted_before)
    trusted = reviews.trusted(work, rater.id)
    held = rules.rules_remove and verdict != "ok" and not trusted
    row = {"assignment": id, "text": text, "pasted": pasted, "overruled": False}
    row |= {"verdict": verdict, "judged_by": "rules", "status": "flagged" if held else "pending"}
    row |= {"created_at": work.now, "alive_at": work.now}
    turn = work.db.execute(insert(turns).returning(turns.c.id), row).scalar_one()
    pairs.change(work, assignment, expires_at=pairs.deadline(work))
    # Paid for in advance, so that no number of requests at once can pass a limit.
    _charge(work, rater.id, 0 if held else work.study.calls_per_turn)
    if held:
        reviews.review(work, rater.id)
        return None
    return Pending(turn, text, verdict, trusted, assignment, history, items.catalogue(work.db))


def beat(work: Work, id: int) -> bool:
    """Say that a turn is still being answered. False if nobody waits for it any more."""
    pending = update(turns).filter_by(id=id, status="pending")
    return bool(work.db.execute(pending.values(alive_at=work.now)).rowcount)


def settle(work: Work, id: int, outages: Mapping[str, str] | None = None, **values: Any) -> None:
    """End a pending turn, and pause the models that it found to be down.

    Ending it twice, or after its rater was erased, changes nothing.
    """
    pending = update(turns).filter_by(id=id, status="pending")
    if work.db.execute(pending.values(**values)).rowcount and values["status"] == "flagged":
        rater = reviews.rater_of(work, id)
        _charge(work, rater, -2)  # The two models were never asked.
        reviews.review(work, rater)
    for name, why in (outages or {}).items():
        items.begin_outage(work, name, why)
        # Others who wait for that model, perhaps in a queue, need not wait any longer.
        theirs = select(assignments.c.id).filter_by(status="open").where(pairs.showing(name))
        others = update(turns).filter_by(status="pending").where(turns.c.assignment.in_(theirs))
        work.db.execute(others.values(status="failed", failure=f"{name}: {why}"))
