"""Every leaderboard that may be shown on one dimension, as arrays of (scope, item)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from humaine.api import Fit
from humaine.api.methods.base import remembered
from humaine.evidence import LEVEL, finding
from humaine.model import ALL
from humaine.ranking import Scope
from humaine.report.groups import Family, scopes_of, short_name
from humaine.report.withholding import withholding

NOISE, TENTATIVE, SUPPORTED = range(3)  # The grades of a shift.
_LIKE_MIX = 0.05  # Mixes that differ in a smaller share of their people are drawn as one.


@dataclass(frozen=True)
class Boards:
    """Numeric columns of a table. Items run in the order of the whole population's ranking."""

    scopes: list[Scope]
    items: pd.Index
    columns: Mapping[str, np.ndarray]

    def of(self, column: str, scopes: Sequence[Scope]) -> np.ndarray:
        """(item, scope)."""
        return self.columns[column][[self.scopes.index(scope) for scope in scopes]].T

    def order(self, scope: Scope) -> np.ndarray:
        """The positions of the items, best first in this scope."""
        return np.argsort(self.of("rank", [scope])[:, 0], kind="stable")

    def frame(self, scope: Scope) -> pd.DataFrame:
        """One scope's rows, best first."""
        at = self.scopes.index(scope)
        order = self.order(scope)
        columns = {name: values[at, order] for name, values in self.columns.items()}
        return pd.DataFrame({"item": self.items[order], **columns})


@remembered
def boards(fit: Fit, dimension: str) -> Boards:
    """`Fit.leaderboard` of the whole, and of the groups shown. Its counts are not yet withheld."""
    table = fit.leaderboard(by="*", dimension=dimension)
    items = pd.Index(table["item"].unique())  # The whole population's rows come first.
    groups = [scope for scope in withholding(fit, dimension).shown if scope != Scope()]
    return _spread(table, [Scope(), *groups], items)


@remembered
def shifts(fit: Fit, dimension: str) -> Boards:
    """`Fit.rank_shift`, with a ``grade`` of each shift.

    A shift that is not supported is tentative if its axis passes and its interval excludes zero.
    """
    table = fit.rank_shift(dimension=dimension)
    whole = boards(fit, dimension)
    grade = np.full(len(table), NOISE)
    if fit.spec.heterogeneity:
        axes = fit.heterogeneity(dimension=dimension)
        passing = axes["axis"][axes["p_adjusted"] <= LEVEL].tolist()
        passes = table["axis"].isin([ALL if axis == fit.spec.within else axis for axis in passing])
        tentative = passes & (table["shift_low"] * table["shift_high"] > 0)
        grade = np.select([table["supported"], tentative], [SUPPORTED, TENTATIVE])
    return _spread(table.assign(grade=grade), whole.scopes[1:], whole.items)


@dataclass(frozen=True)
class Panel:
    """Groups, and the ranks that they are compared with."""

    head: str
    rank: np.ndarray
    members: list[Scope]


def panels(family: Family, board: Boards, moves: Boards, shares: pd.DataFrame) -> list[Panel]:
    """One for most families. Pooled over `within`, one for each distinct mix of its values.

    `board` and `moves` are from `boards` and `shifts`, and `shares` is `Fit.representation`.
    """
    reference = Panel(short_name(family.parent), board.of("rank", [family.parent])[:, 0], [])
    if not family.pooled:
        return [replace(reference, members=list(family.members))]
    share = dict(zip(scopes_of(shares), shares["population_share"], strict=True))
    homes = [scope for scope in share if scope.axis == ALL and scope != Scope()]

    def mix_of(scope: Scope) -> np.ndarray:
        parts = np.array([share.get(scope._replace(within=home.within), 0) for home in homes])
        return parts / (parts.sum() or 1)

    found = [reference]
    mixes = [mix_of(Scope())]
    for scope in family.members:
        mix = mix_of(scope)
        alike = [np.abs(mix - other).sum() / 2 < _LIKE_MIX for other in mixes]
        if any(alike):
            found[alike.index(True)].members.append(scope)
            continue
        home = homes[mix.argmax()]
        named = np.count_nonzero(mix) == 1 and home in board.scopes
        rank = moves.of("parent_rank", [scope])[:, 0]
        found.append(Panel(home.within if named else "Same mix", rank, [scope]))
        mixes.append(mix)
    return [panel for panel in found if panel.members]


def baseline(fit: Fit, family: Family) -> str:
    """What the family's groups are compared with, in words."""
    if family.pooled:
        return f"everyone in the same mix of {fit.spec.within}"
    return "everyone" if family.parent == Scope() else f"{family.parent.within} as a whole"


def verdict(fit: Fit, dimension: str, axis: str) -> str:
    """A sentence on the test of one axis, with its shift and its noise floor."""
    if fit.spec.heterogeneity:
        for row in fit.heterogeneity(dimension=dimension).to_dict("records"):
            if row["axis"] == axis:
                return f"Over the whole axis: {finding(row)}."
    return "This axis was not tested."


def _spread(table: pd.DataFrame, scopes: list[Scope], items: pd.Index) -> Boards:
    """Each scope has a row for each item, and its rows are consecutive."""
    size = len(items)
    firsts = zip(*(table[name].array[::size] for name in Scope._fields), strict=True)
    block = {Scope(*labels): at for at, labels in enumerate(firsts)}
    blocks = np.array([block[scope] for scope in scopes], dtype=int)
    order = np.argsort(items.get_indexer(table["item"]).reshape(-1, size)[blocks], axis=1)
    at = order + size * blocks[:, None]
    numeric = table.drop(columns="raters", errors="ignore").select_dtypes("number").items()
    return Boards(scopes, items, {str(name): column.to_numpy()[at] for name, column in numeric})
