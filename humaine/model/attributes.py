"""What is known of the items apart from people's votes: their covariates, and judges' skills."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class JudgeFit:
    """What one judge's verdicts say by themselves.

    Attributes
    ----------
    name
        The judge's.
    skills
        A row for each item, which is NaN if the judge never saw it. ``skill`` and ``variance`` are
        its posterior mean and variance. ``covariate`` is what people's skills are regressed on: the
        skill, less any error that it shares with people's votes.
    verdicts
        How many there were.
    position, position_sd
        The judge's bias towards the first side and its posterior sd, or NaN if that is not seen.
    """

    name: str
    skills: pd.DataFrame
    verdicts: int
    position: float
    position_sd: float

    def among(self, items: Sequence[str]) -> "JudgeFit":
        """With a row for each of these items, in their order."""
        return replace(self, skills=self.skills.reindex(items))


@dataclass(frozen=True, eq=False)
class Attributes:
    """What predicts the items' skills.

    Attributes
    ----------
    covariates
        A row for each item, in floats or categoricals. It may have gaps.
    judges
        Each with a row for each item.
    outlier_sd
        For each item, the sd of a further effect on its skill. It is 0 unless the item stands
        far from the rest, or the covariates and the judges describe it badly. It is None until a
        first fit has found such an item.
    """

    covariates: pd.DataFrame = field(default_factory=pd.DataFrame)
    judges: tuple[JudgeFit, ...] = ()
    outlier_sd: np.ndarray | None = None

    def __bool__(self) -> bool:
        return bool(len(self.covariates.columns) or self.judges)
