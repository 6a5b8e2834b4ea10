"""LAPACK's Cholesky routines, called so that several threads can be inside them at once.

SciPy's own wrappers hold the GIL, and these calls are most of a fit. Its Cython interface
exports the same routines, and ctypes releases the GIL. Factors are lower, in Fortran order.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address


def factorise(precision: np.ndarray) -> np.ndarray:
    """The factor of a symmetric matrix, which it may overwrite. The upper triangle is junk."""
    factor = np.asfortranarray(precision)
    if _call("potrf", factor, b"L", len(factor), factor, len(factor)):
        raise np.linalg.LinAlgError("the posterior precision is not positive definite")
    return factor


def solve_lower(factor: np.ndarray, right: np.ndarray, transposed: bool = False) -> np.ndarray:
    """L⁻¹ or L⁻ᵀ times a vector, or times each column of a matrix."""
    size, solved = len(factor), np.array(right, dtype=factor.dtype, order="F")
    how = b"T" if transposed else b"N"
    _call("trtrs", factor, b"L", how, b"N", size, solved.size // size, factor, size, solved, size)
    return solved


def solve(factor: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The inverse of the factorised matrix, times `right`."""
    return solve_lower(factor, solve_lower(factor, right), transposed=True)


def inverse(factor: np.ndarray) -> np.ndarray:
    """The inverse of the factorised matrix."""
    lower = factor.copy(order="F")
    _call("potri", lower, b"L", len(lower), lower, len(lower))
    return np.where(np.tri(len(lower), dtype=bool), lower, lower.T)


def _call(name: str, like: np.ndarray, *arguments: Any) -> int:
    """Call a routine in the precision of `like`, and return its status."""
    status = ctypes.c_int()
    routine = _routine({"float32": "s", "float64": "d"}[like.dtype.name] + name, len(arguments) + 1)
    routine(*map(_pointer, arguments), ctypes.byref(status))
    return status.value


def _pointer(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.ctypes.data
    return ctypes.byref(ctypes.c_int(value)) if isinstance(value, int) else value


@cache
def _routine(name: str, arguments: int) -> Any:
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(address)
