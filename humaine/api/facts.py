"""Plain facts about what one dimension was fitted to, for sentences and captions."""

from dataclasses import dataclass

from humaine.api.describe import describe_dimension
from humaine.api.view import period_of
from humaine.inference import Posterior
from humaine.ranking.sample import are_rankings, total_votes
from humaine.spec import Spec


@dataclass(frozen=True)
class Facts:
    """What one dimension was fitted to. No population changes it.

    Attributes
    ----------
    items
        Every item of the model.
    votes
        The number of votes. A ranking is one, though it be fitted as its pairs.
    ranked
        Whether the votes are rankings.
    raters
        The number of raters, or None if the votes have no rater ids.
    weighted
        Whether the votes carry sampling weights.
    periods, period
        All periods in order, and the one that the tables are for. Without time they are empty.
    extension
        The variables that a user's own extension added, or None if there was no extension.
    description
        One line on the size of the data, and on how the engine fared.
    """

    items: tuple[str, ...]
    votes: int
    ranked: bool
    raters: int | None
    weighted: bool
    periods: tuple[str, ...]
    period: str
    extension: tuple[str, ...] | None
    description: str

    @classmethod
    def of(cls, posterior: Posterior, spec: Spec) -> "Facts":
        counts = posterior.model.counts
        ballots = counts.ballots
        return cls(
            items=counts.items,
            votes=total_votes(counts),
            ranked=are_rankings(counts),
            raters=ballots.n_raters if ballots.n_named else None,
            weighted=counts.cell_weight is not None or bool((ballots.weight != 1).any()),
            periods=counts.periods,
            period=counts.periods[period_of(counts, spec)] if counts.periods else "",
            extension=posterior.extension,
            description=describe_dimension(posterior),
        )
