"""The model of a fit in format 1 or 2, which saved its settings and not its terms."""

from typing import Any

import xarray as xr

from humaine.api.saved.records import UnknownRecordError
from humaine.model import Counts, Model
from humaine.model.build import TERMS, family_of
from humaine.model.latent import Latent
from humaine.spec import Spec

# The default terms that came after those formats.
_LATER_TERMS = (
    "pair",
    "position",
    "neighbours",
    "outliers",
    "within",
    "ties",
    "sharpness",
    "ordered",
)


def earlier_spec(settings: dict[str, Any]) -> Spec:
    """Today's settings for the model that those then gave."""
    asked_for = {
        "position": settings.get("position"),
        "within": settings.get("within_offset"),
        "ties": settings.get("group_ties"),
    }
    without = [name for name in _LATER_TERMS if not asked_for.get(name)]
    # One design effect for all votes is no longer a setting. The fit keeps its value.
    return Spec.parse(
        settings | {"without": without, "design_effect": bool(settings["design_effect"])}
    )


def earlier_model(
    counts: Counts, spec: Spec, draws: xr.Dataset, extension: tuple[str, ...] = ()
) -> Model:
    """The terms that one dimension's `draws` are of, with the votes taken as independent."""
    # A variable that only another dimension has is all NaN.
    drawn = {str(name) for name, values in draws.data_vars.items() if values[0, 0].notnull().any()}
    made = (make(counts, spec) for make in TERMS)
    terms = tuple(term for term in made if term and (term.name in drawn or not term.size))
    model = Model(counts, spec, family_of(counts), Latent(terms))
    if unknown := drawn - set(model.variables) - set(extension):
        raise UnknownRecordError(min(unknown))
    return model
