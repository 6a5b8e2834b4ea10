"""Progress of long work, on standard error, and only where someone is watching."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich import progress
from rich.console import Console

T = TypeVar("T")


def watched() -> bool:
    """Whether standard error is a terminal."""
    return Console(stderr=True).is_terminal


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield the steps under a progress bar that disappears when they are done."""
    if not watched():
        yield from steps
        return
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
    ) as bar:
        yield from bar.track(steps, total=total, description=description)


def announce(text: str) -> None:
    """Say why a wait has just become longer. Whoever is not watching finds it in the result."""
    if watched():
        Console(stderr=True).print(text, markup=False, emoji=False, highlight=False)
