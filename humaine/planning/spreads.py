"""Davidson's model averaged over pairs of items whose skills are normally spread."""

import numpy as np
from scipy.optimize import brentq

from humaine.inference.likelihood import log_davidson

_NODES, _MASS = np.polynomial.hermite_e.hermegauss(101)
_FEWEST_TIES = 1e-9


def nu_for(tie_rate: float, sd: float) -> float:
    """The ν at which a share `tie_rate` of the votes on random pairs are ties."""

    def excess(log_nu: float) -> float:
        return float(np.average(_chances(sd, log_nu)[:, 1], weights=_MASS)) - wanted

    wanted = max(tie_rate, _FEWEST_TIES)
    return float(np.exp(brentq(excess, -60, 60)))


def responsiveness(tie_rate: float, sd: float) -> float:
    """How fast P(a) − P(b) grows with the gap in skill, on average over random pairs."""
    a, _, b = _chances(sd, np.log(nu_for(tie_rate, sd))).T
    return float(np.average(a + b - (a - b) ** 2, weights=_MASS))


def _chances(sd: float, log_nu: float) -> np.ndarray:
    return np.exp(log_davidson(np.sqrt(2) * sd * _NODES, np.full(len(_NODES), log_nu)))
