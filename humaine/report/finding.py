"""The finding in words: who leads, who cannot be told apart, which groups differ."""

from dataclasses import dataclass

import numpy as np

from humaine.api import Fit
from humaine.api.describe import counted
from humaine.errors import in_words
from humaine.ranking import Scope
from humaine.report.draws import level_items, level_with_next
from humaine.report.groups import short_name
from humaine.report.predictions import marked, marks_note
from humaine.report.text import chance
from humaine.report.withholding import discretion, withholding

_MOST_NAMED = 5


@dataclass(frozen=True)
class Lead:
    """One dimension's finding. `level` gives, for each item, those it cannot be told from."""

    dimension: str
    headline: str
    p_best: float
    sentences: tuple[str, ...]
    level: dict[str, list[str]]


def lead(fit: Fit, dimension: str) -> Lead:
    """Who leads on one dimension, and how surely."""
    board = fit.leaderboard(dimension=dimension)
    level = level_items(fit, dimension)
    items = board["item"].tolist()
    p_best = float(board["p_best"].iloc[0])
    named = [items[0], *level[items[0]]]
    leader, *rivals = marked(fit, dimension, named)
    if not rivals:
        headline = f"{leader} leads, clear of every other item"
    elif p_best > 0.5:
        headline = f"{leader} probably leads"
    else:
        headline = f"No clear leader: {leader} has the highest score"
    sentences = [f"The chance that {leader} is the best is {chance(p_best)}."]
    if rivals:
        sentences.append(f"It cannot be told apart from {in_words(rivals)}.")
    if len(items) > 2:
        sentences.append(_neighbours(level_with_next(fit, dimension)))
    sentences += tier_findings(fit, dimension)
    sentences += filter(None, [marks_note(fit, dimension, named)])
    return Lead(dimension, headline, p_best, tuple(sentences), level)


def tier_findings(fit: Fit, dimension: str) -> list[str]:
    """A sentence, if the simultaneous intervals of the ranks split the items into tiers."""
    board = fit.leaderboard(dimension=dimension, simultaneous=True)
    tiers = int(board["tier"].max())
    if tiers == 1 or tiers == len(board) == 2:
        return []
    top = marked(fit, dimension, board["item"][board["tier"] == 1])
    holds = in_words(top) if len(top) <= _MOST_NAMED else counted(len(top), "item")
    return [
        f"Allowing for all comparisons at once, the items fall into {tiers:,} tiers whose order is "
        f"at least 95% sure. The top tier holds {holds}."
    ]


def _neighbours(level: np.ndarray) -> str:
    if level.all() or not level.any():
        return f"{'No' if level.all() else 'Each'} item can be told apart from the next in rank."
    return (
        f"Of the {len(level):,} pairs of neighbours in the leaderboard, {level.sum():,} cannot be "
        "told apart."
    )


def members(fit: Fit, dimension: str) -> str:
    """A sentence, if the tables count fewer raters than the model was fitted to."""
    rules = withholding(fit, dimension)
    fitted = fit.facts(dimension).raters
    inside = rules.raters[Scope()]
    if fitted is None or inside == fitted:
        return ""
    number = "some" if Scope() in rules.uncounted else f"{inside:,}"
    return (
        f"Of the {counted(fitted, 'rater')}, {number} belong to this population, and the tables "
        "count only them. The model and its checks use them all."
    )


def withheld_findings(fit: Fit, dimension: str) -> list[str]:
    """A sentence for each axis whose test compares groups that the reader cannot see."""
    rules = withholding(fit, dimension)
    sentences = []
    for axis, count in rules.withheld_groups().items():
        own = (family for family in rules.model_families if family.axis == axis)
        shown = [short_name(scope) for family in own for scope in family.members]
        few = f"under {counted(fit.spec.min_group_size, 'rater')}"
        if len(shown) == 1:
            others = "The one group that it is" if count == 1 else "The groups that it is"
            sentences.append(
                f"By {axis}, only {shown[0]} is shown. {others} compared with "
                f"{'is' if count == 1 else 'are'} withheld, for having {few}."
            )
        else:
            groups = f"{counted(count, 'group')} with {few} {'is' if count == 1 else 'are'}"
            sentences.append(f"By {axis}, {groups} withheld.")
    return sentences


def failed_checks(fit: Fit) -> list[tuple[str, list[str], str]]:
    """For each check that failed: its name, the dimensions, and the first one's sentence."""
    failed = [check for check in fit.checks() if check.verdict == "fail"]
    discreet = discretion(fit)
    found = []
    for name in dict.fromkeys(check.name for check in failed):
        checks = [check for check in failed if check.name == name]
        found.append((name, [c.dimension for c in checks], discreet(checks[0].sentence)))
    return found
