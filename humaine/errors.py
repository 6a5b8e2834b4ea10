"""What humaine raises and warns with."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec
from threading import Event

_ON_COMMAND_LINE = Event()
_QUIET = ContextVar("quiet", default=False)


class InputError(ValueError):
    """Input that humaine refuses. The message names the cause and the remedy."""


class HumaineWarning(UserWarning):
    """A result was computed, and something about it deserves a look."""


class _OursWhileQuiet(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _QUIET.get() and issubclass(category, HumaineWarning)


class _Unwanted(Warning, metaclass=_OursWhileQuiet):
    """As a filter's category, it matches humaine's warnings inside `quietly`, and none outside."""


@contextmanager
def quietly() -> Iterator[None]:
    """Meanwhile, this thread gives none of humaine's warnings. Other threads are not affected.

    `warnings.catch_warnings` would swap the filters of the whole process, which is not safe in a
    server. So one filter is put first and left there, and it asks whether its thread is quiet.
    """
    if not warnings.filters or warnings.filters[0][2] is not _Unwanted:
        warnings.simplefilter("ignore", _Unwanted)
    token = _QUIET.set(True)
    try:
        yield
    finally:
        _QUIET.reset(token)


@contextmanager
def on_command_line() -> Iterator[None]:
    """Meanwhile, `option` gives flags."""
    _ON_COMMAND_LINE.set()
    try:
        yield
    finally:
        _ON_COMMAND_LINE.clear()


def option(name: str, value: object = None) -> str:
    """A setting as the user would type it: ``--by age`` in a command, ``by="age"`` in Python."""
    if _ON_COMMAND_LINE.is_set():
        flag = f"--{name.replace('_', '-')}"
        if value is None or value is True:
            return flag
        return f"{flag} {','.join(map(str, value)) if isinstance(value, list) else value}"
    if value is None:
        return f"{name}="
    return f'{name}="{value}"' if isinstance(value, str) else f"{name}={value!r}"


class FailedCheckWarning(HumaineWarning):
    """One of the checks of a fit failed."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def in_words(names: Sequence[object], most: int = 6) -> str:
    """Such as ``a, b and c``, cutting a long list short."""
    words = [str(name) for name in names]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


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
