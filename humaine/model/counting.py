"""Prepared votes, to the `Counts` of one dimension."""

import numpy as np
import pandas as pd

from humaine.model import best_worst, rankings
from humaine.model.counts import (
    ANONYMOUS,
    COMPARISON,
    RANKING,
    RATER,
    Ballots,
    Counts,
    distinct,
    renumbered,
    renumbering,
)
from humaine.model.weights import with_weights_inside_cells
from humaine.spec import Spec
from humaine.votes.layout import IDS


def count_votes(
    frame: pd.DataFrame, spec: Spec, grades: tuple[int, ...] = (), sided: bool = True
) -> Counts:
    """Pool like votes into rows.

    Parameters
    ----------
    frame
        The prepared votes of one dimension.
    grades
        The scale of the votes, if they have one.
    sided
        Whether ``item_a`` was shown first. It is not so where the file lists the winner first.
    """
    names = frame["item_a"].cat.categories
    is_present, number = renumbering(len(names), _codes(frame["item_a"]), _codes(frame["item_b"]))
    placed = None
    worst = None
    takes_maxdiff = spec.family == "maxdiff" and rankings.is_ranked(frame)
    if takes_maxdiff or rankings.takes_plackett_luce(frame, spec):
        pairs = frame
        frame, shown, placed = rankings.as_places(pairs, spec)
        if takes_maxdiff:
            placed, worst = best_worst.picks(pairs, shown)
        shown = np.where(shown < 0, -1, number[shown])
        scale: tuple[int, ...] = (1,)
        outcome = np.zeros(len(frame), np.int8)
    else:
        if rankings.is_ranked(frame):
            frame = rankings.as_pairs(frame, spec)
            sided = False
        shown = np.array([number[_codes(frame["item_a"])], number[_codes(frame["item_b"])]])
        scale, outcome = _outcomes(frame, grades)
    covariates = frame[list(spec.covariates)].to_numpy(dtype=float)

    if not sided and placed is None:
        # An order that tells the winner would split a pair's votes by their outcome.
        is_swapped = shown[0] > shown[1]
        shown = np.where(is_swapped, shown[::-1], shown)
        outcome = np.where(is_swapped, len(scale) - 1 - outcome, outcome).astype(np.int8)
        covariates = np.where(is_swapped[:, None], -covariates, covariates)

    cell, cells = _cells(frame, spec)
    period = _codes(frame["period"]) if spec.period else np.zeros(len(frame), np.int8)
    keys = (*shown, *covariates.T) if placed is None else (*(shown + 1), placed)
    keys = keys if worst is None else (*keys, worst + 1)
    row, first = distinct(len(frame), cell, *([period] if spec.period else []), *keys)
    counts = Counts(
        items=tuple(names[is_present]),
        cells=cells,
        cell=cell[first],
        shown=shown[:, first],
        covariates=covariates[first],
        ballots=_ballots(frame, row, outcome, spec),
        period=period[first],
        periods=tuple(frame["period"].cat.categories) if spec.period else (),
        grades=scale,
        placed=None if placed is None else placed[first],
        worst=None if worst is None else worst[first],
    )
    return with_weights_inside_cells(counts)


def id_columns(frame: pd.DataFrame, spec: Spec) -> list[str]:
    """The columns that name clusters, and that have an id for some of these votes."""
    kinds = dict.fromkeys((RATER, *IDS, *(spec.clusters or ())))
    return [kind for kind in kinds if kind in frame and (_codes(frame[kind]) >= 0).any()]


def _codes(column: pd.Series) -> np.ndarray:
    return column.array.codes


def _outcomes(frame: pd.DataFrame, grades: tuple[int, ...]) -> tuple[tuple[int, ...], np.ndarray]:
    """The scale of grades, from the greatest down, and each vote's position in it."""
    if not grades or frame["grade"].abs().max() <= 1:
        return (1, 0, -1), _codes(frame["outcome"])
    scale = tuple(sorted({*grades, *(-grade for grade in grades)}, reverse=True))
    return scale, np.searchsorted(scale[::-1], -frame["grade"].to_numpy()).astype(np.int8)


def _cells(frame: pd.DataFrame, spec: Spec) -> tuple[np.ndarray, pd.DataFrame]:
    """Each vote's cell, and the groups that make each cell."""
    cell, first = distinct(len(frame), *(_codes(frame[name]) for name in spec.fitted_columns))
    groups = {name: frame[name].iloc[first].astype(str).to_numpy() for name in spec.fitted_columns}
    return cell, pd.DataFrame(groups, index=range(len(first)))


def _ballots(frame: pd.DataFrame, row: np.ndarray, outcome: np.ndarray, spec: Spec) -> Ballots:
    count = frame["count"].to_numpy(dtype=np.int64)
    weight = np.ones(len(frame))
    if "weight" in frame and frame["weight"].nunique() > 1:
        weight = (frame["weight"] / frame["weight"].max()).to_numpy(dtype=float)
        weight = weight * (count.sum() / (weight @ count))

    ids = {kind: renumbered(_codes(frame[kind])) for kind in id_columns(frame, spec)}
    # An id that no two votes share is no cluster. A rater's is kept, as raters are counted.
    others = {
        kind: cluster
        for kind, cluster in ids.items()
        if kind != RATER and count[cluster >= 0].sum() > cluster.max() + 1
    }
    links = {}
    if COMPARISON in frame:
        links = {kind: _codes(frame[kind]).astype(np.int32) for kind in ids if kind != RANKING}
        links[COMPARISON] = frame[COMPARISON].to_numpy()
    if RATER in ids or others or any(link.max() >= 0 for link in links.values()):
        rater = ids.get(RATER, np.full(len(frame), ANONYMOUS, dtype=np.int32))
        return Ballots(row, outcome, rater, count, weight, others, links)

    # Without ids, votes that agree in everything are one ballot.
    alike, first = distinct(len(frame), row, outcome, *([weight] if "weight" in frame else []))
    count = np.bincount(alike, count).astype(np.int64)
    nobody = np.full(len(first), ANONYMOUS, dtype=np.int32)
    return Ballots(
        row[first], outcome[first], nobody, count, weight[first], {}, dict.fromkeys(links, nobody)
    )
