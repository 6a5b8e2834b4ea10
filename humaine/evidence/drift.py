"""Do the skills drift from one period to the next?"""

import numpy as np
import pandas as pd

from humaine.inference import Posterior
from humaine.ranking.intervals import LEVEL, summary_columns

# The prior of a step's sd has no mass at zero, so its interval never holds zero. Drift is clear
# when the mean is this many posterior sds from there.
_CLEAR = 3


def drift_table(posterior: Posterior, level: float = LEVEL) -> pd.DataFrame:
    """The sd of a skill's step from one period to the next, and whether it is clear of zero."""
    if "drift_sd" not in posterior.draws:  # No item has votes in two periods.
        unknown = dict.fromkeys(("step_sd", "step_sd_low", "step_sd_high"), np.nan)
        return pd.DataFrame([{**unknown, "drifts": False}])
    step_sd = posterior.draws["drift_sd"].to_numpy()
    row = {name: float(value) for name, value in summary_columns("step_sd", step_sd, level).items()}
    return pd.DataFrame([{**row, "drifts": bool(step_sd.mean() > _CLEAR * step_sd.std())}])


def drift_finding(row: dict) -> str:
    """One row of that table, in words."""
    if pd.isna(row["step_sd"]):
        return "No item has votes in two periods, so drift cannot be seen."
    if not row["drifts"]:
        most = row["step_sd_high"]
        return f"No evidence that skills drift: a period's step has an sd under {most:.2g}."
    return (
        f"Skills drift: a period's step has an sd of {row['step_sd']:.2g} "
        f"({row['step_sd_low']:.2g} to {row['step_sd_high']:.2g})."
    )
