"""One way in for every table, whatever its format."""

import hashlib
import lzma
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TypeAlias
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
from xopen import xopen

from humaine.errors import InputError, listing, option
from humaine.spec.reading import Reading
from humaine.tables import preflib, statistical
from humaine.tables.binary import read_parquet, read_workbook
from humaine.tables.coded import TEXT, as_labels, relabel, tidy
from humaine.tables.delimited import read_delimited
from humaine.tables.nested import with_fields
from humaine.tables.records import read_records
from humaine.tables.table import SAMPLE_ROWS, Table, Wanted, check_rows, heads_losers, is_matrix

Source: TypeAlias = str | PathLike[str] | pd.DataFrame

MAX_UNPACKED_BYTES = 50 * 10**9

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
# Formats that would otherwise be taken for broken CSV.
_NOT_READ = {
    "a record of chess games (PGN)": (".pgn",),
    "a record of a game of Go (SGF)": (".sgf",),
    "a chess tournament report (TRF)": (".trf",),
    "a Pabulib election": (".pb",),
    "a file of ballots (BLT)": (".blt",),
    "a kind of PrefLib file without orders": (".cat", ".wmd"),
    "the design of a Qualtrics survey, without its answers": (".qsf",),
    "a SAS transport file or catalogue": (".xpt", ".sas7bcat"),
    "a spreadsheet": (".xls", ".xlsb", ".ods", ".numbers"),
    "a document": (".pdf", ".doc", ".docx", ".html", ".htm", ".xml"),
    "a database": (".sqlite", ".sqlite3", ".db", ".duckdb", ".mdb", ".accdb"),
    "a file of arrays": (".pkl", ".pickle", ".npy", ".npz", ".mat", ".h5", ".arrow", ".feather"),
    "an archive": (".tar", ".tgz", ".7z", ".rar"),
}
_DAMAGE = (pa.ArrowException, BadZipFile, EOFError, lzma.LZMAError, zlib.error, ParseError)


def read_table(
    source: Source,
    *,
    encoding: str = "utf-8",
    columns: Iterable[str] | None = None,
    expect: Iterable[str] = (),
) -> pd.DataFrame:
    """Read a table of any kind that ``docs/formats.md`` lists, or tidy a DataFrame.

    Parameters
    ----------
    source
        A path or a DataFrame.
    encoding
        The encoding of a text file.
    columns
        Read only these, whatever their case and spacing. One that is absent is no error.
    expect
        Column names that tell the header from a title above it.

    Returns
    -------
    DataFrame
        Text as it is spelled, less the spaces around it, with empty cells missing and empty rows
        gone. Nested values become JSON. Only sources whose columns have types, such as Parquet,
        give columns that are not text. The index numbers the rows as the source does, which lets
        `to_numbers` say where a bad value is.
    """
    columns = None if columns is None else tuple(columns)
    wanted = Wanted(columns, (*expect, *(columns or ())), short=False)
    frame = load_table(source, wanted, Reading.parse({"encoding": encoding}).encoding).frame
    for name, column in frame.items():
        if column.dtype.kind == "O":
            frame[name] = pd.Series(as_labels(column), frame.index).astype(TEXT)
    return frame


def load_table(source: Source, wanted: Wanted, encoding: str, sheet: str | None = None) -> Table:
    """Read the wanted columns of a source, less its empty rows. Text is not yet tidy."""
    if isinstance(source, pd.DataFrame):
        table = _from_frame(source, wanted)
    elif isinstance(source, str | PathLike):
        table = _from_file(Path(source), wanted, encoding, sheet)
        pa.default_memory_pool().release_unused()  # Arrow holds on to what it needed to decode.
    else:
        raise InputError(
            f"A table must be a path or a pandas DataFrame, and not {type(source).__name__}."
        )
    return with_fields(replace(table, frame=_without_empty_rows(table.frame)), wanted)


def file_hash(path: str | PathLike[str]) -> str:
    """The SHA-256 of a file's bytes."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _from_frame(frame: pd.DataFrame, wanted: Wanted, name: str = "The DataFrame") -> Table:
    if frame.columns.empty:
        raise InputError(f"{name} is empty. Give it columns and rows.")
    check_rows(len(frame), name)
    names = [*map(str, frame)]
    if wanted.may_be_matrix(names) and is_matrix(names, frame.index[:SAMPLE_ROWS]):
        corner = "losers" if heads_losers(frame.index.name) else ""
        frame = frame.set_axis(names, axis="columns").reset_index(names=corner)
    levels = [level for level in frame.index.names if level is not None and level not in frame]
    if wanted.keys and any(wanted.asks_for(str(level)) for level in levels):
        frame = frame.reset_index(levels)
    header = [tidy(str(column)) for column in frame.columns]
    samples = frame.iloc[:SAMPLE_ROWS].to_numpy(dtype=object).T
    chosen = wanted.choose(header, samples, name)
    frame = frame.iloc[:, chosen].set_axis([header[i] for i in chosen], axis="columns")
    return Table(name, frame.set_axis(pd.RangeIndex(len(frame), name="row")), tuple(header))


def _from_file(path: Path, wanted: Wanted, encoding: str, sheet: str | None) -> Table:
    name = path.name
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the files in it, as in {path / '*.parquet'}.")
    try:
        with _unpacked(path) as (plain, suffix):
            return _in_format(plain, suffix, name, wanted, encoding, sheet)
    except UnicodeError:
        raise InputError(
            f"{name} is not text in {encoding}. Save it again as UTF-8, or name its encoding. "
            f"Excel on Windows saves CSV in {option('encoding', 'cp1252')} in western languages, "
            f'and "Unicode text" in {option("encoding", "utf-16")}.'
        ) from None
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check its name and folder.") from None
    except (OSError, *_DAMAGE) as error:
        if isinstance(error, MemoryError):
            raise
        cause = str(getattr(error, "strerror", None) or error).strip().rstrip(".")
        raise InputError(
            f"Cannot read {name}: {cause}. Check that the file is complete, and that it is what "
            "its extension says."
        ) from None


def _in_format(
    path: Path, suffix: str, name: str, wanted: Wanted, encoding: str, sheet: str | None
) -> Table:
    for kind, suffixes in _NOT_READ.items():
        if suffix in suffixes:
            raise InputError(
                f"{name} is {kind}, in a format that is not read. Export its data as a table, "
                "in CSV or xlsx."
            )
    if suffix in (".parquet", ".pq"):
        return read_parquet(path, name, wanted)
    if suffix in (".xlsx", ".xlsm"):
        return read_workbook(path, name, wanted, sheet)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return read_records(path, name, encoding, wanted)
    if suffix in preflib.SUFFIXES:
        return preflib.read_orders(path, name, encoding)
    if suffix in statistical.READERS:
        return _with_labels(*statistical.read_labelled(path, suffix), wanted, name)
    if suffix in statistical.R_FILES:
        return _with_labels(statistical.read_r(path, name, suffix, sheet), {}, wanted, name)
    return read_delimited(path, name, encoding, wanted)


def _with_labels(
    data: pd.DataFrame, labels: statistical.ValueLabels, wanted: Wanted, name: str
) -> Table:
    """A statistics package's table, with labels in place of the codes that have one."""
    table = _from_frame(data, wanted, name)
    frame = table.frame.set_axis(pd.RangeIndex(1, len(table.frame) + 1, name=f"{name} row"))
    codes = frame[[column for column in labels if column in frame]]
    for column in codes:
        coded = as_labels(codes[column])
        frame[column] = relabel(coded, ({c: c for c in coded.categories} | labels[column]).get)
    return replace(table, frame=frame, codes=codes if labels else None)


@contextmanager
def _unpacked(path: Path) -> Iterator[tuple[Path, str]]:
    """A plain file that a reader can seek in, and the extension that gives its format."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        stream = _only_member(path)
        inner = Path(stream.name)
    elif suffix in _COMPRESSED:
        stream = xopen(path, "rb", threads=0)
        inner = path.with_suffix("")
    elif path.is_fifo():
        stream = path.open("rb")
        inner = path
    else:
        yield path, suffix
        return
    with stream, TemporaryDirectory(prefix="humaine-") as folder:
        plain = Path(folder, "table")
        with plain.open("wb") as file:
            while file.write(stream.read(1 << 20)):
                if file.tell() > MAX_UNPACKED_BYTES:
                    raise InputError(
                        f"{path.name} unpacks to more than {MAX_UNPACKED_BYTES / 1e9:g} GB, "
                        "which is the limit. Split it, or save it as Parquet."
                    )
        yield plain, inner.suffix.lower()


def _only_member(path: Path) -> IO[bytes]:
    with ZipFile(path) as archive:
        members = [m for m in archive.namelist() if not m.endswith("/") and "__MACOSX" not in m]
        fault = f"holds {len(members)} files ({listing(members)})"
        try:
            if len(members) == 1:
                return archive.open(members[0])
        except RuntimeError:  # Windows packs large files as Deflate64, which Python cannot read.
            fault = "needs a password, or is compressed in a way that is not read"
    raise InputError(f"{path.name} {fault}. Unpack it, and name the files to read.")


def _without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    # A record of JSON that lacks every wanted key is not empty, and must not vanish unseen.
    if frame.empty or frame.index.name.endswith(" record"):
        return frame
    # One column nearly always settles it, and one that is not plain text does so quickly.
    columns = sorted((column for _, column in frame.items()), key=lambda c: c.dtype == TEXT)
    first = columns[0]
    empty = np.flatnonzero((as_labels(first) if first.dtype.kind == "O" else first).isna())
    for column in columns[1:]:
        empty = empty[as_labels(column.iloc[empty]).isna()] if len(empty) else empty
    return frame.take(np.delete(np.arange(len(frame)), empty)) if len(empty) else frame
