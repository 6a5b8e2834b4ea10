"""Which groups differ, and in what, for the opening of the page."""

import numpy as np
import pandas as pd

from humaine.api import Fit
from humaine.api.describe import counted
from humaine.errors import in_words
from humaine.evidence import LEVEL
from humaine.evidence.axes import p_columns
from humaine.evidence.verdicts import OTHER_DIFFERENCES, adjusted_p, size_finding
from humaine.ranking import Scope
from humaine.report.boards import SUPPORTED, baseline, shifts
from humaine.report.groups import scope_name
from humaine.report.predictions import marked
from humaine.report.withholding import shown_dimensions, withholding


def group_findings(fit: Fit) -> list[str]:
    """A few sentences for each axis. Differences in order come first, and the other kinds last."""
    if not fit.spec.cell_columns:
        return []
    if not fit.spec.heterogeneity:
        return ["Differences between groups were not tested, so any that you see may be chance."]
    table = fit.heterogeneity()
    table = table[table["dimension"].isin(shown_dimensions(fit))]
    findings = []
    alike = []
    untested = []
    within = withholding(fit, fit.dimensions[0]).within  # None if there is only one value of it.
    for axis in (name for name in fit.spec.cell_columns if name in (*fit.spec.by, within)):
        tests = table[table["axis"] == axis]
        if len(passing := _passing(tests, "order")):
            findings.append(_order_differs(fit, axis, passing))
        elif tests["p_value"].notna().any():
            alike.append(axis)
        else:
            untested.append(axis)
    if alike:
        findings.append(
            f"By {in_words(alike)}, no difference in order stands above noise. "
            "There may still be one that is too small for this sample to show."
        )
    if untested:
        findings.append(f"Differences by {in_words(untested)} were not tested.")
    for question, words in OTHER_DIFFERENCES.items():
        if axes := _passing(table, question)["axis"].unique().tolist():
            findings.append(f"By {in_words(axes)}, {words}{_where(fit, table, question)}.")
    return findings


def _passing(tests: pd.DataFrame, question: str) -> pd.DataFrame:
    return tests[tests[p_columns(question)[1]] <= LEVEL]


def _where(fit: Fit, tests: pd.DataFrame, question: str) -> str:
    if len(fit.dimensions) == 1:
        return ""
    found = _passing(tests, question)["dimension"].nunique()
    return f" on {found} of {len(fit.dimensions)} dimensions"


def _order_differs(fit: Fit, axis: str, passing: pd.DataFrame) -> str:
    row = passing.iloc[0].to_dict()
    sentences = [f"Rankings differ by {axis}{_where(fit, passing, 'order')}"]
    if len(fit.dimensions) > 1:
        sentences.append(f"These figures are for {row['dimension']}")
    sentences[-1] += f" ({adjusted_p(row, 'order')})"
    if not np.isnan(row["held_shift"]):
        sentences.append(size_finding(row))
    sentences.append(_largest_shift(fit, axis, row["dimension"]))
    return ". ".join(sentences) + "."


def _largest_shift(fit: Fit, axis: str, dimension: str) -> str:
    moves = shifts(fit, dimension)
    own = [family for family in withholding(fit, dimension).families if family.axis == axis]
    # A shift inside one value of `within` is the plainer to state, so pooled groups come second.
    for pooled in (False, True):
        against = {
            scope: baseline(fit, family)
            for family in own
            if family.pooled == pooled
            for scope in family.members
        }
        scopes = list(against)
        supported = moves.of("shift", scopes) * (moves.of("grade", scopes) == SUPPORTED)
        if supported.any():
            break
    else:
        return "In the groups shown, no single item's shift stands out from noise"
    item, column = np.unravel_index(np.abs(supported).argmax(), supported.shape)
    shift = supported[item, column]
    scope = scopes[column]
    (name,) = marked(fit, dimension, [moves.items[item]])
    return (
        f"The largest shift that stands out from noise is that of {name}, which ranks about "
        f"{counted(round(abs(shift)), 'place')} {'higher' if shift > 0 else 'lower'} "
        f"for {scope_name(scope)} than {'for' if scope.parent == Scope() else 'in'} "
        f"{against[scope]}"
    )
