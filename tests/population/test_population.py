import json
from pathlib import Path

import pandas as pd
import pytest

from humaine.errors import InputError
from humaine.population import Population, read_population

VERSION_1 = json.loads(Path(__file__).with_name("population_v1.json").read_text())


def test_version_1_opens():
    population = Population.from_dict(VERSION_1)
    assert population.to_frame().to_dict("list") == {
        "plan": ["007", "NA"],
        "age": ["18-34", "35+"],
        "count": [100, 300],
    }
    assert (population.name, population.sources) == ("panel.csv", ("Made up.",))


def test_a_newer_version_is_refused():
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        Population.from_dict(VERSION_1 | {"version": 2})


def test_json_gives_the_same_population_back():
    population = read_population("us+uk")
    stored = json.dumps(population.to_dict(), sort_keys=True, allow_nan=False)
    again = Population.from_dict(json.loads(stored))
    pd.testing.assert_frame_equal(again.table, population.table, check_exact=True)
    assert again == population != read_population("us")
    assert again.sha256 == population.sha256 != read_population("us").sha256


def test_margins_sum_over_the_other_axes():
    cells = {"age": ["young", "young", "old"], "sex": ["f", "m", "f"], "count": [1, 2, 5]}
    assert read_population(pd.DataFrame(cells)).margins().to_numpy().tolist() == [
        ["age", "young", 3 / 8],
        ["age", "old", 5 / 8],
        ["sex", "f", 6 / 8],
        ["sex", "m", 2 / 8],
    ]
