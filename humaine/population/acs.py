"""Adults by age and ethnicity, from the American Community Survey."""

import csv
import math
import os
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from humaine.errors import InputError, option
from humaine.population.population import Population
from humaine.population.reading import read_population
from humaine.progress import track
from humaine.tables import label_key

if TYPE_CHECKING:
    import requests

SURVEYS = {"acs1": "1-year", "acs5": "5-year"}
EVERYONE = "B01001"
# Tables A to G partition the population by race. H and I overlap them, so Other is a remainder.
ETHNICITIES = {"Asian": "B01001D", "Black": "B01001B", "Hispanic": "B01001I", "White": "B01001H"}
ASSUMPTIONS = (
    "White is White alone and not Hispanic, Hispanic is of any race, and Asian and Black are "
    "that race alone. Other is what remains, and takes in people of two or more races.",
    "Hispanic people who are Black or Asian count in both groups, which shrinks Other.",
    "The survey's margins of error are ignored.",
)


def census_population(
    state: str | None = None,
    *,
    year: int | None = None,
    survey: str = "acs1",
    timeout: float = 30.0,
    session: "requests.Session | None" = None,
) -> Population:
    """Fetch US adults by age and ethnicity from the Census API.

    The key is read from the environment variable ``CENSUS_API_KEY``.

    Parameters
    ----------
    state
        A name, a postal code or a FIPS code. None is the nation.
    year
        By default, the latest that the ``census`` package knows.
    survey
        ``"acs1"``, or ``"acs5"``, which pools five years and so covers small groups.
    timeout
        Seconds to wait for each reply.
    session
        To send the requests through, say for a proxy or a cache.
    """
    # Every fit imports this package, and few need an HTTP client.
    import requests

    from humaine.population.census_api import KEY_VARIABLE, CensusApi

    if survey not in SURVEYS:
        raise InputError(f"There is no survey {survey!r}. Choose acs1 or acs5.")
    if not 0 < timeout <= 3600:
        raise InputError(f"The timeout is {timeout} seconds. Give one above 0, up to 3600.")
    fips, place = (None, "the United States") if state is None else _find_state(state)
    with requests.Session() if session is None else nullcontext(session) as sender:
        api = CensusApi(os.environ.get(KEY_VARIABLE, ""), survey, year, timeout, sender)
        adults = {}
        for group, table in track([("everyone", EVERYONE), *ETHNICITIES.items()], "Census tables"):
            bands = band_variables(table)
            row = api.estimates([name for names in bands.values() for name in names], fips)
            adults[group] = {
                age: sum(_count(row.get(name), f"{name} ({group}, {age})") for name in names)
                for age, names in bands.items()
            }
    source = (
        f"US Census Bureau, American Community Survey {api.year}, {SURVEYS[survey]} estimates "
        f"for {place}, adults 18 and over. Tables {EVERYONE}, {', '.join(ETHNICITIES.values())}."
    )
    return replace(
        read_population(_with_remainder(pd.DataFrame(adults))),
        name=f"{survey} {api.year}, {place.removeprefix('the ')}",
        sources=(source,),
        assumptions=ASSUMPTIONS,
    )


def band_variables(table: str) -> dict[str, list[str]]:
    """The variables of a table of sex by age that add up to each age band."""
    if table == EVERYONE:
        men, women_later_by = {"18-34": (7, 12), "35-54": (13, 16), "55+": (17, 25)}, 24
    else:
        men, women_later_by = {"18-34": (7, 10), "35-54": (11, 12), "55+": (13, 16)}, 15
    return {
        age: [
            f"{table}_{line + offset:03}E"
            for offset in (0, women_later_by)
            for line in range(first, last + 1)
        ]
        for age, (first, last) in men.items()
    }


def _find_state(state: str) -> tuple[str, str]:
    with Path(__file__).with_name("states.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if label_key(state).zfill(2) in map(label_key, row.values()):
                return row["fips"], row["name"]
    raise InputError(
        f"There is no state {state!r}. Give a name, a postal code or a FIPS code: Ohio, OH or 39."
    )


def _count(value: Any, cell: str) -> float:
    try:
        count = float(value)
    except (TypeError, ValueError):
        count = math.nan
    if 0 <= count < math.inf:
        return count
    # The API marks an estimate that it withholds with null, or a code such as -666666666.
    given = f"the code {count:.0f}" if count < 0 else "no number"
    raise InputError(
        f"The Census API gave {given} for {cell}, so it has no estimate there. "
        f"Small groups have more in the 5-year survey: try {option('survey', 'acs5')}."
    )


def _with_remainder(adults: pd.DataFrame) -> pd.DataFrame:
    named = adults[list(ETHNICITIES)]
    other = adults["everyone"] - named.sum(axis=1)
    if (other < 0).any():
        raise InputError(
            f"At age {other.idxmin()}, the Asian, Black, Hispanic and White counts exceed the "
            f"total by {-other.min():,.0f}, as Hispanic people who are Black or Asian count "
            "twice. These tables cannot describe this place: write a population file for it."
        )
    counts = named.assign(Other=other).sort_index(axis=1).stack()
    table = counts.rename_axis(["age", "ethnicity"]).reset_index(name="count")
    return table.assign(country="US")[["country", *table]]
