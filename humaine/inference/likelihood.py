"""Davidson's likelihood, P(a) : P(tie) : P(b) = exp(η) : ν : exp(−η), and its derivatives."""

import numpy as np

from humaine.inference.counts import Ballots
from humaine.inference.kernels import weighted_gram
from humaine.inference.model import Model

# The three outcomes' log-odds are linear in (η, log ν), with these coefficients.
STATISTICS = np.array([[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0]])


def log_davidson(eta: np.ndarray, log_nu: np.ndarray | float) -> np.ndarray:
    """Log-probabilities of a, tie and b, along a new last axis."""
    largest = np.maximum(np.abs(eta), log_nu)
    logits = np.array([eta - largest, log_nu - largest, -eta - largest])
    logits -= np.log(np.exp(logits).sum(axis=0))
    return np.moveaxis(logits, 0, -1)


def log_probabilities(model: Model, latent: np.ndarray) -> np.ndarray:
    """Log-probabilities of each row's outcomes."""
    return log_davidson(*(model.design @ model.expand(latent)).reshape(2, -1))


def log_likelihood(model: Model, latent: np.ndarray) -> float:
    """The weighted log-likelihood, over the design effect."""
    return float((model.outcomes * log_probabilities(model, latent)).sum())


def log_normal(value: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """The log density of independent centred normals, summed over the last axis."""
    return np.square(value) @ (-0.5 / sd**2) - np.log(sd * np.sqrt(2 * np.pi)).sum()


def log_prior(model: Model, latent: np.ndarray, tau: np.ndarray) -> np.ndarray:
    """The joint log prior density of latent vectors and one τ vector."""
    rate = np.array([block.rate for block in model.blocks])
    log_tau = (np.log(rate) - rate * tau).sum()
    return log_tau + log_normal(latent - model.prior_mean, model.prior_sd(tau))


def residuals(probabilities: np.ndarray, ballots: Ballots) -> list[np.ndarray]:
    """The derivative of each ballot's log-probability by its η, and by its log ν."""
    return [own[ballots.outcome] - (probabilities @ own)[ballots.row] for own in STATISTICS.T]


def gradient(model: Model, probabilities: np.ndarray) -> np.ndarray:
    """The gradient of the log-likelihood, where the rows have these probabilities."""
    surplus = model.outcomes - model.totals[:, None] * probabilities
    return model.contract(model.design.T @ (surplus @ STATISTICS).T.ravel())


def curvatures(model: Model, probabilities: np.ndarray) -> np.ndarray:
    """Minus each row's second derivatives: by η twice, by η and log ν, and by log ν twice."""
    a, tie, b = probabilities.T
    second = (tie * (a + b) + 4 * a * b, tie * (b - a), tie * (a + b))
    return np.array(second) * model.totals


def residual_products(probabilities: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """The same three entries of Σ over outcomes of amount × the outer product of its residuals."""
    lead, tie = (probabilities @ STATISTICS).T
    by_eta, by_nu = STATISTICS[:, :1] - lead, STATISTICS[:, 1:] - tie
    return (amounts.T * np.array([by_eta**2, by_eta * by_nu, by_nu**2])).sum(axis=1)


def latent_matrix(model: Model, entries: np.ndarray) -> np.ndarray:
    """Σ over rows of a symmetric 2 × 2 matrix over (η, log ν), as one over the latent values."""
    design = model.design
    full = weighted_gram(design.indptr, design.indices, design.data, design.shape[1], entries)
    return model.contract_matrix(full)
