"""The spec: everything that decides a run."""

import warnings
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from humaine.errors import HumaineWarning
from humaine.spec.base import Settings, beside_settings
from humaine.spec.reading import File, Reading, Text, as_many

Engine = Literal["auto", "laplace", "variational", "nuts"]
DefaultTerm = Literal[
    "pair", "position", "neighbours", "outliers", "within", "ties", "sharpness", "ordered"
]


class Priors(Settings):
    """``[priors]``: the model's priors. They are on the scale of skills, half the log-worths.

    Attributes
    ----------
    skill_sd
        The prior sd of the items' skills: θ ~ zero-sum Normal(0, skill_sd). By default it is learnt
        from the votes.
    skill_sd_median
        The prior median of a skill_sd that is learnt: skill_sd ~ LogNormal(log of this, 0.5). The
        default is 1. With item covariates or judges, it sets the prior of the residual sd instead,
        which is HalfNormal(1.5 times this). The default is then 0.2, or 0.4 with judges.
    tau_rate
        τ is the spread between the groups of an axis. With this, each τ ~ Exponential(tau_rate).
        By default τ ~ LogNormal(−2.85, 1.25), whose tail is heavy.
    log_nu_mean, log_nu_sd
        ν sets how often votes tie, and log ν ~ Normal(log_nu_mean, log_nu_sd).
    effect_sd
        The sd of the normal priors of three kinds of effect: the advantage of being shown first,
        if `position` is true; a vote's covariate, per root mean square of the covariate; and an
        item covariate, per sd of the covariate.
    tie_tau_rate
        The spread of log ν between the groups of an axis ~ Exponential(tie_tau_rate).
    """

    skill_sd: float | None = Field(None, ge=0.01, le=100)
    skill_sd_median: float | None = Field(None, ge=0.01, le=100)
    tau_rate: float | None = Field(None, ge=0.1, le=1000)
    log_nu_mean: float = Field(0.0, ge=-20, le=20)
    log_nu_sd: float = Field(2.0, ge=0.01, le=20)
    effect_sd: float = Field(1.0, ge=0.01, le=100)
    tie_tau_rate: float = Field(4.0, ge=0.1, le=1000)


class Spec(Reading):
    """Everything that decides a run: the fields below, and those of `Reading`.

    Attributes
    ----------
    version
        The format of the spec.
    by
        The axes: columns that put raters, or prompts, into groups. A HUMAINE file gets the
        paper's, unless this is ``"none"``.
    within
        The column, such as the country, inside which groups are formed. Its values are compared
        as an axis of their own.
    population
        Whom the tables speak for: ``"sample"``, ``"us"``, ``"uk"``, ``"us+uk"`` or a file.
    allow_unsampled
        Allow over 5% of the population to be in groups that have no raters.
    engine
        ``"auto"`` uses ``"laplace"``, ``"variational"`` for a large model, and ``"nuts"`` if a
        small one fails its diagnostics.
    seed
        The same seed gives the same draws.
    draws
        Posterior draws, a multiple of 4. Unless this is set, a very large model gets 1,000.
    design_effect
        Allow for `clusters` and for unequal weights. False takes all votes as independent, as
        most other tools do.
    without
        Default terms to leave out, by name, for example to reproduce a published fit. The names are
        ``"pair"``, ``"position"``, ``"neighbours"``, ``"outliers"``, ``"within"``, ``"ties"``,
        ``"sharpness"`` and ``"ordered"``.
    family
        The likelihood of rankings. ``"pairs"`` fits a ranking as its pairs, which are a cluster,
        and is the default. ``"plackett-luce"`` fits it whole. ``"maxdiff"`` is the default for
        best-worst answers.
    smooth
        Axes of numbers, such as age, to fit as a curve. Tables still use their bands.
    order
        For an axis, its groups from first to last, so that neighbours are alike in the prior.
        Ranges of numbers and the usual levels of education have that by default. ``[]`` says that
        an axis has no order.
    interactions
        True gives each two axes a pooled interaction, and false none. A list of pairs, such as
        ``[["age", "ethnicity"]]``, names them. By default, those that the votes call for.
    clusters
        Columns of ids that votes share, or ``"none"``. By default the rater, prompt, conversation
        and ranking, where the votes name them.
    period
        Let skills drift by ``"day"``, ``"week"``, ``"month"``, ``"quarter"`` or ``"year"`` of
        ``time``; or by a column of numbers, dates or labels such as ``2008-9``.
    at_period
        The period that the tables are for. By default, the latest.
    lapse
        The number of periods after its last vote for which an item is still ranked. By default,
        a silence that the items seldom exceeded while they were in use.
    items
        A table of the items' attributes, with a column ``item``.
    item_covariates
        The columns of `items` to regress skills on. By default, all.
    judges
        Files of models' verdicts, in the format of votes with ``judged_by``. They guide people's
        votes, and are never pooled with them.
    scale
        ``"elo"`` adds ``rating`` to leaderboards, on LMArena's scale, with a mean of 1000.
    anchor
        An item and the rating to fix it at, as in ``"gpt-4=1200"``. It implies that scale.
    largest_component
        Leave out, and list, the items that no votes link to the main body.
    position
        Model an advantage for the item shown first. By default it is modelled wherever the
        sides can show one, under a tighter prior than `effect_sd`.
    within_offset
        Whether the `within` column has offsets and tests of its own, like an axis. By default it
        has, unless it has only one value.
    group_ties
        Whether the rate of ties varies by group, partially pooled. By default it does, if there are
        groups and ties.
    covariates
        Columns that set a vote's sides apart: a's value minus b's, or true and false. If there is
        no ``length`` but there are ``length_a`` and ``length_b``, it is (a − b) / (a + b), and 0
        where both are 0. Leaderboards are for covariates of 0.
    priors
        The table ``[priors]``: see `Priors`.
    heterogeneity
        False skips the tests of axes and their noise floors.
    held_out
        Also cross-validate the model with and without each axis. It needs at least 5 clusters.
    sensitivity
        Also write the leaderboard under other priors, clusters and populations.
    min_group_size
        The page and the figures withhold any group that has fewer raters than this.
    """

    version: Literal[1] = 1
    by: tuple[str, ...] = ()
    within: str | None = None
    population: str = "sample"
    allow_unsampled: bool = False
    engine: Engine = "auto"
    seed: int = Field(0, ge=0)
    draws: int = Field(4000, ge=500, le=200_000, multiple_of=4)
    design_effect: bool = True
    without: tuple[DefaultTerm, ...] = ()
    family: Literal["pairs", "plackett-luce", "maxdiff"] | None = None
    smooth: tuple[str, ...] = ()
    order: dict[str, tuple[Text, ...]] = Field(default_factory=dict)
    interactions: bool | tuple[tuple[str, str], ...] | None = None
    clusters: tuple[str, ...] | None = None
    period: str | None = None
    at_period: Text | None = None
    lapse: int | None = Field(None, ge=0, le=1_000_000)
    items: File | None = None
    item_covariates: tuple[str, ...] = ()
    judges: Annotated[tuple[File, ...], BeforeValidator(as_many)] = ()
    scale: Literal["score", "elo"] = "score"
    anchor: tuple[Text, float] | None = None
    largest_component: bool = False
    position: bool | None = None
    within_offset: bool | None = None
    group_ties: bool | None = None
    covariates: tuple[str, ...] = ()
    priors: Priors = Priors()
    heterogeneity: bool = True
    held_out: bool = False
    sensitivity: bool = False
    min_group_size: int = Field(10, ge=0)

    @field_validator(
        "by", "covariates", "clusters", "item_covariates", "without", "smooth", mode="before"
    )
    @classmethod
    def _split_names(cls, names: Any) -> Any:
        if not isinstance(names, str):
            return names
        if names.strip().lower() == "none":
            return ()
        return tuple(name.strip() for name in names.split(",") if name.strip())

    @field_validator("design_effect", mode="before")
    @classmethod
    def _a_stored_average(cls, setting: Any) -> Any:
        if setting != "average":
            return setting
        warnings.warn(
            'design_effect = "average" is no longer a method, so the fit allows for clusters in '
            "the default way. Take that line out of the spec.",
            HumaineWarning,
            stacklevel=2,
        )
        return True

    @field_validator("anchor", mode="before")
    @classmethod
    def _an_item_and_its_rating(cls, anchor: Any) -> Any:
        if isinstance(anchor, dict) and len(anchor) == 1:
            return next(iter(anchor.items()))
        if not isinstance(anchor, str):
            return anchor
        if "=" not in anchor:
            raise ValueError("write an item and its rating, as in gpt-4=1200")
        return [part.strip() for part in anchor.rsplit("=", 1)]

    @field_validator("within", "period")
    @classmethod
    def _none_is_no_column(cls, within: str | None) -> str | None:
        return None if within is None or within.strip().lower() in ("", "none") else within

    @field_validator("population")
    @classmethod
    def _a_name_or_a_file(cls, population: str, info: ValidationInfo) -> str:
        name = "".join(population.casefold().split()).removesuffix("-full")
        is_named = name in ("sample", "us", "uk", "us+uk")
        return population if is_named else beside_settings(population, info)

    @model_validator(mode="after")
    def _each_column_has_one_role(self) -> Self:
        names = [name.strip().casefold() for name in self.model_columns]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(
                f"{twice[0]!r} is named twice among by, within and covariates. A column can have "
                "only one of those roles"
            )
        return self

    @property
    def cell_columns(self) -> tuple[str, ...]:
        """The columns that make a cell: `within`, if any, and then the axes."""
        return self.by if self.within is None else (self.within, *self.by)

    @property
    def within_is_an_axis(self) -> bool:
        """Whether the values of `within` get offsets of their own."""
        by_default = self.within_offset is None and "within" not in self.without
        return self.within is not None and bool(self.within_offset or by_default)

    @property
    def number_columns(self) -> dict[str, str]:
        """For each smooth axis, the column that holds its numbers beside its bands."""
        return {axis: f"{axis} (number)" for axis in self.by if axis in self.smooth}

    @property
    def fitted_columns(self) -> tuple[str, ...]:
        """The columns that tell the model's cells apart."""
        return (*self.cell_columns, *self.number_columns.values())

    @property
    def interacting(self) -> tuple[tuple[str, str], ...]:
        """The pairs of axes that are certain to get an interaction."""
        if isinstance(self.interactions, tuple):
            return tuple(pair for pair in self.interactions if set(pair) <= set(self.by))
        return tuple(combinations(self.by, 2)) if self.interactions else ()

    @property
    def model_columns(self) -> tuple[str, ...]:
        """The columns that the model needs beyond the votes themselves."""
        return (*self.cell_columns, *self.covariates)

    def over(self, base: "Spec") -> "Spec":
        """`base`, with whatever this spec sets on top. Tables such as recodes merge by key."""
        return Spec.parse(_merged(base.given(), self.given()))


def _merged(base: dict[str, Any], top: dict[str, Any]) -> dict[str, Any]:
    nested = {
        key: _merged(base[key], value)
        for key, value in top.items()
        if isinstance(value, dict) and isinstance(base.get(key), dict)
    }
    return base | top | nested


SpecLike = Spec | dict[str, Any] | str | PathLike[str] | None


def as_spec(spec: SpecLike) -> Spec:
    """A `Spec` from itself, a dict, the path of a TOML file, or None for the defaults."""
    if isinstance(spec, Spec):
        return spec
    if spec is None or isinstance(spec, dict):
        return Spec.parse(spec or {}, "the spec")
    return Spec.from_toml(spec)


def paper_spec() -> Spec:
    """The spec of the HUMAINE paper, which a recognised HUMAINE file implies."""
    return Spec.from_toml(Path(__file__).with_name("humaine.toml"))
