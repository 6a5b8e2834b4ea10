"""Steps on those who open the study's link: who has been here before, and who may join.

A submission on Prolific must never get two different codes. So a link that was sent back with a
code is closed, and leads to that same ending from then on.
"""

import hashlib
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import insert, select, update

from humaine.study import texts
from humaine.study.raters import Rater, enrol, has_room, study_calls_left, submissions
from humaine.study.refusals import Paused, Refusal, SentBack
from humaine.study.storage import Work
from humaine.study.storage.schema import raters, sent_back
from humaine.study.tokens import same

# Prolific's preview can bring the researcher's own id. A real session id has 24 characters.
PREVIEW_SESSION_LENGTH = 12


@dataclass(frozen=True)
class Arrival:
    """What a participant's browser brings.

    Attributes
    ----------
    pid, study_id, session_id
        Prolific's ids of the person, of its study and of their submission.
    key
        The key of the last participant in this browser.
    ticket
        A secret of the consent form, which is the same however often that is sent.
    signed
        Whether Prolific has signed the link.
    """

    pid: str = ""
    study_id: str = ""
    session_id: str = ""
    key: str = ""
    ticket: str = ""
    signed: bool = False

    @property
    def source(self) -> str:
        if not self.pid:
            return "link"
        real = re.fullmatch("[0-9a-f]{24}", self.pid)
        return "prolific" if real and len(self.session_id) != PREVIEW_SESSION_LENGTH else "preview"

    @property
    def link(self) -> str:
        """A hash of the three ids."""
        return _digest(f"{self.pid} {self.study_id} {self.session_id}")

    @property
    def name(self) -> str:
        if self.source == "preview":
            return "preview-" + self.link[:12]
        return self.pid or "anonymous-" + secrets.token_hex(6)

    @property
    def submission(self) -> str:
        """The session id, unless it is a placeholder or one of the ids that others know."""
        unfilled = "SESSION_ID" in self.session_id.upper()
        public = self.session_id.lower() in (self.pid, self.study_id.lower())
        return "" if unfilled or public else self.session_id

    @property
    def new_key(self) -> str:
        """A person is known by their ticket, until their cookie has arrived."""
        if not self.ticket or self.source == "preview":
            return secrets.token_hex(16)
        return _digest(self.pid + self.ticket)[:32]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def returning(work: Work, arrival: Arrival) -> Rater | None:
    """The participant who has arrived, if they were here before."""
    if arrival.source == "link":
        known = raters.c.key.in_((arrival.key, arrival.new_key))
        return work.db.execute(select(raters).where(known, raters.c.source != "preview")).first()
    rater = work.db.execute(select(raters).filter_by(name=arrival.name)).first()
    if rater is None or (rater.source == arrival.source and _is_the_same(rater, arrival)):
        return rater
    raise Refusal(
        403,
        "This Prolific id began the study from another link or in another browser. Please open "
        "the study from Prolific again, in the browser where you began. If that does not work, "
        "write to the researcher.",
    )


def _is_the_same(rater: Rater, arrival: Arrival) -> bool:
    """Others know a person's Prolific id and the study's, so those two prove nothing."""
    if arrival.source == "preview" or arrival.signed:
        return True
    if same(arrival.key, rater.key) or same(arrival.new_key, rater.key):
        return True
    return any(same(arrival.submission, known) for known in submissions(rater))


def greet(work: Work, arrival: Arrival) -> Rater | None:
    """A returning participant, or None for a new one who may have a place."""
    _check_open(work, arrival)
    if rater := returning(work, arrival):
        return _under_this_submission(work, rater, arrival)
    _check_link(work, arrival)
    _check_room(work, arrival)
    if len(work.pairs.active) < 2:
        raise Paused
    return None


def decline(work: Work, arrival: Arrival) -> Rater:
    """Send back someone who does not consent. If they had consented earlier, they are returned."""
    _check_open(work, arrival)
    rater = returning(work, arrival)
    # At the bare address, a cookie from Prolific is no proof of who is there.
    if rater is not None and rater.source == arrival.source:
        return rater
    _check_link(work, arrival)
    if work.study.prolific.declined_code:  # Without a code, they may still change their mind.
        _close(work, arrival, "declined")
    raise SentBack("declined")


def _check_open(work: Work, arrival: Arrival) -> None:
    if reason := work.db.scalar(select(sent_back.c.reason).filter_by(link=arrival.link)):
        raise SentBack(reason)


def _close(work: Work, arrival: Arrival, reason: str) -> None:
    """Only a link from Prolific is closed, since no other gets a code."""
    if arrival.source == "prolific":
        work.db.execute(insert(sent_back).values(link=arrival.link, reason=reason))


def _under_this_submission(work: Work, rater: Rater, arrival: Arrival) -> Rater:
    """Someone who returned their submission and began another can only be paid under the new."""
    earlier = submissions(rater)
    if arrival.source != "prolific" or arrival.submission in ("", *earlier):
        return rater
    # They take part once. Work that is done belongs to the Prolific study in which it was done.
    study_id = arrival.study_id or rater.study_id
    if rater.status in ("finished", "excused") and rater.study_id not in (None, study_id):
        return rater
    values = {"session_id": arrival.submission, "study_id": study_id, "earlier_sessions": earlier}
    if rater.status == "full" and has_room(work, rater.groups):
        values |= {"status": "active", "seen_at": work.now}
    return work.db.execute(update(raters).filter_by(id=rater.id).returning(raters), values).one()


def _check_link(work: Work, arrival: Arrival) -> None:
    prolific = work.study.prolific
    if prolific.required and arrival.source == "link":
        raise Refusal(403, "Please open this study from Prolific.")
    if prolific.signed and arrival.source == "prolific" and not arrival.signed:
        raise Refusal(403, "This link is out of date. Please open the study from Prolific again.")


def _check_room(work: Work, arrival: Arrival) -> None:
    study = work.study
    recruited = study.prolific.recruitment(arrival.study_id).groups
    no_place = arrival.source != "preview" and not has_room(work, recruited)
    needed = study.conversation.min_turns * study.calls_per_turn
    no_calls = study.mode == "conversation" and study_calls_left(work) < needed
    if no_place or no_calls:
        _close(work, arrival, "full")
        raise SentBack("full")


def join(work: Work, arrival: Arrival, answers: Mapping[str, str]) -> Rater:
    """Enrol a participant who has consented. The group that recruited them comes first.

    Someone whose group is full is kept as `full`, or they could go back and name another.
    """
    if rater := greet(work, arrival):
        return rater
    groups = {**work.study.prolific.recruitment(arrival.study_id).groups, **answers}
    return enrol(
        work,
        arrival.name,
        arrival.source,
        groups,
        status="active" if arrival.source == "preview" or has_room(work, groups) else "full",
        key=arrival.new_key,
        session_id=arrival.submission or None,
        study_id=arrival.study_id or None,
        consent_version=texts.version(work, "consent"),
    )


def check_hand_over(work: Work, key: str) -> None:
    """Refuse a fresh start just after a full group, as it would allow other answers."""
    rater = work.db.execute(select(raters).filter_by(key=key, status="full")).first()
    minutes = work.study.limits.assignment_minutes
    if rater is not None and work.now < rater.created_at + 60 * minutes:
        raise Refusal(
            409,
            "The last person in this browser found the study full. Another person can start here "
            f"{minutes:g} minutes after that.",
        )
