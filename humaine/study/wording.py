"""What participants are asked. Answers to two questions must not be pooled under one name."""

import hashlib
import json
from typing import Any

from sqlalchemy import delete, insert, select

from humaine.errors import InputError
from humaine.study import ballot, texts
from humaine.study.settings import Study
from humaine.study.storage import Work
from humaine.study.storage.schema import asked, assignments, raters

CHANGED = "The questions have changed, or their instructions. Please answer them again."
CONSENT_CHANGED = "This page has changed since you opened it. Please read it again."


def _wordings(study: Study) -> dict[tuple[str, str], dict[str, Any]]:
    """Each question by its kind and name. A change of line breaks or of order is no change."""
    wordings: dict[tuple[str, str], dict[str, Any]] = {}
    for name, text in study.dimensions.items():
        options = list(ballot.answers(study, name).values()) if name in study.grades else None
        wordings["dimension", name] = {"text": " ".join(text.split()), "options": options}
    for question in study.questions:
        text = " ".join(question.text.split())
        options = sorted(question.options)
        wordings["axis", question.axis] = {"text": text, "options": options}
    return wordings


def fingerprint(study: Study, kind: str) -> str:
    """What a form carries, to show that its questions and the text above them still stand."""
    questions = {name: wording for (of, name), wording in _wordings(study).items() if of == kind}
    above = texts.current(study)["consent" if kind == "axis" else "instructions"]
    form = [questions, above] if above else questions
    return hashlib.sha256(json.dumps(form, sort_keys=True).encode()).hexdigest()[:16]


def check(work: Work) -> None:
    """Refuse a change to a question that has been answered."""
    wordings = _wordings(work.study)
    for kind, name, before in work.db.execute(select(asked)).all():
        if wordings.get((kind, name), before) != before and _answered(work, kind, name):
            options = f", with the options {before['options']}" if before["options"] else ""
            raise InputError(
                f"The {kind} {name!r} has answers, and its question or options have changed. It "
                f"was {before['text']!r}{options}. Put that back, give it a new name or, if those "
                "answers were a trial, start again with a new database."
            )


def record(work: Work) -> None:
    """Store the wording. That of a question since taken out stays, in case its name returns."""
    for (kind, name), wording in _wordings(work.study).items():
        work.db.execute(delete(asked).filter_by(kind=kind, name=name))
        work.db.execute(insert(asked).values(kind=kind, name=name, wording=wording))


def _answered(work: Work, kind: str, name: str) -> bool:
    if kind == "axis":
        answers = select(raters.c.groups).where(raters.c.source.in_(("link", "prolific")))
    else:
        answers = select(assignments.c.votes).join(raters).where(raters.c.source != "preview")
    return any(name in (given or ()) for given in work.db.scalars(answers).all())
