"""Cross-validation: how well each of several models predicts clusters that it has not seen.

Votes that share a cluster resemble each other, so a cluster is held out whole (Roberts et al.
2017). Each fold is predicted from the posterior mean of a whole new fit to the other folds.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from humaine.errors import InputError
from humaine.evidence.units import kind_of_the_axes, left_out_kind, units
from humaine.inference.adapting import adapted
from humaine.model import Counts, Model, build_model
from humaine.threads import in_threads

FOLDS = 5
_MOST_FOLDS = 100


def held_out(model: Model, folds: int) -> pd.DataFrame:
    """The log loss of the whole model, of the model without each axis, and without any axis."""
    variants = _without_each_axis(model)
    table = cross_validate(list(variants.values()), folds)
    table.insert(0, "without", list(variants))
    return table


def predictions_compared(one: Model, other: Model) -> pd.DataFrame:
    """The log loss of two models of the same votes, and the ``gain`` of the first."""
    first, second = cross_validate([one, other], FOLDS).to_dict("records")
    row = {
        "left_out": first["left_out"],
        "log_loss": first["log_loss"],
        "other_log_loss": second["log_loss"],
        "gain": second["gain"],
        "gain_se": second["gain_se"],
    }
    return pd.DataFrame([row])


def cross_validate(models: Sequence[Model], folds: int) -> pd.DataFrame:
    """A row for each model of the same votes, all tested on the same folds.

    ``log_loss`` is per vote, and ``gain`` is how much lower the first model's is. The gain is a
    ratio of two totals over the n units, the differences in loss d and the votes m. So its standard
    error is √(n / (n − 1) · Σ (d − gain · m)²) / Σ m (Cochran 1977).
    """
    kind = next(filter(None, map(kind_of_the_axes, models)), None) or left_out_kind(models[0])
    dealt = [units(model.counts, kind and left_out_kind(model, kind)) for model in models]
    n_units = dealt[0].shape[0]
    _check_folds(folds, n_units)

    def fold_losses(task: tuple[int, int]) -> np.ndarray:
        which, fold = task
        return _losses(models[which], dealt[which][fold::folds])

    tasks = [(which, fold) for which in range(len(models)) for fold in range(folds)]
    losses = np.concatenate(in_threads(fold_losses, tasks, "Cross-validating"))
    losses = losses.reshape(len(models), n_units)

    unit_votes = dealt[0] @ models[0].counts.ballots.weight
    votes = np.concatenate([unit_votes[fold::folds] for fold in range(folds)])
    differences = losses - losses[0]
    gain = differences.sum(axis=1) / votes.sum()
    squares = np.square(differences - np.outer(gain, votes)).sum(axis=1)
    return pd.DataFrame(
        {
            "log_loss": losses.sum(axis=1) / votes.sum(),
            "gain": gain,
            "gain_se": np.sqrt(squares * n_units / (n_units - 1)) / votes.sum(),
            "left_out": kind or "votes",
        }
    )


def same_votes(one: Counts, other: Counts) -> bool:
    """Whether both have the same votes on the same items, whatever else is known of those."""
    if one.ballots.count.sum() != other.ballots.count.sum():
        return False
    return bool(_tally(one).equals(_tally(other)))


def _tally(counts: Counts) -> pd.Series:
    """The number of votes for each rater, comparison and outcome."""
    ballots = counts.ballots
    names = np.append(counts.items, "")  # The last name stands for what pads a short ranking.
    keys = [*names[counts.shown[:, ballots.row]], counts.ballot_grades, ballots.rater]
    return pd.Series(ballots.count).groupby(keys).sum()


def _check_folds(folds: int, n_units: int) -> None:
    most = min(n_units, _MOST_FOLDS)
    if most < 2:
        raise InputError("Cross-validation needs votes to hold out, and there is only one.")
    if not isinstance(folds, int | np.integer) or not 2 <= folds <= most:
        raise InputError(f"For these votes, folds must be from 2 to {most}, and not {folds!r}.")


def _losses(model: Model, held: sparse.csr_array) -> np.ndarray:
    """The log loss of each unit of one fold. `held` has their votes, as (unit, ballot)."""
    ballots = model.counts.ballots
    training = model.counts.with_counts(ballots.count - held.sum(axis=0))
    # Which items are outliers was learnt from all the votes, so it is learnt again.
    training = replace(training, attributes=replace(training.attributes, outlier_sd=None))
    trained, rough = adapted(build_model(training, model.spec))
    log_chances = trained.family.log_probabilities(trained.predictors(rough.mean))
    return -(held @ (ballots.weight * log_chances[ballots.outcome, ballots.row]))


def _without_each_axis(model: Model) -> dict[str, Model]:
    """The models to compare, by what each goes without."""
    spec = model.spec
    changes: dict[str, dict[str, object]] = {"nothing": {}}
    for axis in model.axes:
        if axis.name == spec.within:
            changes[axis.name] = {"within": None}
        else:
            changes[axis.name] = {"by": tuple(name for name in spec.by if name != axis.name)}
    if len(model.axes) > 1:
        changes["all axes"] = {"by": (), "within": None}
    # A variant keeps the interactions of the whole model that it can, and gets no new ones.
    settled = spec.model_copy(update={"interactions": spec.interacting})
    return {
        name: build_model(model.counts, settled.model_copy(update=change))
        for name, change in changes.items()
    }
