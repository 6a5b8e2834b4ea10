"""Figures of judges' answers. Each is drawn from a table that is saved beside it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from humaine.report.style import BLUE, FAINT, INK, MUTED, label, styled


def distributions_figure(distributions: pd.DataFrame) -> Figure:
    """A panel of bars for each question."""
    with styled():
        questions = list(distributions.groupby("question", sort=False))
        bars = [len(rows) for _, rows in questions] or [1]
        heights = [0.9 + 0.24 * max(bars[at : at + 2]) for at in range(0, len(bars), 2)]
        figure, panels = _grid(len(questions), 2, 4.2, heights)
        for axes, (question, rows) in zip(panels, questions, strict=True):
            at = np.arange(len(rows))
            axes.barh(at, rows["share"], color=FAINT)
            axes.hlines(at, rows["low"], rows["high"], color=BLUE)
            _as_shares(axes, question, rows["label"].tolist())
        figure.supxlabel(
            "Share of the judges' answers, with its 95% interval", size="medium", color=MUTED
        )
        return figure


def confusion_figure(confusion: pd.DataFrame) -> Figure:
    """A matrix of counts for each judge, shaded by the share of each row."""
    with styled():
        judges = list(confusion.groupby("judge", sort=False))
        columns = 2 if len(judges) <= 4 else 3
        longest = max((len(label(name)) for name in confusion["verdict"]), default=0)
        side = 1.7 + 0.065 * longest + min(0.42 * confusion["verdict"].nunique(), 9)
        figure, panels = _grid(
            len(judges), columns, side, [side] * max(1, -(-len(judges) // columns))
        )
        for axes, (judge, rows) in zip(panels, judges, strict=True):
            human = rows["human"].unique()
            verdicts = rows["verdict"].unique()
            counts = rows["count"].to_numpy().reshape(len(human), len(verdicts))
            shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
            axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
            for i, j in np.argwhere(counts):
                colour = "white" if shares[i, j] > 0.6 else INK
                axes.text(j, i, f"{counts[i, j]:,}", ha="center", va="center", color=colour)
            axes.set_xticks(range(len(verdicts)), map(label, verdicts))
            if longest > 4:
                for tick in axes.get_xticklabels():
                    tick.set(rotation=40, ha="right", rotation_mode="anchor")
            axes.set_yticks(range(len(human)), map(label, human))
            axes.set_title(label(judge, 30))
            axes.set(xlabel="Judge", ylabel="People")
        note = (
            "Counts, shaded by share of the row" if judges else "Too many different scores to show"
        )
        figure.supxlabel(note, size="medium", color=MUTED)
        return figure


def phases_figure(rates: pd.DataFrame) -> Figure:
    """For each model, the share of replies with any breakdown by phase, paced beside static."""
    with styled():
        shown = rates[(rates["by"] == "phase") & (rates["breakdown"] == "any")]
        models = list(shown.groupby("model", sort=False))
        phases = list(shown["group"].unique())
        figure, panels = _grid(len(models), 2, 4.6, [2.7] * max(1, -(-len(models) // 2)))
        styles = {"paced": (-0.15, "o", BLUE, BLUE), "static": (0.15, "s", MUTED, "white")}
        legend = {}
        for axes, (model, rows) in zip(panels, models, strict=True):
            for mode, part in rows.groupby("mode"):
                shift, marker, colour, fill = styles[str(mode)]
                at = part["group"].map(phases.index) + shift
                axes.hlines(at, part["low"], part["high"], color=colour)
                (legend[mode],) = axes.plot(
                    part["rate"], at, marker, color=colour, markerfacecolor=fill, clip_on=False
                )
            _as_shares(axes, model, phases)
        if legend:
            figure.legend(legend.values(), legend, loc="outside upper right", ncols=2)
        figure.supxlabel(
            "Replies with a breakdown (simulated user), with 95% intervals",
            size="medium",
            color=MUTED,
        )
        return figure


def _grid(
    count: int, columns: int, width: float, heights: list[float]
) -> tuple[Figure, list[Axes]]:
    columns = max(1, min(count, columns))
    layout = ConstrainedLayoutEngine(w_pad=0.12, h_pad=0.08)
    figure = Figure(figsize=(width * columns, sum(heights) + 0.3), layout=layout)
    grid = figure.add_gridspec(len(heights), columns, height_ratios=[h - 0.7 for h in heights])
    return figure, [figure.add_subplot(grid[number]) for number in range(count)]


def _as_shares(axes: Axes, title: object, labels: Sequence[str]) -> None:
    axes.set_title(label(title, 30))
    axes.set_yticks(range(len(labels)), map(label, labels))
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0%", "25%", "50%", "75%", "100%"])
    axes.set(xlim=(0, 1), ylim=(len(labels) - 0.5, -0.5))
    axes.grid(axis="x")
