"""Takes an erased participant out of an export, which otherwise stays as it was."""

import hashlib
import json
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pandas as pd

from humaine.study.export import OUTPUT
from humaine.tables.write import unguard, write_csv
from humaine.writing import whole_file, write_bytes

_FILES = (
    "votes.csv",
    "participants.csv",
    "conversations.jsonl",
    "approvals*.txt",
    "submissions*.txt",
)


@dataclass
class Struck:
    """What came of striking someone from a folder.

    Attributes
    ----------
    files
        The files that were written again without them.
    left
        The files that still hold one of their ids, each with the reason.
    """

    files: list[str] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)


def ids_in(folder: Path, name: str) -> tuple[str, list[str]] | None:
    """A rater's id as an export spells it, and their submission's, if its tables have them."""
    for table in ("participants.csv", "votes.csv"):
        with suppress(OSError, ValueError, KeyError):  # `strike` reports a file that is unreadable.
            rows = _read(folder / table)
            exactly = rows[rows["rater_id"] == name]
            alike = rows[rows["rater_id"].str.casefold() == name.casefold()]
            theirs = exactly if len(exactly) else alike
            if theirs["rater_id"].nunique() == 1:
                submissions = filter(None, theirs.get("submission_id", ()))
                return theirs["rater_id"].iloc[0], list(submissions)
    return None


def strike(folder: Path, name: str, submissions: Collection[str]) -> Struck:
    """Write an export's files again without this rater. Doing it twice does no harm.

    A file that someone has edited or added is theirs, so it is only searched for the ids.
    """
    kept = folder / OUTPUT.record
    record = _record(kept)
    checksums = record.get("sha256", {})  # Release 0.1.0 kept none.
    ids = {name, *submissions}
    struck = Struck()
    # The participants go last, since a second attempt finds the ids there.
    for file in sorted(folder.iterdir(), key=lambda file: file.name == "participants.csv"):
        exported = any(fnmatch(file.name, pattern) for pattern in _FILES)
        try:
            if not file.is_file() or file == kept:
                continue
            if not exported or checksums.get(file.name) not in (None, _checksum(file)):
                if _mentions(file, ids):
                    struck.left[file.name] = "it was edited" if exported else "it is not humaine's"
            elif _strike_from(file, name, ids):
                struck.files.append(file.name)
                if file.name in checksums:
                    checksums[file.name] = _checksum(file)
                    write_bytes(kept, f"{json.dumps(record, indent=2)}\n".encode())
        except OSError as error:
            struck.left[file.name] = str(error.strerror)
        except (ValueError, KeyError):
            if _mentions(file, ids):
                struck.left[file.name] = "it cannot be read as an export's"
    return struck


def _record(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _mentions(file: Path, ids: Collection[str]) -> bool:
    text = file.read_bytes().decode(errors="replace").replace("\x00", "")  # UTF-16 has those.
    any_id = "|".join(map(re.escape, ids))
    return bool(re.search(rf"(?<![\w-])(?:{any_id})(?![\w-])", text, re.IGNORECASE))


def _read(file: Path) -> pd.DataFrame:
    return unguard(pd.read_csv(file, dtype=str, keep_default_na=False))


def _strike_from(file: Path, name: str, ids: Collection[str]) -> bool:
    """Write one file again without the rater's rows or lines. False if it had none."""
    if file.suffix == ".csv":
        table = _read(file)
        theirs = table["rater_id"] == name
        if theirs.any():
            with whole_file(file) as draft:
                write_csv(table[~theirs], draft)
        return bool(theirs.any())

    def is_theirs(line: bytes) -> bool:
        if file.suffix == ".jsonl":
            return json.loads(line)["rater_id"] == name
        return line.decode().strip() in ids

    lines = file.read_bytes().splitlines(keepends=True)
    others = [line for line in lines if not is_theirs(line)]
    if len(others) < len(lines):
        write_bytes(file, b"".join(others))
    return len(others) < len(lines)
