"""The judges of a plan: fitted once, and known to the truth, the selector and the analysis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from humaine.api.sources import fit_judges
from humaine.model import Counts
from humaine.model.attributes import JudgeFit
from humaine.pairing.events import Guided


@dataclass(frozen=True, eq=False)
class Guidance:
    """Each judge's own fit."""

    judges: tuple[JudgeFit, ...]

    @classmethod
    def read(cls, sources: Sequence[Any], dimension: str | None) -> "Guidance":
        return cls(fit_judges(sources, dimension))

    @classmethod
    def of_pilot(cls, counts: Counts) -> "Guidance | None":
        # A new study has new prompts, so what a judge shared with the pilot's is left in.
        judges = [
            replace(judge, skills=judge.skills.assign(covariate=judge.skills["skill"]).dropna())
            for judge in counts.attributes.judges
        ]
        return cls(tuple(judges)) if judges else None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(judge.name for judge in self.judges)

    @property
    def items(self) -> tuple[str, ...]:
        return tuple(self.skill.index)

    @cached_property
    def skill(self) -> pd.Series:
        """The judges' mean. One that tells no items apart has little say in it."""
        skills = pd.concat([judge.skills["skill"] for judge in self.judges], axis=1)
        return skills.mean(axis=1).sort_index()

    def peoples(self, items: Sequence[str], noise: np.ndarray, correlation: float) -> np.ndarray:
        """People's skills in sds, from standard `noise`, which is all that an unjudged item has."""
        judged = ((self.skill - self.skill.mean()) / self.skill.std()).reindex(items).to_numpy()
        guided = correlation * judged + np.sqrt(1 - correlation**2) * noise
        return np.where(np.isnan(judged), noise, guided)

    def events(self) -> list[Guided]:
        """As a selector is told of them."""
        return [
            Guided(
                judge.name,
                {row.Index: (row.skill, row.variance**0.5) for row in judge.skills.itertuples()},
            )
            for judge in self.judges
        ]
