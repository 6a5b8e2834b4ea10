"""What a selector has recorded, as `Votes`, and what a fit of those says of its items."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from humaine.api import Fit
from humaine.errors import InputError, listing
from humaine.pairing.events import Event, Voted, stored_form
from humaine.spec import Spec
from humaine.tables import label_key
from humaine.tables.selector_log import logged_votes
from humaine.votes import Votes, read_votes


def recorded_rows(log: Sequence[Event], driver: str) -> pd.DataFrame:
    """The votes in a log, on all dimensions. `driver` is the one that drives selection."""
    rows = logged_votes((stored_form(event) for event in log if isinstance(event, Voted)), driver)
    if not rows:
        raise InputError("This selector has recorded no votes.")
    return pd.DataFrame(rows)


def as_votes(rows: pd.DataFrame, spec: Spec) -> Votes:
    """Read such a table. Its grades are known to be centred on 0, whichever were cast so far."""
    if "grade" in rows and not spec.grades:
        top = int(pd.to_numeric(rows["grade"], errors="coerce").abs().fillna(1).max()) or 1
        middle = ["0", "tie", "both_bad"] if spec.both_bad == "tie" else ["0", "tie"]
        has_middle = rows["grade"].isin(middle).any()
        spec = spec.updated(grades=[g for g in range(-top, top + 1) if g or has_middle])
    return read_votes(rows, spec)


def win_rates(fit: Fit, driver: str, items: Sequence[str]) -> np.ndarray:
    """Draws of the win rates on `driver`, as (draw, item). They are NaN if it lacks an item."""
    dimensions = [name for name in fit.dimensions if label_key(name) == label_key(driver)]
    if not dimensions:
        raise InputError(
            f"The fit has no dimension {driver!r}, which drives selection. It has "
            f"{listing(fit.dimensions)}."
        )
    draws = fit.draws("win_rate", dimension=dimensions[0])
    # The selector may spell an item in another case than the file that it started from.
    fitted = draws["item"].to_numpy().tolist()
    spelling = {label_key(name): name for name in fitted if name not in items}
    names = [item if item in fitted else spelling.get(label_key(item), item) for item in items]
    return draws.reindex(item=names).transpose("draw", "item").to_numpy().astype(float)
