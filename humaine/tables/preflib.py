"""PrefLib's files of orders, in which a line such as ``11: 2,{1,3}`` is a ballot and its count."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from humaine.errors import InputError
from humaine.tables.coded import tidy
from humaine.tables.delimited import open_text
from humaine.tables.table import Table, check_rows

SUFFIXES = (".soc", ".soi", ".toc", ".toi")
PLATFORM = "PrefLib"

_NAME = re.compile(r"#\s*ALTERNATIVE NAME ([0-9]+):(.*)")
_VOTERS = re.compile(r"#\s*NUMBER VOTERS:\s*([0-9]+)")
_PLACE = r"[0-9]+|\{[0-9,]*\}"  # One alternative, or several that tie.
_ORDER = re.compile(rf"([0-9]+):((?:{_PLACE})(?:,(?:{_PLACE}))*)")


def read_orders(path: Path, name: str, encoding: str) -> Table:
    """A row for each item of each order, with its ``ranking_id``, ``rank`` and ``count``.

    The list of alternatives is one more order, with a count of 0. It says who could be ranked.
    """
    names: dict[str, str] = {}
    rows: list[tuple[int, str, int, int]] = []
    declared = None
    with open_text(path, encoding) as file:
        for number, line in enumerate(map(tidy, file), 1):
            if found := _NAME.match(line):
                names[found[1]] = tidy(found[2])
            elif found := _VOTERS.match(line):
                declared = int(found[1])
            elif line and not line.startswith("#"):
                rows.extend(_entries(line, number, names, name))
                check_rows(len(rows), name)
    if rows:
        rows.extend((0, item, 1, 0) for item in names.values())
    frame = pd.DataFrame(rows, columns=["ranking_id", "item", "rank", "count"])
    voters = frame.drop_duplicates("ranking_id")["count"].sum()
    if declared not in (None, voters):
        raise InputError(
            f"{name} says that it has {declared:,} voters, but its orders count {voters:,}. "
            "Check that the file is complete, or correct its line NUMBER VOTERS."
        )
    frame.index = pd.Index(frame["ranking_id"].to_numpy(), name=f"{name} line")
    return Table(name, frame, tuple(frame), PLATFORM)


def _entries(
    line: str, number: int, names: dict[str, str], source: str
) -> Iterator[tuple[int, str, int, int]]:
    order = _ORDER.fullmatch("".join(line.split()))
    if not order:
        raise InputError(
            f"{source} line {number}, {line[:40]!r}, is not an order such as '11: 2,1,3'. "
            "PrefLib's files had another form until 2022. If this one is older, download it again."
        )
    for rank, tied in enumerate(re.findall(_PLACE, order[2]), 1):
        for alternative in re.findall("[0-9]+", tied):
            if names and alternative not in names:
                raise InputError(
                    f"{source} line {number} ranks alternative {alternative}, which has no line "
                    "ALTERNATIVE NAME above it. Add that line, or correct the order."
                )
            yield number, names.get(alternative, alternative), rank, int(order[1])
