"""Steps on flagged messages and removals: the monitor's word, and the researcher's last word."""

from sqlalchemy import ColumnElement, func, select, true, update

from humaine.pairing import Cancelled
from humaine.study import assignments as pairs
from humaine.study.monitor import WARNINGS
from humaine.study.raters import Rater, set_status
from humaine.study.refusals import Refusal
from humaine.study.storage import Work
from humaine.study.storage.schema import assignments, raters, turns

# Messages for the researcher to review, whether they were held back with a warning or sent.
FLAGGED = turns.c.verdict.in_(WARNINGS)
WARNED = turns.c.status == "flagged"

KEPT_SECONDS = 365 * 86_400


def count(work: Work, rater: int, *conditions: ColumnElement[bool]) -> int:
    """How many of a participant's messages meet the conditions."""
    theirs = select(func.count()).select_from(turns.join(assignments))
    return work.db.execute(theirs.where(assignments.c.rater == rater, *conditions)).scalar_one()


def strikes(work: Work, rater: int) -> int:
    """The warnings that lead towards removal."""
    counts = true() if work.study.monitor.rules_remove else turns.c.judged_by == "judge"
    return count(work, rater, WARNED, ~turns.c.overruled, counts)


def trusted(work: Work, rater: int) -> bool:
    """Whether the monitor has been wrong about a participant. It then only flags for review."""
    return count(work, rater, turns.c.overruled) > 0


def review(work: Work, rater: int) -> None:
    """Remove a participant who has had too many warnings."""
    if _is_out_of_warnings(work, rater):
        _remove(work, _row(work, rater), by="monitor")


def overrule(work: Work, id: int, overruled: bool) -> None:
    """Set a flag aside, which undoes a removal by the monitor, or restore it."""
    if work.db.scalar(select(turns.c.id).filter_by(id=id).where(FLAGGED)) is None:
        raise Refusal(404, "There is no such flagged message.")
    rater = _row(work, rater_of(work, id))
    # Version 2 did not record who removed someone, and their warnings are all that tells.
    by_monitor = rater.removed_by == "monitor" or (
        rater.removed_by is None and _is_out_of_warnings(work, rater.id)
    )
    work.db.execute(update(turns).filter_by(id=id).values(overruled=overruled))
    if not overruled:
        review(work, rater.id)
    elif by_monitor:
        _let_back_in(work, rater)


def decide(work: Work, name: str, removed: bool) -> None:
    """Remove any participant, or let one back in and set their flags aside."""
    rater = work.db.execute(select(raters).filter_by(name=name)).first()
    if rater is None:
        raise Refusal(404, "The study has no participant with that id.")
    if removed:
        _remove(work, rater, by="researcher")
        return
    theirs = turns.c.assignment.in_(select(assignments.c.id).filter_by(rater=rater.id))
    work.db.execute(update(turns).where(theirs, FLAGGED).values(overruled=True))
    _let_back_in(work, rater)


def rater_of(work: Work, turn: int) -> int:
    query = select(assignments.c.rater).join(turns).where(turns.c.id == turn)
    return work.db.execute(query).scalar_one()


def _row(work: Work, rater: int) -> Rater:
    return work.db.execute(select(raters).filter_by(id=rater)).one()


def _is_out_of_warnings(work: Work, rater: int) -> bool:
    return strikes(work, rater) > work.study.monitor.warnings and not trusted(work, rater)


def _remove(work: Work, rater: Rater, by: str) -> None:
    if rater.status == "removed":
        if by == "researcher":  # They have confirmed the monitor's decision, and it is now theirs.
            set_status(work, rater.id, "removed", removed_by=by)
        return
    set_status(work, rater.id, "removed", removed_by=by, former_status=rater.status)
    # An appeal can take days. Their pair waits for it, and the selector does not.
    for assignment in pairs.in_progress(work, assignments.c.rater == rater.id):
        pairs.change(work, assignment, expires_at=work.now + KEPT_SECONDS)
        work.log(Cancelled(assignment.id), rater.id)


def _let_back_in(work: Work, rater: Rater) -> None:
    """Put someone back as they stood, so that whoever was to be paid still is."""
    if rater.status != "removed":
        return
    done = rater.source != "api" and pairs.completed(work, rater.id) >= work.study.comparisons
    status = "finished" if done else rater.former_status or "active"
    set_status(work, rater.id, status, removed_by=None, former_status=None)
