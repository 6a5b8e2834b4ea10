import pandas as pd
import pytest

from humaine.errors import HumaineWarning, InputError
from humaine.population import read_population, reading

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    def run(text, encoding="utf-8"):
        path = tmp_path / "people.csv"
        path.write_bytes(text.encode(encoding))
        return read_population(path, encoding)

    return run


@pytest.mark.parametrize(
    "text",
    [
        "age,count\nyoung,250\nold,1750\n",
        "age,share\nyoung,0.125\nold,0.875\n",
        "age,share\nyoung,12.5\nold,87.5\n",
        "age,Percent\nyoung,12.5%\nold,87.5 %\n",
        "age;share\r\nyoung;0,125\r\nold;0,875\r\n",
        'age,count\nyoung,250\nold,"1,750"\n',
        "age;count\nyoung;250\nold;1 750\n",
        "age,count\nyoung,0.25\nold,1.75\n",
        "\ufeffOur members, 2025\n\n Count , age \n250, young \n\n1750,old\n,\n",
        "age,count\nyoung,250\nold,1750\nTotal,2000\n",
        "age,count\nAll,2000\nyoung,250\nold,1750\n",
        "age,count\nyoung,250\nold,1750\n,2000\n",
        *(
            f"age,count\n{total},2000\nyoung,250\nold,1750\n"
            for total in (
                "All ages",
                "TOTAL:",
                "Total (all ages)",
                "All usual residents",
                "UK total",
            )
        ),
        "age,percent\nyoung,12.5\nold,87.5\nAll adults 18+,100\n",
        "age,count,share\nyoung,250,13%\nold,1750,88%\n",
    ],
)
def test_a_file_as_people_save_it(read, text):
    population = read(text)
    assert population.table.to_dict("list") == {"age": ["young", "old"], "share": [0.125, 0.875]}
    assert population.name == "people.csv"


def test_labels_stay_text_and_take_their_first_spelling(read):
    table = read("plan,town,count\n007,Zürich,1\n3.10,ZÜRICH,1\nNA,zürich,2\n", "cp1252").table
    assert table["plan"].tolist() == ["007", "3.10", "NA"]
    assert set(table["town"]) == {"Zürich"}


def test_what_groupby_returns():
    people = pd.DataFrame({"age": [20, 20, 20, 61]})
    table = read_population(people.value_counts().to_frame()).table
    assert table.to_dict("list") == {"age": ["20", "61"], "share": [0.75, 0.25]}


def test_what_is_left_out_is_said(read):
    population = read("age,count,share\nyoung,1,25\nold,3,75\ntotal,4,100\n")
    assert population.total == 4
    assert population.assumptions == (
        "The count is used, and the column 'share' is not.",
        "The total in people.csv row 4 is left out.",
    )


def test_rounded_shares_pass_and_others_warn(read):
    assert read("age,share\na,33\nb,33\nc,33\n").table["share"].sum() == pytest.approx(1)
    with pytest.warns(HumaineWarning, match=r"sum to 0\.8.*Is a row missing"):
        population = read("age,share\na,0.2\nb,0.6\n")
    assert population.table["share"].tolist() == pytest.approx([0.25, 0.75])
    assert "rescaled" in population.assumptions[0]


@pytest.mark.parametrize("both", ["Both sexes", "Persons", "Total"])
def test_a_table_with_its_margins_gives_its_cells(read, both):
    rows = ["y,f,1", "y,m,2", f"y,{both},3", "o,f,4", "o,m,5", f"o,{both},9"]
    rows += ["All ages,f,5", "All ages,m,7", f"All ages,{both},12"]
    population = read("\n".join(["age,sex,count", *rows]))
    assert population.to_frame()["count"].tolist() == [1, 2, 4, 5]
    assert population.assumptions == ("The total in people.csv row 4 is left out, as are 4 more.",)


@pytest.mark.parametrize(
    "rows",
    ["A,1\nB,1\nAll other races,2", "Tea,4\nCoffee,4\nBoth,3", "Total abstainer,1\nB,2\nC,4"],
)
def test_groups_that_only_sound_like_totals_stay(read, rows):
    assert len(read(f"kind,count\n{rows}\n").table) == 3


@pytest.mark.parametrize(
    ("first", "groups"), [("Insgesamt,7", 4), ("All usual residents,9", 4), ("Both,7", 3)]
)
def test_what_may_be_a_total_gets_a_warning(read, first, groups):
    with pytest.warns(HumaineWarning, match="as many people as all the others"):
        assert len(read(f"age,count\n{first}\na,1\nb,2\nc,4\n").table) == groups


def test_subtotals_in_another_language_get_a_warning(read):
    rows = "y,f,120 y,m,110 y,Ensemble,230 o,f,250 o,m,225 o,Ensemble,475 Ｔｏｔａｌ,,1410"
    with pytest.warns(HumaineWarning, match="'Ensemble' holds at least as many"):
        assert len(read("\n".join(["age,sex,count", *rows.split()])).table) == 6


def test_a_column_that_says_all_throughout_is_no_total(read):
    assert len(read("sex,age,count\nAll,young,1\nAll,old,1\n").table) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("age,count\n", "no rows"),
        ("count\n5\n", "no axis"),
        ("age,men,women\nyoung,5,6\n", "no column 'count' or 'share', only 'age', 'men', 'women'"),
        ("age,count\nyoung,5\nold,\n", "row 3, the count is empty"),
        ("age,count\nyoung,5\nold,many\n", "row 3, the count 'many' is not a number"),
        ("age,count\nyoung,5\nold,inf\n", "row 3.*not a number"),
        ("age,count\nyoung,5\nold,-666666666\n", "row 3, the count is -666666666"),
        ("age,count\nyoung,250\nold,1.750\n", "row 3.*thousands separator"),
        ("age,share\nyoung,50%\nold,0.5\n", "row 2.*'50%'"),
        ("age,share\nyoung,50%\nold,\n", "row 3, the share is empty"),
        ("age,count\nyoung,0\nold,0\n", "sums to 0"),
        ("age,count\nyoung,5\nold,2\nYoung ,5\n", "row 4, the cell 'young' is listed again"),
        ("age,count\nall,5\nsome,2\nnone,1\n", "row 2, the cell 'all' looks like a subtotal"),
        ("age,sex,count\ny,f,1\ny,m,2\ny,Total,3\no,f,4\no,Total,9\n", "row 6.*not the sum"),
        ("age,count\nAll ages,9\n18-34,2\n35+,5\n", "row 2, the cell 'All ages' looks like"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("name", "message"), [("usa", r"Give us, uk, us\+uk, .* or the path"), ("sample", "no table")]
)
def test_names_that_are_not_tables(name, message):
    with pytest.raises(InputError, match=message):
        read_population(name)


def test_too_many_rows():
    with pytest.raises(InputError, match="the limit is 1,000,000"):
        read_population(pd.DataFrame({"id": range(reading.MAX_CELLS + 1), "count": 1}))
