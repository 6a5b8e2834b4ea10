"""Tests of axes, held-out loss, and checks of the model."""

from humaine.evidence.axes import LEVEL, Evidence, finding, heterogeneity, weigh_axes
from humaine.evidence.checks import cautions, run_checks
from humaine.evidence.record import Check

__all__ = [
    "LEVEL",
    "Check",
    "Evidence",
    "cautions",
    "finding",
    "heterogeneity",
    "run_checks",
    "weigh_axes",
]
