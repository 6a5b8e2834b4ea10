"""``humaine check``: what a file of votes holds, without fitting it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from humaine.cli.careless import show_careless, to_exclude
from humaine.cli.terminal import say, show

if TYPE_CHECKING:
    import pandas as pd

    from humaine.votes import Votes
    from humaine.votes.summary import Summary

_MOST_RATERS = 20
_MOST_ITEMS = 12

# `humaine fit` has these options too.
Clusters = Annotated[
    str | None,
    typer.Option(
        help="Columns of ids that make votes dependent, such as rater_id,prompt_id; or none."
    ),
]
Covariates = Annotated[
    str | None,
    typer.Option(help="Columns that say how the two sides of a vote differ, such as length."),
]
StyleControl = Annotated[
    bool, typer.Option("--style-control", help="Control for length and markdown, as LMArena does.")
]
Period = Annotated[
    str | None,
    typer.Option(
        help="Let skills change by day, week, month, quarter, year, or an ordered column."
    ),
]
Unlisted = Annotated[
    str | None,
    typer.Option(help="Whether the items that a ranking leaves out came last, or were unseen."),
]
Missing = Annotated[
    list[str] | None, typer.Option(help="A code for an empty value, such as 99. May be repeated.")
]
LargestComponent = Annotated[
    bool,
    typer.Option("--largest-component", help="Leave out items that no vote links to the rest."),
]


def command(
    votes: Annotated[list[Path], typer.Argument(help="Files of votes.")],
    by: Annotated[str | None, typer.Option(help="Axes, such as age,ethnicity; or none.")] = None,
    within: Annotated[str | None, typer.Option(help="Form groups inside this column.")] = None,
    clusters: Clusters = None,
    covariates: Covariates = None,
    style_control: StyleControl = False,
    period: Period = None,
    largest_component: LargestComponent = False,
    unlisted: Unlisted = None,
    missing: Missing = None,
    raters: Annotated[
        list[Path] | None, typer.Option(help="A table of raters to join. May be repeated.")
    ] = None,
    spec: Annotated[Path | None, typer.Option(help="A TOML file of settings.")] = None,
    encoding: Annotated[
        str | None, typer.Option(help="The encoding of text files, such as cp1252.")
    ] = None,
    since: Annotated[str | None, typer.Option(help="Keep votes from this date or time.")] = None,
    until: Annotated[str | None, typer.Option(help="Keep votes up to this date or time.")] = None,
) -> None:
    """Show what is in a file of votes, and anything odd about it, without fitting."""
    from humaine.spec import as_spec
    from humaine.votes import split_judges
    from humaine.votes.graph import check_connected
    from humaine.votes.read import read_sources
    from humaine.votes.summary import summarise

    settings = as_spec(spec).updated(
        by=by,
        within=within,
        clusters=clusters,
        covariates=covariates,
        style_control=style_control or None,
        period=period,
        largest_component=largest_component or None,
        unlisted=unlisted,
        missing=missing or None,
        raters=raters or None,
        encoding=encoding,
        since=since,
        until=until,
    )
    everything = read_sources(votes, settings, settings.raters, every_column=True)
    people, judges = split_judges(everything)
    summary = summarise(everything if people is None else people)
    read = summary.votes
    _show_source(read)
    if judges:
        counts = ", ".join(f"{name} ({len(verdicts):,})" for name, verdicts in judges.items())
        say(f"Judges' verdicts{'' if people is None else ', not counted here'}: {counts}\n")
    _show_rates(summary.dimensions, "Dimensions", read)
    _show_items(summary.items, read)
    _show_rates(summary.groups, "Groups", read)
    if not read.ranked:
        _show_repeats(summary)
    _show_raters(read, summary)
    if summary.raters is not None:
        show_careless(read)
    check_connected(read.frame)
    say("The comparison graph is connected on every dimension: these votes can be fitted.")


def _show_source(votes: "Votes") -> None:
    from humaine.votes.ignored import UNUSED, unused_note

    frame = votes.frame
    say(f"Format: {votes.source}", style="bold")
    if votes.columns:
        say("Columns: " + ", ".join(f"{part} = {name}" for part, name in votes.columns.items()))
    say("".join(unused_note(votes)) or f"{UNUSED}none.")
    items = frame["item_a"].cat.categories
    say(f"{votes.noun.capitalize()}: {len(votes):,}, on {len(items):,} items")
    if scale := votes.grades:
        middle = "with" if 0 in scale else "without"
        say(f"Grades: {scale[0]} to {scale[-1]}, {middle} a middle. A positive one favours item_a.")
    if votes.spec.period:
        periods = frame["period"].cat.categories
        say(f"Periods: {len(periods):,}, from {periods[0]} to {periods[-1]}")
    say()
    if votes.ledger:
        ledger = votes.ledger_table()
        show(ledger.assign(examples=[", ".join(e.examples[:3]) for e in votes.ledger]), "Ledger")
    else:
        say("Ledger: no vote was left out or changed.\n")


def _show_items(items: "pd.DataFrame", votes: "Votes") -> None:
    if len(items) <= _MOST_ITEMS:
        _show_rates(items if any(items["note"]) else items.drop(columns="note"), "Items", votes)
        return
    fewest, median, most = items["votes"].quantile([0, 0.5, 1])
    odd = items[items["note"] != ""].sort_values("votes", kind="stable")
    say(f"Each item is in {fewest:,.0f} to {most:,.0f} {votes.noun} (median {median:,.0f}).")
    title = f"Items that need a look: {len(odd):,}"
    if odd.empty:
        say(f"{title}\n")
        return
    more = f" (the {_MOST_ITEMS} with fewest {votes.noun})" if len(odd) > _MOST_ITEMS else ""
    _show_rates(odd.head(_MOST_ITEMS), title + more, votes)


def _show_rates(table: "pd.DataFrame", title: str, votes: "Votes") -> None:
    if table.empty:
        return
    table = table.rename(columns={"votes": votes.noun.removeprefix("simulated ")})
    rates = tuple(name for name, column in table.items() if column.dtype.kind == "f")
    show(table.assign(**{name: table[name].map("{:.1%}".format) for name in rates}), title, rates)


def _show_repeats(summary: "Summary") -> None:
    if not summary.repeats:
        say("Repeated rows: 0")
    elif summary.repeats_are_telling:
        say(f"Repeated rows: {summary.repeats:,}. {to_exclude('repeats = true')}")
    else:
        say(
            f"Repeated rows: {summary.repeats:,}. That is expected, as the votes have no rater, "
            "time or id to tell apart people who agree."
        )


def _show_raters(votes: "Votes", summary: "Summary") -> None:
    if (raters := summary.raters) is None:
        say("Raters: the votes have no rater ids, so each counts as its own rater.")
        return
    say(f"Raters: {len(raters):,}")
    fast = f"{summary.fast_seconds:g}"
    habits = {
        "one_sided": ("always pick one side", "one_sided = true"),
        "always_tie": ("always tie", "always_tie = true"),
        "too_fast": (f"go too fast (under {fast} s a comparison)", f"faster_than = {fast}"),
    }
    for flag, (habit, setting) in habits.items():
        if flag == "too_fast" and summary.no_pace:
            say(f"Raters who go too fast: not known. {summary.no_pace}")
        elif flagged := raters[flag].sum():
            say(f"Raters who {habit}: {flagged:,}. {to_exclude(setting)}")
        elif votes.sided or flag == "too_fast":
            say(f"Raters who {habit}: 0")
    for note in votes.private_notes:
        say(note)
    say()
    if len(odd := raters[raters[list(habits)].any(axis="columns")]):
        odd = odd.sort_values("votes", ascending=False, kind="stable")
        flags = odd[list(habits)].apply(lambda row: ", ".join(row.index[row]), axis="columns")
        columns = ["votes", "a", "tie", "b", *(() if summary.no_pace else ["seconds"])]
        more = f" (the {_MOST_RATERS} with most votes)" if len(odd) > _MOST_RATERS else ""
        table = odd[columns].assign(flags=flags).head(_MOST_RATERS).reset_index()
        show(table, f"Flagged raters{more}")
