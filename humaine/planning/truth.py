"""Simulated truth: skills for every cell, and raters who vote by them."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd

from humaine.model.families import Grade, Ranking
from humaine.votes.votes import OUTCOMES

_BATCH = 20_000
_COLOURS = (
    "amber",
    "birch",
    "cobalt",
    "dusk",
    "ember",
    "fern",
    "garnet",
    "hazel",
    "indigo",
    "jade",
)
_ANIMALS = (
    "auk", "bittern", "curlew", "dunlin", "egret", "finch", "grebe", "heron", "ibis", "jay", "kite",
)  # fmt: skip


def made_up_names(count: int) -> tuple[str, ...]:
    """Names for items that no real product has, such as ``amber-auk``."""
    both = len(_COLOURS) * len(_ANIMALS)  # The lengths are coprime, so each pair comes once.
    names = [f"{_COLOURS[i % len(_COLOURS)]}-{_ANIMALS[i % len(_ANIMALS)]}" for i in range(both)]
    numbered = (f"{name}-{n}" if n > 1 else name for n, name in product(range(1, count + 1), names))
    return tuple(sorted(islice(numbered, count)))


@dataclass(frozen=True, eq=False)
class Truth:
    """One dimension of a simulated study.

    Attributes
    ----------
    items
        Their names.
    cells
        One column for each axis, and for `within`.
    skill
        (cell, item).
    nu
        ν in each cell: the odds of a tie, or of the middle grade, between equal items. Each other
        grade has odds of 1.
    taste_sd, prompt_sd
        The sd of each rater's own taste for each item, and of each prompt's effect on it. Both add
        to the skill.
    grades
        From the highest to the lowest. Rankings have no ties, and so ``(1, -1)``.
    walk
        What drift adds to the skills in all cells, if they drift: (period, item).
    pair
        What camps among the raters add to the gap of each pair, if anything: (item, opponent).
    """

    items: tuple[str, ...]
    cells: pd.DataFrame
    skill: np.ndarray
    nu: np.ndarray
    taste_sd: float = 0.0
    prompt_sd: float = 0.0
    grades: tuple[int, ...] = (1, 0, -1)
    walk: np.ndarray | None = None
    pair: np.ndarray | None = None

    def scores(self, weights: np.ndarray, period: int = -1) -> pd.Series:
        """True round-robin scores for a weight on each cell, over new raters and prompts."""
        spread = np.hypot(self.taste_sd, self.prompt_sd)
        family = Grade(self.grades)
        nodes, mass = np.polynomial.hermite_e.hermegauss(15 if spread else 1)
        skill = self.skill if self.walk is None else self.skill + self.walk[period]
        gap = skill[:, :, None] - skill[:, None, :]
        if self.pair is not None:
            gap = gap + self.pair
        cuts = self._cuts()[:, :, None, None]
        points = np.zeros(gap.shape)
        for node, share in zip(np.sqrt(2) * spread * nodes, mass / mass.sum(), strict=True):
            points += share * np.tensordot([1, 0.5, 0], family.results(gap + node, *cuts), 1)
        total = np.average(points.sum(axis=-1) - 0.5, axis=0, weights=weights)
        return pd.Series(total, index=pd.Index(self.items, name="item"), name="score")

    def cast(
        self,
        rater_cell: np.ndarray,
        rater: np.ndarray,
        rng: np.random.Generator,
        pairs: tuple[np.ndarray, np.ndarray] | None = None,
        tilt: np.ndarray | float = 0.0,
        prompt: np.ndarray | None = None,
        period: np.ndarray | None = None,
    ) -> pd.DataFrame:
        """Canonical votes, one for each entry of `rater`, whose cell `rater_cell` gives.

        Pairs are uniform unless given. `tilt` adds to η, as position or a covariate would.
        `prompt` and `period` number each vote's own, from 0.
        """
        a, b = random_pairs(len(self.items), len(rater), rng) if pairs is None else pairs
        first, second = self._seen(np.array([a, b]), rater_cell, rater, rng, prompt, period)
        eta = first - second + tilt
        if self.pair is not None:
            eta += self.pair[a, b]
        predictors = np.vstack([eta, self._cuts()[:, rater_cell[rater]]])
        outcome = Grade(self.grades).draw(predictors, rng)
        votes: dict[str, Any] = {"item_a": self._named(a), "item_b": self._named(b)}
        if self.grades == (1, 0, -1):
            votes["outcome"] = pd.Categorical.from_codes(outcome, OUTCOMES)
        else:
            votes["grade"] = np.array(self.grades)[outcome]
        return pd.DataFrame(votes).join(self._context(rater_cell, rater, prompt, period))

    def rank(
        self,
        rater_cell: np.ndarray,
        rater: np.ndarray,
        rng: np.random.Generator,
        shown: np.ndarray,
        top: int | None = None,
        prompt: np.ndarray | None = None,
        period: np.ndarray | None = None,
    ) -> pd.DataFrame:
        """As `cast`, rankings of the items `shown` (place, ranking), in long form.

        Items past the first `top` get no rank.
        """
        every = np.ones(shown.shape, dtype=bool)
        skills = self._seen(shown, rater_cell, rater, rng, prompt, period)
        ranks = pd.Series(1 + Ranking(every, every).draw(skills, rng).argsort(axis=0).T.ravel())
        votes = {
            "ranking_id": np.arange(len(rater)).repeat(len(shown)),
            "item": self._named(shown.T.ravel()),
            "rank": ranks.astype("Int64").where(ranks <= (top or len(shown))),
        }
        context = self._context(rater_cell, rater, prompt, period)
        return pd.DataFrame(votes).join(context, on="ranking_id")

    def _seen(
        self,
        shown: np.ndarray,
        rater_cell: np.ndarray,
        rater: np.ndarray,
        rng: np.random.Generator,
        prompt: np.ndarray | None,
        period: np.ndarray | None,
    ) -> np.ndarray:
        """The skills of the items `shown`, for each vote's own rater, prompt and period."""
        items = len(self.items)
        skills = self.skill[rater_cell[rater], shown].astype(float)
        if self.taste_sd:
            skills += rng.normal(0, self.taste_sd, (len(rater_cell), items))[rater, shown]
        if prompt is not None:
            skills += rng.normal(0, self.prompt_sd, (prompt.max() + 1, items))[prompt, shown]
        if self.walk is not None:
            skills += self.walk[-1 if period is None else period, shown]
        return skills

    def _cuts(self) -> np.ndarray:
        """The log odds of each size of grade below the highest: (cut, cell)."""
        return np.outer([cut == "0" for cut in Grade(self.grades).cuts], np.log(self.nu))

    def _named(self, codes: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(codes, self.items)

    def _context(
        self,
        rater_cell: np.ndarray,
        rater: np.ndarray,
        prompt: np.ndarray | None,
        period: np.ndarray | None,
    ) -> pd.DataFrame:
        """Who cast each vote, on what and when. Periods are written from 1."""
        ids = {"rater_id": rater, "prompt_id": prompt}
        ids["period"] = None if period is None else period + 1
        groups = {
            name: column.astype("category").array[rater_cell[rater]]
            for name, column in self.cells.items()
        }
        known = {name: own for name, own in ids.items() if own is not None}
        return pd.DataFrame(known | groups).assign(simulated=True)


def random_sets(items: int, size: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Ordered sets of different items, all equally likely: (place, set)."""
    batches = (min(_BATCH, count - start) for start in range(0, count, _BATCH))
    return np.hstack([rng.random((items, n)).argsort(axis=0)[:size].copy() for n in batches])


def random_pairs(items: int, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Ordered pairs of different items, all equally likely."""
    a = rng.integers(items, size=count)
    return a, (a + rng.integers(1, items, size=count)) % items


def zero_sum(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Standard normal values, centred along every axis."""
    z = rng.standard_normal(shape)
    for axis in range(z.ndim):
        z -= z.mean(axis=axis, keepdims=True)
    return z


def draw_offsets(
    cells: pd.DataFrame,
    tau: Mapping[str, float],
    items: int,
    rng: np.random.Generator,
    within: str | None = None,
) -> np.ndarray:
    """What the model's offsets add to each (cell, item), for a τ on each axis."""
    total = np.zeros((len(cells), items))
    for axis, spread in tau.items():
        group = cells.groupby([axis] if within is None else [within, axis]).ngroup().to_numpy()
        total += spread / np.sqrt(len(tau)) * zero_sum((group.max() + 1, items), rng)[group]
    return total
