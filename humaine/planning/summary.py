"""From replications to estimates with Monte Carlo error, and to the size that meets a target."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from humaine.errors import InputError
from humaine.model import ALL
from humaine.planning.recruiting import spelled
from humaine.planning.replication import Row
from humaine.planning.settings import PlanSettings

CHANCES = ("best", "power")
WIDTHS = ("width", "rank_width", "win_width")
_OF_ALL = ("best", "width", "rank_width")

Goals = dict[tuple[str, str], float]


def goals_of(settings: PlanSettings) -> Goals:
    """The target for each measure and axis that has one."""
    target = settings.target
    axes = list(settings.tau)
    goals = {(name, ALL): getattr(target, name) for name in _OF_ALL}
    if isinstance(target.power, dict):
        goals |= {("power", spelled(a, axes, "target.power")): p for a, p in target.power.items()}
    elif target.power is not None:
        sizes = {**settings.tau, settings.contest: settings.gap}
        if not any(sizes.values()):
            raise InputError(
                "A target for power needs an axis whose tau is above 0, or a difference with a gap."
            )
        goals |= {("power", name): target.power for name, size in sizes.items() if size}
    goals["win_width", settings.contest] = target.win_width
    return {key: goal for key, goal in goals.items() if goal is not None}


def tidy(rows: Sequence[Row]) -> pd.DataFrame:
    """One row for each replication, size and measure. ``prompts`` is missing if none are shared."""
    records = [
        (
            row["replication"],
            row["raters"],
            row["votes"],
            *key,
            float(value),
            row["prompts"] or None,
        )
        for row in rows
        for key, value in _measures(row)
    ]
    columns = ["replication", "raters", "votes", "measure", "axis", "value", "prompts"]
    return pd.DataFrame(records, columns=columns).astype({"prompts": "Int64"})


def _measures(row: Row) -> Iterator[tuple[tuple[str, str], float]]:
    yield from (((name, ALL), row[name]) for name in (*_OF_ALL, "coverage"))
    yield from ((("power", axis), passed) for axis, passed in row["power"].items())
    for contest, measures in row.get("difference", {}).items():
        yield from (((name, contest), value) for name, value in measures.items())


def estimates(replications: pd.DataFrame, settings: PlanSettings) -> pd.DataFrame:
    """The mean of each measure at each size, with its standard error and 95% interval."""
    rows = []
    for (prompts, raters, measure, axis), runs in replications.groupby(
        ["prompts", "raters", "measure", "axis"], sort=False, dropna=False
    ):
        values = runs["value"]
        row = {"raters": raters, **_outlay(raters, settings), "measure": measure, "axis": axis}
        low, high = _interval(values, measure)
        row |= {"value": values.mean(), "se": values.sem(), "low": low, "high": high}
        rows.append(row | {"prompts": prompts})
    return pd.DataFrame(rows).astype({"votes": int, "prompts": "Int64"})


def sizes_needed(table: pd.DataFrame, settings: PlanSettings) -> pd.DataFrame:
    """For each number of prompts, the fewest raters that meet each target, and then all."""
    parts = [
        _raters_needed(own, settings).assign(prompts=prompts)
        for prompts, own in table.groupby("prompts", dropna=False)
    ]
    return pd.concat(parts, ignore_index=True).astype({"prompts": "Int64"})


def _raters_needed(table: pd.DataFrame, settings: PlanSettings) -> pd.DataFrame:
    """With a 95% Monte Carlo interval.

    The interval runs from where the hopeful end of a measure's interval meets the target to where
    the cautious end does. A size beyond the largest that was simulated is infinite.
    """
    rows: list[tuple[Any, ...]] = []
    for (measure, axis), goal in goals_of(settings).items():
        curve = table[(table["measure"] == measure) & (table["axis"] == axis)]
        ends = ("value", "high", "low") if measure in CHANCES else ("value", "low", "high")
        sizes = (_crossing(curve["raters"], _margin(curve[end], goal, measure)) for end in ends)
        rows.append((measure, axis, goal, *sizes))
    if rows:
        rows.append((ALL, ALL, np.nan, *np.max([row[3:] for row in rows], axis=0)))
    columns = ["measure", "axis", "target", "raters", "raters_low", "raters_high"]
    needed = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[2:], float))
    return needed.assign(**_outlay(needed["raters"], settings))


def _outlay(raters: float | pd.Series, settings: PlanSettings) -> dict[str, float | pd.Series]:
    """The expected votes and cost."""
    finishers = raters * (1 - settings.drop_out)
    price = np.nan if settings.cost_per_rater is None else settings.cost_per_rater
    return {
        "votes": np.round(finishers * settings.votes_per_rater),
        "cost": np.round((raters if settings.pay_drop_outs else finishers) * price, 2),
    }


def _interval(values: pd.Series, measure: str) -> tuple[float, float]:
    if measure in CHANCES:
        # Wilson's interval keeps some width when every replication agrees.
        low, high = stats.binomtest(int(values.sum()), len(values)).proportion_ci(method="wilson")
        return low, high
    reach = stats.t.ppf(0.975, len(values) - 1) * values.sem()
    return max(values.mean() - reach, 0), min(
        values.mean() + reach, 1 if measure == "coverage" else np.inf
    )


def _margin(values: pd.Series, goal: float, measure: str) -> np.ndarray:
    """How far past the target each value is, on a scale that is near linear in log size."""
    if measure in CHANCES:
        return values.to_numpy() - goal
    return np.log(goal / values.clip(lower=goal / 1000).to_numpy())


def _crossing(sizes: pd.Series, margin: np.ndarray) -> float:
    """The size from which the margin stays at 0 or more, interpolated in log size."""
    short = np.flatnonzero(margin < 0)
    if not len(short):
        return float(sizes.iloc[0])
    if short[-1] == len(sizes) - 1:
        return np.inf
    step = slice(short[-1], short[-1] + 2)
    return float(np.ceil(np.exp(np.interp(0, margin[step], np.log(sizes.iloc[step]))) - 1e-6))
