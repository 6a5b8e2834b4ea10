"""``humaine check``: what a file of votes holds, without fitting it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from humaine.cli.terminal import say, show

if TYPE_CHECKING:
    import pandas as pd

    from humaine.votes import Votes
    from humaine.votes.summary import Summary

_MOST_RATERS = 20


def command(
    votes: Annotated[list[Path], typer.Argument(help="Files of votes.")],
    by: Annotated[str | None, typer.Option(help="Axes, such as age,ethnicity; or none.")] = None,
    within: Annotated[str | None, typer.Option(help="Form groups inside this column.")] = None,
    raters: Annotated[
        list[Path] | None, typer.Option(help="A table of raters to join. May be repeated.")
    ] = None,
    spec: Annotated[Path | None, typer.Option(help="A TOML file of settings.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Of text files, such as cp1252.")] = None,
    since: Annotated[str | None, typer.Option(help="Keep votes from this date or time.")] = None,
    until: Annotated[str | None, typer.Option(help="Keep votes up to this date or time.")] = None,
) -> None:
    """Show what is in a file of votes, and anything odd about it, without fitting."""
    from humaine.spec import as_spec
    from humaine.votes.graph import check_connected
    from humaine.votes.read import read_sources
    from humaine.votes.summary import summarise

    settings = as_spec(spec).updated(
        by=by, within=within, raters=raters or None, encoding=encoding, since=since, until=until
    )
    summary = summarise(read_sources(votes, settings, settings.raters, every_column=True))
    read = summary.votes
    _show_source(read)
    for title, table in (
        ("Dimensions", summary.dimensions),
        ("Items", summary.items),
        ("Groups", summary.groups),
    ):
        if len(table):
            _show_rates(table, title)
    _show_repeats(summary)
    _show_raters(read, summary)
    check_connected(read.frame)
    say("The comparison graph is connected on every dimension: these votes can be fitted.")


def _show_source(votes: "Votes") -> None:
    say(f"Format: {votes.source}", style="bold")
    say("Columns: " + ", ".join(f"{part} = {name}" for part, name in votes.columns.items()))
    kind = "Simulated votes" if votes.simulated else "Votes"
    say(f"{kind}: {len(votes):,}, on {len(votes.frame['item_a'].cat.categories):,} items")
    say()
    if votes.ledger:
        show(votes.ledger_table(), "Ledger")
    else:
        say("Ledger: no vote was left out or changed.\n")


def _show_rates(table: "pd.DataFrame", title: str) -> None:
    rates = tuple(name for name, column in table.items() if column.dtype.kind == "f")
    show(table.assign(**{name: table[name].map("{:.1%}".format) for name in rates}), title, rates)


def _show_repeats(summary: "Summary") -> None:
    if not summary.repeats:
        say("Repeated rows: 0")
    elif summary.repeats_are_telling:
        say(f"Repeated rows: {summary.repeats:,}. To leave them out: [exclude] repeats = true")
    else:
        say(f"Repeated rows: {summary.repeats:,}. With no rater, time or id, that is expected.")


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
            say(f"Raters who {habit}: {flagged:,}. To leave them out: [exclude] {setting}")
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
