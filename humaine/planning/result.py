"""A finished plan."""

from dataclasses import dataclass
from importlib.metadata import version
from math import ceil, floor, isfinite, isnan
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from humaine.errors import in_words
from humaine.model import ALL
from humaine.planning.settings import PlanSettings
from humaine.planning.summary import CHANCES, WIDTHS, goals_of
from humaine.tables import write_csv
from humaine.writing import Output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT_VERSION = 1
OUTPUT = Output(
    "plan",
    "plan.json",
    ("plan.csv", "needed.csv", "plan.png", "plan.svg"),
    released=("plan.json", '"humaine": "0.1.0"'),
)

_HEADINGS = {
    "best": "finds best",
    "width": "score width",
    "rank_width": "rank width",
    "win_width": "win width",
}
_AIMS = {
    "best": "A chance of {percent:g}% to find the best item",
    "width": "Score intervals of width {target:g}",
    "rank_width": "Rank intervals of width {target:g}",
    "win_width": "An interval of width {target:g} for the win rate of {axis}",
    "power": "Power of {percent:g}% for {axis}",
    ALL: "All targets",
}


@dataclass(frozen=True, eq=False)
class Plan:
    """What simulated studies of several sizes showed.

    Attributes
    ----------
    settings
        What was assumed, including what came from a pilot.
    table
        ``raters, votes, cost, measure, axis, value, se, low, high, prompts``: each measure's mean
        at each size, with its Monte Carlo standard error and 95% interval. The measures are
        ``best``, ``width``, ``rank_width``, ``coverage``, ``power`` for each axis, and ``power``
        and ``win_width`` for a named difference.
    needed
        ``measure, axis, target, raters, raters_low, raters_high, votes, cost, prompts``: for each
        number of prompts, the fewest raters that meet each target, and in a last row all of them.
        ``inf`` is a size beyond the largest that was simulated.
    replications
        Each simulated study's measures.
    judges
        The names of those that guided it.
    """

    settings: PlanSettings
    table: pd.DataFrame
    needed: pd.DataFrame
    replications: pd.DataFrame
    judges: tuple[str, ...] = ()

    def overview(self) -> pd.DataFrame:
        """The table as text to read: a row for each size, with ± one standard error.

        A chance on which all replications agree has the end of its 95% interval instead.
        """
        sizes: dict[tuple[str, ...], dict[str, str]] = {}
        for row in self.table.itertuples():
            cells = {"prompts": f"{row.prompts:,}"} if self.settings.prompts else {}
            cells |= {"raters": f"{row.raters:,}", "votes": f"{row.votes:,}"}
            cells |= {} if isnan(row.cost) else {"cost": f"{row.cost:,.0f}"}
            heading = f"power: {row.axis}" if row.measure == "power" else row.measure
            size = sizes.setdefault(tuple(cells.values()), cells)
            size[_HEADINGS.get(heading, heading)] = _estimate(row)
        return pd.DataFrame(sizes.values())

    def assumptions(self) -> str:
        """What was simulated, in words."""
        settings = self.settings
        parts = [f"ties {settings.tie_rate:.0%}", f"skill sd {settings.skill_sd:g}"]
        parts += [f"τ {spread:g} for {axis}" for axis, spread in settings.tau.items()]
        parts.append(f"taste sd {settings.taste_sd:g}")
        if settings.prompts:
            parts.append(f"prompt sd {settings.prompt_sd:g}")
        elif settings.prompt_sd:
            parts.append(f"prompt sd {settings.prompt_sd:g} with a new prompt for each vote")
        if settings.pair_sd:
            parts.append(f"pair sd {settings.pair_sd:g}")
        parts.append(f"votes per rater {settings.votes_per_rater:,}")
        parts.append(f"drop-out {settings.drop_out:.0%}")
        parts.append(f"{settings.policy} pairs")
        sentences = [
            f"{settings.replications:,} simulated studies of {settings.items:,} items: "
            f"{', '.join(parts)}."
        ]
        if settings.policy != "uniform" and not settings.pair_sd:
            sentences.append(
                "The raters form no camps, which is the best case for adaptive pairs. A pilot or a "
                "pair sd gives their size."
            )
        if settings.difference:
            sentences.append(f"The true gap of {settings.contest} is {settings.gap:g} in skill.")
        if self.judges:
            sentences.append(
                f"Guided by {in_words(self.judges)}, whose skills are taken to correlate "
                f"{settings.judge_correlation:g} with people's."
            )
        return " ".join(sentences)

    def advice(self) -> list[str]:
        """A sentence for each row of `needed`."""
        several = len(goals_of(self.settings)) > 1
        rows = [row for row in self.needed.to_dict("records") if several or row["measure"] != ALL]
        return [f"{_aim(row)}: {self._size(row)}." for row in rows]

    def figure(self) -> "Figure":
        """The measures against the number of raters, with their targets."""
        from humaine.planning.figure import draw

        return draw(self.table, self.needed, self.settings.raters, self.assumptions())

    def save(self, folder: str | PathLike[str]) -> None:
        """Write ``plan.csv``, ``needed.csv``, ``plan.json``, ``plan.png`` and ``plan.svg``."""
        from humaine.report.saving import save_figure

        record = {
            "version": FORMAT_VERSION,
            "humaine": version("humaine"),
            "simulated": True,
            "settings": self.settings.model_dump(),
            "judges": self.judges,
            "advice": self.advice(),
        }
        with OUTPUT.writing(folder, record) as new:
            for name, table in [("plan", self.table), ("needed", self.needed)]:
                write_csv(table.assign(simulated=True), new / f"{name}.csv", "%.10g")
            save_figure(self.figure(), new / "plan")

    def __repr__(self) -> str:
        table = self.overview().to_string(index=False)
        return "\n".join([self.assumptions(), "", table, "", *self.advice()]).rstrip()

    def _size(self, row: dict[Any, Any]) -> str:
        smallest = self.settings.raters[0]
        largest = self.settings.raters[-1]
        if not isfinite(row["raters"]):
            close = ", though within Monte Carlo error" if isfinite(row["raters_low"]) else ""
            more = " or more prompts" * bool(self.settings.prompts)
            return f"not met by {largest:,} raters{close}. Simulate larger sizes{more}"

        def words(size: float) -> str:
            if size == smallest:
                return f"{smallest:,} or fewer"
            return f"{size:,.0f}" if isfinite(size) else f"over {largest:,}"

        text = f"{words(row['raters'])} raters"
        if row["raters_high"] > smallest:
            low = words(row["raters_low"])
            high = words(row["raters_high"])
            text += f" (95% Monte Carlo interval {low} to {high})"
        if self.settings.difference:
            text += f", with {row['votes']:,.0f} votes"
        return text if isnan(row["cost"]) else f"{text}, costing {row['cost']:,.0f}"


def _aim(row: dict[Any, Any]) -> str:
    aim = _AIMS[row["measure"]].format(**row, percent=100 * row["target"])
    return aim if pd.isna(row["prompts"]) else f"{aim}, on {row['prompts']:,} prompts"


def _estimate(row: Any) -> str:
    if row.measure == "win_width":
        return f"{row.value:.3f} ± {row.se:.3f}"
    if row.measure in WIDTHS:
        return f"{row.value:.2f} ± {row.se:.2f}"
    if row.measure in CHANCES and row.se == 0:  # "± 0" would claim certainty.
        return f"100% (>{floor(100 * row.low)}%)" if row.value else f"0% (<{ceil(100 * row.high)}%)"
    return f"{row.value:.0%} ± {100 * row.se:.0f}"
