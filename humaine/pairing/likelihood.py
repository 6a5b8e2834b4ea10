"""Davidson's likelihood on counts by pair, in compiled loops.

It is the likelihood of `humaine.model.families.PAIR`, and the tests hold the two together. The
selector refits after every vote, and NumPy's cost for each call would outweigh the arithmetic.

A *point* is the skills, followed by log ν. With worths a = exp(θ[i]) and b = exp(θ[j]), the odds
that i wins, ties or loses are a / b : ν : b / a (Davidson 1970). A vote's *lead* is 1, 0 or −1.
"""

import math

import numpy as np

from humaine.compiling import compiled


@compiled
def vote_moments(a: float, b: float, nu: float) -> tuple[float, float, float]:
    """From two worths: a vote's mean lead, its chance of a tie, and the variance of its lead.

    That variance is also the slope of the mean lead in the gap, and one vote's information.
    """
    odds = min(a, b) / max(a, b)  # At most 1, so that its square cannot overflow.
    scale = 1 / (1 + (nu + odds) * odds)
    lead = math.copysign((1 - odds * odds) * scale, a - b)
    tie = nu * odds * scale
    return lead, tie, max(1 - tie - lead * lead, 0.0)


@compiled
def row_moments(point: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the variance of one vote's lead, for each of `pairs`."""
    worth = np.exp(point)
    lead = np.empty(len(pairs))
    variance = np.empty(len(pairs))
    for k in range(len(pairs)):
        lead[k], _, variance[k] = vote_moments(worth[pairs[k, 0]], worth[pairs[k, 1]], worth[-1])
    return lead, variance


@compiled
def log_normaliser(point: np.ndarray, pairs: np.ndarray, votes: np.ndarray) -> float:
    """The sum over the votes of log(a / b + ν + b / a)."""
    worth = np.exp(point)
    total = 0.0
    for k in range(len(pairs)):
        odds = worth[pairs[k, 0]] / worth[pairs[k, 1]]
        total += votes[k] * math.log(odds + worth[-1] + 1 / odds)
    return total


@compiled
def moments(
    point: np.ndarray, pairs: np.ndarray, votes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The gradient of `log_normaliser`, and the entries of its Hessian, the Fisher information.

    Returns
    -------
    expected
        Each item's expected net wins, followed by the expected number of ties.
    diagonal
        The information of each skill with itself, followed by that of log ν.
    with_ties
        That of each skill with log ν.
    of_gaps
        What each row's votes tell of its gap. The entry of its two skills is the negative of this.
    """
    worth = np.exp(point)
    expected = np.zeros(len(point))
    diagonal = np.zeros(len(point))
    with_ties = np.zeros(len(point) - 1)
    of_gaps = np.empty(len(pairs))
    for k in range(len(pairs)):
        i = pairs[k, 0]
        j = pairs[k, 1]
        lead, tie, variance = vote_moments(worth[i], worth[j], worth[-1])
        expected[i] += votes[k] * lead
        expected[j] -= votes[k] * lead
        expected[-1] += votes[k] * tie
        of_gaps[k] = votes[k] * variance
        diagonal[i] += of_gaps[k]
        diagonal[j] += of_gaps[k]
        diagonal[-1] += votes[k] * tie * (1 - tie)
        with_ties[i] -= votes[k] * lead * tie
        with_ties[j] += votes[k] * lead * tie
    return expected, diagonal, with_ties, of_gaps


@compiled
def information_matrix(point: np.ndarray, pairs: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """The Fisher information as a whole matrix."""
    _, diagonal, with_ties, of_gaps = moments(point, pairs, votes)
    matrix = np.zeros((len(point), len(point)))
    for i in range(len(point)):
        matrix[i, i] = diagonal[i]
    for i in range(len(with_ties)):
        matrix[i, -1] = with_ties[i]
        matrix[-1, i] = with_ties[i]
    for k in range(len(pairs)):
        matrix[pairs[k, 0], pairs[k, 1]] -= of_gaps[k]
        matrix[pairs[k, 1], pairs[k, 0]] -= of_gaps[k]
    return matrix


@compiled
def information_times(
    diagonal: np.ndarray,
    with_ties: np.ndarray,
    of_gaps: np.ndarray,
    pairs: np.ndarray,
    vector: np.ndarray,
) -> np.ndarray:
    """The product of the information that `moments` gives, and a vector."""
    product = np.empty(len(vector))
    product[-1] = diagonal[-1] * vector[-1]
    for i in range(len(with_ties)):
        product[i] = diagonal[i] * vector[i] + with_ties[i] * vector[-1]
        product[-1] += with_ties[i] * vector[i]
    for k in range(len(pairs)):
        product[pairs[k, 0]] -= of_gaps[k] * vector[pairs[k, 1]]
        product[pairs[k, 1]] -= of_gaps[k] * vector[pairs[k, 0]]
    return product
