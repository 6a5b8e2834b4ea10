"""What each command writes to its folder, and the check that none of it replaces other work."""

import json
from os import PathLike
from pathlib import Path

from humaine.errors import InputError, listing

RECORD = "run.json"
TABLES = {
    "annotate": ("verdicts.csv", "labels.csv", "distributions.csv"),
    "safety": ("verdicts.csv", "labels.csv"),  # The labels come later, from `judge review`.
    "pairs": ("verdicts.csv", "votes.csv"),
    "personas": ("personas.csv",),
    "stress": ("transcripts.jsonl", "replies.csv", "rates.csv", "pacing.csv", "votes.csv"),
}


def check_folder(folder: str | PathLike[str], command: str) -> None:
    """Refuse a folder in which `command` would replace files that it did not write.

    A study's export, for one, has people's votes under the name that a judge's would get.
    """
    taken = [name for name in (*TABLES[command], RECORD) if Path(folder, name).exists()]
    if taken and _written_by(folder) != command:
        raise InputError(
            f"{folder} has {listing(taken)} from other work, which this would replace. "
            "Name another folder."
        )


def _written_by(folder: str | PathLike[str]) -> object:
    try:
        record = json.loads(Path(folder, RECORD).read_bytes())
    except (OSError, ValueError):
        return None
    return record.get("command") if isinstance(record, dict) else None
