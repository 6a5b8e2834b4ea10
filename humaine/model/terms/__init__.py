"""Terms: blocks of parameters that add to skill, to a pair, to η or to log ν."""

from humaine.model.terms.axes import ALL, Axis
from humaine.model.terms.covariates import ItemCovariates, OutlierEffects
from humaine.model.terms.departures import Departures
from humaine.model.terms.design import Patterns
from humaine.model.terms.drift import Drift
from humaine.model.terms.effects import Effects, Position
from humaine.model.terms.items import Items
from humaine.model.terms.jumps import Jumps
from humaine.model.terms.offsets import Offsets
from humaine.model.terms.pairs import PairEffects
from humaine.model.terms.term import Rows, Term, indicators
from humaine.model.terms.ties import Ties

__all__ = [
    "ALL",
    "Axis",
    "Departures",
    "Drift",
    "Effects",
    "ItemCovariates",
    "Items",
    "Jumps",
    "Offsets",
    "OutlierEffects",
    "PairEffects",
    "Patterns",
    "Position",
    "Rows",
    "Term",
    "Ties",
    "indicators",
]
