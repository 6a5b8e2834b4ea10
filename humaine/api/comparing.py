"""An earlier and a later fit, side by side, against the opponents that both have."""

import warnings
from os import PathLike

import numpy as np
import pandas as pd

from humaine.api.result import Fit, load
from humaine.api.view import PopulationLike, View, pick, stack
from humaine.errors import HumaineWarning, InputError, listing
from humaine.ranking import Standings
from humaine.ranking.intervals import LEVEL, summary_columns
from humaine.ranking.ranks import places
from humaine.ranking.sample import item_support

_COLUMNS = [
    "item", "status", "old_rank", "new_rank", "places", "old_score", "old_score_low",
    "old_score_high", "new_score", "new_score_low", "new_score_high", "change", "old_votes",
    "new_votes", "opponents",
]  # fmt: skip


def compare(
    old: Fit | str | PathLike[str],
    new: Fit | str | PathLike[str],
    *,
    population: PopulationLike = None,
    dimension: str | None = None,
    level: float = LEVEL,
) -> pd.DataFrame:
    """What is new in a leaderboard, what has gone, and what moved.

    Scores are against the items that both fits have, so strong newcomers lower nobody's. The
    fits usually share votes, so this describes the change and does not test it.

    Parameters
    ----------
    old, new
        Fits, or what `load` opens.
    population
        For both fits. By default, the new fit's.
    dimension
        By default, all that both have.
    level
        The probability inside each interval.

    Returns
    -------
    DataFrame
        A row for each dimension and item, in the new ranking's order, and then those dropped.
        ``status`` is ``kept``, ``new`` or ``dropped``. ``old_rank`` and ``new_rank`` are from each
        fit's own leaderboard; ``places`` are those gained among the kept items alone.
        ``old_score`` and ``new_score`` are the points expected against the kept items, with
        intervals, and ``change`` is their difference. ``opponents`` is the number of kept items.
        A new or dropped item meets one more opponent than a kept one does, so half a point is
        taken off: a copy of a kept item scores just as that item. With judges or item covariates,
        ``predicted`` says that one of the fits has the item, and no votes on it.
    """
    old = old if isinstance(old, Fit) else load(old)
    new = new if isinstance(new, Fit) else load(new)
    after = new.view(population)
    before = _old_view(old, after)
    tables = {
        name: _side_by_side(name, before.standings[name], after.standings[name], level)
        for name in _shared_dimensions(old, new, dimension)
    }
    if differing := _differing_settings(old, new):
        warnings.warn(
            f"The fits differ in {listing(differing)}, which can move scores by itself.",
            HumaineWarning,
            stacklevel=2,
        )
    table = stack(tables)
    table.insert(1, "population", after.name)
    simulated = old.provenance.simulated or new.provenance.simulated
    return table.assign(simulated=True) if simulated else table


def _old_view(old: Fit, new: View) -> View:
    try:
        return old.view("sample" if new.population is None else new.population)
    except InputError as error:
        raise InputError(
            f"The old fit cannot be post-stratified to {new.name!r}. {error} "
            "Or compare them for the population 'sample'."
        ) from None


def _shared_dimensions(old: Fit, new: Fit, dimension: str | None) -> list[str]:
    shared = [name for name in new.dimensions if name in old.dimensions]
    if not shared:
        raise InputError(
            f"The fits share no dimension: the old has {listing(old.dimensions)}, and the new "
            f"{listing(new.dimensions)}. Give them the same names, and fit again."
        )
    if dimension is not None:
        return [pick(dimension, shared, "shared dimension")]
    if lone := sorted(set(old.dimensions) ^ set(new.dimensions)):
        warnings.warn(f"Only one fit has {listing(lone)}: left out.", HumaineWarning, stacklevel=3)
    return shared


def _differing_settings(old: Fit, new: Fit) -> list[str]:
    names = (
        "within", "position", "covariates", "within_offset", "group_ties", "priors", "both_bad",
        "design_effect", "clusters", "interactions", "period", "item_covariates", "judges",
        "without", "family", "smooth",
    )  # fmt: skip
    differing = [name for name in names if getattr(old.spec, name) != getattr(new.spec, name)]
    return differing if set(old.spec.by) == set(new.spec.by) else ["by", *differing]


def _side_by_side(dimension: str, old: Standings, new: Standings, level: float) -> pd.DataFrame:
    shared = sorted(set(old.items) & set(new.items))
    if len(shared) < 2:
        raise InputError(
            f"On {dimension!r}, the fits have {len(shared)} of their items in common, and a "
            "comparison needs 2. If items were renamed, give the spec [aliases] and fit again."
        )
    before = _against(old, shared, level)
    after = _against(new, shared, level)
    table = before.add_prefix("old_").join(after.add_prefix("new_"), how="outer")
    old_place = places(before.loc[shared, "score"].to_numpy())
    new_place = places(after.loc[shared, "score"].to_numpy())
    table = table.assign(
        status=np.select(
            [table["old_rank"].isna(), table["new_rank"].isna()], ["new", "dropped"], "kept"
        ),
        places=pd.Series(old_place - new_place, shared, "Int64"),
        change=table["new_score"] - table["old_score"],
        opponents=len(shared),
    )
    table = table.sort_values(["new_rank", "old_rank"]).reset_index(names="item")[_COLUMNS]
    if old.predicted is None and new.predicted is None:
        return table
    return table.assign(predicted=table[["old_votes", "new_votes"]].eq(0).any(axis=1).astype(bool))


def _against(standings: Standings, opponents: list[str], level: float) -> pd.DataFrame:
    """The whole population's scores against `opponents`, with each item's own rank and votes."""
    items = pd.Index(standings.items)
    faced = items.isin(opponents)
    whole = standings.strata.weights[:1]
    skills = standings.cell_skills()
    against_all = skills.scored(whole).score[0]
    score = against_all if faced.all() else skills.scored(whole, faced).score[0]
    # An outsider plays one more game than the others. Without the half point that an item
    # expects from its equal, a copy of a kept item scores just as that item does.
    score = score - 0.5 * ~faced[:, None]
    every_cell = np.ones((1, len(standings.counts.cells)), dtype=bool)
    votes, _ = item_support(standings.counts, every_cell)
    columns = {
        "rank": places(against_all.mean(axis=-1, dtype=float)),
        "votes": votes[0, standings.present],
        **summary_columns("score", score, level),
    }
    return pd.DataFrame(columns, index=items).astype({"rank": "Int64", "votes": "Int64"})
