"""Tables of labels, such as each conversation's topic, joined on a column of the votes."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from humaine.errors import listing
from humaine.spec.reading import Labels
from humaine.tables import find_column
from humaine.tables.read import load_table
from humaine.tables.table import Wanted
from humaine.votes.joins import attach, match_keys, only
from humaine.votes.layout import PARTS, require_column
from humaine.votes.ledger import Ledger
from humaine.votes.names import renamed, require
from humaine.votes.votes import Votes


def join_labels(
    votes: Votes, labels: Labels, needed: Sequence[str] | None, ledger: Ledger
) -> Votes:
    """The votes with the `needed` columns of a table of labels, or with all its short ones."""
    spec = votes.spec.model_copy(update={"sheet": None})
    on = require(votes, labels.on, f"for joining {labels.file}")
    table = load_table(labels.file, Wanted.named([labels.on], short=True), [labels.on], spec)
    key = require_column(table.header, labels.on, table.name, "labels")
    match = match_keys(votes.frame[on], table.frame[key], table.name)
    ledger.record(votes.frame, match.rows < 0, "kept", f"{labels.on} is not in {table.name}")
    columns = _attributes(renamed(table.frame.drop(columns=key), spec))
    kept = only(columns, None if needed is None else [*needed, *spec.columns])
    frame, conflicts = attach(votes.frame, kept, match, spec, table.name, ledger)
    for column, keys in conflicts.items():
        which = "" if on == "rater_id" else f" ({listing(match.keys.categories[keys], 3)})"
        ledger.warn(
            f"{table.name} gives more than one {column!r} for {keys.sum():,} of the values of "
            f"{labels.on!r}{which}. Their votes have none."
        )
    unread = [column for column in columns if column not in kept]
    return replace(votes, frame=frame, unread=(*votes.unread, *unread))


def _attributes(table: pd.DataFrame) -> pd.DataFrame:
    """The columns that are not parts of a vote, which a label must never overwrite."""
    return table[[column for column in table if not find_column(PARTS, column)]]
