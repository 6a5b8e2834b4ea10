"""A judge's verdicts, fitted by themselves, and made into a covariate for people's skills.

The regression takes a judge's errors to be independent of people's. They are not if both saw the
same prompts: an item that was lucky in those prompts looks good to both, and the fit would take
that luck for agreement. Let x be the judge's estimate of a skill, and y people's. Then

    x − b · y,  with  b = Cov(error of x, error of y) / Var(error of y),

has an error that is uncorrelated with people's, as for a control variate. That is the covariate.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from humaine.errors import InputError
from humaine.inference.adapting import adapted
from humaine.inference.rough import Rough
from humaine.inference.scales import Centre
from humaine.model import Model, build_model, count_votes
from humaine.model.attributes import JudgeFit
from humaine.model.clusters.crossed import overlaps
from humaine.model.counts import ANONYMOUS, RANKING, RATER
from humaine.model.identified import check_identified
from humaine.model.predictor import joint_design
from humaine.model.rankings import as_pairs, is_ranked
from humaine.model.terms import Rows
from humaine.spec import Spec
from humaine.threads import one_blas_thread
from humaine.votes import Votes
from humaine.votes.layout import IDS

# In standard errors. A b that is only noise would mix people's skills into a worthless judge's.
_CLEAR = 3


@dataclass(frozen=True, eq=False)
class PlainFit:
    """A quick fit of one dimension of people's votes or a judge's, without axes or periods.

    Attributes
    ----------
    frame
        The rows of that dimension.
    votes
        What they are part of, for its spec, its grades and whether it has sides.
    """

    frame: pd.DataFrame
    votes: Votes

    @property
    def kinds(self) -> tuple[str, ...]:
        """The columns of ids that are allowed for as clusters."""
        spec = self.votes.spec
        named = (RATER, *IDS) if spec.clusters is None else spec.clusters
        allowed = named if spec.design_effect else ()
        return tuple(kind for kind in allowed if kind in self.frame and self.frame[kind].count())

    @cached_property
    def spec(self) -> Spec:
        """Only the votes' covariates and clusters are kept of their own settings."""
        return Spec(covariates=self.votes.spec.covariates, clusters=self.kinds, without=("pair",))

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The rows of the frame as plain pairs. If they have ids, each row becomes one ballot."""
        frame = self.frame
        if is_ranked(frame):
            frame = as_pairs(frame, self.spec).drop(columns=["rank_a", "rank_b"])
        if self.kinds and RATER not in self.kinds:  # Only votes with a rater are never pooled.
            frame = frame.assign(**{RATER: frame[self.kinds[0]]})
        return frame

    @cached_property
    def fitted(self) -> tuple[Model, Rough]:
        """The model, with its clusters allowed for, and its posterior without draws."""
        counts = count_votes(self.pairs, self.spec, self.votes.grades)
        model = build_model(counts, self.spec.updated(position=self.votes.sided))
        try:
            check_identified(model, "")
        except InputError:  # Every pair was shown in one order, so no bias can be seen.
            model = build_model(counts, self.spec.updated(position=False))
        return adapted(model)

    @cached_property
    def draws(self) -> np.ndarray:
        """From the normal approximation, to give variances: (draw, latent)."""
        model, rough = self.fitted
        rng = np.random.default_rng(0)
        if isinstance(rough, Centre):
            return rough.posterior.draws(rng.standard_normal((400, model.latent.size)))
        return rough.mean + rough.system.solve(rough.system.perturbations(100, rng), 3e-3).T

    @cached_property
    def skills(self) -> pd.DataFrame:
        """Each item's ``skill`` and its ``variance``."""
        model, rough = self.fitted
        rows = Rows.crossing(model.counts.cells, model.n_items)
        to_skills = joint_design(model.terms, "skill", rows) @ model.latent.basis
        drawn = to_skills @ self.draws.T
        columns = {"skill": to_skills @ rough.mean, "variance": (drawn - drawn.mean(0)).var(1)}
        return pd.DataFrame(columns, list(model.counts.items))

    @property
    def position(self) -> tuple[float, float]:
        """The bias towards the first side, and its sd."""
        model, rough = self.fitted
        if not model.spec.position:
            return np.nan, np.nan
        first = model.latent.span("effect").start
        return float(rough.mean[first]), float(self.draws[:, first].std())

    @cached_property
    def influences(self) -> pd.DataFrame:
        """How far each vote moves the skill of each of its two items, with the vote's ids.

        It is the vote's score for that skill over the skill's precision, with the items taken one
        at a time. An estimate's error is about the sum of these.
        """
        model, rough = self.fitted
        model = model.weighted
        ballots = model.counts.ballots
        amount = ballots.count * ballots.weight
        score = amount * model.residuals(rough.mean)[0]
        _, covariance = model.moments(rough.mean)
        information = amount * covariance[0, 0, ballots.row]

        item = model.counts.shown[:, ballots.row].ravel()
        prior_variance = (self.skills["skill"] ** 2 + self.skills["variance"]).mean()
        precision = np.bincount(item, np.tile(information, 2)) + 1 / prior_variance
        table = pd.concat([self.pairs[list(self.kinds)]] * 2, ignore_index=True)
        table["item"] = pd.Categorical.from_codes(item, self.skills.index)
        table["influence"] = np.r_[score, -score] / precision[item]
        return table

    def totals(self, cluster: str | np.ndarray) -> pd.Series:
        """The influence of each cluster on each item, by a column of ids or an array of them."""
        return self.influences.groupby([cluster, "item"], observed=True)["influence"].sum()


@one_blas_thread()
def fit_judge(name: str, verdicts: PlainFit, people: PlainFit | None = None) -> JudgeFit:
    """A judge's skills. With `people`, its covariate is cleared of the error that they share."""
    skills = verdicts.skills.assign(covariate=verdicts.skills["skill"])
    if people is not None and (coefficient := _shared_error(verdicts, people)):
        skills["covariate"] = _cleared(skills["skill"], people.skills["skill"], coefficient)
    n_verdicts = len(replace(verdicts.votes, frame=verdicts.frame))
    return JudgeFit(name, skills, n_verdicts, *verdicts.position)


def _cleared(judged: pd.Series, voted: pd.Series, coefficient: float) -> pd.Series:
    """x − b · y, at the spread of x, so that the slope stays one on the judge's scale."""
    both = judged.index.intersection(voted.index)
    x = judged - judged[both].mean()
    y = voted[both] - voted[both].mean()
    # For an item that people did not see, the judge's prediction stands in for y.
    y = y.reindex(x.index).fillna(x * (x[both] @ y) / (x[both] @ x[both]))
    cleared = x - coefficient * y
    return cleared * x.std() / cleared.std()


def _shared_error(verdicts: PlainFit, people: PlainFit) -> float:
    """b, from the two fits' cluster-robust covariance, or 0 if that is not clearly positive."""
    kind = _shared_kind(verdicts, people)
    if kind is None:
        return 0.0
    # Each item counts alike, however precise it is.
    precision = 1 / people.skills["variance"]
    products = (verdicts.totals(kind) * people.totals(kind)).dropna()
    products = products.mul(precision, level="item")
    covariance = products.sum()
    standard_error = np.linalg.norm(products)  # If the judge's errors were unrelated to people's.
    if covariance <= _CLEAR * standard_error:
        return 0.0

    def variance(cluster: str | np.ndarray) -> float:
        totals = people.totals(cluster).drop(ANONYMOUS, level=0, errors="ignore")
        return float((totals**2).mul(precision, level="item").sum())

    ids = [pd.factorize(people.influences[each])[0] for each in people.kinds]
    by_all_kinds = sum(sign * variance(cluster) for sign, cluster in overlaps(ids))
    # That sum has terms taken off, and so can be too small by chance.
    return float(covariance / max(by_all_kinds, variance(kind)))


def _shared_kind(verdicts: PlainFit, people: PlainFit) -> str | None:
    """The coarsest kind of cluster, other than the rater, of which both saw some members."""
    shared = [
        kind
        for kind in people.kinds
        if kind not in (RATER, RANKING)
        and kind in verdicts.kinds
        and people.frame[kind].cat.categories.isin(verdicts.frame[kind].cat.categories).any()
    ]
    return min(shared, key=lambda kind: people.frame[kind].nunique(), default=None)
