"""The one way in which loops are compiled, with numba.

numba renews a cached kernel only when the kernel's own file changes. After a change to the options
here, delete the `.nbi` and `.nbc` files in the package's `__pycache__` folders.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any], *, reorder: bool = True) -> Any:
    """Compile a function on its first call, and keep the machine code for later runs.

    The compiled function releases the GIL, and divides by zero as NumPy does.

    Parameters
    ----------
    function
        A function that numba can compile in its nopython mode.
    reorder
        Whether sums may be added up in another order than is written. They vectorise only then.
    """
    options = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"contract", "reassoc"} if reorder else False,
    }
    try:
        return njit(function, cache=True, **options)
    except RuntimeError:  # numba found no folder that it may write to, so each run compiles anew.
        return njit(function, **options)


# For loops whose rounding must be that of the arithmetic as written.
compiled_in_order = partial(compiled, reorder=False)
