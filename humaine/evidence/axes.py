"""The evidence on every axis of every dimension, and its table for a population."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from humaine.evidence.differences import LEVEL, QUESTIONS, Tester
from humaine.evidence.flips import holm
from humaine.evidence.floor import noise_floor
from humaine.evidence.held_alike import HeldAlike, held_shifts
from humaine.inference import Posterior
from humaine.model import Axis
from humaine.ranking import Standings
from humaine.ranking.intervals import summary_columns
from humaine.seeds import stream
from humaine.threads import in_threads

_COLUMNS = [
    "axis",
    *("tau", "tau_low", "tau_high"),
    *("rank_shift", "rank_shift_low", "rank_shift_high"),
    *("noise_floor", "noise_floor_high"),
    *("p_value", "p_adjusted"),
    *("held_shift", "held_shift_low", "held_shift_high"),
    *("p_sharpness", "p_sharpness_adjusted"),
    *("p_ties", "p_ties_adjusted"),
    *("p_unknown", "p_unknown_adjusted"),
]


@dataclass(frozen=True, eq=False)
class Evidence:
    """The p-value of each question about one axis, as it is and adjusted. NaN if not asked."""

    p_values: Mapping[str, float]
    adjusted: Mapping[str, float]

    @property
    def passes(self) -> bool:
        """Whether the groups differ in their order of the items."""
        return self.adjusted["order"] <= LEVEL


def axis_evidence(posteriors: Mapping[str, Posterior]) -> dict[str, dict[str, Evidence]]:
    """Test each axis of each dimension. Each question is adjusted over all axes and dimensions."""
    testers = {
        name: Tester(posterior.model, posterior.mean, posterior.scales.mean(axis=0))
        for name, posterior in posteriors.items()
        if posterior.model.axes
    }
    tasks = [(name, axis) for name, tester in testers.items() for axis in tester.model.axes]

    def test(task: tuple[str, Axis]) -> dict[str, float]:
        name, axis = task
        tester = testers[name]
        return tester.p_values(axis, stream(tester.model.spec.seed, "flips", name, axis.name))

    p_values = in_threads(test, tasks, "Testing axes")
    adjusted = {
        question: holm(np.array([found[question] for found in p_values])) for question in QUESTIONS
    }
    evidence: dict[str, dict[str, Evidence]] = {name: {} for name in posteriors}
    for i, (name, axis) in enumerate(tasks):
        after_holm = {question: float(adjusted[question][i]) for question in QUESTIONS}
        evidence[name][axis.name] = Evidence(p_values[i], after_holm)
    return evidence


def heterogeneity(
    standings: Standings, evidence: Mapping[str, Evidence], level: float
) -> pd.DataFrame:
    """τ, the rank shifts, the noise floor and the p-values, for each axis of one dimension."""
    axes = standings.posterior.model.axes
    tested = [
        HeldAlike.of(standings, axis)
        for axis in axes
        if standings.sampled_groups(axis.name)
        and not np.isnan(evidence[axis.name].p_values["order"])
    ]
    rows = {axis.name: _row(standings, axis, evidence[axis.name], level) for axis in axes}
    for held, shift in zip(tested, held_shifts(standings, tested), strict=True):
        row = rows[held.axis.name]
        row |= summary_columns("held_shift", shift, level)
        row["noise_floor"], row["noise_floor_high"] = noise_floor(held)
    types = {"axis": str} | dict.fromkeys(_COLUMNS[1:], float)
    return pd.DataFrame(list(rows.values()), columns=_COLUMNS).astype(types)


def _row(standings: Standings, axis: Axis, evidence: Evidence, level: float) -> dict[str, object]:
    tau = standings.posterior.draws["tau"].sel(axis=axis.name).values
    row: dict[str, object] = {"axis": axis.name}
    row |= summary_columns("tau", tau, level)
    row |= summary_columns("rank_shift", standings.axis_shift(axis.name), level)
    for question in QUESTIONS:
        plain, adjusted = p_columns(question)
        row[plain] = evidence.p_values[question]
        row[adjusted] = evidence.adjusted[question]
    return row


def p_columns(question: str) -> tuple[str, str]:
    """The columns that hold a question's p-value, as it is and adjusted."""
    if question == "order":
        return "p_value", "p_adjusted"
    return f"p_{question}", f"p_{question}_adjusted"
