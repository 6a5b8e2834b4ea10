"""What a check calls the data."""

from humaine.model import Model
from humaine.model.counts import RANKING


def noun(model: Model) -> str:
    """``votes``, ``grades`` or ``rankings``."""
    counts = model.counts
    if counts.placed is not None or RANKING in counts.ballots.clusters:
        return "rankings"
    return "grades" if len(counts.grades) > 3 else "votes"


def fitted_noun(model: Model) -> str:
    """What the model counts. That is ``pairs`` for rankings, unless they are fitted whole."""
    return "pairs" if RANKING in model.counts.ballots.clusters else noun(model)
