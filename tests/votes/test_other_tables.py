"""Names of columns in every table, times and periods, populations, and other programs' files."""

import pandas as pd
import pytest

from humaine import HumaineWarning, InputError, read_population, read_votes
from humaine.spec import Spec
from humaine.tables import to_groups
from humaine.votes import prepare, read_items, read_needed, read_verdicts, split_judges
from tests.votes.views import HEAD, column, ledger, rows, with_columns

pytestmark = pytest.mark.filterwarnings("error")


def test_the_spec_names_a_column_of_the_raters():
    raters = pd.DataFrame({"PID": [*"pq"], "wt": [0.5, 2], "weight": [70, 80]})
    names = {"weight": "wt", "rater_id": "PID"}
    votes = read_votes(with_columns(rater_id=[*"qp"]), raters=raters, columns=names, by="none")
    assert column(votes, "weight") == [2, 0.5]


def test_the_spec_names_columns_of_items_judges_and_the_population(save):
    items = save("system,Parameters\nx,7\ny,70\n", "items.csv")
    people = save("Age group,men,persons\n18-54,1,3\n55+,1,1\n", "people.csv")
    judges = with_columns(by_model=["m", "n"])
    names = {"item": "system", "size": "Parameters", "judged_by": "by_model"}
    names |= {"age": "Age group", "count": "persons"}
    spec = Spec.parse({"columns": names, "items": items, "population": str(people)})
    with pytest.raises(InputError, match="no column 'by_model'"):
        read_needed(with_columns(z=[1]), spec)
    assert len(read_needed(with_columns(z=[1]), spec, beside=[judges])) == 1
    assert read_items(items, ["size"], spec)["size"].to_dict() == {"x": 7, "y": 70}
    assert [*split_judges(read_verdicts(judges, spec))[1]] == ["m", "n"]
    table = read_population(people, columns=spec.sources).table
    assert table.set_index("age")["share"].to_dict() == {"18-54": 0.75, "55+": 0.25}


@pytest.mark.parametrize("header", ["model_a,model_b,winner,judge", f"{HEAD},judge_model"])
def test_judges_named_in_another_column_are_not_pooled(save, header):
    verdicts = read_verdicts(save(f"{header}\nx,y,a,big\nx,y,b,small\nx,y,a,big\n"), Spec())
    assert {name: len(own) for name, own in split_judges(verdicts)[1].items()} == {
        "big": 2,
        "small": 1,
    }


def test_verdicts_by_several_raters_get_a_warning():
    with pytest.warns(HumaineWarning, match='judged_by = "annotator"'):
        read_verdicts(with_columns(annotator=["big", "small"]), Spec())


def test_prolifics_simplified_ethnicity_wins():
    export = pd.DataFrame(
        {"Participant id": ["p"], "Ethnicity": "Caribbean", "Ethnicity simplified": "Black"}
    )
    for names, group in (({}, "Black"), ({"ethnicity": "Ethnicity"}, "Caribbean")):
        votes = read_votes(with_columns(rater_id=["p"]), raters=export, columns=names)
        assert column(prepare(votes, Spec(by=("ethnicity",))), "ethnicity") == [group]


@pytest.mark.parametrize("months", [["2021/9", "2023/12"], ["9/2021", "12/2023"]])
def test_months_of_items_are_dates(months):
    years = read_items(pd.DataFrame({"item": [*"xy"], "cutoff": months}), None, Spec())["cutoff"]
    assert years.diff().iloc[1] == pytest.approx(2.25, abs=0.01)


@pytest.mark.parametrize(
    "periods",
    [
        ["4.1", "4.8", "4.9", "4.10", "4.11"],
        ["4.9", "4.10", "5.0"],
        ["v4.9", "v4.10", "v5.1"],
        ["0.25", "0.5", "0.75"],
    ],
)
def test_versions_and_decimals_each_have_their_order(periods):
    votes = read_votes(with_columns(patch=periods[::-1]), period="patch")
    assert votes.frame["period"].cat.categories.tolist() == periods


@pytest.mark.parametrize("periods", [["4.1", "4.10"], ["4.9", "4.11"]])
def test_periods_that_could_be_versions_or_decimals_are_refused(periods):
    with pytest.raises(InputError, match="as decimals, but not as versions"):
        read_votes(with_columns(patch=periods), period="patch")


@pytest.mark.parametrize("form", [None, "%a %b %d %H:%M:%S %Z %Y"])
def test_a_zones_letters(form):
    times = ["Fri Feb 28 15:59:00 PST 2025", "Mon Mar 31 17:00:00 PDT 2025"]
    votes = read_votes(with_columns(time=times), period="month", time_format=form)
    assert column(votes, "period") == ["2025-02", "2025-04"]
    with pytest.raises(InputError, match="IST"):
        read_votes(
            with_columns(time=[times[0].replace("PST", "IST")]), period="day", time_format=form
        )


def test_ages_as_a_census_writes_them():
    ages = [
        "18 and 19 years",
        "20 years",
        "Aged 35 to 54 years",
        "85 years and above",
        "55 or older",
    ]
    groups = to_groups(pd.Series(ages), "age", Spec(bands={"age": (18, 35, 55)}))
    assert groups.tolist() == ["18-34", "18-34", "35-54", "55+", "55+"]


def test_overlapping_ages_are_refused_by_name():
    ages = ["18 to 54 years", "55 to 64 years", "65 years and over", "60 years and over"]
    with pytest.raises(InputError, match="'60 years and over' and '55 to 64 years'"):
        read_population(pd.DataFrame({"age": ages, "count": [7, 2, 3, 4]}))
    touching = pd.DataFrame({"age": ["18-35", "35-55", "18-40"], "country": [*"ppq"], "count": 1})
    assert len(read_population(touching).table) == 3


@pytest.mark.parametrize(
    ("name", "sizes", "total"), [("n", [30, 90], 120), ("pct", [25, 75], None)]
)
def test_the_only_column_of_numbers_holds_the_sizes(name, sizes, total):
    people = read_population(pd.DataFrame({"age": [20, 60], name: sizes}))
    assert (people.table["share"].tolist(), people.total) == ([0.25, 0.75], total)


def test_a_slip_among_those_numbers_is_named():
    with pytest.raises(InputError, match="row 2, the count 'n/a' is not a number"):
        read_population(pd.DataFrame({"sex": [*"fmx"], "n": ["3", "4", "n/a"]}))


PREFLIB = "# NUMBER VOTERS: 5\n" + "".join(
    f"# ALTERNATIVE NAME {i}: {name}\n" for i, name in enumerate(["x", "y, too", "z"], 1)
)


def test_preflibs_orders(save):
    votes = read_votes(save(f"{PREFLIB}3: 2,1,3\n2: {{1, 3}},2\n", "poll.toc"), by="none")
    assert (len(votes), votes.source, prepare(votes, Spec()).warnings) == (5, "PrefLib", ())
    assert rows(votes, "count")[::3] == [("y, too", "x", "a", 3), ("x", "z", "tie", 2)]
    short = save(f"{PREFLIB}5: 3\n", "poll.soi")
    with pytest.raises(InputError, match="line 5 leaves out 'x', 'y, too'"):
        read_votes(short)
    assert column(read_votes(short, unlisted="last"), "item_b") == ["x", "y, too"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("poll.soc", f"{PREFLIB}3: 2,1,3\n", "5 voters, but its orders count 3"),
        ("poll.soc", f"{PREFLIB}5: 2,1,4\n", "alternative 4"),
        ("poll.soc", "3\n1,x\n", "until 2022"),
        ("games.pgn", '[White "x"]\n', r"chess games \(PGN\), in a format that is not read"),
        ("survey.sav", "item_a", "what its extension says"),
        ("survey.rds", "item_a", "what its extension says"),
    ],
)
def test_files_that_are_not_read_say_why(save, name, text, message):
    with pytest.raises(InputError, match=message):
        read_votes(save(text, name))


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_value_labels_name_items_and_leave_ranks_their_numbers(tmp_path, kind):
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = pd.DataFrame({"rater_id": 7.0, "item": [1.0, 2, 3], "rank": [2.0, 1, 8], "sex": 2.0})
    labels = {"item": {1: "x", 2: "y", 3: "z"}, "rank": {1: "Top", 8: "Refused"}, "sex": {2: "f"}}
    path = tmp_path / f"survey.{kind}"
    getattr(pyreadstat, f"write_{kind}")(frame, str(path), variable_value_labels=labels)
    with pytest.raises(InputError, match=r'missing = \["Refused"\]'):
        read_votes(path)
    for code in ("Refused", 8):
        assert rows(read_votes(path, missing=[code]), "rank_b", "rater_id", "sex")[:2] == [
            ("y", "x", "a", 2, "7", "f"),
            ("y", "z", "a", 0, "7", "f"),
        ]


def test_spss_declares_its_missing_codes_and_labels_its_outcomes(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    pyreadstat.write_sav(
        with_columns(outcome=[1.0, 2, 9]),
        str(path := tmp_path / "survey.sav"),
        variable_value_labels={"outcome": {1: "Right", 2: "Left", 9: "No answer"}},
        missing_ranges={"outcome": [9]},
    )
    votes = read_votes(path)
    assert (column(votes, "outcome"), ledger(votes)) == (["b", "a"], {"the outcome is empty": 1})
    assert column(read_votes(path, outcomes={1: "tie", 2: "b"}), "outcome") == ["tie", "b"]


def test_r_files(tmp_path):
    rdata = pytest.importorskip("rdata")
    frame = with_columns(outcome=pd.Categorical(["a", "tie"])).astype(
        {"item_a": "category", "item_b": "category"}
    )
    frame = frame.apply(lambda c: c.cat.set_categories(c.cat.categories.astype(object)))
    frame.columns = frame.columns.astype(object)
    rdata.write_rds(tmp_path / "votes.rds", frame)
    rdata.write_rda(tmp_path / "all.RData", {"pilot": frame[:1], "main": frame})
    with pytest.raises(InputError, match="'pilot', 'main'"):
        read_votes(tmp_path / "all.RData")
    for votes in (
        read_votes(tmp_path / "votes.rds"),
        read_votes(tmp_path / "all.RData", sheet="main"),
    ):
        assert column(votes, "outcome") == ["a", "tie"]
