"""The tables of tastes, for one dimension and one population."""

import numpy as np
import pandas as pd

from humaine.model.counts import RATER
from humaine.ranking.intervals import summary, summary_columns
from humaine.ranking.ranks import places
from humaine.tables.coded import TEXT
from humaine.tastes.axes import thinned_skills
from humaine.tastes.crowd import Crowd
from humaine.tastes.parameters import factor_share
from humaine.tastes.variances import DRAWS

TASTE = "taste"
END_SHARE = 0.2
FARTHEST_SHIFT = 3.0
_SHIFTS = np.linspace(0, FARTHEST_SHIFT, 31)


def disagreement(crowd: Crowd, level: float) -> pd.DataFrame:
    """Each source's share in the variance of an item's utility, and its sd in skill."""
    clusters = crowd.tastes.variances
    per_skill = crowd.tastes.votes.per_skill
    estimates = {axis: own.mean() for axis, own in crowd.between.by_axis.items()}
    draws = [np.resize(own, DRAWS) for own in crowd.between.by_axis.values()]
    for kind, estimate in clusters.estimates.items():
        estimates[TASTE if kind == RATER else kind] = estimate / per_skill**2
        draws.append(clusters.draws[kind] / per_skill**2)
    variance = np.array(list(estimates.values()))
    total = np.sum(draws, axis=0)
    _, share_low, share_high = summary(np.array(draws)[:, total > 0] / total[total > 0], level)
    _, sd_low, sd_high = summary(np.sqrt(draws), level)
    if not clusters.apart_from_noise:  # Taste is then the unit of utility, and has no error.
        taste = list(estimates).index(TASTE)
        sd_low[taste] = sd_high[taste] = np.nan
    return pd.DataFrame(
        {
            "source": list(estimates),
            "share": variance / variance.sum(),
            "share_low": share_low,
            "share_high": share_high,
            "sd": np.sqrt(variance),
            "sd_low": sd_low,
            "sd_high": sd_high,
        }
    )


def items(crowd: Crowd) -> pd.DataFrame:
    """The map of the items, in the order of the leaderboard."""
    per_skill = crowd.tastes.votes.per_skill
    utility = crowd.people.utility
    favourites = np.bincount(utility.argmax(axis=1), minlength=utility.shape[1])
    table = pd.DataFrame(
        {
            "item": crowd.standings.items,
            "rank": places(_win_rates(crowd)),
            "divisiveness": np.sqrt(crowd.item_variance[crowd.standings.present]) / per_skill,
            "favourite_share": favourites / len(utility),
            **_factor_columns(crowd.axes.loadings[:, crowd.standings.present] / per_skill),
        }
    )
    return table.sort_values("rank", ignore_index=True)


def raters(crowd: Crowd) -> pd.DataFrame:
    """`Tastes.raters`, with each rater's place on the map."""
    positions = _factor_columns(crowd.rater_positions().T)
    return crowd.tastes.raters.join(pd.DataFrame(positions, crowd.tastes.votes.raters))


def groups(crowd: Crowd, level: float) -> pd.DataFrame:
    """Where the average member of each group lies on the map."""
    standings = crowd.standings
    skills = thinned_skills(standings, standings.match.cells).mean_skills(standings.strata.weights)
    offsets = crowd.tastes.votes.per_skill * (skills - skills[0])
    positions = np.einsum("ki,sid->ksd", crowd.axes.positions, offsets)
    table = pd.DataFrame(standings.strata.scopes)
    for name, draws in _factor_columns(positions).items():
        table = table.assign(**summary_columns(name, draws, level))
    return table.iloc[1:].reset_index(drop=True)


def ends(crowd: Crowd) -> pd.DataFrame:
    """The leaderboards of the fifth of the people at each end of each factor."""
    utility, position = crowd.people
    n_items = utility.shape[1]
    parameters = crowd.tastes.parameters
    # What is not the rater's own taste still varies from one vote to the next.
    noise = max(1 - parameters.whole_share(RATER), 1e-6)
    size = int(END_SHARE * len(utility))
    # For each item a person meets one opponent. Between them, the people meet all.
    opponent = (np.arange(n_items) + 1 + np.arange(size)[:, None] % (n_items - 1)) % n_items
    boards = []
    for factor, order in enumerate(np.argsort(position, axis=0).T, 1):
        for end, chosen in (("low", order[:size]), ("high", order[-size:])):
            own = utility[chosen]
            gap = own - np.take_along_axis(own, opponent, axis=1)
            win_rate = crowd.points(gap, noise).mean(axis=0)
            board = {
                "factor": factor,
                "end": end,
                "rank": places(win_rate),
                "item": crowd.standings.items,
                "win_rate": win_rate,
                "favourite_share": np.bincount(own.argmax(axis=1), minlength=n_items) / size,
            }
            boards.append(pd.DataFrame(board).sort_values("rank"))
    return pd.concat(boards, ignore_index=True)


def tipping_point(crowd: Crowd) -> pd.DataFrame:
    """How far everybody must move towards each end of the first factor to change the leader.

    The model of tastes gives the change in each win rate, which is added to the leaderboard's.
    """
    names = crowd.standings.items
    now = _win_rates(crowd)
    leader = int(now.argmax())
    rows = []
    for end, sign in (("low", -1), ("high", 1)):
        modelled = _shifted_win_rates(crowd, sign * _SHIFTS)
        rates = now + modelled - modelled[0]
        lead = rates[:, [leader]] - rates
        row = {"towards": end, "leader": names[leader], "shift": np.nan, "new_leader": None}
        if len(lost := np.flatnonzero((lead < 0).any(axis=1))):
            # Each rival's lead is interpolated between the two shifts around the change.
            after = lost[0]
            rivals = np.flatnonzero(lead[after] < 0)
            before = lead[after - 1, rivals]
            fraction = before / (before - lead[after, rivals])
            row["shift"] = _SHIFTS[after - 1] + fraction.min() * _SHIFTS[1]
            row["new_leader"] = names[rivals[fraction.argmin()]]
        rows.append(row)
    return pd.DataFrame(rows).astype({"new_leader": TEXT})


def _shifted_win_rates(crowd: Crowd, shifts: np.ndarray) -> np.ndarray:
    """If tastes were normal, and their mean moved along the first factor: (shift, item)."""
    present = crowd.standings.present
    parameters = crowd.tastes.parameters
    loadings = crowd.axes.loadings[:, present]
    by_factors = ((loadings[:, :, None] - loadings[:, None]) ** 2).sum(axis=0)
    variance = 1 - factor_share(parameters.loadings) + by_factors
    utility = crowd.mean_utility[present] + shifts[:, None] * loadings[0]
    points = crowd.points(utility[:, :, None] - utility[:, None], variance)
    return (points.sum(axis=2) - 0.5) / (len(present) - 1)


def _win_rates(crowd: Crowd) -> np.ndarray:
    return crowd.standings.score[0].mean(axis=-1, dtype=float) / crowd.standings.games


def _factor_columns(values: np.ndarray) -> dict[str, np.ndarray]:
    return {f"factor_{number}": own for number, own in enumerate(values, 1)}
