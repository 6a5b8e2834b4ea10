"""Figures, the HTML page, tables for papers, and the folder that a run writes."""

from importlib import import_module
from typing import Any

# Each name loads on first use, so that the page does not wait for matplotlib.
_HOMES = {
    "plot_curves": "figures.curves",
    "plot_dimensions": "figures.slopes",
    "plot_disagreement": "figures.tastes",
    "plot_heterogeneity": "figures.groups",
    "plot_history": "figures.history",
    "plot_rank_probabilities": "figures.matrices",
    "plot_rank_shift": "figures.slopes",
    "plot_representation": "figures.groups",
    "plot_scores": "figures.scores",
    "plot_shift_intervals": "figures.shifts",
    "plot_shift_map": "figures.matrices",
    "plot_tastes": "figures.tastes",
    "plot_tie_rates": "figures.groups",
    "plot_win_probabilities": "figures.matrices",
    "render_report": "page",
    "to_latex": "export",
    "to_markdown": "export",
    "withhold": "withholding",
    "write_run": "run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'humaine.report' has no attribute {name!r}")
    return getattr(import_module(f"humaine.report.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
