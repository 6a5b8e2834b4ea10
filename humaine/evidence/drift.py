"""Does anything drift?"""

import pandas as pd

from humaine.inference import Posterior
from humaine.ranking.intervals import LEVEL, summary

_CLEAR = 3  # Its prior has no mass at zero, so a step is clear when it is so many sd from there.
_COLUMNS = ["step_sd", "step_sd_low", "step_sd_high", "drifts"]


def drift_table(posterior: Posterior, level: float = LEVEL) -> pd.DataFrame:
    """The sd of a skill's step from one period to the next, and whether it is clear."""
    if "drift_sd" not in posterior.draws:
        return pd.DataFrame([[*[float("nan")] * 3, False]], columns=_COLUMNS)
    step = posterior.draws["drift_sd"].values
    clear = bool(step.mean() > _CLEAR * step.std())
    return pd.DataFrame([[*map(float, summary(step, level)), clear]], columns=_COLUMNS)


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
