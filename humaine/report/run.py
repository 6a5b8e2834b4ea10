"""Everything that ``humaine fit`` writes."""

import platform
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from importlib.metadata import version
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from humaine.api import Fit
from humaine.api.view import EVERY, PopulationLike
from humaine.progress import step
from humaine.report import withholding
from humaine.report.tastes import taste_tables
from humaine.tables import write_csv
from humaine.threads import one_blas_thread
from humaine.writing import Output

FORMAT = 1
OUTPUT = Output(
    "fit",
    "run.json",
    (
        "leaderboard.csv", "rank_shift.csv", "parameters.csv", "tie_rates.csv",
        "representation.csv", "adjustment.csv", "posterior.nc", "report.html",
    ),
    released=("run.json", '"format_version": 1,'),
)  # fmt: skip
_LIBRARIES = ("humaine", "numpy", "scipy", "numba", "pandas", "xarray", "pymc", "nutpie", "arviz")


def write_run(
    fit: Fit,
    folder: str | PathLike[str],
    population: PopulationLike = None,
    *,
    all_figures: bool = False,
    tables_only: bool = False,
    withhold: bool = False,
) -> None:
    """Write the tables, the saved fit, the figures, the report and ``run.json`` to `folder`.

    An earlier run there is replaced only once the new one is whole, and other work never is.

    Parameters
    ----------
    population
        In place of the fit's own, in the saved fit too.
    all_figures
        Figures are of the first dimension, with an axis's groups pooled over `within` where they
        can be. This adds the rest, with each further dimension in a subfolder.
    tables_only
        Write no figures and no report. Those of an earlier run are removed.
    withhold
        Also write the tables to ``public/``, as `humaine.report.withhold` leaves them.
    """
    fit = fit.for_population(population)
    with one_blas_thread(), OUTPUT.writing(folder, _finite(_record(fit))) as new:
        fit.save(new / "posterior.nc")  # First, while no drawn scores take up memory.
        with nullcontext() if tables_only else writing_figures(fit, new / "figures", all_figures):
            _write_tables(fit, new, withhold)
            step("Writing the results")
            if not tables_only:
                _write_page(fit, new / "report.html")


def writing_figures(fit: Fit, folder: Path, everything: bool) -> AbstractContextManager[None]:
    """Matplotlib takes longer to import than the tables take to write, so it loads only now."""
    from humaine.report.figures import files

    return files.writing_figures(fit, folder, everything)


def _write_page(fit: Fit, path: Path) -> None:
    from humaine.report.page import render_report

    path.write_text(render_report(fit), encoding="utf-8", newline="\n")


def _write_tables(fit: Fit, folder: Path, withhold: bool) -> None:
    for name, table in _tables(fit).items():
        marked = table.assign(simulated=True) if fit.provenance.simulated else table
        write_csv(marked, folder / f"{name}.csv", float_format="%.8g")
        if withhold:
            (folder / "public").mkdir(exist_ok=True)
            public = withholding.withhold(marked, fit)
            write_csv(public, folder / "public" / f"{name}.csv", float_format="%.8g")


def _tables(fit: Fit) -> dict[str, pd.DataFrame]:
    tables = {
        "leaderboard": fit.leaderboard(by=EVERY),
        "rank_shift": fit.rank_shift(),
        "parameters": fit.parameters(),
        "clusters": fit.clusters(),
        "tie_rates": fit.tie_rates(),
        "representation": fit.representation(),
        "adjustment": fit.adjustment(),
        "differences": fit.difference(),
    }
    if fit.spec.period:
        tables["history"] = fit.history()
        tables["absent"] = fit.absent()
    if len(judges := fit.judges()):
        tables |= {"judges": judges, "judge_bias": fit.judge_bias()}
    if fit.spec.heterogeneity:
        tables["heterogeneity"] = fit.heterogeneity()
    if fit.spec.sensitivity:
        tables["sensitivity"] = fit.sensitivity()
    if fit.spec.held_out:
        tables["held_out"] = fit.held_out()
    return tables | taste_tables(fit)


def _record(fit: Fit) -> dict[str, Any]:
    source = fit.provenance
    view = fit.view()
    failed = [f"{c.dimension}: {c.sentence}" for c in fit.checks() if c.verdict == "fail"]
    warned = (*source.warnings, *fit.cautions(), *failed)
    return {
        "format_version": FORMAT,
        "simulated": source.simulated,
        "seed": fit.spec.seed,
        "spec": fit.spec.model_dump(mode="json"),
        "source": source.source,
        "inputs": [asdict(file) for file in source.inputs],
        "ledger": [asdict(entry) for entry in source.ledger],
        "population": {
            "name": view.name,
            "sha256": view.population and view.population.sha256,
            "notes": view.notes,
            "unsampled_share": {n: s.match.unsampled_share for n, s in view.standings.items()},
        },
        "diagnostics": {
            name: asdict(diagnostics) | {"design_effect": fit.model(name).design_effect}
            for name, diagnostics in fit.diagnostics.items()
        },
        "checks": [asdict(check) for check in fit.checks()],
        "warnings": list(dict.fromkeys(warned)),
        "versions": {"python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
    }


def _finite(value: Any) -> Any:
    """JSON has no infinity, which Pareto's k can be: it becomes null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not isfinite(value) else value
