"""The simulator, and power analysis."""

from humaine.planning.simulator import SimulatedStudy, simulate

__all__ = ["SimulatedStudy", "simulate"]
