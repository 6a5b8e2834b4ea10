"""`humaine.plan`."""

import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from humaine.api import Fit
from humaine.errors import HumaineWarning, InputError
from humaine.planning import summary
from humaine.planning.design import Design, make_design
from humaine.planning.journal import Journal
from humaine.planning.replication import Row
from humaine.planning.result import OUTPUT, Plan
from humaine.planning.settings import PlanSettings
from humaine.planning.workers import run_replications
from humaine.population import SHIPPED
from humaine.progress import one_step, track


def plan(
    settings: PlanSettings | Mapping[str, Any] | str | PathLike[str] | None = None,
    *,
    pilot: Fit | str | PathLike[str] | None = None,
    population: Any = None,
    judges: Any = None,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **changes: Any,
) -> Plan:
    """Simulate studies of several sizes, to see what each would show and cost.

    Parameters
    ----------
    settings
        `PlanSettings`, a dict or the path of a TOML file. The other arguments win over it.
    pilot
        A fit, or its file. It supplies the number of items, the tie rate, the spreads, the groups,
        the prompts, the judges and the gap of a named difference, wherever the settings do not.
    population
        ``"us"``, ``"uk"``, ``"us+uk"``, a file, a DataFrame or a `Population`.
    judges
        Verdicts, as for `humaine.fit`. The plan is then for their items. They guide each analysis,
        and the policies ``"ranking"`` and ``"best"``.
    out
        A folder for the tables and the figure. Each finished replication is kept there too, so
        that the same call resumes, and one with more replications runs only the new ones.
    jobs
        How many processes to use. By default, one for each core.
    scheduler
        The address of a Dask scheduler, to run on its workers instead. The results are the same.
    **changes
        Any field of `PlanSettings`, such as ``raters=[200, 400]`` or ``target={"best": 0.8}``.

    Examples
    --------
    >>> plan = humaine.plan(items=8, population="us", tau={"age": 0.14}, target={"power": 0.8})
    >>> plan.needed
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}.")
    if isinstance(pilot, str | PathLike):
        changes["pilot"] = str(pilot)
        pilot = None
    if isinstance(population, str | PathLike):
        changes["population"] = str(population)
        population = None
    judges = [] if judges is None else judges if isinstance(judges, list | tuple) else [judges]
    if judges:
        changes["judges"] = [str(path) for path in judges if isinstance(path, str | PathLike)]
    asked = _as_settings(settings)
    if isinstance(changes.get("target"), Mapping):
        changes["target"] = asked.target.given() | dict(changes["target"])
    design = make_design(asked.updated(**changes), pilot, population, judges)
    summary.goals_of(design.settings)  # A target that makes no sense is refused before the wait.
    rows = _replications(design, None if out is None else Path(out), jobs, scheduler)
    _warn_of_doubtful_fits(rows)
    replications = summary.tidy(rows)
    table = summary.estimates(replications, design.settings)
    needed = summary.sizes_needed(table, design.settings)
    guides = design.guidance.names if design.guidance else ()
    result = Plan(design.settings, table, needed, replications, guides)
    if out is not None:
        result.save(out)
    return result


def _as_settings(settings: Any) -> PlanSettings:
    if isinstance(settings, PlanSettings):
        return settings
    if settings is None or isinstance(settings, Mapping):
        return PlanSettings.parse(settings or {}, "the plan")
    read = PlanSettings.from_toml(settings)
    files = {"pilot": read.pilot, "population": read.population}
    if (read.population or "").lower() in (*SHIPPED, "sample"):
        del files["population"]
    return read.updated(**{k: str(Path(settings).parent / v) for k, v in files.items() if v})


def _replications(
    design: Design, folder: Path | None, jobs: int | None, scheduler: str | None
) -> list[Row]:
    if folder is not None:
        OUTPUT.check(folder)
    journal = None if folder is None else Journal(folder, design)
    finished = journal.read() if journal else {}
    numbers = range(design.settings.replications)
    missing = [number for number in numbers if number not in finished]
    label = "Simulating studies" if len(missing) == len(numbers) else "Simulating the studies left"
    with one_step(label):
        for rows in track(run_replications(design, missing, jobs, scheduler), label, len(missing)):
            finished[rows[0]["replication"]] = rows
            if journal:
                journal.add(rows)
    return [row for number in numbers for row in finished[number]]


def _warn_of_doubtful_fits(rows: list[Row]) -> None:
    doubtful = [row["raters"] for row in rows if row["doubtful"]]
    if len(doubtful) > 0.05 * len(rows):
        warnings.warn(
            f"{len(doubtful):,} of {len(rows):,} simulated fits, with up to {max(doubtful):,} "
            "raters, failed a diagnostic of the laplace engine. Take their widths as rough.",
            HumaineWarning,
            stacklevel=3,
        )
