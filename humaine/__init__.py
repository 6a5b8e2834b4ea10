"""Post-stratified leaderboards from people's pairwise votes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from humaine import caches

if TYPE_CHECKING:
    from humaine.api import Fit, compare, fit, load
    from humaine.errors import HumaineWarning, InputError
    from humaine.pairing import Assignment, PairSelector
    from humaine.planning import plan, simulate
    from humaine.population import Population, rake, read_population
    from humaine.spec import Spec
    from humaine.votes import Votes, read_votes

caches.redirect_unwritable_caches()  # Before any library that has one is imported.

# Each name loads on first use, so that `import humaine` costs nothing.
_NAMES = {
    "api": ("Fit", "compare", "fit", "load"),
    "errors": ("HumaineWarning", "InputError"),
    "pairing": ("Assignment", "PairSelector"),
    "planning": ("plan", "simulate"),
    "population": ("Population", "rake", "read_population"),
    "spec": ("Spec",),
    "votes": ("Votes", "read_votes"),
}

__all__ = [
    "Assignment", "Fit", "HumaineWarning", "InputError", "PairSelector", "Population", "Spec",
    "Votes", "compare", "fit", "load", "plan", "rake", "read_population", "read_votes", "simulate",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("humaine")
    if name in ("judge", "report"):
        return import_module(f"humaine.{name}")
    for home, names in _NAMES.items():
        if name in names:
            return getattr(import_module(f"humaine.{home}"), name)
    raise AttributeError(f"module 'humaine' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
