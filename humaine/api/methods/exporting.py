"""A fit, to ArviZ, PyMC and a file."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd

from humaine.api import saved
from humaine.api.methods.base import FitBase
from humaine.api.view import PopulationLike
from humaine.errors import InputError
from humaine.writing import write_bytes


class Exporting(FitBase):
    """Part of `Fit`."""

    def to_arviz(
        self,
        *,
        population: PopulationLike = None,
        dimension: str | None = None,
        leave_out: str | bool | None = None,
    ) -> Any:
        """The draws, with the population's ``score`` and ``skill``, for ArviZ 0.23 or 1.x.

        Draws of `laplace` are resampled into one chain: R-hat and ``az.ess`` say nothing about
        them. Their effective size is in `diagnostics`.

        Parameters
        ----------
        leave_out
            The kind of cluster, such as ``"prompt_id"``, that ``az.loo`` leaves out whole. True
            takes raters, or the first kind that votes share, and False gives the posterior alone.
            By default it is True, except for a very large fit. Over 2,000 clusters are bundled
            into 2,000, and the predictive checks are of a random 2,000 votes.
        """
        from humaine.api.export import to_arviz

        standings = self.view(population).standings
        chosen = {name: standings[name] for name in self._names(dimension)}
        return to_arviz(chosen, self.provenance.simulated, dimension is not None, leave_out)

    def to_pymc(
        self,
        dimension: str | None = None,
        *,
        extend: Callable[[pd.DataFrame], Any] | None = None,
        design_effect: bool = True,
    ) -> Any:
        """The ``pymc.Model`` of one dimension, to inspect, extend and sample.

        Its observed variable, ``votes``, counts the outcomes of each row of like votes, so
        prior and posterior predictive sampling work.

        Parameters
        ----------
        extend
            Called inside the model with a table of the votes: ``a`` and ``b`` (positions along
            the coordinate ``item``), the groups, ``rater`` and ``rater_id``. It returns a term to
            add to each row's η. ``rater`` is a number from 0, or −1 if anonymous, and is for
            indexing your own variables. Join your data on raters by ``rater_id``, which is the
            id as text. A loaded fit has no ids, and so lacks that column.
        design_effect
            False takes the votes as independent, for your own model of how they go together. That
            leaves out the pair term too, which is otherwise integrated out here, and drawn again
            by `with_trace`.
        """
        from humaine.api.export import to_pymc

        name = self._one(dimension)
        return to_pymc(self.model(name), extend, design_effect, self.rater_ids.get(name))

    def with_trace(self, trace: Any, dimension: str | None = None) -> Self:
        """A fit of one dimension that holds your draws of `to_pymc`'s model in place of these.

        The variables that you added are kept, in `to_arviz`, `parameters` and the saved fit.
        """
        from humaine.api.export import from_trace

        name = self._one(dimension)
        return replace(self, posteriors={name: from_trace(self.posteriors[name], trace, name)})

    def save(self, path: str | PathLike[str]) -> None:
        """Write the draws and all that `humaine.load` needs, with no rater ids, as netCDF."""
        path = Path(path)
        if not path.parent.is_dir():
            raise InputError(f"Cannot save to {path}: there is no folder {path.parent}.")
        contents = saved.Contents(self.spec, self.posteriors, self.provenance, self.population)
        write_bytes(path, saved.write(contents))
