"""From counts to a posterior: the design effect, then the engine that the spec asks for."""

from dataclasses import replace

import numpy as np

from humaine.errors import InputError
from humaine.inference.counts import Counts
from humaine.inference.draws import Posterior
from humaine.inference.laplace import MOST_LATENT, sample_laplace
from humaine.inference.model import Model
from humaine.inference.newton import find_mode
from humaine.inference.raters import design_effect
from humaine.progress import announce
from humaine.spec import Spec
from humaine.threads import one_blas_thread

_MOST_STORED = 250_000_000


@one_blas_thread()
def fit_counts(counts: Counts, spec: Spec, rng: np.random.Generator, label: str) -> Posterior:
    """Fit one dimension, which `label` names in messages."""
    _refuse_too_many_draws(Model(counts, spec))
    model, start = adjusted_model(counts, spec)
    if spec.engine == "nuts":
        return _sample_nuts(model, rng)
    try:
        posterior = _sample_laplace(model, rng, start, label)
        if spec.engine == "laplace" or not posterior.diagnostics.problems:
            return posterior
        reason = " and ".join(posterior.diagnostics.problems)
    except np.linalg.LinAlgError as error:
        if spec.engine == "laplace":
            raise InputError(f"laplace cannot fit {label!r}: {error}. Use --engine nuts.") from None
        reason = str(error)
    announce(f"Moving from laplace to nuts for {label!r}, because {reason}.")
    posterior = _sample_nuts(model, rng)
    return replace(posterior, diagnostics=replace(posterior.diagnostics, fallback=reason))


def adjusted_model(counts: Counts, spec: Spec) -> tuple[Model, np.ndarray]:
    """The model with its design effect, and a latent vector from which to look for its mode."""
    model = Model(counts, spec)
    plain = model.without_axes()
    mode, _ = find_mode(plain, plain.prior_sd(np.empty(0)), tolerance=1e-3)
    if spec.design_effect:
        model = replace(model, design_effect=design_effect(plain, mode))
    return model, _start(model, mode.point)


def _refuse_too_many_draws(model: Model) -> None:
    values = (1 + model.n_groups) * model.n_items
    if values * model.spec.draws > _MOST_STORED:
        raise InputError(
            f"{model.spec.draws:,} draws of {values:,} skills and offsets are over the limit of "
            f"{_MOST_STORED:,} values. Set draws to {_MOST_STORED // values // 4 * 4:,} or fewer, "
            "or use fewer groups."
        )


def _start(model: Model, plain: np.ndarray) -> np.ndarray:
    """The mode of the model without axes, with zeros for the offsets."""
    start, shared = np.zeros(model.size), np.ones(model.size, dtype=bool)
    for block in model.blocks:
        shared[block.span] = False
    start[shared] = plain
    return start


def _sample_laplace(
    model: Model, rng: np.random.Generator, start: np.ndarray, label: str
) -> Posterior:
    if model.size > MOST_LATENT:
        raise np.linalg.LinAlgError(
            f"its {model.size:,} free values are too many for dense factorisation "
            f"(the limit is {MOST_LATENT:,})"
        )
    return sample_laplace(model, rng, start, label)


def _sample_nuts(model: Model, rng: np.random.Generator) -> Posterior:
    from humaine.inference.nuts import sample_nuts

    return sample_nuts(model, rng)
