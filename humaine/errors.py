"""What humaine raises and warns with."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec


class InputError(ValueError):
    """Input that humaine refuses. The message names the cause and the remedy."""


class HumaineWarning(UserWarning):
    """A result was computed, and something about it deserves a look."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around imports of optional packages: a missing one names the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "humaine").partition(".")[0]
        if find_spec(package) is not None:
            raise
        raise InputError(
            f"This needs the package {package!r}, which comes with the extra [{extra}]. "
            f'In a clone of humaine, run: pip install ".[{extra}]"'
        ) from error
