"""Where a fit's votes came from, without the votes."""

from dataclasses import dataclass, field

from humaine.population.countries import ignored_countries
from humaine.votes.votes import Input, LedgerEntry, Votes


@dataclass(frozen=True)
class Provenance:
    """The fields of `Votes` that describe their source. None holds a rater id.

    `countries` are the raters' countries, if the votes name them and the fit does not use them.
    `both_bad` has, by dimension and item, the share of its votes that called both sides bad.
    """

    source: str
    ledger: tuple[LedgerEntry, ...]
    inputs: tuple[Input, ...]
    warnings: tuple[str, ...]
    sided: bool
    simulated: bool
    countries: tuple[str, ...] = ()
    both_bad: dict[str, dict[str, float]] = field(default_factory=dict)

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
            _shares_both_bad(votes),
        )


def _shares_both_bad(votes: Votes) -> dict[str, dict[str, float]]:
    """Dimensions on which nobody gave that answer are left out."""
    shares = {}
    for dimension, rows in votes.both_bad.groupby("dimension", observed=True):
        if rows["both_bad"].any():
            share = (rows["both_bad"] / rows["votes"]).tolist()
            shares[str(dimension)] = dict(zip(rows["item"], share, strict=True))
    return shares
