"""The page's sections, and what each one's template is given.

To add one, write ``templates/NAME.html``, a function here and a line of `SECTIONS`. The template
gets the function's result as ``s``. What the script draws comes from `page_data`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from humaine.api import Fit
from humaine.population.reading import SHIPPED
from humaine.report import explanations as why
from humaine.report.draws import level_items
from humaine.report.finding import failed_checks, lead, members, withheld_findings
from humaine.report.group_findings import group_findings
from humaine.report.groups import MOST_DRAWN, model_groups
from humaine.report.methods import methods
from humaine.report.outcomes import counted_as, outcomes
from humaine.report.predictions import marked
from humaine.report.tastes import any_tastes, taste_section
from humaine.report.units import unit
from humaine.report.withholding import counted_groups, shown_dimensions, withheld_whole, withholding
from humaine.votes.ignored import UNUSED

Content = dict[str, Any]

_MOST_BIASES = 30
# Checks that say nothing of votes without ties, and of rankings that were fitted whole.
_OF_TIES = ("ties by pair",)
_OF_PAIRS = ("side bias", "wins by pair")

# How a shipped population's sources and assumptions show that they are about one axis alone.
_ABOUT = {
    "politics": r"^(U[SK]\. )?(Party|The party|The survey's)|another party|parties",
    "ethnicity": "Ethnicity by age|ethnic mix",
    "sex": "Sex (by|is)|divides by sex",
    "education": "[Ee]ducation",
}


@dataclass(frozen=True)
class Section:
    """`name` is that of its template and its anchor. In `title`, ``{tie}`` is the data's word."""

    name: str
    title: str
    content: Callable[[Fit], Content]
    applies: Callable[[Fit], object] = lambda fit: True


def finding(fit: Fit) -> Content:
    """The page's opening."""

    def part(name: str) -> Content:
        return {
            "lead": lead(fit, name),
            "votes": fit.facts(name).votes,
            "noun": outcomes(fit, name).noun,
            "period": fit.facts(name).period,
            "size": len(fit.facts(name).items),
            "topics": _topics(fit, name),
            "raters": fit.facts(name).raters,
            "members": members(fit, name),
        }

    read = [text for text in fit.provenance.warnings if not text.startswith(UNUSED)]
    return _by_dimension(fit, part) | {
        "groups": [*group_findings(fit), *withheld_findings(fit, shown_dimensions(fit)[0])],
        "withheld": withheld_whole(fit),
        "failed": failed_checks(fit),
        "warnings": [*read, *fit.cautions()],
    }


def _topics(fit: Fit, name: str) -> dict[str, list[str]]:
    """The opening's paragraphs on one dimension, under their headings."""
    precision = [*why.precision_findings(fit, name), why.reliability_finding(fit, name)]
    approximate = [why.APPROXIMATE] * why.is_approximate(fit, name)
    return {"Precision": [" ".join(precision), *approximate]} | why.findings(fit, name)


def _leaderboard(fit: Fit) -> Content:
    def part(name: str) -> Content:
        board = fit.leaderboard(dimension=name)
        names = dict(zip(board["item"], marked(fit, name, board["item"]), strict=True))
        level = {
            names[item]: [names[other] for other in others]
            for item, others in level_items(fit, name).items()
        }
        return {
            "board": _leading(fit, name, board),
            "unit": unit(fit, name),
            "size": len(board),
            "level": level,
            "absent": _records(fit.absent(dimension=name)),
            "absence": " ".join(why.absence_findings(fit, name)),
        }

    return _by_dimension(fit, part)


def _groups(fit: Fit) -> Content:
    def part(name: str) -> Content:
        rules = withholding(fit, name)
        spec = fit.spec
        return {
            "axes": _records(fit.heterogeneity(dimension=name)) if spec.heterogeneity else [],
            "held_out": _records(fit.held_out(dimension=name)) if spec.held_out else [],
            "interactions": _records(why.parameters(fit, name, "interaction_tau")),
            "withheld": sum(rules.withheld_groups().values()),
            "uncounted": bool(rules.uncounted - rules.small),
        }

    return _by_dimension(fit, part)


def _judges(fit: Fit) -> Content:
    def part(name: str) -> Content:
        bias = fit.judge_bias(dimension=name)
        judges = _records(fit.judges(dimension=name))
        for judge in judges:
            own = bias[bias["judge"] == judge["judge"]]
            clearest = own.assign(clear=own["named"] != "", size=own["bias"].abs())
            shown = clearest.sort_values(["clear", "size"]).tail(_MOST_BIASES).sort_index()
            judge |= {"biases": _records(shown), "shared": len(own)}
        return {"judges": judges}

    return _by_dimension(fit, part)


def _covariates(fit: Fit) -> Content:
    def part(name: str) -> Content:
        slopes = _records(why.parameters(fit, name, "item_covariate"))
        return {"slopes": slopes, "explained": why.covariate_findings(fit, name)[:1]}

    return _by_dimension(fit, part)


def _time(fit: Fit) -> Content:
    return _by_dimension(fit, lambda name: {"drift": why.drift_findings(fit, name)})


def _precision(fit: Fit) -> Content:
    def part(name: str) -> Content:
        (reliability,) = _records(fit.reliability(dimension=name))
        return {
            "sentences": why.precision_findings(fit, name),
            "clusters": _records(why.clusters(fit, name)),
            "reliability": why.reliability_text(reliability["reliability"]),
            "separation": reliability["separation"],
        }

    return _by_dimension(fit, part)


def _ties(fit: Fit) -> Content:
    def part(name: str) -> Content:
        rules = withholding(fit, name)
        table = rules.applied(fit.tie_rates(dimension=name))
        return {"ties": _records(model_groups(table, rules.within))}

    return _by_dimension(fit, part)


def _population(fit: Fit) -> Content:
    def part(name: str) -> Content:
        moved = withholding(fit, name).applied(fit.adjustment(dimension=name))
        shares = _records(counted_groups(fit, name))
        return {
            "shares": shares,
            "unit": counted_as(fit, name),
            "adjustment": _leading(fit, name, moved),
            "size": len(moved),
        }

    population = fit.population
    notes = fit.view().notes
    if population is None:
        return {"population": None, "notes": notes}
    idle = [
        words
        for axis, words in _ABOUT.items()
        if population.name in SHIPPED and any(f"summed over {axis!r}" in note for note in notes)
    ]
    listed = {"Sources": population.sources, "Assumptions": population.assumptions}
    credits = {
        title: [line for line in lines if not any(re.search(words, line) for words in idle)]
        for title, lines in listed.items()
    }
    return _by_dimension(fit, part) | {"population": population, "notes": notes, "credits": credits}


def _checks(fit: Fit) -> Content:
    def part(name: str) -> Content:
        votes = outcomes(fit, name)
        idle = _OF_TIES * (not votes.tied) + _OF_PAIRS * (votes.ranked and not votes.split)
        return {
            "description": fit.facts(name).description,
            "members": members(fit, name),
            "checks": [c for c in fit.checks() if c.dimension == name and c.name not in idle],
            "parameters": _records(why.parameters(fit, name)),
        }

    return _by_dimension(fit, part)


def _ledger(fit: Fit) -> Content:
    return {"unused": [text for text in fit.provenance.warnings if text.startswith(UNUSED)]}


SECTIONS = (
    Section("leaderboard", "Leaderboard", _leaderboard),
    Section("difference", "Is one item better than another?", lambda fit: {}),
    Section("time", "Skills over time", _time, lambda fit: fit.spec.period),
    Section("groups", "Do groups rank differently?", _groups, lambda fit: fit.spec.cell_columns),
    Section("tastes", "Who disagrees, and about what?", taste_section, any_tastes),
    Section("judges", "What are the judges worth?", _judges, why.has_judges),
    Section("covariates", "What explains skill?", _covariates, why.has_covariates),
    Section("precision", "What limits the precision?", _precision),
    Section("ties", "How common are {tie}s?", _ties, lambda fit: outcomes(fit).tied),
    Section("population", "Population", _population),
    Section("checks", "Checks", _checks),
    Section("ledger", "Ledger", _ledger),
    Section("methods", "Methods", lambda fit: {"paragraphs": methods(fit)}),
)


def _by_dimension(fit: Fit, part: Callable[[str], Content]) -> Content:
    """What the template's ``each_dimension`` goes through."""
    return {"parts": [{"name": name, **part(name)} for name in shown_dimensions(fit)]}


def _leading(fit: Fit, dimension: str, table: pd.DataFrame) -> list[Content]:
    top = table.head(MOST_DRAWN)
    return _records(top.assign(item=marked(fit, dimension, top["item"])))


def _records(table: pd.DataFrame) -> list[Content]:
    names = table.columns.tolist()
    return [dict(zip(names, row, strict=True)) for row in table.to_numpy(object).tolist()]
