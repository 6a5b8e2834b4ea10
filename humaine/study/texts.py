"""The consent text and the instructions. They may change, and each version of them is kept."""

from sqlalchemy import insert, select

from humaine.study.settings import Study
from humaine.study.storage import Work
from humaine.study.storage.schema import texts


def consent(study: Study) -> str:
    """All that a participant agrees to: the researcher's text, and how messages are checked."""
    if study.mode != "conversation":
        return study.consent or ""
    monitor = study.monitor
    pasting = ", without pasting" if monitor.rules_remove and not monitor.allow_paste else ""
    checks = (
        f"Please write to the models as you normally would{pasting}. "
        "Messages are checked automatically, and the researcher may read them."
    )
    if monitor.rules_remove or monitor.judge:
        checks += f" After {monitor.warnings} warnings, one more ends your part in the study."
    return f"{study.consent}\n\n{checks}"


def current(study: Study) -> dict[str, str]:
    """The text of each kind that is being served. One that the study lacks is empty."""
    return {"consent": consent(study), "instructions": study.instructions or ""}


def version(work: Work, kind: str) -> int | None:
    """The number under which the text that is being served was recorded."""
    query = select(texts.c.version).filter_by(kind=kind, text=current(work.study)[kind])
    return work.db.scalar(query)


def record(work: Work) -> dict[str, int]:
    """Store each text that is new. Returns the versions of those that replace another."""
    changed = {}
    for kind, text in current(work.study).items():
        earlier = work.db.scalars(select(texts.c.text).filter_by(kind=kind)).all()
        if text in earlier:
            continue
        number = len(earlier) + 1
        work.db.execute(insert(texts).values(kind=kind, version=number, text=text, since=work.now))
        if earlier:
            changed[kind] = number
    return changed
