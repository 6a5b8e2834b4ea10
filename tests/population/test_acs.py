import json
import logging
import re
import threading
import traceback

import pandas as pd
import pytest
import requests

from humaine.errors import InputError
from humaine.population import census_population, read_population
from humaine.population.acs import band_variables
from tests.population.census_server import KEY, serving

# Made up: the public data at hand has tables B to I, and not B01001 itself.
EVERYONE = {f"B01001_{line:03}E": 12_000_000 for line in range(1, 50)}
MADE_UP = {f"B01001{table}_{line:03}E": 1000 for table in "BDHI" for line in range(1, 32)}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("CENSUS_API_KEY", KEY)
    with serving(EVERYONE | MADE_UP) as server, server.session() as session:
        monkeypatch.setattr(requests, "Session", lambda: session)
        yield server


@pytest.fixture
def refusal(server, caplog):
    """The message that a fetch fails with, having checked that nothing shows the key."""

    def fetch(*args, **options):
        with caplog.at_level(logging.DEBUG), pytest.raises(InputError) as error:
            census_population(*args, **options)
        assert error.value.__context__ is None
        assert KEY not in "".join(traceback.format_exception(error.value)) + caplog.text
        return str(error.value)

    return fetch


def band_of(label):
    youngest = re.match(r"\d+", label)
    age = int(youngest.group()) if youngest else 0
    return None if age < 18 else "18-34" if age < 35 else "35-54" if age < 55 else "55+"


@pytest.mark.parametrize("table", ["B01001", "B01001B", "B01001D", "B01001H", "B01001I"])
def test_bands_are_made_of_the_variables_that_the_bureau_labels_so(real_data, table):
    defined = json.loads((real_data / "acs5_2009_variables_B01001.json").read_text())
    expected = {}
    for name in sorted(name for name in defined if name.startswith(f"{table}_")):
        expected.setdefault(band_of(defined[name]["label"].split("!!")[-1]), []).append(name)
    del expected[None]
    assert band_variables(table) == expected


def test_the_nation_from_real_estimates(server, real_data, caplog):
    real = pd.read_csv(real_data / "us_acs1_2022_B01001B-I.csv")
    server.values = EVERYONE | dict(zip(real["variable"], real["estimate"], strict=True))
    with caplog.at_level(logging.DEBUG):
        population = census_population(year=2022)

    counts = population.to_frame().pivot(index="age", columns="ethnicity", values="count")
    expected = real.groupby(["table", real["label"].map(band_of)])["estimate"].sum()
    for group, table in {"Asian": "D", "Black": "B", "Hispanic": "I", "White": "H"}.items():
        assert counts[group].to_dict() == expected[f"B01001{table}"].to_dict()
    assert counts.sum(axis=1).tolist() == [lines * 12_000_000 for lines in (12, 8, 18)]
    assert {(path, query["for"]) for path, query in server.queries} == {
        ("/data/2022/acs/acs1", "us:1")
    }
    assert "count in both groups" in " ".join(population.assumptions)
    assert "key=(key)" in caplog.text and KEY not in caplog.text + json.dumps(population.to_dict())


def test_the_command_writes_a_population_file(server, cli, tmp_path):
    out = tmp_path / "ohio.csv"
    run = cli("population", "census", "--state", "oh", "--survey", "acs5", "--out", out)
    assert run.status == 0 and "5-year estimates for Ohio" in run.out
    assert KEY not in run.out + run.err
    assert server.queries[0][0].endswith("/acs/acs5")
    saved = read_population(out).to_frame()
    assert saved.iloc[3].tolist() == ["US", "18-34", "Other", 12 * 12_000_000 - 4 * 8 * 1000]


@pytest.mark.parametrize(
    ("state", "fips"), [("new  york", "36"), ("DC", "11"), ("6", "06"), ("06", "06")]
)
def test_no_rows_for_a_state(server, refusal, state, fips):
    server.script = lambda query: (204, "")
    assert "has no rows for this place" in refusal(state)
    assert server.queries[0][1]["for"] == f"state:{fips}"


def test_a_wrong_key(refusal, monkeypatch):
    monkeypatch.setenv("CENSUS_API_KEY", KEY + "0")
    assert "rejected the key. Set CENSUS_API_KEY" in refusal()


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (302, "/missing_key.html", "when no key reaches it"),
        (400, "error: 'get' is limited to 50 variables", "(400): \"error: 'get' is limited to 50"),
        (400, f"error: bad request ?key={KEY}", "key=(key)"),
        (404, "<html>Not Found</html>", "has no acs1 for 2022 (404)"),
        (503, f"<html>{KEY}</html>", "status 503. Try again later"),
        (200, "<html>Down for maintenance</html>", "not a table"),
        (200, "[]", "not a table"),
        (200, '{"error": 1}', "not a table"),
        (200, '[["us"], ["1"]]', "no number for B01001_007E"),
    ],
)
def test_each_reply_has_a_clear_error(server, refusal, status, body, message):
    server.script = lambda query: (status, body)
    assert message in refusal(year=2022)


def test_an_unknown_variable(server, refusal):
    del server.values["B01001_031E"]
    assert "unknown variable 'B01001_031E'" in refusal()


@pytest.mark.parametrize("value", [-666666666, -888888888, -999999999, None])
def test_a_withheld_count_is_refused_naming_the_cell(server, refusal, value):
    server.values["B01001D_027E"] = value
    given = "no number" if value is None else f"the code {value}"
    assert f"{given} for B01001D_027E (Asian, 35-54)" in refusal()


def test_a_negative_remainder_is_refused(server, refusal):
    server.values["B01001I_013E"] = 18 * 12_000_000
    assert re.search(r"At age 55\+.* exceed the total by 31,000", refusal())


def test_a_server_that_does_not_answer(server, refusal):
    done = threading.Event()
    server.script = lambda query: (done.wait(10), (204, ""))[1]
    try:
        assert "did not answer in 0.05 seconds" in refusal(timeout=0.05)
    finally:
        done.set()


def test_a_server_that_hangs_up(server, refusal):
    def hang_up(query):
        raise ConnectionError

    server.script, server.handle_error = hang_up, lambda *_: None
    assert "Cannot reach the Census API" in refusal()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"year": 2020}, "There is no acs1 for 2020. Choose one of 2005"),
        ({"year": 2008, "survey": "acs5"}, "Choose one of 2009"),
        ({"survey": "sf1"}, "Choose acs1 or acs5"),
        ({"state": "*"}, "no state '*'"),
        ({"timeout": 0}, "above 0"),
    ],
)
def test_bad_options_are_refused_before_any_request(server, refusal, options, message):
    assert message in refusal(**options)
    assert not server.queries


@pytest.mark.parametrize(("key", "message"), [(" ", "needs a key"), (f'"{KEY}"', "only letters")])
def test_the_command_without_a_usable_key(server, cli, monkeypatch, key, message):
    monkeypatch.setenv("CENSUS_API_KEY", key)
    run = cli("population", "census")
    assert run.status == 2 and message in run.err and KEY not in run.err
