"""skill[i] += Σ slope × covariate[i]. A judge's skills are such a covariate too.

With covariates, θ is the residual of that regression (Turner and Firth 2012).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import block_diag, helmert

from humaine.errors import in_words
from humaine.model.attributes import JudgeFit
from humaine.model.priors import Normal
from humaine.model.terms.term import Rows, Term

# It is per unit of skill, and not per sd, so that a judge who sees no differences has no say.
_JUDGE_SLOPE = Normal(0, 2)


@dataclass(frozen=True, eq=False)
class ItemCovariates(Term):
    """A slope for each covariate of the items.

    Attributes
    ----------
    values
        (item, slope). Each column is centred, and a missing value is set to the mean, 0.
    error_variance
        Of each of the `values`, where it is missing or was estimated unusually badly.
    directions
        (slope, free value): the slopes that each free value stands for.
    """

    values: np.ndarray
    error_variance: np.ndarray
    directions: np.ndarray

    @classmethod
    def of_table(cls, table: pd.DataFrame, prior: Normal) -> "ItemCovariates":
        """A number gets a slope per unit, with the prior per sd. Categories sum to zero."""
        columns: dict[str, pd.Series] = {}
        directions = []
        for name, column in table.items():
            if column.dtype == "category":
                levels = column.cat.categories
                for level in levels:
                    columns[f"{name}: {level}"] = (column == level).where(column.notna())
                directions.append(helmert(len(levels)).T)
            else:
                columns[str(name)] = column
                directions.append([[1 / column.std(ddof=0)]])
        values = pd.DataFrame(columns).astype(float)
        return cls(
            name="item_covariate",
            adds_to="skill",
            coords={"covariate": list(values)},
            prior=prior,
            sentence=f"Skills are regressed on the items' {in_words(list(table), 99)}.",
            values=_centred(values),
            error_variance=(values.isna() * values.var(ddof=0)).to_numpy(),
            directions=block_diag(*directions),
        )

    @classmethod
    def of_judges(cls, judges: Sequence[JudgeFit]) -> "ItemCovariates":
        """Each judge gets a slope per unit of its skills."""
        values = pd.DataFrame({judge.name: judge.skills["covariate"] for judge in judges})
        variance = pd.DataFrame({judge.name: judge.skills["variance"] for judge in judges})
        # The usual error of a judge's skills ends up in the residual, so only an excess counts.
        excess = (variance - 2 * variance.median()).clip(0)
        of_unseen_item = values.var(ddof=0) + variance.median()
        sentence = (
            f"The verdicts of {in_words(list(values), 99)} are fitted apart, each judge with its "
            "own position and tie terms, and its skills are an item covariate for people's."
        )
        return cls(
            name="judge_slope",
            adds_to="skill",
            coords={"judge": list(values)},
            prior=_JUDGE_SLOPE,
            sentence=sentence,
            values=_centred(values),
            error_variance=excess.fillna(of_unseen_item).to_numpy(),
            directions=np.eye(len(judges)),
        )

    def design(self, rows: Rows) -> np.ndarray:
        return self.values[rows.level]

    @cached_property
    def basis(self) -> sparse.csr_array:
        return sparse.csr_array(self.directions)


@dataclass(frozen=True, eq=False)
class OutlierEffects(Term):
    """skill[i] += Normal(0, sd[i]), for the few items that the others' prior would not suit."""

    sd: np.ndarray

    @classmethod
    def of(cls, items: Sequence[str], sd: np.ndarray, has_judges: bool) -> "OutlierEffects":
        """`sd` has a value for every item, which is 0 for most."""
        sentence = "An item has a wider prior if it lacks a covariate or stands far from the rest"
        if has_judges:
            sentence += ", or if people's votes put it far from where the judges would"
        coords = {"excepted": list(compress(items, sd))}
        return cls("exception", "skill", coords, Normal(0, 1), f"{sentence}.", sd)

    def design(self, rows: Rows) -> sparse.csr_array:
        of_every_item = sparse.eye_array(len(self.sd), format="csr")
        return of_every_item[:, np.flatnonzero(self.sd)][rows.level]

    @cached_property
    def basis(self) -> sparse.csr_array:
        return sparse.diags_array(self.sd[self.sd > 0], format="csr")

    def parameters(self, draws: object) -> dict[str, np.ndarray]:
        return {}


def _centred(values: pd.DataFrame) -> np.ndarray:
    return (values - values.mean()).fillna(0).to_numpy()
