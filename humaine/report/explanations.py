"""What stands behind the scores: clusters, interactions, judges, item covariates and drift."""

from typing import Any

import pandas as pd

from humaine.api import Fit
from humaine.api.describe import counted
from humaine.errors import in_words
from humaine.evidence.clusters import plural, precision, too_few_clusters
from humaine.evidence.drift import common_walk, drift_finding, faster_items
from humaine.evidence.judges import judge_finding
from humaine.evidence.sensitivity import sensitivity_finding
from humaine.report.outcomes import outcomes, split_rankings
from humaine.report.tastes import taste_findings

APPROXIMATE = (
    "These results are approximate. They come from the variational engine, whose error, unlike "
    "that of the other engines, is not checked or corrected."
)


def findings(fit: Fit, dimension: str) -> dict[str, list[str]]:
    """Sentences by topic, of which most fits have none."""
    return {
        "Rankings": split_rankings(fit, dimension),
        "Interactions": interaction_findings(fit, dimension),
        "Tastes": taste_findings(fit, dimension),
        "Judges": judge_findings(fit, dimension),
        "Item covariates": covariate_findings(fit, dimension),
        "Time": [*drift_findings(fit, dimension), *absence_findings(fit, dimension)],
        "Sensitivity": sensitivity_findings(fit, dimension),
    }


def clusters(fit: Fit, dimension: str) -> pd.DataFrame:
    """`Fit.clusters`, with each kind's ``name`` in words."""
    table = _rows_of(fit.clusters(), dimension)
    single = f"single {outcomes(fit, dimension).fitted}s"
    return table.assign(name=[*map(plural, table["cluster"][:-1]), single])


def precision_findings(fit: Fit, dimension: str) -> list[str]:
    """Which clusters the intervals allow for, and what would narrow them."""
    model = fit.model(dimension)
    noun = outcomes(fit, dimension).noun
    none = f"Intervals take each {noun} as independent, and more {noun}s would narrow them."
    if model.design_effect > 1:
        none = f"Intervals are widened by a design effect of {model.design_effect:.2f}."
    return [precision(model) or none, *too_few_clusters(model)]


def reliability_finding(fit: Fit, dimension: str) -> str:
    (share,) = fit.reliability(dimension=dimension)["reliability"]
    return (
        f"Scale separation reliability is {reliability_text(share)}: that share of the variance "
        "between the items' estimates is real, and the rest is error."
    )


def reliability_text(share: float) -> str:
    """Two decimals, which never claim that there is no error at all."""
    return "over 0.99" if share > 0.99 else f"{share:.2f}"


def is_approximate(fit: Fit, dimension: str) -> bool:
    return fit.diagnostics[dimension].engine == "variational"


def parameters(fit: Fit, dimension: str, family: str = "") -> pd.DataFrame:
    """`Fit.parameters`; or those of one `family`, each with the ``name`` inside its brackets."""
    table = _rows_of(fit.parameters(), dimension)
    if family:
        table = table[table["parameter"].str.startswith(f"{family}[")]
        table = table.assign(name=table["parameter"].str[len(family) + 1 : -1])
    return table


def interaction_findings(fit: Fit, dimension: str) -> list[str]:
    """A sentence, if the model has interactions."""
    table = parameters(fit, dimension, "interaction_tau")
    sizes = [f"{r.name} (τ {r.mean:.2f}, {r.low:.2f} to {r.high:.2f})" for r in table.itertuples()]
    text = (
        "The effect of one axis may depend on another, so scores include pooled interactions of "
        f"{in_words(sizes)}."
    )
    return [text] if sizes else []


def has_judges(fit: Fit) -> bool:
    return any(fit.model(name).counts.attributes.judges for name in fit.dimensions)


def has_covariates(fit: Fit) -> bool:
    return any(covariate_findings(fit, name) for name in fit.dimensions)


def judge_findings(fit: Fit, dimension: str) -> list[str]:
    """A sentence or two for each judge."""
    if not has_judges(fit):
        return []
    judges: list[Any] = fit.judges(dimension=dimension).to_dict("records")
    return [judge_finding(row, fit.judge_bias(dimension=dimension)) for row in judges]


def covariate_findings(fit: Fit, dimension: str) -> list[str]:
    """How much of the skills the item covariates explain, and which slopes are clear."""
    attributes = fit.model(dimension).counts.attributes
    if attributes.covariates.columns.empty:
        return []
    share = parameters(fit, dimension).set_index("parameter").loc["share_explained"]
    slopes = parameters(fit, dimension, "item_covariate").query("low > 0 or high < 0")
    clear = [f"{r.name} ({r.mean:+.2g}, {r.low:.2g} to {r.high:.2g})" for r in slopes.itertuples()]
    return [
        f"Item covariates{' and judges' * bool(attributes.judges)} explain {share['mean']:.0%} of "
        f"the variance in skill ({share['low']:.0%} to {share['high']:.0%}).",
        f"The slope's interval excludes zero for {in_words(clear)}."
        if clear
        else "The interval of every slope includes zero.",
    ]


def drift_findings(fit: Fit, dimension: str) -> list[str]:
    """Which skills jumped or moved fast, and whether anything drifts, if there are periods."""
    if not fit.spec.period:
        return []
    drift = drift_finding(common_walk(fit.posteriors[dimension]))
    jumps = parameters(fit, dimension, "jump").query("low > 0 or high < 0")
    sizes = []
    for name, size in zip(jumps["name"], jumps["mean"], strict=True):
        item, period = name.rsplit(" @ ", 1)
        sizes.append(f"{item} in {period} ({size:+.2f})")
    exceptions = [f"Skill changed suddenly for {in_words(sizes)}."] if sizes else []
    if faster := faster_items(fit.model(dimension)):
        exceptions.append(f"The skill of {in_words(faster)} moved faster than the others'.")
    if not exceptions:
        return [drift]
    return [*exceptions, f"Apart from that: {drift[0].lower()}{drift[1:]}"]


def absence_findings(fit: Fit, dimension: str) -> list[str]:
    """A sentence, if the leaderboard leaves out items that have gone or are yet to come."""
    absent = fit.absent(dimension=dimension)
    if absent.empty:
        return []
    noun = outcomes(fit, dimension).noun
    lapse = int(absent["lapse"].iloc[0])
    before = "period" if lapse == 1 else f"{lapse:,} periods"
    return [
        f"The leaderboard leaves out {counted(len(absent), 'item')} with no {noun} in "
        f"{fit.facts(dimension).period} or in the {before} before it: "
        f"{in_words(absent['item'].tolist())}."
    ]


def sensitivity_findings(fit: Fit, dimension: str) -> list[str]:
    """Its one sentence, if it was asked for."""
    asked = fit.spec.sensitivity
    return [sensitivity_finding(fit.sensitivity(dimension=dimension))] if asked else []


def _rows_of(table: pd.DataFrame, dimension: str) -> pd.DataFrame:
    return table[table["dimension"] == dimension]
