"""Compressed files and pipes, unpacked to a plain file that any reader can seek in."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import pyarrow as pa

from humaine.errors import InputError, listing

MAX_UNPACKED_BYTES = 50 * 10**9

_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.CompressedInputStream(str(path), "zstd"),
}


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[Path, str]]:
    """A plain file with the content of `path`, and the extension that gives its format."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            member = _only_member(archive, path.name)
            with _open(archive, member, path.name) as stream, _copy(stream, path.name) as plain:
                yield plain, Path(member).suffix.lower()
    elif suffix in _OPENERS:
        with _OPENERS[suffix](path) as stream, _copy(stream, path.name) as plain:
            yield plain, Path(path.stem).suffix.lower()
    elif path.is_fifo():
        with path.open("rb") as stream, _copy(stream, path.name) as plain:
            yield plain, suffix
    else:
        yield path, suffix


def _only_member(archive: zipfile.ZipFile, name: str) -> str:
    members = [m for m in archive.namelist() if not m.endswith("/") and "__MACOSX" not in m]
    if len(members) != 1:
        raise InputError(
            f"{name} holds {len(members)} files ({listing(members)}). "
            "Unpack it, and name the files to read."
        )
    return members[0]


def _open(archive: zipfile.ZipFile, member: str, name: str) -> IO[bytes]:
    try:
        return archive.open(member)
    except RuntimeError:  # Windows packs large files as Deflate64, which Python cannot read.
        raise InputError(
            f"{name} needs a password, or is compressed in a way that is not read. "
            "Unpack it, and name the file inside."
        ) from None


@contextmanager
def _copy(stream: IO[bytes], name: str) -> Iterator[Path]:
    with TemporaryDirectory(prefix="humaine-") as folder:
        plain = Path(folder, "table")
        with plain.open("wb") as file:
            while block := stream.read(1 << 20):
                file.write(block)
                if file.tell() > MAX_UNPACKED_BYTES:
                    raise InputError(
                        f"{name} unpacks to more than {MAX_UNPACKED_BYTES / 1e9:g} GB, "
                        "which is the limit. Split it, or save it as Parquet."
                    )
        yield plain
