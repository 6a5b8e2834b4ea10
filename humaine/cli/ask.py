"""``humaine ask``: questions of a saved fit, whose answers ``humaine fit`` does not write."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from humaine.cli.terminal import say, say_data, show

if TYPE_CHECKING:
    import pandas as pd

    from humaine.api import Fit

command = typer.Typer(no_args_is_help=True, help="Ask a question of a fit that you have saved.")

Results = Annotated[Path, Argument(help="A folder from `humaine fit`, or a saved fit.")]
By = Annotated[str | None, Option(help="Answer for each group of this axis.")]
Population = Annotated[str | None, Option(help="sample, us, uk, us+uk or a file.")]
Dimension = Annotated[str | None, Option(help="One dimension.", show_default="all")]
Period = Annotated[str | None, Option(help="The period to ask about.", show_default="the latest")]
Level = Annotated[float, Option(help="The probability inside each interval.")]
Csv = Annotated[bool, Option("--csv", help="Print every column, as CSV.")]


@command.command()
def ranks(
    results: Results,
    by: By = None,
    population: Population = None,
    dimension: Dimension = None,
    period: Period = None,
    level: Level = 0.95,
    csv: Csv = False,
) -> None:
    """Give rank intervals that hold for all items at once, and the tiers that follow from them."""
    fit = _load(results, population, period)
    table = fit.leaderboard(by=by, dimension=dimension, level=level, simultaneous=True)
    note = (
        f"With a probability of {100 * level:g}%, every item's rank in a leaderboard is between "
        "its rank_low and its rank_high. Each item is then ahead of every item in a later tier."
    )
    _print(fit, table, ["tier", "rank", "item", "score", "rank_low", "rank_high"], note, csv)


@command.command()
def difference(
    results: Results,
    a: Annotated[str, Argument(help="An item, or a family of items with commas between them.")],
    b: Annotated[str, Argument(help="Another item or family.")],
    by: By = None,
    population: Population = None,
    dimension: Dimension = None,
    period: Period = None,
    level: Level = 0.95,
    csv: Csv = False,
) -> None:
    """Is A better than B?"""
    fit = _load(results, population, period)
    table = fit.difference(
        _family(fit, a), _family(fit, b), by=by, dimension=dimension, level=level
    )
    note = (
        "win is the chance that item_a beats item_b in one vote, a tie counting half, with its "
        f"{100 * level:g}% interval. p_better is the chance that item_a has the higher score."
    )
    _print(fit, table, ["item_a", "item_b", "win", "win_low", "win_high", "p_better"], note, csv)


@command.command()
def change(
    results: Results,
    earlier: Annotated[str, Argument(help="A period, or a dimension.")],
    later: Annotated[str, Argument(help="Another period, or another dimension.")],
    by: By = None,
    population: Population = None,
    dimension: Dimension = None,
    level: Level = 0.95,
    simultaneous: Annotated[
        bool, Option("--simultaneous", help="Give intervals that hold for all items at once.")
    ] = False,
    csv: Csv = False,
) -> None:
    """How did each item's score change between two periods, or between two dimensions?"""
    fit = _load(results, population)
    table = fit.change(
        earlier, later, by=by, dimension=dimension, level=level, simultaneous=simultaneous
    )
    holds = "hold for all items at once" if simultaneous else "hold for each item by itself"
    note = (
        f"change is the score in {later} minus the score in {earlier}, against the items present "
        f"in both. The {100 * level:g}% intervals {holds}."
    )
    columns = ["item", "earlier_score", "later_score", "change", "change_low", "change_high"]
    _print(fit, table, columns, note, csv)


@command.command()
def fragility(
    results: Results,
    a: Annotated[str | None, Argument(help="An item.", show_default="the leader")] = None,
    b: Annotated[str | None, Argument(help="Another item.", show_default="the next")] = None,
    population: Population = None,
    dimension: Dimension = None,
    period: Period = None,
    csv: Csv = False,
) -> None:
    """How few votes, or raters, would have to be lost to reverse two items? It refits to check."""
    fit = _load(results, population, period)
    table = fit.fragility(a, b, dimension=dimension)
    if csv:
        _print_csv(fit, table)
        return
    _say_if_simulated(fit)
    for row in table.to_dict("records"):
        say(
            f"{row['dimension']}, population {row['population']}: {row['item_a']} leads "
            f"{row['item_b']} by {row['lead']:.3g} in score."
        )
        say(_loss_in_words(row, "votes"))
        if fit.facts(row["dimension"]).raters:
            say(_loss_in_words(row, "raters"))


def _loss_in_words(row: dict[Any, Any], unit: str) -> str:
    import pandas as pd

    if pd.isna(row[unit]):
        return f"No set of {unit} was found whose loss reverses them."
    share = 100 * row[f"{unit}_share"]
    return f"A refit without {row[unit]:,} of the {unit} ({share:.2g}%) reverses them."


def _load(results: Path, population: str | None, period: str | None = None) -> "Fit":
    from humaine.api import load

    return load(results).for_period(period).for_population(population)


def _family(fit: "Fit", text: str) -> list[str]:
    """The items that an argument names. An item's own name may have a comma in it."""
    from humaine.tables import label_key

    known = {label_key(item) for name in fit.dimensions for item in fit.facts(name).items}
    return [text] if label_key(text) in known else text.split(",")


def _print(fit: "Fit", table: "pd.DataFrame", columns: list[str], note: str, csv: bool) -> None:
    """These columns of each dimension's rows, after those that tell the groups apart."""
    if csv:
        _print_csv(fit, table)
        return
    _say_if_simulated(fit)
    groups = [name for name in ("within", "axis", "group") if table[name].nunique() > 1]
    for (dimension, population), rows in table.groupby(["dimension", "population"], sort=False):
        show(rows[[*groups, *columns]], title=f"{dimension}, population {population}")
    say(note)


def _print_csv(fit: "Fit", table: "pd.DataFrame") -> None:
    from humaine.tables import write_csv

    text = io.StringIO()
    marked = table.assign(simulated=True) if fit.provenance.simulated else table
    write_csv(marked, text, float_format="%.8g")
    say_data(text.getvalue().rstrip("\n"))


def _say_if_simulated(fit: "Fit") -> None:
    if fit.provenance.simulated:
        say("These votes are simulated.", style="bold")
