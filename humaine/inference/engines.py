"""From counts to a posterior, by the engine that the spec asks for or that suits the model."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from humaine.errors import InputError, option
from humaine.inference.adapting import adapted
from humaine.inference.draws import Posterior
from humaine.inference.laplace import sample_laplace, sample_normal
from humaine.inference.pair_draws import with_pair_draws
from humaine.inference.rough import Rough, is_dense
from humaine.inference.scales import Centre
from humaine.inference.tallies import refuse_if_far_from_tallies
from humaine.inference.variational import sample_variational
from humaine.model import Counts, Model, build_model
from humaine.model.identified import check_identified
from humaine.progress import announce, step
from humaine.seeds import stream
from humaine.spec import Spec
from humaine.threads import in_threads, one_blas_thread

_MOST_STORED = 250_000_000
_MOST_HISTORY = 1_000_000
_MOST_FOR_NUTS = 150  # Past so many values, weights fail for their number and not for their shape.


def fit_dimensions(counts: Mapping[str, Counts], spec: Spec) -> dict[str, Posterior]:
    """Each from a random stream of its own."""

    def begin(name: str) -> Callable[[], Posterior]:
        return _begin(counts[name], spec, stream(spec.seed, "fit", name), name)

    begun = in_threads(begin, list(counts), "Fitting")
    return {name: finish() for name, finish in zip(counts, begun, strict=True)}


def fit_counts(counts: Counts, spec: Spec, rng: np.random.Generator, label: str) -> Posterior:
    """Fit one dimension, which `label` names in messages."""
    with one_blas_thread():
        return _begin(counts, spec, rng, label)()


def refit_engine(spec: Spec) -> str:
    """The engine for a check that refits many times, and so cannot wait for nuts."""
    return "variational" if spec.engine == "variational" else "laplace"


def _begin(
    counts: Counts, spec: Spec, rng: np.random.Generator, label: str
) -> Callable[[], Posterior]:
    """Do all but nuts, which has its own threads and can be interrupted only in the main one."""
    step(f"Fitting {label}")
    model = build_model(counts, spec)
    _refuse_too_large(model)
    check_identified(model, label)
    try:
        model, rough = adapted(model)
        if spec.engine == "nuts":
            return partial(_sample_nuts, model, rng, label)
        posterior = _sample_quickly(model, rough, rng, label)
        if spec.engine != "auto" or not _nuts_may_do_better(posterior):
            finished = _finished(posterior, rng, label)
            return lambda: finished
        reason = " and ".join(posterior.diagnostics.problems)
    except np.linalg.LinAlgError as error:
        if spec.engine in ("laplace", "variational") or not is_dense(model):
            raise InputError(f"{label!r} cannot be fitted: {error}. {_remedy(model)}") from None
        reason = str(error)
    return partial(_sample_nuts, model, rng, label, reason)


def _remedy(model: Model) -> str:
    if not model.latent.dense:
        return "Use fewer groups, or longer periods."
    return f"Try {option('engine', 'nuts' if model.spec.engine == 'laplace' else 'laplace')}."


def _sample_quickly(model: Model, rough: Rough, rng: np.random.Generator, label: str) -> Posterior:
    if model.spec.engine == "variational" or not isinstance(rough, Centre):
        return _sample_variational(model, rough, rng, label)
    posterior = sample_laplace(model, rough, rng, label)
    if not posterior.diagnostics.problems or model.latent.size <= _MOST_FOR_NUTS:
        return posterior
    reason = " and ".join(posterior.diagnostics.problems)
    return _after(reason, _sample_variational(model, rough, rng, label))


def _sample_variational(
    model: Model, rough: Rough, rng: np.random.Generator, label: str
) -> Posterior:
    """An adjusted likelihood has a dense matrix, so its normal approximation is dense too."""
    if not isinstance(rough, Centre):
        return sample_variational(model, rough, rng, label)
    if model.adjustment:
        return sample_normal(model, rough, rng)
    return sample_variational(model, None, rng, label)


def _finished(posterior: Posterior, rng: np.random.Generator, label: str) -> Posterior:
    """The last steps, which all engines share."""
    posterior = with_pair_draws(posterior, rng)
    refuse_if_far_from_tallies(posterior, label)
    return posterior


def _nuts_may_do_better(posterior: Posterior) -> bool:
    return bool(posterior.diagnostics.problems) and posterior.diagnostics.engine == "laplace"


def _after(reason: str | None, posterior: Posterior) -> Posterior:
    return replace(posterior, diagnostics=replace(posterior.diagnostics, fallback=reason))


def stored_values(model: Model) -> int:
    """How many values of the skills each draw holds."""
    return sum(term.size for term in model.terms if term.adds_to == "skill")


def _refuse_too_large(model: Model) -> None:
    if model.counts.periods:
        first, last = model.counts.spans
        if (last - first).sum() > _MOST_HISTORY:
            raise InputError(
                f"The items' histories would have over {_MOST_HISTORY:,} points. "
                "Use longer periods."
            )
    values = stored_values(model)
    if values * model.spec.draws <= _MOST_STORED:
        return
    most_draws = _MOST_STORED // values // 4 * 4
    remedy = f"Set draws to {most_draws:,} or fewer, or use" if most_draws >= 500 else "Use"
    what = "groups or periods" if model.spec.period else "groups"
    raise InputError(
        f"{model.spec.draws:,} draws of {values:,} skills and offsets are over the limit of "
        f"{_MOST_STORED:,} values. {remedy} fewer {what}."
    )


@one_blas_thread()
def _sample_nuts(
    model: Model, rng: np.random.Generator, label: str, reason: str | None = None
) -> Posterior:
    from humaine.inference.nuts import sample_nuts

    step(f"Fitting {label}")
    if reason:
        announce(f"Moving from laplace to nuts for {label!r}, because {reason}.")
    return _after(reason, _finished(sample_nuts(model, rng), rng, label))
