"""What each judge is worth in people's votes, and which items it has wrong."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from humaine.errors import listing
from humaine.model import Model
from humaine.model.attributes import JudgeFit
from humaine.model.build import without_axes
from humaine.ranking import Standings
from humaine.ranking.intervals import summary_columns
from humaine.seeds import stream

_COLUMNS = [
    "judge", "slope", "residual_sd", "position", "worth", "slope_low", "slope_high", "position_low",
    "position_high", "verdicts", "worthless",
]  # fmt: skip
_BIAS_COLUMNS = ["judge", "item", "bias", "bias_low", "bias_high", "named"]


class _Line(NamedTuple):
    """People's skills against what one judge alone predicts of them. Both are (item, draw)."""

    people: np.ndarray
    slope: np.ndarray
    predicted: np.ndarray

    @classmethod
    def through(cls, people: np.ndarray, judged: pd.Series, error_variance: pd.Series) -> "_Line":
        """By least squares in every draw."""
        people = people - people.mean(axis=0)
        x = (judged - judged.mean()).to_numpy()
        # Without this floor, a judge that tells no items apart would get any slope at all.
        slope = x @ people / max(x @ x, error_variance.sum())
        return cls(people, slope, np.outer(x, slope))

    @property
    def residual_variance(self) -> np.ndarray:
        """In every draw."""
        degrees_of_freedom = max(len(self.people) - 2, 1)
        return np.square(self.people - self.predicted).sum(axis=0) / degrees_of_freedom


def judge_table(standings: Standings, level: float) -> pd.DataFrame:
    """A row for each judge: its slope in the model, its bias to a side, and its worth alone."""
    posterior = standings.posterior
    rows = []
    for judge in posterior.model.counts.attributes.judges:
        people, skills = _seen_by_both(standings, judge)
        slope = posterior.draws["judge_slope"].sel(judge=judge.name).to_numpy()
        line = _Line.through(people, skills["covariate"], skills["variance"])
        worth = _worth(posterior.model, _without_outliers(posterior.model, line, skills))
        slopes = summary_columns("slope", slope, level)
        margin = ndtri((1 + level) / 2) * judge.position_sd
        row = {
            "judge": judge.name,
            **{name: float(value) for name, value in slopes.items()},
            "residual_sd": np.sqrt(line.residual_variance).mean(),
            "position": judge.position,
            "position_low": judge.position - margin,
            "position_high": judge.position + margin,
            "worth": round(worth),
            "verdicts": judge.verdicts,
            "worthless": worth < len(skills),
        }
        rows.append(row)
    return pd.DataFrame(rows, columns=_COLUMNS)


def judge_bias(standings: Standings, level: float) -> pd.DataFrame:
    """For each judge and item: the judge's skill, put on people's scale, less people's."""
    model = standings.posterior.model
    tables = []
    for judge in model.counts.attributes.judges:
        people, skills = _seen_by_both(standings, judge)
        line = _Line.through(people, skills["skill"], skills["variance"])
        noise = stream(model.spec.seed, "judge", judge.name).standard_normal(people.shape)
        judges_error = line.slope * np.sqrt(skills[["variance"]].to_numpy()) * noise
        bias = line.predicted + judges_error - line.people
        table = pd.DataFrame(
            {"judge": judge.name, "item": skills.index} | summary_columns("bias", bias, level)
        )
        is_clear = [table["bias_low"] > 0, table["bias_high"] < 0]
        table["named"] = np.select(is_clear, ["overrated", "underrated"], "")
        tables.append(table.sort_values("bias", ascending=False))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_BIAS_COLUMNS)


def judge_finding(row: dict, bias: pd.DataFrame) -> str:
    """One row of the table of judges, in words."""
    name = row["judge"]
    if row["worthless"]:
        sentences = [
            f"{name} is worthless here: it saves less than one of people's votes for each item."
        ]
    else:
        worth = float(format(row["worth"], ".2g"))
        sentences = [f"{name} is worth about {worth:,.0f} of people's votes."]
    if row["position_low"] > 0 or row["position_high"] < 0:
        sentences.append(f"It favours the {'first' if row['position'] > 0 else 'second'} side.")
    for named, verb in (("overrated", "overrates"), ("underrated", "underrates")):
        items = bias["item"][(bias["judge"] == name) & (bias["named"] == named)]
        if len(items) and not row["worthless"]:
            sentences.append(f"It {verb} {listing(items, 5)}.")
    return " ".join(sentences)


def _seen_by_both(standings: Standings, judge: JudgeFit) -> tuple[np.ndarray, pd.DataFrame]:
    """People's skills as (item, draw), and the judge's table, for the items that both saw."""
    is_shared = (standings.counts.item_votes > 0) & judge.skills["skill"].notna().to_numpy()
    return standings.skill_of_all([0])[0, is_shared], judge.skills[is_shared]


def _without_outliers(model: Model, line: _Line, skills: pd.DataFrame) -> _Line:
    """An item with a large effect of its own does not stop the judge from guiding the others."""
    outlier_sd = model.counts.attributes.outlier_sd
    if outlier_sd is None:
        return line
    outlier_variance = pd.Series(outlier_sd**2, model.counts.items)[skills.index]
    is_usual = (outlier_variance < line.residual_variance.mean()).to_numpy()
    if is_usual.sum() <= 2:
        return line
    usual = skills[is_usual]
    return _Line.through(line.people[is_usual], usual["covariate"], usual["variance"])


def _worth(model: Model, line: _Line) -> float:
    """How many more of people's votes would shrink the skills' variance as much as the judge does.

    An item with the information I and the prior variance v has the variance 1 / (I + 1 / v). The
    judge lowers v from the variance of the skills to that of the residuals, and votes raise I.
    """
    plain = without_axes(model)
    information = plain.information_diagonal()[plain.latent.span("theta")] / model.design_effect
    information = information[information > 0]
    n_votes = model.counts.ballots.count.sum()

    def mean_variance(prior_variance: float, more_votes: float = 0) -> float:
        return float(np.mean(1 / (information * (1 + more_votes / n_votes) + 1 / prior_variance)))

    skill_variance = line.people.var(axis=0, ddof=1).mean()
    residual_variance = max(line.residual_variance.mean(), 1e-9)
    # One direction, the slope's, is learnt from people alone, as is any item that the judge missed.
    guided_share = (len(line.people) - 2) / max(len(information) - 1, 1)
    alone = mean_variance(skill_variance)
    guided = guided_share * mean_variance(residual_variance) + (1 - guided_share) * alone
    if guided >= alone:
        return 0.0
    grid = np.append(0, np.geomspace(1, 1e4 * n_votes, 200))
    precisions = [1 / mean_variance(skill_variance, more) for more in grid]
    return float(np.interp(1 / guided, precisions, grid))
