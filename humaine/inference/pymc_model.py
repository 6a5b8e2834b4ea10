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
from humaine.model.families import Ranking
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
    """`extend` gets a table of the votes, and returns a term to add to η.

    Each of `marks` becomes a constant of that name, so that a trace tells how it was made.
    """
    if any(term.innovations is not None for term in model.terms):
        raise InputError("This many items and periods are too many for PyMC. Use longer periods.")
    if extend is not None and model.counts.placed is not None:
        raise InputError("Rankings have no η to add to. Add to the model that to_pymc() returns.")
    adjustment = model.adjustment
    inner = adjustment.inner if adjustment else model.weighted.folded
    if extend is not None:
        # Each ballot gets a row of its own, with its items on the sides where they were shown.
        ballots = model.counts.ballots
        row = np.arange(len(ballots.row))
        own_rows = replace(ballots, row=row, weight=inner.counts.ballots.weight)
        inner = replace(inner, counts=model.counts.at(ballots.row, own_rows))
    coords = {dim: labels for own in model.latent.variables.values() for dim, labels in own.items()}
    with pm.Model(coords=coords) as built:
        spans, weight = model.latent.spans, model.weighted.information_diagonal()
        values = [_term(term, weight[span]) for term, span in zip(model.terms, spans, strict=True)]
        added = None if extend is None else extend(_table(inner, None))
        predictor, slots = _slots(inner, values, added)
        weighed, slope = slots, pt.zeros(())
        if adjustment:
            point = pt.concatenate(values)
            moved = adjustment.centre + adjustment.matrix @ (point - adjustment.centre)
            slope = adjustment.added(point)
            weighed = _slots(inner, [moved[span] for span in spans], added)[1]
        _observe(inner, predictor, slots, weighed, slope)
        for mark in marks:
            pm.Deterministic(mark, pt.constant(1.0))
    return built


def _slots(model: Likelihood, values: list[Any], added: Any) -> tuple[Predictor, Slots]:
    """From each term's latent values. With something `added` to η, each row has its own slot."""
    predictor, sums = model.predictor, dict.fromkeys(Slots._fields, 0)
    for term, span, own in zip(model.terms, model.latent.spans, values, strict=True):
        design = getattr(predictor.designs, term.predictor) @ model.latent.basis[:, span]
        sums[term.predictor] += _times(design, own, model.n_items)
    slots = Slots(
        *(pt.zeros(n) + sums[kind] for kind, n in zip(sums, predictor.sizes, strict=True))
    )
    if added is None:
        return predictor, slots
    slots = slots._replace(eta=slots.eta[predictor.eta] + added)
    return replace(predictor, eta=np.arange(len(predictor.eta)), tilted=True), slots


def _term(term: Term, information: np.ndarray) -> Any:
    """Declare the term's variables, and return its latent values."""
    prior, width = term.prior, term.shape[-1] if term.centred else 1
    # The sum over items is left out, by a reflection. That is ``pm.ZeroSumNormal``'s
    # distribution, and compiles in a fraction of the time.
    kept = np.arange(len(information)) % width >= term.centred
    name, dim = f"{term.name}_free", f"{term.name}_direction"
    pm.modelcontext(None).add_coord(dim, range(kept.sum()))
    if isinstance(prior, Normal):
        free = pm.Normal(name, prior.mean, prior.sd, dims=dim)
    else:
        hyperprior = getattr(pm, type(prior.hyperprior).__name__)
        scale = hyperprior(prior.name, **vars(prior.hyperprior), dims=prior.dim)
        owner = np.repeat(np.arange(len(prior.sizes) or 1), prior.sizes or len(kept))[kept]
        sd = scale[owner] if prior.dim else scale
        if kept.any() and np.median(information) * prior.hyperprior.median**2 > _DECIDED:
            free = pm.Normal(name, 0, sd, dims=dim)
        else:
            free = sd * pm.Normal(name, dims=dim)
    if term.centred:
        rest = free.reshape((-1, width - 1))
        total = rest.sum(axis=1, keepdims=True)
        free = pt.concatenate([-total / width**0.5, rest - total / (width + width**0.5)], axis=1)
    values, dims = _times(term.basis, free.ravel(), width).reshape(term.shape), tuple(term.coords)
    if term.logged:
        values = pt.exp(pm.Deterministic(f"log_{term.name}", values, dims=dims))
    pm.Deterministic(term.name, values, dims=dims)
    return free.ravel()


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
    model: Likelihood, predictor: Predictor, slots: Slots, weighed: Slots, slope: Any
) -> None:
    """The variable ``votes``: how often each row had each outcome.

    New votes are drawn at `slots`. Those seen count at `weighed`, which allows for clusters.
    """
    if isinstance(model.family, Ranking):
        _observe_rankings(model, model.family, slots, weighed, slope)
        return
    family, counts = model.family.pairs, model.counts
    seen = counts.tally(counts.ballots.count)
    weight = np.where(seen, counts.outcomes, counts.outcomes.sum(axis=0))
    weight /= np.where(seen, seen, counts.votes)
    pm.modelcontext(None).add_coords({"row": range(seen.shape[1]), "outcome": family.outcomes})

    def logp(value: Any, *given: Any) -> Any:
        observed = (family.statistics.T @ (value.T * weight)).ravel()
        by_slot = pt.split(_times(predictor.link.T, observed), predictor.sizes, n_splits=3)
        linear = sum((times * slot).sum() for times, slot in zip(by_slot, given, strict=False))
        normalisers = family.symbolic_sum(predictor, model.totals, Slots(*given[:3]), pt)
        return linear - normalisers + given[3]

    def random(*given: np.ndarray, rng: np.random.Generator, size: Any) -> np.ndarray:
        chances = family.chances(*predictor.picked(Slots(*given[4:7])))
        return rng.multinomial(counts.votes.astype(int), chances.T)

    pm.CustomDist(
        "votes", *weighed, slope, *slots, seen.T, logp=logp, random=random, dtype="int64",
        signature="(s),(e),(t),(),(s),(e),(t),(r,k)->(r,k)", observed=seen.T,
        dims=("row", "outcome"),
    )  # fmt: skip


def _observe_rankings(
    model: Likelihood, family: Ranking, slots: Slots, weighed: Slots, slope: Any
) -> None:
    """``votes``: the order of each row's places. The rows list them as they were ranked."""
    predictor, (places, rows) = model.predictor, family.shown.shape
    pm.modelcontext(None).add_coords({"row": range(rows), "place": range(1, places + 1)})

    def logp(value: Any, skill: Any, slope: Any, *_: Any) -> Any:
        ordered = replace(
            predictor, skill=pt.take_along_axis(pt.constant(predictor.skill), value.T, 0)
        )
        return slope - family.symbolic_sum(ordered, model.totals, Slots(skill, None, None), pt)

    def random(*given: np.ndarray, rng: np.random.Generator, size: Any) -> np.ndarray:
        return family.draw(given[2][predictor.skill], rng).T

    listed = np.tile(np.arange(places), (rows, 1))
    pm.CustomDist(
        "votes", weighed.skill, slope, slots.skill, listed, logp=logp, random=random, dtype="int64",
        signature="(s),(),(s),(r,k)->(r,k)", observed=listed, dims=("row", "place"),
    )  # fmt: skip


def _table(model: Likelihood, rater_ids: Sequence[str] | None) -> pd.DataFrame:
    """A row for each ballot, for a user's extension."""
    counts = model.counts
    table = counts.cells.iloc[counts.cell].reset_index(drop=True)
    table = table.assign(a=counts.shown[0], b=counts.shown[1], rater=counts.ballots.rater)
    if rater_ids is None:
        return table
    return table.assign(rater_id=pd.Categorical.from_codes(counts.ballots.rater, rater_ids))
