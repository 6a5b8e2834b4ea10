"""Words that depend on whether people chose a side, gave a grade or ranked."""

from dataclasses import dataclass

from humaine.api import Fit
from humaine.api.describe import counted
from humaine.api.methods.base import remembered
from humaine.model.counts import RANKING


@dataclass(frozen=True)
class Outcomes:
    """What people gave.

    Attributes
    ----------
    ranked, graded
        Whether they gave rankings, or grades for pairs. If neither, they gave plain votes.
    split
        Whether rankings were fitted as their pairs.
    tied, can_tie
        Whether some outcomes favour neither item, and whether any may.
    """

    ranked: bool
    graded: bool
    split: bool
    tied: bool
    can_tie: bool

    @property
    def noun(self) -> str:
        """One answer of a rater."""
        return "ranking" if self.ranked else "grade" if self.graded else "vote"

    @property
    def fitted(self) -> str:
        """What the model takes as one observation."""
        return "pair" if self.ranked and self.split else self.noun

    @property
    def tie(self) -> str:
        """An outcome that favours neither item."""
        return "shared place" if self.ranked else "middle grade" if self.graded else "tie"

    @property
    def points(self) -> str:
        """How a score counts."""
        if self.ranked:
            return "1 for each that it is ranked above" + ", and ½ for a shared place" * self.tied
        if self.graded:
            return "1 for any grade in its favour" + ", and ½ for the middle one" * self.tied
        return "1 for a win" + ", and ½ for a tie" * self.tied

    @property
    def beats(self) -> str:
        """What the matrix of wins holds."""
        event = "a vote goes to the row's item rather than the column's"
        if self.ranked:
            event = "the row's item is ranked above the column's"
        elif self.graded:
            event = "a grade favours the row's item over the column's, by any margin"
        lack = (
            " Two opposite entries add up to less than 100, and the rest is the chance of a "
            f"{self.tie}." * self.tied
        )
        return f"The chance, in percent, that {event}.{lack}"


@remembered
def outcomes(fit: Fit, *dimensions: str) -> Outcomes:
    """Of these dimensions, or of all."""
    every = [fit.model(name).counts for name in dimensions or fit.dimensions]
    paired = [counts for counts in every if counts.placed is None]
    return Outcomes(
        ranked=all(fit.facts(name).ranked for name in dimensions or fit.dimensions),
        split=any(RANKING in counts.ballots.others for counts in paired),
        graded=any(counts.grades[0] > 1 for counts in paired),
        tied=any((counts.ballot_grades == 0).any() for counts in paired),
        can_tie=any(0 in counts.grades for counts in paired),
    )


def counted_as(fit: Fit, dimension: str) -> str:
    """What the size of a group counts: raters, or votes if there are no rater ids."""
    return "rater" if fit.facts(dimension).raters else outcomes(fit, dimension).noun


def split_rankings(fit: Fit, *dimensions: str) -> list[str]:
    """A sentence, if rankings were fitted as their pairs."""
    every = [fit.model(name).counts.ballots for name in dimensions or fit.dimensions]
    split = [ballots.by(RANKING) for ballots in every if RANKING in ballots.others]
    if not split:
        return []
    rankings = counted(sum(ballots.n_named for ballots in split), "ranking")
    pairs = counted(sum(int(ballots.count[ballots.named].sum()) for ballots in split), "pair")
    return [f"The model takes the {rankings} as the {pairs} of items that they hold."]
