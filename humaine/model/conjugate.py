"""Conjugate gradients for many right-hand sides at once. SciPy's takes them one at a time."""

from collections.abc import Callable

import numpy as np

Operator = Callable[[np.ndarray], np.ndarray]

_MOST_STEPS = 2000


def conjugate_gradients(
    times: Operator,
    precondition: Operator,
    right: np.ndarray,
    tolerance: float,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """Solve A x = right for each column, by the method of Hestenes and Stiefel (1952).

    Parameters
    ----------
    times
        Multiplies columns by A, which is symmetric and positive definite.
    precondition
        Multiplies columns by a cheap approximation of the inverse of A.
    tolerance
        The search stops when each residual is this share of its right-hand side.
    start
        A guess at the solution. By default it is zero.
    """
    tiny = np.finfo(right.dtype).tiny  # Keeps a column that is already solved from dividing by 0.
    solution = np.zeros_like(right) if start is None else start.copy()
    residual = right.copy() if start is None else right - times(solution)
    small_enough = tolerance**2 * _dots(right, precondition(right)) + tiny
    direction = precondition(residual)
    squared_length = _dots(residual, direction)
    for _ in range(_MOST_STEPS):
        if (squared_length <= small_enough).all():
            return solution
        change = times(direction)
        step = squared_length / (_dots(direction, change) + tiny)
        solution += step * direction
        change *= step
        residual -= change

        steepest = precondition(residual)
        earlier_length = squared_length
        squared_length = _dots(residual, steepest)
        direction *= squared_length / (earlier_length + tiny)
        direction += steepest
    raise np.linalg.LinAlgError("conjugate gradients did not converge")


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", left, right)
