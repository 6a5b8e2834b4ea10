"""The folder that a run writes, whole or not at all."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from humaine.errors import InputError

RECORD = "run.json"


@contextmanager
def staged(folder: str | PathLike[str]) -> Iterator[Path]:
    """Yield a scratch folder, whose files replace the earlier run's in `folder` at the end.

    If anything fails or is interrupted before then, `folder` stays as it was. Files that no run
    wrote are never touched.
    """
    folder = Path(folder)
    refuse_unless_folder(folder)
    created = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(dir=folder, prefix=".writing-") as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            yield new
            _swap(folder, new, old)
    finally:
        if created and not any(folder.iterdir()):
            folder.rmdir()


def refuse_unless_folder(folder: Path) -> None:
    """Refuse a place for results that is a file."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")


def files_in(folder: Path) -> list[str]:
    """The files under `folder`, by their relative paths."""
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def _earlier_files(folder: Path) -> set[str]:
    """What the earlier run says that it wrote, of what is really in the folder."""
    try:
        names = json.loads((folder / RECORD).read_bytes())["files"]
        inside = (
            name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())
        )
        return {name for name in inside if (folder / name).is_file()}
    except (OSError, ValueError, KeyError, TypeError):
        return set()


def _swap(folder: Path, new: Path, old: Path) -> None:
    fresh = files_in(new)
    replaced = {name for name in fresh if (folder / name).is_file()} | _earlier_files(folder)
    moves = [(folder / name, old / name) for name in sorted(replaced)]
    moves += [(new / name, folder / name) for name in fresh]
    with ExitStack() as undo:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            undo.callback(_put_back, target, source)
            source.replace(target)
        undo.pop_all()
    for emptied in sorted(
        {up for name in replaced for up in Path(name).parents[:-1]}, reverse=True
    ):
        with suppress(OSError):  # It is not empty.
            (folder / emptied).rmdir()


def _put_back(target: Path, source: Path) -> None:
    if not source.exists():
        target.replace(source)
