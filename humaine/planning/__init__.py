"""The simulator, and power analysis."""

from humaine.planning.planner import plan
from humaine.planning.result import Plan
from humaine.planning.settings import PlanSettings
from humaine.planning.simulator import SimulatedStudy, simulate

__all__ = ["Plan", "PlanSettings", "SimulatedStudy", "plan", "simulate"]
