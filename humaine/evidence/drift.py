"""Do the skills drift from one period to the next?"""

import numpy as np
import pandas as pd

from humaine.inference import Posterior
from humaine.model import Model
from humaine.model.terms import Drift
from humaine.ranking.intervals import LEVEL, summary_columns

# The prior of a step's sd has no mass at zero, so its interval never holds zero. Drift is clear
# when the mean is this many posterior sds from there.
_CLEAR = 3


def drift_table(posterior: Posterior, level: float = LEVEL) -> pd.DataFrame:
    """The common walk, and whether any skill drifts, on that walk or on a faster one."""
    row = common_walk(posterior, level)
    return pd.DataFrame([row | {"drifts": row["drifts"] or bool(faster_items(posterior.model))}])


def common_walk(posterior: Posterior, level: float = LEVEL) -> dict:
    """The sd of a skill's step from one period to the next, and whether it is clear of zero."""
    if "drift_sd" not in posterior.draws:  # No item has votes in two periods.
        unknown = dict.fromkeys(("step_sd", "step_sd_low", "step_sd_high"), np.nan)
        return {**unknown, "drifts": False}
    step_sd = posterior.draws["drift_sd"].to_numpy()
    row = {name: float(value) for name, value in summary_columns("step_sd", step_sd, level).items()}
    return {**row, "drifts": bool(step_sd.mean() > _CLEAR * step_sd.std())}


def faster_items(model: Model) -> list[str]:
    """The items that moved faster than the common walk allows, and so have a second walk."""
    term = model.term("extra_drift")
    if not isinstance(term, Drift):
        return []
    return [model.counts.items[item] for item in np.unique(term.visits // term.periods)]


def drift_finding(row: dict) -> str:
    """The `common_walk`, in words."""
    if pd.isna(row["step_sd"]):
        return "No item has votes in two periods, so drift cannot be seen."
    if not row["drifts"]:
        most = row["step_sd_high"]
        return f"No evidence that skills drift: a period's step has an sd under {most:.2g}."
    return (
        f"Skills drift: a period's step has an sd of {row['step_sd']:.2g} "
        f"({row['step_sd_low']:.2g} to {row['step_sd_high']:.2g})."
    )
