"""A population's bands, divided over the steps of each axis that is fitted as a curve."""

import pandas as pd

from humaine.spec import Spec


def with_steps(cells: pd.DataFrame, sample: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """Divide each cell's ``weight`` over the steps inside its band, as the raters divide.

    A band without raters has no steps. It stands as one new step, which draws its offset from the
    prior as any group without raters does.
    """
    for axis, column in spec.number_columns.items():
        band = [spec.within, axis] if spec.within else [axis]
        steps = sample.groupby([*band, column], sort=False, as_index=False)["share"].sum()
        steps["share"] /= steps.groupby(band)["share"].transform("sum")
        cells = cells.merge(steps, how="left", on=band)
        cells[column] = cells[column].fillna(cells[axis] + " (no raters)")
        cells["weight"] *= cells.pop("share").fillna(1)
    return cells
