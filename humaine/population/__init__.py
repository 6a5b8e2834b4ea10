"""Populations: where they come from, and how they are matched to the raters."""

from humaine.population.acs import census_population
from humaine.population.matching import Match, match
from humaine.population.population import Population
from humaine.population.raking import rake
from humaine.population.reading import SHIPPED, PopulationLike, read_population
from humaine.population.unsampled import UnsampledGroup

__all__ = [
    "SHIPPED",
    "Match",
    "Population",
    "PopulationLike",
    "UnsampledGroup",
    "census_population",
    "match",
    "rake",
    "read_population",
]
