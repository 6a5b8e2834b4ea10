"""The unit that a leaderboard is shown in."""

from typing import NamedTuple

from humaine.api import Fit
from humaine.api.methods.base import remembered

ELO = (
    "Ratings are on LMArena's scale, on which a lead of 400 points means odds of ten to one. They "
    "are the Bradley-Terry ratings that would give the same scores."
)


class Unit(NamedTuple):
    """A column of `Fit.leaderboard`, and the decimal places that it is worth."""

    name: str
    digits: int

    @property
    def form(self) -> str:
        return f".{self.digits}f"


def on_elo(fit: Fit) -> bool:
    """Whether its leaderboards have ratings."""
    return fit.spec.scale == "elo" or bool(fit.spec.anchor)


@remembered
def unit(fit: Fit, dimension: str) -> Unit:
    """A score is out of the number of items, so many items leave it fewer decimals."""
    items = len(fit.leaderboard(dimension=dimension))
    return Unit("rating", 0) if on_elo(fit) else Unit("score", (items <= 200) + (items <= 2000))
