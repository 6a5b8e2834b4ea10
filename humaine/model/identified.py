"""Refuse terms that the design cannot tell apart: a fit would split them by the prior alone."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy import sparse

from humaine.errors import InputError, in_words, listing, option
from humaine.model.conjugate import conjugate_gradients
from humaine.model.counts import Ballots, distinct
from humaine.model.model import Model
from humaine.model.priors import Normal
from humaine.model.terms import Effects, ItemCovariates, indicators

_EXACT = 1e-6  # The share of a term's square that may be left, once others have explained it.
_SKILLS = "the items' skills"


def check_identified(model: Model, label: str) -> None:
    """Raise if an item covariate, or a term on η, is a sum of other terms."""
    _check_item_covariates(model, label)
    _check_effects(model, label)


def _check_item_covariates(model: Model, label: str) -> None:
    """Each must raise the rank of the design of those before it."""
    table = model.counts.attributes.covariates
    has_votes = model.counts.item_votes > 0
    design = np.empty((has_votes.sum(), 0))
    rank = 0
    for position, name in enumerate(table):
        term = ItemCovariates.of_table(table[[name]], Normal(0, 1))
        columns = (term.values @ term.directions)[has_votes]
        design = np.hstack([design, columns - columns.mean(axis=0)])
        earlier_rank = rank
        rank = np.linalg.matrix_rank(design, 1e-6)
        if position and rank == earlier_rank:
            raise InputError(
                f"On {label!r}, the item covariate {name!r} cannot be told from "
                f"{listing(table.columns[:position])}. Name fewer with {option('item_covariates')}."
            )


def _check_effects(model: Model, label: str) -> None:
    """Something of each must be left, once it is regressed on the skills and on those before it."""
    term = model.term("effect")
    if not isinstance(term, Effects):
        return
    counts = model.counts
    names = ["position"] if term.position else []
    names += [f"the covariate {name!r}" for name in model.spec.covariates]
    root_votes = np.sqrt(counts.votes)[:, None]
    position = np.ones((len(root_votes), int(term.position)))
    columns = root_votes * np.hstack([position, counts.covariates]) / term.rms
    a, b = (indicators(side, model.n_items) for side in counts.shown)
    beyond_skills = _residuals(sparse.csr_array((a - b) * root_votes), columns)

    for k, name in enumerate(names):
        slopes = np.linalg.lstsq(beyond_skills[:, :k], beyond_skills[:, k], 1e-4)[0]
        negligible = _EXACT * np.square(columns[:, k]).sum()
        left = np.square(beyond_skills[:, k] - beyond_skills[:, :k] @ slopes).sum()
        if not negligible or left > negligible:
            continue
        causes = [names[j] for j in np.flatnonzero(abs(slopes) > 1e-3)]
        if np.square(columns[:, k] - columns[:, :k] @ slopes).sum() > negligible:
            causes.append(_SKILLS)
        raise InputError(
            f"On {label!r}, {name} cannot be told from {in_words(causes)}. {_remedy(name, causes)}"
        )


def _remedy(name: str, causes: list[str]) -> str:
    if name == "position":
        return f"No item is seen on both sides of the others. Leave out {option('position', True)}."
    if causes == [_SKILLS]:
        return (
            "It is a property of the items, and not of the votes. Put it in a table of items, "
            f"and give that with {option('items')} and {option('item_covariates')}."
        )
    return "Leave one of them out."


def _residuals(design: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """Of least squares, for a design that may be large and singular."""
    normal = (design.T @ design).tocsr()
    diagonal = normal.diagonal()[:, None].clip(1)
    normal += sparse.diags_array(1e-12 * diagonal[:, 0])
    fitted = conjugate_gradients(normal.dot, lambda x: x / diagonal, design.T @ values, 1e-7)
    return values - design @ fitted


def doubtful_terms(model: Model) -> Iterator[str]:
    """Sentences on terms that can be fitted, but will not mean what was meant."""
    counts = model.counts
    for name, values in zip(model.spec.covariates, counts.covariates.T, strict=True):
        if np.ptp(values) == 0:
            effect = "that of being shown first" if values[0] else "only its prior"
            yield (
                f"The covariate {name!r} is {values[0]:g} in every vote, so its effect is "
                f"{effect}. It should be a's value minus b's."
            )
        elif _is_fixed_within_raters(values, counts.ballots):
            yield (
                f"The covariate {name!r} never changes within a rater, so it acts as a bias "
                "towards one side. To see whether it changes the ranking, use "
                f"{option('by', name)}."
            )
    for one, other in combinations(model.spec.by, 2):
        first_split, second_split = (counts.cells[name].factorize()[0] for name in (one, other))
        if first_split.any() and (first_split == second_split).all():
            yield (
                f"The axes {one!r} and {other!r} split the raters in the same way, so the votes "
                "cannot tell which of them matters. Leave one out."
            )


def _is_fixed_within_raters(by_row: np.ndarray, ballots: Ballots) -> bool:
    """It takes two raters, and two votes each on average, for that to be more than chance."""
    if not ballots.count[ballots.named].sum() >= 2 * ballots.n_named > 2:
        return False
    values = by_row[ballots.row[ballots.named]]
    _, combinations_seen = distinct(len(values), ballots.rater[ballots.named], values)
    return len(combinations_seen) == ballots.n_named
