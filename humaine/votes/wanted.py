"""Which columns of a table of votes are read. Conversations and ids can fill all the memory."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from humaine.spec import Spec
from humaine.tables import column_key, find_column
from humaine.tables.table import Wanted, is_short
from humaine.votes import ids, platforms
from humaine.votes.grades import LEVELS
from humaine.votes.ignored import may_matter
from humaine.votes.layout import (
    IDS,
    OF_SETS,
    PLACES_OR_SLOTS,
    RESULTS,
    SPARE,
    TALLIES,
    VOCABULARY,
    place_number,
    slot_number,
)
from humaine.votes.names import COUNTRY_COLUMNS, needed_columns
from humaine.votes.tasks import TASK, stands_for


class OfVotes(Wanted):
    """The columns that the spec needs, and those that show how the table is to be read."""

    of_votes = True

    def __init__(self, spec: Spec, every_column: bool, keep_ids: bool) -> None:
        named = spec.named_columns
        names = [*VOCABULARY, *platforms.COLUMNS, LEVELS, *needed_columns(spec), *named]
        names += COUNTRY_COLUMNS
        names += [TASK] if spec.sets else []
        super().__init__(names, [*VOCABULARY, *SPARE, *named], every_column)
        self._patterns = [name for name in named if "*" in name]
        self._wins = [*TALLIES[1:], spec.sources.get("wins_a", "wins_a")]
        self._tallies = [*self._wins, "count", spec.sources.get("count", "count")]
        optional = [part for part in IDS if not (keep_ids or ids.is_named(part, spec))]
        self._ids = [name for part in optional for name in IDS[part]]
        self._marks_in_columns = len(spec.ranks or spec.scores) > 1

    def asks_for(self, name: str) -> bool:
        return super().asks_for(name) or any(stands_for(p, name) for p in self._patterns)

    def expected(self, row: Sequence[str]) -> int:
        of_tasks = [cell for cell in row for p in self._patterns if stands_for(p, cell[:200])]
        return super().expected(row) + len(of_tasks)

    def looks_at(self, name: str, sample: Sequence[Any], header: Iterable[str]) -> bool:
        if find_column(SPARE, name) or place_number(name) or may_matter(name):
            return True
        keys = {column_key(column) for column in header}

        def beside(names: Iterable[str]) -> bool:
            return any(column_key(other) in keys for other in names if other)

        telling = (
            beside(self._wins)  # Any number may be a total, or the ties that it leaves over.
            or (beside(PLACES_OR_SLOTS) and find_column(RESULTS, name))
            or (beside(["item"]) and find_column(OF_SETS, name))
            or (beside(["best", "most"]) and slot_number(name))
            or (self._marks_in_columns and re.search("[0-9]", name))
        )
        return bool(telling) and is_short(sample)

    def is_id(self, name: str, header: Iterable[str]) -> bool:
        counted = any(find_column(header, tally) for tally in filter(None, self._tallies))
        return bool(find_column(self._ids, name)) and not (
            self.short or counted or self.asks_for(name)
        )
