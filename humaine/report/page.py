"""The report: one HTML file that needs nothing else."""

from functools import cache
from importlib.resources import files

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from humaine.api import Fit
from humaine.api.describe import counted
from humaine.api.view import PopulationLike
from humaine.errors import in_words
from humaine.evidence import LEVEL, p_text
from humaine.report.draws import SURE
from humaine.report.groups import MOST_DRAWN
from humaine.report.methods import population_phrase
from humaine.report.outcomes import outcomes
from humaine.report.page_data import dimension_data
from humaine.report.predictions import MARK, NOTE, predicted
from humaine.report.sections import SECTIONS, finding
from humaine.report.text import chance, one_line, typeset
from humaine.report.units import ELO, on_elo
from humaine.report.withholding import discretion, shown_dimensions, withheld_whole

_SCRIPTS = (
    "elements.js",
    "choices.js",
    "tables.js",
    "matrices.js",
    "slopes.js",
    "pairs.js",
    "histories.js",
    "report.js",
)


def render_report(fit: Fit, population: PopulationLike = None) -> str:
    """The text of ``report.html``, for the fit's own population or for another.

    It holds no rater id, and nothing of groups under the spec's ``min_group_size``.
    """
    fit = fit.for_population(population)
    dimensions = shown_dimensions(fit)
    if not dimensions:
        page = _environment().get_template("withheld.html")
        return page.render(source=fit.provenance, reason=withheld_whole(fit))
    sections = [(each, each.content(fit)) for each in SECTIONS if each.applies(fit)]
    page = _environment().get_template("report.html")
    return page.render(
        spec=fit.spec,
        votes=outcomes(fit),
        elo=ELO * on_elo(fit),
        unvoted=any(predicted(fit, name) for name in dimensions),
        source=fit.provenance,
        dimensions=dimensions,
        for_whom=population_phrase(fit),
        discreet=discretion(fit),
        finding=finding(fit),
        sections=sections,
        data={"dimensions": [dimension_data(fit, name) for name in dimensions]},
    )


def _missing(value: float) -> bool:
    return value is None or value is pd.NA or value != value


def _number(value: float, form: str = ".2f") -> str:
    if _missing(value):
        return "–"
    if form.endswith("#.3g") and abs(value) >= 99.95:  # It would give "793." and "3.82e+04".
        form = form.replace("#.3g", ",.0f")
    return typeset(value, form)


def _breakable(text: str) -> Markup:
    """A name such as ``trust_ethics_and_safety`` may wrap at its underscores."""
    return Markup("_<wbr>").join(one_line(text).split("_"))


def _printable(value: object) -> object:
    """Users' text, less the characters that could reverse or hide the text around it."""
    return one_line(value) if type(value) is str else value


def _cell(value: float, form: str = ".2f", kind: str = "") -> Markup:
    """A number, with the value that it is sorted by. A macro would take five times as long."""
    exact = "" if _missing(value) else f"{value:.6g}"
    return Markup(f'<td class="{kind}" data-value="{exact}">{_number(value, form)}</td>')


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("humaine.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {"number": _number, "chance": chance, "counted": counted}
    environment.filters |= {"in_words": in_words, "breakable": _breakable, "p_text": p_text}
    environment.tests["missing"] = _missing
    environment.globals |= {"LEVEL": LEVEL, "MOST": MOST_DRAWN, "cell": _cell}
    environment.globals |= {"SURE": SURE, "MARK": MARK, "MARK_NOTE": NOTE}
    environment.globals |= {"css": _own("report.css"), "script": _own(*_SCRIPTS)}
    return environment


def _own(*names: str) -> Markup:
    folder = files("humaine.report") / "templates"
    return Markup("\n".join((folder / name).read_text(encoding="utf-8") for name in names))
