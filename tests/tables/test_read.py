import csv
import gzip
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from humaine import InputError, read_votes
from humaine.tables import read_table, records
from humaine.tables.coded import TEXT, as_labels, tidy

pytestmark = pytest.mark.filterwarnings("error")

CELLS = st.text(" ,;|\t\"'\n\\ax1é", max_size=5)
# "Strict Open XML" has other namespaces.
STRICT = "schemas.openxmlformats.org/officeDocument/2006", "purl.oclc.org/ooxml/officeDocument"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def run(content, name="table.csv", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(folder / name, **options)

    return run


def cells(frame):
    return frame.fillna("").to_numpy().tolist()


@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=6), st.sampled_from(",;\t|"))
def test_whatever_the_csv_module_writes_is_read_back(read, rows, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["p", "q", "r"], *rows])
    expected = [tidied for row in rows if any(tidied := [tidy(cell) for cell in row])]
    assert cells(read(file.getvalue(), expect="pqr")) == expected


@given(st.lists(CELLS, min_size=1, max_size=8), st.integers(1, 40), st.booleans())
def test_json_is_read_wherever_its_chunks_end(read, values, chunk, lines):
    objects = [{"p": value, "q": [{"r": None}], "s": -1.5} for value in values]
    text = "\n".join(map(json.dumps, objects)) if lines else json.dumps(objects, indent=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "_CHUNK", chunk)
        found = read(text, "table.json", columns=["p", "s"])
    assert cells(found) == [[tidy(value), "-1.5"] for value in values]


@given(st.lists(st.one_of(st.none(), CELLS), max_size=8), st.sampled_from([0, 400]))
def test_few_labels_and_many_are_tidied_alike(values, others):
    values = values + [f"id{i}" for i in range(others)]
    labels = as_labels(pd.Series(values, dtype=TEXT))
    expected = [tidy(value or "") for value in values]
    assert pd.Series(labels).astype(TEXT).fillna("").tolist() == expected
    assert labels.categories.tolist() == sorted(set(expected) - {""})


@given(st.binary(max_size=40), st.sampled_from(["csv", "json", "xlsx", "parquet", "csv.gz", "zip"]))
def test_any_bytes_are_read_or_refused(read, content, suffix):
    try:
        assert isinstance(read(content, f"table.{suffix}"), pd.DataFrame)
    except InputError as error:
        assert f"table.{suffix}" in str(error)


def test_rows_are_numbered_as_in_a_spreadsheet(read):
    frame = read('"A title\nin two lines"\n\np,q\n1,"two\nlines"\n\n3,4\n')
    assert frame["p"].to_dict() == {4: "1", 6: "3"}


def test_only_the_columns_asked_for(read):
    assert read("P p,q,r\n1,2,3\n", columns=["p_p", "r", "s"]).columns.tolist() == ["P p", "r"]


def test_a_cell_may_hold_a_whole_conversation(read):
    long = "word, " * 900_000 + "end"
    assert cells(read(f'p,q\n"{long}",1\nx,2\n', columns=["q"])) == [["1"], ["2"]]


def test_half_an_emoji_in_json(read):
    assert cells(read(r'{"p": "x\ud83d", "q": "\u00e9"}', "table.jsonl")) == [[r"x\ud83d", "é"]]


@pytest.mark.parametrize("others", [0, 400])
@pytest.mark.parametrize("kind", ["object", "string[python]", "category"])
def test_half_an_emoji_in_a_dataframe(kind, others):
    names = pd.Index(["x\ud83d", "x\ud83e", *map(str, range(others))], dtype=object)
    items = pd.Categorical.from_codes(range(len(names)), names)
    items = pd.Series(items) if kind == "category" else pd.Series(names, dtype=kind)
    frame = pd.DataFrame({"item_a": items, "item_b": "y", "outcome": "a", "note": items})
    frame.columns = pd.Index([*frame.columns[:3], "note\ud83d"], dtype=object)
    assert read_votes(frame).frame["item_a"].tolist()[:2] == [r"x\ud83d", r"x\ud83e"]
    assert read_table(frame)[r"note\ud83d"][0] == r"x\ud83d"


def test_quotes_that_swallow_no_row_are_let_be(read):
    assert cells(read('p,q\n"Hi" she said,1\n"two\nlines",2\n')) == [
        ["Hi she said", "1"],
        ["two\nlines", "2"],
    ]


def test_a_bad_byte_far_into_the_file(read):
    with pytest.raises(InputError, match='encoding="cp1252"'):
        read(b"p,q\n" + b"one,two\n" * 20_000 + b"caf\xe9,x\n")


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()


def zip_with(**settings):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("t.csv", "p,q")
        for name, value in settings.items():
            setattr(archive.getinfo("t.csv"), name, value)
    return file.getvalue()


def workbook_with(old, new):
    openpyxl.Workbook().save(file := io.BytesIO())
    with zipfile.ZipFile(file) as book:
        return zipped(
            **{part: book.read(part).decode().replace(old, new) for part in book.namelist()}
        )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", " \n,,\n", "is empty"),
        ("t.csv", "p,q\n1,2\n1,2,3\n", "row 3 does not line up"),
        ("t.csv", "p,q,r\n1,2,3\n1,2", "row 3 does not line up"),
        ("t.csv", 'p,q\n1,"2\n3,4\n', "row 2 opens a quote"),
        ("t.csv", 'p,q\n"1,2\n3,4\n', "row 2 opens a quote"),
        ("t.tsv", 'p\tq\n1\t"so good\n2\tfine\n3\t"meh\n', "row 2 .* takes in lines 2 to 4"),
        ("t.csv", 'p,q\n"1,2\n"3,4', "row 2 .* takes in lines 2 to 3"),
        ("t.csv", 'p,q\n"1\n",2\n"3,4\n"5,6', "row 3 .* takes in lines 4 to 5"),
        ("t.json", "[]", "is empty"),
        ("t.json", '[{"p": 1}, {"p": 2}', "ends too soon"),
        ("t.jsonl", '{"p": 1}\n{"p": }\n', "record 2 is not valid JSON"),
        ("t.json", '{"p": {"0": 1}, "q": {"0": 2}}', "orient="),
        ("t.json", b'{"p":' * 100_000, "nested too deeply"),
        ("t.json", "[1, 2]", "not a JSON object"),
        ("t.csv.gz", gzip.compress(b"p,q\n1,2\n", mtime=0)[:-9], "Check that the file is complete"),
        ("t.parquet", "p,q\n1,2\n", "what its extension says"),
        ("t.xlsx", "p,q\n1,2\n", "what its extension says"),
        ("t.xlsx", zipped(p="1"), "what its extension says"),
        ("t.xls", "", "Export its data as a table, in CSV or xlsx"),
        ("t.zip", zipped(p="1", q="2"), "holds 2 files"),
        ("t.zip", zip_with(flag_bits=1), "needs a password"),
        ("t.zip", zip_with(compress_type=9), "Unpack it"),
        ("t.xlsx", workbook_with("<workbookView ", '<workbookView x="1" '), "kind of workbook"),
        ("t.xlsx", workbook_with(*STRICT), "kind of workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_refusals(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_what_is_not_a_file(tmp_path):
    for source, message in [
        (tmp_path, "a folder"),
        (tmp_path / "x", "no file"),
        (3, "and not int"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(source)


def test_of_two_likely_sheets_one_must_be_named(tmp_path):
    book = openpyxl.Workbook()
    for title, items in (("March", "xy"), ("April", "xz")):
        sheet = book.create_sheet(title)
        sheet.append(["winner", "loser"])
        sheet.append(list(items))
    book.save(path := tmp_path / "votes.xlsx")
    with pytest.raises(InputError, match="'March', 'April'"):
        read_votes(path)
    assert read_votes(path, sheet="april").frame["item_b"].tolist() == ["z"]


def test_the_csv_modules_limit_is_left_alone(read):
    assert cells(read(f'p,q\n"{"x" * 200_000}",1,\n', columns=["q"])) == [["1"]]
    assert csv.field_size_limit() == 131_072
