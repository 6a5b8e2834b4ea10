"""Raters of one country must not stand for the people of another."""

import pandas as pd

from humaine.errors import InputError, listing, option
from humaine.population.aligning import place_key
from humaine.population.population import Population
from humaine.spec import Spec
from humaine.tables import UNKNOWN, find_column, to_groups

COUNTRY = "country"


def ignored_countries(votes: pd.DataFrame, spec: Spec) -> tuple[str, ...]:
    """The raters' countries, if the votes have that column and the fit does not use it."""
    column = find_column(votes, COUNTRY)
    if column is None or find_column(spec.cell_columns, COUNTRY):
        return ()
    names = to_groups(votes[column], COUNTRY, spec).cat.categories
    return tuple(name for name in names if name != UNKNOWN)


def foreign_to(population: Population | None, countries: tuple[str, ...]) -> list[str]:
    """Those of the countries that the population lacks, if it says which it has."""
    column = population and find_column(population.axes, COUNTRY)
    if population is None or not column:
        return []
    own = set(map(place_key, population.table[column].unique()))
    return [name for name in countries if place_key(name) not in own]


def refuse_foreigners(population: Population | None, countries: tuple[str, ...]) -> None:
    """Refuse a population that a fit would lay over raters of other countries."""
    if population and (foreign := foreign_to(population, countries)):
        raise InputError(
            f"The votes have raters from {listing(foreign)}, who are not in the population "
            f"{population.name!r}, and this fit does not tell them apart. Fit with "
            f"{option('within', COUNTRY)}, or leave them out under [keep] in the spec."
        )


def within_countries(
    asked: Spec, whole: Spec, votes: pd.DataFrame, population: Population | None
) -> Spec:
    """The settings `asked` for, with groups formed inside countries if the population needs that.

    `whole` has the settings that the file's format implies too. A `within` that is set stays.
    """
    is_needed = foreign_to(population, ignored_countries(votes, whole))
    if is_needed and "within" not in whole.model_fields_set:
        return asked.updated(within=find_column(votes, COUNTRY))
    return asked
