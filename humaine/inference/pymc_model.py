"""The model in PyMC, built from the same family and terms."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import humaine.inference.arviz_versions  # noqa: F401  (loads ArviZ without its notice)
from humaine.errors import InputError
from humaine.model import Model
from humaine.model.likelihood import Likelihood
from humaine.model.predictor import Predictor, Slots
from humaine.model.priors import Normal
from humaine.model.terms import Term

# isort: split
import pymc as pm
import pytensor.tensor as pt

Extension = Callable[[pd.DataFrame], Any]

_DENSE = 200
_DECIDED = 4  # Where the votes outweigh a block's prior by this much, its centred form mixes best.


def pymc_model(model: Model, extend: Extension | None = None, marks: Sequence[str] = ()) -> Any:
    """The latent terms with their priors, and the likelihood that allows for the dependence.

    Parameters
    ----------
    extend
        Gets a table of the votes, and returns a term to add to η.
    marks
        Each becomes a constant of that name, so that a trace tells how it was made.
    """
    if any(term.innovations is not None for term in model.terms):
        raise InputError("This many items and periods are too many for PyMC. Use longer periods.")
    if extend is not None and model.counts.placed is not None:
        raise InputError("Rankings have no η to add to. Add to the model that to_pymc() returns.")
    adjustment = model.adjustment
    inner = adjustment.inner if adjustment else model.weighted.folded
    if extend is not None:
        inner = _ballot_by_ballot(inner, model)

    spans = model.latent.spans
    information = model.weighted.information_diagonal()
    coords = {dim: labels for v in model.latent.variables.values() for dim, labels in v.items()}
    with pm.Model(coords=coords) as built:
        values = [_term(t, information[span]) for t, span in zip(model.terms, spans, strict=True)]
        extra = None if extend is None else extend(_table(inner))
        predictor, slots = _slots(inner, values, extra)
        adjusted_slots = slots
        added = pt.zeros(())
        if adjustment:
            point = pt.concatenate(values)
            moved = adjustment.centre + adjustment.matrix @ (point - adjustment.centre)
            _, adjusted_slots = _slots(inner, [moved[span] for span in spans], extra)
            added = adjustment.added(point)
        _observe(inner, predictor, slots, adjusted_slots, added)
        for mark in marks:
            pm.Deterministic(mark, pt.constant(1.0))
    return built


def _ballot_by_ballot(inner: Likelihood, model: Model) -> Likelihood:
    """With a row for each ballot, whose items are on the sides where the model has them."""
    ballots = model.counts.ballots
    row = np.arange(len(ballots.row))
    in_own_rows = replace(ballots, row=row, weight=inner.counts.ballots.weight)
    return replace(inner, counts=model.counts.at(ballots.row, in_own_rows))


def _slots(model: Likelihood, values: list[Any], extra: Any) -> tuple[Predictor, Slots]:
    """From each term's latent values. With something `extra` in η, each row has its own slot."""
    predictor = model.predictor
    sums = {kind: pt.zeros(n) for kind, n in zip(Slots._fields, predictor.sizes, strict=True)}
    for term, span, value in zip(model.terms, model.latent.spans, values, strict=True):
        design = getattr(predictor.designs, term.predictor) @ model.latent.basis[:, span]
        sums[term.predictor] += _times(design, value, model.n_items)
    slots = Slots(**sums)
    if extra is None:
        return predictor, slots
    slots = slots._replace(eta=slots.eta[predictor.eta] + extra)
    return replace(predictor, eta=np.arange(len(predictor.eta)), adds_to_eta=True), slots


def _term(term: Term, information: np.ndarray) -> Any:
    """Declare the term's variables, and return its latent values."""
    width = term.shape[-1] if term.centred else 1
    # A term that sums to zero over the items has one value fewer for each of its rows.
    is_free = np.arange(len(information)) % width >= term.centred
    values = _free_values(term, is_free, information)
    if term.centred:
        values = _summing_to_zero(values.reshape((-1, width - 1)), width)

    coefficients = _times(term.basis, values.ravel(), width).reshape(term.shape)
    dims = tuple(term.coords)
    if term.logged:
        coefficients = pt.exp(pm.Deterministic(f"log_{term.name}", coefficients, dims=dims))
    pm.Deterministic(term.name, coefficients, dims=dims)
    return values.ravel()


def _free_values(term: Term, is_free: np.ndarray, information: np.ndarray) -> Any:
    prior = term.prior
    name = f"{term.name}_free"
    dim = f"{term.name}_direction"
    pm.modelcontext(None).add_coord(dim, range(is_free.sum()))
    if isinstance(prior, Normal):
        return pm.Normal(name, prior.mean, prior.sd, dims=dim)

    distribution = getattr(pm, type(prior.hyperprior).__name__)
    sd = distribution(prior.name, **vars(prior.hyperprior), dims=prior.dim)
    if prior.dim:
        sd = sd[np.repeat(np.arange(len(prior.sizes)), prior.sizes)[is_free]]
    if is_free.any() and np.median(information) * prior.hyperprior.median**2 > _DECIDED:
        return pm.Normal(name, 0, sd, dims=dim)
    return sd * pm.Normal(name, dims=dim)


def _summing_to_zero(free: Any, width: int) -> Any:
    """Rows of `width` values that sum to zero, from rows of one fewer, by a Householder reflection.

    That is the distribution of ``pm.ZeroSumNormal``, and compiles in a fraction of the time.
    """
    total = free.sum(axis=1, keepdims=True)
    return pt.concatenate([-total / width**0.5, free - total / (width + width**0.5)], axis=1)


def _times(matrix: sparse.csr_array, vector: Any, items: int = 0) -> Any:
    """A sparse product that every backend of PyTensor can compile.

    Most designs do the same to each item, and then are one small dense product.
    """
    if items and not any(size % items for size in matrix.shape):
        each = matrix[::items, ::items]
        repeated = sparse.kron(each, sparse.eye_array(items), "csr")
        if each.shape[1] < _DENSE and not (repeated != matrix).nnz:
            return (each.toarray() @ vector.reshape((-1, items))).ravel()
    entries = matrix.tocoo()
    return pt.zeros(matrix.shape[0])[entries.row].inc(entries.data * vector[entries.col])


def _observe(
    model: Likelihood, predictor: Predictor, slots: Slots, adjusted: Slots, added: Any
) -> None:
    """The variable ``votes``: how often each row had each outcome.

    New votes are drawn at `slots`. Those that were seen count at the `adjusted` slots, which allow
    for the dependence, and their log-likelihood gains `added`.
    """
    if model.counts.placed is not None:
        _observe_places(model, slots, adjusted, added)
        return
    family = model.family.pairs
    counts = model.counts
    seen = counts.tally(counts.ballots.count)
    # The weight of one vote. An outcome that a row never had gets the mean weight of the row.
    weight = np.where(seen, counts.outcomes / seen.clip(1), model.totals / counts.votes)
    pm.modelcontext(None).add_coords({"row": range(seen.shape[1]), "outcome": family.outcomes})

    def logp(value: Any, skill: Any, eta: Any, ties: Any, added: Any, *_: Any) -> Any:
        at = Slots(skill, eta, ties)
        observed = (family.statistics.T @ (value.T * weight)).ravel()
        by_slot = pt.split(_times(predictor.link.T, observed), predictor.sizes, n_splits=3)
        linear = sum((times * slot).sum() for times, slot in zip(by_slot, at, strict=True))
        return linear - family.symbolic_sum(predictor, model.totals, at, pt) + added

    def random(*given: np.ndarray, rng: np.random.Generator, size: Any) -> np.ndarray:
        unadjusted = Slots(*given[4:7])
        chances = family.chances(*predictor.picked(unadjusted))
        return rng.multinomial(counts.votes.astype(int), chances.T)

    pm.CustomDist(
        "votes",
        *(*adjusted, added, *slots, seen.T),
        logp=logp,
        random=random,
        dtype="int64",
        signature="(s),(e),(t),(),(s),(e),(t),(r,k)->(r,k)",
        observed=seen.T,
        dims=("row", "outcome"),
    )


def _observe_places(model: Likelihood, slots: Slots, adjusted: Slots, added: Any) -> None:
    """The variable ``votes``: the order of each row's places. The rows list them as ranked."""
    family = model.family
    predictor = model.predictor
    places, rows = model.counts.shown.shape
    pm.modelcontext(None).add_coords({"row": range(rows), "place": range(1, places + 1)})

    def logp(value: Any, skill: Any, added: Any, *_: Any) -> Any:
        in_order = pt.take_along_axis(pt.constant(predictor.skill), value.T, 0)
        ordered = replace(predictor, skill=in_order)
        return added - family.symbolic_sum(ordered, model.totals, Slots(skill, None, None), pt)

    def random(*given: np.ndarray, rng: np.random.Generator, size: Any) -> np.ndarray:
        unadjusted_skill = given[2]
        return family.draw(unadjusted_skill[predictor.skill], rng).T

    as_listed = np.tile(np.arange(places), (rows, 1))
    pm.CustomDist(
        "votes",
        *(adjusted.skill, added, slots.skill, as_listed),
        logp=logp,
        random=random,
        dtype="int64",
        signature="(s),(),(s),(r,k)->(r,k)",
        observed=as_listed,
        dims=("row", "place"),
    )


def _table(model: Likelihood) -> pd.DataFrame:
    """A row for each ballot, for a user's extension."""
    counts = model.counts
    table = counts.cells.iloc[counts.cell].reset_index(drop=True)
    return table.assign(a=counts.shown[0], b=counts.shown[1], rater=counts.ballots.rater)
