"""Where a fit's votes came from, without the votes."""

from dataclasses import dataclass

from humaine.population.countries import ignored_countries
from humaine.votes.votes import Input, LedgerEntry, Votes


@dataclass(frozen=True)
class Provenance:
    """The fields of `Votes` that describe their source. None holds a rater id.

    `countries` are the raters' countries, if the votes name them and the fit does not use them.
    """

    source: str
    ledger: tuple[LedgerEntry, ...]
    inputs: tuple[Input, ...]
    warnings: tuple[str, ...]
    sided: bool
    simulated: bool
    countries: tuple[str, ...] = ()

    @classmethod
    def of(cls, votes: Votes) -> "Provenance":
        return cls(
            votes.source,
            votes.ledger,
            votes.inputs,
            votes.warnings,
            votes.sided,
            votes.simulated,
            ignored_countries(votes.frame, votes.spec),
        )
