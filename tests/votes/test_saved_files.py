"""Votes, raters and populations as people save them give what clean files give."""

import bz2
import csv
import gzip
import io
import lzma
import unicodedata
import zipfile

import openpyxl
import pyarrow as pa
import pytest

from humaine import InputError, read_population, read_votes
from humaine.spec import Spec
from humaine.votes import prepare
from tests.votes.views import rows, with_columns

VOTES = [
    ["item_a", "item_b", "outcome", "weight", "region"],
    ["Crème, brûlée", "Flan", "a", "0.5", "Québec"],
    ["Flan", "Tarte", "tie", "1.25", "Yukon"],
    ["Tarte", "Flan", "b", "2", "Yukon"],
]
RATERS = [["rater_id", "region", "weight"], ["r1", "Québec", "0.5"], ["r2", "Yukon", "1.25"]]
PEOPLE = [["region", "share"], ["Québec", "0.25"], ["Yukon", "0.75"]]


def votes_in(path, encoding):
    votes = prepare(read_votes(path, encoding=encoding), Spec(by=("region",)))
    return rows(votes, "weight", "region")


def raters_in(path, encoding):
    votes = read_votes(with_columns(rater_id=["r2", "r1"]), raters=path, encoding=encoding)
    return [row[3:] for row in rows(prepare(votes, Spec(by=("region",))), "weight", "region")]


def people_in(path, encoding):
    return read_population(path, encoding).table.to_numpy().tolist()


TABLES = {
    "votes": (VOTES, votes_in, [(*row[:3], float(row[3]), row[4]) for row in VOTES[1:]]),
    "raters": (RATERS, raters_in, [(1.25, "Yukon"), (0.5, "Québec")]),
    "population": (PEOPLE, people_in, [["Québec", 0.25], ["Yukon", 0.75]]),
}


def text(table, cell=str, **dialect):
    file = io.StringIO()
    writer = csv.writer(file, **{"lineterminator": "\n"} | dialect)
    writer.writerows([cell(value) for value in row] for row in table)
    return file.getvalue()


def blank(table):
    return [""] * len(table[0])


STYLES = {
    "clean": text,
    "semicolons": lambda t: text(t, delimiter=";"),
    "decimal commas": lambda t: text(t, delimiter=";").replace(".", ","),
    "quoted decimal commas": lambda t: text(t, lambda cell: cell.replace(".", ",")),
    "tabs": lambda t: text(t, delimiter="\t"),
    "bars": lambda t: text(t, delimiter="|"),
    "byte-order mark": lambda t: "\ufeff" + text(t),
    "mark and quotes": lambda t: "\ufeff" + text(t, quoting=csv.QUOTE_ALL),
    "CRLF": lambda t: text(t, lineterminator="\r\n"),
    "CR": lambda t: text(t, lineterminator="\r"),
    "no last line end": lambda t: text(t).rstrip(),
    "header case": lambda t: text([[name.title().replace("_", " ") for name in t[0]], *t[1:]]),
    "stray spaces": lambda t: text(t, lambda cell: f" {cell}\u00a0"),
    "space before quotes": lambda t: text(t, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "empty lines": lambda t: "\n" + text(t).replace("\n", "\n\n"),
    "empty rows": lambda t: text([*t[:2], blank(t), *t[2:], blank(t)]),
    "title": lambda t: "Tasting, March\n\n" + text(t),
    "padded title": lambda t: text([["Tasting", *blank(t)[1:]], blank(t), *t], delimiter=";"),
    "two rows of headings": lambda t: text([["Details"] * len(t[0]), *t]),
    "separator line": lambda t: "sep=;\n" + text(t, delimiter=";"),
    "empty columns": lambda t: text([["", *row, ""] for row in t]),
    "row numbers": lambda t: text([[str(i or ""), *row] for i, row in enumerate(t)]),
    "decomposed accents": lambda t: unicodedata.normalize("NFD", text(t)),
}


@pytest.fixture(params=TABLES)
def table(request):
    return TABLES[request.param]


@pytest.fixture(autouse=True)
def _weights_of_raters_are_expected(recwarn):
    yield
    assert [w.message for w in recwarn if "sampling weight" not in str(w.message)] == []


def test_styles_of_text(table, save):
    cells, read, expected = table
    found = {name: read(save(style(cells)), "utf-8") for name, style in STYLES.items()}
    assert found == dict.fromkeys(STYLES, expected)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "mac_roman"])
def test_another_encoding_must_be_named(table, save, encoding):
    cells, read, expected = table
    path = save(text(cells), encoding=encoding)
    with pytest.raises(InputError, match='encoding="cp1252"'):
        read(path, "utf-8")
    assert read(path, encoding) == expected


def test_compressed_files(table, tmp_path):
    cells, read, expected = table
    packers = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}
    for suffix, pack in (packers | {"zst": lambda data: pa.compress(data, "zstd")}).items():
        (tmp_path / f"table.csv.{suffix}").write_bytes(pack(text(cells).encode()))
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.writestr("folder/table.tsv", text(cells, delimiter="\t"))
        archive.writestr("__MACOSX/folder/._table.tsv", "")
    assert [read(path, "utf-8") for path in tmp_path.iterdir()] == [expected] * 5


def test_a_workbook_with_a_title_and_notes(table, tmp_path):
    cells, read, expected = table
    book = openpyxl.Workbook()
    book.active.append(["These are notes."])
    sheet = book.create_sheet("Data")
    for row in [["Tasting"], [], *cells]:
        sheet.append([None, *(float(cell) if cell[0].isdigit() else cell for cell in row)])
    book.save(tmp_path / "table.xlsx")
    assert read(tmp_path / "table.xlsx", "utf-8") == expected
