"""What every engine returns: equally weighted draws, and how far to trust them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from humaine.inference.model import Model

FEWEST_EFFECTIVE = 400


@dataclass(frozen=True)
class Diagnostics:
    """How an engine fared on one dimension.

    Attributes
    ----------
    engine
        ``"laplace"`` or ``"nuts"``.
    figures
        ``ess`` and ``tau_ess``, the effective numbers of draws of the skills and of τ; then
        ``pareto_k`` for laplace, or ``r_hat`` and ``divergences`` for nuts.
    problems
        A phrase for each diagnostic that failed.
    fallback
        Why ``auto`` left laplace for nuts, if it did.
    chains
        How many chains the draws come from, one after the other.
    """

    engine: str
    figures: Mapping[str, float] = field(default_factory=dict)
    problems: tuple[str, ...] = ()
    fallback: str | None = None
    chains: int = 1


@dataclass(frozen=True, eq=False)
class Draws:
    """Draws of one dimension's parameters, along the first axis, in single precision.

    `theta` is (draw, item) and `offset` (draw, group, item), the groups running through the
    model's axes. `effect` is per unit of each covariate. `tie_offset` (draw, group) and
    `tie_tau` (draw, axis) have no columns unless tie rates vary by group.
    """

    theta: np.ndarray
    offset: np.ndarray
    tau: np.ndarray
    nu: np.ndarray
    effect: np.ndarray
    tie_offset: np.ndarray
    tie_tau: np.ndarray

    def __post_init__(self) -> None:
        for name, values in vars(self).items():
            single = np.ascontiguousarray(values, dtype=np.float32)
            single.flags.writeable = False
            object.__setattr__(self, name, single)

    def __len__(self) -> int:
        return len(self.theta)

    @classmethod
    def from_full(cls, model: Model, full: np.ndarray, tau: np.ndarray) -> "Draws":
        """From (draw, full vector) and (draw, block)."""
        skills, effects, ties, log_nu = model.split(full)
        skill_tau, tie_tau = np.split(tau, [len(model.axes)], axis=1)
        per_unit = effects / model.effects[1]
        return cls(skills[:, 0], skills[:, 1:], skill_tau, np.exp(log_nu), per_unit, ties, tie_tau)

    def mean_latent(self, model: Model) -> np.ndarray:
        """The posterior mean, as a latent vector."""
        parts = (self.theta, self.offset, self.effect * model.effects[1], self.tie_offset)
        means = [part.mean(axis=0, dtype=float).ravel() for part in (*parts, np.log(self.nu))]
        return model.contract(np.concatenate(means))

    def mean_tau(self) -> np.ndarray:
        """The posterior mean of each block's τ."""
        return np.hstack([self.tau, self.tie_tau]).mean(axis=0, dtype=float)


@dataclass(frozen=True, eq=False)
class Posterior:
    """The fit of one dimension."""

    model: Model
    draws: Draws
    diagnostics: Diagnostics
