"""Fits the votes so far and stores the report. The service runs this as a process of its own."""

import os
import sys
import threading
import time
from typing import Any

import pandas as pd
from sqlalchemy import Engine, update

from humaine.api import Fit
from humaine.errors import InputError, quietly
from humaine.study import export
from humaine.study.settings import Study
from humaine.study.stopping import Stopping, fit_votes
from humaine.study.storage import database
from humaine.study.storage.schema import report

# All that a public leaderboard can show: nothing of any group or rater.
COLUMNS = ["dimension", "rank", "item", "score", "score_low", "score_high", "p_best", "votes"]
_CARELESS_COLUMNS = ["rater_id", "dimension", "votes", "p_careless", "p_contrary"]


def refit(study: Study, lease: str, basis: str) -> None:
    """Store a new fit, or why there is none, unless the lease was lost meanwhile."""
    engine = database.connect(database.locate(study))
    with database.reading(engine) as db:
        votes = export.votes(db, study)
    try:
        result = _fitted(engine, study, votes)
    except InputError as error:
        result = {"problem": str(error)}
    with database.writing(engine) as db:
        db.execute(update(report).filter_by(lease=lease).values(basis=basis, **result))
    engine.dispose()


def _fitted(engine: Engine, study: Study, votes: pd.DataFrame) -> dict[str, Any]:
    from humaine.report import render_report

    with quietly():  # The report has the warnings.
        fit = fit_votes(study, votes)
        return {
            "leaderboard": fit.leaderboard()[COLUMNS].to_dict("records"),
            "settled": _settled(engine, study, fit),
            "careless": _careless(fit),
            "page": render_report(fit),
            "comparisons": votes["conversation_id"].nunique(),
            "fitted_at": time.time(),
            "problem": None,
        }


def _careless(fit: Fit) -> list[dict[str, Any]]:
    """The participants who probably guessed or answered backwards, for the researcher alone."""
    from humaine.tastes import NAMED_ABOVE, Tastes
    from humaine.tastes.screening import is_quick

    quick = (name for name in fit.dimensions if is_quick(fit.model(name).counts))
    judged = (name for name in quick if isinstance(fit.taste_model(name), Tastes))
    listed = []
    for name in judged:
        raters = fit.raters(dimension=name)
        named = raters[raters[["p_careless", "p_contrary"]].max(axis="columns") > NAMED_ABOVE]
        listed += named[_CARELESS_COLUMNS].to_dict("records")
    return listed


def _settled(engine: Engine, study: Study, fit: Fit) -> list[tuple[str, bool]]:
    with database.reading(engine) as db:
        return Stopping(study).sentences(db, fit)


def _end_with_the_service() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_service, daemon=True).start()
    refit(Study.load(sys.argv[1]), *sys.argv[2:])
