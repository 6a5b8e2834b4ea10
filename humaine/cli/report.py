"""``humaine report``."""

import io
from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from humaine.cli.fit import Withhold
from humaine.cli.terminal import say, say_data
from humaine.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from humaine.api import Fit


class Format(StrEnum):
    markdown = "markdown"
    latex = "latex"
    csv = "csv"


_LEVEL = {Format.latex: "≈", Format.markdown: "~"}  # Markdown may go to a terminal that lacks ≈.


def command(
    results: Annotated[Path, Argument(help="A folder from `humaine fit`, or a saved fit.")],
    population: Annotated[str | None, Option(help="sample, us, uk, us+uk or a file.")] = None,
    out: Annotated[Path | None, Option(help="Write to this folder, and leave RESULTS.")] = None,
    allow_unsampled: Annotated[
        bool, Option("--allow-unsampled", help="Allow over 5% in groups that have no raters.")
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
) -> None:
    """Make the report, figures and tables again, for another population if asked. No refit."""
    from humaine.api import load
    from humaine.report.withholding import withhold as withhold_from

    if format and out:
        raise InputError("--format prints a table, and --out writes a folder. Give one of them.")
    fit = load(results)
    changes = {"allow_unsampled": allow_unsampled or None, "min_group_size": min_group_size}
    fit = replace(fit, spec=fit.spec.updated(**changes)).for_population(population)
    if format:
        board = fit.leaderboard()
        board = withhold_from(board, fit) if withhold else board
        marked = board.assign(simulated=True) if fit.provenance.simulated else board
        print_table(marked, format, partial(_brief, fit, format), partial(_caption, fit, format))
        return
    if out is None and not results.is_dir():
        raise InputError(f"{results} is a file. Name its folder, or another with --out.")

    from humaine.report.finding import lead
    from humaine.report.run import write_run

    out = out or results
    write_run(fit, out, all_figures=all_figures, withhold=withhold)
    if fit.provenance.simulated:
        say("These votes are simulated.", style="bold")
    for note in fit.view().notes:
        say(note)
    for name in fit.dimensions:
        say(f"{name}, population {fit.view().name}: {lead(fit, name).headline}.")
    say(f"Wrote {out}. Open {out / 'report.html'}.")


def print_table(
    table: "pd.DataFrame",
    format: Format,
    brief: Callable[["pd.DataFrame"], "pd.DataFrame"],
    caption: Callable[["pd.DataFrame"], str],
) -> None:
    """CSV has every column. Markdown and LaTeX have what `brief` gives, a table to a dimension."""
    from humaine.report.export import to_latex, to_markdown
    from humaine.tables import write_csv

    if format == Format.csv:
        write_csv(table, text := io.StringIO(), float_format="%.8g")
        say_data(text.getvalue().rstrip("\n"))
        return
    export = to_markdown if format == Format.markdown else to_latex
    parts = (rows for _, rows in table.groupby("dimension", sort=False))
    say_data("\n".join(export(brief(rows), caption=caption(rows)) for rows in parts).rstrip("\n"))


def _brief(fit: "Fit", format: Format, rows: "pd.DataFrame") -> "pd.DataFrame":
    """One dimension's leaderboard, in the columns that a paper has room for."""
    import numpy as np

    from humaine.ranking import Scope
    from humaine.report.draws import level_with_next
    from humaine.report.histories import left
    from humaine.report.outcomes import outcomes
    from humaine.report.units import unit

    name = rows["dimension"].iloc[0]
    scale, level, gone = unit(fit, name), level_with_next(fit, name, Scope()), left(fit, name)
    values = rows[[scale.name + end for end in ("", "_low", "_high")]]
    table = with_marks(rows)[["rank", "item"]].join(
        [
            values if scale.digits else values.round().astype(int),
            rows[["win_rate", "rank_low", "rank_high", "p_best"]],
        ]
    )
    table["next"] = [*np.where(level, _LEVEL[format], ">"), ""]
    table[f"{outcomes(fit, name).noun}s"] = rows["votes"]
    return table.assign(last_vote=rows["item"].map(gone)) if gone else table


def with_marks(rows: "pd.DataFrame") -> "pd.DataFrame":
    """The rows, with the mark of a prediction on each item that is one."""
    from humaine.report.predictions import MARK

    if "predicted" not in rows:
        return rows
    return rows.assign(item=rows["item"].mask(rows["predicted"], rows["item"] + MARK))


def _caption(fit: "Fit", format: Format, rows: "pd.DataFrame") -> str:
    from humaine.api.describe import counted
    from humaine.errors import in_words
    from humaine.evidence.clusters import plural
    from humaine.report.explanations import APPROXIMATE, is_approximate
    from humaine.report.histories import period_shown
    from humaine.report.methods import population_phrase
    from humaine.report.outcomes import outcomes, split_rankings
    from humaine.report.predictions import marks_note
    from humaine.report.sizes import votes_fitted
    from humaine.report.units import ELO, on_elo, unit

    name = rows["dimension"].iloc[0]
    votes, kinds = outcomes(fit, name), list(map(plural, fit.model(name).dependence.kinds))
    sentences = (
        "Simulated data." * ("simulated" in rows),
        f"Leaderboard of {counted(len(rows), 'item')}"
        f"{f' on {name}' * (fit.dimensions != ('overall',))}"
        f"{f' in {period_shown(fit, name)}' * bool(fit.spec.period)}, from "
        f"{counted(votes_fitted(fit, name), votes.noun)}, for {population_phrase(fit)}.",
        *split_rankings(fit, name),
        f"A score is the points expected from meeting every other item once ({votes.points}), so "
        f"at most {len(rows) - 1:,}. The win rate is its share of that.",
        ELO * on_elo(fit),
        f"Figures are posterior means, with central 95% intervals for {unit(fit, name).name} and "
        f"rank{f', which allow for clusters of {in_words(kinds)}' * bool(kinds)}.",
        "P(best) is the posterior chance that the item has the highest score.",
        f"Under Next, {_LEVEL[format]} says that the 95% interval of its difference from the next "
        "item holds zero.",
        APPROXIMATE * is_approximate(fit, name),
        marks_note(fit, name, rows["item"]),
    )
    return " ".join(filter(None, sentences))
