"""A selector on disk: JSON Lines, with its items and settings first and then its events."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from humaine.errors import InputError
from humaine.pairing.events import Event, decode_event, decode_line, encode_event, encode_line
from humaine.pairing.settings import PairSettings
from humaine.writing import write_bytes


def write_log(
    path: str | PathLike[str], items: Sequence[str], settings: PairSettings, events: Sequence[Event]
) -> None:
    """Write the file whole or not at all."""
    header = {
        "kind": "selector",
        "items": items,
        "settings": settings.model_dump(),
        "events": len(events),
    }
    lines = [encode_line(header), *map(encode_event, events)]
    write_bytes(path, "".join(f"{line}\n" for line in lines).encode())


def read_log(path: str | PathLike[str]) -> tuple[list[str], PairSettings, list[Event]]:
    """The items, settings and events that `write_log` wrote."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not a saved pair selector: it is not UTF-8 text.") from None
    # Not `splitlines`, which would also split at Unicode's separators inside a name.
    first, *rest = [line for line in text.split("\n") if line.strip()] or [""]
    try:
        header = decode_line(first)
        events = [decode_event(line) for line in rest]
    except InputError as error:
        raise InputError(f"Cannot load {path}. {error}") from None
    if header["kind"] != "selector" or not {"items", "settings", "events"} <= header.keys():
        raise InputError(f"{path} is not a saved pair selector: its first line lists no items.")
    if len(events) != header["events"]:
        raise InputError(
            f"{path} holds {len(events):,} events, and was saved with {header['events']}. "
            "Restore it from a whole copy."
        )
    return header["items"], PairSettings.parse(header["settings"], str(path)), events
