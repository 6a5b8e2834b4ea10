"""``humaine report``."""

import io
from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from humaine.cli.fit import Withhold
from humaine.cli.terminal import say, say_data, warn
from humaine.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from humaine.api import Fit


class Format(StrEnum):
    markdown = "markdown"
    latex = "latex"
    csv = "csv"


def command(
    results: Annotated[Path, Argument(help="A folder from `humaine fit`, or a saved fit.")],
    population: Annotated[str | None, Option(help="sample, us, uk, us+uk or a file.")] = None,
    out: Annotated[
        Path | None, Option(help="Write to this folder, and leave RESULTS as it is.")
    ] = None,
    allow_unsampled: Annotated[
        bool,
        Option(
            "--allow-unsampled",
            help="Go on even if over 5% of the population is in groups that have no raters.",
        ),
    ] = False,
    min_group_size: Annotated[
        int | None, Option(help="Withhold groups with fewer raters from the page and figures.")
    ] = None,
    all_figures: Annotated[
        bool, Option("--all-figures", help="Draw every dimension, and every set of groups.")
    ] = False,
    withhold: Withhold = False,
    format: Annotated[
        Format | None, Option(help="Print the leaderboard in this format, and write nothing.")
    ] = None,
    level: Annotated[float | None, Option(help="With --format: the intervals' level.")] = None,
    simultaneous: Annotated[
        bool,
        Option(
            "--simultaneous",
            help="With --format: give rank intervals that all hold at once, and tiers.",
        ),
    ] = False,
) -> None:
    """Make the report, figures and tables again, for another population if asked. No refit."""
    from humaine.api import load
    from humaine.ranking.intervals import LEVEL

    if format and out:
        raise InputError("--format prints a table, and --out writes a folder. Give one of them.")
    if not format and (simultaneous or level is not None):
        raise InputError("--level and --simultaneous are for a printed table. Add --format.")
    fit = load(results)
    changes = {"allow_unsampled": allow_unsampled or None, "min_group_size": min_group_size}
    fit = replace(fit, spec=fit.spec.updated(**changes)).for_population(population)
    if format:
        board = fit.leaderboard(level=LEVEL if level is None else level, simultaneous=simultaneous)
        _print_leaderboards(fit, board, format, withhold)
        return
    if out is None and not results.is_dir():
        raise InputError(f"{results} is a file. Name its folder, or another with --out.")

    from humaine.report.finding import lead
    from humaine.report.run import write_run
    from humaine.report.withholding import shown_dimensions, withheld_whole

    out = out or results
    write_run(fit, out, all_figures=all_figures, withhold=withhold)
    if fit.provenance.simulated:
        say("These votes are simulated.", style="bold")
    for note in fit.view().notes:
        say(note)
    if reason := withheld_whole(fit):
        warn(reason)
    for name in shown_dimensions(fit):
        say(f"{name}, population {fit.view().name}: {lead(fit, name).headline}.")
    say(f"Wrote {out}. Open {out / 'report.html'}.")


def print_table(
    table: "pd.DataFrame",
    format: Format,
    brief: Callable[["pd.DataFrame"], "pd.DataFrame"],
    caption: Callable[["pd.DataFrame"], str],
) -> None:
    """CSV has every column. Markdown and LaTeX have what `brief` gives, a table to a dimension."""
    from humaine.report.export import latex_table, to_markdown
    from humaine.report.latex_text import escaped
    from humaine.tables import write_csv

    if format == Format.csv:
        write_csv(table, text := io.StringIO(), float_format="%.8g")
        say_data(text.getvalue().rstrip("\n"))
        return
    printed = [
        to_markdown(brief(rows), caption=caption(rows))
        if format == Format.markdown
        else latex_table(brief(rows), 2, escaped(caption(rows)), None)
        for _, rows in table.groupby("dimension", sort=False)
    ]
    say_data("\n".join(printed).rstrip("\n"))


def _print_leaderboards(fit: "Fit", board: "pd.DataFrame", format: Format, withheld: bool) -> None:
    from humaine.report.captions import leaderboard_caption
    from humaine.report.cells import brief
    from humaine.report.outcomes import outcomes
    from humaine.report.withholding import withheld_whole, withhold

    if withheld:
        board = withhold(board, fit)
        if board.empty:
            raise InputError(withheld_whole(fit))
    sign = "~" if format == Format.markdown else "≈"  # A terminal may lack the sign ≈.
    print_table(
        board.assign(simulated=True) if fit.provenance.simulated else board,
        format,
        lambda rows: brief(rows, sign, outcomes(fit, rows["dimension"].iloc[0]).noun),
        lambda rows: leaderboard_caption(fit, rows, sign),
    )
