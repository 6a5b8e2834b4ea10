"""A matrix of wins, with a row and a column for each item."""

from collections import Counter

import pandas as pd

from humaine.errors import InputError, listing
from humaine.spec import Spec
from humaine.tables import label_key
from humaine.tables.coded import as_labels, from_names, rows_where
from humaine.tables.labels import MAYBE_MISSING
from humaine.tables.table import Table, heads_losers
from humaine.votes.frames import melt
from humaine.votes.layout import Layout
from humaine.votes.ledger import Ledger
from humaine.votes.missing import blank_answers

_TOTALS = ("total", "totals", "grandtotal", "sum", "all")


def as_winners(table: Table, layout: Layout, spec: Spec, ledger: Ledger) -> tuple[Table, Layout]:
    """A matrix of wins, row over column, as a table of winners, losers and counts."""
    names = pd.Series(as_labels(table.frame.iloc[:, 0]), table.frame.index)
    corner, *heads = layout.series
    given = names.dropna().tolist()
    if totals := {name for name in (*heads, *given) if label_key(name) in _TOTALS}:
        ledger.warn(f"In {table.name}, {listing(totals)} is taken as a total, and not as an item.")
    spelling = {label_key(name): name for name in given} | {name: name for name in given}
    items = {h: spelling.get(h) or spelling.get(label_key(h), h) for h in heads if h not in totals}
    excess = Counter(items.values())
    excess.subtract(name for name in given if name not in totals)
    if odd := sorted(name for name, times in excess.items() if times):
        raise InputError(
            f"{table.name} looks like a matrix of wins, but {listing(odd)} does not head exactly "
            "one row and one column. Give each item a row and a column, with the same spelling."
        )
    kept = ~names.isin(totals).to_numpy()
    rows, columns, cells = melt(table.frame[kept], [*items])
    winner = names[kept].iloc[rows]
    loser = from_names(columns, [*items.values()])
    labels = as_labels(blank_answers(cells, spec.missing))
    gap = labels.isna() | rows_where(labels, lambda cell: label_key(cell) in MAYBE_MISSING)
    diagonal = winner.to_numpy(dtype=object) == loser.to_numpy(dtype=object)
    gap |= diagonal & ~rows_where(labels, str.isdigit)  # People fill it with all sorts of marks.
    frame = cells.to_frame("wins").assign(winner=winner.array, loser=loser)[~gap]
    parts = {"winner": "winner", "loser": "loser", "count": "wins"}
    if heads_losers(corner):
        ledger.warn(
            f"The rows of {table.name} are read as the losers, and its columns as the winners, "
            f"because its top left cell says {corner!r}."
        )
        parts |= {"winner": "loser", "loser": "winner"}
    return Table(table.name, frame, tuple(frame)), Layout(layout.source, "winners", parts)
