"""`Fit`: the front that users hold. Its methods are in `humaine.api.methods`."""

from os import PathLike

from humaine.api import saved
from humaine.api.describe import describe, describe_in_html
from humaine.api.methods.checks import Checks
from humaine.api.methods.description import Description
from humaine.api.methods.exporting import Exporting
from humaine.api.methods.groups import Groups
from humaine.api.methods.judges import Judges
from humaine.api.methods.leaderboards import Leaderboards
from humaine.api.methods.pairs import Pairs
from humaine.api.methods.periods import Periods
from humaine.api.methods.questions import Questions
from humaine.api.methods.tastes import Disagreement
from humaine.api.methods.weighting import Weighting
from humaine.api.view import saved_file


class Fit(
    Leaderboards,
    Pairs,
    Periods,
    Questions,
    Groups,
    Weighting,
    Judges,
    Description,
    Checks,
    Disagreement,
    Exporting,
):
    """The posterior of each dimension, from `humaine.fit` or `humaine.load`.

    Its tables are DataFrames, and its methods share four keywords:

    - `population`: ``"sample"``, ``"us"``, ``"uk"``, ``"us+uk"``, a file, a DataFrame or a
      `Population`. By default, the one in the spec. A new population needs no refit.
    - `by`: None for the whole population, an axis or the `within` column for one set of rows per
      group, or ``"*"`` for all of these.
    - `dimension`: the name of one dimension. By default, all.
    - `level`: the probability inside each interval. By default, 0.95.

    Attributes
    ----------
    spec
        The settings that it was fitted under.
    population
        The default population, or None for the sample.
    provenance
        The source of the votes, their ledger, and whether they are simulated.
    """

    def __repr__(self) -> str:
        failures = [check.warning for check in self.checks() if check.verdict == "fail"]
        return "\n".join([describe(self.posteriors, self.provenance.simulated), *failures])

    def _repr_html_(self) -> str:
        return describe_in_html(repr(self), self.leaderboard())


def load(path: str | PathLike[str]) -> Fit:
    """Open a saved fit, to post-stratify or test again without refitting.

    Parameters
    ----------
    path
        A file from `Fit.save`, or a folder that ``humaine fit`` wrote.
    """
    return Fit(*saved.read(saved_file(path)))
