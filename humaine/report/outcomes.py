"""Words that depend on whether people chose a side, gave a grade or ranked."""

from dataclasses import dataclass

from humaine.api import Fit
from humaine.api.describe import counted

_RANKING = "ranking_id"


@dataclass(frozen=True)
class Outcomes:
    """What a fit's votes are. `tied` says that some are ties, and `can_tie` that they may be."""

    ranked: bool
    graded: bool
    tied: bool
    can_tie: bool

    @property
    def noun(self) -> str:
        return "ranking" if self.ranked else "vote"

    @property
    def points(self) -> str:
        """How a score counts."""
        if self.ranked:
            return "1 for each that it is ranked above"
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
        rest = "the middle grade" if self.graded else "ties"
        lack = f" What a pair lacks of 100 is {rest}." * self.tied
        return f"The chance, in percent, that {event}.{lack}"


def outcomes(fit: Fit, *dimensions: str) -> Outcomes:
    """Of these dimensions, or of all."""
    every = [fit.model(name).counts for name in dimensions or fit.dimensions]
    paired = [counts for counts in every if counts.placed is None]
    return Outcomes(
        ranked=not paired,
        graded=any(counts.grades[0] > 1 for counts in paired),
        tied=any((counts.ballot_grades == 0).any() for counts in paired),
        can_tie=any(0 in counts.grades for counts in paired),
    )


def counted_as(fit: Fit, dimension: str) -> str:
    """What the size of a group counts: raters, or votes if there are no rater ids."""
    return "rater" if fit.facts(dimension).raters else outcomes(fit, dimension).noun


def split_rankings(fit: Fit, *dimensions: str) -> list[str]:
    """A sentence, if rankings were fitted as pairs, as those with ties are."""
    every = [fit.model(name).counts.ballots for name in dimensions or fit.dimensions]
    split = sum(each.by(_RANKING).n_named for each in every if _RANKING in each.others)
    text = f"Each pair of items in a ranking counts as a vote, for {counted(split, 'ranking')}."
    return [text] if split else []
