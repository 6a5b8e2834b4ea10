"""``humaine compare``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from humaine.cli.report import Format, print_table
from humaine.cli.terminal import say, show

if TYPE_CHECKING:
    import pandas as pd

_BRIEF = ["item", "status", "old_rank", "new_rank", "places", "old_score", "new_score", "change"]


def command(
    old: Annotated[Path, Argument(help="The earlier results: a folder, or its posterior.nc.")],
    new: Annotated[Path, Argument(help="The later results.")],
    population: Annotated[
        str | None, Option(help="The population for both fits. By default, that of NEW.")
    ] = None,
    dimension: Annotated[str | None, Option(help="One dimension. By default, all.")] = None,
    format: Annotated[Format | None, Option(help="Print the table in this format.")] = None,
) -> None:
    """Show new items and what moved, with scores against the opponents that both fits share.

    For two fits of the same votes, also say which spec predicts them better.
    """
    from humaine.api import compare, load
    from humaine.api.findings import better_predictions
    from humaine.report.predictions import with_marks

    fits = load(old), load(new)
    table = compare(*fits, population=population, dimension=dimension)
    if format:
        print_table(table, format, lambda rows: with_marks(rows).filter(_BRIEF), _caption)
        return
    for _, rows in table.groupby("dimension", sort=False):
        say(_caption(rows), style="bold")
        for line in _changes(with_marks(rows)):
            say(line)
        say()
        show(
            _readable(with_marks(rows)),
            right=("rank", "was", "places", "score", "before", "change"),
        )
    say("The column places gives the ranks gained among the items that both fits have.")
    say("The fits may share votes, so this describes the change and does not test it.")
    for name in table["dimension"].unique():
        if sentence := better_predictions(fits, (str(old), str(new)), name):
            say(sentence)


def _caption(rows: "pd.DataFrame") -> str:
    from humaine.report.predictions import NOTE

    first, unvoted = rows.iloc[0], "predicted" in rows and bool(rows["predicted"].any())
    return (
        f"{'Simulated data. ' * ('simulated' in rows)}{first['dimension']}, population "
        f"{first['population']}: scores against the {first['opponents']:,} shared items."
        f"{f' {NOTE[:-1]}, in one fit or both.' * unvoted}"
    )


def _changes(rows: "pd.DataFrame") -> list[str]:
    from humaine.errors import in_words

    new, dropped = (rows[rows["status"] == status] for status in ("new", "dropped"))
    moved = rows[rows["places"].fillna(0) != 0].sort_values("places", key=lambda p: -p.abs())
    found = {
        "New": [f"{row.item} (rank {row.new_rank})" for row in new.itertuples()],
        "Dropped": dropped["item"].tolist(),
        "Moved": [f"{row.item} ({row.places:+d})" for row in moved.itertuples()],
    }
    return [f"{kind}: {in_words(names) or 'none'}." for kind, names in found.items()]


def _readable(rows: "pd.DataFrame") -> "pd.DataFrame":
    import pandas as pd

    def text(column: str, form: str) -> list[str]:
        return ["" if pd.isna(value) else format(value, form) for value in rows[column]]

    ends = zip(text("new_score_low", ".2f"), text("new_score_high", ".2f"), strict=True)
    moves = zip(rows["status"], text("places", "+d"), strict=True)
    return pd.DataFrame(
        {
            "rank": text("new_rank", "d"),
            "was": text("old_rank", "d"),
            "item": rows["item"].tolist(),
            "places": [{"": status, "+0": "="}.get(move, move) for status, move in moves],
            "score": text("new_score", ".2f"),
            "95% interval": [f"{low} to {high}" if low else "" for low, high in ends],
            "before": text("old_score", ".2f"),
            "change": text("change", "+z.2f"),
        }
    )
