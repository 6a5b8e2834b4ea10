"""The one cache of a fit: whatever was worked out from its draws, so that it is done once."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Result = TypeVar("Result")

_VIEWS_KEPT = 2  # A view holds every draw of every score, which can take a gigabyte.


class Cache:
    """Results by key. Those that depend on a population and a period are filed under that view."""

    def __init__(self) -> None:
        self._of_fit: dict[Hashable, Any] = {}
        self._of_views: dict[Hashable, dict[Hashable, Any]] = {}  # The latest used comes last.

    def get(self, key: Hashable, make: Callable[[], Result], view: Hashable = None) -> Result:
        """The result filed under `key`, which `make` computes if there is none."""
        results = self._of_fit if view is None else self._results_of(view)
        if key not in results:
            results[key] = make()
        return results[key]

    def copy(self) -> "Cache":
        """A cache for the same draws. It shares these results, and chooses its own views."""
        other = Cache()
        other._of_fit = self._of_fit
        other._of_views = dict(self._of_views)
        return other

    def _results_of(self, view: Hashable) -> dict[Hashable, Any]:
        results = self._of_views.pop(view, {})
        self._of_views[view] = results
        for stale in list(self._of_views)[:-_VIEWS_KEPT]:
            del self._of_views[stale]
        return results
