"""Each item's skill in each period, from its first vote to its last."""

import numpy as np
import pandas as pd

from humaine.model.terms import Drift, Rows
from humaine.ranking.ranks import ranks
from humaine.ranking.skills import TermSum
from humaine.ranking.standings import Standings
from humaine.ranking.tables import summary_columns
from humaine.threads import in_threads


def history(standings: Standings) -> pd.DataFrame:
    """For the whole population. Ranks are among the items that are present in a period.

    Skills are centred on all items, an absent one counting as it first or last was, so that
    nobody's line jumps when others come and go.
    """
    posterior, model = standings.posterior, standings.posterior.model
    (first, last), items = model.counts.spans, np.array(standings.items, dtype=object)
    drift = next((term for term in model.terms if isinstance(term, Drift)), None)
    latest = standings.cell_skills().mean_skills(standings.strata.weights[:1])[0]
    one = standings.match.cells[:1]

    def walk(period: int, present: np.ndarray) -> np.ndarray | float:
        if drift is None:
            return 0.0
        everyone = Rows.crossing(one, len(items), period)
        design, values = drift.predictive(everyone.at(present), posterior.draws, model.spec.seed)
        share = drift.design(everyone).mean(axis=0)
        used = np.flatnonzero(share)
        centre = drift.coefficients(posterior.draws)[:, used] @ share[used].astype(np.float32)
        return TermSum(design.astype(np.float32), [values], 1)()[0] - centre

    # The walk is drawn from the same stream as for the leaderboard, so this takes it out exactly.
    still = latest - walk(standings.period % len(model.counts.periods), np.arange(len(items)))
    still -= still.mean(axis=0)

    def rows(period: int) -> pd.DataFrame:
        present = np.flatnonzero((first <= period) & (period <= last))
        skill = still[present] + walk(period, present)
        columns = summary_columns("skill", skill) | {
            "expected_rank": ranks(skill[None])[0].mean(axis=-1)
        }
        table = pd.DataFrame(
            {"period": model.counts.periods[period], "item": items[present], **columns}
        )
        return table.sort_values("skill", ascending=False)

    periods = [t for t in range(len(model.counts.periods)) if ((first <= t) & (t <= last)).any()]
    return pd.concat(in_threads(rows, periods, "Tracing histories"), ignore_index=True)
