"""Simulated studies that real people and real designs make, and that our own simulator does not.

Each maker takes a random generator, and returns votes with a `rater_id`. Nothing here comes from
the package, so the votes share none of its code and few of its assumptions.
"""

import numpy as np
import pandas as pd
from scipy.special import expit


def names(items: np.ndarray) -> np.ndarray:
    return np.char.add("m", np.char.zfill(np.asarray(items).astype(str), 4))


def cast(
    a: np.ndarray, b: np.ndarray, gap: np.ndarray, rng: np.random.Generator, ties: float = 0.0
) -> pd.DataFrame:
    """Item a wins with the chance expit(2 · gap). A share `ties` of all votes are ties instead."""
    outcome = np.where(rng.random(len(a)) < expit(2 * gap), "a", "b")
    outcome = np.where(rng.random(len(a)) < ties, "tie", outcome)
    votes = {"item_a": names(a), "item_b": names(b), "outcome": outcome}
    return pd.DataFrame(votes).assign(rater_id=np.arange(len(a)))


def any_pairs(items: int, votes: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    a = rng.integers(items, size=votes)
    return a, (a + rng.integers(1, items, votes)) % items


def near_pairs(
    items: int, votes: int, reach: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Of items that are at most `reach` places apart, on random sides."""
    step = rng.integers(1, reach + 1, votes)
    lower = rng.integers(0, items - step)
    is_swapped = rng.random(votes) < 0.5
    return lower + step * is_swapped, lower + step * ~is_swapped


def by_raters(
    skills: np.ndarray, rater: np.ndarray, rng: np.random.Generator, ties: float = 0.0
) -> pd.DataFrame:
    """Random pairs, each judged by the `skills` (rater, item) of its rater."""
    a, b = any_pairs(skills.shape[1], len(rater), rng)
    return cast(a, b, skills[rater, a] - skills[rater, b], rng, ties).assign(rater_id=rater)


def neighbours(rng: np.random.Generator) -> pd.DataFrame:
    items = int(rng.integers(20, 60))
    skill = rng.uniform(0.03, 0.15) * np.arange(items)
    a, b = near_pairs(items, 60 * items, int(rng.integers(2, 6)), rng)
    return cast(a, b, skill[a] - skill[b], rng, rng.choice([0, 0.1]))


def star(rng: np.random.Generator) -> pd.DataFrame:
    """Every item meets only a baseline, which may be far from them all."""
    items = int(rng.integers(4, 40))
    skill = np.append(rng.normal(0, 1), rng.normal(0, rng.uniform(0.05, 0.6), items - 1))
    other = rng.integers(1, items, 60 * items)
    return cast(0 * other, other, skill[0] - skill[other], rng, 0.1)


def camps(rng: np.random.Generator) -> pd.DataFrame:
    items = int(rng.integers(3, 8))
    raters = int(rng.integers(60, 300))
    each_camp = rng.normal(0, rng.uniform(0.5, 2), (int(rng.integers(2, 4)), items))
    skills = each_camp[rng.integers(len(each_camp), size=raters)]
    return by_raters(skills, np.arange(raters).repeat(rng.integers(4, 25)), rng, 0.05)


def cycle(rng: np.random.Generator) -> pd.DataFrame:
    """Each item beats the next, as rock does scissors."""
    items = int(rng.integers(3, 7))
    a, b = any_pairs(items, 100 * items**2, rng)
    beats_next = ((b - a) % items == 1) * 1.0 - ((a - b) % items == 1)
    votes = cast(a, b, rng.uniform(0.2, 1.2) * beats_next, rng, rng.choice([0, 0.2]))
    return votes.assign(rater_id=votes.index // rng.choice([1, 5]))


def near_unanimity(rng: np.random.Generator) -> pd.DataFrame:
    """All judge every pair, and nearly all agree. Neighbours sometimes tie."""
    items = int(rng.integers(2, 7))
    raters = int(rng.integers(6, 80))
    a, b = (np.tile(side, raters) for side in np.triu_indices(items, 1))
    votes = cast(a, b, rng.uniform(1.5, 6) * (b - a), rng)
    is_tied = (b - a == 1) & (a % 2 == 1) & (rng.random(len(a)) < rng.choice([0, 0.7]))
    votes["outcome"] = votes["outcome"].mask(is_tied, "tie")
    return votes.assign(rater_id=np.arange(raters).repeat(len(a) // raters))


def repeats(rng: np.random.Generator) -> pd.DataFrame:
    """Raters cast the same votes again, some of them many times."""
    votes = camps(rng)
    times = rng.choice([1, 3, 30], votes["rater_id"].max() + 1)
    return votes.loc[votes.index.repeat(times[votes["rater_id"]])].reset_index(drop=True)


def nested(rng: np.random.Generator) -> pd.DataFrame:
    """Each rater has conversations, and each of those several votes on one pair."""
    items = int(rng.integers(3, 7))
    raters = int(rng.integers(60, 150))
    skills = rng.normal(0, 0.4, items) + rng.normal(0, 0.4, (raters, items))
    talk = np.arange(6 * raters).repeat(3)
    a, b = (side[talk] for side in any_pairs(items, 6 * raters, rng))
    gap = skills[talk // 6, a] - skills[talk // 6, b] + rng.normal(0, 1, 6 * raters)[talk]
    return cast(a, b, gap, rng, 0.1).assign(rater_id=talk // 6, conversation_id=talk)


def few_clusters(rng: np.random.Generator) -> pd.DataFrame:
    items = int(rng.integers(3, 8))
    raters = int(rng.integers(6, 15))
    skills = rng.normal(0, 0.5, items) + rng.normal(0, 0.5, (raters, items))
    return by_raters(skills, np.arange(raters).repeat(200), rng, 0.1)


def busy_rater(rng: np.random.Generator) -> pd.DataFrame:
    """One rater, who likes the opposite of the others, casts half of the votes."""
    items = int(rng.integers(3, 7))
    raters = int(rng.integers(150, 400))
    skills = rng.normal(0, 0.5, items) + rng.normal(0, 0.2, (raters, items))
    skills[0] = -2 * skills.mean(axis=0)
    others = np.arange(1, raters).repeat(rng.integers(1, 6))
    return by_raters(skills, np.append(0 * others, others), rng, 0.1)


def sided_study(
    rng: np.random.Generator, items: int = 10, each: int = 400, advantage: float = 0.4
) -> tuple[np.ndarray, pd.DataFrame]:
    """The true skills, and votes in which some items get the first side more often."""
    skill = rng.normal(0, 0.4, items)
    privilege = rng.normal(0, 1, items)
    a, b = any_pairs(items, each * items, rng)
    stays = rng.random(len(a)) < expit(privilege[a] - privilege[b])
    a, b = np.where(stays, [a, b], [b, a])
    return skill, cast(a, b, skill[a] - skill[b] + advantage, rng)


def uneven_sides(rng: np.random.Generator) -> pd.DataFrame:
    return sided_study(rng, int(rng.integers(3, 9)), advantage=rng.uniform(-0.6, 0.6))[1]


def one_far_ahead(rng: np.random.Generator) -> pd.DataFrame:
    """Many items are alike, and one is far better."""
    items = int(rng.integers(20, 100))
    skill = np.append(rng.uniform(0.7, 2), rng.normal(0, 0.05, items - 1))
    a, b = any_pairs(items, int(rng.integers(15, 50)) * items, rng)
    return cast(a, b, skill[a] - skill[b], rng)


DESIGNS = {
    maker.__name__: maker
    for maker in (
        *(neighbours, star, camps, cycle, near_unanimity, repeats),
        *(nested, few_clusters, busy_rater, uneven_sides, one_far_ahead),
    )
}
