"""Whether the study's question is settled, by the votes that count.

The study's own selector keeps every vote, for appeals, and participants wait for it. So another
selector is asked. It answers from a fit under the study's own spec, as the leaderboard is.
"""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING

import pandas as pd
from sqlalchemy import Connection, select

import humaine
from humaine.errors import InputError, quietly
from humaine.pairing import Erased, PairSelector, Settled, Voted, decode_event
from humaine.pairing.settled import Question
from humaine.spec import Engine
from humaine.study import export, items
from humaine.study.settings import Study
from humaine.study.storage.schema import events, raters, turns

if TYPE_CHECKING:
    from humaine.api import Fit

NEWCOMERS = 3


def fit_votes(study: Study, votes: pd.DataFrame, engine: Engine | None = None) -> "Fit":
    """Fit under the study's spec. If that names no axes, they are those with two groups so far."""
    spec = study.spec
    if "by" not in spec.given():
        axes = [axis for axis in study.known_groups if axis != spec.within]
        spec = spec.updated(by=[axis for axis in axes if votes[axis].nunique() > 1])
    return humaine.fit(humaine.read_votes(votes, spec), engine=engine)


class Stopping:
    """A selector that follows the study's log, without the votes that a fit leaves out."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._lock = threading.Lock()
        self._selector: PairSelector | None = None
        self._seen = 0
        self._left_out: tuple[set[int], set[str]] = (set(), set())
        self._fit: Fit | None = None  # It is kept until the votes change.

    def answer(self, db: Connection, question: Question | None, *placed: str) -> Settled:
        """The answer to one question, as `PairSelector.settled` takes it."""
        with self._lock:
            return self._ask(db, self._caught_up(db), question, *placed)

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
            self._fit = fit or self._fit
            try:
                answers = [self._ask(db, selector, None)]
                answers += [self._ask(db, selector, "place", name) for name in newcomers]
            except InputError as error:  # A spec can leave out the dimension that steers.
                return [(str(error), False)]
        return [(str(answer), bool(answer)) for answer in answers]

    def _ask(
        self, db: Connection, selector: PairSelector, question: Question | None, *placed: str
    ) -> Settled:
        # A spec can filter or weight the votes, and then the selector's quick posterior is no guide
        # to the fit. It still serves while the votes are too few to be fitted.
        if self._study.spec.given():
            with suppress(InputError):
                self._fitted(db)
        return selector.settled(question, *placed, fit=self._fit or (lambda: self._fitted(db)))

    def _fitted(self, db: Connection) -> "Fit":
        """The fit of the dimension that steers the pairs."""
        if self._fit is None:
            votes = export.votes(db, self._study)
            steering = votes[votes["dimension"] == self._study.driver]
            # Left to itself, a fit of a few votes may turn to NUTS, and someone is waiting for it.
            engine: Engine | None = "laplace" if self._study.spec.engine == "auto" else None
            with quietly():  # The dashboard's report has the warnings.
                self._fit = fit_votes(self._study, steering, engine)
        return self._fit

    def _caught_up(self, db: Connection) -> PairSelector:
        removed = set(db.scalars(select(raters.c.id).filter_by(status="removed")))
        name_shown = turns.c.name_shown_a | turns.c.name_shown_b
        unblinded = set(db.scalars(select(turns.c.assignment).where(name_shown)))
        if self._selector is None or (removed, unblinded) != self._left_out:
            names = [row.name for row in items.listed(db)]
            self._selector = PairSelector(names, **self._study.selection.model_dump())
            self._left_out = removed, unblinded
            self._seen = 0
            self._fit = None
        news = select(events).where(events.c.number > self._seen).order_by(events.c.number)
        for number, rater, body in db.execute(news).all():
            event = decode_event(body)
            is_unblinded = isinstance(event, Voted) and event.assignment in unblinded
            if rater not in removed and not is_unblinded:
                self._selector.apply(event)
            if isinstance(event, Voted | Erased):
                self._fit = None
            self._seen = number
        return self._selector
