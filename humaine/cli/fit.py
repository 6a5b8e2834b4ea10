"""``humaine fit``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from humaine.cli.check import (
    Clusters,
    Covariates,
    LargestComponent,
    Missing,
    Period,
    StyleControl,
    Unlisted,
)
from humaine.cli.terminal import refuse, say, warn

if TYPE_CHECKING:
    from humaine.api import Fit

Withhold = Annotated[
    bool,
    Option(
        "--withhold",
        help="Also write tables that omit small groups, as the report does, to public/.",
    ),
]


def command(
    votes: Annotated[list[Path], Argument(help="One or more files of votes.")],
    out: Annotated[Path, Option(help="The folder to write the results to.")],
    by: Annotated[
        str | None,
        Option(
            help="The axes: columns that put raters into groups, such as age,ethnicity; or none."
        ),
    ] = None,
    within: Annotated[
        str | None, Option(help="A column, such as country, inside which the groups are formed.")
    ] = None,
    clusters: Clusters = None,
    covariates: Covariates = None,
    style_control: StyleControl = False,
    period: Period = None,
    lapse: Annotated[
        int | None,
        Option(
            help="Keep ranking an item for this many periods after its last vote.",
            show_default="from the votes",
        ),
    ] = None,
    interactions: Annotated[
        bool | None,
        Option(
            help="Whether to model an interaction between each two axes.",
            show_default="where the votes call for it",
        ),
    ] = None,
    without: Annotated[
        str | None, Option(help="Default terms to leave out, such as pair,position.")
    ] = None,
    smooth: Annotated[
        str | None, Option(help="Axes of numbers to fit as a curve, such as age.")
    ] = None,
    family: Annotated[
        str | None,
        Option(
            help="The likelihood for rankings: pairs, plackett-luce or maxdiff.",
            show_default="from the votes",
        ),
    ] = None,
    items: Annotated[Path | None, Option(help="A table of the items' attributes.")] = None,
    item_covariates: Annotated[
        str | None,
        Option(
            help="The columns of --items to regress skills on, such as size,maker.",
            show_default="all",
        ),
    ] = None,
    judges: Annotated[
        list[Path] | None, Option(help="Verdicts of models, as a guide. Repeat it for more files.")
    ] = None,
    scale: Annotated[str | None, Option(help="elo adds ratings on LMArena's scale.")] = None,
    anchor: Annotated[
        str | None,
        Option(metavar="ITEM=1000", help="Shift the Elo ratings so that one item has this rating."),
    ] = None,
    largest_component: LargestComponent = False,
    unlisted: Unlisted = None,
    missing: Missing = None,
    raters: Annotated[
        list[Path] | None,
        Option(help="A table of the raters' attributes, to join on the rater id."),
    ] = None,
    population: Annotated[
        str | None, Option(help="Whom the results speak for: sample, us, uk, us+uk or a file.")
    ] = None,
    allow_unsampled: Annotated[
        bool,
        Option(
            "--allow-unsampled",
            help="Go on even if over 5% of the population is in groups that have no raters.",
        ),
    ] = False,
    spec: Annotated[
        Path | None, Option(help="A TOML file of settings. A flag overrides the file.")
    ] = None,
    engine: Annotated[
        str | None, Option(help="How to compute the posterior: auto, laplace, variational or nuts.")
    ] = None,
    draws: Annotated[int | None, Option(help="Posterior draws; 4000 by default.")] = None,
    position: Annotated[
        bool, Option("--position", help="Model an advantage for the item shown first.")
    ] = False,
    since: Annotated[str | None, Option(help="Use votes from this date or time.")] = None,
    until: Annotated[str | None, Option(help="Use votes up to this date or time.")] = None,
    encoding: Annotated[
        str | None, Option(help="The encoding of text files, if it is not UTF-8.")
    ] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same files.")] = None,
    held_out: Annotated[
        bool, Option("--held-out", help="Also cross-validate the model with and without each axis.")
    ] = False,
    sensitivity: Annotated[
        bool, Option("--sensitivity", help="Also try other priors, clusters and populations.")
    ] = False,
    tables_only: Annotated[
        bool, Option("--tables-only", help="Write no figures and no report, which is quicker.")
    ] = False,
    withhold: Withhold = False,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 if a check fails.")] = False,
) -> None:
    """Fit votes, print the leaderboard, and write tables, figures and a report."""
    from humaine.api import fit
    from humaine.progress import step
    from humaine.report.run import OUTPUT
    from humaine.spec import as_spec
    from humaine.votes import read_needed

    settings = as_spec(spec).updated(
        by=by,
        within=within,
        clusters=clusters,
        covariates=covariates,
        style_control=style_control or None,
        period=period,
        lapse=lapse,
        largest_component=largest_component or None,
        unlisted=unlisted,
        missing=missing or None,
        raters=raters or None,
        population=population,
        allow_unsampled=allow_unsampled or None,
        engine=engine,
        items=items,
        item_covariates=item_covariates,
        judges=judges or None,
        scale=scale,
        anchor=anchor,
        interactions=interactions,
        without=without,
        smooth=smooth,
        family=family,
        draws=draws,
        position=position or None,
        since=since,
        until=until,
        encoding=encoding,
        seed=seed,
        held_out=held_out or None,
        sensitivity=sensitivity or None,
    )
    OUTPUT.check(out)
    step("Reading the votes")
    read = read_needed(votes, settings, keep_ids=bool(settings.judges))
    for note in read.private_notes:
        warn(note)
    result = fit(read)
    del read  # Ten million votes need not stay in memory while the report is made.
    finish(result, out, tables_only, withhold)
    if strict and (failed := {c.name for c in result.checks() if c.verdict == "fail"}):
        refuse(f"--strict: these checks failed: {', '.join(sorted(failed))}.")
        raise typer.Exit(1)


def finish(fit: "Fit", out: Path, tables_only: bool = False, withhold: bool = False) -> None:
    """Write the results, and print them."""
    from humaine.cli.summary import print_fit
    from humaine.report.run import write_run
    from humaine.votes.ignored import UNUSED

    for line in fit.provenance.warnings:
        if line.startswith(UNUSED):
            say(line)
    write_run(fit, out, tables_only=tables_only, withhold=withhold)
    print_fit(fit)
    then = (
        f"For the report: humaine report {out}" if tables_only else f"Open {out / 'report.html'}."
    )
    say(f"\nWrote {out}. {then}")
