"""Recodes, bands, aliases, filters, periods, exclusions and covariates."""

from pathlib import Path

import pandas as pd
import pytest

from humaine import HumaineWarning, InputError, read_votes
from humaine.spec import Spec, as_spec
from humaine.votes import prepare
from tests.studies import written
from tests.votes.views import EXAMPLES, column, ledger, rows, with_columns

pytestmark = pytest.mark.filterwarnings("error")


def grouped(axis, values, **settings):
    return prepare(read_votes(with_columns(**{axis: values})), Spec(by=(axis,), **settings))


def test_ages_in_years_get_the_papers_bands():
    with pytest.warns(HumaineWarning, match="In 1 of the votes the age is under 18, which is out"):
        votes = grouped("age", ["18", "34.5", "35", "55", "25-34", "65+", "17", "999", "old", ""])
    outside = [entry.reason for entry in votes.ledger if entry.action == "outside the bands"]
    assert outside == ["age is under 18"]
    assert column(votes, "age") == ["18-34", "18-34", "35-54", "55+", "18-34", "55+"] + 4 * [
        "unknown"
    ]
    assert ledger(votes) == {
        "age is under 18": 1,
        "age is not a number of years": 2,
        "age is empty": 1,
    }


def test_bands_on_any_axis():
    votes = grouped("income", [0, 29_999.5, 30_000, 1e6], bands={"Income": [0, 30_000]})
    assert column(votes, "income") == ["0-29999", "0-29999", "30000+", "30000+"]


def test_a_point_that_may_mark_thousands_is_not_guessed_into_a_band():
    with pytest.raises(InputError, match=r"'25\.000' could have a decimal mark"):
        grouped("income", ["25.000", "80.000"], bands={"income": [0, 30_000]})
    assert column(grouped("mark", ["1.125", "3"], bands={"mark": [0, 2]}), "mark") == ["0-1", "2+"]


def test_a_rater_id_that_may_mean_none_gets_a_warning():
    with pytest.warns(HumaineWarning, match="'NA' is taken as one person"):
        assert column(read_votes(with_columns(rater_id=["NA", "r"])), "rater_id") == ["NA", "r"]


def test_a_range_across_two_bands_is_refused():
    with pytest.raises(InputError, match="'30-39' lies across"):
        grouped("age", ["20", "30-39"])


def test_recodes_and_spellings():
    values = ["White", "white ", "White", "MIXED", "Prefer not to say", "DATA_EXPIRED", None]
    votes = grouped("ethnicity", values, recodes={"ethnicity": {"Mixed": "Other"}})
    assert column(votes, "ethnicity") == ["White"] * 3 + ["Other"] + ["unknown"] * 3
    assert len(votes) == 7


def test_a_group_that_may_mean_no_answer_gets_a_warning():
    with pytest.warns(HumaineWarning, match="'NA' is taken as a group"):
        assert column(grouped("region", ["NA", "EU"]), "region") == ["NA", "EU"]


def test_revoked_consent_in_the_votes_themselves():
    votes = grouped("sex", ["f", "CONSENT_REVOKED", "m"])
    assert (column(votes, "sex"), ledger(votes)) == (["f", "m"], {"consent was revoked": 1})


def test_preparing_twice_changes_nothing():
    once = grouped("age", ["20", "", "60"])
    twice = prepare(once, Spec())
    assert (rows(twice, "age"), twice.ledger) == (rows(once, "age"), once.ledger)


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("agee", "did you mean 'age'"),
        ("outcome", "part of a vote"),
        ("blank", "Every vote's blank is unknown"),
        ("all", "marks pooled rows"),
    ],
)
def test_axes_that_cannot_be(by, message):
    votes = read_votes(with_columns(age=[20], blank=[""], all=["x"]))
    with pytest.raises(InputError, match=message):
        prepare(votes, Spec(by=(by,)))


def test_a_setting_that_comes_too_late_is_refused():
    with pytest.raises(InputError, match=r"'aliases'.*read_votes"):
        prepare(read_votes(written("x>y")), Spec(aliases={"x": "z"}))


def test_aliases_merge_items():
    votes = read_votes(written("x>y, z>y, x>z"), aliases={"z": "x"})
    assert rows(votes) == [("x", "y", "a")] * 2
    assert ledger(votes) == {"an item is compared with itself": 1}
    with pytest.warns(HumaineWarning, match="aliases for 'q'"):
        read_votes(written("x>y"), aliases={"q": "x"})


def test_dimensions_merge_by_case_and_recode():
    frame = with_columns(dimension=["Safety", "safety ", "q1"])
    votes = read_votes(frame, recodes={"dimension": {"Q1": "overall"}})
    assert column(votes, "dimension") == ["safety", "safety", "overall"]


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({"keep": {"language": "english"}}, [20, 60]),
        ({"drop": {"language": ["French", ""]}}, [20, 60]),
        ({"keep": {"age": "55+"}, "drop": {"language": "English"}}, [70]),
        ({"keep": {"age": 40}}, [40]),
    ],
)
def test_filters(settings, kept):
    frame = with_columns(language=["English", "French", "english", None], age=[20, 40, 60, 70])
    votes = read_votes(frame, **settings)
    assert column(votes, "age") == kept
    assert sum(ledger(votes).values()) == 4 - len(kept)
    assert column(prepare(read_votes(frame), Spec.parse(settings)), "age") == kept


def test_a_filter_on_a_value_that_nobody_has_gets_a_warning():
    with pytest.warns(HumaineWarning, match="'Frnch', which no vote has"):
        read_votes(with_columns(language=["French"]), drop={"language": "Frnch"})


MOMENTS = pd.to_datetime(
    ["2025-02-28 23:59:59", "2025-03-01 00:00:00", "2025-03-31 23:59:59", "2025-04-01 00:00:00"],
    utc=True,
)


@pytest.mark.parametrize(
    "times",
    [
        MOMENTS,
        MOMENTS.tz_localize(None),
        MOMENTS.tz_convert("Asia/Tokyo").astype(str),
        MOMENTS.strftime("%Y-%m-%dT%H:%M:%SZ"),
        MOMENTS.as_unit("s").astype(int),
        MOMENTS.as_unit("ms").astype(int).astype(str),
        MOMENTS.date,
    ],
)
def test_since_and_until_include_their_days(times):
    frame = with_columns(time=times, rater_id=[*"pqrs"])
    votes = read_votes(frame, since="2025-03-01", until="2025-03-31")
    assert column(votes, "rater_id") == ["q", "r"]
    assert ledger(votes) == {"before 2025-03-01": 1, "after 2025-03-31": 1}


def test_a_date_whose_day_is_not_certain_needs_its_format():
    frame = with_columns(time=["01/02/2025", "02/01/2025", ""])
    with pytest.raises(InputError, match=r"row 0.*'01/02/2025'.*time_format"):
        read_votes(frame, since="2025-02-01")
    votes = read_votes(frame, since="2025-02-01", time_format="%d/%m/%Y")
    assert ledger(votes) == {"the time is empty": 1, "before 2025-02-01": 1}
    assert column(votes, "time") == ["01/02/2025"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"since": "2025-03-01"}, "without a column 'time'"),
        ({"since": "1 March"}, "as in 2025-03-31"),
        ({"encoding": "excel"}, "not an encoding"),
        ({"bands": {"age": [35, 18]}}, "must rise"),
        ({"alias": {}}, "did you mean 'aliases'"),
        ({"exclude": {"one_sided": True}}, "no column 'rater_id'"),
        ({"exclude": {"repeats": True}}, "no rater, time or id"),
        ({"columns": {"outcome": "verdict"}}, "no column 'verdict'"),
    ],
)
def test_settings_that_cannot_apply(settings, message):
    with pytest.raises(InputError, match=message):
        read_votes(written("x>y"), **settings)


def habits():
    outcomes = {"fair": "ab" * 5, "left": "a" * 10, "tied": ["tie"] * 10, "fast": "ba" * 5}
    outcomes["brief"] = "b" * 9
    return pd.concat(
        with_columns(
            outcome=list(chosen),
            rater_id=rater,
            time=[1.7e9 + i * (1 if rater == "fast" else 30) for i in range(len(chosen))],
        )
        for rater, chosen in outcomes.items()
    )


@pytest.mark.parametrize(
    ("exclude", "gone"),
    [
        ({}, set()),
        ({"one_sided": True}, {"left"}),
        ({"one_sided": True, "min_comparisons": 9}, {"left", "brief"}),
        ({"always_tie": True}, {"tied"}),
        ({"faster_than": 2}, {"fast"}),
    ],
)
def test_raters_are_excluded_only_when_asked(exclude, gone):
    votes = read_votes(habits(), exclude=exclude, by="none")
    assert set(habits()["rater_id"]) - set(column(votes, "rater_id")) == gone


def test_repeats_items_and_listed_raters(save):
    frame = written("x>y, x>y, x>y, x>z, y>x").assign(rater_id=[*"ppqqr"])
    ids = save("\ufeffr\r\n\r\n", "ids.txt")
    votes = read_votes(frame, exclude={"repeats": True, "items": "z", "raters": ids})
    assert column(votes, "rater_id") == ["p", "q"]
    assert list(ledger(votes).values()) == [1, 1, 1]


def test_covariates():
    frame = with_columns(length_a=[30, 0], length_b=[10, 0], lead=["0,5", "-1"])
    votes = prepare(read_votes(frame), Spec(covariates=("length", "lead")))
    assert (column(votes, "length"), column(votes, "lead")) == ([0.5, 0], [0.5, -1])


def test_paths_in_a_spec_file_start_from_its_folder(save, tmp_path):
    text = """
        raters = "raters.csv"
        population = "people.csv"
        exclude.raters = "ids.txt"
        labels = [{ file = '%s', on = "conversation_id" }]
    """
    spec = as_spec(save(text % (EXAMPLES / "topics.csv"), "spec.toml")).updated(seed=1)
    paths = [*spec.raters, spec.population, spec.exclude.raters]
    assert paths == [str(tmp_path / name) for name in ("raters.csv", "people.csv", "ids.txt")]
    assert Path(spec.labels[0].file) == EXAMPLES / "topics.csv"
    assert spec.updated(raters="mine.csv").raters == ("mine.csv",)


@pytest.mark.parametrize("name", ["sample", "us", "UK", "us+uk"])
def test_a_named_population_is_no_path(save, name):
    assert as_spec(save(f'population = "{name}"', "spec.toml")).population == name
