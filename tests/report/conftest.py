import warnings

import pandas as pd
import pytest

import humaine
from tests.report.names import AWKWARD, SMALL_GROUP
from tests.studies import study


@pytest.fixture(scope="session")
def customers():
    cells = [(age, region) for age in ("young", "middle", "old") for region in ("north", "south")]
    table = pd.DataFrame([*cells, ("old", SMALL_GROUP)], columns=["age", "region"])
    return table.assign(count=[10, 10, 20, 20, 80, 59, 1])


@pytest.fixture(scope="session")
def fit(customers):
    """Two dimensions. Age matters and region does not; three raters form a group of their own."""
    parts = {
        name: study(seed, raters=600, each=6, tau={"age": 0.45, "region": 0}).assign(dimension=name)
        for seed, name in enumerate(["overall", "tone <i>$x$"])
    }
    votes = pd.concat(parts.values(), ignore_index=True).astype(str)
    names = dict(zip(sorted(set(votes["item_a"])), AWKWARD, strict=True))
    votes = votes.replace({"item_a": names, "item_b": names})
    votes["rater_id"] = "secret-" + votes["dimension"].str[0] + votes["rater_id"]
    few = votes.groupby("dimension")["rater_id"].transform(lambda ids: ids.isin(ids.unique()[:3]))
    votes.loc[few, ["age", "region"]] = ["old", SMALL_GROUP]
    votes.loc[len(votes) - 1, "item_b"] = votes["item_a"].iloc[-1]
    with warnings.catch_warnings(action="ignore", category=humaine.HumaineWarning):
        return humaine.fit(
            votes.assign(simulated=True), by="age,region", population=customers, draws=1000
        )


@pytest.fixture(scope="session")
def plain():
    """No axes, no rater ids, and no mark of simulation."""
    votes = study(items=3, raters=150)[["item_a", "item_b", "outcome"]]
    return humaine.fit(votes, draws=500)


@pytest.fixture(scope="session")
def nested():
    """Ages in both countries, and parties that each has to itself."""
    axes = {"country": ("US", "UK"), "age": ("young", "old"), "party": ("left", "right")}
    votes = study(items=4, axes=axes, tau=0.05).astype({"party": str, "country": str})
    votes["party"] = votes["country"] + " " + votes["party"]
    return humaine.fit(votes, by="age,party", within="country", draws=500)
