"""Simulated raters with known tastes, under Davidson's model. The tests use them too.

The model of tastes is Thurstone's, so these votes do not share its link.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from humaine.model.families import Grade


@dataclass(frozen=True)
class Camps:
    """A design, and the sd of each source's effect on an item's skill.

    Raters fall into two camps of which the smaller has the share `minority`. The camps differ along
    one pattern of the items, by `factor_sd`. Raters also have one of four ages, which may matter.
    """

    items: int = 8
    raters: int = 300
    each: int = 12
    skill_sd: float = 0.4
    taste_sd: float = 0.0
    factor_sd: float = 0.0
    minority: float = 0.5
    age_sd: float = 0.0
    prompts: int = 0
    prompt_sd: float = 0.0
    grades: tuple[int, ...] = (1, 0, -1)
    ranked: int = 0  # If not 0, each rater gives `each` rankings of so many items.

    def draw(self, rng: np.random.Generator) -> "Drawn":
        pattern = _standardised(rng.normal(size=self.items), ddof=1)
        in_minority = np.arange(self.raters) < self.minority * self.raters
        position = _standardised(in_minority.astype(float), ddof=0)
        age = rng.integers(4, size=self.raters)
        by_age = rng.normal(0, self.age_sd, (4, self.items))[age]
        skills = rng.normal(0, self.skill_sd, self.items) + by_age
        skills += self.factor_sd * np.outer(position, pattern)
        skills += rng.normal(0, self.taste_sd, skills.shape)

        rater = np.repeat(np.arange(self.raters), self.each)
        prompt = rng.integers(max(self.prompts, 1), size=len(rater))
        by_prompt = rng.normal(0, self.prompt_sd, (max(self.prompts, 1), self.items))
        shown = rng.random((len(rater), self.items)).argsort(axis=1)[:, : self.ranked or 2]
        skill = skills[rater[:, None], shown] + by_prompt[prompt[:, None], shown]
        about = pd.DataFrame(
            {"rater_id": rater.astype(str), "age": np.array([*"abcd"])[age[rater]]}
        )
        if self.prompts:
            about["prompt_id"] = prompt
        names = np.array([f"item {number:02}" for number in range(self.items)])
        votes = (self._rankings if self.ranked else self._pairs)(names[shown], skill, about, rng)

        between_ages = (by_age - by_age.mean(axis=0)).var(axis=1, ddof=1).mean()
        variances = {"age": between_ages, "taste": self.taste_sd**2 + self.factor_sd**2}
        if self.prompts:
            variances["prompt_id"] = self.prompt_sd**2
        return Drawn(
            votes,
            pd.DataFrame(skills, np.arange(self.raters).astype(str), names),
            pd.Series(pattern, names),
            pd.Series(in_minority, np.arange(self.raters).astype(str)),
            pd.Series(variances),
        )

    def _pairs(self, shown, skill, about, rng) -> pd.DataFrame:
        family = Grade(self.grades)
        log_nu = np.full((len(family.cuts), len(skill)), np.log(0.5))
        outcome = family.draw(np.vstack([skill[:, 0] - skill[:, 1], log_nu]), rng)
        votes = about.assign(item_a=shown[:, 0], item_b=shown[:, 1])
        if len(self.grades) > 3:
            return votes.assign(grade=np.array(self.grades)[outcome])
        return votes.assign(outcome=np.array(["a", "tie", "b"])[outcome])

    def _rankings(self, shown, skill, about, rng) -> pd.DataFrame:
        rank = (-2 * skill - rng.gumbel(size=skill.shape)).argsort(axis=1).argsort(axis=1) + 1
        rows = about.loc[about.index.repeat(self.ranked)].reset_index(names="ranking_id")
        return rows.assign(item=shown.ravel(), rank=rank.ravel())


@dataclass(frozen=True)
class Drawn:
    """The votes, and the truth behind them."""

    votes: pd.DataFrame
    skills: pd.DataFrame  # (rater, item)
    pattern: pd.Series
    in_minority: pd.Series
    variances: pd.Series


def with_guessers(
    votes: pd.DataFrame, share: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray]:
    """Replace some raters' votes by coin flips, with as many ties. Their ids are returned too."""
    raters = votes["rater_id"].unique()
    guessers = rng.choice(raters, round(share * len(raters)), replace=False)
    tied = (votes["outcome"] == "tie").mean()
    guesses = rng.choice(["a", "tie", "b"], len(votes), p=[(1 - tied) / 2, tied, (1 - tied) / 2])
    outcome = votes["outcome"].mask(votes["rater_id"].isin(guessers), guesses)
    return votes.assign(outcome=outcome), guessers.astype(str)


def _standardised(values: np.ndarray, ddof: int) -> np.ndarray:
    return (values - values.mean()) / values.std(ddof=ddof)
