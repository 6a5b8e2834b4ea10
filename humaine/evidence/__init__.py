"""Tests of axes, held-out loss, and checks of the model."""

from humaine.evidence.axes import Evidence, axis_evidence, heterogeneity
from humaine.evidence.checks import cautions, run_checks
from humaine.evidence.differences import LEVEL
from humaine.evidence.record import Check
from humaine.evidence.verdicts import finding, p_text

__all__ = [
    "LEVEL",
    "Check",
    "Evidence",
    "axis_evidence",
    "cautions",
    "finding",
    "heterogeneity",
    "p_text",
    "run_checks",
]
