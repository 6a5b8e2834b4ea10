"""Whether the study's question is settled, by the votes that count.

The study's own selector keeps every vote, for appeals, and participants wait for it. So another
selector is asked: that can take as long as a fit.
"""

import threading
from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from humaine.pairing import PairSelector, Settled, Voted, decode_event
from humaine.pairing.settled import Question
from humaine.study import items
from humaine.study.settings import Study
from humaine.study.storage.schema import events, raters, turns

if TYPE_CHECKING:
    from humaine.api import Fit

NEWCOMERS = 3


class Stopping:
    """A selector that follows the study's log, without the votes that a fit leaves out."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._lock = threading.Lock()
        self._selector: PairSelector | None = None
        self._seen = 0
        self._left_out: tuple[set[int], set[str]] = (set(), set())

    def answer(self, db: Connection, question: Question | None, *placed: str) -> Settled:
        """The answer to one question, as `PairSelector.settled` takes it."""
        with self._lock:
            return self._caught_up(db).settled(question, *placed)

    def sentences(self, db: Connection, fit: "Fit | None" = None) -> list[tuple[str, bool]]:
        """For the dashboard: the policy's question, and the places of the last items added.

        Each sentence comes with whether it says "settled". Given `fit`, it agrees with that fit.
        """
        added = [row.name for row in items.listed(db) if row.origin == "added"]
        with self._lock:
            selector = self._caught_up(db)
            if len(selector.active) < 2:
                return []
            newcomers = [name for name in added if name in selector.active][-NEWCOMERS:]
            answers = [selector.settled(fit=fit)]
            answers += [selector.settled("place", name, fit=fit) for name in newcomers]
        return [(str(answer), bool(answer)) for answer in answers]

    def _caught_up(self, db: Connection) -> PairSelector:
        removed = set(db.scalars(select(raters.c.id).filter_by(status="removed")))
        name_shown = turns.c.name_shown_a | turns.c.name_shown_b
        unblinded = set(db.scalars(select(turns.c.assignment).where(name_shown)))
        if self._selector is None or (removed, unblinded) != self._left_out:
            names = [row.name for row in items.listed(db)]
            self._selector = PairSelector(names, **self._study.selection.model_dump())
            self._left_out = removed, unblinded
            self._seen = 0
        news = select(events).where(events.c.number > self._seen).order_by(events.c.number)
        for number, rater, body in db.execute(news).all():
            event = decode_event(body)
            is_unblinded = isinstance(event, Voted) and event.assignment in unblinded
            if rater not in removed and not is_unblinded:
                self._selector.apply(event)
            self._seen = number
        return self._selector
