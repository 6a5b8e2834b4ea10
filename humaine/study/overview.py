"""What the dashboard shows of a study's progress."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, select

from humaine.study import items
from humaine.study.assignments import VOTED
from humaine.study.raters import COUNTED, holds_a_place
from humaine.study.reviews import FLAGGED, WARNED
from humaine.study.settings import Study
from humaine.study.storage.schema import assignments, raters, report, totals, turns

FLAGGED_PER_PAGE = 25
FLAGS_EACH = 20


@dataclass
class Progress:
    """Counts for one group, or for everyone."""

    started: int = 0
    finished: int = 0
    excused: int = 0
    places_taken: int = 0
    comparisons: int = 0


@dataclass(frozen=True)
class Overview:
    everyone: Progress
    groups: dict[tuple[str, str], Progress]
    previews: int
    turned_away: int
    stopped: int
    without_a_code: int
    items: list[Row[Any]]
    comparisons: Counter[str]
    flagged: dict[tuple[str, str], list[Row[Any]]]
    flagged_in_all: int
    failures: list[Row[Any]]
    unjudged: int
    why_unjudged: str | None
    leaks: int
    names_shown: int
    cuts: int
    llm_calls: int
    fit: Row[Any]


def overview(db: Connection, study: Study, page: int) -> Overview:
    """The whole dashboard, with one page of flagged participants."""
    everyone, groups = _progress(db, study)
    flagged, flagged_in_all = _flagged(db, page)
    failed = select(turns.c.created_at, turns.c.failure).where(turns.c.status == "failed")
    unjudged = select(turns.c.failure).filter_by(verdict="unavailable", status="answered")

    def count(condition: ColumnElement[bool]) -> int:
        return db.execute(select(func.count()).where(condition)).scalar_one()

    return Overview(
        everyone=everyone,
        groups=groups,
        previews=count(raters.c.source == "preview"),
        turned_away=count(raters.c.status == "full"),
        stopped=count(raters.c.status == "stopped"),
        without_a_code=_without_a_code(db, study),
        items=items.listed(db),
        comparisons=_comparisons(db),
        flagged=flagged,
        flagged_in_all=flagged_in_all,
        failures=list(db.execute(failed.order_by(turns.c.id.desc()).limit(5))),
        unjudged=count(turns.c.verdict == "unavailable"),
        why_unjudged=db.scalar(unjudged.order_by(turns.c.id.desc()).limit(1)),
        leaks=count(turns.c.leak.is_(True)),
        names_shown=count(turns.c.name_shown_a | turns.c.name_shown_b),
        cuts=count(turns.c.cut_a | turns.c.cut_b),
        llm_calls=db.execute(select(totals.c.llm_calls)).scalar_one(),
        fit=latest_fit(db),
    )


def latest_fit(db: Connection) -> Row[Any]:
    """The stored fit without its page."""
    return db.execute(select(*(column for column in report.c if column.name != "page"))).one()


def report_page(db: Connection) -> str | None:
    return db.scalar(select(report.c.page))


def _progress(db: Connection, study: Study) -> tuple[Progress, dict[tuple[str, str], Progress]]:
    voted = select(func.count().filter(VOTED)).where(assignments.c.rater == raters.c.id)
    query = select(
        raters.c.groups,
        raters.c.status,
        holds_a_place(study, time.time()).label("holds_a_place"),
        voted.label("comparisons"),
    )
    everyone = Progress()
    groups: defaultdict[tuple[str, str], Progress] = defaultdict(Progress)
    for axis, labels in (*study.known_groups.items(), *study.quotas.items()):
        groups.update({(axis, label): Progress() for label in labels})
    for rater in db.execute(query.where(raters.c.source != "preview", raters.c.status != "full")):
        for progress in (everyone, *(groups[group] for group in rater.groups.items())):
            progress.started += 1
            progress.finished += rater.status == "finished"
            progress.excused += rater.status == "excused"
            progress.places_taken += rater.holds_a_place
            progress.comparisons += 0 if rater.status == "removed" else rater.comparisons
    axes = list(dict.fromkeys(axis for axis, _ in groups))
    return everyone, dict(sorted(groups.items(), key=lambda entry: axes.index(entry[0][0])))


def _without_a_code(db: Connection, study: Study) -> int:
    """How many have come from a Prolific study for which the settings have no code."""
    query = select(raters.c.study_id, func.count()).filter_by(source="prolific")
    studies = db.execute(query.group_by(raters.c.study_id))
    return sum(people for id, people in studies if not study.prolific.code(id))


def _comparisons(db: Connection) -> Counter[str]:
    sides = (assignments.c.item_a, assignments.c.item_b)
    query = select(*sides, func.count()).join_from(assignments, raters).where(VOTED, COUNTED)
    counts: Counter[str] = Counter()
    for a, b, count in db.execute(query.group_by(*sides)):
        counts.update({a: count, b: count})
    return counts


def _flagged(db: Connection, page: int) -> tuple[dict[tuple[str, str], list[Row[Any]]], int]:
    """Flagged messages by their participant's name and status: the warned, then the latest."""
    joined = turns.join(assignments).join(raters)
    who = select(raters.c.name, raters.c.status).select_from(joined).where(FLAGGED)
    order = (func.count().filter(WARNED) > 0).desc(), func.max(turns.c.id).desc()
    everyone = db.execute(who.group_by(raters.c.name, raters.c.status).order_by(*order)).all()
    shown = everyone[(page - 1) * FLAGGED_PER_PAGE :][:FLAGGED_PER_PAGE]
    messages = select(turns).select_from(joined).where(FLAGGED).order_by(turns.c.id.desc())
    flagged = {
        (name, status): list(db.execute(messages.where(raters.c.name == name).limit(FLAGS_EACH)))
        for name, status in shown
    }
    return flagged, len(everyone)
