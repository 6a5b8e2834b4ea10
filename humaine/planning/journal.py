"""Finished replications on disk, a line each, so that a plan can resume."""

import json
from pathlib import Path

from humaine.errors import InputError
from humaine.planning.design import Design
from humaine.planning.replication import Row

FORMAT_VERSION = 1


class Journal:
    """The replications of one design. Other designs in the same folder have files of their own."""

    def __init__(self, folder: Path, design: Design) -> None:
        self.path = folder / "replications" / f"{design.fingerprint}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def read(self) -> dict[int, list[Row]]:
        """The rows of each finished replication, by its number."""
        finished = {}
        for line in self.path.read_bytes().splitlines() if self.path.exists() else ():
            try:
                entry = json.loads(line)
                if entry["version"] <= FORMAT_VERSION:
                    finished[entry["rows"][0]["replication"]] = entry["rows"]
                    continue
            except (ValueError, LookupError, TypeError):
                continue  # Cut short by a crash. That replication simply runs again.
            raise InputError(
                f"{self.path} has format version {entry['version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade humaine, or use another folder."
            )
        return finished

    def add(self, rows: list[Row]) -> None:
        # The line break comes first, so that a line cut short cannot spoil the next.
        with self.path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps({"version": FORMAT_VERSION, "rows": rows}))
