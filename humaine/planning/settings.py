"""What a plan assumes, and what it aims for."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from humaine.pairing import Policy
from humaine.pairing.settings import MAX_ITEMS
from humaine.spec import Settings
from humaine.spec.reading import File, Text, as_many
from humaine.tables.coded import tidy

MAX_VOTES = 5_000_000

Spread = Annotated[float, Field(ge=0, le=5)]
Chance = Annotated[float, Field(gt=0, lt=1)]
Places = Annotated[float, Field(gt=0)]
Size = Annotated[int, Field(ge=1)]
Quotas = dict[str, dict[str, Annotated[float, Field(ge=0)]]]


class Target(Settings):
    """What a study must achieve.

    Attributes
    ----------
    best
        The least chance of ranking the truly best item first.
    width, rank_width
        The greatest mean width of the 95% intervals of scores, and of ranks.
    power
        The least chance that an axis passes its test: for each whose τ is above 0, or by axis.
        One number is also for the named difference: that its 95% interval shows its true sign.
    win_width
        The greatest width of the 95% interval of the chance that the one named item beats the
        other.
    """

    best: Chance | None = None
    width: Places | None = None
    rank_width: Places | None = None
    power: Chance | dict[str, Chance] | None = None
    win_width: Chance | None = None


class PlanSettings(Settings):
    """Everything that decides a plan. ``docs/planning.md`` describes each field."""

    version: Literal[1] = 1
    items: int = Field(28, ge=2, le=MAX_ITEMS)
    tie_rate: float = Field(0.11, ge=0, le=0.99)
    skill_sd: float = Field(0.25, gt=0, le=5)
    tau: dict[str, Spread] = Field(default_factory=dict)
    taste_sd: Spread = 0.0
    prompt_sd: Spread = 0.0
    pair_sd: Spread = 0.0
    difference: tuple[Text, Text] | None = None
    gap: float | None = Field(None, ge=-5, le=5)
    judges: Annotated[tuple[File, ...], BeforeValidator(as_many)] = ()
    judge_correlation: float = Field(0.8, ge=-1, le=1)
    pilot: str | None = None
    dimension: str | None = None

    population: str | None = None
    within: str | None = None
    quotas: Literal["none", "equal"] | Quotas = "none"
    drop_out: float = Field(0.0, ge=0, le=0.95)
    votes_per_rater: int = Field(10, ge=1, le=10_000)
    dimensions: int = Field(1, ge=1, le=100)
    policy: Policy = "uniform"
    cost_per_rater: float | None = Field(None, ge=0)
    pay_drop_outs: bool = True

    raters: tuple[Size, ...] = Field((100, 200, 400, 800, 1600), min_length=1, max_length=30)
    prompts: tuple[Size, ...] = Field((), max_length=6)
    replications: int = Field(100, ge=2, le=100_000)
    seed: int = Field(0, ge=0)
    target: Target = Target()

    @property
    def contest(self) -> str:
        """The named difference, as it is labelled in the column ``axis``."""
        return " against ".join(self.difference or ())

    @field_validator("difference", mode="before")
    @classmethod
    def _two_items(cls, items: Any) -> Any:
        items = items.split(",") if isinstance(items, str) else items
        if not isinstance(items, list | tuple):
            return items
        items = [tidy(item) if isinstance(item, str) else item for item in items]
        if len(items) != 2 or items[0] == items[1] or "" in items:
            raise ValueError("name two different items")
        return items

    @field_validator("raters", "prompts", mode="before")
    @classmethod
    def _split_sizes(cls, sizes: Any) -> Any:
        if isinstance(sizes, str):
            parts = [] if sizes == "none" else sizes.replace(",", " ").split()
            if any(part.startswith("0") for part in parts):
                raise ValueError("write sizes without thousands separators, as in 500,1000")
            return parts
        return (sizes,) if isinstance(sizes, int) else sizes

    @field_validator("raters", "prompts")
    @classmethod
    def _in_order(cls, sizes: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(sizes)))

    @field_validator("quotas", mode="wrap")
    @classmethod
    def _explain_quotas(cls, quotas: Any, validate: Any) -> Any:
        try:
            return validate(quotas)
        except ValueError:
            raise ValueError(
                'give "none", "equal", or a share of 0 or more for the groups of an axis, as in '
                'quotas.age = {"18-34" = 1, "35-54" = 1, "55+" = 2}'
            ) from None
