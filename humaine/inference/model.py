"""The model of one dimension, as a linear map from free latent values to η and log ν.

Two vectors describe the parameters. The *full* one holds what the model is written in: θ, each
group's offsets, the effects of position and covariates, each group's tie offset, and log ν. The
*latent* one holds the same in orthonormal contrasts, where every value is free and has an
independent normal prior. Both end with log ν.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag, helmert

from humaine.inference.axes import Axis, make_axes
from humaine.inference.counts import Counts
from humaine.spec import Spec


@dataclass(frozen=True)
class Block:
    """Latent values that share one τ, and the rate of its exponential prior."""

    span: slice
    rate: float

    @property
    def size(self) -> int:
        return int(self.span.stop - self.span.start)


@dataclass(frozen=True, eq=False)
class Model:
    """Counts, and the spec of the model for them. The log-likelihood is over `design_effect`."""

    counts: Counts
    spec: Spec
    design_effect: float = 1.0

    @cached_property
    def axes(self) -> tuple[Axis, ...]:
        return make_axes(self.counts.cells, self.spec)

    @property
    def tie_axes(self) -> tuple[Axis, ...]:
        return self.axes if self.spec.group_ties else ()

    @property
    def axis_scale(self) -> float:
        """1/√A. An offset for `within` takes the same scale without counting towards A."""
        return float(max(len(self.spec.by), 1) ** -0.5)

    @property
    def n_items(self) -> int:
        return len(self.counts.items)

    @property
    def n_groups(self) -> int:
        return sum(len(axis.groups) for axis in self.axes)

    @property
    def effect_names(self) -> tuple[str, ...]:
        covariates = (f"covariate[{name}]" for name in self.spec.covariates)
        return ("position",) * self.spec.position + tuple(covariates)

    @cached_property
    def outcomes(self) -> np.ndarray:
        """The counts of a, tie and b that enter the likelihood."""
        return self.counts.outcomes / self.design_effect

    @cached_property
    def totals(self) -> np.ndarray:
        """Their sum in each row."""
        return self.outcomes @ np.ones(3)

    @cached_property
    def effects(self) -> tuple[np.ndarray, np.ndarray]:
        """What each effect multiplies in each row, scaled to mean square 1, and those scales."""
        first = np.ones((len(self.counts.cell), int(self.spec.position)))
        values = np.hstack([first, self.counts.covariates])
        scale = np.sqrt(np.average(values**2, axis=0, weights=self.counts.votes))
        scale[scale == 0] = 1
        return values / scale, scale

    @cached_property
    def cell_groups(self) -> np.ndarray:
        """Each cell's group on each axis, numbered through all axes."""
        numbers = np.empty((len(self.counts.cells), len(self.axes)), dtype=np.int32)
        start = 0
        for column, axis in enumerate(self.axes):
            number = {group: start + i for i, group in enumerate(axis.groups)}
            numbers[:, column] = [number[group] for group in axis.groups_of(self.counts.cells)]
            start += len(axis.groups)
        return numbers

    @cached_property
    def _bases(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Contrasts over θ and the groups, over items, and over all that is not a skill."""
        groups = block_diag([[1.0]], *(axis.contrasts for axis in self.axes))
        ties = (axis.contrasts for axis in self.tie_axes)
        return groups, helmert(self.n_items), block_diag(np.eye(len(self.effect_names)), *ties, 1)

    @property
    def size(self) -> int:
        """The number of latent values."""
        groups, items, rest = self._bases
        return len(groups) * len(items) + len(rest)

    def expand(self, latent: np.ndarray) -> np.ndarray:
        """Latent vectors, along the last axis, as full ones."""
        return _apply(latent, *self._bases)

    def contract(self, full: np.ndarray) -> np.ndarray:
        """The transpose of `expand`: full vectors, such as gradients, in the latent basis."""
        return _apply(full, *(basis.T for basis in self._bases))

    def contract_matrix(self, full: np.ndarray) -> np.ndarray:
        """A symmetric matrix over full vectors, in the latent basis."""
        return self.contract(self.contract(full).T)

    def split(self, full: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Full vectors as skills (θ first, then groups; items), effects, tie offsets, log ν."""
        end = (1 + self.n_groups) * self.n_items
        ties = end + len(self.effect_names)
        skills = full[..., :end].reshape(*full.shape[:-1], -1, self.n_items)
        return skills, full[..., end:ties], full[..., ties:-1], full[..., -1]

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """One block for each axis's offsets, then one for each axis's tie offsets."""
        priors, blocks, start = self.spec.priors, [], self.n_items - 1
        for axes, width, rate in (
            (self.axes, self.n_items - 1, priors.tau_rate),
            (self.tie_axes, 1, priors.tie_tau_rate),
        ):
            for axis in axes:
                stop = start + len(axis.contrasts) * width
                blocks.append(Block(slice(start, stop), rate))
                start = stop
            start += len(self.effect_names)
        return tuple(blocks)

    @property
    def prior_mean(self) -> np.ndarray:
        return np.append(np.zeros(self.size - 1), self.spec.priors.log_nu_mean)

    def prior_sd(self, tau: np.ndarray) -> np.ndarray:
        """The prior sd of each latent value, given each block's τ."""
        sd = np.full(self.size, self.spec.priors.effect_sd)
        sd[: self.n_items - 1] = self.spec.priors.skill_sd
        sd[-1] = self.spec.priors.log_nu_sd
        for block, value in zip(self.blocks, tau, strict=True):
            sd[block.span] = value
        return sd

    @cached_property
    def design(self) -> sparse.csr_array:
        """The map from a full vector to each row's η, followed by each row's log ν."""
        counts, groups = self.counts, self.cell_groups[self.counts.cell]
        first_effect = (1 + self.n_groups) * self.n_items
        first_tie = first_effect + len(self.effect_names)
        width = first_tie + self.n_groups * self.spec.group_ties + 1
        starts = np.pad(groups + 1, ((0, 0), (1, 0))) * self.n_items
        scales = np.append(1.0, np.full(len(self.axes), self.axis_scale))
        eta = _rows(
            width,
            (starts + counts.a[:, None], scales),
            (starts + counts.b[:, None], -scales),
            (np.arange(first_effect, first_tie), self.effects[0]),
        )
        log_nu = _rows(
            width,
            (first_tie + groups[:, : len(self.tie_axes)], self.axis_scale),
            (np.full((len(groups), 1), width - 1), 1.0),
        )
        return sparse.vstack([eta, log_nu], format="csr")

    def without_axes(self) -> "Model":
        """Davidson's model, with any position and covariate effects, on the same rows."""
        return Model(self.counts, self.spec.model_copy(update={"by": (), "within": None}))


def _apply(x: np.ndarray, groups: np.ndarray, items: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """Multiply by block_diag(kron(groups, items), rest) without forming it."""
    lead, end = x.shape[:-1], len(groups) * len(items)
    skills = x[..., :end].reshape(-1, len(items)) @ items
    skills = groups.T @ skills.reshape(-1, len(groups), items.shape[1])
    return np.concatenate([skills.reshape(*lead, -1), x[..., end:] @ rest], axis=-1)


def _rows(width: int, *parts: tuple[np.ndarray, np.ndarray | float]) -> sparse.csr_array:
    """A sparse matrix from (columns, values) that give every row as many entries."""
    columns, values = zip(*(np.broadcast_arrays(*part) for part in parts), strict=True)
    index = np.hstack(columns, dtype=np.int32)
    pointer = np.arange(len(index) + 1, dtype=np.int32) * index.shape[1]
    entries = (np.hstack(values).ravel(), index.ravel(), pointer)
    return sparse.csr_array(entries, shape=(len(index), width))
