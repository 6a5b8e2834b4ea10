"""A study to simulate: the settings, with the pilot and the population read into them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from humaine.api import Fit, load
from humaine.api.view import pick
from humaine.errors import InputError, listing
from humaine.planning.guidance import Guidance
from humaine.planning.pilot import assumptions_from, check_pilot
from humaine.planning.recruiting import Intake, intakes, spelled
from humaine.planning.settings import MAX_VOTES, PlanSettings
from humaine.planning.truth import made_up_names
from humaine.population import read_population
from humaine.tables import UNKNOWN, label_key

# What a replication depends on, with the cells. Saved replications are found by these values.
_DECISIVE = (
    "items", "tie_rate", "skill_sd", "tau", "taste_sd", "within", "quotas", "drop_out",
    "votes_per_rater", "dimensions", "policy", "raters", "seed", "prompt_sd", "prompts",
    "difference", "gap", "judge_correlation", "pair_sd",
)  # fmt: skip
_MOST_EFFECTS = 50_000_000
_ONE_CELL = pd.DataFrame(index=range(1))


@dataclass(frozen=True, eq=False)
class Design:
    """All that a worker needs. `cells` has a column for `within` and for each axis."""

    settings: PlanSettings
    cells: pd.DataFrame
    weights: np.ndarray
    intakes: list[Intake]
    items: tuple[str, ...]
    guidance: Guidance | None

    @property
    def fingerprint(self) -> str:
        """The same for designs that give the same replications."""
        values = [getattr(self.settings, name) for name in _DECISIVE]
        weights = [f"{weight:.9g}" for weight in self.weights]
        judges = self.guidance.judges if self.guidance else ()
        skills = [judge.skills.to_csv(float_format="%.6g") for judge in judges]
        text = json.dumps([values, self.cells.to_dict("list"), weights, skills])
        return hashlib.sha256(text.encode()).hexdigest()[:16]


def make_design(
    settings: PlanSettings, pilot: Fit | None, population: Any, judges: Sequence[Any] = ()
) -> Design:
    """Check the settings against each other. The other arguments win over their paths."""
    population = settings.population if population is None else population
    if isinstance(population, str) and population == "sample":
        population = None
    judges = judges or settings.judges
    if pilot is None and settings.pilot is not None:
        pilot = load(settings.pilot)
    if pilot is not None:
        dimension = pick(settings.dimension or pilot.dimensions[0], pilot.dimensions, "dimension")
        model = pilot.model(dimension)
        given = settings.given() | {"dimension": dimension}
        check_pilot(model)
        guidance = Guidance.read(judges, dimension) if judges else Guidance.of_pilot(model.counts)
        if population is not None and pilot.spec.cell_columns:
            pilot = pilot.for_population(population)
        assumed = assumptions_from(pilot, dimension, guidance, given)
        settings = PlanSettings.parse(assumed, "the pilot")
        table = _pilot_cells(pilot, dimension, population)
    elif settings.dimension is not None and not judges:
        raise InputError(
            "The setting 'dimension' says which dimension of a pilot or of verdicts to use, "
            "but there is no pilot and no judge."
        )
    else:
        guidance = Guidance.read(judges, settings.dimension) if judges else None
        if guidance and "items" not in settings.given():
            settings = settings.updated(items=len(guidance.items))
        table = None if population is None else read_population(population).table
    _refuse_idle(settings, guidance)
    _check_sizes(settings)
    settings, items = _named(settings, guidance.items if guidance else ())
    settings, cells, weights = _on_axes(settings, table)
    return Design(settings, cells, weights, intakes(cells, weights, settings), items, guidance)


def _refuse_idle(settings: PlanSettings, guidance: Guidance | None) -> None:
    """A setting that needs another must not silently do nothing."""
    if settings.difference and settings.gap is None:
        raise InputError(
            "A difference needs its true size. Give a pilot, or a gap in skill: 0.1 is a "
            "preference of 55 to 45."
        )
    if not settings.difference and (settings.gap is not None or settings.target.win_width):
        raise InputError(
            "The settings gap and win_width describe a difference. Name its two items."
        )
    if settings.prompts and "prompt_sd" not in settings.given():
        raise InputError("The number of prompts matters only if prompts differ. Give a prompt_sd.")
    if not guidance and settings.judge_correlation != PlanSettings().judge_correlation:
        raise InputError("judge_correlation needs judges. Give their verdicts with --judges.")


def _named(settings: PlanSettings, judged: tuple[str, ...]) -> tuple[PlanSettings, tuple[str, ...]]:
    """The items: those of the judges and the difference, and then made-up ones."""
    spelling = {label_key(item): item for item in judged}
    pair = [x if x in judged else spelling.get(label_key(x), x) for x in settings.difference or ()]
    named = dict.fromkeys([*judged, *pair])
    if len(set(pair)) == 1:
        raise InputError(f"The difference names {pair[0]!r} twice. Name two different items.")
    if len(named) > settings.items:
        unjudged = [item for item in pair if item not in judged]
        raise InputError(
            f"The judges' verdicts are on {len(judged):,} items"
            + f", which lack {listing(unjudged)}" * bool(unjudged)
            + f". A plan takes them all, so items must be {len(named):,} or more."
        )
    more = [name for name in made_up_names(settings.items) if name not in named]
    items = (*named, *more[: settings.items - len(named)])
    return settings.updated(difference=pair or None), items


def _pilot_cells(pilot: Fit, dimension: str, population: Any) -> pd.DataFrame | None:
    """The population in the pilot's own groups. By default, the one that it was fitted for."""
    if not pilot.spec.cell_columns:
        return None if population is None else read_population(population).table
    cells = pilot.standings(dimension).match.cells
    known = cells[(cells[list(pilot.spec.cell_columns)] != UNKNOWN).all(axis=1)]
    if known.empty:
        raise InputError("No rater of the pilot has a known group on every axis. Fit fewer axes.")
    return known.rename(columns={"weight": "share"})


def _on_axes(
    settings: PlanSettings, table: pd.DataFrame | None
) -> tuple[PlanSettings, pd.DataFrame, np.ndarray]:
    """Sum the population over what the plan does not name, and take its spelling of the rest."""
    if not settings.tau and not settings.within:
        if table is not None:
            raise InputError(
                "A population changes nothing unless groups may differ. Give a tau for one or "
                f"more of its axes: {listing(table.columns.drop('share'))}."
            )
        return settings, _ONE_CELL, np.ones(1)
    if table is None:
        raise InputError("tau and within need groups. Give a population: us, uk, us+uk or a file.")
    axes = list(table.columns.drop("share"))
    tau = {spelled(axis, axes, "tau"): spread for axis, spread in settings.tau.items()}
    within = settings.within and spelled(settings.within, axes, "within")
    if within in tau or len(tau) < len(settings.tau):
        raise InputError("An axis is named twice among tau and within. Name each once.")
    columns = [within, *tau] if within else list(tau)
    cells = table[table["share"] > 0].groupby(columns, as_index=False, observed=True)["share"].sum()
    weights = cells.pop("share").to_numpy()
    if alone := [axis for axis in tau if cells[axis].nunique() < 2]:
        raise InputError(f"The population has one group on {listing(alone)}. Leave it out of tau.")
    return settings.updated(tau=tau, within=within), cells.astype(str), weights / weights.sum()


def _check_sizes(settings: PlanSettings) -> None:
    least, most = (settings.raters[end] * settings.votes_per_rater for end in (0, -1))
    if most > MAX_VOTES:
        raise InputError(
            f"The largest study has {most:,} votes, and a plan simulates at most {MAX_VOTES:,}."
        )
    if max(settings.prompts, default=0) * settings.items > _MOST_EFFECTS:
        raise InputError(
            f"Prompts times items may be at most {_MOST_EFFECTS:,}. If you leave prompts out, "
            "every vote gets a prompt of its own."
        )
    if least * (1 - settings.drop_out) < settings.items:
        raise InputError(
            f"{settings.raters[0]:,} raters give about {least * (1 - settings.drop_out):,.0f} "
            f"votes, too few to link {settings.items:,} items. Start from a larger size."
        )
