"""Post-stratified leaderboards from people's pairwise votes."""

from importlib import import_module
from typing import Any

# Each name loads on first use, so that `import humaine` costs nothing.
_HOMES = {
    "Assignment": "pairing",
    "Fit": "api",
    "HumaineWarning": "errors",
    "InputError": "errors",
    "PairSelector": "pairing",
    "Population": "population",
    "Spec": "spec",
    "Votes": "votes",
    "compare": "api",
    "fit": "api",
    "load": "api",
    "plan": "planning",
    "rake": "population",
    "read_population": "population",
    "read_votes": "votes",
    "simulate": "planning",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'humaine' has no attribute {name!r}")
    return getattr(import_module(f"humaine.{_HOMES[name]}"), name)
