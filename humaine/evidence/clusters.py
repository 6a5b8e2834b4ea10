"""Which clusters a fit allowed for, and what limits its precision."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from humaine.errors import in_words
from humaine.evidence.record import Check, judged, skipped
from humaine.evidence.wording import fitted_noun, noun
from humaine.model import Model
from humaine.model.clusters.kinds import repeated_kinds
from humaine.model.counts import FEWEST_CLUSTERS
from humaine.ranking.intervals import LEVEL

ANONYMOUS = "The votes name no raters, so each vote counts as its own rater."
_COLUMNS = ["cluster", "count", "sd", "sd_low", "sd_high", "tie_sd", "share"]
_NOT_LEARNT = (np.nan,) * 4


def plural(kind: str) -> str:
    """``raters`` for ``rater_id``; for a column that is no id, such as ``values of site``."""
    return f"{kind.removesuffix('_id')}s" if kind.endswith("_id") else f"values of {kind}"


def cluster_table(model: Model, level: float = LEVEL) -> pd.DataFrame:
    """A row for each kind of cluster in use, and a last one for single votes."""
    ballots = model.counts.ballots
    dependence = model.dependence
    sds = {(spread.kind, spread.on): spread.summary(level) for spread in dependence.spreads}
    rows = []
    for kind, share in dependence.shares.items():
        sd, _, low, high = sds.get((kind, "skill"), _NOT_LEARNT)
        tie_sd = sds.get((kind, "ties"), _NOT_LEARNT)[0]
        rows.append((kind, ballots.by(kind).n_named, sd, low, high, tie_sd, share))
    rest = 1 - sum(dependence.shares.values())
    return pd.DataFrame([*rows, ("votes", ballots.count.sum(), *_NOT_LEARNT, rest)], None, _COLUMNS)


def precision(model: Model) -> str:
    """Which clusters were used, their spreads, and what more of would help most."""
    *kinds, votes = cluster_table(model).to_dict("records")
    if not kinds:
        return ""
    names = in_words([plural(row["cluster"]) for row in kinds])
    used = in_words([_with_spread(row) for row in kinds])
    limit = max([*kinds, votes], key=lambda row: row["share"])
    what = fitted_noun(model) if limit is votes else plural(limit["cluster"])
    return (
        f"Intervals are for new {names}, from {used}. More {what} would narrow them most: "
        f"{limit['share']:.0%} of the uncertainty in the scores comes from the number of {what}, "
        f"{limit['count']:,}."
    )


def _with_spread(row: dict) -> str:
    spread = "" if np.isnan(row["sd"]) else f" (sd {row['sd']:.2f})"
    return f"{row['count']:,} {plural(row['cluster'])}{spread}"


def too_few_clusters(model: Model) -> Iterator[str]:
    """For each kind whose spread cannot be learnt, what the result is about instead."""
    for kind, count in repeated_kinds(model).items():
        if count < FEWEST_CLUSTERS:
            what = plural(kind)
            yield (
                f"It takes {FEWEST_CLUSTERS} {what} to estimate a design effect, not {count}. The "
                f"result is about the {what} in these {noun(model)}, and may not hold for others."
            )


def design_effect(model: Model) -> Check:
    """Whether the dependence between votes is allowed for."""
    name = "design effect"
    value = model.design_effect
    if few := " ".join(too_few_clusters(model)):
        found = f"{few} {precision(model)}".strip()
        return judged(name, True, value, found, "Collect more of them.")

    ballots = model.counts.ballots
    votes = int(ballots.count.sum())
    shared = [kind for kind in ballots.clusters if ballots.by(kind).n_raters < votes]
    if shared and not (model.spec.design_effect and repeated_kinds(model)):
        setting = "clusters is none" if model.spec.design_effect else "design_effect is off"
        found = f"Votes share {in_words([plural(kind) for kind in shared])}, but {setting}."
        advice = "Intervals take the votes as independent, and may be far too narrow."
        return judged(name, True, value, found, advice)
    if not ballots.clusters and value == 1:
        return skipped(name, ANONYMOUS)

    sentences = [
        "" if ballots.n_named else ANONYMOUS,
        f"The design effect is {value:.2f}: {votes:,} {fitted_noun(model)} are worth "
        f"{votes / value:,.0f} independent ones.",
        precision(model),
    ]
    return judged(name, False, value, " ".join(filter(None, sentences)), "")
