"""One simulated study, analysed at each size as a real one would be."""

from typing import Any

import numpy as np
import pandas as pd

from humaine.api import Fit, fit
from humaine.errors import quietly
from humaine.evidence import LEVEL
from humaine.evidence.differences import Tester
from humaine.evidence.flips import holm
from humaine.inference import Posterior
from humaine.planning.design import Design
from humaine.planning.fieldwork import collect
from humaine.planning.recruiting import recruit
from humaine.planning.settings import PlanSettings
from humaine.planning.truth import Truth
from humaine.planning.world import draw_truth
from humaine.seeds import stream
from humaine.threads import one_blas_thread

Row = dict[str, Any]

_DRAWS = 1000


def replicate(design: Design, number: int) -> list[Row]:
    """A row for each size. The smaller studies are the first raters of the largest.

    Each number of prompts has a study of its own, on the same items. The result depends on the
    design and `number` alone, not on where or when it is computed.
    """
    rng = stream(design.settings.seed, "plan", str(number))
    rows = []
    with one_blas_thread(), quietly():
        truth = draw_truth(design, rng)
        scores = truth.scores(design.weights)
        for prompts in design.settings.prompts or [0]:
            votes = simulate_study(design, truth, prompts, rng)
            rows += [
                {"replication": number, "raters": size, "prompts": prompts}
                | _analyse(design, votes[votes["rater_id"] < size], scores, rng)
                for size in design.settings.raters
            ]
    return rows


def simulate_study(
    design: Design, truth: Truth, prompts: int, rng: np.random.Generator
) -> pd.DataFrame:
    """The largest study's votes. ``rater_id`` counts drop-outs too."""
    intake, cell = recruit(design.intakes, design.settings.raters[-1], rng)
    stayed = np.flatnonzero(_stay(design, rng))
    names = [_group_names(design, way.axis) for way in design.intakes]
    groups = [names[intake[rater]][cell[rater]] for rater in stayed]
    each = design.settings.votes_per_rater
    policy = design.settings.policy
    guides = design.guidance.events() if design.guidance else []
    votes = collect(truth, cell[stayed], groups, each, policy, rng, prompts, guides)
    return votes.assign(rater_id=stayed[votes["rater_id"]])


def _stay(design: Design, rng: np.random.Generator) -> np.ndarray:
    """Who does not drop out. The smallest study keeps enough raters to link the items."""
    settings = design.settings
    while True:
        stay = rng.random(settings.raters[-1]) >= settings.drop_out
        if stay[: settings.raters[0]].sum() * settings.votes_per_rater >= settings.items - 1:
            return stay


def _group_names(design: Design, recruited: str | None) -> list[tuple[str, ...]]:
    """Each cell's groups as the selector gets them. Without quotas it is told of none."""
    if recruited is None:
        return [()] * len(design.cells)
    axes = list(dict.fromkeys([recruited, *design.settings.tau]))
    within = design.settings.within
    cells = design.cells.to_dict("records")
    return [tuple(repr((cell.get(within), axis, cell[axis])) for axis in axes) for cell in cells]


def _analyse(
    design: Design, votes: pd.DataFrame, scores: pd.Series, rng: np.random.Generator
) -> Row:
    settings = design.settings
    fitted = fit(
        votes,
        by=list(settings.tau),
        within=settings.within if settings.tau else None,
        population=design.cells.assign(share=design.weights) if settings.tau else None,
        engine="laplace",
        seed=int(rng.integers(2**31)),
        draws=_DRAWS,
        allow_unsampled=True,
        judges=list(design.guidance.judges) if design.guidance else None,
    )
    posterior = fitted.standings().posterior
    board = fitted.leaderboard().set_index("item")
    covered = scores[board.index].between(board["score_low"], board["score_high"])
    return {
        "votes": len(votes),
        "best": bool(board["score"].idxmax() == scores.idxmax()),
        "width": float((board["score_high"] - board["score_low"]).mean()),
        "rank_width": float((board["rank_high"] - board["rank_low"]).mean()),
        "coverage": float(covered.mean()),
        "power": _passes(posterior, settings, rng),
        "doubtful": bool(posterior.diagnostics.problems),
    } | _difference(fitted, settings)


def _difference(fitted: Fit, settings: PlanSettings) -> Row:
    """Whether the named difference is shown, and how closely. With no gap, any claim is false."""
    if not settings.difference:
        return {}
    row = fitted.difference(*settings.difference).iloc[0]
    claim = int(row["skill_low"] > 0) - int(row["skill_high"] < 0)
    shown = claim * settings.gap > 0 if settings.gap else claim != 0
    width = float(row["win_high"] - row["win_low"])
    return {"difference": {settings.contest: {"power": bool(shown), "win_width": width}}}


def _passes(
    posterior: Posterior, settings: PlanSettings, rng: np.random.Generator
) -> dict[str, bool]:
    """Whether each axis passes, when the tests of the other dimensions find nothing."""
    axes = posterior.model.axes
    tester = Tester(posterior.model, posterior.mean, posterior.scales.mean(axis=0))
    p_values = np.ones(len(axes) * settings.dimensions)
    p_values[: len(axes)] = [tester.p_values(axis, rng, ("order",))["order"] for axis in axes]
    passes = {axis.name: bool(p <= LEVEL) for axis, p in zip(axes, holm(p_values), strict=False)}
    return {name: passes[name] for name in settings.tau}
