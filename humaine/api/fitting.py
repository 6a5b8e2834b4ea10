"""From votes to a `Fit`."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from humaine.api.provenance import Provenance
from humaine.api.result import Fit
from humaine.api.sources import attach, gather
from humaine.api.view import PopulationLike, as_population, check_view
from humaine.errors import HumaineWarning, InputError, option
from humaine.evidence.checks import warn_of_failures
from humaine.evidence.cross_validation import FOLDS
from humaine.inference.engines import fit_dimensions, stored_values
from humaine.inference.rough import is_dense
from humaine.model import Counts, build_model, count_votes
from humaine.model.counting import id_columns
from humaine.model.counts import COMPARISON
from humaine.model.links import comparisons
from humaine.population.countries import ignored_countries, refuse_foreigners, within_countries
from humaine.spec import Engine, Spec, SpecLike, as_spec
from humaine.tastes import rater_ids
from humaine.tastes.screening import without_careless
from humaine.votes import Input, Votes, prepare, read_needed

_MANY_VALUES = 3000


def fit(
    votes: Votes | Any,
    by: str | Sequence[str] | None = None,
    *,
    within: str | None = None,
    population: PopulationLike = None,
    spec: SpecLike = None,
    engine: Engine | None = None,
    seed: int | None = None,
    items: Any = None,
    judges: Any = None,
    **settings: Any,
) -> Fit:
    """Fit the hierarchical Bradley-Terry-Davidson model to each dimension of the votes.

    Parameters
    ----------
    votes
        From `read_votes`, or anything that it reads.
    by
        The axes: columns that put raters into groups. By default there are none, except in a
        HUMAINE file, which gets the paper's.
    within
        A column, such as the country, inside which groups are formed.
    population
        What the fit's tables post-stratify to unless told otherwise. By default, the sample.
    spec
        A `Spec`, a dict or the path of a TOML file. The other arguments win over it.
    engine
        ``"laplace"``, ``"variational"``, ``"nuts"``, or ``"auto"`` (the default). That uses
        laplace, or variational for many items, and nuts if a small model fails its diagnostics.
    seed
        The same seed gives the same draws. By default, 0.
    items
        A path or a DataFrame with a column ``item``, and the columns of `item_covariates`.
    judges
        Verdicts of models, in the format of votes with ``judged_by``: a path, a DataFrame or a list
        of them. They guide people's votes, and are never pooled with them.
    **settings
        Any other field of `Spec`, such as ``position=True`` or ``draws=10_000``.

    Raises
    ------
    InputError
        If the votes, the settings or the population cannot be used.

    Examples
    --------
    >>> fit = humaine.fit(votes, by=["age", "ethnicity"], within="country", seed=1)
    >>> fit.leaderboard(population="us+uk")
    """
    listed = [judges] if judges is not None and not isinstance(judges, list | tuple) else judges
    paths = {
        "items": items if _is_path(items) else None,
        "judges": listed and [*filter(_is_path, listed)],
    }
    asked = as_spec(spec).updated(
        by=by, within=within, engine=engine, seed=seed, **paths, **settings
    )
    if not isinstance(votes, Votes):
        beside = [items, *(listed or ()), population]
        votes = read_needed(votes, asked, keep_ids=bool(listed or asked.judges), beside=beside)
    whole = asked.over(votes.spec)
    items = whole.items if items is None else items
    listed = whole.judges if listed is None else listed
    votes, sources = gather(votes, whole, items, listed)
    target = as_population(whole.population if population is None else population, whole)
    asked = within_countries(asked, whole, votes.frame, target)
    votes = prepare(votes, asked, linked=bool(sources))
    if votes.spec.exclude.careless:
        votes = prepare(without_careless(votes), asked, linked=bool(sources))
    _refuse_idle_terms(votes)
    votes = _without_idle_within(votes, asked)
    final = votes.spec.updated(population=target.name if target else "sample")
    counts = _count_dimensions(votes)
    if sources:
        counts = attach(counts, votes, sources, final)
    votes = _with_notes(votes, sources.warnings, sources.inputs)
    final = _with_draws(counts, final)
    _refuse_nul(counts)
    refuse_foreigners(target, ignored_countries(votes.frame, final))
    check_view(counts, target, final)  # What cannot be used is refused before the wait.
    if final.held_out:
        _refuse_empty_folds(counts)
    posteriors = fit_dimensions(counts, final)
    fitted = Fit(final, posteriors, Provenance.of(votes), target, rater_ids(votes.frame))
    for caution in fitted.cautions():
        warnings.warn(caution, HumaineWarning, stacklevel=2)
    warn_of_failures(fitted.checks(), stacklevel=2)
    return fitted


def _is_path(source: object) -> bool:
    return isinstance(source, str | PathLike)


def _with_notes(votes: Votes, notes: Sequence[str], inputs: Sequence[Input] = ()) -> Votes:
    for note in notes:
        warnings.warn(note, HumaineWarning, stacklevel=3)
    return replace(votes, warnings=(*votes.warnings, *notes), inputs=(*votes.inputs, *inputs))


def _with_draws(counts: Mapping[str, Counts], spec: Spec) -> Spec:
    """A very large model gets fewer draws, unless their number was set."""
    if "draws" in spec.model_fields_set:
        return spec
    models = (build_model(counted, spec) for counted in counts.values())
    large = any(stored_values(model) > _MANY_VALUES and not is_dense(model) for model in models)
    return spec.updated(draws=1000) if large else spec


def _refuse_idle_terms(votes: Votes) -> None:
    """A term that was asked for must not silently do nothing."""
    spec = votes.spec
    if spec.within_offset and spec.within is None:
        raise InputError(
            f"within_offset needs a column to act on. Name one with {option('within')}."
        )
    if spec.at_period and not spec.period:
        raise InputError(f"at_period needs periods. Name them with {option('period')}.")
    if spec.group_ties and not (spec.by or spec.within_is_an_axis):
        raise InputError(f"group_ties needs groups. Name an axis with {option('by')}.")


def _without_idle_within(votes: Votes, asked: Spec) -> Votes:
    """With no offsets, each `within` value would get the whole's leaderboard as its own."""
    spec = votes.spec
    is_wanted = spec.within_is_an_axis and (asked.within or spec.within_offset)
    if spec.within is None or spec.by or is_wanted:
        return votes
    votes = replace(votes, spec=spec.updated(within="none"))
    if asked.within is None:  # The file's format implied it.
        return votes
    caution = (
        f"within = {spec.within!r} is left out, as there is no axis for it to split. "
        f"For a leaderboard of each {spec.within}, use {option('by', spec.within)}."
    )
    return _with_notes(votes, [caution])


def _refuse_nul(counts: Mapping[str, Counts]) -> None:
    """netCDF cannot hold it, so the fit could not be saved."""
    for dimension, counted in counts.items():
        for name in (dimension, *counted.items, *counted.cells.to_numpy().ravel()):
            if "\0" in name:
                raise InputError(f"The name {name!r} has a NUL character in it. Take that out.")


def _refuse_empty_folds(counts: Mapping[str, Counts]) -> None:
    for name, counted in counts.items():
        if (raters := counted.ballots.n_raters) < FOLDS:
            raise InputError(
                f"The held-out loss takes {FOLDS} raters, one for each fold, and {name!r} has "
                f"{raters}. Leave out {option('held_out', True)}."
            )


def _count_dimensions(votes: Votes) -> dict[str, Counts]:
    """Counts by dimension. An overall one comes first, as summaries open with the first."""
    frame = votes.frame
    dimension = frame["dimension"]
    if len(dimension.cat.categories) == 1:
        return {
            dimension.cat.categories[0]: count_votes(frame, votes.spec, votes.grades, votes.sided)
        }
    frame = frame.assign(**{COMPARISON: comparisons(frame, id_columns(frame, votes.spec))})
    parts = frame.groupby("dimension", observed=True)
    counts = {
        str(name): count_votes(part, votes.spec, votes.grades, votes.sided) for name, part in parts
    }
    return dict(sorted(counts.items(), key=lambda named: "overall" not in named[0].casefold()))
