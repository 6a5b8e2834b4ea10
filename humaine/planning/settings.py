"""What a plan assumes, and what it aims for."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from humaine.pairing import Policy
from humaine.pairing.settings import MAX_ITEMS
from humaine.spec import Settings

MAX_VOTES = 5_000_000

Spread = Annotated[float, Field(ge=0, le=5)]
Chance = Annotated[float, Field(gt=0, lt=1)]
Places = Annotated[float, Field(gt=0)]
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
    """

    best: Chance | None = None
    width: Places | None = None
    rank_width: Places | None = None
    power: Chance | dict[str, Chance] | None = None


class PlanSettings(Settings):
    """Everything that decides a plan. ``docs/planning.md`` describes each field."""

    version: Literal[1] = 1
    items: int = Field(28, ge=2, le=MAX_ITEMS)
    tie_rate: float = Field(0.11, ge=0, le=0.99)
    skill_sd: float = Field(0.25, gt=0, le=5)
    tau: dict[str, Spread] = Field(default_factory=dict)
    taste_sd: Spread = 0.0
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

    raters: tuple[Annotated[int, Field(ge=1)], ...] = Field(
        (100, 200, 400, 800, 1600), min_length=1, max_length=30
    )
    replications: int = Field(100, ge=2, le=100_000)
    seed: int = Field(0, ge=0)
    target: Target = Target()

    @field_validator("raters", mode="before")
    @classmethod
    def _split_sizes(cls, sizes: Any) -> Any:
        if isinstance(sizes, str):
            parts = sizes.replace(",", " ").split()
            if any(part.startswith("0") for part in parts):
                raise ValueError("write sizes without thousands separators, as in 500,1000")
            return parts
        return (sizes,) if isinstance(sizes, int) else sizes

    @field_validator("raters")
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
